//! The general method: register tiles over panels, blocked for the caches.
//!
//! A block of the right operand fills a third of the second-level cache or so, and the rows pass
//! over it. It is packed or widened first, unless it is read where it lies. The next block is then
//! fetched from memory meanwhile.

use std::ops::Range;

use tensorscope_base::{DType, Progress, Result};
use tensorscope_kernels::gemm::{Encoding, Epilogue, Gemm, Left, Matrix, Panels, Strided, pieces};

use super::plan::{Problem, WorkspaceSizes};
use super::split::{SplitSide, Work, even_step};

/// The bytes of one column of a block. Six rows of the left operand then share the first-level
/// cache with the panels that stream past.
const DEPTH_BYTES: usize = 1536;
/// The bytes of accumulators in the least unit of columns, if a tile is no wider.
const UNIT_BYTES: usize = 128;
/// The columns that a task should have, however few the rows.
const LEAST_COLS: usize = 64;
/// The bytes of a block that a task packs.
const PACKED_BYTES: usize = 384 << 10;
/// The bytes of a block that is read in place, beside the next one.
const IN_CACHE_BYTES: usize = 192 << 10;
/// The rows that pass over such a block, so that their sums stay in the cache for the next.
const IN_CACHE_ROWS: usize = 44 * Gemm::TILE_ROWS;
/// The bytes in which sums wait when the result cannot hold them. They are converted in bulk.
const STAGED_BYTES: usize = 384 << 10;
/// Rows of the left operand that are converted at a time, if they need it.
const STAGED_ROWS: usize = 8 * Gemm::TILE_ROWS;
/// With no more rows, widened panels are used so briefly that they should stay in a nearer cache.
const SOME_ROWS: usize = 32;

/// A strided operand that spans no more bytes stays in the nearest caches as it is. Packing it
/// repays only more rows than the second figure, for whom it also aligns the loads.
const UNPACKED: (usize, usize) = (32 << 10, 128);

/// The right operand of a [`ProductPiece`].
#[derive(Clone, Copy)]
pub enum PieceColumns {
    Strided(Matrix),
    Packed(Panels),
}

/// Some rows, columns and depth of one product.
#[derive(Clone, Copy)]
pub struct ProductPiece {
    pub gemm: Gemm,
    /// Where the kernels take bytes, its columns count the depth, and not its elements.
    pub left: Matrix,
    pub right: PieceColumns,
}

impl ProductPiece {
    pub fn cols(&self) -> usize {
        match self.right {
            PieceColumns::Strided(matrix) => matrix.cols,
            PieceColumns::Packed(panels) => panels.cols,
        }
    }

    /// A block of it. Columns must start a panel, and the depth a unit.
    #[inline]
    pub fn block(&self, rows: Range<usize>, cols: Range<usize>, depth: Range<usize>) -> Self {
        let gemm = self.gemm;
        let left = match gemm.takes_bytes() {
            true => Matrix { cols: depth.len(), ..self.left.block(rows, 0..0) }
                .shifted(gemm.row_bytes(depth.start) as isize),
            false => self.left.block(rows, depth.clone()),
        };
        let right = match self.right {
            PieceColumns::Strided(matrix) => PieceColumns::Strided(matrix.block(depth, cols)),
            PieceColumns::Packed(panels) => {
                let mut block = panels.columns(cols, gemm.panel_width());
                block.origin = block.origin.wrapping_add(gemm.panel_bytes(depth.start));
                PieceColumns::Packed(block)
            }
        };
        Self { gemm, left, right }
    }

    /// Writes the right operand as plain panels.
    ///
    /// # Safety
    /// It must be readable, and `target` have room for them, `stride` bytes apart.
    pub unsafe fn prepare(&self, target: *mut u8, stride: usize) -> Panels {
        // SAFETY: the caller's promise.
        unsafe {
            match &self.right {
                PieceColumns::Strided(matrix) => self.gemm.pack(matrix, target, stride),
                PieceColumns::Packed(panels) => {
                    self.gemm.widen(panels, self.left.cols, target, stride)
                }
            }
        }
    }
}

/// The block sizes of a product.
#[derive(Clone, Copy, Debug)]
pub struct Tiled {
    pub depth: usize,
    /// The most columns of a block, and the most rows that pass over it.
    cols: usize,
    rows: usize,
    unit: usize,
    /// Whether a task packs or widens each block.
    pub prepares: bool,
    stages_left: bool,
    stages_sums: bool,
}

impl Tiled {
    /// The least depth of a slab.
    pub const LEAST_SLAB: usize = 1024;

    /// For slabs of this depth. If `keeps_sums`, they are written to scratch and not to the result.
    pub fn new(problem: &Problem, depth: usize, keeps_sums: bool) -> Self {
        let (gemm, [left, right, out]) = (problem.gemm, &problem.matrices);
        let prepares = match problem.is_packed {
            true => gemm.needs_widening(out.rows, left.cols),
            false => !Self::reads_in_place(gemm, right, out.rows),
        };
        let (read, size) = (if prepares { gemm.plain() } else { gemm }, gemm.accumulator().size());
        let step = gemm.depth_unit().max(16);
        let blocks = read.column_bytes(depth).div_ceil(DEPTH_BYTES);
        let block = even_step(depth, blocks, step).min(depth.next_multiple_of(gemm.depth_unit()));

        let unit = gemm.tile_width().max(UNIT_BYTES / size);
        let room = match (prepares, problem.is_packed) {
            (true, true) if out.rows <= SOME_ROWS => 0,
            (true, _) => PACKED_BYTES,
            (false, _) => IN_CACHE_BYTES,
        };
        let units = (room / (unit * read.column_bytes(block).max(1))).clamp(1, 1024 / unit);
        let cols = (units * unit).min(out.cols.next_multiple_of(gemm.panel_width()));
        // Sums that never wait are requantised straight from the registers.
        let is_one_pass = matches!(gemm.encoding(), Encoding::Bytes(_)) && depth <= block;
        let stages_sums = !keeps_sums && !is_one_pass && !Self::result_holds_sums(problem);
        let rows = match (stages_sums, prepares) {
            (true, _) => (STAGED_BYTES / (cols * size)).next_multiple_of(Gemm::TILE_ROWS),
            (false, true) => out.rows,
            (false, false) => IN_CACHE_ROWS,
        };
        let stages_left = !gemm.takes_bytes() && !gemm.has_native_rows(left);
        Self {
            depth: block.max(1),
            cols,
            rows: rows.min(out.rows),
            unit,
            prepares,
            stages_left,
            stages_sums,
        }
    }

    /// Whether a strided right operand is better read where it lies, by so many rows.
    #[inline]
    fn reads_in_place(gemm: Gemm, right: &Matrix, rows: usize) -> bool {
        let span = right.rows.saturating_mul(right.row_stride.unsigned_abs().max(right.cols));
        span <= UNPACKED.0 / right.dtype.size()
            && rows <= UNPACKED.1
            && gemm.in_place(right).is_some()
    }

    /// Whether the sums of earlier depth can wait in the result.
    pub fn result_holds_sums(problem: &Problem) -> bool {
        let (gemm, [.., out]) = (problem.gemm, &problem.matrices);
        let is_scaled =
            matches!(gemm.encoding(), Encoding::Bytes(_)) && out.dtype == DType::Float32;
        (gemm.is_native(out.dtype) || is_scaled) && out.has_contiguous_rows()
    }

    /// The same blocks, from panels that all threads have prepared together.
    pub fn prepared_by_all(self) -> Self {
        Self { prepares: false, ..self }
    }

    pub fn work(&self, problem: &Problem, cost: usize) -> Work {
        let [.., out] = &problem.matrices;
        // Each band converts the rows again, so a task's is at least half as wide as one thread's.
        let is_dear = self.stages_left && out.rows > 4 * Gemm::TILE_ROWS;
        let unit = if is_dear { self.cols.div_ceil(2 * self.unit) * self.unit } else { self.unit };
        Work {
            cost,
            items: problem.count,
            rows: SplitSide { len: out.rows, unit: Gemm::TILE_ROWS },
            cols: SplitSide { len: out.cols, unit },
            preferred_cols: ((out.rows / 8).max(LEAST_COLS).min(self.cols) / unit).max(1),
        }
    }

    pub fn workspace(&self, gemm: Gemm) -> WorkspaceSizes {
        let panels = self.cols / gemm.panel_width() * gemm.workspace_stride(self.depth);
        let elements = [
            (self.stages_left, self.rows.min(STAGED_ROWS) * self.depth),
            (self.prepares, panels / gemm.accumulator().size()),
            (self.stages_sums, self.rows * self.cols),
        ];
        WorkspaceSizes::new(gemm, elements.map(|(is_needed, len)| if is_needed { len } else { 0 }))
    }

    /// The columns that a part of this size prepares and the rows that it converts, counting each
    /// time.
    pub fn packed_lines(&self, rows: usize, cols: usize) -> usize {
        usize::from(self.prepares) * rows.div_ceil(self.rows) * cols
            + usize::from(self.stages_left) * rows * cols.div_ceil(self.cols)
    }

    /// Computes one part. If `to` has earlier sums, they must lie in its result.
    ///
    /// # Safety
    /// The part must be valid as the kernels demand, and of the planned product. `workspace` must
    /// be aligned.
    pub unsafe fn run(
        &self,
        part: &ProductPiece,
        to: &Epilogue,
        workspace: &mut [u8],
        progress: &Progress,
    ) -> Result<()> {
        let (gemm, height, width) = (part.gemm, part.left.rows, part.cols());
        let regions = self.workspace(gemm).regions(workspace);
        let row_step =
            even_step(height, height.div_ceil(self.rows), Gemm::TILE_ROWS).min(self.rows);
        for cols in
            pieces(width, even_step(width, width.div_ceil(self.cols), self.unit).min(self.cols))
        {
            for rows in pieces(height, row_step) {
                let band = part.block(rows.clone(), cols.clone(), 0..part.left.cols);
                let to = to.starting_at(rows.start as isize, cols.start);
                // SAFETY: the band lies within the caller's part, and is no larger than a block.
                unsafe { self.run_band(&band, &to, rows.end == height, regions, progress) }?;
            }
        }
        Ok(())
    }

    /// Sums one block of the result over the depth. `moves_on` says whether other columns follow.
    ///
    /// # Safety
    /// As for [`Self::run`].
    unsafe fn run_band(
        &self,
        band: &ProductPiece,
        to: &Epilogue,
        moves_on: bool,
        [left_stage, right_stage, sums_stage]: [Option<*mut u8>; 3],
        progress: &Progress,
    ) -> Result<()> {
        let (height, width, whole) = (band.left.rows, band.cols(), band.left.cols);
        let gemm = if self.prepares { band.gemm.plain() } else { band.gemm };
        let dense = |origin, rows, cols| Matrix::row_major(origin, gemm.accumulator(), rows, cols);
        let staged_sums = sums_stage.map(|stage| dense(stage, height, width));
        let sums =
            staged_sums.map_or(Strided { dtype: gemm.accumulator(), ..to.out }, Strided::from);
        // An empty sum is written too.
        for block in 0..whole.div_ceil(self.depth).max(1) {
            let depth = block * self.depth..whole.min((block + 1) * self.depth);
            let piece = band.block(0..height, 0..width, depth.clone());
            let earlier = if block > 0 { Some(sums) } else { to.earlier };
            let steps = match depth.end == whole && staged_sums.is_none() {
                true => Epilogue { earlier, ..*to },
                false => Epilogue { earlier, ..Epilogue::plain(sums) },
            };
            let (gemm, panels) = match (right_stage, piece.right) {
                // SAFETY: the block is the caller's, and the workspace was sized for it.
                (Some(stage), _) => unsafe {
                    (gemm, piece.prepare(stage, gemm.workspace_stride(depth.len())))
                },
                (None, PieceColumns::Packed(panels)) => {
                    let bytes = gemm.panel_bytes(depth.len());
                    let top = panels.origin.wrapping_sub(gemm.panel_bytes(depth.start));
                    let next = match (depth.end < whole, moves_on) {
                        (true, _) => panels.origin.wrapping_add(bytes),
                        (false, true) => {
                            top.wrapping_add(width / gemm.panel_width() * panels.stride)
                        }
                        (false, false) => top,
                    };
                    (gemm, Panels { upcoming: (next, bytes), ..panels })
                }
                (None, PieceColumns::Strided(right)) => {
                    gemm.in_place(&right).expect("it was planned so")
                }
            };
            for rows in pieces(height, if left_stage.is_some() { STAGED_ROWS } else { height }) {
                let mut left = piece.left.block(rows.clone(), 0..depth.len());
                let steps = steps.starting_at(rows.start as isize, 0);
                // SAFETY: the rows are the caller's, and the workspace was sized for them.
                unsafe {
                    if let Some(stage) = left_stage {
                        gemm.copy(&left, &dense(stage, left.rows, left.cols));
                        left = dense(stage, left.rows, left.cols);
                    }
                    gemm.multiply(&Left::of(&left), &panels, &steps, progress)?;
                }
            }
        }
        // SAFETY: the stage holds the sums of just this block of the result.
        staged_sums.map_or(Ok(()), |sums| unsafe { gemm.finish(&sums, to, progress) })
    }
}

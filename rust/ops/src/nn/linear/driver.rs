//! The product with a right operand that was packed beforehand.
//!
//! A task is a rectangle of the result. For each block of depth, its rows pass over the packed
//! columns a strip at a time, while the weights that are needed next are fetched from memory.

use std::ops::Range;

use tensorscope_base::{Progress, Result};
use tensorscope_core::{Context, SharedSlice};
use tensorscope_kernels::gemm::{Gemm, Matrix, Panels, pieces};

use crate::nn::count;

/// The bytes of one row of a block of the left operand.
const DEPTH_BYTES: usize = 1536;
/// The bytes in one row of a task. Two blocks of weights share the second-level cache.
const WIDTH_BYTES: usize = 512;
/// A task may have this many panels even if they are wider, to repay fetching its rows.
const WIDTH_PANELS: usize = 4;
/// The most rows of a task.
const HEIGHT: usize = 22 * STRIP;
/// The rows that are converted, multiplied and finished together, in the first-level cache.
const STRIP: usize = 2 * Gemm::TILE_ROWS;
/// Multiplications that repay a second thread.
const PARALLEL_COST: usize = 1 << 22;

/// Room for a strip of the left operand.
pub type Stage = [u64; STRIP * DEPTH_BYTES / 8];

/// The order of a packed matrix: by block of depth, and within that by panel.
#[derive(Clone, Copy, Debug)]
pub struct Packing {
    pub gemm: Gemm,
    pub depth: usize,
    pub cols: usize,
}

impl Packing {
    /// The columns, rounded up to whole panels.
    pub fn padded_cols(&self) -> usize {
        self.cols.next_multiple_of(self.gemm.panel_width())
    }

    /// The blocks of depth. There is always one, so that an empty sum is written too.
    pub fn blocks(&self) -> impl Iterator<Item = Range<usize>> + use<> {
        let count = self.depth.div_ceil(DEPTH_BYTES / self.gemm.accumulator().size()).max(1);
        let (depth, step) = (self.depth, self.depth.div_ceil(count));
        (0..count).map(move |block| depth.min(block * step)..depth.min((block + 1) * step))
    }

    /// The elements that hold a block's columns, which start a panel.
    pub fn elements(&self, depth: &Range<usize>, cols: &Range<usize>) -> Range<usize> {
        let start = depth.start * self.padded_cols() + cols.start * depth.len();
        start..start + cols.len().next_multiple_of(self.gemm.panel_width()) * depth.len()
    }
}

/// What differs between products of floats and of bytes.
///
/// # Safety
/// The kernels read what [`Self::panels`] and [`Self::strip`] describe without a check. Given a
/// block within the operands, and a workspace that holds it if it must be converted, each must
/// describe just that block, in the kernels' dtype, in memory that stays readable and unchanged
/// for as long as `self` and the workspace or stage do.
pub unsafe trait Operands: Sync {
    /// The packed bytes of a block of the right operand.
    fn packed(&self, depth: &Range<usize>, cols: &Range<usize>) -> &[u8];

    /// That block as the kernels take it, in `workspace` if it must be converted.
    fn panels(&self, depth: &Range<usize>, cols: &Range<usize>, workspace: &mut [u32]) -> Panels;

    /// A strip of the left operand as the kernels take it, in `stage` if it must be converted.
    fn strip(&self, rows: Range<usize>, depth: &Range<usize>, stage: &mut Stage) -> Matrix;

    /// Turns the sums of part of one row into results.
    fn finish(&self, row: usize, cols: &Range<usize>, sums: &mut [u8]);
}

/// How a product is cut into tasks. No value depends on it.
pub struct Tiling {
    packing: Packing,
    rows: usize,
    /// The rows and columns of a task.
    part: [usize; 2],
    across: usize,
    tasks: usize,
    lanes: usize,
    /// The workspace of a lane.
    lane_len: usize,
}

impl Tiling {
    /// Plans a product with this many rows. If it `converts` panels, it needs a workspace.
    pub fn new(ctx: &Context, packing: Packing, rows: usize, converts: bool) -> Self {
        let (Packing { gemm, depth, cols }, panel) = (packing, packing.gemm.panel_width());
        // Fetching a weight takes as long as using it for several rows.
        let cost = count(&[rows.saturating_add(STRIP), depth, cols]);
        let threads = if cost < PARALLEL_COST { 1 } else { ctx.pool().threads() };
        let step =
            |len: usize, cuts: usize, unit| len.div_ceil(cuts.max(1)).max(1).next_multiple_of(unit);
        let widest = (WIDTH_BYTES / gemm.accumulator().size()).max(WIDTH_PANELS * panel);
        let (mut down, mut across) = (rows.div_ceil(HEIGHT), cols.div_ceil(widest));
        // A few tasks should come out even among the threads.
        if down.saturating_mul(across) < 8 * threads {
            let even =
                (across..).find(|across| (down * across).is_multiple_of(threads)).unwrap_or(across);
            if even * 2 * panel <= cols {
                across = even;
            } else {
                down =
                    (down..).find(|down| (down * across).is_multiple_of(threads)).unwrap_or(down);
            }
        }
        let part = [step(rows, down, STRIP), step(cols, across, panel)];
        let across = cols.div_ceil(part[1]);
        let tasks = rows.div_ceil(part[0]).saturating_mul(across);
        let block = packing.blocks().next().filter(|_| converts).map_or(0, |block| block.len());
        Self {
            packing,
            rows,
            part,
            across,
            tasks,
            lanes: threads.min(tasks),
            lane_len: block * part[1],
        }
    }

    /// The elements of workspace that all the lanes need.
    pub fn workspace_len(&self) -> usize {
        self.lanes * self.lane_len
    }

    /// Fills `out`, a row-major matrix with elements as wide as the accumulator.
    ///
    /// # Safety
    /// The operands must have the packing and the rows that were planned, and convert their panels
    /// only if that was planned.
    pub unsafe fn run(&self, ctx: &Context, operands: &dyn Operands, out: &mut [u8]) -> Result<()> {
        let workspace = (self.workspace_len() > 0).then(|| ctx.scratch(self.workspace_len()));
        let mut workspace =
            workspace.transpose().map_err(|error| error.allocating("packing buffers"))?;
        let workspace = SharedSlice::new(workspace.as_deref_mut().unwrap_or_default());
        assert_eq!(
            out.len(),
            self.rows * self.packing.cols * self.packing.gemm.accumulator().size()
        );
        let out = SharedSlice::new(out);
        ctx.run_in_lanes(self.tasks, self.lanes, &|task, lane| {
            // SAFETY: a lane belongs to one thread at a time.
            let workspace =
                unsafe { workspace.slice(lane * self.lane_len..(lane + 1) * self.lane_len) };
            // SAFETY: the caller vouches for the operands, `out` has been measured, and each task
            // runs once.
            unsafe { self.run_task(task, operands, out, workspace, &ctx.progress()) }
        })
    }

    fn cols(&self, task: usize) -> Range<usize> {
        let first = task % self.across * self.part[1];
        first..self.packing.cols.min(first + self.part[1])
    }

    /// # Safety
    /// As for [`Self::run`]. `out` must be the whole result, and no other thread may have this
    /// task.
    unsafe fn run_task(
        &self,
        task: usize,
        operands: &dyn Operands,
        out: SharedSlice<u8>,
        workspace: &mut [u32],
        progress: &Progress,
    ) -> Result<()> {
        let Packing { gemm, cols: width, .. } = self.packing;
        let sums = Matrix::row_major(out.as_mut_ptr(), gemm.accumulator(), self.rows, width);
        let (first, cols, size) =
            (task / self.across * self.part[0], self.cols(task), sums.dtype.size());
        let height = self.part[0].min(self.rows - first);
        let mut stage: Stage = [0; _];
        let mut blocks = self.packing.blocks().peekable();
        while let Some(depth) = blocks.next() {
            let panels = operands.panels(&depth, &cols, workspace);
            // After the last block comes the task that this thread is likely to take next.
            let upcoming = match (blocks.peek(), self.packing.blocks().next()) {
                (Some(next), _) => operands.packed(next, &cols),
                (None, Some(top)) if task + self.lanes < self.tasks => {
                    operands.packed(&top, &self.cols(task + self.lanes))
                }
                _ => &[],
            };
            let mut shares =
                upcoming.chunks(upcoming.len().div_ceil(height.div_ceil(STRIP)).max(1));
            for rows in pieces(height, STRIP).map(|rows| first + rows.start..first + rows.end) {
                progress.multiplied(STRIP * depth.len() * self.part[1])?;
                let left = operands.strip(rows.clone(), &depth, &mut stage);
                let panels = panels.fetching(shares.next().unwrap_or_default());
                // SAFETY: the operands vouch for theirs, and this part of the result is this
                // task's.
                unsafe {
                    gemm.multiply(
                        &left,
                        &panels,
                        &sums.block(rows.clone(), cols.clone()),
                        depth.start > 0,
                    )
                };
                for row in rows.filter(|_| depth.end == self.packing.depth) {
                    let bytes = (row * width + cols.start) * size..(row * width + cols.end) * size;
                    // SAFETY: the bytes are in this task's part, and the product is done with them.
                    operands.finish(row, &cols, unsafe { out.slice(bytes) });
                }
            }
        }
        Ok(())
    }
}

//! The register tile: up to six rows by four vectors of sums, held in registers while the depth is
//! summed. A [`Multiplier`] supplies the inner loop.
//!
//! With one row it is the kernel for a token at a time, which streams the weights once.

use std::hint::black_box;
use std::ops::Range;

use fearless_simd::prelude::*;
use tensorscope_base::{DType, Element};

use super::multipliers::Multiplier;
use super::{
    EpilogueWriter, Gemm, Lane, Left, LeftRows, Marks, PANEL_VECTORS, Panels, Row, Vector,
};
use crate::dispatch::unrolled;
use crate::raw::{load_first, prefetch, prefetch_l2};

/// After so many terms a float sum is set aside when it next can be, so that rounding errors pile
/// up less.
const LONG_SUM: usize = 256;

/// Six rows of two vectors fill 16 registers, with the operands; six rows of four fill 32.
pub(super) const fn tile_vectors<S: Simd>() -> usize {
    if cfg!(target_arch = "aarch64") || size_of::<S::u8s>() == 64 { 4 } else { 2 }
}

/// What to bring into the caches while a tile is summed. Any addresses will do.
#[derive(Clone, Copy)]
pub(super) struct Fetch {
    /// Panels that are spaced as the tile's are.
    pub panels: *const u8,
    /// The bytes of each to fetch in one pass of the inner loop.
    pub pace: usize,
    /// The first of three rows, and the bytes from one to the next, or zero for none.
    pub next_rows: (*const u8, isize),
}

/// The operands of an inner loop.
pub(super) struct LoopOperands<const ROWS: usize> {
    pub rows: [*const u8; ROWS],
    pub panel: *const u8,
    pub panel_stride: usize,
    pub marks: Option<Marks>,
    pub depth: usize,
    pub fetch: Fetch,
}

impl<const ROWS: usize> LoopOperands<ROWS> {
    /// The panel that holds one of the tile's vectors, `offset` bytes on, and the vector's number
    /// within that panel.
    #[inline(always)]
    pub fn locate(&self, vector: usize, offset: usize) -> (*const u8, usize) {
        let panel = self.panel.wrapping_add(vector / PANEL_VECTORS * self.panel_stride);
        (panel.wrapping_add(offset), vector % PANEL_VECTORS)
    }

    /// Does one pass's share of fetching the upcoming panels.
    #[inline(always)]
    pub fn fetch_panels<const VECTORS: usize>(&mut self) {
        unrolled!(panel in VECTORS.div_ceil(PANEL_VECTORS) => {
            prefetch_l2(self.fetch.panels.wrapping_add(panel * self.panel_stride));
        });
        self.fetch.panels = self.fetch.panels.wrapping_add(self.fetch.pace);
    }

    /// Fetches the next rows, `offset` bytes on.
    #[inline(always)]
    pub fn fetch_rows(&self, offset: usize) {
        let (first, stride) = self.fetch.next_rows;
        unrolled!(row in 3 => if stride != 0 {
            prefetch(first.wrapping_offset(stride.wrapping_mul(row as isize)).wrapping_add(offset));
        });
    }
}

/// Some rows, which pass over all the panels a tile at a time.
pub(super) struct Strip<'a> {
    pub left: &'a Left<'a>,
    pub right: &'a Panels,
    pub writer: &'a EpilogueWriter<'a>,
    /// Those beyond `len` repeat the last, and are not written.
    pub rows: [Row; Gemm::TILE_ROWS],
    pub len: usize,
    /// If the weights have zero points, the sum of each row's bytes.
    pub totals: [i32; Gemm::TILE_ROWS],
    /// This strip's share of the upcoming panels, and the [pace](Fetch::pace) of fetching it.
    pub upcoming: *const u8,
    pub pace: usize,
}

impl Strip<'_> {
    /// # Safety
    /// As for [`Gemm::multiply`].
    #[inline(always)]
    pub unsafe fn run<S: Simd, M: Multiplier<S>>(&self, simd: S, multiplier: M) {
        // SAFETY: the caller's promise; there are enough registers for the rows.
        unsafe {
            if self.len == 1 {
                self.by_width::<S, M, 1>(simd, multiplier);
            } else if self.len == 2 {
                self.by_width::<S, M, 2>(simd, multiplier);
            } else if const { M::HAS_FEW_ROWS } {
                unreachable!("these panels are widened for more rows");
            } else if self.len <= 4 {
                self.by_width::<S, M, 4>(simd, multiplier);
            } else {
                self.by_width::<S, M, 6>(simd, multiplier);
            }
        }
    }

    /// Takes the widest tiles, and a narrower one at the end if they would be half empty there.
    #[inline(always)]
    unsafe fn by_width<S: Simd, M: Multiplier<S>, const ROWS: usize>(&self, simd: S, by: M) {
        let (cols, lanes) = (self.right.cols, Vector::<M::Lane, S>::LEN);
        let is_wide = const { ROWS <= Gemm::FEW_ROWS || tile_vectors::<S>() == 4 };
        let width = if is_wide { 4 * lanes } else { 2 * lanes };
        let end = if cols % width > width / 2 { cols } else { cols - cols % width };
        // SAFETY: the caller's promise. Panels are padded, so each vector lies within one.
        unsafe {
            if const { ROWS <= Gemm::FEW_ROWS || tile_vectors::<S>() == 4 } {
                self.outlined::<S, M, ROWS, 4>(simd, by, 0..end);
            } else {
                self.outlined::<S, M, ROWS, 2>(simd, by, 0..end);
            }
            if const { ROWS > Gemm::FEW_ROWS } && cols - end <= lanes {
                self.outlined::<S, M, ROWS, 1>(simd, by, end..cols);
            } else {
                self.outlined::<S, M, ROWS, 2>(simd, by, end..cols);
            }
        }
    }

    /// Each size of tile is a function of its own, and so has every register to itself.
    #[inline(always)]
    unsafe fn outlined<S: Simd, M: Multiplier<S>, const ROWS: usize, const VECTORS: usize>(
        &self,
        simd: S,
        multiplier: M,
        cols: Range<usize>,
    ) {
        #[inline(never)]
        fn apart<S: Simd>(simd: S, work: impl FnOnce()) {
            simd.vectorize(work);
        }
        if !cols.is_empty() {
            apart(
                simd,
                #[inline(always)]
                // SAFETY: the caller's promise.
                || unsafe { self.tiles::<S, M, ROWS, VECTORS>(simd, multiplier, cols) },
            );
        }
    }

    #[inline(always)]
    unsafe fn tiles<S: Simd, M: Multiplier<S>, const ROWS: usize, const VECTORS: usize>(
        &self,
        simd: S,
        multiplier: M,
        all: Range<usize>,
    ) {
        let (lanes, writer) = (Vector::<M::Lane, S>::LEN, self.writer);
        let (rows, outs) = (&self.rows[..self.len.min(ROWS)], writer.starts::<ROWS>(&self.rows));
        let first_row = self.left.origin.wrapping_offset(self.rows[0].input);
        let stride = if let LeftRows::Even { stride, .. } = self.left.rows { stride } else { 0 };
        let mut col = all.start;
        while col < all.end {
            let (cols, panel) =
                (col..all.end.min(col + VECTORS * lanes), col / (PANEL_VECTORS * lanes));
            writer.fetch::<S, M::Lane, ROWS, VECTORS>(&outs, rows, col);
            // The first two tiles each fetch half of the next strip.
            let tile = col / (tile_vectors::<S>() * lanes);
            let (ahead, stride) =
                ((self.len + 3 * tile) as isize, if tile < 2 { stride } else { 0 });
            let (skipped, next_rows) =
                (panel * self.right.stride, first_row.wrapping_offset(stride.wrapping_mul(ahead)));
            let fetch = Fetch {
                panels: self.upcoming.wrapping_add(skipped),
                pace: self.pace,
                next_rows: (next_rows, stride),
            };
            // SAFETY: the caller vouches for these columns' panels and zero points, and for the
            // epilogue.
            unsafe {
                let mut sums = self.sum::<S, M, ROWS, VECTORS>(simd, multiplier, skipped, fetch);
                if const { matches!(M::Lane::DTYPE, DType::UInt32) }
                    && !self.right.zero_points.is_null()
                {
                    self.subtract_zero_points::<S, M::Lane, ROWS, VECTORS>(simd, &mut sums, &cols);
                }
                if writer.is_plain_for::<S, M::Lane, VECTORS>(&cols) {
                    writer.write_plain::<S, M::Lane, ROWS, VECTORS>(
                        simd,
                        sums,
                        (&outs, self.len),
                        &cols,
                    );
                } else if const { M::WRITES_INLINE && ROWS > Gemm::FEW_ROWS } {
                    writer.write::<S, M::Lane, ROWS, VECTORS>(simd, sums, rows, &cols);
                } else {
                    let spilled = sums;
                    writer.write_rows::<S, M::Lane, VECTORS>(simd, &spilled, rows, &cols);
                }
            }
            col = cols.end;
        }
    }

    /// Sums the tile whose panels start `skipped` bytes on.
    #[inline(always)]
    unsafe fn sum<S: Simd, M: Multiplier<S>, const ROWS: usize, const VECTORS: usize>(
        &self,
        simd: S,
        multiplier: M,
        skipped: usize,
        fetch: Fetch,
    ) -> [[Vector<M::Lane, S>; VECTORS]; ROWS] {
        let (left, panel) = (self.left, self.right.origin.wrapping_add(skipped));
        let zeros = [[Vector::<M::Lane, S>::splat(simd, M::Lane::default()); VECTORS]; ROWS];
        let (panel_stride, marks, depth) = (self.right.stride, self.right.marks, left.depth);
        let mut operands =
            LoopOperands { rows: [left.origin; ROWS], panel, panel_stride, marks, depth, fetch };
        let (mut sums, mut set_aside, mut terms, mut joined) = (zeros, None, 0, 0);
        for run in left.runs {
            if const { M::HAS_LONG_RUNS } && terms >= LONG_SUM && joined == 0 {
                add::<S, M::Lane, ROWS, VECTORS>(&mut sums, &set_aside);
                // Hidden from the compiler, these stay in memory and leave the registers alone.
                *black_box(&mut set_aside) = Some(sums);
                (sums, terms) = (zeros, 0);
            }
            (terms, joined) =
                (terms + depth, if joined + 1 == left.together { 0 } else { joined + 1 });
            unrolled!(row in ROWS => {
                operands.rows[row] = left.origin.wrapping_offset(self.rows[row].input + run.input);
            });
            operands.panel = panel.wrapping_offset(run.weights);
            // SAFETY: the caller's promise covers each run of each row, to the whole depth.
            unsafe { multiplier.add_run::<ROWS, VECTORS>(simd, &mut operands, &mut sums) };
        }
        add::<S, M::Lane, ROWS, VECTORS>(&mut sums, &set_aside);
        sums
    }

    /// `Σ x (w - w₀) = Σ x w - w₀ Σ x`.
    #[inline(always)]
    unsafe fn subtract_zero_points<S: Simd, T: Lane, const ROWS: usize, const VECTORS: usize>(
        &self,
        simd: S,
        sums: &mut [[Vector<T, S>; VECTORS]; ROWS],
        cols: &Range<usize>,
    ) {
        let lanes = Vector::<T, S>::LEN;
        unrolled!(vector in VECTORS => {
            let first = cols.start + vector * lanes;
            let count = cols.end.saturating_sub(first).min(lanes);
            // SAFETY: the caller vouches for the tile's columns, and the lanes have 32 bits.
            let zero_points: Vector<T, S> =
                unsafe { load_first(simd, self.right.zero_points.wrapping_add(first).cast(), count) };
            unrolled!(row in ROWS => {
                sums[row][vector] -= zero_points * Vector::<T, S>::splat(simd, self.totals[row].cast());
            });
        });
    }
}

#[inline(always)]
fn add<S: Simd, T: Lane, const ROWS: usize, const VECTORS: usize>(
    sums: &mut [[Vector<T, S>; VECTORS]; ROWS],
    others: &Option<[[Vector<T, S>; VECTORS]; ROWS]>,
) {
    if let Some(others) = others {
        unrolled!(row in ROWS => unrolled!(vector in VECTORS => {
            sums[row][vector] += others[row][vector];
        }));
    }
}

//! Products too small or shallow to repay packing, a whole batch to a call.

use fearless_simd::prelude::*;

use super::lane::{Lane, NarrowVector, Vector, with_lane};
use super::vector::dots;
use super::{Gemm, Matrix};
use crate::dispatch::unrolled;
use crate::raw::{load, store};
use crate::with_simd;

/// A run of products whose matrices are evenly spaced.
#[derive(Clone, Copy, Debug)]
pub struct Batch {
    /// The first left operand, right operand and result.
    pub first: [Matrix; 3],
    /// The elements from one matrix to the next, in the same order.
    pub steps: [isize; 3],
    /// The number of products.
    pub count: usize,
}

impl Batch {
    /// The left operand, right operand and result of one product.
    #[inline]
    pub fn get(&self, index: usize) -> [Matrix; 3] {
        let matrix = |which: usize| self.first[which].shifted(index as isize * self.steps[which]);
        [matrix(0), matrix(1), matrix(2)]
    }

    /// Like [`Self::get`] for each product, where the width of the elements is known.
    #[inline(always)]
    fn each<T>(self) -> impl Iterator<Item = [Matrix; 3]> {
        (0..self.count as isize).map(
            #[inline(always)]
            move |index| {
                let mut matrices = self.first;
                unrolled!(which in 3 => {
                    let origin = &mut matrices[which].origin;
                    *origin = origin.cast::<T>().wrapping_offset(index * self.steps[which]).cast();
                });
                matrices
            },
        )
    }
}

/// How small products are computed. Each way reads the operands where they lie.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum SmallKernel {
    /// A vector of columns at a time, over contiguous rows of the right operand and the result.
    Rows,
    /// As dot products of contiguous rows and one contiguous column.
    Dots,
    /// An element at a time, with any strides, for at most four columns.
    Scalars,
}

impl Gemm {
    /// The best way to multiply such matrices without packing them, if there is one.
    pub fn small_kernel(self, [left, right, out]: &[Matrix; 3]) -> Option<SmallKernel> {
        let fills_vector = out.cols * self.accumulator.size() >= 16;
        let is_dots = left.col_stride == 1 && right.row_stride == 1 && out.row_stride == 1;
        if fills_vector && right.col_stride == 1 && out.col_stride == 1 {
            Some(SmallKernel::Rows)
        } else if is_dots && out.cols == 1 && left.cols >= 8 {
            Some(SmallKernel::Dots)
        } else {
            (out.cols <= 4).then_some(SmallKernel::Scalars)
        }
    }

    /// Sets each result to its product. The matrices must be of a native dtype, not be empty, and
    /// have a [kernel](Self::small_kernel). No value depends on where the planner cuts the rows,
    /// as long as it cuts at multiples of 4.
    ///
    /// # Safety
    /// See the [module's notes](super).
    pub unsafe fn multiply_small(self, batch: &Batch) {
        let [left, right, out] = &batch.first;
        assert!(batch.first.iter().all(|matrix| self.is_native(matrix.dtype)));
        assert!((left.rows, left.cols, right.cols) == (out.rows, right.rows, out.cols));
        assert!(out.rows > 0 && out.cols > 0);
        let way = self.small_kernel(&batch.first).expect("the planner asked first");
        with_lane!(self.accumulator, T => match way {
            // SAFETY: the caller's matrices are native, and this way means contiguous rows.
            SmallKernel::Rows => with_simd!(self.isa, simd => unsafe { by_rows::<_, T>(simd, batch) }),
            // SAFETY: the caller's matrices are native, and this way means a contiguous depth.
            SmallKernel::Dots => with_simd!(self.isa, simd => unsafe { by_dots::<_, T>(simd, batch) }),
            // SAFETY: the caller's matrices are native, and this way means at most four columns.
            SmallKernel::Scalars => unsafe { scalar_kernel::<T>(&batch.first)(batch) },
        });
    }
}

#[inline(always)]
unsafe fn by_dots<S: Simd, T: Lane>(simd: S, batch: &Batch) {
    for [left, right, out] in batch.each::<T>() {
        // SAFETY: the caller's promise; the result is one contiguous column.
        unsafe { dots::<S, T, false>(simd, left, right.origin.cast(), out.origin.cast()) };
    }
}

#[inline(always)]
unsafe fn by_rows<S: Simd, T: Lane>(simd: S, batch: &Batch) {
    let (cols, wide) = (batch.first[2].cols, Vector::<T, S>::LEN);
    // SAFETY: the caller's promise; the rows are at least as long as the vectors chosen.
    unsafe {
        if cols > wide {
            row_tiles::<S, T, Vector<T, S>, 2>(simd, batch, T::fma::<S>);
        } else if cols == wide {
            row_tiles::<S, T, Vector<T, S>, 1>(simd, batch, T::fma::<S>);
        } else if cols > NarrowVector::<T, S>::LEN {
            row_tiles::<S, T, NarrowVector<T, S>, 2>(simd, batch, T::fma_narrow::<S>);
        } else {
            row_tiles::<S, T, NarrowVector<T, S>, 1>(simd, batch, T::fma_narrow::<S>);
        }
    }
}

/// Covers each result with tiles of four rows. A row or a vector that would cross the edge is moved
/// back, and writes some values a second time.
#[inline(always)]
unsafe fn row_tiles<S: Simd, T: Lane, V: SimdBase<S, Element = T>, const VECTORS: usize>(
    simd: S,
    batch: &Batch,
    fma: impl Fn(V, V, V) -> V,
) {
    const ROWS: usize = 4;
    let zero = V::splat(simd, T::default());
    for [left, right, out] in batch.each::<T>() {
        let (right, out) = (Matrix { col_stride: 1, ..right }, Matrix { col_stride: 1, ..out });
        for top in 0..out.rows.div_ceil(ROWS) {
            let row_at = |row: usize| (top * ROWS + row).min(out.rows - 1);
            for first in 0..out.cols.div_ceil(VECTORS * V::LEN) {
                let col_at =
                    |vector: usize| ((first * VECTORS + vector) * V::LEN).min(out.cols - V::LEN);
                let mut sums = [[zero; VECTORS]; ROWS];
                // SAFETY: `row_at` and `col_at` keep every row and vector within the matrices.
                unsafe {
                    for k in 0..left.cols {
                        let mut values = [zero; VECTORS];
                        unrolled!(at in VECTORS => values[at] = load(simd, right.at(k, col_at(at))));
                        unrolled!(row in ROWS => {
                            let factor = V::splat(simd, *left.at(row_at(row), k));
                            unrolled!(at in VECTORS => {
                                sums[row][at] = fma(factor, values[at], sums[row][at]);
                            });
                        });
                    }
                    unrolled!(row in ROWS => unrolled!(at in VECTORS => {
                        store(sums[row][at], out.at(row_at(row), col_at(at)));
                    }));
                }
            }
        }
    }
}

fn scalar_kernel<T: Lane>(matrices: &[Matrix; 3]) -> unsafe fn(&Batch) {
    let has_rows = matrices.iter().all(Matrix::has_contiguous_rows);
    match (if has_rows { matrices[0].cols } else { ANY }, matrices[2].cols) {
        (2, 2) => by_scalars::<T, 2, 2>,
        (3, 3) => by_scalars::<T, 3, 3>,
        (3, 1) => by_scalars::<T, 3, 1>,
        (4, 1) => by_scalars::<T, 4, 1>,
        (_, 1) => by_scalars::<T, ANY, 1>,
        (_, 2) => by_scalars::<T, ANY, 2>,
        (_, 3) => by_scalars::<T, ANY, 3>,
        _ => by_scalars::<T, ANY, 4>,
    }
}

/// Any depth and any strides. The other depths are those of geometry, with contiguous rows.
const ANY: usize = 0;

unsafe fn by_scalars<T: Lane, const DEPTH: usize, const COLS: usize>(batch: &Batch) {
    for mut matrices in batch.each::<T>() {
        if DEPTH != ANY {
            unrolled!(which in 3 => matrices[which].col_stride = 1);
        }
        let [left, right, out] = matrices;
        // SAFETY: every index lies within its matrix.
        unsafe {
            // A right operand of known size is read once, into registers.
            let mut held = [[T::default(); COLS]; DEPTH];
            unrolled!(k in DEPTH => unrolled!(col in COLS => held[k][col] = *right.at(k, col)));
            for row in 0..out.rows {
                let mut sums = [T::default(); COLS];
                for k in 0..if DEPTH == ANY { left.cols } else { DEPTH } {
                    let factor = *left.at::<T>(row, k);
                    unrolled!(col in COLS => {
                        let value = held.get(k).map_or_else(|| *right.at(k, col), |row| row[col]);
                        sums[col] = sums[col].plus_product(factor, value);
                    });
                }
                unrolled!(col in COLS => *out.at(row, col) = sums[col]);
            }
        }
    }
}

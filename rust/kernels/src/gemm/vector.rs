//! Products of a matrix and a vector. They read each element once, so packing would only slow them.

use fearless_simd::prelude::*;

use super::lane::{Lane, Vector, with_lane};
use super::{Gemm, Matrix};
use crate::dispatch::unrolled;
use crate::raw::{load, prefetch_l2, store};
use crate::with_simd;

impl Gemm {
    /// Adds the product of a matrix and a column to the column `out`.
    ///
    /// All three must be of a native dtype. Both columns must be contiguous, and one of the
    /// matrix's strides must be 1. A result does not depend on where the planner cuts the rows, as
    /// long as it cuts at multiples of 16.
    ///
    /// # Safety
    /// See the [module's notes](super).
    pub unsafe fn add_matrix_vector(self, matrix: &Matrix, column: &Matrix, out: &Matrix) {
        assert!((matrix.rows, matrix.cols, 1, 1) == (out.rows, column.rows, out.cols, column.cols));
        assert!([column, out].iter().all(|vector| self.has_native_rows(&vector.transposed())));
        let by_columns = matrix.col_stride != 1;
        assert!(self.is_native(matrix.dtype) && (!by_columns || matrix.row_stride == 1));
        with_lane!(self.accumulator, T => with_simd!(self.isa, simd => {
            let (column, out) = (column.origin.cast::<T>(), out.origin.cast::<T>());
            // SAFETY: the caller's promise, and the checks above.
            unsafe {
                match by_columns {
                    true => add_columns(simd, *matrix, column, out),
                    false => dots::<_, T, true>(simd, *matrix, column, out),
                }
            }
        }));
    }
}

/// Adds the dot product of each contiguous row and the column to `out`, or sets `out` to it.
#[inline(always)]
pub(super) unsafe fn dots<S: Simd, T: Lane, const ADD: bool>(
    simd: S,
    matrix: Matrix,
    column: *const T,
    out: *mut T,
) {
    let matrix = Matrix { col_stride: 1, ..matrix };
    let grouped = matrix.rows / 4 * 4;
    // SAFETY: each group of rows lies within the matrix.
    unsafe {
        for row in (0..grouped).step_by(4) {
            dot_group::<S, T, 4, 2>(simd, &matrix, row, column, out, ADD);
        }
        for row in grouped..matrix.rows {
            dot_group::<S, T, 1, 4>(simd, &matrix, row, column, out, ADD);
        }
    }
}

/// Takes `ROWS` dot products at once, each over `CHAINS` independent sums to hide their latency.
#[inline(always)]
unsafe fn dot_group<S: Simd, T: Lane, const ROWS: usize, const CHAINS: usize>(
    simd: S,
    matrix: &Matrix,
    first: usize,
    column: *const T,
    out: *mut T,
    add: bool,
) {
    let lanes = Vector::<T, S>::LEN;
    let mut sums = [[Vector::<T, S>::splat(simd, T::default()); CHAINS]; ROWS];
    let mut k = 0;
    // SAFETY: the rows lie within the matrix, and the loops keep each load within a row.
    unsafe {
        while k + CHAINS * lanes <= matrix.cols {
            unrolled!(chain in CHAINS => {
                let factor = load(simd, column.add(k));
                unrolled!(row in ROWS => {
                    let values = load(simd, matrix.at::<T>(first + row, k));
                    sums[row][chain] = T::fma::<S>(values, factor, sums[row][chain]);
                });
                k += lanes;
            });
        }
        unrolled!(row in ROWS => {
            let mut sum = sums[row][0];
            unrolled!(chain in CHAINS => if chain > 0 {
                sum += sums[row][chain];
            });
            let mut k = k;
            while k + lanes <= matrix.cols {
                let values = load(simd, matrix.at::<T>(first + row, k));
                sum = T::fma::<S>(values, load(simd, column.add(k)), sum);
                k += lanes;
            }
            let mut sum = sum.reduce_sum();
            for k in k..matrix.cols {
                sum = sum.plus_product(*matrix.at::<T>(first + row, k), *column.add(k));
            }
            let out = out.add(first + row);
            *out = if add { (*out).plus(sum) } else { sum };
        });
    }
}

#[inline(always)]
unsafe fn add_columns<S: Simd, T: Lane>(simd: S, matrix: Matrix, column: *const T, out: *mut T) {
    let matrix = Matrix { row_stride: 1, ..matrix };
    // More columns at once would evict each other when their stride is a multiple of a page.
    let grouped = matrix.cols / 4 * 4;
    // SAFETY: each group of columns lies within the matrix.
    unsafe {
        for col in (0..grouped).step_by(4) {
            add_column_group::<S, T, 4>(simd, &matrix, col, column, out);
        }
        for col in grouped..matrix.cols {
            add_column_group::<S, T, 1>(simd, &matrix, col, column, out);
        }
    }
}

/// Adds `COLS` scaled columns in one pass over `out`.
#[inline(always)]
unsafe fn add_column_group<S: Simd, T: Lane, const COLS: usize>(
    simd: S,
    matrix: &Matrix,
    first: usize,
    column: *const T,
    out: *mut T,
) {
    let lanes = Vector::<T, S>::LEN;
    let zero = Vector::<T, S>::splat(simd, T::default());
    let whole = matrix.rows / lanes * lanes;
    // SAFETY: the columns lie within the matrix, and the loops keep each load within a column.
    unsafe {
        let mut factors = [zero; COLS];
        unrolled!(col in COLS => {
            factors[col] = Vector::<T, S>::splat(simd, *column.add(first + col));
        });
        for row in (0..whole).step_by(lanes) {
            let mut sum = zero;
            unrolled!(col in COLS => {
                let values = matrix.at::<T>(row, first + col);
                // The processor's own fetching stops at each page, and at the end of a column.
                prefetch_l2(matrix.at::<T>(row, first + col + COLS));
                sum = T::fma::<S>(load(simd, values), factors[col], sum);
            });
            store(sum + load::<S, Vector<T, S>>(simd, out.add(row)), out.add(row));
        }
        for row in whole..matrix.rows {
            let mut sum = T::default();
            for col in first..first + COLS {
                sum = sum.plus_product(*matrix.at::<T>(row, col), *column.add(col));
            }
            *out.add(row) = (*out.add(row)).plus(sum);
        }
    }
}

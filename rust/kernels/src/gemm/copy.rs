//! Copies between matrices that convert on the way.

use std::mem::MaybeUninit;

use tensorscope_base::{Progress, Result};

use super::{Gemm, Matrix, pieces};
use crate::movement::{Plane, convert, copy_plane};

/// The elements that a copy which both converts and rearranges handles at a time.
const STAGE: usize = 512;

/// The least length of a row that repays a call of its own.
const LONG_ROW: usize = 64;

impl Gemm {
    /// Copies a real matrix to one of the same shape, converting as `astype` does.
    ///
    /// # Safety
    /// See the [module's notes](super).
    pub unsafe fn copy(self, from: &Matrix, to: &Matrix) {
        assert!((from.rows, from.cols) == (to.rows, to.cols));
        let (from, to) = match to.is_column_major() {
            true => (&from.transposed(), &to.transposed()),
            false => (from, to),
        };
        // SAFETY: the caller's promise; each callee's demands on dtypes and strides are tested
        // here.
        unsafe {
            if from.is_dense() && to.is_dense() {
                self.convert(from, to);
            } else if from.dtype.has_bits_of(to.dtype) {
                self.rearrange(from, to);
            } else if from.col_stride == 1 && to.col_stride == 1 && from.cols >= LONG_ROW {
                for row in 0..from.rows {
                    let row = |matrix: &Matrix| matrix.block(row..row + 1, 0..matrix.cols);
                    self.convert(&row(from), &row(to));
                }
            } else if from.rows > 0 && from.cols > 0 {
                let width = from.cols.min((STAGE / from.rows).max(16));
                for rows in pieces(from.rows, STAGE / width) {
                    for cols in pieces(from.cols, width) {
                        let source = from.block(rows.clone(), cols.clone());
                        self.convert_staged(&source, &to.block(rows.clone(), cols));
                    }
                }
            }
        }
    }

    /// [`Self::copy`], for a matrix that may be so large that the copy must be able to stop.
    ///
    /// # Safety
    /// See the [module's notes](super).
    #[inline]
    pub unsafe fn copy_in_steps(
        self,
        from: &Matrix,
        to: &Matrix,
        progress: &Progress,
    ) -> Result<()> {
        assert!((from.rows, from.cols) == (to.rows, to.cols));
        if from.rows * from.cols <= Progress::STEP {
            // SAFETY: the caller's promise.
            unsafe { self.copy(from, to) };
            return progress.advance(from.rows * from.cols);
        }
        // Neither side of a block is short, so that either order of memory is read in whole lines.
        let width = from.cols.min((Progress::STEP / from.rows).max(STAGE));
        for rows in pieces(from.rows, Progress::STEP / width) {
            for cols in pieces(from.cols, width) {
                progress.advance(rows.len() * cols.len())?;
                let [from, to] = [from, to].map(|whole| whole.block(rows.clone(), cols.clone()));
                // SAFETY: both blocks lie within the caller's matrices.
                unsafe { self.copy(&from, &to) };
            }
        }
        Ok(())
    }

    /// Converts at most [`STAGE`] elements in one run, gathering before and scattering after.
    unsafe fn convert_staged(self, from: &Matrix, to: &Matrix) {
        assert!(from.dtype.size().max(to.dtype.size()) <= size_of::<u64>());
        let mut stages = [MaybeUninit::<[u64; STAGE]>::uninit(); 2];
        let [gathered, converted] = stages.each_mut().map(|stage| stage.as_mut_ptr().cast());
        let dense = |matrix: &Matrix, stage| match matrix.is_dense() {
            true => *matrix,
            false => Matrix::row_major(stage, matrix.dtype, matrix.rows, matrix.cols),
        };
        let (source, target) = (dense(from, gathered), dense(to, converted));
        // SAFETY: the caller's promise, and each stage holds the block in either dtype.
        unsafe {
            if !from.is_dense() {
                self.rearrange(from, &source);
            }
            self.convert(&source, &target);
            if !to.is_dense() {
                self.rearrange(&target, to);
            }
        }
    }

    /// Copies between dense matrices.
    unsafe fn convert(self, from: &Matrix, to: &Matrix) {
        // SAFETY: the caller's promise; a dense matrix is one run.
        unsafe {
            convert(self.isa, from.dtype, from.origin, to.dtype, to.origin, to.rows * to.cols)
        }
    }

    /// Copies between matrices whose dtypes have the same bits.
    unsafe fn rearrange(self, from: &Matrix, to: &Matrix) {
        let plane = Plane {
            shape: [from.rows, from.cols],
            source: [from.row_stride, from.col_stride],
            target: [to.row_stride, to.col_stride],
        };
        // SAFETY: the caller's promise.
        unsafe { copy_plane(self.isa, to.dtype.size(), from.origin, to.origin, plane) }
    }
}

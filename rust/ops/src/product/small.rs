//! Products that are too small or too shallow to repay packing.

use tensorscope_base::{Progress, Result};
use tensorscope_kernels::gemm::{Batch, Gemm, Matrix, SmallKernel, pieces};

use super::plan::{Problem, WorkspaceSizes};
use super::split::{SplitSide, Work};

/// The depth up to which moving the data takes longer than the arithmetic, whatever the sides.
const SHALLOW: usize = 8;
/// The most elements in a matrix of a small product. All three fit the first-level cache.
const SMALL: usize = 1600;
/// The longest dot product that is taken in one piece.
const LONGEST_DOT: usize = 8192;
/// The columns of one call of the kernels. The last few may be rounded differently, so the cut is
/// fixed.
const CALL_COLS: usize = 4096;
/// About how many elements of results one call gives, between two chances to stop.
const CALL_RESULTS: usize = 1 << 15;

/// How many products are handled at a time.
#[derive(Clone, Copy, Debug)]
pub struct SmallProducts {
    /// How many are converted at a time, if any matrix needs that.
    staged: Option<usize>,
    pub workspace: WorkspaceSizes,
}

impl SmallProducts {
    /// The plan for such products, if this method suits them.
    #[inline]
    pub fn new(problem: &Problem) -> Option<Self> {
        let (gemm, matrices) =
            (problem.gemm, Some(&problem.matrices).filter(|_| !problem.has_steps)?);
        let (depth, largest) = (matrices[0].cols, matrices.iter().map(size).max()?);
        let is_native = |matrix: &Matrix| gemm.is_native(matrix.dtype);
        let suits = match gemm.small_kernel(matrices)? {
            SmallKernel::Dots if size(&matrices[2]) == 1 => depth <= LONGEST_DOT,
            SmallKernel::Rows | SmallKernel::Dots => depth <= SHALLOW || largest <= SMALL,
            SmallKernel::Scalars => {
                depth <= SHALLOW || depth.saturating_mul(size(&matrices[2])) <= 256
            }
        };
        if matrices.iter().all(is_native) {
            return suits
                .then(|| Self { staged: None, workspace: WorkspaceSizes::new(gemm, [0; 3]) });
        }
        let is_one_run = |matrix: &Matrix| matrix.is_dense() || matrix.transposed().is_dense();
        let converts = matrices.iter().all(|matrix| is_native(matrix) || is_one_run(matrix));
        (suits && converts && largest <= SMALL).then(|| {
            let count = SMALL / largest;
            let elements =
                matrices.map(|matrix| if is_native(&matrix) { 0 } else { count * size(&matrix) });
            Self { staged: Some(count), workspace: WorkspaceSizes::new(gemm, elements) }
        })
    }

    pub fn work(&self, problem: &Problem, cost: usize) -> Work {
        let [.., out] = &problem.matrices;
        let (rows, cols) = match self.staged {
            Some(_) => (SplitSide::whole(out.rows), SplitSide::whole(out.cols)),
            None => {
                (SplitSide { len: out.rows, unit: 4 }, SplitSide { len: out.cols, unit: CALL_COLS })
            }
        };
        Work { cost, items: problem.count, rows, cols, preferred_cols: 1 }
    }

    /// Computes a run of products, or of the same part of each.
    ///
    /// # Safety
    /// The matrices must be valid as the kernels demand, and of the planned product. `workspace`
    /// must be aligned.
    #[inline]
    pub unsafe fn run(
        &self,
        gemm: Gemm,
        batch: &Batch,
        workspace: &mut [u8],
        progress: &Progress,
    ) -> Result<()> {
        let [left, right, out] = batch.first;
        if out.cols <= CALL_COLS && size(&out) * left.cols <= CALL_RESULTS * SHALLOW {
            // SAFETY: the caller's promise.
            return unsafe { self.run_whole(gemm, batch, workspace, progress) };
        }
        for cols in pieces(out.cols, CALL_COLS) {
            for rows in pieces(out.rows, (CALL_RESULTS / cols.len()).next_multiple_of(4)) {
                let first = [
                    left.block(rows.clone(), 0..left.cols),
                    right.block(0..right.rows, cols.clone()),
                    out.block(rows, cols.clone()),
                ];
                // SAFETY: these lie within the caller's matrices, which are too large to be staged.
                unsafe { self.run_whole(gemm, &Batch { first, ..*batch }, workspace, progress) }?;
            }
        }
        Ok(())
    }

    /// # Safety
    /// As for [`Self::run`].
    unsafe fn run_whole(
        &self,
        gemm: Gemm,
        batch: &Batch,
        workspace: &mut [u8],
        progress: &Progress,
    ) -> Result<()> {
        let (stages, each) =
            (self.workspace.regions(workspace), size(&batch.first[2]) * batch.first[0].cols);
        for products in pieces(batch.count, self.staged.unwrap_or(CALL_RESULTS.div_ceil(each))) {
            progress.advance(products.len() * each)?;
            let given = Batch { first: batch.get(products.start), count: products.len(), ..*batch };
            let mut native = given;
            for (which, stage) in stages.into_iter().enumerate() {
                if let Some(origin) = stage {
                    native.first[which] =
                        Matrix { origin, dtype: gemm.accumulator(), ..given.first[which] };
                    native.steps[which] = size(&given.first[which]) as isize;
                }
            }
            // SAFETY: the caller's promise. A staged matrix is one run, and keeps its strides.
            unsafe {
                for which in (0..2).filter(|&which| stages[which].is_some()) {
                    gemm.copy(&row_for_each(&given, which), &row_for_each(&native, which));
                }
                gemm.multiply_small(&native);
                if stages[2].is_some() {
                    gemm.copy(&row_for_each(&native, 2), &row_for_each(&given, 2));
                }
            }
        }
        Ok(())
    }
}

fn size(matrix: &Matrix) -> usize {
    matrix.rows.saturating_mul(matrix.cols)
}

/// One of a batch's three sequences of dense matrices, as the rows of a single matrix.
fn row_for_each(batch: &Batch, which: usize) -> Matrix {
    let first = batch.first[which];
    Matrix {
        rows: batch.count,
        cols: size(&first),
        row_stride: batch.steps[which],
        col_stride: 1,
        ..first
    }
}

//! Products that are too small or too shallow to repay packing.

use tensorscope_kernels::gemm::{Batch, Gemm, Matrix, Unpacked, pieces};

use super::plan::{Workspace, even_step};

/// The depth up to which moving the data takes longer than the arithmetic, whatever the sides.
const SHALLOW: usize = 8;
/// The most elements in a matrix of a small product. All three fit the first-level cache.
const SMALL: usize = 1600;
/// The columns of a part. The last few may be rounded differently, so the cut is fixed.
const PART_COLS: usize = 4096;

/// How many products are handled at a time.
#[derive(Clone, Copy, Debug)]
pub struct Small {
    /// How many are converted at a time, if any matrix needs that.
    staged: Option<usize>,
    pub workspace: Workspace,
}

impl Small {
    /// The plan for such products, if this method suits them.
    pub fn new(gemm: Gemm, matrices: &[Matrix; 3]) -> Option<Self> {
        let (depth, largest) = (matrices[0].cols, matrices.iter().map(size).max()?);
        let is_native = |matrix: &Matrix| gemm.is_native(matrix.dtype);
        let suits = match gemm.unpacked(matrices)? {
            Unpacked::Rows | Unpacked::Dots => depth <= SHALLOW || largest <= SMALL,
            Unpacked::Scalars => {
                depth <= SHALLOW || depth.saturating_mul(size(&matrices[2])) <= 256
            }
        };
        if matrices.iter().all(is_native) {
            return suits.then(|| Self { staged: None, workspace: Workspace::new(gemm, [0; 3]) });
        }
        let is_one_run = |matrix: &Matrix| matrix.is_dense() || matrix.transposed().is_dense();
        let converts = matrices.iter().all(|matrix| is_native(matrix) || is_one_run(matrix));
        (suits && converts && largest <= SMALL).then(|| {
            let count = SMALL / largest;
            let elements =
                matrices.map(|matrix| if is_native(&matrix) { 0 } else { count * size(&matrix) });
            Self { staged: Some(count), workspace: Workspace::new(gemm, elements) }
        })
    }

    /// The rows and columns of a part, to cut the result into about `parts`.
    pub fn part(&self, out: &Matrix, parts: usize) -> [usize; 2] {
        match self.staged {
            Some(_) => [out.rows, out.cols],
            None => [even_step(out.rows, parts, 4), PART_COLS],
        }
    }

    /// Computes a run of products, or of parts.
    ///
    /// # Safety
    /// As for [`Blocked::run`](super::blocked::Blocked::run).
    pub unsafe fn run(&self, gemm: Gemm, batch: &Batch, workspace: *mut u8) {
        let stages = self.workspace.regions(workspace);
        for products in pieces(batch.count, self.staged.unwrap_or(batch.count)) {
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
                gemm.multiply_unpacked(&native);
                if stages[2].is_some() {
                    gemm.copy(&row_for_each(&native, 2), &row_for_each(&given, 2));
                }
            }
        }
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

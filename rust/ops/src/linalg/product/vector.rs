//! The product of a matrix and a column, which reads the matrix in the order of its memory.

use tensorscope_base::{Progress, Result};
use tensorscope_kernels::gemm::{Gemm, Matrix, pieces};

use super::plan::{Workspace, even_step};

/// The bytes of the vector that is used again and again, which stay in the first-level cache.
const RESIDENT_BYTES: usize = 16 << 10;
/// A column shorter than this does not fill enough vectors, so the matrix is transposed instead.
const SHORTEST_COLUMN: usize = 16;

/// The block sizes of a product with one column.
#[derive(Clone, Copy, Debug)]
pub struct MatrixVector {
    pub rows: usize,
    /// The rows and columns of the matrix that one call of the kernel reads.
    block: [usize; 2],
    by_columns: bool,
    pub workspace: Workspace,
}

impl MatrixVector {
    /// Chooses blocks that cut the result into `parts` or more, where it is large enough.
    pub fn new(gemm: Gemm, [matrix, column, out]: &[Matrix; 3], parts: usize) -> Self {
        let resident = RESIDENT_BYTES / gemm.accumulator().size();
        let by_columns = matrix.is_column_major() && matrix.rows >= SHORTEST_COLUMN;
        let stride = if by_columns { matrix.row_stride } else { matrix.col_stride };
        let in_place = gemm.is_native(matrix.dtype) && stride == 1;
        let rows = even_step(matrix.rows, parts.max(matrix.rows.div_ceil(resident)), 16);
        let depth = matrix.cols.min(resident);
        let block = match (in_place, by_columns) {
            (true, _) => [rows, depth],
            (false, true) => [rows, 8],
            (false, false) => [(4 * resident / depth / 4 * 4).min(rows).min(matrix.rows), depth],
        };
        let staged = |vector: &Matrix| usize::from(!gemm.has_native_rows(&vector.transposed()));
        let stage = usize::from(!in_place) * block[0] * block[1];
        let workspace =
            Workspace::new(gemm, [stage, staged(column) * block[1], staged(out) * rows]);
        Self { rows, block, by_columns, workspace }
    }

    /// Computes one part.
    ///
    /// # Safety
    /// As for [`Blocked::run`](super::blocked::Blocked::run).
    pub unsafe fn run(
        &self,
        gemm: Gemm,
        [matrix, column, out]: &[Matrix; 3],
        workspace: *mut u8,
        progress: &Progress,
    ) -> Result<()> {
        let [matrix_stage, column_stage, out_stage] = self.workspace.regions(workspace);
        let dense = |origin, rows, cols| Matrix::row_major(origin, gemm.accumulator(), rows, cols);
        let sums = out_stage.map_or(*out, |stage| dense(stage, out.rows, 1));
        // SAFETY: the blocks lie within the caller's matrices, and `new` sized the regions for
        // them. The sums are contiguous, staged or not.
        unsafe {
            sums.origin.write_bytes(0, sums.rows * sums.dtype.size());
            for depth in pieces(matrix.cols, self.block[1]) {
                let mut factors = column.block(depth.clone(), 0..1);
                if let Some(stage) = column_stage {
                    gemm.copy(&factors, &dense(stage, factors.rows, 1));
                    factors = dense(stage, factors.rows, 1);
                }
                for rows in pieces(matrix.rows, self.block[0]) {
                    progress.advance(rows.len() * depth.len())?;
                    let mut block = matrix.block(rows.clone(), depth.clone());
                    if let Some(stage) = matrix_stage {
                        let staged = match self.by_columns {
                            true => dense(stage, block.cols, self.rows).transposed(),
                            false => dense(stage, block.rows, block.cols),
                        };
                        let staged = staged.block(0..block.rows, 0..block.cols);
                        gemm.copy(&block, &staged);
                        block = staged;
                    }
                    gemm.add_matrix_vector(&block, &factors, &sums.block(rows, 0..1));
                }
            }
            if out_stage.is_some() {
                gemm.copy(&sums, out);
            }
        }
        Ok(())
    }
}

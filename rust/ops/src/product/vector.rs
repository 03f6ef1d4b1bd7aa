//! The product of a matrix and a column, which reads the matrix in the order of its memory.

use tensorscope_base::{Progress, Result};
use tensorscope_kernels::gemm::{Epilogue, Gemm, Matrix, pieces};

use super::plan::{Problem, WorkspaceSizes};
use super::split::{SplitSide, Work, even_step};

/// The bytes of the vector that is used again and again, which stay in the first-level cache.
const IN_CACHE_BYTES: usize = 16 << 10;
/// A column shorter than this does not fill enough vectors, so the matrix is transposed instead.
const SHORTEST_COLUMN: usize = 16;
/// The rows are cut at multiples of this, which no value depends on.
const UNIT: usize = 64;
/// Memory serves a shorter piece of each column slowly, so it is better to cut the depth.
const LONG_COLUMN: usize = 1024;

/// The block sizes of a product with one column.
#[derive(Clone, Copy, Debug)]
pub struct MatrixVector {
    /// The rows that are summed at a time.
    rows: usize,
    /// The rows and columns of the matrix that one call of the kernel reads.
    block: [usize; 2],
    by_columns: bool,
    pub workspace: WorkspaceSizes,
}

impl MatrixVector {
    pub fn new(problem: &Problem) -> Self {
        let (gemm, [matrix, column, out]) = (problem.gemm, &problem.matrices);
        let in_cache = IN_CACHE_BYTES / gemm.accumulator().size();
        let by_columns = matrix.is_column_major() && matrix.rows >= SHORTEST_COLUMN;
        let stride = if by_columns { matrix.row_stride } else { matrix.col_stride };
        let in_place = gemm.is_native(matrix.dtype) && stride == 1;
        let rows = even_step(matrix.rows, matrix.rows.div_ceil(in_cache), 16);
        let depth = matrix.cols.min(in_cache);
        let block = match (in_place, by_columns) {
            (true, _) => [rows, depth],
            (false, true) => [rows.min(in_cache / 8), 8],
            (false, false) => [(4 * in_cache / depth / 4 * 4).min(rows).min(matrix.rows), depth],
        };
        let is_ready = |vector: &Matrix| gemm.has_native_rows(&vector.transposed());
        let stages = [
            (!in_place, block[0] * block[1]),
            (!is_ready(column), block[1]),
            (!is_ready(out) || problem.has_steps, rows),
        ];
        let elements = stages.map(|(is_needed, len)| if is_needed { len } else { 0 });
        Self { rows, block, by_columns, workspace: WorkspaceSizes::new(gemm, elements) }
    }

    /// The least depth of a slab.
    pub fn least_slab(&self) -> usize {
        if self.by_columns { 256 } else { 4096 }
    }

    /// No task prepares anything that another could use, so the result's rows take the place of
    /// the work's columns.
    pub fn work(&self, problem: &Problem, cost: usize) -> Work {
        let cols = SplitSide { len: problem.matrices[2].rows, unit: UNIT };
        let preferred_cols = if self.by_columns { LONG_COLUMN / UNIT } else { 1 };
        Work { cost, items: problem.count, rows: SplitSide::whole(1), cols, preferred_cols }
    }

    /// Computes one part.
    ///
    /// # Safety
    /// The part must be valid as the kernels demand, and of the planned product. `workspace` must
    /// be aligned.
    pub unsafe fn run(
        &self,
        gemm: Gemm,
        [matrix, column]: [Matrix; 2],
        to: &Epilogue,
        workspace: &mut [u8],
        progress: &Progress,
    ) -> Result<()> {
        let regions = self.workspace.regions(workspace);
        for rows in pieces(matrix.rows, even_step(matrix.rows, matrix.rows.div_ceil(self.rows), 16))
        {
            let (to, matrix) =
                (to.starting_at(rows.start as isize, 0), matrix.block(rows, 0..matrix.cols));
            // SAFETY: these rows are the caller's, and no more than the workspace holds.
            unsafe { self.run_rows(gemm, [matrix, column], &to, regions, progress) }?;
        }
        Ok(())
    }

    /// # Safety
    /// As for [`Self::run`].
    unsafe fn run_rows(
        &self,
        gemm: Gemm,
        [matrix, column]: [Matrix; 2],
        to: &Epilogue,
        [matrix_stage, column_stage, sums_stage]: [Option<*mut u8>; 3],
        progress: &Progress,
    ) -> Result<()> {
        let dense = |origin, rows, cols| Matrix::row_major(origin, gemm.accumulator(), rows, cols);
        let sums = dense(sums_stage.unwrap_or(to.out.origin), matrix.rows, 1);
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
                            true => dense(stage, block.cols, self.block[0]).transposed(),
                            false => dense(stage, block.rows, block.cols),
                        };
                        let staged = staged.block(0..block.rows, 0..block.cols);
                        gemm.copy(&block, &staged);
                        block = staged;
                    }
                    gemm.add_matrix_vector(&block, &factors, &sums.block(rows, 0..1));
                }
            }
            sums_stage.map_or(Ok(()), |_| gemm.finish(&sums, to, progress))
        }
    }
}

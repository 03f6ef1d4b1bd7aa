//! The general product, blocked for the caches.
//!
//! A block of the right operand is packed to fill about half of the second-level cache, and all the
//! rows of the part pass over it. Threads share nothing, so they never wait for each other.

use tensorscope_base::{Progress, Result};
use tensorscope_kernels::gemm::{Gemm, Matrix, pieces};

use super::plan::{Workspace, even_step};

/// The bytes of one row of a block of the left operand. Six rows share the first-level cache with
/// the panel that streams past.
const DEPTH_BYTES: usize = 1536;
const PACKED_BYTES: usize = 288 << 10;
/// The bytes in which a part is summed when the result cannot hold the sums itself.
const STAGED_BYTES: usize = 192 << 10;
/// Rows of the left operand that are converted at a time, if they need it.
const STAGED_ROWS: usize = 8 * Gemm::TILE_ROWS;
/// Otherwise, the rows between two chances to stop.
const DIRECT_ROWS: usize = 32 * Gemm::TILE_ROWS;

/// The block sizes of a general product.
#[derive(Clone, Copy, Debug)]
pub struct Blocked {
    pub rows: usize,
    pub cols: usize,
    depth: usize,
    pub workspace: Workspace,
}

impl Blocked {
    /// Whether transposing the result costs less than packing the right operand would. That is so
    /// for a few queries and a transposed corpus, which is then read in place.
    pub fn prefers_transposed(left: &Matrix, right: &Matrix) -> bool {
        right.is_column_major() && left.rows <= 64 && left.rows < left.cols.min(right.cols)
    }

    /// Chooses blocks that cut the result into `parts` or more, where it is large enough.
    pub fn new(gemm: Gemm, [left, _, out]: &[Matrix; 3], parts: usize) -> Self {
        let (size, panel) = (gemm.accumulator().size(), gemm.panel_width());
        let depth = even_step(left.cols, left.cols.div_ceil(DEPTH_BYTES / size), 16).min(left.cols);
        let widest = (PACKED_BYTES / (depth * size)).min(1024) / panel * panel;
        // Each cut across the rows packs the right operand again, which costs more than a cut
        // across the columns does by reading the left one again.
        let mut across = out.cols.div_ceil(widest);
        if parts > 1 {
            let narrowest = (2 * panel).max(out.rows / 8);
            across = across.max(parts.min(out.cols / narrowest));
            across += across % 2 * usize::from(across > 1);
        }
        let cols = even_step(out.cols, across, panel);
        let mut rows = even_step(out.rows, parts.div_ceil(across), Gemm::TILE_ROWS);
        let stages_out = !gemm.has_native_rows(out);
        if stages_out {
            rows = rows.min((STAGED_BYTES / (cols * size)).next_multiple_of(Gemm::TILE_ROWS));
        }
        let workspace = Workspace::new(
            gemm,
            [
                if gemm.has_native_rows(left) { 0 } else { rows.min(STAGED_ROWS) * depth },
                depth * cols,
                if stages_out { rows * cols } else { 0 },
            ],
        );
        Self { rows, cols, depth, workspace }
    }

    /// Computes one part.
    ///
    /// # Safety
    /// The matrices must be valid as the kernels demand, and no larger than a part. `workspace`
    /// must be this thread's alone, aligned and of the planned size.
    pub unsafe fn run(
        &self,
        gemm: Gemm,
        [left, right, out]: &[Matrix; 3],
        workspace: *mut u8,
        progress: &Progress,
    ) -> Result<()> {
        let [left_stage, packed, out_stage] = self.workspace.regions(workspace);
        let dense = |origin, like: &Matrix| {
            Matrix::row_major(origin, gemm.accumulator(), like.rows, like.cols)
        };
        let sums = out_stage.map_or(*out, |stage| dense(stage, out));
        let rows_at_once = if left_stage.is_some() { STAGED_ROWS } else { DIRECT_ROWS };
        // SAFETY: the blocks lie within the caller's matrices, and `new` sized the regions for
        // them.
        unsafe {
            for depth in pieces(left.cols, self.depth) {
                let block = right.block(depth.clone(), 0..right.cols);
                let panels = gemm.pack(&block, packed.unwrap_or(workspace));
                for rows in pieces(out.rows, rows_at_once) {
                    progress.multiplied(rows.len() * depth.len() * out.cols.max(16))?;
                    let mut block = left.block(rows.clone(), depth.clone());
                    if let Some(stage) = left_stage {
                        gemm.copy(&block, &dense(stage, &block));
                        block = dense(stage, &block);
                    }
                    gemm.multiply(&block, &panels, &sums.block(rows, 0..out.cols), depth.start > 0);
                }
            }
            if out_stage.is_some() {
                gemm.copy(&sums, out);
            }
        }
        Ok(())
    }
}

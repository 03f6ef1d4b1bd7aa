//! The product by pairs. Each block of an operand is widened to 16 bits, less its zero points, just
//! before use. Two such products fit 32 bits, so nothing saturates and no sum needs correcting.

use std::iter::zip;
use std::ops::Range;

use tensorscope_base::DType;
use tensorscope_kernels::gemm::{Matrix, Panels};
use tensorscope_kernels::nn::{widen_pairs, widen_row};

use super::Factors;
use crate::nn::linear::driver::{Operands, Stage};

pub(super) struct Pairs<'a>(pub Factors<'a>);

// SAFETY: panels are widened into the workspace, a word for each pair. A strip is written to the
// stage, which holds the deepest block for each of its rows.
unsafe impl Operands for Pairs<'_> {
    fn packed(&self, depth: &Range<usize>, cols: &Range<usize>) -> &[u8] {
        self.0.weights.block(depth, cols)
    }

    fn panels(&self, depth: &Range<usize>, cols: &Range<usize>, workspace: &mut [u32]) -> Panels {
        let weights = self.0.weights;
        let row_len = 2 * weights.packing.gemm.panel_width();
        let panel_len = row_len * depth.len().max(1);
        let panels = zip(
            self.packed(depth, cols).chunks(panel_len),
            bytemuck::cast_slice_mut(workspace).chunks_mut(panel_len),
        );
        for ((panel, wide), zero_points) in
            zip(panels, weights.zero_points.data()[2 * cols.start..].chunks(row_len))
        {
            widen_pairs(self.0.isa, panel, zero_points, wide);
        }
        Panels::at(workspace.as_ptr().cast(), depth.len(), cols.len())
    }

    fn strip(&self, rows: Range<usize>, depth: &Range<usize>, stage: &mut Stage) -> Matrix {
        let (Factors { isa, x, signed, .. }, len) = (&self.0, 2 * depth.len());
        let stage = bytemuck::cast_slice_mut::<u64, i16>(stage);
        for (row, wide) in zip(rows.clone(), stage.chunks_mut(len.max(1))) {
            let (range, zero_point) = (self.0.elements(row, depth), self.0.zero_point(row));
            // The partner of an odd last element is zero.
            wide[range.len()..].fill(0);
            x.for_each(range, |place, bytes| {
                widen_row(*isa, bytes, *signed, zero_point, &mut wide[place])
            });
        }
        Matrix::row_major(stage.as_mut_ptr().cast(), DType::Int32, rows.len(), depth.len())
    }

    fn finish(&self, row: usize, cols: &Range<usize>, sums: &mut [u8]) {
        (self.0.finish)(row, cols, bytemuck::cast_slice_mut(sums));
    }
}

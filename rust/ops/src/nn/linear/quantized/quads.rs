//! The product by quads, where one instruction multiplies four unsigned bytes by four signed ones.
//! The weights are used as they lie, and the zero points are taken out of the sums afterwards:
//!
//! `Σ (x - x₀)(w - w₀) = Σ x w - w₀ Σ x - x₀ Σ (w - w₀)`

use std::iter::zip;
use std::ops::Range;

use tensorscope_base::DType;
use tensorscope_kernels::gemm::{Matrix, Panels};
use tensorscope_kernels::nn::{subtract_multiple, to_unsigned, unsigned_sum};

use super::Factors;
use crate::nn::linear::driver::{Operands, Stage};

pub(super) struct Quads<'a>(pub Factors<'a>);

// SAFETY: panels are a checked slice of the weights. A strip is written to the stage, which is
// initialised and holds the deepest block for each of its rows.
unsafe impl Operands for Quads<'_> {
    fn packed(&self, depth: &Range<usize>, cols: &Range<usize>) -> &[u8] {
        self.0.weights.block(depth, cols)
    }

    fn panels(&self, depth: &Range<usize>, cols: &Range<usize>, _: &mut [u32]) -> Panels {
        Panels::at(self.packed(depth, cols).as_ptr(), depth.len(), cols.len())
    }

    fn strip(&self, rows: Range<usize>, depth: &Range<usize>, stage: &mut Stage) -> Matrix {
        let Factors { isa, x, signed, .. } = &self.0;
        let stage = bytemuck::cast_slice_mut::<u64, u8>(stage);
        // Whatever follows a row in its last quad meets weights of zero.
        for (row, target) in zip(rows.clone(), stage.chunks_mut((4 * depth.len()).max(1))) {
            x.for_each(self.0.elements(row, depth), |place, bytes| {
                to_unsigned(*isa, bytes, *signed, &mut target[place])
            });
        }
        Matrix::row_major(stage.as_mut_ptr().cast(), DType::Int32, rows.len(), depth.len())
    }

    fn finish(&self, row: usize, cols: &Range<usize>, sums: &mut [u8]) {
        let Factors { isa, weights, x, signed, finish, .. } = &self.0;
        let sums = bytemuck::cast_slice_mut::<u8, i32>(sums);
        if weights.has_zero_points {
            let mut total = 0i32;
            x.for_each(self.0.elements(row, &(0..weights.packing.depth)), |_, bytes| {
                total = total.wrapping_add(unsigned_sum(*isa, bytes, *signed));
            });
            let zero_points: &[[i16; 2]] = bytemuck::cast_slice(weights.zero_points.data::<i16>());
            subtract_multiple(*isa, sums, total, &zero_points[cols.clone()], |[it, _]| it.into());
        }
        let zero_point = i32::from(self.0.zero_point(row)) + if *signed { 128 } else { 0 };
        subtract_multiple(
            *isa,
            sums,
            zero_point,
            &weights.column_sums.data()[cols.clone()],
            |it| it,
        );
        finish(row, cols, bytemuck::cast_slice_mut(sums));
    }
}

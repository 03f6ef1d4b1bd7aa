//! Float weights in the order that the kernels read them.

use std::ops::Range;

use tensorscope_base::{DType, Isa, Result, ensure};
use tensorscope_core::{Context, Dims, SharedSlice, Tensor};
use tensorscope_kernels::gemm::{Gemm, Matrix, Panels, pieces};
use tensorscope_kernels::nn::Real;

use super::driver::{Operands, Packing, Stage, Tiling};
use super::{Epilogue, linear_shape};
use crate::nn::{check_dtype, with_real};
use crate::transfer;

/// A weight that is packed once for many products, which then need no scratch.
#[derive(Clone, Debug)]
pub struct PackedWeights {
    packing: Packing,
    panels: Tensor,
}

impl PackedWeights {
    /// Whether packing would enlarge a weight by a quarter at most. Half floats would double, and
    /// a few outputs are padded to many.
    pub fn suits(ctx: &Context, dtype: DType, outputs: usize) -> bool {
        let padded = outputs.next_multiple_of(Gemm::new(ctx.isa(), dtype).panel_width());
        dtype == dtype.widened() && padded - outputs <= outputs / 4
    }

    /// Packs a weight of `[outputs, inputs]`, which is not needed afterwards.
    pub fn new(ctx: &Context, weight: &Tensor) -> Result<Self> {
        let dtype = weight.dtype();
        ensure!(
            weight.rank() == 2 && matches!(dtype, DType::Float32 | DType::Float64),
            "cannot pack {weight} as a weight"
        );
        let [(cols, col_stride), (rows, row_stride)] =
            [0, 1].map(|axis| (weight.shape()[axis], weight.strides()[axis]));
        let right = Matrix {
            origin: weight.as_ptr().cast_mut(),
            dtype,
            rows,
            cols,
            row_stride,
            col_stride,
        };
        let packing = Packing { gemm: Gemm::new(ctx.isa(), dtype), depth: rows, cols };
        let mut panels = ctx.uninit(dtype, &[rows, packing.padded_cols()])?;
        let target = SharedSlice::new(panels.fresh_bytes());
        for depth in packing.blocks().take_while(|_| weight.size() > 0) {
            for cols in pieces(cols, 16 * packing.gemm.panel_width()) {
                ctx.check_stop()?;
                let start = target
                    .as_mut_ptr()
                    .wrapping_add(packing.elements(&depth, &cols).start * dtype.size());
                // SAFETY: the block lies within the weight, and its panels within the new tensor.
                unsafe { packing.gemm.pack(&right.block(depth.clone(), cols), start) };
            }
        }
        Ok(Self { packing, panels })
    }

    /// The dtype of the weight, and so of the input and the result.
    pub fn dtype(&self) -> DType {
        self.panels.dtype()
    }

    /// The shape of the result for an input of this shape.
    pub fn result_shape(&self, x: &[usize]) -> Result<Dims> {
        linear_shape(x, &[self.packing.cols, self.packing.depth])
    }

    /// What [`linear`](super::linear) gives.
    pub fn linear(&self, ctx: &Context, x: &Tensor, epilogue: Epilogue) -> Result<Tensor> {
        check_dtype("input", x, self.dtype())?;
        let shape = self.result_shape(x.shape())?;
        let (terms, mut result) =
            (epilogue.spread(x.dtype(), &shape)?, ctx.uninit(x.dtype(), &shape)?);
        let Some(rows) = result.size().checked_div(self.packing.cols) else { return Ok(result) };
        let (isa, tiling) = (ctx.isa(), Tiling::new(ctx, self.packing, rows, false));
        let row_stride = x
            .layout()
            .reshaped(&[rows, self.packing.depth])
            .and_then(|matrix| (matrix.strides[1] == 1).then_some(matrix.strides[0]));
        with_real!(x.dtype(), T => {
            let product = Floats::<T> { isa, weights: self, x, row_stride, finish: &terms.finisher(isa) };
            // SAFETY: the tiling is for these weights and the rows of `x`, whose depth is theirs.
            unsafe { tiling.run(ctx, &product, result.fresh_bytes()) }
        })?;
        Ok(result)
    }
}

struct Floats<'a, T> {
    isa: Isa,
    weights: &'a PackedWeights,
    x: &'a Tensor,
    /// The step between the rows of `x`, if they are contiguous and evenly spaced.
    row_stride: Option<isize>,
    finish: &'a (dyn Fn(usize, &mut [T]) + Sync),
}

// SAFETY: panels are a checked slice of the weights. A strip is a checked part of the stage, or
// lies in `x`, whose dtype is `T` and whose rows are contiguous and `row_stride` apart.
unsafe impl<T: Real> Operands for Floats<'_, T> {
    fn packed(&self, depth: &Range<usize>, cols: &Range<usize>) -> &[u8] {
        bytemuck::cast_slice(
            &self.weights.panels.data::<T>()[self.weights.packing.elements(depth, cols)],
        )
    }

    fn panels(&self, depth: &Range<usize>, cols: &Range<usize>, _: &mut [u32]) -> Panels {
        Panels::at(self.packed(depth, cols).as_ptr(), depth.len(), cols.len())
    }

    fn strip(&self, rows: Range<usize>, depth: &Range<usize>, stage: &mut Stage) -> Matrix {
        let len = self.weights.packing.depth;
        if let Some(row_stride) = self.row_stride {
            let all = Matrix::row_major(self.x.as_ptr().cast_mut(), T::DTYPE, rows.end, len);
            return Matrix { row_stride, ..all }.block(rows, depth.clone());
        }
        let stage = bytemuck::cast_slice_mut::<u64, T>(stage);
        for (index, row) in rows.clone().enumerate() {
            let target = &mut stage[index * depth.len()..][..depth.len()];
            transfer::read(self.isa, self.x, row * len + depth.start, target);
        }
        Matrix::row_major(stage.as_mut_ptr().cast(), T::DTYPE, rows.len(), depth.len())
    }

    fn finish(&self, row: usize, cols: &Range<usize>, sums: &mut [u8]) {
        (self.finish)(row * self.weights.packing.cols + cols.start, bytemuck::cast_slice_mut(sums));
    }
}

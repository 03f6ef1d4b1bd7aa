//! The linear layer, `activation(x weightᵀ + bias) + residual`, in floats and in 8 bits.

mod driver;
mod epilogue;
mod packed;
mod quantized;

use tensorscope_base::{DType, Result, ensure};
use tensorscope_core::{Context, Dims, Layout, Tensor};

pub use self::epilogue::Epilogue;
pub use self::packed::PackedWeights;
pub use self::quantized::{
    QuantizedInput, QuantizedWeights, integer_matmul, integer_matmul_scratch,
};
use super::{TASK_ELEMENTS, check_dtype, check_float, count, tensor_charge, with_real};
use crate::linalg::{matmul_as, matmul_scratch};
use crate::{movement, views};

/// The shape of the result, for a weight of `[outputs, inputs]`.
pub fn linear_shape(x: &[usize], weight: &[usize]) -> Result<Dims> {
    ensure!(weight.len() == 2, "the weight, {weight:?}, must be [outputs, inputs]");
    ensure!(
        x.last() == weight.last(),
        "the input, {x:?}, must end in the {} inputs of the weight, {weight:?}",
        weight[1]
    );
    Ok(x[..x.len() - 1].iter().chain(&weight[..1]).copied().collect())
}

/// Applies a weight of `[outputs, inputs]` where it lies. [`PackedWeights`] are quicker to reuse.
pub fn linear(ctx: &Context, x: &Tensor, weight: &Tensor, epilogue: Epilogue) -> Result<Tensor> {
    let (dtype, shape) = (x.dtype(), linear_shape(x.shape(), weight.shape())?);
    check_float("input", x)?;
    check_dtype("weight", weight, dtype)?;
    let terms = epilogue.spread(dtype, &shape)?;
    let mut sums = matmul_as(ctx, x, &views::transpose(weight)?, dtype.widened())?;
    let width = weight.shape()[0];
    if width > 0 && !epilogue.is_empty() {
        let chunk_len = TASK_ELEMENTS.next_multiple_of(width.min(TASK_ELEMENTS));
        with_real!(dtype, T => {
            let finish = terms.finisher::<T>(ctx.isa());
            ctx.for_each_chunk(sums.fresh::<T>(), chunk_len, |mut at, mut rest| {
                let mut len = width - at % width;
                while let Some(part @ [_, ..]) = rest.split_off_mut(..len.min(rest.len())) {
                    finish(at, part);
                    (at, len) = (at + part.len(), width);
                }
            })
        })?;
    }
    movement::contiguous(ctx, &sums, dtype)
}

/// The scratch of [`linear`].
pub fn linear_scratch(ctx: &Context, dtype: DType, x: &Layout, weight: &Layout) -> Result<u64> {
    let (size, wide) = (count(&linear_shape(&x.shape, &weight.shape)?), dtype.widened());
    let packing = matmul_scratch(ctx, [(dtype, x), (dtype, &weight.permuted(&[1, 0]))], wide)?;
    if wide == dtype {
        return Ok(packing);
    }
    // The wide sums outlast the packing buffers, and the result comes after those.
    Ok(tensor_charge(wide, size).saturating_add(packing.saturating_sub(tensor_charge(dtype, size))))
}

//! Packed weights. Java holds one as the tensor of its panels, and repeats how it was packed.

use tensorscope_base::{DType, Result};
use tensorscope_core::{Context, Tensor, shape};
use tensorscope_ops::nn::Weight;
use tensorscope_ops::product::{BlockFormat, PackedWeight, WeightShape};

use super::nn::apply_weight;
use crate::bridge::OpName;

bridge! {
    class PackedCalls of reals;

    /// No `bits` means floats.
    fn pack_weight(
        ctx: &Context, _op: OpName, weight: &Tensor, bits: i32, block_size: i32, quantizes_inputs: bool
    ) -> Tensor {
        match block_format(bits, block_size)? {
            None => PackedWeight::of_floats(ctx, weight),
            Some(format) => PackedWeight::quantize(ctx, weight, format, quantizes_inputs),
        }
        .map(PackedWeight::into_tensor)
    }

    /// The arguments after the bias are those that made the panels.
    fn packed_linear(
        ctx: &Context, _op: OpName, x: &Tensor, panels: &Tensor, bias: Option<&Tensor>,
        dtype: DType, outputs: i64, inputs: i64, bits: i32, block_size: i32, quantizes_inputs: bool
    ) -> Tensor {
        let sides = shape::from_signed(&[outputs, inputs])?;
        let sides = [sides[0], sides[1]];
        let shape = match block_format(bits, block_size)? {
            None => WeightShape::of_floats(ctx.isa(), dtype, sides)?,
            Some(format) => WeightShape::of_blocks(ctx.isa(), format, quantizes_inputs, sides),
        };
        apply_weight(ctx, x, Weight::Packed(&PackedWeight::over(shape, panels)?), bias)
    }
}

fn block_format(bits: i32, block_size: i32) -> Result<Option<BlockFormat>> {
    (bits != 0).then(|| BlockFormat::new(bits.into(), block_size.into(), true)).transpose()
}

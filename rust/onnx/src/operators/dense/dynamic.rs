//! A linear layer of bytes whose input is floats, which each call quantises over their own range.

use tensorscope_base::{DType, Result};
use tensorscope_core::{Context, Layout, Tensor};
use tensorscope_ops::Operand;
use tensorscope_ops::nn::{self, IntegerLinear, LinearEpilogue, Quantized};
use tensorscope_ops::product::{ByteWeight, Scaling, WeightShape};

use crate::program::tensor_bytes;

/// Its input and its result are `float32`.
pub struct DynamicLinear<'a> {
    /// `[..., inputs]`.
    pub x: Operand<'a>,
    /// What follows the scaling.
    pub epilogue: LinearEpilogue<'a>,
}

impl DynamicLinear<'_> {
    /// Computes the result. The weight has one scale, or one for each output.
    pub fn run(&self, ctx: &Context, weight: &ByteWeight, scales: &Tensor) -> Result<Tensor> {
        let [values, scale, zero_point] = &nn::quantize_dynamically(ctx, self.x.tensor()?)?;
        let x = Quantized { values: values.into(), zero_point: Some(zero_point.into()) };
        let scaling = Scaling { input: scale, weight: scales, output: None };
        IntegerLinear { x, epilogue: self.epilogue }.run(ctx, weight, Some(scaling))
    }

    /// What [`Self::run`] is charged beyond its result.
    pub fn scratch(&self, ctx: &Context, weight: &WeightShape) -> Result<u64> {
        let layout = Layout::row_major(self.x.shape());
        let x = Quantized { values: Operand::described(DType::UInt8, &layout), zero_point: None };
        let layer = IntegerLinear { x, epilogue: self.epilogue };
        let quantized = [layout.size(), size_of::<f32>(), 1].map(tensor_bytes).into_iter();
        Ok(quantized.fold(layer.scratch(ctx, weight, DType::Float32)?, u64::saturating_add))
    }
}

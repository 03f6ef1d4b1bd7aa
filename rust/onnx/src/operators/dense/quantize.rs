//! Conversions between floats and scaled integers.

use tensorscope_base::{DType, Result, ensure};
use tensorscope_core::Context;
use tensorscope_ops::nn::{self, Granularity, Quantization};

use crate::operator::{Call, Inputs, Operator, Plan, Spec, built};

/// `QuantizeLinear` or `DequantizeLinear`, of input 0 by the scale and zero point in 1 and 2.
struct Convert {
    quantizes: bool,
    granularity: Granularity,
    output: Option<DType>,
    precision: Option<DType>,
}

pub(super) fn quantize(spec: &mut Spec) -> Result<Box<dyn Operator>> {
    convert(spec, true)
}

pub(super) fn dequantize(spec: &mut Spec) -> Result<Box<dyn Operator>> {
    convert(spec, false)
}

/// The attribute `saturate` concerns only 8-bit floats, which are refused as dtypes.
fn convert(spec: &Spec, quantizes: bool) -> Result<Box<dyn Operator>> {
    let (axis, size) = (spec.int("axis")?.unwrap_or(1), spec.int("block_size")?.unwrap_or(0));
    ensure!(size >= 0, "attribute block_size is negative: {size}");
    let granularity = match size as usize {
        0 => Granularity::Axis(axis),
        size => Granularity::Blocks { axis, size },
    };
    let (output, precision) = (spec.dtype("output_dtype")?, spec.dtype("precision")?);
    built(Convert { quantizes, granularity, output, precision })
}

impl Convert {
    fn output_dtype(&self, inputs: &dyn Inputs) -> Result<DType> {
        match self.output {
            Some(dtype) => Ok(dtype),
            None if !self.quantizes => inputs.dtype(1),
            None if inputs.has(2) => inputs.dtype(2),
            None => Ok(DType::UInt8),
        }
    }
}

impl Operator for Convert {
    fn run(&self, ctx: &Context, call: &mut Call) -> Result<()> {
        let (x, scale, dtype) = (call.input(0)?, call.input(1)?, self.output_dtype(call)?);
        let quantization =
            Quantization { scale, zero_point: call.optional(2)?, granularity: self.granularity };
        call.output(match self.quantizes {
            true => {
                quantization.quantize(ctx, x, dtype, self.precision.unwrap_or(scale.dtype()))?
            }
            false => quantization.dequantize(ctx, x, dtype)?,
        })
    }

    fn plan(&self, _: &Context, plan: &mut Plan) -> Result<()> {
        plan.output(self.output_dtype(plan)?, &plan.layout(0)?.shape.clone())
    }

    fn takes_view(&self, _: usize) -> bool {
        true
    }
}

/// Gives its input as `uint8`, then the one scale and the one zero point that it chose.
pub struct DynamicQuantize;

impl Operator for DynamicQuantize {
    fn run(&self, ctx: &Context, call: &mut Call) -> Result<()> {
        nn::quantize_dynamically(ctx, call.input(0)?)?
            .into_iter()
            .try_for_each(|it| call.output(it))
    }

    fn plan(&self, _: &Context, plan: &mut Plan) -> Result<()> {
        plan.output(DType::UInt8, &plan.layout(0)?.shape.clone())?;
        plan.output(DType::Float32, &[])?;
        plan.output(DType::UInt8, &[])
    }

    fn takes_view(&self, _: usize) -> bool {
        true
    }
}

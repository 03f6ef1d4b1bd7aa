//! Conversions between floats and scaled integers.

use tensorscope_base::{DType, Result, ensure};
use tensorscope_core::Context;
use tensorscope_ops::nn::{self, Granularity, Quantization};

use crate::framework::{Inputs, NodeCall, NodePlan, Operator, Spec, built};
use crate::proto::{INT4, UINT4};

/// `QuantizeLinear` or `DequantizeLinear`, of input 0 by the scale and zero point in 1 and 2.
#[derive(Clone, Copy)]
pub struct Convert {
    /// Which of the two.
    pub quantizes: bool,
    /// Which elements share a scale.
    pub granularity: Granularity,
    /// The result's dtype, unless the inputs decide it.
    pub output: Option<DType>,
    /// Whether the integers are of 4 bits. They still have a byte each.
    pub gives_nibbles: bool,
    /// The dtype of the division, unless it is the scale's.
    pub precision: Option<DType>,
}

pub fn quantize(spec: &mut Spec) -> Result<Box<dyn Operator>> {
    convert(spec, true)
}

pub fn dequantize(spec: &mut Spec) -> Result<Box<dyn Operator>> {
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
    let (output, gives_nibbles) = match spec.int("output_dtype")? {
        Some(INT4) if quantizes => (Some(DType::Int8), true),
        Some(UINT4) if quantizes => (Some(DType::UInt8), true),
        _ => (spec.dtype("output_dtype")?, false),
    };
    let precision = spec.dtype("precision")?;
    built(Convert { quantizes, granularity, output, gives_nibbles, precision })
}

impl Convert {
    /// `QuantizeLinear` to a dtype, with no other attributes.
    pub fn quantizing(dtype: DType) -> Self {
        Self { quantizes: true, ..Self::dequantizing(dtype) }
    }

    /// Likewise `DequantizeLinear`.
    pub fn dequantizing(dtype: DType) -> Self {
        let (granularity, output) = (Granularity::Axis(1), Some(dtype));
        Self { quantizes: false, granularity, output, gives_nibbles: false, precision: None }
    }

    /// The name of its operator.
    pub fn kind(&self) -> &'static str {
        if self.quantizes { "QuantizeLinear" } else { "DequantizeLinear" }
    }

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
    fn run(&self, ctx: &Context, call: &mut NodeCall) -> Result<()> {
        let (x, scale, dtype) = (call.input(0)?, call.input(1)?, self.output_dtype(call)?);
        let quantization =
            Quantization { scale, zero_point: call.optional(2)?, granularity: self.granularity };
        if !self.quantizes {
            return call.output(quantization.dequantize(ctx, x, dtype)?);
        }
        let precision = self.precision.unwrap_or(scale.dtype());
        let mut integers = quantization.quantize(ctx, x, dtype, precision)?;
        if self.gives_nibbles {
            let saturate = |byte: u8| match dtype {
                DType::Int8 => byte.cast_signed().clamp(-8, 7).cast_unsigned(),
                _ => byte.min(15),
            };
            ctx.for_each_chunk(integers.fresh_bytes(), 1 << 16, |_, chunk| {
                chunk.iter_mut().for_each(|byte| *byte = saturate(*byte));
            })?;
        }
        call.output(integers)
    }

    fn plan(&self, _: &Context, plan: &mut NodePlan) -> Result<()> {
        plan.output(self.output_dtype(plan)?, &plan.layout(0)?.shape.clone())
    }

    fn takes_view(&self, _: usize) -> bool {
        true
    }
}

/// Gives its input as `uint8`, then the one scale and the one zero point that it chose.
pub struct DynamicQuantize;

impl Operator for DynamicQuantize {
    fn run(&self, ctx: &Context, call: &mut NodeCall) -> Result<()> {
        nn::quantize_dynamically(ctx, call.input(0)?)?
            .into_iter()
            .try_for_each(|it| call.output(it))
    }

    fn plan(&self, _: &Context, plan: &mut NodePlan) -> Result<()> {
        plan.output(DType::UInt8, &plan.layout(0)?.shape.clone())?;
        plan.output(DType::Float32, &[])?;
        plan.output(DType::UInt8, &[])
    }

    fn takes_view(&self, _: usize) -> bool {
        true
    }
}

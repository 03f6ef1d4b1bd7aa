//! A product with a constant matrix, fused with what follows it.

use tensorscope_base::{DType, Result, ensure};
use tensorscope_core::{Context, Dims, Layout, Tensor, shape};
use tensorscope_ops::elementwise::{BinaryOp, binary};
use tensorscope_ops::nn::{self, Activation, Epilogue, PackedWeights, QuantizedWeights};

use super::product::{pack_quantized, quantized};
use crate::operator::{Call, Constants, Inputs, Operator, Plan};
use crate::program::tensor_bytes;

/// `activation(x * weight + bias) + residual`. The constants name its inputs.
#[derive(Clone)]
pub struct Linear {
    /// The number of the result's columns.
    pub outputs: usize,
    /// What is applied after the bias.
    pub activation: Option<Activation>,
    form: Form,
    packed: Option<Packed>,
}

#[derive(Clone, Copy, PartialEq)]
enum Form {
    MatMul,
    Gemm { transposes_weight: bool },
    Quantized,
}

#[derive(Clone)]
enum Packed {
    Floats(PackedWeights),
    Bytes(Box<QuantizedWeights>),
}

impl Linear {
    /// The constant matrix. Input 0 is `x`.
    pub const WEIGHT: usize = 1;
    /// A term that broadcasts to the product.
    pub const BIAS: usize = 2;
    /// A term that broadcasts with the product.
    pub const RESIDUAL: usize = 3;
    /// For 8-bit operands, the zero points of `x` and of the weight.
    const ZERO_POINTS: [usize; 2] = [4, 5];
    /// For 8-bit operands, the one scale of `x`, and the weight's one or one for each column.
    const SCALES: [usize; 2] = [6, 7];
    /// How many inputs it can have.
    pub const INPUTS: usize = 8;

    /// In place of a `MatMul` of floats.
    pub fn of_matmul(outputs: usize) -> Self {
        Self { outputs, activation: None, form: Form::MatMul, packed: None }
    }

    /// In place of a `Gemm` of floats.
    pub fn of_gemm(outputs: usize, transposes_weight: bool) -> Self {
        Self { form: Form::Gemm { transposes_weight }, ..Self::of_matmul(outputs) }
    }

    /// In place of a `MatMulInteger` whose sums are scaled to `float32`.
    pub fn of_bytes(outputs: usize) -> Self {
        Self { form: Form::Quantized, ..Self::of_matmul(outputs) }
    }

    /// A weight's layout as `[outputs, inputs]`.
    fn by_output(&self, weight: &Layout) -> Layout {
        weight.permuted(if self.form == (Form::Gemm { transposes_weight: true }) {
            &[0, 1]
        } else {
            &[1, 0]
        })
    }

    /// The shape of the product, and that of the output if the residual makes it larger.
    fn shapes(&self, inputs: &dyn Inputs) -> Result<(Dims, Option<Dims>)> {
        let x = inputs.shape(0)?;
        ensure!(
            x.len() == 2 || !matches!(self.form, Form::Gemm { .. }),
            "input 0 must be a matrix, not {x:?}"
        );
        let product = match &self.packed {
            Some(Packed::Floats(weights)) => weights.result_shape(x)?,
            Some(Packed::Bytes(weights)) => weights.result_shape(x)?,
            None => nn::linear_shape(x, &self.by_output(inputs.layout(Self::WEIGHT)?).shape)?,
        };
        if !inputs.has(Self::RESIDUAL) {
            return Ok((product, None));
        }
        let sum = shape::broadcast(&product, inputs.shape(Self::RESIDUAL)?)?;
        let larger = (sum != product).then_some(sum);
        Ok((product, larger))
    }

    fn multiply(&self, ctx: &Context, call: &Call, epilogue: Epilogue) -> Result<Tensor> {
        let of_bytes = |weights: &QuantizedWeights| {
            let scales = [call.input(Self::SCALES[0])?, call.input(Self::SCALES[1])?];
            weights.linear(ctx, quantized(call, [0, Self::ZERO_POINTS[0]])?, scales, epilogue)
        };
        match &self.packed {
            Some(Packed::Floats(weights)) => weights.linear(ctx, call.input(0)?, epilogue),
            Some(Packed::Bytes(weights)) => of_bytes(weights),
            None if self.form == Form::Quantized => match self.shapes(call)?.0 {
                // Packing for no result would take memory that is not foretold.
                shape if shape.contains(&0) => ctx.zeros(DType::Float32, &shape),
                _ => of_bytes(&QuantizedWeights::new(
                    ctx,
                    quantized(call, [Self::WEIGHT, Self::ZERO_POINTS[1]])?,
                )?),
            },
            None => {
                let weight = call.input(Self::WEIGHT)?;
                nn::linear(
                    ctx,
                    call.input(0)?,
                    &weight.with_layout(self.by_output(weight.layout()))?,
                    epilogue,
                )
            }
        }
    }

    fn scratch(&self, ctx: &Context, plan: &Plan) -> Result<u64> {
        let x = plan.layout(0)?;
        match &self.packed {
            Some(Packed::Floats(_)) => Ok(0),
            Some(Packed::Bytes(weights)) => Ok(weights.scratch(ctx, &x.shape)),
            None if self.form == Form::Quantized => {
                nn::integer_matmul_scratch(ctx, &x.shape, plan.shape(Self::WEIGHT)?)
            }
            None => nn::linear_scratch(
                ctx,
                plan.dtype(0)?,
                x,
                &self.by_output(plan.layout(Self::WEIGHT)?),
            ),
        }
    }
}

impl Operator for Linear {
    fn run(&self, ctx: &Context, call: &mut Call) -> Result<()> {
        let (bias, residual) = (call.optional(Self::BIAS)?, call.optional(Self::RESIDUAL)?);
        let epilogue = Epilogue { bias, activation: self.activation, residual };
        let (Some(residual), (_, Some(_))) = (residual, self.shapes(call)?) else {
            return call.output(self.multiply(ctx, call, epilogue)?);
        };
        let product = self.multiply(ctx, call, Epilogue { residual: None, ..epilogue })?;
        ensure!(product.dtype() == residual.dtype(), "cannot add {product} and {residual}");
        call.output(binary(ctx, BinaryOp::Add, &product, residual)?)
    }

    fn plan(&self, ctx: &Context, plan: &mut Plan) -> Result<()> {
        let dtype = if self.form == Form::Quantized { DType::Float32 } else { plan.dtype(0)? };
        let ((product, larger), mut scratch) = (self.shapes(plan)?, self.scratch(ctx, plan)?);
        if let Some(sum) = &larger {
            plan.temporary(dtype, &product)?;
            // The scratch is gone by the time that the sum exists.
            scratch = scratch.saturating_sub(tensor_bytes(shape::byte_size(dtype, sum)?));
        }
        plan.charge(scratch);
        plan.terms(super::product::depth(plan.shape(0)?));
        plan.output(dtype, &larger.unwrap_or(product))
    }

    fn takes_view(&self, _: usize) -> bool {
        true
    }

    fn prepare(&mut self, ctx: &Context, constants: &mut Constants) -> Result<()> {
        if self.form == Form::Quantized {
            self.packed = pack_quantized(ctx, constants, [Self::WEIGHT, Self::ZERO_POINTS[1]])?
                .map(|weights| Packed::Bytes(Box::new(weights)));
        } else if constants
            .get(Self::WEIGHT)
            .is_some_and(|it| PackedWeights::suits(ctx, it.dtype(), self.outputs))
            && let Some(weight) = constants.take(Self::WEIGHT)
        {
            let weight = weight.with_layout(self.by_output(weight.layout()))?;
            self.packed = Some(Packed::Floats(PackedWeights::new(ctx, &weight)?));
        }
        Ok(())
    }
}

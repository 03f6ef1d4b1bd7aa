//! A product with a constant matrix, fused with what follows it.

use tensorscope_base::{DType, Result, ensure};
use tensorscope_core::{Context, Dims, Layout, Tensor, shape};
use tensorscope_ops::Operand;
use tensorscope_ops::elementwise::{BinaryOp, binary};
use tensorscope_ops::nn::{self, Activation, IntegerLinear, LinearEpilogue, Weight};
use tensorscope_ops::product::{ByteWeight, PackedWeight, Quantizer, Scaling, WeightShape};

use super::integers::{pack_constant, pack_input, quantized};
use super::{BlockWeight, DynamicLinear};
use crate::framework::{Constants, Inputs, NodeCall, NodePlan, Operator};
use crate::program::tensor_bytes;

/// `activation(x * weight + bias) + residual`. The constants name its inputs.
#[derive(Clone)]
pub struct LinearOperator {
    /// The number of the result's columns.
    pub outputs: usize,
    /// What is applied after the bias.
    pub activation: Option<Activation>,
    /// What turns the result into bytes. It needs an `x` of bytes, and no residual.
    pub quantizer: Option<Quantizer>,
    form: WeightForm,
}

/// The kind of weight, and the weight itself once it is no longer an input.
#[derive(Clone)]
#[expect(clippy::large_enum_variant, reason = "a box would be an allocation to charge")]
enum WeightForm {
    Floats { is_by_output: bool, packed: Option<PackedWeight> },
    Bytes(Option<ByteWeight>),
    Blocks(BlockWeight, Option<PackedWeight>),
}

impl LinearOperator {
    /// The constant matrix. Input 0 is `x`.
    pub const WEIGHT: usize = 1;
    /// A term that broadcasts to the product.
    pub const BIAS: usize = 2;
    /// A term that broadcasts with the product.
    pub const RESIDUAL: usize = 3;
    /// The zero points of `x` and of the weight, if they are quantised.
    pub const ZERO_POINTS: [usize; 2] = [4, 5];
    /// Likewise the one scale of `x`, and the weight's scales. If only the weight is bytes, `x` is
    /// quantised over its own range.
    pub const SCALES: [usize; 2] = [6, 7];
    /// How many inputs it can have.
    pub const INPUTS: usize = 8;

    /// In place of a `MatMul` of floats.
    pub fn of_matmul(outputs: usize) -> Self {
        Self::new(outputs, WeightForm::Floats { is_by_output: false, packed: None })
    }

    /// In place of a `Gemm` of floats.
    pub fn of_gemm(outputs: usize, transposes_weight: bool) -> Self {
        Self::new(outputs, WeightForm::Floats { is_by_output: transposes_weight, packed: None })
    }

    /// In place of a `MatMulInteger` whose sums are scaled to `float32`.
    pub fn of_bytes(outputs: usize) -> Self {
        Self::new(outputs, WeightForm::Bytes(None))
    }

    /// In place of a `MatMulNBits`.
    pub fn of_blocks(blocks: BlockWeight) -> Self {
        Self::new(blocks.sides[0], WeightForm::Blocks(blocks, None))
    }

    fn new(outputs: usize, form: WeightForm) -> Self {
        Self { outputs, activation: None, quantizer: None, form }
    }

    /// The dtype of the result.
    fn dtype(&self, inputs: &dyn Inputs) -> Result<DType> {
        match self.form {
            WeightForm::Bytes(_) => Ok(self.quantizer.map_or(DType::Float32, Quantizer::dtype)),
            _ => inputs.dtype(0),
        }
    }

    /// The layout of a matrix of floats or bytes as `[outputs, inputs]`.
    fn by_output(&self, weight: &Layout) -> Layout {
        let is_so = matches!(self.form, WeightForm::Floats { is_by_output: true, .. });
        weight.permuted(if is_so { &[0, 1] } else { &[1, 0] })
    }

    /// The shape of the product, and that of the output if the residual makes it larger.
    fn shapes(&self, inputs: &dyn Inputs) -> Result<(Dims, Option<Dims>)> {
        let x = inputs.shape(0)?;
        let product = match &self.form {
            WeightForm::Floats { packed: Some(weight), .. } => {
                nn::linear_shape(x, &weight.shape().sides())
            }
            WeightForm::Bytes(Some(weight)) => nn::linear_shape(x, &weight.shape().sides()),
            WeightForm::Blocks(blocks, _) => nn::linear_shape(x, &blocks.sides),
            _ => nn::linear_shape(x, &self.by_output(inputs.layout(Self::WEIGHT)?).shape),
        }?;
        if !inputs.has(Self::RESIDUAL) {
            return Ok((product, None));
        }
        let sum = shape::broadcast(&product, inputs.shape(Self::RESIDUAL)?)?;
        let larger = (sum != product).then_some(sum);
        Ok((product, larger))
    }

    /// A residual that makes the output larger is added apart.
    fn epilogue<'a>(&self, inputs: &'a dyn Inputs, is_apart: bool) -> Result<LinearEpilogue<'a>> {
        let residual = inputs.optional_operand(Self::RESIDUAL)?.filter(|_| !is_apart);
        Ok(LinearEpilogue {
            bias: inputs.optional_operand(Self::BIAS)?,
            activation: self.activation,
            residual,
        })
    }

    fn multiply(&self, ctx: &Context, call: &NodeCall, epilogue: LinearEpilogue) -> Result<Tensor> {
        let x = call.operand(0)?;
        let floats = |weight: Weight| nn::Linear { x, weight, epilogue }.run(ctx);
        let bytes = |weight: &ByteWeight| {
            let scales = call.input(Self::SCALES[1])?;
            let Some(input) = call.optional(Self::SCALES[0])? else {
                return DynamicLinear { x, epilogue }.run(ctx, weight, scales);
            };
            let layer = IntegerLinear { x: quantized(call, [0, Self::ZERO_POINTS[0]])?, epilogue };
            layer.run(ctx, weight, Some(Scaling { input, weight: scales, output: self.quantizer }))
        };
        match &self.form {
            WeightForm::Floats { packed: Some(weight), .. }
            | WeightForm::Blocks(_, Some(weight)) => floats(Weight::Packed(weight)),
            WeightForm::Floats { .. } => {
                let weight = call.input(Self::WEIGHT)?;
                floats(Weight::Plain(
                    (&weight.with_layout(self.by_output(weight.layout()))?).into(),
                ))
            }
            WeightForm::Blocks(blocks, None) => {
                floats(Weight::Packed(&blocks.pack_inputs(ctx, call)?))
            }
            WeightForm::Bytes(Some(weight)) => bytes(weight),
            WeightForm::Bytes(None) => {
                bytes(&pack_input(ctx, call, [Self::WEIGHT, Self::ZERO_POINTS[1]])?)
            }
        }
    }

    fn scratch(&self, ctx: &Context, plan: &NodePlan, epilogue: LinearEpilogue) -> Result<u64> {
        let x = plan.operand(0)?;
        let floats = |weight: Weight| nn::Linear { x, weight, epilogue }.scratch(ctx);
        let bytes = |weight: &WeightShape| {
            if !plan.has(Self::SCALES[0]) {
                return DynamicLinear { x, epilogue }.scratch(ctx, weight);
            }
            let layer = IntegerLinear { x: quantized(plan, [0, Self::ZERO_POINTS[0]])?, epilogue };
            layer.scratch(ctx, weight, self.dtype(plan)?)
        };
        match &self.form {
            WeightForm::Floats { packed: Some(weight), .. }
            | WeightForm::Blocks(_, Some(weight)) => floats(Weight::Packed(weight)),
            WeightForm::Floats { .. } => {
                let layout = self.by_output(plan.layout(Self::WEIGHT)?);
                floats(Weight::Plain(Operand::described(plan.dtype(Self::WEIGHT)?, &layout)))
            }
            WeightForm::Blocks(blocks, None) => {
                let weight = blocks.shape(ctx);
                Ok(weight.charge().saturating_add(floats(Weight::Described(&weight))?))
            }
            WeightForm::Bytes(Some(weight)) => bytes(weight.shape()),
            WeightForm::Bytes(None) => {
                let sides = plan.shape(Self::WEIGHT)?;
                let weight = ByteWeight::shape_of(ctx.isa(), [sides[1], sides[0]]);
                Ok(ByteWeight::charges(&weight).peak.saturating_add(bytes(&weight)?))
            }
        }
    }
}

impl Operator for LinearOperator {
    fn run(&self, ctx: &Context, call: &mut NodeCall) -> Result<()> {
        let is_apart = self.shapes(call)?.1.is_some();
        let product = self.multiply(ctx, call, self.epilogue(call, is_apart)?)?;
        if !is_apart {
            return call.output(product);
        }
        let residual = call.input(Self::RESIDUAL)?;
        ensure!(product.dtype() == residual.dtype(), "cannot add {product} and {residual}");
        call.output(binary(ctx, BinaryOp::Add, &product, residual)?)
    }

    fn plan(&self, ctx: &Context, plan: &mut NodePlan) -> Result<()> {
        let dtype = self.dtype(plan)?;
        let (product, larger) = self.shapes(plan)?;
        let mut scratch = self.scratch(ctx, plan, self.epilogue(plan, larger.is_some())?)?;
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
        let weight = constants.get(Self::WEIGHT).filter(|it| it.rank() == 2);
        let weight = weight.map(|it| (it.dtype(), self.by_output(it.layout())));
        match (&mut self.form, weight) {
            (WeightForm::Bytes(packed), _) => {
                *packed =
                    pack_constant(ctx, constants, [Self::WEIGHT, Self::ZERO_POINTS[1]], false)?;
            }
            (WeightForm::Blocks(blocks, packed), _) => {
                *packed = blocks.pack_constants(ctx, constants)?
            }
            (WeightForm::Floats { is_by_output, packed, .. }, Some((dtype, layout))) => {
                let shape =
                    WeightShape::of_floats(ctx.isa(), dtype, [layout.shape[0], layout.shape[1]])?;
                let is_mapped =
                    constants.get(Self::WEIGHT).is_some_and(|it| it.storage().is_foreign());
                // A table that is also looked up would be held twice.
                if !is_mapped && shape.is_compact() && constants.is_only_for::<Self>(Self::WEIGHT) {
                    let pack = |it: &Tensor| PackedWeight::of_floats(ctx, &it.with_layout(layout)?);
                    *packed = constants.pack(ctx, Self::WEIGHT, *is_by_output, pack)?;
                }
            }
            (WeightForm::Floats { .. }, None) => {}
        }
        Ok(())
    }
}

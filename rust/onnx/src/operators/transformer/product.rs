//! Products and convolutions into which ONNX Runtime has fused a transpose or an activation.

use tensorscope_base::{DType, Result, bail, ensure};
use tensorscope_core::{Context, Dims};
use tensorscope_ops::elementwise::{BinaryOp, UnaryOp};
use tensorscope_ops::linalg::{matmul_as, matmul_scratch, matmul_shape};
use tensorscope_ops::nn::Activation;

use super::widened;
use crate::framework::{
    Composite, Constants, Inputs, NodeCall, NodePlan, Operator, Spec, Steps, Term, built, composed,
};
use crate::operators::dense::{GemmOperator, LinearOperator};
use crate::operators::spatial::Conv;

/// A matrix product whose result is not rounded to half floats.
pub(super) struct WideMatMul;

impl WideMatMul {
    fn dtype(inputs: &dyn Inputs) -> Result<DType> {
        let (left, right) = (inputs.dtype(0)?, inputs.dtype(1)?);
        let suits = left.is_float() && left.widened() == right.widened();
        ensure!(suits, "it cannot multiply {left} and {right}");
        Ok(left.widened())
    }
}

impl Operator for WideMatMul {
    fn run(&self, ctx: &Context, call: &mut NodeCall) -> Result<()> {
        call.output(matmul_as(ctx, call.input(0)?, call.input(1)?, Self::dtype(call)?)?)
    }

    fn plan(&self, ctx: &Context, plan: &mut NodePlan) -> Result<()> {
        let (dtype, shape) = (Self::dtype(plan)?, matmul_shape(plan.shape(0)?, plan.shape(1)?)?);
        let operands = [(plan.dtype(0)?, plan.layout(0)?), (plan.dtype(1)?, plan.layout(1)?)];
        plan.charge(matmul_scratch(ctx, operands, dtype)?);
        plan.terms(plan.shape(0)?.last().copied().unwrap_or(1));
        plan.output(dtype, &shape)
    }

    fn takes_view(&self, _: usize) -> bool {
        true
    }
}

/// The layer for a weight that is a constant matrix of floats.
fn layer(constants: &Constants, is_transposed: bool) -> Option<LinearOperator> {
    let weight =
        constants.get(LinearOperator::WEIGHT).filter(|it| it.rank() == 2 && it.dtype().is_float());
    weight.map(|it| LinearOperator::of_gemm(it.shape()[usize::from(!is_transposed)], is_transposed))
}

/// How an operand of `FusedMatMul` is turned.
#[derive(Clone, Copy)]
struct Transposition {
    /// Whether its first axis moves to the place before the last.
    moves_batch: bool,
    /// Whether its last two axes then change places.
    transposes: bool,
}

impl Transposition {
    fn apply<'s, 'a>(self, operand: Term<'s, 'a>) -> Result<Term<'s, 'a>> {
        let rank = operand.shape().len();
        ensure!(rank > 2 || !self.moves_batch, "transBatchA and transBatchB need three axes");
        let mut axes: Dims = (0..rank).collect();
        if self.moves_batch {
            axes[..rank - 1].rotate_left(1);
        }
        if self.transposes && rank > 1 {
            axes.swap(rank - 2, rank - 1);
        }
        operand.permute(&axes)
    }
}

struct FusedMatMul {
    turns: [Transposition; 2],
    alpha: f64,
    layer: Option<LinearOperator>,
}

pub(super) fn fused_matmul(spec: &mut Spec) -> Result<Box<dyn Operator>> {
    let turn = |batch, matrix| -> Result<_> {
        Ok(Transposition {
            moves_batch: spec.flag(batch, false)?,
            transposes: spec.flag(matrix, false)?,
        })
    };
    let turns = [turn("transBatchA", "transA")?, turn("transBatchB", "transB")?];
    composed(FusedMatMul { turns, alpha: spec.float_or("alpha", 1.0)?, layer: None })
}

impl Composite for FusedMatMul {
    fn compose(&self, steps: &Steps) -> Result<()> {
        let left = self.turns[0].apply(steps.take(0)?)?;
        let (dtype, mut shape) = (left.dtype(), left.shape());
        let mut product = match (&self.layer, shape.pop()) {
            (Some(layer), Some(depth)) => {
                let rows = left.reshape(&[shape.iter().product(), depth])?;
                shape.push(layer.outputs);
                steps.apply(layer, [Some(rows), steps.optional(1)?])?.reshape(&shape)?
            }
            (_, None) => bail!("input 0 must have an axis"),
            (None, _) => steps.apply(&WideMatMul, [left, self.turns[1].apply(steps.take(1)?)?])?,
        };
        if self.alpha != 1.0 {
            product = widened(product)?.times(self.alpha)?;
        }
        steps.output(0, product.cast(dtype)?)
    }

    fn prepare(&mut self, ctx: &Context, constants: &mut Constants) -> Result<()> {
        let Transposition { moves_batch, transposes } = self.turns[1];
        self.layer = layer(constants, transposes).filter(|_| !moves_batch);
        self.layer.as_mut().map_or(Ok(()), |it| it.prepare(ctx, constants))
    }
}

/// What may follow the product in `FusedGemm`.
#[derive(Clone, Copy)]
enum GemmActivation {
    /// One that the product's own last step can apply.
    Plain(Activation),
    /// `outer * function(inner * x)`.
    Scaled {
        outer: f64,
        function: Activation,
        inner: f64,
    },
    Softsign,
    /// `x` where it is over this, and else zero.
    Threshold(f64),
}

impl GemmActivation {
    fn new(spec: &Spec) -> Result<Self> {
        let number = |name| spec.float(name)?.map(f64::from).ok_or_else(|| spec.lacks(name));
        let (alpha, beta) = (|| number("activation_alpha"), || number("activation_beta"));
        let scaled = |outer, function, inner| Self::Scaled { outer, function, inner };
        Ok(match spec.text("activation")?.ok_or_else(|| spec.lacks("activation"))? {
            "Celu" => scaled(alpha()?, Activation::Elu(1.0), alpha()?.recip()),
            "Elu" => Self::Plain(Activation::Elu(alpha()?)),
            "HardSigmoid" => {
                Self::Plain(Activation::HardSigmoid { slope: alpha()?, offset: beta()? })
            }
            "LeakyRelu" => Self::Plain(Activation::LeakyRelu(alpha()?)),
            "ParametricSoftplus" => scaled(alpha()?, Activation::Softplus, beta()?),
            "Relu" => Self::Plain(Activation::Relu),
            "ScaledTanh" => scaled(alpha()?, Activation::Tanh, beta()?),
            "Selu" => scaled(number("activation_gamma")?, Activation::Elu(alpha()?), 1.0),
            "Sigmoid" => Self::Plain(Activation::Sigmoid),
            "Softplus" => Self::Plain(Activation::Softplus),
            "Softsign" => Self::Softsign,
            "Tanh" => Self::Plain(Activation::Tanh),
            "ThresholdedRelu" => Self::Threshold(alpha()?),
            other => bail!("activation \"{other:.100}\" is not supported"),
        })
    }

    fn apply<'s, 'a>(self, x: Term<'s, 'a>) -> Result<Term<'s, 'a>> {
        match self {
            Self::Plain(function) => x.activate(function),
            Self::Scaled { outer, function, inner } => {
                x.times(inner)?.activate(function)?.times(outer)
            }
            Self::Softsign => x.clone().over(x.unary(UnaryOp::Abs)?.plus(1.0)?),
            Self::Threshold(least) => x.clone().binary(BinaryOp::Greater, least)?.select(x, 0.0),
        }
    }
}

struct FusedGemm {
    gemm: GemmOperator,
    finish: GemmActivation,
    /// It stands in for `gemm`, and for a plain `finish` too.
    layer: Option<LinearOperator>,
}

pub(super) fn fused_gemm(spec: &mut Spec) -> Result<Box<dyn Operator>> {
    let gemm = GemmOperator {
        transposes: [spec.flag("transA", false)?, spec.flag("transB", false)?],
        alpha: spec.float_or("alpha", 1.0)?,
        beta: if spec.has_input(2) { spec.float_or("beta", 1.0)? } else { 1.0 },
    };
    composed(FusedGemm { gemm, finish: GemmActivation::new(spec)?, layer: None })
}

impl Composite for FusedGemm {
    fn compose(&self, steps: &Steps) -> Result<()> {
        let inputs = [steps.optional(0)?, steps.optional(1)?, steps.optional(2)?];
        let result = match &self.layer {
            Some(layer) if layer.activation.is_some() => steps.apply(layer, inputs)?,
            Some(layer) => self.finish.apply(steps.apply(layer, inputs)?)?,
            None => self.finish.apply(steps.apply(&self.gemm, inputs)?)?,
        };
        steps.output(0, result)
    }

    fn prepare(&mut self, ctx: &Context, constants: &mut Constants) -> Result<()> {
        if let GemmOperator { transposes: [false, is_transposed], alpha: 1.0, beta: 1.0 } =
            self.gemm
        {
            self.layer = layer(constants, is_transposed);
        }
        let Some(layer) = &mut self.layer else { return Ok(()) };
        if let GemmActivation::Plain(function) = self.finish {
            layer.activation = Some(function);
        }
        layer.prepare(ctx, constants)
    }
}

/// Its fourth input is what [`Conv`] takes as a residual.
pub(super) fn fused_conv(spec: &mut Spec) -> Result<Box<dyn Operator>> {
    let mut conv = Conv::new(spec, false)?;
    let given = spec.tensor("activation_params")?.filter(|it| it.dtype() == DType::Float32);
    let numbers = given.as_ref().and_then(|it| it.as_slice::<f32>()).unwrap_or_default();
    match (spec.text("activation")?, numbers) {
        (None, _) => {}
        (Some("Relu"), _) => conv.clamp = Some([0.0, f64::INFINITY]),
        (Some("Clip"), &[low, high]) => conv.clamp = Some([low.into(), high.into()]),
        (Some("Sigmoid"), _) => conv.activation = Some(Activation::Sigmoid),
        (Some("Tanh"), _) => conv.activation = Some(Activation::Tanh),
        (Some("HardSwish"), _) => conv.activation = Some(Activation::HardSwish),
        (Some("LeakyRelu"), &[slope]) => {
            conv.activation = Some(Activation::LeakyRelu(slope.into()))
        }
        (Some("HardSigmoid"), &[slope, offset]) => {
            let (slope, offset) = (slope.into(), offset.into());
            conv.activation = Some(Activation::HardSigmoid { slope, offset });
        }
        (Some(other), _) => {
            bail!("activation \"{other:.100}\" with {} parameters is not supported", numbers.len())
        }
    }
    built(conv)
}

//! Activation functions that are made of others, and gated ones.

use tensorscope_base::{Result, ensure};
use tensorscope_ops::elementwise::{BinaryOp, UnaryOp};
use tensorscope_ops::nn::Activation;

use super::widening::{formula, widening, widening_from_any};
use crate::framework::{Composed, Composite, Definition, Steps, Term};

pub(super) const DEFINITIONS: &[Definition] = &[
    Definition::new("Celu", 12, 1..=1, |spec| {
        let alpha = spec.float_or("alpha", 1.0)?;
        formula(move |x| {
            let bent = x.clone().over(alpha)?.unary(UnaryOp::Expm1)?.times(alpha)?;
            bent.binary(BinaryOp::Minimum, 0.0)?.plus(x.activate(Activation::Relu)?)
        })
    }),
    Definition::new("Mish", 18, 1..=1, |_| {
        formula(|x| x.clone().activate(Activation::Softplus)?.activate(Activation::Tanh)?.times(x))
    }),
    Definition::new("Selu", 6, 1..=1, |spec| {
        let (alpha, gamma) =
            (spec.float_or("alpha", 1.673_263_2)?, spec.float_or("gamma", 1.050_701)?);
        formula(move |x| x.activate(Activation::Elu(alpha))?.times(gamma))
    }),
    Definition::new("Shrink", 9, 1..=1, |spec| {
        let (bias, threshold) = (spec.float_or("bias", 0.0)?, spec.float_or("lambd", 0.5)?);
        widening_from_any(Composed(Shrink { bias, threshold }))
    }),
    Definition::new("Softsign", 1, 1..=1, |_| {
        formula(|x| {
            let divisor = x.clone().unary(UnaryOp::Abs)?.plus(1.0)?;
            x.over(divisor)
        })
    }),
    Definition::new("Swish", 24, 1..=1, |spec| {
        let alpha = spec.float_or("alpha", 1.0)?;
        formula(move |x| swish(x, alpha))
    }),
    // ONNX Runtime has it from before it joined the standard at opset 10.
    Definition::new("ThresholdedRelu", 1, 1..=1, |spec| {
        let alpha = spec.float_or("alpha", 1.0)?;
        formula(move |x| x.clone().binary(BinaryOp::Greater, alpha)?.select(x, 0.0))
    }),
    Definition::new("SwiGLU", 28, 2..=2, |spec| {
        widening(Composed(Gate::Swish(spec.float_or("alpha", 1.0)?)))
    }),
    Definition::new("GeGLU", 29, 2..=2, |spec| {
        let forms = [("none", Activation::Gelu), ("tanh", Activation::GeluTanh)];
        widening(Composed(Gate::Gelu(spec.choice("approximate", &forms)?)))
    }),
];

fn swish<'s, 'a>(x: Term<'s, 'a>, alpha: f64) -> Result<Term<'s, 'a>> {
    if alpha == 1.0 {
        return x.activate(Activation::Silu);
    }
    x.clone().times(alpha)?.activate(Activation::Sigmoid)?.times(x)
}

/// An activation of input 0, times input 1.
enum Gate {
    Swish(f64),
    Gelu(Activation),
}

impl Composite for Gate {
    fn compose(&self, steps: &Steps) -> Result<()> {
        let (gate, value) = (steps.take(0)?, steps.take(1)?);
        let shapes = [gate.shape(), value.shape()];
        ensure!(shapes[0] == shapes[1], "its inputs differ in shape: {shapes:?}");
        let gate = match *self {
            Self::Swish(alpha) => swish(gate, alpha),
            Self::Gelu(form) => gate.activate(form),
        };
        steps.output(0, gate?.times(value)?)
    }
}

/// Zero within the threshold of zero, and elsewhere closer to it by the bias.
struct Shrink {
    bias: f64,
    threshold: f64,
}

impl Composite for Shrink {
    fn compose(&self, steps: &Steps) -> Result<()> {
        let x = steps.take(0)?;
        let is_high = x.clone().binary(BinaryOp::Greater, self.threshold)?;
        let rest = is_high.select(x.clone().minus(self.bias)?, 0.0)?;
        let is_low = x.clone().binary(BinaryOp::Less, -self.threshold)?;
        steps.output(0, is_low.select(x.plus(self.bias)?, rest)?)
    }
}

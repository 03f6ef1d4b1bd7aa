//! `post_transform`, which turns a model's raw scores into probabilities.

use std::f64::consts::{PI, SQRT_2};

use tensorscope_base::{DType, Result, error};
use tensorscope_ops::elementwise::{BinaryOp, UnaryOp};
use tensorscope_ops::nn::{self, Activation};

use crate::framework::{Spec, Term};
use crate::operators::dense::Softmax;

#[derive(Clone, Copy, PartialEq)]
pub enum PostTransform {
    None,
    Softmax,
    Logistic,
    /// A softmax over the scores that are not zero.
    SoftmaxZero,
    Probit,
}

/// What the only score of a model with two classes says about the second of them.
#[derive(Clone, Copy, PartialEq)]
pub enum SingleScore {
    /// The first class has the rest of 1.
    Probability,
    /// The first class has its negative.
    Margin,
}

impl PostTransform {
    /// In the order of ONNX Runtime's numbers for them. The standard swaps 1 and 2.
    const NAMED: [(&str, Self); 5] = [
        ("NONE", Self::None),
        ("LOGISTIC", Self::Logistic),
        ("SOFTMAX", Self::Softmax),
        ("SOFTMAX_ZERO", Self::SoftmaxZero),
        ("PROBIT", Self::Probit),
    ];

    pub fn named(spec: &Spec) -> Result<Self> {
        spec.choice("post_transform", &Self::NAMED)
    }

    pub fn numbered(spec: &Spec) -> Result<Self> {
        let number = spec.int("post_transform")?.unwrap_or(0);
        let known = Self::NAMED.get(number as usize).map(|it| it.1);
        known.ok_or_else(|| error!("there is no post_transform {number}"))
    }

    /// Transforms each row of a matrix. ONNX Runtime applies only a probit to a single column.
    pub fn apply<'s, 'a>(self, scores: Term<'s, 'a>) -> Result<Term<'s, 'a>> {
        const SOFTMAX: Softmax = Softmax { kind: nn::SoftmaxKind::Plain, axis: 1, flattens: false };
        match self {
            Self::Probit => probit(scores),
            Self::None => Ok(scores),
            _ if scores.shape()[1] == 1 => Ok(scores),
            Self::Logistic => scores.activate(Activation::Sigmoid),
            Self::Softmax => scores.then(&SOFTMAX),
            Self::SoftmaxZero => {
                let counts = scores.clone().unary(UnaryOp::Abs)?.binary(BinaryOp::Greater, 1e-7)?;
                counts.select(scores, f64::NEG_INFINITY)?.then(&SOFTMAX)
            }
        }
    }

    /// The scores of both classes from a single column. ONNX Runtime applies no softmax to those.
    pub fn apply_to_single<'s, 'a>(
        self,
        score: Term<'s, 'a>,
        single: SingleScore,
    ) -> Result<Term<'s, 'a>> {
        let mut first = score.clone().unary(UnaryOp::Negative)?;
        if self == Self::Probit || (single == SingleScore::Probability && self != Self::Logistic) {
            first = first.plus(1.0)?;
        }
        let both = first.concat(1, score)?;
        if matches!(self, Self::Softmax | Self::SoftmaxZero) { Ok(both) } else { self.apply(both) }
    }
}

/// The normal quantile by Winitzki's inverse of the error function, which is good to 0.2%. Both
/// ONNX Runtime and the standard's reference use it.
fn probit<'s, 'a>(chances: Term<'s, 'a>) -> Result<Term<'s, 'a>> {
    const A: f64 = 0.147;
    let dtype = chances.dtype();
    let x = chances.cast(DType::Float64)?.times(2.0)?.minus(1.0)?;
    let log = x.clone().unary(UnaryOp::Square)?.unary(UnaryOp::Negative)?.unary(UnaryOp::Log1p)?;
    let middle = log.clone().over(2.0)?.plus(2.0 / (PI * A))?;
    let root = middle.clone().unary(UnaryOp::Square)?.minus(log.over(A)?)?.unary(UnaryOp::Sqrt)?;
    let size = root.minus(middle)?.unary(UnaryOp::Sqrt)?.times(SQRT_2)?;
    size.times(x.unary(UnaryOp::Sign)?)?.cast(dtype)
}

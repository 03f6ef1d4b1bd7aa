//! The masks that ONNX Runtime's `Attention`, `QAttention` and `MultiHeadAttention` have in common.

use tensorscope_base::{DType, Result, Scalar, bail, ensure};
use tensorscope_ops::elementwise::BinaryOp;

use super::super::rotary::Consecutive;
use super::super::{required_count, widened};
use super::visibility::{KeyReach, Start, Visibility};
use super::{AttentionInputs, AttentionRule, unless_zero};
use crate::framework::{Spec, Steps, Term};

/// The attributes of those operators, and where two of their inputs are.
pub(super) struct PaddingMasks {
    pub heads: usize,
    scale: Option<f64>,
    is_causal: bool,
    /// What is added to the score of padding. It is finite, so a row of padding alone has a result.
    penalty: f64,
    mask: usize,
    bias: usize,
}

impl PaddingMasks {
    pub fn new(spec: &Spec, mask: usize, bias: usize) -> Result<Self> {
        Ok(Self {
            heads: required_count(spec, "num_heads")?,
            scale: unless_zero(spec, "scale")?,
            is_causal: spec.flag("unidirectional", false)?,
            penalty: spec.float_or("mask_filter_value", -10000.0)?,
            mask,
            bias,
        })
    }

    /// The attention of operands whose first `past` keys are old.
    pub fn attention<'s, 'a>(
        &self,
        steps: &'s Steps<'a>,
        operands: &AttentionInputs<'s, 'a>,
        past: usize,
    ) -> Result<AttentionRule<'s, 'a>> {
        let [batch, _, queries, keys] = operands.scores_shape()?;
        let mut bias = steps.optional(self.bias)?;
        if let Some(mask) = steps.optional(self.mask)? {
            let wide = operands.query.dtype().widened();
            let zero = steps.full(Scalar::Float(0.0), wide, &[])?;
            let penalties = is_kept(steps, mask, batch, keys)?.select(zero, self.penalty)?;
            bias = Some(match bias {
                Some(bias) => penalties.plus(widened(bias)?)?,
                None => penalties,
            });
        }
        // A lone query sees every key, even those of a longer sequence than its own.
        let reach = KeyReach::causal_if(self.is_causal && queries > 1);
        let visibility = Visibility { start: Start::At(past), reach, ends: None };
        Ok(AttentionRule { scale: self.scale, bias, visibility, ..Default::default() })
    }
}

/// Whether each key is not padding, with the four axes of the scores.
fn is_kept<'s, 'a>(
    steps: &'s Steps<'a>,
    mask: Term<'s, 'a>,
    batch: usize,
    keys: usize,
) -> Result<Term<'s, 'a>> {
    let shape = mask.shape();
    ensure!(mask.dtype().is_integer(), "its mask must be integers, not {}", mask.dtype());
    let flags = |shape: &[usize]| mask.clone().binary(BinaryOp::Greater, 0.0)?.reshape(shape);
    let compare = |op, first| {
        let places = steps.ints(&[0])?.then(&Consecutive(keys))?;
        let bounds = mask.clone().narrow(0, first, batch)?.cast(DType::Int64)?;
        places.binary(op, bounds.reshape(&[batch, 1, 1, 1])?)
    };
    match shape[..] {
        [items, len] => flags(&[items, 1, 1, len]),
        [items, rows, len] => flags(&[items, 1, rows, len]),
        // Each item's end, and then each one's start.
        [len] if len == 2 * batch => {
            let has_begun = compare(BinaryOp::GreaterEqual, batch)?;
            compare(BinaryOp::Less, 0)?.binary(BinaryOp::LogicalAnd, has_begun)
        }
        // The longer form has offsets after the ends, which only a GPU uses.
        [len] if len == batch || len == 3 * batch + 2 => compare(BinaryOp::Less, 0),
        _ => bail!("its mask, {shape:?}, does not suit a batch of {batch} with {keys} keys"),
    }
}

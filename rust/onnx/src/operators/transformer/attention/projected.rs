//! ONNX Runtime's `Attention` and `QAttention`, which project their own queries, keys and values.

use tensorscope_base::{DType, Result, ensure, error};
use tensorscope_core::Context;

use super::super::{join_heads, lengths, refuse, shaped, split_heads};
use super::padding::PaddingMasks;
use super::{AttentionInputs, after_past};
use crate::framework::{Composite, Constants, Operator, Spec, Steps, Term, composed};
use crate::operators::dense::LinearOperator;

/// The inputs are those of [`LinearOperator`], and then these.
const MASK: usize = LinearOperator::INPUTS;
const PAST: usize = MASK + 1;
const SCORE_BIAS: usize = MASK + 2;

struct Projected {
    padded: PaddingMasks,
    projection: LinearOperator,
    is_quantized: bool,
    /// The widths of the query, the key and the value, if they are not equal thirds.
    widths: Option<[usize; 3]>,
}

pub fn projected(spec: &mut Spec) -> Result<Box<dyn Operator>> {
    let mut sources = [None; SCORE_BIAS + 1];
    for (source, index) in
        [0, LinearOperator::WEIGHT, LinearOperator::BIAS, MASK, PAST, SCORE_BIAS].iter().enumerate()
    {
        sources[*index] = Some(source);
    }
    spec.rearrange_inputs(&sources)?;
    Projected::build(spec, false)
}

pub fn projected_bytes(spec: &mut Spec) -> Result<Box<dyn Operator>> {
    let [x, weight, bias, x_scale, scales, mask, x_zero, zeros, past] = std::array::from_fn(Some);
    spec.rearrange_inputs(&[x, weight, bias, None, x_zero, zeros, x_scale, scales, mask, past])?;
    Projected::build(spec, true)
}

impl Projected {
    fn build(spec: &mut Spec, is_quantized: bool) -> Result<Box<dyn Operator>> {
        refuse(spec, &["do_rotary", "past_present_share_buffer"])?;
        let widths = spec.ints("qkv_hidden_sizes")?.map(|given| match given[..] {
            [query, key, value] if given.iter().all(|&it| it > 0) => {
                Ok([query, key, value].map(|it| it as usize))
            }
            _ => Err(error!("attribute qkv_hidden_sizes is {given:?}, not three lengths")),
        });
        composed(Self {
            padded: PaddingMasks::new(spec, MASK, SCORE_BIAS)?,
            // Only a pass asks a layer for its outputs, and none sees this one.
            projection: if is_quantized {
                LinearOperator::of_bytes(0)
            } else {
                LinearOperator::of_matmul(0)
            },
            is_quantized,
            widths: widths.transpose()?,
        })
    }

    /// The query, key and value of each token, side by side.
    fn project<'s, 'a>(&self, steps: &'s Steps<'a>) -> Result<Term<'s, 'a>> {
        if let Some(weight) = steps.optional(LinearOperator::WEIGHT)? {
            lengths::<2>(&weight, "weight")?;
        }
        let mut inputs = [const { None }; LinearOperator::INPUTS];
        for (index, input) in inputs.iter_mut().enumerate() {
            // A product of bytes is scaled in `float32`.
            *input = match steps.optional(index)? {
                Some(it) if self.is_quantized && it.dtype().is_float() => {
                    Some(it.cast(DType::Float32)?)
                }
                other => other,
            };
        }
        let dtype = steps.input(if self.is_quantized { LinearOperator::BIAS } else { 0 })?.dtype();
        steps.apply(&self.projection, inputs)?.cast(dtype)
    }
}

impl Composite for Projected {
    fn compose(&self, steps: &Steps) -> Result<()> {
        let (all, heads) = (self.project(steps)?, self.padded.heads);
        let [batch, tokens, width] = lengths(&all, "input")?;
        let widths = self.widths.unwrap_or([width / 3; 3]);
        let adds_up = widths.into_iter().try_fold(0, usize::checked_add) == Some(width);
        ensure!(adds_up, "its weight has {width} columns, which do not split into {widths:?}");
        let part = |index: usize, name| {
            let start = widths[..index].iter().sum();
            split_heads(all.clone().narrow(2, start, widths[index])?, name, heads)
        };
        let (query, mut key, mut value) = (part(0, "query")?, part(1, "key")?, part(2, "value")?);
        if steps.has(PAST) || steps.wants(1) {
            let shape @ [.., size] = lengths::<4>(&key, "key")?;
            shaped(value, "value", &shape)?;
            let pairs = all.narrow(2, widths[0], 2 * widths[1])?;
            let pairs = pairs.reshape(&[batch, tokens, 2, heads, size])?;
            let present = after_past(steps, PAST, pairs.permute(&[2, 0, 3, 1, 4])?)?;
            let half = |index| present.clone().narrow(0, index, 1)?.reshape(&present.shape()[1..]);
            (key, value) = (half(0)?, half(1)?);
            steps.output(1, present)?;
        }
        let past = key.shape()[2] - tokens;
        let operands = AttentionInputs { query, key, value };
        let result = self.padded.attention(steps, &operands, past)?.apply(steps, operands)?;
        steps.output(0, join_heads(result)?)
    }

    fn prepare(&mut self, ctx: &Context, constants: &mut Constants) -> Result<()> {
        self.projection.prepare(ctx, constants)
    }
}

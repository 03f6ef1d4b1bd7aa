//! ONNX Runtime's `MultiHeadAttention`.

use tensorscope_base::{DType, Result, ensure};

use super::super::cache::CacheWrite;
use super::super::rotary::Consecutive;
use super::super::{join_heads, lengths, shaped, split_heads};
use super::padding::PaddingMasks;
use super::scores::{SCORES, ScoreOutput};
use super::{AttentionInputs, AttentionRule, after_past, check_past};
use crate::framework::{Composite, Operator, Spec, Steps, Term, composed};

/// What is added to the query, the key and the value, end to end.
const BIAS: usize = 3;
const MASK: usize = 4;
const SCORE_BIAS: usize = 5;
const PAST_KEY: usize = 6;
const PAST_VALUE: usize = 7;
/// With this, the past is a buffer that has room for the new tokens.
const PAST_LENGTH: usize = 8;
/// For each beam of a search and each old token, the beam whose past has it.
const SOURCE_BEAMS: usize = 9;

struct MultiHead(PaddingMasks);

pub fn multi_head(spec: &mut Spec) -> Result<Box<dyn Operator>> {
    check_past(spec, PAST_KEY)?;
    composed(MultiHead(PaddingMasks::new(spec, MASK, SCORE_BIAS)?))
}

impl MultiHead {
    fn new_tokens<'s, 'a>(&self, steps: &'s Steps<'a>) -> Result<AttentionInputs<'s, 'a>> {
        let mut start = 0;
        let mut operand = |index, name| {
            let mut operand = steps.take(index)?;
            // Keys and values that are already heads were cached with their bias.
            if index > 0 && operand.shape().len() == 4 {
                return Ok(operand);
            }
            let [_, _, width] = lengths(&operand, name)?;
            if let Some(bias) = steps.optional(BIAS)? {
                lengths::<1>(&bias, "bias")?;
                operand = operand.plus(bias.narrow(0, start, width)?)?;
                start += width;
            }
            split_heads(operand, name, self.0.heads)
        };
        Ok(AttentionInputs {
            query: operand(0, "query")?,
            key: operand(1, "key")?,
            value: operand(2, "value")?,
        })
    }
}

impl Composite for MultiHead {
    fn compose(&self, steps: &Steps) -> Result<()> {
        let new = self.new_tokens(steps)?;
        let [.., tokens] = new.scores_shape()?;
        let AttentionInputs { query, key, value } = new;
        let (key, value) = (cached(steps, PAST_KEY, key)?, cached(steps, PAST_VALUE, value)?);
        let past = key.shape()[2] - tokens;
        let operands = AttentionInputs { query, key, value };
        let score_output =
            steps.wants(SCORES).then_some(ScoreOutput::Biased { hidden: f32::MIN.into() });
        let attention = AttentionRule { score_output, ..self.0.attention(steps, &operands, past)? };
        steps.output(0, join_heads(attention.apply(steps, operands)?)?)
    }
}

/// Adds keys or values to their past, sets the output for that, and gives all that are attended to.
fn cached<'s, 'a>(steps: &'s Steps<'a>, past: usize, new: Term<'s, 'a>) -> Result<Term<'s, 'a>> {
    let output = 1 + past - PAST_KEY;
    if !steps.has(past) || !steps.has(PAST_LENGTH) {
        let present = after_past(steps, past, new)?;
        return steps.output(output, present.clone()).map(|()| present);
    }
    let old = steps.input(PAST_LENGTH)?.read(|it| it.int(0))?;
    ensure!(old >= 0, "its past_sequence_length is {old}");
    let present = steps
        .apply(&CacheWrite::along(2), [steps.take(past)?, new.clone(), steps.ints(&[old])?])?;
    steps.output(output, present.clone())?;
    match steps.optional(SOURCE_BEAMS)? {
        Some(sources) => {
            by_beams(steps, present.narrow(2, 0, old as usize)?, sources)?.concat(2, new)
        }
        None => present.narrow(2, 0, old as usize + new.shape()[2]),
    }
}

/// Each beam's old tokens, collected from the beams that it descends from.
fn by_beams<'s, 'a>(
    steps: &'s Steps<'a>,
    past: Term<'s, 'a>,
    sources: Term<'s, 'a>,
) -> Result<Term<'s, 'a>> {
    let [rows, heads, tokens, size] = lengths(&past, "past")?;
    let [batch, beams, _] = lengths(&sources, "cache_indirection")?;
    let past = shaped(past, "past", &[batch * beams, heads, tokens, size])?;
    let int = |value: usize| steps.ints(&[value as i64]);
    let firsts = int(0)?.then(&Consecutive(batch))?.times(int(beams)?)?.reshape(&[batch, 1, 1])?;
    let sources = sources.narrow(2, 0, tokens)?.cast(DType::Int64)?.plus(firsts)?;
    let places = sources.times(int(tokens)?)?.plus(int(0)?.then(&Consecutive(tokens))?)?;
    let by_token = past.permute(&[0, 2, 1, 3])?.reshape(&[rows * tokens, heads, size])?;
    by_token.gather(0, places.reshape(&[rows, tokens])?)?.permute(&[0, 2, 1, 3])
}

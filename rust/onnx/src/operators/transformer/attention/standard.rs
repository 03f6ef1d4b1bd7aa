//! The standard's `Attention`.

use tensorscope_base::{DType, Result, Scalar, ensure, error};
use tensorscope_ops::elementwise::BinaryOp;

use super::super::{join_heads, lengths, optional_count, shaped, split_heads};
use super::scores::{SCORES, ScoreOutput};
use super::visibility::{KeyReach, Start, Visibility};
use super::{AttentionInputs, AttentionRule, after_past, check_past, softcap};
use crate::framework::{Composite, Operator, Spec, Steps, Term, composed};

const MASK: usize = 3;
const PAST_KEY: usize = 4;
const PAST_VALUE: usize = 5;
const KEY_COUNTS: usize = 6;

struct Standard {
    /// The heads of a query with three axes, and of such a key and value.
    heads: Option<usize>,
    key_heads: Option<usize>,
    scale: Option<f64>,
    softcap: Option<f64>,
    reach: KeyReach,
    score_output: ScoreOutput,
}

pub fn standard(spec: &mut Spec) -> Result<Box<dyn Operator>> {
    check_past(spec, PAST_KEY)?;
    let has_both = spec.has_input(PAST_KEY) && spec.has_input(KEY_COUNTS);
    ensure!(!has_both, "it cannot have both a past and nonpad_kv_seqlen");
    let window = |name| {
        let size = spec.int(name)?.unwrap_or(-1);
        ensure!(size >= -1, "attribute {name} is {size}, not -1 or more");
        Ok((size >= 0).then_some(size))
    };
    let (back, ahead) = (window("left_window_size")?, window("right_window_size")?);
    let steps = [
        ScoreOutput::Scaled,
        ScoreOutput::Capped,
        ScoreOutput::Biased { hidden: f64::NEG_INFINITY },
        ScoreOutput::Weights,
    ];
    let score_output = steps.get(optional_count(spec, "qk_matmul_output_mode")?.unwrap_or(0));
    composed(Standard {
        heads: optional_count(spec, "q_num_heads")?,
        key_heads: optional_count(spec, "kv_num_heads")?,
        scale: spec.float("scale")?.map(f64::from),
        softcap: softcap(spec)?,
        reach: KeyReach {
            back,
            ahead: if spec.flag("is_causal", false)? { Some(0) } else { ahead },
        },
        score_output: *score_output
            .ok_or_else(|| error!("attribute qk_matmul_output_mode is over 3"))?,
    })
}

impl Composite for Standard {
    fn compose(&self, steps: &Steps) -> Result<()> {
        let is_flat = steps.input(0)?.shape().len() == 3;
        let operand = |index, name, heads: Option<usize>| match (is_flat, heads) {
            (true, Some(heads)) => split_heads(steps.take(index)?, name, heads),
            (true, None) => Err(error!("inputs of three axes need q_num_heads and kv_num_heads")),
            (false, _) => steps.take(index),
        };
        let (query, key) = (operand(0, "query", self.heads)?, operand(1, "key", self.key_heads)?);
        let ([batch, _, queries, _], [_, _, new, _]) =
            (lengths(&query, "query")?, lengths(&key, "key")?);
        let key = after_past(steps, PAST_KEY, key)?;
        let value = after_past(steps, PAST_VALUE, operand(2, "value", self.key_heads)?)?;
        steps.output(1, key.clone())?;
        steps.output(2, value.clone())?;

        let keys = key.shape()[2];
        let mut visibility =
            Visibility { start: Start::At(keys - new), reach: self.reach, ends: None };
        if let Some(counts) = steps.optional(KEY_COUNTS)? {
            let counts = shaped(counts, "nonpad_kv_seqlen", &[batch])?.cast(DType::Int64)?;
            let ends = counts.binary(BinaryOp::Minimum, steps.ints(&[keys as i64])?)?;
            let starts = ends.clone().minus(steps.ints(&[queries as i64])?)?;
            visibility.start = Start::Each { starts, latest: keys as i64 - queries as i64 };
            visibility.ends = Some(ends);
        }
        let attention = AttentionRule {
            scale: self.scale,
            softcap: self.softcap,
            bias: steps.optional(MASK)?.map(|it| lengthened(steps, it, keys)).transpose()?,
            sinks: None,
            visibility,
            score_output: steps.wants(SCORES).then_some(self.score_output),
        };
        let value = value.cast(query.dtype())?;
        let result = attention.apply(steps, AttentionInputs { query, key, value })?;
        steps.output(0, if is_flat { join_heads(result)? } else { result })
    }
}

/// A mask that ends early hides the remaining keys.
fn lengthened<'s, 'a>(
    steps: &'s Steps<'a>,
    mask: Term<'s, 'a>,
    keys: usize,
) -> Result<Term<'s, 'a>> {
    let mut rest = mask.shape();
    let Some(len) = rest.last_mut().filter(|len| **len < keys) else { return Ok(mask) };
    *len = keys - *len;
    let mask = if mask.dtype().is_integer() { mask.cast(DType::Float32)? } else { mask };
    let hidden = if mask.dtype() == DType::Bool { 0.0 } else { f64::NEG_INFINITY };
    let hidden = steps.full(Scalar::Float(hidden), mask.dtype(), &[])?;
    mask.concat(-1, hidden.broadcast_to(&rest)?)
}

//! Attention a step at a time, for the options that need the scores themselves.

use tensorscope_base::{DType, Result};
use tensorscope_ops::elementwise::BinaryOp;
use tensorscope_ops::nn::Activation;

use super::super::product::WideMatMul;
use super::super::{lengths, shaped};
use super::{AttentionInputs, AttentionRule, QueryBlock};
use crate::framework::{Steps, Term};
use crate::operators::dense::Softmax;
use crate::operators::reductions::Statistic;

/// The output that has the scores, in each operator that has one.
pub(super) const SCORES: usize = 3;

/// The step after which the scores are an output.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum ScoreOutput {
    Scaled,
    Capped,
    /// With this number for each key that is not visible.
    Biased {
        hidden: f64,
    },
    Weights,
}

impl<'s, 'a> AttentionRule<'s, 'a> {
    /// The result for a block, whose operands and mask these are.
    pub(super) fn by_scores(
        &self,
        steps: &'s Steps<'a>,
        AttentionInputs { query, key, value }: AttentionInputs<'s, 'a>,
        mask: Option<Term<'s, 'a>>,
        block: &QueryBlock,
    ) -> Result<Term<'s, 'a>> {
        let (dtype, [.., depth]) = (query.dtype(), lengths::<4>(&query, "query")?);
        let show = |step, scores: &Term<'s, 'a>| match self.score_output == Some(step) {
            true => steps.output(SCORES, scores.clone().cast(dtype)?),
            false => Ok(()),
        };
        let scale = self.scale.unwrap_or((depth.max(1) as f64).sqrt().recip());
        let mut scores = by_groups(steps, query, key.permute(&[0, 1, 3, 2])?)?.times(scale)?;
        show(ScoreOutput::Scaled, &scores)?;
        if let Some(cap) = self.softcap {
            scores = scores.times(cap.recip())?.activate(Activation::Tanh)?.times(cap)?;
        }
        show(ScoreOutput::Capped, &scores)?;
        let wide = scores.dtype();
        scores = match mask {
            Some(mask) if mask.dtype() == DType::Bool => mask.select(scores, f64::NEG_INFINITY)?,
            Some(mask) => scores.plus(mask.cast(wide)?)?,
            None => scores,
        };
        if let Some(step @ ScoreOutput::Biased { hidden }) = self.score_output {
            match self.visibility.mask(steps, block)? {
                Some(seen) => show(step, &seen.select(scores.clone(), hidden)?)?,
                None => show(step, &scores)?,
            }
        }
        let weights = self.weights(scores)?;
        show(ScoreOutput::Weights, &weights)?;
        by_groups(steps, weights, value)?.cast(dtype)
    }

    fn weights(&self, scores: Term<'s, 'a>) -> Result<Term<'s, 'a>> {
        let [batch, heads, queries, keys] = lengths(&scores, "scores")?;
        if let Some(sinks) = self.sinks.clone() {
            let sinks = shaped(sinks, "head_sink", &[heads])?.cast(scores.dtype())?;
            let column =
                sinks.reshape(&[heads, 1, 1])?.broadcast_to(&[batch, heads, queries, 1])?;
            return scores.concat(3, column)?.then(&Softmax::LAST_AXIS)?.narrow(3, 0, keys);
        }
        let peaks = scores.clone().reduce(Statistic::Max, &[3])?;
        let sees_any = peaks.binary(BinaryOp::NotEqual, f64::NEG_INFINITY)?;
        sees_any.select(scores.then(&Softmax::LAST_AXIS)?, 0.0)
    }
}

/// Each head on the left times the one that it shares on the right, which is read just once.
fn by_groups<'s, 'a>(
    steps: &'s Steps<'a>,
    left: Term<'s, 'a>,
    right: Term<'s, 'a>,
) -> Result<Term<'s, 'a>> {
    let [batch, heads, rows, depth] = lengths(&left, "query")?;
    let [_, groups, _, columns] = lengths(&right, "key")?;
    let stacked = left.reshape(&[batch, groups, heads / groups * rows, depth])?;
    steps.apply(&WideMatMul, [stacked, right])?.reshape(&[batch, heads, rows, columns])
}

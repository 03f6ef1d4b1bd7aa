//! Attention in all its forms, each of which arranges its inputs for one [`AttentionRule`].
//!
//! The product engine attends without ever holding the scores. A soft cap, a sink or an output of
//! scores takes the steps in [`scores`] instead. Either way, what grows with both the queries and
//! the keys is made for a block of queries at a time.

mod grouped;
mod multi_head;
mod padding;
mod projected;
mod scores;
mod standard;
mod visibility;

use std::ops::Range;

use tensorscope_base::{DType, Result, Scalar, ensure};
use tensorscope_core::Context;
use tensorscope_ops::elementwise::BinaryOp;
use tensorscope_ops::nn::{self, Causality};

pub(super) use self::grouped::grouped;
pub(super) use self::multi_head::multi_head;
pub(super) use self::projected::{projected, projected_bytes};
use self::scores::ScoreOutput;
pub(super) use self::standard::standard;
use self::visibility::{QueryBlock, Visibility};
use super::cache::CacheWrite;
use super::lengths;
use crate::framework::{Inputs, NodeCall, NodePlan, Operator, Spec, Steps, Term};
use crate::operators::dense::attention_terms;

/// The queries of a block, unless there would be more than [`MOST_BLOCKS`].
const BLOCK: usize = 128;
/// It bounds the steps of a forecast, whatever lengths a file claims.
const MOST_BLOCKS: usize = 256;

/// The query, key and value, each `[batch, heads, tokens, size]`.
#[derive(Clone)]
struct AttentionInputs<'s, 'a> {
    query: Term<'s, 'a>,
    key: Term<'s, 'a>,
    value: Term<'s, 'a>,
}

/// How queries attend. Consecutive query heads may share a key and value head.
#[derive(Default)]
struct AttentionRule<'s, 'a> {
    /// By default, the reciprocal root of a query's length.
    scale: Option<f64>,
    /// The bound that a hyperbolic tangent keeps the scores within.
    softcap: Option<f64>,
    /// It broadcasts to the scores. Floats are added, and booleans are true where a key counts.
    bias: Option<Term<'s, 'a>>,
    /// A score for each head that takes its share of the softmax, and has no value.
    sinks: Option<Term<'s, 'a>>,
    visibility: Visibility<'s, 'a>,
    /// The scores that are an output of the node.
    score_output: Option<ScoreOutput>,
}

impl<'s, 'a> AttentionRule<'s, 'a> {
    /// Gives `[batch, heads, queries, size]`, in which each query's heads lie side by side. A query
    /// that sees no key gets zeros.
    fn apply(
        mut self,
        steps: &'s Steps<'a>,
        operands: AttentionInputs<'s, 'a>,
    ) -> Result<Term<'s, 'a>> {
        let scores @ [batch, heads, queries, keys] = operands.scores_shape()?;
        let (dtype, width) = (operands.query.dtype(), operands.value.shape()[3]);
        self.bias = self.bias.take().map(|it| four_axes(it, dtype, scores)).transpose()?;
        if self.score_output.is_some() {
            return self.attend(steps, operands, &self.visibility.all(queries, keys));
        }
        let block = |rows| self.visibility.block(rows, keys, !self.needs_scores());
        let whole = block(0..queries);
        if queries <= BLOCK || !(self.needs_scores() || whole.varies_by_query) {
            return self.attend(steps, operands, &whole);
        }
        let mut result = steps.full(Scalar::Int(0), dtype, &[batch, queries, heads, width])?;
        let len = BLOCK.max(queries.div_ceil(MOST_BLOCKS));
        for start in (0..queries).step_by(len) {
            let part =
                self.attend(steps, operands.clone(), &block(start..queries.min(start + len)));
            let inputs = [result, part?.permute(&[0, 2, 1, 3])?, steps.ints(&[start as i64])?];
            result = steps.apply(&CacheWrite::along(1), inputs)?;
        }
        result.permute(&[0, 2, 1, 3])
    }

    fn needs_scores(&self) -> bool {
        self.softcap.is_some() || self.sinks.is_some() || self.score_output.is_some()
    }

    /// The result for one block.
    fn attend(
        &self,
        steps: &'s Steps<'a>,
        AttentionInputs { query, key, value }: AttentionInputs<'s, 'a>,
        block: &QueryBlock,
    ) -> Result<Term<'s, 'a>> {
        let (query, key) = (part(query, 2, &block.queries)?, part(key, 2, &block.keys)?);
        let value = part(value, 2, &block.keys)?;
        let mask = self.mask(steps, block)?;
        if self.needs_scores() {
            return self.by_scores(steps, AttentionInputs { query, key, value }, mask, block);
        }
        let causality = if block.is_causal { Causality::ToLastKey } else { Causality::None };
        let options = nn::Attention {
            scale: self.scale,
            causality,
            grouped: true,
            interleaves_heads: true,
            ..Default::default()
        };
        steps.apply(&Attend(options), [Some(query), Some(key), Some(value), mask])
    }

    /// The bias of a block, with all that its queries do not see hidden.
    fn mask(&self, steps: &'s Steps<'a>, block: &QueryBlock) -> Result<Option<Term<'s, 'a>>> {
        let cut = |bias: Term<'s, 'a>, axis: usize, range| match bias.shape()[axis] {
            1 => Ok(bias),
            _ => part(bias, axis, range),
        };
        let bias = self.bias.clone().map(|it| cut(cut(it, 2, &block.queries)?, 3, &block.keys));
        Ok(match (self.visibility.mask(steps, block)?, bias.transpose()?) {
            (Some(seen), Some(bias)) if bias.dtype() == DType::Bool => {
                Some(seen.binary(BinaryOp::LogicalAnd, bias)?)
            }
            (Some(seen), Some(bias)) => Some(seen.select(bias, f64::NEG_INFINITY)?),
            (seen, bias) => seen.or(bias),
        })
    }
}

impl AttentionInputs<'_, '_> {
    /// `[batch, heads, queries, keys]`, if the three suit each other.
    fn scores_shape(&self) -> Result<[usize; 4]> {
        let query @ [batch, heads, queries, depth] = lengths(&self.query, "query")?;
        let key @ [_, groups, keys, _] = lengths(&self.key, "key")?;
        let value @ [_, _, _, width] = lengths(&self.value, "value")?;
        let suits = key == [batch, groups, keys, depth]
            && value == [batch, groups, keys, width]
            && (1..=heads).contains(&groups)
            && heads.is_multiple_of(groups);
        ensure!(suits, "as heads, query {query:?}, key {key:?} and value {value:?} do not agree");
        let [dtype, key, value] = [&self.query, &self.key, &self.value].map(Term::dtype);
        let is_alike = dtype.is_float() && [key, value] == [dtype; 2];
        ensure!(is_alike, "its query, key and value are {dtype}, {key} and {value}");
        Ok([batch, heads, queries, keys])
    }
}

/// A bias with the rank of the scores, in a dtype that the engine takes beside `dtype`.
fn four_axes<'s, 'a>(bias: Term<'s, 'a>, dtype: DType, scores: [usize; 4]) -> Result<Term<'s, 'a>> {
    let (own, mut shape) = (bias.shape(), [1; 4]);
    let spreads = bias.layout().broadcast_to(&scores).is_ok();
    ensure!(spreads, "its mask or bias, {own:?}, does not broadcast to the scores, {scores:?}");
    shape[4 - own.len()..].copy_from_slice(&own);
    let is_taken = [DType::Bool, dtype].contains(&bias.dtype());
    if is_taken { bias } else { bias.cast(dtype.widened())? }.reshape(&shape)
}

/// A range of an axis. The whole of it takes no step.
fn part<'s, 'a>(term: Term<'s, 'a>, axis: usize, range: &Range<usize>) -> Result<Term<'s, 'a>> {
    if *range == (0..term.shape()[axis]) {
        return Ok(term);
    }
    term.narrow(axis, range.start, range.len())
}

/// A float attribute for which zero means that it is not there.
fn unless_zero(spec: &Spec, name: &str) -> Result<Option<f64>> {
    Ok(spec.float(name)?.filter(|&it| it != 0.0).map(f64::from))
}

fn softcap(spec: &Spec) -> Result<Option<f64>> {
    Ok(unless_zero(spec, "softcap")?.filter(|&it| it > 0.0))
}

/// Refuses a node that has a past for only its keys or only its values.
fn check_past(spec: &Spec, key: usize) -> Result<()> {
    let is_paired = spec.has_input(key) == spec.has_input(key + 1);
    ensure!(is_paired, "it must have both past_key and past_value, or neither");
    Ok(())
}

/// New tokens after those in an input, if that is there.
fn after_past<'s, 'a>(
    steps: &'s Steps<'a>,
    past: usize,
    new: Term<'s, 'a>,
) -> Result<Term<'s, 'a>> {
    if steps.has(past) { steps.take(past)?.concat(-2, new) } else { Ok(new) }
}

/// The engine's attention, on a query, a key, a value and an optional mask.
struct Attend(nn::Attention);

impl Operator for Attend {
    fn run(&self, ctx: &Context, call: &mut NodeCall) -> Result<()> {
        let operands = [call.input(0)?, call.input(1)?, call.input(2)?];
        call.output(self.0.apply(ctx, operands, call.optional(3)?)?)
    }

    fn plan(&self, ctx: &Context, plan: &mut NodePlan) -> Result<()> {
        let (dtype, shapes) = (plan.dtype(0)?, [plan.shape(0)?, plan.shape(1)?, plan.shape(2)?]);
        let (layout, scratch) =
            (self.0.layout(dtype, shapes)?, self.0.scratch(ctx, dtype, shapes)?);
        plan.terms(attention_terms(shapes[1]));
        plan.charge(scratch);
        plan.output_laid_out(dtype, layout)
    }

    fn takes_view(&self, _: usize) -> bool {
        true
    }
}

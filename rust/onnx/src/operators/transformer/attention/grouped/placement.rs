//! Where each item's queries lie among its tokens.

use tensorscope_base::{DType, Result, Scalar, ensure};
use tensorscope_core::Context;
use tensorscope_ops::elementwise::BinaryOp;

use super::super::part;
use super::super::visibility::{KeyReach, Start, Visibility};
use super::{LAST_POSITIONS, POSITIONS, QUERY_COUNTS, TOTAL};
use crate::framework::{Inputs, NodeCall, NodePlan, Operator, Steps, Term};
use crate::operators::transformer::cache::CacheWrite;
use crate::operators::transformer::lengths;
use crate::operators::transformer::rotary::Consecutive;

/// Where the queries of one call lie.
pub(super) struct QueryPlacement<'s, 'a> {
    pub queries: usize,
    /// The most tokens of any item, with the new ones.
    pub total: usize,
    pub starts: Term<'s, 'a>,
    pub ends: Term<'s, 'a>,
    /// Whether each item says how many of its queries are not padding.
    is_chunked: bool,
}

impl<'s, 'a> QueryPlacement<'s, 'a> {
    pub fn new(steps: &'s Steps<'a>, batch: usize, queries: usize) -> Result<Self> {
        let total = steps.input(TOTAL)?.read(|it| it.int(0))?;
        let suits = total > 0 && total as usize >= queries;
        ensure!(suits, "its total_sequence_length is {total}, and it has {queries} queries");
        let spans = Spans { batch, queries, total: total as usize };
        let inputs = [steps.optional(LAST_POSITIONS)?, steps.optional(QUERY_COUNTS)?];
        let [starts, ends] =
            steps.apply_for([true; 2], &spans, inputs)?.map(|it| it.expect("it is wanted"));
        Ok(Self { queries, total: spans.total, starts, ends, is_chunked: steps.has(QUERY_COUNTS) })
    }

    /// Whether the queries are the first tokens of every item.
    fn is_prompt(&self) -> bool {
        self.queries == self.total && !self.is_chunked
    }

    /// The rows of the rotary tables, as `[batch or 1, queries]`.
    pub fn positions(&self, steps: &'s Steps<'a>) -> Result<Term<'s, 'a>> {
        let counted = |starts: Term<'s, 'a>| starts.then(&Consecutive(self.queries));
        match steps.optional(POSITIONS)? {
            Some(given) if self.is_prompt() => {
                let all = given.layout().size();
                counted(given.reshape(&[all])?.narrow(0, 0, 1)?)
            }
            Some(given) => {
                lengths::<2>(&given, "position_ids")?;
                part(given, 1, &(0..self.queries))
            }
            // Padding may lie beyond the tables.
            None if self.is_chunked => counted(self.starts.clone())?
                .binary(BinaryOp::Minimum, steps.ints(&[self.total as i64 - 1])?),
            None => counted(self.starts.clone()),
        }
    }

    /// The past in an input with the new tokens, if there are any. A past with room keeps its size.
    pub fn present(
        &self,
        steps: &'s Steps<'a>,
        past: usize,
        new: Term<'s, 'a>,
    ) -> Result<Term<'s, 'a>> {
        let ([batch, heads, tokens, size], total) = (lengths(&new, "key")?, self.total);
        if !steps.has(past) {
            ensure!(self.is_prompt() && tokens == total, "it lacks the past of {total} tokens");
            return Ok(new);
        }
        let mut cache = steps.take(past)?;
        let [_, _, room, _] = lengths(&cache, "past")?;
        let is_appended = total > room && total - room == tokens;
        if is_appended {
            cache = cache.concat(2, new.clone())?;
        } else if total > room {
            ensure!(
                self.is_chunked,
                "a past of {room} and {tokens} new tokens do not make {total}"
            );
            let zero = steps.full(Scalar::Int(0), cache.dtype(), &[])?;
            cache = cache.concat(2, zero.broadcast_to(&[batch, heads, total - room, size])?)?;
        }
        if tokens == 0 {
            return Ok(cache);
        }
        let write = CacheWrite { clears_to: Some(total), is_appended, ..CacheWrite::along(2) };
        let ends = self.is_chunked.then(|| self.ends.clone());
        steps.apply(&write, [Some(cache), Some(new), Some(self.starts.clone()), ends])
    }

    pub fn visibility(self, reach: KeyReach) -> Visibility<'s, 'a> {
        let latest = if self.is_chunked { self.total } else { self.total - self.queries } as i64;
        let start = if self.is_prompt() {
            Start::At(0)
        } else {
            Start::Each { starts: self.starts, latest }
        };
        Visibility { start, reach, ends: Some(self.ends) }
    }
}

/// Gives the position of each item's first query, and its number of tokens, as `int64` vectors.
///
/// Input 0 has the position of each item's last token. The optional input 1 has how many of its
/// queries are not padding.
struct Spans {
    batch: usize,
    queries: usize,
    /// The most tokens of any item.
    total: usize,
}

impl Spans {
    fn check(&self, inputs: &dyn Inputs) -> Result<()> {
        for (index, name) in [(0, "seqlens_k"), (1, "query_seqlens")] {
            if index == 0 || inputs.has(index) {
                let (dtype, layout, batch) =
                    (inputs.dtype(index)?, inputs.layout(index)?, self.batch);
                let suits = dtype == DType::Int32 && layout.size() == batch;
                ensure!(suits, "its {name} must be int32[{batch}], not {dtype}{:?}", layout.shape);
            }
        }
        Ok(())
    }
}

impl Operator for Spans {
    fn run(&self, ctx: &Context, call: &mut NodeCall) -> Result<()> {
        self.check(call)?;
        let read = |index| call.optional(index).map(|it| it.and_then(|it| it.as_slice::<i32>()));
        let (lasts, counts) = (read(0)?.unwrap_or_default(), read(1)?);
        let vector = || ctx.uninit(DType::Int64, &[self.batch]);
        let (mut starts, mut ends, progress) = (vector()?, vector()?, ctx.progress());
        let (queries, total) = (self.queries as i64, self.total as i64);
        // Padding follows the tokens of a prompt, and there is none among later queries.
        let least = if counts.is_some() || queries == total { 1 } else { queries };
        for (item, &last) in lasts.iter().enumerate() {
            progress.advance(1)?;
            let end = i64::from(last) + 1;
            let fits = (least..=total).contains(&end);
            ensure!(fits, "its seqlens_k has {last}, outside {} to {}", least - 1, total - 1);
            let most = queries.min(end);
            let count = counts.map_or(most, |counts| counts[item].into());
            ensure!(
                (0..=most).contains(&count),
                "its query_seqlens has {count}, outside 0 to {most}"
            );
            (starts.fresh()[item], ends.fresh()[item]) = (end - count, end);
        }
        call.output(starts)?;
        call.output(ends)
    }

    fn plan(&self, _: &Context, plan: &mut NodePlan) -> Result<()> {
        self.check(plan)?;
        (0..2).try_for_each(|_| plan.output(DType::Int64, &[self.batch]))
    }
}

//! Which keys a query sees, by their positions alone.

use std::iter::zip;
use std::ops::Range;

use tensorscope_base::{DType, Result};
use tensorscope_core::Context;

use super::super::cache::places;
use crate::framework::{Inputs, NodeCall, NodePlan, Operator, Steps, Term};

/// The position of the first query among the keys. Each later query is one further.
pub(super) enum Start<'s, 'a> {
    At(usize),
    /// It is in an `int64` vector with an element for each item, and is at most `latest`.
    Each {
        starts: Term<'s, 'a>,
        latest: i64,
    },
}

impl Default for Start<'_, '_> {
    fn default() -> Self {
        Self::At(0)
    }
}

/// How many keys a query sees on each side of its position. No number is no limit.
#[derive(Clone, Copy, Default)]
pub(super) struct KeyReach {
    /// With -1, a query does not see even its own position.
    pub back: Option<i64>,
    pub ahead: Option<i64>,
}

impl KeyReach {
    pub fn causal_if(is_causal: bool) -> Self {
        Self { back: None, ahead: is_causal.then_some(0) }
    }

    /// The keys that some query from the first position to the last sees, among `keys`.
    fn keys(self, [first, last]: [i64; 2], keys: &Range<usize>) -> Range<usize> {
        let within = |place: i64| place.clamp(keys.start as i64, keys.end as i64) as usize;
        let past = last.saturating_add(1);
        let end = self.ahead.map_or(keys.end, |it| within(past.saturating_add(it)));
        self.back.map_or(keys.start, |it| within(first.saturating_sub(it))).min(end)..end
    }
}

#[derive(Default)]
pub(super) struct Visibility<'s, 'a> {
    pub start: Start<'s, 'a>,
    pub reach: KeyReach,
    /// How many keys each item has before its padding, as an `int64` vector.
    pub ends: Option<Term<'s, 'a>>,
}

/// Some queries, and all the keys that they may see. It follows from shapes, so it can be
/// forecast.
pub(super) struct QueryBlock {
    pub queries: Range<usize>,
    pub keys: Range<usize>,
    /// Whether the engine is to hide one key more from each query than from the next.
    pub is_causal: bool,
    /// Whether a mask must have a row for each query.
    pub varies_by_query: bool,
}

impl<'s, 'a> Visibility<'s, 'a> {
    /// The block that leaves nothing out.
    pub fn all(&self, queries: usize, keys: usize) -> QueryBlock {
        let varies_by_query = self.reach.back.or(self.reach.ahead).is_some();
        QueryBlock { queries: 0..queries, keys: 0..keys, is_causal: false, varies_by_query }
    }

    /// The block of some queries, for the engine or not.
    pub fn block(&self, queries: Range<usize>, keys: usize, is_for_engine: bool) -> QueryBlock {
        let (earliest, latest) = match self.start {
            Start::At(start) => (start as i64, start as i64),
            Start::Each { latest, .. } => (i64::MIN, latest),
        };
        let first = earliest.saturating_add(queries.start as i64);
        let last = latest.saturating_add(queries.end as i64 - 1);
        let keys = self.reach.keys([first, last], &(0..keys));
        let is_causal = is_for_engine && self.reach.ahead == Some(0) && last == keys.end as i64 - 1;
        let hides_start = self.reach.keys([last, last], &keys).start > keys.start;
        let hides_end = self.reach.keys([first, first], &keys).end < keys.end;
        let varies_by_query = hides_start || (hides_end && !(is_causal && earliest == latest));
        QueryBlock { queries, keys, is_causal, varies_by_query }
    }

    /// `bool[batch or 1, 1, queries or 1, keys]`, unless the block itself says all.
    pub fn mask(&self, steps: &'s Steps<'a>, block: &QueryBlock) -> Result<Option<Term<'s, 'a>>> {
        let QueryBlock { queries, keys, varies_by_query, .. } = block;
        if !varies_by_query && self.ends.is_none() {
            return Ok(None);
        }
        let (reach, rows) =
            if *varies_by_query { (self.reach, queries.len()) } else { (KeyReach::default(), 1) };
        let (start, starts) = match &self.start {
            Start::At(start) => (*start, None),
            Start::Each { starts, .. } => (0, Some(starts.clone())),
        };
        let first = (start as i64).saturating_add(queries.start as i64);
        let band = VisibilityMask { first, rows, keys: keys.clone(), reach };
        steps.apply(&band, [starts, self.ends.clone()]).map(Some)
    }
}

/// Makes the mask of a [`Visibility`], whose starts and ends are its optional inputs.
struct VisibilityMask {
    /// The position of the first row, beyond its item's start.
    first: i64,
    rows: usize,
    keys: Range<usize>,
    reach: KeyReach,
}

impl VisibilityMask {
    fn shape(&self, inputs: &dyn Inputs) -> Result<[usize; 4]> {
        let given = (0..2).find(|&index| inputs.has(index));
        let batch = given.map_or(Ok(1), |index| inputs.layout(index).map(|it| it.size()))?;
        Ok([batch, 1, self.rows, self.keys.len()])
    }
}

impl Operator for VisibilityMask {
    fn run(&self, ctx: &Context, call: &mut NodeCall) -> Result<()> {
        let mut mask = ctx.zeros(DType::Bool, &self.shape(call)?)?;
        let (starts, ends, progress) = (places(call, 0)?, places(call, 1)?, ctx.progress());
        for (number, row) in zip(0.., mask.fresh_bytes().chunks_mut(self.keys.len().max(1))) {
            let (item, query) = (number / self.rows, (number % self.rows) as i64);
            let start = starts.get(item).map_or(self.first, |it| it.saturating_add(self.first));
            let seen = self.reach.keys([start.saturating_add(query); 2], &self.keys);
            let end = ends.get(item).map_or(seen.end, |&it| seen.end.min(it.max(0) as usize));
            progress.advance(row.len())?;
            row[seen.start - self.keys.start..end.max(seen.start) - self.keys.start].fill(1);
        }
        call.output(mask)
    }

    fn plan(&self, _: &Context, plan: &mut NodePlan) -> Result<()> {
        plan.output(DType::Bool, &self.shape(plan)?)
    }
}

//! A cache that keeps only the latest tokens, from its first row on.
//!
//! When it is full, it drops at once as many of the oldest as leave room for the window. So the
//! number of an item's tokens decides how many have been dropped.

use tensorscope_base::{Result, ensure};
use tensorscope_ops::elementwise::BinaryOp;

use super::super::visibility::{KeyReach, Start, Visibility};
use super::PAST_KEY;
use super::placement::QueryPlacement;
use crate::framework::{Steps, Term};
use crate::operators::transformer::cache::{CacheRead, CacheWrite};
use crate::operators::transformer::lengths;

/// One call's places among the rows of the past and the new tokens. Each term has one for each
/// item.
pub(super) struct CacheWindow<'s, 'a> {
    capacity: usize,
    queries: usize,
    /// The position of the token in the first row.
    origins: Term<'s, 'a>,
    starts: Term<'s, 'a>,
    ends: Term<'s, 'a>,
    /// The first row that is kept afterwards.
    kept: Term<'s, 'a>,
}

impl<'s, 'a> CacheWindow<'s, 'a> {
    pub fn new(
        steps: &'s Steps<'a>,
        placement: &QueryPlacement<'s, 'a>,
        size: usize,
    ) -> Result<Self> {
        let [_, _, capacity, _] = lengths(&steps.input(PAST_KEY)?, "past")?;
        ensure!(size <= capacity, "its cache of {capacity} cannot hold its window of {size}");
        let int = |value: usize| steps.ints(&[value as i64]);
        let at_once = capacity - size + 1;
        let dropped = |tokens: &Term<'s, 'a>| {
            let excess = tokens.clone().minus(int(size)?)?.binary(BinaryOp::Maximum, int(0)?)?;
            excess.over(int(at_once)?)?.times(int(at_once)?)
        };
        let origins = dropped(&placement.starts)?;
        Ok(Self {
            capacity,
            queries: placement.queries,
            starts: placement.starts.clone().minus(origins.clone())?,
            ends: placement.ends.clone().minus(origins.clone())?,
            kept: dropped(&placement.ends)?.minus(origins.clone())?,
            origins,
        })
    }

    /// The next cache, and the tokens to attend to: the past in an input with the new ones.
    pub fn advance(
        &self,
        steps: &'s Steps<'a>,
        past: usize,
        new: Term<'s, 'a>,
    ) -> Result<[Term<'s, 'a>; 2]> {
        let (cache, rows) = (steps.input(past)?.concat(2, new.clone())?, self.rows());
        ensure!(cache.shape()[2] == rows, "a sliding cache needs a new key for each query");
        let write = CacheWrite { clears_to: Some(rows), ..CacheWrite::along(2) };
        let all = steps.apply(&write, [cache, new, self.starts.clone(), self.ends.clone()])?;
        let read = CacheRead { axis: 2, len: self.capacity };
        Ok([steps.apply(&read, [all.clone(), self.kept.clone()])?, all])
    }

    /// The columns of a bias that are for the tokens which are attended to.
    pub fn columns(&self, steps: &'s Steps<'a>, bias: Term<'s, 'a>) -> Result<Term<'s, 'a>> {
        let [_, heads, queries, total] = lengths(&bias, "attention_bias")?;
        let each = bias.broadcast_to(&[self.origins.shape()[0], heads, queries, total])?;
        steps.apply(&CacheRead { axis: 3, len: self.rows() }, [each, self.origins.clone()])
    }

    pub fn visibility(self, reach: KeyReach) -> Visibility<'s, 'a> {
        let start = Start::Each { starts: self.starts, latest: self.capacity as i64 };
        Visibility { start, reach, ends: Some(self.ends) }
    }

    fn rows(&self) -> usize {
        self.capacity + self.queries
    }
}

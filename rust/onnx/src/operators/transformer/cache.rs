//! Writing tokens into a cache and reading them, at a place of its own for each item of the batch.

use std::sync::Arc;

use tensorscope_base::{DType, Result, Scalar, bail, ensure};
use tensorscope_core::{Context, Dims, Tensor, shape};
use tensorscope_ops::movement;

use crate::framework::{Inputs, NodeCall, NodePlan, Operator, Spec, built};
use crate::{Value, ValueKind};

/// Input 0, with input 1 written into it. It writes in place if nothing else reads the cache.
///
/// Input 2 has where to start, which is otherwise zero, and input 3 where to end, if that may be
/// early. Both are `int64` vectors, with one element or one for each item.
#[derive(Clone, Copy)]
pub(super) struct CacheWrite {
    pub axis: i64,
    /// Whether the start of the cache follows its end.
    pub wraps: bool,
    /// What follows the new tokens is zeroed up to here, or all of it in a cache that is copied.
    pub clears_to: Option<usize>,
    /// Whether `Concat` has just made the cache, with input 1 at its end.
    pub is_appended: bool,
}

const UPDATE: usize = 1;
const STARTS: usize = 2;
const ENDS: usize = 3;

pub(super) fn tensor_scatter(spec: &mut Spec) -> Result<Box<dyn Operator>> {
    let wraps = spec.choice("mode", &[("linear", false), ("circular", true)])?;
    built(CacheWrite { wraps, ..CacheWrite::along(spec.int("axis")?.unwrap_or(-2)) })
}

impl CacheWrite {
    pub fn along(axis: i64) -> Self {
        Self { axis, wraps: false, clears_to: None, is_appended: false }
    }

    /// Gives the axis.
    fn check(&self, inputs: &dyn Inputs) -> Result<usize> {
        let (dtype, other) = (inputs.dtype(0)?, inputs.dtype(UPDATE)?);
        ensure!(other == dtype, "its inputs differ in dtype: {dtype} and {other}");
        let (cache, update) = (inputs.shape(0)?, inputs.shape(UPDATE)?);
        let axis = shape::axis(self.axis, cache.len())?;
        ensure!(axis > 0, "it cannot write along the axis of the batch");
        let fits = |it: usize| update[it] == cache[it] || (it == axis && update[it] < cache[it]);
        let suits = update.len() == cache.len() && (0..cache.len()).all(fits);
        ensure!(suits, "it cannot write {update:?} along axis {axis} of {cache:?}");
        for index in [STARTS, ENDS].into_iter().filter(|&index| inputs.has(index)) {
            let (dtype, shape) = (inputs.dtype(index)?, inputs.shape(index)?);
            let suits = dtype == DType::Int64 && (shape == [1] || shape == [cache[0]]);
            ensure!(suits, "input {index} must be int64[{}], not {dtype}{shape:?}", cache[0]);
        }
        Ok(axis)
    }

    /// Whether the new tokens are already where they belong.
    fn is_done(&self, call: &NodeCall, axis: usize) -> Result<bool> {
        let end = call.shape(0)?[axis] as i64;
        let start = end - call.shape(UPDATE)?[axis] as i64;
        let are_all =
            |index, place| places(call, index).map(|all| all.iter().all(|&it| it == place));
        Ok(self.is_appended && are_all(STARTS, start)? && are_all(ENDS, end)?)
    }

    fn write(
        &self,
        ctx: &Context,
        call: &NodeCall,
        cache: &Tensor,
        clears_to: usize,
    ) -> Result<()> {
        let (axis, update) = (shape::axis(self.axis, cache.rank())?, call.input(UPDATE)?);
        let (room, tokens) = (cache.shape()[axis], update.shape()[axis]);
        let (starts, ends) = (places(call, STARTS)?, places(call, ENDS)?);
        let parts = starts.len().max(ends.len()).max(1);
        let items = cache.shape()[0] / parts;
        for part in 0..parts {
            ctx.check_stop()?;
            let own = |all: &[i64]| all.get(part).or(all.first()).copied();
            let given = own(starts).unwrap_or(0);
            let len = own(ends).map_or(tokens, |end| end.saturating_sub(given).max(0) as usize);
            let len = len.min(tokens);
            let start = match usize::try_from(given) {
                Ok(start) if self.wraps => start % room,
                Ok(start) if start <= room - len => start,
                _ => bail!("it cannot write {len} tokens from {given} in a cache of {room}"),
            };
            let cache = cache.narrow(0, part * items, items)?;
            let update = update.narrow(0, part * items, items)?;
            let first = len.min(room - start);
            for (to, from, len) in [(start, 0, first), (0, first, len - first)] {
                let source = update.narrow(axis, from, len)?;
                movement::assign(ctx, &cache.narrow(axis, to, len)?, &source)?;
            }
            if let Some(stale @ 1..) = clears_to.min(room).checked_sub(start + len) {
                movement::fill(ctx, &cache.narrow(axis, start + len, stale)?, Scalar::Int(0))?;
            }
        }
        Ok(())
    }
}

/// The elements of an `int64` input that is no view. There are none if it is left out.
pub(super) fn places(inputs: &dyn Inputs, index: usize) -> Result<&[i64]> {
    Ok(inputs.optional(index)?.and_then(Tensor::as_slice).unwrap_or_default())
}

impl Operator for CacheWrite {
    fn run(&self, ctx: &Context, call: &mut NodeCall) -> Result<()> {
        let is_done = self.is_done(call, self.check(call)?)?;
        let value = call.take(0)?;
        let cache = value.tensor().expect("it was checked");
        let is_given_up = matches!(value, Value::Growable(_)) && cache.is_writable();
        let is_own =
            cache.is_exclusive() || (is_given_up && Arc::strong_count(cache.storage()) == 1);
        if is_done || cache.size() == 0 {
            return call.output(value);
        }
        if is_own {
            self.write(ctx, call, cache, self.clears_to.unwrap_or(0))?;
            return call.output(value);
        }
        let copy = movement::copy(ctx, cache)?;
        self.write(ctx, call, &copy, self.clears_to.map_or(0, |_| usize::MAX))?;
        call.output(copy)
    }

    fn plan(&self, _: &Context, plan: &mut NodePlan) -> Result<()> {
        self.check(plan)?;
        // `Concat` forecasts a move. If it grows in place instead, that pays for any copy here.
        let has_grown = self.is_appended && plan.kind(0)? == ValueKind::Growable;
        if has_grown || plan.layout(0)?.size() == 0 { plan.pass_changed(0) } else { plan.reuse(0) }
    }

    fn takes_view(&self, index: usize) -> bool {
        index <= UPDATE
    }
}

/// So many elements along an axis of input 0, from each item's place in input 1. Zeros follow the
/// end of the input.
pub(super) struct CacheRead {
    pub axis: usize,
    pub len: usize,
}

impl CacheRead {
    fn shape(&self, inputs: &dyn Inputs) -> Result<Dims> {
        let mut shape = Dims::from_slice(inputs.shape(0)?);
        ensure!(inputs.shape(1)? == &shape[..1], "{shape:?} does not suit the batch");
        shape[self.axis] = self.len;
        Ok(shape)
    }
}

impl Operator for CacheRead {
    fn run(&self, ctx: &Context, call: &mut NodeCall) -> Result<()> {
        let (source, axis) = (call.input(0)?, self.axis);
        let (result, all) = (ctx.zeros(source.dtype(), &self.shape(call)?)?, source.shape()[axis]);
        for (item, &start) in places(call, 1)?.iter().enumerate() {
            ctx.check_stop()?;
            let start = (start as usize).min(all);
            let len = self.len.min(all - start);
            let part = |it: &Tensor, start| it.narrow(0, item, 1)?.narrow(axis, start, len);
            movement::assign(ctx, &part(&result, 0)?, &part(source, start)?)?;
        }
        call.output(result)
    }

    fn plan(&self, _: &Context, plan: &mut NodePlan) -> Result<()> {
        plan.output(plan.dtype(0)?, &self.shape(plan)?)
    }

    fn takes_view(&self, index: usize) -> bool {
        index == 0
    }
}

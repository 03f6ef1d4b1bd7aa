//! The distinct elements of a tensor, ascending. No NaN equals another, and the two zeros are one
//! value, whose sign is that of the first.

use std::iter::zip;
use std::ops::Range;

use tensorscope_base::{DType, Element, Result, with_element};
use tensorscope_core::{Context, Tensor};
use tensorscope_kernels::order::Order;

use super::rows::{TASK_ELEMENTS, take_from_rows};
use super::search::elements;
use super::sort::{argsort_rows, sort};
use crate::views::flatten;

/// The distinct values.
pub fn unique_values(ctx: &Context, x: &Tensor) -> Result<Tensor> {
    Runs::by_sorting(ctx, x)?.values(ctx)
}

/// The distinct values, and how often each occurs.
pub fn unique_counts(ctx: &Context, x: &Tensor) -> Result<[Tensor; 2]> {
    let runs = Runs::by_sorting(ctx, x)?;
    Ok([runs.values(ctx)?, runs.counts(ctx)?])
}

/// The distinct values and, in the shape of `x`, which of them each element is.
pub fn unique_inverse(ctx: &Context, x: &Tensor) -> Result<[Tensor; 2]> {
    let (runs, order) = Runs::with_order(ctx, x)?;
    Ok([runs.values(ctx)?, runs.inverse(ctx, &order, x.shape())?])
}

/// The distinct values, the row-major index at which each first occurs, the inverse indices of
/// [`unique_inverse`], and the counts.
pub fn unique_all(ctx: &Context, x: &Tensor) -> Result<[Tensor; 4]> {
    let (runs, order) = Runs::with_order(ctx, x)?;
    let firsts = take_from_rows(ctx, &order, &runs.starts)?;
    Ok([runs.values(ctx)?, firsts, runs.inverse(ctx, &order, x.shape())?, runs.counts(ctx)?])
}

/// Sorted elements, and the index at which each run of equal ones starts.
struct Runs {
    sorted: Tensor,
    starts: Tensor,
}

impl Runs {
    fn by_sorting(ctx: &Context, x: &Tensor) -> Result<Self> {
        Self::new(ctx, sort(ctx, &flatten(ctx, x)?, 0, false)?)
    }

    /// Also gives the row-major index of each sorted element.
    fn with_order(ctx: &Context, x: &Tensor) -> Result<(Self, Tensor)> {
        let flat = flatten(ctx, x)?;
        let order = argsort_rows(ctx, &flat, Order::Ascending, flat.size())?;
        Ok((Self::new(ctx, take_from_rows(ctx, &flat, &order)?)?, order))
    }

    fn new(ctx: &Context, sorted: Tensor) -> Result<Self> {
        let starts = with_element!(sorted.dtype(), T => run_starts::<T>(ctx, elements(&sorted)))?;
        Ok(Self { sorted, starts })
    }

    fn values(&self, ctx: &Context) -> Result<Tensor> {
        take_from_rows(ctx, &self.sorted, &self.starts)
    }

    fn counts(&self, ctx: &Context) -> Result<Tensor> {
        let mut counts = ctx.uninit(DType::Int64, self.starts.shape())?;
        let (starts, len) = (elements::<i64>(&self.starts), self.sorted.size() as i64);
        ctx.for_each_chunk(counts.fresh::<i64>(), 16 * TASK_ELEMENTS, |first, counts| {
            let mut end = starts.get(first + counts.len()).copied().unwrap_or(len);
            for (count, &start) in counts.iter_mut().zip(&starts[first..]).rev() {
                (*count, end) = (end - start, start);
            }
        })?;
        Ok(counts)
    }

    fn inverse(&self, ctx: &Context, order: &Tensor, shape: &[usize]) -> Result<Tensor> {
        let mut inverse = ctx.uninit(DType::Int64, shape)?;
        let (slots, starts) = (inverse.fresh::<i64>(), elements::<i64>(&self.starts));
        let (order, mut run) = (elements::<i64>(order), 0);
        for step in ctx.progress().steps(order.len()) {
            for place in step? {
                run += usize::from(starts.get(run + 1) == Some(&(place as i64)));
                slots[order[place] as usize] = run as i64;
            }
        }
        Ok(inverse)
    }
}

fn run_starts<T: Element>(ctx: &Context, sorted: &[T]) -> Result<Tensor> {
    let (progress, neighbours) = (ctx.progress(), sorted.len().saturating_sub(1));
    let changes = |step: Range<usize>| {
        zip(&sorted[step.clone()], &sorted[step.start + 1..]).map(|(left, right)| left != right)
    };
    let mut count = usize::from(!sorted.is_empty());
    for step in progress.steps(neighbours) {
        count += changes(step?).map(usize::from).sum::<usize>();
    }
    let mut starts = ctx.uninit(DType::Int64, &[count])?;
    if let [first, rest @ ..] = starts.fresh::<i64>() {
        *first = 0;
        // Every index is written, and only those that start a run are kept, so nothing branches.
        let mut found = 0;
        for step in progress.steps(neighbours) {
            let step = step?;
            for (index, changed) in (step.start as i64 + 1..).zip(changes(step)) {
                let Some(slot) = rest.get_mut(found) else { break };
                *slot = index;
                found += usize::from(changed);
            }
        }
    }
    Ok(starts)
}

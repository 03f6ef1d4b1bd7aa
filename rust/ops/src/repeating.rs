//! Copies that repeat or rotate a tensor's elements.

use std::iter::{self, zip};

use tensorscope_base::{DType, Result, bail, ensure};
use tensorscope_core::{Context, Dims, Layout, Tensor, shape};

use crate::indexing::{self, along_or_flat};
use crate::{movement, views};

/// Repeats the whole tensor along each axis. The shorter of the shape and `repetitions` is taken
/// to start with ones.
pub fn tile(ctx: &Context, x: &Tensor, repetitions: &[i64]) -> Result<Tensor> {
    shape::check_rank(repetitions.len())?;
    ensure!(
        repetitions.iter().all(|&it| it >= 0),
        "the repetitions {repetitions:?} include a negative one"
    );
    let rank = x.rank().max(repetitions.len());
    let axes = iter::repeat_n((1, 0), rank - x.rank()).chain(x.layout().axes());
    let counts = iter::repeat_n(1, rank - repetitions.len())
        .chain(repetitions.iter().map(|&it| it as usize));
    copy_pairs(ctx, x, zip(counts, axes).map(|(count, axis)| [(count, 0), axis]))
}

/// Repeats each element `count` times along an axis, or along all the elements if there is none.
pub fn repeat(ctx: &Context, x: &Tensor, count: i64, axis: Option<i64>) -> Result<Tensor> {
    ensure!(count >= 0, "the count is negative: {count}");
    let (x, axis) = along_or_flat(ctx, x, axis)?;
    let copies = |other| if other == axis { count as usize } else { 1 };
    copy_pairs(ctx, &x, x.layout().axes().enumerate().map(|(other, it)| [it, (copies(other), 0)]))
}

/// A copy of `x` whose every axis runs through a pair of axes, each a length and a stride.
fn copy_pairs(
    ctx: &Context,
    x: &Tensor,
    pairs: impl Iterator<Item = [(usize, isize); 2]> + Clone,
) -> Result<Tensor> {
    let shape: Dims =
        pairs.clone().map(|[(outer, _), (inner, _)]| outer.saturating_mul(inner)).collect();
    let result = ctx.uninit(x.dtype(), &shape)?;
    if result.size() > 0 {
        // Without its axes of length 1, a layout whose size fits 63 bits is within the rank limit.
        let source = Layout::from_axes(pairs.flatten().filter(|&(len, _)| len > 1), x.offset());
        movement::assign(
            &ctx.for_temporaries(),
            &result.with_layout(Layout::row_major(&source.shape))?,
            &x.with_layout(source)?,
        )?;
    }
    Ok(result)
}

/// Like [`repeat`], with a count for each position along the axis, or one for all.
pub fn repeat_each(
    ctx: &Context,
    x: &Tensor,
    counts: &Tensor,
    axis: Option<i64>,
) -> Result<Tensor> {
    ensure!(
        !counts.dtype().is_inexact() && counts.rank() <= 1,
        "the counts, {counts}, must be a vector of integers"
    );
    let (x, axis) = along_or_flat(ctx, x, axis)?;
    let counts = movement::astype(ctx, &counts.broadcast_to(&[x.shape()[axis]])?, DType::Int64)?;
    let (mut total, progress) = (0usize, ctx.progress());
    for &count in counts.data::<i64>() {
        progress.advance(1)?;
        ensure!(count >= 0, "a count is negative: {count}");
        total = total.saturating_add(count as usize);
    }
    let mut sources = ctx.uninit(DType::Int64, &[total])?;
    let mut rest = sources.fresh::<i64>();
    for (position, &count) in counts.data::<i64>().iter().enumerate() {
        progress.advance(1)?;
        for step in progress.steps(count as usize) {
            rest.split_off_mut(..step?.len()).expect("the counts add up").fill(position as i64);
        }
    }
    indexing::take(ctx, &x, &sources, axis as i64)
}

/// Rotates along each axis by its shift; either list may have one entry for all. With no axes, it
/// rotates all the elements in row-major order.
pub fn roll(ctx: &Context, x: &Tensor, shifts: &[i64], axes: Option<&[i32]>) -> Result<Tensor> {
    let Some(axes) = axes else {
        let rolled = roll(ctx, &views::flatten(ctx, x)?, shifts, Some(&[0]))?;
        return views::reshape_to(ctx, &rolled, x.shape());
    };
    let Ok(pairs) = shape::broadcast(&[shifts.len()], &[axes.len()]) else {
        bail!("{} shifts do not match {} axes", shifts.len(), axes.len());
    };
    let mut totals = Dims::from_elem(0, x.rank());
    for (&shift, &axis) in zip(shifts.iter().cycle(), axes.iter().cycle()).take(pairs[0]) {
        let axis = shape::axis(axis.into(), x.rank())?;
        let len = x.shape()[axis].max(1);
        totals[axis] = (totals[axis] + shift.rem_euclid(len as i64) as usize) % len;
    }
    let (ctx, mut rolled) = (&ctx.for_temporaries(), None);
    for (axis, shift) in totals.into_iter().enumerate().filter(|&(_, shift)| shift > 0) {
        let (source, target) = (rolled.as_ref().unwrap_or(x), ctx.uninit(x.dtype(), x.shape())?);
        let rest = x.shape()[axis] - shift;
        movement::assign(ctx, &target.narrow(axis, shift, rest)?, &source.narrow(axis, 0, rest)?)?;
        movement::assign(ctx, &target.narrow(axis, 0, shift)?, &source.narrow(axis, rest, shift)?)?;
        rolled = Some(target);
    }
    rolled.map_or_else(|| movement::copy(ctx, x), Ok)
}

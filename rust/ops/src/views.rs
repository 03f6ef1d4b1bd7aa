//! Ops that rearrange axes and share the elements.

use std::borrow::Cow;

use tensorscope_base::{Result, bail, ensure};
use tensorscope_core::{Context, Dims, Layout, Tensor, shape};

use crate::movement;

/// The same elements in row-major order under other lengths, one of which may be -1. It is a view
/// if strides can express it, and a copy otherwise.
pub fn reshape(ctx: &Context, x: &Tensor, lengths: &[i64]) -> Result<Tensor> {
    reshape_to(ctx, x, &resolve_lengths(x, lengths)?)
}

/// [`reshape`] to a shape that is known to have the right size.
pub fn reshape_to(ctx: &Context, x: &Tensor, shape: &[usize]) -> Result<Tensor> {
    shape::byte_size(x.dtype(), shape)?;
    match x.layout().reshaped(shape) {
        Some(layout) => x.with_layout(layout),
        None => movement::copy(ctx, x)?.with_layout(Layout::row_major(shape)),
    }
}

/// All the elements along one axis.
pub fn flatten(ctx: &Context, x: &Tensor) -> Result<Tensor> {
    reshape_to(ctx, x, &[x.size()])
}

fn resolve_lengths(x: &Tensor, lengths: &[i64]) -> Result<Dims> {
    shape::check_rank(lengths.len())?;
    let unknown = lengths.iter().position(|&len| len == -1);
    let mut shape = Dims::new();
    for (axis, &len) in lengths.iter().enumerate() {
        ensure!(
            len >= 0 || Some(axis) == unknown,
            "only one length of {lengths:?} may be negative, and it must be -1"
        );
        shape.push(len.unsigned_abs() as usize);
    }
    let known = shape::byte_size(x.dtype(), &shape)? / x.dtype().size();
    match unknown {
        None if known == x.size() => {}
        Some(axis) if known > 0 && x.size().is_multiple_of(known) => shape[axis] = x.size() / known,
        _ => bail!("cannot reshape {:?}, of {} elements, to {lengths:?}", x.shape(), x.size()),
    }
    Ok(shape)
}

/// Reverses the order of the axes.
pub fn transpose(x: &Tensor) -> Result<Tensor> {
    x.with_layout(Layout::from_axes(x.layout().axes().rev(), x.offset()))
}

/// Puts axis `axes[i]` in place `i`.
pub fn permute_dims(x: &Tensor, axes: &[i32]) -> Result<Tensor> {
    shape::check_rank(axes.len())?;
    ensure!(axes.len() == x.rank(), "{axes:?} is not a permutation of the axes of {:?}", x.shape());
    x.with_layout(x.layout().permuted(&shape::axes(axes, x.rank())?))
}

/// Moves each source axis to its destination, and keeps the others in order.
pub fn move_axes(x: &Tensor, source: &[i32], destination: &[i32]) -> Result<Tensor> {
    let (from, to) = (shape::axes(source, x.rank())?, shape::axes(destination, x.rank())?);
    ensure!(
        from.len() == to.len(),
        "the source {source:?} and destination {destination:?} differ in length"
    );
    let mut others = (0..x.rank()).filter(|axis| !from.contains(axis));
    let moved = |place| to.iter().position(|&it| it == place).map(|index| from[index]);
    let order: Dims =
        (0..x.rank()).filter_map(|place| moved(place).or_else(|| others.next())).collect();
    x.with_layout(x.layout().permuted(&order))
}

/// Inserts axes of length 1. `axes` are their places in the result.
pub fn expand_dims(x: &Tensor, axes: &[i32]) -> Result<Tensor> {
    let rank = x.rank() + axes.len();
    shape::check_rank(rank)?;
    let (added, mut old) = (shape::axes(axes, rank)?, x.layout().axes());
    let all =
        (0..rank).filter_map(|axis| if added.contains(&axis) { Some((1, 0)) } else { old.next() });
    x.with_layout(Layout::from_axes(all, x.offset()))
}

/// Removes axes of length 1: those given, or else all of them.
pub fn squeeze(x: &Tensor, axes: Option<&[i32]>) -> Result<Tensor> {
    let removed = match axes {
        Some(axes) => shape::axes(axes, x.rank())?,
        None => (0..x.rank()).filter(|&axis| x.shape()[axis] == 1).collect(),
    };
    if let Some(axis) = removed.iter().find(|&&axis| x.shape()[axis] != 1) {
        bail!("axis {axis} of {:?} does not have length 1", x.shape());
    }
    let kept = x.layout().axes().enumerate().filter(|(axis, _)| !removed.contains(axis));
    x.with_layout(Layout::from_axes(kept.map(|(_, it)| it), x.offset()))
}

/// Reverses the given axes, or else all of them.
pub fn flip(x: &Tensor, axes: Option<&[i32]>) -> Result<Tensor> {
    let axes =
        axes.map_or_else(|| Ok((0..x.rank()).collect()), |axes| shape::axes(axes, x.rank()))?;
    x.with_layout(axes.into_iter().fold(x.layout().clone(), |layout, axis| {
        let len = layout.shape[axis];
        layout.stepped(axis, len.saturating_sub(1), len, -1)
    }))
}

/// Element `index` of an axis, without that axis. The index must be in bounds.
pub fn pick(x: &Tensor, axis: usize, index: usize) -> Result<Tensor> {
    let mut layout = x.layout().clone().stepped(axis, index, 1, 1);
    layout.shape.remove(axis);
    layout.strides.remove(axis);
    x.with_layout(layout)
}

/// Drops leading axes beyond `rank` if all have length 1, as NumPy does with assigned values.
pub(crate) fn without_extra_axes(x: &Tensor, rank: usize) -> Result<Cow<'_, Tensor>> {
    let extra = &x.shape()[..x.rank().saturating_sub(rank)];
    if extra.is_empty() || extra.iter().any(|&len| len != 1) {
        return Ok(Cow::Borrowed(x));
    }
    x.with_layout(Layout::from_axes(x.layout().axes().skip(extra.len()), x.offset()))
        .map(Cow::Owned)
}

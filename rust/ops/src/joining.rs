//! Joining tensors, and cutting one into views.

use tensorscope_base::{DType, Result, bail, ensure};
use tensorscope_core::{Context, Dims, List, Tensor, shape};

use crate::indexing::resolve_range;
use crate::{movement, views};

/// Joins tensors along an axis that they have, in their common dtype.
pub fn concat(ctx: &Context, parts: &[Tensor], axis: i64) -> Result<Tensor> {
    let Some(first) = parts.first() else { bail!("there are no tensors to join") };
    let axis = shape::axis(axis, first.rank())?;
    let mut shape = Dims::from(first.shape());
    shape[axis] = 0;
    for (number, part) in parts.iter().enumerate() {
        let agrees = |other: usize| other == axis || part.shape()[other] == shape[other];
        ensure!(
            part.rank() == shape.len() && (0..shape.len()).all(agrees),
            "{:?} (tensor 0) and {:?} (tensor {number}) differ outside axis {axis}",
            first.shape(),
            part.shape()
        );
        shape[axis] = shape[axis].saturating_add(part.shape()[axis]);
    }
    let result = ctx.uninit(DType::common(parts.iter().map(Tensor::dtype)), &shape)?;
    let (ctx, mut start) = (&ctx.for_temporaries(), 0);
    for part in parts {
        movement::assign(ctx, &result.narrow(axis, start, part.shape()[axis])?, part)?;
        start += part.shape()[axis];
    }
    Ok(result)
}

/// Joins tensors of one shape along a new axis.
pub fn stack(ctx: &Context, parts: &[Tensor], axis: i32) -> Result<Tensor> {
    if let Some(number) = parts.iter().position(|part| part.shape() != parts[0].shape()) {
        bail!(
            "{:?} (tensor 0) and {:?} (tensor {number}) differ",
            parts[0].shape(),
            parts[number].shape()
        );
    }
    let parts = List::collect(ctx, parts.iter().map(|part| views::expand_dims(part, &[axis])))?;
    concat(ctx, &parts, axis.into())
}

/// A view of each position along an axis.
pub fn unstack(ctx: &Context, x: &Tensor, axis: i64) -> Result<List<Tensor>> {
    let axis = shape::axis(axis, x.rank())?;
    views_of(ctx, x, (0..x.shape()[axis]).map(|index| views::pick(x, axis, index)))
}

/// Views of `sections` equal parts of an axis.
pub fn split_evenly(ctx: &Context, x: &Tensor, sections: i64, axis: i64) -> Result<List<Tensor>> {
    let axis = shape::axis(axis, x.rank())?;
    let len = x.shape()[axis];
    ensure!(
        sections > 0 && len.is_multiple_of(sections as usize),
        "axis {axis} of {:?} does not divide into {sections} equal parts",
        x.shape()
    );
    let each = len / sections as usize;
    views_of(ctx, x, (0..sections as usize).map(|part| x.narrow(axis, part * each, each)))
}

/// Views of `:cuts[0]`, `cuts[0]:cuts[1]` and so on to the end of an axis.
pub fn split_at(ctx: &Context, x: &Tensor, cuts: &[i64], axis: i64) -> Result<List<Tensor>> {
    let axis = shape::axis(axis, x.rank())?;
    let part = |part: usize| {
        let (start, stop) = (part.checked_sub(1).map(|cut| cuts[cut]), cuts.get(part).copied());
        let (first, len) = resolve_range(start, stop, 1, x.shape()[axis])?;
        x.narrow(axis, first, len)
    };
    views_of(ctx, x, (0..cuts.len() + 1).map(part))
}

/// Read-only views of the tensors, all in the shape that they broadcast to.
pub fn broadcast_all(ctx: &Context, tensors: &[Tensor]) -> Result<List<Tensor>> {
    let shape =
        tensors.iter().try_fold(Dims::new(), |shape, x| shape::broadcast(&shape, x.shape()))?;
    List::collect(ctx, tensors.iter().map(|x| x.broadcast_to(&shape)))
}

/// Collects views of `x`, and pays for their layouts.
fn views_of(
    ctx: &Context,
    x: &Tensor,
    views: impl ExactSizeIterator<Item = Result<Tensor>>,
) -> Result<List<Tensor>> {
    let mut list = List::with_capacity(ctx, views.len())?;
    list.pay_for(x.layout_overhead().saturating_mul(views.len() as u64))?;
    for view in views {
        ctx.check_stop()?;
        list.push(view?)?;
    }
    Ok(list)
}

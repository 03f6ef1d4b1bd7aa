//! NumPy's indexing: terms that make views, and index tensors and masks, which copy.

mod lookup;
mod mask;
mod selection;
mod slicing;
#[cfg(test)]
mod tests;

use tensorscope_base::{DType, Result, Scalar, ensure};
use tensorscope_core::{Context, Layout, List, Tensor, shape};

pub use self::lookup::{is_lookup, look_up_along};
use self::mask::Mask;
pub use self::mask::nonzero;
use self::selection::IndexSelection;
pub use self::selection::ScatterMode;
pub use self::slicing::{IndexTerm, resolve_range, slice};
use crate::{creation, movement, views};

/// `x[terms]`, always as a new tensor.
pub fn select(ctx: &Context, x: &Tensor, terms: &[IndexTerm]) -> Result<Tensor> {
    if !terms.iter().any(IndexTerm::is_tensor) {
        return movement::copy(ctx, &slice(x, terms)?);
    }
    if let [IndexTerm::Tensor(positions)] = terms
        && is_lookup(x.rank(), positions.dtype())
    {
        return lookup::from_vector(ctx, x, positions);
    }
    if let Some(mask) = whole_mask(x, terms) {
        return Mask::new(ctx, mask)?.compress(ctx, x);
    }
    IndexSelection::new(ctx, x, terms)?.gather(ctx)
}

/// `x[terms] = values`, or `numpy.add.at`. Repeated positions are visited in row-major order.
/// Every index is checked before anything is written.
pub fn scatter(
    ctx: &Context,
    x: &Tensor,
    terms: &[IndexTerm],
    values: &Tensor,
    combine: ScatterMode,
) -> Result<()> {
    x.write_ptr(ctx)?;
    if combine == ScatterMode::Replace && !terms.iter().any(IndexTerm::is_tensor) {
        return movement::assign(ctx, &slice(x, terms)?, values);
    }
    let loses_kind = combine != ScatterMode::Replace && !values.dtype().casts_same_kind(x.dtype());
    ensure!(
        !loses_kind,
        "cannot add {values} into {x} without changing its kind; convert with astype first"
    );
    if let Some(mask) =
        whole_mask(x, terms).filter(|_| combine == ScatterMode::Replace && values.rank() == 0)
    {
        return Mask::new(ctx, mask)?.fill(ctx, x, &movement::astype(ctx, values, x.dtype())?);
    }
    IndexSelection::new(ctx, x, terms)?.scatter(ctx, values, combine)
}

/// The only term, if it has a flag for each element of a row-major tensor. No offsets are needed
/// then.
fn whole_mask<'a>(x: &Tensor, terms: &[IndexTerm<'a>]) -> Option<&'a Tensor> {
    let [IndexTerm::Tensor(mask)] = terms else { return None };
    (mask.dtype() == DType::Bool && mask.shape() == x.shape() && x.is_contiguous()).then_some(mask)
}

/// [`scatter`] of a scalar, which must fit an integer dtype.
pub fn scatter_scalar(
    ctx: &Context,
    x: &Tensor,
    terms: &[IndexTerm],
    value: Scalar,
    combine: ScatterMode,
) -> Result<()> {
    value.check_fits(x.dtype())?;
    let dtype = if combine == ScatterMode::Replace { x.dtype() } else { value.promote(x.dtype()) };
    scatter(ctx, x, terms, &ctx.scalar(value, dtype)?, combine)
}

/// The elements at `indices` along an axis, which gives way to the axes of `indices`.
pub fn take(ctx: &Context, x: &Tensor, indices: &Tensor, axis: i64) -> Result<Tensor> {
    let axis = shape::axis(axis, x.rank())?;
    // Here a boolean is a position, not a mask.
    let positions = match indices.dtype() {
        DType::Bool => &movement::astype(ctx, indices, DType::Int64)?,
        _ => indices,
    };
    let mut terms = vec![IndexTerm::ALL; axis];
    terms.push(IndexTerm::Tensor(positions));
    select(ctx, x, &terms)
}

/// For each line along an axis, the elements at that line's `indices`.
pub fn take_along_axis(ctx: &Context, x: &Tensor, indices: &Tensor, axis: i64) -> Result<Tensor> {
    let along = shape::axis(axis, x.rank())?;
    let has_own_line = |it: usize| it == along || indices.shape()[it] == x.shape()[it];
    if indices.rank() == x.rank()
        && is_lookup(1, indices.dtype())
        && (0..x.rank()).all(has_own_line)
    {
        return look_up_along(ctx, x, indices, along);
    }
    let grid = line_grid(ctx, x.shape(), indices, axis)?;
    select(ctx, x, &grid.iter().map(IndexTerm::Tensor).collect::<Vec<_>>())
}

/// An index tensor for each axis of `shape`: `indices` for `axis`, and all positions for the
/// others.
fn line_grid(ctx: &Context, shape: &[usize], indices: &Tensor, axis: i64) -> Result<List<Tensor>> {
    let axis = shape::axis(axis, shape.len())?;
    ensure!(
        indices.rank() == shape.len(),
        "the indices, {indices}, must have the rank of {shape:?}"
    );
    ensure!(indices.dtype().is_integer(), "the indices, {indices}, must be integers");
    let term = |(other, &len): (usize, &usize)| {
        if other == axis {
            return Ok(indices.clone());
        }
        let along = (0..shape.len()).map(|it| if it == other { (len, 1) } else { (1, 0) });
        creation::positions(ctx, len)?.with_layout(Layout::from_axes(along, 0))
    };
    List::collect(ctx, shape.iter().enumerate().map(term))
}

/// `x`, or all its elements along one axis if there is no `axis`; and the axis to work along. As in
/// NumPy, a tensor of rank 0 counts as a vector of one.
pub fn along_or_flat(ctx: &Context, x: &Tensor, axis: Option<i64>) -> Result<(Tensor, usize)> {
    let x = if axis.is_none() || x.rank() == 0 { views::flatten(ctx, x)? } else { x.clone() };
    let axis = shape::axis(axis.unwrap_or(0), x.rank())?;
    Ok((x, axis))
}

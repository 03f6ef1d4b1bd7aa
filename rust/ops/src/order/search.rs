//! Positions in a sorted tensor, and membership.

use tensorscope_base::{Bool, DType, Element, Kind, Result, bail, ensure, with_element};
use tensorscope_core::{Context, Tensor};
use tensorscope_kernels::order::{SearchSide, contains, search_sorted};

use super::rows::take_from_rows;
use super::sort::sort;
use crate::movement::{astype, contiguous};
use crate::views::flatten;

/// The searches in one task.
const TASK_VALUES: usize = 1 << 12;

/// The `int64` position at which each of `values` would go into `sorted`, which has one axis and
/// ascends, with NaN last. If it is given, `sorter` holds the indices that make it so.
pub fn searchsorted(
    ctx: &Context,
    sorted: &Tensor,
    values: &Tensor,
    side: SearchSide,
    sorter: Option<&Tensor>,
) -> Result<Tensor> {
    ensure!(sorted.rank() == 1, "the sorted tensor must have one axis, but is {sorted}");
    let dtype = sorted.dtype().promote(values.dtype());
    let sorted = match sorter {
        Some(sorter) => &take_from_rows(ctx, sorted, &checked_sorter(ctx, sorted, sorter)?)?,
        None => sorted,
    };
    let mut positions = ctx.uninit(DType::Int64, values.shape())?;
    let (sorted, values) = (contiguous(ctx, sorted, dtype)?, contiguous(ctx, values, dtype)?);
    with_element!(dtype, T => {
        let (sorted, values) = (elements::<T>(&sorted), elements::<T>(&values));
        ctx.for_each_chunk(positions.fresh(), TASK_VALUES, |start, positions| {
            search_sorted(sorted, &values[start..][..positions.len()], side, positions);
        })
    })?;
    Ok(positions)
}

/// Whether each element of `x` equals one of `set`, or with `invert`, equals none.
pub fn isin(ctx: &Context, x: &Tensor, set: &Tensor, invert: bool) -> Result<Tensor> {
    let mut dtype = x.dtype().promote(set.dtype()).widened();
    let mut answers = ctx.uninit(DType::Bool, x.shape())?;
    // `uint64` and a signed type promote to `float64`, which would round. So compare their bits,
    // and leave out the members whose top bit is set: the other dtype cannot hold those.
    let mixed_signs =
        dtype.kind() == Kind::Float && x.dtype().is_integer() && set.dtype().is_integer();
    if mixed_signs {
        dtype = DType::UInt64;
    }
    let mut members = sort(ctx, &flatten(ctx, &contiguous(ctx, set, dtype)?)?, 0, false)?;
    if mixed_signs {
        let shared = elements::<u64>(&members).partition_point(|&member| member >> 63 == 0);
        members = members.narrow(0, 0, shared)?;
    }
    let x = contiguous(ctx, x, dtype)?;
    with_element!(dtype, T => {
        let (members, values) = (elements::<T>(&members), elements::<T>(&x));
        ctx.for_each_chunk(answers.fresh::<Bool>(), TASK_VALUES, |start, answers| {
            contains(members, &values[start..][..answers.len()], invert, answers);
        })
    })?;
    Ok(answers)
}

/// A private copy of `sorter`, every index of which is in range.
fn checked_sorter(ctx: &Context, sorted: &Tensor, sorter: &Tensor) -> Result<Tensor> {
    let fits = sorter.dtype().is_integer() && sorter.shape() == sorted.shape();
    ensure!(fits, "the sorter must hold an integer for each element of {sorted}, but is {sorter}");
    let (indices, len) = (astype(ctx, sorter, DType::Int64)?, sorted.size() as i64);
    for step in ctx.progress().steps(sorted.size()) {
        if let Some(index) =
            elements(&indices)[step?].iter().find(|&index| !(0..len).contains(index))
        {
            bail!(Index, "sorter index {index} is out of bounds for {sorted}");
        }
    }
    Ok(indices)
}

/// The elements of a row-major tensor.
pub(super) fn elements<T: Element>(tensor: &Tensor) -> &[T] {
    tensor.as_slice().expect("the tensor is row-major")
}

//! Softmax and log-softmax.

use std::ops::Range;

use tensorscope_base::{DType, Result};
use tensorscope_core::{Context, Pool, Tensor};

use super::lines::Lines;
use super::{SoftmaxKind, check_float, count, with_real};

/// Applies a softmax over a range of resolved axes, taken together as one.
pub fn softmax(ctx: &Context, kind: SoftmaxKind, x: &Tensor, axes: Range<usize>) -> Result<Tensor> {
    check_float("input", x)?;
    let (isa, Some(lines)) = (ctx.isa(), plan(x.dtype(), x.shape(), axes)) else {
        return ctx.uninit(x.dtype(), x.shape());
    };
    with_real!(x.dtype(), T => lines.map::<T>(
        ctx,
        x,
        &|_, run, progress| kind.row(isa, run, progress),
        Some(&|matrix, width| kind.columns(isa, matrix, width)),
    ))
}

/// [`softmax`] of a row-major float tensor that alone has its storage, which it overwrites.
pub fn softmax_in_place(
    ctx: &Context,
    kind: SoftmaxKind,
    x: Tensor,
    axes: Range<usize>,
) -> Result<Tensor> {
    assert!(x.is_contiguous() && x.dtype().is_float());
    let (isa, Some(lines)) = (ctx.isa(), plan(x.dtype(), x.shape(), axes)) else { return Ok(x) };
    with_real!(x.dtype(), T => lines.fill::<T>(
        ctx,
        None,
        x,
        &|_, run, progress| kind.row(isa, run, progress),
        Some(&|matrix, width| kind.columns(isa, matrix, width)),
    ))
}

/// The scratch of [`softmax`].
pub fn softmax_scratch(pool: &Pool, dtype: DType, shape: &[usize], axes: Range<usize>) -> u64 {
    plan(dtype, shape, axes).map_or(0, |lines| lines.scratch(pool))
}

fn plan(dtype: DType, shape: &[usize], axes: Range<usize>) -> Option<Lines> {
    let lengths = [&shape[..axes.start], &shape[axes.clone()], &shape[axes.end..]].map(count);
    (!shape.contains(&0)).then(|| Lines::new(dtype, lengths, true))
}

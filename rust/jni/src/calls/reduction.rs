//! Reductions and scans.

use smallvec::SmallVec;
use tensorscope_base::{DType, Result};
use tensorscope_core::{Context, MAX_RANK, Tensor};
use tensorscope_ops::reduce::{self, Cumulative};

use crate::bridge::JavaAxes;

/// Lends Java's axes to an op.
pub fn over<T>(axes: JavaAxes, op: impl FnOnce(reduce::Axes) -> Result<T>) -> Result<T> {
    // One more than the greatest rank is sure to include a bad axis, which the op then reports.
    let widen = |list: &[i32]| list.iter().take(MAX_RANK + 1).map(|&axis| axis.into()).collect();
    let list: Option<SmallVec<[i64; 4]>> = axes.list.map(widen);
    op(reduce::Axes { axes: list.as_deref(), keep_dims: axes.keep_dims })
}

/// Java passes an optional axis as null or an array of one.
fn cumulative(axis: Option<&[i32]>, dtype: Option<DType>, include_initial: bool) -> Cumulative {
    Cumulative { axis: axis.map(|axis| axis[0].into()), dtype, include_initial }
}

bridge! {
    class ReductionCalls;

    fn sum(ctx: &Context, x: &Tensor, axes: JavaAxes, dtype: Option<DType>) -> Tensor {
        over(axes, |axes| reduce::sum(ctx, x, axes, dtype))
    }

    fn prod(ctx: &Context, x: &Tensor, axes: JavaAxes, dtype: Option<DType>) -> Tensor {
        over(axes, |axes| reduce::prod(ctx, x, axes, dtype))
    }

    fn mean(ctx: &Context, x: &Tensor, axes: JavaAxes) -> Tensor {
        over(axes, |axes| reduce::mean(ctx, x, axes))
    }

    fn var(ctx: &Context, x: &Tensor, axes: JavaAxes, correction: f64) -> Tensor {
        over(axes, |axes| reduce::var(ctx, x, axes, correction))
    }

    fn std(ctx: &Context, x: &Tensor, axes: JavaAxes, correction: f64) -> Tensor {
        over(axes, |axes| reduce::std(ctx, x, axes, correction))
    }

    fn max(ctx: &Context, x: &Tensor, axes: JavaAxes) -> Tensor {
        over(axes, |axes| reduce::max(ctx, x, axes))
    }

    fn min(ctx: &Context, x: &Tensor, axes: JavaAxes) -> Tensor {
        over(axes, |axes| reduce::min(ctx, x, axes))
    }

    fn argmax(ctx: &Context, x: &Tensor, axes: JavaAxes) -> Tensor {
        over(axes, |axes| reduce::argmax(ctx, x, axes))
    }

    fn argmin(ctx: &Context, x: &Tensor, axes: JavaAxes) -> Tensor {
        over(axes, |axes| reduce::argmin(ctx, x, axes))
    }

    fn all(ctx: &Context, x: &Tensor, axes: JavaAxes) -> Tensor {
        over(axes, |axes| reduce::all(ctx, x, axes))
    }

    fn any(ctx: &Context, x: &Tensor, axes: JavaAxes) -> Tensor {
        over(axes, |axes| reduce::any(ctx, x, axes))
    }

    fn count_nonzero(ctx: &Context, x: &Tensor, axes: JavaAxes) -> Tensor {
        over(axes, |axes| reduce::count_nonzero(ctx, x, axes))
    }

    fn cumulative_sum(
        ctx: &Context,
        x: &Tensor,
        axis: Option<&[i32]>,
        dtype: Option<DType>,
        include_initial: bool,
    ) -> Tensor {
        reduce::cumulative_sum(ctx, x, cumulative(axis, dtype, include_initial))
    }

    fn cumulative_prod(
        ctx: &Context,
        x: &Tensor,
        axis: Option<&[i32]>,
        dtype: Option<DType>,
        include_initial: bool,
    ) -> Tensor {
        reduce::cumulative_prod(ctx, x, cumulative(axis, dtype, include_initial))
    }

    fn cumulative_max(ctx: &Context, x: &Tensor, axis: Option<&[i32]>) -> Tensor {
        reduce::cumulative_max(ctx, x, axis.map(|axis| axis[0].into()))
    }

    fn cumulative_min(ctx: &Context, x: &Tensor, axis: Option<&[i32]>) -> Tensor {
        reduce::cumulative_min(ctx, x, axis.map(|axis| axis[0].into()))
    }

    fn diff(
        ctx: &Context,
        x: &Tensor,
        axis: i32,
        n: i32,
        prepend: Option<&Tensor>,
        append: Option<&Tensor>,
    ) -> Tensor {
        reduce::diff(ctx, x, axis.into(), n.into(), prepend, append)
    }
}

//! Statistics beyond the plain reductions.

use tensorscope_core::{Context, Tensor};
use tensorscope_ops::reduce::{self, NanReduction};
use tensorscope_ops::statistics;

use super::reduction::over;
use crate::bridge::{JavaAxes, OpName};

bridge_enum!(NanReduction);

bridge! {
    class StatisticsCalls;

    fn cov(ctx: &Context, x: &Tensor, rowvar: bool, correction: f64) -> Tensor {
        statistics::cov(ctx, x, rowvar, correction)
    }

    fn corrcoef(ctx: &Context, x: &Tensor, rowvar: bool) -> Tensor {
        statistics::corrcoef(ctx, x, rowvar)
    }

    /// The range is two numbers, or none.
    fn histogram(ctx: &Context, x: &Tensor, bins: i32, range: &[f64]) -> [Tensor; 2] {
        statistics::histogram(ctx, x, bins.into(), range.try_into().ok())
    }

    fn histogram_between(ctx: &Context, _op: OpName, x: &Tensor, edges: &Tensor) -> [Tensor; 2] {
        statistics::histogram_between(ctx, x, edges)
    }

    fn logsumexp(ctx: &Context, x: &Tensor, axes: JavaAxes) -> Tensor {
        over(axes, |axes| reduce::log_sum_exp(ctx, x, axes))
    }

    fn skipping_nan(ctx: &Context, op: NanReduction, x: &Tensor, axes: JavaAxes, correction: f64) -> Tensor {
        over(axes, |axes| reduce::skipping_nan(ctx, op, x, axes, correction))
    }

    fn nanquantile(ctx: &Context, x: &Tensor, q: f64, axes: JavaAxes) -> Tensor {
        over(axes, |axes| reduce::nan_quantile(ctx, x, q, axes))
    }
}

//! Sorting, selection and sets.

use tensorscope_core::{Context, Tensor};
use tensorscope_ops::order::{self, SearchSide};

use super::reduction::over;
use crate::bridge::{JavaAxes, OpName};

bridge! {
    class OrderingCalls;

    fn sort(ctx: &Context, x: &Tensor, axis: i32, descending: bool) -> Tensor {
        order::sort(ctx, x, axis.into(), descending)
    }

    fn argsort(ctx: &Context, x: &Tensor, axis: i32, descending: bool) -> Tensor {
        order::argsort(ctx, x, axis.into(), descending)
    }

    fn top_k(ctx: &Context, x: &Tensor, k: i32, axis: i32, largest: bool) -> [Tensor; 2] {
        order::top_k(ctx, x, k.into(), axis.into(), largest)
    }

    fn searchsorted(
        ctx: &Context,
        x: &Tensor,
        values: &Tensor,
        right: bool,
        sorter: Option<&Tensor>,
    ) -> Tensor {
        let side = if right { SearchSide::Right } else { SearchSide::Left };
        order::searchsorted(ctx, x, values, side, sorter)
    }

    fn isin(ctx: &Context, x: &Tensor, set: &Tensor, invert: bool) -> Tensor {
        order::isin(ctx, x, set, invert)
    }

    fn unique_values(ctx: &Context, x: &Tensor) -> Tensor {
        order::unique_values(ctx, x)
    }

    fn unique_counts(ctx: &Context, x: &Tensor) -> [Tensor; 2] {
        order::unique_counts(ctx, x)
    }

    fn unique_inverse(ctx: &Context, x: &Tensor) -> [Tensor; 2] {
        order::unique_inverse(ctx, x)
    }

    fn unique_all(ctx: &Context, x: &Tensor) -> [Tensor; 4] {
        order::unique_all(ctx, x)
    }

    fn median(ctx: &Context, x: &Tensor, axes: JavaAxes) -> Tensor {
        over(axes, |axes| order::median(ctx, x, axes))
    }

    fn quantile(ctx: &Context, x: &Tensor, q: f64, axes: JavaAxes) -> Tensor {
        over(axes, |axes| order::quantile(ctx, x, q, axes))
    }

    fn quantiles(ctx: &Context, _op: OpName, x: &Tensor, q: &Tensor, axes: JavaAxes) -> Tensor {
        over(axes, |axes| order::quantiles(ctx, x, q, axes))
    }

    fn bincount(ctx: &Context, x: &Tensor, weights: Option<&Tensor>, min_length: i64) -> Tensor {
        order::bincount(ctx, x, weights, min_length)
    }
}

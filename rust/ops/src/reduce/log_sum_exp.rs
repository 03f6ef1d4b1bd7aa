//! `log(sum(exp(x)))`, without overflow.

use tensorscope_base::{Result, Scalar};
use tensorscope_core::{Context, Layout, Tensor};

use super::{Axes, max, mean_dtype, sum};
use crate::complex::check_real;
use crate::creation::full;
use crate::elementwise::{BinaryOp, UnaryOp, binary, select, unary, unary_in_place};
use crate::movement::converted;

/// It is minus infinity for no elements, and has the dtype of a mean.
pub fn log_sum_exp(ctx: &Context, x: &Tensor, axes: Axes) -> Result<Tensor> {
    check_real(x)?;
    let (reduced, dtype) = (axes.resolve(x.shape())?, mean_dtype(x.dtype()));
    if x.size() == 0 {
        return full(ctx, Scalar::Float(f64::NEG_INFINITY), dtype, &reduced.shape);
    }
    let (ctx, axes) = (&ctx.for_temporaries(), axes.keep_dims());
    let peak = converted(ctx, &max(ctx, x, axes)?, dtype.widened())?;
    let shift = select(ctx, &unary(ctx, UnaryOp::IsFinite, &peak)?, &peak, Scalar::Int(0))?;
    let weights = binary(ctx, BinaryOp::Subtract, x, &shift)?;
    unary_in_place(ctx, UnaryOp::Exp, &weights)?;
    let logarithm = unary(ctx, UnaryOp::Log, &sum(ctx, &weights, axes, None)?)?;
    let result = binary(ctx, BinaryOp::Add, &logarithm, &shift)?;
    converted(ctx, &result.with_layout(Layout::row_major(&reduced.shape))?, dtype)
}

//! NumPy's order of complex numbers: by which parts are NaN, then by real and by imaginary part.

use tensorscope_base::{DType, Result, Scalar};
use tensorscope_core::{Context, Tensor};
use tensorscope_kernels::order::Order;

use super::rows::take_from_rows;
use super::sort::argsort_rows;
use crate::elementwise::{BinaryOp, UnaryOp, binary, select, unary};
use crate::movement::astype;
use crate::reduce::{self, Axes, NanReduction};

/// The row-major indices that sort each row, by a stable sort on each key from the last.
pub fn argsort(ctx: &Context, rows: &Tensor, order: Order) -> Result<Tensor> {
    let ([re, im], len) = (rows.parts()?, rows.shape()[rows.rank() - 1]);
    let is_nan = |part| astype(ctx, &unary(ctx, UnaryOp::IsNan, part)?, DType::Int8);
    let doubled = binary(ctx, BinaryOp::Multiply, &is_nan(&re)?, Scalar::Int(2))?;
    let nans = binary(ctx, BinaryOp::Add, &doubled, &is_nan(&im)?)?;
    let of_nans = if matches!(order, Order::NanThenDescending) { order } else { Order::Ascending };
    let mut indices = argsort_rows(ctx, &im, order, len)?;
    for (keys, order) in [(&re, order), (&nans, of_nans)] {
        let moves = argsort_rows(ctx, &take_from_rows(ctx, keys, &indices)?, order, len)?;
        indices = take_from_rows(ctx, &indices, &moves)?;
    }
    Ok(indices)
}

pub fn median(ctx: &Context, x: &Tensor, axes: Axes) -> Result<Tensor> {
    let has_nan = reduce::any(ctx, &unary(ctx, UnaryOp::IsNan, x)?, axes)?;
    let middle = reduce::skipping_nan(ctx, NanReduction::Median, x, axes, 0.0)?;
    select(ctx, &has_nan, Scalar::Float(f64::NAN), &middle)
}

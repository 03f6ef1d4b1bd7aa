//! Products with a structure of their own, and diagonal matrices.

use std::iter::{repeat_n, zip};

use tensorscope_base::{Result, bail, ensure};
use tensorscope_core::{Context, Dims, Layout, Tensor, shape};

use super::decompose::{inv, square_side};
use super::{diagonal, matmul};
use crate::creation::eye;
use crate::elementwise::{BinaryOp, binary};
use crate::movement::{assign, copy};
use crate::views::pick;

/// Diagonal `k` of a matrix, as a view, or the matrix that has a vector there and zeros elsewhere.
pub fn diag(ctx: &Context, x: &Tensor, k: i64) -> Result<Tensor> {
    let len = match *x.shape() {
        [len] => len,
        [_, _] => return diagonal(x, k, [0, 1]),
        _ => bail!("needs a vector or a matrix, not {x}"),
    };
    let distance = k.unsigned_abs() as usize;
    let side = len.saturating_add(distance);
    let matrix = ctx.zeros(x.dtype(), &[side, side])?;
    let first = if k < 0 { distance * side } else { distance };
    let place = matrix.with_layout(Layout::from_axes([(len, side as isize + 1)], first))?;
    assign(&ctx.for_temporaries(), &place, x)?;
    Ok(matrix)
}

/// The Kronecker product: a copy of `right` for each element of `left`, multiplied by it.
pub fn kron(ctx: &Context, left: &Tensor, right: &Tensor) -> Result<Tensor> {
    let rank = left.rank().max(right.rank());
    let [a, b] =
        [left, right].map(|it| repeat_n((1, 0), rank - it.rank()).chain(it.layout().axes()));
    let pairs = zip(a, b);
    let shape: Dims = pairs.clone().map(|(a, b)| a.0.saturating_mul(b.0)).collect();
    let dtype = left.dtype().promote(right.dtype());
    if shape::byte_size(dtype, &shape)? == 0 {
        return ctx.zeros(dtype, &shape);
    }
    // Each axis of the result is an outer one of the left and an inner one of the right.
    let axes =
        pairs.flat_map(|(a, b)| [[a, (1, 0)], [(1, 0), b]]).filter(|it| it[0].0 * it[1].0 > 1);
    let spread = |x: &Tensor, side: usize| {
        x.with_layout(Layout::from_axes(axes.clone().map(|it| it[side]), x.offset()))
    };
    binary(ctx, BinaryOp::Multiply, &spread(left, 0)?, &spread(right, 1)?)?
        .with_layout(Layout::row_major(&shape))
}

/// The cross product of the vectors of three along an axis of each operand. The others broadcast.
pub fn cross(ctx: &Context, left: &Tensor, right: &Tensor, axis: i64) -> Result<Tensor> {
    let components = |x: &Tensor| {
        let axis = shape::axis(axis, x.rank())?;
        ensure!(x.shape()[axis] == 3, "axis {axis} of {x} must have length 3");
        Ok([pick(x, axis, 0)?, pick(x, axis, 1)?, pick(x, axis, 2)?])
    };
    let (a, b) = (components(left)?, components(right)?);
    let mut shape = shape::broadcast(a[0].shape(), b[0].shape())?;
    let axis = shape::axis(axis, shape.len() + 1)?;
    shape.insert(axis, 3);
    let result = ctx.uninit(left.dtype().promote(right.dtype()), &shape)?;
    for own in 0..3 {
        let (next, last) = ((own + 1) % 3, (own + 2) % 3);
        let times = |i: usize, j: usize| binary(ctx, BinaryOp::Multiply, &a[i], &b[j]);
        let component = binary(ctx, BinaryOp::Subtract, &times(next, last)?, &times(last, next)?)?;
        assign(&ctx.for_temporaries(), &pick(&result, axis, own)?, &component)?;
    }
    Ok(result)
}

/// Each matrix times itself, by repeated squaring. A negative power is one of the inverse.
pub fn matrix_power(ctx: &Context, x: &Tensor, power: i64) -> Result<Tensor> {
    let side = square_side(x)?;
    if x.size() == 0 && power >= 0 {
        return copy(ctx, x);
    }
    let (count, base) = match power {
        0 => (1, eye(ctx, [side, side], 0, x.dtype())?.broadcast_to(x.shape())?),
        1.. => (power.unsigned_abs(), x.clone()),
        _ => (power.unsigned_abs(), inv(ctx, x)?),
    };
    let mut product = copy(ctx, &base)?;
    for bit in (0..count.ilog2()).rev() {
        product = matmul(ctx, &product, &product)?;
        if count >> bit & 1 == 1 {
            product = matmul(ctx, &product, &base)?;
        }
    }
    Ok(product)
}

//! Matrix products and their relatives.

use tensorscope_base::ensure;
use tensorscope_core::{Context, Tensor};
use tensorscope_ops::linalg::{self, MatrixNorm};

use super::reduction::over;
use crate::bridge::{JavaAxes, OpName};

bridge! {
    class LinalgCalls;

    fn matmul(ctx: &Context, x: &Tensor, other: &Tensor) -> Tensor {
        linalg::matmul(ctx, x, other)
    }

    fn vecdot(ctx: &Context, x: &Tensor, other: &Tensor, axis: i32) -> Tensor {
        linalg::vecdot(ctx, x, other, axis.into())
    }

    fn tensordot(ctx: &Context, x: &Tensor, other: &Tensor, count: i32) -> Tensor {
        linalg::tensordot(ctx, x, other, count.into())
    }

    fn tensordot_axes(
        ctx: &Context, _op: OpName, x: &Tensor, other: &Tensor, axes: &[i32], other_axes: &[i32]
    ) -> Tensor {
        linalg::tensordot_axes(ctx, x, other, axes, other_axes)
    }

    fn outer(ctx: &Context, x: &Tensor, other: &Tensor) -> Tensor {
        linalg::outer(ctx, x, other)
    }

    fn einsum(ctx: &Context, subscripts: &str, operands: &[Tensor]) -> Tensor {
        linalg::einsum(ctx, subscripts, operands)
    }

    fn matrix_transpose(_ctx: &Context, x: &Tensor) -> Tensor {
        linalg::matrix_transpose(x)
    }

    fn diagonal(_ctx: &Context, x: &Tensor, offset: i64, axis1: i32, axis2: i32) -> Tensor {
        linalg::diagonal(x, offset, [axis1.into(), axis2.into()])
    }

    fn trace(ctx: &Context, x: &Tensor, offset: i64, axis1: i32, axis2: i32) -> Tensor {
        linalg::trace(ctx, x, offset, [axis1.into(), axis2.into()])
    }

    fn outer_of_vectors(ctx: &Context, _op: OpName, a: &Tensor, b: &Tensor) -> Tensor {
        ensure!(a.rank() == 1 && b.rank() == 1, "{a} and {b} must be vectors");
        linalg::outer(ctx, a, b)
    }

    fn diag(ctx: &Context, x: &Tensor, k: i64) -> Tensor {
        linalg::diag(ctx, x, k)
    }

    fn kron(ctx: &Context, x: &Tensor, other: &Tensor) -> Tensor {
        linalg::kron(ctx, x, other)
    }

    fn cross(ctx: &Context, a: &Tensor, b: &Tensor, axis: i32) -> Tensor {
        linalg::cross(ctx, a, b, axis.into())
    }

    fn matrix_power(ctx: &Context, a: &Tensor, power: i64) -> Tensor {
        linalg::matrix_power(ctx, a, power)
    }

    fn vector_norm(ctx: &Context, x: &Tensor, axes: JavaAxes, order: f64) -> Tensor {
        over(axes, |axes| linalg::vector_norm(ctx, x, axes, order))
    }

    /// Takes the ordinal of a `MatrixNorm`.
    fn matrix_norm(ctx: &Context, x: &Tensor, norm: i32, keep_dims: bool) -> Tensor {
        linalg::matrix_norm(ctx, x, MatrixNorm::ALL[norm as usize], keep_dims)
    }
}

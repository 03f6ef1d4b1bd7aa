//! Elementwise ops.

use tensorscope_base::Scalar;
use tensorscope_core::{Context, Tensor};
use tensorscope_ops::elementwise::{self, BinaryOp, Tolerance, UnaryOp};

use crate::bridge::OpName;

bridge_enum!(UnaryOp);
bridge_enum!(BinaryOp);

bridge! {
    class ElementwiseCalls;

    fn unary(ctx: &Context, op: UnaryOp, x: &Tensor) -> Tensor {
        elementwise::unary(ctx, op, x)
    }

    fn binary(ctx: &Context, op: BinaryOp, x: &Tensor, other: &Tensor) -> Tensor {
        elementwise::binary(ctx, op, x, other)
    }

    fn binary_scalar(ctx: &Context, op: BinaryOp, x: &Tensor, other: Scalar) -> Tensor {
        elementwise::binary(ctx, op, x, other)
    }

    fn reverse(ctx: &Context, _op: OpName, function: BinaryOp, x: &Tensor, left: Scalar) -> Tensor {
        elementwise::binary(ctx, function, left, x)
    }

    fn in_place(ctx: &Context, _op: OpName, function: BinaryOp, x: &Tensor, other: &Tensor) -> () {
        elementwise::binary_in_place(ctx, function, x, other)
    }

    fn in_place_scalar(
        ctx: &Context, _op: OpName, function: BinaryOp, x: &Tensor, other: Scalar,
    ) -> () {
        elementwise::binary_in_place(ctx, function, x, other)
    }

    fn select(
        ctx: &Context, _op: OpName, condition: &Tensor, if_true: &Tensor, if_false: &Tensor,
    ) -> Tensor {
        elementwise::select(ctx, condition, if_true, if_false)
    }

    fn select_else_scalar(
        ctx: &Context, _op: OpName, condition: &Tensor, if_true: &Tensor, if_false: Scalar,
    ) -> Tensor {
        elementwise::select(ctx, condition, if_true, if_false)
    }

    fn select_scalar_else(
        ctx: &Context, _op: OpName, condition: &Tensor, if_true: Scalar, if_false: &Tensor,
    ) -> Tensor {
        elementwise::select(ctx, condition, if_true, if_false)
    }

    fn select_scalars(
        ctx: &Context, _op: OpName, condition: &Tensor, if_true: Scalar, if_false: Scalar,
    ) -> Tensor {
        elementwise::select(ctx, condition, if_true, if_false)
    }

    fn clip(ctx: &Context, x: &Tensor, min: Option<&Tensor>, max: Option<&Tensor>) -> Tensor {
        elementwise::clip(ctx, x, min.map(Into::into), max.map(Into::into))
    }

    fn clip_scalars(ctx: &Context, _op: OpName, x: &Tensor, min: Scalar, max: Scalar) -> Tensor {
        elementwise::clip(ctx, x, Some(min.into()), Some(max.into()))
    }

    fn is_close(
        ctx: &Context, x: &Tensor, expected: &Tensor, relative: f64, absolute: f64, equal_nan: bool,
    ) -> Tensor {
        elementwise::is_close(ctx, x, expected, Tolerance { relative, absolute, equal_nan })
    }

    fn all_close(
        ctx: &Context, x: &Tensor, expected: &Tensor, relative: f64, absolute: f64, equal_nan: bool,
    ) -> bool {
        elementwise::all_close(ctx, x, expected, Tolerance { relative, absolute, equal_nan })
    }
}

use tensorscope_base::DType::{Bool, Float16, Float32, Int8, Int32, UInt64};
use tensorscope_base::Scalar;
use tensorscope_ops::elementwise::BinaryOp::{Add, Less, Pow, Subtract};
use tensorscope_ops::elementwise::UnaryOp::Exp;
use tensorscope_ops::views;

use super::Sample;
use crate::bridge::OpName;
use crate::calls::elementwise::*;

const ONE: Scalar = Scalar::Int(1);

// The ops of a table share all that allocates, so one stands for the rest.
pub const SAMPLES: &[Sample] = &[
    ("unary", |ctx, it| unary(ctx, Exp, &it.matrix(Float16)).map(drop)),
    ("binary", |ctx, it| {
        binary(ctx, Add, &it.matrix(Float32), &it.tensor(Int8, &[it.columns])).map(drop)
    }),
    ("binary", |ctx, it| binary(ctx, Less, &it.matrix(Int8), &it.matrix(UInt64)).map(drop)),
    ("binary", |ctx, it| binary(ctx, Pow, &it.matrix(Int32), &it.matrix(Int8)).map(drop)),
    ("binary_scalar", |ctx, it| binary_scalar(ctx, Add, &it.matrix(Float32), ONE).map(drop)),
    ("reverse", |ctx, it| reverse(ctx, OpName, Subtract, &it.matrix(Int32), ONE).map(drop)),
    ("in_place", |ctx, it| {
        let x = it.matrix(Float32);
        in_place(ctx, OpName, Add, &x, &views::flip(&x, None)?)
    }),
    ("in_place_scalar", |ctx, it| in_place_scalar(ctx, OpName, Add, &it.matrix(Float16), ONE)),
    ("select", |ctx, it| {
        select(ctx, OpName, &it.matrix(Bool), &it.matrix(Float32), &it.matrix(Int8)).map(drop)
    }),
    ("select_else_scalar", |ctx, it| {
        select_else_scalar(ctx, OpName, &it.matrix(Bool), &it.matrix(Float32), ONE).map(drop)
    }),
    ("select_scalar_else", |ctx, it| {
        select_scalar_else(ctx, OpName, &it.matrix(Bool), ONE, &it.matrix(Float32)).map(drop)
    }),
    ("select_scalars", |ctx, it| select_scalars(ctx, OpName, &it.matrix(Int8), ONE, ONE).map(drop)),
    ("clip", |ctx, it| {
        clip(ctx, &it.matrix(Float32), Some(&it.matrix(Int8)), Some(&it.tensor(Float16, &[])))
            .map(drop)
    }),
    ("clip_scalars", |ctx, it| clip_scalars(ctx, OpName, &it.matrix(Int32), ONE, ONE).map(drop)),
    ("is_close", |ctx, it| {
        is_close(ctx, &it.matrix(Float32), &it.matrix(Int32), 0.1, 0.1, true).map(drop)
    }),
    ("all_close", |ctx, it| {
        all_close(ctx, &it.matrix(Float32), &it.matrix(Float32), 0.1, 0.1, false).map(drop)
    }),
];

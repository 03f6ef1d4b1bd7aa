use tensorscope_base::DType::{Float16, Float32, Int64};
use tensorscope_base::Scalar;
use tensorscope_ops::views;

use super::Sample;
use crate::bridge::OpName;
use crate::calls::data::*;

pub const SAMPLES: &[Sample] = &[
    ("allocate", |ctx, it| allocate(ctx, OpName, Float32, &it.lengths()).map(drop)),
    ("set", |ctx, it| set(ctx, OpName, &it.matrix(Float32), Scalar::Int(1), &[-1, -1])),
    ("fill", |ctx, it| fill(ctx, &it.matrix(Float32), Scalar::Int(1))),
    ("assign", |ctx, it| {
        let x = it.matrix(Float32);
        assign(ctx, &x, &views::flip(&x, None)?)
    }),
    ("copy", |ctx, it| copy(ctx, &it.matrix(Float32)).map(drop)),
    ("astype", |ctx, it| astype(ctx, &it.matrix(Int64), Float16).map(drop)),
];

use tensorscope_base::DType::Float32;
use tensorscope_base::Scalar;

use super::Sample;
use crate::bridge::OpName;
use crate::calls::creation::*;

pub const SAMPLES: &[Sample] = &[
    ("zeros", |ctx, it| zeros(ctx, OpName, Float32, &it.lengths()).map(drop)),
    ("full", |ctx, it| full(ctx, OpName, Scalar::Int(1), Float32, &it.lengths()).map(drop)),
    ("arange", |ctx, _| {
        arange(ctx, Scalar::Int(0), Scalar::Int(300_000), Scalar::Int(1), Float32).map(drop)
    }),
    ("linspace", |ctx, _| linspace(ctx, 0.0, 1.0, 300_000, true, Float32).map(drop)),
    ("eye", |ctx, it| eye(ctx, Float32, it.rows as i64, it.columns as i64, 1).map(drop)),
    ("triangle", |ctx, it| triangle(ctx, OpName, &it.matrix(Float32), 0, true).map(drop)),
    ("meshgrid", |ctx, it| {
        meshgrid(ctx, &[it.rows, it.columns].map(|len| it.tensor(Float32, &[len])), true).map(drop)
    }),
];

use tensorscope_base::DType::{Float32, Int8};

use super::Sample;
use crate::bridge::OpName;
use crate::calls::manipulation::*;
use tensorscope_base::Scalar;

pub const SAMPLES: &[Sample] = &[
    ("reshape", |ctx, it| reshape(ctx, &it.matrix(Float32), &[-1]).map(drop)),
    ("transpose", |ctx, it| transpose(ctx, &it.matrix(Float32)).map(drop)),
    ("permute_dims", |ctx, it| permute_dims(ctx, &it.matrix(Float32), &[1, 0]).map(drop)),
    ("moveaxis", |ctx, it| moveaxis(ctx, &it.matrix(Float32), &[0], &[1]).map(drop)),
    ("expand_dims", |ctx, it| expand_dims(ctx, &it.matrix(Float32), &[1]).map(drop)),
    ("squeeze", |ctx, it| squeeze(ctx, &it.matrix(Float32), &[]).map(drop)),
    ("flip", |ctx, it| flip(ctx, &it.matrix(Float32), &[]).map(drop)),
    ("broadcast_to", |ctx, it| {
        broadcast_to(ctx, &it.tensor(Float32, &[]), &it.lengths()).map(drop)
    }),
    ("broadcast_arrays", |ctx, it| {
        broadcast_arrays(ctx, &[it.matrix(Float32), it.tensor(Int8, &[])]).map(drop)
    }),
    ("concat", |ctx, it| concat(ctx, &[it.matrix(Float32), it.matrix(Int8)], 1).map(drop)),
    ("stack", |ctx, it| stack(ctx, &unstack(ctx, &it.matrix(Float32), 0)?, 1).map(drop)),
    ("unstack", |ctx, it| {
        unstack(ctx, &it.tensor(Int8, &[it.rows, 1, 1, 1, 1, 1, 1, 2]), 0).map(drop)
    }),
    ("split", |ctx, it| split(ctx, &it.matrix(Float32), it.rows as i32, 0).map(drop)),
    ("split_at", |ctx, it| split_at(ctx, OpName, &it.matrix(Float32), &[1, 2], 0).map(drop)),
    ("tile", |ctx, it| tile(ctx, &it.matrix(Float32), &[2, 2]).map(drop)),
    ("repeat", |ctx, it| repeat(ctx, &it.matrix(Float32), 2, 0, true).map(drop)),
    ("repeat_each", |ctx, it| {
        repeat_each(ctx, OpName, &it.matrix(Float32), &it.below(3, Int8, &[it.rows]), 0, false)
            .map(drop)
    }),
    ("roll", |ctx, it| roll(ctx, &it.matrix(Float32), &[1], &[0, 1]).map(drop)),
    ("pad", |ctx, it| pad(ctx, &it.matrix(Float32), &it.lengths(), &[1], Scalar::Int(0)).map(drop)),
    ("pad_from_edges", |ctx, it| {
        pad_from_edges(ctx, OpName, &it.matrix(Float32), &it.lengths(), &[1], 1).map(drop)
    }),
];

use tensorscope_base::DType::{Bool, Float32, Int32};

use super::Sample;
use crate::bridge::OpName;
use crate::calls::indexing::*;
use tensorscope_base::Scalar;

/// An index of one term, which is a tensor.
const TENSOR: [i64; 4] = [7, 0, 0, 1];

pub const SAMPLES: &[Sample] = &[
    ("slice", |ctx, it| slice(ctx, &it.matrix(Float32), &[0, 0, 0, -1]).map(drop)),
    ("select", |ctx, it| select(ctx, &it.matrix(Float32), &TENSOR, &[it.matrix(Bool)]).map(drop)),
    ("scatter", |ctx, it| {
        let (x, rows) = (it.matrix(Float32), it.below(it.rows, Int32, &[it.rows]));
        scatter(ctx, OpName, &x, &x, &TENSOR, &[rows], true)
    }),
    ("scatter_scalar", |ctx, it| {
        scatter_scalar(
            ctx,
            OpName,
            &it.matrix(Float32),
            Scalar::Int(0),
            &TENSOR,
            &[it.matrix(Bool)],
            false,
        )
    }),
    ("take", |ctx, it| take(ctx, &it.matrix(Float32), &it.vector(Int32), 0, true).map(drop)),
    ("take_along_axis", |ctx, it| {
        take_along_axis(ctx, &it.matrix(Float32), &it.below(3, Int32, &[it.rows, it.columns]), 1)
            .map(drop)
    }),
    ("nonzero", |ctx, it| nonzero(ctx, &it.matrix(Float32)).map(drop)),
];

use tensorscope_base::DType::{Bool, Float16, Float32, Float64, Int8, Int64};

use super::Sample;
use crate::bridge::JavaAxes;
use crate::calls::reduction::*;

pub const ALL: JavaAxes = JavaAxes { list: None, keep_dims: false };
pub const DOWN: JavaAxes = JavaAxes { list: Some(&[0]), keep_dims: false };
pub const ALONG: JavaAxes = JavaAxes { list: Some(&[-1]), keep_dims: true };

pub const SAMPLES: &[Sample] = &[
    ("sum", |ctx, it| sum(ctx, &it.matrix(Float32), ALL, None).map(drop)),
    ("sum", |ctx, it| sum(ctx, &it.matrix(Float32), DOWN, Some(Float16)).map(drop)),
    ("prod", |ctx, it| prod(ctx, &it.matrix(Int8), ALONG, None).map(drop)),
    ("mean", |ctx, it| mean(ctx, &it.matrix(Float16), DOWN).map(drop)),
    ("var", |ctx, it| var(ctx, &it.matrix(Float64), DOWN, 0.0).map(drop)),
    ("std", |ctx, it| std(ctx, &it.matrix(Int64), ALONG, 1.0).map(drop)),
    ("max", |ctx, it| max(ctx, &it.matrix(Float32), ALONG).map(drop)),
    ("min", |ctx, it| min(ctx, &it.matrix(Int8), DOWN).map(drop)),
    ("argmax", |ctx, it| argmax(ctx, &it.matrix(Float32), ALL).map(drop)),
    ("argmin", |ctx, it| argmin(ctx, &it.matrix(Int64), DOWN).map(drop)),
    ("all", |ctx, it| all(ctx, &it.matrix(Float32), ALONG).map(drop)),
    ("any", |ctx, it| any(ctx, &it.matrix(Bool), ALL).map(drop)),
    ("count_nonzero", |ctx, it| count_nonzero(ctx, &it.matrix(Int8), DOWN).map(drop)),
    ("cumulative_sum", |ctx, it| cumulative_sum(ctx, &it.vector(Int8), None, None, true).map(drop)),
    ("cumulative_prod", |ctx, it| {
        cumulative_prod(ctx, &it.matrix(Float16), Some(&[0]), None, false).map(drop)
    }),
    ("cumulative_max", |ctx, it| cumulative_max(ctx, &it.vector(Float32), None).map(drop)),
    ("cumulative_min", |ctx, it| cumulative_min(ctx, &it.matrix(Int8), Some(&[0])).map(drop)),
    ("diff", |ctx, it| {
        diff(ctx, &it.matrix(Int8), 1, 2, Some(&it.tensor(Float32, &[])), None).map(drop)
    }),
];

use tensorscope_base::DType::{Float16, Float32, Float64, Int8, Int32, Int64};

use super::Sample;
use super::reduction::{ALL, ALONG, DOWN};
use crate::bridge::OpName;
use crate::calls::ordering::*;

pub const SAMPLES: &[Sample] = &[
    ("sort", |ctx, it| sort(ctx, &it.vector(Float32), 0, false).map(drop)),
    ("sort", |ctx, it| sort(ctx, &it.matrix(Float16), 0, true).map(drop)),
    ("argsort", |ctx, it| argsort(ctx, &it.matrix(Float64), 0, false).map(drop)),
    ("top_k", |ctx, it| top_k(ctx, &it.vector(Float32), 1, 0, true).map(drop)),
    ("top_k", |ctx, it| top_k(ctx, &it.matrix(Int64), it.rows as i32, 0, false).map(drop)),
    ("searchsorted", |ctx, it| {
        let (x, sorter) = (it.tensor(Int8, &[it.rows]), it.below(it.rows, Int32, &[it.rows]));
        searchsorted(ctx, &x, &it.matrix(Float32), true, Some(&sorter)).map(drop)
    }),
    ("isin", |ctx, it| isin(ctx, &it.matrix(Int8), &it.matrix(Int64), false).map(drop)),
    ("unique_values", |ctx, it| unique_values(ctx, &it.matrix(Float16)).map(drop)),
    ("unique_counts", |ctx, it| unique_counts(ctx, &it.matrix(Int64)).map(drop)),
    ("unique_inverse", |ctx, it| unique_inverse(ctx, &it.matrix(Float32)).map(drop)),
    ("unique_all", |ctx, it| unique_all(ctx, &it.matrix(Int8)).map(drop)),
    ("median", |ctx, it| median(ctx, &it.matrix(Float32), DOWN).map(drop)),
    ("quantile", |ctx, it| quantile(ctx, &it.matrix(Int64), 0.3, ALONG).map(drop)),
    ("quantiles", |ctx, it| {
        quantiles(ctx, OpName, &it.matrix(Float32), &it.below(2, Float64, &[it.rows]), ALL)
            .map(drop)
    }),
    ("bincount", |ctx, it| {
        bincount(ctx, &it.vector(Int8), Some(&it.vector(Float32)), it.rows as i64).map(drop)
    }),
];

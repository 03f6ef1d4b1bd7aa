use tensorscope_base::DType::{Complex64, Float16, Float32, Int8};
use tensorscope_ops::reduce::NanReduction::{Argmax, Median, Std};

use super::Sample;
use super::reduction::{ALL, ALONG, DOWN};
use crate::bridge::OpName;
use crate::calls::statistics::*;

pub const SAMPLES: &[Sample] = &[
    ("cov", |ctx, it| cov(ctx, &it.matrix(Complex64), it.rows < it.columns, 1.0).map(drop)),
    ("corrcoef", |ctx, it| corrcoef(ctx, &it.matrix(Int8), it.rows < it.columns).map(drop)),
    ("histogram", |ctx, it| histogram(ctx, &it.matrix(Float32), it.rows as i32, &[]).map(drop)),
    ("histogram_between", |ctx, it| {
        histogram_between(ctx, OpName, &it.matrix(Float32), &it.below(1, Int8, &[it.rows]))
            .map(drop)
    }),
    ("logsumexp", |ctx, it| logsumexp(ctx, &it.matrix(Float16), ALONG).map(drop)),
    ("skipping_nan", |ctx, it| skipping_nan(ctx, Std, &it.matrix(Float32), DOWN, 1.0).map(drop)),
    ("skipping_nan", |ctx, it| skipping_nan(ctx, Argmax, &it.matrix(Float32), ALL, 0.0).map(drop)),
    ("skipping_nan", |ctx, it| {
        skipping_nan(ctx, Median, &it.matrix(Float16), ALONG, 0.0).map(drop)
    }),
    ("nanquantile", |ctx, it| nanquantile(ctx, &it.matrix(Float32), 0.3, DOWN).map(drop)),
];

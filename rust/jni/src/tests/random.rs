use tensorscope_base::DType::{Float16, Float32, Int32};

use super::Sample;
use crate::calls::random::*;

pub const SAMPLES: &[Sample] = &[
    ("uniform", |ctx, it| uniform(ctx, 1, 0, -1.0, 1.0, Float32, &it.lengths()).map(drop)),
    ("normal", |ctx, it| normal(ctx, 1, 0, 0.0, 1.0, Float16, &it.lengths()).map(drop)),
    ("integers", |ctx, it| integers(ctx, 1, 0, -5, 5, Int32, &it.lengths()).map(drop)),
    ("permutation", |ctx, it| permutation(ctx, 1, 0, (it.rows * it.columns) as i64).map(drop)),
];

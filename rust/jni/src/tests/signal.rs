use tensorscope_base::DType::{Complex64, Float32, Int8};

use super::Sample;
use crate::calls::signal::*;

pub const SAMPLES: &[Sample] = &[
    ("sliding_window_view", |ctx, it| {
        sliding_window_view(ctx, &it.matrix(Float32), &[2, 2], &[0, 1]).map(drop)
    }),
    ("convolve", |ctx, it| convolve(ctx, &it.vector(Float32), &it.tensor(Int8, &[9]), 0).map(drop)),
    ("gradient", |ctx, it| gradient(ctx, &it.matrix(Complex64), Some(&[0]), 0.5).map(drop)),
    ("interp", |ctx, it| {
        interp(ctx, &it.matrix(Float32), &it.vector(Int8), &it.vector(Complex64)).map(drop)
    }),
];

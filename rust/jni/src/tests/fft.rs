use tensorscope_base::DType::{Complex64, Float32, Float64, Int8};
use tensorscope_ops::fft::FftOp::{Fft, Irfft2, Rfft};

use super::Sample;
use crate::bridge::OpName;
use crate::calls::fft::*;

pub const SAMPLES: &[Sample] = &[
    ("transform", |ctx, it| transform(ctx, Rfft, &it.matrix(Int8), None, Some(&[0]), 0).map(drop)),
    ("transform", |ctx, it| transform(ctx, Irfft2, &it.matrix(Complex64), None, None, 1).map(drop)),
    ("transform", |ctx, it| {
        transform(ctx, Fft, &it.vector(Float64), Some(&[10_007]), None, 2).map(drop)
    }),
    ("frequencies", |ctx, it| frequencies(ctx, OpName, it.rows as i32, 0.5, false).map(drop)),
    ("shift", |ctx, it| shift(ctx, OpName, &it.matrix(Complex64), &[], false).map(drop)),
    ("window", |ctx, it| window(ctx, 0, it.rows as i32).map(drop)),
    ("stft", |ctx, it| {
        stft(ctx, &it.vector(Complex64), &it.tensor(Int8, &[7]), 3, false).map(drop)
    }),
    ("stft_with_hann", |ctx, it| {
        stft_with_hann(ctx, OpName, &it.vector(Float32), 64, 32).map(drop)
    }),
];

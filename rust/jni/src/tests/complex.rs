use tensorscope_base::DType::{Complex64, Complex128, Float32, Int8};

use super::Sample;
use super::reduction::{ALONG, DOWN};
use crate::bridge::OpName;
use crate::calls::complex::*;
use crate::calls::{linalg, ordering, reduction};

pub const SAMPLES: &[Sample] = &[
    ("real", |ctx, it| real(ctx, &it.matrix(Complex64)).map(drop)),
    ("imag", |ctx, it| imag(ctx, &it.matrix(Float32)).map(drop)),
    ("angle", |ctx, it| angle(ctx, &it.matrix(Complex128)).map(drop)),
    ("complex", |ctx, it| complex(ctx, &it.matrix(Float32), &it.matrix(Int8)).map(drop)),
    ("scalar", |ctx, _| scalar(ctx, OpName, 1.0, 2.0, Complex64).map(drop)),
    // These take roads of their own for complex numbers.
    ("prod", |ctx, it| reduction::prod(ctx, &it.matrix(Complex64), DOWN, None).map(drop)),
    ("var", |ctx, it| reduction::var(ctx, &it.matrix(Complex64), ALONG, 0.0).map(drop)),
    ("max", |ctx, it| reduction::max(ctx, &it.matrix(Complex128), ALONG).map(drop)),
    ("sort", |ctx, it| ordering::sort(ctx, &it.matrix(Complex64), 0, false).map(drop)),
    ("matmul", |ctx, it| {
        linalg::matmul(ctx, &it.matrix(Complex64), &it.tensor(Complex64, &[it.columns, 5]))
            .map(drop)
    }),
];

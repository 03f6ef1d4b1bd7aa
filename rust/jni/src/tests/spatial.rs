use tensorscope_base::DType::{self, Float16, Float32, UInt8};
use tensorscope_base::Result;
use tensorscope_core::{Context, Tensor};
use tensorscope_ops::spatial::ResizeMode;

use super::{Sample, SampleInputs};
use crate::bridge::OpName;
use crate::calls::spatial::*;

/// Stride 2 down and 1 across, with a padding of 1.
const STRIDED: &[i32] = &[2, 1, 1, 1, 0, 1, 1, 1, 1, 0];

pub const SAMPLES: &[Sample] = &[
    ("convolve", |ctx, it| convolved(ctx, it, Float32, false)),
    ("convolve", |ctx, it| convolved(ctx, it, Float16, true)),
    ("convolve", |ctx, it| {
        let x = it.tensor(Float32, &[16, it.rows.min(300), it.columns.min(300)]);
        let (weight, plain) = (it.tensor(Float32, &[16, 16, 3, 3]), [1, 1, 0, 0, 0].repeat(2));
        convolve(ctx, OpName, &x, &weight, None, &plain, true, 1, false).map(drop)
    }),
    ("max_pool", |ctx, it| {
        max_pool(ctx, OpName, &image(it, UInt8), &[3, 3], STRIDED, true).map(drop)
    }),
    ("avg_pool", |ctx, it| {
        avg_pool(ctx, OpName, &image(it, Float32), &[3, 3], STRIDED, false, true).map(drop)
    }),
    ("adaptive_avg_pool", |ctx, it| adaptive_avg_pool(ctx, &image(it, Float32), &[3, 2]).map(drop)),
    ("global_avg_pool", |ctx, it| global_avg_pool(ctx, &image(it, Float32)).map(drop)),
    ("global_max_pool", |ctx, it| global_max_pool(ctx, &image(it, Float32)).map(drop)),
    ("batch_norm", |ctx, it| {
        let each = it.tensor(Float32, &[it.columns]);
        batch_norm(ctx, &it.matrix(Float32), &each, &each, Some(&each), None, 1e-5).map(drop)
    }),
    ("resize", |ctx, it| {
        resize(ctx, &image(it, UInt8), &[9, 7], ResizeMode::Cubic, false, true).map(drop)
    }),
    ("resize", |ctx, it| {
        let lengths = it.lengths().map(|len| len as i32 + 1);
        resize(ctx, &image(it, Float32), &lengths, ResizeMode::Nearest, false, false).map(drop)
    }),
];

fn image(it: &SampleInputs, dtype: DType) -> Tensor {
    it.tensor(dtype, &[1, 2, it.rows, it.columns])
}

fn convolved(ctx: &Context, it: &SampleInputs, dtype: DType, transposed: bool) -> Result<()> {
    let (weight, bias) = (it.tensor(dtype, &[2, 2, 3, 3]), it.tensor(dtype, &[2]));
    convolve(ctx, OpName, &image(it, dtype), &weight, Some(&bias), STRIDED, false, 1, transposed)
        .map(drop)
}

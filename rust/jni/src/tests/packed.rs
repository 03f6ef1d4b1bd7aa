use tensorscope_base::DType::{self, BFloat16, Float16, Float32, Float64};
use tensorscope_base::Result;
use tensorscope_core::Context;

use super::{Sample, SampleInputs};
use crate::bridge::OpName;
use crate::calls::packed::*;

pub const SAMPLES: &[Sample] = &[
    ("pack_weight", |ctx, it| pack_weight(ctx, OpName, &it.matrix(Float16), 0, 0, false).map(drop)),
    ("pack_weight", |ctx, it| {
        pack_weight(ctx, OpName, &it.matrix(Float32), 4, 32, false).map(drop)
    }),
    ("packed_linear", |ctx, it| linear(ctx, it, Float64, 0, false)),
    ("packed_linear", |ctx, it| linear(ctx, it, BFloat16, 0, false)),
    ("packed_linear", |ctx, it| linear(ctx, it, Float32, 4, false)),
    ("packed_linear", |ctx, it| linear(ctx, it, Float16, 4, true)),
    ("packed_linear", |ctx, it| linear(ctx, it, Float32, 8, true)),
];

fn linear(
    ctx: &Context,
    it: &SampleInputs,
    dtype: DType,
    bits: i32,
    quantizes: bool,
) -> Result<()> {
    let (weight, bias) = (it.tensor(dtype, &[20, it.columns]), it.tensor(dtype, &[20]));
    let (x, inputs) = (it.matrix(dtype), it.columns as i64);
    let panels = pack_weight(ctx, OpName, &weight, bits, 16, quantizes)?;
    packed_linear(ctx, OpName, &x, &panels, Some(&bias), dtype, 20, inputs, bits, 16, quantizes)
        .map(drop)
}

//! Each driver that uses raw pointers, at sizes that Miri can run. Miri fails a test that reads
//! memory that was never written, or that races. Every result is read and compared.

use std::iter::zip;

use tensorscope_base::DType::{self, *};
use tensorscope_base::testing::Seeded;
use tensorscope_base::{Result, Scalar};
use tensorscope_core::testing::{Fixture, scattered, to_vec};
use tensorscope_core::{Context, Tensor};
use tensorscope_ops::elementwise::{self, BinaryOp};
use tensorscope_ops::indexing::{self, IndexTerm, ScatterMode};
use tensorscope_ops::linalg::{self, MatrixNorm};
use tensorscope_ops::nn::{
    self, Activation, Attention, Causality, IntegerMatmul, Linear, LinearEpilogue, Normalization,
    Quantized, SoftmaxKind, Weight,
};
use tensorscope_ops::product::{BlockFormat, PackedWeight};
use tensorscope_ops::reduce::{self, Axes, Cumulative};
use tensorscope_ops::spatial::{
    self, ByteFilter, ByteInput, Convolution, ConvolutionEpilogue, Filter, FilterShape, Pooling,
    ResizeMode, Sliding, Statistics,
};
use tensorscope_ops::{movement, order, views};

/// A row-major tensor of small whole numbers.
fn input(ctx: &Context, dtype: DType, shape: &[usize]) -> Result<Tensor> {
    let values: Vec<u8> = (0..shape.iter().product()).map(|at: usize| (at * 5 % 7) as u8).collect();
    movement::astype(ctx, &ctx.tensor(&values, shape)?, dtype)
}

/// An op must give the same for an operand that is row-major as for one that is scattered.
#[track_caller]
fn check(dtype: DType, shape: &[usize], op: impl Fn(&Context, &Tensor) -> Result<Tensor>) {
    let fixture = Fixture::with(1, 1 << 30);
    let (ctx, mut random) = (fixture.ctx(), Seeded(shape.iter().sum::<usize>() as u64));
    let x = input(&ctx, dtype, shape).unwrap();
    let view = scattered(&ctx, &x, &mut random);
    let [plain, other] = [x, view].map(|x| to_vec::<f64>(&op(&ctx, &x).unwrap()));
    assert!(!plain.is_empty() && plain.len() == other.len());
    assert!(
        zip(&plain, &other).all(|(a, b)| (a - b).abs() <= 1e-5 * a.abs()),
        "{plain:?} {other:?}"
    );
}

fn convolve(
    ctx: &Context,
    x: &Tensor,
    weight: &[usize],
    groups: i64,
    back: bool,
) -> Result<Tensor> {
    let shape = FilterShape::new(ctx.isa(), x.dtype(), weight, groups, back)?;
    let filter = Filter::pack(ctx, shape, &input(ctx, x.dtype(), weight)?)?;
    let sliding = vec![Sliding { stride: 1 + i64::from(back), ..Sliding::default() }; x.rank() - 2];
    let fused = ConvolutionEpilogue { clamp: Some([0.0, 1e4]), ..ConvolutionEpilogue::default() };
    Convolution::new(filter.shape(), x.shape(), &sliding)?.run(ctx, x, &filter, fused)
}

#[test]
fn depthwise_convolution_of_part_of_a_panel() {
    check(Float32, &[1, 3, 4, 4], |ctx, x| convolve(ctx, x, &[3, 1, 2, 2], 3, false));
}

#[test]
fn direct_and_transposed_convolution() {
    check(Float32, &[1, 3, 4, 4], |ctx, x| convolve(ctx, x, &[5, 3, 2, 2], 1, false));
    check(Float16, &[1, 2, 3], |ctx, x| convolve(ctx, x, &[2, 3, 3], 1, true));
}

#[test]
fn convolution_of_bytes() {
    check(UInt8, &[1, 3, 3], |ctx, x| {
        let (weight, zero) = (input(ctx, UInt8, &[5, 3, 2])?, ctx.tensor(&[3u8], &[])?);
        let shape = FilterShape::of_bytes(ctx.isa(), Int32, weight.shape(), 1)?;
        let filter =
            ByteFilter::pack(ctx, shape, &weight, true)?.with_zero_points(ctx, Some(&zero))?;
        let sliding =
            [Sliding { padding: spatial::Padding::Explicit([1, 0]), ..Sliding::default() }];
        let input = ByteInput { values: x, zero_point: Some(&zero), scaling: None, clamp: None };
        Convolution::new(filter.shape(), x.shape(), &sliding)?.run_bytes(ctx, input, &filter)
    });
}

#[test]
fn packed_weights_with_few_rows_and_more() {
    for (rows, bits, quantizes) in
        [(1, 0, false), (3, 0, false), (1, 4, false), (3, 8, false), (3, 4, true)]
    {
        check(Float16, &[rows, 24], |ctx, x| {
            let (weight, bias) = (&input(ctx, Float16, &[3, 24])?, &input(ctx, Float16, &[3])?);
            let weight = &match bits {
                0 => PackedWeight::of_floats(ctx, weight)?,
                _ => PackedWeight::quantize(
                    ctx,
                    weight,
                    BlockFormat::new(bits, 16, true)?,
                    quantizes,
                )?,
            };
            let epilogue = LinearEpilogue { bias: Some(bias.into()), ..LinearEpilogue::default() };
            Linear { x: x.into(), weight: Weight::Packed(weight), epilogue }.run(ctx)
        });
    }
}

#[test]
fn winograd_convolution_of_part_of_a_panel() {
    let fixture = Fixture::with(1, 1 << 30);
    let x = fixture.ctx().zeros(Float32, &[1, 17, 8, 8]).unwrap();
    let result = convolve(&fixture.ctx(), &x, &[16, 17, 3, 3], 1, false).unwrap();
    assert_eq!(result.data::<f32>(), [0.0; 16 * 36]);
}

#[test]
fn a_reduction_whose_result_two_threads_write() {
    let fixture = Fixture::with(2, 1 << 30);
    let ctx = fixture.ctx();
    // The kept axes cannot merge, so they make many tiles. `any` is settled by its first panel, so
    // little of the view is read.
    let x =
        views::permute_dims(&ctx.tensor(&[1u8; 800], &[5, 5, 2, 1, 16]).unwrap(), &[2, 1, 0, 3, 4]);
    let x = x.unwrap().broadcast_to(&[2, 5, 5, 1 << 20, 16]).unwrap();
    assert_eq!(reduce::any(&ctx, &x, Axes::of(&[3, 4])).unwrap().data::<u8>(), [1; 50]);
}

#[test]
fn elementwise_ops_and_indexing() {
    check(Float16, &[3, 5], |ctx, x| {
        elementwise::binary(ctx, BinaryOp::Add, x, &input(ctx, Int8, &[5])?)
    });
    check(Float32, &[3, 7], |ctx, x| {
        elementwise::binary(ctx, BinaryOp::Multiply, x, Scalar::Int(2))
    });
    check(Int32, &[4, 4], |ctx, x| {
        elementwise::binary_in_place(ctx, BinaryOp::Add, x, &views::transpose(x)?)
            .map(|()| x.clone())
    });
    check(Int16, &[7, 2], |ctx, x| indexing::take(ctx, x, &input(ctx, Int64, &[3])?, 0));
    check(Int16, &[7], |ctx, x| indexing::take(ctx, x, &input(ctx, Int32, &[3])?, 0));
    check(Int16, &[2, 6], |ctx, x| {
        indexing::select(ctx, x, &[IndexTerm::Tensor(&input(ctx, Bool, &[2, 6])?)])
    });
    check(Float64, &[14], |ctx, x| {
        let (places, values) = (input(ctx, Int64, &[3])?, x.narrow(0, 7, 3)?);
        indexing::scatter(
            ctx,
            &x.narrow(0, 0, 7)?,
            &[IndexTerm::Tensor(&places)],
            &values,
            ScatterMode::Add,
        )?;
        Ok(x.clone())
    });
}

#[test]
fn reductions_and_orders() {
    check(Float32, &[3, 19], |ctx, x| reduce::var(ctx, x, Axes::of(&[0]), 0.0));
    check(Float16, &[2, 19], |ctx, x| reduce::argmax(ctx, x, Axes::of(&[1])));
    check(Int8, &[9], |ctx, x| reduce::cumulative_sum(ctx, x, Cumulative::default()));
    check(Float32, &[150], |ctx, x| order::median(ctx, x, Axes::ALL));
    check(Float64, &[21], |ctx, x| order::argsort(ctx, x, 0, true));
    check(Int32, &[70], |ctx, x| Ok(order::top_k(ctx, x, 3, 0, true)?[1].clone()));
}

#[test]
fn products() {
    for (dtype, left, right) in [
        (Float32, &[2, 3, 3][..], &[3, 5][..]),
        (Float16, &[3, 3], &[3, 3]),
        (Float32, &[7, 11], &[11, 9]),
        (Int8, &[17, 19], &[19]),
    ] {
        check(dtype, right, |ctx, x| linalg::matmul(ctx, &input(ctx, dtype, left)?, x));
    }
    check(Float32, &[4, 3], |ctx, x| linalg::matrix_norm(ctx, x, MatrixNorm::Two, false));
    check(Float32, &[3, 5], |ctx, x| {
        let weight = &PackedWeight::of_floats(ctx, &input(ctx, Float32, &[7, 5])?)?;
        Linear { x: x.into(), weight: Weight::Packed(weight), epilogue: LinearEpilogue::default() }
            .run(ctx)
    });
    check(UInt8, &[3, 5], |ctx, x| {
        let right = input(ctx, Int8, &[5, 7])?;
        let [left, right] = [x, &right].map(|it| Quantized { values: it.into(), zero_point: None });
        IntegerMatmul { left, right }.run(ctx, None)
    });
    check(Float32, &[9, 2], |ctx, x| Attention::default().apply(ctx, [x, x, x], None));
    check(Float32, &[2, 3, 5], |ctx, x| {
        let attention = Attention { causality: Causality::ToLastKey, ..Attention::default() };
        attention.apply(ctx, [x, x, x], Some(&input(ctx, Float32, &[3])?))
    });
}

#[test]
fn rows_and_windows() {
    check(Float32, &[3, 5], |ctx, x| nn::softmax(ctx, SoftmaxKind::Plain, x, 1..2));
    check(Float16, &[2, 19], |ctx, x| {
        Normalization::spanning(x, true, [None; 2], 1e-5)?.apply(ctx, x)
    });
    check(Float16, &[9], |ctx, x| nn::activate(ctx, Activation::Relu, x));
    check(Float32, &[7, 3], |ctx, x| nn::embedding(ctx, &input(ctx, Int32, &[4])?, x));
    check(Float32, &[1, 2, 4, 4], |ctx, x| {
        Pooling::new(x.shape(), &[2, 2], &[Sliding::default(); 2])?.max(Float32)?.run(ctx, x)
    });
    for mode in [ResizeMode::Nearest, ResizeMode::Cubic] {
        check(Float16, &[2, 3, 3], |ctx, x| {
            mode.plan(Float16, x.shape(), &[4, 2], false, false)?.run(ctx, x)
        });
    }
    check(Float32, &[2, 3, 2], |ctx, x| {
        let mean = &input(ctx, Float32, &[3])?;
        let statistics =
            Statistics { mean, variance: mean, weight: None, bias: None, epsilon: 1.0 };
        spatial::batch_norm(ctx, x, statistics)
    });
}

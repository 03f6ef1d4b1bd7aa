use tensorscope_core::testing::Fixture;

use super::linear::{SIZES, epilogue, finished, terms};
use super::*;
use crate::elementwise::{BinaryOp, binary};
use crate::linalg::matmul;
use crate::movement::astype;
use crate::nn::{Activation, IntegerLinear, IntegerMatmul, LinearEpilogue, Quantized};
use crate::product::{ByteWeight, Quantizer, Scaling};
use crate::views::transpose;

fn quantized<'a>(values: &'a Tensor, zero_point: Option<&'a Tensor>) -> Quantized<'a> {
    Quantized { values: values.into(), zero_point: zero_point.map(Into::into) }
}

/// The product by way of the general `int64` ops.
fn wide_product(ctx: &Context, operands: [Quantized; 2]) -> Tensor {
    let [left, right] = operands.map(|it| {
        let wide = astype(ctx, it.values.tensor().unwrap(), DType::Int64).unwrap();
        let less =
            |zero: crate::Operand| binary(ctx, BinaryOp::Subtract, &wide, zero.tensor().unwrap());
        it.zero_point.map_or(wide.clone(), |zero| less(zero).unwrap())
    });
    matmul(ctx, &left, &right).unwrap()
}

fn pack(ctx: &Context, weight: &Tensor, zero_point: Option<&Tensor>) -> ByteWeight {
    let packed = ByteWeight::pack(ctx, &transpose(weight).unwrap(), true).unwrap();
    packed.with_zero_points(ctx, zero_point).unwrap()
}

#[track_caller]
fn run(
    ctx: &Context,
    layer: IntegerLinear,
    weight: &ByteWeight,
    scaling: Option<Scaling>,
) -> Tensor {
    let scratch = layer.scratch(ctx, weight.shape(), Scaling::result_dtype(scaling)).unwrap();
    taking(ctx, scratch, |ctx| layer.run(ctx, weight, scaling))
}

#[test]
fn packed_bytes_are_multiplied_exactly() {
    let (fixture, seed) = (Fixture::new(), &mut Seeded(9));
    let sizes = |ctx| [SIZES; 2].concat().into_iter().map(move |it| (ctx, it));
    for (ctx, (shape, outputs)) in fixture.each_extended_isa().flat_map(sizes) {
        let [left, right] = [(); 2].map(|()| seed.pick(&[DType::Int8, DType::UInt8]));
        let (inputs, leading) = shape.split_last().unwrap();
        let x = random(&ctx, left, shape, 0.0, seed);
        let mut weight = random(&ctx, right, &[*inputs, outputs], 0.0, seed);
        if seed.below(2) == 0 {
            // Weights of 7 bits have kernels of their own.
            weight = binary(&ctx, BinaryOp::FloorDivide, &weight, tensorscope_base::Scalar::Int(2))
                .unwrap();
        }
        let each = [leading, &[1]].concat();
        let x_zero = random(&ctx, left, seed.pick(&[&[][..], &each]), 0.0, seed);
        let weight_zero = random(&ctx, right, seed.pick(&[&[][..], &[outputs]]), 0.0, seed);
        let [x_zero, weight_zero] =
            [&x_zero, &weight_zero].map(|it| (seed.below(4) > 0).then_some(it));
        let (x, packed) = (quantized(&x, x_zero), pack(&ctx, &weight, weight_zero));
        let expected = wide_product(&ctx, [x, quantized(&weight, weight_zero)]);
        let plain = IntegerLinear { x, epilogue: LinearEpilogue::default() };
        assert!(
            to_vec::<i64>(&run(&ctx, plain, &packed, None)) == to_vec::<i64>(&expected),
            "{shape:?}"
        );

        let shape = expected.shape();
        let scales = [&[][..], seed.pick(&[&[][..], &[outputs]])]
            .map(|it| random(&ctx, DType::Float32, it, 0.001, seed));
        let terms = terms(&ctx, DType::Float32, shape, seed);
        let layer = IntegerLinear { x, epilogue: epilogue(&terms, Some(Activation::Relu)) };
        let mut sums = to_vec::<f64>(&expected);
        for scales in &scales {
            sums.iter_mut().zip(spread(scales, shape)).for_each(|(sum, scale)| *sum *= scale);
        }
        let scaling = Scaling { input: &scales[0], weight: &scales[1], output: None };
        let floats = run(&ctx, layer, &packed, Some(scaling));
        assert_near(&floats, &finished(sums, shape, layer.epilogue), 16.0, "scaled");

        let (signed, zero_point) = seed.pick(&[(true, -100), (false, 31)]);
        let output = Some(Quantizer { scale: 1.0 / 128.0, zero_point, signed });
        let least = if signed { -128.0 } else { 0.0 };
        let nearest = |it: f64| {
            ((it * 128.0).round_ties_even() + f64::from(zero_point)).clamp(least, least + 255.0)
        };
        let bytes = run(&ctx, layer, &packed, Some(Scaling { output, ..scaling }));
        assert!(to_vec::<f64>(&floats).into_iter().map(nearest).eq(to_vec::<f64>(&bytes)));
    }
}

#[test]
fn extreme_bytes_do_not_saturate() {
    let fixture = Fixture::new();
    // On either side of the bound for AVX2's quick product.
    let weights = [-128, -65, -64, 64, 65, 127];
    for (ctx, weight) in fixture.each_extended_isa().flat_map(|ctx| weights.map(|it| (ctx, it))) {
        let filled = |value: i8, shape: &[usize]| {
            ctx.tensor(&[value], &[]).unwrap().broadcast_to(shape).unwrap()
        };
        let (a, b, low, high) = (
            filled(127, &[1, 1000]),
            filled(weight, &[1000, 1]),
            filled(-128, &[]),
            filled(127, &[]),
        );
        let (left, right) = (quantized(&a, Some(&low)), quantized(&b, Some(&high)));
        let expected = [255 * (i32::from(weight) - 127) * 1000];
        assert_eq!(
            to_vec::<i32>(&IntegerMatmul { left, right }.run(&ctx, None).unwrap()),
            expected
        );
        let layer = IntegerLinear { x: left, epilogue: LinearEpilogue::default() };
        assert_eq!(to_vec::<i32>(&run(&ctx, layer, &pack(&ctx, &b, Some(&high)), None)), expected);
    }
}

#[test]
fn a_few_large_weights_among_small_ones_do_not_saturate() {
    let (fixture, seed) = (Fixture::new(), &mut Seeded(10));
    for (ctx, rows) in fixture.each_extended_isa().flat_map(|ctx| [1, 2, 5, 70].map(|it| (ctx, it)))
    {
        let [inputs, outputs] = [203, 150];
        let mut values: Vec<i8> = (0..inputs * outputs).map(|_| seed.bits() as i8 / 2).collect();
        for _ in 0..40 {
            let (at, value) = (
                seed.below(inputs / 2) * 2 * outputs + seed.below(outputs),
                seed.pick(&[-128, 65, 127]),
            );
            [values[at], values[at + outputs]] = [value; 2];
        }
        let weight = ctx.tensor(&values, &[inputs, outputs]).unwrap();
        let x = ctx.tensor(&[255u8], &[]).unwrap().broadcast_to(&[rows, inputs]).unwrap();
        let layer = IntegerLinear { x: quantized(&x, None), epilogue: LinearEpilogue::default() };
        let expected = wide_product(&ctx, [layer.x, quantized(&weight, None)]);
        assert!(
            to_vec::<i64>(&run(&ctx, layer, &pack(&ctx, &weight, None), None))
                == to_vec::<i64>(&expected)
        );
    }
}

#[test]
fn batches_of_bytes_broadcast() {
    let (fixture, seed) = (Fixture::new(), &mut Seeded(10));
    let cases: [[&[usize]; 4]; 6] = [
        [&[2, 1, 5, 9], &[2, 1, 5, 1], &[3, 9, 20], &[3, 1, 20]],
        [&[2, 5, 9], &[], &[9, 4], &[4]],
        [&[9], &[], &[3, 9, 4], &[]],
        [&[2, 5, 9], &[5, 1], &[9], &[]],
        [&[9], &[1], &[9], &[1]],
        [&[2, 5, 0], &[], &[2, 0, 3], &[]],
    ];
    for (ctx, shapes) in fixture.each_extended_isa().flat_map(|ctx| cases.map(|it| (ctx, it))) {
        let [a, a_zero, b, b_zero] = shapes.map(|it| random(&ctx, DType::UInt8, it, 0.0, seed));
        let (left, right) = (quantized(&a, Some(&a_zero)), quantized(&b, Some(&b_zero)));
        let product = IntegerMatmul { left, right };
        let result = taking(&ctx, product.scratch(&ctx, DType::Int32).unwrap(), |ctx| {
            product.run(ctx, None)
        });
        let expected = wide_product(&ctx, [left, right]);
        assert_eq!((result.shape(), to_vec::<i64>(&result)), (expected.shape(), to_vec(&expected)));
    }
}

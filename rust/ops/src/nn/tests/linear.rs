use tensorscope_core::testing::Fixture;

use super::pointwise::naive;
use super::*;
use crate::elementwise::{BinaryOp, binary};
use crate::linalg::{matmul, matmul_as, matmul_scratch};
use crate::movement::astype;
use crate::nn::{
    Activation, Epilogue, PackedWeights, QuantizedInput, QuantizedWeights, integer_matmul,
    integer_matmul_scratch, linear, linear_scratch,
};

/// The input's shape and the number of outputs.
const SIZES: [(&[usize], usize); 8] = [
    (&[7], 5),
    (&[2, 3, 33], 17),
    (&[31, 801], 150),
    (&[290, 40], 530),
    (&[600, 900], 3),
    (&[4, 0], 3),
    (&[0, 4], 3),
    (&[4, 3], 0),
];

/// A bias and a residual for a result, each of which may be absent or broadcast.
fn terms(ctx: &Context, dtype: DType, shape: &[usize], seed: &mut Seeded) -> [Option<Tensor>; 2] {
    [&shape[shape.len() - 1..], shape].map(|shape| {
        let shape: Vec<usize> = shape.iter().map(|&len| seed.pick(&[len, len, len, 1])).collect();
        (seed.below(4) > 0).then(|| random(ctx, dtype, &shape, 1.0, seed))
    })
}

fn finished(mut sums: Vec<f64>, shape: &[usize], epilogue: Epilogue) -> Vec<f64> {
    let add = |sums: &mut [f64], term| {
        sums.iter_mut().zip(spread(term, shape)).for_each(|(sum, it)| *sum += it)
    };
    epilogue.bias.inspect(|bias| add(&mut sums, bias));
    epilogue.activation.inspect(|&function| sums.iter_mut().for_each(|x| *x = naive(function, *x)));
    epilogue.residual.inspect(|residual| add(&mut sums, residual));
    sums
}

#[test]
fn plain_and_packed_weights() {
    let (fixture, seed) = (Fixture::new(), &mut Seeded(7));
    for (ctx, dtype) in fixture.each_isa().flat_map(|ctx| FLOATS.map(|dtype| (ctx, dtype))) {
        for (shape, outputs) in SIZES {
            let (inputs, leading) = shape.split_last().unwrap();
            let (x, weight) = (
                random(&ctx, dtype, shape, 1.0, seed),
                random(&ctx, dtype, &[outputs, *inputs], 0.2, seed),
            );
            let shape = [leading, &[outputs]].concat();
            let [bias, residual] = terms(&ctx, dtype, &shape, seed);
            let activation = seed.pick(&[None, Some(Activation::Gelu), Some(Activation::Relu)]);
            let epilogue =
                Epilogue { bias: bias.as_ref(), activation, residual: residual.as_ref() };
            let (left, right) = (to_vec::<f64>(&x), to_vec::<f64>(&weight));
            let dot = |at: usize| {
                (0..*inputs)
                    .map(|k| left[at / outputs * inputs + k] * right[at % outputs * inputs + k])
                    .sum()
            };
            let expected =
                finished((0..shape.iter().product()).map(dot).collect(), &shape, epilogue);

            let scratch = linear_scratch(&ctx, dtype, x.layout(), weight.layout()).unwrap();
            let result = taking(&ctx, scratch, |ctx| linear(ctx, &x, &weight, epilogue));
            assert_eq!(result.shape(), shape);
            assert_near(&result, &expected, 128.0, "plain");
            if dtype == dtype.widened() {
                let packed = PackedWeights::new(&ctx, &weight).unwrap();
                assert_near(
                    &taking(&ctx, 0, |ctx| packed.linear(ctx, &x, epilogue)),
                    &expected,
                    128.0,
                    "packed",
                );
            }
        }
    }
}

#[test]
fn matmul_states_its_scratch() {
    let (fixture, seed) = (Fixture::new(), &mut Seeded(8));
    let ctx = fixture.ctx();
    for _ in 0..200 {
        let [batch, rows, depth, cols] = [3, 90, 90, 90].map(|most| seed.pick(&[1, 2, most]));
        let dtype = seed.pick(&[DType::Float32, DType::Float16, DType::Int32]);
        let [a, b] = [[batch, rows, depth], [seed.pick(&[1, batch]), depth, cols]]
            .map(|it| random(&ctx, dtype, &it, 1.0, seed));
        let scratch = matmul_scratch(&ctx, [(dtype, a.layout()), (dtype, b.layout())], dtype);
        taking(&ctx, scratch.unwrap(), |ctx| matmul_as(ctx, &a, &b, dtype));
    }
}

/// The product by way of the general `int64` ops.
fn wide_product(ctx: &Context, operands: [QuantizedInput; 2]) -> Tensor {
    let [left, right] = operands.map(|it| {
        let wide = astype(ctx, it.values, DType::Int64).unwrap();
        it.zero_point
            .map_or(wide.clone(), |zero| binary(ctx, BinaryOp::Subtract, &wide, zero).unwrap())
    });
    matmul(ctx, &left, &right).unwrap()
}

#[test]
fn packed_bytes_are_multiplied_exactly() {
    let (fixture, seed) = (Fixture::new(), &mut Seeded(9));
    for (ctx, (shape, outputs)) in
        fixture.each_isa().flat_map(|ctx| [SIZES; 2].concat().into_iter().map(move |it| (ctx, it)))
    {
        let [left, right] = [(); 2].map(|()| seed.pick(&[DType::Int8, DType::UInt8]));
        let (inputs, leading) = shape.split_last().unwrap();
        let (x, weight) = (
            random(&ctx, left, shape, 0.0, seed),
            random(&ctx, right, &[*inputs, outputs], 0.0, seed),
        );
        let each = [leading, &[1]].concat();
        let x_zero = random(&ctx, left, seed.pick(&[&[][..], &each]), 0.0, seed);
        let weight_zero = random(&ctx, right, seed.pick(&[&[][..], &[outputs]]), 0.0, seed);
        let [x, weight] = [(&x, &x_zero), (&weight, &weight_zero)].map(|(values, zero)| {
            QuantizedInput { values, zero_point: (seed.below(4) > 0).then_some(zero) }
        });
        let (packed, expected) =
            (QuantizedWeights::new(&ctx, weight).unwrap(), wide_product(&ctx, [x, weight]));
        let scratch = packed.scratch(&ctx, shape);
        assert_eq!(
            to_vec::<i64>(&taking(&ctx, scratch, |ctx| packed.matmul(ctx, x))),
            to_vec::<i64>(&expected)
        );

        let shape = expected.shape();
        let scales = [&[][..], seed.pick(&[&[][..], &[outputs]])]
            .map(|it| random(&ctx, DType::Float32, it, 0.001, seed));
        let [bias, residual] = terms(&ctx, DType::Float32, shape, seed);
        let epilogue = Epilogue {
            bias: bias.as_ref(),
            activation: Some(Activation::Relu),
            residual: residual.as_ref(),
        };
        let mut sums = to_vec::<f64>(&expected);
        scales.iter().for_each(|it| {
            sums.iter_mut().zip(spread(it, shape)).for_each(|(sum, scale)| *sum *= scale)
        });
        let result =
            taking(&ctx, scratch, |ctx| packed.linear(ctx, x, scales.each_ref(), epilogue));
        assert_near(&result, &finished(sums, shape, epilogue), 16.0, "quantised");
    }
}

#[test]
fn extreme_bytes_do_not_saturate() {
    let fixture = Fixture::new();
    for ctx in fixture.each_isa() {
        let filled = |value: i8, shape: &[usize]| {
            ctx.tensor(&[value], &[]).unwrap().broadcast_to(shape).unwrap()
        };
        let (a, b, low, high) = (
            filled(127, &[1, 1000]),
            filled(-128, &[1000, 1]),
            filled(-128, &[]),
            filled(127, &[]),
        );
        let [a, b] = [(&a, &low), (&b, &high)]
            .map(|(values, zero)| QuantizedInput { values, zero_point: Some(zero) });
        assert_eq!(to_vec::<i32>(&integer_matmul(&ctx, a, b).unwrap()), [-255 * 255 * 1000]);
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
    for (ctx, shapes) in fixture.each_isa().flat_map(|ctx| cases.map(|it| (ctx, it))) {
        let [a, a_zero, b, b_zero] = shapes.map(|it| random(&ctx, DType::UInt8, it, 0.0, seed));
        let operands = [(&a, &a_zero), (&b, &b_zero)]
            .map(|(values, zero)| QuantizedInput { values, zero_point: Some(zero) });
        let scratch = integer_matmul_scratch(&ctx, a.shape(), b.shape()).unwrap();
        let result = taking(&ctx, scratch, |ctx| integer_matmul(ctx, operands[0], operands[1]));
        let expected = wide_product(&ctx, operands);
        assert_eq!((result.shape(), to_vec::<i64>(&result)), (expected.shape(), to_vec(&expected)));
    }
}

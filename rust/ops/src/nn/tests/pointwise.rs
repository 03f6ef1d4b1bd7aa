use std::f64::consts::{FRAC_1_SQRT_2, FRAC_2_PI};

use tensorscope_core::testing::Fixture;

use super::*;
use crate::nn::Activation::{self, *};
use crate::nn::{Granularity, Quantization, activate, embedding, prelu, quantize_dynamically};

pub fn naive(function: Activation, x: f64) -> f64 {
    let negative = |value| if x < 0.0 { value } else { x };
    match function {
        Relu => negative(0.0),
        LeakyRelu(slope) => negative(slope * x),
        Elu(factor) => negative(factor * x.exp_m1()),
        Gelu => x * libm::erfc(-x * FRAC_1_SQRT_2) / 2.0,
        GeluTanh => x * (1.0 + (FRAC_2_PI.sqrt() * (x + 0.044715 * x.powi(3))).tanh()) / 2.0,
        Silu => x / (1.0 + (-x).exp()),
        Sigmoid => 1.0 / (1.0 + (-x).exp()),
        HardSigmoid { slope, offset } => (slope * x + offset).clamp(0.0, 1.0),
        HardSwish => x * (x / 6.0 + 0.5).clamp(0.0, 1.0),
        Softplus => negative(0.0) + (-x.abs()).exp().ln_1p(),
        Tanh => x.tanh(),
    }
}

#[test]
fn every_activation() {
    let (fixture, seed) = (Fixture::new(), &mut Seeded(4));
    let hard = HardSigmoid { slope: 0.25, offset: 0.375 };
    let functions = [
        Relu,
        LeakyRelu(0.125),
        Elu(1.5),
        Gelu,
        GeluTanh,
        Silu,
        Sigmoid,
        hard,
        HardSwish,
        Softplus,
        Tanh,
    ];
    for (ctx, dtype) in fixture.each_isa().flat_map(|ctx| FLOATS.map(|dtype| (ctx, dtype))) {
        let edges =
            [0.0, 1e-30, 100.0, -100.0, 6e4, -6e4, f64::INFINITY, f64::NEG_INFINITY, f64::NAN];
        let edges =
            crate::movement::astype(&ctx, &ctx.tensor(&edges, &[9]).unwrap(), dtype).unwrap();
        for function in functions {
            for x in [&random(&ctx, dtype, &[211, 157], 9.0, seed), &edges] {
                let expected: Vec<f64> =
                    to_vec(x).into_iter().map(|x| naive(function, x)).collect();
                let result = taking(&ctx, 0, |ctx| activate(ctx, function, x));
                assert_near(&result, &expected, 8.0, &format!("{function:?}"));
            }
        }
    }
}

#[test]
fn prelu_broadcasts_its_slope_and_wraps_integers() {
    let fixture = Fixture::new();
    let ctx = fixture.ctx();
    let (x, slope) =
        (ctx.tensor(&[-2f32, 3.0, -4.0, 5.0], &[2, 2]), ctx.tensor(&[0.5f32, -2.0], &[2, 1]));
    assert_eq!(
        to_vec::<f32>(&prelu(&ctx, &x.unwrap(), &slope.unwrap()).unwrap()),
        [-1.0, 3.0, 8.0, 5.0]
    );
    let (x, slope) =
        (ctx.tensor(&[i32::MIN, -3, 7], &[3]).unwrap(), ctx.tensor(&[2], &[]).unwrap());
    assert_eq!(to_vec::<i32>(&prelu(&ctx, &x, &slope).unwrap()), [0, -6, 7]);
}

#[test]
fn embedding_copies_rows_and_refuses_others() {
    let (fixture, seed) = (Fixture::new(), &mut Seeded(5));
    let ctx = fixture.ctx();
    for dtype in FLOATS {
        let (table, indices) = (
            random(&ctx, dtype, &[256, 9], 1.0, seed),
            random(&ctx, DType::UInt8, &[40, 30], 0.0, seed),
        );
        let rows = to_vec::<f64>(&table);
        let expected =
            to_vec::<u8>(&indices).into_iter().flat_map(|row| &rows[9 * usize::from(row)..][..9]);
        assert_eq!(
            to_vec::<f64>(&embedding(&ctx, &indices, &table).unwrap()),
            expected.copied().collect::<Vec<_>>()
        );
        for index in [-1, 256] {
            let error =
                embedding(&ctx, &ctx.tensor(&[0, index], &[2]).unwrap(), &table).unwrap_err();
            assert_eq!(error.to_string(), format!("index {index} is out of bounds for 256 rows"));
        }
    }
}

#[test]
fn quantisation_at_every_granularity() {
    let (fixture, seed, shape) = (Fixture::new(), &mut Seeded(6), [5, 23, 11]);
    type Owner = fn([usize; 3]) -> usize;
    let cases: [(Granularity, &[usize], Owner); 5] = [
        (Granularity::Axis(1), &[], |_| 0),
        (Granularity::Axis(1), &[23], |[_, j, _]| j),
        (Granularity::Axis(-1), &[11], |[_, _, k]| k),
        (Granularity::Blocks { axis: 1, size: 10 }, &[5, 3, 11], |[i, j, k]| {
            (i * 3 + j / 10) * 11 + k
        }),
        (Granularity::Blocks { axis: 2, size: 4 }, &[5, 23, 3], |[i, j, k]| {
            (i * 23 + j) * 3 + k / 4
        }),
    ];
    for ctx in fixture.each_isa() {
        for ((granularity, parameters, owner), dtype) in cases
            .into_iter()
            .flat_map(|it| [DType::Int8, DType::UInt8, DType::Int16].map(|dtype| (it, dtype)))
        {
            let [x, scale] = [(&shape[..], 90.0), (parameters, 1.0)]
                .map(|(it, spread)| random(&ctx, DType::Float32, it, spread, seed));
            let zero_point = random(&ctx, dtype, parameters, 0.0, seed);
            let quantization =
                Quantization { scale: &scale, zero_point: Some(&zero_point), granularity };
            let integers =
                taking(&ctx, 0, |ctx| quantization.quantize(ctx, &x, dtype, DType::Float32));
            let back =
                taking(&ctx, 0, |ctx| quantization.dequantize(ctx, &integers, DType::Float32));
            let [x, scales, zeros, integers, back] =
                [&x, &scale, &zero_point, &integers, &back].map(to_vec::<f32>);
            let (least, greatest) = dtype.integer_range().unwrap();
            for at in 0..x.len() {
                let own = owner([at / 253, at / 11 % 23, at % 11]);
                let expected = ((x[at] / scales[own]).round_ties_even() + zeros[own])
                    .clamp(least as f32, greatest as f32);
                assert_eq!(
                    (integers[at], back[at]),
                    (expected, (expected - zeros[own]) * scales[own]),
                    "{granularity:?}"
                );
            }
        }
    }
}

#[test]
fn dynamic_quantisation_covers_the_values_and_zero() {
    let fixture = Fixture::new();
    for ctx in fixture.each_isa() {
        let quantized = |values: &[f32]| {
            let results = quantize_dynamically(&ctx, &ctx.tensor(values, &[values.len()]).unwrap());
            results.unwrap().iter().flat_map(to_vec::<f32>).collect::<Vec<_>>()
        };
        assert_eq!(quantized(&[-10.0, 1.0, 3.0, 500.0]), [0.0, 5.0, 7.0, 255.0, 2.0, 5.0]);
        assert_eq!(quantized(&[-255.0, -55.0]), [0.0, 200.0, 1.0, 255.0]);
        assert_eq!(quantized(&[0.0]), [0.0, 1.0, 0.0]);
    }
}

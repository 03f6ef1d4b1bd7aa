use tensorscope_core::testing::Fixture;

use super::*;
use crate::nn::{Normalization, SoftmaxKind, group_norm, norm_scratch, softmax, softmax_scratch};

#[test]
fn softmax_along_every_axis() {
    let (fixture, seed) = (Fixture::new(), &mut Seeded(1));
    let shapes: [&[usize]; 7] =
        [&[1], &[700, 3], &[3, 37, 19], &[2, 300, 21], &[17, 5003], &[2, 0, 3], &[5, 16, 2]];
    for (ctx, dtype) in fixture.each_isa().flat_map(|ctx| FLOATS.map(|dtype| (ctx, dtype))) {
        for (shape, axis) in
            shapes.into_iter().flat_map(|it| (0..it.len()).map(move |axis| (it, axis)))
        {
            let x = random(&ctx, dtype, shape, 8.0, seed);
            let (len, inner) = (shape[axis], shape[axis + 1..].iter().product::<usize>());
            let mut expected = to_vec::<f64>(&x);
            for first in (0..x.size()).filter(|at| at / inner % len == 0) {
                let places = (first..).step_by(inner).take(len);
                let line =
                    naive_softmax(&places.clone().map(|at| expected[at]).collect::<Vec<_>>());
                places.zip(line).for_each(|(at, value)| expected[at] = value);
            }
            let scratch = softmax_scratch(ctx.pool(), dtype, shape, axis..axis + 1);
            let apply = |kind| taking(&ctx, scratch, |ctx| softmax(ctx, kind, &x, axis..axis + 1));
            assert_near(&apply(SoftmaxKind::Plain), &expected, 8.0, &format!("axis {axis}"));
            let logs: Vec<f64> = expected.iter().map(|p| p.ln()).collect();
            assert_near(&apply(SoftmaxKind::Log), &logs, 32.0, &format!("log, axis {axis}"));
        }
    }
}

#[test]
fn softmax_of_extreme_values() {
    let (inf, nan) = (f64::INFINITY, f64::NAN);
    let cases = [
        ([1e30, -inf], [1.0, 0.0]),
        ([-3e38, -3e38], [0.5, 0.5]),
        ([-inf, -inf], [nan, nan]),
        ([inf, 0.0], [nan, nan]),
        ([nan, 1e30], [nan, nan]),
        ([0.0, f32::from_bits(0x7fc0_0155).into()], [nan, nan]),
    ];
    let fixture = Fixture::new();
    for (ctx, len) in fixture.each_isa().flat_map(|ctx| [(ctx, 2), (ctx, 45)]) {
        for (ends, [first, last]) in cases {
            let mut values = vec![f32::NEG_INFINITY; len];
            (values[0], values[len - 1]) = (ends[0] as f32, ends[1] as f32);
            let mut expected = vec![if first.is_nan() { nan } else { 0.0 }; len];
            (expected[0], expected[len - 1]) = (first, last);
            let result =
                softmax(&ctx, SoftmaxKind::Plain, &ctx.tensor(&values, &[len]).unwrap(), 0..1);
            assert_near(&result.unwrap(), &expected, 0.0, &format!("{ends:?}"));
        }
    }
}

fn standardized(x: &Tensor, len: usize, centred: bool) -> Vec<f64> {
    let row = |row: &[f64]| {
        let mean = if centred { row.iter().sum::<f64>() / len as f64 } else { 0.0 };
        let variance = row.iter().map(|x| (x - mean).powi(2)).sum::<f64>() / len as f64;
        row.iter().map(|x| (x - mean) / (variance + 0.01).sqrt()).collect::<Vec<_>>()
    };
    to_vec::<f64>(x).chunks(len).flat_map(row).collect()
}

#[test]
fn layer_and_rms_norm() {
    let (fixture, seed) = (Fixture::new(), &mut Seeded(2));
    let cases: [(&[usize], usize, &[usize]); 5] = [
        (&[200, 384], 1, &[384]),
        (&[5, 3], 1, &[3]),
        (&[3, 41, 67], 2, &[41, 67]),
        (&[4, 5, 7], 2, &[5, 1]),
        (&[4, 5, 7], 1, &[4, 1, 7]),
    ];
    for (ctx, dtype) in fixture.each_isa().flat_map(|ctx| FLOATS.map(|dtype| (ctx, dtype))) {
        for (shape, axes, parameters) in cases {
            let [x, weight, bias] =
                [shape, parameters, parameters].map(|it| random(&ctx, dtype, it, 2.0, seed));
            let [weight, bias] = [&weight, &bias].map(|it| (seed.below(4) > 0).then_some(it));
            let norm =
                Normalization { axes, centred: seed.below(3) > 0, weight, bias, epsilon: 0.01 };
            let len = shape[shape.len() - axes..].iter().product();
            let mut expected = standardized(&x, len, norm.centred);
            weight.inspect(|it| {
                expected.iter_mut().zip(spread(it, shape)).for_each(|(y, w)| *y *= w)
            });
            bias.inspect(|it| {
                expected.iter_mut().zip(spread(it, shape)).for_each(|(y, b)| *y += b)
            });
            let result = taking(&ctx, norm_scratch(ctx.pool(), dtype, shape, len), |ctx| {
                norm.apply(ctx, &x)
            });
            assert_near(&result, &expected, 64.0, "norm");
        }
    }
}

#[test]
fn a_large_mean_does_not_swamp_the_variance() {
    let fixture = Fixture::new();
    let values: Vec<f32> = (0..4096).map(|index| 8192.0 + (index % 2) as f32).collect();
    let (ctx, x) = (fixture.ctx(), fixture.ctx().tensor(&values, &[1, 4096]).unwrap());
    let norm = Normalization { axes: 1, centred: true, weight: None, bias: None, epsilon: 0.0 };
    let [result, mean, factor] = norm.apply_with_moments(&ctx, &x).unwrap();
    assert_eq!((to_vec::<f32>(&mean), to_vec::<f32>(&factor)), (vec![8192.5], vec![2.0]));
    assert_eq!(to_vec::<f32>(&result)[..2], [-1.0, 1.0]);
}

#[test]
fn group_norm_with_each_number_of_groups() {
    let (fixture, seed, shape) = (Fixture::new(), &mut Seeded(3), [3, 6, 5, 7]);
    for (ctx, dtype) in fixture.each_isa().flat_map(|ctx| FLOATS.map(|dtype| (ctx, dtype))) {
        for groups in [1, 2, 6] {
            let [x, weight, bias] =
                [&shape[..], &[6], &[6]].map(|it| random(&ctx, dtype, it, 2.0, seed));
            let (weights, biases, len) =
                (to_vec::<f64>(&weight), to_vec::<f64>(&bias), 210 / groups);
            let mut expected = standardized(&x, len, true);
            expected
                .iter_mut()
                .enumerate()
                .for_each(|(at, y)| *y = *y * weights[at / 35 % 6] + biases[at / 35 % 6]);
            let result = taking(&ctx, norm_scratch(ctx.pool(), dtype, &shape, len), |ctx| {
                group_norm(ctx, &x, groups as i64, [Some(&weight), Some(&bias)], 0.01)
            });
            assert_near(&result, &expected, 32.0, "group norm");
        }
    }
}

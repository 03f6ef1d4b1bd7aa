use tensorscope_base::DType::{Float32, Float64, Int64, UInt8};
use tensorscope_core::testing::Fixture;

use super::*;
use crate::spatial::*;

fn random_shape(random: &mut Seeded) -> Vec<usize> {
    let rank = random.pick(&[1, 2, 2, 3]);
    let spatial: Vec<_> = (0..rank).map(|_| 1 + random.below([900, 30, 7][rank - 1])).collect();
    [&[random.pick(&[1, 2]), random.pick(&[1, 3, 20])], &spatial[..]].concat()
}

fn run(ctx: &Context, plan: &Resampling, x: &Tensor) -> Tensor {
    with_exact_scratch(ctx, plan.scratch_bytes(ctx.pool().threads()), |ctx| {
        plan.run(ctx, x).unwrap()
    })
}

#[test]
fn pooling_matches_the_definition() {
    let (fixture, mut random, mut checked) = (Fixture::new(), Seeded(1), 0);
    for _ in 0..150 {
        let (ctx, input, ceil) = (fixture.ctx(), random_shape(&mut random), random.below(2) == 0);
        let window: Vec<i64> = input[2..].iter().map(|_| random.pick(&[1, 2, 3, 4])).collect();
        let ends: Vec<_> =
            window.iter().map(|_| [0, 1].map(|_| random.pick(&[0, 0, 1, 2]))).collect();
        let slide = |&ends| {
            let (stride, dilation) = (random.pick(&[1, 2, 3]), random.pick(&[1, 1, 3]));
            Sliding { stride, dilation, padding: Padding::Explicit(ends), output_padding: 0, ceil }
        };
        let sliding: Vec<_> = ends.iter().map(slide).collect();
        let Ok(pooling) = Pooling::new(&input, &window, &sliding) else { continue };
        let x = random_input(&ctx, random.pick(&FLOATS), &input, &mut random);
        let (values, max) = (to_vec::<f64>(&x), pooling.max(x.dtype()).unwrap());
        let taps = indices(&window.iter().map(|&len| len as usize).collect::<Vec<_>>());
        let (mut maxima, mut places, mut means) = (vec![], vec![], [vec![], vec![]]);
        for index in indices(max.shape()) {
            let at = |tap: &[usize], axis: usize| {
                let Sliding { stride, dilation, .. } = sliding[axis];
                index[axis + 2] as i64 * stride + tap[axis] as i64 * dilation - ends[axis][0]
            };
            let place = |tap: &Vec<usize>| {
                let spatial = (0..window.len()).map(|axis| at(tap, axis));
                position([index[0] as i64, index[1] as i64].into_iter().chain(spatial), &input)
            };
            let is_padded = |tap: &&Vec<usize>| {
                (0..window.len()).all(|axis| at(tap, axis) < input[axis + 2] as i64 + ends[axis][1])
            };
            let real: Vec<_> = taps.iter().filter_map(place).collect();
            let best =
                real.iter().copied().reduce(|a, b| if values[b] > values[a] { b } else { a });
            maxima.push(best.map_or(f64::NEG_INFINITY, |best| values[best]));
            places.push(best.map_or(-1, |best| best as i64));
            let sum: f64 = real.iter().map(|&place| values[place]).sum();
            means[0].push(sum / real.len() as f64);
            means[1].push(sum / taps.iter().filter(is_padded).count() as f64);
        }
        let case = format!("{window:?} {sliding:?} on {x:?}");
        for ctx in fixture.each_isa() {
            assert_eq!(to_vec::<f64>(&run(&ctx, &max, &x)), maxima, "{case}");
            for (counts_padding, means) in [false, true].into_iter().zip(&means) {
                let plan = pooling.average(x.dtype(), counts_padding).unwrap();
                assert_close(&run(&ctx, &plan, &x), means, 1.0, &case);
            }
        }
        let [largest, found] =
            max_pool_with_indices(&ctx, &x, &pooling, IndexOrder::RowMajor).unwrap();
        assert_eq!((to_vec::<f64>(&largest), to_vec::<i64>(&found)), (maxima, places), "{case}");
        checked += 1;
    }
    assert!(checked > 75);
}

#[test]
fn a_nan_is_the_maximum_wherever_it_lies() {
    let fixture = Fixture::new();
    let (ctx, pooling) =
        (fixture.ctx(), Pooling::new(&[2, 2], &[2, 2], &[Sliding::default(); 2]).unwrap());
    for place in 0..4 {
        let mut values = [1.0f32, 4.0, 2.0, 3.0];
        values[place] = f32::NAN;
        let x = ctx.tensor(&values, &[2, 2]).unwrap();
        assert!(to_vec::<f32>(&run(&ctx, &pooling.max(Float32).unwrap(), &x))[0].is_nan());
        let [_, found] = max_pool_with_indices(&ctx, &x, &pooling, IndexOrder::RowMajor).unwrap();
        assert_eq!(to_vec::<i64>(&found), [place as i64]);
    }
}

/// Applies a matrix of weights, `weight(input length, output length, input, output)`, to each
/// spatial axis in turn.
fn transformed(
    x: &Tensor,
    lengths: &[usize],
    weight: impl Fn(f64, f64, f64, f64) -> f64,
) -> Vec<f64> {
    let (mut values, mut shape) = (to_vec::<f64>(x), x.shape().to_vec());
    for (axis, &to) in (2..).zip(lengths) {
        let (from, inner) = (shape[axis], shape[axis + 1..].iter().product::<usize>());
        let mut next = vec![0.0; values.len() / from * to];
        for output in 0..to {
            let weights: Vec<_> = (0..from)
                .map(|input| weight(from as f64, to as f64, input as f64, output as f64))
                .collect();
            let total: f64 = weights.iter().sum();
            for (input, weight) in weights.into_iter().enumerate().filter(|it| it.1 != 0.0) {
                for line in 0..values.len() / from {
                    let at = |len: usize, index: usize| {
                        (line / inner * len + index) * inner + line % inner
                    };
                    next[at(to, output)] += values[at(from, input)] * weight / total;
                }
            }
        }
        (values, shape[axis]) = (next, to);
    }
    values
}

#[test]
fn adaptive_pooling_and_antialiased_resizing_match_their_matrices() {
    let (fixture, mut random) = (Fixture::new(), Seeded(2));
    for _ in 0..60 {
        let (ctx, input) = (fixture.ctx(), random_shape(&mut random));
        let lengths: Vec<_> = input[2..].iter().map(|&len| 1 + random.below(2 * len)).collect();
        let x = random_input(&ctx, random.pick(&FLOATS), &input, &mut random);
        let case = format!("{x:?} to {lengths:?}");

        let overlaps =
            |from, to, i, o| f64::from((i + 1.0) * to > o * from && i * to < (o + 1.0) * from);
        let plan = adaptive_average_pool(x.dtype(), &input, &lengths).unwrap();
        assert_close(&run(&ctx, &plan, &x), &transformed(&x, &lengths, overlaps), 1.0, &case);

        let triangle = |from: f64, to: f64, i: f64, o: f64| {
            (1.0 - (i + 0.5 - (o + 0.5) * from / to).abs() / (from / to).max(1.0)).max(0.0)
        };
        let plan = ResizeMode::Linear.plan(x.dtype(), &input, &lengths, false, true).unwrap();
        // A position's own rounding error grows with the length of the axis.
        let scale = if x.dtype() == Float64 { 100.0 } else { 1.0 };
        assert_close(&run(&ctx, &plan, &x), &transformed(&x, &lengths, triangle), scale, &case);

        let lengths: Vec<_> = input[2..].iter().map(|&len| len * random.pick(&[1, 2, 4])).collect();
        let covers = |from: f64, to: f64, i: f64, o: f64| f64::from((o * from / to).floor() == i);
        let plan = ResizeMode::Nearest.plan(x.dtype(), &input, &lengths, false, false).unwrap();
        assert_eq!(
            to_vec::<f64>(&run(&ctx, &plan, &x)),
            transformed(&x, &lengths, covers),
            "{case}"
        );
    }
}

#[test]
fn integers_are_copied_exactly_or_else_rounded_and_saturated() {
    let fixture = Fixture::new();
    let ctx = fixture.ctx();
    let (big, plan) =
        (i64::MAX - 1, ResizeMode::Nearest.plan(Int64, &[2], &[4], false, false).unwrap());
    assert_eq!(
        to_vec::<i64>(&run(&ctx, &plan, &ctx.tensor(&[big, 1], &[2]).unwrap())),
        [big, big, 1, 1]
    );
    // PyTorch gives -26.9, 57.8, 197.2 and 281.9 for these as floats.
    let plan = ResizeMode::Cubic.plan(UInt8, &[2], &[4], false, false).unwrap();
    assert_eq!(
        to_vec::<u8>(&run(&ctx, &plan, &ctx.tensor(&[0u8, 255], &[2]).unwrap())),
        [0, 58, 197, 255]
    );
}

#[test]
fn batch_norm_matches_the_definition() {
    let (fixture, mut random) = (Fixture::new(), Seeded(3));
    let ctx = fixture.ctx();
    let shapes: Vec<_> = (0..40).map(|_| random_shape(&mut random)).collect();
    for shape in shapes.into_iter().chain([vec![70, 1500], vec![3, 7, 70, 70]]) {
        let (dtype, channels) = (random.pick(&FLOATS), shape[1]);
        let x = random_input(&ctx, dtype, &shape, &mut random);
        let given = [(); 4].map(|()| random_input(&ctx, dtype, &[channels], &mut random));
        let ([mean, variance, weight, bias], [m, v, w, b]) =
            (&given, given.each_ref().map(to_vec::<f64>));
        let statistics =
            Statistics { mean, variance, weight: Some(weight), bias: Some(bias), epsilon: 1.5 };
        let plane: usize = shape[2..].iter().product();
        let normalised = |(index, value): (usize, f64)| {
            let c = index / plane % channels;
            (value - m[c]) / (v[c] + 1.5).sqrt() * w[c] + b[c]
        };
        let expected: Vec<_> = to_vec(&x).into_iter().enumerate().map(normalised).collect();
        let scratch = batch_norm_scratch_bytes(dtype, channels);
        let result =
            with_exact_scratch(&ctx, scratch, |ctx| batch_norm(ctx, &x, statistics).unwrap());
        assert_close(&result, &expected, 1.0, &format!("{x:?}"));
    }
}

use tensorscope_base::DType::{Float32, Int8, Int32, UInt8};
use tensorscope_base::Isa;
use tensorscope_core::testing::Fixture;

use super::*;
use crate::elementwise::{BinaryOp, binary};
use crate::product::{Quantizer, Scaling};
use crate::spatial::*;

#[derive(Clone, Debug)]
struct ConvolutionCase {
    dtype: DType,
    input: Vec<usize>,
    weight: Vec<usize>,
    groups: usize,
    transposed: bool,
    sliding: Vec<Sliding>,
    /// The rounding error allowed, as a multiple of direct convolution's.
    error: f64,
}

fn padded(stride: i64, padding: i64) -> Sliding {
    Sliding { stride, padding: Padding::Explicit([padding; 2]), ..Sliding::default() }
}

impl ConvolutionCase {
    fn plain(input: &[usize], weight: &[usize], sliding: Sliding) -> Self {
        let (input, weight, sliding) =
            (input.to_vec(), weight.to_vec(), vec![sliding; input.len() - 2]);
        Self { dtype: Float32, input, weight, groups: 1, transposed: false, sliding, error: 1.0 }
    }

    fn random(transposed: bool, random: &mut Seeded) -> Self {
        let rank = random.pick(&[1, 2, 2, 3]);
        let [groups, inputs, outputs] = match random.below(4) {
            0 => [random.pick(&[2, 16, 35, 150]), 1, 1],
            _ => {
                [random.pick(&[1, 1, 2, 3]), random.pick(&[1, 3, 8]), random.pick(&[1, 5, 16, 37])]
            }
        };
        let weight =
            if transposed { [groups * inputs, outputs] } else { [groups * outputs, inputs] };
        let input = vec![random.pick(&[1, 1, 3]), groups * inputs];
        let dtype = random.pick(&FLOATS);
        let mut case = Self {
            dtype,
            input,
            weight: weight.into(),
            groups,
            transposed,
            sliding: vec![],
            error: 1.0,
        };
        for _ in 0..rank {
            let (stride, dilation) = (random.pick(&[1, 1, 2, 3, 4]), random.pick(&[1, 1, 1, 2, 6]));
            let ends = [0, 1].map(|_| random.pick(&[0, 0, 1, 3]));
            let output_padding = random.below(stride as usize) as i64;
            let padding = Padding::Explicit(ends);
            case.sliding.push(Sliding { stride, dilation, padding, output_padding, ceil: false });
            case.input
                .push(1 + random.below([200, 20, 6][rank - 1] / if transposed { 2 } else { 1 }));
            case.weight.push(random.pick(&[1, 2, 3, 3]));
        }
        case
    }

    fn filter_shape(&self, isa: Isa) -> tensorscope_base::Result<FilterShape> {
        FilterShape::new(isa, self.dtype, &self.weight, self.groups as i64, self.transposed)
    }

    /// Each weight joins a pixel of one tensor to the pixel `stride` times as far into the other.
    fn reference(&self, x: &Tensor, weight: &Tensor, shape: &[usize]) -> Vec<f64> {
        let (x, weights) = (to_vec::<f64>(x), to_vec::<f64>(weight));
        let (small, large) =
            if self.transposed { (&self.input[..], shape) } else { (shape, &self.input[..]) };
        let [small_plane, large_plane] = [small, large].map(|it| it[2..].iter().product::<usize>());
        let (taps, each) = (indices(&self.weight[2..]), self.weight[1]);
        let mut sums = vec![0.0; shape.iter().product()];
        for (pixel, index) in indices(&small[2..]).iter().enumerate() {
            for (tap, offsets) in taps.iter().enumerate() {
                let far =
                    self.sliding.iter().zip(index.iter().zip(offsets)).map(|(it, (&at, &tap))| {
                        let Padding::Explicit([before, _]) = it.padding else { unreachable!() };
                        at as i64 * it.stride + tap as i64 * it.dilation - before
                    });
                let Some(far) = position(far, &large[2..]) else { continue };
                for plane in 0..small[0] * small[1] {
                    let (image, channel) = (plane / small[1], plane % small[1]);
                    for other in 0..each {
                        let joined =
                            image * large[1] + channel / (small[1] / self.groups) * each + other;
                        let (near, far) = (plane * small_plane + pixel, joined * large_plane + far);
                        let (from, to) = if self.transposed { (near, far) } else { (far, near) };
                        sums[to] += x[from] * weights[(channel * each + other) * taps.len() + tap];
                    }
                }
            }
        }
        sums
    }

    /// Returns whether the shapes were valid.
    fn check(&self, fixture: &Fixture, random: &mut Seeded, alter: impl Fn(&Tensor)) -> bool {
        let ctx = fixture.ctx();
        let shape = self.filter_shape(ctx.isa()).unwrap();
        let Ok(planned) = Convolution::new(&shape, &self.input, &self.sliding) else {
            return false;
        };
        let shape = planned.shape();
        let [x, weight] =
            [&self.input, &self.weight].map(|it| random_input(&ctx, self.dtype, it, random));
        alter(&x);
        let [bias, residual] = [&shape[1..2], shape]
            .map(|it| (random.below(2) == 0).then(|| random_input(&ctx, self.dtype, it, random)));
        let clamp = random.pick(&[None, Some([0.0, f64::INFINITY]), Some([-0.5, 1.0])]);
        let activation = random.pick(&[None, None, Some(crate::nn::Activation::Tanh)]);

        let mut expected = self.reference(&x, &weight, shape);
        let [biases, addends] = [&bias, &residual].map(|it| it.as_ref().map(to_vec::<f64>));
        let plane: usize = shape[2..].iter().product();
        for (index, value) in expected.iter_mut().enumerate() {
            *value += biases.as_ref().map_or(0.0, |it| it[index / plane % shape[1]]);
            *value += addends.as_ref().map_or(0.0, |it| it[index]);
            *value = clamp.map_or(*value, |[lowest, highest]| value.clamp(lowest, highest));
            *value = activation.map_or(*value, |_| value.tanh());
        }
        for ctx in fixture.each_isa() {
            let (shape, before) = (self.filter_shape(ctx.isa()).unwrap(), ctx.account().used());
            let filter =
                Filter::pack(&ctx, shape, &weight).unwrap().with_bias(bias.as_ref()).unwrap();
            assert_eq!(ctx.account().used() - before, filter.shape().packed_bytes());
            let plan = Convolution::new(filter.shape(), &self.input, &self.sliding).unwrap();
            let fused = ConvolutionEpilogue { residual: residual.as_ref(), clamp, activation };
            let scratch = plan.scratch_bytes(ctx.pool().threads());
            let result =
                with_exact_scratch(&ctx, scratch, |ctx| plan.run(ctx, &x, &filter, fused).unwrap());
            let terms = self.weight[1..].iter().product::<usize>() as f64;
            assert_close(
                &result,
                &expected,
                self.error * terms.sqrt().max(1.0),
                &format!("{self:?} on {x:?}"),
            );
        }
        true
    }
}

#[test]
fn random_convolutions_match_the_definition() {
    let (fixture, mut random) = (Fixture::new(), Seeded(1));
    for transposed in [false, true] {
        let cases = (0..400).map(|_| {
            ConvolutionCase::random(transposed, &mut random).check(&fixture, &mut random, |_| ())
        });
        assert!(cases.filter(|&is_valid| is_valid).count() > 200);
    }
}

impl ConvolutionCase {
    /// The same shapes in bytes, with the sums or requantised. Returns whether they were valid.
    fn check_bytes(&self, fixture: &Fixture, random: &mut Seeded) -> bool {
        let ctx = fixture.ctx();
        let floats = self.filter_shape(ctx.isa()).unwrap();
        let Ok(planned) = Convolution::new(&floats, &self.input, &self.sliding) else {
            return false;
        };
        let (shape, channels) = (planned.shape(), [self.weight[0]]);
        let [x_dtype, weight_dtype] = [(); 2].map(|()| random.pick(&[Int8, UInt8]));
        let (bound, zero_shape) = (random.pick(&[64, 256]), random.pick(&[&[][..], &channels]));
        let mut below = |bound: usize, dtype, shape: &[usize]| {
            let values: Vec<_> =
                (0..shape.iter().product()).map(|_| random.below(bound) as u8).collect();
            let tensor = astype(&ctx, &ctx.tensor(&values, shape).unwrap(), dtype).unwrap();
            if random.below(2) == 0 { tensor } else { scattered(&ctx, &tensor, random) }
        };
        let (x, x_zero) = (below(256, x_dtype, &self.input), below(256, x_dtype, &[]));
        let (weight, weight_zero) =
            (below(bound, weight_dtype, &self.weight), below(bound, weight_dtype, zero_shape));
        let bias = below(256, Int32, &channels);
        let less = |values: &Tensor, zero: &Tensor| {
            let mut along = zero.layout().clone();
            along.shape.resize(values.rank(), 1);
            along.strides.resize(values.rank(), 0);
            let wide = astype(&ctx, values, Int32).unwrap();
            binary(&ctx, BinaryOp::Subtract, &wide, &zero.with_layout(along).unwrap()).unwrap()
        };
        let mut expected = self.reference(&less(&x, &x_zero), &less(&weight, &weight_zero), shape);

        // Powers of two, so that only the last step rounds.
        let scales: Vec<f32> = (0..channels[0]).map(|_| random.pick(&[0.25, 0.5, 1.0])).collect();
        let (input, weight_scales) =
            (ctx.tensor(&[0.125f32], &[]).unwrap(), ctx.tensor(&scales, &channels).unwrap());
        let output = Some(Quantizer { scale: 16.0, zero_point: 7, signed: random.below(2) == 0 });
        let scaling =
            random.pick(&[None, Some(Scaling { input: &input, weight: &weight_scales, output })]);
        let dtype = Scaling::result_dtype(scaling);
        let (plane, biases) = (shape[2..].iter().product::<usize>(), to_vec::<f64>(&bias));
        for (index, value) in expected.iter_mut().enumerate() {
            let (channel, (least, greatest)) =
                (index / plane % channels[0], dtype.integer_range().unwrap());
            *value += biases[channel];
            if scaling.is_some() {
                let steps = (*value * f64::from(scales[channel]) / 128.0).round_ties_even();
                *value = (steps + 7.0).clamp(least as f64, greatest as f64);
            }
        }
        for ctx in fixture.each_extended_isa() {
            let shape =
                FilterShape::of_bytes(ctx.isa(), dtype, &self.weight, self.groups as i64).unwrap();
            let packed = ByteFilter::pack(&ctx, shape, &weight, true).unwrap();
            let filter = packed.with_zero_points(&ctx, Some(&weight_zero)).unwrap();
            let filter = filter.with_bias(Some(&bias)).unwrap();
            let plan = Convolution::new(filter.shape(), &self.input, &self.sliding).unwrap();
            let account =
                tensorscope_core::Account::root(ctx.account().budget(), "op".into(), None);
            let input = ByteInput { values: &x, zero_point: Some(&x_zero), scaling, clamp: None };
            let result = plan
                .run_bytes(&Context::new(&account, ctx.pool(), ctx.isa()), input, &filter)
                .unwrap();
            assert!(to_vec::<f64>(&result) == expected, "{self:?} with {}", ctx.isa().name());
            let forecast = plan.scratch_bytes(ctx.pool().threads()) + plan.input_bytes((&x).into());
            assert!(account.peak() - account.used() <= forecast, "{self:?}");
        }
        true
    }
}

#[test]
fn convolutions_of_bytes_are_exact() {
    let (fixture, mut random) = (Fixture::new(), Seeded(5));
    let cases = (0..200)
        .map(|_| ConvolutionCase::random(false, &mut random).check_bytes(&fixture, &mut random));
    assert!(cases.filter(|&is_valid| is_valid).count() > 100);
    for case in [
        ConvolutionCase::plain(&[1, 3, 45, 61], &[64, 3, 7, 7], padded(2, 3)),
        ConvolutionCase::plain(&[2, 304, 14, 14], &[100, 304, 1, 1], padded(1, 0)),
        ConvolutionCase::plain(&[1, 40, 20, 20], &[130, 40, 3, 3], padded(1, 1)),
        ConvolutionCase {
            groups: 210,
            ..ConvolutionCase::plain(&[2, 210, 19, 20], &[210, 1, 3, 3], padded(2, 1))
        },
        // More taps than `float32` could sum exactly.
        ConvolutionCase {
            groups: 3,
            ..ConvolutionCase::plain(&[1, 3, 3000], &[3, 1, 2900], padded(1, 2))
        },
        ConvolutionCase::plain(&[2, 0, 4, 4], &[3, 0, 3, 3], padded(1, 1)),
    ] {
        assert!(case.check_bytes(&fixture, &mut random));
    }
}

#[test]
fn layers_that_span_many_blocks_and_tasks_match_the_definition() {
    let (fixture, mut random) = (Fixture::new(), Seeded(2));
    let cases = [
        ConvolutionCase::plain(&[1, 3, 75, 61], &[64, 3, 7, 7], padded(2, 3)),
        ConvolutionCase::plain(&[2, 300, 14, 14], &[100, 300, 1, 1], padded(1, 0)),
        ConvolutionCase::plain(&[1, 1100, 7, 7], &[96, 1100, 1, 1], padded(2, 0)),
        ConvolutionCase::plain(&[1, 4, 5000], &[20, 4, 9], padded(1, 4)),
        ConvolutionCase::plain(
            &[1, 40, 30, 30],
            &[32, 40, 3, 3],
            Sliding { dilation: 12, ..padded(1, 12) },
        ),
        ConvolutionCase {
            groups: 272,
            ..ConvolutionCase::plain(&[1, 272, 40, 40], &[272, 1, 5, 5], padded(1, 2))
        },
        ConvolutionCase {
            transposed: true,
            ..ConvolutionCase::plain(&[1, 32, 30, 30], &[32, 48, 4, 4], padded(2, 1))
        },
        ConvolutionCase::plain(&[2, 0, 4, 4], &[3, 0, 3, 3], padded(1, 1)),
        ConvolutionCase::plain(&[0, 2, 4, 4], &[3, 2, 3, 3], padded(1, 1)),
    ];
    for case in cases.iter().chain(&cases) {
        assert!(case.check(&fixture, &mut random, |_| ()));
    }
}

#[test]
fn no_value_depends_on_the_number_of_threads() {
    let (fixtures, random) =
        ([1, 5, 16].map(|threads| Fixture::with(threads, 1 << 30)), &mut Seeded(6));
    let cases = [
        ConvolutionCase {
            groups: 4,
            ..ConvolutionCase::plain(&[1, 192, 1500], &[192, 48, 16], padded(1, 8))
        },
        ConvolutionCase::plain(&[1, 100, 40, 41], &[70, 100, 3, 3], padded(2, 1)),
        ConvolutionCase::plain(&[1, 32, 30, 30], &[70, 32, 3, 3], padded(1, 1)),
    ];
    for case in cases.iter().cycle().take(12) {
        let [x, weight] = [&case.input, &case.weight]
            .map(|it| random_input(&fixtures[0].ctx(), Float32, it, random));
        let [one, five, sixteen] = fixtures.each_ref().map(|fixture| {
            let ctx = fixture.ctx();
            let filter =
                Filter::pack(&ctx, case.filter_shape(ctx.isa()).unwrap(), &weight).unwrap();
            let plan = Convolution::new(filter.shape(), &case.input, &case.sliding).unwrap();
            to_vec::<f32>(&plan.run(&ctx, &x, &filter, ConvolutionEpilogue::default()).unwrap())
        });
        assert!(one == five && one == sixteen, "{case:?} on {x:?}");
    }
}

#[test]
fn winograd_matches_the_definition() {
    let (fixture, mut random) = (Fixture::new(), Seeded(3));
    for _ in 0..30 {
        let (groups, inputs) = (random.pick(&[1, 1, 2]), random.pick(&[16, 21, 64, 150]));
        let input =
            [random.pick(&[1, 2]), groups * inputs, 9 + random.below(30), 9 + random.below(12)];
        let weight = [groups * random.pick(&[16, 19, 48]), inputs, 3, 3];
        let plain = ConvolutionCase::plain(&input, &weight, padded(1, random.pick(&[0, 1, 1, 2])));
        // The algorithm's largest errors are 2.2 times those of a plain sum in float32.
        let case = ConvolutionCase { groups, dtype: random.pick(&FLOATS), error: 2.2, ..plain };
        assert!(case.check(&fixture, &mut random, |_| ()));
    }
}

#[test]
fn an_infinity_or_a_nan_reaches_only_the_windows_that_hold_it() {
    let (fixture, mut random) = (Fixture::new(), Seeded(4));
    let case = ConvolutionCase::plain(&[1, 16, 12, 12], &[16, 16, 3, 3], padded(1, 1));
    for value in [f64::NAN, f64::INFINITY].repeat(8) {
        let (row, column) = (random.below(12), random.below(12));
        case.check(&fixture, &mut random, |x| {
            let element =
                x.narrow(1, 5, 1).and_then(|it| it.narrow(2, row, 1)?.narrow(3, column, 1));
            let value = tensorscope_base::Scalar::Float(value);
            crate::movement::fill(&fixture.ctx(), &element.unwrap(), value).unwrap();
        });
    }
}

#[test]
fn scratch_does_not_grow_with_the_image() {
    for weight in [[64, 64, 3, 3], [64, 64, 7, 7], [64, 64, 1, 1]] {
        let filter = FilterShape::new(Isa::best(), Float32, &weight, 1, false).unwrap();
        let plan = Convolution::new(&filter, &[8, 64, 50_000, 50_000], &[padded(1, 1); 2]).unwrap();
        assert!(plan.scratch_bytes(1) < 2 << 20, "{weight:?} takes {}", plan.scratch_bytes(1));
    }
}

#[test]
fn bad_shapes_and_settings_are_named() {
    let good = ConvolutionCase::plain(&[1, 4, 5, 5], &[6, 4, 3, 3], padded(1, 0));
    let sliding = |sliding| ConvolutionCase { sliding: vec![sliding; 2], ..good.clone() };
    let cases = [
        (ConvolutionCase { dtype: Int32, ..good.clone() }, "must be a float, not int32"),
        (ConvolutionCase { groups: 4, ..good.clone() }, "does not divide into 4 groups"),
        (ConvolutionCase { groups: 2, ..good.clone() }, "has 4 channels, but the weight takes 8"),
        (ConvolutionCase { weight: vec![6, 4, 0, 3], ..good.clone() }, "the window is empty"),
        (sliding(padded(0, 0)), "the stride must be from 1 to 2147483647, not 0"),
        (sliding(padded(1, -1)), "the padding must be from 0 to 2147483647, not -1"),
        (
            sliding(Sliding { dilation: 3, ..padded(1, 0) }),
            "length 5 with its padding, but the window spans 7",
        ),
        (sliding(padded(1, i32::MAX.into())), "overflows 64 bits"),
    ];
    for (case, message) in cases {
        let plan = |filter| Convolution::new(&filter, &case.input, &case.sliding).map(drop);
        let error = case.filter_shape(Isa::best()).and_then(plan).unwrap_err().to_string();
        assert!(error.contains(message), "{error}");
    }
}

use tensorscope_base::testing::Seeded;
use tensorscope_base::{DType, Element, Result, Scalar, f16, with_element};
use tensorscope_core::testing::{Fixture, scattered, to_vec};
use tensorscope_core::{Context, Layout, Tensor};

use super::*;

/// A view of small whole numbers, with many ties and exact sums. Some also hold NaN, infinities
/// and negative zeros, or whatever those become in the dtype.
pub(crate) fn sample(ctx: &Context, dtype: DType, shape: &[usize], random: &mut Seeded) -> Tensor {
    let mut stored = shape.to_vec();
    if !shape.is_empty() && random.below(6) == 0 {
        stored[random.below(shape.len())] = 1;
    }
    let (spread, rarity) = (random.pick(&[2, 9, 200]), random.pick(&[4, 300, usize::MAX]));
    let mut tensor = ctx.uninit(dtype, &stored).unwrap();
    with_element!(dtype, T => tensor.fresh::<T>().fill_with(|| match random.below(rarity) {
        0 => random.pick(&[f64::NAN, -f64::NAN, f64::INFINITY, f64::NEG_INFINITY, -0.0]).cast(),
        _ => (random.below(spread) as f64 - (spread / 3) as f64).cast(),
    }));
    if random.below(3) > 0 {
        tensor = scattered(ctx, &tensor, random);
    }
    tensor.broadcast_to(shape).unwrap()
}

/// A shape with lengths on both sides of the vector widths.
pub(crate) fn random_shape(least_rank: usize, random: &mut Seeded) -> Vec<usize> {
    loop {
        let rank = least_rank + random.below(5 - least_rank);
        let shape: Vec<_> =
            (0..rank).map(|_| random.pick(&[1, 2, 3, 3, 8, 15, 17, 41, 300, 2100])).collect();
        if shape.iter().product::<usize>() < 15_000 {
            return shape;
        }
    }
}

/// The elements behind each result, in row-major order.
pub(crate) fn groups(x: &Tensor, axes: &[i64]) -> Vec<Vec<Scalar>> {
    let (reduced, kept): (Vec<_>, Vec<_>) =
        (0..x.rank()).partition(|&axis| axes.contains(&(axis as i64)));
    let count = reduced.iter().map(|&axis| x.shape()[axis]).product();
    let moved = x.with_layout(x.layout().permuted(&[kept, reduced].concat())).unwrap();
    scalars(&moved).chunks(count).map(<[_]>::to_vec).collect()
}

pub(crate) fn scalars(x: &Tensor) -> Vec<Scalar> {
    with_element!(x.dtype(), T => to_vec::<T>(x).into_iter().map(T::to_scalar).collect())
}

pub(crate) fn float(value: Scalar) -> f64 {
    f64::from_scalar(value)
}

pub(crate) fn cast(value: Scalar, dtype: DType) -> Scalar {
    with_element!(dtype, T => T::from_scalar(value).to_scalar())
}

/// Compares exactly, but for the sign of a zero or NaN.
#[track_caller]
pub(crate) fn assert_values(
    actual: &Tensor,
    expected: impl IntoIterator<Item = Scalar>,
    case: &str,
) {
    assert_same(&scalars(actual), actual.dtype(), expected, case);
}

#[track_caller]
fn assert_same(
    actual: &[Scalar],
    dtype: DType,
    expected: impl IntoIterator<Item = Scalar>,
    case: &str,
) {
    let expected: Vec<_> = expected.into_iter().map(|value| cast(value, dtype)).collect();
    assert_eq!(actual.len(), expected.len(), "{case}");
    for (index, (&actual, expected)) in actual.iter().zip(expected).enumerate() {
        let same = actual == expected || (float(actual).is_nan() && float(expected).is_nan());
        assert!(same, "{case}: element {index} is {actual}, not {expected}");
    }
}

/// Checks random views and axes, then ones large enough to be split between threads.
fn for_each_case(check: impl Fn(&Context, &Tensor, Axes, &[Vec<Scalar>], &str)) {
    let (fixture, mut random) = (Fixture::new(), Seeded(11));
    let contexts: Vec<_> = fixture.each_isa().collect();
    let large: [(&[usize], &[i64]); 6] = [
        (&[300_007], &[0]),
        (&[100_003, 3], &[0]),
        (&[100_003, 3], &[1]),
        (&[523, 1100], &[0]),
        (&[523, 1100], &[0, 1]),
        (&[70, 5, 900], &[0, 2]),
    ];
    for case in 0..900 + 2 * large.len() {
        let (shape, axes) = match large.get(case / 2) {
            Some((shape, axes)) => (shape.to_vec(), axes.to_vec()),
            None => {
                let shape = random_shape(0, &mut random);
                let axes = (0..shape.len() as i64).filter(|_| random.below(2) == 0).collect();
                (shape, axes)
            }
        };
        let ctx = random.pick(&contexts);
        let x = sample(&ctx, DType::ALL[case % 13], &shape, &mut random);
        check(&ctx, &x, Axes::of(&axes), &groups(&x, &axes), &format!("{x:?} over {axes:?}"));
    }
}

fn total(group: &[Scalar], dtype: DType, product: bool) -> Scalar {
    let terms = group.iter().map(|&value| cast(value, dtype));
    match (dtype, product) {
        (DType::Bool, false) => Scalar::Bool(terms.map(float).any(|term| term != 0.0)),
        (DType::Bool, true) => Scalar::Bool(terms.map(float).all(|term| term != 0.0)),
        (DType::Float64, true) => Scalar::Float(terms.map(float).product()),
        (_, true) if dtype.is_float() => {
            Scalar::Float(terms.map(f32::from_scalar).product::<f32>().into())
        }
        (_, false) if dtype.is_float() => Scalar::Float(terms.map(float).sum()),
        (_, true) => Scalar::Int(terms.map(i64::from_scalar).fold(1, i64::wrapping_mul)),
        (_, false) => Scalar::Int(terms.map(i64::from_scalar).fold(0, i64::wrapping_add)),
    }
}

#[test]
fn sums_and_products_match_a_plain_loop() {
    for_each_case(|ctx, x, axes, groups, case| {
        // A float sum of saturated integers would round, so it depends on the order.
        let other = DType::ALL[x.size() % if x.dtype().is_integer() { 9 } else { 13 }];
        for dtype in [None, Some(other)] {
            for (op, product) in [(sum as fn(_, _, _, _) -> _, false), (prod, true)] {
                let result: Tensor = op(ctx, x, axes, dtype).unwrap();
                let expected = groups.iter().map(|group| total(group, result.dtype(), product));
                assert_values(&result, expected, &format!("{case} in {dtype:?}"));
            }
        }
    });
}

#[test]
fn extremes_are_the_first_nan_or_else_the_first_best() {
    for_each_case(|ctx, x, axes, groups, case| {
        for (sign, values, indices) in [
            (1.0, max(ctx, x, axes), argmax(ctx, x, axes)),
            (-1.0, min(ctx, x, axes), argmin(ctx, x, axes)),
        ] {
            let best = |group: &Vec<Scalar>| {
                let value = |index: usize| sign * float(group[index]);
                (0..group.len()).find(|&index| value(index).is_nan()).unwrap_or_else(|| {
                    (0..group.len())
                        .fold(0, |best, at| if value(at) > value(best) { at } else { best })
                })
            };
            let positions = groups.iter().map(|group| Scalar::Int(best(group) as i64));
            assert_values(&indices.unwrap(), positions, case);
            assert_values(&values.unwrap(), groups.iter().map(|group| group[best(group)]), case);
        }
    });
}

#[test]
fn counts_match_a_plain_loop() {
    for_each_case(|ctx, x, axes, groups, case| {
        let counts = groups.iter().map(|group| group.iter().filter(|&&v| float(v) != 0.0).count());
        let expect = |result: Result<Tensor>, value: &dyn Fn(usize) -> Scalar| {
            assert_values(&result.unwrap(), counts.clone().map(value), case);
        };
        expect(count_nonzero(ctx, x, axes), &|count| Scalar::Int(count as i64));
        expect(any(ctx, x, axes), &|count| Scalar::Bool(count > 0));
        expect(all(ctx, x, axes), &|count| Scalar::Bool(count == groups[0].len()));
    });
}

#[test]
fn moments_match_their_definitions() {
    for_each_case(|ctx, x, axes, groups, case| {
        let results = [mean(ctx, x, axes), var(ctx, x, axes, 0.0), std(ctx, x, axes, 0.5)];
        let results = results.map(|result| to_vec::<f64>(&result.unwrap()));
        let tolerance = match x.dtype() {
            DType::Float16 => 1e-3,
            DType::BFloat16 => 8e-3,
            DType::Float32 => 2e-6,
            _ => 1e-10,
        };
        for (index, group) in groups.iter().enumerate() {
            let (values, count) = (group.iter().copied().map(float), group.len() as f64);
            let center = values.clone().sum::<f64>() / count;
            let scale = values.clone().map(f64::abs).fold(0.0, f64::max);
            let squares: f64 = values.map(|value| (value - center).powi(2)).sum();
            let expected = [center, squares / count, (squares / (count - 0.5)).sqrt()];
            // Rounding a mean of 64-bit extremes leaves an error in proportion to them.
            let noise = [1e-12 * scale, (1e-12 * scale).powi(2), 1e-12 * scale];
            for ((result, expected), noise) in results.iter().zip(expected).zip(noise) {
                let actual = result[index];
                let close = (actual - expected).abs() <= tolerance * expected.abs() + noise;
                let same = actual == expected || (actual.is_nan() && expected.is_nan());
                assert!(same || (close && expected.is_finite()), "{case}: {actual} for {expected}");
            }
        }
    });
}

#[test]
fn long_sums_stay_accurate_along_every_axis() {
    let fixture = Fixture::new();
    let ctx = fixture.ctx();
    // A running sum would be wrong in the third digit for float32 and the eleventh for float64.
    for (dtype, tolerance) in [(DType::Float32, 3e-7), (DType::Float64, 5e-16)] {
        let tenth = ctx.scalar(Scalar::Float(0.1), dtype).unwrap();
        let exact = to_vec::<f64>(&tenth)[0] * 500_000.0;
        for width in [1, 3, 20] {
            let mut x = ctx.uninit(dtype, &[500_000, width]).unwrap();
            with_element!(dtype, T => x.fresh::<T>().fill(0.1.cast()));
            for total in to_vec::<f64>(&sum(&ctx, &x, Axes::of(&[0]), None).unwrap()) {
                assert!((total / exact - 1.0).abs() < tolerance, "{x}: {total}");
            }
        }
    }
    let ones = ctx.tensor(&[f16::ONE; 5000], &[5000]).unwrap();
    assert_eq!(to_vec::<f32>(&sum(&ctx, &ones, Axes::ALL, None).unwrap()), [5000.0]);
}

#[test]
fn sums_do_not_depend_on_threads_or_instruction_set() {
    let mut random = Seeded(3);
    let values: Vec<f64> = (0..1 << 20).map(|_| random.signed_unit()).collect();
    let mut outcomes = Vec::new();
    for threads in [1, 4] {
        for ctx in Fixture::with(threads, 1 << 30).each_isa() {
            let x = ctx.tensor(&values, &[1 << 14, 64]).unwrap();
            let sums = [Axes::ALL, Axes::of(&[0]), Axes::of(&[1])];
            outcomes.push(sums.map(|axes| to_vec::<f64>(&sum(&ctx, &x, axes, None).unwrap())));
        }
    }
    assert!(outcomes.iter().all(|outcome| *outcome == outcomes[0]));
}

#[test]
fn result_dtypes_are_numpys() {
    use DType::*;
    let fixture = Fixture::new();
    let ctx = fixture.ctx();
    for (input, total, average) in [
        (Bool, Int64, Float64),
        (Int8, Int64, Float64),
        (UInt16, UInt64, Float64),
        (Float16, Float16, Float16),
        (BFloat16, BFloat16, BFloat16),
        (Float32, Float32, Float32),
    ] {
        let (x, axes) = (ctx.zeros(input, &[2, 3, 4]).unwrap(), Axes::of(&[-1, 0]).keep_dims());
        for (result, dtype) in [
            (sum(&ctx, &x, axes, None), total),
            (prod(&ctx, &x, axes, None), total),
            (mean(&ctx, &x, axes), average),
            (std(&ctx, &x, axes, 1.0), average),
            (min(&ctx, &x, axes), input),
            (argmax(&ctx, &x, axes), Int64),
            (any(&ctx, &x, axes), Bool),
        ] {
            assert_eq!(result.unwrap().to_string(), format!("{dtype}[1, 3, 1]"));
        }
    }
}

#[test]
fn empty_reductions_give_the_identity_or_are_refused() {
    let fixture = Fixture::new();
    let ctx = fixture.ctx();
    let (x, down) = (ctx.zeros(DType::Float32, &[0, 2]).unwrap(), Axes::of(&[0]));
    for (result, value) in [
        (sum(&ctx, &x, down, None), 0.0),
        (prod(&ctx, &x, down, None), 1.0),
        (mean(&ctx, &x, down), f64::NAN),
        (var(&ctx, &x, down, 0.0), f64::NAN),
        (all(&ctx, &x, down), 1.0),
        (any(&ctx, &x, down), 0.0),
    ] {
        assert_values(&result.unwrap(), [Scalar::Float(value); 2], "no rows");
    }
    assert_eq!(max(&ctx, &x, Axes::of(&[1])).unwrap().shape(), [0]);
    let refusal = "a reduced axis of float32[0, 2] is empty, so there is no element to choose";
    assert_eq!(max(&ctx, &x, down).unwrap_err().to_string(), refusal);
    assert_eq!(argmin(&ctx, &x, Axes::ALL).unwrap_err().to_string(), refusal);
    assert_eq!(mean(&ctx, &x, Axes::of(&[1, -1])).unwrap_err().to_string(), "axis -1 is repeated");
}

#[test]
fn a_view_is_reduced_without_a_copy() {
    // The limit leaves no room for a second 4 MiB.
    let fixture = Fixture::with(3, 5 << 20);
    let ctx = fixture.ctx();
    let x = ctx.zeros(DType::Float16, &[2 << 20]).unwrap();
    let view = x.with_layout(Layout::from_axes([(1023, -2), (1024, 2048)], 2046)).unwrap();
    for axes in [Axes::ALL, Axes::of(&[0]), Axes::of(&[1])] {
        assert!(to_vec::<f32>(&var(&ctx, &view, axes, 0.0).unwrap()).iter().all(|&v| v == 0.0));
    }
}

#[test]
fn rank_64_is_reduced() {
    let fixture = Fixture::new();
    let ctx = fixture.ctx();
    let shape = [&[2][..], &[1; 62], &[3]].concat();
    let x = ctx.tensor(&[1, 2, 3, 4, 5, 6], &shape).unwrap();
    assert_eq!(to_vec::<i64>(&sum(&ctx, &x, Axes::of(&[63, 5]), None).unwrap()), [6, 15]);
}

#[test]
fn running_totals_are_the_totals_of_each_prefix() {
    let (fixture, mut random) = (Fixture::new(), Seeded(5));
    let ctx = fixture.ctx();
    for case in 0..400 {
        let mut shape = random_shape(1, &mut random);
        let axis = random.below(shape.len());
        shape[axis] = shape[axis].min(17);
        let x = sample(&ctx, DType::ALL[case % 13], &shape, &mut random);
        let (axis, include_initial, product) = (axis as i64, case % 2 == 0, case % 3 == 0);
        let dtype = random.pick(&[None, None, Some(DType::Int8), Some(DType::Bool)]);
        let op = if product { cumulative_prod } else { cumulative_sum };
        let result = op(&ctx, &x, Cumulative { axis: Some(axis), dtype, include_initial }).unwrap();
        for (line, totals) in groups(&x, &[axis]).iter().zip(groups(&result, &[axis])) {
            let prefixes = (usize::from(!include_initial)..=line.len()).map(|len| &line[..len]);
            let expected = prefixes.map(|prefix| total(prefix, result.dtype(), product));
            assert_same(&totals, result.dtype(), expected, &format!("{x:?} along {axis}"));
        }
    }
}

#[test]
fn a_running_total_needs_an_axis_only_from_rank_two() {
    let fixture = Fixture::new();
    let (ctx, options) =
        (fixture.ctx(), Cumulative { include_initial: true, ..Default::default() });
    let total = |values: &[u8], shape: &[usize]| {
        cumulative_prod(&ctx, &ctx.tensor(values, shape).unwrap(), options)
    };
    assert_eq!(to_vec::<u64>(&total(&[7], &[]).unwrap()), [1, 7]);
    assert_eq!(total(&[], &[0]).unwrap().to_string(), "uint64[1]");
    let refusal = total(&[7], &[1, 1]).unwrap_err().to_string();
    assert_eq!(refusal, "uint8[1, 1] has several axes, so one must be named");
}

#[test]
fn differences_join_promote_and_shrink() {
    let fixture = Fixture::new();
    let ctx = fixture.ctx();
    let x = ctx.tensor(&[1u8, 4, 9, 2, 2, 0], &[2, 3]).unwrap();
    let (half, row) = (ctx.tensor(&[0.5f32], &[]).unwrap(), x.narrow(0, 0, 1).unwrap());
    let flags = crate::movement::astype(&ctx, &x, DType::Bool).unwrap();
    let cases: [(_, _, &[f64]); 6] = [
        (diff(&ctx, &x, -1, 1, None, None), "uint8[2, 2]", &[3., 5., 0., 254.]),
        (diff(&ctx, &x, 1, 2, Some(&half), None), "float32[2, 2]", &[2.5, 2., -1.5, -2.]),
        (diff(&ctx, &x, 0, 2, None, Some(&row)), "uint8[1, 3]", &[254., 4., 18.]),
        (diff(&ctx, &x, 1, i64::MAX, None, None), "uint8[2, 0]", &[]),
        (diff(&ctx, &row, 1, 0, Some(&half), None), "uint8[1, 3]", &[1., 4., 9.]),
        (diff(&ctx, &flags, 0, 1, None, None), "bool[1, 3]", &[0., 0., 1.]),
    ];
    for (result, description, values) in cases {
        let result = result.unwrap();
        assert_eq!((&*result.to_string(), &*to_vec::<f64>(&result)), (description, values));
    }
    let refusal = diff(&ctx, &x, 1, 1, Some(&row), None).unwrap_err().to_string();
    assert_eq!(refusal, "cannot join uint8[1, 3] to uint8[2, 3] along axis 1");
}

#[test]
fn every_byte_but_zero_is_equally_true() {
    let fixture = Fixture::new();
    for (ctx, first) in fixture.each_isa().flat_map(|ctx| [0, 63, 64, 130].map(|it| (ctx, it))) {
        let flag = |at: usize| {
            tensorscope_base::Bool(if at / 20 < first { 0 } else { (1 + at / 20) as u8 })
        };
        let columns = ctx.tensor(&(0..140 * 20).map(flag).collect::<Vec<_>>(), &[140, 20]).unwrap();
        let rows =
            crate::movement::copy(&ctx, &crate::views::transpose(&columns).unwrap()).unwrap();
        for (x, axis) in [(columns, 0), (rows, 1)] {
            assert_eq!(
                to_vec::<i64>(&argmax(&ctx, &x, Axes::of(&[axis])).unwrap()),
                [first as i64; 20]
            );
            assert_eq!(to_vec::<i64>(&argmin(&ctx, &x, Axes::of(&[axis])).unwrap()), [0; 20]);
        }
    }
}

#[test]
fn one_late_element_decides_any_and_all() {
    let fixture = Fixture::with(1, 1 << 30);
    let ctx = fixture.ctx();
    // The first column is decided at once, and the other in the last row. Any byte can be true.
    for (usual, rare) in [(0u8, 2), (128, 0)] {
        let mut bytes = vec![usual; 200_000];
        (bytes[0], bytes[199_999]) = (rare, rare);
        let x = ctx.tensor(&bytes, &[100_000, 2]).unwrap().reinterpret(DType::Bool);
        let result = if usual == 0 { any } else { all }(&ctx, &x, Axes::of(&[0])).unwrap();
        assert_eq!(result.data::<u8>(), [u8::from(rare != 0); 2]);
    }
}

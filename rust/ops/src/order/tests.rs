use std::cmp::Ordering;

use tensorscope_base::testing::{REAL_DTYPES, Seeded};
use tensorscope_base::{DType, Result, Scalar, f16};
use tensorscope_core::testing::{Fixture, to_vec};
use tensorscope_core::{Context, Tensor};

use super::*;
use crate::reduce::Axes;
use crate::reduce::tests::{assert_values, cast, float, groups, random_shape, sample, scalars};

/// Ascending, with all NaNs equal and last.
fn compare(left: Scalar, right: Scalar) -> Ordering {
    match (left.as_integer(), right.as_integer(), float(left), float(right)) {
        (Some(left), Some(right), ..) => left.cmp(&right),
        (.., left, right) => left.partial_cmp(&right).unwrap_or(left.is_nan().cmp(&right.is_nan())),
    }
}

fn stable_order(line: &[Scalar], compare: impl Fn(Scalar, Scalar) -> Ordering) -> Vec<usize> {
    let mut order: Vec<usize> = (0..line.len()).collect();
    order.sort_by(|&left, &right| compare(line[left], line[right]));
    order
}

fn integers(values: impl IntoIterator<Item = usize>) -> Vec<Scalar> {
    values.into_iter().map(|value| Scalar::Int(value as i64)).collect()
}

/// Checks random views and an axis of each. The first have rows long enough for several threads.
fn for_each_case(check: impl Fn(&Context, &Tensor, i64, &mut Seeded)) {
    let (fixture, mut random) = (Fixture::new(), Seeded(13));
    let contexts: Vec<_> = fixture.each_isa().collect();
    for case in 0..400 {
        let shape = if case < 4 { vec![270_001] } else { random_shape(1, &mut random) };
        let ctx = random.pick(&contexts);
        let x = sample(&ctx, REAL_DTYPES[12 - case % 13], &shape, &mut random);
        check(&ctx, &x, random.below(shape.len()) as i64, &mut random);
    }
}

/// Asserts that along `axis`, the results hold the start of each line's stable order.
fn assert_ordered(
    x: &Tensor,
    axis: i64,
    [values, indices]: [Tensor; 2],
    compare: impl Fn(Scalar, Scalar) -> Ordering,
) {
    assert!(values.dtype() == x.dtype() && values.is_contiguous() && indices.is_contiguous());
    // The sign of a zero shows whether equal elements kept their order.
    let exact = |&value: &Scalar| (!float(value).is_nan()).then(|| (value, float(value).to_bits()));
    let results = groups(&values, &[axis]).into_iter().zip(groups(&indices, &[axis]));
    for (line, (values, indices)) in groups(x, &[axis]).iter().zip(results) {
        let order = &stable_order(line, &compare)[..indices.len()];
        assert!(indices == integers(order.iter().copied()), "indices of {x:?} along {axis}");
        let expected = order.iter().map(|&index| exact(&line[index]));
        assert!(values.iter().map(exact).eq(expected), "values of {x:?} along {axis}");
    }
}

#[test]
fn sorts_are_stable_with_nan_last() {
    for_each_case(|ctx, x, axis, random| {
        let descending = random.below(2) == 0;
        let results = [sort, argsort].map(|op| op(ctx, x, axis, descending).unwrap());
        assert!(results.iter().all(|result| result.shape() == x.shape()));
        assert_ordered(x, axis, results, |left, right| {
            let numbers = !float(left).is_nan() && !float(right).is_nan();
            if descending && numbers { compare(right, left) } else { compare(left, right) }
        });
    });
}

#[test]
fn top_k_is_the_start_of_a_stable_sort() {
    for_each_case(|ctx, x, axis, random| {
        let (k, largest) = (random.pick(&[1, 2, 10, 40, 500]), random.below(3) > 0);
        let k = x.shape()[axis as usize].min(k);
        let results = top_k(ctx, x, k as i64, axis, largest).unwrap();
        assert!(results.iter().all(|result| result.shape()[axis as usize] == k));
        assert_ordered(x, axis, results, |left, right| {
            if largest { compare(right, left) } else { compare(left, right) }
        });
    });
}

#[test]
fn distinct_floats_are_ordered_by_every_bit() {
    let (fixture, mut random) = (Fixture::new(), Seeded(17));
    let ctx = fixture.ctx();
    let bits: Vec<u64> = (0..70_000).map(|_| random.bits()).collect();
    for dtype in [DType::Float16, DType::BFloat16, DType::Float32, DType::Float64, DType::UInt64] {
        let mut x = ctx.uninit(dtype, &[bits.len()]).unwrap();
        x.fresh_bytes().copy_from_slice(&bytemuck::cast_slice(&bits)[..bits.len() * dtype.size()]);
        assert_ordered(&x, 0, [sort, argsort].map(|op| op(&ctx, &x, 0, false).unwrap()), compare);
    }
}

#[test]
fn short_rows_and_rows_with_a_pattern_are_ordered_like_any_others() {
    let (fixture, mut random) = (Fixture::new(), Seeded(19));
    let shapes = (1..=33).map(|len| [19, len]).chain([[2, 70], [1, 3000]]);
    for (ctx, shape @ [rows, len]) in
        fixture.each_isa().flat_map(|ctx| shapes.clone().map(move |it| (ctx, it)))
    {
        let mut patterns = [(); 5].map(|()| Vec::new());
        for at in 0..(rows * len) as i64 {
            let (any, is_last) = (random.bits() as i64, at as usize % len == len - 1);
            // The last has keys so far apart that they lose bits when they are packed with indices.
            let values = [
                any,
                at / 3,
                if is_last { -1 } else { at },
                any % 100,
                (any & 1) << 62 | any >> 60 & 7,
            ];
            patterns.iter_mut().zip(values).for_each(|(pattern, value)| pattern.push(value));
        }
        for values in patterns {
            let dtype = random.pick(&[DType::Int64, DType::Int64, DType::Float32, DType::Int16]);
            let x = crate::movement::astype(&ctx, &ctx.tensor(&values, &shape).unwrap(), dtype)
                .unwrap();
            assert_ordered(
                &x,
                1,
                [sort, argsort].map(|op| op(&ctx, &x, 1, false).unwrap()),
                compare,
            );
            for k in [len.min(3), len.div_ceil(4)] {
                assert_ordered(&x, 1, top_k(&ctx, &x, k as i64, 1, true).unwrap(), |a, b| {
                    compare(b, a)
                });
            }
        }
    }
}

#[test]
fn a_small_top_k_needs_no_copy_of_its_row() {
    let fixture = Fixture::with(3, 64 << 10);
    let ctx = fixture.ctx();
    let row = ctx.tensor(&[f16::ONE], &[1]).unwrap().broadcast_to(&[3_000_000]).unwrap();
    let [_, indices] = top_k(&ctx, &row, 3, -1, true).unwrap();
    assert_eq!(to_vec::<i64>(&indices), [0, 1, 2]);
}

#[test]
fn medians_and_quantiles_come_from_the_sorted_elements() {
    for_each_case(|ctx, x, _, random| {
        let axes: Vec<i64> = (0..x.rank() as i64).filter(|_| random.below(3) > 0).collect();
        let mut sorted = groups(x, &axes);
        sorted.iter_mut().for_each(|group| group.sort_by(|&left, &right| compare(left, right)));
        let last = sorted[0].len() - 1;
        let between = |low: usize, high: usize, blend: &dyn Fn(f64, f64) -> f64| -> Vec<Scalar> {
            let value = |group: &Vec<Scalar>| match float(group[last]).is_nan() {
                true => f64::NAN,
                false => blend(float(group[low]), float(group[high])),
            };
            sorted.iter().map(value).map(Scalar::Float).collect()
        };
        let case = format!("{x:?} over {axes:?}");
        let medians = between(last / 2, last.div_ceil(2), &|low, high| (low + high) / 2.0);
        assert_values(&median(ctx, x, Axes::of(&axes)).unwrap(), medians, &case);

        // Eighths are exact on the samples, except next to the extremes of 64-bit integers.
        if x.dtype() != DType::Bool && !(x.dtype().is_integer() && x.dtype().size() == 8) {
            let q = [0.875, 0.0, 0.25, 1.0];
            let expected = q.iter().flat_map(|q| {
                let (below, weight) = ((q * last as f64) as usize, (q * last as f64).fract());
                between(below, last.min(below + 1), &|low, high| match weight < 0.5 {
                    true => low + (high - low) * weight,
                    false => high - (high - low) * (1.0 - weight),
                })
            });
            let result = quantiles(ctx, x, &ctx.tensor(&q, &[2, 2]).unwrap(), Axes::of(&axes));
            assert_values(&result.unwrap(), expected, &case);
        }
    });
}

#[test]
fn quantiles_have_numpys_values_dtypes_and_shapes() {
    let fixture = Fixture::new();
    let ctx = fixture.ctx();
    let x = ctx.tensor(&[0.1f32, 7.3, 2.9, 1.0, 4.0, 9.0], &[2, 3]).unwrap();
    let one = quantile(&ctx, &x, 0.3, Axes::of(&[1])).unwrap();
    assert_eq!((one.dtype(), to_vec::<f32>(&one)), (DType::Float32, vec![1.78, 2.8]));
    let q = ctx.tensor(&[0.5; 4], &[4]).unwrap();
    let many = quantiles(&ctx, &x, &q, Axes::of(&[1]).keep_dims()).unwrap();
    assert_eq!(many.to_string(), "float64[4, 2, 1]");
    let none = median(&ctx, &ctx.zeros(DType::Int8, &[0]).unwrap(), Axes::ALL).unwrap();
    assert!(none.dtype() == DType::Float64 && to_vec::<f64>(&none)[0].is_nan());
}

#[test]
fn searches_match_a_linear_scan() {
    let (fixture, mut random) = (Fixture::new(), Seeded(19));
    let ctx = fixture.ctx();
    for _ in 0..300 {
        let mut vector = |len| sample(&ctx, random.pick(&REAL_DTYPES), &[len], &mut random);
        let (unsorted, values) = (vector(37), vector(50));
        let unsorted = unsorted.narrow(0, 0, random.pick(&[0, 1, 2, 37])).unwrap();
        let [sorted, sorter] = [sort, argsort].map(|op| op(&ctx, &unsorted, 0, false).unwrap());
        let (members, wanted) = (scalars(&sorted), scalars(&values));
        let common = |value| cast(value, sorted.dtype().promote(values.dtype()));
        let case = format!("{values:?} in {unsorted:?}");
        for (side, bound) in
            [(SearchSide::Left, Ordering::Less), (SearchSide::Right, Ordering::Equal)]
        {
            let expected = integers(wanted.iter().map(|&value| {
                members
                    .iter()
                    .filter(|&&member| compare(common(member), common(value)) <= bound)
                    .count()
            }));
            for (x, sorter) in [(&sorted, None), (&unsorted, Some(&sorter))] {
                let found = searchsorted(&ctx, x, &values, side, sorter).unwrap();
                assert_values(&found, expected.clone(), &case);
            }
        }
        let invert = random.below(2) == 0;
        let expected = wanted.iter().map(|&value| {
            let equal = |&member| compare(member, value).is_eq() && !float(value).is_nan();
            Scalar::Bool(members.iter().any(equal) != invert)
        });
        assert_values(&isin(&ctx, &values, &unsorted, invert).unwrap(), expected, &case);
    }
}

#[test]
fn membership_is_exact_between_signed_and_unsigned() {
    let fixture = Fixture::new();
    let ctx = fixture.ctx();
    let signed = ctx.tensor(&[i64::MAX, -1, i64::MIN, 5], &[4]).unwrap();
    let unsigned = ctx.tensor(&[1 << 63, u64::MAX, 5], &[3]).unwrap();
    assert_eq!(to_vec::<u8>(&isin(&ctx, &signed, &unsigned, false).unwrap()), [0, 0, 0, 1]);
    assert_eq!(to_vec::<u8>(&isin(&ctx, &unsigned, &signed, false).unwrap()), [0, 0, 1]);
}

#[test]
fn unique_groups_equal_elements_and_keeps_each_nan() {
    for_each_case(|ctx, x, _, _| {
        let (flat, case) = (scalars(x), format!("{x:?}"));
        let order = stable_order(&flat, compare);
        let runs: Vec<_> = order.chunk_by(|&left, &right| flat[left] == flat[right]).collect();
        let mut inverse = vec![0; flat.len()];
        for (number, run) in runs.iter().enumerate() {
            run.iter().for_each(|&index| inverse[index] = number);
        }
        let all = unique_all(ctx, x).unwrap();
        let (counted, inverted) = (unique_counts(ctx, x).unwrap(), unique_inverse(ctx, x).unwrap());
        for values in [&all[0], &counted[0], &inverted[0], &unique_values(ctx, x).unwrap()] {
            assert_values(values, runs.iter().map(|run| flat[run[0]]), &case);
        }
        assert_values(&all[1], integers(runs.iter().map(|run| run[0])), &case);
        for (indices, counts) in [(&all[2], &all[3]), (&inverted[1], &counted[1])] {
            assert_eq!(indices.shape(), x.shape());
            assert_values(indices, integers(inverse.iter().copied()), &case);
            assert_values(counts, integers(runs.iter().map(|run| run.len())), &case);
        }
    });
}

#[test]
fn bincount_counts_and_weighs() {
    let fixture = Fixture::new();
    let ctx = fixture.ctx();
    let values: Vec<u8> = (0..3000).map(|index| [0, 3, 3][index % 3]).collect();
    let x = ctx.tensor(&values, &[3000]).unwrap();
    assert_eq!(to_vec::<i64>(&bincount(&ctx, &x, None, 5).unwrap()), [1000, 0, 0, 2000, 0]);
    let reversed = x.with_layout(x.layout().clone().stepped(0, 2999, 3000, -1)).unwrap();
    let weighed = bincount(&ctx, &x, Some(&reversed), 0).unwrap();
    assert_eq!(weighed.dtype(), DType::Float64);
    assert_eq!(to_vec::<f64>(&weighed), [3000.0, 0.0, 0.0, 3000.0]);
}

#[test]
fn empty_tensors_and_rank_zero_pass_through() {
    let fixture = Fixture::new();
    let ctx = fixture.ctx();
    let [empty, single] = [&[0, 3][..], &[]].map(|shape| ctx.zeros(DType::Float16, shape).unwrap());
    for axis in [0, 1] {
        assert_eq!(sort(&ctx, &empty, axis, true).unwrap().to_string(), "float16[0, 3]");
        assert_eq!(argsort(&ctx, &empty, axis, true).unwrap().to_string(), "int64[0, 3]");
    }
    assert_eq!(top_k(&ctx, &empty, 2, 1, true).unwrap()[0].shape(), [0, 2]);
    assert_eq!(top_k(&ctx, &empty, 0, 0, true).unwrap()[1].shape(), [0, 3]);
    assert_eq!(quantile(&ctx, &empty, 0.5, Axes::of(&[1])).unwrap().shape(), [0]);
    assert_eq!(unique_all(&ctx, &empty).unwrap().map(|part| part.rank()), [1, 1, 2, 1]);
    assert_eq!(unique_all(&ctx, &single).unwrap().map(|part| part.rank()), [1, 1, 0, 1]);
    assert_eq!(argsort(&ctx, &single, -1, false).unwrap().shape(), [1]);
    assert_eq!(to_vec::<f32>(&median(&ctx, &single, Axes::ALL).unwrap()), [0.0]);
}

#[test]
fn refusals_name_the_values() {
    let fixture = Fixture::new();
    let ctx = fixture.ctx();
    let x = ctx.tensor(&[1, -2], &[2]).unwrap();
    let huge = ctx.tensor(&[u64::MAX], &[1]).unwrap();
    let top = |k| top_k(&ctx, &x, k, -1, true).map(|[values, _]| values);
    let cases: [(Result<Tensor>, &str); 7] = [
        (top(3), "k is 3, but axis 0 of int32[2] has 2 elements"),
        (top(-1), "k is -1, but axis 0 of int32[2] has 2 elements"),
        (sort(&ctx, &x, 1, false), "axis 1 is out of range for rank 1"),
        (quantile(&ctx, &x, f64::NAN, Axes::ALL), "q is NaN, but must be from 0 to 1"),
        (bincount(&ctx, &x, None, 0), "int32[2] holds -2, which is negative"),
        (
            bincount(&ctx, &huge, None, 0),
            "uint64[1] holds 18446744073709551615, which is too large",
        ),
        (
            searchsorted(&ctx, &x, &x, SearchSide::Left, Some(&x)),
            "sorter index -2 is out of bounds for int32[2]",
        ),
    ];
    for (result, message) in cases {
        assert_eq!(result.unwrap_err().to_string(), message);
    }
}

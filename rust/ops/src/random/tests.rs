use std::collections::HashMap;

use tensorscope_core::testing::{Fixture, to_vec};

use super::*;

const STREAM: RandomStream = RandomStream { seed: 42, draw: 0 };
const FLOATS: [DType; 4] = [DType::Float16, DType::BFloat16, DType::Float32, DType::Float64];

/// The expected values are from `numpy.random.Generator(numpy.random.Philox(key=42))`.
#[test]
fn a_first_draw_is_numpys() {
    fn sample<T: Element>(result: Result<Tensor>) -> [T; 4] {
        let values = to_vec(&result.unwrap());
        [0, 1, 257, 39_999].map(|index| values[index])
    }
    let fixture = Fixture::new();
    let (ctx, shape) = (&fixture.ctx(), &[40_000]);
    assert_eq!(
        sample::<f64>(uniform(ctx, STREAM, [-2.0, 3.0], DType::Float64, shape)),
        [2.1009907393044385, -1.0537718795677251, 1.4169073948803752, 0.32116252928785194]
    );
    assert_eq!(
        sample::<f32>(uniform(ctx, STREAM, [0.0, 1.0], DType::Float32, shape)),
        [0.30228472, 0.8201981, 0.4068249, 0.11426014]
    );
    assert_eq!(
        sample::<i64>(integers(ctx, STREAM, [-5, 1 << 40], DType::Int64, shape)),
        [901817400652, 208077764184, 751385882339, 510429038179]
    );
}

#[test]
fn values_depend_on_neither_threads_nor_instructions() {
    let draw = |ctx: &Context| {
        let shape = &[50_001];
        let results = [
            uniform(ctx, STREAM, [-0.3, 7.1], DType::Float32, shape),
            normal(ctx, STREAM, [0.1, 3.3], DType::Float64, shape),
            normal(ctx, STREAM, [0.1, 3.3], DType::Float16, shape),
            integers(ctx, STREAM, [i64::MIN, 1 << 62], DType::Int64, shape),
            permutation(ctx, STREAM, shape[0]),
        ];
        results.map(|result| result.unwrap().as_bytes().unwrap().to_vec())
    };
    let expected = draw(&Fixture::with(1, 1 << 30).ctx());
    assert!(Fixture::new().each_isa().all(|ctx| draw(&ctx) == expected));
}

#[test]
fn rounding_never_leaves_the_range() {
    let fixture = Fixture::new();
    for dtype in FLOATS {
        for [low, high] in [[0.0, 1.0], [-1.0, 0.0], [0.99, 1.01], [-100.3, -99.1], [0.0, 1e-44]] {
            let result = uniform(&fixture.ctx(), STREAM, [low, high], dtype, &[20_000]).unwrap();
            let inside = to_vec::<f64>(&result).iter().all(|value| (low..high).contains(value));
            assert!(inside, "{dtype} from {low} to {high}");
        }
    }
}

#[test]
fn normal_values_have_the_normal_distribution() {
    let fixture = Fixture::new();
    let result = normal(&fixture.ctx(), STREAM, [5.0, 2.0], DType::Float64, &[400_000]).unwrap();
    let scores: Vec<f64> = to_vec::<f64>(&result).iter().map(|value| (value - 5.0) / 2.0).collect();
    let count = scores.len() as f64;
    for (score, share) in [(-3.0, 0.001_350), (-1.0, 0.158_655), (0.0, 0.5), (2.0, 0.977_250)] {
        let below = scores.iter().filter(|&&value| value < score).count() as f64 / count;
        assert!((below - share).abs() < 4.0 * (share * (1.0 - share) / count).sqrt(), "{score}");
    }
    let correlation = scores.windows(2).map(|pair| pair[0] * pair[1]).sum::<f64>() / count;
    assert!(correlation.abs() < 4.0 / count.sqrt());
}

/// Without rejection, multiples of three would make up half of this range's values.
#[test]
fn integers_are_unbiased() {
    let fixture = Fixture::new();
    let range = [i64::MIN, 1 << 62];
    let result = integers(&fixture.ctx(), STREAM, range, DType::Int64, &[90_000]).unwrap();
    let is_multiple = |value: &i64| value.abs_diff(i64::MIN).is_multiple_of(3);
    let multiples = to_vec::<i64>(&result).into_iter().filter(is_multiple).count();
    assert!(multiples.abs_diff(30_000) < 600, "{multiples}");
}

#[test]
fn integers_reach_both_ends_of_a_dtype() {
    let fixture = Fixture::new();
    for (dtype, low, high) in
        [(DType::Int8, -128, 128), (DType::UInt8, 0, 256), (DType::Bool, 0, 2)]
    {
        let result = integers(&fixture.ctx(), STREAM, [low, high], dtype, &[10_000]).unwrap();
        let values = to_vec::<i64>(&result);
        assert!((low..high).all(|value| values.contains(&value)), "{dtype}");
    }
}

#[test]
fn every_permutation_is_as_likely() {
    let (fixture, mut counts) = (Fixture::new(), HashMap::<_, u32>::new());
    let shuffled = |draw, len| {
        to_vec::<i64>(&permutation(&fixture.ctx(), RandomStream { draw, ..STREAM }, len).unwrap())
    };
    (0..24_000).for_each(|draw| *counts.entry(shuffled(draw, 4)).or_default() += 1);
    assert!(counts.len() == 24 && counts.values().all(|count| count.abs_diff(1000) < 125));
    for len in [0, 1, 40_001] {
        let mut order = shuffled(0, len);
        order.sort_unstable();
        assert!(order.into_iter().eq(0..len as i64));
    }
}

#[test]
fn bad_arguments_are_named() {
    use DType::*;
    let fixture = Fixture::new();
    let ctx = &fixture.ctx();
    let floats = |range, dtype| uniform(ctx, STREAM, range, dtype, &[1]);
    let whole = |range, dtype| integers(ctx, STREAM, range, dtype, &[1]);
    for (result, message) in [
        (floats([0.0, 1.0], Int32), "needs a float dtype, not int32"),
        (floats([2.0, 1.0], Float32), "low 2.0 is above high 1.0"),
        (floats([0.0, f64::NAN], Float32), "the range from 0.0 to NaN is not finite"),
        (floats([0.0, 1e5], Float16), "the range from 0.0 to 100000.0 is too wide for float16"),
        (floats([257.0, 258.0], BFloat16), "bfloat16 has no value from 257.0 up to 258.0"),
        (whole([3, 3], Int32), "low 3 is not below high 3"),
        (whole([0, 257], UInt8), "0 up to 257 is out of range for uint8"),
        (whole([0, 2], Float32), "needs an integer dtype or bool, not float32"),
        (
            normal(ctx, STREAM, [0.0, -1.0], Float32, &[1]),
            "the standard deviation must be 0 or more, not -1.0",
        ),
    ] {
        assert_eq!(result.unwrap_err().to_string(), message);
    }
}

//! Each op against a naive reference in `f64`, on every instruction set and kind of view.

mod attention;
mod blocks;
mod integers;
mod linear;
mod pointwise;
mod rows;

use tensorscope_base::testing::Seeded;
use tensorscope_base::{DType, Element, Result, with_element};
use tensorscope_core::testing::{scattered, to_vec};
use tensorscope_core::{Account, Context, Tensor};

const FLOATS: [DType; 4] = [DType::Float32, DType::Float64, DType::Float16, DType::BFloat16];

/// Values within `spread` of zero, or any bytes, half the time in a random layout.
fn random(ctx: &Context, dtype: DType, shape: &[usize], spread: f64, seed: &mut Seeded) -> Tensor {
    let mut tensor = ctx.uninit(dtype, shape).unwrap();
    with_element!(dtype, T => tensor.fresh::<T>().fill_with(|| match dtype {
        DType::Bool => (seed.bits() % 3).cast(),
        _ if dtype.is_float() => (seed.signed_unit() * spread).cast(),
        _ => seed.bits().cast(),
    }));
    if seed.below(2) == 0 { tensor } else { scattered(ctx, &tensor, seed) }
}

fn spread(tensor: &Tensor, shape: &[usize]) -> Vec<f64> {
    to_vec(&tensor.broadcast_to(shape).unwrap())
}

/// Allows for one rounding to the dtype, and for `roundings` at unit size in the working one.
#[track_caller]
fn assert_near(actual: &Tensor, expected: &[f64], roundings: f64, case: &str) {
    let unit = |dtype| match dtype {
        DType::Float16 => 2f64.powi(-11),
        DType::BFloat16 => 2f64.powi(-8),
        DType::Float32 => 2f64.powi(-24),
        _ => 2f64.powi(-53),
    };
    assert_eq!(actual.size(), expected.len(), "{case}");
    for (index, (got, &want)) in to_vec::<f64>(actual).into_iter().zip(expected).enumerate() {
        let working = roundings * unit(actual.dtype().widened()) * want.abs().max(1.0);
        let near = (got - want).abs() <= unit(actual.dtype()) * want.abs() + working;
        let same = got == want || (got.is_nan() && want.is_nan());
        assert!(
            same || (near && want.is_finite()),
            "{case}: {actual} at {index} is {got}, not {want}"
        );
    }
}

/// Runs an op, and checks that at its peak it held exactly `scratch` beyond its result.
#[track_caller]
fn taking(ctx: &Context, scratch: u64, op: impl FnOnce(&Context) -> Result<Tensor>) -> Tensor {
    let account = Account::root(ctx.account().budget(), "op".into(), Some(1 << 40));
    let result = op(&Context::new(&account, ctx.pool(), ctx.isa())).unwrap();
    assert_eq!(account.peak() - account.used(), scratch, "the scratch for {result}");
    result
}

fn naive_softmax(scores: &[f64]) -> Vec<f64> {
    let peak = scores.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    let total: f64 = scores.iter().map(|x| (x - peak).exp()).sum();
    scores.iter().map(|x| (x - peak).exp() / total).collect()
}

//! Each op against a naive reference, on random shapes, settings, dtypes and views.

mod convolution;
mod resampling;

use tensorscope_base::DType;
use tensorscope_base::testing::Seeded;
use tensorscope_core::testing::{scattered, to_vec};
use tensorscope_core::{Context, Tensor};

use super::channels_last;
use crate::movement::{assign, astype};

const FLOATS: [DType; 6] = {
    use DType::*;
    [Float32, Float32, Float32, Float64, Float16, BFloat16]
};

/// Values in `-1..1`, laid out row-major, channels-last or at random.
fn random_input(ctx: &Context, dtype: DType, shape: &[usize], random: &mut Seeded) -> Tensor {
    let values: Vec<_> = (0..shape.iter().product()).map(|_| random.signed_unit()).collect();
    let tensor = astype(ctx, &ctx.tensor(&values, shape).unwrap(), dtype).unwrap();
    match random.below(3) {
        0 => tensor,
        1 => scattered(ctx, &tensor, random),
        _ => {
            let copy = ctx.uninit(dtype, shape).unwrap().with_layout(channels_last(shape)).unwrap();
            assign(ctx, &copy, &tensor).unwrap();
            copy
        }
    }
}

/// Every index of a shape, in row-major order.
fn indices(shape: &[usize]) -> Vec<Vec<usize>> {
    shape.iter().fold(vec![vec![]], |prefixes, &len| {
        prefixes
            .iter()
            .flat_map(|prefix| (0..len).map(move |last| [&prefix[..], &[last]].concat()))
            .collect()
    })
}

/// The row-major position of an index, if it lies inside the shape.
fn position(index: impl Iterator<Item = i64>, shape: &[usize]) -> Option<usize> {
    index.zip(shape).try_fold(0, |sum, (at, &len)| {
        (0..len as i64).contains(&at).then(|| sum * len + at as usize)
    })
}

/// Allows for rounding the result, and for `float32` sums of terms as large as `scale`.
fn assert_close(actual: &Tensor, expected: &[f64], scale: f64, case: &str) {
    let (relative, absolute) = match actual.dtype() {
        DType::Float64 => (1e-14, 1e-14),
        DType::Float16 => (1e-3, 2e-6),
        DType::BFloat16 => (8e-3, 2e-6),
        _ => (2e-7, 2e-6),
    };
    assert_eq!(actual.size(), expected.len(), "{case}");
    for (index, (got, &want)) in to_vec::<f64>(actual).into_iter().zip(expected).enumerate() {
        let is_near =
            want.is_finite() && (got - want).abs() <= relative * want.abs() + absolute * scale;
        let is_same = got == want || (got.is_nan() && want.is_nan());
        assert!(is_near || is_same, "{case}: element {index} is {got}, not {want}");
    }
}

/// Runs an op in an account of its own, and checks that `scratch` is exactly what it took beside
/// its result.
fn with_exact_scratch(ctx: &Context, scratch: u64, op: impl Fn(&Context) -> Tensor) -> Tensor {
    let account = tensorscope_core::Account::root(ctx.account().budget(), "op".into(), None);
    let result = op(&Context::new(&account, ctx.pool(), ctx.isa()));
    assert_eq!(account.peak() - account.used(), scratch);
    result
}

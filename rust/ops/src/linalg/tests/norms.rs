use tensorscope_base::testing::REAL_DTYPES;
use tensorscope_core::testing::{Fixture, to_vec};

use super::*;
use crate::linalg::MatrixNorm::*;
use crate::linalg::{matrix_norm, vector_norm};
use crate::movement::astype;
use crate::reduce::Axes;

/// The 4 by 3 matrix whose norms below are from `numpy.linalg`.
const MATRIX: [f64; 12] = [1.0, -2.0, 3.5, -4.0, 0.0, 6.0, 7.0, 8.0, -0.25, 2.0, 2.0, 2.0];

fn assert_close(result: Result<Tensor>, expected: &[f64], tolerance: f64) {
    let actual = to_vec::<f64>(&result.unwrap());
    let close = |(a, b): (&f64, &f64)| (a - b).abs() <= tolerance * b.abs();
    let matches = actual.len() == expected.len() && actual.iter().zip(expected).all(close);
    assert!(matches, "{actual:?} for {expected:?}");
}

#[test]
fn norms_are_numpys_on_any_view() {
    let vectors = [
        (0.0, [4.0, 3.0, 4.0]),
        (1.0, [14.0, 12.0, 11.75]),
        (2.0, [8.366600265340756, 8.48528137423857, 7.232738070744716]),
        (3.0, [7.4650223136344955, 8.082480041244379, 6.438397304776587]),
        (-1.0, [0.5283018867924528, 0.0, 0.20192307692307693]),
        (0.5, [49.843104014173996, 32.00000000000001, 38.869389240859604]),
        (f64::INFINITY, [7.0, 8.0, 6.0]),
        (f64::NEG_INFINITY, [1.0, 0.0, 0.25]),
    ];
    let matrices = [
        (Frobenius, 13.939601859450649),
        (Nuclear, 21.933787597027273),
        (One, 14.0),
        (MinusOne, 11.75),
        (Two, 11.505770903032325),
        (MinusTwo, 3.2700472051769807),
        (Infinity, 15.25),
        (MinusInfinity, 6.0),
    ];
    let (fixture, mut random) = (Fixture::new(), Seeded(1));
    let ctx = &fixture.ctx();
    for (dtype, tolerance) in [(DType::Float64, 1e-14), (DType::Float32, 1e-6)].repeat(20) {
        let x = astype(ctx, &ctx.tensor(&MATRIX, &[4, 3]).unwrap(), dtype).unwrap();
        let stack = scattered(ctx, &x.broadcast_to(&[50, 4, 3]).unwrap(), &mut random);
        for (order, norms) in vectors {
            assert_close(
                vector_norm(ctx, &stack, Axes::of(&[1]), order),
                &norms.repeat(50),
                tolerance,
            );
        }
        for (which, norm) in matrices {
            assert_close(matrix_norm(ctx, &stack, which, false), &[norm; 50], tolerance);
        }
    }
}

/// A matrix of first differences has the singular values `2 sin(k pi / 2n)`, for `k` below `n`.
#[test]
fn singular_values_match_a_closed_form_at_any_scale() {
    let (fixture, n) = (Fixture::new(), 60);
    let ctx = &fixture.ctx();
    for scale in [1.0, 1e300, 1e-300] {
        let mut values = vec![0.0; (n - 1) * n];
        for step in 0..n - 1 {
            // Shuffled rows leave the reduction some work, and the singular values as they are.
            let row = step * 7 % (n - 1);
            values[row * n + step..][..2].copy_from_slice(&[scale, -scale]);
        }
        let x = ctx.tensor(&values, &[n - 1, n]).unwrap();
        let value =
            |k: usize| scale * 2.0 * (k as f64 * std::f64::consts::FRAC_PI_2 / n as f64).sin();
        assert_close(matrix_norm(ctx, &x, Two, false), &[value(n - 1)], 1e-14);
        assert_close(matrix_norm(ctx, &x, MinusTwo, false), &[value(1)], 1e-13);
        assert_close(matrix_norm(ctx, &x, Nuclear, false), &[(1..n).map(value).sum()], 1e-14);
    }
    let singular = ctx.tensor(&[0, 0, 0, 0, 3, 0, 4, 0, 0, 0, 0, -2], &[3, 2, 2]).unwrap();
    assert_close(matrix_norm(ctx, &singular, Nuclear, false), &[0.0, 5.0, 2.0], 1e-15);
    assert_close(matrix_norm(ctx, &singular, MinusTwo, false), &[0.0; 3], 0.0);
}

#[test]
fn dtypes_and_shapes_are_numpys() {
    let fixture = Fixture::new();
    let ctx = &fixture.ctx();
    for dtype in REAL_DTYPES {
        let x = whole_numbers(ctx, dtype, &[2, 3, 4], &mut Seeded(2));
        let is_kept = matches!(dtype, DType::Float16 | DType::Float32);
        let expected = if is_kept { dtype } else { DType::Float64 };
        for order in [0.0, 1.0, 2.0, 3.0, f64::INFINITY] {
            let norm = vector_norm(ctx, &x, Axes::of(&[2, 0]).keep_dims(), order).unwrap();
            assert_eq!((norm.dtype(), norm.shape()), (expected, &[1, 3, 1][..]));
        }
        for which in
            [Frobenius, One, Nuclear].into_iter().take(2 + usize::from(dtype != DType::Float16))
        {
            let norm = matrix_norm(ctx, &x, which, true).unwrap();
            assert_eq!((norm.dtype(), norm.shape()), (expected, &[2, 1, 1][..]));
        }
    }
    let least = ctx.tensor(&[i8::MIN], &[]).unwrap();
    assert_close(vector_norm(ctx, &least, Axes::ALL, 1.0), &[128.0], 0.0);
}

#[test]
fn empty_and_invalid_input_is_treated_as_in_numpy() {
    let fixture = Fixture::new();
    let ctx = &fixture.ctx();
    let norm = |x: &Tensor, which| matrix_norm(ctx, x, which, false);
    let empty = ctx.zeros(DType::Float32, &[0, 3]).unwrap();
    for which in [Frobenius, Nuclear, Two, One, MinusOne, Infinity] {
        assert_close(norm(&empty, which), &[0.0], 0.0);
    }
    assert!(norm(&empty, MinusTwo).is_err() && norm(&empty, MinusInfinity).is_err());
    let holding = |value: f64| ctx.tensor(&[value, 1.0], &[1, 2]).unwrap();
    assert!(to_vec::<f64>(&norm(&holding(f64::INFINITY), Nuclear).unwrap())[0].is_nan());
    assert!(message(norm(&holding(f64::NAN), Nuclear)).starts_with("the 1 by 2 matrix holds NaN"));
    let vector = ctx.zeros(DType::Int8, &[3]).unwrap();
    assert_eq!(message(norm(&vector, Frobenius)), "needs at least two axes, not int8[3]");
}

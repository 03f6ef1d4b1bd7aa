//! `f32` functions that work in `f64` lanes.
//!
//! With 29 bits and a wide exponent to spare, textbook formulas neither cancel nor overflow. Every
//! result is within 0.52 ULP once narrowed. None is accurate enough for `f64` inputs.

use std::f64::consts::{FRAC_1_PI, FRAC_PI_2, FRAC_PI_4, PI, SQRT_2};

use fearless_simd::prelude::*;

use super::{Lanes, exp, log};

/// A vector of `f64`.
pub trait Wide<S: Simd>: SimdFloat<S, Element = f64> {}

impl<S: Simd, V: SimdFloat<S, Element = f64>> Wide<S> for V {}

/// Chooses `near` where `x` is so small that the formula for `far` cancels.
#[inline(always)]
fn near_zero<S: Simd, V: Wide<S>>(x: V, near: V, far: V) -> V {
    x.abs().simd_lt(1e-5).select(near, far)
}

#[inline(always)]
pub fn expm1<S: Simd, V: Wide<S>>(x: V) -> V {
    near_zero(x, x * x.mul_add(0.5, 1.0), exp(x) - 1.0)
}

#[inline(always)]
pub fn sinh<S: Simd, V: Wide<S>>(x: V) -> V {
    let growth = exp(x);
    near_zero(x, x, (growth - growth.recip()) * 0.5)
}

#[inline(always)]
pub fn cosh<S: Simd, V: Wide<S>>(x: V) -> V {
    let growth = exp(x);
    (growth + growth.recip()) * 0.5
}

#[inline(always)]
pub fn asinh<S: Simd, V: Wide<S>>(x: V) -> V {
    near_zero(x, x, log(x.abs() + x.mul_add(x, 1.0).sqrt()).copysign(x))
}

#[inline(always)]
pub fn acosh<S: Simd, V: Wide<S>>(x: V) -> V {
    x.simd_lt(1.0).select(x.constant(f64::NAN), log(x + x.mul_add(x, -1.0).sqrt()))
}

#[inline(always)]
pub fn atanh<S: Simd, V: Wide<S>>(x: V) -> V {
    near_zero(x, x, log((x + 1.0) / (-x + 1.0)) * 0.5)
}

#[inline(always)]
pub fn hypot<S: Simd, V: Wide<S>>(a: V, b: V) -> V {
    let infinite = a.is_infinite() | b.is_infinite();
    infinite.select(a.constant(f64::INFINITY), a.mul_add(a, b * b).sqrt())
}

#[inline(always)]
pub fn pow<S: Simd, V: Wide<S>>(base: V, exponent: V) -> V {
    let trivial = exponent.simd_eq(0.0) | base.abs().simd_eq(1.0);
    let size = trivial.select(base.constant(1.0), exp(exponent * log(base.abs())));
    if !base.is_sign_negative().any_true() {
        return size;
    }
    let half = exponent * 0.5;
    let whole = exponent.floor().simd_eq(exponent);
    let odd = whole & !half.floor().simd_eq(half);
    let undefined = !whole & base.simd_lt(0.0) & base.is_finite();
    undefined.select(base.constant(f64::NAN), odd.select(size.copysign(base), size))
}

/// `sin(r) / r` as a function of `r²`, for `r <= π / 2`.
#[rustfmt::skip]
const SIN: [f64; 6] = [
    1.0, -1.666666663176894e-1, 8.333331325319758e-3, -1.9840894347063844e-4,
    2.7526631350989382e-6, -2.3909465667296068e-8,
];

/// `sin(x + turn * π)`, for a `turn` of zero or one half.
#[inline(always)]
fn sine<S: Simd, V: Wide<S>>(x: V, turn: f64) -> V {
    /// The first 28 bits of π, whose product with a count of half turns is exact, and the rest.
    const PI_PARTS: (f64, f64) = (3.141592651605606, 1.984187159361081e-9);
    let shifted = x.mul_add(FRAC_1_PI, turn) + V::SHIFTER;
    let half_turns = shifted - V::SHIFTER - turn;
    let r = half_turns.mul_add(-PI_PARTS.1, half_turns.mul_add(-PI_PARTS.0, x));
    let value = r * (r * r).polynomial(SIN);
    V::of_bits(value.bits() ^ (shifted.bits() << 63))
}

/// Recomputes the lanes whose angles are too large for [`sine`] to reduce.
#[inline(always)]
fn with_huge_angles<S: Simd, V: Wide<S>>(x: V, result: V, exact: fn(f64) -> f64) -> V {
    const HUGE: f64 = (1 << 24) as f64;

    #[cold]
    fn recompute(angles: &[f64], results: &mut [f64], exact: fn(f64) -> f64) {
        for (&angle, result) in angles.iter().zip(results) {
            if angle.abs() > HUGE {
                *result = exact(angle);
            }
        }
    }

    if !x.abs().simd_gt(HUGE).any_true() {
        return result;
    }
    let mut results = result.to_array();
    recompute(x.to_array().as_ref(), results.as_mut(), exact);
    V::load_array(x.token(), results)
}

#[inline(always)]
pub fn sin<S: Simd, V: Wide<S>>(x: V) -> V {
    with_huge_angles(x, sine(x, 0.0), libm::sin)
}

#[inline(always)]
pub fn cos<S: Simd, V: Wide<S>>(x: V) -> V {
    with_huge_angles(x, sine(x, 0.5), libm::cos)
}

#[inline(always)]
pub fn tan<S: Simd, V: Wide<S>>(x: V) -> V {
    with_huge_angles(x, sine(x, 0.0) / sine(x, 0.5), libm::tan)
}

/// `atan(t) / t` as a function of `t²`, for `t <= tan(π / 8)`.
#[rustfmt::skip]
const ATAN: [f64; 7] = [
    1.0, -3.333333251265412e-1, 1.9999905027688195e-1, -1.428203773133904e-1, 1.1045041122811716e-1,
    -8.478117259147812e-2, 4.7476811533716724e-2,
];

/// The angle of a point in the first quadrant, other than the origin and the corner at infinity.
#[inline(always)]
fn first_quadrant<S: Simd, V: Wide<S>>(y: V, x: V) -> V {
    let steep = y.simd_gt(x);
    let (small, large) = (steep.select(x, y), steep.select(y, x));
    // Turning back by an eighth leaves at most a sixteenth of a turn.
    let turned = small.simd_gt(large * (SQRT_2 - 1.0));
    let t = turned.select(small - large, small) / turned.select(small + large, large);
    let start = turned.select(x.constant(FRAC_PI_4), x.constant(0.0));
    let angle = t.mul_add((t * t).polynomial(ATAN), start);
    steep.select(-angle + FRAC_PI_2, angle)
}

#[inline(always)]
pub fn atan2<S: Simd, V: Wide<S>>(y: V, x: V) -> V {
    let angle = first_quadrant(y.abs(), x.abs());
    let angle = (y.is_infinite() & x.is_infinite()).select(x.constant(FRAC_PI_4), angle);
    let angle = (y.simd_eq(0.0) & x.simd_eq(0.0)).select(x.constant(0.0), angle);
    x.is_sign_negative().select(-angle + PI, angle).copysign(y)
}

#[inline(always)]
pub fn atan<S: Simd, V: Wide<S>>(x: V) -> V {
    first_quadrant(x.abs(), x.constant(1.0)).copysign(x)
}

#[inline(always)]
pub fn asin<S: Simd, V: Wide<S>>(x: V) -> V {
    first_quadrant(x.abs(), x.mul_add(-x, 1.0).sqrt()).copysign(x)
}

#[inline(always)]
pub fn acos<S: Simd, V: Wide<S>>(x: V) -> V {
    let angle = first_quadrant(x.mul_add(-x, 1.0).sqrt(), x.abs());
    x.simd_lt(0.0).select(-angle + PI, angle)
}

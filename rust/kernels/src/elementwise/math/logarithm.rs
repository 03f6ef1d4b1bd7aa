//! The logarithm, and the functions built on it.

use std::f64::consts::FRAC_1_SQRT_2;

use fearless_simd::prelude::*;

use super::{Lanes, exp};

/// `(2 atanh(s) / s - 2) / s²` as a function of `s²`, for `s <= 3 - 2 sqrt(2)`.
#[rustfmt::skip]
const ATANH: ([f64; 3], [f64; 7]) = (
    [6.6666776e-1, 3.9977577e-1, 2.9871064e-1],
    [
        6.666666666666735e-1, 3.999999999941045e-1, 2.8571428743271526e-1, 2.222219848535291e-1,
        1.8183568821132842e-1, 1.5313936132199238e-1, 1.479709630643275e-1,
    ],
);

#[derive(Clone, Copy)]
enum Base {
    E,
    Two,
    Ten,
}

/// The logarithm of a positive normal number whose exponent has this bias.
#[inline(always)]
fn log_normal<S: Simd, V: Lanes<S>>(x: V, bias: V, base: Base) -> V {
    let (one, shifter) = (x.constant(1.0), x.constant(V::SHIFTER));
    // The exponent is chosen so that the significand, 1 + f, lies between sqrt(1/2) and sqrt(2).
    let centred = x.bits() + (one.bits() - x.constant(FRAC_1_SQRT_2).bits());
    let biased = centred >> V::FRACTION_BITS;
    let exponent = V::of_bits(biased | shifter.bits()) - (shifter + bias);
    let f = V::of_bits(x.bits() - (biased << V::FRACTION_BITS) + one.bits()) - one;

    // log(1 + f) = 2 atanh(s), arranged so that the exact f is the leading term.
    let s = f / (f + x.constant(2.0));
    let (square, half_f_squared) = (s * s, f * f * x.constant(0.5));
    let series = square.polynomial_by_width(ATANH).mul_add(square, half_f_squared);
    // The logarithms of two and of e in this base, each as half a significand and the rest.
    let (of_two, of_e) = match base {
        Base::E => {
            let (high, low) = x.split_ln_2();
            return exponent
                .mul_add(high, f - (half_f_squared - s.mul_add(series, exponent * low)));
        }
        Base::Two => (
            (one, x.constant(0.0)),
            (
                x.by_width(1.4423828125, 1.4426950216293335),
                x.by_width(3.1222838896340733e-4, 1.9259629911266175e-8),
            ),
        ),
        Base::Ten => (
            (
                x.by_width(0.301025390625, 0.3010299950838089),
                x.by_width(4.605038981195214e-6, 5.801722962879576e-10),
            ),
            (
                x.by_width(0.4342041015625, 0.4342944771051407),
                x.by_width(9.038034075182765e-5, 4.798111141615973e-9),
            ),
        ),
    };

    // Products of two half significands are exact, so only the last addition rounds noticeably.
    let dropped = V::FRACTION_BITS / 2 + 1;
    let high = V::of_bits((f - half_f_squared).bits() >> dropped << dropped);
    let low = s.mul_add(series, f - high - half_f_squared);
    let (whole, fraction) = (exponent * of_two.0, high * of_e.0);
    let sum = whole + fraction;
    let rest = exponent.mul_add(of_two.1, (low + high).mul_add(of_e.1, low * of_e.0));
    sum + (rest + (whole - sum + fraction))
}

#[inline(always)]
fn logarithm<S: Simd, V: Lanes<S>>(x: V, base: Base) -> V {
    let (zero, infinity, bias) = (x.constant(0.0), x.constant(f64::INFINITY), x.constant(V::BIAS));
    let least_normal = x.by_width(f32::MIN_POSITIVE.into(), f64::MIN_POSITIVE);
    if (x.simd_ge(least_normal) & x.simd_lt(infinity)).all_true() {
        return log_normal(x, bias, base);
    }
    let subnormal = x.simd_lt(least_normal);
    let result = log_normal(
        subnormal.select(x * x.constant((1u64 << 60) as f64), x),
        subnormal.select(bias + x.constant(60.0), bias),
        base,
    );
    let result = x.simd_lt(infinity).select(result, x);
    x.simd_eq(zero).select(-infinity, x.simd_lt(zero).select(x.constant(f64::NAN), result))
}

/// The natural logarithm, within 1 ULP.
#[inline(always)]
pub fn log<S: Simd, V: Lanes<S>>(x: V) -> V {
    logarithm(x, Base::E)
}

/// The binary logarithm, within 1 ULP.
#[inline(always)]
pub fn log2<S: Simd, V: Lanes<S>>(x: V) -> V {
    logarithm(x, Base::Two)
}

/// The decimal logarithm, within 1 ULP.
#[inline(always)]
pub fn log10<S: Simd, V: Lanes<S>>(x: V) -> V {
    logarithm(x, Base::Ten)
}

/// `log(1 + x)`, within 2 ULP.
#[inline(always)]
pub fn log1p<S: Simd, V: Lanes<S>>(x: V) -> V {
    let sum = x + x.constant(1.0);
    // To first order, this makes up for the rounding of the sum.
    let correction = (x - (sum - x.constant(1.0))) / sum;
    (log(sum) + correction.is_nan().select(x.constant(0.0), correction)).copysign(x)
}

/// `log(exp(a) + exp(b))`, without overflow on the way.
#[inline(always)]
pub fn log_add_exp<S: Simd, V: Lanes<S>>(a: V, b: V) -> V {
    // Equal infinities have no difference.
    let gap = a.simd_eq(b).select(a.constant(0.0), (a - b).abs());
    a.max(b) + log1p(exp(-gap))
}

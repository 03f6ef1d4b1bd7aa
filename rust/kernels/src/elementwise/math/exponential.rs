//! The exponential, and the functions built on it.

use std::f64::consts::LOG2_E;

use fearless_simd::prelude::*;

use super::Lanes;
use crate::raw::{if_greater, if_less};

/// `(exp(r) - 1 - r) / r²` for `|r| <= ln(2) / 2`.
#[rustfmt::skip]
const EXP: ([f64; 5], [f64; 10]) = (
    [4.9999994e-1, 1.666652e-1, 4.1668247e-2, 8.368852e-3, 1.3822744e-3],
    [
        5.000000000000011e-1, 1.6666666666666413e-1, 4.1666666666525985e-2, 8.333333333493214e-3,
        1.3888888944779518e-3, 1.9841269511209028e-4, 2.4801491853338188e-5, 2.7557580456293303e-6,
        2.7630711549567413e-7, 2.500250879164865e-8,
    ],
);

/// Splits `exp(x)` into a factor near one and a power of two, whose exponent has the shifter added.
#[inline(always)]
fn exp_parts<S: Simd, V: Lanes<S>>(x: V) -> (V, V) {
    let shifted = x.mul_add(x.constant(LOG2_E), x.constant(V::SHIFTER));
    let exponent = shifted - x.constant(V::SHIFTER);
    let (high, low) = x.split_ln_2();
    let r = exponent.mul_add(-low, exponent.mul_add(-high, x));
    (r.polynomial_by_width(EXP).mul_add(r * r, r) + x.constant(1.0), shifted)
}

/// Multiplies by a power of two from [`exp_parts`]. The product must be a normal number.
#[inline(always)]
fn scale<S: Simd, V: Lanes<S>>(factor: V, shifted: V) -> V {
    V::of_bits(factor.bits() + (shifted.bits() << V::FRACTION_BITS))
}

/// `exp(x)` where that is a normal number.
#[inline(always)]
fn exp_in_range<S: Simd, V: Lanes<S>>(x: V) -> V {
    let (factor, shifted) = exp_parts(x);
    scale(factor, shifted)
}

/// The exponential, within 1.1 ULP.
#[inline(always)]
pub fn exp<S: Simd, V: Lanes<S>>(x: V) -> V {
    let (factor, shifted) = exp_parts(x);
    if x.abs().simd_lt(x.by_width(87.0, 708.0)).all_true() {
        return scale(factor, shifted);
    }
    // Two factors, each in range, let the product overflow or round to a subnormal.
    let (one, shifter) = (x.constant(1.0), x.constant(V::SHIFTER));
    let half = (shifted - shifter).mul_add(x.constant(0.5), shifter);
    let product = factor * scale(one, half) * scale(one, shifted - half + shifter);
    let limit = x.by_width(105.0, 746.0);
    let product = x.simd_gt(limit).select(x.constant(f64::INFINITY), product);
    x.simd_lt(-limit).select(x.constant(0.0), product)
}

/// [`exp`] for `x <= 0` or NaN, with no branch. A result that is near to being subnormal is zero.
#[inline(always)]
pub fn exp_non_positive<S: Simd, V: Lanes<S>>(x: V) -> V {
    let (factor, shifted) = exp_parts(x);
    let product = factor * scale(x.constant(1.0), shifted);
    x.simd_lt(x.by_width(-87.0, -708.0)).select(x.constant(0.0), product)
}

/// `numerator / (1 + exp(x))`, even where that sum would overflow.
#[inline(always)]
pub fn over_one_plus_exp<S: Simd, V: Lanes<S>>(numerator: V, x: V) -> V {
    let (one, limit) = (x.constant(1.0), x.by_width(87.0, 708.0));
    let quotient = numerator / (one + exp_in_range(x));
    let is_in_range = x.abs().simd_lt(limit);
    if is_in_range.all_true() {
        return quotient;
    }
    let beyond = x.simd_le(-limit).select(numerator, numerator * exp(-x));
    is_in_range.select(quotient, beyond)
}

/// `2^r` for `|r| <= 1 / 2`.
const EXP2: [f64; 7] =
    [1.0, 6.931472e-1, 2.4022648e-1, 5.5503324e-2, 9.618437e-3, 1.3398879e-3, 1.5353375e-4];

/// The base-2 logarithm of [`normal_tail`], up to 5.5. From there it falls ever faster.
#[rustfmt::skip]
const LOG2_TAIL: [f64; 9] = [
    -1.0, -1.1511052, -4.592082e-1, -5.249618e-2, 7.063421e-3, -1.3693697e-4, -1.8617997e-4,
    3.937763e-5, -2.8349077e-6,
];

/// For `f32` lanes, the chance that a standard normal value exceeds `x >= 0`, within 2⁻²⁴. It takes
/// half the steps that [`erf`] does. NaN gives zero.
#[inline(always)]
pub fn normal_tail<S: Simd, V: Lanes<S>>(x: V) -> V {
    // Far beyond, the polynomial's own terms overflow.
    let x = if_less(x, x.constant(16.0));
    // The least exponent has the bits of zero.
    let power = if_greater(x.polynomial(LOG2_TAIL), x.constant(-V::BIAS));
    let shifter = x.constant(V::SHIFTER + V::BIAS);
    let shifted = power + shifter;
    (power - (shifted - shifter)).polynomial(EXP2) * V::of_bits(shifted.bits() << V::FRACTION_BITS)
}

/// `(tanh(x) / x - 1) / x²` as a function of `x²`, for `x <= 0.625`.
#[rustfmt::skip]
const TANH: ([f64; 5], [f64; 11]) = (
    [-3.3333284e-1, 1.3331486e-1, -5.3743172e-2, 2.0649707e-2, -5.716198e-3],
    [
        -3.3333333333332876e-1, 1.333333333326474e-1, -5.396825393241639e-2, 2.186948760068492e-2,
        -8.863221304642515e-3, 3.5919914658304876e-3, -1.4549699901661606e-3, 5.863510313145789e-4,
        -2.2863053365075093e-4, 7.721631872744262e-5, -1.6106237566806255e-5,
    ],
);

/// The hyperbolic tangent, within 1.5 ULP.
#[inline(always)]
pub fn tanh<S: Simd, V: Lanes<S>>(x: V) -> V {
    let (size, square, one) = (x.abs(), x * x, x.constant(1.0));
    let near = (square.polynomial_by_width(TANH) * square).mul_add(size, size);
    // From 20 on, the result rounds to one in both widths.
    let growth = exp_in_range((size + size).min(x.constant(40.0)));
    let far = one - x.constant(2.0) / (growth + one);
    size.simd_ge(x.constant(0.625)).select(far, near).copysign(x)
}

/// `erf(x) / x - 1` as a function of `x²`, for `x <= 1`.
#[rustfmt::skip]
const ERF: ([f64; 7], [f64; 13]) = (
    [
        1.2837917e-1, -3.761263e-1, 1.1283619e-1, -2.6855174e-2, 5.1908446e-3, -8.031836e-4,
        7.9241305e-5,
    ],
    [
        1.283791670955126e-1, -3.761263890318388e-1, 1.1283791670959031e-1, -2.686617064567391e-2,
        5.223977629616984e-3, -8.548327218999222e-4, 1.2055338827846276e-4, -1.4925763207686811e-5,
        1.6463475052566697e-6, -1.6374665363110522e-7, 1.481307520476086e-8,
        -1.1931030208374783e-9, 6.851304634178691e-11,
    ],
);

/// `log(1 - erf(1 + t))`, from zero to where `erf` rounds to one.
#[rustfmt::skip]
const LOG_ERFC: ([f64; 7], [f64; 18]) = (
    [-1.8496056, -2.6389651, -8.43135e-1, -4.1436937e-2, 9.78241e-3, -1.7441952e-3, 1.6334218e-4],
    [
        -1.8496055099332482, -2.6389675142347753, -8.431072563596486e-1, -4.156109801815226e-2,
        1.0033825092013511e-2, -1.9779006070409656e-3, 2.3731377665563597e-4,
        2.6304078327518968e-5, -2.721470770258699e-5, 9.694198797405675e-6, -2.1559486331230854e-6,
        2.2324068063153473e-7, 4.77223485894314e-8, -2.9269448214714795e-8, 7.367535523646336e-9,
        -1.106735836858962e-9, 9.612065806754101e-11, -3.729739741358233e-12,
    ],
);

/// The error function, within 1.5 ULP.
#[inline(always)]
pub fn erf<S: Simd, V: Lanes<S>>(x: V) -> V {
    let (size, one) = (x.abs(), x.constant(1.0));
    let near = (x * x).polynomial_by_width(ERF).mul_add(size, size);
    let excess = (size - one).min(x.by_width(3.0, 5.0));
    let far = one - exp_in_range(excess.polynomial_by_width(LOG_ERFC));
    size.simd_ge(one).select(far, near).copysign(x)
}

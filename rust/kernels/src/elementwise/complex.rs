//! Elementary functions of `complex128`, each within a few ULP of its result's size.
//!
//! Branch cuts follow the sign of zero, as in C. The formulas for the roots and the inverse
//! functions are from Kahan, "Branch cuts for complex elementary functions" (1987).

use std::f64::consts::{FRAC_PI_2, LN_2};

use libm::{asinh as real_asinh, atan2, hypot, sincos};

type Number = tensorscope_base::Complex<f64>;

const ONE: Number = number(1.0, 0.0);
/// Beyond this, squares may overflow, and one is nothing beside them.
const HUGE: f64 = 1e150;
/// Beyond this, `exp` overflows, though its product with a sine may not.
const LARGEST_EXPONENT: f64 = 709.0;

const fn number(re: f64, im: f64) -> Number {
    Number { re, im }
}

/// The larger part's size.
fn extent(z: Number) -> f64 {
    z.re.abs().max(z.im.abs())
}

/// Turns an odd hyperbolic function into its circular twin, or back.
fn mirrored(function: fn(Number) -> Number, z: Number) -> Number {
    let w = function(number(z.im, z.re));
    number(w.im, w.re)
}

pub fn abs(z: Number) -> f64 {
    hypot(z.re, z.im)
}

pub fn sign(z: Number) -> Number {
    let z = match extent(z) {
        0.0 if !z.is_nan() => return Number::default(),
        f64::INFINITY if z.re.abs() != z.im.abs() => {
            z.map(|it| if it.is_infinite() { it.signum() } else { 0.0 })
        }
        extent => z.map(|it| it / extent),
    };
    z.map(|it| it / abs(z))
}

/// By Smith's method, which forms no square.
pub fn divide(a: Number, b: Number) -> Number {
    if b == Number::default() {
        return a.map(|it| it / 0.0);
    }
    let (a, b) = match b.re.abs() >= b.im.abs() {
        true => (a, b),
        false => (number(a.im, -a.re), number(b.im, -b.re)),
    };
    let ratio = b.im / b.re;
    number(a.re + a.im * ratio, a.im - a.re * ratio).map(|it| it / (b.re + b.im * ratio))
}

pub fn reciprocal(z: Number) -> Number {
    divide(ONE, z)
}

pub fn sqrt(z: Number) -> Number {
    if z.im.is_infinite() {
        return number(f64::INFINITY, z.im);
    }
    let scale = match extent(z) {
        0.0 if !z.is_nan() => return number(0.0, z.im),
        ..1e-300 => (1u64 << 54) as f64,
        1e300.. => 0.5,
        _ => 1.0,
    };
    let z = z.map(|it| it * scale * scale);
    let larger = ((z.re.abs() + abs(z)) / 2.0).sqrt();
    let smaller = z.im / (2.0 * larger);
    let root = match z.re < 0.0 {
        true => number(smaller.abs(), larger.copysign(z.im)),
        false => number(larger, smaller),
    };
    root.map(|it| it / scale)
}

/// `exp(x) * factor`, part by part.
fn grown(x: f64, factor: Number) -> Number {
    if x > LARGEST_EXPONENT {
        let half = libm::exp(x / 2.0);
        return factor.map(|it| if it == 0.0 { it } else { it * half * half });
    }
    let size = libm::exp(x);
    factor.map(|it| it * size)
}

pub fn exp(z: Number) -> Number {
    if z.re == f64::NEG_INFINITY && !z.im.is_finite() {
        return Number::default();
    }
    let (sin, cos) = sincos(z.im);
    grown(z.re, number(cos, sin))
}

pub fn expm1(z: Number) -> Number {
    let whole = exp(z);
    if z.re.abs() < 1.0 || !z.im.is_finite() {
        let half_sine = libm::sin(z.im / 2.0);
        return number(libm::expm1(z.re) * libm::cos(z.im) - 2.0 * half_sine * half_sine, whole.im);
    }
    number(whole.re - 1.0, whole.im)
}

pub fn log(z: Number) -> Number {
    let (larger, smaller) = (extent(z), z.re.abs().min(z.im.abs()));
    let scaled =
        |power: i32| libm::log(abs(z.map(|it| libm::scalbn(it, power)))) - f64::from(power) * LN_2;
    let re = match larger {
        0.5..2.0 if !z.is_nan() => {
            libm::log1p((larger - 1.0) * (larger + 1.0) + smaller * smaller) / 2.0
        }
        ..1e-300 => scaled(54),
        1e300.. => scaled(-1),
        _ => libm::log(abs(z)),
    };
    number(re, atan2(z.im, z.re))
}

pub fn log1p(z: Number) -> Number {
    if extent(z) < 0.5 {
        let re = libm::log1p(z.re * (2.0 + z.re) + z.im * z.im) / 2.0;
        return number(re, atan2(z.im, 1.0 + z.re));
    }
    log(number(1.0 + z.re, z.im))
}

/// As in NumPy, a small whole power is a product.
pub fn pow(a: Number, b: Number) -> Number {
    if b == Number::default() {
        return ONE;
    }
    if a == Number::default() {
        return if b.re > 0.0 { Number::default() } else { number(f64::NAN, f64::NAN) };
    }
    if b.im != 0.0 || b.re.fract() != 0.0 || b.re.abs() >= 100.0 {
        return exp(b * log(a));
    }
    let count = b.re.abs() as u32;
    let step = |power: Number, bit: u32| match count >> bit & 1 {
        0 => power * power,
        _ => power * power * a,
    };
    let power = (0..count.ilog2()).rev().fold(a, step);
    if b.re < 0.0 { reciprocal(power) } else { power }
}

pub fn sinh(z: Number) -> Number {
    let (sin, cos) = sincos(z.im);
    match z.re.abs() > LARGEST_EXPONENT {
        true => grown(z.re.abs(), number(cos * z.re.signum() / 2.0, sin / 2.0)),
        false => number(libm::sinh(z.re) * cos, libm::cosh(z.re) * sin),
    }
}

pub fn cosh(z: Number) -> Number {
    let (sin, cos) = sincos(z.im);
    match z.re.abs() > LARGEST_EXPONENT {
        true => grown(z.re.abs(), number(cos / 2.0, sin * z.re.signum() / 2.0)),
        false => number(libm::cosh(z.re) * cos, libm::sinh(z.re) * sin),
    }
}

pub fn tanh(z: Number) -> Number {
    if z.re.is_infinite() || (z.re.abs() > 0.5 && z.im.is_finite()) {
        let (sin, cos) = if z.im.is_finite() { sincos(z.im) } else { (0.0, 1.0) };
        let (decay, cos_twice) = (libm::exp(-2.0 * z.re.abs()), (cos - sin) * (cos + sin));
        let share = 2.0 * decay / (1.0 + decay * (decay + 2.0 * cos_twice));
        return number((1.0 - share * (decay + cos_twice)).copysign(z.re), 2.0 * sin * cos * share);
    }
    let (tan, sinh) = (libm::tan(z.im), libm::sinh(z.re));
    let secant_square = 1.0 + tan * tan;
    let divisor = 1.0 + secant_square * sinh * sinh;
    number(secant_square * libm::cosh(z.re) * sinh / divisor, tan / divisor)
}

pub fn sin(z: Number) -> Number {
    mirrored(sinh, z)
}

pub fn cos(z: Number) -> Number {
    cosh(number(-z.im, z.re))
}

pub fn tan(z: Number) -> Number {
    mirrored(tanh, z)
}

/// The roots of `1 - z` and `1 + z`, and the imaginary part of the arcsine.
fn arcsine_terms(z: Number) -> (Number, Number, f64) {
    let (below, above) = (sqrt(number(1.0 - z.re, -z.im)), sqrt(number(1.0 + z.re, z.im)));
    (below, above, real_asinh((below.conj() * above).im))
}

pub fn asin(z: Number) -> Number {
    if extent(z) > HUGE {
        return number(atan2(z.re, z.im.abs()), (log(z).re + LN_2).copysign(z.im));
    }
    let (below, above, im) = arcsine_terms(z);
    number(atan2(z.re, (below * above).re), im)
}

pub fn acos(z: Number) -> Number {
    if extent(z) > HUGE {
        return number(atan2(z.im.abs(), z.re), -(log(z).re + LN_2).copysign(z.im));
    }
    let (below, above, im) = arcsine_terms(z);
    number(2.0 * atan2(below.re, above.re), -im)
}

pub fn asinh(z: Number) -> Number {
    mirrored(asin, z)
}

pub fn acosh(z: Number) -> Number {
    let w = acos(z);
    number(w.im.abs(), w.re.copysign(z.im))
}

pub fn atanh(z: Number) -> Number {
    let (x, y) = (z.re.abs(), z.im);
    let (re, im) = if extent(z) > HUGE && (y.is_infinite() || !z.is_nan()) {
        let re = if extent(z).is_finite() { reciprocal(number(x, y)).re } else { 0.0 };
        (re, FRAC_PI_2.copysign(y))
    } else {
        let re = match x == 1.0 && y.abs() < HUGE.recip() {
            true => (LN_2 - libm::log(y.abs())) / 2.0,
            false => libm::log1p(4.0 * x / ((1.0 - x) * (1.0 - x) + y * y)) / 4.0,
        };
        (re, atan2(2.0 * y, (1.0 - x) * (1.0 + x) - y * y) / 2.0)
    };
    number(re.copysign(z.re), im)
}

pub fn atan(z: Number) -> Number {
    mirrored(atanh, z)
}

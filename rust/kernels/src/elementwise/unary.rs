//! The functions of one operand.
//!
//! Those with no vector form come from the `libm` crate, so accuracy is not up to the platform.

use std::f64::consts::{LOG2_E, LOG10_E};

use tensorscope_base::{DType, Element};

use super::math::{self, widened};
use super::table::operations;
use super::{Kernel, Rule, complex};

operations! {
    /// An elementwise function of one operand.
    UnaryOp(x);

    Abs "abs" Magnitude {
        auto(signed) => x.wrapping_abs(),
        auto(float) => x.abs(),
        serial(half) => x.to_bits() & 0x7fff,
        serial(bool, unsigned) => x,
        serial(complex) => x.through(|z| complex::abs(z).cast()).re,
    }
    Negative "negative" Common { auto(bits) => x.wrapping_neg(), auto(float, complex) => -x }
    Positive "positive" Common { serial(bits, half, float, complex) => x }
    Conj "conj" BoolAs(Int8) { serial(bits, half, float) => x, auto(complex) => x.conj() }
    Sign "sign" Common {
        auto(signed) => x.clamp(-1, 1),
        auto(unsigned) => x.min(1),
        auto(float) => if x == 0.0 { 0.0 } else { x.signum() },
        serial(complex) => x.through(complex::sign),
    }
    Square "square" BoolAs(Int8) { auto(bits) => x.wrapping_mul(x), auto(float, complex) => x * x }
    Reciprocal "reciprocal" BoolAs(Int8) {
        serial(signed) => if x == 1 || x == -1 { x } else { 0 },
        serial(unsigned) => if x == 1 { x } else { 0 },
        auto(float) => x.recip(),
        serial(complex) => x.through(complex::reciprocal),
    }
    Sqrt "sqrt" Float { auto(float) => x.sqrt(), serial(complex) => x.through(complex::sqrt) }

    Ceil "ceil" Common { serial(bool, bits) => x, auto(float) => x.ceil() }
    Floor "floor" Common { serial(bool, bits) => x, auto(float) => x.floor() }
    Trunc "trunc" Common { serial(bool, bits) => x, auto(float) => x.trunc() }
    Round "round" BoolAs(Float16) {
        serial(bits) => x,
        auto(float) => x.round_ties_even(),
        serial(complex) => x.map(|it| it.round_ties_even()),
    }

    Exp "exp" Float { vector(float) => math::exp(x), serial(complex) => x.through(complex::exp) }
    Expm1 "expm1" Float {
        widened(f32) => widened::expm1(x),
        serial(f64) => libm::expm1(x),
        serial(complex) => x.through(complex::expm1),
    }
    Log "log" Float { vector(float) => math::log(x), serial(complex) => x.through(complex::log) }
    Log1p "log1p" Float {
        widened(f32) => math::log1p(x),
        serial(f64) => libm::log1p(x),
        serial(complex) => x.through(complex::log1p),
    }
    Log2 "log2" Float {
        vector(float) => math::log2(x),
        serial(complex) => x.through(|z| complex::log(z).map(|it| it * LOG2_E)),
    }
    Log10 "log10" Float {
        vector(float) => math::log10(x),
        serial(complex) => x.through(|z| complex::log(z).map(|it| it * LOG10_E)),
    }
    Erf "erf" Float { vector(float) => math::erf(x) }

    Sin "sin" Float {
        widened(f32) => widened::sin(x),
        serial(f64) => libm::sin(x),
        serial(complex) => x.through(complex::sin),
    }
    Cos "cos" Float {
        widened(f32) => widened::cos(x),
        serial(f64) => libm::cos(x),
        serial(complex) => x.through(complex::cos),
    }
    Tan "tan" Float {
        widened(f32) => widened::tan(x),
        serial(f64) => libm::tan(x),
        serial(complex) => x.through(complex::tan),
    }
    Asin "asin" Float {
        widened(f32) => widened::asin(x),
        serial(f64) => libm::asin(x),
        serial(complex) => x.through(complex::asin),
    }
    Acos "acos" Float {
        widened(f32) => widened::acos(x),
        serial(f64) => libm::acos(x),
        serial(complex) => x.through(complex::acos),
    }
    Atan "atan" Float {
        widened(f32) => widened::atan(x),
        serial(f64) => libm::atan(x),
        serial(complex) => x.through(complex::atan),
    }

    Sinh "sinh" Float {
        widened(f32) => widened::sinh(x),
        serial(f64) => libm::sinh(x),
        serial(complex) => x.through(complex::sinh),
    }
    Cosh "cosh" Float {
        widened(f32) => widened::cosh(x),
        serial(f64) => libm::cosh(x),
        serial(complex) => x.through(complex::cosh),
    }
    Tanh "tanh" Float {
        vector(float) => math::tanh(x),
        serial(complex) => x.through(complex::tanh),
    }
    Asinh "asinh" Float {
        widened(f32) => widened::asinh(x),
        serial(f64) => libm::asinh(x),
        serial(complex) => x.through(complex::asinh),
    }
    Acosh "acosh" Float {
        widened(f32) => widened::acosh(x),
        serial(f64) => if x < 1.0 { f64::NAN } else { libm::acosh(x) },
        serial(complex) => x.through(complex::acosh),
    }
    Atanh "atanh" Float {
        widened(f32) => widened::atanh(x),
        serial(f64) => libm::atanh(x),
        serial(complex) => x.through(complex::atanh),
    }

    IsFinite "isfinite" Predicate {
        serial(bool, bits) => true,
        auto(float) => x.is_finite(),
        serial(complex) => x.re.is_finite() & x.im.is_finite(),
    }
    IsInf "isinf" Predicate {
        serial(bool, bits) => false,
        auto(float) => x.is_infinite(),
        serial(complex) => x.re.is_infinite() | x.im.is_infinite(),
    }
    IsNan "isnan" Predicate {
        serial(bool, bits) => false,
        auto(float) => x.is_nan(),
        serial(complex) => x.is_nan(),
    }
    Signbit "signbit" Predicate {
        serial(bool, unsigned) => false,
        serial(signed) => x < 0,
        auto(float) => x.is_sign_negative(),
    }
    LogicalNot "logicalNot" Logical { auto(bool) => !x.get() }
    BitwiseInvert "bitwiseInvert" Common { auto(bool) => !x.get(), auto(bits) => !x }
}

//! The functions of two operands.

use tensorscope_base::{DType, Element};

use super::loops::kernel;
use super::math::{self, widened};
use super::number::{FloorDivision, Integer, NextAfter};
use super::table::operations;
use super::{Kernel, Rule, complex};

operations! {
    /// An elementwise function of two operands.
    BinaryOp(a, b);

    Add "add" Common {
        auto(bool) => a.get() | b.get(),
        auto(bits) => a.wrapping_add(b),
        auto(float, complex) => a + b,
    }
    Subtract "subtract" Common { auto(bits) => a.wrapping_sub(b), auto(float, complex) => a - b }
    Multiply "multiply" Common {
        auto(bool) => a.get() & b.get(),
        auto(bits) => a.wrapping_mul(b),
        auto(float, complex) => a * b,
    }
    Divide "divide" Quotient {
        auto(float) => a / b,
        serial(complex) => a.through(|a| complex::divide(a, b.cast())),
    }
    FloorDivide "floorDivide" BoolAs(Int8) {
        auto(integer) => a.floor_divide(b),
        serial(float) => a.floor_divide(b),
    }
    Remainder "remainder" BoolAs(Int8) {
        auto(integer) => a.floor_remainder(b),
        serial(float) => a.floor_remainder(b),
    }
    Pow "pow" BoolAs(Int8) {
        serial(bits) => a.power(b),
        widened(f32) => widened::pow(a, b),
        // On Windows the linker may pick MinGW's `pow`, which loses digits on a whole exponent.
        serial(f64) => if cfg!(windows) { libm::pow(a, b) } else { a.powf(b) },
        serial(complex) => a.through(|a| complex::pow(a, b.cast())),
    }
    Maximum "maximum" Common {
        auto(bool) => a.get() | b.get(),
        auto(integer) => a.max(b),
        auto(float) => if (a > b) | a.is_nan() { a } else { b },
        serial(complex) => if a > b || a.is_nan() { a } else { b },
    }
    Minimum "minimum" Common {
        auto(bool) => a.get() & b.get(),
        auto(integer) => a.min(b),
        auto(float) => if (a < b) | a.is_nan() { a } else { b },
        serial(complex) => if a < b || a.is_nan() { a } else { b },
    }

    Atan2 "atan2" Float { widened(f32) => widened::atan2(a, b), serial(f64) => libm::atan2(a, b) }
    Hypot "hypot" Float { widened(f32) => widened::hypot(a, b), serial(f64) => libm::hypot(a, b) }
    LogAddExp "logaddexp" Float {
        // The final sum can cancel, which wider lanes absorb.
        widened(f32) => math::log_add_exp(a, b),
        vector(f64) => math::log_add_exp(a, b),
    }
    CopySign "copysign" Float { auto(float) => a.copysign(b) }
    NextAfter "nextafter" Float { serial(half, float) => a.next_after(b) }

    Equal "equal" Predicate { auto(bool, bits, float) => a == b, serial(complex) => a == b }
    NotEqual "notEqual" Predicate { auto(bool, bits, float) => a != b, serial(complex) => a != b }
    Less "less" Predicate { auto(bool, integer, float) => a < b, serial(complex) => a < b }
    LessEqual "lessEqual" Predicate {
        auto(bool, integer, float) => a <= b,
        serial(complex) => a <= b,
    }
    Greater "greater" Predicate { auto(bool, integer, float) => a > b, serial(complex) => a > b }
    GreaterEqual "greaterEqual" Predicate {
        auto(bool, integer, float) => a >= b,
        serial(complex) => a >= b,
    }

    LogicalAnd "logicalAnd" Logical { auto(bool) => a.get() & b.get() }
    LogicalOr "logicalOr" Logical { auto(bool) => a.get() | b.get() }
    LogicalXor "logicalXor" Logical { auto(bool) => a.get() ^ b.get() }

    BitwiseAnd "bitwiseAnd" Common { auto(bool) => a.get() & b.get(), auto(bits) => a & b }
    BitwiseOr "bitwiseOr" Common { auto(bool) => a.get() | b.get(), auto(bits) => a | b }
    BitwiseXor "bitwiseXor" Common { auto(bool) => a.get() ^ b.get(), auto(bits) => a ^ b }
    BitwiseLeftShift "bitwiseLeftShift" BoolAs(Int8) { auto(bits) => a.shift_left(b) }
    BitwiseRightShift "bitwiseRightShift" BoolAs(Int8) { auto(integer) => a.shift_right(b) }
}

/// The kernel that orders an `int64` against a `uint64`, which no dtype holds both of. It gives
/// the `int8` -1, 0 or 1.
pub fn compare_signed_with_unsigned() -> Kernel {
    kernel!(serial u64, (a, b) => if a.cast_signed() < 0 { -1 } else { a.cmp(&b) as i8 })
}

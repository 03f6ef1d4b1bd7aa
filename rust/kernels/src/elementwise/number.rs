//! NumPy's arithmetic on single values, where it differs from Rust's.

use tensorscope_base::{bf16, f16};

/// Python's `//` and `%`. An integer divided by zero gives zero for both.
pub(super) trait FloorDivision {
    fn floor_divide(self, divisor: Self) -> Self;
    fn floor_remainder(self, divisor: Self) -> Self;
}

/// Processors have no vector division of integers, but a float that is wide enough gives the exact
/// floor. Adding 1.5 times the float's last whole power of two leaves it in the low bits, wrapped.
macro_rules! narrow_divisions {
    ($($float:ty: $($type:ty),*;)*) => {$($(
        impl FloorDivision for $type {
            #[inline(always)]
            fn floor_divide(self, divisor: Self) -> Self {
                const SHIFTER: $float = 1.5 / <$float>::EPSILON;
                let quotient = (<$float>::from(self) / <$float>::from(divisor)).floor();
                (quotient + SHIFTER).to_bits() as Self & Self::from(divisor != 0).wrapping_neg()
            }

            #[inline(always)]
            fn floor_remainder(self, divisor: Self) -> Self {
                let rest = self.wrapping_sub(self.floor_divide(divisor).wrapping_mul(divisor));
                if divisor == 0 { 0 } else { rest }
            }
        }
    )*)*};
}

narrow_divisions! {
    f32: i8, u8, i16, u16;
    f64: i32, u32;
}

impl FloorDivision for u64 {
    #[inline(always)]
    fn floor_divide(self, divisor: Self) -> Self {
        self.checked_div(divisor).unwrap_or(0)
    }

    #[inline(always)]
    fn floor_remainder(self, divisor: Self) -> Self {
        self.checked_rem(divisor).unwrap_or(0)
    }
}

impl FloorDivision for i64 {
    #[inline(always)]
    fn floor_divide(self, divisor: Self) -> Self {
        if divisor == 0 {
            return 0;
        }
        let rounded_up = (self.wrapping_rem(divisor) != 0) & ((self ^ divisor) < 0);
        self.wrapping_div(divisor) - Self::from(rounded_up)
    }

    #[inline(always)]
    fn floor_remainder(self, divisor: Self) -> Self {
        let rest = self.checked_rem(divisor).unwrap_or(0);
        rest + if (rest != 0) & ((rest ^ divisor) < 0) { divisor } else { 0 }
    }
}

macro_rules! float_divisions {
    ($($type:ty),*) => {$(
        impl FloorDivision for $type {
            /// The floor of the exact quotient, which the rounded quotient's may exceed.
            #[inline]
            fn floor_divide(self, divisor: Self) -> Self {
                if divisor == 0.0 {
                    return self / divisor;
                }
                let rest = self % divisor;
                let rounded_up = rest != 0.0 && (rest < 0.0) != (divisor < 0.0);
                let quotient = (self - rest) / divisor - Self::from(rounded_up);
                if quotient == 0.0 {
                    return quotient.copysign(self / divisor);
                }
                let floor = quotient.floor();
                floor + Self::from(quotient - floor > 0.5)
            }

            #[inline]
            fn floor_remainder(self, divisor: Self) -> Self {
                let rest = self % divisor;
                if rest == 0.0 {
                    rest.copysign(divisor)
                } else if (rest < 0.0) != (divisor < 0.0) {
                    rest + divisor
                } else {
                    rest
                }
            }
        }
    )*};
}

float_divisions!(f32, f64);

/// Powers wrap. A shift by a negative count, or by the width or more, moves every bit out.
pub(super) trait Integer {
    fn power(self, exponent: Self) -> Self;
    fn shift_left(self, count: Self) -> Self;
    fn shift_right(self, count: Self) -> Self;
}

macro_rules! integers {
    ($($type:ty => $unsigned:ty),*) => {$(
        impl Integer for $type {
            #[inline]
            fn power(self, exponent: Self) -> Self {
                let mut result: Self = 1;
                let (mut square, mut bits) = (self, exponent as $unsigned);
                while bits != 0 {
                    result = result.wrapping_mul(if bits & 1 == 1 { square } else { 1 });
                    square = square.wrapping_mul(square);
                    bits >>= 1;
                }
                result
            }

            #[inline(always)]
            fn shift_left(self, count: Self) -> Self {
                if (count as $unsigned) < Self::BITS as $unsigned { self << count } else { 0 }
            }

            #[inline(always)]
            fn shift_right(self, count: Self) -> Self {
                let emptied = self >> (Self::BITS - 1) >> 1;
                if (count as $unsigned) < Self::BITS as $unsigned { self >> count } else { emptied }
            }
        }
    )*};
}

integers!(i8 => u8, i16 => u16, i32 => u32, i64 => u64);
integers!(u8 => u8, u16 => u16, u32 => u32, u64 => u64);

/// C's `nextafter`.
pub(super) trait NextAfter {
    fn next_after(self, towards: Self) -> Self;
}

macro_rules! next_afters {
    ($($type:ty),*) => {$(
        impl NextAfter for $type {
            #[inline]
            fn next_after(self, towards: Self) -> Self {
                if self.is_nan() || towards.is_nan() {
                    Self::NAN
                } else if self == towards {
                    towards
                } else if self == Self::from_bits(0) {
                    Self::from_bits(1).copysign(towards)
                } else if (self < towards) == self.is_sign_positive() {
                    Self::from_bits(self.to_bits() + 1)
                } else {
                    Self::from_bits(self.to_bits() - 1)
                }
            }
        }
    )*};
}

next_afters!(f16, bf16, f32, f64);

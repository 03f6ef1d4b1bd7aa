//! The Rust type behind each dtype, and dispatch from one to the other.

use std::fmt::Debug;

use bytemuck::{Pod, Zeroable};
use half::{bf16, f16};

use crate::{DType, Scalar};

/// A stored boolean: any non-zero byte is true.
///
/// Files and shared buffers can hold any byte, which would be undefined behaviour in a `bool`.
#[derive(Clone, Copy, Debug, Default)]
#[repr(transparent)]
pub struct Bool(pub u8);

// SAFETY: a transparent wrapper of `u8`, for which zero is valid.
unsafe impl Zeroable for Bool {}
// SAFETY: a transparent wrapper of `u8`, for which every bit pattern is valid.
unsafe impl Pod for Bool {}

impl Bool {
    /// The truth value.
    #[inline(always)]
    pub const fn get(self) -> bool {
        self.0 != 0
    }
}

impl From<bool> for Bool {
    #[inline(always)]
    fn from(value: bool) -> Self {
        Self(value.into())
    }
}

impl PartialEq for Bool {
    #[inline(always)]
    fn eq(&self, other: &Self) -> bool {
        self.get() == other.get()
    }
}

impl PartialOrd for Bool {
    #[inline(always)]
    fn partial_cmp(&self, other: &Self) -> Option<std::cmp::Ordering> {
        self.get().partial_cmp(&other.get())
    }
}

/// A type that tensors store.
pub trait Element: Pod + Default + Debug + PartialOrd + Send + Sync {
    /// The matching dtype.
    const DTYPE: DType;

    /// Converts as `astype` does: integers wrap, and floats saturate on their way to integers.
    fn from_scalar(value: Scalar) -> Self;

    /// The value, exactly.
    fn to_scalar(self) -> Scalar;

    /// Converts as `astype` does.
    #[inline(always)]
    fn cast<T: Element>(self) -> T {
        T::from_scalar(self.to_scalar())
    }
}

macro_rules! primitive_elements {
    ($($type:ty => $dtype:ident, $variant:ident;)*) => {$(
        impl Element for $type {
            const DTYPE: DType = DType::$dtype;

            #[inline(always)]
            fn from_scalar(value: Scalar) -> Self {
                match value {
                    Scalar::Bool(value) => u8::from(value) as Self,
                    Scalar::Int(value) => value as Self,
                    Scalar::UInt(value) => value as Self,
                    Scalar::Float(value) => value as Self,
                    Scalar::Complex(value) => value.re as Self,
                }
            }

            #[inline(always)]
            fn to_scalar(self) -> Scalar {
                Scalar::$variant(self.into())
            }
        }
    )*};
}

primitive_elements! {
    i8 => Int8, Int;
    i16 => Int16, Int;
    i32 => Int32, Int;
    i64 => Int64, Int;
    u8 => UInt8, UInt;
    u16 => UInt16, UInt;
    u32 => UInt32, UInt;
    u64 => UInt64, UInt;
    f32 => Float32, Float;
    f64 => Float64, Float;
}

impl Element for Bool {
    const DTYPE: DType = DType::Bool;

    #[inline(always)]
    fn from_scalar(value: Scalar) -> Self {
        Self::from(match value {
            Scalar::Bool(value) => value,
            Scalar::Int(value) => value != 0,
            Scalar::UInt(value) => value != 0,
            Scalar::Float(value) => value != 0.0,
            Scalar::Complex(value) => (value.re != 0.0) | (value.im != 0.0),
        })
    }

    #[inline(always)]
    fn to_scalar(self) -> Scalar {
        Scalar::Bool(self.get())
    }
}

impl Element for f16 {
    const DTYPE: DType = DType::Float16;

    #[inline(always)]
    fn from_scalar(value: Scalar) -> Self {
        Self::from_f32(round_to_odd(f64::from_scalar(value)))
    }

    #[inline(always)]
    fn to_scalar(self) -> Scalar {
        Scalar::Float(self.to_f32().into())
    }
}

impl Element for bf16 {
    const DTYPE: DType = DType::BFloat16;

    #[inline(always)]
    fn from_scalar(value: Scalar) -> Self {
        Self::from_f32(match value {
            Scalar::Int(value) => integer_to_odd(value.unsigned_abs()).copysign(value as f32),
            Scalar::UInt(value) => integer_to_odd(value),
            _ => round_to_odd(f64::from_scalar(value)),
        })
    }

    #[inline(always)]
    fn to_scalar(self) -> Scalar {
        Scalar::Float(self.to_f32().into())
    }
}

/// Narrows so that a second rounding, to either half float, gives what a single one would.
#[inline(always)]
pub fn round_to_odd(value: f64) -> f32 {
    // Twelve bits of the fraction stay: two more than `float16` has, and few enough for a subnormal
    // `float32` to hold wherever `bfloat16` is not zero.
    f64::from_bits(with_sticky_bit(value.to_bits(), 40)) as f32
}

#[inline(always)]
fn integer_to_odd(value: u64) -> f32 {
    round_to_odd(if value >> 53 == 0 { value } else { with_sticky_bit(value, 11) } as f64)
}

/// Clears the lowest bits, and sets the one above them if any was set.
#[inline(always)]
fn with_sticky_bit(bits: u64, dropped: u32) -> u64 {
    let low = (1 << dropped) - 1;
    (bits | ((bits & low) + low)) & !low
}

/// Evaluates an expression with a type alias bound to the element type of a run-time dtype:
/// `with_element!(dtype, T => size_of::<T>())`.
#[macro_export]
macro_rules! with_element {
    ($dtype:expr, $alias:ident => $body:expr) => {
        $crate::with_element!(@arms $dtype, $alias, $body,
            Bool $crate::Bool, Int8 i8, Int16 i16, Int32 i32, Int64 i64,
            UInt8 u8, UInt16 u16, UInt32 u32, UInt64 u64,
            Float16 $crate::f16, BFloat16 $crate::bf16, Float32 f32, Float64 f64,
            Complex64 $crate::Complex<f32>, Complex128 $crate::Complex<f64>)
    };
    (@arms $dtype:expr, $alias:ident, $body:expr, $($variant:ident $type:ty),*) => {
        match $dtype {
            $($crate::DType::$variant => {
                type $alias = $type;
                $body
            })*
        }
    };
}

/// Like [`with_element!`], but binds one type for each width. Code that only moves elements then
/// needs five copies, not fifteen.
#[macro_export]
macro_rules! with_width {
    ($dtype:expr, $alias:ident => $body:expr) => {
        $crate::with_width!(@arms $dtype, $alias, $body,
            1 => u8, 2 => u16, 4 => u32, 8 => u64, 16 => $crate::Complex<f64>)
    };
    (@arms $dtype:expr, $alias:ident, $body:expr, $($size:pat => $type:ty),*) => {
        match $dtype.size() {
            $($size => {
                type $alias = $type;
                $body
            })*
            width => unreachable!("no dtype has {width} bytes"),
        }
    };
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn float16_is_rounded_once() {
        // Just above the midpoint of 1 and its successor; float32 alone would lose the excess.
        let value = 1.0 + 2f64.powi(-11) + 2f64.powi(-40);
        assert_eq!(value.cast::<f16>().to_bits(), 0x3c01);
    }

    #[test]
    fn bfloat16_is_rounded_once() {
        assert_eq!((1.0 + 2f64.powi(-8) + 2f64.powi(-40)).cast::<bf16>().to_bits(), 0x3f81);
        assert_eq!((2f64.powi(-134) + 2f64.powi(-170)).cast::<bf16>().to_bits(), 0x0001);
        assert_eq!((-(1i64 << 62) - (1 << 54) - 1).cast::<bf16>().to_bits(), 0xde81);
        assert_eq!(((1u64 << 63) + (1 << 55)).cast::<bf16>().to_bits(), 0x5f00);
    }

    #[test]
    fn floats_saturate_and_integers_wrap() {
        assert_eq!(1e10f32.cast::<i16>(), i16::MAX);
        assert_eq!(f64::NAN.cast::<i32>(), 0);
        assert_eq!((-1i8).cast::<u16>(), u16::MAX);
        assert_eq!(Bool(7).cast::<f32>(), 1.0);
    }
}

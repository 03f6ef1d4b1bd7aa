//! Arithmetic on the accumulator types, so that each kernel is written once.

use fearless_simd::prelude::*;
use tensorscope_base::Element;

/// An accumulator type and its vectors.
pub(crate) trait Lane: Element {
    /// The widest vector of an instruction set.
    type Vector<S: Simd>: SimdBase<S, Element = Self>;

    /// `a * b + sum` in each lane, fused where the processor can.
    fn fma<S: Simd>(
        a: Vector<Self, S>,
        b: Vector<Self, S>,
        sum: Vector<Self, S>,
    ) -> Vector<Self, S>;

    /// The same for vectors of 128 bits.
    fn fma_narrow<S: Simd>(
        a: NarrowVector<Self, S>,
        b: NarrowVector<Self, S>,
        sum: NarrowVector<Self, S>,
    ) -> NarrowVector<Self, S>;

    /// `a * b + self`, not fused: without the instruction, that would be a slow library call.
    fn plus_product(self, a: Self, b: Self) -> Self;

    /// `self + other`, wrapping.
    #[inline(always)]
    fn plus(self, other: Self) -> Self {
        self.plus_product(other, 1u8.cast())
    }
}

pub(crate) type Vector<T, S> = <T as Lane>::Vector<S>;
pub(crate) type NarrowVector<T, S> = <Vector<T, S> as SimdBase<S>>::Block;

macro_rules! lanes {
    ($($type:ty, $vector:ident, |$a:ident, $b:ident, $sum:ident| $wide:expr, $scalar:expr;)*) => {$(
        impl Lane for $type {
            type Vector<S: Simd> = S::$vector;

            #[inline(always)]
            fn fma<S: Simd>($a: S::$vector, $b: S::$vector, $sum: S::$vector) -> S::$vector {
                $wide
            }

            #[inline(always)]
            fn fma_narrow<S: Simd>(
                $a: NarrowVector<Self, S>,
                $b: NarrowVector<Self, S>,
                $sum: NarrowVector<Self, S>,
            ) -> NarrowVector<Self, S> {
                $wide
            }

            #[inline(always)]
            fn plus_product(self, $a: Self, $b: Self) -> Self {
                let $sum = self;
                $scalar
            }
        }
    )*};
}

lanes! {
    f32, f32s, |a, b, sum| a.mul_add(b, sum), a * b + sum;
    f64, f64s, |a, b, sum| a.mul_add(b, sum), a * b + sum;
    u32, u32s, |a, b, sum| a * b + sum, a.wrapping_mul(b).wrapping_add(sum);
    u64, u64s, |a, b, sum| a * b + sum, a.wrapping_mul(b).wrapping_add(sum);
}

/// Evaluates an expression with a type alias bound to the [`Lane`] of an accumulator dtype.
macro_rules! with_lane {
    ($dtype:expr, $alias:ident => $body:expr) => {
        with_lane!(@arms $dtype, $alias, $body,
            DType::Float32 => f32, DType::Float64 => f64, DType::UInt32 => u32, DType::UInt64 => u64)
    };
    (@arms $dtype:expr, $alias:ident, $body:expr, $($case:pat => $type:ty),*) => {{
        use tensorscope_base::DType;
        match $dtype {
            $($case => {
                type $alias = $type;
                $body
            })*
            other => unreachable!("nothing is summed in {other}"),
        }
    }};
}
pub(crate) use with_lane;

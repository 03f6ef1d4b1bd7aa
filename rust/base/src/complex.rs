//! Complex numbers, and their arithmetic.

use std::cmp::Ordering;
use std::ops::{Add, Mul, Neg, Sub};

use bytemuck::{Pod, Zeroable};

use crate::{DType, Element, Scalar};

/// A complex number, laid out as NumPy's.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(C)]
pub struct Complex<T> {
    /// The real part.
    pub re: T,
    /// The imaginary part.
    pub im: T,
}

/// NumPy's order: by real part, and then by imaginary part. A NaN in either leaves none.
impl<T: PartialOrd> PartialOrd for Complex<T> {
    #[inline(always)]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.re.partial_cmp(&other.re)?.then(self.im.partial_cmp(&other.im)?))
    }
}

macro_rules! complex_elements {
    ($($part:ty => $dtype:ident),*) => {$(
        // SAFETY: it is two floats, for which zero is valid.
        unsafe impl Zeroable for Complex<$part> {}
        // SAFETY: it is two floats with no padding, for which any bits are valid.
        unsafe impl Pod for Complex<$part> {}

        impl Element for Complex<$part> {
            const DTYPE: DType = DType::$dtype;

            #[inline(always)]
            fn from_scalar(value: Scalar) -> Self {
                let im = if let Scalar::Complex(it) = value { it.im as $part } else { 0.0 };
                Self { re: <$part>::from_scalar(value), im }
            }

            #[inline(always)]
            fn to_scalar(self) -> Scalar {
                Scalar::Complex(Complex { re: self.re.into(), im: self.im.into() })
            }
        }

        impl Complex<$part> {
            /// The same number with the imaginary part negated.
            #[inline(always)]
            pub fn conj(self) -> Self {
                Self { im: -self.im, ..self }
            }

            /// Whether either part is NaN.
            #[inline(always)]
            pub fn is_nan(self) -> bool {
                self.re.is_nan() | self.im.is_nan()
            }

            /// Applies a function to both parts.
            #[inline(always)]
            pub fn map(self, function: impl Fn($part) -> $part) -> Self {
                Self { re: function(self.re), im: function(self.im) }
            }

            /// Applies a function of `complex128`.
            #[inline(always)]
            pub fn through(self, function: impl Fn(Complex<f64>) -> Complex<f64>) -> Self {
                function(self.cast()).cast()
            }
        }

        impl Add for Complex<$part> {
            type Output = Self;

            #[inline(always)]
            fn add(self, other: Self) -> Self {
                Self { re: self.re + other.re, im: self.im + other.im }
            }
        }

        impl Sub for Complex<$part> {
            type Output = Self;

            #[inline(always)]
            fn sub(self, other: Self) -> Self {
                Self { re: self.re - other.re, im: self.im - other.im }
            }
        }

        impl Mul for Complex<$part> {
            type Output = Self;

            #[inline(always)]
            fn mul(self, Self { re, im }: Self) -> Self {
                Self { re: self.re * re - self.im * im, im: self.re * im + self.im * re }
            }
        }

        impl Neg for Complex<$part> {
            type Output = Self;

            #[inline(always)]
            fn neg(self) -> Self {
                self.map(Neg::neg)
            }
        }
    )*};
}

complex_elements!(f32 => Complex64, f64 => Complex128);

//! A single value of any dtype, and how a Java scalar promotes.

use std::fmt;

use crate::{Complex, DType, Result, ensure};

/// A value of any dtype, held exactly.
///
/// As an operand it is weak, like a Python scalar: it takes the tensor's dtype where its kind fits.
#[derive(Clone, Copy, Debug, PartialEq)]
#[expect(missing_docs, reason = "one variant for each `Kind`")]
pub enum Scalar {
    Bool(bool),
    Int(i64),
    UInt(u64),
    Float(f64),
    Complex(Complex<f64>),
}

impl Scalar {
    /// The common dtype of this scalar and a tensor.
    #[inline]
    pub fn promote(self, tensor: DType) -> DType {
        match self {
            Self::Complex(_) => tensor.to_complex(),
            Self::Float(_) if !tensor.is_inexact() => DType::Float64,
            Self::Int(_) | Self::UInt(_) if tensor == DType::Bool => DType::Int64,
            _ => tensor,
        }
    }

    /// The value of an integer or a boolean.
    #[inline]
    pub fn as_integer(self) -> Option<i128> {
        match self {
            Self::Bool(value) => Some(value.into()),
            Self::Int(value) => Some(value.into()),
            Self::UInt(value) => Some(value.into()),
            Self::Float(_) | Self::Complex(_) => None,
        }
    }

    /// Refuses an integer that an integer dtype cannot hold, as NumPy refuses a Python integer.
    pub fn check_fits(self, dtype: DType) -> Result<()> {
        if dtype.is_integer()
            && let (Some(value), Some((min, max))) = (self.as_integer(), dtype.integer_range())
        {
            ensure!((min..=max).contains(&value), "{value} is out of range for {dtype}");
        }
        Ok(())
    }
}

impl fmt::Display for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bool(value) => write!(f, "{value}"),
            Self::Int(value) => write!(f, "{value}"),
            Self::UInt(value) => write!(f, "{value}"),
            Self::Float(value) => write!(f, "{value:?}"),
            Self::Complex(Complex { re, im }) => write!(f, "{re:?}{im:+?}j"),
        }
    }
}

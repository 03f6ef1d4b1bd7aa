//! Elementwise functions: a table row for each, which gives its dtype rule and its kernels.

mod binary;
mod complex;
mod division;
mod loops;
pub mod math;
mod number;
mod table;
mod ternary;
#[cfg(test)]
mod tests;
mod unary;

use tensorscope_base::DType;

pub use binary::{BinaryOp, compare_signed_with_unsigned};
pub use ternary::{clip, select};
pub use unary::UnaryOp;

use crate::Isa;

/// The most inputs that a kernel has.
pub const MAX_INPUTS: usize = 3;

/// Where a kernel's inputs start. Entries beyond its arity are ignored.
pub type InputPointers = [*const u8; MAX_INPUTS];

/// Computes a contiguous run: `kernel(isa, inputs, output, len)`.
///
/// Every operand must hold `len` aligned elements of the dtype that the kernel was chosen for, and
/// an input that overlaps the output must be the same elements. An element's result does not depend
/// on its place in the run.
pub type Kernel = unsafe fn(Isa, &InputPointers, *mut u8, usize);

/// How an op gets from its operands' dtypes to the one that it works in, and to its result's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rule {
    /// The operands' common dtype.
    Common,
    /// The common dtype, with this one in place of `bool`.
    BoolAs(DType),
    /// Works in the common dtype, and gives that of its parts.
    Magnitude,
    /// The narrowest float that holds each operand.
    Float,
    /// The common dtype if that is a float, and otherwise `float64`.
    Quotient,
    /// Works in the common dtype, but compares any two integers exactly. Gives `bool`.
    Predicate,
    /// Works on truth values. Gives `bool`.
    Logical,
}

impl Rule {
    /// The dtype that an op works in when all its operands have this one.
    #[inline]
    pub fn working_dtype(self, common: DType) -> DType {
        match self {
            Self::BoolAs(substitute) if common == DType::Bool => substitute,
            Self::Float => common.to_float(),
            Self::Quotient if !common.is_inexact() => DType::Float64,
            Self::Logical => DType::Bool,
            _ => common,
        }
    }

    /// The dtype that an op gives when it works in this one.
    #[inline]
    pub fn result_dtype(self, working: DType) -> DType {
        match self {
            Self::Predicate => DType::Bool,
            Self::Magnitude => working.part(),
            _ => working,
        }
    }
}

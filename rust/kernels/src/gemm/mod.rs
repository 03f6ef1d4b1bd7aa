//! The pieces of a matrix product. A driver cuts the product into blocks that fit the caches,
//! supplies the workspace, and calls these on each block.
//!
//! Arithmetic is done in one of four *accumulator* dtypes. Operands of any other dtype, or with
//! awkward strides, are converted block by block with [`Gemm::copy`] or [`Gemm::pack`].
//!
//! # Safety
//! A [`Matrix`] is a raw description. Every `unsafe` method here asks the same of its caller: the
//! elements of each matrix are aligned and readable, and those of the one that is written are
//! writable, distinct from each other and from the inputs', and not in use by another thread.

mod copy;
mod lane;
mod matrix;
mod small;
mod tile;
mod vector;

use std::ops::Range;

use tensorscope_base::DType;

pub use matrix::Matrix;
pub use small::{Batch, Unpacked};
pub use tile::Panels;

use crate::Isa;

/// The kernels of one instruction set and accumulator dtype.
#[derive(Clone, Copy, Debug)]
pub struct Gemm {
    isa: Isa,
    accumulator: DType,
}

impl Gemm {
    /// The kernels for a product whose result has this dtype.
    pub fn new(isa: Isa, result: DType) -> Self {
        let accumulator = match result {
            // A float sum of zeros and ones, unlike an integer one, never wraps back to zero.
            DType::Bool => DType::Float32,
            _ if result.is_float() => result.widened(),
            // The low bits of a wrapping sum depend on neither the sign nor the high bits.
            DType::Int64 | DType::UInt64 => DType::UInt64,
            _ => DType::UInt32,
        };
        Self { isa, accumulator }
    }

    /// Kernels that take each `int32` of an operand as a group of neighbours in depth, and give
    /// `int32` sums, which wrap but never saturate. They have only the tiled product.
    pub fn of_groups(isa: Isa) -> Self {
        Self { isa, accumulator: DType::Int32 }
    }

    /// The elements of a group: two `int16`, or with AVX-512 four bytes, which are unsigned on the
    /// left and signed on the right.
    #[inline]
    pub fn group_len(self) -> usize {
        match self.isa {
            #[cfg(target_arch = "x86_64")]
            Isa::Avx512(_) => 4,
            _ => 2,
        }
    }

    /// The dtype in which products are summed.
    #[inline]
    pub fn accumulator(self) -> DType {
        self.accumulator
    }

    /// Whether the kernels can read and write elements of this dtype without conversion.
    #[inline]
    pub fn is_native(self, dtype: DType) -> bool {
        dtype.has_bits_of(self.accumulator)
    }

    /// Whether a matrix is of a native dtype and each of its rows is contiguous.
    #[inline]
    pub fn has_native_rows(self, matrix: &Matrix) -> bool {
        self.is_native(matrix.dtype) && matrix.has_contiguous_rows()
    }
}

/// Cuts `0..len` into ranges of `step`, the last one perhaps shorter.
#[inline]
pub fn pieces(len: usize, step: usize) -> impl Iterator<Item = Range<usize>> {
    let mut end = 0;
    std::iter::from_fn(move || {
        let start = end;
        end = len.min(start + step);
        (start < end).then_some(start..end)
    })
}

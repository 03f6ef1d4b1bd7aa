//! The kernels of the product engine. Its planner, in `tensorscope-ops`, cuts a product into
//! blocks, supplies the workspace, and calls these on each block.
//!
//! | Module | Its job |
//! |---|---|
//! | `panels` | how a right operand is laid out, and packing a strided one |
//! | `strips` | takes rows of the left operand past panels, a tile at a time |
//! | `tile` | the register tile, which is the one-row kernel too |
//! | `multipliers` | the inner loop for each [`Encoding`] of the right operand |
//! | `epilogue`, `writer`, `steps` | what happens to sums on their way to memory |
//! | `bytes`, `blocks` | the formats of quantised operands |
//! | `vector`, `small` | products that read a strided right operand where it lies |
//! | `scaled` | adds a finished product to a matrix that is being decomposed |
//!
//! Arithmetic is done in one of four *accumulator* dtypes. Operands of any other dtype, or with
//! awkward strides, are converted block by block with [`Gemm::copy`] or [`Gemm::pack`].
//!
//! # Safety
//! A [`Matrix`] is a raw description, as are [`Left`], [`Panels`] and [`Epilogue`]. Every `unsafe`
//! method here asks the same of its caller: the elements that they describe are aligned and
//! readable, and those that are written are writable, distinct from each other and from the
//! operands', and not in use by another thread.

mod blocks;
mod bytes;
mod copy;
mod epilogue;
mod lane;
mod matrix;
mod multipliers;
mod panels;
pub mod scaled;
mod small;
mod steps;
mod strips;
mod tile;
mod vector;
mod writer;

use std::ops::Range;

use tensorscope_base::DType;

pub use self::blocks::{BlockFormat, BlockParameters};
pub use self::bytes::{ByteProduct, Marks};
pub use self::epilogue::{Epilogue, Integers, Strided};
pub(crate) use self::lane::{Lane, Vector, with_lane};
pub use self::matrix::Matrix;
pub(crate) use self::panels::PANEL_VECTORS;
pub use self::panels::Panels;
pub use self::small::{Batch, SmallKernel};
pub use self::strips::{Left, LeftRows, Row, RowSegment};
pub(crate) use self::strips::{multiply_singles, strips};
pub(crate) use self::writer::EpilogueWriter;
use crate::Isa;

/// How panels store the right operand.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Encoding {
    /// In the accumulator dtype.
    Plain,
    /// Likewise, but as the columns of a row-major matrix whose rows are so many bytes apart.
    Unpacked(isize),
    /// As half floats of this dtype.
    Half(DType),
    /// As signed bytes, whose products with bytes on the left are summed exactly.
    Bytes(ByteProduct),
    /// As blocks of small integers, each with a scale, for floats on the left.
    Blocks(BlockFormat),
    /// The same blocks, for a left operand that is quantised in blocks too.
    BlocksByBytes(BlockFormat, ByteProduct),
}

/// The kernels of one instruction set, accumulator dtype and encoding.
#[derive(Clone, Copy, Debug)]
pub struct Gemm {
    isa: Isa,
    accumulator: DType,
    encoding: Encoding,
}

impl Gemm {
    /// The most rows of a tile.
    pub const TILE_ROWS: usize = 6;

    /// The most rows that count as one: they pass over the weights together, and decode blocks in
    /// registers.
    pub const FEW_ROWS: usize = 2;

    /// The kernels for a product whose result has this dtype.
    #[inline]
    pub fn new(isa: Isa, result: DType) -> Self {
        let accumulator = match result {
            // A float sum of zeros and ones, unlike an integer one, never wraps back to zero.
            DType::Bool => DType::Float32,
            _ if result.is_float() => result.widened(),
            // The low bits of a wrapping sum depend on neither the sign nor the high bits.
            DType::Int64 | DType::UInt64 => DType::UInt64,
            _ if result.is_integer() => DType::UInt32,
            _ => unreachable!("a product of {result} is taken in parts"),
        };
        Self { isa, accumulator, encoding: Encoding::Plain }
    }

    /// The kernels for float weights that keep their dtype in panels.
    pub fn of_floats(isa: Isa, dtype: DType) -> Self {
        assert!(dtype.is_float());
        let encoding = if dtype.size() == 2 { Encoding::Half(dtype) } else { Encoding::Plain };
        Self { encoding, ..Self::new(isa, dtype) }
    }

    /// The kernels for 8-bit operands, whose sums wrap at 32 bits but never saturate. Some are
    /// quicker if the panels come with their [`Marks`], and those are few.
    pub fn of_bytes(isa: Isa, has_few_marks: bool) -> Self {
        let encoding = Encoding::Bytes(ByteProduct::best(isa, has_few_marks));
        Self { isa, accumulator: DType::UInt32, encoding }
    }

    /// The kernels for weights in blocks, whose sums are `float32`.
    pub fn of_blocks(isa: Isa, format: BlockFormat, quantizes_left: bool) -> Self {
        let encoding = match quantizes_left {
            true => Encoding::BlocksByBytes(format, ByteProduct::best(isa, format.bits() == 4)),
            false => Encoding::Blocks(format),
        };
        Self { isa, accumulator: DType::Float32, encoding }
    }

    /// The kernels for panels of the accumulator dtype.
    #[inline]
    pub fn plain(self) -> Self {
        Self { encoding: Encoding::Plain, ..self }
    }

    /// The instruction set.
    #[inline]
    pub fn isa(self) -> Isa {
        self.isa
    }

    /// How panels store the right operand.
    #[inline]
    pub fn encoding(self) -> Encoding {
        self.encoding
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

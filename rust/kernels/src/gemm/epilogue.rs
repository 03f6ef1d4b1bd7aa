//! What happens to a product's sums on their way from the registers to memory.

use tensorscope_base::DType;

use super::Matrix;
use crate::nn::{Activation, Quantizer};

/// Where the elements of a result, or of a term that matches it, are. Strides count elements.
#[derive(Clone, Copy, Debug)]
pub struct Strided {
    /// The element in row 0 and column 0.
    pub origin: *mut u8,
    /// The elements' type.
    pub dtype: DType,
    /// The step from one row's number to the next.
    pub row_stride: isize,
    /// The step from one column to the next.
    pub col_stride: isize,
}

// SAFETY: this is only a description. Every access through it is `unsafe`, and must rule out races.
unsafe impl Sync for Strided {}

impl From<Matrix> for Strided {
    #[inline]
    fn from(matrix: Matrix) -> Self {
        let Matrix { origin, dtype, row_stride, .. } = matrix;
        let col_stride = if matrix.cols == 1 { 1 } else { matrix.col_stride };
        Self { origin, dtype, row_stride, col_stride }
    }
}

impl Strided {
    /// The same elements for every row.
    #[inline]
    pub fn by_column(origin: *const u8, dtype: DType, col_stride: isize) -> Self {
        Self { origin: origin.cast_mut(), dtype, row_stride: 0, col_stride }
    }

    /// The elements from a row and a column on.
    #[inline(always)]
    pub fn starting_at(self, row: isize, col: usize) -> Self {
        self.shifted(self.offset(row, col))
    }

    /// The like elements that start further on.
    #[inline(always)]
    pub fn shifted(self, elements: isize) -> Self {
        let bytes = elements.wrapping_mul(self.dtype.size() as isize);
        Self { origin: self.origin.wrapping_offset(bytes), ..self }
    }

    /// The same elements with rows and columns exchanged.
    #[inline]
    pub fn transposed(self) -> Self {
        Self { row_stride: self.col_stride, col_stride: self.row_stride, ..self }
    }

    #[inline(always)]
    fn offset(&self, row: isize, col: usize) -> isize {
        row.wrapping_mul(self.row_stride).wrapping_add((col as isize).wrapping_mul(self.col_stride))
    }

    /// The address of an element of contiguous rows of `T`.
    #[inline(always)]
    pub(super) fn at<T>(&self, row: isize, col: usize) -> *mut T {
        self.origin.cast::<T>().wrapping_offset(row.wrapping_mul(self.row_stride)).wrapping_add(col)
    }

    #[inline(always)]
    pub(super) fn has_rows_of(&self, dtype: DType) -> bool {
        self.col_stride == 1 && self.dtype.has_bits_of(dtype)
    }
}

/// The steps that only sums of [bytes](super::Encoding::Bytes) take.
#[derive(Clone, Copy, Debug)]
pub struct Integers {
    /// The zero point of each row of the left operand, in `int32`, as column 0.
    pub zero_points: Strided,
    /// The sum of each column of the weights, less their zero points.
    pub column_sums: Strided,
    /// The factor that makes the sums `float32`. Without one, the result is the integers.
    pub scale: Option<f32>,
    /// A further factor for each column.
    pub column_scales: Option<Strided>,
}

/// The steps from sums to results, in order. Terms may have any dtype and strides.
#[derive(Clone, Copy, Debug)]
pub struct Epilogue {
    /// The sums of the earlier depth, in the accumulator dtype. They may lie in the result.
    pub earlier: Option<Strided>,
    /// Takes out the zero points, and scales.
    pub integers: Option<Integers>,
    /// What is added next. One of `int32` is added before the sums are scaled.
    pub bias: Option<Strided>,
    /// What is added next, or else last of all. It may be the result itself.
    pub residual: Option<Strided>,
    /// Whether the residual waits for the activation, as in a transformer.
    pub adds_residual_last: bool,
    /// The lowest and the highest value. NaN passes.
    pub clamp: Option<[f64; 2]>,
    /// It costs a call for each tile, which a clamp does not.
    pub activation: Option<Activation>,
    /// What turns scaled integers into a result of bytes, whose rows must be contiguous.
    pub quantizer: Option<Quantizer>,
    /// The result, to whose dtype the values are converted.
    pub out: Strided,
}

impl Epilogue {
    /// Only writes the sums.
    #[inline]
    pub fn plain(out: impl Into<Strided>) -> Self {
        Self {
            earlier: None,
            integers: None,
            bias: None,
            residual: None,
            adds_residual_last: false,
            clamp: None,
            activation: None,
            quantizer: None,
            out: out.into(),
        }
    }

    /// Writes the sums, or if `adds`, adds them to those in `sums`.
    #[inline]
    pub fn accumulating(sums: impl Into<Strided>, adds: bool) -> Self {
        let sums = sums.into();
        Self { earlier: adds.then_some(sums), ..Self::plain(sums) }
    }

    /// Whether it does more than add and write.
    #[inline]
    pub(super) fn has_steps(&self) -> bool {
        self.integers.is_some() || self.bias.is_some() || self.has_steps_after_bias()
    }

    #[inline(always)]
    pub(super) fn has_steps_after_bias(&self) -> bool {
        self.residual.is_some() || self.clamp.is_some() || self.activation.is_some()
    }

    /// The same steps for the result from a row and a column on.
    #[inline]
    pub fn starting_at(&self, row: isize, col: usize) -> Self {
        self.map(|term| term.starting_at(row, col))
    }

    /// The same steps for the transposed result.
    pub fn transposed(&self) -> Self {
        self.map(Strided::transposed)
    }

    #[inline(always)]
    fn map(&self, change: impl Fn(Strided) -> Strided + Copy) -> Self {
        let integers = self.integers.map(|it| Integers {
            zero_points: change(it.zero_points),
            column_sums: change(it.column_sums),
            column_scales: it.column_scales.map(change),
            ..it
        });
        Self {
            earlier: self.earlier.map(change),
            integers,
            bias: self.bias.map(change),
            residual: self.residual.map(change),
            out: change(self.out),
            ..*self
        }
    }
}

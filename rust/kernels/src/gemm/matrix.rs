//! The description of a strided matrix.

use std::ops::Range;

use tensorscope_base::DType;

/// Where a matrix's elements are. Strides count elements, and may be zero or negative.
#[derive(Clone, Copy, Debug)]
pub struct Matrix {
    /// The element in row 0 and column 0.
    pub origin: *mut u8,
    /// The elements' type.
    pub dtype: DType,
    /// The number of rows.
    pub rows: usize,
    /// The number of columns.
    pub cols: usize,
    /// The step from one row to the next.
    pub row_stride: isize,
    /// The step from one column to the next.
    pub col_stride: isize,
}

// SAFETY: this is only a description. Every access through it is `unsafe`, and must rule out races.
unsafe impl Send for Matrix {}
// SAFETY: sharing the description shares no element, as no safe method reaches one.
unsafe impl Sync for Matrix {}

impl Matrix {
    /// A matrix whose rows follow each other without gaps.
    #[inline]
    pub fn row_major(origin: *mut u8, dtype: DType, rows: usize, cols: usize) -> Self {
        Self { origin, dtype, rows, cols, row_stride: cols as isize, col_stride: 1 }
    }

    /// The same elements with rows and columns exchanged.
    #[inline]
    pub fn transposed(self) -> Self {
        let Self { rows, cols, row_stride, col_stride, .. } = self;
        Self { rows: cols, cols: rows, row_stride: col_stride, col_stride: row_stride, ..self }
    }

    /// The matrix of the same layout that starts `elements` further on.
    #[inline]
    pub fn shifted(self, elements: isize) -> Self {
        Self { origin: self.origin.wrapping_offset(elements * self.dtype.size() as isize), ..self }
    }

    /// A rectangle within this matrix.
    #[inline]
    pub fn block(self, rows: Range<usize>, cols: Range<usize>) -> Self {
        debug_assert!(rows.end <= self.rows && cols.end <= self.cols);
        let corner = rows.start as isize * self.row_stride + cols.start as isize * self.col_stride;
        Self { rows: rows.len(), cols: cols.len(), ..self.shifted(corner) }
    }

    /// Whether the elements of each row are adjacent and ascending.
    #[inline]
    pub fn has_contiguous_rows(&self) -> bool {
        self.col_stride == 1 || self.cols <= 1
    }

    /// Whether all the elements are adjacent and in row-major order.
    #[inline]
    pub fn is_dense(&self) -> bool {
        self.has_contiguous_rows() && (self.rows == 1 || self.row_stride == self.cols as isize)
    }

    /// Whether walking down a column stays closer in memory than walking along a row.
    #[inline]
    pub fn is_column_major(&self) -> bool {
        let (down, along) = (self.row_stride.unsigned_abs(), self.col_stride.unsigned_abs());
        self.rows > 1 && (self.cols == 1 || (down != 0 && down < along))
    }

    /// The address of an element, which may lie outside the matrix as long as it is not used.
    #[inline(always)]
    pub(super) fn at<T>(&self, row: usize, col: usize) -> *mut T {
        let down = (row as isize).wrapping_mul(self.row_stride);
        self.origin.cast::<T>().wrapping_offset(down.wrapping_add(col as isize * self.col_stride))
    }
}

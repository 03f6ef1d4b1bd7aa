//! What a file says about one array.

use std::fmt;

use tensorscope_base::{DType, Result, ensure, error};
use tensorscope_core::{Description, Dims, Layout, MAX_RANK, Tensor, shape};

/// The dtype, shape and byte layout of an array in a file. Its size is known not to overflow.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ArrayInfo {
    dtype: DType,
    shape: Dims,
    bytes: usize,
    pub(crate) column_major: bool,
    pub(crate) big_endian: bool,
}

impl ArrayInfo {
    /// Describes a little-endian, row-major array.
    pub(crate) fn new(dtype: DType, shape: &[usize]) -> Result<Self> {
        let bytes = shape::byte_size(dtype, shape).map_err(|cause| error!(Format, "{cause}"))?;
        Ok(Self { dtype, shape: shape.into(), bytes, column_major: false, big_endian: false })
    }

    /// Describes a tensor as it would be written in row-major order.
    pub(crate) fn of(tensor: &Tensor) -> Self {
        Self::new(tensor.dtype(), tensor.shape()).expect("a tensor's size does not overflow")
    }

    /// The shape that the bytes have when they are taken as row-major.
    pub(crate) fn stored_shape(&self) -> Dims {
        let mut shape = self.shape.clone();
        if self.column_major {
            shape.reverse();
        }
        shape
    }

    /// The element type.
    pub fn dtype(&self) -> DType {
        self.dtype
    }

    /// The extent of each axis.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// The size of the elements together.
    pub fn bytes(&self) -> usize {
        self.bytes
    }
}

impl fmt::Display for ArrayInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Description(self.dtype, &self.shape).fmt(f)
    }
}

/// Adds an axis to a shape that is being parsed.
pub(crate) fn push_axis(shape: &mut Dims, extent: usize) -> Result<()> {
    ensure!(shape.len() < MAX_RANK, Format, "the shape has more than {MAX_RANK} axes");
    shape.push(extent);
    Ok(())
}

/// A view with the axes in reverse order, which exchanges row-major and column-major.
pub(crate) fn transposed(tensor: &Tensor) -> Result<Tensor> {
    tensor.with_layout(Layout::from_axes(tensor.layout().axes().rev(), tensor.offset()))
}

//! Reading a tensor's elements where they lie.

use bytemuck::Pod;
use ndarray::{ArrayView, IntoDimension};
use tensorscope_base::{Element, Result, ensure, with_element};
use tensorscope_core::Tensor;

/// The elements of a constant, or of an input that its operator does not take as a view. Both are
/// contiguous. The caller knows the dtype.
pub fn elements<T: Pod>(tensor: &Tensor) -> &[T] {
    tensor.as_slice().expect("it is contiguous")
}

/// [`elements`] of an input whose dtype has yet to be checked.
pub fn checked_elements<T: Element>(input: &Tensor) -> Result<&[T]> {
    ensure!(input.dtype() == T::DTYPE, "{input} must be {}", T::DTYPE);
    Ok(elements(input))
}

/// [`checked_elements`] in a shape of the caller's, which has as many.
pub fn checked_elements_as<T: Element, S: IntoDimension>(
    input: &Tensor,
    shape: S,
) -> Result<ArrayView<'_, T, S::Dim>> {
    Ok(ArrayView::from_shape(shape, checked_elements(input)?).expect("its shape was checked"))
}

/// The element of any dtype at an offset from the start of the storage.
#[inline]
pub fn float_at(tensor: &Tensor, offset: usize) -> f64 {
    with_element!(tensor.dtype(), T => tensor.data::<T>()[offset].cast())
}

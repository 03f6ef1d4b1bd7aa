//! Copies, casts and fills.

#[cfg(test)]
mod tests;

use std::borrow::Cow;

use tensorscope_base::{DType, Element, Result, Scalar, with_element};
use tensorscope_core::{Context, Layout, Tensor};
use tensorscope_kernels::movement::convert;

use crate::complex::check_cast;
use crate::elementwise::driver::{
    Computation, ElementwiseJob, JobInput, KernelCost, SMALL, is_clobbered,
};
use crate::views::without_extra_axes;

/// A new row-major tensor with the same elements.
pub fn copy(ctx: &Context, tensor: &Tensor) -> Result<Tensor> {
    astype(ctx, tensor, tensor.dtype())
}

/// A new row-major tensor of `dtype`. Integers wrap, and floats saturate on their way to integers.
pub fn astype(ctx: &Context, tensor: &Tensor, dtype: DType) -> Result<Tensor> {
    check_cast(tensor.dtype(), dtype)?;
    let len = tensor.size();
    if len > SMALL || !tensor.is_contiguous() {
        let input = [JobInput::tensor(tensor, dtype)];
        // SAFETY: the input has the result's shape, and is read as the dtype that is produced.
        return unsafe { copying(&input, dtype).collect(ctx, dtype, tensor.shape()) };
    }
    let mut result = ctx.uninit(dtype, tensor.shape())?;
    let target = result.fresh_bytes().as_mut_ptr();
    // SAFETY: both tensors are `len` contiguous elements, and the result is new.
    unsafe { convert(ctx.isa(), tensor.dtype(), tensor.as_ptr(), dtype, target, len) };
    Ok(result)
}

/// The tensor itself if it is row-major and of `dtype`, and otherwise a copy that is.
pub fn contiguous(ctx: &Context, tensor: &Tensor, dtype: DType) -> Result<Tensor> {
    if tensor.dtype() == dtype && tensor.is_contiguous() {
        Ok(tensor.clone())
    } else {
        astype(ctx, tensor, dtype)
    }
}

/// The tensor itself if it has this dtype, and otherwise a converted copy.
pub(crate) fn converted(ctx: &Context, tensor: &Tensor, dtype: DType) -> Result<Tensor> {
    if tensor.dtype() == dtype { Ok(tensor.clone()) } else { astype(ctx, tensor, dtype) }
}

/// NumPy's `target[...] = source`: broadcasts and converts. The two may overlap in any way.
pub fn assign(ctx: &Context, target: &Tensor, source: &Tensor) -> Result<()> {
    target.write_ptr(ctx)?;
    check_cast(source.dtype(), target.dtype())?;
    let source = without_extra_axes(source, target.rank())?;
    source.layout().broadcast_to(target.shape())?;
    let source = apart_from(ctx, &source, target)?;
    // What still starts where the target does is the target itself.
    if source.as_ptr() == target.as_ptr() && source.dtype() == target.dtype() {
        return Ok(());
    }
    // SAFETY: the source broadcasts to the target, is not clobbered by it, and is read as its
    // dtype.
    unsafe {
        copying(&[JobInput::tensor(&source, target.dtype())], target.dtype()).write(ctx, target)
    }
}

/// Sets every element. Like NumPy, it refuses an integer that an integer dtype cannot hold.
pub fn fill(ctx: &Context, target: &Tensor, value: Scalar) -> Result<()> {
    let dtype = target.dtype();
    value.check_fits(dtype)?;
    // SAFETY: a single value on this stack broadcasts to any shape, and has the target's dtype.
    unsafe { copying(&[JobInput::value(&encode(value, dtype), dtype)], dtype).write(ctx, target) }
}

fn copying<'a>(input: &'a [JobInput<'a>; 1], dtype: DType) -> ElementwiseJob<'a> {
    ElementwiseJob {
        work: Computation::Copy,
        inputs: input,
        produces: dtype,
        cost: KernelCost::Light,
    }
}

/// `input`, or a copy of it if writing `target` could change it before it is read.
pub(crate) fn apart_from<'a>(
    ctx: &Context,
    input: &'a Tensor,
    target: &Tensor,
) -> Result<Cow<'a, Tensor>> {
    if !is_clobbered(input, target) {
        return Ok(Cow::Borrowed(input));
    }
    // The repeats of a broadcast view need not be copied.
    let axes =
        input.layout().axes().map(|(len, stride)| (if stride == 0 { 1 } else { len }, stride));
    let distinct = input.with_layout(Layout::from_axes(axes, input.offset()))?;
    Ok(Cow::Owned(copy(ctx, &distinct)?))
}

/// Room for an element of any dtype, at its start.
pub(crate) type ElementBytes = [u64; 2];

/// `value` as an element of `dtype`.
#[inline]
pub(crate) fn encode(value: Scalar, dtype: DType) -> ElementBytes {
    let mut words = [0; 2];
    with_element!(dtype, T => bytemuck::cast_slice_mut(&mut words)[0] = T::from_scalar(value));
    words
}

//! `matmul` and `vecdot`: products that broadcast over their other axes.

use smallvec::SmallVec;
use tensorscope_base::{DType, Result, ensure, error};
use tensorscope_core::{Context, Dims, Layout, Tensor, shape};
use tensorscope_kernels::gemm::pieces;

use super::columns;
use crate::complex::conjugate;
use crate::movement::assign;
use crate::product::{Origin, Product, ProductAxis};
use crate::views::transpose;

/// The rows of a symmetric product that are computed at a time.
const BAND: usize = 144;

/// The matrix product over the last two axes, as `numpy.matmul`. A vector counts as a row on the
/// left and as a column on the right.
pub fn matmul(ctx: &Context, left: &Tensor, right: &Tensor) -> Result<Tensor> {
    let dtype = result_dtype(left, right);
    let is_symmetric = left.rank() == 2
        && (left.as_ptr(), left.dtype()) == (right.as_ptr(), right.dtype())
        && left.layout().axes().rev().eq(right.layout().axes());
    // With a small side or depth, copying the bands would cost more than it saves.
    match is_symmetric && left.shape().iter().all(|&len| len >= 2 * BAND) {
        true => by_own_transpose(ctx, left, right, dtype),
        false => matmul_as(ctx, left, right, dtype),
    }
}

/// Computes each band of rows from the diagonal on, and mirrors it.
fn by_own_transpose(ctx: &Context, left: &Tensor, right: &Tensor, dtype: DType) -> Result<Tensor> {
    let (ctx, side) = (&ctx.for_temporaries(), left.shape()[0]);
    let result = ctx.uninit(dtype, &[side, side])?;
    for rows in pieces(side, BAND) {
        let (first, rest) = (rows.start, side - rows.start);
        let band = matmul_as(
            ctx,
            &left.narrow(0, first, rows.len())?,
            &right.narrow(1, first, rest)?,
            dtype,
        )?;
        let place = result.narrow(0, first, rows.len())?.narrow(1, first, rest)?;
        assign(ctx, &place, &band)?;
        assign(
            ctx,
            &result.narrow(1, first, rows.len())?.narrow(0, first, rest)?,
            &transpose(&band)?,
        )?;
    }
    Ok(result)
}

/// [`matmul`], summed for and rounded to `dtype`.
pub fn matmul_as(ctx: &Context, left: &Tensor, right: &Tensor, dtype: DType) -> Result<Tensor> {
    let shape = matmul_shape(left.shape(), right.shape())?;
    // SAFETY: the axes come from the tensors' own layouts, whose depths are equal.
    unsafe {
        product([left.into(), right.into()], dtype, left.layout(), right.layout())
            .compute(ctx, &shape)
    }
}

/// The bytes that [`matmul_as`] is charged beyond its result, for operands of these dtypes and
/// layouts.
pub fn matmul_scratch(
    ctx: &Context,
    [left, right]: [(DType, &Layout); 2],
    dtype: DType,
) -> Result<u64> {
    let shape = matmul_shape(&left.1.shape, &right.1.shape)?;
    if shape::byte_size(dtype, &shape)? == 0 || left.1.size() == 0 {
        return Ok(0);
    }
    Ok(product([left.0, right.0].map(Origin::unknown), dtype, left.1, right.1).scratch_bytes(ctx))
}

/// The shape of a [`matmul`].
pub fn matmul_shape(a: &[usize], b: &[usize]) -> Result<Dims> {
    ensure!(!a.is_empty() && !b.is_empty(), "{a:?} by {b:?}: each needs an axis; use multiply");
    let (left_batch, right_batch) = (a.len().saturating_sub(2), b.len().saturating_sub(2));
    let (left_depth, right_depth) = (a[a.len() - 1], b[right_batch]);
    ensure!(left_depth == right_depth, "{a:?} by {b:?}: {left_depth} != {right_depth}");
    let mut shape = shape::broadcast(&a[..left_batch], &b[..right_batch])
        .map_err(|error| error!("{a:?} by {b:?}: {error}"))?;
    shape.extend(a[left_batch..a.len() - 1].iter().chain(&b[right_batch + 1..]).copied());
    Ok(shape)
}

/// Pairs the axes of layouts that [`matmul_shape`] accepts.
fn product(origins: [Origin; 2], dtype: DType, a: &Layout, b: &Layout) -> Product<'static> {
    let (mut left_axes, mut right_axes) = (a.axes(), b.axes());
    let cols = if b.shape.len() > 1 { right_axes.next_back() } else { None };
    let depth = ProductAxis::new(left_axes.next_back(), right_axes.next_back());
    let (rows, cols) =
        (ProductAxis::new(left_axes.next_back(), None), ProductAxis::new(None, cols));
    Product::strided(origins, dtype, broadcast_axes(left_axes, right_axes), [rows, depth, cols])
}

/// The dot product along one axis of each operand, as `numpy.vecdot`, which conjugates the left.
pub fn vecdot(ctx: &Context, left: &Tensor, right: &Tensor, axis: i64) -> Result<Tensor> {
    let left = if left.dtype().is_complex() { &conjugate(ctx, left)? } else { left };
    let (a, b) = (left.shape(), right.shape());
    let split = |tensor: &Tensor| -> Result<_> {
        let (axis, mut rest) = (shape::axis(axis, tensor.rank())?, tensor.layout().clone());
        Ok(((rest.shape.remove(axis), rest.strides.remove(axis)), rest))
    };
    let ((left_depth, left_rest), (right_depth, right_rest)) = (split(left)?, split(right)?);
    ensure!(left_depth.0 == right_depth.0, "{a:?} by {b:?}: {} != {}", left_depth.0, right_depth.0);
    let shape = shape::broadcast(&left_rest.shape, &right_rest.shape)
        .map_err(|error| error!("{a:?} by {b:?}: {error}"))?;

    let batch = broadcast_axes(left_rest.axes(), right_rest.axes());
    let depth = ProductAxis::new(Some(left_depth), Some(right_depth));
    let product = Product::strided(
        [left.into(), right.into()],
        result_dtype(left, right),
        batch,
        [ProductAxis::UNIT, depth, ProductAxis::UNIT],
    );
    if columns::suits(&product) {
        return columns::compute(ctx, &product, [left, right], &shape);
    }
    // SAFETY: the batch and the depth are each tensor's own axes, and the depths are equal.
    unsafe { product.compute(ctx, &shape) }
}

/// ml_dtypes defines neither function for `bfloat16`, so NumPy takes the `float32` one.
fn result_dtype(left: &Tensor, right: &Tensor) -> DType {
    match left.dtype().promote(right.dtype()) {
        DType::BFloat16 => DType::Float32,
        dtype => dtype,
    }
}

/// Pairs the axes of two shapes that broadcast, from the back.
fn broadcast_axes<I>(mut left: I, mut right: I) -> SmallVec<[ProductAxis; 4]>
where
    I: DoubleEndedIterator<Item = (usize, isize)> + ExactSizeIterator,
{
    let rank = left.len().max(right.len());
    let mut axes: SmallVec<_> =
        (0..rank).map(|_| ProductAxis::new(left.next_back(), right.next_back())).collect();
    axes.reverse();
    axes
}

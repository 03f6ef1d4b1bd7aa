//! The ordering ops work on rows: they move an axis to the end, and afterwards move it back.

use tensorscope_base::{DType, Result, with_width};
use tensorscope_core::{Context, Layout, Tensor};
use tensorscope_kernels::order::KeyCodec;

use crate::movement::{astype, contiguous};

/// Evaluates an expression with a type alias bound to a codec's key type.
macro_rules! with_key {
    ($codec:expr, $alias:ident => $body:expr) => {
        if $codec.key_dtype() == tensorscope_base::DType::Int64 {
            type $alias = i64;
            $body
        } else {
            type $alias = i32;
            $body
        }
    };
}
pub(super) use with_key;

/// The elements in a task that spends several nanoseconds on each.
pub(super) const TASK_ELEMENTS: usize = 1 << 14;

/// The elements in a task of whole rows of `len`, which is not zero.
pub(super) fn task_len(len: usize) -> usize {
    TASK_ELEMENTS.next_multiple_of(len)
}

/// A view whose last axis is `axis`.
pub(super) fn to_last(x: &Tensor, axis: usize) -> Result<Tensor> {
    let mut layout = x.layout().clone();
    layout.shape[axis..].rotate_left(1);
    layout.strides[axis..].rotate_left(1);
    x.with_layout(layout)
}

/// Undoes [`to_last`], giving a row-major tensor of `dtype`.
pub(super) fn from_last(ctx: &Context, rows: &Tensor, axis: usize, dtype: DType) -> Result<Tensor> {
    let mut layout = rows.layout().clone();
    layout.shape[axis..].rotate_right(1);
    layout.strides[axis..].rotate_right(1);
    contiguous(ctx, &rows.with_layout(layout)?, dtype)
}

/// Where each row starts, and the stride within one.
pub(super) fn row_starts(rows: &Tensor) -> (Layout, isize) {
    let last = rows.rank() - 1;
    (Layout::from_axes(rows.layout().axes().take(last), rows.offset()), rows.strides()[last])
}

/// A row-major copy for the codec to encode. No other thread can write to it, so the sort's
/// invariants hold whatever happens to `x`.
pub(super) fn private_bits(ctx: &Context, x: &Tensor, codec: KeyCodec) -> Result<Tensor> {
    astype(ctx, &x.clone().reinterpret(codec.bits_dtype()), codec.key_dtype())
}

/// From each row, the elements at the same row of `indices`, which are row-major and in range.
pub(super) fn take_from_rows(ctx: &Context, rows: &Tensor, indices: &Tensor) -> Result<Tensor> {
    let mut taken = ctx.uninit(rows.dtype(), indices.shape())?;
    let (starts, stride) = row_starts(rows);
    let per_row = indices.shape()[starts.shape.len()];
    let indices: &[i64] = indices.as_slice().expect("the indices are row-major");
    with_width!(rows.dtype(), T => {
        let source = rows.data::<T>();
        ctx.for_each_chunk(taken.fresh::<T>(), TASK_ELEMENTS, |first, chunk| {
            let mut pairs = chunk.iter_mut().zip(&indices[first..]).peekable();
            let mut len = per_row - first % per_row;
            for start in starts.offsets_from(first / per_row) {
                for (slot, &index) in pairs.by_ref().take(len) {
                    *slot = source[start.wrapping_add_signed(index as isize * stride)];
                }
                if pairs.peek().is_none() {
                    break;
                }
                len = per_row;
            }
        })
    })?;
    Ok(taken)
}

//! Positions in a vector. Each picks one element, so a table of offsets would cost more than the
//! elements do: they are checked and used in one pass.

use std::iter::zip;

use bytemuck::Pod;
use tensorscope_base::{DType, Result, with_width};
use tensorscope_core::{Context, SharedSlice, Tensor, shape};

use super::selection::CHUNK;

pub(super) fn suits(x: &Tensor, positions: &Tensor) -> bool {
    let is_signed_word = matches!(positions.dtype(), DType::Int32 | DType::Int64);
    x.rank() == 1 && x.is_contiguous() && is_signed_word && positions.is_contiguous()
}

pub(super) fn gather(ctx: &Context, x: &Tensor, positions: &Tensor) -> Result<Tensor> {
    let mut result = ctx.uninit(x.dtype(), positions.shape())?;
    with_width!(x.dtype(), T => match positions.dtype() {
        DType::Int32 => fill::<T, i32>(ctx, elements(x), elements(positions), result.fresh()),
        _ => fill::<T, i64>(ctx, elements(x), elements(positions), result.fresh()),
    })?;
    Ok(result)
}

fn elements<T: Pod>(tensor: &Tensor) -> &[T] {
    tensor.as_slice().expect("it is contiguous")
}

fn fill<T: Pod + Send + Sync, P: Pod + Sync + Into<i64>>(
    ctx: &Context,
    values: &[T],
    positions: &[P],
    result: &mut [T],
) -> Result<()> {
    let result = SharedSlice::new(result);
    ctx.pool().try_run(positions.len().div_ceil(CHUNK), |task| {
        let range = task * CHUNK..positions.len().min((task + 1) * CHUNK);
        // SAFETY: each task has a range of its own.
        for (slot, position) in zip(unsafe { result.slice(range.clone()) }, &positions[range]) {
            // SAFETY: it is a reference. One read only, since another thread may be writing.
            let position = unsafe { std::ptr::read_volatile(position) };
            *slot = values[shape::index(position.into(), 0, values.len())?];
        }
        Ok(())
    })
}

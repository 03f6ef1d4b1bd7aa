//! Positions in a vector. Each picks one element, so a table of offsets would cost more than the
//! elements do: they are checked and used in one pass.

use std::iter::zip;

use bytemuck::Pod;
use tensorscope_base::{DType, Result, with_width};
use tensorscope_core::{Context, SharedSlice, Tensor, shape};

use super::selection::CHUNK;
use crate::transfer;

/// The positions that are read at a time, on the stack.
const STAGE: usize = 1024;

/// Whether one tensor of positions picks from a tensor of this rank without a table of offsets.
pub fn is_lookup(rank: usize, positions: DType) -> bool {
    rank == 1 && matches!(positions, DType::Int32 | DType::Int64)
}

pub(super) fn gather(ctx: &Context, x: &Tensor, positions: &Tensor) -> Result<Tensor> {
    let mut result = ctx.uninit(x.dtype(), positions.shape())?;
    with_width!(x.dtype(), T => fill::<T>(ctx, x, positions, result.fresh()))?;
    Ok(result)
}

fn fill<T: Pod + Send + Sync>(
    ctx: &Context,
    x: &Tensor,
    positions: &Tensor,
    result: &mut [T],
) -> Result<()> {
    let (isa, result) = (ctx.isa(), SharedSlice::new(result));
    ctx.run(positions.size().div_ceil(CHUNK), |task| {
        let range = task * CHUNK..positions.size().min((task + 1) * CHUNK);
        let (first, len, stride) = (x.as_ptr().cast::<T>(), x.size(), x.strides()[0]);
        let mut stage = [0i64; STAGE];
        // SAFETY: each task has a range of its own.
        let pieces = unsafe { result.slice(range.clone()) }.chunks_mut(STAGE);
        for (start, slots) in zip(range.step_by(STAGE), pieces) {
            let stage = &mut stage[..slots.len()];
            transfer::read(isa, positions, start, stage);
            for (slot, &position) in zip(slots, &*stage) {
                let index = shape::index(position, 0, len)?;
                // SAFETY: the index was checked, in a copy that no other thread can change.
                *slot = unsafe { *first.offset(index as isize * stride) };
            }
        }
        Ok(())
    })
}

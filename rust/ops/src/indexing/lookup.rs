//! Positions that each pick one element. A table of offsets would cost more than the elements do,
//! so they are checked and used in one pass.

use std::iter::zip;

use bytemuck::Pod;
use tensorscope_base::{DType, Result, with_width};
use tensorscope_core::{Context, Layout, Tensor, shape};

use super::selection::CHUNK;
use crate::transfer;

/// The positions that are read at a time, on the stack.
const STAGE: usize = 1024;

/// Whether one tensor of positions picks from a tensor of this rank without a table of offsets.
pub fn is_lookup(rank: usize, positions: DType) -> bool {
    rank == 1 && matches!(positions, DType::Int32 | DType::Int64)
}

/// The elements of a vector, in the shape of the positions.
pub(super) fn from_vector(ctx: &Context, x: &Tensor, positions: &Tensor) -> Result<Tensor> {
    let line_starts = Layout::from_axes(positions.shape().iter().map(|&len| (len, 0)), x.offset());
    gather(ctx, x, 0, positions, &line_starts)
}

/// For each position, the element of `x` that has it as its index along `axis`, and the position's
/// own other indices. So the positions must have the rank of `x`, and be no longer on other axes.
pub fn look_up_along(ctx: &Context, x: &Tensor, positions: &Tensor, axis: usize) -> Result<Tensor> {
    let mut line_starts = Layout { shape: positions.shape().into(), ..x.layout().clone() };
    assert_eq!(positions.rank(), x.rank());
    line_starts.strides[axis] = 0;
    gather(ctx, x, axis, positions, &line_starts)
}

/// `line_starts` has where in `x` each position counts from.
fn gather(
    ctx: &Context,
    x: &Tensor,
    axis: usize,
    positions: &Tensor,
    line_starts: &Layout,
) -> Result<Tensor> {
    let mut result = ctx.uninit(x.dtype(), positions.shape())?;
    with_width!(x.dtype(), T => fill::<T>(ctx, (x, axis), positions, line_starts, result.fresh()))?;
    Ok(result)
}

fn fill<T: Pod + Send + Sync>(
    ctx: &Context,
    (x, axis): (&Tensor, usize),
    positions: &Tensor,
    line_starts: &Layout,
    result: &mut [T],
) -> Result<()> {
    let (runs, (run_len, step)) = line_starts.split_last_run();
    ctx.try_for_each_chunk(result, CHUNK, |start, chunk| {
        let (data, len, stride) = (x.data::<T>(), x.shape()[axis], x.strides()[axis]);
        let (mut runs, mut stage) = (runs.offsets_from(start / run_len), [0i64; STAGE]);
        let (mut run, mut column) = (runs.next().expect("the chunk is not empty"), start % run_len);
        for (first, mut slots) in zip((start..).step_by(STAGE), chunk.chunks_mut(STAGE)) {
            // No other thread can change this copy once it is checked.
            let mut indices = &mut stage[..slots.len()];
            transfer::read(ctx.isa(), positions, first, indices);
            resolve(indices, axis, len)?;
            while !slots.is_empty() {
                if column == run_len {
                    (run, column) = (runs.next().expect("each position has a line"), 0);
                }
                let count = slots.len().min(run_len - column);
                let (these_slots, these_indices);
                (these_slots, slots) = slots.split_at_mut(count);
                (these_indices, indices) = indices.split_at_mut(count);
                let mut line_start = run.wrapping_add_signed(column as isize * step);
                for (slot, index) in zip(these_slots, these_indices) {
                    *slot = data[line_start.wrapping_add_signed(*index as isize * stride)];
                    line_start = line_start.wrapping_add_signed(step);
                }
                column += count;
            }
        }
        Ok(())
    })
}

/// Checks positions along an axis, and makes those that count from its end count from its start.
pub(super) fn resolve(positions: &mut [i64], axis: usize, len: usize) -> Result<()> {
    // The sign bit is set by a position that is negative or too large. This loop vectorises.
    let signs =
        positions.iter().fold(0, |signs, &it| signs | it | (len as i64 - 1).wrapping_sub(it));
    for position in positions.iter_mut().take_while(|_| signs < 0) {
        *position = shape::index(*position, axis, len)? as i64;
    }
    Ok(())
}

//! The greatest or least few elements along an axis.

use std::ops::Range;

use bytemuck::cast_slice_mut;
use tensorscope_base::{DType, Isa, Progress, Result, ensure};
use tensorscope_core::memory::footprint;
use tensorscope_core::{Context, Dims, Layout, SharedSlice, Storage, Tensor, shape};
use tensorscope_kernels::order::{Candidate, KeyCodec, Order, Shortlist, SortKey, sort_scalars};

use super::rows::{from_last, row_starts, take_from_rows, to_last, with_key};
use super::sort::argsort_rows;
use crate::movement::copy;
use crate::reduce::share;
use crate::reduce::stage::{BLOCK_BYTES, ConversionStage, Rectangle};

/// The fewest elements that are worth a task.
const TASK_ELEMENTS: usize = 1 << 16;
/// Up to this `k`, or this fraction of the row, a shortlist beats selecting from the whole row.
const SMALL_K: usize = 16;
const SMALL_FRACTION: usize = 32;

/// The values and `int64` indices of the `k` greatest elements along an axis, or of the `k` least,
/// best first. NaN is greater than any number, and ties go to the lowest index.
pub fn top_k(ctx: &Context, x: &Tensor, k: i64, axis: i64, largest: bool) -> Result<[Tensor; 2]> {
    let axis = shape::axis(axis, x.rank())?;
    let len = x.shape()[axis];
    ensure!((0..=len as i64).contains(&k), "k is {k}, but axis {axis} of {x} has {len} elements");
    let (rows, k) = (to_last(x, axis)?, k as usize);
    let order = if largest { Order::NanThenDescending } else { Order::Ascending };
    let indices = if uses_shortlist(k, len) && !x.dtype().is_complex() {
        shortlist_rows(ctx, &rows, k, order)?
    } else {
        copy(ctx, &argsort_rows(ctx, &rows, order, k)?.narrow(x.rank() - 1, 0, k)?)?
    };
    let values = take_from_rows(ctx, &rows, &indices)?;
    Ok([from_last(ctx, &values, axis, x.dtype())?, from_last(ctx, &indices, axis, DType::Int64)?])
}

/// No less than what [`top_k`] charges at once beyond its two results.
pub fn top_k_overhead(ctx: &Context, dtype: DType, shape: &[usize], k: usize, axis: usize) -> u64 {
    let (len, size) = (shape[axis], shape.iter().product::<usize>());
    let bytes = |count: usize, dtype: DType| {
        u128::from(Storage::charge_for(count.saturating_mul(dtype.size())))
    };
    let kept = size / len.max(1) * k;
    let (values, indices) = (bytes(kept, dtype), bytes(kept, DType::Int64));
    let search = if uses_shortlist(k, len) {
        let slots = Shortlist::slots_for(k).saturating_mul(size_of::<Candidate>());
        let participants = ctx
            .pool()
            .participants(size.max((size / len.max(1)).saturating_mul(64)).div_ceil(TASK_ELEMENTS));
        indices + footprint(slots.saturating_mul(participants)) as u128
    } else {
        let keys = KeyCodec::new(dtype, Order::Ascending).key_dtype();
        bytes(size, DType::Int64) + bytes(size, keys).max(indices)
    };
    let is_moved = k > 1 && shape[axis + 1..].iter().any(|&len| len > 1);
    let copies = if is_moved { values + indices } else { 0 };
    search.saturating_sub(values + indices).max(copies).try_into().unwrap_or(u64::MAX)
}

fn uses_shortlist(k: usize, len: usize) -> bool {
    k <= SMALL_K.max(len / SMALL_FRACTION)
}

/// The indices of each row's first `k` elements in `order`. The scratch grows with `k` alone.
fn shortlist_rows(ctx: &Context, rows: &Tensor, k: usize, order: Order) -> Result<Tensor> {
    let mut shape = Dims::from_slice(rows.shape());
    let len = std::mem::replace(&mut shape[rows.rank() - 1], k);
    let mut indices = ctx.uninit(DType::Int64, &shape)?;
    if indices.size() > 0 {
        let (codec, (starts, stride)) = (KeyCodec::new(rows.dtype(), order), row_starts(rows));
        let bits = rows.clone().reinterpret(codec.bits_dtype());
        let search = TopKSearch { bits, codec, starts, stride, len, k, isa: ctx.isa() };
        let parts = ctx.pool().participants(len / (2 * TASK_ELEMENTS).max(SMALL_FRACTION * k));
        if search.starts.size() < parts {
            search.split_rows(ctx, parts, indices.fresh())?;
        } else {
            search.whole_rows(ctx, indices.fresh())?;
        }
    }
    Ok(indices)
}

struct TopKSearch {
    bits: Tensor,
    codec: KeyCodec,
    starts: Layout,
    stride: isize,
    len: usize,
    k: usize,
    isa: Isa,
}

impl TopKSearch {
    /// Gives each task some rows.
    fn whole_rows(&self, ctx: &Context, indices: &mut [i64]) -> Result<()> {
        let (k, rows, slots) = (self.k, self.starts.size(), Shortlist::slots_for(self.k));
        // However short a row is, it costs about as much as this many elements.
        let tasks = rows.div_ceil(TASK_ELEMENTS.div_ceil(self.len.max(64)));
        let mut scratch = ctx.scratch(slots.saturating_mul(ctx.pool().participants(tasks)))?;
        let indices = SharedSlice::new(indices);
        ctx.run_with(tasks, &mut scratch, slots, |task, slots| {
            let (mine, mut stage) = (share(rows, task, tasks), ConversionStage::new(self.isa));
            let progress = ctx.progress();
            // SAFETY: the tasks' shares do not overlap.
            let indices = unsafe { indices.slice(mine.start * k..mine.end * k) };
            for (row, start) in
                indices.chunks_exact_mut(k).zip(self.starts.offsets_from(mine.start))
            {
                self.shortlist(start, 0..self.len, slots, &mut stage, &progress)?;
                write_indices(slots, row, &progress)?;
            }
            Ok(())
        })
    }

    /// Gives each task a part of a row, and then picks from the best of every part.
    fn split_rows(&self, ctx: &Context, parts: usize, indices: &mut [i64]) -> Result<()> {
        let (k, slots) = (self.k, Shortlist::slots_for(self.k));
        let mut scratch = ctx.scratch(slots.saturating_mul(parts))?;
        let progress = ctx.progress();
        for (row, start) in indices.chunks_exact_mut(k).zip(self.starts.offsets()) {
            ctx.try_for_each_chunk(&mut scratch, slots, |first, mine| {
                let part = share(self.len, first / slots, parts);
                self.shortlist(
                    start,
                    part,
                    mine,
                    &mut ConversionStage::new(self.isa),
                    &ctx.progress(),
                )
            })?;
            for part in 1..parts {
                for step in progress.steps(k) {
                    let Range { start, end } = step?;
                    scratch.copy_within(part * slots + start..part * slots + end, part * k + start);
                }
            }
            sort_scalars(&mut scratch[..parts * k], &progress)?;
            write_indices(&scratch, row, &progress)?;
        }
        Ok(())
    }

    /// Leaves in the first slots the best `k` of a part of a row, which has at least that many.
    fn shortlist(
        &self,
        start: usize,
        part: Range<usize>,
        slots: &mut [Candidate],
        stage: &mut ConversionStage,
        progress: &Progress,
    ) -> Result<()> {
        let mut list = Shortlist::new(slots, self.k, progress);
        with_key!(self.codec, K => {
            // Of rising data every element would get in, but for a bar that its end has set.
            if part.len() >= 8 * self.k.max(SMALL_K) {
                let mut worst = K::MIN;
                self.for_each_block::<K>(start, part.end - self.k..part.end, stage, |keys, _| {
                    worst = keys.iter().copied().fold(worst, K::max);
                    progress.advance(keys.len())
                })?;
                list.refuse_above(worst);
            }
            self.for_each_block::<K>(start, part, stage, |keys, first| list.offer(self.isa, keys, first))
        })?;
        list.finish()
    }

    /// Shows `visit` the keys of a part of a row, each block with the index of its first.
    fn for_each_block<K: SortKey>(
        &self,
        start: usize,
        part: Range<usize>,
        stage: &mut ConversionStage,
        mut visit: impl FnMut(&[K], usize) -> Result<()>,
    ) -> Result<()> {
        let block_len = BLOCK_BYTES / size_of::<K>();
        for first in part.clone().step_by(block_len) {
            let offset = start.wrapping_add_signed(first as isize * self.stride);
            let run = Rectangle::run(offset, block_len.min(part.end - first), self.stride);
            let keys: &mut [K] = cast_slice_mut(stage.read(&self.bits, run, &[K::DTYPE]));
            self.codec.encode(self.isa, keys);
            visit(keys, first)?;
        }
        Ok(())
    }
}

fn write_indices(best: &[Candidate], indices: &mut [i64], progress: &Progress) -> Result<()> {
    for step in progress.steps(indices.len()) {
        step?.for_each(|place| indices[place] = best[place].index() as i64);
    }
    Ok(())
}

//! Stable sorts along an axis.

use std::cmp::Reverse;
use std::mem;

use smallvec::{SmallVec, smallvec};
use tensorscope_base::{DType, Isa, Progress, Result};
use tensorscope_core::{Context, Tensor, shape};
use tensorscope_kernels::order::{self as kernels, KeyCodec, Order, Packing, SHORT_ROW, SortKey};

use super::complex;
use super::rows::{from_last, private_bits, take_from_rows, task_len, to_last, with_key};
use crate::views::flatten;

/// From this length on, one row is worth several threads.
const PARALLEL_LEN: usize = 1 << 16;
/// The most pieces that one row is cut into.
const MAX_PIECES: usize = 64;

/// Sorts along an axis. Equal elements keep their order, and NaN is last in either direction.
pub fn sort(ctx: &Context, x: &Tensor, axis: i64, descending: bool) -> Result<Tensor> {
    let axis = shape::axis(axis, x.rank())?;
    if x.dtype().is_complex() {
        let rows = to_last(x, axis)?;
        let indices = complex::argsort(ctx, &rows, order(descending))?;
        return from_last(ctx, &take_from_rows(ctx, &rows, &indices)?, axis, x.dtype());
    }
    let codec = KeyCodec::new(x.dtype(), order(descending)).with_signed_zeros();
    let mut rows = private_bits(ctx, &to_last(x, axis)?, codec)?;
    if x.size() > 0 {
        let (len, is_float) = (x.shape()[axis], x.dtype().is_float());
        with_key!(codec, K => sort_rows::<K>(ctx, codec, is_float, rows.fresh(), len))?;
    }
    Ok(from_last(ctx, &rows, axis, codec.bits_dtype())?.reinterpret(x.dtype()))
}

/// The `int64` indices that [`sort`] puts in each place. As in NumPy, rank 0 counts as one element.
pub fn argsort(ctx: &Context, x: &Tensor, axis: i64, descending: bool) -> Result<Tensor> {
    let x = if x.rank() == 0 { &flatten(ctx, x)? } else { x };
    let axis = shape::axis(axis, x.rank())?;
    let indices = argsort_rows(ctx, &to_last(x, axis)?, order(descending), x.shape()[axis])?;
    from_last(ctx, &indices, axis, DType::Int64)
}

/// The row-major indices that sort each row, of which only the first `wanted` mean anything.
pub(super) fn argsort_rows(
    ctx: &Context,
    rows: &Tensor,
    order: Order,
    wanted: usize,
) -> Result<Tensor> {
    if rows.dtype().is_complex() {
        return complex::argsort(ctx, rows, order);
    }
    let mut indices = ctx.uninit(DType::Int64, rows.shape())?;
    if rows.size() > 0 {
        let (codec, len) = (KeyCodec::new(rows.dtype(), order), rows.shape()[rows.rank() - 1]);
        let mut keys = private_bits(ctx, rows, codec)?;
        with_key!(codec, K => rank_rows::<K>(ctx, codec, keys.fresh(), indices.fresh(), [wanted, len]))?;
    }
    Ok(indices)
}

fn order(descending: bool) -> Order {
    if descending { Order::Descending } else { Order::Ascending }
}

fn sort_rows<K: SortKey>(
    ctx: &Context,
    codec: KeyCodec,
    is_float: bool,
    rows: &mut [K],
    len: usize,
) -> Result<()> {
    ctx.try_for_each_chunk(rows, task_len(len), |_, rows| {
        in_parallel(ctx, rows, |isa, keys| codec.encode(isa, keys))?;
        let progress = ctx.progress();
        let mixed_zeros = is_float && kernels::has_both_zeros(ctx.isa(), rows, &progress)?;
        if len <= SHORT_ROW && rows.len() >= 8 * len && !mixed_zeros {
            kernels::sort_short_rows(ctx.isa(), rows, len);
        } else {
            for row in rows.chunks_exact_mut(len) {
                let zeros = if mixed_zeros { kernels::set_aside_zeros(row, &progress)? } else { 0 };
                sort_keys(ctx, &mut row[..len - zeros], &progress)?;
                kernels::restore_zeros(row, zeros, &progress)?;
            }
        }
        in_parallel(ctx, rows, |isa, keys| codec.decode(isa, keys))
    })
}

fn rank_rows<K: SortKey>(
    ctx: &Context,
    codec: KeyCodec,
    keys: &mut [K],
    indices: &mut [i64],
    [wanted, len]: [usize; 2],
) -> Result<()> {
    in_parallel(ctx, keys, |isa, keys| codec.encode(isa, keys))?;
    ctx.try_for_each_chunk(indices, task_len(len), |start, rows| {
        let progress = ctx.progress();
        for (row, keys) in rows.chunks_exact_mut(len).zip(keys[start..].chunks_exact(len)) {
            if kernels::argsort_quickly(ctx.isa(), keys, row, &progress)? {
                continue;
            }
            let packing = Packing::pack(ctx.isa(), keys, row, &progress)?;
            let front = if wanted < len {
                packing.bring_forward(ctx.isa(), row, wanted, &progress)?
            } else {
                len
            };
            sort_keys(ctx, &mut row[..front], &progress)?;
            packing.unpack(ctx.isa(), keys, &mut row[..front], &progress)?;
        }
        Ok(())
    })
}

/// Applies a cheap function to every key.
pub(super) fn in_parallel<K: SortKey>(
    ctx: &Context,
    keys: &mut [K],
    work: impl Fn(Isa, &mut [K]) + Sync,
) -> Result<()> {
    ctx.for_each_chunk(keys, 1 << 17, |_, keys| work(ctx.isa(), keys))
}

fn sort_keys<K: SortKey>(ctx: &Context, keys: &mut [K], progress: &Progress) -> Result<()> {
    if keys.len() > SHORT_ROW && kernels::is_ascending(ctx.isa(), keys, progress)? {
        Ok(())
    } else if keys.len() >= PARALLEL_LEN && ctx.pool().threads() > 1 {
        sort_in_pieces(ctx, keys)
    } else {
        kernels::sort(ctx.isa(), keys, progress)
    }
}

/// Does the first levels of a quicksort, each level's partitions side by side, until there are
/// enough pieces to keep every thread busy.
#[inline(never)]
fn sort_in_pieces<K: SortKey>(ctx: &Context, keys: &mut [K]) -> Result<()> {
    let wanted = (4 * ctx.pool().threads()).min(keys.len() / (PARALLEL_LEN / 4)).min(MAX_PIECES);
    let mut pieces: SmallVec<[_; MAX_PIECES]> = smallvec![(keys, 0..0)];
    for _ in 0..wanted.ilog2() {
        ctx.try_for_each_chunk(&mut pieces, 1, |_, piece| {
            piece[0].1 = kernels::split(ctx.isa(), piece[0].0, &ctx.progress())?;
            Ok(())
        })?;
        for index in 0..pieces.len() {
            let (piece, done) = mem::take(&mut pieces[index]);
            let (low, high) = piece.split_at_mut(done.end);
            pieces[index].0 = &mut low[..done.start];
            pieces.push((high, 0..0));
        }
    }
    // The short pieces come last, where they even out the threads' loads.
    pieces.sort_unstable_by_key(|(piece, _)| Reverse(piece.len()));
    ctx.try_for_each_chunk(&mut pieces, 1, |_, piece| {
        kernels::sort(ctx.isa(), piece[0].0, &ctx.progress())
    })
}

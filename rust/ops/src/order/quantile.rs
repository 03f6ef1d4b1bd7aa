//! Medians and quantiles, by selection in a private copy.

use bytemuck::pod_read_unaligned;
use tensorscope_base::{DType, Element, Progress, Result, Scalar, ensure, with_element};
use tensorscope_core::{Context, Dims, Layout, SharedSlice, Tensor, shape};
use tensorscope_kernels::order::{KeyCodec, Order, SortKey, select, sort_scalars};

use super::rows::{private_bits, task_len, with_key};
use super::sort::in_parallel;
use crate::movement::{astype, contiguous, fill};
use crate::reduce::{Axes, Reduced, mean_dtype};

/// The middle element or the mean of the middle two. NaN if any element is, or if there are none.
pub fn median(ctx: &Context, x: &Tensor, axes: Axes) -> Result<Tensor> {
    if x.dtype().is_complex() {
        return super::complex::median(ctx, x, axes);
    }
    let (axes, dtype) = (axes.resolve(x.shape())?, mean_dtype(x.dtype()));
    let Some(last) = axes.count.checked_sub(1) else {
        let result = ctx.uninit(dtype, &axes.shape)?;
        fill(&ctx.for_temporaries(), &result, Scalar::Float(f64::NAN))?;
        return Ok(result);
    };
    let middle = |_, low, high| match (as_float(low), as_float(high)) {
        (only, _) if last % 2 == 0 => 0.0 + only,
        (low, high) => dtype.widened().round(0.0 + low + high) / 2.0,
    };
    let medians = between_ranks(ctx, x, &axes, &[[last / 2, last.div_ceil(2)]], &middle)?;
    contiguous(ctx, &medians.with_layout(Layout::row_major(&axes.shape))?, dtype)
}

/// One quantile, interpolated linearly. As with a Python scalar, floats keep their dtype.
pub fn quantile(ctx: &Context, x: &Tensor, q: f64, axes: Axes) -> Result<Tensor> {
    interpolated(ctx, x, &[q], &[], axes, mean_dtype(x.dtype()))
}

/// The quantile for each element of `q`, whose axes come first in the result.
pub fn quantiles(ctx: &Context, x: &Tensor, q: &Tensor, axes: Axes) -> Result<Tensor> {
    ensure!(q.dtype().is_float(), "q must hold floats, but is {q}");
    let private = astype(ctx, q, DType::Float64)?;
    interpolated(ctx, x, private.data(), q.shape(), axes, x.dtype().promote(q.dtype()))
}

fn interpolated(
    ctx: &Context,
    x: &Tensor,
    q: &[f64],
    q_shape: &[usize],
    axes: Axes,
    dtype: DType,
) -> Result<Tensor> {
    let has_gaps = x.dtype() != DType::Bool && !x.dtype().is_complex();
    ensure!(has_gaps, "cannot interpolate between the elements of {x}");
    let axes = axes.resolve(x.shape())?;
    ensure!(axes.count > 0, "a reduced axis of {x} is empty, so it has no quantiles");
    let last = axes.count - 1;
    let mut ranks = ctx.scratch::<[usize; 2]>(q.len())?;
    let progress = ctx.progress();
    for (ranks, &q) in ranks.iter_mut().zip(q) {
        progress.advance(1)?;
        ensure!((0.0..=1.0).contains(&q), "q is {q}, but must be from 0 to 1");
        let below = last.min((q * last as f64) as usize);
        *ranks = [below, last.min(below + 1)];
    }
    let by_row = between_ranks(ctx, x, &axes, &ranks, &|which, low, high| {
        interpolate(low, high, (q[which] * last as f64).fract(), x.dtype(), dtype)
    })?;
    let by_q = contiguous(ctx, &by_row.with_layout(by_row.layout().permuted(&[1, 0]))?, dtype)?;
    let shape: Dims = q_shape.iter().chain(&axes.shape).copied().collect();
    shape::byte_size(dtype, &shape)?;
    by_q.with_layout(Layout::row_major(&shape))
}

/// NumPy's formula and roundings, except that the difference of two integers does not wrap.
fn interpolate(low: Scalar, high: Scalar, weight: f64, input: DType, output: DType) -> f64 {
    let span = match (low.as_integer(), high.as_integer()) {
        (Some(low), Some(high)) => (high - low) as u64 as f64,
        _ => input.round(as_float(high) - as_float(low)),
    };
    let part = |weight| output.round(span * output.round(weight));
    if weight < 0.5 { as_float(low) + part(weight) } else { as_float(high) - part(1.0 - weight) }
}

fn as_float(value: Scalar) -> f64 {
    f64::from_scalar(value)
}

/// Makes a result from the number of a pair of ranks and the elements that have those ranks.
type Blend<'a> = dyn Fn(usize, Scalar, Scalar) -> f64 + Sync + 'a;

/// A `float64` matrix with a row for each result of the reduction and a column for each pair of
/// ranks. Where the elements include NaN, the row is NaN.
fn between_ranks(
    ctx: &Context,
    x: &Tensor,
    axes: &Reduced,
    pairs: &[[usize; 2]],
    blend: &Blend,
) -> Result<Tensor> {
    let mut results = ctx.uninit(DType::Float64, &[x.size() / axes.count, pairs.len()])?;
    if results.size() == 0 {
        return Ok(results);
    }
    let mut ranks = ctx.scratch::<usize>(2 * pairs.len())?;
    let progress = ctx.progress();
    for step in progress.steps(ranks.len()) {
        let step = step?;
        ranks[step.clone()].copy_from_slice(&pairs.as_flattened()[step]);
    }
    sort_scalars(&mut ranks, &progress)?;
    // The order within a row is of no account, so its axes take the order that copies fastest.
    let mut order: Dims = (0..x.rank()).collect();
    order.sort_unstable_by_key(|&axis| match axes.contains(axis) {
        false => (false, axis),
        true => (true, usize::MAX - x.strides()[axis].unsigned_abs()),
    });
    let codec = KeyCodec::new(x.dtype(), Order::Ascending).with_signed_zeros();
    let mut keys = private_bits(ctx, &x.with_layout(x.layout().permuted(&order))?, codec)?;
    let selection =
        QuantileSelection { codec, dtype: x.dtype(), len: axes.count, ranks: &ranks, pairs, blend };
    with_key!(codec, K => selection.run::<K>(ctx, keys.fresh(), results.fresh()))?;
    Ok(results)
}

fn has_nan<K: SortKey>(keys: &[K], progress: &Progress) -> Result<bool> {
    for step in progress.steps(keys.len()) {
        if keys[step?].contains(&K::LAST) {
            return Ok(true);
        }
    }
    Ok(false)
}

struct QuantileSelection<'a> {
    codec: KeyCodec,
    dtype: DType,
    len: usize,
    /// Those of every pair, ascending.
    ranks: &'a [usize],
    pairs: &'a [[usize; 2]],
    blend: &'a Blend<'a>,
}

impl QuantileSelection<'_> {
    fn run<K: SortKey>(&self, ctx: &Context, rows: &mut [K], results: &mut [f64]) -> Result<()> {
        let (len, width, results) = (self.len, self.pairs.len(), SharedSlice::new(results));
        ctx.try_for_each_chunk(rows, task_len(len), |start, rows| {
            in_parallel(ctx, rows, |isa, keys| self.codec.encode(isa, keys))?;
            let progress = ctx.progress();
            for (number, row) in (start / len..).zip(rows.chunks_exact_mut(len)) {
                // SAFETY: each row belongs to one task, and has results of its own.
                let results = unsafe { results.slice(number * width..(number + 1) * width) };
                if self.dtype.is_float() && has_nan(row, &progress)? {
                    for step in progress.steps(width) {
                        results[step?].fill(f64::NAN);
                    }
                    continue;
                }
                select(ctx.isa(), row, self.ranks, &progress)?;
                for (which, (result, pair)) in results.iter_mut().zip(self.pairs).enumerate() {
                    progress.advance(1)?;
                    let mut ends = pair.map(|rank| row[rank]);
                    self.codec.decode(ctx.isa(), &mut ends);
                    let [low, high] = ends.map(|bits| self.element(bits.into()));
                    *result = (self.blend)(which, low, high);
                }
            }
            Ok(())
        })
    }

    fn element(&self, bits: i64) -> Scalar {
        let bytes = bits.to_le_bytes();
        with_element!(self.dtype, T => pod_read_unaligned::<T>(&bytes[..size_of::<T>()]).to_scalar())
    }
}

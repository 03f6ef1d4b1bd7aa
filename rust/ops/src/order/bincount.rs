//! A histogram of small integers.

use std::iter::repeat;
use std::ops::AddAssign;

use bytemuck::cast_slice;
use tensorscope_base::{DType, Element, Result, Scalar, ensure, error, with_element};
use tensorscope_core::{Context, Tensor};

use crate::movement::fill;
use crate::reduce::stage::{ConversionStage, Rectangle};
use crate::reduce::{Axes, max, min};

const BLOCK_LEN: usize = 512;

/// How often each integer from zero up occurs in `x`, as `int64`, or the `float64` sum of its
/// weights. There are at least `min_length` bins.
pub fn bincount(
    ctx: &Context,
    x: &Tensor,
    weights: Option<&Tensor>,
    min_length: i64,
) -> Result<Tensor> {
    ensure!(x.rank() == 1 && !x.dtype().is_inexact(), "expected one axis of integers, not {x}");
    ensure!(min_length >= 0, "the minimum length {min_length} is negative");
    if let Some(weights) = weights {
        crate::complex::check_real(weights)?;
        ensure!(weights.shape() == x.shape(), "the weights {weights} do not match {x}");
    }
    let bins = bins_needed(ctx, x)?.max(min_length as usize);
    let mut result = ctx.uninit(weights.map_or(DType::Int64, |_| DType::Float64), &[bins])?;
    fill(&ctx.for_temporaries(), &result, Scalar::Int(0))?;
    match weights {
        None => add_counts(ctx, x, result.fresh())?,
        Some(weights) => add_weights(ctx, x, weights, result.fresh())?,
    }
    Ok(result)
}

fn bins_needed(ctx: &Context, x: &Tensor) -> Result<usize> {
    if x.size() == 0 {
        return Ok(0);
    }
    let value = |extreme: Tensor| with_element!(x.dtype(), T => extreme.data::<T>()[0].to_scalar().as_integer().unwrap_or(0));
    let (least, greatest) = (value(min(ctx, x, Axes::ALL)?), value(max(ctx, x, Axes::ALL)?));
    ensure!(least >= 0, "{x} holds {least}, which is negative");
    usize::try_from(greatest + 1).map_err(|_| error!("{x} holds {greatest}, which is too large"))
}

#[inline(never)]
fn add_counts(ctx: &Context, x: &Tensor, bins: &mut [i64]) -> Result<()> {
    let (mut stage, progress) = (ConversionStage::new(ctx.isa()), ctx.progress());
    for first in (0..x.size()).step_by(BLOCK_LEN) {
        progress.advance(BLOCK_LEN)?;
        add_to_bins(bins, read_block(&mut stage, x, first), repeat(1))?;
    }
    Ok(())
}

#[inline(never)]
fn add_weights(ctx: &Context, x: &Tensor, weights: &Tensor, bins: &mut [f64]) -> Result<()> {
    let (mut stage, mut terms) = (ConversionStage::new(ctx.isa()), [0.0; BLOCK_LEN]);
    let progress = ctx.progress();
    for first in (0..x.size()).step_by(BLOCK_LEN) {
        progress.advance(BLOCK_LEN)?;
        let block = read_block(&mut stage, weights, first);
        terms[..block.len()].copy_from_slice(block);
        add_to_bins(bins, read_block(&mut stage, x, first), terms.iter().copied())?;
    }
    Ok(())
}

fn read_block<'a, T: Element>(
    stage: &'a mut ConversionStage,
    vector: &Tensor,
    first: usize,
) -> &'a [T] {
    let (len, stride) = (BLOCK_LEN.min(vector.size() - first), vector.strides()[0]);
    let offset = vector.offset().wrapping_add_signed(first as isize * stride);
    cast_slice(stage.read(vector, Rectangle::run(offset, len, stride), &[T::DTYPE]))
}

/// Checks each value again, since another thread may have written it after the bins were sized.
fn add_to_bins<T: AddAssign>(
    bins: &mut [T],
    values: &[i64],
    terms: impl Iterator<Item = T>,
) -> Result<()> {
    for (&value, term) in values.iter().zip(terms) {
        let changed = || error!(State, "an element became {value} while it was being counted");
        *bins.get_mut(value as usize).ok_or_else(changed)? += term;
    }
    Ok(())
}

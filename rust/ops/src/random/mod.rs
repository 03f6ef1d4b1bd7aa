//! Tensors of random numbers. Each is a function of its [`RandomStream`] and its arguments alone,
//! whatever the processor and the number of threads.

#[cfg(test)]
mod tests;

use tensorscope_base::{DType, Element, Result, bf16, ensure, f16};
use tensorscope_core::{Context, Tensor};
use tensorscope_kernels::movement::convert;
use tensorscope_kernels::random::BLOCK;
pub use tensorscope_kernels::random::RandomStream;

const BLOCKS_PER_TASK: usize = 64;

/// Floats that are uniform from `low` up to but not including `high`, even after rounding.
pub fn uniform(
    ctx: &Context,
    stream: RandomStream,
    [low, high]: [f64; 2],
    dtype: DType,
    shape: &[usize],
) -> Result<Tensor> {
    ensure!(dtype.is_float(), "needs a float dtype, not {dtype}");
    let width = high - low;
    ensure!(width.is_finite(), "the range from {low:?} to {high:?} is not finite");
    ensure!(low <= high, "low {low:?} is above high {high:?}");
    let [least, greatest] = if low == high { [low, high] } else { inner_bounds(dtype, low, high) };
    let fits = [low, high].iter().all(|&bound| dtype.round(bound).is_finite());
    ensure!(fits, "the range from {low:?} to {high:?} is too wide for {dtype}");
    ensure!(least <= greatest, "{dtype} has no value from {low:?} up to {high:?}");
    generate(ctx, dtype, shape, &|block, values: &mut [f64]| {
        match dtype {
            DType::Float64 => stream.uniform(block, values),
            _ => stream.uniform_narrow(block, values),
        }
        values.iter_mut().for_each(|value| *value = (low + width * *value).clamp(least, greatest));
    })
}

/// Floats from a normal distribution.
pub fn normal(
    ctx: &Context,
    stream: RandomStream,
    [mean, deviation]: [f64; 2],
    dtype: DType,
    shape: &[usize],
) -> Result<Tensor> {
    ensure!(dtype.is_float(), "needs a float dtype, not {dtype}");
    ensure!(deviation >= 0.0, "the standard deviation must be 0 or more, not {deviation:?}");
    let isa = ctx.isa();
    generate(ctx, dtype, shape, &|block, values: &mut [f64]| {
        stream.normal(isa, block, values);
        values.iter_mut().for_each(|value| *value = mean + deviation * *value);
    })
}

/// Integers or booleans from `low` up to but not including `high`, each exactly as likely.
pub fn integers(
    ctx: &Context,
    stream: RandomStream,
    [low, high]: [i64; 2],
    dtype: DType,
    shape: &[usize],
) -> Result<Tensor> {
    ensure!(!dtype.is_inexact(), "needs an integer dtype or bool, not {dtype}");
    ensure!(low < high, "low {low} is not below high {high}");
    let holds = |(min, max): (i128, i128)| min <= low.into() && i128::from(high) <= max + 1;
    ensure!(
        dtype.integer_range().is_some_and(holds),
        "{low} up to {high} is out of range for {dtype}"
    );
    let count = high.abs_diff(low);
    generate(ctx, dtype, shape, &|block, values: &mut [u64]| {
        stream.below(block, |_| count, values);
        values.iter_mut().for_each(|value| *value = value.wrapping_add_signed(low));
    })
}

/// The `int64` values below `len` in a random order, each order exactly as likely.
pub fn permutation(ctx: &Context, stream: RandomStream, len: usize) -> Result<Tensor> {
    let mut result = generate(ctx, DType::Int64, &[len], &|block, places: &mut [u64]| {
        stream.below(block, |index| index + 1, places);
    })?;
    // Fisher and Yates, inside out: each value takes a random place among those before it.
    let order = result.fresh::<u64>();
    for step in ctx.progress().steps(len) {
        for index in step? {
            let place = order[index] as usize;
            order[index] = order[place];
            order[place] = index as u64;
        }
    }
    Ok(result)
}

/// Fills a tensor block by block with values that are then converted to its dtype.
fn generate<T: Element>(
    ctx: &Context,
    dtype: DType,
    shape: &[usize],
    fill: &(dyn Fn(u64, &mut [T]) + Sync),
) -> Result<Tensor> {
    let mut result = ctx.uninit(dtype, shape)?;
    let (isa, block_bytes) = (ctx.isa(), BLOCK * dtype.size());
    ctx.for_each_chunk(result.fresh_bytes(), BLOCKS_PER_TASK * block_bytes, |start, bytes| {
        let mut values = [T::default(); BLOCK];
        for (block, target) in (start / block_bytes..).zip(bytes.chunks_mut(block_bytes)) {
            let len = target.len() / dtype.size();
            fill(block as u64, &mut values[..len]);
            // SAFETY: both hold `len` elements, and the target starts at an element of the result.
            unsafe {
                convert(isa, T::DTYPE, values.as_ptr().cast(), dtype, target.as_mut_ptr(), len)
            };
        }
    })?;
    Ok(result)
}

/// The least value of a float dtype that is not below `low`, and the greatest that is below `high`.
fn inner_bounds(dtype: DType, low: f64, high: f64) -> [f64; 2] {
    let (least, greatest) = (dtype.round(low), dtype.round(high));
    [
        if least < low { next_up(dtype, least) } else { least },
        if greatest < high { greatest } else { -next_up(dtype, -greatest) },
    ]
}

/// The successor of a finite value of a float dtype.
fn next_up(dtype: DType, value: f64) -> f64 {
    let step = |bits: u16| match value {
        0.0 => 1,
        _ => bits.wrapping_add_signed(if value > 0.0 { 1 } else { -1 }),
    };
    match dtype {
        DType::Float16 => f16::from_bits(step(value.cast::<f16>().to_bits())).cast(),
        DType::BFloat16 => bf16::from_bits(step(value.cast::<bf16>().to_bits())).cast(),
        DType::Float32 => (value as f32).next_up().into(),
        _ => value.next_up(),
    }
}

//! Tensors from a shape and a rule.

use std::iter::zip;

use tensorscope_base::{DType, Element, Result, Scalar, bail, ensure, with_element};
use tensorscope_core::{Context, Dims, Layout, List, Tensor};
use tensorscope_kernels::movement::convert;

use crate::{movement, views};

/// The elements that one task generates, and how many of them it computes at a time.
const CHUNK: usize = 1 << 16;
const BLOCK: usize = 512;

/// A tensor whose every element is `value`.
pub fn full(ctx: &Context, value: Scalar, dtype: DType, shape: &[usize]) -> Result<Tensor> {
    value.check_fits(dtype)?;
    let tensor = ctx.uninit(dtype, shape)?;
    movement::fill(&ctx.for_temporaries(), &tensor, value)?;
    Ok(tensor)
}

/// A vector of `dtype`, converted from the blocks that `rule` fills, given each one's first index.
fn generate<T: Element>(
    ctx: &Context,
    dtype: DType,
    len: usize,
    rule: impl Fn(usize, &mut [T]) + Sync,
) -> Result<Tensor> {
    let (mut tensor, width) = (ctx.uninit(dtype, &[len])?, dtype.size());
    ctx.for_each_chunk(tensor.fresh_bytes(), CHUNK * width, |start, chunk| {
        let mut block = [T::default(); BLOCK];
        for (first, bytes) in (start / width..).step_by(BLOCK).zip(chunk.chunks_mut(BLOCK * width))
        {
            let count = bytes.len() / width;
            rule(first, &mut block[..count]);
            // SAFETY: both hold `count` aligned elements, and the block is on this stack.
            unsafe {
                convert(
                    ctx.isa(),
                    T::DTYPE,
                    block.as_ptr().cast(),
                    dtype,
                    bytes.as_mut_ptr(),
                    count,
                )
            };
        }
    })?;
    Ok(tensor)
}

/// Fills a block with a function of each index. Counting in `i32` lets the loop vectorise.
#[inline(always)]
fn fill_by_index<T>(first: usize, block: &mut [T], function: impl Fn(f64) -> T) {
    let first = first as f64;
    zip(block, 0i32..).for_each(|(value, step)| *value = function(first + f64::from(step)));
}

/// `start`, `start + step` and so on, wrapping.
fn integers(ctx: &Context, dtype: DType, len: usize, start: i64, step: i64) -> Result<Tensor> {
    generate(ctx, dtype, len, |first, block| {
        let mut next = start.wrapping_add(step.wrapping_mul(first as i64));
        for value in block {
            (*value, next) = (next, next.wrapping_add(step));
        }
    })
}

/// `0..len` as `int64`.
pub fn positions(ctx: &Context, len: usize) -> Result<Tensor> {
    integers(ctx, DType::Int64, len, 0, 1)
}

/// From `start` towards `stop`, which is left out, in steps of `step`.
///
/// As in NumPy, the first two values are rounded to `dtype`, and their difference is the step.
pub fn arange(ctx: &Context, [start, stop, step]: [Scalar; 3], dtype: DType) -> Result<Tensor> {
    let real = f64::from_scalar;
    ensure!(real(step) != 0.0, "the step cannot be zero");
    let (len, second) = match (start.as_integer(), stop.as_integer(), step.as_integer()) {
        (Some(start), Some(stop), Some(step)) => {
            let distance = ((stop - start) * step.signum()).max(0) as u128;
            (distance.div_ceil(step.unsigned_abs()) as usize, Scalar::Int((start + step) as i64))
        }
        _ => {
            let (distance, step) = (real(stop) - real(start), real(step));
            let steps = distance / step;
            ensure!(steps.is_finite(), "cannot count from {start} to {stop} in steps of {step:?}");
            // A step so large that the quotient underflows still yields the start.
            let at_least = usize::from(distance != 0.0 && (distance > 0.0) == (step > 0.0));
            ((steps.ceil() as usize).max(at_least), Scalar::Float(real(start) + step))
        }
    };
    ensure!(dtype != DType::Bool || len <= 2, "bool cannot hold {len} steps");
    for value in [start, second].into_iter().take(len).filter(|_| dtype.is_integer()) {
        let whole =
            if value.as_integer().is_some() { value } else { Scalar::Int(i64::from_scalar(value)) };
        whole.check_fits(dtype)?;
    }
    let [first, second] =
        [start, second].map(|value| with_element!(dtype, T => T::from_scalar(value).to_scalar()));
    macro_rules! progression {
        ($type:ty) => {{
            let ends @ [a, b] = [first, second].map(<$type>::from_scalar);
            generate(ctx, dtype, len, |first, block| {
                fill_by_index(first, block, |index| a + index as $type * (b - a));
                zip(block, ends.iter().skip(first)).for_each(|(value, end)| *value = *end);
            })
        }};
    }
    match dtype.part().widened() {
        DType::Float32 => progression!(f32),
        DType::Float64 => progression!(f64),
        _ => {
            let [a, b] = [first, second].map(i64::from_scalar);
            integers(ctx, dtype, len, a, b.wrapping_sub(a))
        }
    }
}

/// `count` evenly spaced values from `start`, which end at `stop` or one step short of it.
pub fn linspace(
    ctx: &Context,
    start: f64,
    stop: f64,
    count: i64,
    endpoint: bool,
    dtype: DType,
) -> Result<Tensor> {
    ensure!(count >= 0, "the count is negative: {count}");
    let (distance, steps) = (stop - start, (count - i64::from(endpoint)).max(1) as f64);
    let step = distance / steps;
    generate(ctx, dtype, count as usize, |first, block| {
        // The step may have underflowed.
        match step == 0.0 {
            true => fill_by_index(first, block, |index| index / steps * distance + start),
            false => fill_by_index(first, block, |index| index * step + start),
        }
        if endpoint && count > 1 && first + block.len() == count as usize {
            block[block.len() - 1] = stop;
        }
        if dtype.is_integer() {
            block.iter_mut().for_each(|value| *value = value.floor());
        }
    })
}

/// Ones on diagonal `k` and zeros elsewhere. A positive `k` is above the main diagonal.
pub fn eye(ctx: &Context, [rows, columns]: [usize; 2], k: i64, dtype: DType) -> Result<Tensor> {
    let matrix = ctx.zeros(dtype, &[rows, columns])?;
    let (row, column) = (k.min(0).unsigned_abs() as usize, k.max(0) as usize);
    let len = rows.saturating_sub(row).min(columns.saturating_sub(column));
    if len > 0 {
        let diagonal = Layout::from_axes([(len, columns as isize + 1)], row * columns + column);
        movement::fill(&ctx.for_temporaries(), &matrix.with_layout(diagonal)?, Scalar::Int(1))?;
    }
    Ok(matrix)
}

/// A copy of each matrix in the last two axes, with zeros below diagonal `k` if `upper`, and
/// otherwise above it. A vector stands for a square matrix of such rows.
pub fn triangle(ctx: &Context, x: &Tensor, k: i64, upper: bool) -> Result<Tensor> {
    let mut result = match *x.shape() {
        [] => bail!("{x} is not a matrix"),
        [len] => movement::copy(ctx, &x.broadcast_to(&[len, len])?)?,
        _ => movement::copy(ctx, x)?,
    };
    let &[rows, columns] = result.shape().last_chunk().expect("it has two axes");
    let width = x.dtype().size();
    ctx.for_each_chunk(result.fresh_bytes(), CHUNK * width, |start, chunk| {
        let (start, end) = (start / width, (start + chunk.len()) / width);
        for row in start / columns..end.div_ceil(columns) {
            let border = ((row % rows) as i64).saturating_add(k).saturating_add((!upper).into());
            let border = border.clamp(0, columns as i64) as usize;
            let [from, to] = if upper { [0, border] } else { [border, columns] }
                .map(|column| ((row * columns + column).clamp(start, end) - start) * width);
            chunk[from..to].fill(0);
        }
    })?;
    Ok(result)
}

/// For each tensor, a grid that has its elements along one axis. If `cartesian`, the first two of
/// those axes are swapped, so that the first tensor runs along the columns.
pub fn meshgrid(ctx: &Context, coordinates: &[Tensor], cartesian: bool) -> Result<List<Tensor>> {
    tensorscope_core::shape::check_rank(coordinates.len())?;
    let swaps = cartesian && coordinates.len() > 1;
    let axis_of = |number: usize| if swaps && number < 2 { 1 - number } else { number };
    let shape: Dims =
        (0..coordinates.len()).map(|axis| coordinates[axis_of(axis)].size()).collect();
    let grid = |(number, x): (usize, &Tensor)| {
        let along: Dims = (0..shape.len())
            .map(|axis| if axis == axis_of(number) { x.size() } else { 1 })
            .collect();
        movement::copy(ctx, &views::reshape_to(ctx, x, &along)?.broadcast_to(&shape)?)
    };
    List::collect(ctx, coordinates.iter().enumerate().map(grid))
}

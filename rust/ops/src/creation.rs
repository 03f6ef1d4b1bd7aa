//! Tensors from a shape and a rule.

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

/// A vector of `rule(0)`, `rule(1)` and so on, converted to `dtype`.
fn generate<T: Element>(
    ctx: &Context,
    dtype: DType,
    len: usize,
    rule: impl Fn(usize) -> T + Sync,
) -> Result<Tensor> {
    let (mut tensor, width) = (ctx.uninit(dtype, &[len])?, dtype.size());
    ctx.for_each_chunk(tensor.fresh_bytes(), CHUNK * width, |start, chunk| {
        let mut block = [T::default(); BLOCK];
        for (first, bytes) in (start / width..).step_by(BLOCK).zip(chunk.chunks_mut(BLOCK * width))
        {
            let count = bytes.len() / width;
            block[..count].iter_mut().zip(first..).for_each(|(value, index)| *value = rule(index));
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

/// `0..len` as `int64`.
pub fn positions(ctx: &Context, len: usize) -> Result<Tensor> {
    generate(ctx, DType::Int64, len, |index| index as i64)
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
        ($type:ty, $term:expr) => {{
            let ends = [first, second].map(<$type>::from_scalar);
            generate(ctx, dtype, len, |index| {
                ends.get(index).copied().unwrap_or_else(|| $term(ends, index as $type))
            })
        }};
    }
    match dtype.widened() {
        DType::Float32 => progression!(f32, |[a, b]: [f32; 2], index| a + index * (b - a)),
        DType::Float64 => progression!(f64, |[a, b]: [f64; 2], index| a + index * (b - a)),
        _ => progression!(i64, |[a, b]: [i64; 2], index| a
            .wrapping_add(b.wrapping_sub(a).wrapping_mul(index))),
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
    generate(ctx, dtype, count as usize, |index| {
        let value = match index as f64 {
            _ if endpoint && index > 0 && index + 1 == count as usize => stop,
            // The step may have underflowed.
            index if step == 0.0 => index / steps * distance + start,
            index => index * step + start,
        };
        if dtype.is_integer() { value.floor() } else { value }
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

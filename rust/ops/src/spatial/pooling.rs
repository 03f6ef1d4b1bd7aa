//! Max and average pooling.

use smallvec::SmallVec;
use tensorscope_base::{DType, Element, Result, ensure, with_element};
use tensorscope_core::{Context, Layout, SharedSlice, Tensor, shape};
use tensorscope_kernels::spatial::line::CombineTaps;

use super::resample::{ResampledAxis, Resampling};
use super::window::{Sliding, SlidingWindow};
use crate::movement::encode;

/// Outputs that one task finds the indices of.
const INDICES_PER_TASK: usize = 4096;

/// Windows over the last axes of an input, whose shapes have been checked.
#[derive(Clone, Debug)]
pub struct Pooling {
    /// One for every axis.
    windows: SmallVec<[SlidingWindow; 5]>,
    /// The first axis that is pooled.
    first: usize,
}

impl Pooling {
    /// Checks a window of these lengths, with a [`Sliding`] for each of its axes.
    pub fn new(input: &[usize], window: &[i64], sliding: &[Sliding]) -> Result<Self> {
        ensure!(
            window.len() <= input.len() && window.len() == sliding.len(),
            "a window of {window:?} cannot slide along {} axes of an input of shape {input:?}",
            sliding.len()
        );
        ensure!(
            window.iter().all(|&len| len > 0),
            "the window's lengths must be positive, not {window:?}"
        );
        let first = input.len() - window.len();
        let mut windows: SmallVec<_> =
            input[..first].iter().map(|&len| SlidingWindow::identity(len)).collect();
        for (axis, (sliding, &taps)) in (first..).zip(sliding.iter().zip(window)) {
            windows.push(sliding.over(axis, input[axis], taps as usize)?);
        }
        Ok(Self { windows, first })
    }

    /// Plans the largest of each window, or NaN if it holds one. Padding is never the largest.
    pub fn max(&self, dtype: DType) -> Result<Resampling> {
        ensure!(
            dtype.is_float() || (dtype.is_integer() && dtype.size() < 8),
            "{dtype} cannot be pooled"
        );
        self.plan(dtype, CombineTaps::Max, false)
    }

    /// Plans the mean of each window, in which padding is zeros or is left out.
    pub fn average(&self, dtype: DType, counts_padding: bool) -> Result<Resampling> {
        ensure!(dtype.is_float(), "the dtype must be a float, not {dtype}");
        self.plan(dtype, CombineTaps::Mean, counts_padding)
    }

    fn plan(&self, dtype: DType, combine: CombineTaps, counts_padding: bool) -> Result<Resampling> {
        let lines =
            self.windows.iter().map(|&window| ResampledAxis::Pooled { window, counts_padding });
        Resampling::new(dtype, lines, Some(combine), None)
    }
}

/// Plans PyTorch's adaptive average pooling, which gives the last axes these lengths.
pub fn adaptive_average_pool(
    dtype: DType,
    input: &[usize],
    lengths: &[usize],
) -> Result<Resampling> {
    ensure!(dtype.is_float(), "the dtype must be a float, not {dtype}");
    ensure!(
        lengths.len() <= input.len(),
        "cannot pool the last {} axes of shape {input:?}",
        lengths.len()
    );
    let (kept, pooled) = input.split_at(input.len() - lengths.len());
    let pooled = pooled
        .iter()
        .zip(lengths)
        .map(|(&input, &output)| ResampledAxis::Divided { input, output });
    Resampling::new(
        dtype,
        kept.iter().map(|&len| ResampledAxis::Kept(len)).chain(pooled),
        Some(CombineTaps::Mean),
        None,
    )
}

/// How the position of an element among the pooled axes becomes one number.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum IndexOrder {
    /// The last axis varies fastest.
    RowMajor,
    /// The first does.
    ColumnMajor,
}

/// The row-major result of [`Pooling::max`], and the flat `int64` index in `x` of each window's
/// first largest element. A window that holds only padding has the index -1. It needs no scratch.
pub fn max_pool_with_indices(
    ctx: &Context,
    x: &Tensor,
    pooling: &Pooling,
    order: IndexOrder,
) -> Result<[Tensor; 2]> {
    let (plan, windows) = (pooling.max(x.dtype())?, &pooling.windows);
    shape::byte_size(DType::Int64, plan.shape())?;
    let mut values = ctx.uninit(x.dtype(), plan.shape())?;
    let mut indices = ctx.uninit(DType::Int64, plan.shape())?;
    let mut numbering = Layout::row_major(x.shape());
    if order == IndexOrder::ColumnMajor {
        let mut stride = 1;
        for axis in pooling.first..x.rank() {
            numbering.strides[axis] = stride;
            stride *= x.shape()[axis] as isize;
        }
    }
    let read: fn(&Tensor, usize) -> f64 =
        with_element!(x.dtype(), T => |x, at| x.data::<T>()[at].cast());
    let (size, bytes) = (x.dtype().size(), SharedSlice::new(values.fresh_bytes()));
    ctx.try_for_each_chunk(indices.fresh::<i64>(), INDICES_PER_TASK, |start, chunk| {
        let progress = ctx.progress();
        for (number, index) in (start..).zip(chunk) {
            let [places, numbers] =
                [x.layout(), &numbering].map(|layout| window_at(number, windows, layout));
            let mut best = (f64::NEG_INFINITY, -1);
            for (place, number) in places.offsets().zip(numbers.offsets()) {
                progress.advance(1)?;
                let value = read(x, place);
                if best.1 < 0 || value > best.0 || (value.is_nan() && !best.0.is_nan()) {
                    best = (value, number as i64);
                }
            }
            *index = best.1;
            // SAFETY: each output belongs to one task.
            let target = unsafe { bytes.slice(number * size..(number + 1) * size) };
            let value = encode(best.0.to_scalar(), x.dtype());
            target.copy_from_slice(&bytemuck::bytes_of(&value)[..size]);
        }
        Ok(())
    })?;
    Ok([values, indices])
}

/// The part of `layout` under the window of output number `number`.
fn window_at(mut number: usize, windows: &[SlidingWindow], layout: &Layout) -> Layout {
    let mut part = layout.clone();
    for (axis, window) in windows.iter().enumerate().rev() {
        let reach = window.reach(number % window.output, false);
        part = part.stepped(axis, reach.first, reach.count, window.dilation as isize);
        number /= window.output;
    }
    part
}

//! The driver of resizing and of pooling without indices, which treat each axis apart.
//!
//! For each piece of an output row, the input rows that it draws on are first combined into one,
//! and that is then resampled along its length. Nothing larger than a piece of a row is stored.

mod rows;

use smallvec::SmallVec;
use tensorscope_base::{DType, Progress, Result, Scalar, ensure};
use tensorscope_core::memory::footprint;
use tensorscope_core::{Context, Dims, Tensor, shape};
use tensorscope_kernels::spatial::line::{CombineTaps, InputSpan, LineFloat, Taps};

use self::rows::{Pieces, RowResampler};
use super::layouts::{has_channels_last, result_layout};
use super::resize::Sampled;
use super::window::SlidingWindow;
use crate::movement::{assign, fill};
use crate::reduce::{self, Axes};

/// Elements read and written that repay a task of their own.
const TASK_ELEMENTS: usize = 1 << 16;

/// Which inputs each output along one axis draws on.
#[derive(Clone, Copy, Debug)]
pub(super) enum ResampledAxis {
    Kept(usize),
    Pooled {
        window: SlidingWindow,
        counts_padding: bool,
    },
    /// Each output takes every input that its equal share of the axis touches.
    Divided {
        input: usize,
        output: usize,
    },
    Sampled(Sampled),
}

impl ResampledAxis {
    /// The lengths of the input and the output.
    fn lengths(&self) -> [usize; 2] {
        match *self {
            Self::Kept(len) => [len, len],
            Self::Pooled { window, .. } => [window.input, window.output],
            Self::Divided { input, output } => [input, output],
            Self::Sampled(sampled) => [sampled.input, sampled.mapping.length],
        }
    }

    fn is_kept(&self) -> bool {
        match self {
            Self::Kept(_) => true,
            Self::Pooled { window, .. } => {
                (window.taps, window.stride, window.padding) == (1, 1, [0, 0])
            }
            Self::Divided { input, output } => input == output,
            Self::Sampled(sampled) => sampled.is_identity(),
        }
    }

    /// Whether it pools the whole axis, and nothing else, into one output.
    fn is_global(&self) -> bool {
        match *self {
            Self::Pooled { window, .. } => {
                (window.taps, window.dilation, window.padding, window.output)
                    == (window.input, 1, [0, 0], 1)
            }
            Self::Divided { output, .. } => output == 1,
            Self::Kept(_) | Self::Sampled(_) => false,
        }
    }

    /// The distance between outputs in the input, and the most that one output spans.
    fn pace_and_span(&self) -> (f64, usize) {
        match *self {
            Self::Kept(_) => (1.0, 1),
            Self::Pooled { window, .. } => {
                (window.stride as f64, (window.taps - 1) * window.dilation + 1)
            }
            Self::Divided { input, output } => (input as f64 / output as f64, input / output + 2),
            Self::Sampled(it) => ((it.mapping.step[0] / it.mapping.step[1]).abs(), it.width()),
        }
    }

    fn reach<T: LineFloat>(
        &self,
        index: usize,
        weights: &mut [T],
        progress: &Progress,
    ) -> Result<InputSpan> {
        progress.advance(1)?;
        Ok(match *self {
            Self::Kept(_) => InputSpan { first: index, count: 1, divisor: 1.0 },
            Self::Pooled { window, counts_padding } => window.reach(index, counts_padding),
            Self::Divided { input, output } => {
                let (index, input, output) = (index as u128, input as u128, output as u128);
                let first = index * input / output;
                let count = (((index + 1) * input).div_ceil(output) - first) as usize;
                InputSpan { first: first as usize, count, divisor: count as f64 }
            }
            Self::Sampled(sampled) => sampled.reach(index, weights, progress)?,
        })
    }
}

/// A pooling or a resize whose shapes have been checked.
#[derive(Clone, Debug)]
pub struct Resampling {
    dtype: DType,
    lines: SmallVec<[ResampledAxis; 5]>,
    shape: Dims,
    /// `None` if each output is a copy of one input.
    combine: Option<CombineTaps>,
    /// The value of outputs that have no inputs.
    extrapolation: Option<f64>,
}

impl Resampling {
    pub(super) fn new(
        dtype: DType,
        lines: impl Iterator<Item = ResampledAxis>,
        combine: Option<CombineTaps>,
        extrapolation: Option<f64>,
    ) -> Result<Self> {
        let lines: SmallVec<[ResampledAxis; 5]> = lines.collect();
        for (axis, [input, output]) in lines.iter().map(ResampledAxis::lengths).enumerate() {
            ensure!(
                input > 0 || output == 0,
                "axis {axis} is empty, so it cannot give {output} outputs"
            );
        }
        let shape: Dims = lines.iter().map(|line| line.lengths()[1]).collect();
        shape::byte_size(dtype, &shape)?;
        Ok(Self { dtype, lines, shape, combine, extrapolation })
    }

    /// The shape of the result.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// The most inputs that one output draws on.
    pub fn terms(&self) -> usize {
        self.changed().map(|(_, line)| line.pace_and_span().1.min(line.lengths()[0])).product()
    }

    /// What a run on so many threads is charged while it lasts, beside its result.
    pub fn scratch_bytes(&self, threads: usize) -> u64 {
        if self.shape.contains(&0) || self.changed().next().is_none() {
            return 0;
        }
        if self.is_global_mean() {
            let input: Dims = self.lines.iter().map(|line| line.lengths()[0]).collect();
            return footprint(reduce::most_scratch(&input, &self.shape)) as u64;
        }
        let (size, [reaches, weights]) = (self.accumulator().size(), self.table_lengths());
        let rows = self.thread_scratch_len().saturating_mul(self.tasks().min(threads));
        let parts = [(reaches, size_of::<InputSpan>()), (weights, size), (rows, size)];
        parts.into_iter().fold(0, |sum, (len, size)| {
            sum.saturating_add(footprint(len.saturating_mul(size)) as u64)
        })
    }

    /// Computes the result, from an input of the planned dtype and shape.
    pub fn run(&self, ctx: &Context, x: &Tensor) -> Result<Tensor> {
        let input = self.lines.iter().map(|line| line.lengths()[0]);
        assert!(x.dtype() == self.dtype && input.eq(x.shape().iter().copied()));
        let (ctx, layout) = (&ctx.for_temporaries(), result_layout(x.layout(), &self.shape));
        if self.is_global_mean() {
            let axes: SmallVec<[i64; 3]> = self.changed().map(|(axis, _)| axis as i64).collect();
            return reduce::mean(ctx, x, Axes::of(&axes).keep_dims())?.with_layout(layout);
        }
        let out = ctx.uninit(self.dtype, &self.shape)?.with_layout(layout)?;
        match self.accumulator() {
            _ if out.size() == 0 => {}
            _ if self.changed().next().is_none() => assign(ctx, &out, x)?,
            DType::Float32 => self.compute::<f32>(ctx, x, &out)?,
            _ => self.compute::<f64>(ctx, x, &out)?,
        }
        Ok(out)
    }

    fn compute<T: LineFloat>(&self, ctx: &Context, x: &Tensor, out: &Tensor) -> Result<()> {
        let [reaches, weights] = self.table_lengths();
        let (mut reaches, mut weights) =
            (ctx.scratch::<InputSpan>(reaches)?, ctx.scratch::<T>(weights)?);
        let (mut reaches, mut weights) = (&mut reaches[..], &mut weights[..]);
        let mut tables: SmallVec<[_; 3]> = SmallVec::new();
        let progress = ctx.progress();
        for (axis, line) in self.changed() {
            let (len, width) = (self.shape[axis], self.weights_per_output(line));
            let reaches = reaches.split_off_mut(..len).expect("it was counted");
            let weights = weights.split_off_mut(..len * width).expect("it was counted");
            for (index, reach) in reaches.iter_mut().enumerate() {
                *reach = line.reach(index, &mut weights[index * width..][..width], &progress)?;
            }
            let dilation =
                if let ResampledAxis::Pooled { window, .. } = line { window.dilation } else { 1 };
            tables.push((axis, Taps { reaches, dilation, weights, width }));
        }
        let (tasks, thread_scratch_len) = (self.tasks(), self.thread_scratch_len());
        let mut scratch =
            ctx.scratch::<T>(thread_scratch_len.saturating_mul(ctx.pool().participants(tasks)))?;
        let pieces = Pieces::new(&self.lines, has_channels_last(x.layout()));
        let rows = RowResampler::new(ctx, [x, out], &tables, pieces, self.combine);
        ctx.run_with(tasks, &mut scratch, thread_scratch_len, |task, thread_scratch| {
            // SAFETY: the tables are for the shapes of `x` and the new result, and each task runs
            // once.
            unsafe { rows.compute([task, tasks], thread_scratch, &ctx.progress()) }
        })?;

        let Some(value) = self.extrapolation else { return Ok(()) };
        for (axis, Taps { reaches, .. }) in tables {
            // Positions run in one direction, so those outside are at the ends.
            let is_outside = |reach: &&InputSpan| reach.count == 0;
            let before = reaches.iter().take_while(is_outside).count();
            let after = reaches.iter().rev().take_while(is_outside).count();
            for (start, len) in [(0, before), (reaches.len() - after, after)] {
                fill(ctx, &out.narrow(axis, start, len)?, Scalar::Float(value))?;
            }
        }
        Ok(())
    }

    fn changed(&self) -> impl Iterator<Item = (usize, &ResampledAxis)> {
        self.lines.iter().enumerate().filter(|(_, line)| !line.is_kept())
    }

    /// Whether each image becomes its mean. A running sum of so many would drift, so they are
    /// summed pairwise. With one pixel left, both layouts of the result have the same order.
    fn is_global_mean(&self) -> bool {
        self.combine == Some(CombineTaps::Mean)
            && self.shape.iter().skip(2).all(|&len| len == 1)
            && self.changed().next().is_some()
            && self.changed().all(|(_, line)| line.is_global())
    }

    fn accumulator(&self) -> DType {
        self.dtype.to_float().widened()
    }

    fn weights_per_output(&self, line: &ResampledAxis) -> usize {
        if self.combine == Some(CombineTaps::Weighted) { line.pace_and_span().1 } else { 0 }
    }

    /// The reaches and the weights of all the axes that change.
    fn table_lengths(&self) -> [usize; 2] {
        self.changed().fold([0, 0], |[reaches, weights], (axis, line)| {
            let more = self.shape[axis].saturating_mul(self.weights_per_output(line));
            [reaches.saturating_add(self.shape[axis]), weights.saturating_add(more)]
        })
    }

    fn tasks(&self) -> usize {
        let size =
            |side: usize| self.lines.iter().map(|line| line.lengths()[side]).product::<usize>();
        (size(0) / TASK_ELEMENTS + size(1) / TASK_ELEMENTS).clamp(1, 1024)
    }

    /// The elements that a thread needs, in whichever layout the input comes.
    fn thread_scratch_len(&self) -> usize {
        let len = |channels_last| Pieces::new(&self.lines, channels_last).thread_scratch_len();
        if self.combine.is_some() { len(false).max(len(true)) } else { 0 }
    }
}

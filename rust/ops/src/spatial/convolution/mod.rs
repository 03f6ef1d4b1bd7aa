//! Convolution and transposed convolution, over one to three spatial axes.
//!
//! It is a product of the engine: the rows are the windows, and the filter is a packed weight of
//! floats or bytes. The output is cut into blocks of pixels. Each thread copies one block's inputs
//! at a time into its own bounded scratch, so memory does not grow with the image. The result has
//! the shape `[batch, channels, spatial...]` and a [channels-last](channels_last) layout, which the
//! next convolution reads without a copy.

mod bytes;
mod direct;
mod filter;
mod geometry;
mod stage;
mod tasks;
mod winograd;

use std::array;

use tensorscope_base::{Result, ensure};
use tensorscope_core::memory::footprint;
use tensorscope_core::{Context, Dims, Tensor, shape};
use tensorscope_kernels::gemm::{Epilogue, Integers, Strided};

pub use bytes::{ByteFilter, ByteInput};
pub use filter::{Filter, FilterShape};

use self::direct::Direct;
use self::geometry::{AXES, ConvolutionAxis, offset, unravel, volume};
use self::stage::pixel_strides;
use self::tasks::ConvolutionJob;
use self::winograd::Winograd;
use super::layouts::{channels_last, is_laid_out_as};
use super::window::{Sliding, SlidingWindow};
use crate::movement::assign;
use crate::nn::Activation;
use crate::product::Quantizer;

/// What is done to a convolution's result before it leaves the registers.
#[derive(Clone, Copy, Debug, Default)]
pub struct ConvolutionEpilogue<'a> {
    /// Added first. It must broadcast to the result.
    pub residual: Option<&'a Tensor>,
    /// The lowest and the highest value: `[0, ∞]` is ReLU.
    pub clamp: Option<[f64; 2]>,
    /// Applied last.
    pub activation: Option<Activation>,
}

/// What a convolution of bytes has beyond one of floats.
#[derive(Clone, Copy, Default)]
struct ByteSteps<'a> {
    /// What padding repeats, in the form of the stage.
    padding: Option<&'a [u8]>,
    integers: Option<Integers>,
    quantizer: Option<Quantizer>,
}

/// A convolution whose shapes have been checked.
#[derive(Clone, Debug)]
pub struct Convolution<'a> {
    filter: &'a FilterShape,
    input: Dims,
    shape: Dims,
    windows: [SlidingWindow; AXES],
}

impl<'a> Convolution<'a> {
    /// Checks an input of shape `[batch, channels, spatial...]`, with a [`Sliding`] for each
    /// spatial axis.
    pub fn new(filter: &'a FilterShape, input: &[usize], sliding: &[Sliding]) -> Result<Self> {
        let (rank, channels) = (filter.window.len(), filter.groups.saturating_mul(filter.inputs));
        ensure!(
            input.len() == rank + 2 && sliding.len() == rank,
            "a window of {:?} cannot slide along {} axes of an input of shape {input:?}",
            filter.window,
            sliding.len()
        );
        ensure!(
            input[1] == channels,
            "the input of shape {input:?} has {} channels, but the weight takes {channels}",
            input[1]
        );
        let mut windows = [SlidingWindow::identity(1); AXES];
        windows[0] = SlidingWindow::identity(input[0]);
        let mut shape = Dims::from_slice(&[input[0], filter.output_channels()]);
        let slide = if filter.transposed { Sliding::under } else { Sliding::over };
        for (axis, window) in windows[AXES - rank..].iter_mut().enumerate() {
            *window = slide(sliding[axis], axis + 2, input[axis + 2], filter.window[axis])?;
            shape.push(window.output);
            if channels == 0 {
                // Every sum is empty, and a weight with no elements may claim any number of taps.
                *window =
                    SlidingWindow { input: window.input, ..SlidingWindow::identity(window.output) };
            }
        }
        shape::byte_size(filter.dtype, &shape)?;
        Ok(Self { filter, input: input.into(), shape, windows })
    }

    /// The shape of the result.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// The most products in the sum of one output.
    pub fn terms(&self) -> usize {
        volume(self.windows.map(|window| window.taps)).saturating_mul(self.filter.inputs)
    }

    /// What a run on so many threads is charged while it lasts, beside its result.
    pub fn scratch_bytes(&self, threads: usize) -> u64 {
        if self.shape.contains(&0) { 0 } else { footprint(self.plan(threads).2) as u64 }
    }

    /// The algorithms, and the scratch that serves either.
    fn plan(&self, threads: usize) -> (Direct, Option<Winograd>, usize) {
        let widest = if self.filter.transposed {
            ConvolutionAxis::widest_phase
        } else {
            ConvolutionAxis::new
        };
        let axes = self.windows.each_ref().map(widest);
        let direct = Direct::new(self.filter, &axes, threads);
        let winograd = Winograd::new(self.filter, &axes, threads);
        let bytes = winograd.map_or(0, |plan| plan.division.scratch_len());
        (direct, winograd, bytes.max(direct.division.scratch_len()))
    }

    /// Convolves an input of the planned shape, in any dtype and layout, with the planned filter
    /// of floats.
    pub fn run(
        &self,
        ctx: &Context,
        x: &Tensor,
        filter: &Filter,
        fused: ConvolutionEpilogue,
    ) -> Result<Tensor> {
        assert!(!self.filter.is_of_bytes);
        let out = self.allocate(ctx, x, filter)?;
        if out.size() > 0 {
            // SAFETY: the input and the filter are the planned ones, and the result is new.
            unsafe { self.write(ctx, (x, filter), fused, ByteSteps::default(), &out) }?;
        }
        Ok(out)
    }

    fn allocate(&self, ctx: &Context, x: &Tensor, filter: &Filter) -> Result<Tensor> {
        assert!(x.shape() == &self.input[..] && std::ptr::eq(filter.shape(), self.filter));
        ctx.uninit(self.filter.dtype, &self.shape)?.with_layout(channels_last(&self.shape))
    }

    /// # Safety
    /// `x` must have the planned pixels, and the channels that the filter's kernels stage. `steps`
    /// must be valid for every output channel, and `out` a new result that is not empty.
    unsafe fn write(
        &self,
        ctx: &Context,
        (x, filter): (&Tensor, &Filter),
        fused: ConvolutionEpilogue,
        steps: ByteSteps,
        out: &Tensor,
    ) -> Result<()> {
        let (direct, winograd, bytes) = self.plan(ctx.pool().threads());
        let mut scratch =
            ctx.scratch::<u8>(bytes).map_err(|it| it.allocating("a convolution's scratch"))?;
        let (origin, strides) = (out.write_ptr(ctx)?, pixel_strides(out));
        let job = |axes: [ConvolutionAxis; AXES], residual: Option<*const u8>| {
            let first = offset(axes.map(|axis| axis.result.0), strides);
            let pixels = |origin| {
                Strided { origin, dtype: out.dtype(), row_stride: 1, col_stride: 1 }.shifted(first)
            };
            let epilogue = Epilogue {
                integers: steps.integers,
                bias: filter
                    .bias
                    .as_ref()
                    .map(|it| Strided::by_column(it.as_ptr(), it.dtype(), it.strides()[0])),
                residual: residual.map(|it| pixels(it.cast_mut())),
                clamp: fused.clamp,
                activation: fused.activation,
                quantizer: steps.quantizer,
                ..Epilogue::plain(pixels(origin))
            };
            let output_steps =
                array::from_fn(|axis| strides[axis].wrapping_mul(axes[axis].result.1 as isize));
            ConvolutionJob { x, padding: steps.padding, filter, axes, epilogue, output_steps }
        };
        let residual =
            || fused.residual.map(|residual| residual_for(ctx, residual, out)).transpose();
        let axes = self.windows.each_ref().map(ConvolutionAxis::new);
        if self.filter.transposed {
            let (phases, residual) = (self.windows.map(|it| it.stride.min(it.output)), residual()?);
            for phase in (0..volume(phases)).map(|number| unravel(number, phases)) {
                let axes =
                    array::from_fn(|axis| ConvolutionAxis::phase(&self.windows[axis], phase[axis]));
                // SAFETY: a phase has outputs of the new result, and the plan is for the widest.
                unsafe { direct.run(ctx, &job(axes, residual), &mut scratch) }?;
            }
        } else if !match winograd {
            // SAFETY: the axes are the planned ones, which span `x` and the new result.
            Some(winograd) => unsafe { winograd.run(ctx, &job(axes, residual()?), &mut scratch) }?,
            None => false,
        } {
            // SAFETY: the axes are the planned ones, which span `x` and the new result.
            unsafe { direct.run(ctx, &job(axes, residual()?), &mut scratch) }?;
        }
        Ok(())
    }
}

/// The address of `residual` in the layout and dtype of `out`, into which it is copied if need be.
fn residual_for(ctx: &Context, residual: &Tensor, out: &Tensor) -> Result<*const u8> {
    if is_laid_out_as(residual, out) {
        return Ok(residual.as_ptr());
    }
    assign(&ctx.for_temporaries(), out, residual)?;
    Ok(out.as_ptr())
}

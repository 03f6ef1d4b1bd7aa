//! Layer, RMS and group normalisation.

use std::ops::Range;

use tensorscope_base::{DType, Element, Result, ensure};
use tensorscope_core::{Context, Pool, SharedSlice, Tensor};
use tensorscope_kernels::nn::{Affine, Moments, Run, WorkingFloat};

use super::lines::{Lines, RowKernel};
use super::{TASK_ELEMENTS, check_float, count, with_real};
use crate::run_reader::{Repeated, repeating};

/// Layer or RMS normalisation over the last axes.
#[derive(Clone, Copy)]
pub struct Normalization<'a> {
    /// How many axes are normalised together.
    pub axes: usize,
    /// Whether the mean is subtracted, which RMS normalisation leaves out.
    pub centred: bool,
    /// A factor that broadcasts to the input.
    pub weight: Option<&'a Tensor>,
    /// A term that broadcasts to the input.
    pub bias: Option<&'a Tensor>,
    /// What is added to the variance.
    pub epsilon: f64,
}

impl<'a> Normalization<'a> {
    /// As PyTorch has it: over the axes that `weight` and `bias` span exactly, or the last one.
    pub fn spanning(
        x: &Tensor,
        centred: bool,
        [weight, bias]: [Option<&'a Tensor>; 2],
        epsilon: f64,
    ) -> Result<Self> {
        let axes = weight.or(bias).map_or(1, Tensor::rank).max(1);
        ensure!(axes <= x.rank(), "cannot normalise the last {axes} axes of {x}");
        check_shapes([weight, bias], &x.shape()[x.rank() - axes..], x)?;
        Ok(Self { axes, centred, weight, bias, epsilon })
    }

    /// Normalises `x`.
    pub fn apply(&self, ctx: &Context, x: &Tensor) -> Result<Tensor> {
        with_real!(x.dtype(), T => self.run::<T>(ctx, x, &|_, _| ()))
    }

    /// Also gives each mean and reciprocal deviation, as `float32` and with the rank of `x`.
    pub fn apply_with_moments(&self, ctx: &Context, x: &Tensor) -> Result<[Tensor; 3]> {
        let mut shape = x.layout().shape.clone();
        shape.iter_mut().rev().take(self.axes).for_each(|len| *len = 1);
        let undefined = || -> Result<Tensor> {
            let mut moments = ctx.uninit(DType::Float32, &shape)?;
            ctx.for_each_chunk(moments.fresh(), TASK_ELEMENTS, |_, chunk| chunk.fill(f32::NAN))?;
            Ok(moments)
        };
        let (mut means, mut factors) = (undefined()?, undefined()?);
        let slots = [means.fresh::<f32>(), factors.fresh()].map(SharedSlice::new);
        let result = with_real!(x.dtype(), T => self.run::<T>(ctx, x, &|row, moments| {
            for (slots, value) in slots.iter().zip([moments.mean, moments.inverse_deviation]) {
                // SAFETY: each row is measured once.
                unsafe { slots.slice(row..row + 1)[0] = value.cast() };
            }
        }))?;
        Ok([result, means, factors])
    }

    fn run<T: WorkingFloat>(
        &self,
        ctx: &Context,
        x: &Tensor,
        record: &(dyn Fn(usize, Moments<T>) + Sync),
    ) -> Result<Tensor> {
        check_arguments(x, [self.weight, self.bias], self.epsilon)?;
        let spread =
            |it: Option<&Tensor>| it.map(|it| repeating(it, x.shape(), self.axes)).transpose();
        let parameters = [spread(self.weight)?, spread(self.bias)?];
        let parameters = parameters.each_ref().map(|it| Repeated::new(ctx.isa(), it.as_ref()));
        let (isa, len) = (ctx.isa(), count(&x.shape()[x.rank() - self.axes..]));
        map_rows(ctx, x, len, &|row, mut run: Run<T>, progress| {
            let moments = Moments::of(isa, run.values(), self.centred, self.epsilon, progress)?;
            record(row, moments);
            for step in progress.steps(len) {
                let Range { start, end } = step?;
                let (mut run, range) = (run.part(start..end), row * len + start..row * len + end);
                Repeated::for_each_pair(&parameters, range, |place, weight, bias| {
                    moments.normalize(isa, run.part(place), Affine::Each(weight, bias));
                });
            }
            Ok(())
        })
    }
}

/// Normalises each of `groups` groups of channels in each item of `[batch, channels, ...]`.
pub fn group_norm(
    ctx: &Context,
    x: &Tensor,
    groups: i64,
    parameters: [Option<&Tensor>; 2],
    epsilon: f64,
) -> Result<Tensor> {
    check_arguments(x, parameters, epsilon)?;
    ensure!(x.rank() >= 2, "the input, {x}, needs a batch axis and a channel axis");
    let (channels, area) = (x.shape()[1], count(&x.shape()[2..]));
    let divides = groups > 0 && channels.is_multiple_of(groups as usize);
    ensure!(divides, "cannot split the {channels} channels of {x} into {groups} groups");
    check_shapes(parameters, &[channels], x)?;
    let (isa, members) = (ctx.isa(), channels / groups as usize);
    with_real!(x.dtype(), T => {
        let parameters = parameters.map(|it| Repeated::<T>::new(isa, it));
        map_rows(ctx, x, members * area, &|row, mut run: Run<T>, progress| {
            let moments = Moments::of(isa, run.values(), true, epsilon, progress)?;
            for step in progress.steps(members * area) {
                let Range { start, end } = step?;
                let first = start / area;
                let channels = row * members + first..row * members + end.div_ceil(area);
                Repeated::for_each_pair(&parameters, channels, |place, weight, bias| {
                    for (index, channel) in (first + place.start..first + place.end).enumerate() {
                        let own = |all: Option<&[T]>, absent| all.map_or(absent, |all| all[index]);
                        let affine = Affine::Uniform(own(weight, 1.0), own(bias, 0.0));
                        let part = start.max(channel * area)..end.min((channel + 1) * area);
                        moments.normalize(isa, run.part(part), affine);
                    }
                });
            }
            Ok(())
        })
    })
}

/// [`group_norm`] with a group for each channel.
pub fn instance_norm(
    ctx: &Context,
    x: &Tensor,
    parameters: [Option<&Tensor>; 2],
    epsilon: f64,
) -> Result<Tensor> {
    group_norm(
        ctx,
        x,
        x.shape().get(1).map_or(1, |&channels| channels.max(1) as i64),
        parameters,
        epsilon,
    )
}

/// The scratch for normalising a tensor of this shape, `len` elements at a time.
pub fn norm_scratch(pool: &Pool, dtype: DType, shape: &[usize], len: usize) -> u64 {
    plan(dtype, count(shape), len).map_or(0, |lines| lines.scratch(pool))
}

fn plan(dtype: DType, size: usize, len: usize) -> Option<Lines> {
    (size > 0).then(|| Lines::new(dtype, [size / len, len, 1], false))
}

fn map_rows<T: WorkingFloat>(
    ctx: &Context,
    x: &Tensor,
    len: usize,
    kernel: &RowKernel<T>,
) -> Result<Tensor> {
    match plan(x.dtype(), x.size(), len) {
        Some(lines) => lines.map(ctx, x, kernel, None),
        None => ctx.uninit(x.dtype(), x.shape()),
    }
}

fn named(parameters: [Option<&Tensor>; 2]) -> impl Iterator<Item = (&str, &Tensor)> {
    ["weight", "bias"].into_iter().zip(parameters).filter_map(|(name, it)| Some((name, it?)))
}

/// Half floats may have `float32` parameters, as mixed-precision training leaves them.
fn check_arguments(x: &Tensor, parameters: [Option<&Tensor>; 2], epsilon: f64) -> Result<()> {
    check_float("input", x)?;
    ensure!(epsilon >= 0.0, "epsilon must be zero or more, not {epsilon}");
    for (name, it) in named(parameters) {
        let suits = [x.dtype(), x.dtype().widened()].contains(&it.dtype());
        ensure!(suits, "the {name}, {it}, must have the dtype of {x}; convert with astype");
    }
    Ok(())
}

fn check_shapes(parameters: [Option<&Tensor>; 2], shape: &[usize], x: &Tensor) -> Result<()> {
    for (name, it) in named(parameters) {
        ensure!(it.shape() == shape, "the {name}, {it}, must have the shape {shape:?} to suit {x}");
    }
    Ok(())
}

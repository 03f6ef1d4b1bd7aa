//! `BatchNormalization`.

use tensorscope_base::{DType, Element, Result, bail, with_element};
use tensorscope_core::{Context, Layout, Tensor};
use tensorscope_ops::spatial::{Statistics, batch_norm, batch_norm_scratch_bytes, result_layout};

use crate::elements::float_at;
use crate::framework::{Inputs, NodeCall, NodePlan, Operator, Spec};

const MEAN: usize = 3;
const VARIANCE: usize = 4;

/// Normalises input 0 by a weight, a bias, a mean and a variance.
#[derive(Clone, Copy)]
pub struct BatchNorm {
    epsilon: f64,
    /// In training, the share of the given statistics that the running ones keep.
    momentum: Option<f64>,
    /// Whether a channel shares its statistics. Before opset 9, each element could have its own.
    is_spatial: bool,
}

impl BatchNorm {
    pub(super) fn new(spec: &Spec) -> Result<Self> {
        let is_training = match spec.opset() {
            ..14 => (1..spec.output_count()).any(|index| spec.has_output(index)),
            _ => spec.flag("training_mode", false)?,
        };
        let momentum = f64::from(spec.float("momentum")?.unwrap_or(0.9));
        let epsilon = spec.float("epsilon")?.unwrap_or(1e-5).into();
        let is_spatial = spec.flag("spatial", true)?;
        Ok(Self { epsilon, momentum: is_training.then_some(momentum), is_spatial })
    }

    /// Whether it takes its statistics from its input.
    fn is_training(&self) -> bool {
        self.momentum.is_some()
    }

    /// Whether it only scales and shifts each channel.
    pub fn is_affine(&self) -> bool {
        self.is_spatial && !self.is_training()
    }

    /// The input with its channels along axis 1. A vector counts as a batch with one channel.
    fn with_channels(&self, layout: &Layout) -> Result<Layout> {
        let Some((&batch, rest)) = layout.shape.split_first() else {
            bail!("its input must have an axis")
        };
        if self.is_spatial && !rest.is_empty() {
            return Ok(layout.clone());
        }
        Ok(flattened(layout, &[batch, rest.iter().product()]))
    }

    /// One of inputs 1 to 4, with an element for each channel.
    fn parameter(&self, call: &NodeCall, index: usize) -> Result<Tensor> {
        let given = call.input(index)?;
        match self.is_spatial {
            true => Ok(given.clone()),
            false => given.with_layout(flattened(given.layout(), &[given.size()])),
        }
    }

    /// What inputs 1 to 4 mean.
    pub fn statistics<'a>(
        &self,
        [weight, bias, mean, variance]: [&'a Tensor; 4],
    ) -> Statistics<'a> {
        Statistics { mean, variance, weight: Some(weight), bias: Some(bias), epsilon: self.epsilon }
    }
}

fn flattened(layout: &Layout, shape: &[usize]) -> Layout {
    layout.reshaped(shape).expect("it is a vector, or else contiguous")
}

/// The mean and the population variance of each channel, as `float64`.
fn moments(ctx: &Context, x: &Tensor) -> Result<[Tensor; 2]> {
    let shape = [x.shape()[1]];
    let [mut means, mut variances] =
        [ctx.uninit(DType::Float64, &shape)?, ctx.uninit(DType::Float64, &shape)?];
    let slots = means.fresh::<f64>().iter_mut().zip(variances.fresh::<f64>());
    let progress = ctx.progress();
    for (channel, (mean, variance)) in slots.enumerate() {
        let layout = x.layout().clone().stepped(1, channel, 1, 1);
        let average = |term: &dyn Fn(f64) -> f64| -> Result<f64> {
            let terms =
                layout.offsets().map(|at| progress.advance(1).map(|()| term(float_at(x, at))));
            Ok(terms.sum::<Result<f64>>()? / layout.size() as f64)
        };
        let centre = average(&|value| value)?;
        (*mean, *variance) = (centre, average(&|value| (value - centre).powi(2))?);
    }
    Ok([means, variances])
}

/// `given * momentum + current * (1 - momentum)`, in the dtype of `given`.
fn blend(ctx: &Context, given: &Tensor, current: &Tensor, momentum: f64) -> Result<Tensor> {
    let mut blended = ctx.uninit(given.dtype(), given.shape())?;
    let pairs = given.layout().offsets().zip(current.data::<f64>());
    let values =
        pairs.map(|(at, current)| float_at(given, at) * momentum + current * (1.0 - momentum));
    let progress = ctx.progress();
    with_element!(given.dtype(), T => {
        for (slot, value) in blended.fresh::<T>().iter_mut().zip(values) {
            progress.advance(1)?;
            *slot = value.cast();
        }
    });
    Ok(blended)
}

impl Operator for BatchNorm {
    fn run(&self, ctx: &Context, call: &mut NodeCall) -> Result<()> {
        let input = call.input(0)?.clone();
        let x = input.with_layout(self.with_channels(input.layout())?)?;
        let [weight, bias, mean, variance] =
            [1, 2, MEAN, VARIANCE].map(|it| self.parameter(call, it));
        let parameters = [weight?, bias?, mean?, variance?];
        let given = self.statistics(parameters.each_ref());
        given.check(x.shape()[1])?;
        let current = self.is_training().then(|| moments(ctx, &x)).transpose()?;
        let used = current.as_ref().map_or(given, |[mean, variance]| Statistics {
            mean,
            variance,
            ..given
        });
        call.output(
            batch_norm(ctx, &x, used)?.with_layout(result_layout(input.layout(), input.shape()))?,
        )?;
        let (Some(momentum), Some(current)) = (self.momentum, current) else { return Ok(()) };
        // The running statistics, and then, before opset 14, those of this batch.
        for output in 0..4 {
            let (given, kept) =
                (call.input(MEAN + output % 2)?, if output < 2 { momentum } else { 0.0 });
            match call.wants(1 + output) {
                true => call.output(blend(ctx, given, &current[output % 2], kept)?)?,
                false => call.skip_output(),
            }
        }
        Ok(())
    }

    fn plan(&self, _: &Context, plan: &mut NodePlan) -> Result<()> {
        let (dtype, layout) = (plan.dtype(0)?, plan.layout(0)?);
        let channels = self.with_channels(layout)?.shape[1];
        plan.output_laid_out(dtype, result_layout(layout, &layout.shape))?;
        plan.charge(batch_norm_scratch_bytes(dtype, channels));
        if self.is_training() {
            (0..2).try_for_each(|_| plan.temporary(DType::Float64, &[channels]))?;
            for output in 0..4 {
                match plan.wants(1 + output) {
                    true => plan.output_like(MEAN + output % 2)?,
                    false => plan.skip_output(),
                }
            }
        }
        Ok(())
    }

    fn takes_view(&self, _: usize) -> bool {
        self.is_spatial
    }
}

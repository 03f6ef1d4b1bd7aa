//! Softmax, and layer and instance normalisation.

use std::ops::Range;

use tensorscope_base::{DType, Result, ensure};
use tensorscope_core::{Context, Dims, shape};
use tensorscope_ops::elementwise::{BinaryOp, binary_in_place};
use tensorscope_ops::movement;
use tensorscope_ops::nn::{self, Normalization};

use super::shared_dtype;
use crate::framework::{
    Composite, Inputs, NodeCall, NodePlan, Operator, Spec, Steps, built, composed,
};

/// Softmax or its logarithm.
#[derive(Clone, Copy)]
pub struct Softmax {
    /// Which of the two.
    pub kind: nn::SoftmaxKind,
    /// The axis, which may count from the end.
    pub axis: i64,
    /// Whether all the later axes are taken with it, as they were before opset 13.
    pub flattens: bool,
}

impl Softmax {
    /// The plain one, along the last axis.
    pub const LAST_AXIS: Self = Self { kind: nn::SoftmaxKind::Plain, axis: -1, flattens: false };

    pub(super) fn new(spec: &Spec, kind: nn::SoftmaxKind) -> Result<Self> {
        let flattens = spec.opset() < 13;
        Ok(Self {
            kind,
            axis: spec.int("axis")?.unwrap_or(if flattens { 1 } else { -1 }),
            flattens,
        })
    }

    fn may_overwrite(inputs: &dyn Inputs) -> Result<bool> {
        Ok(inputs.dtype(0)?.is_float() && inputs.layout(0)?.is_contiguous())
    }

    pub(super) fn axes(&self, rank: usize) -> Result<Range<usize>> {
        let axis = shape::axis(self.axis, rank)?;
        Ok(axis..if self.flattens { rank } else { axis + 1 })
    }
}

impl Operator for Softmax {
    fn run(&self, ctx: &Context, call: &mut NodeCall) -> Result<()> {
        let axes = self.axes(call.shape(0)?.len())?;
        if Self::may_overwrite(call)?
            && let Some(x) = call.reuse(0)
        {
            return call.output(nn::softmax_in_place(ctx, self.kind, x, axes)?);
        }
        call.output(nn::softmax(ctx, self.kind, call.input(0)?, axes)?)
    }

    fn plan(&self, ctx: &Context, plan: &mut NodePlan) -> Result<()> {
        let shape = plan.shape(0)?;
        plan.charge(nn::softmax_scratch(
            ctx.pool(),
            plan.dtype(0)?,
            shape,
            self.axes(shape.len())?,
        ));
        if Self::may_overwrite(plan)? { plan.reuse(0) } else { plan.output_like(0) }
    }

    fn takes_view(&self, _: usize) -> bool {
        true
    }
}

/// Layer or RMS normalisation of input 0, times input 1, plus input 2.
#[derive(Clone, Copy)]
pub struct LayerNorm {
    /// The first of the axes, which may count from the end.
    axis: i64,
    centred: bool,
    epsilon: f64,
    /// The dtype of outputs 1 and 2, the mean and the reciprocal deviation.
    stash: DType,
}

pub(super) fn layer_norm(spec: &mut Spec) -> Result<Box<dyn Operator>> {
    let (axis, stash) =
        (spec.int("axis")?.unwrap_or(-1), spec.dtype("stash_type")?.unwrap_or(DType::Float32));
    ensure!(stash.is_float(), "attribute stash_type is {stash}, not a float");
    let norm = LayerNorm { stash, ..LayerNorm::new(axis, true, spec.float_or("epsilon", 1e-5)?) };
    if spec.opset() < 17 { composed(MixedLayerNorm(norm)) } else { built(norm) }
}

/// ONNX Runtime's own form, from before the standard had one. Its input may differ in dtype from
/// its scale, which decides that of the output.
struct MixedLayerNorm(LayerNorm);

impl Composite for MixedLayerNorm {
    fn compose(&self, steps: &Steps) -> Result<()> {
        let (x, scale) = (steps.input(0)?, steps.input(1)?);
        let (dtype, working) = (scale.dtype(), x.dtype().promote(scale.dtype()));
        let bias = steps.optional(2)?.map(|it| it.cast(working)).transpose()?;
        let inputs = [Some(x.cast(working)?), Some(scale.cast(working)?), bias];
        let [y, mean, factor] =
            steps.apply_for([true, steps.wants(1), steps.wants(2)], &self.0, inputs)?;
        let outputs = [y.map(|it| it.cast(dtype)).transpose()?, mean, factor];
        (0..)
            .zip(outputs)
            .try_for_each(|(index, it)| it.map_or(Ok(()), |it| steps.output(index, it)))
    }
}

impl LayerNorm {
    /// From `axis` on. Unless it is `centred`, it is RMS normalisation.
    pub fn new(axis: i64, centred: bool, epsilon: f64) -> Self {
        Self { axis, centred, epsilon, stash: DType::Float32 }
    }

    /// How many axes are normalised, and the shape of the output if the parameters of a fused
    /// node make it larger than the input.
    fn geometry(&self, inputs: &dyn Inputs) -> Result<(usize, Option<Dims>)> {
        let x = inputs.shape(0)?;
        let mut shape = Dims::from_slice(x);
        for index in (1..=2).filter(|&index| inputs.has(index)) {
            shape = shape::broadcast(&shape, inputs.shape(index)?)?;
        }
        let is_larger = *shape != *x;
        ensure!(
            !is_larger || !wants_moments(inputs),
            "its scale and bias do not broadcast to {x:?}"
        );
        Ok((x.len() - shape::axis(self.axis, x.len())?, is_larger.then_some(shape)))
    }
}

fn wants_moments(inputs: &dyn Inputs) -> bool {
    inputs.wants(1) || inputs.wants(2)
}

impl Operator for LayerNorm {
    fn run(&self, ctx: &Context, call: &mut NodeCall) -> Result<()> {
        let (x, (axes, larger)) = (call.input(0)?, self.geometry(call)?);
        let (weight, bias) = (call.optional(1)?, call.optional(2)?);
        let norm =
            Normalization { axes, centred: self.centred, weight, bias, epsilon: self.epsilon };
        if wants_moments(call) {
            let [y, mean, factor] = norm.apply_with_moments(ctx, x)?;
            call.output(y)?;
            call.output(movement::contiguous(ctx, &mean, self.stash)?)?;
            return call.output(movement::contiguous(ctx, &factor, self.stash)?);
        }
        let Some(shape) = larger else { return call.output(norm.apply(ctx, x)?) };
        shared_dtype(call)?;
        let plain = Normalization { weight: None, bias: None, ..norm }.apply(ctx, x)?;
        let y = movement::copy(ctx, &plain.broadcast_to(&shape)?)?;
        for (op, parameter) in [(BinaryOp::Multiply, weight), (BinaryOp::Add, bias)] {
            parameter.map_or(Ok(()), |it| binary_in_place(ctx, op, &y, it))?;
        }
        call.output(y)
    }

    fn plan(&self, ctx: &Context, plan: &mut NodePlan) -> Result<()> {
        let (dtype, mut shape, (axes, larger)) =
            (plan.dtype(0)?, Dims::from_slice(plan.shape(0)?), self.geometry(plan)?);
        let first = shape.len() - axes;
        plan.charge(nn::norm_scratch(ctx.pool(), dtype, &shape, shape[first..].iter().product()));
        if let Some(larger) = larger {
            plan.temporary(dtype, &shape)?;
            return plan.output(dtype, &larger);
        }
        plan.output_like(0)?;
        shape[first..].fill(1);
        for _ in 0..if wants_moments(plan) { 2 } else { 0 } {
            if self.stash != DType::Float32 {
                plan.temporary(DType::Float32, &shape)?;
            }
            plan.output(self.stash, &shape)?;
        }
        Ok(())
    }

    fn takes_view(&self, _: usize) -> bool {
        true
    }
}

struct InstanceNorm {
    epsilon: f64,
}

pub(super) fn instance_norm(spec: &mut Spec) -> Result<Box<dyn Operator>> {
    built(InstanceNorm { epsilon: spec.float_or("epsilon", 1e-5)? })
}

impl Operator for InstanceNorm {
    fn run(&self, ctx: &Context, call: &mut NodeCall) -> Result<()> {
        let parameters = [call.optional(1)?, call.optional(2)?];
        call.output(nn::instance_norm(ctx, call.input(0)?, parameters, self.epsilon)?)
    }

    fn plan(&self, ctx: &Context, plan: &mut NodePlan) -> Result<()> {
        let shape = plan.shape(0)?;
        plan.charge(nn::norm_scratch(
            ctx.pool(),
            plan.dtype(0)?,
            shape,
            shape.iter().skip(2).product(),
        ));
        plan.output_like(0)
    }

    fn takes_view(&self, _: usize) -> bool {
        true
    }
}

//! Normalisation by groups of channels, by a vector's length, and by mean and variance.

use tensorscope_base::{Result, ensure};
use tensorscope_core::Context;
use tensorscope_ops::elementwise::{BinaryOp, UnaryOp};
use tensorscope_ops::nn;

use super::reductions::Statistic;
use super::widening::{formula, widening};
use crate::framework::{
    Composed, Composite, Definition, Inputs, Ints, NodeCall, NodePlan, Operator, Spec, Steps, built,
};

pub(super) const DEFINITIONS: &[Definition] = &[
    Definition::new("GroupNormalization", 18, 3..=3, |spec| {
        let (groups, epsilon) =
            (spec.positive("num_groups", None)?, spec.float_or("epsilon", 1e-5)?);
        let norm = GroupNorm { groups, epsilon };
        if spec.opset() < 21 { widening(Composed(ParametersByGroup(norm))) } else { built(norm) }
    }),
    Definition::new("LpNormalization", 1, 1..=1, lp_normalization),
    // ONNX Runtime has it, with other attributes, from before it joined the standard at opset 9.
    Definition::new("MeanVarianceNormalization", 1, 1..=1, mean_variance_normalization),
];

/// Normalises each group of channels, and then scales and shifts each channel.
pub struct GroupNorm {
    /// The number of groups, which is positive.
    pub groups: usize,
    /// What is added to the variance.
    pub epsilon: f64,
}

impl Operator for GroupNorm {
    fn run(&self, ctx: &Context, call: &mut NodeCall) -> Result<()> {
        let (x, parameters) = (call.input(0)?, [call.optional(1)?, call.optional(2)?]);
        call.output(nn::group_norm(ctx, x, self.groups as i64, parameters, self.epsilon)?)
    }

    fn plan(&self, ctx: &Context, plan: &mut NodePlan) -> Result<()> {
        let (dtype, shape) = (plan.dtype(0)?, plan.shape(0)?);
        let members = members(shape, self.groups)?;
        let len = members * shape[2..].iter().product::<usize>();
        plan.charge(nn::norm_scratch(ctx.pool(), dtype, shape, len));
        plan.output_like(0)
    }

    fn takes_view(&self, _: usize) -> bool {
        true
    }
}

/// The channels in each group.
fn members(shape: &[usize], groups: usize) -> Result<usize> {
    let divides = shape.get(1).is_some_and(|channels| channels.is_multiple_of(groups));
    ensure!(divides, "cannot split the channels of {shape:?} into {groups} groups");
    Ok(shape[1] / groups)
}

/// Before opset 21, the channels of a group shared their scale and bias.
struct ParametersByGroup(GroupNorm);

impl Composite for ParametersByGroup {
    fn compose(&self, steps: &Steps) -> Result<()> {
        let (x, groups) = (steps.take(0)?, self.0.groups);
        let members = members(&x.shape(), groups)?;
        let by_channel = |index| {
            let column = steps.take(index)?.reshape(&[groups, 1])?;
            column.broadcast_to(&[groups, members])?.reshape(&[groups * members])
        };
        steps.output(0, steps.apply(&self.0, [x, by_channel(1)?, by_channel(2)?])?)
    }
}

fn lp_normalization(spec: &mut Spec) -> Result<Box<dyn Operator>> {
    let (axis, order) = (spec.int("axis")?.unwrap_or(-1), spec.int("p")?.unwrap_or(2));
    ensure!(matches!(order, 1 | 2), "attribute p must be 1 or 2, not {order}");
    formula(move |x| {
        let norm = match order {
            1 => x.clone().unary(UnaryOp::Abs)?.reduce(Statistic::Sum, &[axis])?,
            _ => x.clone().reduce(Statistic::L2, &[axis])?,
        };
        // A vector of zeros stays as it is.
        x.over(norm.clone().binary(BinaryOp::NotEqual, 0.0)?.select(norm, f64::INFINITY)?)
    })
}

fn mean_variance_normalization(spec: &mut Spec) -> Result<Box<dyn Operator>> {
    let (given, joins_channels) = (spec.ints("axes")?, spec.flag("across_channels", false)?);
    let (divides, epsilon) =
        (spec.flag("normalize_variance", true)?, spec.float_or("epsilon", 1e-9)?);
    formula(move |x| {
        let all = 0..x.shape().len() as i64;
        let axes: &Ints = match &given {
            Some(axes) if !axes.is_empty() => axes,
            Some(_) => &all.collect(),
            None => &all.filter(|&axis| axis < 4 && (axis != 1 || joins_channels)).collect(),
        };
        let mean = x.clone().reduce(Statistic::Mean, axes)?;
        let centred = x.minus(mean)?;
        if !divides {
            return Ok(centred);
        }
        let variance = centred.clone().unary(UnaryOp::Square)?.reduce(Statistic::Mean, axes)?;
        centred.over(variance.unary(UnaryOp::Sqrt)?.plus(epsilon)?)
    })
}

//! Moves into a convolution what follows it: a batch norm, a factor or an addend for each channel,
//! a residual sum, a clamp and an activation.

use tensorscope_base::{DType, Element, Result, with_element};
use tensorscope_core::{Context, Layout, Tensor};
use tensorscope_ops::elementwise::{BinaryOp, binary};
use tensorscope_ops::nn::Activation;
use tensorscope_ops::reduce::{self, Axes};

use crate::elements::float_at;
use crate::graph::{Graph, NodeId, ValueId};
use crate::operators::choosing::Clip;
use crate::operators::dense::Activate;
use crate::operators::elementwise::Binary;
use crate::operators::spatial::{BatchNorm, Conv};

/// Scaled by more, the terms of a sum could overflow with both signs where the scaled sum does not.
const LARGEST_SCALE: f64 = (1 << 24) as f64;

/// A convolution that is being extended.
struct Fusion {
    conv: Conv,
    inputs: [Option<ValueId>; 4],
}

pub fn fuse_convolution(ctx: &Context, graph: &mut Graph, node: NodeId) -> Result<()> {
    let op =
        graph.operator::<Binary>(node).filter(|_| graph.inputs(node).len() == 2).map(|it| it.0);
    // Both binary ops that are fused commute.
    for side in 0..1 + usize::from(op.is_some()) {
        let Some(mut fusion) =
            graph.input(node, side).and_then(|value| Fusion::ending_in(graph, value))
        else {
            continue;
        };
        let is_fused = match (op, graph.input(node, 1 - side)) {
            (Some(op), Some(other)) => fusion.take_binary(ctx, graph, op, other)?,
            _ => fusion.take_batch_norm(ctx, graph, node)? || fusion.take_function(graph, node),
        };
        if is_fused {
            let kind = if fusion.conv.transposed { "ConvTranspose" } else { "Conv" };
            return graph.replace(ctx, node, kind, fusion.conv, &fusion.inputs);
        }
    }
    Ok(())
}

/// The bounds of a `Relu`, or of a `Clip` by constants, whose input has this dtype if that is known.
pub fn clamp(graph: &Graph, node: NodeId, dtype: Option<DType>) -> Option<[f64; 2]> {
    if graph.operator(node) == Some(&Activate(Activation::Relu)) {
        return Some([0.0, f64::INFINITY]);
    }
    let bound = |index| match graph.input(node, index) {
        Some(value) => graph.scalar(value).filter(|bound| !bound.is_nan()),
        None => Some(Clip::default_bounds(dtype?)?[index - 1]),
    };
    graph.operator::<Clip>(node).and_then(|_| Some([bound(1)?, bound(2)?]))
}

impl Fusion {
    /// The convolution that computes a value which is read once, if it has room for another step.
    fn ending_in(graph: &Graph, value: ValueId) -> Option<Self> {
        graph.sole_consumer(value)?;
        let (node, conv) =
            graph.produced_by::<Conv>(value).filter(|(_, it)| it.activation.is_none())?;
        Some(Self {
            conv: conv.clone(),
            inputs: std::array::from_fn(|index| graph.input(node, index)),
        })
    }

    /// Whether nothing has been done to the sums yet.
    fn is_bare(&self) -> bool {
        self.conv.clamp.is_none() && self.inputs[Conv::RESIDUAL].is_none()
    }

    fn take_function(&mut self, graph: &Graph, node: NodeId) -> bool {
        let weight = self.inputs[Conv::WEIGHT].and_then(|value| graph.constant(value));
        let bounds =
            clamp(graph, node, weight.map(Tensor::dtype)).filter(|_| self.conv.clamp.is_none());
        match (bounds, graph.operator::<Activate>(node)) {
            (Some(_), _) => self.conv.clamp = bounds,
            (None, Some(&Activate(function))) => self.conv.activation = Some(function),
            (None, None) => return false,
        }
        true
    }

    fn take_binary(
        &mut self,
        ctx: &Context,
        graph: &mut Graph,
        op: BinaryOp,
        other: ValueId,
    ) -> Result<bool> {
        let per_channel = self.own_filter(graph).zip(graph.constant(other).cloned());
        let per_channel =
            per_channel.filter(|(filter, constant)| filter.varies_by_channel_alone(constant));
        match (op, per_channel) {
            (BinaryOp::Add | BinaryOp::Multiply, Some((filter, constant))) => {
                let value =
                    |channel| float_at(&constant, constant.offset() + channel % constant.size());
                let pair = |channel| {
                    if op == BinaryOp::Add { [1.0, value(channel)] } else { [value(channel), 0.0] }
                };
                self.fold(ctx, graph, &filter, &pair)
            }
            (BinaryOp::Add, None) if self.is_bare() => {
                self.inputs[Conv::RESIDUAL] = Some(other);
                Ok(true)
            }
            _ => Ok(false),
        }
    }

    fn take_batch_norm(&mut self, ctx: &Context, graph: &mut Graph, node: NodeId) -> Result<bool> {
        let norm = graph.operator::<BatchNorm>(node).filter(|it| it.is_affine()).copied();
        let constants =
            [1, 2, 3, 4].map(|index| graph.constant(graph.input(node, index)?).cloned());
        let (Some(norm), Some(filter), [Some(a), Some(b), Some(c), Some(d)]) =
            (norm, self.own_filter(graph), &constants)
        else {
            return Ok(false);
        };
        let statistics = norm.statistics([a, b, c, d]);
        statistics.check(filter.channels)?;
        self.fold(ctx, graph, &filter, &|channel| statistics.scale_and_shift(channel))
    }

    /// The weight and the bias, if they can be scaled. Half floats would be rounded again.
    fn own_filter(&self, graph: &Graph) -> Option<OwnFilter> {
        let value = self.inputs[Conv::WEIGHT].filter(|_| self.is_bare())?;
        let weight = graph
            .own_constant(value)
            .filter(|it| matches!(it.dtype(), DType::Float32 | DType::Float64))?;
        let axis = usize::from(self.conv.transposed);
        let channels = *weight.shape().get(axis).filter(|_| axis == 0 || self.conv.groups == 1)?;
        let is_valid =
            |bias: &&Tensor| bias.shape() == [channels] && bias.dtype() == weight.dtype();
        let bias = match self.inputs[Conv::BIAS] {
            Some(value) => Some(graph.constant(value).filter(is_valid)?.clone()),
            None => None,
        };
        Some(OwnFilter { weight: weight.clone(), bias, axis, channels })
    }

    /// Changes the filter so that each channel's result is multiplied and then added to, unless
    /// that could change whether a result is finite, infinite or NaN.
    fn fold(
        &mut self,
        ctx: &Context,
        graph: &mut Graph,
        filter: &OwnFilter,
        scale_and_shift: &dyn Fn(usize) -> [f64; 2],
    ) -> Result<bool> {
        let OwnFilter { weight, bias, axis, channels } = filter;
        if !(0..*channels).all(|channel| scale_and_shift(channel)[0].abs() <= LARGEST_SCALE) {
            return Ok(false);
        }
        let vector = |value: &dyn Fn(usize) -> f64| -> Result<Tensor> {
            let mut vector = ctx.uninit(weight.dtype(), &[*channels])?;
            with_element!(weight.dtype(), T => for (channel, slot) in vector.fresh::<T>().iter_mut().enumerate() {
                *slot = value(channel).cast();
            });
            Ok(vector)
        };
        let mut along = Layout::from_axes(weight.shape().iter().map(|&len| (len, 0)), 0);
        along.strides[*axis] = 1;
        let scales = vector(&|channel| scale_and_shift(channel)[0])?.with_layout(along)?;
        let biases = vector(&|channel| {
            let [scale, shift] = scale_and_shift(channel);
            bias.as_ref().map_or(0.0, |bias| float_at(bias, bias.offset() + channel)) * scale
                + shift
        })?;
        let scaled = binary(ctx, BinaryOp::Multiply, weight, &scales)?;
        // An overflow anywhere makes the sum infinite or NaN.
        let total = reduce::sum(ctx, &scaled, Axes { axes: None, keep_dims: false }, None)?;
        if !float_at(&total, total.offset()).is_finite() {
            return Ok(false);
        }
        self.inputs[Conv::WEIGHT] = Some(graph.add_constant(scaled)?);
        self.inputs[Conv::BIAS] = Some(graph.add_constant(biases)?);
        Ok(true)
    }
}

struct OwnFilter {
    weight: Tensor,
    bias: Option<Tensor>,
    /// The weight's axis of output channels, and its length.
    axis: usize,
    channels: usize,
}

impl OwnFilter {
    /// Whether a constant broadcasts to the result, and is the same for all of a channel.
    fn varies_by_channel_alone(&self, constant: &Tensor) -> bool {
        let mut axes = (0..self.weight.rank()).rev().zip(constant.shape().iter().rev());
        constant.dtype() == self.weight.dtype()
            && constant.rank() <= self.weight.rank()
            && axes.all(|(axis, &len)| len == 1 || (axis, len) == (1, self.channels))
    }
}

//! Keeps `float16` values as `float32` from one node to the next, as ONNX Runtime does. Rounding
//! each of them would lose more than the weights' rounding does, and a square could overflow.

use tensorscope_base::{DType, Result};
use tensorscope_core::{Context, List};
use tensorscope_ops::product::WeightShape;

use crate::framework::{Composed, Composite, Steps};
use crate::graph::{Graph, NodeId, ValueId};
use crate::operators::choosing::Cast;
use crate::operators::dense::{Activate, FusedAttention, LinearOperator};
use crate::operators::spatial::Conv;

/// Nodes whose inputs and outputs of floats all have one dtype, and which have no large weight.
/// With those that [`can_widen`] knows by type, they make up the usual networks' layers.
const KINDS: &[&str] = &[
    "Add",
    "AveragePool",
    "BiasGelu",
    "Clip",
    "Div",
    "FastGelu",
    "Gelu",
    "GlobalAveragePool",
    "LayerNormalization",
    "MaxPool",
    "Mul",
    "RMSNormalization",
    "ReduceMean",
    "Reshape",
    "SimplifiedLayerNormalization",
    "SkipLayerNormalization",
    "SkipSimplifiedLayerNormalization",
    "Softmax",
    "Sqrt",
    "Sub",
    "Transpose",
];

/// `float16` as `float32`, and any other dtype as it is.
struct Widen;

impl Composite for Widen {
    fn compose(&self, steps: &Steps) -> Result<()> {
        let x = steps.take(0)?;
        steps.output(0, if x.dtype() == DType::Float16 { x.cast(DType::Float32)? } else { x })
    }
}

/// Rounds a value that this pass has widened. Unlike a cast of the file's, it may be bypassed.
struct RoundToHalf;

impl Composite for RoundToHalf {
    fn compose(&self, steps: &Steps) -> Result<()> {
        steps.output(0, steps.take(0)?.cast(DType::Float16)?)
    }
}

pub fn widen_halves(ctx: &Context, graph: &mut Graph, node: NodeId) -> Result<()> {
    if graph.action(node).is_some_and(|it| it.kind == "Shape") {
        let wide = graph.input(node, 0).and_then(|it| unrounded(graph, it));
        return wide.map_or(Ok(()), |it| graph.set_inputs(ctx, node, &[Some(it)]));
    }
    if !(can_widen(graph, node) && gives_halves(graph, node) && spares_a_rounding(graph, node)) {
        return Ok(());
    }
    let keeps_weight = packs_weight(ctx, graph, node);
    let mut inputs = List::collect(ctx, graph.inputs(node).map(Ok))?;
    for (index, input) in inputs.iter_mut().enumerate() {
        let is_kept =
            keeps_weight && ![0, LinearOperator::BIAS, LinearOperator::RESIDUAL].contains(&index);
        if let Some(value) = input.as_mut().filter(|_| !is_kept) {
            *value = match unrounded(graph, *value) {
                Some(wide) => wide,
                None => graph.add(ctx, node, "Cast", Composed(Widen), &[Some(*value)])?,
            };
        }
    }
    graph.set_inputs(ctx, node, &inputs)?;
    for index in 0..graph.outputs(node).len() {
        if let Some(output) = graph.output(node, index).filter(|&it| graph.is_used(it)) {
            graph.interpose(ctx, node, "Cast", Composed(RoundToHalf), output, &[])?;
        }
    }
    Ok(())
}

fn can_widen(graph: &Graph, node: NodeId) -> bool {
    // A weight that others read too would be held in two forms.
    let owns = |weight| graph.input(node, weight).and_then(|it| graph.own_constant(it)).is_some();
    if graph.operator::<LinearOperator>(node).is_some() {
        return owns(LinearOperator::WEIGHT);
    }
    // It packs half floats as `float32` in any case.
    if graph.operator::<Conv>(node).is_some() {
        return owns(Conv::WEIGHT);
    }
    let is_listed = graph.action(node).is_some_and(|it| KINDS.contains(&it.kind))
        || graph.operator::<Activate>(node).is_some()
        || graph.operator::<FusedAttention>(node).is_some();
    // A norm's moments and a pool's indices have a dtype of their own.
    is_listed && (1..=2).filter_map(|it| graph.output(node, it)).all(|it| !graph.is_used(it))
}

fn gives_halves(graph: &Graph, node: NodeId) -> bool {
    let is_half = |value| {
        unrounded(graph, value).is_some()
            || graph.constant(value).is_some_and(|it| it.dtype() == DType::Float16)
            || graph.produced_by::<Cast>(value).is_some_and(|(_, it)| it.to == Some(DType::Float16))
    };
    // An RMS norm gives the dtype of its scale, which need not be that of its input.
    let is_norm = graph.action(node).is_some_and(|it| it.kind.ends_with("Normalization"));
    let skipped = usize::from(is_norm && graph.input(node, 1).is_some());
    graph.inputs(node).skip(skipped).flatten().any(is_half)
}

fn spares_a_rounding(graph: &Graph, node: NodeId) -> bool {
    let mut readers = graph.outputs(node).iter().flatten().flat_map(|&it| graph.consumers(it));
    graph.inputs(node).flatten().any(|it| unrounded(graph, it).is_some())
        || readers.any(|it| can_widen(graph, it))
}

/// Whether it is a [`LinearOperator`] whose weight will be packed, and can then multiply wider
/// floats.
fn packs_weight(ctx: &Context, graph: &Graph, node: NodeId) -> bool {
    let weight = graph.input(node, LinearOperator::WEIGHT).and_then(|it| graph.constant(it));
    graph.operator::<LinearOperator>(node).zip(weight).is_some_and(|(linear, weight)| {
        let sides = [linear.outputs, weight.size() / linear.outputs.max(1)];
        !weight.dtype().is_float()
            || WeightShape::of_floats(ctx.isa(), weight.dtype(), sides)
                .is_ok_and(|it| it.is_compact())
    })
}

/// The `float32` value that this one was rounded from by this pass.
fn unrounded(graph: &Graph, value: ValueId) -> Option<ValueId> {
    graph.input(graph.produced_by::<Composed<RoundToHalf>>(value)?.0, 0)
}

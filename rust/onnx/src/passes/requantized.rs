//! Spells out ONNX Runtime's elementwise operators of bytes, so that they become
//! [chains](super::chains).

use smallvec::SmallVec;
use tensorscope_base::{DType, Result, Scalar};
use tensorscope_core::Context;
use tensorscope_ops::elementwise::BinaryOp;

use super::quantizers::per_tensor;
use crate::framework::{Composed, Operator};
use crate::graph::{Graph, NodeId};
use crate::operators::dense::{Activate, Convert};
use crate::operators::elementwise::Binary;
use crate::operators::quantized::{Requantized, RequantizedSum};

pub fn spell_out(ctx: &Context, graph: &mut Graph, node: NodeId) -> Result<()> {
    if graph.operator::<Composed<RequantizedSum>>(node).is_some() {
        between_conversions(
            ctx,
            graph,
            node,
            Requantized { operands: 2, operator: Binary(BinaryOp::Add) },
            true,
        )
    } else if let Some(&Composed(product)) = graph.operator::<Composed<Requantized<Binary>>>(node) {
        between_conversions(ctx, graph, node, product, false)
    } else if let Some(&Composed(activation)) =
        graph.operator::<Composed<Requantized<Activate>>>(node)
    {
        between_conversions(ctx, graph, node, activation, false)
    } else {
        Ok(())
    }
}

/// If `is_in_steps`, the operands are scaled to steps of the result, as [`RequantizedSum`] has
/// them.
fn between_conversions(
    ctx: &Context,
    graph: &mut Graph,
    node: NodeId,
    Requantized { operands, operator }: Requantized<impl Operator>,
    is_in_steps: bool,
) -> Result<()> {
    let from = Convert::dequantizing(DType::Float32);
    let places = (0..operands).map(|it| 3 * it + 1).chain([3 * operands]);
    let read = |at: usize| {
        Some((
            per_tensor(graph, from, graph.input(node, at)?, graph.input(node, at + 1)?)?,
            graph.input(node, at + 1),
        ))
    };
    let Some(parameters) = places.map(read).collect::<Option<SmallVec<[_; 3]>>>() else {
        return Ok(());
    };
    let (result, zero_point) = parameters[operands];
    let is_given = (0..operands).all(|it| graph.input(node, 3 * it).is_some());
    if !is_given || parameters.iter().any(|it| it.0.signed != result.signed) {
        return Ok(());
    }
    let (kind, unit) =
        (graph.action(node).map_or("", |it| it.kind), if is_in_steps { result.scale } else { 1.0 });
    let scale = |graph: &mut Graph, scale: f32| {
        graph
            .add_constant(ctx.scalar(Scalar::Float((scale / unit).into()), DType::Float32)?)
            .map(Some)
    };
    let mut reals = SmallVec::<[_; 2]>::new();
    for (operand, &(quantizer, zero_point)) in parameters[..operands].iter().enumerate() {
        let inputs = [graph.input(node, 3 * operand), scale(graph, quantizer.scale)?, zero_point];
        reals.push(Some(graph.add(ctx, node, kind, from, &inputs)?));
    }
    let inputs = [
        Some(graph.add(ctx, node, kind, operator, &reals)?),
        scale(graph, result.scale)?,
        zero_point,
    ];
    graph.replace(ctx, node, kind, Convert::quantizing(result.dtype()), &inputs)
}

//! `softmax(query * keyᵀ * scale + mask) * value`.

use tensorscope_base::Result;
use tensorscope_core::Context;
use tensorscope_ops::elementwise::{BinaryOp, UnaryOp};
use tensorscope_ops::nn;

use crate::framework::Composed;
use crate::graph::{Graph, NodeId, ValueId};
use crate::operators::choosing::Where;
use crate::operators::dense::{FusedAttention, MatMul, SharedHeads, Softmax};
use crate::operators::views::{Expand, Reshape, Transpose};

pub fn fuse_attention(ctx: &Context, graph: &mut Graph, node: NodeId) -> Result<()> {
    let Some((attention, inputs @ [query, _, _, mask])) = attention(graph, node) else {
        return Ok(());
    };
    let Some([(keys, key_shape, a), (values, value_shape, b)]) = repeated_heads(graph, inputs)
    else {
        return graph.replace(ctx, node, "Attention", attention, &inputs);
    };
    let operator = Composed(SharedHeads { attention, allows_zero: [a, b] });
    graph.replace(
        ctx,
        node,
        "Attention",
        operator,
        &[query, Some(keys), Some(values), mask, Some(key_shape), Some(value_shape)],
    )
}

/// For the keys and the values, the inputs and the `allowzero` of a `Reshape` of an `Expand`.
fn repeated_heads(
    graph: &Graph,
    [_, key, value, _]: [Option<ValueId>; 4],
) -> Option<[(ValueId, ValueId, bool); 2]> {
    let (transpose, _) = graph
        .produced_by::<Transpose>(key?)
        .filter(|(_, it)| it.perm.as_deref() == Some(&[0, 1, 3, 2]))?;
    let merged = |value: ValueId| {
        let (node, &Reshape::To { allow_zero }) = graph.produced_by(value)? else { return None };
        let [repeated, shape] = graph.pair(node)?;
        graph.produced_by::<Expand>(repeated).map(|_| (repeated, shape, allow_zero))
    };
    Some([merged(graph.input(transpose, 0)?)?, merged(value?)?])
}

fn attention(graph: &Graph, node: NodeId) -> Option<(FusedAttention, [Option<ValueId>; 4])> {
    graph.operator::<MatMul>(node)?;
    let [weights, value] = graph.pair(node)?;
    graph.sole_consumer(weights)?;
    let guarded = without_nan(graph, weights);
    let (softmax_node, &softmax) = graph.produced_by::<Softmax>(guarded.unwrap_or(weights))?;
    let masked = graph.input(softmax_node, 0).filter(|_| softmax.kind == nn::SoftmaxKind::Plain)?;
    graph.sole_consumer(masked)?;
    let ((scale, [query, key]), mask) = match scores(graph, masked) {
        Some(found) => (found, None),
        None => graph
            .either(masked, BinaryOp::Add, |raw, mask| Some((scores(graph, raw)?, Some(mask))))?,
    };
    let operator = FusedAttention {
        scale,
        softmax,
        zeroes_nan: guarded.is_some(),
        interleaves_heads: joins_heads(graph, node),
    };
    Some((operator, [Some(query), Some(key), Some(value), mask]))
}

/// The `x` of `where(isnan(x), 0, x)`, if nothing else reads it.
fn without_nan(graph: &Graph, value: ValueId) -> Option<ValueId> {
    let (node, _) = graph.produced_by::<Where>(value)?;
    let [Some(test), Some(zero), Some(x)] = graph.first_inputs(node) else { return None };
    let is_private = graph.sole_consumer(test).is_some() && graph.consumers(x).nth(2).is_none();
    (is_private && graph.unary(test, UnaryOp::IsNan)? == x && axis_number(graph, zero)? == 0.0)
        .then_some(x)
}

/// The factor and the operands of a product, which may be scaled before or after.
fn scores(graph: &Graph, value: ValueId) -> Option<(f64, [ValueId; 2])> {
    let (product, scale) = unscaled(graph, value);
    graph.sole_consumer(value)?;
    let [query, key] =
        graph.pair(graph.private::<MatMul>(product)?.0)?.map(|it| unscaled(graph, it));
    let scale = scale * query.1 * key.1;
    (scale as f32).is_normal().then_some((scale, [query.0, key.0]))
}

/// Takes the factor off a value that is read just once.
fn unscaled(graph: &Graph, value: ValueId) -> (ValueId, f64) {
    graph.scaled(value).filter(|_| graph.sole_consumer(value).is_some()).unwrap_or((value, 1.0))
}

/// A float constant of one element and at most one axis. Weights have an axis already.
fn axis_number(graph: &Graph, value: ValueId) -> Option<f64> {
    graph.constant(value).filter(|it| it.rank() <= 1).and(graph.scalar(value))
}

/// Whether all that happens to a node's output is that its heads and queries change places.
fn joins_heads(graph: &Graph, node: NodeId) -> bool {
    let next = graph.output(node, 0).and_then(|value| graph.sole_consumer(value));
    let order = next.and_then(|next| graph.operator::<Transpose>(next)?.perm.as_deref());
    matches!(order, Some([0, 2, 1, 3] | [1, 0, 2]))
}

//! Layer and RMS normalisation, and the constant weight and bias that follow.

use tensorscope_base::Result;
use tensorscope_core::Context;
use tensorscope_ops::elementwise::{BinaryOp, UnaryOp};

use crate::graph::{Graph, NodeId, ValueId};
use crate::operators::dense::LayerNorm;
use crate::operators::reductions::{Reduce, Statistic};

pub fn fuse_norm(ctx: &Context, graph: &mut Graph, node: NodeId) -> Result<()> {
    let Some(value) = graph.output(node, 0) else { return Ok(()) };
    if let Some((norm, x, kind)) = standardized(graph, value) {
        return graph.replace(ctx, node, kind, norm, &[Some(x)]);
    }
    match with_parameter(graph, value, BinaryOp::Multiply, 1)
        .or_else(|| with_parameter(graph, value, BinaryOp::Add, 2))
    {
        Some((norm, inputs, kind)) => graph.replace(ctx, node, kind, norm, &inputs),
        None => Ok(()),
    }
}

/// Matches `d / sqrt(mean(d²) + epsilon)`, where `d` is `x - mean(x)` or just `x`.
fn standardized(graph: &Graph, value: ValueId) -> Option<(LayerNorm, ValueId, &'static str)> {
    let [d, deviation] = graph.binary(value, BinaryOp::Divide).or_else(|| {
        graph.either(value, BinaryOp::Multiply, |d, factor| Some([d, reciprocal(graph, factor)?]))
    })?;
    let (variance, epsilon) = graph.either(
        graph.unary(deviation, UnaryOp::Sqrt)?,
        BinaryOp::Add,
        |variance, epsilon| Some((variance, graph.number(epsilon).filter(|&it| it >= 0.0)?)),
    )?;
    let (square, axis) = trailing_mean(graph, variance)?;
    let base = match graph.binary(square, BinaryOp::Multiply) {
        Some([a, b]) => (a == b).then_some(a)?,
        None => graph.power(square).filter(|&(_, exponent)| exponent == 2.0)?.0,
    };
    // Some exporters subtract the mean twice over, once for each use.
    match centred(graph, d, axis) {
        Some(x) if centred(graph, base, axis) == Some(x) => {
            Some((LayerNorm::new(axis, true, epsilon), x, "LayerNormalization"))
        }
        _ => (base == d).then(|| (LayerNorm::new(axis, false, epsilon), d, "RMSNormalization")),
    }
}

fn reciprocal(graph: &Graph, value: ValueId) -> Option<ValueId> {
    match graph.binary(value, BinaryOp::Divide) {
        Some([one, divisor]) => (graph.number(one)? == 1.0).then_some(divisor),
        None => graph.unary(value, UnaryOp::Reciprocal),
    }
}

/// The `x` of `x - mean(x)`, over the axes from `axis` on.
fn centred(graph: &Graph, value: ValueId, axis: i64) -> Option<ValueId> {
    let [x, mean] = graph.binary(value, BinaryOp::Subtract)?;
    (trailing_mean(graph, mean)? == (x, axis)).then_some(x)
}

/// What a mean that keeps its axes is taken of, and the first of them, if they are the last ones.
/// Only axes that count from the end are known to be so.
fn trailing_mean(graph: &Graph, value: ValueId) -> Option<(ValueId, i64)> {
    let (node, _) = graph
        .produced_by::<Reduce>(value)
        .filter(|(_, it)| it.statistic == Statistic::Mean && it.keep_dims)?;
    let mut axes = graph.ints(graph.input(node, 1)?)?;
    axes.sort_unstable();
    let first = -(axes.len() as i64);
    (first < 0 && axes.into_iter().eq(first..0)).then_some((graph.input(node, 0)?, first))
}

/// Matches a norm and then an op with a constant, which becomes the norm's input `index`.
fn with_parameter(
    graph: &Graph,
    value: ValueId,
    op: BinaryOp,
    index: usize,
) -> Option<(LayerNorm, [Option<ValueId>; 3], &'static str)> {
    graph.either(value, op, |normal, parameter| {
        let (node, &norm) = graph.private::<LayerNorm>(normal)?;
        let mut inputs = graph.first_inputs(node);
        let is_open = inputs[index..].iter().all(Option::is_none)
            && graph.outputs(node)[1..].iter().all(Option::is_none);
        inputs[index] = Some(parameter);
        (is_open && graph.constant(parameter).is_some()).then_some((
            norm,
            inputs,
            graph.action(node)?.kind,
        ))
    })
}

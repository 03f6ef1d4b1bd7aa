//! Exporters spell each new shape out in a dozen tiny nodes, which are most of a decoder's. This
//! follows their arithmetic with the axes' lengths left unknown, and leaves one node for each
//! shape.

use smallvec::{SmallVec, smallvec};
use tensorscope_base::{Bool, DType, Result};
use tensorscope_core::Context;
use tensorscope_ops::elementwise::BinaryOp;

use crate::graph::{Graph, NodeId, ValueId};
use crate::operators::ConstantOperator;
use crate::operators::choosing::{Cast, Where};
use crate::operators::constants::ShapeQuery;
use crate::operators::copying::Concat;
use crate::operators::elementwise::Binary;
use crate::operators::indexing::Gather;
use crate::operators::lengths::{Length, LengthsOperator, ReshapedShape};
use crate::operators::views::{Expand, Reshape, Slice};

const WHOLE: ShapeQuery = ShapeQuery::Shape { start: 0, end: i64::MAX };
/// The readers of a value among which a twin is sought.
const MOST_SIBLINGS: usize = 64;
/// Larger factors could make a length wrap.
const LARGEST_FACTOR: i64 = 1 << 16;

/// What is known of a small `int64` tensor.
struct Known {
    items: SmallVec<[Length<ValueId>; LengthsOperator::MOST]>,
    is_scalar: bool,
}

pub fn simplify_lengths(ctx: &Context, graph: &mut Graph, node: NodeId) -> Result<()> {
    let Some(kind) = graph.action(node).map(|it| it.kind) else { return Ok(()) };
    if let Some(flags) = comparison(graph, node) {
        return graph.replace(
            ctx,
            node,
            kind,
            ConstantOperator(ctx.tensor(&flags, &[flags.len()])?),
            &[],
        );
    }
    let rules = [picked, rearranged, joined, scaled, chosen, counted];
    let known = rules.into_iter().find_map(|rule| rule(graph, node));
    let Some(Known { items, is_scalar }) =
        known.filter(|it| it.items.len() <= LengthsOperator::MOST)
    else {
        return simplify_shape(ctx, graph, node);
    };
    let mut inputs = SmallVec::<[_; LengthsOperator::MOST]>::new();
    let mut place = |shape| {
        inputs.iter().position(|&it| it == Some(shape)).unwrap_or_else(|| {
            inputs.push(Some(shape));
            inputs.len() - 1
        })
    };
    let items = items.into_iter().map(|it| it.map(&mut place)).collect();
    graph.replace(ctx, node, kind, LengthsOperator { items, is_scalar }, &inputs)
}

/// Measures each value once, and spares a repeated one its copy.
fn simplify_shape(ctx: &Context, graph: &mut Graph, node: NodeId) -> Result<()> {
    let (Some(&measure), Some(x)) = (graph.operator::<ShapeQuery>(node), graph.input(node, 0))
    else {
        return Ok(());
    };
    if let Some((source, &reshape)) = graph.produced_by::<Reshape>(x).filter(|_| measure == WHOLE)
        && let [repeated @ Some(value), shape] = [0, 1].map(|it| graph.input(source, it))
        && graph.produced_by::<Expand>(value).is_some()
    {
        return graph.replace(ctx, node, "Shape", ReshapedShape(reshape), &[repeated, shape]);
    }
    let siblings = graph.consumers(x).take(MOST_SIBLINGS);
    let twins = siblings.filter(|it| it.0 < node.0 && graph.operator(*it) == Some(&measure));
    match (graph.output(node, 0), twins.filter_map(|it| graph.output(it, 0)).last()) {
        (Some(own), Some(twin)) => graph.redirect(ctx, own, twin),
        _ => Ok(()),
    }
}

fn known(graph: &Graph, value: ValueId) -> Option<Known> {
    if let Some((node, lengths)) = graph.produced_by::<LengthsOperator>(value) {
        let shape = |index| graph.input(node, index).expect("each is there");
        return Some(Known {
            items: lengths.items.iter().map(|it| it.map(shape)).collect(),
            is_scalar: lengths.is_scalar,
        });
    }
    let constant = graph.constant(value).filter(|it| {
        it.dtype() == DType::Int64 && it.rank() <= 1 && it.size() <= LengthsOperator::MOST
    })?;
    let items = graph.ints(value)?.into_iter().map(Length::Fixed).collect();
    Some(Known { items, is_scalar: constant.rank() == 0 })
}

fn input(graph: &Graph, node: NodeId, index: usize) -> Option<Known> {
    known(graph, graph.input(node, index)?)
}

/// The only element of a constant input.
fn fixed(graph: &Graph, node: NodeId, index: usize) -> Option<i64> {
    if let [Length::Fixed(value)] = input(graph, node, index)?.items[..] {
        Some(value)
    } else {
        None
    }
}

/// An element of a vector that is known, or that is a shape.
fn element(graph: &Graph, vector: ValueId, index: i64) -> Option<Length<ValueId>> {
    let is_shape =
        matches!(graph.produced_by::<ShapeQuery>(vector), Some((_, ShapeQuery::Shape { .. })));
    if is_shape || graph.produced_by::<ReshapedShape>(vector).is_some() {
        return Some(Length::Axis { shape: vector, axis: index, times: 1, over: 1 });
    }
    let items = known(graph, vector).filter(|it| !it.is_scalar)?.items;
    items.get(if index < 0 { index + items.len() as i64 } else { index } as usize).copied()
}

/// A `Gather`, or a `Squeeze` of a `Slice` of one element.
fn picked(graph: &Graph, node: NodeId) -> Option<Known> {
    let source = graph.input(node, 0)?;
    if let Some(Gather { axis: 0 | -1 }) = graph.operator(node) {
        let (indices, is_scalar) = (graph.input(node, 1)?, input(graph, node, 1)?.is_scalar);
        let items = graph.ints(indices)?.into_iter().map(|it| element(graph, source, it));
        return Some(Known { items: items.collect::<Option<_>>()?, is_scalar });
    }
    let (slice, _) = graph.produced_by::<Slice>(source)?;
    let (start, end) = (fixed(graph, slice, 1)?, fixed(graph, slice, 2)?);
    let is_default = |index, default| {
        graph.input(slice, index).is_none() || fixed(graph, slice, index) == Some(default)
    };
    let is_one =
        if start == -1 { end >= i32::MAX.into() } else { end.checked_sub(start) == Some(1) };
    let squeezes =
        graph.operator(node) == Some(&Reshape::Squeeze) && fixed(graph, node, 1) == Some(0);
    let item = element(graph, graph.input(slice, 0)?, start)?;
    (squeezes && is_one && is_default(3, 0) && is_default(4, 1))
        .then(|| Known { items: smallvec![item], is_scalar: true })
}

/// The same elements, as a scalar or as a vector.
fn rearranged(graph: &Graph, node: NodeId) -> Option<Known> {
    let x = input(graph, node, 0)?;
    if let Some(Cast { to: Some(DType::Int64) }) = graph.operator(node) {
        return Some(x);
    }
    let is_scalar = match (graph.operator::<Reshape>(node)?, fixed(graph, node, 1)?, x.is_scalar) {
        (Reshape::Unsqueeze, 0 | -1, true) | (Reshape::To { .. }, -1, _) => false,
        (Reshape::Squeeze, 0 | -1, false) if x.items.len() == 1 => true,
        _ => return None,
    };
    Some(Known { is_scalar, ..x })
}

fn joined(graph: &Graph, node: NodeId) -> Option<Known> {
    let Concat { axis: 0 | -1 } = graph.operator(node)? else { return None };
    let mut items = SmallVec::new();
    for value in graph.inputs(node) {
        let part = known(graph, value?)
            .filter(|it| !it.is_scalar && items.len() + it.items.len() <= LengthsOperator::MOST)?;
        items.extend(part.items);
    }
    Some(Known { items, is_scalar: false })
}

/// A product or a quotient with a positive scalar.
fn scaled(graph: &Graph, node: NodeId) -> Option<Known> {
    let &Binary(op) = graph.operator(node).filter(|_| graph.inputs(node).len() == 2)?;
    let (mut x, is_small) = (input(graph, node, 0)?, |it: &i64| (1..=LARGEST_FACTOR).contains(it));
    let factor = fixed(graph, node, 1)
        .filter(|it| is_small(it) && input(graph, node, 1).is_some_and(|it| it.is_scalar))?;
    for item in &mut x.items {
        let scaled = match (op, item) {
            (BinaryOp::Multiply, Length::Axis { times, over: 1, .. }) => times,
            (BinaryOp::Divide, Length::Axis { over, .. }) => over,
            _ => return None,
        };
        *scaled = Some(*scaled * factor).filter(is_small)?;
    }
    matches!(op, BinaryOp::Multiply | BinaryOp::Divide).then_some(x)
}

/// Two vectors of one length.
fn vectors(
    graph: &Graph,
    node: NodeId,
    first: usize,
) -> Option<impl ExactSizeIterator<Item = (Length<ValueId>, Length<ValueId>)>> {
    let [a, b] =
        [first, first + 1].map(|index| input(graph, node, index).filter(|it| !it.is_scalar));
    let (a, b) = (a?.items, b?.items);
    (a.len() == b.len()).then(|| a.into_iter().zip(b))
}

/// The result of an `Equal` that asks which lengths are -1, as no axis's is.
fn comparison(graph: &Graph, node: NodeId) -> Option<SmallVec<[Bool; LengthsOperator::MOST]>> {
    graph.operator::<Binary>(node).filter(|it| it.0 == BinaryOp::Equal)?;
    let is_equal = |pair| match pair {
        (Length::Fixed(a), Length::Fixed(b)) => Some(Bool::from(a == b)),
        (Length::Axis { .. }, Length::Fixed(..0)) => Some(Bool::from(false)),
        _ => None,
    };
    vectors(graph, node, 0)?.map(is_equal).collect()
}

fn chosen(graph: &Graph, node: NodeId) -> Option<Known> {
    graph.operator::<Where>(node)?;
    let (flags, pairs) = (graph.constant(graph.input(node, 0)?)?, vectors(graph, node, 1)?);
    let flags = Some(flags)
        .filter(|it| it.dtype() == DType::Bool && it.shape() == [pairs.len()])?
        .as_bytes()?;
    let items = pairs.zip(flags).map(|((a, b), &flag)| if flag != 0 { a } else { b }).collect();
    Some(Known { items, is_scalar: false })
}

/// The shape of a known vector.
fn counted(graph: &Graph, node: NodeId) -> Option<Known> {
    let x =
        input(graph, node, 0).filter(|it| !it.is_scalar && graph.operator(node) == Some(&WHOLE))?;
    Some(Known { items: smallvec![Length::Fixed(x.items.len() as i64)], is_scalar: false })
}

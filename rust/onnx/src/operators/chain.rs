//! Elementwise nodes that a pass has joined, to be computed in one pass over memory.
//!
//! The result lies in memory as its input does, so that no copy comes between two convolutions. A
//! pass knows neither dtypes nor shapes, so a run may find that it must take the nodes one by one.

use smallvec::SmallVec;
use tensorscope_base::Result;
use tensorscope_core::{Context, Dims, Layout, Tensor, shape};
use tensorscope_ops::elementwise;

use super::choosing::Clip;
use super::dense::{Activate, Convert};
use super::elementwise::{Binary, Pow, Unary};
use crate::framework::{Composed, Composite, Inputs, NodeCall, NodePlan, Operator, Steps, Term};

/// The operator of a node that can be part of a chain.
#[derive(Clone, Copy)]
pub(crate) enum ChainFunction {
    Unary(Unary),
    Binary(Binary),
    Activate(Activate),
    Convert(Convert),
    Clip,
    Square,
}

impl ChainFunction {
    fn operator(&self) -> &dyn Operator {
        match self {
            Self::Unary(it) => it,
            Self::Binary(it) => it,
            Self::Activate(it) => it,
            Self::Convert(it) => it,
            Self::Clip => &Clip,
            Self::Square => &Pow,
        }
    }

    /// How many of its inputs, from the first, broadcast to its result. The others are constants.
    pub fn arity(&self) -> usize {
        if matches!(self, Self::Binary(_) | Self::Square) { 2 } else { 1 }
    }
}

/// Where an operand of a [`Link`] comes from.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum LinkSource {
    Input(usize),
    Link(usize),
}

/// One of the nodes.
#[derive(Clone, Copy)]
pub(crate) struct Link {
    pub function: ChainFunction,
    pub operands: [Option<LinkSource>; 3],
}

impl Link {
    fn broadcast_operands(&self) -> impl Iterator<Item = LinkSource> {
        self.operands.into_iter().take(self.function.arity()).flatten()
    }
}

/// The nodes in order. Each but the last is read by just one later one.
#[derive(Clone, Default)]
pub(crate) struct Links(pub SmallVec<[Link; ChainOperator::MOST_LINKS]>);

impl Composite for Links {
    fn compose(&self, steps: &Steps) -> Result<()> {
        let mut results = SmallVec::<[Option<Term>; ChainOperator::MOST_LINKS]>::new();
        for (number, link) in self.0.iter().enumerate() {
            let mut operands = SmallVec::<[_; 3]>::new();
            for (place, &source) in link.operands.iter().enumerate() {
                let mut later = self.0[number..].iter().flat_map(|it| it.operands).skip(place + 1);
                operands.push(match source {
                    Some(LinkSource::Input(index)) if later.any(|it| it == source) => {
                        Some(steps.input(index)?)
                    }
                    Some(LinkSource::Input(index)) => Some(steps.take(index)?),
                    Some(LinkSource::Link(earlier)) => results[earlier].take(),
                    None => None,
                });
            }
            operands
                .truncate(link.operands.iter().rposition(Option::is_some).map_or(0, |it| it + 1));
            results.push(Some(steps.apply(link.function.operator(), operands)?));
        }
        steps.output(0, results.pop().flatten().expect("there is a link"))
    }
}

pub(crate) struct ChainOperator {
    /// If there is just one, the node's inputs are its own.
    pub links: Composed<Links>,
    /// The same function, if its inputs have the usual dtypes.
    pub fused: elementwise::Chain,
    /// The node's input for each of that function's.
    pub tensors: SmallVec<[usize; 3]>,
    /// A bit for each link that is too dear to repeat for each element of a larger result.
    pub heavy_links: u32,
}

impl ChainOperator {
    pub const MOST_LINKS: usize = 8;

    /// The result's layout, if one pass is the better way.
    fn layout(&self, inputs: &dyn Inputs) -> Result<Option<Layout>> {
        let (links, mut are_row_major) = (&self.links.0.0, true);
        for (&index, dtype) in self.tensors.iter().zip(self.fused.inputs()) {
            if inputs.dtype(index)? != dtype {
                return Ok(None);
            }
            are_row_major &= inputs.layout(index)?.is_contiguous();
        }
        if links.len() == 1 && are_row_major {
            return Ok(None);
        }
        let mut shapes = SmallVec::<[Dims; Self::MOST_LINKS]>::new();
        for link in links {
            let shape =
                link.broadcast_operands().try_fold(Dims::new(), |shape, source| match source {
                    LinkSource::Input(index) => shape::broadcast(&shape, inputs.shape(index)?),
                    LinkSource::Link(earlier) => shape::broadcast(&shape, &shapes[earlier]),
                })?;
            shapes.push(shape);
        }
        let shape = &shapes[links.len() - 1];
        let bytes = shape::byte_size(self.fused.dtype(), shape)?;
        let size = |shape: &Dims| shape.iter().product::<usize>();
        let mut heavy =
            shapes.iter().enumerate().filter(|(number, _)| self.heavy_links >> number & 1 == 1);
        if bytes == 0 || heavy.any(|(_, own)| size(own) < size(shape)) {
            return Ok(None);
        }
        let is_whole = |it: &&Layout| {
            it.shape == *shape && it.axes().all(|(len, stride)| len == 1 || stride != 0)
        };
        let model = self.tensors.iter().filter_map(|&it| inputs.layout(it).ok()).find(is_whole);
        Ok(Some(model.map_or_else(|| Layout::row_major(shape), |it| it.in_same_order(shape))))
    }

    /// The inputs that could hold the result.
    fn targets(&self, inputs: &dyn Inputs, shape: &[usize]) -> SmallVec<[usize; 3]> {
        let fits = |&index: &usize| {
            inputs.dtype(index).is_ok_and(|it| it == self.fused.dtype())
                && inputs.shape(index).is_ok_and(|it| it == shape)
        };
        self.tensors.iter().copied().filter(fits).collect()
    }

    fn one_by_one(&self) -> &dyn Operator {
        match &self.links.0.0[..] {
            [only] => only.function.operator(),
            _ => &self.links,
        }
    }
}

impl Operator for ChainOperator {
    fn run(&self, ctx: &Context, call: &mut NodeCall) -> Result<()> {
        let Some(layout) = self.layout(call)? else { return self.one_by_one().run(ctx, call) };
        let reused = self
            .targets(call, &layout.shape)
            .into_iter()
            .find_map(|it| Some((it, call.reuse(it)?)));
        let (index, result) = match reused {
            Some((index, target)) => (Some(index), target),
            None => (None, ctx.uninit(self.fused.dtype(), &layout.shape)?.with_layout(layout)?),
        };
        let input = |&own: &usize| if Some(own) == index { Ok(&result) } else { call.input(own) };
        let inputs: SmallVec<[&Tensor; 3]> =
            self.tensors.iter().map(input).collect::<Result<_>>()?;
        self.fused.write(ctx, &inputs, &result)?;
        drop(inputs);
        call.output(result)
    }

    fn plan(&self, ctx: &Context, plan: &mut NodePlan) -> Result<()> {
        let Some(layout) = self.layout(plan)? else { return self.one_by_one().plan(ctx, plan) };
        plan.terms(self.links.0.0.len());
        match self.targets(plan, &layout.shape).into_iter().find(|&it| plan.can_reuse(it)) {
            Some(index) => plan.reuse(index),
            None => plan.output_laid_out(self.fused.dtype(), layout),
        }
    }

    fn takes_view(&self, _: usize) -> bool {
        true
    }
}

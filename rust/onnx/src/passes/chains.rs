//! Joins elementwise nodes into [`ChainOperator`]s.

use smallvec::SmallVec;
use tensorscope_base::{DType, Result};
use tensorscope_core::Context;
use tensorscope_ops::elementwise::{self, BinaryOp, ChainStep, UnaryOp};

use super::quantizers::per_tensor;
use crate::framework::Composed;
use crate::graph::{Graph, NodeId, ValueId};
use crate::operators::chain::{ChainFunction, ChainOperator, Link, LinkSource, Links};
use crate::operators::choosing::Clip;
use crate::operators::dense::{Activate, Convert};
use crate::operators::elementwise::{Binary, Pow, Unary};

pub fn fuse_chain(ctx: &Context, graph: &mut Graph, node: NodeId) -> Result<()> {
    let Some((function, kind)) = function(graph, node).zip(graph.action(node).map(|it| it.kind))
    else {
        return Ok(());
    };
    // There may be room for the nodes behind only one of two operands, or behind neither.
    let drafts = [[true, true], [true, false], [false, true], [false, false]].into_iter();
    let mut drafts = drafts.filter_map(|joins| ChainDraft::new(graph, node, function, joins));
    let Some((chain, inputs)) =
        drafts.find_map(|draft| Some((draft.compile(graph)?, draft.inputs)))
    else {
        return Ok(());
    };
    graph.replace(ctx, node, kind, chain, &inputs)
}

fn function(graph: &Graph, node: NodeId) -> Option<ChainFunction> {
    let exponent = || graph.operator::<Pow>(node).and(graph.scalar(graph.input(node, 1)?));
    let function = (graph.operator::<Unary>(node).copied().map(ChainFunction::Unary))
        .or_else(|| graph.operator::<Binary>(node).copied().map(ChainFunction::Binary))
        .or_else(|| graph.operator::<Activate>(node).copied().map(ChainFunction::Activate))
        .or_else(|| graph.operator::<Convert>(node).copied().map(ChainFunction::Convert))
        .or_else(|| graph.operator::<Clip>(node).map(|_| ChainFunction::Clip))
        .or_else(|| (exponent() == Some(2.0)).then_some(ChainFunction::Square))?;
    let count = graph.inputs(node).len();
    (count == 2 || !matches!(function, ChainFunction::Binary(_))).then_some(function)
}

/// A chain's nodes, and the values that they read from outside it.
#[derive(Default)]
struct ChainDraft {
    links: Links,
    inputs: SmallVec<[Option<ValueId>; 16]>,
}

impl ChainDraft {
    /// A node, after the chains that compute those of its operands which it `joins`.
    fn new(graph: &Graph, node: NodeId, function: ChainFunction, joins: [bool; 2]) -> Option<Self> {
        let (mut draft, mut operands) = (Self::default(), [None; 3]);
        let earlier = |index: usize| {
            let value =
                graph.input(node, index).filter(|_| index < function.arity() && joins[index])?;
            let (producer, chain) = graph.produced_by::<ChainOperator>(value)?;
            // Bytes are a quarter of the floats' size, so each reader dequantises them for itself.
            let is_cheap = matches!(chain.fused.steps(), [_, ChainStep::Dequantize(..)]);
            (is_cheap || graph.sole_consumer(value).is_some()).then_some((producer, chain))
        };
        let is_alone = (0..2).all(|index| earlier(index).is_none());
        for (index, (operand, value)) in operands.iter_mut().zip(graph.inputs(node)).enumerate() {
            *operand = match earlier(index) {
                Some((producer, chain)) => Some(draft.append(graph, producer, chain)),
                None if is_alone => {
                    draft.inputs.push(value);
                    value.map(|_| LinkSource::Input(index))
                }
                None => value.map(|it| draft.read(it)),
            };
        }
        (draft.links.0.len() < ChainOperator::MOST_LINKS).then(|| {
            draft.links.0.push(Link { function, operands });
            draft
        })
    }

    /// Takes over a chain's links, and gives the last.
    fn append(&mut self, graph: &Graph, node: NodeId, chain: &ChainOperator) -> LinkSource {
        let first = self.links.0.len();
        for link in &chain.links.0.0 {
            let operands = link.operands.map(|source| match source? {
                LinkSource::Input(index) => graph.input(node, index).map(|it| self.read(it)),
                LinkSource::Link(number) => Some(LinkSource::Link(first + number)),
            });
            self.links.0.push(Link { operands, ..*link });
        }
        LinkSource::Link(self.links.0.len() - 1)
    }

    fn read(&mut self, value: ValueId) -> LinkSource {
        LinkSource::Input(self.inputs.iter().position(|&it| it == Some(value)).unwrap_or_else(
            || {
                self.inputs.push(Some(value));
                self.inputs.len() - 1
            },
        ))
    }

    /// The operator, if the links are within what one pass can do.
    fn compile(&self, graph: &Graph) -> Option<ChainOperator> {
        let mut compiler =
            Compiler { graph, draft: self, fused: Default::default(), known: SmallVec::new() };
        let mut heavy_links = 0;
        for (number, link) in self.links.0.iter().enumerate() {
            let step = compiler.link(link)?;
            heavy_links |= u32::from(step.is_heavy()) << number;
            compiler.known.push((LinkSource::Link(number), compiler.fused.push(step)?));
        }
        let Compiler { fused, known, .. } = compiler;
        let tensors =
            known.iter().filter_map(|&(source, step)| match (source, fused.steps()[step]) {
                (LinkSource::Input(index), ChainStep::Input(_)) => Some(index),
                _ => None,
            });
        Some(ChainOperator {
            links: Composed(self.links.clone()),
            tensors: tensors.collect(),
            fused,
            heavy_links,
        })
    }
}

/// Turns links into steps.
struct Compiler<'a> {
    graph: &'a Graph,
    draft: &'a ChainDraft,
    fused: elementwise::Chain,
    /// The number of the step that has each source so far.
    known: SmallVec<[(LinkSource, usize); 16]>,
}

impl Compiler<'_> {
    /// The last step of a link, whose others have been added.
    fn link(&mut self, &Link { function, operands }: &Link) -> Option<ChainStep> {
        let constants = operands.map(|it| self.value(it?));
        let first = operands[0]?;
        Some(match function {
            ChainFunction::Unary(Unary(op)) => ChainStep::Unary(op, self.floats(first)?),
            ChainFunction::Binary(Binary(op)) => {
                ChainStep::Binary(op, [self.floats(first)?, self.floats(operands[1]?)?])
            }
            ChainFunction::Activate(Activate(function)) => {
                ChainStep::Activate(function, self.floats(first)?)
            }
            ChainFunction::Square => ChainStep::Unary(UnaryOp::Square, self.floats(first)?),
            ChainFunction::Clip => {
                let defaults = Clip::default_bounds(DType::Float32)?;
                let [lowest, highest] = [1, 2].map(|index| {
                    let bound = if operands[index].is_some() {
                        self.number(constants[index]?)?
                    } else {
                        defaults[index - 1] as f32
                    };
                    self.fused.push(ChainStep::Number(bound))
                });
                let raised = ChainStep::Binary(BinaryOp::Maximum, [self.floats(first)?, lowest?]);
                ChainStep::Binary(BinaryOp::Minimum, [self.fused.push(raised)?, highest?])
            }
            ChainFunction::Convert(convert) => {
                let by = per_tensor(self.graph, convert, constants[1]?, constants[2]?)?;
                match convert.quantizes {
                    true => ChainStep::Quantize(by, self.floats(first)?),
                    false => ChainStep::Dequantize(by, self.step(first, by.dtype())?),
                }
            }
        })
    }

    fn value(&self, source: LinkSource) -> Option<ValueId> {
        if let LinkSource::Input(index) = source { self.draft.inputs[index] } else { None }
    }

    fn number(&self, value: ValueId) -> Option<f32> {
        self.graph.constant(value).filter(|it| it.dtype() == DType::Float32)?;
        self.graph.scalar(value).map(|it| it as f32)
    }

    fn floats(&mut self, source: LinkSource) -> Option<usize> {
        self.step(source, DType::Float32)
    }

    /// The number of the step that gives a source, which is taken to have this dtype.
    fn step(&mut self, source: LinkSource, dtype: DType) -> Option<usize> {
        if let Some(&(_, step)) = self.known.iter().find(|it| it.0 == source) {
            return Some(step);
        }
        let value = self.value(source)?;
        if self.graph.constant(value).is_some_and(|it| it.dtype() != dtype) {
            return None;
        }
        let step = self
            .fused
            .push(self.number(value).map_or(ChainStep::Input(dtype), ChainStep::Number))?;
        self.known.push((source, step));
        Some(step)
    }
}

//! The nodes of a model and the values between them, in a form that passes can search and rewrite.

mod constant;
mod edit;
mod expansion;
mod link;
mod order;
mod scope;
mod support;

use std::any::Any;
use std::iter;
use std::ops::Range;
use std::rc::Rc;

use tensorscope_base::{Element, Result};
use tensorscope_core::{Charge, Context, List, Tensor};
use tensorscope_ops::transfer;

use self::constant::Constant;
pub use self::constant::Constants;
pub(crate) use self::link::{Linkage, Linker};
pub(crate) use self::scope::NameScope;
pub(crate) use self::support::{Functions, check_support};
use crate::framework::{Action, Ints, Operator, read_ints};

/// Names a node of a [`Graph`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NodeId(pub(crate) usize);

/// Names an input, a constant, or an output of a node.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ValueId(pub(crate) usize);

/// A graph without cycles. Each of its outputs is read by a node of its own, so a pass need not
/// treat them apart. Constants are contiguous and row-major.
pub struct Graph {
    nodes: List<Node>,
    values: List<GraphValue>,
    edges: List<Edge>,
    pub(crate) inputs: List<ValueId>,
    pub(crate) outputs: List<ValueId>,
    /// Pays for what operators allocate for themselves.
    pub(crate) charge: Charge,
}

struct Node {
    /// None once the node is removed.
    action: Option<Action>,
    /// Its edges.
    inputs: Range<usize>,
    outputs: List<Option<ValueId>>,
    /// Whether it stays even if nothing uses its outputs.
    is_pinned: bool,
}

#[derive(Default)]
struct GraphValue {
    producer: Option<NodeId>,
    constant: Option<Rc<Constant>>,
    /// The head of the list of edges that read it.
    first_use: Option<usize>,
}

/// One input of one node.
struct Edge {
    value: Option<ValueId>,
    node: NodeId,
    previous_use: Option<usize>,
    next_use: Option<usize>,
}

impl Graph {
    fn new(ctx: &Context) -> Result<Self> {
        Ok(Self {
            nodes: List::with_capacity(ctx, 0)?,
            values: List::with_capacity(ctx, 0)?,
            edges: List::with_capacity(ctx, 0)?,
            inputs: List::with_capacity(ctx, 0)?,
            outputs: List::with_capacity(ctx, 0)?,
            charge: ctx.charge(0)?,
        })
    }

    /// A node's operator and names, unless it has been removed.
    pub fn action(&self, node: NodeId) -> Option<&Action> {
        self.nodes[node.0].action.as_ref()
    }

    /// A node's operator, if it is a `T`.
    pub fn operator<T: Operator>(&self, node: NodeId) -> Option<&T> {
        (&*self.action(node)?.operator as &dyn Any).downcast_ref()
    }

    /// A node's inputs, with `None` for those that are left out.
    pub fn inputs(&self, node: NodeId) -> impl ExactSizeIterator<Item = Option<ValueId>> + Clone {
        self.edges[self.nodes[node.0].inputs.clone()].iter().map(|edge| edge.value)
    }

    /// An input of a node, unless it is left out.
    pub fn input(&self, node: NodeId, index: usize) -> Option<ValueId> {
        self.edges[self.nodes[node.0].inputs.clone()].get(index)?.value
    }

    /// A node's outputs, with `None` for those that are left out.
    pub fn outputs(&self, node: NodeId) -> &[Option<ValueId>] {
        &self.nodes[node.0].outputs
    }

    /// An output of a node, unless it is left out.
    pub fn output(&self, node: NodeId, index: usize) -> Option<ValueId> {
        *self.outputs(node).get(index)?
    }

    /// The node that computes a value.
    pub fn producer(&self, value: ValueId) -> Option<NodeId> {
        self.values[value.0].producer
    }

    /// The node whose first output is `value`, if its operator is a `T`.
    pub fn produced_by<T: Operator>(&self, value: ValueId) -> Option<(NodeId, &T)> {
        let node = self.producer(value).filter(|&node| self.output(node, 0) == Some(value))?;
        Some((node, self.operator(node)?))
    }

    /// The nodes that read a value, each as often as it does, in no particular order.
    pub fn consumers(&self, value: ValueId) -> impl Iterator<Item = NodeId> {
        iter::successors(self.values[value.0].first_use, |&edge| self.edges[edge].next_use)
            .map(|edge| self.edges[edge].node)
    }

    /// The node that reads a value, if it is read just once.
    pub fn sole_consumer(&self, value: ValueId) -> Option<NodeId> {
        let mut consumers = self.consumers(value);
        consumers.next().filter(|_| consumers.next().is_none())
    }

    /// Whether any node reads a value.
    pub fn is_used(&self, value: ValueId) -> bool {
        self.values[value.0].first_use.is_some()
    }

    /// A value's elements, if they are known.
    pub fn constant(&self, value: ValueId) -> Option<&Tensor> {
        self.shared_constant(value).map(|it| &it.tensor)
    }

    /// The same, unless it belongs to an outer graph.
    pub fn local_constant(&self, value: ValueId) -> Option<&Tensor> {
        self.shared_constant(value).filter(|it| Rc::strong_count(it) == 1).map(|it| &it.tensor)
    }

    /// The same, if it is also read just once, so that replacing it frees it.
    pub fn own_constant(&self, value: ValueId) -> Option<&Tensor> {
        self.sole_consumer(value).and(self.local_constant(value))
    }

    fn shared_constant(&self, value: ValueId) -> Option<&Rc<Constant>> {
        self.values[value.0].constant.as_ref()
    }

    /// The element of a constant that has just one, whatever its rank.
    pub fn scalar(&self, value: ValueId) -> Option<f64> {
        let tensor = self.constant(value).filter(|tensor| tensor.size() == 1)?;
        transfer::get(tensor, &[]).ok().map(f64::from_scalar)
    }

    /// The elements of a short integer constant.
    pub fn ints(&self, value: ValueId) -> Option<Ints> {
        read_ints(self.constant(value)?).ok()
    }

    pub(crate) fn value_count(&self) -> usize {
        self.values.len()
    }

    pub(crate) fn pay_for(&mut self, bytes: u64) -> Result<()> {
        self.charge.grow(bytes)
    }
}

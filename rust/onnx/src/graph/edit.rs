//! Rewriting a graph. Whatever an edit leaves unused is dropped at once, so that no weight is held
//! in two forms for longer than it takes to convert it.

use tensorscope_base::Result;
use tensorscope_core::{Context, List, Tensor};

use super::{Edge, Graph, Node, NodeId, Value, ValueId};
use crate::operator::{Action, Operator};

impl Graph {
    /// Adds a constant, which must be contiguous.
    pub fn add_constant(&mut self, tensor: Tensor) -> Result<ValueId> {
        let value = self.add_value()?;
        self.set_constant(value, tensor)?;
        Ok(value)
    }

    /// Adds a node with one output, which it returns. It takes the name of the node `like`, and
    /// runs just before the first node that needs it.
    pub fn add(
        &mut self,
        ctx: &Context,
        like: NodeId,
        kind: &'static str,
        operator: impl Operator,
        inputs: &[Option<ValueId>],
    ) -> Result<ValueId> {
        let action = self.action_like(ctx, like, kind, Box::new(operator))?;
        let output = self.add_value()?;
        self.add_node(action, inputs, List::collect(ctx, [Ok(Some(output))].into_iter())?)?;
        Ok(output)
    }

    /// Gives a node another operator and other inputs. It keeps its name and its outputs.
    pub fn replace(
        &mut self,
        ctx: &Context,
        node: NodeId,
        kind: &'static str,
        operator: impl Operator,
        inputs: &[Option<ValueId>],
    ) -> Result<()> {
        self.nodes[node.0].action = Some(self.action_like(ctx, node, kind, Box::new(operator))?);
        self.set_inputs(ctx, node, inputs)
    }

    /// Gives a node other inputs.
    pub fn set_inputs(
        &mut self,
        ctx: &Context,
        node: NodeId,
        inputs: &[Option<ValueId>],
    ) -> Result<()> {
        let new = self.add_edges(node, inputs)?;
        let old = std::mem::replace(&mut self.nodes[node.0].inputs, new);
        self.cut(ctx, old)
    }

    /// Makes all that read `old` read `new`, which must not depend on `old`.
    pub fn redirect(&mut self, ctx: &Context, old: ValueId, new: ValueId) -> Result<()> {
        while let Some(edge) = self.values[old.0].first_use.filter(|_| old != new) {
            self.unlink(edge);
            self.link(edge, new);
        }
        let edges = self.drop_if_unused(old);
        self.cut(ctx, edges)
    }

    /// Removes a node whose outputs have all become constants or are unused.
    pub(crate) fn remove(&mut self, ctx: &Context, node: NodeId) -> Result<()> {
        let edges = self.vacate(node);
        self.cut(ctx, edges)
    }

    /// Removes every node and constant that no output depends on.
    pub(crate) fn prune(&mut self, ctx: &Context) -> Result<()> {
        for value in 0..self.values.len() {
            let edges = self.drop_if_unused(ValueId(value));
            self.cut(ctx, edges)?;
        }
        Ok(())
    }

    /// Lets a node's operator take over its constants, and takes the operator out of the graph.
    pub(crate) fn take_prepared(&mut self, ctx: &Context, node: NodeId) -> Result<Action> {
        let mut action = self.nodes[node.0].action.take().expect("the node is in the graph");
        let outcome = action.operator.prepare(ctx, &mut Constants { graph: self, node });
        outcome.map_err(|error| action.blame_file(error))?;
        Ok(action)
    }

    pub(crate) fn set_constant(&mut self, value: ValueId, tensor: Tensor) -> Result<()> {
        debug_assert!(tensor.is_contiguous());
        self.pay_for(tensor.layout_overhead())?;
        let value = &mut self.values[value.0];
        (value.producer, value.constant) = (None, Some(tensor));
        Ok(())
    }

    pub(super) fn add_value(&mut self) -> Result<ValueId> {
        self.values.push(Value::default())?;
        Ok(ValueId(self.values.len() - 1))
    }

    pub(super) fn add_node(
        &mut self,
        action: Action,
        inputs: &[Option<ValueId>],
        outputs: List<Option<ValueId>>,
    ) -> Result<NodeId> {
        let node = NodeId(self.nodes.len());
        let inputs = self.add_edges(node, inputs)?;
        outputs.iter().flatten().for_each(|value| self.values[value.0].producer = Some(node));
        self.nodes.push(Node { action: Some(action), inputs, outputs, is_pinned: false })?;
        Ok(node)
    }

    fn action_like(
        &self,
        ctx: &Context,
        node: NodeId,
        kind: &'static str,
        operator: Box<dyn Operator>,
    ) -> Result<Action> {
        Action::new(ctx, kind, self.action(node).map_or("", |it| it.name.as_str()), operator)
    }

    fn add_edges(&mut self, node: NodeId, inputs: &[Option<ValueId>]) -> Result<Edges> {
        let first = self.edges.len();
        for &input in inputs {
            self.edges.push(Edge { value: None, node, previous_use: None, next_use: None })?;
            if let Some(value) = input {
                self.link(self.edges.len() - 1, value);
            }
        }
        Ok(first..self.edges.len())
    }

    fn link(&mut self, edge: usize, value: ValueId) {
        let next = self.values[value.0].first_use.replace(edge);
        if let Some(next) = next {
            self.edges[next].previous_use = Some(edge);
        }
        let edge = &mut self.edges[edge];
        (edge.value, edge.previous_use, edge.next_use) = (Some(value), None, next);
    }

    fn unlink(&mut self, edge: usize) -> Option<ValueId> {
        let value = self.edges[edge].value.take()?;
        let Edge { previous_use, next_use, .. } = self.edges[edge];
        match previous_use {
            Some(previous) => self.edges[previous].next_use = next_use,
            None => self.values[value.0].first_use = next_use,
        }
        if let Some(next) = next_use {
            self.edges[next].previous_use = previous_use;
        }
        Some(value)
    }

    /// Removes edges, and then all that only they needed.
    fn cut(&mut self, ctx: &Context, edges: Edges) -> Result<()> {
        let (mut next, mut pending) = (Some(edges), List::with_capacity(ctx, 0)?);
        while let Some(edges) = next {
            for edge in edges {
                let orphaned = self.unlink(edge).map_or(0..0, |value| self.drop_if_unused(value));
                if !orphaned.is_empty() {
                    pending.push(orphaned)?;
                }
            }
            next = pending.pop();
        }
        Ok(())
    }

    /// Returns the edges of the value's producer if that is removed too.
    fn drop_if_unused(&mut self, value: ValueId) -> Edges {
        if self.is_used(value) {
            return 0..0;
        }
        self.values[value.0].constant = None;
        let is_idle = |&node: &NodeId| {
            !self.nodes[node.0].is_pinned
                && self.outputs(node).iter().flatten().all(|&output| !self.is_used(output))
        };
        self.producer(value).filter(is_idle).map_or(0..0, |node| self.vacate(node))
    }

    fn vacate(&mut self, node: NodeId) -> Edges {
        let node = &mut self.nodes[node.0];
        node.action = None;
        node.outputs.drain().flatten().for_each(|value| self.values[value.0].producer = None);
        std::mem::take(&mut node.inputs)
    }
}

type Edges = std::ops::Range<usize>;

/// The constant inputs of a node, for [`Operator::prepare`].
pub struct Constants<'a> {
    graph: &'a mut Graph,
    node: NodeId,
}

impl Constants<'_> {
    /// Whether the node has an input, constant or not.
    pub fn has(&self, index: usize) -> bool {
        self.graph.input(self.node, index).is_some()
    }

    /// An input, if it is a constant. It stays an input.
    pub fn get(&self, index: usize) -> Option<&Tensor> {
        self.graph.constant(self.graph.input(self.node, index)?)
    }

    /// Takes an input away, if it is a constant that no other node reads, or is a small one.
    /// Dropping the tensor frees it. A large one that is shared stays, so that it is held once.
    pub fn take(&mut self, index: usize) -> Option<Tensor> {
        const SMALL_BYTES: usize = 16 << 10;
        let value = self.graph.input(self.node, index)?;
        let is_own = self.graph.sole_consumer(value).is_some();
        let is_small = |tensor: &&Tensor| tensor.size() * tensor.dtype().size() <= SMALL_BYTES;
        let tensor = self.graph.constant(value).filter(|it| is_own || is_small(it))?.clone();
        self.graph.unlink(self.graph.nodes[self.node.0].inputs.start + index);
        self.graph.drop_if_unused(value);
        Some(tensor)
    }
}

//! Rewriting a graph. Whatever an edit leaves unused is dropped at once, so that no weight is held
//! in two forms for longer than it takes to convert it.

use std::rc::Rc;

use smallvec::SmallVec;
use tensorscope_base::Result;
use tensorscope_core::{Context, List, Tensor};

use super::constant::Constant;
use super::{Constants, Edge, Graph, GraphValue, Node, NodeId, ValueId};
use crate::framework::{Action, Operator};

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

    /// Puts a new node, named as by [`Self::add`], between a value and all that read it. Its
    /// inputs are that value and then the `others`.
    pub fn interpose(
        &mut self,
        ctx: &Context,
        like: NodeId,
        kind: &'static str,
        operator: impl Operator,
        value: ValueId,
        others: &[Option<ValueId>],
    ) -> Result<()> {
        let output = self.add(ctx, like, kind, operator, &[])?;
        self.move_readers(value, output);
        let inputs: SmallVec<[_; 3]> = [Some(value)].iter().chain(others).copied().collect();
        self.set_inputs(ctx, NodeId(self.nodes.len() - 1), &inputs)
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
        self.move_readers(old, new);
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
        let outcome = action.operator.prepare(ctx, &mut Constants::new(self, node));
        outcome.map_err(|error| action.blame_file(error))?;
        Ok(action)
    }

    pub(crate) fn set_constant(&mut self, value: ValueId, tensor: Tensor) -> Result<()> {
        debug_assert!(tensor.is_contiguous());
        self.values.pay_for(Constant::BYTES)?;
        self.share_constant(value, Constant::new(tensor))
    }

    pub(super) fn share_constant(&mut self, value: ValueId, constant: Rc<Constant>) -> Result<()> {
        self.pay_for(constant.tensor.layout_overhead())?;
        let value = &mut self.values[value.0];
        (value.producer, value.constant) = (None, Some(constant));
        Ok(())
    }

    /// Leaves out an input that is a constant.
    pub(super) fn drop_input(&mut self, node: NodeId, index: usize) {
        if let Some(value) = self.unlink(self.nodes[node.0].inputs.start + index) {
            self.drop_if_unused(value);
        }
    }

    pub(super) fn add_value(&mut self) -> Result<ValueId> {
        self.values.push(GraphValue::default())?;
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

    fn move_readers(&mut self, old: ValueId, new: ValueId) {
        while let Some(edge) = self.values[old.0].first_use.filter(|_| old != new) {
            self.unlink(edge);
            self.link(edge, new);
        }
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

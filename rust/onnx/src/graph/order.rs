//! The order in which nodes run.

use tensorscope_base::{Result, bail};
use tensorscope_core::{Context, List};

use super::{Graph, NodeId};

const UNSEEN: u8 = 0;
const OPEN: u8 = 1;
const PLACED: u8 = 2;

impl Graph {
    /// The nodes, each after those that it depends on, and otherwise in the order of the file,
    /// which is usually the order that the model's author found frugal. Fails if there is a cycle.
    pub(crate) fn order(&self, ctx: &Context) -> Result<List<NodeId>> {
        let mut marks = ctx.zeroed_scratch::<u8>(self.nodes.len())?;
        let mut order = List::with_capacity(ctx, self.nodes.len())?;
        // Each open node, with its next edge. A chain may be far longer than the stack is deep.
        let mut path = List::with_capacity(ctx, 0)?;
        let nodes = (0..self.nodes.len()).filter(|&node| self.nodes[node].action.is_some());
        // A quantiser lists first the nodes that dequantise its weights. Each waits for its reader.
        let can_wait = |&node: &usize| {
            self.inputs(NodeId(node)).flatten().all(|value| self.constant(value).is_some())
        };
        for root in nodes.clone().filter(|node| !can_wait(node)).chain(nodes) {
            if marks[root] == UNSEEN {
                marks[root] = OPEN;
                path.push((root, self.nodes[root].inputs.clone()))?;
            }
            while let Some((node, edges)) = path.last_mut() {
                let Some(edge) = edges.next() else {
                    marks[*node] = PLACED;
                    order.push(NodeId(*node))?;
                    path.pop();
                    continue;
                };
                let Some(source) = self.edges[edge].value.and_then(|it| self.producer(it)) else {
                    continue;
                };
                match (marks[source.0], self.action(source)) {
                    (OPEN, Some(action)) => bail!(Format, "its graph has a cycle through {action}"),
                    (UNSEEN, _) => {
                        marks[source.0] = OPEN;
                        path.push((source.0, self.nodes[source.0].inputs.clone()))?;
                    }
                    _ => {}
                }
            }
        }
        Ok(order)
    }
}

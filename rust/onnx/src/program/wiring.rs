//! Where each node finds its inputs and leaves its outputs.

use tensorscope_base::Result;
use tensorscope_core::{Context, List};

use crate::Value;
use crate::graph::{Graph, NodeId, ValueId};

/// A node's inputs, and the slot of each output that is used.
#[derive(Clone, Copy)]
pub struct Wiring<'a> {
    pub inputs: &'a [NodeInput],
    pub outputs: &'a [Option<usize>],
}

pub enum NodeInput {
    Absent,
    Constant(Value),
    Slot {
        slot: usize,
        /// Whether the slot is emptied after this node.
        is_last: bool,
        /// Whether it is also the node's only input from that slot.
        is_disposable: bool,
    },
}

impl Wiring<'_> {
    pub fn has(self, index: usize) -> bool {
        !matches!(self.inputs.get(index), None | Some(NodeInput::Absent))
    }

    pub fn wants(self, index: usize) -> bool {
        self.output_slot(index).is_some()
    }

    #[inline]
    pub fn output_slot(self, index: usize) -> Option<usize> {
        *self.outputs.get(index)?
    }

    /// The index and slot of each input that is in one.
    pub(super) fn slots(self) -> impl Iterator<Item = (usize, usize)> {
        self.inputs.iter().enumerate().filter_map(|(index, operand)| match operand {
            NodeInput::Slot { slot, .. } => Some((index, *slot)),
            _ => None,
        })
    }

    pub(super) fn dying_slots(self) -> impl Iterator<Item = usize> {
        self.inputs.iter().filter_map(|operand| match operand {
            NodeInput::Slot { slot, is_last: true, .. } => Some(*slot),
            _ => None,
        })
    }
}

/// Hands out slots to values, as few as it can.
pub(super) struct Slots {
    values: List<Lifetime>,
    free: List<usize>,
    pub count: usize,
}

struct Lifetime {
    slot: usize,
    uses_left: usize,
    last_reader: Option<NodeId>,
}

impl Slots {
    pub fn new(ctx: &Context, graph: &Graph) -> Result<Self> {
        let lifetime = |value| {
            let uses_left = graph.consumers(ValueId(value)).count();
            Ok(Lifetime { slot: 0, uses_left, last_reader: None })
        };
        let mut values = List::collect(ctx, (0..graph.value_count()).map(lifetime))?;
        graph.outputs.iter().for_each(|value| values[value.0].uses_left += 1);
        Ok(Self { values, free: List::with_capacity(ctx, 0)?, count: 0 })
    }

    /// The slot that a value was assigned.
    pub fn of(&self, value: ValueId) -> usize {
        self.values[value.0].slot
    }

    pub fn assign(&mut self, value: ValueId) -> Option<usize> {
        let lifetime = Some(&mut self.values[value.0]).filter(|it| it.uses_left > 0)?;
        lifetime.slot = self.free.pop().unwrap_or(self.count);
        self.count = self.count.max(lifetime.slot + 1);
        Some(lifetime.slot)
    }

    /// A node's inputs. Its outputs must have their slots already, as this frees others.
    pub fn operands(
        &mut self,
        ctx: &Context,
        graph: &Graph,
        node: NodeId,
    ) -> Result<List<NodeInput>> {
        let mut inputs = List::with_capacity(ctx, graph.inputs(node).len())?;
        for value in graph.inputs(node) {
            let operand = match value.map(|it| (it, graph.constant(it))) {
                None => NodeInput::Absent,
                Some((_, Some(tensor))) => {
                    inputs.pay_for(tensor.layout_overhead())?;
                    NodeInput::Constant(tensor.clone().into())
                }
                Some((value, None)) => self.read(value, node)?,
            };
            inputs.push(operand)?;
        }
        Ok(inputs)
    }

    fn read(&mut self, value: ValueId, node: NodeId) -> Result<NodeInput> {
        let lifetime = &mut self.values[value.0];
        lifetime.uses_left -= 1;
        let (slot, is_last) = (lifetime.slot, lifetime.uses_left == 0);
        let is_repeated = lifetime.last_reader.replace(node) == Some(node);
        if is_last {
            self.free.push(slot)?;
        }
        Ok(NodeInput::Slot { slot, is_last, is_disposable: is_last && !is_repeated })
    }
}

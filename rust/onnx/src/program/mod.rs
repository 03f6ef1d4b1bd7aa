//! A graph as a list of steps over numbered slots, each of which is emptied at its last use.

mod frame;
mod rehearsal;

use tensorscope_base::Result;
use tensorscope_core::{Charge, Context, List, Tensor};

pub(crate) use self::frame::Frame;
pub use self::rehearsal::Given;
pub(crate) use self::rehearsal::{Fact, Forecast, Rehearsal, tensor_bytes};
use crate::graph::{Graph, NodeId, ValueId};
use crate::operator::Action;

/// Is shown each node before it runs. An error stops the run.
pub type Watcher<'a> = &'a dyn Fn(&Action) -> Result<()>;

pub(crate) struct Program {
    steps: List<Step>,
    /// The slot of each input that is used.
    inputs: List<Option<usize>>,
    outputs: List<usize>,
    slot_count: usize,
    _charge: Charge,
}

struct Step {
    action: Action,
    wiring: Wiring,
}

/// Where a node finds its inputs, and the slot of each output that is used.
pub(crate) struct Wiring {
    pub inputs: List<Operand>,
    pub outputs: List<Option<usize>>,
}

pub(crate) enum Operand {
    Absent,
    Constant(Tensor),
    Slot {
        slot: usize,
        /// Whether the slot is emptied after this node.
        is_last: bool,
        /// Whether it is also the node's only input from that slot.
        is_disposable: bool,
    },
}

impl Wiring {
    pub fn has(&self, index: usize) -> bool {
        !matches!(self.inputs.get(index), None | Some(Operand::Absent))
    }

    pub fn wants(&self, index: usize) -> bool {
        matches!(self.outputs.get(index), Some(Some(_)))
    }

    /// The index and slot of each input that is in one.
    fn slots(&self) -> impl Iterator<Item = (usize, usize)> {
        self.inputs.iter().enumerate().filter_map(|(index, operand)| match operand {
            Operand::Slot { slot, .. } => Some((index, *slot)),
            _ => None,
        })
    }

    fn dying_slots(&self) -> impl Iterator<Item = usize> {
        self.inputs.iter().filter_map(|operand| match operand {
            Operand::Slot { slot, is_last: true, .. } => Some(*slot),
            _ => None,
        })
    }
}

impl Program {
    pub fn new(ctx: &Context, mut graph: Graph) -> Result<Self> {
        let order = graph.order(ctx)?;
        let mut actions = List::collect(ctx, order.iter().map(|&it| graph.take_prepared(ctx, it)))?;
        let mut slots = Slots::new(ctx, &graph)?;
        let inputs = List::collect(ctx, graph.inputs.iter().map(|&it| Ok(slots.assign(it))))?;
        let step = |(&node, action)| Ok(Step { action, wiring: slots.wire(ctx, &graph, node)? });
        let steps = List::collect(ctx, order.iter().zip(actions.drain()).map(step))?;
        let slot = |value: &ValueId| Ok(slots.values[value.0].slot);
        let outputs = List::collect(ctx, graph.outputs.iter().map(slot))?;
        Ok(Self { steps, inputs, outputs, slot_count: slots.count, _charge: graph.charge })
    }

    /// Runs the steps on `input(0)`, `input(1)` and so on.
    pub fn run<'t>(
        &self,
        ctx: &Context,
        input: &dyn Fn(usize) -> Result<&'t Tensor>,
        watch: Watcher,
    ) -> Result<List<Tensor>> {
        let mut frame = Frame::new(ctx, self.slot_count)?;
        let mut outputs = List::with_capacity(ctx, self.outputs.len())?;
        for (index, slot) in self.used_inputs() {
            frame.store(slot, input(index)?.clone())?;
        }
        for Step { action, wiring } in self.steps.iter() {
            watch(action)?;
            ctx.check_stop()?;
            frame.step(ctx, &*action.operator, wiring, watch).map_err(|it| action.blame(it))?;
        }
        for &slot in self.outputs.iter() {
            outputs.push(frame.slots[slot].take().expect("its step has run"))?;
        }
        Ok(outputs)
    }

    /// What [`Self::run`] will charge and give.
    pub fn forecast(
        &self,
        ctx: &Context,
        input: &dyn Fn(usize) -> Result<Given>,
    ) -> Result<Forecast> {
        let mut rehearsal = Rehearsal::new(ctx, self.slot_count)?;
        rehearsal.spend((self.outputs.len() * size_of::<Tensor>()) as u64);
        for (index, slot) in self.used_inputs() {
            rehearsal.give(slot, input(index)?)?;
        }
        for Step { action, wiring } in self.steps.iter() {
            ctx.check_stop()?;
            rehearsal.step(ctx, &*action.operator, wiring).map_err(|it| action.blame(it))?;
        }
        rehearsal.finish(ctx, &self.outputs)
    }

    fn used_inputs(&self) -> impl Iterator<Item = (usize, usize)> {
        self.inputs.iter().enumerate().filter_map(|(index, slot)| Some((index, (*slot)?)))
    }
}

/// Hands out slots to values, as few as it can.
struct Slots {
    values: List<Lifetime>,
    free: List<usize>,
    count: usize,
}

struct Lifetime {
    slot: usize,
    uses_left: usize,
    last_reader: Option<NodeId>,
}

impl Slots {
    fn new(ctx: &Context, graph: &Graph) -> Result<Self> {
        let lifetime = |value| {
            let uses_left = graph.consumers(ValueId(value)).count();
            Ok(Lifetime { slot: 0, uses_left, last_reader: None })
        };
        let mut values = List::collect(ctx, (0..graph.value_count()).map(lifetime))?;
        graph.outputs.iter().for_each(|value| values[value.0].uses_left += 1);
        Ok(Self { values, free: List::with_capacity(ctx, 0)?, count: 0 })
    }

    fn assign(&mut self, value: ValueId) -> Option<usize> {
        let lifetime = Some(&mut self.values[value.0]).filter(|it| it.uses_left > 0)?;
        lifetime.slot = self.free.pop().unwrap_or(self.count);
        self.count = self.count.max(lifetime.slot + 1);
        Some(lifetime.slot)
    }

    fn wire(&mut self, ctx: &Context, graph: &Graph, node: NodeId) -> Result<Wiring> {
        let output = |value: &Option<ValueId>| Ok(value.and_then(|it| self.assign(it)));
        let outputs = List::collect(ctx, graph.outputs(node).iter().map(output))?;
        let mut inputs = List::with_capacity(ctx, graph.inputs(node).len())?;
        for value in graph.inputs(node) {
            let operand = match value.map(|it| (it, graph.constant(it))) {
                None => Operand::Absent,
                Some((_, Some(tensor))) => {
                    inputs.pay_for(tensor.layout_overhead())?;
                    Operand::Constant(tensor.clone())
                }
                Some((value, None)) => self.read(value, node)?,
            };
            inputs.push(operand)?;
        }
        Ok(Wiring { inputs, outputs })
    }

    fn read(&mut self, value: ValueId, node: NodeId) -> Result<Operand> {
        let lifetime = &mut self.values[value.0];
        lifetime.uses_left -= 1;
        let (slot, is_last) = (lifetime.slot, lifetime.uses_left == 0);
        let is_repeated = lifetime.last_reader.replace(node) == Some(node);
        if is_last {
            self.free.push(slot)?;
        }
        Ok(Operand::Slot { slot, is_last, is_disposable: is_last && !is_repeated })
    }
}

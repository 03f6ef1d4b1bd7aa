//! The values of one run.

use tensorscope_base::{Result, ensure};
use tensorscope_core::{Context, List, Tensor};
use tensorscope_ops::movement;

use super::{ModelRun, NodeInput, Wiring};
use crate::Value;
use crate::framework::{NodeCall, Operator};

/// The slots that follow a program's own, for the terms of a composite operator.
pub const SPARE_SLOTS: usize = u32::BITS as usize;

pub struct Frame {
    pub slots: List<Option<Value>>,
    /// A bit for each spare slot that is taken.
    pub taken: u32,
}

impl Frame {
    pub fn new(ctx: &Context, slot_count: usize) -> Result<Self> {
        let slots = (0..slot_count + SPARE_SLOTS).map(|_| Ok(None));
        Ok(Self { slots: List::collect(ctx, slots)?, taken: 0 })
    }

    /// What [`Self::new`] charges.
    pub fn bytes(slot_count: usize) -> u64 {
        ((slot_count + SPARE_SLOTS) * size_of::<Option<Value>>()) as u64
    }

    #[inline]
    pub fn value<'a>(&'a self, wiring: Wiring<'a>, index: usize) -> Option<&'a Value> {
        match wiring.inputs.get(index)? {
            NodeInput::Absent => None,
            NodeInput::Constant(value) => Some(value),
            NodeInput::Slot { slot, .. } => self.slots[*slot].as_ref(),
        }
    }

    #[inline]
    pub fn tensor<'a>(&'a self, wiring: Wiring<'a>, index: usize) -> Option<&'a Tensor> {
        self.value(wiring, index)?.tensor()
    }

    /// An input itself if the node is its last reader, or else a clone with its right to grow.
    pub fn take(&mut self, wiring: Wiring, index: usize) -> Option<Value> {
        match *wiring.inputs.get(index)? {
            NodeInput::Slot { slot, is_disposable: true, .. } => self.slots[slot].take(),
            NodeInput::Slot { slot, .. } => self.slots[slot].as_mut().map(Value::hand_over),
            _ => self.value(wiring, index).cloned(),
        }
    }

    #[inline]
    pub fn store(&mut self, slot: usize, value: Value) -> Result<()> {
        if let Some(overhead @ 1..) = value.tensor().map(Tensor::layout_overhead) {
            self.slots.pay_for(overhead)?;
        }
        self.slots[slot] = Some(value);
        Ok(())
    }

    /// Runs one node. [`Simulation::step`](super::Simulation::step) mirrors this.
    pub fn step(
        &mut self,
        ctx: &Context,
        operator: &dyn Operator,
        wiring: Wiring,
        run: &ModelRun,
    ) -> Result<()> {
        // An operator overwrites only the run's own values, never an input or a constant.
        let ctx = &ctx.for_temporaries();
        for (index, slot) in wiring.slots() {
            let tensor = self.slots[slot].as_mut().and_then(Value::tensor_mut);
            // The copy takes the view's place, so that later readers need not make another.
            if let Some(view) = tensor.filter(|it| !it.is_contiguous())
                && !operator.takes_view(index)
            {
                *view = movement::copy(ctx, view)?;
            }
        }
        operator.run(ctx, &mut NodeCall { frame: self, wiring, run, produced: 0 })?;
        for (index, slot) in wiring.outputs.iter().enumerate() {
            let is_set = slot.is_none_or(|slot| self.slots[slot].is_some());
            ensure!(is_set, "it gives no output {index}");
        }
        self.clear_dying(wiring);
        Ok(())
    }

    /// Takes the integers in a slot for the ids of strings.
    pub fn mark_strings(&mut self, slot: usize) -> Result<()> {
        let ids = self.slots[slot].take().and_then(Value::into_tensor);
        super::check_ids(ids.as_ref().map(Tensor::dtype))?;
        self.slots[slot] = ids.map(Value::Strings);
        Ok(())
    }

    pub(super) fn clear_dying(&mut self, wiring: Wiring) {
        wiring.dying_slots().for_each(|slot| self.slots[slot] = None);
    }
}

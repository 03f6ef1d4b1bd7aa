//! The values of one run.

use tensorscope_base::{Result, ensure};
use tensorscope_core::{Context, List, Tensor};
use tensorscope_ops::movement;

use super::{Operand, Watcher, Wiring};
use crate::operator::{Call, Operator};

pub struct Frame {
    pub slots: List<Option<Tensor>>,
}

impl Frame {
    pub fn new(ctx: &Context, slot_count: usize) -> Result<Self> {
        Ok(Self { slots: List::collect(ctx, (0..slot_count).map(|_| Ok(None)))? })
    }

    /// What [`Self::new`] charges.
    pub fn bytes(slot_count: usize) -> u64 {
        (slot_count * size_of::<Option<Tensor>>()) as u64
    }

    #[inline]
    pub fn get<'a>(&'a self, wiring: &'a Wiring, index: usize) -> Option<&'a Tensor> {
        match wiring.inputs.get(index)? {
            Operand::Absent => None,
            Operand::Constant(tensor) => Some(tensor),
            Operand::Slot { slot, .. } => self.slots[*slot].as_ref(),
        }
    }

    #[inline]
    pub fn store(&mut self, slot: usize, tensor: Tensor) -> Result<()> {
        if tensor.layout_overhead() > 0 {
            self.slots.pay_for(tensor.layout_overhead())?;
        }
        self.slots[slot] = Some(tensor);
        Ok(())
    }

    /// Runs one node. [`Rehearsal::step`](super::Rehearsal::step) mirrors this.
    pub fn step(
        &mut self,
        ctx: &Context,
        operator: &dyn Operator,
        wiring: &Wiring,
        watch: Watcher,
    ) -> Result<()> {
        // An operator overwrites only the run's own values, never an input or a constant.
        let ctx = &ctx.for_temporaries();
        for (index, slot) in wiring.slots() {
            // The copy takes the view's place, so that later readers need not make another.
            if let Some(view) = self.slots[slot].as_mut().filter(|it| !it.is_contiguous())
                && !operator.takes_view(index)
            {
                *view = movement::copy(ctx, view)?;
            }
        }
        operator.run(ctx, &mut Call { frame: self, wiring, watch, produced: 0 })?;
        for (index, slot) in wiring.outputs.iter().enumerate() {
            let is_set = slot.is_none_or(|slot| self.slots[slot].is_some());
            ensure!(is_set, "it gives no output {index}");
        }
        self.clear_dying(wiring);
        Ok(())
    }

    pub(super) fn clear_dying(&mut self, wiring: &Wiring) {
        wiring.dying_slots().for_each(|slot| self.slots[slot] = None);
    }
}

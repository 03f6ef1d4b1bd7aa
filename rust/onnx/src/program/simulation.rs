//! A run without the data: it follows layouts, and the bytes that the real run will charge.
//!
//! Small values that follow from constants and shapes are really computed, since they are what
//! later nodes take their sizes from.

use tensorscope_base::{DType, Result, ensure};
use tensorscope_core::{Context, Layout, List, Storage, shape};

use super::{Frame, Given, ModelRun, NodeInput, SPARE_SLOTS, Wiring};
use crate::framework::{NodePlan, Operator};
use crate::{Value, ValueKind};

/// The most elements in a value that is computed.
const SMALL: usize = 1 << 14;
/// The most operations that are spent on computing one.
const QUICK: usize = 1 << 24;

/// The most bytes that a run charges at once, and its outputs, which are among them.
pub struct Forecast {
    pub peak: u64,
    /// The most elements in any value, which may be far more than it stores.
    pub largest: usize,
    /// Roughly the most operations that it takes.
    pub work: usize,
    /// Whether it has a node that [cannot be computed ahead](NodePlan::require_run).
    pub needs_run: bool,
    pub outputs: List<Given>,
}

/// What a tensor of `len` bytes is charged.
pub fn tensor_bytes(len: usize) -> u64 {
    Storage::charge_for(len)
}

/// Stands for a tensor.
#[derive(Clone)]
pub struct Fact {
    pub kind: ValueKind,
    pub dtype: DType,
    pub layout: Layout,
    /// Its storage, if the run allocated that.
    pub storage: Option<usize>,
    pub is_writable: bool,
}

impl Fact {
    /// A weight or an input.
    pub fn outside(dtype: DType, layout: &Layout) -> Self {
        let (kind, layout) = (ValueKind::Tensor, layout.clone());
        Self { kind, dtype, layout, storage: None, is_writable: false }
    }
}

/// Stands for a storage.
struct SimulatedStorage {
    len: usize,
    users: usize,
}

/// What planning a node has shown, beside its outputs.
pub struct Planned {
    pub work: usize,
    may_compute: bool,
}

pub struct Simulation {
    pub facts: List<Option<Fact>>,
    pub known: Frame,
    /// Whether small values are computed.
    pub computes: bool,
    /// See [`Forecast::needs_run`].
    pub needs_run: bool,
    storages: List<SimulatedStorage>,
    /// It is wide enough that no sum of sizes overflows.
    used: u128,
    peak: u128,
    largest: usize,
    pub work: usize,
}

impl Simulation {
    pub fn new(ctx: &Context, slot_count: usize) -> Result<Self> {
        let used = Frame::bytes(slot_count).into();
        Ok(Self {
            facts: List::collect(ctx, (0..slot_count + SPARE_SLOTS).map(|_| Ok(None)))?,
            known: Frame::new(ctx, slot_count)?,
            computes: true,
            needs_run: false,
            work: 0,
            storages: List::with_capacity(ctx, 0)?,
            used,
            peak: used,
            largest: 0,
        })
    }

    pub fn peak(&self) -> u64 {
        self.peak.try_into().unwrap_or(u64::MAX)
    }

    pub fn spend(&mut self, bytes: u64) {
        self.used += u128::from(bytes);
        self.peak = self.peak.max(self.used);
    }

    pub fn give(&mut self, slot: usize, given: Given) -> Result<()> {
        let Given { kind, dtype, layout, value, stored_len } = given;
        let fact = match stored_len {
            0 => Fact::outside(dtype, &layout),
            _ => self.allocate_bytes(stored_len, dtype, layout)?,
        };
        self.store_known(slot, Fact { kind, is_writable: false, ..fact }, value.map(Value::from))
    }

    pub fn allocate(&mut self, dtype: DType, layout: Layout) -> Result<Fact> {
        let len = shape::byte_size(dtype, &layout.shape)?;
        self.allocate_bytes(len, dtype, layout)
    }

    pub fn allocate_bytes(&mut self, len: usize, dtype: DType, layout: Layout) -> Result<Fact> {
        self.storages.push(SimulatedStorage { len, users: 1 })?;
        self.spend(tensor_bytes(len));
        let storage = Some(self.storages.len() - 1);
        Ok(Fact { kind: ValueKind::Tensor, dtype, layout, storage, is_writable: true })
    }

    pub fn store(&mut self, slot: usize, fact: Fact) -> Result<()> {
        let overhead = fact.layout.overhead();
        if overhead > 0 {
            self.facts.pay_for(overhead)?;
            self.spend(overhead);
        }
        self.largest = self.largest.max(fact.layout.size());
        self.facts[slot] = Some(fact);
        Ok(())
    }

    pub fn store_known(&mut self, slot: usize, fact: Fact, known: Option<Value>) -> Result<()> {
        self.store(slot, fact)?;
        known.map_or(Ok(()), |value| self.known.store(slot, value))
    }

    pub fn retain(&mut self, fact: &Fact) {
        if let Some(storage) = fact.storage {
            self.storages[storage].users += 1;
        }
    }

    /// Returns the bytes that this frees.
    pub fn release(&mut self, fact: &Fact) -> u64 {
        let Some(storage) = fact.storage.map(|storage| &mut self.storages[storage]) else {
            return 0;
        };
        storage.users -= 1;
        let freed = if storage.users == 0 { tensor_bytes(storage.len) } else { 0 };
        self.used -= u128::from(freed);
        freed
    }

    /// Mirrors [`Frame::take`], for an input in a slot.
    pub fn take(&mut self, operand: &NodeInput) -> Option<(Fact, Option<Value>)> {
        let &NodeInput::Slot { slot, is_disposable, .. } = operand else { return None };
        if is_disposable {
            return Some((self.facts[slot].take()?, self.known.slots[slot].take()));
        }
        let source = self.facts[slot].as_mut()?;
        let fact = source.clone();
        source.kind = fact.kind.shared();
        self.retain(&fact);
        Some((fact, self.known.slots[slot].clone()))
    }

    /// Mirrors [`Frame::mark_strings`].
    pub fn mark_strings(&mut self, slot: usize) -> Result<()> {
        self.known.slots[slot] = None;
        self.facts[slot].iter_mut().for_each(|fact| fact.kind = ValueKind::Strings);
        super::check_ids(self.facts[slot].as_ref().map(|it| it.dtype))
    }

    pub fn clear(&mut self, slot: usize) {
        self.known.slots[slot] = None;
        if let Some(fact) = self.facts[slot].take() {
            self.release(&fact);
        }
    }

    pub(super) fn clear_dying(&mut self, wiring: Wiring) {
        wiring.dying_slots().for_each(|slot| self.clear(slot));
    }

    /// Mirrors [`tensorscope_core::Tensor::is_exclusive`].
    pub fn is_exclusive(&self, slot: usize) -> bool {
        let own_len = |fact: &Fact| fact.layout.size() * fact.dtype.size();
        self.sole_len(slot).is_some_and(|len| self.facts[slot].as_ref().map(own_len) == Some(len))
    }

    /// The bytes of a value's storage, if it is writable and nothing else uses that.
    pub fn sole_len(&self, slot: usize) -> Option<usize> {
        let fact = self.facts[slot].as_ref().filter(|fact| fact.is_writable)?;
        Some(&self.storages[fact.storage?])
            .filter(|storage| storage.users == 1)
            .map(|storage| storage.len)
    }

    /// Mirrors [`Frame::step`].
    pub fn step(&mut self, ctx: &Context, operator: &dyn Operator, wiring: Wiring) -> Result<()> {
        let Planned { work, may_compute } = self.plan(ctx, operator, wiring)?;
        if self.computes && may_compute && work <= QUICK && self.can_compute(wiring) {
            self.known.step(ctx, operator, wiring, &ModelRun::new(ctx, None)?)?;
            debug_assert!(wiring.outputs.iter().flatten().all(|&slot| self.agrees(slot)));
        }
        self.clear_dying(wiring);
        Ok(())
    }

    /// Finds the facts of a node's outputs, and counts what it charges.
    pub fn plan(
        &mut self,
        ctx: &Context,
        operator: &dyn Operator,
        wiring: Wiring,
    ) -> Result<Planned> {
        for (index, slot) in wiring.slots() {
            let is_refused =
                |it: &mut Fact| !it.layout.is_contiguous() && !operator.takes_view(index);
            if let Some(view) = self.facts[slot].take_if(is_refused) {
                let layout = Layout::row_major(&view.layout.shape);
                self.facts[slot] =
                    Some(Fact { kind: view.kind, ..self.allocate(view.dtype, layout)? });
                self.release(&view);
            }
        }
        let mut plan = NodePlan::new(self, wiring);
        operator.plan(ctx, &mut plan)?;
        let (transient, work) = (u128::from(plan.transient), plan.work());
        let may_compute = plan.may_compute;
        self.work = self.work.saturating_add(work);
        self.peak = self.peak.max(self.used + transient);
        for (index, slot) in wiring.outputs.iter().enumerate() {
            let is_set = slot.is_none_or(|slot| self.facts[slot].is_some());
            ensure!(is_set, "it gives no output {index}");
        }
        Ok(Planned { work, may_compute })
    }

    pub fn finish(mut self, ctx: &Context, outputs: &[usize]) -> Result<Forecast> {
        let (peak, largest, work) = (self.peak(), self.largest, self.work);
        let output = |&slot: &usize| {
            let value = self.known.slots[slot].take().and_then(Value::into_tensor);
            let given = |Fact { kind, dtype, layout, storage, .. }| {
                let stored_len = storage.map_or(0, |storage| self.storages[storage].len);
                Given { kind, dtype, layout, value, stored_len }
            };
            Ok(self.facts[slot].take().map_or_else(Given::nothing, given))
        };
        Ok(Forecast {
            peak,
            largest,
            work,
            needs_run: self.needs_run,
            outputs: List::collect(ctx, outputs.iter().map(output))?,
        })
    }

    fn can_compute(&self, wiring: Wiring) -> bool {
        let is_small = |slot: usize| {
            self.facts[slot]
                .as_ref()
                .is_some_and(|it| it.kind.is_numbers() && it.layout.size() <= SMALL)
        };
        wiring.slots().all(|(_, slot)| self.known.slots[slot].is_some() && is_small(slot))
            && wiring.outputs.iter().flatten().all(|&slot| is_small(slot))
    }

    fn agrees(&self, slot: usize) -> bool {
        let known = self.known.slots[slot].as_ref().and_then(Value::tensor);
        let (Some(fact), Some(tensor)) = (&self.facts[slot], known) else {
            return false;
        };
        fact.dtype == tensor.dtype() && *fact.layout.shape == *tensor.shape()
    }
}

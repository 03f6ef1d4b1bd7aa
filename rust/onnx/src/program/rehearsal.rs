//! A run without the data: it follows layouts, and the bytes that the real run will charge.
//!
//! Small values that follow from constants and shapes are really computed, since they are what
//! later nodes take their sizes from.

use tensorscope_base::{DType, Result, ensure};
use tensorscope_core::{Context, Layout, List, Storage, Tensor, shape};

use super::{Frame, Wiring};
use crate::operator::{Operator, Plan};

/// The most elements in a value that is computed.
const SMALL: usize = 1 << 14;
/// The most operations that are spent on computing one.
const QUICK: usize = 1 << 24;

/// What is known of a tensor ahead of a run.
#[derive(Clone)]
pub struct Given {
    pub(crate) dtype: DType,
    pub(crate) layout: Layout,
    pub(crate) value: Option<Tensor>,
}

impl Given {
    /// A row-major tensor whose elements are not known.
    pub fn shape(dtype: DType, shape: &[usize]) -> Result<Self> {
        shape::byte_size(dtype, shape)?;
        Ok(Self { dtype, layout: Layout::row_major(shape), value: None })
    }

    /// This very tensor.
    pub fn value(tensor: &Tensor) -> Self {
        Self { dtype: tensor.dtype(), layout: tensor.layout().clone(), value: Some(tensor.clone()) }
    }
}

/// The most bytes that a run charges at once, and its outputs, which are among them.
pub struct Forecast {
    pub peak: u64,
    /// The most elements in any value, which may be far more than it stores.
    pub largest: usize,
    /// Roughly the most operations that it takes.
    pub work: usize,
    pub outputs: List<Given>,
}

/// What a tensor of `len` bytes is charged.
pub fn tensor_bytes(len: usize) -> u64 {
    Storage::charge_for(len)
}

/// Stands for a tensor.
#[derive(Clone)]
pub struct Fact {
    pub dtype: DType,
    pub layout: Layout,
    /// Its storage, if the run allocated that.
    pub block: Option<usize>,
    pub is_writable: bool,
}

impl Fact {
    /// A weight or an input.
    pub fn outside(dtype: DType, layout: &Layout) -> Self {
        Self { dtype, layout: layout.clone(), block: None, is_writable: false }
    }
}

/// Stands for a storage.
struct Block {
    len: usize,
    users: usize,
}

pub struct Rehearsal {
    pub facts: List<Option<Fact>>,
    pub known: Frame,
    blocks: List<Block>,
    /// It is wide enough that no sum of sizes overflows.
    used: u128,
    peak: u128,
    largest: usize,
    work: usize,
}

impl Rehearsal {
    pub fn new(ctx: &Context, slot_count: usize) -> Result<Self> {
        let used = Frame::bytes(slot_count).into();
        Ok(Self {
            facts: List::collect(ctx, (0..slot_count).map(|_| Ok(None)))?,
            known: Frame::new(ctx, slot_count)?,
            work: 0,
            blocks: List::with_capacity(ctx, 0)?,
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
        self.store(slot, Fact::outside(given.dtype, &given.layout))?;
        given.value.map_or(Ok(()), |tensor| self.known.store(slot, tensor))
    }

    pub fn allocate(&mut self, dtype: DType, layout: Layout) -> Result<Fact> {
        let len = shape::byte_size(dtype, &layout.shape)?;
        self.blocks.push(Block { len, users: 1 })?;
        self.spend(tensor_bytes(len));
        Ok(Fact { dtype, layout, block: Some(self.blocks.len() - 1), is_writable: true })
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

    pub fn retain(&mut self, fact: &Fact) {
        if let Some(block) = fact.block {
            self.blocks[block].users += 1;
        }
    }

    /// Returns the bytes that this frees.
    pub fn release(&mut self, fact: &Fact) -> u64 {
        let Some(block) = fact.block.map(|block| &mut self.blocks[block]) else { return 0 };
        block.users -= 1;
        let freed = if block.users == 0 { tensor_bytes(block.len) } else { 0 };
        self.used -= u128::from(freed);
        freed
    }

    /// Mirrors [`Tensor::is_exclusive`].
    pub fn is_exclusive(&self, slot: usize) -> bool {
        self.facts[slot].as_ref().is_some_and(|fact| {
            let len = fact.layout.size() * fact.dtype.size();
            let block = fact.block.map(|block| &self.blocks[block]);
            fact.is_writable && block.is_some_and(|block| block.users == 1 && block.len == len)
        })
    }

    /// Mirrors [`Frame::step`].
    pub fn step(&mut self, ctx: &Context, operator: &dyn Operator, wiring: &Wiring) -> Result<()> {
        if self.plan(ctx, operator, wiring)? <= QUICK && self.can_compute(wiring) {
            self.known.step(ctx, operator, wiring, &|_| Ok(()))?;
            debug_assert!(wiring.outputs.iter().flatten().all(|&slot| self.agrees(slot)));
        }
        self.known.clear_dying(wiring);
        for slot in wiring.dying_slots() {
            if let Some(fact) = self.facts[slot].take() {
                self.release(&fact);
            }
        }
        Ok(())
    }

    /// Finds the facts of a node's outputs, and counts what it charges. Returns its work.
    pub fn plan(
        &mut self,
        ctx: &Context,
        operator: &dyn Operator,
        wiring: &Wiring,
    ) -> Result<usize> {
        for (index, slot) in wiring.slots() {
            let is_refused =
                |it: &mut Fact| !it.layout.is_contiguous() && !operator.takes_view(index);
            if let Some(view) = self.facts[slot].take_if(is_refused) {
                let layout = Layout::row_major(&view.layout.shape);
                self.facts[slot] = Some(self.allocate(view.dtype, layout)?);
                self.release(&view);
            }
        }
        let mut plan = Plan {
            rehearsal: self,
            wiring,
            produced: 0,
            transient: 0,
            terms: 1,
            elements: 0,
            nested_work: 0,
        };
        operator.plan(ctx, &mut plan)?;
        let (transient, work) = (u128::from(plan.transient), plan.work());
        self.work = self.work.saturating_add(work);
        self.peak = self.peak.max(self.used + transient);
        for (index, slot) in wiring.outputs.iter().enumerate() {
            let is_set = slot.is_none_or(|slot| self.facts[slot].is_some());
            ensure!(is_set, "it gives no output {index}");
        }
        Ok(work)
    }

    pub fn finish(mut self, ctx: &Context, outputs: &[usize]) -> Result<Forecast> {
        let (peak, largest, work) = (self.peak(), self.largest, self.work);
        let output = |&slot: &usize| {
            let Fact { dtype, layout, .. } = self.facts[slot].take().expect("its step is planned");
            Ok(Given { dtype, layout, value: self.known.slots[slot].take() })
        };
        Ok(Forecast {
            peak,
            largest,
            work,
            outputs: List::collect(ctx, outputs.iter().map(output))?,
        })
    }

    fn can_compute(&self, wiring: &Wiring) -> bool {
        let is_small =
            |slot: usize| self.facts[slot].as_ref().is_some_and(|it| it.layout.size() <= SMALL);
        wiring.slots().all(|(_, slot)| self.known.slots[slot].is_some() && is_small(slot))
            && wiring.outputs.iter().flatten().all(|&slot| is_small(slot))
    }

    fn agrees(&self, slot: usize) -> bool {
        let (Some(fact), Some(tensor)) = (&self.facts[slot], &self.known.slots[slot]) else {
            return false;
        };
        fact.dtype == tensor.dtype() && *fact.layout.shape == *tensor.shape()
    }
}

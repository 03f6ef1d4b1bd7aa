//! One node of a simulated run.

use tensorscope_base::{DType, Result, bail, ensure};
use tensorscope_core::memory::footprint;
use tensorscope_core::{Context, Layout, Tensor, shape};

use super::{Inputs, missing};
use crate::program::{
    Fact, Forecast, Given, NodeInput, Program, Simulation, Wanted, Wiring, tensor_bytes,
};
use crate::value::Map;
use crate::{Value, ValueKind};

/// What is known of a node's inputs before a run, and the place to say what the node will charge.
/// Its outputs, scratch and temporaries count as all being alive at once.
pub struct NodePlan<'a> {
    pub(crate) simulation: &'a mut Simulation,
    pub(crate) wiring: Wiring<'a>,
    pub(crate) produced: usize,
    /// Bytes that are freed when the node is done.
    pub(crate) transient: u64,
    /// The elements of the outputs, and the most terms that each has.
    pub(crate) elements: usize,
    pub(crate) terms: usize,
    /// The work of a program that the node runs.
    pub(crate) nested_work: usize,
    /// Whether the simulation may run the node to learn its outputs.
    pub(crate) may_compute: bool,
}

impl<'a> NodePlan<'a> {
    pub(crate) fn new(simulation: &'a mut Simulation, wiring: Wiring<'a>) -> Self {
        Self {
            simulation,
            wiring,
            produced: 0,
            transient: 0,
            elements: 0,
            terms: 1,
            nested_work: 0,
            may_compute: true,
        }
    }

    /// The next output is a new row-major tensor.
    pub fn output(&mut self, dtype: DType, shape: &[usize]) -> Result<()> {
        shape::byte_size(dtype, shape)?;
        self.output_laid_out(dtype, Layout::row_major(shape))
    }

    /// The next output is a new tensor whose storage `layout` covers exactly, in any order.
    pub fn output_laid_out(&mut self, dtype: DType, layout: Layout) -> Result<()> {
        let fact = self.simulation.allocate(dtype, layout)?;
        self.push(fact)
    }

    /// The next output is a new row-major tensor of the dtype and shape of an input.
    pub fn output_like(&mut self, index: usize) -> Result<()> {
        self.output_laid_out(self.dtype(index)?, Layout::row_major(self.shape(index)?))
    }

    /// The next output is a new tensor like `tensor`, whose elements later nodes may ask for.
    pub fn output_known(&mut self, tensor: Tensor) -> Result<()> {
        let fact = self.simulation.allocate(tensor.dtype(), Layout::row_major(tensor.shape()))?;
        self.push_known(fact, Some(tensor.into()))
    }

    /// The next output is the start of a new row-major tensor of shape `room`, and may grow.
    pub(crate) fn output_growable(
        &mut self,
        dtype: DType,
        shape: &[usize],
        room: &[usize],
    ) -> Result<()> {
        let len = shape::byte_size(dtype, room)?;
        let layout = Layout { shape: shape.into(), ..Layout::row_major(room) };
        let fact = self.simulation.allocate_bytes(len, dtype, layout)?;
        self.push(Fact { kind: ValueKind::Growable, ..fact })
    }

    /// The next outputs are those of a program that the node runs once.
    pub(crate) fn outputs_of(&mut self, mut forecast: Forecast) -> Result<()> {
        let mut passing = forecast.peak;
        for output in forecast.outputs.drain() {
            passing = passing.saturating_sub(self.output_given(output)?);
        }
        self.charge(passing);
        self.nested_work = forecast.work;
        if forecast.needs_run {
            self.require_run();
        }
        Ok(())
    }

    /// The next output is a new value that a program has given. Returns what it is charged.
    pub(crate) fn output_given(&mut self, given: Given) -> Result<u64> {
        let Given { kind, dtype, layout, value, stored_len } = given;
        ensure!(kind != ValueKind::Map, State, "the size of a map from a subgraph is not forecast");
        if kind == ValueKind::Nothing {
            return self.output_nothing().map(|()| 0);
        }
        let fact = self.simulation.allocate_bytes(stored_len, dtype, layout)?;
        self.push_known(Fact { kind, ..fact }, value.map(Value::from))?;
        Ok(tensor_bytes(stored_len))
    }

    /// The node may take an input's right to grow. Later nodes then allow both for growing it and
    /// for copying it.
    pub(crate) fn lend(&mut self, index: usize) {
        if let Some(&NodeInput::Slot { slot, .. }) = self.wiring.inputs.get(index)
            && let Some(fact @ Fact { kind: ValueKind::Growable, .. }) =
                &mut self.simulation.facts[slot]
        {
            fact.is_writable = false;
        }
    }

    /// The node may give a growable input back as it is, so none counts as freed from now on.
    pub(crate) fn keep_growable_inputs(&mut self) {
        for index in 0..self.count() {
            if let Ok(fact @ Fact { kind: ValueKind::Growable, .. }) = self.fact(index) {
                self.simulation.retain(&fact);
                self.lend(index);
            }
        }
    }

    /// What a program that the node runs will charge and give.
    pub(crate) fn forecast(
        &self,
        ctx: &Context,
        program: &Program,
        input: &dyn Fn(usize) -> Result<Given>,
        wanted: Wanted,
    ) -> Result<Forecast> {
        program.simulate(ctx, input, wanted, self.simulation.computes)
    }

    /// The next output is an input in another shape: a view if it can be, and else a copy.
    pub fn reshaped(&mut self, index: usize, shape: &[usize]) -> Result<()> {
        let dtype = self.dtype(index)?;
        shape::byte_size(dtype, shape)?;
        match self.layout(index)?.reshaped(shape) {
            Some(layout) => self.view(index, layout),
            None => self.output(dtype, shape),
        }
    }

    /// Whether this is the last use of an input, and nothing else has any part of its memory.
    pub(crate) fn is_sole_user(&self, index: usize) -> bool {
        self.disposable(index).is_some_and(|slot| self.simulation.sole_len(slot).is_some())
    }

    /// The next output is an empty optional.
    pub fn output_nothing(&mut self) -> Result<()> {
        let Given { kind, dtype, layout, .. } = Given::nothing();
        self.push(Fact { kind, ..Fact::outside(dtype, &layout) })
    }

    /// The next output is a tensor that the operator holds.
    pub fn output_held(&mut self, tensor: &Tensor) -> Result<()> {
        self.push(Fact::outside(tensor.dtype(), tensor.layout()))
    }

    /// The next output is what [`NodeCall::take`](super::NodeCall::take) gives of an input.
    pub fn pass(&mut self, index: usize) -> Result<()> {
        let (fact, known) = self.take(index)?;
        self.may_compute = false;
        self.push_known(fact, known)
    }

    /// As [`Self::pass`], for an input whose elements the node changes.
    pub(crate) fn pass_changed(&mut self, index: usize) -> Result<()> {
        let (fact, _) = self.take(index)?;
        self.may_compute = false;
        self.push(fact)
    }

    /// The output that was stated last holds the ids of strings.
    pub fn mark_strings(&mut self) -> Result<()> {
        self.require_run();
        let slot = self.wiring.output_slot(self.produced - 1);
        slot.map_or(Ok(()), |slot| self.simulation.mark_strings(slot))
    }

    /// The output that was stated last is the values of a map, whose keys the operator holds.
    pub fn mark_map(&mut self) {
        self.require_run();
        self.simulation.spend(Map::BYTES);
        if let Some(slot) = self.wiring.output_slot(self.produced - 1) {
            self.simulation.facts[slot].iter_mut().for_each(|fact| fact.kind = ValueKind::Map);
        }
    }

    /// Only a real run can compute the node, as it draws random numbers or makes strings.
    pub fn require_run(&mut self) {
        (self.may_compute, self.simulation.needs_run) = (false, true);
    }

    /// The next output is [`Tensor::with_layout`] of an input.
    pub fn view(&mut self, index: usize, mut layout: Layout) -> Result<()> {
        let source = self.fact(index)?;
        if shape::byte_size(source.dtype, &layout.shape)? == 0 {
            layout = Layout::row_major(&layout.shape);
        }
        let repeats = layout.axes().any(|(len, stride)| len > 1 && stride == 0);
        self.simulation.retain(&source);
        let (kind, is_writable) = (ValueKind::Tensor, source.is_writable && !repeats);
        self.push(Fact { kind, layout, is_writable, ..source })
    }

    /// Whether [`NodeCall::reuse`](super::NodeCall::reuse) will give an input.
    pub fn can_reuse(&self, index: usize) -> bool {
        self.disposable(index).is_some_and(|slot| self.simulation.is_exclusive(slot))
    }

    /// The next output is an input, overwritten, or else [like](Self::output_like) it.
    pub fn reuse(&mut self, index: usize) -> Result<()> {
        match self.can_reuse(index) {
            true => self.view(index, self.layout(index)?.clone()),
            false => self.output_like(index),
        }
    }

    /// Passes over an output that nothing [wants](Inputs::wants).
    pub fn skip_output(&mut self) {
        self.produced += 1;
    }

    /// The node makes one call of `Context::scratch` for this many bytes.
    pub fn scratch(&mut self, bytes: usize) {
        self.charge(footprint(bytes) as u64);
    }

    /// The node makes a tensor that is not an output.
    pub fn temporary(&mut self, dtype: DType, shape: &[usize]) -> Result<()> {
        self.charge(tensor_bytes(shape::byte_size(dtype, shape)?));
        Ok(())
    }

    /// The node charges exactly this many more bytes while it runs.
    pub fn charge(&mut self, bytes: u64) {
        self.transient = self.transient.saturating_add(bytes);
    }

    /// Each element of the outputs combines up to this many terms. A node whose work can far exceed
    /// the size of its inputs and outputs must say so, or loading may try to compute it.
    pub fn terms(&mut self, count: usize) {
        self.terms = count.max(1);
    }

    /// Roughly the most operations that the node takes.
    pub(crate) fn work(&self) -> usize {
        self.elements.saturating_mul(self.terms).saturating_add(self.nested_work)
    }

    /// All that is known of an input.
    pub(crate) fn given(&self, index: usize) -> Result<Given> {
        let Fact { kind, dtype, layout, .. } = self.fact(index)?;
        let value = self.simulation.known.tensor(self.wiring, index).cloned();
        Ok(Given { value, ..Given::new(kind, dtype, layout) })
    }

    /// Mirrors [`NodeCall::take`](super::NodeCall::take).
    pub(super) fn take(&mut self, index: usize) -> Result<(Fact, Option<Value>)> {
        match self.wiring.inputs.get(index) {
            Some(NodeInput::Constant(value)) => Ok((self.fact(index)?, Some(value.clone()))),
            operand => {
                operand.and_then(|it| self.simulation.take(it)).ok_or_else(|| missing(index))
            }
        }
    }

    pub(super) fn fact(&self, index: usize) -> Result<Fact> {
        match self.constant(index) {
            Some(tensor) => Ok(Fact::outside(tensor.dtype(), tensor.layout())),
            None => self.in_slot(index).cloned(),
        }
    }

    fn disposable(&self, index: usize) -> Option<usize> {
        match *self.wiring.inputs.get(index)? {
            NodeInput::Slot { slot, is_disposable: true, .. } => Some(slot),
            _ => None,
        }
    }

    fn constant(&self, index: usize) -> Option<&Tensor> {
        match self.wiring.inputs.get(index)? {
            NodeInput::Constant(value) => value.tensor(),
            _ => None,
        }
    }

    /// The fact of an input in a slot, which must be a tensor.
    fn tensor_in_slot(&self, index: usize) -> Result<&Fact> {
        let fact @ &Fact { kind, .. } = self.in_slot(index)?;
        let is_tensor = kind.is_numbers() || kind == ValueKind::Strings;
        ensure!(is_tensor, "input {index} must be a tensor, not {kind}");
        Ok(fact)
    }

    fn in_slot(&self, index: usize) -> Result<&Fact> {
        match self.wiring.inputs.get(index) {
            Some(&NodeInput::Slot { slot, .. }) => self.simulation.facts[slot].as_ref(),
            _ => None,
        }
        .ok_or_else(|| missing(index))
    }

    fn push(&mut self, fact: Fact) -> Result<()> {
        self.push_known(fact, None)
    }

    fn push_known(&mut self, fact: Fact, known: Option<Value>) -> Result<()> {
        self.produced += 1;
        self.elements = self.elements.saturating_add(fact.layout.size());
        match self.wiring.output_slot(self.produced - 1) {
            Some(slot) => self.simulation.store_known(slot, fact, known),
            None => {
                let freed = self.simulation.release(&fact);
                self.charge(freed);
                Ok(())
            }
        }
    }
}

impl Inputs for NodePlan<'_> {
    fn count(&self) -> usize {
        self.wiring.inputs.len()
    }

    fn has(&self, index: usize) -> bool {
        self.wiring.has(index)
    }

    fn kind(&self, index: usize) -> Result<ValueKind> {
        match self.constant(index) {
            Some(_) => Ok(ValueKind::Tensor),
            None => Ok(self.in_slot(index)?.kind),
        }
    }

    fn dtype(&self, index: usize) -> Result<DType> {
        match self.constant(index) {
            Some(tensor) => Ok(tensor.dtype()),
            None => Ok(self.tensor_in_slot(index)?.dtype),
        }
    }

    fn layout(&self, index: usize) -> Result<&Layout> {
        match self.constant(index) {
            Some(tensor) => Ok(tensor.layout()),
            None => Ok(&self.tensor_in_slot(index)?.layout),
        }
    }

    fn input(&self, index: usize) -> Result<&Tensor> {
        if let Some(tensor) = self.simulation.known.tensor(self.wiring, index) {
            return Ok(tensor);
        }
        self.in_slot(index)?;
        bail!(State, "its sizes depend on the data in its input {index}, not on shapes alone")
    }

    fn wants(&self, index: usize) -> bool {
        self.wiring.wants(index)
    }
}

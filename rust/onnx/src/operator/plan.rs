//! One node of a run that is only imagined.

use tensorscope_base::{DType, Result, bail};
use tensorscope_core::memory::footprint;
use tensorscope_core::{Layout, Tensor, shape};

use super::{Inputs, missing};
use crate::program::{Fact, Given, Operand, Rehearsal, Wiring, tensor_bytes};

/// What is known of a node's inputs before a run, and the place to say what the node will charge.
/// Its outputs, scratch and temporaries count as all being alive at once.
pub struct Plan<'a> {
    pub(crate) rehearsal: &'a mut Rehearsal,
    pub(crate) wiring: &'a Wiring,
    pub(crate) produced: usize,
    /// Bytes that are freed when the node is done.
    pub(crate) transient: u64,
    /// The elements of the outputs, and the most terms that each has.
    pub(crate) elements: usize,
    pub(crate) terms: usize,
    /// The work of a program that the node runs.
    pub(crate) nested_work: usize,
}

impl Plan<'_> {
    /// The next output is a new row-major tensor.
    pub fn output(&mut self, dtype: DType, shape: &[usize]) -> Result<()> {
        shape::byte_size(dtype, shape)?;
        self.output_laid_out(dtype, Layout::row_major(shape))
    }

    /// The next output is a new tensor whose storage `layout` covers exactly, in any order.
    pub fn output_laid_out(&mut self, dtype: DType, layout: Layout) -> Result<()> {
        let fact = self.rehearsal.allocate(dtype, layout)?;
        self.push(fact)
    }

    /// The next output is a new row-major tensor of the dtype and shape of an input.
    pub fn output_like(&mut self, index: usize) -> Result<()> {
        self.output_laid_out(self.dtype(index)?, Layout::row_major(self.shape(index)?))
    }

    /// The next output is a new tensor like `tensor`, whose elements later nodes may ask for.
    pub fn output_known(&mut self, tensor: Tensor) -> Result<()> {
        let slot = self.wiring.outputs.get(self.produced).copied().flatten();
        self.output(tensor.dtype(), tensor.shape())?;
        slot.map_or(Ok(()), |slot| self.rehearsal.known.store(slot, tensor))
    }

    /// The next output is [`Tensor::with_layout`] of an input.
    pub fn view(&mut self, index: usize, mut layout: Layout) -> Result<()> {
        let source = self.fact(index)?;
        if shape::byte_size(source.dtype, &layout.shape)? == 0 {
            layout = Layout::row_major(&layout.shape);
        }
        let repeats = layout.axes().any(|(len, stride)| len > 1 && stride == 0);
        self.rehearsal.retain(&source);
        self.push(Fact { layout, is_writable: source.is_writable && !repeats, ..source })
    }

    /// Whether [`Call::reuse`](super::Call::reuse) will give an input.
    pub fn can_reuse(&self, index: usize) -> bool {
        match self.wiring.inputs.get(index) {
            Some(&Operand::Slot { slot, is_disposable: true, .. }) => {
                self.rehearsal.is_exclusive(slot)
            }
            _ => false,
        }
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
        let Fact { dtype, layout, .. } = self.fact(index)?;
        Ok(Given { dtype, layout, value: self.rehearsal.known.get(self.wiring, index).cloned() })
    }

    fn fact(&self, index: usize) -> Result<Fact> {
        match self.wiring.inputs.get(index) {
            Some(Operand::Constant(tensor)) => Ok(Fact::outside(tensor.dtype(), tensor.layout())),
            _ => self.in_slot(index).cloned(),
        }
    }

    fn in_slot(&self, index: usize) -> Result<&Fact> {
        match self.wiring.inputs.get(index) {
            Some(&Operand::Slot { slot, .. }) => self.rehearsal.facts[slot].as_ref(),
            _ => None,
        }
        .ok_or_else(|| missing(index))
    }

    fn push(&mut self, fact: Fact) -> Result<()> {
        self.produced += 1;
        self.elements = self.elements.saturating_add(fact.layout.size());
        match self.wiring.outputs.get(self.produced - 1) {
            Some(&Some(slot)) => self.rehearsal.store(slot, fact),
            _ => {
                let freed = self.rehearsal.release(&fact);
                self.charge(freed);
                Ok(())
            }
        }
    }
}

impl Inputs for Plan<'_> {
    fn count(&self) -> usize {
        self.wiring.inputs.len()
    }

    fn has(&self, index: usize) -> bool {
        self.wiring.has(index)
    }

    fn dtype(&self, index: usize) -> Result<DType> {
        match self.wiring.inputs.get(index) {
            Some(Operand::Constant(tensor)) => Ok(tensor.dtype()),
            _ => Ok(self.in_slot(index)?.dtype),
        }
    }

    fn layout(&self, index: usize) -> Result<&Layout> {
        match self.wiring.inputs.get(index) {
            Some(Operand::Constant(tensor)) => Ok(tensor.layout()),
            _ => Ok(&self.in_slot(index)?.layout),
        }
    }

    fn input(&self, index: usize) -> Result<&Tensor> {
        if let Some(tensor) = self.rehearsal.known.get(self.wiring, index) {
            return Ok(tensor);
        }
        self.in_slot(index)?;
        bail!(State, "its sizes depend on the data in its input {index}, not on shapes alone")
    }

    fn wants(&self, index: usize) -> bool {
        self.wiring.wants(index)
    }
}

//! One node of a run.

use std::cell::RefMut;

use tensorscope_base::{DType, Result, error};
use tensorscope_core::{Layout, Tensor};

use super::{Inputs, missing};
use crate::program::{Frame, ModelRun, NodeInput, Wiring};
use crate::{Value, ValueKind, Vocabulary};

/// The inputs of a node that is running, and the place for its outputs.
pub struct NodeCall<'a> {
    pub(crate) frame: &'a mut Frame,
    pub(crate) wiring: Wiring<'a>,
    pub(crate) run: &'a ModelRun<'a>,
    pub(crate) produced: usize,
}

impl NodeCall<'_> {
    /// Sets the next output. One that nothing uses is dropped, and trailing ones may be skipped.
    pub fn output(&mut self, value: impl Into<Value>) -> Result<()> {
        self.produced += 1;
        let slot = self.wiring.output_slot(self.produced - 1);
        slot.map_or(Ok(()), |slot| self.frame.store(slot, value.into()))
    }

    /// An input of any kind.
    pub fn value(&self, index: usize) -> Result<&Value> {
        self.frame.value(self.wiring, index).ok_or_else(|| missing(index))
    }

    /// An input of any kind to keep, with any right that it has to grow. The node may not ask for
    /// it again. [`NodePlan::pass`](super::NodePlan::pass) forecasts an output that is such an
    /// input.
    pub fn take(&mut self, index: usize) -> Result<Value> {
        self.frame.take(self.wiring, index).ok_or_else(|| missing(index))
    }

    /// A clone of an input that takes over any right that it has to grow.
    pub(crate) fn lend(&mut self, index: usize) -> Result<Value> {
        match self.wiring.inputs.get(index) {
            Some(&NodeInput::Slot { slot, .. }) => {
                self.frame.slots[slot].as_mut().map(Value::hand_over)
            }
            _ => self.frame.value(self.wiring, index).cloned(),
        }
        .ok_or_else(|| missing(index))
    }

    /// The strings that ids stand for.
    pub fn vocabulary(&self) -> RefMut<'_, Vocabulary> {
        self.run.vocabulary.borrow_mut()
    }

    /// A seed for this call of a random operator. The run's seed decides it, or else the one that
    /// the node states, or else chance.
    pub fn seed(&self, stated: Option<f32>) -> u64 {
        self.run.next_seed(stated)
    }

    /// Passes over an output that nothing [wants](Inputs::wants).
    pub fn skip_output(&mut self) {
        self.produced += 1;
    }

    /// Takes an input to overwrite, if this is its last use and nothing else shares its memory.
    /// [`Tensor::fresh`] works on it. [`NodePlan::reuse`](super::NodePlan::reuse) forecasts the
    /// answer.
    pub fn reuse(&mut self, index: usize) -> Option<Tensor> {
        match *self.wiring.inputs.get(index)? {
            NodeInput::Slot { slot, is_disposable: true, .. } => {
                let is_exclusive = |it: &mut Value| it.tensor().is_some_and(Tensor::is_exclusive);
                self.frame.slots[slot].take_if(is_exclusive)?.into_tensor()
            }
            _ => None,
        }
    }
}

impl Inputs for NodeCall<'_> {
    fn count(&self) -> usize {
        self.wiring.inputs.len()
    }

    fn has(&self, index: usize) -> bool {
        self.wiring.has(index)
    }

    fn kind(&self, index: usize) -> Result<ValueKind> {
        self.value(index).map(Value::kind)
    }

    fn dtype(&self, index: usize) -> Result<DType> {
        self.input(index).map(Tensor::dtype)
    }

    fn layout(&self, index: usize) -> Result<&Layout> {
        self.input(index).map(Tensor::layout)
    }

    #[inline]
    fn input(&self, index: usize) -> Result<&Tensor> {
        let value = self.value(index)?;
        value.tensor().ok_or_else(|| error!("input {index} must be a tensor, not {value}"))
    }

    fn operand(&self, index: usize) -> Result<tensorscope_ops::Operand<'_>> {
        self.input(index).map(Into::into)
    }

    fn wants(&self, index: usize) -> bool {
        self.wiring.wants(index)
    }
}

//! One node of a run.

use tensorscope_base::{DType, Result};
use tensorscope_core::{Layout, Tensor};

use super::{Inputs, missing};
use crate::program::{Frame, Operand, Watcher, Wiring};

/// The inputs of a node that is running, and the place for its outputs.
pub struct Call<'a> {
    pub(crate) frame: &'a mut Frame,
    pub(crate) wiring: &'a Wiring,
    pub(crate) watch: Watcher<'a>,
    pub(crate) produced: usize,
}

impl Call<'_> {
    /// Sets the next output. One that nothing uses is dropped, and trailing ones may be skipped.
    pub fn output(&mut self, tensor: Tensor) -> Result<()> {
        self.produced += 1;
        match self.wiring.outputs.get(self.produced - 1) {
            Some(&Some(slot)) => self.frame.store(slot, tensor),
            _ => Ok(()),
        }
    }

    /// Passes over an output that nothing [wants](Inputs::wants).
    pub fn skip_output(&mut self) {
        self.produced += 1;
    }

    /// Takes an input to overwrite, if this is its last use and nothing else shares its memory.
    /// [`Tensor::fresh`] works on it. [`Plan::reuse`](super::Plan::reuse) foretells the answer.
    pub fn reuse(&mut self, index: usize) -> Option<Tensor> {
        match *self.wiring.inputs.get(index)? {
            Operand::Slot { slot, is_disposable: true, .. } => {
                self.frame.slots[slot].take_if(|tensor| tensor.is_exclusive())
            }
            _ => None,
        }
    }
}

impl Inputs for Call<'_> {
    fn count(&self) -> usize {
        self.wiring.inputs.len()
    }

    fn has(&self, index: usize) -> bool {
        self.wiring.has(index)
    }

    fn dtype(&self, index: usize) -> Result<DType> {
        self.input(index).map(Tensor::dtype)
    }

    fn layout(&self, index: usize) -> Result<&Layout> {
        self.input(index).map(Tensor::layout)
    }

    #[inline]
    fn input(&self, index: usize) -> Result<&Tensor> {
        self.frame.get(self.wiring, index).ok_or_else(|| missing(index))
    }

    fn wants(&self, index: usize) -> bool {
        self.wiring.wants(index)
    }
}

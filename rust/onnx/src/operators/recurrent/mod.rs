//! `RNN`, `GRU`, `LSTM` and ONNX Runtime's `DynamicQuantizeLSTM`.
//!
//! A [`RecurrentLayer`] reduces every layout and dtype to one form. Its `recurrence` multiplies the
//! whole input by its `weights` at once, and then takes each `sweep` through time, where a `cell`
//! turns sums into states.

mod cell;
mod function;
mod recurrence;
mod sweep;
mod weights;

use tensorscope_base::{Result, ensure};
use tensorscope_core::Context;

use self::cell::CellKind;
use self::recurrence::Recurrence;
use crate::framework::{Composite, Constants, Definition, MICROSOFT};
use crate::framework::{Operator, Spec, Steps, composed};

pub(super) const DEFINITIONS: &[Definition] = &[
    Definition::new("RNN", 7, 3..=6, |spec| layer(spec, CellKind::Plain)).outputs(2),
    Definition::new("GRU", 7, 3..=6, |spec| {
        layer(spec, CellKind::Gru { resets_sums: spec.flag("linear_before_reset", false)? })
    })
    .outputs(2),
    Definition::new("LSTM", 7, 3..=8, lstm).outputs(3),
    Definition::new("DynamicQuantizeLSTM", 1, 3..=12, |spec| {
        let is_whole = (PEEPHOLES + 1..INPUTS).all(|index| spec.has_input(index));
        ensure!(is_whole, "each of its weights needs a scale and a zero point");
        lstm(spec)
    })
    .outputs(3)
    .in_domain(MICROSOFT),
];

// The inputs after `X`, `W` and `R`. The scales and zero points of quantised weights come last.
const BIASES: usize = 3;
const LENGTHS: usize = 4;
const INITIAL_HIDDEN: usize = 5;
const INITIAL_MEMORY: usize = 6;
const PEEPHOLES: usize = 7;
const INPUTS: usize = 12;

fn lstm(spec: &mut Spec) -> Result<Box<dyn Operator>> {
    layer(spec, CellKind::Lstm { couples_gates: spec.flag("input_forget", false)? })
}

fn layer(spec: &Spec, kind: CellKind) -> Result<Box<dyn Operator>> {
    let is_batch_first = spec.flag("layout", false)?;
    composed(RecurrentLayer { recurrence: Recurrence::new(spec, kind)?, is_batch_first })
}

/// Half floats are worked on as `float32`, and rounded once.
struct RecurrentLayer {
    recurrence: Recurrence,
    is_batch_first: bool,
}

impl Composite for RecurrentLayer {
    fn compose(&self, steps: &Steps) -> Result<()> {
        let dtype = steps.input(0)?.dtype();
        ensure!(dtype.is_float(), "its input must be floats, not {dtype}");
        let mut inputs = [const { None }; INPUTS];
        for (index, input) in inputs.iter_mut().enumerate() {
            let Some(mut term) = steps.optional(index)? else { continue };
            if self.is_batch_first && matches!(index, 0 | INITIAL_HIDDEN | INITIAL_MEMORY) {
                term = term.permute(&[1, 0, 2])?;
            }
            if matches!(index, 0 | BIASES | INITIAL_HIDDEN | INITIAL_MEMORY | PEEPHOLES) {
                let other = term.dtype();
                ensure!(other == dtype, "its inputs differ in dtype: {dtype} and {other}");
                term = term.cast(dtype.widened())?;
            }
            *input = Some(term);
        }
        let wanted = [0, 1, 2].map(|index| steps.wants(index));
        let outputs = steps.apply_for(wanted, &self.recurrence, inputs)?;
        for (index, output) in outputs.into_iter().enumerate() {
            let Some(mut output) = output else { continue };
            if self.is_batch_first {
                output = output.permute(if index == 0 { &[2, 0, 1, 3] } else { &[1, 0, 2] })?;
            }
            steps.output(index, output.cast(dtype)?)?;
        }
        Ok(())
    }

    fn prepare(&mut self, ctx: &Context, constants: &mut Constants) -> Result<()> {
        self.recurrence.prepare(ctx, constants)
    }
}

//! The part of a program that some of its outputs need.

use tensorscope_base::Result;
use tensorscope_core::{Context, List};

use super::{Program, ProgramStep, Wiring};

/// Says of each output whether it is wanted.
pub type Wanted<'a> = &'a dyn Fn(usize) -> bool;

pub(super) enum StepSelection {
    All,
    Part {
        /// The slots of all the steps' outputs, in order, without those that are not needed.
        outputs: List<Option<usize>>,
        /// Whether what each slot holds before the first step is needed.
        is_needed: List<bool>,
    },
}

impl StepSelection {
    pub fn new(ctx: &Context, program: &Program, wanted: Wanted) -> Result<Self> {
        if (0..program.outputs.len()).all(wanted) {
            return Ok(Self::All);
        }
        let mut is_needed = List::collect(ctx, (0..program.slot_count).map(|_| Ok(false)))?;
        for (index, &slot) in program.outputs.iter().enumerate() {
            is_needed[slot] = wanted(index);
        }
        let count = program.steps.iter().map(|step| step.outputs.len()).sum();
        let mut outputs = List::with_capacity(ctx, count)?;
        for step in program.steps.iter().rev() {
            let first = outputs.len();
            for slot in step.outputs.iter().rev() {
                outputs.push(slot.filter(|&slot| std::mem::take(&mut is_needed[slot])))?;
            }
            if outputs[first..].iter().any(Option::is_some) {
                step.wiring().slots().for_each(|(_, slot)| is_needed[slot] = true);
            }
        }
        outputs.reverse();
        Ok(Self::Part { outputs, is_needed })
    }

    /// What [`Self::new`] charged.
    pub fn bytes(&self) -> u64 {
        match self {
            Self::All => 0,
            Self::Part { outputs, is_needed } => (size_of_val(&**outputs) + is_needed.len()) as u64,
        }
    }

    /// The index and slot of each input that is needed.
    pub fn inputs(&self, program: &Program) -> impl Iterator<Item = (usize, usize)> {
        let used = program.inputs.iter().enumerate().filter_map(|(at, slot)| Some((at, (*slot)?)));
        used.filter(move |&(_, slot)| match self {
            Self::All => true,
            Self::Part { is_needed, .. } => is_needed[slot],
        })
    }

    /// Every step, with a wiring in which only the outputs that are needed have slots.
    pub fn steps<'a>(
        &'a self,
        program: &'a Program,
    ) -> impl Iterator<Item = (&'a ProgramStep, Wiring<'a>)> {
        let mut end = 0;
        program.steps.iter().map(move |step| {
            let Self::Part { outputs, .. } = self else { return (step, step.wiring()) };
            end += step.outputs.len();
            (step, Wiring { outputs: &outputs[end - step.outputs.len()..end], ..step.wiring() })
        })
    }
}

//! `If`.

use std::iter::zip;

use tensorscope_base::{DType, Error, ErrorKind, Result, Scalar, ensure};
use tensorscope_core::Context;

use crate::ValueKind;
use crate::framework::{Inputs, NodeCall, NodePlan, Operator, Spec, Subgraph, built};
use crate::program::Forecast;

struct If {
    then: Subgraph,
    otherwise: Subgraph,
}

pub(super) fn build(spec: &mut Spec) -> Result<Box<dyn Operator>> {
    let outputs = spec.output_count();
    let then = spec.subgraph("then_branch", 0, outputs)?;
    built(If { then, otherwise: spec.subgraph("else_branch", 0, outputs)? })
}

impl If {
    fn choose(&self, inputs: &dyn Inputs) -> Result<&Subgraph> {
        let dtype = inputs.dtype(0)?;
        ensure!(dtype == DType::Bool, "the condition must be bool, not {dtype}");
        Ok(if inputs.scalar(0)? == Scalar::Bool(true) { &self.then } else { &self.otherwise })
    }
}

impl Operator for If {
    fn run(&self, ctx: &Context, call: &mut NodeCall) -> Result<()> {
        let (branch, wiring, run) = (self.choose(call)?, call.wiring, call.run);
        let capture = &mut |index| call.lend(branch.first_capture + index);
        let mut outputs = branch.program.run(ctx, capture, &|index| wiring.wants(index), run)?;
        outputs.drain().try_for_each(|output| call.output(output))
    }

    fn plan(&self, ctx: &Context, plan: &mut NodePlan) -> Result<()> {
        let forecast = |branch: &Subgraph| {
            let capture = &|index| plan.given(branch.first_capture + index);
            plan.forecast(ctx, &branch.program, capture, &|index| plan.wants(index))
        };
        let forecast = match plan.input(0) {
            Ok(_) => forecast(self.choose(plan)?)?,
            // A branch that these shapes do not suit is one that no successful run takes.
            Err(_) => match (forecast(&self.then), forecast(&self.otherwise)) {
                (Ok(only), Err(error)) | (Err(error), Ok(only)) if is_misfit(&error) => only,
                (first, second) => either(first?, &second?)?,
            },
        };
        plan.keep_growable_inputs();
        plan.outputs_of(forecast)
    }

    fn takes_view(&self, _: usize) -> bool {
        true
    }
}

fn is_misfit(error: &Error) -> bool {
    matches!(error.kind(), ErrorKind::Argument(_) | ErrorKind::Index(_))
}

/// What holds whichever branch is taken.
fn either(mut first: Forecast, second: &Forecast) -> Result<Forecast> {
    for (one, other) in zip(first.outputs.iter_mut(), second.outputs.iter()) {
        let is_alike = one.is_like(other);
        ensure!(
            is_alike,
            State,
            "its sizes depend on the data, which chooses between its branches; if an input such as \
             use_cache_branch does, give its value"
        );
        let may_grow = [one.kind, other.kind].contains(&ValueKind::Growable);
        if other.stored_len > one.stored_len {
            *one = other.clone();
        }
        if may_grow {
            one.kind = ValueKind::Growable;
        }
        one.value = None;
    }
    Ok(Forecast {
        peak: first.peak.max(second.peak),
        work: first.work.max(second.work),
        needs_run: first.needs_run || second.needs_run,
        ..first
    })
}

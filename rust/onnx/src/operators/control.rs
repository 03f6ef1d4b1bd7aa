//! `If`, whose branches are programs of their own.

use std::iter::zip;

use tensorscope_base::{DType, Error, ErrorKind, Result, Scalar, ensure};
use tensorscope_core::{Context, shape};

use crate::operator::{Call, Definition, Inputs, Operator, Plan, built};
use crate::program::{Forecast, Program, tensor_bytes};

pub(super) const DEFINITIONS: &[Definition] = &[Definition::new("If", 1, 1..=1, |spec| {
    built(If { then: spec.subgraph("then_branch")?, otherwise: spec.subgraph("else_branch")? })
})
.outputs(usize::MAX)];

/// A program, and the node's input at which the outer values that it uses start.
type Branch = (Program, usize);

struct If {
    then: Branch,
    otherwise: Branch,
}

impl If {
    fn choose(&self, inputs: &dyn Inputs) -> Result<&Branch> {
        let dtype = inputs.dtype(0)?;
        ensure!(dtype == DType::Bool, "the condition must be bool, not {dtype}");
        Ok(if inputs.scalar(0)? == Scalar::Bool(true) { &self.then } else { &self.otherwise })
    }
}

impl Operator for If {
    fn run(&self, ctx: &Context, call: &mut Call) -> Result<()> {
        let (program, first) = self.choose(call)?;
        let mut outputs = program.run(ctx, &|index| call.input(first + index), call.watch)?;
        outputs.drain().try_for_each(|output| call.output(output))
    }

    fn plan(&self, ctx: &Context, plan: &mut Plan) -> Result<()> {
        let forecast =
            |(program, first): &Branch| program.forecast(ctx, &|it| plan.given(first + it));
        let Forecast { mut peak, mut outputs, work, .. } = match plan.input(0) {
            Ok(_) => forecast(self.choose(plan)?)?,
            // A branch that these shapes do not suit is one that no successful run takes.
            Err(_) => match (forecast(&self.then), forecast(&self.otherwise)) {
                (Ok(only), Err(error)) | (Err(error), Ok(only)) if is_misfit(&error) => only,
                (first, second) => either(first?, &second?)?,
            },
        };
        for output in outputs.drain() {
            peak = peak.saturating_sub(tensor_bytes(shape::byte_size(
                output.dtype,
                &output.layout.shape,
            )?));
            match output.value {
                Some(tensor) => plan.output_known(tensor)?,
                None => plan.output(output.dtype, &output.layout.shape)?,
            }
        }
        plan.charge(peak);
        plan.nested_work = work;
        Ok(())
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
        let is_alike = one.dtype == other.dtype && one.layout.shape == other.layout.shape;
        ensure!(
            is_alike,
            State,
            "its sizes depend on the data, which chooses between its branches"
        );
        one.value = None;
    }
    Ok(Forecast { peak: first.peak.max(second.peak), work: first.work.max(second.work), ..first })
}

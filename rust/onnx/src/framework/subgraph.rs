//! A graph that a node runs.

use tensorscope_base::Result;
use tensorscope_core::{Context, List};

use super::{NodeCall, NodePlan};
use crate::program::{Forecast, Given, Program};
use crate::{Port, Value};

/// Its program takes the graph's own inputs, and then the node's from `first_capture` on.
pub(crate) struct Subgraph {
    pub program: Program,
    pub first_capture: usize,
    pub inputs: List<Port>,
    pub outputs: List<Port>,
}

impl Subgraph {
    /// Runs it as one pass of a loop. `input` gives each of its own inputs that it uses.
    pub fn run_pass(
        &self,
        ctx: &Context,
        call: &NodeCall,
        mut input: impl FnMut(usize) -> Result<Value>,
    ) -> Result<List<Value>> {
        call.run.count_loop_pass()?;
        ctx.check_stop()?;
        let input = &mut |index: usize| match index.checked_sub(self.inputs.len()) {
            None => input(index),
            Some(capture) => call.value(self.first_capture + capture).cloned(),
        };
        self.program.run(ctx, input, &|_| true, call.run)
    }

    /// What [`Self::run_pass`] will charge and give.
    pub fn forecast_pass(
        &self,
        ctx: &Context,
        plan: &NodePlan,
        input: impl Fn(usize) -> Result<Given>,
    ) -> Result<Forecast> {
        let input = &|index: usize| match index.checked_sub(self.inputs.len()) {
            None => input(index),
            Some(capture) => plan
                .given(self.first_capture + capture)
                .map(|it| Given { kind: it.kind.shared(), ..it }),
        };
        plan.forecast(ctx, &self.program, input, &|_| true)
    }
}

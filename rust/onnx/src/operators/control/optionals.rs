//! Optionals. One that has an element is simply that element.

use tensorscope_base::{Bool, Result, ensure};
use tensorscope_core::{Context, Tensor};

use crate::framework::{Inputs, NodeCall, NodePlan, Operator};
use crate::{Value, ValueKind};

pub(super) enum Optional {
    Wrap,
    Get,
    Has,
}

impl Optional {
    fn has_element(&self, inputs: &dyn Inputs) -> Result<bool> {
        let has = inputs.has(0) && inputs.kind(0)? != ValueKind::Nothing;
        ensure!(has || !matches!(self, Self::Get), "the optional is empty");
        Ok(has)
    }
}

fn truth(ctx: &Context, value: bool) -> Result<Tensor> {
    ctx.tensor(&[Bool::from(value)], &[])
}

impl Operator for Optional {
    fn run(&self, ctx: &Context, call: &mut NodeCall) -> Result<()> {
        let output = match (self, self.has_element(call)?) {
            (Self::Has, has) => truth(ctx, has)?.into(),
            (_, true) => call.take(0)?,
            (_, false) => Value::Nothing,
        };
        call.output(output)
    }

    fn plan(&self, ctx: &Context, plan: &mut NodePlan) -> Result<()> {
        match (self, self.has_element(plan)?) {
            (Self::Has, has) => plan.output_known(truth(ctx, has)?),
            (_, true) => plan.pass(0),
            (_, false) => plan.output_nothing(),
        }
    }

    fn takes_view(&self, _: usize) -> bool {
        true
    }
}

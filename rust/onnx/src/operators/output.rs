//! The last step on the way to each output of a graph.

use tensorscope_base::Result;
use tensorscope_core::Context;
use tensorscope_ops::movement;

use crate::operator::{Call, Inputs, Operator, Plan};

/// Gives a row-major tensor that shares its memory with no weight, input or other output.
pub struct Output;

impl Operator for Output {
    fn run(&self, ctx: &Context, call: &mut Call) -> Result<()> {
        let own = if call.layout(0)?.is_contiguous() { call.reuse(0) } else { None };
        let tensor = own.map_or_else(|| movement::copy(ctx, call.input(0)?), Ok)?;
        call.output(tensor)
    }

    fn plan(&self, _: &Context, plan: &mut Plan) -> Result<()> {
        if plan.layout(0)?.is_contiguous() { plan.reuse(0) } else { plan.output_like(0) }
    }

    fn takes_view(&self, _: usize) -> bool {
        true
    }
}

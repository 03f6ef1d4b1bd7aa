//! The last step on the way to each output of a graph.

use tensorscope_base::Result;
use tensorscope_core::{Context, Dims, Tensor};
use tensorscope_ops::movement;

use crate::framework::{Inputs, NodeCall, NodePlan, Operator};
use crate::{Value, ValueKind};

/// Gives a row-major tensor that shares its memory with no weight, input or other output. A cache
/// that may grow keeps its place and its room, and what is not a tensor passes as it is.
pub struct GraphOutput;

/// `value` if it is already as [`GraphOutput`] gives it, and else a copy.
pub fn unshared(ctx: &Context, value: Value) -> Result<Value> {
    let is_own = |it: &Tensor| it.is_contiguous() && it.is_exclusive();
    match (&value, value.tensor()) {
        (Value::Growable(cache), _) if cache.is_writable() => Ok(value),
        (_, Some(shared)) if !is_own(shared) => Ok(value.with_tensor(movement::copy(ctx, shared)?)),
        _ => Ok(value),
    }
}

impl Operator for GraphOutput {
    fn run(&self, ctx: &Context, call: &mut NodeCall) -> Result<()> {
        let value = unshared(ctx, call.take(0)?)?;
        call.output(value)
    }

    fn plan(&self, _: &Context, plan: &mut NodePlan) -> Result<()> {
        let kind = plan.kind(0)?;
        let is_kept = match kind {
            ValueKind::Tensor | ValueKind::Strings => {
                plan.layout(0)?.is_contiguous() && plan.can_reuse(0)
            }
            ValueKind::Growable => plan.is_sole_user(0),
            _ => true,
        };
        match (is_kept, kind) {
            (true, _) => plan.pass(0),
            (false, ValueKind::Strings) => plan.output_like(0).and_then(|()| plan.mark_strings()),
            // The run may copy it, or keep it with its right to grow.
            (false, ValueKind::Growable) => {
                plan.keep_growable_inputs();
                let shape = Dims::from_slice(plan.shape(0)?);
                plan.output_growable(plan.dtype(0)?, &shape, &shape)
            }
            (false, _) => plan.output_like(0),
        }
    }

    fn takes_view(&self, _: usize) -> bool {
        true
    }
}

//! Activation functions.

use tensorscope_base::Result;
use tensorscope_core::{Context, Dims, shape};
use tensorscope_ops::nn::{self, Activation};

use crate::framework::{Inputs, NodeCall, NodePlan, Operator};

/// An activation. It overwrites a float input that is not needed again.
#[derive(Clone, Copy, PartialEq)]
pub struct Activate(pub Activation);

impl Operator for Activate {
    fn run(&self, ctx: &Context, call: &mut NodeCall) -> Result<()> {
        if call.dtype(0)?.is_float()
            && let Some(mut x) = call.reuse(0)
        {
            nn::activate_in_place(ctx, self.0, &mut x)?;
            return call.output(x);
        }
        call.output(nn::activate(ctx, self.0, call.input(0)?)?)
    }

    fn plan(&self, _: &Context, plan: &mut NodePlan) -> Result<()> {
        if plan.dtype(0)?.is_float() { plan.reuse(0) } else { plan.output_like(0) }
    }

    fn takes_view(&self, _: usize) -> bool {
        true
    }
}

/// Input 0, times input 1 where it is negative.
pub struct PRelu;

impl PRelu {
    /// ONNX Runtime lets the slope widen the input, which the standard does not.
    fn shape(inputs: &dyn Inputs) -> Result<Dims> {
        shape::broadcast(inputs.shape(0)?, inputs.shape(1)?)
    }
}

impl Operator for PRelu {
    fn run(&self, ctx: &Context, call: &mut NodeCall) -> Result<()> {
        let x = call.input(0)?.broadcast_to(&Self::shape(call)?)?;
        call.output(nn::prelu(ctx, &x, call.input(1)?)?)
    }

    fn plan(&self, _: &Context, plan: &mut NodePlan) -> Result<()> {
        plan.output(plan.dtype(0)?, &Self::shape(plan)?)
    }

    fn takes_view(&self, _: usize) -> bool {
        true
    }
}

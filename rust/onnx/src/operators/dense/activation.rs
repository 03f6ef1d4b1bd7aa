//! Activation functions.

use tensorscope_base::Result;
use tensorscope_core::Context;
use tensorscope_ops::nn::{self, Activation};

use crate::operator::{Call, Inputs, Operator, Plan};

/// An activation. It overwrites a float input that is not needed again.
#[derive(Clone, Copy, PartialEq)]
pub struct Activate(pub Activation);

impl Operator for Activate {
    fn run(&self, ctx: &Context, call: &mut Call) -> Result<()> {
        if call.dtype(0)?.is_float()
            && let Some(mut x) = call.reuse(0)
        {
            nn::activate_in_place(ctx, self.0, &mut x)?;
            return call.output(x);
        }
        call.output(nn::activate(ctx, self.0, call.input(0)?)?)
    }

    fn plan(&self, _: &Context, plan: &mut Plan) -> Result<()> {
        if plan.dtype(0)?.is_float() { plan.reuse(0) } else { plan.output_like(0) }
    }

    fn takes_view(&self, _: usize) -> bool {
        true
    }
}

/// Input 0, times input 1 where it is negative.
pub struct PRelu;

impl Operator for PRelu {
    fn run(&self, ctx: &Context, call: &mut Call) -> Result<()> {
        call.output(nn::prelu(ctx, call.input(0)?, call.input(1)?)?)
    }

    fn plan(&self, _: &Context, plan: &mut Plan) -> Result<()> {
        plan.output_like(0)
    }

    fn takes_view(&self, _: usize) -> bool {
        true
    }
}

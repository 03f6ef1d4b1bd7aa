//! `Det`.

use tensorscope_base::Result;
use tensorscope_core::Context;
use tensorscope_ops::linalg::{det, det_overhead};

use super::widening::widening;
use crate::framework::{Definition, Inputs, NodeCall, NodePlan, Operator};

pub(super) const DEFINITIONS: &[Definition] =
    &[Definition::new("Det", 11, 1..=1, |_| widening(Determinant))];

struct Determinant;

impl Operator for Determinant {
    fn run(&self, ctx: &Context, call: &mut NodeCall) -> Result<()> {
        call.output(det(ctx, call.input(0)?)?)
    }

    fn plan(&self, ctx: &Context, plan: &mut NodePlan) -> Result<()> {
        let (dtype, shape) = (plan.dtype(0)?, plan.shape(0)?);
        let ((batch, overhead), side) = (det_overhead(ctx, dtype, shape)?, shape[shape.len() - 1]);
        plan.charge(overhead);
        plan.terms(side.saturating_pow(3) / 3);
        plan.output(dtype, &batch)
    }
}

//! `Einsum`.

use std::sync::Arc;

use tensorscope_base::{DType, Result, ensure};
use tensorscope_core::{Context, List};
use tensorscope_ops::{linalg, movement};

use super::elementwise::plan_converted;
use crate::Text;
use crate::framework::{Definition, Inputs, NodeCall, NodePlan, Operator, built};

pub(super) const DEFINITIONS: &[Definition] =
    &[Definition::new("Einsum", 12, 1..=usize::MAX, |spec| {
        let equation = spec.text("equation")?.ok_or_else(|| spec.lacks("equation"))?;
        built(Einsum(Text::new(&spec.ctx(), equation)?))
    })];

/// It holds the equation.
struct Einsum(Text);

impl Einsum {
    /// The dtype of the products. NumPy has no `einsum` of `bfloat16`.
    fn working_dtype(inputs: &dyn Inputs) -> Result<DType> {
        let dtype = inputs.dtype(0)?;
        for index in 1..inputs.count() {
            ensure!(inputs.dtype(index)? == dtype, "its inputs differ in dtype");
        }
        Ok(if dtype == DType::BFloat16 { DType::Float32 } else { dtype })
    }
}

impl Operator for Einsum {
    fn run(&self, ctx: &Context, call: &mut NodeCall) -> Result<()> {
        let (dtype, working) = (call.dtype(0)?, Self::working_dtype(call)?);
        let operand = |index| movement::contiguous(ctx, call.input(index)?, working);
        let operands = List::collect(ctx, (0..call.count()).map(operand))?;
        let result = linalg::einsum(ctx, self.0.as_str(), &operands)?;
        let is_own =
            result.is_contiguous() && !Arc::ptr_eq(result.storage(), operands[0].storage());
        call.output(if is_own && working == dtype {
            result
        } else {
            movement::astype(ctx, &result, dtype)?
        })
    }

    fn plan(&self, ctx: &Context, plan: &mut NodePlan) -> Result<()> {
        let (dtype, working) = (plan.dtype(0)?, Self::working_dtype(plan)?);
        let element = ctx.zeros(working, &[])?;
        let operand = |index| element.broadcast_to(plan.shape(index)?);
        let operands = List::collect(ctx, (0..plan.count()).map(operand))?;
        let (shape, overhead) = linalg::einsum_overhead(ctx, self.0.as_str(), &operands)?;
        // At worst, every element of each operand meets every element of the others.
        let meetings = operands.iter().map(|it| it.size().max(1)).fold(1, usize::saturating_mul);
        plan.terms(meetings / shape.iter().product::<usize>().max(1));
        plan.charge(overhead.saturating_add(size_of_val(&*operands) as u64));
        if working != dtype {
            operands.iter().try_for_each(|it| plan.temporary(working, it.shape()))?;
        }
        plan_converted(plan, working, dtype, &shape)
    }
}

//! Running totals along an axis.

use tensorscope_base::{DType, Result, ensure};
use tensorscope_core::{Context, Dims, Tensor, shape};
use tensorscope_ops::reduce::{self, Cumulative};
use tensorscope_ops::{movement, views};

use super::elementwise::plan_converted;
use crate::framework::{Definition, Inputs, NodeCall, NodePlan, Operator, Spec, built};

pub(super) const DEFINITIONS: &[Definition] = &[
    Definition::new("CumSum", 11, 2..=2, |spec| running_total(spec, reduce::cumulative_sum)),
    Definition::new("CumProd", 26, 2..=2, |spec| running_total(spec, reduce::cumulative_prod)),
    Definition::new("LogCumSumExp", 29, 1..=1, |spec| {
        built(LogCumSumExp { axis: spec.int("axis")?.unwrap_or(0) })
    }),
];

type Accumulate = fn(&Context, &Tensor, Cumulative) -> Result<Tensor>;

/// The running sum or product of input 0 along the axis in input 1.
struct RunningTotal {
    accumulate: Accumulate,
    exclusive: bool,
    reverse: bool,
}

fn running_total(spec: &Spec, accumulate: Accumulate) -> Result<Box<dyn Operator>> {
    let (exclusive, reverse) = (spec.flag("exclusive", false)?, spec.flag("reverse", false)?);
    built(RunningTotal { accumulate, exclusive, reverse })
}

impl Operator for RunningTotal {
    fn run(&self, ctx: &Context, call: &mut NodeCall) -> Result<()> {
        let x = call.input(0)?;
        let axis = shape::axis(call.int(1)?, x.rank())?;
        let (len, flipped) = (x.shape()[axis], &[axis as i32][..usize::from(self.reverse)]);
        let include_initial = self.exclusive && len > 0;
        let terms =
            views::flip(x, Some(flipped))?.narrow(axis, 0, len - usize::from(include_initial))?;
        let options =
            Cumulative { axis: Some(axis as i64), dtype: Some(x.dtype()), include_initial };
        let totals = views::flip(&(self.accumulate)(ctx, &terms, options)?, Some(flipped))?;
        call.output(if self.reverse { movement::copy(ctx, &totals)? } else { totals })
    }

    fn plan(&self, _: &Context, plan: &mut NodePlan) -> Result<()> {
        if self.reverse {
            plan.temporary(plan.dtype(0)?, &Dims::from_slice(plan.shape(0)?))?;
        }
        plan.output_like(0)
    }

    fn takes_view(&self, _: usize) -> bool {
        true
    }
}

/// The logarithm of the running sum of exponentials.
struct LogCumSumExp {
    axis: i64,
}

impl Operator for LogCumSumExp {
    fn run(&self, ctx: &Context, call: &mut NodeCall) -> Result<()> {
        let x = call.input(0)?;
        ensure!(x.dtype().is_float(), "it needs floats, not {x}");
        let axis = shape::axis(self.axis, x.rank())?;
        let (len, step) = (x.shape()[axis], x.shape()[axis + 1..].iter().product::<usize>());
        let mut totals = movement::astype(ctx, x, DType::Float64)?;
        let (values, progress) = (totals.fresh::<f64>(), ctx.progress());
        for at in (0..values.len()).filter(|at| !(at / step).is_multiple_of(len)) {
            progress.advance(1)?;
            values[at] = log_add_exp(values[at - step], values[at]);
        }
        call.output(movement::contiguous(ctx, &totals, x.dtype())?)
    }

    fn plan(&self, _: &Context, plan: &mut NodePlan) -> Result<()> {
        plan_converted(plan, DType::Float64, plan.dtype(0)?, &Dims::from_slice(plan.shape(0)?))
    }

    fn takes_view(&self, _: usize) -> bool {
        true
    }
}

fn log_add_exp(a: f64, b: f64) -> f64 {
    // Equal infinities have no difference.
    let gap = if a == b { 0.0 } else { (a - b).abs() };
    a.max(b) + libm::log1p(libm::exp(-gap))
}

//! The four pooling operators.

use tensorscope_base::{DType, Result, ensure};
use tensorscope_core::Context;
use tensorscope_ops::spatial::{IndexOrder, Pooling, Resampling, max_pool_with_indices};

use super::{WindowAttributes, plan_resampling};
use crate::operator::{Call, Inputs, Ints, Operator, Plan, Spec};

#[derive(Clone, Copy)]
pub enum Reduction {
    Max,
    Average { counts_padding: bool },
}

pub struct Pool {
    /// With no `kernel_shape`, the window is the whole image.
    window: WindowAttributes,
    reduction: Reduction,
    order: IndexOrder,
}

impl Pool {
    pub fn new(spec: &mut Spec, reduction: Reduction) -> Result<Self> {
        let window =
            WindowAttributes { output_shape: Ints::new(), ..WindowAttributes::read(spec)? };
        if window.kernel_shape.is_empty() {
            return Err(spec.lacks("kernel_shape"));
        }
        let is_column_major = spec.flag("storage_order", false)?;
        let order = if is_column_major { IndexOrder::ColumnMajor } else { IndexOrder::RowMajor };
        Ok(Self { window, reduction, order })
    }

    pub fn global(reduction: Reduction) -> Self {
        Self { window: WindowAttributes::default(), reduction, order: IndexOrder::RowMajor }
    }

    fn check(&self, inputs: &dyn Inputs) -> Result<(Pooling, Resampling)> {
        let (dtype, shape) = (inputs.dtype(0)?, inputs.shape(0)?);
        let window = match self.window.kernel_shape.is_empty() {
            true => &shape.iter().skip(2).map(|&len| len as i64).collect(),
            false => &self.window.kernel_shape,
        };
        let rank = window.len();
        ensure!(
            shape.len() == rank + 2,
            "its input must have {} axes, not shape {shape:?}",
            rank + 2
        );
        let pooling = Pooling::new(shape, window, &self.window.sliding(rank)?)?;
        let resampling = match self.reduction {
            Reduction::Max => pooling.max(dtype)?,
            Reduction::Average { counts_padding } => pooling.average(dtype, counts_padding)?,
        };
        Ok((pooling, resampling))
    }
}

impl Operator for Pool {
    fn run(&self, ctx: &Context, call: &mut Call) -> Result<()> {
        let (pooling, resampling) = self.check(call)?;
        if !call.wants(1) {
            return call.output(resampling.run(ctx, call.input(0)?)?);
        }
        let outputs = max_pool_with_indices(ctx, call.input(0)?, &pooling, self.order)?;
        outputs.into_iter().try_for_each(|output| call.output(output))
    }

    fn plan(&self, ctx: &Context, plan: &mut Plan) -> Result<()> {
        let (_, resampling) = self.check(plan)?;
        if !plan.wants(1) {
            return plan_resampling(ctx, plan, &resampling);
        }
        plan.terms(resampling.terms());
        plan.output(plan.dtype(0)?, resampling.shape())?;
        plan.output(DType::Int64, resampling.shape())
    }

    fn takes_view(&self, _: usize) -> bool {
        true
    }
}

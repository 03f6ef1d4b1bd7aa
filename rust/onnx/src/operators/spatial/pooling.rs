//! The four pooling operators.

use tensorscope_base::{DType, Result, ensure};
use tensorscope_core::{Context, Dims};
use tensorscope_ops::spatial::{
    IndexOrder, Padding, Pooling, Resampling, Sliding, max_pool_with_indices,
};

use super::{WindowAttributes, plan_resampling};
use crate::framework::{Inputs, Ints, NodeCall, NodePlan, Operator, Spec};

#[derive(Clone, Copy)]
pub enum PoolReduction {
    Max,
    Average { counts_padding: bool },
}

pub struct PoolOperator {
    /// With no `kernel_shape`, the window is the whole image.
    window: WindowAttributes,
    reduction: PoolReduction,
    order: IndexOrder,
    /// Whether what a window overhangs a short axis by counts as padding, as it does in ONNX
    /// Runtime before opset 19.
    pads_overhang: bool,
}

impl PoolOperator {
    pub fn new(spec: &mut Spec, reduction: PoolReduction) -> Result<Self> {
        let window =
            WindowAttributes { output_shape: Ints::new(), ..WindowAttributes::read(spec)? };
        if window.kernel_shape.is_empty() {
            return Err(spec.lacks("kernel_shape"));
        }
        let is_column_major = spec.flag("storage_order", false)?;
        let order = if is_column_major { IndexOrder::ColumnMajor } else { IndexOrder::RowMajor };
        Ok(Self { window, reduction, order, pads_overhang: spec.opset() < 19 })
    }

    pub fn global(reduction: PoolReduction) -> Self {
        let window = WindowAttributes::default();
        Self { window, reduction, order: IndexOrder::RowMajor, pads_overhang: false }
    }

    /// Adapts to an axis that is shorter than its window, as ONNX Runtime does: short by less than
    /// a stride, it still has one window; by less than two, none. Returns whether it has none.
    fn fit(&self, sliding: &mut Sliding, len: usize, taps: i64) -> bool {
        let Padding::Explicit([before, after]) = &mut sliding.padding else { return false };
        let span = (i128::from(taps) - 1) * i128::from(sliding.dilation) + 1;
        let shortfall = span - (len as i128 + i128::from(*before) + i128::from(*after));
        let stride = i128::from(sliding.stride);
        if *after < 0 || !(1..2 * stride).contains(&shortfall) {
            return false;
        }
        if shortfall >= stride || (self.pads_overhang && !sliding.ceil) {
            *after = i64::try_from(i128::from(*after) + shortfall).unwrap_or(i64::MAX);
        } else {
            sliding.ceil = true;
        }
        shortfall >= stride
    }

    fn check(&self, inputs: &dyn Inputs) -> Result<Checked> {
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
        let (mut sliding, mut bare_axes) = (self.window.sliding(rank)?, Dims::new());
        for (axis, (sliding, &taps)) in (2..).zip(sliding.iter_mut().zip(window)) {
            bare_axes.extend(self.fit(sliding, shape[axis], taps).then_some(axis));
        }
        let pooling = Pooling::new(shape, window, &sliding)?;
        let resampling = match self.reduction {
            PoolReduction::Max => pooling.max(dtype)?,
            PoolReduction::Average { counts_padding } => pooling.average(dtype, counts_padding)?,
        };
        if bare_axes.is_empty() {
            return Ok(Checked::Windows(pooling, resampling));
        }
        let mut shape = Dims::from_slice(resampling.shape());
        bare_axes.into_iter().for_each(|axis| shape[axis] = 0);
        Ok(Checked::Empty(shape))
    }
}

#[expect(clippy::large_enum_variant, reason = "a box would be an allocation to charge")]
enum Checked {
    Windows(Pooling, Resampling),
    /// Some axis has no window, so the outputs have this shape and no elements.
    Empty(Dims),
}

impl Operator for PoolOperator {
    fn run(&self, ctx: &Context, call: &mut NodeCall) -> Result<()> {
        let (pooling, resampling) = match self.check(call)? {
            Checked::Windows(pooling, resampling) => (pooling, resampling),
            Checked::Empty(shape) => {
                let dtypes = [Some(call.dtype(0)?), call.wants(1).then_some(DType::Int64)];
                return dtypes
                    .into_iter()
                    .flatten()
                    .try_for_each(|it| call.output(ctx.uninit(it, &shape)?));
            }
        };
        if !call.wants(1) {
            return call.output(resampling.run(ctx, call.input(0)?)?);
        }
        let outputs = max_pool_with_indices(ctx, call.input(0)?, &pooling, self.order)?;
        outputs.into_iter().try_for_each(|output| call.output(output))
    }

    fn plan(&self, ctx: &Context, plan: &mut NodePlan) -> Result<()> {
        let resampling = match self.check(plan)? {
            Checked::Windows(_, resampling) => resampling,
            Checked::Empty(shape) => {
                let dtypes = [Some(plan.dtype(0)?), plan.wants(1).then_some(DType::Int64)];
                return dtypes.into_iter().flatten().try_for_each(|it| plan.output(it, &shape));
            }
        };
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

//! `ConvInteger` and `QLinearConv`: exact convolutions of 8-bit inputs, less their zero points.

use tensorscope_base::{DType, Result, ensure};
use tensorscope_core::{Context, Tensor};
use tensorscope_ops::Operand;
use tensorscope_ops::product::Scaling;
use tensorscope_ops::spatial::{
    ByteFilter, ByteInput, Convolution, Filter, FilterShape, channels_last,
};

use super::WindowAttributes;
use crate::framework::{Constants, Inputs, NodeCall, NodePlan, Operator, Spec};
use crate::operators::dense::ByteInputs;

/// Either operator.
#[derive(Clone)]
pub struct ConvInteger {
    pub(crate) order: ByteInputs,
    window: WindowAttributes,
    pub(crate) groups: i64,
    /// Whether it is a `QLinearConv` that a pass has made, and that leaves its result as `float32`.
    pub(crate) gives_reals: bool,
    /// The lowest and the highest value, before they are quantised.
    pub(crate) clamp: Option<[f64; 2]>,
    /// The weight, once it is no longer an input.
    pub(crate) packed: Option<Filter>,
}

impl ConvInteger {
    /// The input of `QLinearConv` that is added to the sums.
    pub const BIAS: usize = 8;
    /// What a pass may give in its place, which is added once they are scaled.
    pub const REAL_BIAS: usize = 9;
    /// How many inputs it can have.
    pub const INPUTS: usize = 10;

    pub(crate) fn new(spec: &mut Spec, order: ByteInputs) -> Result<Self> {
        let window = WindowAttributes::of_convolution(spec, false)?.with_cuts();
        Ok(Self {
            order,
            gives_reals: false,
            ..Self::giving_reals(window, spec.int("group")?.unwrap_or(1))
        })
    }

    pub(crate) fn giving_bytes(self) -> Self {
        Self { gives_reals: false, ..self }
    }

    pub(crate) fn clamped(self, bounds: [f64; 2]) -> Self {
        Self { clamp: Some(bounds), ..self }
    }

    pub(super) fn giving_reals(window: WindowAttributes, groups: i64) -> Self {
        Self {
            order: ByteInputs::QLinear,
            window,
            groups,
            gives_reals: true,
            clamp: None,
            packed: None,
        }
    }

    fn dtype(&self, inputs: &dyn Inputs) -> Result<DType> {
        if self.gives_reals { Ok(DType::Float32) } else { self.order.dtype(inputs) }
    }

    fn check_weight(&self, ctx: &Context, dtype: DType, shape: &[usize]) -> Result<FilterShape> {
        let filter = FilterShape::of_bytes(ctx.isa(), dtype, shape, self.groups)?;
        self.window.check_kernel_shape(shape).map(|()| filter)
    }

    /// The shape of the filter, whose weight may have been packed.
    fn filter_shape(&self, ctx: &Context, inputs: &dyn Inputs) -> Result<FilterShape> {
        let dtype = self.dtype(inputs)?;
        match &self.packed {
            Some(filter) => Ok(filter.shape().giving(dtype)),
            None => self.check_weight(ctx, dtype, inputs.shape(self.order.right()[0])?),
        }
    }

    fn convolution<'a>(
        &self,
        filter: &'a FilterShape,
        inputs: &dyn Inputs,
    ) -> Result<Convolution<'a>> {
        for (index, needed) in [(Self::BIAS, DType::Int32), (Self::REAL_BIAS, DType::Float32)] {
            let dtype = if inputs.has(index) { inputs.dtype(index)? } else { needed };
            ensure!(dtype == needed, "its bias must be {needed}, not {dtype}");
        }
        let x = self.window.covered(inputs.layout(0)?, filter.window())?;
        Convolution::new(filter, &x.shape, &self.window.sliding(filter.window().len())?)
    }

    fn convolve(&self, ctx: &Context, call: &NodeCall) -> Result<Tensor> {
        let [weight, zero_point] = self.order.right();
        let filter = match &self.packed {
            Some(filter) => filter.giving(self.dtype(call)?),
            None => {
                ByteFilter::pack(ctx, self.filter_shape(ctx, call)?, call.input(weight)?, false)?
                    .with_zero_points(ctx, call.optional(zero_point)?)?
            }
        };
        let filter =
            filter.with_bias(call.optional(Self::BIAS)?.or(call.optional(Self::REAL_BIAS)?))?;
        let scaling = match self.gives_reals {
            true => Some(Scaling { input: call.input(1)?, weight: call.input(4)?, output: None }),
            false => self.order.scaling(call)?,
        };
        let covered = self.window.covered(call.layout(0)?, filter.shape().window())?;
        let (values, zero_point) =
            (&call.input(0)?.with_layout(covered)?, call.optional(self.order.left()[1])?);
        let x = ByteInput { values, zero_point, scaling, clamp: self.clamp };
        self.convolution(filter.shape(), call)?.run_bytes(ctx, x, &filter)
    }
}

impl Operator for ConvInteger {
    fn run(&self, ctx: &Context, call: &mut NodeCall) -> Result<()> {
        call.output(self.convolve(ctx, call)?)
    }

    fn plan(&self, ctx: &Context, plan: &mut NodePlan) -> Result<()> {
        let shape = &self.filter_shape(ctx, plan)?;
        let convolution = self.convolution(shape, plan)?;
        if self.packed.is_none() {
            plan.charge(shape.packed_bytes());
        }
        plan.terms(convolution.terms());
        let x = self.window.covered(plan.layout(0)?, shape.window())?;
        plan.charge(convolution.input_bytes(Operand::described(plan.dtype(0)?, &x)));
        plan.charge(convolution.scratch_bytes(ctx.pool().threads()));
        plan.output_laid_out(shape.dtype(), channels_last(convolution.shape()))
    }

    fn takes_view(&self, _: usize) -> bool {
        true
    }

    fn prepare(&mut self, ctx: &Context, constants: &mut Constants) -> Result<()> {
        let indices @ [weight, zero_point] = self.order.right();
        // A file could claim any number of outputs for an empty weight, which each take memory.
        if !constants.are_known(&indices) || constants.get(weight).is_none_or(|it| it.size() == 0) {
            return Ok(());
        }
        let packed = constants.pack(ctx, weight, self.groups, |weight| {
            ByteFilter::pack(
                ctx,
                self.check_weight(ctx, DType::Int32, weight.shape())?,
                weight,
                true,
            )
        })?;
        self.packed = packed
            .map(|it| it.with_zero_points(ctx, constants.take(zero_point).as_ref()))
            .transpose()?;
        Ok(())
    }
}

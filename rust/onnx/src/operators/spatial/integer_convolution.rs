//! `ConvInteger` and `QLinearConv`: exact convolutions of 8-bit inputs, less their zero points.

use tensorscope_base::{DType, Result, ensure};
use tensorscope_core::{Context, Dims, Tensor};
use tensorscope_ops::Operand;
use tensorscope_ops::product::ByteWeight;
use tensorscope_ops::spatial::{ByteInput, Convolution, Filter, FilterShape, channels_last};

use super::WindowAttributes;
use crate::operator::{Call, Constants, Inputs, Operator, Plan, Spec};
use crate::operators::dense::ByteInputs;

/// The input of `QLinearConv` that is added to the sums.
const BIAS: usize = 8;

/// Either operator.
pub struct ConvInteger {
    order: ByteInputs,
    window: WindowAttributes,
    groups: i64,
    /// The weight and its shape, once it is no longer an input.
    packed: Option<(ByteWeight, Dims)>,
}

impl ConvInteger {
    pub fn new(spec: &mut Spec, order: ByteInputs) -> Result<Self> {
        let window = WindowAttributes::of_convolution(spec, false)?.with_cuts();
        Ok(Self { order, window, groups: spec.int("group")?.unwrap_or(1), packed: None })
    }

    fn check_weight(&self, ctx: &Context, dtype: DType, shape: &[usize]) -> Result<FilterShape> {
        let filter = FilterShape::of_bytes(ctx.isa(), dtype, shape, self.groups)?;
        self.window.check_kernel_shape(shape).map(|()| filter)
    }

    /// The shape of the filter, whose weight may have been packed.
    fn filter_shape(&self, ctx: &Context, inputs: &dyn Inputs) -> Result<FilterShape> {
        let dtype = self.order.dtype(inputs)?;
        match &self.packed {
            Some((weight, shape)) => Ok(self.check_weight(ctx, dtype, shape)?.packed_as(weight)),
            None => self.check_weight(ctx, dtype, inputs.shape(self.order.right()[0])?),
        }
    }

    fn convolution<'a>(
        &self,
        filter: &'a FilterShape,
        inputs: &dyn Inputs,
    ) -> Result<Convolution<'a>> {
        if inputs.has(BIAS) {
            let dtype = inputs.dtype(BIAS)?;
            ensure!(dtype == DType::Int32, "its bias must be int32, not {dtype}");
        }
        let x = self.window.covered(inputs.layout(0)?, filter.window())?;
        Convolution::new(filter, &x.shape, &self.window.sliding(filter.window().len())?)
    }

    fn convolve(&self, ctx: &Context, call: &Call) -> Result<Tensor> {
        let (shape, [weight, zero_point]) = (self.filter_shape(ctx, call)?, self.order.right());
        let weight = match &self.packed {
            Some((packed, _)) => packed.clone(),
            None => Filter::pack_bytes(ctx, &shape, call.input(weight)?, false)?
                .with_zero_points(ctx, call.optional(zero_point)?)?,
        };
        let filter = Filter::of_bytes(shape, weight).with_bias(call.optional(BIAS)?)?;
        let (zero_point, scaling) =
            (call.optional(self.order.left()[1])?, self.order.scaling(call)?);
        let covered = self.window.covered(call.layout(0)?, filter.shape().window())?;
        let x = ByteInput { values: &call.input(0)?.with_layout(covered)?, zero_point, scaling };
        self.convolution(filter.shape(), call)?.run_bytes(ctx, x, &filter)
    }
}

impl Operator for ConvInteger {
    fn run(&self, ctx: &Context, call: &mut Call) -> Result<()> {
        call.output(self.convolve(ctx, call)?)
    }

    fn plan(&self, ctx: &Context, plan: &mut Plan) -> Result<()> {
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
            let shape = self.check_weight(ctx, DType::Int32, weight.shape())?;
            Ok((Filter::pack_bytes(ctx, &shape, weight, true)?, Dims::from_slice(weight.shape())))
        })?;
        if let Some((packed, shape)) = packed {
            self.packed =
                Some((packed.with_zero_points(ctx, constants.take(zero_point).as_ref())?, shape));
        }
        Ok(())
    }
}

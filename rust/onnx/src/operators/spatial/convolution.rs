//! `Conv` and `ConvTranspose`, with what a pass may fuse into them.

use smallvec::SmallVec;
use tensorscope_base::{DType, Result, Scalar, ensure};
use tensorscope_core::{Context, Layout, Tensor, shape};
use tensorscope_ops::elementwise::{BinaryOp, binary, binary_in_place};
use tensorscope_ops::nn::{Activation, activate_in_place};
use tensorscope_ops::spatial::{
    Convolution, ConvolutionEpilogue, Filter, FilterShape, Padding, Sliding, channels_last,
};

use super::many_axes::{KERNEL_RANK, ManyAxes};
use super::{ConvInteger, WindowAttributes};
use crate::framework::{Constants, Inputs, NodeCall, NodePlan, Operator, Spec};

/// A convolution of input 0, to which the [residual](Self::RESIDUAL) is added, and which is then
/// clamped, and then activated.
#[derive(Clone)]
pub struct Conv {
    window: WindowAttributes,
    /// The number of groups.
    pub groups: i64,
    /// Whether it is a `ConvTranspose`.
    pub transposed: bool,
    /// The lowest and the highest value.
    pub clamp: Option<[f64; 2]>,
    /// The last step.
    pub activation: Option<Activation>,
    /// The weight and the bias, once they are no longer inputs.
    filter: Option<Filter>,
}

impl Conv {
    /// The input that holds the weights.
    pub const WEIGHT: usize = 1;
    /// The optional input that holds a bias for each channel.
    pub const BIAS: usize = 2;
    /// An optional input that only a pass can give.
    pub const RESIDUAL: usize = 3;

    pub(crate) fn new(spec: &mut Spec, transposed: bool) -> Result<Self> {
        let window = WindowAttributes::of_convolution(spec, transposed)?;
        let window = if transposed { window } else { window.with_cuts() };
        let groups = spec.int("group")?.unwrap_or(1);
        Ok(Self { window, groups, transposed, clamp: None, activation: None, filter: None })
    }

    /// One with no padding along one spatial axis.
    pub(crate) fn dilated(groups: i64, dilation: i64) -> Self {
        let window = WindowAttributes { dilations: [dilation][..].into(), ..Default::default() };
        Self { window, groups, transposed: false, clamp: None, activation: None, filter: None }
    }

    /// The same convolution for bytes, if the kernels have it for a weight of this rank.
    pub(crate) fn of_bytes(&self, rank: usize) -> Option<ConvInteger> {
        (!self.transposed && rank <= KERNEL_RANK)
            .then(|| ConvInteger::giving_reals(self.window.clone(), self.groups))
    }

    fn check_weight(&self, ctx: &Context, dtype: DType, shape: &[usize]) -> Result<FilterShape> {
        let filter = FilterShape::new(ctx.isa(), dtype, shape, self.groups, self.transposed)?;
        self.window.check_kernel_shape(shape).map(|()| filter)
    }

    fn given_weight(&self, ctx: &Context, inputs: &dyn Inputs) -> Result<FilterShape> {
        self.check_weight(ctx, inputs.dtype(Self::WEIGHT)?, inputs.shape(Self::WEIGHT)?)
    }

    /// The part of input 0 that is read.
    fn input(&self, inputs: &dyn Inputs, window: &[usize]) -> Result<Layout> {
        let whole = inputs.layout(0)?;
        if self.transposed { Ok(whole.clone()) } else { self.window.covered(whole, window) }
    }

    fn sliding(&self, window: &[usize]) -> Result<SmallVec<[Sliding; 3]>> {
        let mut all = self.window.sliding(window.len())?;
        for (sliding, &taps) in all.iter_mut().zip(window).filter(|_| self.transposed) {
            let span = (taps as i128 - 1) * i128::from(sliding.dilation) + 1;
            let is_short = span + i128::from(sliding.output_padding) < sliding.stride.into();
            // ONNX Runtime never lengthens an output to make it a whole number of strides.
            if is_short && matches!(sliding.padding, Padding::Same(_)) {
                sliding.padding = Padding::Explicit([0, 0]);
            }
        }
        Ok(all)
    }

    /// The convolution, and whether the residual is so large that it must be added apart.
    fn check<'a>(
        &self,
        filter: &'a FilterShape,
        inputs: &dyn Inputs,
    ) -> Result<(Convolution<'a>, bool)> {
        check_dtypes(inputs, filter.dtype())?;
        let (x, sliding) = (self.input(inputs, filter.window())?, self.sliding(filter.window())?);
        let convolution = Convolution::new(filter, &x.shape, &sliding)?;
        let shape = convolution.shape();
        let is_apart = inputs.has(Self::RESIDUAL)
            && *shape::broadcast(shape, inputs.shape(Self::RESIDUAL)?)? != *shape;
        Ok((convolution, is_apart))
    }

    /// The convolution, if it has too many axes for the kernels.
    fn many_axes(&self, ctx: &Context, inputs: &dyn Inputs) -> Result<Option<ManyAxes>> {
        if self.filter.is_some() || inputs.shape(Self::WEIGHT)?.len() <= KERNEL_RANK {
            return Ok(None);
        }
        let (dtype, weight) = (inputs.dtype(Self::WEIGHT)?, inputs.shape(Self::WEIGHT)?);
        check_dtypes(inputs, dtype)?;
        self.window.check_kernel_shape(weight)?;
        let (x, sliding) = (self.input(inputs, &weight[2..])?, self.sliding(&weight[2..])?);
        ManyAxes::new(ctx.isa(), self, dtype, [&x.shape, weight], &sliding).map(Some)
    }

    /// Takes the fused steps one by one.
    fn finish(&self, ctx: &Context, call: &mut NodeCall, mut sums: Tensor) -> Result<()> {
        if let Some(residual) = call.optional(Self::RESIDUAL)? {
            sums = binary(ctx, BinaryOp::Add, &sums, residual)?;
        }
        if let Some([lowest, highest]) = self.clamp {
            binary_in_place(ctx, BinaryOp::Maximum, &sums, Scalar::Float(lowest))?;
            binary_in_place(ctx, BinaryOp::Minimum, &sums, Scalar::Float(highest))?;
        }
        if let Some(function) = self.activation {
            activate_in_place(ctx, function, &mut sums)?;
        }
        call.output(sums)
    }

    fn plan_finish(plan: &mut NodePlan, shape: &[usize]) -> Result<()> {
        let dtype = plan.dtype(0)?;
        if !plan.has(Self::RESIDUAL) {
            return plan.output(dtype, shape);
        }
        plan.temporary(dtype, shape)?;
        plan.output(dtype, &shape::broadcast(shape, plan.shape(Self::RESIDUAL)?)?)
    }
}

fn check_dtypes(inputs: &dyn Inputs, dtype: DType) -> Result<()> {
    for index in [0, Conv::BIAS, Conv::RESIDUAL].into_iter().filter(|&index| inputs.has(index)) {
        let own = inputs.dtype(index)?;
        ensure!(own == dtype, "its inputs differ in dtype: {own} and {dtype}");
    }
    Ok(())
}

impl Operator for Conv {
    fn run(&self, ctx: &Context, call: &mut NodeCall) -> Result<()> {
        let input = |window| call.input(0)?.with_layout(self.input(call, window)?);
        if let Some(convolution) = self.many_axes(ctx, call)? {
            let (weight, bias) = (call.input(Self::WEIGHT)?, call.optional(Self::BIAS)?);
            let sums = convolution.run(ctx, &input(&weight.shape()[2..])?, weight, bias)?;
            return self.finish(ctx, call, sums);
        }
        let filter = match &self.filter {
            Some(filter) => filter,
            None => {
                let (weight, bias) = (call.input(Self::WEIGHT)?, call.optional(Self::BIAS)?);
                &Filter::pack(ctx, self.given_weight(ctx, call)?, weight)?.with_bias(bias)?
            }
        };
        let (convolution, is_apart) = self.check(filter.shape(), call)?;
        let x = input(filter.shape().window())?;
        if is_apart {
            return self.finish(
                ctx,
                call,
                convolution.run(ctx, &x, filter, ConvolutionEpilogue::default())?,
            );
        }
        let residual = call.optional(Self::RESIDUAL)?;
        let fused =
            ConvolutionEpilogue { residual, clamp: self.clamp, activation: self.activation };
        call.output(convolution.run(ctx, &x, filter, fused)?)
    }

    fn plan(&self, ctx: &Context, plan: &mut NodePlan) -> Result<()> {
        if let Some(convolution) = self.many_axes(ctx, plan)? {
            convolution.plan(plan)?;
            return Self::plan_finish(plan, &convolution.shape);
        }
        let filter = match &self.filter {
            Some(filter) => filter.shape(),
            None => &self.given_weight(ctx, plan)?,
        };
        let (convolution, is_apart) = self.check(filter, plan)?;
        if self.filter.is_none() {
            plan.charge(filter.packed_bytes());
        }
        plan.terms(convolution.terms());
        plan.charge(convolution.scratch_bytes(ctx.pool().threads()));
        match is_apart {
            true => Self::plan_finish(plan, convolution.shape()),
            false => plan.output_laid_out(filter.dtype(), channels_last(convolution.shape())),
        }
    }

    fn takes_view(&self, _: usize) -> bool {
        true
    }

    fn prepare(&mut self, ctx: &Context, constants: &mut Constants) -> Result<()> {
        let weight = constants.get(Self::WEIGHT).filter(|it| it.rank() <= KERNEL_RANK);
        let Some(weight) = weight.filter(|_| constants.are_known(&[Self::BIAS])) else {
            return Ok(());
        };
        let shape = self.check_weight(ctx, weight.dtype(), weight.shape())?;
        let key = (self.groups, self.transposed);
        let filter = constants.pack(ctx, Self::WEIGHT, key, |it| Filter::pack(ctx, shape, it))?;
        self.filter =
            filter.map(|it| it.with_bias(constants.take(Self::BIAS).as_ref())).transpose()?;
        Ok(())
    }
}

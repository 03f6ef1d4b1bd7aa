//! `Conv` and `ConvTranspose`, with what a pass may fuse into them.

use tensorscope_base::{DType, Result, Scalar, ensure};
use tensorscope_core::{Context, shape};
use tensorscope_ops::elementwise::{BinaryOp, binary, binary_in_place};
use tensorscope_ops::nn::{Activation, activate_in_place};
use tensorscope_ops::spatial::{Convolution, Filter, FilterShape, Fused, channels_last};

use super::WindowAttributes;
use crate::operator::{Call, Constants, Inputs, Operator, Plan, Spec};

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

    pub(super) fn new(spec: &mut Spec, transposed: bool) -> Result<Self> {
        let mut window = WindowAttributes { ceil: false, ..WindowAttributes::read(spec)? };
        if !transposed {
            window.output_shape.clear();
        }
        let groups = spec.int("group")?.unwrap_or(1);
        Ok(Self { window, groups, transposed, clamp: None, activation: None, filter: None })
    }

    fn check_weight(&self, ctx: &Context, dtype: DType, shape: &[usize]) -> Result<FilterShape> {
        let filter = FilterShape::new(ctx.isa(), dtype, shape, self.groups, self.transposed)?;
        let (given, window) = (&self.window.kernel_shape, filter.window());
        let agrees =
            given.is_empty() || given.iter().map(|&len| len as usize).eq(window.iter().copied());
        ensure!(agrees, "attribute kernel_shape is {given:?}, but the weight has shape {shape:?}");
        Ok(filter)
    }

    fn given_weight(&self, ctx: &Context, inputs: &dyn Inputs) -> Result<FilterShape> {
        self.check_weight(ctx, inputs.dtype(Self::WEIGHT)?, inputs.shape(Self::WEIGHT)?)
    }

    /// The convolution, and whether the residual is so large that it must be added apart.
    fn check<'a>(
        &self,
        filter: &'a FilterShape,
        inputs: &dyn Inputs,
    ) -> Result<(Convolution<'a>, bool)> {
        for index in [0, Self::BIAS, Self::RESIDUAL].into_iter().filter(|&index| inputs.has(index))
        {
            let (dtype, own) = (filter.dtype(), inputs.dtype(index)?);
            ensure!(own == dtype, "its inputs differ in dtype: {own} and {dtype}");
        }
        let convolution = Convolution::new(
            filter,
            inputs.shape(0)?,
            &self.window.sliding(filter.window().len())?,
        )?;
        let shape = convolution.shape();
        let is_apart = inputs.has(Self::RESIDUAL)
            && *shape::broadcast(shape, inputs.shape(Self::RESIDUAL)?)? != *shape;
        Ok((convolution, is_apart))
    }
}

impl Operator for Conv {
    fn run(&self, ctx: &Context, call: &mut Call) -> Result<()> {
        let filter = match &self.filter {
            Some(filter) => filter,
            None => {
                let (weight, bias) = (call.input(Self::WEIGHT)?, call.optional(Self::BIAS)?);
                &Filter::pack(ctx, self.given_weight(ctx, call)?, weight, bias)?
            }
        };
        let (convolution, is_apart) = self.check(filter.shape(), call)?;
        let (x, residual) = (call.input(0)?, call.optional(Self::RESIDUAL)?);
        let Some(residual) = residual.filter(|_| is_apart) else {
            let fused = Fused { residual, clamp: self.clamp, activation: self.activation };
            return call.output(convolution.run(ctx, x, filter, fused)?);
        };
        let mut sum = binary(
            ctx,
            BinaryOp::Add,
            &convolution.run(ctx, x, filter, Fused::default())?,
            residual,
        )?;
        if let Some([lowest, highest]) = self.clamp {
            binary_in_place(ctx, BinaryOp::Maximum, &sum, Scalar::Float(lowest))?;
            binary_in_place(ctx, BinaryOp::Minimum, &sum, Scalar::Float(highest))?;
        }
        if let Some(function) = self.activation {
            activate_in_place(ctx, function, &mut sum)?;
        }
        call.output(sum)
    }

    fn plan(&self, ctx: &Context, plan: &mut Plan) -> Result<()> {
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
        let (dtype, shape) = (filter.dtype(), convolution.shape());
        if !is_apart {
            return plan.output_laid_out(dtype, channels_last(shape));
        }
        plan.temporary(dtype, shape)?;
        plan.output(dtype, &shape::broadcast(shape, plan.shape(Self::RESIDUAL)?)?)
    }

    fn takes_view(&self, _: usize) -> bool {
        true
    }

    fn prepare(&mut self, ctx: &Context, constants: &mut Constants) -> Result<()> {
        let bias = constants.get(Self::BIAS).cloned();
        if bias.is_some() == constants.has(Self::BIAS)
            && let Some(weight) = constants.take(Self::WEIGHT)
        {
            let shape = self.check_weight(ctx, weight.dtype(), weight.shape())?;
            self.filter = Some(Filter::pack(ctx, shape, &weight, bias.as_ref())?);
            constants.take(Self::BIAS);
        }
        Ok(())
    }
}

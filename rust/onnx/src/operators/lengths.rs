//! Small integer tensors that follow from shapes, which a pass computes in one step.

use smallvec::SmallVec;
use tensorscope_base::Result;
use tensorscope_core::{Context, Tensor, shape};

use super::views::Reshape;
use crate::framework::{Inputs, Ints, NodeCall, NodePlan, Operator};

/// One element.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Length<S = usize> {
    Fixed(i64),
    /// An element of a shape, which may count from its end, times one number and over another.
    Axis {
        shape: S,
        axis: i64,
        times: i64,
        over: i64,
    },
}

impl<S> Length<S> {
    /// The same, with its shape named in another way.
    pub fn map<T>(self, rename: impl FnOnce(S) -> T) -> Length<T> {
        match self {
            Self::Fixed(value) => Length::Fixed(value),
            Self::Axis { shape, axis, times, over } => {
                Length::Axis { shape: rename(shape), axis, times, over }
            }
        }
    }
}

/// An `int64` vector or scalar. Its inputs are outputs of `Shape`.
pub(crate) struct LengthsOperator {
    pub items: SmallVec<[Length; Self::MOST]>,
    pub is_scalar: bool,
}

impl LengthsOperator {
    pub const MOST: usize = 6;

    fn compute(&self, ctx: &Context, inputs: &dyn Inputs) -> Result<Tensor> {
        let mut values = Ints::new();
        for &item in &self.items {
            values.push(match item {
                Length::Fixed(value) => value,
                Length::Axis { shape, axis, times, over } => {
                    let shape = inputs.input(shape)?;
                    let at = shape.offset() + shape::index(axis, 0, shape.size())?;
                    shape.data::<i64>()[at].wrapping_mul(times) / over
                }
            });
        }
        ctx.tensor(&values, &[values.len()][..usize::from(!self.is_scalar)])
    }
}

impl Operator for LengthsOperator {
    fn run(&self, ctx: &Context, call: &mut NodeCall) -> Result<()> {
        call.output(self.compute(ctx, call)?)
    }

    fn plan(&self, ctx: &Context, plan: &mut NodePlan) -> Result<()> {
        plan.output_known(self.compute(ctx, plan)?)
    }
}

/// The shape of what a `Reshape` of the same inputs would give, without the copy that it may need.
pub(crate) struct ReshapedShape(pub Reshape);

impl ReshapedShape {
    fn compute(&self, ctx: &Context, inputs: &dyn Inputs) -> Result<Tensor> {
        let lengths: Ints = self.0.shape(inputs)?.iter().map(|&len| len as i64).collect();
        ctx.tensor(&lengths, &[lengths.len()])
    }
}

impl Operator for ReshapedShape {
    fn run(&self, ctx: &Context, call: &mut NodeCall) -> Result<()> {
        call.output(self.compute(ctx, call)?)
    }

    fn plan(&self, ctx: &Context, plan: &mut NodePlan) -> Result<()> {
        plan.output_known(self.compute(ctx, plan)?)
    }

    fn takes_view(&self, _: usize) -> bool {
        true
    }
}

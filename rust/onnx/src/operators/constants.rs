//! Operators that make a tensor from a few numbers, or from another's shape.

use tensorscope_base::{DType, Element, Result, Scalar, bail, ensure, with_element};
use tensorscope_core::{Context, Tensor, shape};
use tensorscope_ops::{creation, transfer};

use super::StringConstant;
use crate::framework::{Definition, Inputs, Ints, NodeCall, NodePlan, Operator, Spec, built};

pub(super) const DEFINITIONS: &[Definition] = &[
    Definition::new("Constant", 1, 0..=0, constant),
    Definition::new("ConstantOfShape", 9, 1..=1, constant_of_shape),
    Definition::new("Range", 11, 3..=3, |spec| {
        built(Range { stash: spec.dtype("stash_type")?.unwrap_or(DType::Float32) })
    }),
    Definition::new("Shape", 1, 1..=1, |spec| {
        let (start, end) = (spec.int("start")?.unwrap_or(0), spec.int("end")?.unwrap_or(i64::MAX));
        built(ShapeQuery::Shape { start, end })
    }),
    Definition::new("Size", 1, 1..=1, |_| built(ShapeQuery::Size)),
];

/// It becomes a constant of the graph as soon as it is built.
pub(crate) struct ConstantOperator(pub Tensor);

fn constant(spec: &mut Spec) -> Result<Box<dyn Operator>> {
    let literal = ["value", "sparse_value"].into_iter().find_map(|it| spec.literal(it).transpose());
    let strings = ["value_string", "value_strings"].into_iter().filter_map(|name| {
        Some(spec.string_ids(name).transpose()?.and_then(|ids| built(StringConstant(ids))))
    });
    let numbers =
        ["value_float", "value_floats", "value_int", "value_ints"].into_iter().filter_map(|name| {
            Some(spec.tensor(name).transpose()?.and_then(|tensor| built(ConstantOperator(tensor))))
        });
    literal.into_iter().chain(strings).chain(numbers).next().ok_or_else(|| spec.lacks("value"))?
}

impl Operator for ConstantOperator {
    fn run(&self, _: &Context, call: &mut NodeCall) -> Result<()> {
        call.output(self.0.clone())
    }

    fn plan(&self, _: &Context, plan: &mut NodePlan) -> Result<()> {
        plan.output_known(self.0.clone())
    }
}

/// A tensor of one value, in the shape that its input holds.
pub struct ConstantOfShape {
    /// The value.
    pub value: Scalar,
    /// Its dtype.
    pub dtype: DType,
}

fn constant_of_shape(spec: &mut Spec) -> Result<Box<dyn Operator>> {
    built(match spec.tensor("value")? {
        Some(it) if it.size() != 1 => bail!("its value must have one element, but is {it}"),
        Some(it) => ConstantOfShape { value: transfer::get(&it, &[])?, dtype: it.dtype() },
        None => ConstantOfShape { value: Scalar::Float(0.0), dtype: DType::Float32 },
    })
}

impl Operator for ConstantOfShape {
    fn run(&self, ctx: &Context, call: &mut NodeCall) -> Result<()> {
        let shape = shape::from_signed(&call.ints(0)?)?;
        call.output(creation::full(ctx, self.value, self.dtype, &shape)?)
    }

    fn plan(&self, _: &Context, plan: &mut NodePlan) -> Result<()> {
        plan.output(self.dtype, &shape::from_signed(&plan.ints(0)?)?)
    }
}

/// `start + i * delta`, short of a limit.
pub struct Range {
    /// The dtype in which half floats are computed.
    stash: DType,
}

impl Range {
    /// The start, the step and the count.
    fn progression(&self, inputs: &dyn Inputs) -> Result<(Scalar, Scalar, usize)> {
        let dtype = inputs.dtype(0)?;
        let is_alike = inputs.dtype(1)? == dtype && inputs.dtype(2)? == dtype;
        ensure!(is_alike && dtype != DType::Bool, "its inputs must be numbers of one dtype");
        let [start, limit, delta] = [inputs.scalar(0)?, inputs.scalar(1)?, inputs.scalar(2)?];
        ensure!(f64::from_scalar(delta) != 0.0, "the step cannot be zero");
        let count = match [start, limit, delta].map(Scalar::as_integer) {
            [Some(start), Some(limit), Some(delta)] => {
                let distance = ((limit - start) * delta.signum()).max(0) as u128;
                distance.div_ceil(delta.unsigned_abs()) as usize
            }
            _ => {
                let [start, limit, delta] = [start, limit, delta].map(f64::from_scalar);
                // ONNX Runtime counts in `float64` whatever the dtype is.
                let steps = (limit - start) / delta;
                ensure!(steps.is_finite(), "cannot count from {start} to {limit} by {delta}");
                steps.ceil() as usize
            }
        };
        Ok((start, delta, count))
    }

    /// Rounds as arithmetic on `dtype` does.
    fn round(&self, dtype: DType, value: f64) -> f64 {
        let working = if dtype == dtype.widened() { dtype } else { self.stash };
        if working == DType::Float64 { value } else { f64::from(value as f32) }
    }
}

impl Operator for Range {
    fn run(&self, ctx: &Context, call: &mut NodeCall) -> Result<()> {
        let (dtype, (start, delta, count)) = (call.dtype(0)?, self.progression(call)?);
        let term = |index: usize| match dtype.is_float() {
            true => {
                let distance = self.round(dtype, index as f64 * f64::from_scalar(delta));
                Scalar::Float(self.round(dtype, f64::from_scalar(start) + distance))
            }
            false => {
                let distance = (index as i64).wrapping_mul(i64::from_scalar(delta));
                Scalar::Int(i64::from_scalar(start).wrapping_add(distance))
            }
        };
        let mut range = ctx.uninit(dtype, &[count])?;
        with_element!(dtype, T => for step in ctx.progress().steps(count) {
            let step = step?;
            for (element, index) in range.fresh::<T>()[step.clone()].iter_mut().zip(step) {
                *element = T::from_scalar(term(index));
            }
        });
        call.output(range)
    }

    fn plan(&self, _: &Context, plan: &mut NodePlan) -> Result<()> {
        plan.output(plan.dtype(0)?, &[self.progression(plan)?.2])
    }
}

/// Reads only the shape of its input.
#[derive(Clone, Copy, PartialEq)]
pub enum ShapeQuery {
    /// The lengths of some axes.
    Shape {
        /// The first, which may count from the end.
        start: i64,
        /// The one to stop before, likewise.
        end: i64,
    },
    /// The number of elements.
    Size,
}

impl ShapeQuery {
    fn of(&self, ctx: &Context, shape: &[usize]) -> Result<Tensor> {
        let &Self::Shape { start, end } = self else {
            return ctx.tensor(&[shape.iter().product::<usize>() as i64], &[]);
        };
        let rank = shape.len() as i64;
        let place = |axis: i64| if axis < 0 { axis + rank } else { axis }.clamp(0, rank) as usize;
        let lengths = shape.get(place(start)..place(end)).unwrap_or_default();
        let lengths: Ints = lengths.iter().map(|&len| len as i64).collect();
        ctx.tensor(&lengths, &[lengths.len()])
    }
}

impl Operator for ShapeQuery {
    fn run(&self, ctx: &Context, call: &mut NodeCall) -> Result<()> {
        call.output(self.of(ctx, call.shape(0)?)?)
    }

    fn plan(&self, ctx: &Context, plan: &mut NodePlan) -> Result<()> {
        plan.output_known(self.of(ctx, plan.shape(0)?)?)
    }

    fn takes_view(&self, _: usize) -> bool {
        true
    }
}

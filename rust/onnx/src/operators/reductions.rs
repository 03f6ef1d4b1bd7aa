//! The `Reduce` operators, which give a statistic over some axes.

use tensorscope_base::{DType, Result, Scalar};
use tensorscope_core::memory::footprint;
use tensorscope_core::{Context, Dims, Tensor, shape};
use tensorscope_ops::elementwise::{self, BinaryOp, UnaryOp};
use tensorscope_ops::reduce::{self, Axes};
use tensorscope_ops::{creation, movement, views};

use super::views::set_of_axes;
use crate::framework::{Definition, Inputs, Ints, NodeCall, NodePlan, Operator, Spec, built};
use crate::program::tensor_bytes;

pub(super) const DEFINITIONS: &[Definition] = &[
    Definition::new("ReduceL1", 1, 1..=2, |spec| reduction(spec, Statistic::L1)),
    Definition::new("ReduceL2", 1, 1..=2, |spec| reduction(spec, Statistic::L2)),
    Definition::new("ReduceLogSum", 1, 1..=2, |spec| reduction(spec, Statistic::LogSum)),
    Definition::new("ReduceLogSumExp", 1, 1..=2, |spec| reduction(spec, Statistic::LogSumExp)),
    Definition::new("ReduceMax", 1, 1..=2, |spec| reduction(spec, Statistic::Max)),
    Definition::new("ReduceMean", 1, 1..=2, |spec| reduction(spec, Statistic::Mean)),
    Definition::new("ReduceMin", 1, 1..=2, |spec| reduction(spec, Statistic::Min)),
    Definition::new("ReduceProd", 1, 1..=2, |spec| reduction(spec, Statistic::Product)),
    Definition::new("ReduceSum", 1, 1..=2, |spec| reduction(spec, Statistic::Sum)),
    Definition::new("ReduceSumSquare", 1, 1..=2, |spec| reduction(spec, Statistic::SumSquare)),
];

/// What a [`Reduce`] computes.
#[derive(Clone, Copy, PartialEq)]
pub enum Statistic {
    L1,
    L2,
    LogSum,
    LogSumExp,
    Max,
    Mean,
    Min,
    Product,
    Sum,
    SumSquare,
}

/// A statistic of input 0, in its dtype, over the axes in input 1.
#[derive(Clone, Copy, PartialEq)]
pub struct Reduce {
    /// The statistic.
    pub statistic: Statistic,
    /// Whether the axes stay, with length 1.
    pub keep_dims: bool,
    /// Whether no axes means none, and not all.
    pub noop_with_empty_axes: bool,
}

fn reduction(spec: &mut Spec, statistic: Statistic) -> Result<Box<dyn Operator>> {
    spec.attribute_as_input("axes", 1)?;
    let noop_with_empty_axes = spec.flag("noop_with_empty_axes", false)?;
    built(Reduce { statistic, keep_dims: spec.flag("keepdims", true)?, noop_with_empty_axes })
}

/// The shape that is left when `axes` are reduced.
pub(super) fn reduced_shape(shape: &[usize], axes: &[i64], keep_dims: bool) -> Result<Dims> {
    let axes = shape::axes(axes, shape.len())?;
    let len = |axis| if axes.contains(&axis) { keep_dims.then_some(1) } else { Some(shape[axis]) };
    Ok((0..shape.len()).filter_map(len).collect())
}

/// ONNX Runtime, like PyTorch, lets a scalar be reduced along an axis that it does not have.
pub(super) fn is_scalars_axis(axes: &[i64], rank: usize) -> bool {
    rank == 0 && matches!(axes, [0 | -1])
}

impl Reduce {
    fn axes(&self, inputs: &dyn Inputs) -> Result<Ints> {
        let (axes, rank) = (inputs.optional_ints(1)?.unwrap_or_default(), inputs.shape(0)?.len());
        let means_all =
            (axes.is_empty() && !self.noop_with_empty_axes) || is_scalars_axis(&axes, rank);
        let axes = if means_all { (0..rank).collect() } else { set_of_axes(&axes, rank)? };
        Ok(axes.into_iter().map(|axis| axis as i64).collect())
    }

    /// The dtype in which the statistic is first had.
    fn working_dtype(&self, input: DType) -> DType {
        use Statistic::*;
        match self.statistic {
            L2 | LogSum | LogSumExp | Mean if !input.is_float() => DType::Float64,
            L1 | L2 | LogSum | LogSumExp | SumSquare => input.widened(),
            Max | Mean | Min | Product | Sum => input,
        }
    }

    /// The extreme of no elements, which any element would beat; or their mean, which the standard
    /// leaves open and ONNX Runtime makes zero.
    fn of_nothing(&self, dtype: DType) -> Scalar {
        let is_max = self.statistic == Statistic::Max;
        match dtype.integer_range() {
            _ if self.statistic == Statistic::Mean => Scalar::Int(0),
            Some((least, _)) if is_max => Scalar::Int(least as i64),
            Some((_, greatest)) => Scalar::UInt(greatest as u64),
            None => Scalar::Float(if is_max { f64::NEG_INFINITY } else { f64::INFINITY }),
        }
    }
}

impl Operator for Reduce {
    fn run(&self, ctx: &Context, call: &mut NodeCall) -> Result<()> {
        let (x, list) = (call.input(0)?, self.axes(call)?);
        let (dtype, axes) = (x.dtype(), Axes { axes: Some(&list), keep_dims: self.keep_dims });
        let working = self.working_dtype(dtype);
        let sum = |terms: &Tensor| reduce::sum(ctx, terms, axes, Some(working));
        let sum_of = |function| sum(&applied(ctx, function, movement::astype(ctx, x, working)?)?);
        let result = match self.statistic {
            Statistic::Max | Statistic::Mean | Statistic::Min if x.size() == 0 => {
                let shape = reduced_shape(x.shape(), &list, self.keep_dims)?;
                creation::full(ctx, self.of_nothing(dtype), dtype, &shape)?
            }
            Statistic::Max => reduce::max(ctx, x, axes)?,
            Statistic::Min => reduce::min(ctx, x, axes)?,
            Statistic::Mean => reduce::mean(ctx, x, axes)?,
            Statistic::Product => reduce::prod(ctx, x, axes, Some(dtype))?,
            Statistic::Sum => sum(x)?,
            Statistic::L1 => sum_of(UnaryOp::Abs)?,
            Statistic::L2 => applied(ctx, UnaryOp::Sqrt, sum_of(UnaryOp::Square)?)?,
            Statistic::SumSquare => sum_of(UnaryOp::Square)?,
            Statistic::LogSumExp if x.size() > 0 => log_sum_exp(ctx, x, working, axes)?,
            Statistic::LogSum | Statistic::LogSumExp => applied(ctx, UnaryOp::Log, sum(x)?)?,
        };
        call.output(movement::contiguous(ctx, &result, dtype)?)
    }

    fn plan(&self, _: &Context, plan: &mut NodePlan) -> Result<()> {
        let (dtype, input) = (plan.dtype(0)?, Dims::from_slice(plan.shape(0)?));
        let (working, shape) =
            (self.working_dtype(dtype), reduced_shape(&input, &self.axes(plan)?, self.keep_dims)?);
        let size = |shape: &[usize]| shape::byte_size(working, shape).map(tensor_bytes);
        let terms = match self.statistic {
            Statistic::L1 | Statistic::L2 | Statistic::SumSquare => size(&input)?,
            Statistic::LogSumExp if !input.contains(&0) => {
                size(&input)?.saturating_add(size(&shape)?)
            }
            _ => 0,
        };
        let mut passing =
            terms.saturating_add(footprint(reduce::most_scratch(&input, &shape)) as u64);
        if working != dtype && !(self.statistic == Statistic::Mean && input.contains(&0)) {
            plan.temporary(working, &shape)?;
            // The terms are gone before the result is converted.
            passing = passing.saturating_sub(tensor_bytes(shape::byte_size(dtype, &shape)?));
        }
        plan.charge(passing);
        plan.output(dtype, &shape)
    }

    fn takes_view(&self, _: usize) -> bool {
        true
    }
}

/// Overwrites a tensor with a function of it.
fn applied(ctx: &Context, function: UnaryOp, x: Tensor) -> Result<Tensor> {
    elementwise::unary_in_place(ctx, function, &x).map(|()| x)
}

/// The largest term of each sum is taken out first, so that no exponential overflows.
fn log_sum_exp(ctx: &Context, x: &Tensor, working: DType, axes: Axes) -> Result<Tensor> {
    let terms = movement::astype(ctx, x, working)?;
    let largest = reduce::max(ctx, &terms, axes.keep_dims())?;
    // An infinity, taken from itself, would leave NaN.
    let most = if working == DType::Float64 { f64::MAX } else { f32::MAX.into() };
    elementwise::binary_in_place(ctx, BinaryOp::Minimum, &largest, Scalar::Float(most))?;
    elementwise::binary_in_place(ctx, BinaryOp::Maximum, &largest, Scalar::Float(-most))?;
    elementwise::binary_in_place(ctx, BinaryOp::Subtract, &terms, &largest)?;
    let sums = reduce::sum(ctx, &applied(ctx, UnaryOp::Exp, terms.clone())?, axes, None)?;
    let logarithms = applied(ctx, UnaryOp::Log, sums)?;
    let largest = views::reshape_to(ctx, &largest, logarithms.shape())?;
    elementwise::binary_in_place(ctx, BinaryOp::Add, &logarithms, &largest).map(|()| logarithms)
}

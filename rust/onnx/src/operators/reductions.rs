//! Operators that work along axes: reductions, running sums, selection and `Einsum`.

use std::sync::Arc;

use tensorscope_base::{DType, Result, Scalar, ensure};
use tensorscope_core::{Context, Dims, List, Tensor, shape};
use tensorscope_ops::elementwise::{self, UnaryOp};
use tensorscope_ops::reduce::{self, Axes, Cumulative};
use tensorscope_ops::{creation, linalg, movement, order, views};

use crate::Text;
use crate::operator::{Call, Definition, Inputs, Ints, Operator, Plan, Spec, built};

pub(super) const DEFINITIONS: &[Definition] = &[
    Definition::new("ReduceL2", 1, 1..=2, |spec| reduction(spec, Statistic::L2)),
    Definition::new("ReduceMax", 1, 1..=2, |spec| reduction(spec, Statistic::Max)),
    Definition::new("ReduceMean", 1, 1..=2, |spec| reduction(spec, Statistic::Mean)),
    Definition::new("ReduceMin", 1, 1..=2, |spec| reduction(spec, Statistic::Min)),
    Definition::new("ReduceProd", 1, 1..=2, |spec| reduction(spec, Statistic::Product)),
    Definition::new("ReduceSum", 1, 1..=2, |spec| reduction(spec, Statistic::Sum)),
    Definition::new("ArgMax", 1, 1..=1, |spec| position(spec, reduce::argmax)),
    Definition::new("ArgMin", 1, 1..=1, |spec| position(spec, reduce::argmin)),
    Definition::new("CumSum", 11, 2..=2, |spec| {
        let (exclusive, reverse) = (spec.flag("exclusive", false)?, spec.flag("reverse", false)?);
        built(CumSum { exclusive, reverse })
    }),
    Definition::new("TopK", 1, 1..=2, |spec| {
        spec.attribute_as_input("k", 1)?;
        ensure!(spec.has_input(1), "it has no k");
        built(TopK { axis: spec.int("axis")?.unwrap_or(-1), largest: spec.flag("largest", true)? })
    })
    .outputs(2),
    Definition::new("Einsum", 12, 1..=usize::MAX, |spec| {
        let equation = spec.text("equation")?.ok_or_else(|| spec.lacks("equation"))?;
        built(Einsum(Text::new(&spec.ctx(), equation)?))
    }),
];

/// What a [`Reduce`] computes.
#[derive(Clone, Copy, PartialEq)]
#[expect(missing_docs, reason = "the names are the operators'")]
pub enum Statistic {
    L2,
    Max,
    Mean,
    Min,
    Product,
    Sum,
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
fn reduced(shape: &[usize], axes: &[i64], keep_dims: bool) -> Result<Dims> {
    let axes = shape::axes(axes, shape.len())?;
    let len = |axis| if axes.contains(&axis) { keep_dims.then_some(1) } else { Some(shape[axis]) };
    Ok((0..shape.len()).filter_map(len).collect())
}

impl Reduce {
    fn axes(&self, inputs: &dyn Inputs) -> Result<Ints> {
        let axes = inputs.optional_ints(1)?.unwrap_or_default();
        let means_all = axes.is_empty() && !self.noop_with_empty_axes;
        Ok(if means_all { (0..inputs.shape(0)?.len() as i64).collect() } else { axes })
    }

    /// The dtype in which the statistic is first had.
    fn working_dtype(&self, input: DType) -> DType {
        match self.statistic {
            Statistic::L2 | Statistic::Mean if !input.is_float() => DType::Float64,
            Statistic::L2 => input.widened(),
            _ => input,
        }
    }

    /// The extreme of no elements, which any element would beat.
    fn identity(&self, dtype: DType) -> Scalar {
        let is_max = self.statistic == Statistic::Max;
        match dtype.integer_range() {
            Some((least, _)) if is_max => Scalar::Int(least as i64),
            Some((_, greatest)) => Scalar::UInt(greatest as u64),
            None => Scalar::Float(if is_max { f64::NEG_INFINITY } else { f64::INFINITY }),
        }
    }
}

impl Operator for Reduce {
    fn run(&self, ctx: &Context, call: &mut Call) -> Result<()> {
        let (x, list) = (call.input(0)?, self.axes(call)?);
        let (dtype, axes) = (x.dtype(), Axes { axes: Some(&list), keep_dims: self.keep_dims });
        let result = match self.statistic {
            Statistic::Max | Statistic::Min if x.size() == 0 => {
                let shape = reduced(x.shape(), &list, self.keep_dims)?;
                creation::full(ctx, self.identity(dtype), dtype, &shape)?
            }
            Statistic::Max => reduce::max(ctx, x, axes)?,
            Statistic::Min => reduce::min(ctx, x, axes)?,
            Statistic::Mean => reduce::mean(ctx, x, axes)?,
            Statistic::Product => reduce::prod(ctx, x, axes, Some(dtype))?,
            Statistic::Sum => reduce::sum(ctx, x, axes, Some(dtype))?,
            Statistic::L2 => {
                let squares = movement::astype(ctx, x, self.working_dtype(dtype))?;
                elementwise::unary_in_place(ctx, UnaryOp::Square, &squares)?;
                let norms = reduce::sum(ctx, &squares, axes, None)?;
                elementwise::unary_in_place(ctx, UnaryOp::Sqrt, &norms)?;
                movement::contiguous(ctx, &norms, dtype)?
            }
        };
        call.output(movement::contiguous(ctx, &result, dtype)?)
    }

    fn plan(&self, _: &Context, plan: &mut Plan) -> Result<()> {
        let (dtype, input) = (plan.dtype(0)?, Dims::from_slice(plan.shape(0)?));
        let (working, shape) =
            (self.working_dtype(dtype), reduced(&input, &self.axes(plan)?, self.keep_dims)?);
        if self.statistic == Statistic::L2 {
            plan.temporary(working, &input)?;
        }
        if working != dtype {
            plan.temporary(working, &shape)?;
        }
        plan.scratch(reduce::most_scratch(&input, &shape));
        plan.output(dtype, &shape)
    }

    fn takes_view(&self, _: usize) -> bool {
        true
    }
}

type Search = fn(&Context, &Tensor, Axes) -> Result<Tensor>;

/// `ArgMax` and `ArgMin`.
struct Position {
    search: Search,
    axis: i64,
    keep_dims: bool,
    /// Whether a tie goes to the highest index.
    prefers_last: bool,
}

fn position(spec: &Spec, search: Search) -> Result<Box<dyn Operator>> {
    let (axis, keep_dims) = (spec.int("axis")?.unwrap_or(0), spec.flag("keepdims", true)?);
    built(Position {
        search,
        axis,
        keep_dims,
        prefers_last: spec.flag("select_last_index", false)?,
    })
}

impl Operator for Position {
    fn run(&self, ctx: &Context, call: &mut Call) -> Result<()> {
        let (x, axes) =
            (call.input(0)?, Axes { axes: Some(&[self.axis]), keep_dims: self.keep_dims });
        if !self.prefers_last {
            return call.output((self.search)(ctx, x, axes)?);
        }
        let axis = shape::axis(self.axis, x.rank())?;
        let mut positions = (self.search)(ctx, &views::flip(x, Some(&[axis as i32]))?, axes)?;
        let last = x.shape()[axis] as i64 - 1;
        for step in ctx.progress().steps(positions.size()) {
            positions.fresh::<i64>()[step?]
                .iter_mut()
                .for_each(|position| *position = last - *position);
        }
        call.output(positions)
    }

    fn plan(&self, _: &Context, plan: &mut Plan) -> Result<()> {
        let shape = reduced(plan.shape(0)?, &[self.axis], self.keep_dims)?;
        plan.scratch(reduce::most_scratch(plan.shape(0)?, &shape));
        plan.output(DType::Int64, &shape)
    }

    fn takes_view(&self, _: usize) -> bool {
        true
    }
}

/// The running sum of input 0 along the axis in input 1.
struct CumSum {
    exclusive: bool,
    reverse: bool,
}

impl Operator for CumSum {
    fn run(&self, ctx: &Context, call: &mut Call) -> Result<()> {
        let x = call.input(0)?;
        let axis = shape::axis(call.int(1)?, x.rank())?;
        let (len, flipped) = (x.shape()[axis], &[axis as i32][..usize::from(self.reverse)]);
        let include_initial = self.exclusive && len > 0;
        let terms =
            views::flip(x, Some(flipped))?.narrow(axis, 0, len - usize::from(include_initial))?;
        let options =
            Cumulative { axis: Some(axis as i64), dtype: Some(x.dtype()), include_initial };
        let sums = views::flip(&reduce::cumulative_sum(ctx, &terms, options)?, Some(flipped))?;
        call.output(if self.reverse { movement::copy(ctx, &sums)? } else { sums })
    }

    fn plan(&self, _: &Context, plan: &mut Plan) -> Result<()> {
        if self.reverse {
            plan.temporary(plan.dtype(0)?, &Dims::from_slice(plan.shape(0)?))?;
        }
        plan.output_like(0)
    }

    fn takes_view(&self, _: usize) -> bool {
        true
    }
}

/// The best few along an axis and their indices, always in order.
struct TopK {
    axis: i64,
    largest: bool,
}

impl Operator for TopK {
    fn run(&self, ctx: &Context, call: &mut Call) -> Result<()> {
        let outputs = order::top_k(ctx, call.input(0)?, call.int(1)?, self.axis, self.largest)?;
        outputs.into_iter().try_for_each(|output| call.output(output))
    }

    fn plan(&self, ctx: &Context, plan: &mut Plan) -> Result<()> {
        let (dtype, mut shape, k) =
            (plan.dtype(0)?, Dims::from_slice(plan.shape(0)?), plan.int(1)?);
        let axis = shape::axis(self.axis, shape.len())?;
        ensure!((0..=shape[axis] as i64).contains(&k), "k is {k} for axis {axis} of {shape:?}");
        plan.charge(order::top_k_overhead(ctx, dtype, &shape, k as usize, axis));
        shape[axis] = k as usize;
        plan.output(dtype, &shape)?;
        plan.output(DType::Int64, &shape)
    }

    fn takes_view(&self, _: usize) -> bool {
        true
    }
}

/// It holds the equation.
struct Einsum(Text);

impl Operator for Einsum {
    fn run(&self, ctx: &Context, call: &mut Call) -> Result<()> {
        let operands = List::collect(ctx, (0..call.count()).map(|it| call.input(it).cloned()))?;
        let dtype = operands[0].dtype();
        ensure!(operands.iter().all(|it| it.dtype() == dtype), "its inputs differ in dtype");
        let result = linalg::einsum(ctx, self.0.as_str(), &operands)?;
        let is_own =
            result.is_contiguous() && !Arc::ptr_eq(result.storage(), operands[0].storage());
        call.output(if is_own { result } else { movement::copy(ctx, &result)? })
    }

    fn plan(&self, ctx: &Context, plan: &mut Plan) -> Result<()> {
        let (dtype, element) = (plan.dtype(0)?, ctx.zeros(plan.dtype(0)?, &[])?);
        let operand = |index| element.broadcast_to(plan.shape(index)?);
        let operands = List::collect(ctx, (0..plan.count()).map(operand))?;
        let (shape, overhead) = linalg::einsum_overhead(ctx, self.0.as_str(), &operands)?;
        // At worst, every element of each operand meets every element of the others.
        let meetings = operands.iter().map(|it| it.size().max(1)).fold(1, usize::saturating_mul);
        plan.terms(meetings / shape.iter().product::<usize>().max(1));
        plan.charge(overhead.saturating_add(size_of_val(&*operands) as u64));
        plan.output(dtype, &shape)
    }
}

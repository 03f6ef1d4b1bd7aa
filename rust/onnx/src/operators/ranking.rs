//! `ArgMax`, `ArgMin` and `TopK`, which find where the largest or smallest elements of an axis are.

use tensorscope_base::{DType, Result, ensure};
use tensorscope_core::{Context, Dims, Tensor, shape};
use tensorscope_ops::reduce::{self, Axes};
use tensorscope_ops::{order, views};

use super::reductions::{is_scalars_axis, reduced_shape};
use crate::framework::{Definition, Inputs, NodeCall, NodePlan, Operator, Spec, built};

pub(super) const DEFINITIONS: &[Definition] = &[
    Definition::new("ArgMax", 1, 1..=1, |spec| arg_extreme(spec, reduce::argmax)),
    Definition::new("ArgMin", 1, 1..=1, |spec| arg_extreme(spec, reduce::argmin)),
    Definition::new("TopK", 1, 1..=2, |spec| {
        spec.attribute_as_input("k", 1)?;
        ensure!(spec.has_input(1), "it has no k");
        built(TopK { axis: spec.int("axis")?.unwrap_or(-1), largest: spec.flag("largest", true)? })
    })
    .outputs(2),
];

type ArgSearch = fn(&Context, &Tensor, Axes) -> Result<Tensor>;

/// `ArgMax` and `ArgMin`.
pub struct ArgExtreme {
    search: ArgSearch,
    axis: i64,
    keep_dims: bool,
    /// Whether a tie goes to the highest index.
    prefers_last: bool,
}

fn arg_extreme(spec: &Spec, search: ArgSearch) -> Result<Box<dyn Operator>> {
    let (axis, keep_dims) = (spec.int("axis")?.unwrap_or(0), spec.flag("keepdims", true)?);
    built(ArgExtreme {
        search,
        axis,
        keep_dims,
        prefers_last: spec.flag("select_last_index", false)?,
    })
}

impl ArgExtreme {
    /// The index of the first largest element along an axis, which stays with length 1.
    pub fn of_first_largest(axis: i64) -> Self {
        Self { search: reduce::argmax, axis, keep_dims: true, prefers_last: false }
    }
}

impl Operator for ArgExtreme {
    fn run(&self, ctx: &Context, call: &mut NodeCall) -> Result<()> {
        let (x, axes) =
            (call.input(0)?, Axes { axes: Some(&[self.axis]), keep_dims: self.keep_dims });
        if is_scalars_axis(&[self.axis], x.rank()) {
            return call.output(ctx.zeros(DType::Int64, &[])?);
        }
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

    fn plan(&self, _: &Context, plan: &mut NodePlan) -> Result<()> {
        if is_scalars_axis(&[self.axis], plan.shape(0)?.len()) {
            return plan.output(DType::Int64, &[]);
        }
        let shape = reduced_shape(plan.shape(0)?, &[self.axis], self.keep_dims)?;
        plan.scratch(reduce::most_scratch(plan.shape(0)?, &shape));
        plan.output(DType::Int64, &shape)
    }

    fn takes_view(&self, _: usize) -> bool {
        true
    }
}

/// The best few along an axis and their indices, always in order.
pub(super) struct TopK {
    pub axis: i64,
    pub largest: bool,
}

impl Operator for TopK {
    fn run(&self, ctx: &Context, call: &mut NodeCall) -> Result<()> {
        let outputs = order::top_k(ctx, call.input(0)?, call.int(1)?, self.axis, self.largest)?;
        outputs.into_iter().try_for_each(|output| call.output(output))
    }

    fn plan(&self, ctx: &Context, plan: &mut NodePlan) -> Result<()> {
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

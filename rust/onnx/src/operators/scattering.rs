//! Operators that write at the positions in a tensor.

use tensorscope_base::{DType, Element, Result, Scalar, ensure, with_element};
use tensorscope_core::{Context, Dims, Tensor};
use tensorscope_ops::movement;

use super::indexing::{Addressing, axis};
use crate::framework::{Definition, Inputs, NodeCall, NodePlan, Operator, Spec, built};

pub(super) const DEFINITIONS: &[Definition] = &[
    Definition::new("Scatter", 9, 3..=3, scatter_elements),
    Definition::new("ScatterElements", 11, 3..=3, scatter_elements),
    Definition::new("ScatterND", 11, 3..=3, |spec| {
        scatter(spec, Addressing::Tuples { batch_axes: 0 })
    }),
];

/// Input 0, with the updates in input 2 at the indices in input 1. One thread does it all, so the
/// last of equal indices wins.
pub(super) struct Scatter {
    addressing: Addressing,
    reduction: ScatterReduction,
}

#[derive(Clone, Copy)]
enum ScatterReduction {
    /// Each update is combined with what is there.
    Pairwise(Combination),
    /// The element and all its updates count alike.
    Mean,
}

#[derive(Clone, Copy)]
enum Combination {
    Replace,
    Add,
    Multiply,
    Max,
    Min,
}

fn scatter_elements(spec: &mut Spec) -> Result<Box<dyn Operator>> {
    scatter(spec, Addressing::Elements { axis: axis(spec)? })
}

fn scatter(spec: &Spec, addressing: Addressing) -> Result<Box<dyn Operator>> {
    let reductions = [
        ("none", ScatterReduction::Pairwise(Combination::Replace)),
        ("add", ScatterReduction::Pairwise(Combination::Add)),
        ("mul", ScatterReduction::Pairwise(Combination::Multiply)),
        ("max", ScatterReduction::Pairwise(Combination::Max)),
        ("min", ScatterReduction::Pairwise(Combination::Min)),
        ("mean", ScatterReduction::Mean),
    ];
    built(Scatter { addressing, reduction: spec.choice("reduction", &reductions)? })
}

impl Combination {
    /// Integers wrap, and NaN wins a comparison.
    fn apply<T: Element>(self, old: T, new: T) -> T {
        let is_nan = new.partial_cmp(&new).is_none();
        T::from_scalar(match (self, T::DTYPE.is_float()) {
            (Self::Replace, _) => return new,
            (Self::Max, _) => return if new > old || is_nan { new } else { old },
            (Self::Min, _) => return if new < old || is_nan { new } else { old },
            (Self::Add, true) => Scalar::Float(old.cast::<f64>() + new.cast::<f64>()),
            (Self::Add, false) => Scalar::Int(old.cast::<i64>().wrapping_add(new.cast())),
            (Self::Multiply, true) => Scalar::Float(old.cast::<f64>() * new.cast::<f64>()),
            (Self::Multiply, false) => Scalar::Int(old.cast::<i64>().wrapping_mul(new.cast())),
        })
    }
}

impl Scatter {
    /// `ScatterND` that adds.
    pub const ADD_BLOCKS: Self = Self {
        addressing: Addressing::Tuples { batch_axes: 0 },
        reduction: ScatterReduction::Pairwise(Combination::Add),
    };

    /// Calls `visit` in order with each update, and the place that it is for.
    fn each_update<T: Element>(
        &self,
        ctx: &Context,
        data: &[usize],
        call: &NodeCall,
        mut visit: impl FnMut(usize, T),
    ) -> Result<()> {
        let (indices, updates) = (call.input(1)?, call.input(2)?);
        let mut rest = &updates.data::<T>()[updates.offset()..];
        self.addressing.visit(&ctx.progress(), data, indices, |start, len| {
            let values = rest.split_off(..len).expect("there is an update for each element");
            (start..).zip(values).for_each(|(place, &value)| visit(place, value));
        })
    }

    fn update<T: Element>(
        &self,
        ctx: &Context,
        call: &NodeCall,
        result: &mut Tensor,
    ) -> Result<()> {
        let data = Dims::from(result.shape());
        let target = result.fresh::<T>();
        let ScatterReduction::Pairwise(combination) = self.reduction else {
            return self.average(ctx, &data, call, target);
        };
        self.each_update(ctx, &data, call, |place, new| {
            target[place] = combination.apply(target[place], new);
        })
    }

    fn average<T: Element>(
        &self,
        ctx: &Context,
        data: &[usize],
        call: &NodeCall,
        target: &mut [T],
    ) -> Result<()> {
        ensure!(T::DTYPE != DType::Bool, "bool has no mean");
        let (mut tallies, progress) = (ctx.scratch::<RunningMean>(target.len())?, ctx.progress());
        for (tally, &old) in tallies.iter_mut().zip(&*target) {
            progress.advance(1)?;
            *tally = RunningMean::default().with(old);
        }
        self.each_update(ctx, data, call, |place, new: T| {
            tallies[place] = tallies[place].with(new)
        })?;
        for (tally, element) in tallies.iter().zip(target) {
            progress.advance(1)?;
            *element = tally.mean();
        }
        Ok(())
    }
}

/// The terms of a mean so far. Integers are summed exactly.
#[derive(Clone, Copy, Default)]
#[repr(C)]
struct RunningMean {
    integers: i128,
    floats: f64,
    count: u64,
}

// SAFETY: its fields are numbers, for which any bits are valid, and it has no padding.
unsafe impl bytemuck::Zeroable for RunningMean {}
// SAFETY: the fields take 16, 8 and 8 bytes, so none is padding, and any bits are valid.
unsafe impl bytemuck::Pod for RunningMean {}

impl RunningMean {
    fn with<T: Element>(mut self, term: T) -> Self {
        match term.to_scalar().as_integer() {
            Some(integer) => self.integers += integer,
            None => self.floats += term.cast::<f64>(),
        }
        Self { count: self.count + 1, ..self }
    }

    /// That of integers is rounded down.
    fn mean<T: Element>(&self) -> T {
        T::from_scalar(match T::DTYPE.is_float() {
            true => Scalar::Float(self.floats / self.count as f64),
            false => Scalar::Int(self.integers.div_euclid(self.count.into()) as i64),
        })
    }
}

impl Operator for Scatter {
    fn run(&self, ctx: &Context, call: &mut NodeCall) -> Result<()> {
        let (dtype, shape, updates) =
            (call.dtype(0)?, self.addressing.shape(call)?, call.input(2)?);
        let fits = updates.dtype() == dtype && *updates.shape() == *shape;
        ensure!(fits, "the updates must be {dtype}{shape:?}, not {updates}");
        let mut result = call.reuse(0).map_or_else(|| movement::copy(ctx, call.input(0)?), Ok)?;
        if !shape.contains(&0) {
            with_element!(dtype, T => self.update::<T>(ctx, call, &mut result))?;
        }
        call.output(result)
    }

    fn plan(&self, _: &Context, plan: &mut NodePlan) -> Result<()> {
        if matches!(self.reduction, ScatterReduction::Mean) && plan.layout(2)?.size() > 0 {
            plan.scratch(plan.layout(0)?.size().saturating_mul(size_of::<RunningMean>()));
        }
        plan.reuse(0)
    }
}

//! Operators that give their input another layout, and share its elements.

use tensorscope_base::{Result, bail, ensure, error};
use tensorscope_core::{Context, Dims, Layout, shape};
use tensorscope_ops::views;

use crate::framework::{Definition, Inputs, Ints, NodeCall, NodePlan, Operator, Spec, built};

pub(super) const DEFINITIONS: &[Definition] = &[
    Definition::new("Identity", 1, 1..=1, |_| built(Identity)).takes_anything(),
    Definition::new("Transpose", 1, 1..=1, |spec| built(Transpose { perm: spec.ints("perm")? })),
    Definition::new("Expand", 8, 2..=2, |_| built(Expand)),
    Definition::new("Slice", 1, 1..=5, slice),
    Definition::new("Reshape", 5, 2..=2, |spec| {
        built(Reshape::To { allow_zero: spec.flag("allowzero", false)? })
    }),
    Definition::new("Flatten", 1, 1..=1, |spec| {
        built(Reshape::Flatten { axis: spec.int("axis")?.unwrap_or(1) })
    }),
    Definition::new("Squeeze", 1, 1..=2, |spec| {
        spec.attribute_as_input("axes", 1)?;
        built(Reshape::Squeeze)
    }),
    Definition::new("Unsqueeze", 1, 1..=2, |spec| {
        spec.attribute_as_input("axes", 1)?;
        ensure!(spec.has_input(1), "it has no axes");
        built(Reshape::Unsqueeze)
    }),
];

/// An operator whose one output is always a view of its first input.
trait View: Send + Sync + 'static {
    fn layout(&self, inputs: &dyn Inputs) -> Result<Layout>;
}

macro_rules! view_operators {
    ($($view:ty),*) => {$(
        impl Operator for $view {
            fn run(&self, _: &Context, call: &mut NodeCall) -> Result<()> {
                call.output(call.input(0)?.with_layout(self.layout(call)?)?)
            }

            fn plan(&self, _: &Context, plan: &mut NodePlan) -> Result<()> {
                plan.view(0, self.layout(plan)?)
            }

            fn takes_view(&self, _: usize) -> bool {
                true
            }
        }
    )*};
}
view_operators!(Transpose, Expand, Slice);

/// Its input.
pub struct Identity;

impl Operator for Identity {
    fn run(&self, _: &Context, call: &mut NodeCall) -> Result<()> {
        let value = call.take(0)?;
        call.output(value)
    }

    fn plan(&self, _: &Context, plan: &mut NodePlan) -> Result<()> {
        plan.pass(0)
    }

    fn takes_view(&self, _: usize) -> bool {
        true
    }
}

/// Its input with the axes in another order.
pub struct Transpose {
    /// The source of each axis. Without it, the axes are reversed.
    pub perm: Option<Ints>,
}

impl View for Transpose {
    fn layout(&self, inputs: &dyn Inputs) -> Result<Layout> {
        let layout = inputs.layout(0)?;
        let Some(perm) = &self.perm else {
            return Ok(Layout::from_axes(layout.axes().rev(), layout.offset));
        };
        let rank = layout.shape.len();
        ensure!(perm.len() == rank, "{perm:?} does not permute the axes of {:?}", layout.shape);
        Ok(layout.permuted(&shape::axes(perm, rank)?))
    }
}

/// Input 0, broadcast with the shape in input 1.
pub struct Expand;

impl View for Expand {
    fn layout(&self, inputs: &dyn Inputs) -> Result<Layout> {
        let (layout, other) = (inputs.layout(0)?, shape::from_signed(&inputs.ints(1)?)?);
        layout.broadcast_to(&shape::broadcast(&layout.shape, &other)?)
    }
}

/// A part of input 0. The other inputs are starts, ends, and optionally axes and steps.
pub struct Slice;

fn slice(spec: &mut Spec) -> Result<Box<dyn Operator>> {
    for (name, index) in [("starts", 1), ("ends", 2), ("axes", 3)] {
        spec.attribute_as_input(name, index)?;
    }
    ensure!(spec.has_input(1) && spec.has_input(2), "it lacks its starts or its ends");
    built(Slice)
}

const INT32_MAX: i64 = i32::MAX as i64;

impl View for Slice {
    fn layout(&self, inputs: &dyn Inputs) -> Result<Layout> {
        let (mut layout, starts, ends) =
            (inputs.layout(0)?.clone(), inputs.ints(1)?, inputs.ints(2)?);
        let count = starts.len();
        let axes = inputs.optional_ints(3)?.unwrap_or_else(|| (0..count as i64).collect());
        let steps = inputs.optional_ints(4)?.unwrap_or_else(|| Ints::from_elem(1, count));
        ensure!(
            [&ends, &axes, &steps].iter().all(|list| list.len() == count),
            "the starts {starts:?}, ends {ends:?}, axes {axes:?} and steps {steps:?} differ in length"
        );
        for (index, axis) in shape::axes(&axes, layout.shape.len())?.into_iter().enumerate() {
            let (len, step) = (layout.shape[axis] as i64, steps[index]);
            ensure!(step != 0, "a step cannot be zero");
            let place = |bound: i64| if bound < 0 { bound + len } else { bound };
            // Unlike Python, going backwards from before the axis starts at its first element.
            let (lowest, highest) = if step > 0 { (0, len) } else { (-1, len - 1) };
            let start = place(starts[index]).max(0).min(highest);
            let end = match ends[index] {
                // To ONNX Runtime these mean "all the way", in either direction.
                INT32_MAX | i64::MAX => {
                    if step > 0 {
                        highest
                    } else {
                        lowest
                    }
                }
                end => place(end).clamp(lowest, highest),
            };
            let distance = ((end - start) * step.signum()).max(0) as u64;
            let count = distance.div_ceil(step.unsigned_abs()) as usize;
            layout = layout.stepped(axis, start.max(0) as usize, count, step as isize);
        }
        Ok(layout)
    }
}

/// The elements of input 0 in the same order under another shape.
#[derive(Clone, Copy, PartialEq)]
pub enum Reshape {
    /// That in input 1, where -1 is whatever is left.
    To {
        /// Whether 0 is a length, and not the input's own length.
        allow_zero: bool,
    },
    /// A matrix.
    Flatten {
        /// The first axis that goes to the columns.
        axis: i64,
    },
    /// Without the axes in input 1, or without all of length 1.
    Squeeze,
    /// With new axes at the places in input 1.
    Unsqueeze,
}

impl Reshape {
    /// The shape of the output.
    pub fn shape(self, inputs: &dyn Inputs) -> Result<Dims> {
        let (old, rank) = (inputs.shape(0)?, inputs.shape(0)?.len());
        match self {
            Self::To { allow_zero } => resolve(old, &inputs.ints(1)?, allow_zero),
            Self::Flatten { axis } => {
                let axis = if axis == rank as i64 { rank } else { shape::axis(axis, rank)? };
                Ok([&old[..axis], &old[axis..]].iter().map(|it| it.iter().product()).collect())
            }
            Self::Squeeze => {
                let removed = match inputs.optional_ints(1)?.filter(|axes| !axes.is_empty()) {
                    Some(axes) => set_of_axes(&axes, rank)?,
                    None => (0..rank).filter(|&axis| old[axis] == 1).collect(),
                };
                if let Some(axis) = removed.iter().find(|&&axis| old[axis] != 1) {
                    bail!("axis {axis} of {old:?} does not have length 1");
                }
                Ok((0..rank).filter(|axis| !removed.contains(axis)).map(|it| old[it]).collect())
            }
            Self::Unsqueeze => {
                let axes = inputs.ints(1)?;
                let (rank, mut kept) = (rank + axes.len(), old.iter().copied());
                let added = shape::axes(&axes, rank)?;
                let len = |axis| if added.contains(&axis) { Some(1) } else { kept.next() };
                Ok((0..rank).filter_map(len).collect())
            }
        }
    }
}

/// The axes that a list names, in order. As in ONNX Runtime, it may name one more than once.
pub(super) fn set_of_axes(axes: &[i64], rank: usize) -> Result<Dims> {
    let mut set = axes.iter().map(|&axis| shape::axis(axis, rank)).collect::<Result<Dims>>()?;
    set.sort_unstable();
    set.dedup();
    Ok(set)
}

/// The shape that `Reshape`'s `lengths` give to the elements of `old`.
pub fn resolve(old: &[usize], lengths: &[i64], allow_zero: bool) -> Result<Dims> {
    let misfit = || error!("cannot reshape {old:?} to {lengths:?}");
    let unknown = lengths.iter().position(|&len| len == -1);
    let length = |(axis, &len): (usize, &i64)| match len {
        0 if !allow_zero => old.get(axis).copied(),
        _ if Some(axis) == unknown => Some(1),
        _ => usize::try_from(len).ok(),
    };
    let shape: Option<Dims> = lengths.iter().enumerate().map(length).collect();
    let mut shape = shape.ok_or_else(misfit)?;
    let known = shape.iter().try_fold(1usize, |size, &len| size.checked_mul(len));
    let size: usize = old.iter().product();
    match (unknown, known) {
        (None, Some(known)) if known == size => {}
        (Some(axis), Some(known @ 1..)) if size.is_multiple_of(known) => shape[axis] = size / known,
        _ => return Err(misfit()),
    }
    Ok(shape)
}

impl Operator for Reshape {
    fn run(&self, ctx: &Context, call: &mut NodeCall) -> Result<()> {
        call.output(views::reshape_to(ctx, call.input(0)?, &self.shape(call)?)?)
    }

    fn plan(&self, _: &Context, plan: &mut NodePlan) -> Result<()> {
        plan.reshaped(0, &self.shape(plan)?)
    }

    fn takes_view(&self, _: usize) -> bool {
        true
    }
}

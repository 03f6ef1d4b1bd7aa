//! Operators that join, cut, repeat or pad their inputs.

use tensorscope_base::{DType, Result, Scalar, ensure, error};
use tensorscope_core::{Context, Layout, shape};
use tensorscope_ops::padding::{self, PadMode};
use tensorscope_ops::spatial::{axis_order, has_channels_last, result_layout};
use tensorscope_ops::{creation, repeating};

pub use super::joining::Concat;
use crate::framework::{Definition, Inputs, Ints, NodeCall, NodePlan, Operator, Spec, built};
use crate::program::tensor_bytes;

pub(super) const DEFINITIONS: &[Definition] = &[
    Definition::new("Concat", 4, 1..=usize::MAX, |spec| {
        built(Concat { axis: spec.int("axis")?.ok_or_else(|| spec.lacks("axis"))? })
    }),
    Definition::new("Split", 2, 1..=2, split).outputs(usize::MAX),
    Definition::new("Pad", 2, 1..=4, pad),
    Definition::new("Tile", 6, 2..=2, |_| built(TileOperator)),
    Definition::new("Trilu", 14, 1..=2, |spec| built(Trilu { upper: spec.flag("upper", true)? })),
];

/// Views of consecutive parts of input 0, whose lengths are in input 1 or else as equal as can be.
pub struct SplitOperator {
    /// The axis that is cut.
    pub axis: i64,
    /// The number of parts.
    pub count: usize,
    /// Whether equal parts may end with a shorter one.
    may_be_uneven: bool,
}

fn split(spec: &mut Spec) -> Result<Box<dyn Operator>> {
    spec.attribute_as_input("split", 1)?;
    let (count, stated) = (spec.output_count(), spec.int("num_outputs")?);
    if let Some(stated) = stated {
        ensure!(stated == count as i64, "it has {count} outputs, but num_outputs is {stated}");
    }
    built(SplitOperator {
        axis: spec.int("axis")?.unwrap_or(0),
        count,
        may_be_uneven: stated.is_some(),
    })
}

impl SplitOperator {
    /// The layout of a part, which begins at `start` and moves that on.
    fn part(&self, inputs: &dyn Inputs, index: usize, start: &mut usize) -> Result<Layout> {
        let (layout, count) = (inputs.layout(0)?, self.count);
        let axis = shape::axis(self.axis, layout.shape.len())?;
        let (total, left) = (layout.shape[axis], layout.shape[axis] - *start);
        let misfit =
            || error!("axis {axis} of {:?} does not split into these {count} parts", layout.shape);
        let len = match inputs.optional(1)?.filter(|lengths| lengths.size() > 0) {
            Some(lengths) if lengths.dtype() == DType::Int64 && lengths.size() == count => {
                lengths.data::<i64>()[lengths.layout().offsets_from(index).next().unwrap_or(0)]
                    as usize
            }
            None if self.may_be_uneven || total.is_multiple_of(count) => {
                total.div_ceil(count).min(left)
            }
            _ => return Err(misfit()),
        };
        if len > left || (index + 1 == count && len < left) {
            return Err(misfit());
        }
        *start += len;
        Ok(layout.clone().stepped(axis, *start - len, len, 1))
    }
}

impl Operator for SplitOperator {
    fn run(&self, _: &Context, call: &mut NodeCall) -> Result<()> {
        let start = &mut 0;
        (0..self.count).try_for_each(|index| {
            call.output(call.input(0)?.with_layout(self.part(call, index, start)?)?)
        })
    }

    fn plan(&self, _: &Context, plan: &mut NodePlan) -> Result<()> {
        let start = &mut 0;
        (0..self.count).try_for_each(|index| plan.view(0, self.part(plan, index, start)?))
    }

    fn takes_view(&self, _: usize) -> bool {
        true
    }
}

/// Input 0 with margins. The other inputs are their widths, and optionally a value and the axes.
pub struct Pad {
    /// Where the margins come from. A constant's value is that of input 2, if there is one.
    pub mode: PadMode,
}

fn pad(spec: &mut Spec) -> Result<Box<dyn Operator>> {
    spec.attribute_as_input("pads", 1)?;
    spec.attribute_as_input("value", 2)?;
    ensure!(spec.has_input(1), "it has no pads");
    let modes = [
        ("constant", PadMode::Constant(Scalar::Bool(false))),
        ("reflect", PadMode::Reflect),
        ("edge", PadMode::Edge),
        ("wrap", PadMode::Wrap),
    ];
    built(Pad { mode: spec.choice("mode", &modes)? })
}

/// What is left of an input once negative widths are cut off, and the margins to add to that.
struct Margins {
    kept: Layout,
    before: Ints,
    after: Ints,
}

impl Margins {
    fn new(inputs: &dyn Inputs) -> Result<Self> {
        let (mut kept, pads) = (inputs.layout(0)?.clone(), inputs.ints(1)?);
        let rank = kept.shape.len();
        let axes = match inputs.optional_ints(3)? {
            Some(axes) => shape::axes(&axes, rank)?,
            None => (0..rank).collect(),
        };
        ensure!(pads.len() == 2 * axes.len(), "the pads {pads:?} are not two for each of {axes:?}");
        let (mut before, mut after) = (Ints::from_elem(0, rank), Ints::from_elem(0, rank));
        for (index, &axis) in axes.iter().enumerate() {
            let [len, low, high] = [kept.shape[axis] as i64, pads[index], pads[axes.len() + index]];
            let total =
                len.checked_add(low).and_then(|it| it.checked_add(high)).filter(|it| *it >= 0);
            let total = total.ok_or_else(|| error!("the pads {pads:?} do not suit axis {axis}"))?;
            let start = low.saturating_neg().clamp(0, len);
            let count = (len + high.min(0) - start).max(0).min(total);
            before[axis] = low.clamp(0, total - count);
            after[axis] = total - count - before[axis];
            kept = kept.stepped(axis, start as usize, count as usize, 1);
        }
        Ok(Self { kept, before, after })
    }
}

impl Operator for Pad {
    fn run(&self, ctx: &Context, call: &mut NodeCall) -> Result<()> {
        let Margins { kept, before, after } = Margins::new(call)?;
        let mode = match self.mode {
            PadMode::Constant(_) if call.has(2) => PadMode::Constant(call.scalar(2)?),
            mode => mode,
        };
        // The result lies in memory as the input does.
        let order = axis_order(kept.shape.len(), has_channels_last(&kept));
        let x = call.input(0)?.with_layout(kept.permuted(&order))?;
        let [before, after] =
            [before, after].map(|it| order.iter().map(|&axis| it[axis]).collect::<Ints>());
        let (padded, mut shape) =
            (padding::pad(ctx, &x, &before, &after, mode)?, kept.shape.clone());
        order.iter().zip(padded.shape()).for_each(|(&axis, &len)| shape[axis] = len);
        call.output(padded.with_layout(result_layout(&kept, &shape))?)
    }

    fn plan(&self, _: &Context, plan: &mut NodePlan) -> Result<()> {
        let (dtype, Margins { kept, before, after }) = (plan.dtype(0)?, Margins::new(plan)?);
        // Other margins than a constant are gathered one by one, by positions that are held twice.
        let (mut shape, mut most) = (kept.shape.clone(), 0);
        for axis in axis_order(shape.len(), has_channels_last(&kept)) {
            let (len, width) = (shape[axis], before[axis].max(after[axis]) as usize);
            if width > 0 && !matches!(self.mode, PadMode::Constant(_)) {
                shape[axis] = width;
                let positions = tensor_bytes(width.saturating_mul(size_of::<i64>()));
                let margin = tensor_bytes(shape::byte_size(dtype, &shape)?);
                most = positions.saturating_mul(2).saturating_add(margin).max(most);
            }
            shape[axis] = len + (before[axis] + after[axis]) as usize;
        }
        plan.charge(most);
        shape::byte_size(dtype, &shape)?;
        plan.output_laid_out(dtype, result_layout(&kept, &shape))
    }

    fn takes_view(&self, _: usize) -> bool {
        true
    }
}

/// Input 0, repeated along each axis as often as input 1 says.
struct TileOperator;

impl TileOperator {
    fn repeats(inputs: &dyn Inputs) -> Result<Ints> {
        let (shape, repeats) = (inputs.shape(0)?, inputs.ints(1)?);
        ensure!(repeats.len() == shape.len(), "the repeats {repeats:?} do not suit {shape:?}");
        Ok(repeats)
    }
}

impl Operator for TileOperator {
    fn run(&self, ctx: &Context, call: &mut NodeCall) -> Result<()> {
        let (x, repeats) = (call.input(0)?, Self::repeats(call)?);
        call.output(if repeats.iter().all(|&it| it == 1) {
            x.clone()
        } else {
            repeating::tile(ctx, x, &repeats)?
        })
    }

    fn plan(&self, _: &Context, plan: &mut NodePlan) -> Result<()> {
        let mut shape = shape::from_signed(&Self::repeats(plan)?)?;
        if shape.iter().all(|&it| it == 1) {
            return plan.view(0, plan.layout(0)?.clone());
        }
        shape.iter_mut().zip(plan.shape(0)?).for_each(|(it, &len)| *it = it.saturating_mul(len));
        plan.output(plan.dtype(0)?, &shape)
    }

    fn takes_view(&self, _: usize) -> bool {
        true
    }
}

/// One triangle of each matrix in input 0, from the diagonal in input 1.
struct Trilu {
    upper: bool,
}

impl Operator for Trilu {
    fn run(&self, ctx: &Context, call: &mut NodeCall) -> Result<()> {
        let (x, diagonal) = (call.input(0)?, if call.has(1) { call.int(1)? } else { 0 });
        ensure!(x.rank() >= 2, "{x} is not a matrix");
        call.output(creation::triangle(ctx, x, diagonal, self.upper)?)
    }

    fn plan(&self, _: &Context, plan: &mut NodePlan) -> Result<()> {
        plan.output_like(0)
    }

    fn takes_view(&self, _: usize) -> bool {
        true
    }
}

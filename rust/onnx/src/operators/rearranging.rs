//! Operators that move elements by a fixed rule, or read their bits anew.

use tensorscope_base::{DType, Result, Scalar, bail, ensure};
use tensorscope_core::{Context, shape};
use tensorscope_ops::movement;
use tensorscope_ops::padding::PadMode;

use super::copying::Pad;
use super::elementwise::CHUNK;
use crate::elements::checked_elements;
use crate::framework::{
    Composite, Definition, Inputs, Ints, NodeCall, NodePlan, Operator, Spec, Steps, built, composed,
};

pub(super) const DEFINITIONS: &[Definition] = &[
    Definition::new("DepthToSpace", 1, 1..=1, |spec| {
        composed(DepthToSpace(PixelSquares::new(spec)?))
    }),
    Definition::new("SpaceToDepth", 1, 1..=1, |spec| {
        composed(SpaceToDepth(PixelSquares::new(spec)?))
    }),
    Definition::new("CenterCropPad", 18, 2..=2, |spec| {
        composed(CenterCropPad { axes: spec.ints("axes")? })
    }),
    Definition::new("ReverseSequence", 10, 2..=2, |spec| {
        match [spec.int("time_axis")?.unwrap_or(0), spec.int("batch_axis")?.unwrap_or(1)] {
            [0, 1] => composed(ReverseSequence { time_axis: 0 }),
            [1, 0] => composed(ReverseSequence { time_axis: 1 }),
            axes => bail!("its time and batch axes must be the first two, not {axes:?}"),
        }
    }),
    Definition::new("BitCast", 26, 1..=1, |spec| {
        built(BitCast(spec.dtype("to")?.ok_or_else(|| spec.lacks("to"))?))
    }),
];

/// How squares of pixels are stored as channels.
#[derive(Clone, Copy)]
struct PixelSquares {
    side: usize,
    /// Whether the pixels of one channel's square are adjacent channels.
    is_by_channel: bool,
}

impl PixelSquares {
    fn new(spec: &Spec) -> Result<Self> {
        let is_by_channel = spec.choice("mode", &[("DCR", false), ("CRD", true)])?;
        Ok(Self { side: spec.positive("blocksize", None)?, is_by_channel })
    }
}

fn image_shape(shape: &[usize]) -> Result<[usize; 4]> {
    let Ok(lengths) = shape.try_into() else { bail!("it needs 4 axes, not shape {shape:?}") };
    Ok(lengths)
}

struct DepthToSpace(PixelSquares);

impl Composite for DepthToSpace {
    fn compose(&self, steps: &Steps) -> Result<()> {
        let (x, PixelSquares { side, is_by_channel }) = (steps.take(0)?, self.0);
        let ([batch, depth, height, width], area) =
            (image_shape(&x.shape())?, side.saturating_mul(side));
        ensure!(depth.is_multiple_of(area), "{depth} channels do not make squares of side {side}");
        let channels = depth / area;
        let pixels = if is_by_channel {
            x.reshape(&[batch, channels, side, side, height, width])?.permute(&[0, 1, 4, 2, 5, 3])
        } else {
            x.reshape(&[batch, side, side, channels, height, width])?.permute(&[0, 3, 4, 1, 5, 2])
        };
        steps.output(0, pixels?.reshape(&[batch, channels, height * side, width * side])?)
    }
}

struct SpaceToDepth(PixelSquares);

impl Composite for SpaceToDepth {
    fn compose(&self, steps: &Steps) -> Result<()> {
        let (x, PixelSquares { side, is_by_channel }) = (steps.take(0)?, self.0);
        let [batch, channels, height, width] = image_shape(&x.shape())?;
        let divides = height.is_multiple_of(side) && width.is_multiple_of(side);
        ensure!(divides, "{height} by {width} pixels do not make squares of side {side}");
        let (rows, columns) = (height / side, width / side);
        let order = if is_by_channel { [0, 1, 3, 5, 2, 4] } else { [0, 3, 5, 1, 2, 4] };
        let blocks = x.reshape(&[batch, channels, rows, side, columns, side])?.permute(&order)?;
        steps.output(0, blocks.reshape(&[batch, channels * side * side, rows, columns])?)
    }
}

/// Input 0, cut or padded evenly at both ends to the lengths in input 1.
struct CenterCropPad {
    axes: Option<Ints>,
}

impl Composite for CenterCropPad {
    fn compose(&self, steps: &Steps) -> Result<()> {
        let (x, lengths) = (steps.take(0)?, steps.input(1)?.read(|it| it.ints(0))?);
        let (shape, lengths) = (x.shape(), shape::from_signed(&lengths)?);
        let rank = shape.len();
        let axes = match &self.axes {
            Some(axes) => shape::axes(axes, rank)?,
            None => (0..rank).collect(),
        };
        ensure!(axes.len() == lengths.len(), "the lengths {lengths:?} do not suit axes {axes:?}");
        let mut margins = Ints::from_elem(0, 2 * rank);
        for (&axis, &len) in axes.iter().zip(&lengths) {
            let growth = len as i64 - shape[axis] as i64;
            (margins[axis], margins[rank + axis]) = (growth / 2, growth - growth / 2);
        }
        let pad = Pad { mode: PadMode::Constant(Scalar::Bool(false)) };
        steps.output(0, steps.apply(&pad, [x, steps.ints(&margins)?])?)
    }
}

/// Input 0, with as many of each sequence's first steps reversed as input 1 says.
#[derive(Clone, Copy)]
struct ReverseSequence {
    /// It is 0 or 1, and the batch is along the other.
    time_axis: usize,
}

impl Composite for ReverseSequence {
    fn compose(&self, steps: &Steps) -> Result<()> {
        let (x, lengths) = (steps.take(0)?, steps.take(1)?);
        let (shape, given) = (x.shape(), lengths.shape());
        let fits = shape.len() >= 2 && *given == [shape[1 - self.time_axis]];
        ensure!(fits, "lengths of shape {given:?} do not suit sequences of shape {shape:?}");
        let sources = Sources { grid: [shape[0], shape[1]], time_axis: self.time_axis };
        let rows = x.reshape(&[shape[0] * shape[1], shape[2..].iter().product()])?;
        let reversed = rows.gather(0, lengths.cast(DType::Int64)?.then(&sources)?)?;
        steps.output(0, reversed.reshape(&shape)?)
    }
}

/// For each step of each sequence, the row-major number of the one that takes its place.
struct Sources {
    grid: [usize; 2],
    time_axis: usize,
}

impl Operator for Sources {
    fn run(&self, ctx: &Context, call: &mut NodeCall) -> Result<()> {
        let (lengths, longest) =
            (checked_elements::<i64>(call.input(0)?)?, self.grid[self.time_axis]);
        let mut sources = ctx.uninit(DType::Int64, &self.grid)?;
        ctx.try_for_each_chunk(sources.fresh::<i64>(), CHUNK, |start, chunk| {
            for (source, number) in chunk.iter_mut().zip(start..) {
                let mut place = [number / self.grid[1], number % self.grid[1]];
                let (time, len) = (place[self.time_axis], lengths[place[1 - self.time_axis]]);
                ensure!(len as usize <= longest, "a length of {len} is not from 0 to {longest}");
                place[self.time_axis] = (len as usize).checked_sub(time + 1).unwrap_or(time);
                *source = (place[0] * self.grid[1] + place[1]) as i64;
            }
            Ok(())
        })?;
        call.output(sources)
    }

    fn plan(&self, _: &Context, plan: &mut NodePlan) -> Result<()> {
        plan.output(DType::Int64, &self.grid)
    }
}

/// The same bits as another dtype of their width.
struct BitCast(DType);

impl BitCast {
    fn check(&self, from: DType) -> Result<()> {
        ensure!(from.size() == self.0.size(), "{from} and {} differ in width", self.0);
        Ok(())
    }
}

impl Operator for BitCast {
    fn run(&self, ctx: &Context, call: &mut NodeCall) -> Result<()> {
        self.check(call.dtype(0)?)?;
        call.output(movement::copy(ctx, &call.input(0)?.clone().reinterpret(self.0))?)
    }

    fn plan(&self, _: &Context, plan: &mut NodePlan) -> Result<()> {
        self.check(plan.dtype(0)?)?;
        plan.output(self.0, &plan.layout(0)?.shape.clone())
    }

    fn takes_view(&self, _: usize) -> bool {
        true
    }
}

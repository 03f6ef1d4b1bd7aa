//! Operators that put the contents of windows back into an image: `Col2Im` and `MaxUnpool`.

use std::ops::Range;

use smallvec::SmallVec;
use tensorscope_base::{DType, Result, Scalar, bail, ensure, error, with_width};
use tensorscope_core::{Context, Dims, Layout, shape};
use tensorscope_ops::creation;
use tensorscope_ops::elementwise::{BinaryOp, binary_in_place};

use super::WindowAttributes;
use super::placement::WindowPlacement;
use crate::elements::checked_elements;
use crate::framework::{
    Composite, Definition, Inputs, NodeCall, NodePlan, Operator, Steps, built, composed,
};

pub const DEFINITIONS: &[Definition] = &[
    Definition::new("Col2Im", 18, 3..=3, |spec| {
        composed(Col2Im(WindowAttributes::of_convolution(spec, false)?))
    }),
    Definition::new("MaxUnpool", 9, 2..=3, |spec| {
        built(MaxUnpool(WindowAttributes::of_convolution(spec, false)?))
    }),
];

/// Adds up the windows that are the columns of input 0. Input 1 has the lengths of the image, and
/// input 2 those of a window.
struct Col2Im(WindowAttributes);

impl Composite for Col2Im {
    fn compose(&self, steps: &Steps) -> Result<()> {
        let [image, taps] = [1, 2].map(|index| steps.input(index)?.read(|it| it.ints(0)));
        let (columns, image) = (steps.take(0)?, shape::from_signed(&image?)?);
        let overlap = OverlapAdd(self.0.place(&image, &taps?)?);
        let (dtype, shape, area) = (columns.dtype(), columns.shape(), overlap.area());
        let counts = overlap.0.iter().map(|it| it.windows);
        let windows = counts.clone().fold(1, usize::saturating_mul);
        let fits = shape.len() == 3 && shape[1].is_multiple_of(area) && shape[2] == windows;
        ensure!(fits, "shape {shape:?} does not suit {windows} windows of {area} elements");
        let split: Dims = [shape[0], shape[1] / area, area].into_iter().chain(counts).collect();
        let sums = columns.cast(dtype.widened())?.reshape(&split)?.then(&overlap)?;
        steps.output(0, sums.cast(dtype)?)
    }
}

/// Makes images from an input whose axes are the batch, the channels, the taps and the windows.
struct OverlapAdd(SmallVec<[WindowPlacement; 3]>);

impl OverlapAdd {
    /// The taps in a window.
    fn area(&self) -> usize {
        self.0.iter().map(|it| it.taps).fold(1, usize::saturating_mul)
    }

    fn shape(&self, input: &[usize]) -> Dims {
        input[..2].iter().copied().chain(self.0.iter().map(|it| it.len)).collect()
    }

    /// The parts of the input and of the images that one tap joins, unless it only meets padding.
    fn parts(&self, mut tap: usize, input: &Layout, images: &Layout) -> Option<[Layout; 2]> {
        let (mut source, mut target) = (input.clone().stepped(2, tap, 1, 1), images.clone());
        source.shape.remove(2);
        source.strides.remove(2);
        for (index, placement) in self.0.iter().enumerate().rev() {
            let (axis, first) = (index + 2, placement.position(0, tap % placement.taps));
            let below = |limit: i64| {
                ((limit - first).max(0) as usize).div_ceil(placement.stride).min(placement.windows)
            };
            let inside =
                Some(below(0)..below(placement.len as i64)).filter(|it| !Range::is_empty(it))?;
            let start = (first + (inside.start * placement.stride) as i64) as usize;
            let stride = if inside.len() > 1 { placement.stride as isize } else { 1 };
            source = source.stepped(axis, inside.start, inside.len(), 1);
            target = target.stepped(axis, start, inside.len(), stride);
            tap /= placement.taps;
        }
        Some([source, target])
    }
}

impl Operator for OverlapAdd {
    fn run(&self, ctx: &Context, call: &mut NodeCall) -> Result<()> {
        let x = call.input(0)?;
        let images = creation::full(ctx, Scalar::Bool(false), x.dtype(), &self.shape(x.shape()))?;
        for tap in 0..if x.size() == 0 { 0 } else { self.area() } {
            ctx.check_stop()?;
            if let Some([source, target]) = self.parts(tap, x.layout(), images.layout()) {
                let (source, target) = (x.with_layout(source)?, images.with_layout(target)?);
                binary_in_place(ctx, BinaryOp::Add, &target, &source)?;
            }
        }
        call.output(images)
    }

    fn plan(&self, _: &Context, plan: &mut NodePlan) -> Result<()> {
        plan.terms(self.area());
        plan.output(plan.dtype(0)?, &self.shape(plan.shape(0)?))
    }

    fn takes_view(&self, _: usize) -> bool {
        true
    }
}

/// Zeros, but for each element of input 0 at the flat index in input 1. Input 2 may give the shape.
struct MaxUnpool(WindowAttributes);

impl MaxUnpool {
    fn shape(&self, inputs: &dyn Inputs) -> Result<Dims> {
        let (pooled, taps) = (inputs.shape(0)?, &self.0.kernel_shape);
        let (dtype, indices) = (inputs.dtype(1)?, inputs.shape(1)?);
        let fits = dtype == DType::Int64 && indices == pooled;
        ensure!(fits, "its indices must be int64{pooled:?}, not {dtype}{indices:?}");
        ensure!(pooled.len() == taps.len() + 2, "a window of {taps:?} does not suit {pooled:?}");
        if let Some(given) = inputs.optional_ints(2)? {
            ensure!(given.len() == pooled.len(), "{pooled:?} cannot grow to {given:?}");
            return shape::from_signed(&given);
        }
        let mut shape = Dims::from_slice(pooled);
        for (axis, sliding) in self.0.sliding(taps.len())?.iter().enumerate() {
            let pad = |at: usize| i128::from(self.0.pads.get(at).copied().unwrap_or(0));
            let starts = (pooled[axis + 2] as i128 - 1) * i128::from(sliding.stride);
            let len = starts + i128::from(taps[axis]) - pad(axis) - pad(taps.len() + axis);
            shape[axis + 2] =
                len.try_into().map_err(|_| error!("axis {} would have length {len}", axis + 2))?;
        }
        Ok(shape)
    }
}

impl Operator for MaxUnpool {
    fn run(&self, ctx: &Context, call: &mut NodeCall) -> Result<()> {
        let (x, shape) = (call.input(0)?, self.shape(call)?);
        let mut result = creation::full(ctx, Scalar::Bool(false), x.dtype(), &shape)?;
        let indices = checked_elements::<i64>(call.input(1)?)?;
        with_width!(x.dtype(), T => {
            let (values, target) = (&x.data::<T>()[x.offset()..], result.fresh::<T>());
            for step in ctx.progress().steps(indices.len()) {
                for at in step? {
                    let index = indices[at];
                    let Some(place) = target.get_mut(index as usize) else {
                        bail!(Index, "index {index} is out of bounds for shape {shape:?}")
                    };
                    *place = values[at];
                }
            }
        });
        call.output(result)
    }

    fn plan(&self, _: &Context, plan: &mut NodePlan) -> Result<()> {
        plan.output(plan.dtype(0)?, &self.shape(plan)?)
    }
}

//! `GridSample`.

use tensorscope_base::{Element, Result, ensure};
use tensorscope_core::{Context, Dims, Tensor};

use super::{Images, MOST_AXES, SampleTaps, pixels};
use crate::elements::checked_elements;
use crate::framework::{Inputs, NodeCall, NodePlan, Operator, Spec};
use crate::operators::widening::{WidenedFloat, with_widened_float};

/// The pixels of input 0 at the points in input 1, whose coordinates run from -1 to 1 and begin
/// with that of the last axis.
pub struct GridSample {
    interpolation: GridInterpolation,
    outside: Outside,
    /// Whether -1 and 1 are the centres of the outermost pixels, and not their edges.
    aligns_corners: bool,
}

/// The discriminant is the number of taps along an axis.
#[derive(Clone, Copy)]
enum GridInterpolation {
    Nearest = 1,
    Linear = 2,
    Cubic = 4,
}

/// What lies beyond the edges of an image.
#[derive(Clone, Copy)]
enum Outside {
    Zeros,
    Border,
    Reflection,
}

impl GridSample {
    pub fn new(spec: &Spec) -> Result<Self> {
        let interpolations = [
            ("linear", GridInterpolation::Linear),
            ("nearest", GridInterpolation::Nearest),
            ("cubic", GridInterpolation::Cubic),
            // Their names before opset 20.
            ("bilinear", GridInterpolation::Linear),
            ("bicubic", GridInterpolation::Cubic),
        ];
        let outsides = [
            ("zeros", Outside::Zeros),
            ("border", Outside::Border),
            ("reflection", Outside::Reflection),
        ];
        Ok(Self {
            interpolation: spec.choice("mode", &interpolations)?,
            outside: spec.choice("padding_mode", &outsides)?,
            aligns_corners: spec.flag("align_corners", false)?,
        })
    }

    fn shape(inputs: &dyn Inputs) -> Result<Dims> {
        let (images, mut shape) = (inputs.shape(0)?, Dims::from_slice(inputs.shape(1)?));
        let (rank, last) = (images.len() - 2, images.len() - 1);
        let fits = shape.len() == images.len() && shape[0] == images[0] && shape[last] == rank;
        ensure!(
            fits,
            "a grid of shape {shape:?} does not suit {} images of {rank} axes",
            images[0]
        );
        shape[last] = images[last];
        Ok(shape)
    }

    fn terms(&self, rank: usize) -> usize {
        (self.interpolation as usize).pow(rank as u32)
    }

    /// The index that a position along an axis stands for.
    fn resolve(&self, position: i64, len: usize) -> Option<usize> {
        let last = len.checked_sub(1)? as i64;
        SampleTaps::inside(position, len).or_else(|| match self.outside {
            Outside::Zeros => None,
            Outside::Border => Some(position.clamp(0, last) as usize),
            Outside::Reflection => {
                let repeats_edge = i64::from(!self.aligns_corners);
                let period = (2 * (last + repeats_edge)).max(1);
                let phase = position.rem_euclid(period);
                Some(phase.min(period - repeats_edge - phase) as usize)
            }
        })
    }

    fn taps<T: WidenedFloat>(&self, coordinate: T, len: usize) -> SampleTaps {
        // The dtype's own rounding decides which pixel is the nearest.
        let [one, two, length] = [1.0, 2.0, len as f64].map(f64::cast::<T>);
        let position = match self.aligns_corners {
            true => (coordinate + one) / two * (length - one),
            false => ((coordinate + one) * length - one) / two,
        };
        // As in ONNX Runtime, what has no integer part stands for the first edge.
        let first_edge = if self.aligns_corners { 0.0 } else { -0.5 };
        let position = Some(position.cast::<f64>()).filter(|it| it.abs() < i64::MAX as f64);
        let position = position.unwrap_or(first_edge);
        let resolve = |at| self.resolve(at, len);
        match self.interpolation {
            GridInterpolation::Nearest => {
                SampleTaps::new(position.round_ties_even(), &[1.0], resolve)
            }
            GridInterpolation::Linear => SampleTaps::linear(position, resolve),
            GridInterpolation::Cubic => {
                let (below, past) = (position.floor(), position - position.floor());
                let weights = [past + 1.0, past, 1.0 - past, 2.0 - past].map(cubic_weight);
                SampleTaps::new(below - 1.0, &weights, resolve)
            }
        }
    }

    fn sample<T: WidenedFloat>(&self, ctx: &Context, inputs: &dyn Inputs) -> Result<Tensor> {
        let (x, shape) = (inputs.input(0)?, Self::shape(inputs)?);
        let (images, grid) = (Images::<T>::new(x)?, checked_elements::<T>(inputs.input(1)?)?);
        let rank = shape.len() - 2;
        let (lengths, points) = (&x.shape()[1..=rank], shape[1..=rank].iter().product::<usize>());
        pixels(ctx, &shape, self.terms(rank), &|number, pixel, progress| {
            let mut taps = [SampleTaps::default(); MOST_AXES];
            let coordinates = grid[number * rank..][..rank].iter().rev();
            for ((taps, &coordinate), &len) in taps.iter_mut().zip(coordinates).zip(lengths) {
                *taps = self.taps(coordinate, len);
            }
            images.add(pixel, images.start(number / points), &taps[..rank], 1.0, progress)
        })
    }
}

/// Keys's kernel, with the slope that the standard takes from PyTorch.
fn cubic_weight(distance: f64) -> f64 {
    const SLOPE: f64 = -0.75;
    if distance <= 1.0 {
        ((SLOPE + 2.0) * distance - (SLOPE + 3.0)) * distance * distance + 1.0
    } else {
        SLOPE * (distance - 1.0) * (distance - 2.0) * (distance - 2.0)
    }
}

impl Operator for GridSample {
    fn run(&self, ctx: &Context, call: &mut NodeCall) -> Result<()> {
        call.output(with_widened_float!(call.dtype(0)?, T => self.sample::<T>(ctx, call)?))
    }

    fn plan(&self, _: &Context, plan: &mut NodePlan) -> Result<()> {
        let shape = Self::shape(plan)?;
        plan.terms(self.terms(shape.len() - 2));
        plan.output(plan.dtype(0)?, &shape)
    }
}

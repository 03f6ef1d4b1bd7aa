//! `Resize`, and `Upsample`, which it replaced.

use smallvec::SmallVec;
use tensorscope_base::{DType, Element, Result, Scalar, bail, ensure, with_element};
use tensorscope_core::{Context, Dims, shape};
use tensorscope_ops::elementwise::{BinaryOp, binary_in_place};
use tensorscope_ops::movement;
use tensorscope_ops::spatial::{CoordinateMap, Filtering, Interpolation, Resampling, Rounding};

use super::plan_resampling;
use crate::framework::{Inputs, Ints, MAX_INTS, NodeCall, NodePlan, Operator, Spec};
use crate::program::tensor_bytes;

/// `coordinate_transformation_mode`.
#[derive(Clone, Copy, PartialEq)]
enum Coordinates {
    HalfPixel,
    HalfPixelSymmetric,
    PytorchHalfPixel,
    AlignCorners,
    Asymmetric,
    TfHalfPixel,
    Crop,
}

const COORDINATES: &[(&str, Coordinates)] = &[
    ("half_pixel", Coordinates::HalfPixel),
    ("half_pixel_symmetric", Coordinates::HalfPixelSymmetric),
    ("pytorch_half_pixel", Coordinates::PytorchHalfPixel),
    ("align_corners", Coordinates::AlignCorners),
    ("asymmetric", Coordinates::Asymmetric),
    ("tf_half_pixel_for_nn", Coordinates::TfHalfPixel),
    ("tf_crop_and_resize", Coordinates::Crop),
];

const ROUNDINGS: &[(&str, Rounding)] = &[
    ("round_prefer_floor", Rounding::HalfDown),
    ("round_prefer_ceil", Rounding::HalfUp),
    ("floor", Rounding::Down),
    ("ceil", Rounding::Up),
];

/// `keep_aspect_ratio_policy`.
#[derive(Clone, Copy, PartialEq)]
enum AspectRatioPolicy {
    Stretch,
    NotLarger,
    NotSmaller,
}

const POLICIES: &[(&str, AspectRatioPolicy)] = &[
    ("stretch", AspectRatioPolicy::Stretch),
    ("not_larger", AspectRatioPolicy::NotLarger),
    ("not_smaller", AspectRatioPolicy::NotSmaller),
];

/// The new length of an axis, and the ratio of the old to the new before any rounding.
type Target = (usize, [f64; 2]);

pub struct Resize {
    interpolation: Interpolation,
    coordinates: Coordinates,
    antialias: bool,
    policy: AspectRatioPolicy,
    axes: Option<Ints>,
    /// Whether it is from before opset 11, when the scales were input 1.
    is_original: bool,
}

impl Resize {
    pub fn new(spec: &mut Spec) -> Result<Self> {
        Self::read(spec, spec.opset() == 10)
    }

    pub fn upsample(spec: &mut Spec) -> Result<Self> {
        spec.attribute_as_input("scales", 1)?;
        Self::read(spec, true)
    }

    fn read(spec: &mut Spec, is_original: bool) -> Result<Self> {
        let (rounding, coordinates) = match is_original {
            true => (Rounding::UpIfShrinking, Coordinates::Asymmetric),
            false => (
                spec.choice("nearest_mode", ROUNDINGS)?,
                spec.choice("coordinate_transformation_mode", COORDINATES)?,
            ),
        };
        let slope = spec.float("cubic_coeff_a")?.unwrap_or(-0.75).into();
        let modes = [
            ("nearest", Filtering::Nearest(rounding)),
            ("linear", Filtering::Linear),
            ("cubic", Filtering::Cubic(slope)),
        ];
        let extrapolation = spec.float("extrapolation_value")?.unwrap_or(0.0).into();
        let interpolation = Interpolation {
            filtering: spec.choice("mode", &modes)?,
            excludes_outside: spec.flag("exclude_outside", false)?,
            extrapolation: (coordinates == Coordinates::Crop).then_some(extrapolation),
        };
        let antialias = spec.flag("antialias", false)? && interpolation.filtering != modes[0].1;
        let policy = spec.choice("keep_aspect_ratio_policy", POLICIES)?;
        Ok(Self {
            interpolation,
            coordinates,
            antialias,
            policy,
            axes: spec.ints("axes")?,
            is_original,
        })
    }

    /// The dtype of the weighted sums. ONNX Runtime drops the fractions of integers, unless it
    /// antialiases, whereas a [`Resampling`] would round them.
    fn working_dtype(&self, input: DType) -> DType {
        let truncates = self.interpolation.filtering == Filtering::Linear && !self.antialias;
        match (truncates && input.is_integer(), input.size()) {
            (false, _) => input,
            (true, 1) => DType::Float32,
            (true, _) => DType::Float64,
        }
    }

    fn check(&self, inputs: &dyn Inputs) -> Result<Resampling> {
        let shape = inputs.shape(0)?;
        let axes = self
            .axes
            .as_ref()
            .map_or(Ok((0..shape.len()).collect()), |axes| shape::axes(axes, shape.len()))?;
        let targets = self.targets(inputs, &axes.iter().map(|&axis| shape[axis]).collect())?;
        let roi = if self.coordinates == Coordinates::Crop {
            floats(inputs, 1)?
        } else {
            SmallVec::new()
        };
        let is_valid = roi.is_empty()
            || (roi.len() == 2 * axes.len() && roi.iter().all(|end| end.is_finite()));
        ensure!(is_valid, "its roi must be {} finite numbers, not {roi:?}", 2 * axes.len());
        // ONNX Runtime and PyTorch copy an input whose shape stays, whatever the scales are. When
        // they antialias, they do so axis by axis.
        let keeps_shape = axes.iter().zip(&targets).all(|(&axis, target)| target.0 == shape[axis]);
        self.interpolation.plan(self.working_dtype(inputs.dtype(0)?), shape, |axis| {
            let index = axes.iter().position(|&it| it == axis)?;
            let region =
                if roi.is_empty() { [0.0, 1.0] } else { [roi[index], roi[axes.len() + index]] };
            let (length, step) = targets[index];
            let is_copied = keeps_shape || (self.antialias && length == shape[axis]);
            let changes = (step[0] != step[1] && !is_copied) || region != [0.0, 1.0];
            changes.then(|| self.mapping(shape[axis] as f64, (length, step), region))
        })
    }

    fn targets(&self, inputs: &dyn Inputs, lengths: &Dims) -> Result<SmallVec<[Target; 5]>> {
        let scales = floats(inputs, if self.is_original { 1 } else { 2 })?;
        let has_sizes = inputs.has(3) && inputs.layout(3)?.size() > 0;
        let sizes = if has_sizes { shape::from_signed(&inputs.ints(3)?)? } else { Dims::new() };
        let count = lengths.len();
        if scales.len() == count && sizes.is_empty() {
            let is_valid = scales.iter().all(|&scale| scale > 0.0 && scale.is_finite());
            ensure!(is_valid, "its scales must be positive and finite, not {scales:?}");
            // ONNX Runtime multiplies in float32, in which not every length exists.
            let scaled = |len: usize, scale: f64| {
                if scale == 1.0 { len } else { (len as f32 * scale as f32) as usize }
            };
            return Ok(lengths
                .iter()
                .zip(scales)
                .map(|(&len, scale)| (scaled(len, scale), [1.0, scale]))
                .collect());
        }
        if sizes.len() != count || !scales.is_empty() {
            bail!("it needs either {count} scales or {count} sizes, not {scales:?} and {sizes:?}");
        }
        let steps = lengths.iter().zip(&sizes).map(|(&len, &size)| [len as f64, size as f64]);
        let by_ratio = |a: &[f64; 2], b: &[f64; 2]| (a[0] / a[1]).total_cmp(&(b[0] / b[1]));
        let shared = match self.policy {
            AspectRatioPolicy::Stretch => None,
            AspectRatioPolicy::NotLarger => steps.clone().max_by(by_ratio),
            AspectRatioPolicy::NotSmaller => steps.clone().min_by(by_ratio),
        };
        Ok(match shared {
            Some(step) => lengths
                .iter()
                .map(|&len| ((len as f64 * step[1] / step[0] + 0.5) as usize, step))
                .collect(),
            None => sizes.iter().copied().zip(steps).collect(),
        })
    }

    fn mapping(&self, input: f64, (length, step): Target, [start, end]: [f64; 2]) -> CoordinateMap {
        let (unrounded, last) = (input * step[1] / step[0], input - 1.0);
        // ONNX Runtime divides by a `float32` scale, even one that it derives from sizes.
        let is_single = matches!(self.interpolation.filtering, Filtering::Nearest(_));
        let scale = if is_single { [1.0, f64::from((step[1] / step[0]) as f32)] } else { step };
        let centres = CoordinateMap { is_single, ..CoordinateMap::centres(length, scale) };
        let constant =
            |origin| CoordinateMap { origin, ..CoordinateMap::from_start(length, [0.0, 1.0]) };
        let mapping = match self.coordinates {
            Coordinates::PytorchHalfPixel | Coordinates::AlignCorners if length <= 1 => {
                constant(0.0)
            }
            Coordinates::Crop if length <= 1 => constant(0.5 * (start + end) * last),
            Coordinates::HalfPixel | Coordinates::PytorchHalfPixel => centres,
            Coordinates::HalfPixelSymmetric => CoordinateMap {
                origin: 0.5 * input * (1.0 - length as f64 / unrounded) - 0.5,
                ..centres
            },
            Coordinates::TfHalfPixel => CoordinateMap { origin: 0.0, ..centres },
            Coordinates::Asymmetric => CoordinateMap { shift: 0.0, origin: 0.0, ..centres },
            Coordinates::AlignCorners => {
                CoordinateMap::from_start(length, [last, length as f64 - 1.0])
            }
            Coordinates::Crop => {
                let step = [(end - start) * last, length as f64 - 1.0];
                CoordinateMap { origin: start * last, ..CoordinateMap::from_start(length, step) }
            }
        };
        match self.antialias {
            true => CoordinateMap { stretch: (step[0] / step[1]).max(1.0), ..mapping },
            false => mapping,
        }
    }
}

/// The elements of a short input. One that is left out has none.
fn floats(inputs: &dyn Inputs, index: usize) -> Result<SmallVec<[f64; 8]>> {
    if !inputs.has(index) || inputs.layout(index)?.size() == 0 {
        return Ok(SmallVec::new());
    }
    let input = inputs.input(index)?;
    ensure!(input.size() <= MAX_INTS, "input {index} is too long: {input}");
    Ok(with_element!(input.dtype(), T => {
        input.layout().offsets().map(|at| input.data::<T>()[at].cast::<f64>()).collect()
    }))
}

impl Operator for Resize {
    fn run(&self, ctx: &Context, call: &mut NodeCall) -> Result<()> {
        let (x, resampling) = (call.input(0)?, self.check(call)?);
        let working = self.working_dtype(x.dtype());
        if working == x.dtype() {
            return call.output(resampling.run(ctx, x)?);
        }
        let floats = movement::astype(ctx, x, working)?;
        let sums = resampling.run(ctx, &floats)?;
        // A sum that is whole but for rounding, as in a flat region, must not lose a step.
        let margin = if working == DType::Float32 { 1e-6 } else { 1e-15 };
        binary_in_place(ctx, BinaryOp::Multiply, &sums, Scalar::Float(1.0 + margin))?;
        call.output(movement::astype(ctx, &sums, x.dtype())?)
    }

    fn plan(&self, ctx: &Context, plan: &mut NodePlan) -> Result<()> {
        let (dtype, resampling) = (plan.dtype(0)?, self.check(plan)?);
        let working = self.working_dtype(dtype);
        if working == dtype {
            return plan_resampling(ctx, plan, &resampling);
        }
        plan.terms(resampling.terms());
        plan.temporary(working, &Dims::from_slice(plan.shape(0)?))?;
        plan.temporary(working, resampling.shape())?;
        // The scratch is gone by the time that the output exists.
        let output = tensor_bytes(shape::byte_size(dtype, resampling.shape())?);
        plan.charge(resampling.scratch_bytes(ctx.pool().threads()).saturating_sub(output));
        plan.output(dtype, resampling.shape())
    }

    fn takes_view(&self, _: usize) -> bool {
        true
    }
}

//! Where a resized axis samples its input, and with what weights.

use tensorscope_base::{DType, Element, Progress, Result, ensure};
use tensorscope_kernels::spatial::line::{CombineTaps, InputSpan, LineFloat};

use super::resample::{ResampledAxis, Resampling};

/// A position this close to halfway counts as halfway, as it does in ONNX Runtime.
const TIE: f64 = 1e-6;

/// Which neighbour a position between two inputs takes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Rounding {
    /// The nearer, or else the lower.
    HalfDown,
    /// The nearer, or else the higher.
    HalfUp,
    /// The lower.
    Down,
    /// The higher.
    Up,
    /// The higher along an axis that shrinks, and otherwise the lower.
    UpIfShrinking,
}

/// The function that weighs the inputs around a position.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Filtering {
    /// One input, unchanged.
    Nearest(Rounding),
    /// A triangle.
    Linear,
    /// Keys' cubic, with this slope at distance 1.
    Cubic(f64),
}

/// Output `i` of an axis samples the input at `(i + shift) * step[0] / step[1] + origin`. A step
/// that is a ratio of integers thus lands on whole positions exactly.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct CoordinateMap {
    /// The length of the output.
    pub length: usize,
    /// What is added to the output's index.
    pub shift: f64,
    /// The numerator and denominator of the distance between samples.
    pub step: [f64; 2],
    /// What is added to the position.
    pub origin: f64,
    /// By how much the filter is widened, so that shrinking does not alias. It is at least 1.
    pub stretch: f64,
    /// Whether positions are computed in `float32`. ONNX Runtime and PyTorch do so, and that
    /// decides which input is the nearest.
    pub is_single: bool,
}

impl CoordinateMap {
    /// Outputs and inputs are cells, whose centres lie half a step from their edges.
    pub fn centres(length: usize, step: [f64; 2]) -> Self {
        Self { shift: 0.5, origin: -0.5, ..Self::from_start(length, step) }
    }

    /// The first output lies on the first input.
    pub fn from_start(length: usize, step: [f64; 2]) -> Self {
        Self { length, shift: 0.0, step, origin: 0.0, stretch: 1.0, is_single: false }
    }

    fn position(&self, index: usize) -> f64 {
        let round = |value: f64| if self.is_single { f64::from(value as f32) } else { value };
        let scaled = round(round(index as f64 + self.shift) * self.step[0]) / self.step[1];
        round(round(scaled) + self.origin)
    }
}

/// How values are interpolated, on every axis.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Interpolation {
    /// The weights.
    pub filtering: Filtering,
    /// Whether taps beyond the ends are left out. Otherwise they repeat the end.
    pub excludes_outside: bool,
    /// The value of an output whose position lies beyond the ends, if it is not interpolated.
    pub extrapolation: Option<f64>,
}

/// PyTorch's ways to resize.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ResizeMode {
    /// `nearest`.
    Nearest,
    /// `nearest-exact`.
    NearestExact,
    /// `linear`, `bilinear` and `trilinear`.
    Linear,
    /// `bicubic`.
    Cubic,
}

impl Interpolation {
    /// Plans to resize an input, with a mapping for each axis that changes.
    pub fn plan(
        self,
        dtype: DType,
        input: &[usize],
        mapping: impl Fn(usize) -> Option<CoordinateMap>,
    ) -> Result<Resampling> {
        let is_nearest = matches!(self.filtering, Filtering::Nearest(_));
        ensure!(is_nearest || dtype != DType::Bool, "bool cannot be interpolated");
        let line = |(axis, &input): (usize, &usize)| match mapping(axis) {
            Some(mapping) => {
                ResampledAxis::Sampled(Sampled { input, mapping, interpolation: self })
            }
            None => ResampledAxis::Kept(input),
        };
        let combine = (!is_nearest).then_some(CombineTaps::Weighted);
        Resampling::new(dtype, input.iter().enumerate().map(line), combine, self.extrapolation)
    }
}

impl ResizeMode {
    /// Every mode.
    pub const ALL: [Self; 4] = [Self::Nearest, Self::NearestExact, Self::Linear, Self::Cubic];

    /// The name of the mode in Java.
    pub fn name(self) -> &'static str {
        ["nearest", "nearestExact", "linear", "cubic"][self as usize]
    }

    /// Plans PyTorch's `interpolate`, which gives the last axes of an input these lengths.
    pub fn plan(
        self,
        dtype: DType,
        input: &[usize],
        lengths: &[usize],
        align_corners: bool,
        antialias: bool,
    ) -> Result<Resampling> {
        let filtering = match self {
            Self::Nearest | Self::NearestExact => Filtering::Nearest(Rounding::Down),
            Self::Linear => Filtering::Linear,
            // PyTorch follows Pillow when it antialiases, and OpenCV when it does not.
            Self::Cubic => Filtering::Cubic(if antialias { -0.5 } else { -0.75 }),
        };
        let is_nearest = matches!(filtering, Filtering::Nearest(_));
        ensure!(
            !is_nearest || !(align_corners || antialias),
            "the nearest modes can neither align corners nor antialias"
        );
        ensure!(
            (1..=input.len()).contains(&lengths.len()),
            "cannot resize the last {} axes of shape {input:?}",
            lengths.len()
        );
        ensure!(!lengths.contains(&0), "the new lengths must be positive, not {lengths:?}");
        let first = input.len() - lengths.len();
        let mapping = |axis: usize| {
            let length = lengths[axis.checked_sub(first)?];
            let (from, to) = (input[axis] as f64, length as f64);
            let step = match (is_nearest, align_corners) {
                (true, _) => [f64::from(from as f32 / to as f32), 1.0],
                (_, true) if length == 1 => [0.0, 1.0],
                (_, true) => [from - 1.0, to - 1.0],
                (_, false) => [from, to],
            };
            let (centres, from_start) =
                (CoordinateMap::centres(length, step), CoordinateMap::from_start(length, step));
            (length != input[axis]).then_some(match self {
                Self::Nearest => CoordinateMap { is_single: true, ..from_start },
                Self::NearestExact => CoordinateMap { origin: 0.0, is_single: true, ..centres },
                _ if antialias => {
                    CoordinateMap { stretch: (step[0] / step[1]).max(1.0), ..centres }
                }
                _ if align_corners => from_start,
                _ => centres,
            })
        };
        Interpolation { filtering, excludes_outside: antialias, extrapolation: None }
            .plan(dtype, input, mapping)
    }
}

/// One axis of a resize.
#[derive(Clone, Copy, Debug)]
pub(super) struct Sampled {
    pub input: usize,
    pub mapping: CoordinateMap,
    interpolation: Interpolation,
}

impl Sampled {
    /// Whether each output is the input of its index.
    pub fn is_identity(&self) -> bool {
        let CoordinateMap { length, stretch, .. } = self.mapping;
        let is_fixed = |index: usize| self.mapping.position(index) == index as f64;
        length == self.input && stretch == 1.0 && is_fixed(0) && is_fixed(length.saturating_sub(1))
    }

    /// How far from its position an output reads.
    fn radius(&self) -> f64 {
        match self.interpolation.filtering {
            Filtering::Nearest(_) => 0.0,
            Filtering::Linear => self.mapping.stretch,
            Filtering::Cubic(_) => 2.0 * self.mapping.stretch,
        }
    }

    /// The most inputs that an output has.
    pub fn width(&self) -> usize {
        ((2.0 * self.radius()) as usize).saturating_add(1).min(self.input)
    }

    /// The inputs of an output. Their weights go to `weights`, which has room for the width.
    pub fn reach<T: LineFloat>(
        &self,
        index: usize,
        weights: &mut [T],
        progress: &Progress,
    ) -> Result<InputSpan> {
        let (position, last) = (self.mapping.position(index), self.input - 1);
        let Interpolation { filtering, excludes_outside, extrapolation } = self.interpolation;
        // A negative float becomes zero.
        let clamp = |position: f64| (position as usize).min(last);
        if extrapolation.is_some() && !(0.0..=last as f64).contains(&position) {
            return Ok(InputSpan { first: 0, count: 0, divisor: 1.0 });
        }
        if let Filtering::Nearest(rounding) = filtering {
            let nearest = match rounding {
                Rounding::HalfDown => (position - 0.5 - TIE).ceil(),
                Rounding::HalfUp => position + 0.5 + TIE,
                Rounding::Up => position.ceil(),
                Rounding::UpIfShrinking if self.mapping.step[0] > self.mapping.step[1] => {
                    position.ceil()
                }
                Rounding::Down | Rounding::UpIfShrinking => position,
            };
            return Ok(InputSpan { first: clamp(nearest), count: 1, divisor: 1.0 });
        }
        let [low, high] = [-1.0, 1.0].map(|side| position + side * self.radius());
        let taps = low.floor() as i64 + 1..high.ceil() as i64;
        let taps =
            if excludes_outside { taps.start.max(0)..taps.end.min(last as i64 + 1) } else { taps };
        let weight =
            |tap: i64| filtering.weight((tap as f64 - position).abs() / self.mapping.stretch);
        let (mut total, first, mut count) = (0.0, clamp(low.floor() + 1.0), 0);
        for tap in taps.clone() {
            progress.advance(1)?;
            total += weight(tap);
        }
        for step in progress.steps(weights.len()) {
            weights[step?].fill(T::default());
        }
        for tap in taps {
            progress.advance(1)?;
            // Only the rounding of a vast position could pass the last slot.
            let slot = (clamp(tap as f64) - first).min(weights.len() - 1);
            weights[slot] = weights[slot] + (weight(tap) / total).cast::<T>();
            count = slot + 1;
        }
        Ok(InputSpan { first, count, divisor: 1.0 })
    }
}

impl Filtering {
    /// The weight of an input within the radius.
    fn weight(self, distance: f64) -> f64 {
        match self {
            Self::Cubic(slope) if distance > 1.0 => {
                slope * (distance - 1.0) * (distance - 2.0).powi(2)
            }
            Self::Cubic(slope) => {
                ((slope + 2.0) * distance - slope - 3.0) * distance * distance + 1.0
            }
            _ => 1.0 - distance,
        }
    }
}

//! What goes with a transform: its frequencies, windows, and the spectra of overlapping frames.

use std::f64::consts::TAU;

use smallvec::SmallVec;
use tensorscope_base::{DType, Result, Scalar, ensure};
use tensorscope_core::{Context, Tensor, shape};

use super::{TransformKind, along};
use crate::creation::arange;
use crate::elementwise::BinaryOp::{Multiply, Subtract};
use crate::elementwise::{binary, binary_in_place};
use crate::linalg::matrix_transpose;
use crate::movement::{contiguous, converted};
use crate::padding::{PadMode, pad};
use crate::repeating::roll;
use crate::signal::sliding_window_view;

/// The frequency of each bin of a transform of `len` samples that are `spacing` apart.
pub fn frequencies(ctx: &Context, len: i64, spacing: f64, is_real: bool) -> Result<Tensor> {
    ensure!(len > 0, "the length must be positive, not {len}");
    ensure!(spacing != 0.0, "the spacing cannot be zero");
    let (ctx, count) = (&ctx.for_temporaries(), if is_real { len / 2 + 1 } else { len });
    let bins = arange(ctx, [0, count, 1].map(Scalar::Int), DType::Float64)?;
    if !is_real {
        let negative = bins.narrow(0, (len - len / 2) as usize, len as usize / 2)?;
        binary_in_place(ctx, Subtract, &negative, Scalar::Int(len))?;
    }
    binary_in_place(ctx, Multiply, &bins, Scalar::Float((len as f64 * spacing).recip()))?;
    Ok(bins)
}

/// Moves the zero frequency to the middle of some axes or all, or back from there.
pub fn shift(ctx: &Context, x: &Tensor, axes: Option<&[i32]>, is_inverse: bool) -> Result<Tensor> {
    let all: SmallVec<[i32; 4]> = (0..x.rank() as i32).collect();
    let axes = axes.unwrap_or(&all);
    shape::check_rank(axes.len())?;
    let half = |&axis: &i32| {
        let half = (x.shape()[shape::axis(axis.into(), x.rank())?] / 2) as i64;
        Ok(if is_inverse { -half } else { half })
    };
    roll(ctx, x, &axes.iter().map(half).collect::<Result<SmallVec<[_; 4]>>>()?, Some(axes))
}

/// The shape of a window. The discriminant is the ordinal of the Java enum.
#[derive(Clone, Copy, Debug)]
#[expect(missing_docs, reason = "the names are the usual ones")]
pub enum WindowShape {
    Hann,
    Hamming,
    Blackman,
    Bartlett,
    Rectangular,
}

impl WindowShape {
    /// Every one, in the order of the discriminants.
    pub const ALL: [Self; 5] =
        [Self::Hann, Self::Hamming, Self::Blackman, Self::Bartlett, Self::Rectangular];

    /// Its height at a share of its period.
    fn at(self, share: f64) -> f64 {
        let cos = |turns: f64| libm::cos(TAU * turns * share);
        match self {
            Self::Hann => 0.5 - 0.5 * cos(1.0),
            Self::Hamming => 0.54 - 0.46 * cos(1.0),
            Self::Blackman => 0.42 - 0.5 * cos(1.0) + 0.08 * cos(2.0),
            Self::Bartlett => 1.0 - (2.0 * share - 1.0).abs(),
            Self::Rectangular => 1.0,
        }
    }
}

/// One period of a window, in `float64`. A window of one sample is 1.
pub fn window(ctx: &Context, kind: WindowShape, len: i64) -> Result<Tensor> {
    let mut heights = ctx.uninit(DType::Float64, &shape::from_signed(&[len])?)?;
    ctx.for_each_chunk(heights.fresh::<f64>(), 1 << 14, |first, heights| {
        for (height, index) in heights.iter_mut().zip(first..) {
            *height = if len == 1 { 1.0 } else { kind.at(index as f64 / len as f64) };
        }
    })?;
    Ok(heights)
}

/// The spectra of frames along the last axis, as `[..., bins, frames]`. A real signal has only the
/// bins of `rfft`. If `is_centred`, it is first mirrored by half a frame at both ends.
pub fn stft(
    ctx: &Context,
    x: &Tensor,
    window: &Tensor,
    hop: i64,
    is_centred: bool,
) -> Result<Tensor> {
    ensure!(window.rank() == 1 && window.size() > 0, "the window, {window}, must be a vector");
    ensure!(hop > 0, "the hop must be positive, not {hop}");
    let (axis, len) = (shape::axis(-1, x.rank())?, window.size());
    let (margin, samples) = (if is_centred { len / 2 } else { 0 }, x.shape()[axis]);
    let needed = (len - 2 * margin).max(margin + 1);
    ensure!(samples >= needed, "frames of {len} need {needed} samples, but {x} has {samples}");
    let padded = if is_centred {
        let margins: SmallVec<[i64; 4]> =
            (0..x.rank()).map(|it| if it == axis { margin as i64 } else { 0 }).collect();
        &pad(ctx, x, &margins, &margins, PadMode::Reflect)?
    } else {
        x
    };
    let (dtype, direction) = match x.dtype().is_complex() {
        true => (x.dtype(), TransformKind::Forward),
        false => (x.dtype().to_complex().part(), TransformKind::RealForward),
    };
    let all = sliding_window_view(padded, &[len as i64], &[-1])?;
    let count = all.shape()[axis].div_ceil(hop as usize);
    let frames = all.with_layout(all.layout().clone().stepped(axis, 0, count, hop as isize))?;
    let frames = binary(ctx, Multiply, &frames, &converted(ctx, window, dtype)?)?;
    let spectra = along(ctx, &frames, axis + 1, direction, len, 1.0)?;
    drop(frames);
    contiguous(ctx, &matrix_transpose(&spectra)?, spectra.dtype())
}

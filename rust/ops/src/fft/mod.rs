//! Discrete Fourier transforms, with NumPy's lengths, axes, norms and dtypes.

mod rows;
mod spectra;

use smallvec::SmallVec;
use tensorscope_base::{Result, ensure};
use tensorscope_core::{Context, Tensor, shape};
pub use tensorscope_numerics::fourier::{FourierSpec, TransformKind};

pub use self::rows::{along, overhead};
pub use self::spectra::{WindowShape, frequencies, shift, stft, window};
use crate::complex::conjugate;
use crate::movement::{contiguous, copy};

/// Where the factor of one over the length goes. The discriminant is the ordinal of the Java enum.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FftNorm {
    /// On the inverse.
    Backward,
    /// Its root on both.
    Ortho,
    /// On the forward transform.
    Forward,
}

impl FftNorm {
    /// Every one, in the order of the discriminants.
    pub const ALL: [Self; 3] = [Self::Backward, Self::Ortho, Self::Forward];

    fn factor(self, len: usize, is_inverse: bool) -> f64 {
        match (self, is_inverse) {
            (Self::Ortho, _) => (len as f64).sqrt().recip(),
            (Self::Backward, true) | (Self::Forward, false) => (len as f64).recip(),
            _ => 1.0,
        }
    }
}

/// The axes that a function takes.
#[derive(Clone, Copy, PartialEq)]
enum TransformedAxes {
    One,
    LastTwo,
    All,
}

macro_rules! functions {
    ($($variant:ident $name:literal $direction:ident $reach:ident;)*) => {
        /// A function of `numpy.fft` that transforms.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum FftOp {
            $(#[doc = concat!("`", $name, "`")] $variant,)*
        }

        impl FftOp {
            /// Every one, in the order of the discriminants.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// The name of the Java method.
            pub const fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                }
            }

            /// What it does along its last axis.
            const fn row(self) -> (TransformKind, TransformedAxes) {
                match self {
                    $(Self::$variant => (TransformKind::$direction, TransformedAxes::$reach),)*
                }
            }
        }
    };
}

functions! {
    Fft "fft" Forward One;
    Ifft "ifft" Inverse One;
    Rfft "rfft" RealForward One;
    Irfft "irfft" RealInverse One;
    Hfft "hfft" RealInverse One;
    Ihfft "ihfft" RealForward One;
    Fft2 "fft2" Forward LastTwo;
    Ifft2 "ifft2" Inverse LastTwo;
    Rfft2 "rfft2" RealForward LastTwo;
    Irfft2 "irfft2" RealInverse LastTwo;
    Fftn "fftn" Forward All;
    Ifftn "ifftn" Inverse All;
    Rfftn "rfftn" RealForward All;
    Irfftn "irfftn" RealInverse All;
}

/// Transforms along `axes`, to whose `lengths` the signals are cut or padded.
pub fn transform(
    ctx: &Context,
    op: FftOp,
    x: &Tensor,
    lengths: Option<&[i32]>,
    axes: Option<&[i32]>,
    norm: FftNorm,
) -> Result<Tensor> {
    let (direction, mut passes) = (op.row().0, passes(op, x, lengths, axes)?);
    let is_hermitian = matches!(op, FftOp::Hfft | FftOp::Ihfft);
    let is_inverse = matches!(direction, TransformKind::Inverse | TransformKind::RealInverse);
    let Some(last) = passes.pop() else { return copy(ctx, x) };
    // The real side is at the start of a forward transform, and at the end of an inverse one.
    let others = if is_inverse { TransformKind::Inverse } else { TransformKind::Forward };
    let mut passes: SmallVec<[_; 4]> = passes.into_iter().rev().map(|it| (it, others)).collect();
    passes.insert(
        if direction == TransformKind::RealInverse { passes.len() } else { 0 },
        (last, direction),
    );

    let is_half = x.dtype().is_float() && x.dtype().size() == 2;
    let keeps_half = is_half && direction == TransformKind::RealInverse && passes.len() == 1;
    let mut signals = if op == FftOp::Hfft { conjugate(ctx, x)? } else { x.clone() };
    for ((axis, len), direction) in passes {
        let scale = norm.factor(len, is_inverse != is_hermitian);
        signals = along(ctx, &signals, axis, direction, len, scale)?;
    }
    let result = contiguous(ctx, &signals, if keeps_half { x.dtype() } else { signals.dtype() })?;
    if op == FftOp::Ihfft { conjugate(ctx, &result) } else { Ok(result) }
}

/// Each axis, with the length of its signals.
fn passes(
    op: FftOp,
    x: &Tensor,
    lengths: Option<&[i32]>,
    axes: Option<&[i32]>,
) -> Result<SmallVec<[(usize, usize); 4]>> {
    let (direction, reach) = op.row();
    let count = axes
        .or(lengths.filter(|_| reach == TransformedAxes::All))
        .map(<[_]>::len)
        .unwrap_or(match reach {
            TransformedAxes::One => 1,
            TransformedAxes::LastTwo => 2,
            TransformedAxes::All => x.rank(),
        });
    shape::check_rank(count)?;
    ensure!(reach != TransformedAxes::One || count == 1, "takes one axis, not {count}");
    let given = lengths.map_or(count, <[_]>::len);
    ensure!(given == count, "{given} lengths do not match {count} axes");
    let is_real = matches!(direction, TransformKind::RealForward | TransformKind::RealInverse);
    ensure!(count > 0 || !is_real, "needs an axis of {x} to transform");
    let pass = |number: usize| {
        let axis = axes.map_or(number as i64 - count as i64, |it| it[number].into());
        let axis = shape::axis(axis, x.rank())?;
        let own = x.shape()[axis] as i64;
        let len = match lengths.map(|it| i64::from(it[number])) {
            Some(-1) if reach != TransformedAxes::One => own,
            Some(len) => len,
            None if direction == TransformKind::RealInverse && number == count - 1 => {
                (own - 1).saturating_mul(2)
            }
            None => own,
        };
        ensure!(len > 0, "cannot transform axis {axis} of {x} with a length of {len}");
        Ok((axis, len as usize))
    };
    (0..count).map(pass).collect()
}

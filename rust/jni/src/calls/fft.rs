//! Fourier transforms. A norm or a window comes as its ordinal.

use tensorscope_core::{Context, Tensor};
use tensorscope_ops::fft::{self, FftNorm, FftOp, WindowShape};

use crate::bridge::OpName;

bridge_enum!(FftOp);

bridge! {
    class FftCalls;

    fn transform(
        ctx: &Context, op: FftOp, x: &Tensor,
        lengths: Option<&[i32]>, axes: Option<&[i32]>, norm: i32,
    ) -> Tensor {
        fft::transform(ctx, op, x, lengths, axes, FftNorm::ALL[norm as usize])
    }

    fn frequencies(ctx: &Context, _op: OpName, length: i32, spacing: f64, real: bool) -> Tensor {
        fft::frequencies(ctx, length.into(), spacing, real)
    }

    /// With no axes, it shifts all.
    fn shift(ctx: &Context, _op: OpName, x: &Tensor, axes: &[i32], inverse: bool) -> Tensor {
        fft::shift(ctx, x, Some(axes).filter(|it| !it.is_empty()), inverse)
    }

    fn window(ctx: &Context, kind: i32, length: i32) -> Tensor {
        fft::window(ctx, WindowShape::ALL[kind as usize], length.into())
    }

    fn stft(ctx: &Context, x: &Tensor, window: &Tensor, hop: i32, centered: bool) -> Tensor {
        fft::stft(ctx, x, window, hop.into(), centered)
    }

    fn stft_with_hann(ctx: &Context, _op: OpName, x: &Tensor, length: i32, hop: i32) -> Tensor {
        fft::stft(ctx, x, &fft::window(ctx, WindowShape::Hann, length.into())?, hop.into(), true)
    }
}

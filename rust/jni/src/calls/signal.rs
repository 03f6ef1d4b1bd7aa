//! Functions of sampled signals.

use smallvec::SmallVec;
use tensorscope_core::{Context, Tensor, shape};
use tensorscope_ops::signal::{self, ConvolveMode};

bridge! {
    class SignalCalls;

    fn sliding_window_view(_ctx: &Context, x: &Tensor, lengths: &[i32], axes: &[i32]) -> Tensor {
        shape::check_rank(lengths.len())?;
        let lengths: SmallVec<[i64; 4]> = lengths.iter().map(|&it| it.into()).collect();
        signal::sliding_window_view(x, &lengths, axes)
    }

    /// Takes the ordinal of a `ConvolveMode`.
    fn convolve(ctx: &Context, x: &Tensor, other: &Tensor, mode: i32) -> Tensor {
        signal::convolve(ctx, x, other, ConvolveMode::ALL[mode as usize])
    }

    /// The axis comes as null or an array of one.
    fn gradient(ctx: &Context, x: &Tensor, axis: Option<&[i32]>, spacing: f64) -> Tensor {
        signal::gradient(ctx, x, axis.map(|axis| axis[0].into()), spacing)
    }

    fn interp(ctx: &Context, x: &Tensor, points: &Tensor, values: &Tensor) -> Tensor {
        signal::interp(ctx, x, points, values)
    }
}

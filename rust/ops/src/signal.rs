//! Functions of sampled signals: windows, convolution, slopes and interpolation.

use std::iter::zip;

use tensorscope_base::{DType, Result, Scalar, bail, ensure};
use tensorscope_core::{Context, ReadOnly, Tensor, shape};

use crate::complex::{by_parts, check_real};
use crate::elementwise::BinaryOp::{Divide, Subtract};
use crate::elementwise::binary;
use crate::linalg::matmul_as;
use crate::movement::{assign, astype, contiguous, converted};
use crate::order::{SearchSide, searchsorted};
use crate::padding::{PadMode, pad};
use crate::reduce::mean_dtype;
use crate::views::flip;

/// A read-only view of every window of these lengths along these axes. The windows' own axes come
/// last.
pub fn sliding_window_view(x: &Tensor, lengths: &[i64], axes: &[i32]) -> Result<Tensor> {
    let (given, count) = (lengths.len(), axes.len());
    ensure!(given == count, "{given} lengths do not match {count} axes");
    shape::check_rank(x.rank() + count)?;
    let mut layout = x.layout().clone();
    for (&len, &axis) in zip(lengths, axes) {
        let axis = shape::axis(axis.into(), x.rank())?;
        let whole = layout.shape[axis];
        ensure!(
            (0..=whole as i64).contains(&len),
            "a window of {len} does not fit axis {axis} of {x}"
        );
        layout.shape[axis] = whole + 1 - len as usize;
        layout.shape.push(len as usize);
        layout.strides.push(layout.strides[axis]);
    }
    Ok(x.with_layout(layout)?.read_only(ReadOnly::Windows))
}

/// How much of a convolution is kept. The discriminant is the ordinal of the Java enum.
#[derive(Clone, Copy, Debug)]
pub enum ConvolveMode {
    /// Wherever the two touch.
    Full,
    /// As many as the longer has, from the middle.
    Same,
    /// Wherever the shorter lies within the longer.
    Valid,
}

impl ConvolveMode {
    /// Every one, in the order of the discriminants.
    pub const ALL: [Self; 3] = [Self::Full, Self::Same, Self::Valid];
}

/// The convolution of two vectors, as the product of the longer one's windows with the shorter.
pub fn convolve(ctx: &Context, a: &Tensor, b: &Tensor, mode: ConvolveMode) -> Result<Tensor> {
    let vector = |x: &Tensor| match *x.shape() {
        [] => x.broadcast_to(&[1]),
        [len] if len > 0 => Ok(x.clone()),
        _ => bail!("needs vectors that are not empty, not {x}"),
    };
    let (a, b, dtype) = (vector(a)?, vector(b)?, a.dtype().promote(b.dtype()));
    let (signal, taps) = if a.size() >= b.size() { (a, b) } else { (b, a) };
    let len = taps.size() as i64;
    let [before, after] = match mode {
        ConvolveMode::Full => [len - 1; 2],
        ConvolveMode::Same => [len / 2, (len - 1) / 2],
        ConvolveMode::Valid => [0; 2],
    };
    let zeros = PadMode::Constant(Scalar::Int(0));
    let padded = pad(ctx, &converted(ctx, &signal, dtype)?, &[before], &[after], zeros)?;
    let reversed = astype(ctx, &flip(&taps, None)?, dtype)?;
    matmul_as(ctx, &sliding_window_view(&padded, &[len], &[0])?, &reversed, dtype)
}

/// The slope along an axis whose samples are `spacing` apart: from both neighbours, and at the ends
/// from the one.
pub fn gradient(ctx: &Context, x: &Tensor, axis: Option<i64>, spacing: f64) -> Result<Tensor> {
    ensure!(axis.is_some() || x.rank() == 1, "{x} is not a vector, so an axis must be named");
    ensure!(x.dtype() != DType::Bool, "not defined on {x}");
    let axis = shape::axis(axis.unwrap_or(0), x.rank())?;
    let (len, x) = (x.shape()[axis], converted(ctx, x, mean_dtype(x.dtype()))?);
    ensure!(len >= 2, "axis {axis} of {x} has under two samples");
    let slopes = ctx.uninit(x.dtype(), x.shape())?;
    // Where each part starts, where its earlier samples start, its length, and the steps it spans.
    for (start, earlier, count, steps) in
        [(0, 0, 1, 1), (1, 0, len - 2, 2), (len - 1, len - 2, 1, 1)]
    {
        let [from, to] = [earlier, earlier + steps].map(|first| x.narrow(axis, first, count));
        let (rise, run) =
            (binary(ctx, Subtract, &to?, &from?)?, Scalar::Float(steps as f64 * spacing));
        let slope = by_parts(ctx, &rise, |part| binary(ctx, Divide, part, run))?;
        assign(&ctx.for_temporaries(), &slopes.narrow(axis, start, count)?, &slope)?;
    }
    Ok(slopes)
}

/// At each of `x`, the broken line through the `values` at the ascending `points`, which is level
/// beyond its ends.
pub fn interp(ctx: &Context, x: &Tensor, points: &Tensor, values: &Tensor) -> Result<Tensor> {
    check_real(x).and(check_real(points))?;
    let are_pairs = points.rank() == 1 && points.shape() == values.shape();
    ensure!(
        are_pairs && points.size() > 0,
        "{points} and {values} must be vectors of one length, above zero"
    );
    let doubles = |it| contiguous(ctx, it, DType::Float64);
    let (x, points) = (doubles(x)?, doubles(points)?);
    let following = searchsorted(ctx, &points, &x, SearchSide::Right, None)?;
    let values = converted(ctx, values, values.dtype().promote(DType::Float64))?;
    by_parts(ctx, &values, |values| {
        let values = contiguous(ctx, values, DType::Float64)?;
        let mut result = ctx.uninit(DType::Float64, x.shape())?;
        let [x, points, values] =
            [&x, &points, &values].map(|it| it.as_slice().expect("it is contiguous"));
        ctx.for_each_chunk(result.fresh::<f64>(), 1 << 15, |first, results| {
            for ((result, &x), &next) in
                zip(zip(results, &x[first..]), &following.data::<i64>()[first..])
            {
                *result = on_line(x, next as usize, points, values);
            }
        })?;
        Ok(result)
    })
}

/// `next` is the number of points up to `x`. The ways around infinities are NumPy's.
fn on_line(x: f64, next: usize, points: &[f64], values: &[f64]) -> f64 {
    if x.is_nan() && points.len() > 1 {
        return x;
    }
    let last = next.saturating_sub(1);
    if next == 0 || next == points.len() || x == points[last] {
        return values[last];
    }
    let slope = (values[next] - values[last]) / (points[next] - points[last]);
    let from = |end: usize| slope * (x - points[end]) + values[end];
    let level = if values[last] == values[next] { values[last] } else { f64::NAN };
    [from(last), from(next)].into_iter().find(|it| !it.is_nan()).unwrap_or(level)
}

//! Covariances, correlations and histograms.

use tensorscope_base::{Bool, DType, Result, Scalar, ensure};
use tensorscope_core::{Context, Tensor};

use crate::complex::{by_parts, check_real, conjugate, real};
use crate::creation::arange;
use crate::elementwise::BinaryOp::{
    self, Add, Divide, Equal, Greater, GreaterEqual, Multiply, Subtract,
};
use crate::elementwise::{UnaryOp, binary, binary_in_place, clip, unary};
use crate::linalg::{diagonal, matmul};
use crate::movement::{astype, converted, copy, fill};
use crate::order::{SearchSide, bincount, searchsorted};
use crate::reduce::{self, Axes, mean_dtype};
use crate::transfer::only;
use crate::views::{expand_dims, flatten, squeeze, transpose};

/// The covariance of each pair of variables, which are the rows or else the columns. The divisor is
/// the number of observations less `correction`. One variable gives rank 0.
pub fn cov(ctx: &Context, x: &Tensor, are_rows: bool, correction: f64) -> Result<Tensor> {
    ensure!(x.rank() <= 2, "needs a vector or a matrix, not {x}");
    let variables = match x.rank() {
        2 if are_rows => x.clone(),
        2 => transpose(x)?,
        _ => x.broadcast_to(&[1, x.size()])?,
    };
    let (ctx, observations) = (&ctx.for_temporaries(), variables.shape()[1] as f64);
    let gaps = astype(ctx, &variables, x.dtype().promote(DType::Float64))?;
    binary_in_place(ctx, Subtract, &gaps, &reduce::mean(ctx, &gaps, Axes::of(&[1]).keep_dims())?)?;
    let sums = matmul(ctx, &gaps, &transpose(&conjugate(ctx, &gaps)?)?)?;
    let factor = Scalar::Float((observations - correction).clamp(0.0, f64::INFINITY).recip());
    squeeze(&by_parts(ctx, &sums, |part| binary(ctx, Multiply, part, factor))?, None)
}

/// Pearson's coefficient for each pair of variables, as [`cov`] takes them.
pub fn corrcoef(ctx: &Context, x: &Tensor, are_rows: bool) -> Result<Tensor> {
    let covariances = cov(ctx, x, are_rows, 1.0)?;
    if covariances.rank() == 0 {
        return binary(ctx, Divide, &covariances, &covariances);
    }
    let deviations = unary(ctx, UnaryOp::Sqrt, &real(&diagonal(&covariances, 0, [0, 1])?)?)?;
    by_parts(ctx, &covariances, |part| {
        let by_row = binary(ctx, Divide, part, &expand_dims(&deviations, &[1])?)?;
        let [low, high] = [-1, 1].map(|bound| Some(Scalar::Int(bound).into()));
        clip(ctx, &binary(ctx, Divide, &by_row, &deviations)?, low, high)
    })
}

/// The counts and the edges of so many equal bins over a range, or over that of the elements.
pub fn histogram(
    ctx: &Context,
    x: &Tensor,
    bins: i64,
    range: Option<[f64; 2]>,
) -> Result<[Tensor; 2]> {
    check_real(x)?;
    ensure!(bins > 0, "the number of bins must be positive, not {bins}");
    let [low, high] = match range {
        Some(range) => range,
        None if x.size() == 0 => [0.0, 1.0],
        None => [only(&reduce::min(ctx, x, Axes::ALL)?)?, only(&reduce::max(ctx, x, Axes::ALL)?)?],
    };
    let is_range = low.is_finite() && high.is_finite() && low <= high;
    ensure!(is_range, "cannot make bins from {low:?} to {high:?}");
    let margin = if low == high { 0.5 } else { 0.0 };
    // As in NumPy, edges that come from the elements have the roundings of their dtype.
    let dtype = mean_dtype(x.dtype());
    let working = if range.is_none() && x.size() > 0 { dtype } else { DType::Float64 };
    let edges =
        converted(ctx, &equal_steps(ctx, [low - margin, high + margin], bins, working)?, dtype)?;
    let are_apart = all_neighbours(ctx, Greater, &edges)?;
    ensure!(are_apart, "{} has no room for {bins} bins from {low:?} to {high:?}", edges.dtype());
    Ok([counts(ctx, x, &edges)?, edges])
}

fn equal_steps(ctx: &Context, ends: [f64; 2], bins: i64, dtype: DType) -> Result<Tensor> {
    let (ctx, [low, high]) = (&ctx.for_temporaries(), ends.map(Scalar::Float));
    let width = binary(ctx, Subtract, &ctx.scalar(high, dtype)?, low)?;
    let edges = arange(ctx, [0, bins + 1, 1].map(Scalar::Int), dtype)?;
    binary_in_place(ctx, Multiply, &edges, &binary(ctx, Divide, &width, Scalar::Int(bins))?)?;
    binary_in_place(ctx, Add, &edges, low)?;
    fill(ctx, &edges.narrow(0, bins as usize, 1)?, high)?;
    Ok(edges)
}

/// The counts between given edges, and a copy of those.
pub fn histogram_between(ctx: &Context, x: &Tensor, edges: &Tensor) -> Result<[Tensor; 2]> {
    check_real(x).and(check_real(edges))?;
    ensure!(edges.rank() == 1 && edges.size() > 0, "the edges, {edges}, must be a vector");
    let edges = copy(ctx, edges)?;
    ensure!(all_neighbours(ctx, GreaterEqual, &edges)?, "the edges, {edges}, must ascend");
    Ok([counts(ctx, x, &edges)?, edges])
}

/// Whether each edge compares so with the one before it.
fn all_neighbours(ctx: &Context, op: BinaryOp, edges: &Tensor) -> Result<bool> {
    let bins = edges.size() - 1;
    let holds = binary(ctx, op, &edges.narrow(0, 1, bins)?, &edges.narrow(0, 0, bins)?)?;
    Ok(only::<Bool>(&reduce::all(ctx, &holds, Axes::ALL)?)?.get())
}

/// A bin has its left edge, and the last has its right edge too.
fn counts(ctx: &Context, x: &Tensor, edges: &Tensor) -> Result<Tensor> {
    let (ctx, bins) = (&ctx.for_temporaries(), edges.size() - 1);
    let x = converted(ctx, &flatten(ctx, x)?, x.dtype().promote(edges.dtype()))?;
    let places = searchsorted(ctx, edges, &x, SearchSide::Right, None)?;
    let all = bincount(ctx, &places, None, bins as i64 + 1)?;
    let at_end = binary(ctx, Equal, &x, &edges.narrow(0, bins, 1)?)?;
    binary_in_place(
        ctx,
        Add,
        &all.narrow(0, bins, 1)?,
        &reduce::count_nonzero(ctx, &at_end, Axes::ALL)?,
    )?;
    copy(ctx, &all.narrow(0, 1, bins)?)
}

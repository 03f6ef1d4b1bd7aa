//! Reductions that skip NaN, as the plain ones of a copy in which something neutral stands for it.

use tensorscope_base::{Bool, DType, Result, Scalar, ensure};
use tensorscope_core::{Context, Layout, Tensor};

use super::{Axes, all, any, argmax, argmin, count_nonzero, max, mean, min, prod, std, sum, var};
use crate::complex::{by_parts, check_real, conjugate, real};
use crate::creation::full;
use crate::elementwise::BinaryOp::{Add, Divide, Equal, Greater, Maximum, Multiply, Subtract};
use crate::elementwise::{UnaryOp, binary, select, unary};
use crate::indexing::take_along_axis;
use crate::movement::{astype, converted};
use crate::order::{median, quantile, sort};
use crate::transfer::only;

const ZERO: Scalar = Scalar::Int(0);
const ONE: Scalar = Scalar::Int(1);
const NAN: Scalar = Scalar::Float(f64::NAN);

/// A reduction that [`skipping_nan`] takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "each is the reduction of that name")]
pub enum NanReduction {
    Sum,
    Prod,
    Mean,
    Var,
    Std,
    Max,
    Min,
    Argmax,
    Argmin,
    Median,
}

impl NanReduction {
    /// Every one, in the order of the discriminants.
    pub const ALL: &[Self] = {
        use NanReduction::*;
        &[Sum, Prod, Mean, Var, Std, Max, Min, Argmax, Argmin, Median]
    };

    /// The name of the Java method.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Sum => "nansum",
            Self::Prod => "nanprod",
            Self::Mean => "nanmean",
            Self::Var => "nanvar",
            Self::Std => "nanstd",
            Self::Max => "nanmax",
            Self::Min => "nanmin",
            Self::Argmax => "nanargmax",
            Self::Argmin => "nanargmin",
            Self::Median => "nanmedian",
        }
    }

    fn plain(self, ctx: &Context, x: &Tensor, axes: Axes, correction: f64) -> Result<Tensor> {
        match self {
            Self::Sum => sum(ctx, x, axes, None),
            Self::Prod => prod(ctx, x, axes, None),
            Self::Mean => mean(ctx, x, axes),
            Self::Var => var(ctx, x, axes, correction),
            Self::Std => std(ctx, x, axes, correction),
            Self::Max => max(ctx, x, axes),
            Self::Min => min(ctx, x, axes),
            Self::Argmax => argmax(ctx, x, axes),
            Self::Argmin => argmin(ctx, x, axes),
            Self::Median => median(ctx, x, axes),
        }
    }
}

/// Reduces the elements that are not NaN. With none, a sum is 0, a product 1, a position an error,
/// and the rest NaN. Only a variance or a deviation takes the `correction`.
pub fn skipping_nan(
    ctx: &Context,
    op: NanReduction,
    x: &Tensor,
    axes: Axes,
    correction: f64,
) -> Result<Tensor> {
    use NanReduction::*;
    if !x.dtype().is_inexact() {
        return op.plain(ctx, x, axes, correction);
    }
    if op == Median {
        return between_ranks(ctx, x, axes, None);
    }
    let is_number = binary(ctx, Equal, x, x)?;
    let with = |neutral| op.plain(ctx, &select(ctx, &is_number, x, neutral)?, axes, correction);
    let worst =
        Scalar::Float(if matches!(op, Max | Argmax) { -f64::INFINITY } else { f64::INFINITY });
    let result = match op {
        Sum => with(ZERO)?,
        Prod => with(ONE)?,
        Max | Min => select(ctx, &any(ctx, &is_number, axes)?, &with(worst)?, NAN)?,
        Argmax | Argmin => {
            let positions = with(worst)?;
            let has_numbers = all(ctx, &any(ctx, &is_number, axes)?, Axes::ALL)?;
            ensure!(only::<Bool>(&has_numbers)?.get(), "{x} has nothing but NaN to choose from");
            positions
        }
        Mean => converted(ctx, &average(ctx, x, &is_number, axes, 0.0)?, x.dtype())?,
        _ => {
            let centres = average(ctx, x, &is_number, axes.keep_dims(), 0.0)?;
            let gaps = binary(ctx, Subtract, x, &centres)?;
            let squares = real(&binary(ctx, Multiply, &gaps, &conjugate(ctx, &gaps)?)?)?;
            let spread = average(ctx, &squares, &is_number, axes, correction)?;
            let spread = if op == Std { unary(ctx, UnaryOp::Sqrt, &spread)? } else { spread };
            converted(ctx, &spread, x.dtype().part())?
        }
    };
    Ok(result)
}

/// The sum of the elements that count, over their number less `correction`, in the widened dtype.
fn average(
    ctx: &Context,
    x: &Tensor,
    is_number: &Tensor,
    axes: Axes,
    correction: f64,
) -> Result<Tensor> {
    let dtype = x.dtype().widened();
    let total = sum(ctx, &select(ctx, is_number, x, ZERO)?, axes, Some(dtype))?;
    let divisor =
        binary(ctx, Subtract, &count_nonzero(ctx, is_number, axes)?, Scalar::Float(correction))?;
    let divisor = select(ctx, &binary(ctx, Greater, &divisor, ZERO)?, &divisor, NAN)?;
    converted(ctx, &by_parts(ctx, &total, |part| binary(ctx, Divide, part, &divisor))?, dtype)
}

/// The quantile of the elements that are not NaN, or NaN if there are none.
pub fn nan_quantile(ctx: &Context, x: &Tensor, q: f64, axes: Axes) -> Result<Tensor> {
    check_real(x)?;
    ensure!((0.0..=1.0).contains(&q), "q is {q}, but must be from 0 to 1");
    if x.dtype().is_float() {
        between_ranks(ctx, x, axes, Some(q))
    } else {
        quantile(ctx, x, q, axes)
    }
}

/// A quantile, or else the median, whose mean of two equal infinities is not NaN.
fn between_ranks(ctx: &Context, x: &Tensor, axes: Axes, q: Option<f64>) -> Result<Tensor> {
    let axes = axes.resolve(x.shape())?;
    if x.size() == 0 {
        return full(ctx, NAN, x.dtype(), &axes.shape);
    }
    let rows = sort(ctx, &axes.rows(ctx, x)?, 1, false)?;
    let counts =
        count_nonzero(ctx, &binary(ctx, Equal, &rows, &rows)?, Axes::of(&[1]).keep_dims())?;
    let last = binary(ctx, Maximum, &binary(ctx, Subtract, &counts, ONE)?, ZERO)?;
    let position = binary(ctx, Multiply, &last, Scalar::Float(q.unwrap_or(0.5)))?;
    let [below, above] = [UnaryOp::Floor, UnaryOp::Ceil].map(|op| unary(ctx, op, &position));
    let at = |rank: &Tensor| {
        let values = take_along_axis(ctx, &rows, &astype(ctx, rank, DType::Int64)?, 1)?;
        astype(ctx, &values, x.dtype().promote(DType::Float64))
    };
    let (below, above) = (below?, above?);
    let (low, high, share) = (at(&below)?, at(&above)?, binary(ctx, Subtract, &position, &below)?);
    let between = match q {
        Some(_) => {
            let way = binary(ctx, Multiply, &binary(ctx, Subtract, &high, &low)?, &share)?;
            binary(ctx, Add, &low, &way)?
        }
        None => by_parts(ctx, &binary(ctx, Add, &low, &high)?, |it| {
            binary(ctx, Divide, it, Scalar::Int(2))
        })?,
    };
    let result = select(ctx, &share, &between, &low)?;
    converted(ctx, &result.with_layout(Layout::row_major(&axes.shape))?, x.dtype())
}

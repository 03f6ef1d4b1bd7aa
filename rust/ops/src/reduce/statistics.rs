//! The reductions, with NumPy's result dtypes and refusals.

use tensorscope_base::{DType, Kind, Result, ensure};
use tensorscope_core::{Context, Tensor};
use tensorscope_kernels::reduce::{Extremum, Reducer};

use super::driver::Reduction;
use super::{Axes, complex};
use crate::complex::{by_parts, check_cast};
use crate::elementwise::{BinaryOp, UnaryOp, binary, unary};
use crate::movement::converted;

/// The sum, in `dtype` or else in the input's, with integers widened to 64 bits.
pub fn sum(ctx: &Context, x: &Tensor, axes: Axes, dtype: Option<DType>) -> Result<Tensor> {
    match complex_terms(ctx, x, dtype)? {
        Some(terms) if terms.dtype().is_complex() => {
            by_parts(ctx, &terms, |it| sum(ctx, it, axes, None))
        }
        Some(flags) => any(ctx, &flags, axes),
        None => total(ctx, x, axes, dtype, Reducer::sum),
    }
}

/// The product, with the dtypes of [`sum`].
pub fn prod(ctx: &Context, x: &Tensor, axes: Axes, dtype: Option<DType>) -> Result<Tensor> {
    if dtype == Some(DType::Bool) {
        return all(ctx, x, axes);
    }
    match complex_terms(ctx, x, dtype)? {
        Some(terms) => complex::product(ctx, &terms, &axes.resolve(x.shape())?),
        None => total(ctx, x, axes, dtype, Reducer::product),
    }
}

/// The terms in the dtype of their total, if either is complex.
fn complex_terms(ctx: &Context, x: &Tensor, dtype: Option<DType>) -> Result<Option<Tensor>> {
    let dtype = dtype.unwrap_or(x.dtype());
    check_cast(x.dtype(), dtype)?;
    (dtype.is_complex() || x.dtype().is_complex()).then(|| converted(ctx, x, dtype)).transpose()
}

/// The mean, which is `float64` for integers and NaN for no elements.
pub fn mean(ctx: &Context, x: &Tensor, axes: Axes) -> Result<Tensor> {
    by_parts(ctx, x, |x| reduce(ctx, x, axes, Reducer::mean(x.dtype()), mean_dtype(x.dtype())))
}

/// The sum of squared distances from the mean, divided by the count less `correction`.
pub fn var(ctx: &Context, x: &Tensor, axes: Axes, correction: f64) -> Result<Tensor> {
    if x.dtype().is_complex() {
        let [re, im] = x.parts()?.map(|part| var(ctx, &part, axes, correction));
        return binary(ctx, BinaryOp::Add, &re?, &im?);
    }
    spread(ctx, x, axes, correction, Reducer::variance(x.dtype()))
}

/// The square root of [`var`].
pub fn std(ctx: &Context, x: &Tensor, axes: Axes, correction: f64) -> Result<Tensor> {
    if x.dtype().is_complex() {
        return unary(ctx, UnaryOp::Sqrt, &var(ctx, x, axes, correction)?);
    }
    spread(ctx, x, axes, correction, Reducer::standard_deviation(x.dtype()))
}

/// The greatest element, or NaN if there is one.
pub fn max(ctx: &Context, x: &Tensor, axes: Axes) -> Result<Tensor> {
    choose(ctx, x, axes, Extremum::Greatest, ValueOrPosition::Value)
}

/// The least element, or NaN if there is one.
pub fn min(ctx: &Context, x: &Tensor, axes: Axes) -> Result<Tensor> {
    choose(ctx, x, axes, Extremum::Least, ValueOrPosition::Value)
}

/// The index of the first NaN or greatest element, counted row-major over the reduced axes.
pub fn argmax(ctx: &Context, x: &Tensor, axes: Axes) -> Result<Tensor> {
    choose(ctx, x, axes, Extremum::Greatest, ValueOrPosition::Position)
}

/// The index of the first NaN or least element, counted row-major over the reduced axes.
pub fn argmin(ctx: &Context, x: &Tensor, axes: Axes) -> Result<Tensor> {
    choose(ctx, x, axes, Extremum::Least, ValueOrPosition::Position)
}

/// Whether no element is zero.
pub fn all(ctx: &Context, x: &Tensor, axes: Axes) -> Result<Tensor> {
    by_truth(ctx, x, axes, Reducer::all, DType::Bool)
}

/// Whether some element is not zero.
pub fn any(ctx: &Context, x: &Tensor, axes: Axes) -> Result<Tensor> {
    by_truth(ctx, x, axes, Reducer::any, DType::Bool)
}

/// How many elements are not zero, as `int64`.
pub fn count_nonzero(ctx: &Context, x: &Tensor, axes: Axes) -> Result<Tensor> {
    by_truth(ctx, x, axes, Reducer::count_nonzero, DType::Int64)
}

/// The default dtype of a sum or product.
pub(super) fn total_dtype(input: DType) -> DType {
    match input.kind() {
        Kind::Bool | Kind::Signed => DType::Int64,
        Kind::Unsigned => DType::UInt64,
        Kind::Float | Kind::Complex => input,
    }
}

/// The dtype of a mean, variance or median.
pub(crate) fn mean_dtype(input: DType) -> DType {
    if input.is_inexact() { input } else { DType::Float64 }
}

fn reduce(ctx: &Context, x: &Tensor, axes: Axes, reducer: Reducer, dtype: DType) -> Result<Tensor> {
    Reduction::new(x, &axes.resolve(x.shape())?, reducer, dtype).run(ctx)
}

fn by_truth(
    ctx: &Context,
    x: &Tensor,
    axes: Axes,
    reducer: fn(DType) -> Reducer,
    dtype: DType,
) -> Result<Tensor> {
    let x = if x.dtype().is_complex() { &converted(ctx, x, DType::Bool)? } else { x };
    reduce(ctx, x, axes, reducer(x.dtype()), dtype)
}

#[derive(PartialEq)]
enum ValueOrPosition {
    Value,
    Position,
}

/// A reduction that picks an element, and so needs one.
fn choose(
    ctx: &Context,
    x: &Tensor,
    axes: Axes,
    way: Extremum,
    of: ValueOrPosition,
) -> Result<Tensor> {
    let axes = axes.resolve(x.shape())?;
    ensure!(axes.count > 0, "a reduced axis of {x} is empty, so there is no element to choose");
    if x.dtype().is_complex() {
        let [value, position] = complex::extreme(ctx, x, &axes, way)?;
        return Ok(if of == ValueOrPosition::Value { value } else { position });
    }
    let (reducer, dtype) = match of {
        ValueOrPosition::Value => (Reducer::extreme(x.dtype(), way), x.dtype()),
        ValueOrPosition::Position => (Reducer::position_of_extreme(x.dtype(), way), DType::Int64),
    };
    Reduction::new(x, &axes, reducer, dtype).run(ctx)
}

fn total(
    ctx: &Context,
    x: &Tensor,
    axes: Axes,
    dtype: Option<DType>,
    reducer: fn(DType) -> Reducer,
) -> Result<Tensor> {
    let (axes, dtype) = (axes.resolve(x.shape())?, dtype.unwrap_or(total_dtype(x.dtype())));
    // Integers wrap, so casting the total gives what casting each element would.
    let cast = if dtype.is_integer() && !x.dtype().is_float() { x.dtype() } else { dtype };
    Reduction { cast, ..Reduction::new(x, &axes, reducer(cast), dtype) }.run(ctx)
}

/// Takes two passes, as NumPy does: one pass loses digits when the mean dwarfs the spread.
fn spread(
    ctx: &Context,
    x: &Tensor,
    axes: Axes,
    correction: f64,
    reducer: Reducer,
) -> Result<Tensor> {
    let axes = axes.resolve(x.shape())?;
    let means = Reduction::new(x, &axes, Reducer::mean(x.dtype()), DType::Float64).run(ctx)?;
    // Unlike `max`, `clamp` lets NaN through.
    let count = (axes.count as f64 - correction).clamp(0.0, f64::INFINITY);
    let reduction = Reduction::new(x, &axes, reducer, mean_dtype(x.dtype()));
    Reduction { count, means: means.data(), ..reduction }.run(ctx)
}

//! The reductions, with NumPy's result dtypes and refusals.

use tensorscope_base::{DType, Kind, Result, ensure};
use tensorscope_core::{Context, Tensor};
use tensorscope_kernels::reduce::{Direction, Reducer};

use super::Axes;
use super::driver::Reduction;

/// The sum, in `dtype` or else in the input's, with integers widened to 64 bits.
pub fn sum(ctx: &Context, x: &Tensor, axes: Axes, dtype: Option<DType>) -> Result<Tensor> {
    total(ctx, x, axes, dtype, Reducer::sum)
}

/// The product, with the dtypes of [`sum`].
pub fn prod(ctx: &Context, x: &Tensor, axes: Axes, dtype: Option<DType>) -> Result<Tensor> {
    match dtype {
        Some(DType::Bool) => all(ctx, x, axes),
        _ => total(ctx, x, axes, dtype, Reducer::product),
    }
}

/// The mean, which is `float64` for integers and NaN for no elements.
pub fn mean(ctx: &Context, x: &Tensor, axes: Axes) -> Result<Tensor> {
    reduce(ctx, x, axes, Reducer::mean(x.dtype()), mean_dtype(x.dtype()))
}

/// The sum of squared distances from the mean, divided by the count less `correction`.
pub fn var(ctx: &Context, x: &Tensor, axes: Axes, correction: f64) -> Result<Tensor> {
    spread(ctx, x, axes, correction, Reducer::variance(x.dtype()))
}

/// The square root of [`var`].
pub fn std(ctx: &Context, x: &Tensor, axes: Axes, correction: f64) -> Result<Tensor> {
    spread(ctx, x, axes, correction, Reducer::standard_deviation(x.dtype()))
}

/// The greatest element, or NaN if there is one.
pub fn max(ctx: &Context, x: &Tensor, axes: Axes) -> Result<Tensor> {
    choose(ctx, x, axes, Reducer::extreme(x.dtype(), Direction::Greatest), x.dtype())
}

/// The least element, or NaN if there is one.
pub fn min(ctx: &Context, x: &Tensor, axes: Axes) -> Result<Tensor> {
    choose(ctx, x, axes, Reducer::extreme(x.dtype(), Direction::Least), x.dtype())
}

/// The index of the first NaN or greatest element, counted row-major over the reduced axes.
pub fn argmax(ctx: &Context, x: &Tensor, axes: Axes) -> Result<Tensor> {
    choose(ctx, x, axes, Reducer::position_of_extreme(x.dtype(), Direction::Greatest), DType::Int64)
}

/// The index of the first NaN or least element, counted row-major over the reduced axes.
pub fn argmin(ctx: &Context, x: &Tensor, axes: Axes) -> Result<Tensor> {
    choose(ctx, x, axes, Reducer::position_of_extreme(x.dtype(), Direction::Least), DType::Int64)
}

/// Whether no element is zero.
pub fn all(ctx: &Context, x: &Tensor, axes: Axes) -> Result<Tensor> {
    reduce(ctx, x, axes, Reducer::all(x.dtype()), DType::Bool)
}

/// Whether some element is not zero.
pub fn any(ctx: &Context, x: &Tensor, axes: Axes) -> Result<Tensor> {
    reduce(ctx, x, axes, Reducer::any(x.dtype()), DType::Bool)
}

/// How many elements are not zero, as `int64`.
pub fn count_nonzero(ctx: &Context, x: &Tensor, axes: Axes) -> Result<Tensor> {
    reduce(ctx, x, axes, Reducer::count_nonzero(x.dtype()), DType::Int64)
}

/// The default dtype of a sum or product.
pub(super) fn total_dtype(input: DType) -> DType {
    match input.kind() {
        Kind::Bool | Kind::Signed => DType::Int64,
        Kind::Unsigned => DType::UInt64,
        Kind::Float => input,
    }
}

/// The dtype of a mean, variance or median.
pub(crate) fn mean_dtype(input: DType) -> DType {
    if input.is_float() { input } else { DType::Float64 }
}

fn reduce(ctx: &Context, x: &Tensor, axes: Axes, reducer: Reducer, dtype: DType) -> Result<Tensor> {
    Reduction::new(x, &axes.resolve(x.shape())?, reducer, dtype).run(ctx)
}

/// A reduction that picks an element, and so needs one.
fn choose(ctx: &Context, x: &Tensor, axes: Axes, reducer: Reducer, dtype: DType) -> Result<Tensor> {
    let axes = axes.resolve(x.shape())?;
    ensure!(axes.count > 0, "a reduced axis of {x} is empty, so there is no element to choose");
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

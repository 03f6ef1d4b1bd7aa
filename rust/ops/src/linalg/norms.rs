//! The norms of `numpy.linalg`.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use tensorscope_base::{DType, Progress, Result, Scalar, ensure};
use tensorscope_core::{Context, Dims, Layout, SharedSlice, Tensor};
use tensorscope_kernels::movement::read_run;

use super::contract::{Side, contract};
use super::singular::SingularValues;
use super::steps::{converted, multiply, sum};
use super::views::matrix_axes;
use crate::elementwise::{BinaryOp, UnaryOp, binary, unary};
use crate::reduce::{self, Axes};

/// The longest vector whose squares are summed as a dot product, which needs no temporary. Beyond
/// it, a pairwise sum is noticeably more accurate.
const LONGEST_DOT: usize = 1 << 20;

/// Which norm of a matrix to take. The discriminant is the ordinal of the Java enum.
#[derive(Clone, Copy, Debug)]
#[expect(missing_docs, reason = "each name is an `ord` of `numpy.linalg.matrix_norm`")]
pub enum MatrixNorm {
    Frobenius,
    Nuclear,
    One,
    MinusOne,
    Two,
    MinusTwo,
    Infinity,
    MinusInfinity,
}

impl MatrixNorm {
    /// Every norm, in the order of the discriminants.
    pub const ALL: [Self; 8] = {
        use MatrixNorm::*;
        [Frobenius, Nuclear, One, MinusOne, Two, MinusTwo, Infinity, MinusInfinity]
    };
}

/// `sum(abs(x) ** order) ** (1 / order)` over the axes, with its limits at 0 and the infinities.
pub fn vector_norm(ctx: &Context, x: &Tensor, axes: Axes, order: f64) -> Result<Tensor> {
    let (dtype, reduced) = (norm_dtype(x), axes.resolve(x.shape())?);
    let work = dtype.widened();
    let norm = match order {
        0.0 => reduce::count_nonzero(ctx, x, axes)?,
        1.0 => reduce::sum(ctx, &magnitudes(ctx, x)?, axes, None)?,
        2.0 => {
            let (summed, batch) = (0..x.rank()).partition(|&axis| reduced.contains(axis));
            let squares = sum_of_squares(ctx, x, batch, summed, work)?;
            unary(ctx, UnaryOp::Sqrt, &squares.with_layout(Layout::row_major(&reduced.shape))?)?
        }
        _ if order.is_infinite() => extreme(ctx, &magnitudes(ctx, x)?, axes, order > 0.0)?,
        _ => {
            let pow = |base: &Tensor, power| binary(ctx, BinaryOp::Pow, base, Scalar::Float(power));
            let powers = pow(&converted(ctx, &magnitudes(ctx, x)?, work)?, order)?;
            pow(&reduce::sum(ctx, &powers, axes, None)?, order.recip())?
        }
    };
    converted(ctx, &norm, dtype)
}

/// A norm of each matrix in the last two axes.
pub fn matrix_norm(ctx: &Context, x: &Tensor, norm: MatrixNorm, keep_dims: bool) -> Result<Tensor> {
    let [rows, cols] = matrix_axes(x, [-2, -1])?;
    let both = Axes { axes: Some(&[-2, -1]), keep_dims };
    let of_sums = |axis: i64, greatest: bool| {
        let sums = reduce::sum(ctx, &magnitudes(ctx, x)?, Axes::of(&[axis]).keep_dims(), None)?;
        extreme(ctx, &sums, both, greatest)
    };
    let count = x.shape()[rows].min(x.shape()[cols]);
    let of_singular_values = |pick: &Pick| {
        let norms = map_singular_values(ctx, x, &both.resolve(x.shape())?.shape, pick)?;
        converted(ctx, &norms, norm_dtype(x))
    };
    match norm {
        MatrixNorm::Frobenius => vector_norm(ctx, x, both, 2.0),
        MatrixNorm::Nuclear => of_singular_values(&|values, progress| {
            (0..count).map(|rank| values.nth_smallest(rank, progress)).sum()
        }),
        MatrixNorm::Two => {
            of_singular_values(&|values, progress| values.nth_smallest(count - 1, progress))
        }
        MatrixNorm::MinusTwo => {
            ensure!(count > 0, "the matrices of {x} are empty, and have no least singular value");
            of_singular_values(&|values, progress| values.nth_smallest(0, progress))
        }
        MatrixNorm::One => of_sums(-2, true),
        MatrixNorm::MinusOne => of_sums(-2, false),
        MatrixNorm::Infinity => of_sums(-1, true),
        MatrixNorm::MinusInfinity => of_sums(-1, false),
    }
}

/// NumPy converts to `float64` whatever it does not know as a float, and that includes `bfloat16`.
fn norm_dtype(x: &Tensor) -> DType {
    match x.dtype() {
        dtype @ (DType::Float16 | DType::Float32) => dtype,
        _ => DType::Float64,
    }
}

fn magnitudes(ctx: &Context, x: &Tensor) -> Result<Tensor> {
    unary(ctx, UnaryOp::Abs, &converted(ctx, x, norm_dtype(x))?)
}

/// The greatest or least magnitude. The greatest of none is zero.
fn extreme(ctx: &Context, magnitudes: &Tensor, axes: Axes, greatest: bool) -> Result<Tensor> {
    match (greatest, magnitudes.size()) {
        (true, 0) => reduce::sum(ctx, magnitudes, axes, None),
        (true, _) => reduce::max(ctx, magnitudes, axes),
        (false, _) => reduce::min(ctx, magnitudes, axes),
    }
}

/// A row-major tensor over the `batch` axes.
fn sum_of_squares(
    ctx: &Context,
    x: &Tensor,
    batch: Dims,
    summed: Dims,
    dtype: DType,
) -> Result<Tensor> {
    let vector = x.layout().permuted(&summed);
    if vector.is_contiguous() && vector.size() <= LONGEST_DOT {
        let side = Side { tensor: x, batch, free: Dims::new(), summed };
        return contract(ctx, &side, &side, dtype);
    }
    sum(ctx, &multiply(ctx, x, x, dtype)?, &summed, dtype)
}

/// Makes a norm of a matrix's singular values.
type Pick<'a> = dyn Fn(&SingularValues, &Progress) -> Result<f64> + Sync + 'a;

/// A `float64` for each matrix, picked from its singular values. An empty matrix gives zero.
fn map_singular_values(ctx: &Context, x: &Tensor, shape: &[usize], pick: &Pick) -> Result<Tensor> {
    /// The elements that repay a task of their own.
    const TASK_ELEMENTS: usize = 256;
    ensure!(
        x.dtype() != DType::Float16,
        "NumPy has no singular values for float16; convert to float32"
    );
    if x.size() == 0 {
        return ctx.zeros(DType::Float64, shape);
    }
    let mut axes = x.layout().axes();
    let mut sides = [axes.next_back(), axes.next_back()].map(Option::unwrap_or_default);
    sides.sort_unstable();
    let [(cols, col_stride), (rows, row_stride)] = sides;
    let batch = Layout::from_axes(axes, x.offset());

    let mut result = ctx.uninit(DType::Float64, shape)?;
    let per_task = TASK_ELEMENTS.div_ceil(rows * cols);
    let (count, tasks) = (batch.size(), batch.size().div_ceil(per_task));
    let lane = (rows + SingularValues::WORKSPACE_PER_COLUMN).saturating_mul(cols);
    let mut scratch = ctx.scratch::<f64>(lane.saturating_mul(ctx.pool().lanes(tasks)))?;
    let (norms, has_nan) = (SharedSlice::new(result.fresh::<f64>()), AtomicBool::new(false));
    ctx.run_with(tasks, &mut scratch, lane, |task, scratch| {
        let (matrix, workspace) = scratch.split_at_mut(rows * cols);
        let (first, progress) = (task * per_task, ctx.progress());
        // SAFETY: each task has a range of its own.
        let norms = unsafe { norms.slice(first..count.min(first + per_task)) };
        for (norm, position) in norms.iter_mut().zip(batch.offsets_from(first)) {
            let mut is_finite = true;
            for (row, values) in matrix.chunks_exact_mut(cols).enumerate() {
                progress.advance(cols)?;
                let start = position as isize - x.offset() as isize + row as isize * row_stride;
                let source = x.as_ptr().wrapping_offset(start * x.dtype().size() as isize);
                // SAFETY: this is a row or a column of one of the tensor's matrices.
                unsafe { read_run(ctx.isa(), x.dtype(), source, col_stride, values) };
                if !values.iter().all(|value| value.is_finite()) {
                    is_finite = false;
                    has_nan.fetch_or(values.iter().any(|value| value.is_nan()), Relaxed);
                }
            }
            *norm = match is_finite {
                true => pick(&SingularValues::new(matrix, cols, workspace, &progress)?, &progress)?,
                false => f64::NAN,
            };
        }
        Ok(())
    })?;
    ensure!(!has_nan.into_inner(), "{x} holds NaN, and so has no singular values");
    Ok(result)
}

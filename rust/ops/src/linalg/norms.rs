//! The norms of `numpy.linalg`.

use tensorscope_base::{DType, Result, Scalar, ensure};
use tensorscope_core::{Context, Dims, Layout, Tensor};

use super::contract::{ContractedOperand, contract};
use super::decompose::{inverse_or_nan, precision, singular_values};
use super::steps::{multiply, sum};
use super::views::matrix_axes;
use crate::elementwise::{BinaryOp, UnaryOp, binary, select, unary};
use crate::movement::converted;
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
    let of_singular_values = |pick: &dyn Fn(&Tensor, Axes) -> Result<Tensor>| {
        let norms = pick(&singular_values(ctx, x)?, Axes::of(&[-1]))?;
        let shape = both.resolve(x.shape())?.shape;
        converted(ctx, &norms.with_layout(Layout::row_major(&shape))?, norm_dtype(x))
    };
    match norm {
        MatrixNorm::Frobenius => vector_norm(ctx, x, both, 2.0),
        MatrixNorm::Nuclear => of_singular_values(&|all, last| reduce::sum(ctx, all, last, None)),
        MatrixNorm::Two => of_singular_values(&|all, last| extreme(ctx, all, last, true)),
        MatrixNorm::MinusTwo => {
            let has_values = x.shape()[rows].min(x.shape()[cols]) > 0;
            ensure!(has_values, "the matrices of {x} are empty, and have no least singular value");
            of_singular_values(&|all, last| extreme(ctx, all, last, false))
        }
        MatrixNorm::One => of_sums(-2, true),
        MatrixNorm::MinusOne => of_sums(-2, false),
        MatrixNorm::Infinity => of_sums(-1, true),
        MatrixNorm::MinusInfinity => of_sums(-1, false),
    }
}

/// The norm of each matrix times that of its inverse. It is infinite if the matrix is singular.
pub fn cond(ctx: &Context, x: &Tensor, norm: MatrixNorm) -> Result<Tensor> {
    let ([rows, cols], dtype) = (matrix_axes(x, [-2, -1])?, precision(&[x])?.part());
    ensure!(x.shape()[rows].min(x.shape()[cols]) > 0, "the matrices of {x} are empty");
    let ratio = if let MatrixNorm::Two | MatrixNorm::MinusTwo = norm {
        let (values, is_usual) = (singular_values(ctx, x)?, matches!(norm, MatrixNorm::Two));
        let [above, below] =
            [is_usual, !is_usual].map(|it| extreme(ctx, &values, Axes::of(&[-1]), it));
        binary(ctx, BinaryOp::Divide, &above?, &below?)?
    } else {
        let inverse = inverse_or_nan(ctx, x)?;
        // NaN has no singular values, but the infinity that stands for it here has NaN.
        let is_nan = unary(ctx, UnaryOp::IsNan, &inverse)?;
        let inverse = select(ctx, &is_nan, Scalar::Float(f64::INFINITY), &inverse)?;
        let own = matrix_norm(ctx, &converted(ctx, x, inverse.dtype())?, norm, false)?;
        binary(ctx, BinaryOp::Multiply, &own, &matrix_norm(ctx, &inverse, norm, false)?)?
    };
    let had_nan = reduce::any(ctx, &unary(ctx, UnaryOp::IsNan, x)?, Axes::of(&[-2, -1]))?;
    let stands = binary(ctx, BinaryOp::Equal, &ratio, &ratio)?;
    let stands = binary(ctx, BinaryOp::LogicalOr, &stands, &had_nan)?;
    converted(ctx, &select(ctx, &stands, &ratio, Scalar::Float(f64::INFINITY))?, dtype)
}

/// NumPy converts to `float64` whatever it does not know as a float, and that includes `bfloat16`.
fn norm_dtype(x: &Tensor) -> DType {
    match x.dtype().part() {
        dtype @ (DType::Float16 | DType::Float32) => dtype,
        _ => DType::Float64,
    }
}

fn magnitudes(ctx: &Context, x: &Tensor) -> Result<Tensor> {
    let dtype = if x.dtype().is_complex() { x.dtype() } else { norm_dtype(x) };
    unary(ctx, UnaryOp::Abs, &converted(ctx, x, dtype)?)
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
    if x.dtype().is_complex() {
        let [re, im] =
            x.parts()?.map(|it| sum_of_squares(ctx, &it, batch.clone(), summed.clone(), dtype));
        return binary(ctx, BinaryOp::Add, &re?, &im?);
    }
    let vector = x.layout().permuted(&summed);
    if vector.is_contiguous() && vector.size() <= LONGEST_DOT {
        let side = ContractedOperand { tensor: x, batch, free: Dims::new(), summed };
        return contract(ctx, &side, &side, dtype);
    }
    sum(ctx, &multiply(ctx, x, x, dtype)?, &summed, dtype)
}

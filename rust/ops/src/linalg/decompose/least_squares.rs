//! What follows from the singular values that are not too small to trust.

use tensorscope_base::{Bool, DType, Result, Scalar, ensure};
use tensorscope_core::{Context, Layout, Tensor, shape};

use super::factors::{singular_triples, singular_values};
use super::stack::{MatrixStack, precision};
use crate::complex::conjugate;
use crate::elementwise::BinaryOp::{Divide, Equal, Greater, Multiply, Subtract};
use crate::elementwise::{UnaryOp, binary, select, unary};
use crate::linalg::{matmul, matrix_transpose, vector_norm};
use crate::movement::{converted, copy};
use crate::reduce::{self, Axes};
use crate::transfer::only;
use crate::views::{expand_dims, pick};

const LAST: Axes = Axes { axes: Some(&[-1]), keep_dims: false };

/// How many singular values are above both `floor` and `share` times the greatest. The default
/// share is epsilon times the longer side. With under two axes, the rank is whether anything is
/// not zero.
pub fn matrix_rank(ctx: &Context, x: &Tensor, floor: f64, share: Option<f64>) -> Result<Tensor> {
    if x.rank() < 2 {
        return converted(ctx, &reduce::any(ctx, x, Axes::ALL)?, DType::Int64);
    }
    let stack = MatrixStack::of(x)?;
    let is_single = stack.dtype.part() == DType::Float32;
    let epsilon = if is_single { f32::EPSILON.into() } else { f64::EPSILON };
    let share = share.unwrap_or(epsilon * stack.rows.max(stack.cols) as f64);
    let values = singular_values(ctx, x)?;
    let are_above_floor = binary(ctx, Greater, &values, Scalar::Float(floor))?;
    let counted = binary(ctx, Multiply, &trusted(ctx, &values, share)?, &are_above_floor)?;
    reduce::count_nonzero(ctx, &counted, LAST)
}

/// The pseudo-inverse, in which singular values up to `tolerance` times the greatest count as zero.
pub fn pinv(ctx: &Context, x: &Tensor, tolerance: f64) -> Result<Tensor> {
    let stack = MatrixStack::of(x)?;
    let inverse = Inverse::new(ctx, &stack, x, tolerance)?;
    converted(ctx, &matmul(ctx, &inverse.scaled_v, &inverse.uh)?, stack.dtype)
}

/// The shortest `x` that brings `a @ x` nearest to `b`; the sums of the squared residuals, which
/// are empty unless every matrix is tall and of full rank; the ranks; and the singular values.
pub fn lstsq(ctx: &Context, a: &Tensor, b: &Tensor, tolerance: Option<f64>) -> Result<[Tensor; 4]> {
    let stack = MatrixStack { dtype: precision(&[a, b])?, ..MatrixStack::of(a)? };
    let sides = if b.rank() == 1 { expand_dims(b, &[1])? } else { b.clone() };
    let fits = sides.rank() >= 2 && sides.shape()[sides.rank() - 2] == stack.rows;
    ensure!(fits, "{a} has {} rows, and so must the right-hand side, {b}", stack.rows);
    let tolerance = match tolerance {
        None => f64::EPSILON * stack.rows.max(stack.cols) as f64,
        Some(given) if given < 0.0 => f64::EPSILON / 2.0,
        Some(given) => given,
    };
    shape::broadcast(&stack.batch, &sides.shape()[..sides.rank() - 2])?;
    let Inverse { scaled_v, uh, values, kept } = Inverse::new(ctx, &stack, a, tolerance)?;
    let x = matmul(ctx, &scaled_v, &matmul(ctx, &uh, &sides)?)?;
    drop((scaled_v, uh));

    let ranks = reduce::count_nonzero(ctx, &kept, LAST)?;
    let are_full = binary(ctx, Equal, &ranks, Scalar::Int(stack.cols as i64))?;
    let real = stack.dtype.part();
    let residuals = if stack.rows > stack.cols
        && only::<Bool>(&reduce::all(ctx, &are_full, Axes::ALL)?)?.get()
    {
        let gaps = binary(ctx, Subtract, &sides, &matmul(ctx, a, &x)?)?;
        let lengths = vector_norm(ctx, &gaps, Axes::of(&[-2]), 2.0)?;
        converted(ctx, &unary(ctx, UnaryOp::Square, &lengths)?, real)?
    } else {
        ctx.zeros(real, &[0])?
    };
    let x = if b.rank() == 1 { copy(ctx, &pick(&x, x.rank() - 1, 0)?)? } else { x };
    Ok([converted(ctx, &x, stack.dtype)?, residuals, ranks, converted(ctx, &values, real)?])
}

/// The two factors of a pseudo-inverse.
struct Inverse {
    /// The right singular vectors, each over its value, or zero if that is not kept.
    scaled_v: Tensor,
    uh: Tensor,
    values: Tensor,
    kept: Tensor,
}

impl Inverse {
    fn new(ctx: &Context, stack: &MatrixStack, x: &Tensor, tolerance: f64) -> Result<Self> {
        let [u_by_columns, values, vh] = singular_triples(ctx, stack, x, false)?;
        let kept = trusted(ctx, &values, tolerance)?;
        let divisors = select(ctx, &kept, &values, Scalar::Float(f64::INFINITY))?;
        let column = divisors.with_layout(Layout::row_major(&stack.shape(&[stack.side(), 1])))?;
        let scaled_v = matrix_transpose(&binary(ctx, Divide, &conjugate(ctx, &vh)?, &column)?)?;
        Ok(Self { scaled_v, uh: conjugate(ctx, &u_by_columns)?, values, kept })
    }
}

/// Whether each singular value is above `tolerance` times the greatest, which is the first.
fn trusted(ctx: &Context, values: &Tensor, tolerance: f64) -> Result<Tensor> {
    let last = values.rank() - 1;
    let greatest = values.narrow(last, 0, values.shape()[last].min(1))?;
    binary(ctx, Greater, values, &binary(ctx, Multiply, &greatest, Scalar::Float(tolerance))?)
}

//! The factorisations, with NumPy's shapes and dtypes.

use tensorscope_base::{DType, Result, Scalar};
use tensorscope_core::{Context, Tensor};
use tensorscope_numerics::decomposition::{Routine, Vectors};

use super::stack::MatrixStack;
use crate::creation::{eye, triangle};
use crate::elementwise::select;
use crate::linalg::matrix_transpose;
use crate::movement::{astype, converted};

/// The lower triangular `L` for which `L @ Lᴴ` is the matrix, or the upper `U` for which `Uᴴ @ U`
/// is. Only that triangle of the matrix is read.
pub fn cholesky(ctx: &Context, x: &Tensor, is_upper: bool) -> Result<Tensor> {
    let stack = MatrixStack::of_squares(x)?;
    // The lower factor of the transpose is the transpose of the upper one.
    let mut a = if is_upper { astype(ctx, x, stack.working())? } else { stack.columns(ctx, x)? };
    stack.run(ctx, Routine::Cholesky, &mut [&mut a])?;
    if is_upper { converted(ctx, &a, stack.dtype) } else { stack.result(ctx, a) }
}

/// A permutation, a lower triangle with ones on its diagonal and an upper one, whose product is the
/// matrix.
pub fn lu(ctx: &Context, x: &Tensor) -> Result<[Tensor; 3]> {
    let (stack, axis) = (MatrixStack::of(x)?, x.rank().saturating_sub(2));
    let real = MatrixStack { dtype: stack.dtype.part(), ..stack.clone() };
    let (mut a, mut p) =
        (stack.columns(ctx, x)?, orthogonal_room(ctx, &real, stack.rows, stack.rows)?);
    stack.run(ctx, Routine::Lu, &mut [&mut a, &mut p])?;
    let both = converted(ctx, &matrix_transpose(&a)?, stack.dtype)?;
    drop(a);
    let below = triangle(ctx, &both.narrow(axis + 1, 0, stack.side())?, -1, false)?;
    let ones = eye(ctx, [stack.rows, stack.side()], 0, DType::Bool)?;
    let upper = triangle(ctx, &both.narrow(axis, 0, stack.side())?, 0, true)?;
    Ok([real.result(ctx, p)?, select(ctx, &ones, Scalar::Int(1), &below)?, upper])
}

/// Orthonormal columns and an upper triangle, whose product is the matrix. If `is_complete`, the
/// first is square.
pub fn qr(ctx: &Context, x: &Tensor, is_complete: bool) -> Result<[Tensor; 2]> {
    let stack = MatrixStack::of(x)?;
    let inner = if is_complete { stack.rows } else { stack.side() };
    let (mut a, mut q) = (stack.columns(ctx, x)?, orthogonal_room(ctx, &stack, stack.rows, inner)?);
    stack.run(ctx, Routine::Qr(inner), &mut [&mut a, &mut q])?;
    let r = triangle(ctx, &matrix_transpose(&a)?.narrow(x.rank() - 2, 0, inner)?, 0, true)?;
    drop(a);
    Ok([stack.result(ctx, q)?, converted(ctx, &r, stack.dtype)?])
}

/// `u`, the singular values from the greatest down, and `vh`. If `is_full`, both are square.
pub fn svd(ctx: &Context, x: &Tensor, is_full: bool) -> Result<[Tensor; 3]> {
    let stack = MatrixStack::of(x)?;
    let [u, values, vh] = singular_triples(ctx, &stack, x, is_full)?;
    let values = converted(ctx, &values, stack.dtype.part())?;
    Ok([stack.result(ctx, u)?, values, converted(ctx, &vh, stack.dtype)?])
}

/// [`svd`] in double precision, with `u` stored by columns.
pub(super) fn singular_triples(
    ctx: &Context,
    stack: &MatrixStack,
    x: &Tensor,
    is_full: bool,
) -> Result<[Tensor; 3]> {
    let room = |len| orthogonal_room(ctx, stack, len, if is_full { len } else { stack.side() });
    let (mut u, mut vh) = (room(stack.rows)?, room(stack.cols)?);
    let (mut a, mut values) = (stack.columns(ctx, x)?, real_values(ctx, stack)?);
    let vectors = if is_full { Vectors::Full } else { Vectors::Thin };
    stack.run(ctx, Routine::Svd(vectors), &mut [&mut a, &mut values, &mut u, &mut vh])?;
    Ok([u, values, vh])
}

/// The singular values, from the greatest down.
pub fn svdvals(ctx: &Context, x: &Tensor) -> Result<Tensor> {
    converted(ctx, &singular_values(ctx, x)?, MatrixStack::of(x)?.dtype.part())
}

/// [`svdvals`] in `float64`.
pub fn singular_values(ctx: &Context, x: &Tensor) -> Result<Tensor> {
    let stack = MatrixStack::of(x)?;
    let (mut a, mut values) = (stack.columns(ctx, x)?, real_values(ctx, &stack)?);
    stack.run(ctx, Routine::Svd(Vectors::No), &mut [&mut a, &mut values])?;
    Ok(values)
}

/// The eigenvalues of a Hermitian matrix, ascending, and its eigenvectors as columns. Only the
/// lower triangle is read.
pub fn eigh(ctx: &Context, x: &Tensor) -> Result<[Tensor; 2]> {
    let stack = MatrixStack::of_squares(x)?;
    let (mut a, mut values) = (stack.columns(ctx, x)?, real_values(ctx, &stack)?);
    let mut vectors = stack.room(ctx, stack.rows, stack.rows)?;
    stack.run(
        ctx,
        Routine::Eigh { has_vectors: true },
        &mut [&mut a, &mut values, &mut vectors],
    )?;
    drop(a);
    Ok([converted(ctx, &values, stack.dtype.part())?, stack.result(ctx, vectors)?])
}

/// The values of [`eigh`].
pub fn eigvalsh(ctx: &Context, x: &Tensor) -> Result<Tensor> {
    let stack = MatrixStack::of_squares(x)?;
    let (mut a, mut values) = (stack.columns(ctx, x)?, real_values(ctx, &stack)?);
    stack.run(ctx, Routine::Eigh { has_vectors: false }, &mut [&mut a, &mut values])?;
    converted(ctx, &values, stack.dtype.part())
}

/// The eigenvalues in no order, and the eigenvectors as columns of length one. Both are complex.
pub fn eig(ctx: &Context, x: &Tensor) -> Result<[Tensor; 2]> {
    let stack = MatrixStack::of_squares(x)?;
    let complex = MatrixStack { dtype: stack.dtype.to_complex(), ..stack.clone() };
    let mut values = ctx.uninit(DType::Complex128, &stack.shape(&[stack.rows]))?;
    let (mut a, mut vectors) = (stack.columns(ctx, x)?, complex.room(ctx, stack.rows, stack.rows)?);
    stack.run(ctx, Routine::Eig { has_vectors: true }, &mut [&mut a, &mut values, &mut vectors])?;
    drop(a);
    Ok([converted(ctx, &values, complex.dtype)?, complex.result(ctx, vectors)?])
}

/// The values of [`eig`].
pub fn eigvals(ctx: &Context, x: &Tensor) -> Result<Tensor> {
    let stack = MatrixStack::of_squares(x)?;
    let mut values = ctx.uninit(DType::Complex128, &stack.shape(&[stack.rows]))?;
    let mut a = stack.columns(ctx, x)?;
    stack.run(ctx, Routine::Eig { has_vectors: false }, &mut [&mut a, &mut values])?;
    converted(ctx, &values, stack.dtype.to_complex())
}

fn real_values(ctx: &Context, stack: &MatrixStack) -> Result<Tensor> {
    ctx.uninit(DType::Float64, &stack.shape(&[stack.side()]))
}

/// Room for orthonormal columns. Those of an empty matrix are the identity's.
fn orthogonal_room(ctx: &Context, stack: &MatrixStack, rows: usize, cols: usize) -> Result<Tensor> {
    let room = stack.room(ctx, rows, cols)?;
    match stack.side() == 0 && room.size() > 0 {
        true => stack.columns(ctx, &eye(ctx, [rows, cols], 0, DType::Bool)?),
        false => Ok(room),
    }
}

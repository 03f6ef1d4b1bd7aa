//! Linear systems, inverses and determinants.

use tensorscope_base::{DType, Result, Scalar, bail, ensure, error};
use tensorscope_core::{Context, Dims, Layout, Tensor, shape};
use tensorscope_numerics::decomposition::Routine;

use super::stack::{MatrixStack, precision, square_side};
use crate::charges::{count, tensor_charge};
use crate::complex::conjugate;
use crate::creation::{eye, full};
use crate::linalg::matrix_transpose;
use crate::movement::converted;

/// The `x` for which `a @ x` is `b`. As in NumPy, `b` is a vector only if it has one axis.
pub fn solve(ctx: &Context, a: &Tensor, b: &Tensor) -> Result<Tensor> {
    let system = LinearSystems::new(a, b)?;
    let mut sides = system.sides(ctx, b)?;
    system.run(ctx, a, &mut sides, |sides| Routine::Solve { sides, is_lenient: false })?;
    system.result(ctx, sides, b)
}

/// [`solve`] for triangular matrices, whose other triangle is not read.
pub fn solve_triangular(ctx: &Context, a: &Tensor, b: &Tensor, is_lower: bool) -> Result<Tensor> {
    let system = LinearSystems::new(a, b)?;
    let mut sides = system.sides(ctx, b)?;
    system.run(ctx, a, &mut sides, |sides| Routine::SolveTriangular { sides, is_lower })?;
    system.result(ctx, sides, b)
}

/// [`solve`] for the matrices that have this Cholesky factor.
pub fn cholesky_solve(
    ctx: &Context,
    factor: &Tensor,
    b: &Tensor,
    is_upper: bool,
) -> Result<Tensor> {
    let system = LinearSystems::new(factor, b)?;
    let (mut sides, adjoint) = (system.sides(ctx, b)?, matrix_transpose(&conjugate(ctx, factor)?)?);
    let [lower, upper] = if is_upper { [&adjoint, factor] } else { [factor, &adjoint] };
    for (a, is_lower) in [(lower, true), (upper, false)] {
        system.run(ctx, a, &mut sides, |sides| Routine::SolveTriangular { sides, is_lower })?;
    }
    system.result(ctx, sides, b)
}

/// The inverse of each matrix.
pub fn inv(ctx: &Context, x: &Tensor) -> Result<Tensor> {
    let stack = MatrixStack::of_squares(x)?;
    stack.result(ctx, inverse_columns(ctx, &stack, x, false)?)
}

/// [`inv`] in double precision, with NaN for a singular matrix.
pub fn inverse_or_nan(ctx: &Context, x: &Tensor) -> Result<Tensor> {
    matrix_transpose(&inverse_columns(ctx, &MatrixStack::of_squares(x)?, x, true)?)
}

fn inverse_columns(
    ctx: &Context,
    stack: &MatrixStack,
    x: &Tensor,
    is_lenient: bool,
) -> Result<Tensor> {
    let (mut a, sides) = (stack.columns(ctx, x)?, stack.rows);
    if a.size() == 0 {
        return Ok(a);
    }
    let mut inverse = stack.columns(ctx, &eye(ctx, [sides, sides], 0, DType::Bool)?)?;
    stack.run(ctx, Routine::Solve { sides, is_lenient }, &mut [&mut a, &mut inverse])?;
    Ok(inverse)
}

/// Square matrices and their right-hand sides, whose shapes have been checked.
struct LinearSystems {
    /// With the batch of both.
    stack: MatrixStack,
    /// One matrix serves every side, and so is factored once.
    is_shared: bool,
}

impl LinearSystems {
    fn new(a: &Tensor, b: &Tensor) -> Result<Self> {
        let (side, dtype) = (square_side(a)?, precision(&[a, b])?);
        let (batch, rows) = match *b.shape() {
            [] => bail!("the right-hand side, {b}, needs an axis"),
            [rows] => (&[][..], rows),
            [ref batch @ .., rows, _] => (batch, rows),
        };
        ensure!(rows == side, "{a} has {side} rows, but the right-hand side, {b}, has {rows}");
        let own = MatrixStack::new(a.shape(), dtype);
        let batch =
            shape::broadcast(&own.batch, batch).map_err(|it| error!("{a} and {b}: {it}"))?;
        Ok(Self { is_shared: count(&own.batch) == 1, stack: MatrixStack { batch, ..own } })
    }

    fn sides(&self, ctx: &Context, b: &Tensor) -> Result<Tensor> {
        if b.rank() > 1 {
            return self.stack.columns(ctx, b);
        }
        let column = Layout::from_axes(b.layout().axes().chain([(1, 0)]), b.offset());
        self.stack.columns(ctx, &b.with_layout(column)?)
    }

    fn run(
        &self,
        ctx: &Context,
        a: &Tensor,
        sides: &mut Tensor,
        routine: impl Fn(usize) -> Routine,
    ) -> Result<()> {
        if self.stack.batch.contains(&0) {
            return Ok(());
        }
        let stack = match self.is_shared {
            true => &MatrixStack::new(a.shape(), self.stack.dtype),
            false => &self.stack,
        };
        let each = sides.size().checked_div(count(&stack.shape(&[stack.rows]))).unwrap_or(0);
        stack.run(ctx, routine(each), &mut [&mut stack.columns(ctx, a)?, sides])
    }

    fn result(&self, ctx: &Context, sides: Tensor, b: &Tensor) -> Result<Tensor> {
        let solutions = self.stack.result(ctx, sides)?;
        match b.rank() {
            1 => solutions.with_layout(Layout::row_major(&self.stack.shape(&[self.stack.rows]))),
            _ => Ok(solutions),
        }
    }
}

/// The determinant of each matrix.
pub fn det(ctx: &Context, x: &Tensor) -> Result<Tensor> {
    let (stack, [whole, ..]) = determinants(ctx, x)?;
    converted(ctx, &whole, stack.dtype)
}

/// The sign of each determinant, and the logarithm of its size, which cannot overflow.
pub fn slogdet(ctx: &Context, x: &Tensor) -> Result<[Tensor; 2]> {
    let (stack, [_, sign, logarithm]) = determinants(ctx, x)?;
    Ok([converted(ctx, &sign, stack.dtype)?, converted(ctx, &logarithm, stack.dtype.part())?])
}

/// No less than [`det`] is charged beyond its result, for real matrices. Gives the result's shape.
pub fn det_overhead(ctx: &Context, dtype: DType, shape: &[usize]) -> Result<(Dims, u64)> {
    let stack = MatrixStack::of_squares(&ctx.zeros(dtype, &[])?.broadcast_to(shape)?)?;
    let results = tensor_charge(DType::Float64, count(&stack.batch)).saturating_mul(3);
    let copy = tensor_charge(DType::Float64, count(shape));
    let scratch = stack.scratch_bytes(ctx, Routine::Determinant);
    Ok((stack.batch, results.saturating_add(copy).saturating_add(scratch)))
}

fn determinants(ctx: &Context, x: &Tensor) -> Result<(MatrixStack, [Tensor; 3])> {
    let stack = MatrixStack::of_squares(x)?;
    // These are the answers for an empty matrix.
    let start = |value, dtype| full(ctx, Scalar::Int(value), dtype, &stack.batch);
    let (mut whole, mut sign) = (start(1, stack.working())?, start(1, stack.working())?);
    let (mut logarithm, mut a) = (start(0, DType::Float64)?, stack.columns(ctx, x)?);
    stack.run(ctx, Routine::Determinant, &mut [&mut a, &mut whole, &mut sign, &mut logarithm])?;
    Ok((stack, [whole, sign, logarithm]))
}

//! Decompositions, and what they solve.

use tensorscope_core::{Context, Tensor};
use tensorscope_ops::linalg::{self, MatrixNorm};

bridge! {
    class DecompositionCalls;

    fn solve(ctx: &Context, a: &Tensor, b: &Tensor) -> Tensor {
        linalg::solve(ctx, a, b)
    }

    fn solve_triangular(ctx: &Context, a: &Tensor, b: &Tensor, upper: bool) -> Tensor {
        linalg::solve_triangular(ctx, a, b, !upper)
    }

    fn cholesky_solve(ctx: &Context, factor: &Tensor, b: &Tensor, upper: bool) -> Tensor {
        linalg::cholesky_solve(ctx, factor, b, upper)
    }

    fn inv(ctx: &Context, a: &Tensor) -> Tensor {
        linalg::inv(ctx, a)
    }

    fn det(ctx: &Context, a: &Tensor) -> Tensor {
        linalg::det(ctx, a)
    }

    fn slogdet(ctx: &Context, a: &Tensor) -> [Tensor; 2] {
        linalg::slogdet(ctx, a)
    }

    fn cholesky(ctx: &Context, a: &Tensor, upper: bool) -> Tensor {
        linalg::cholesky(ctx, a, upper)
    }

    fn lu(ctx: &Context, a: &Tensor) -> [Tensor; 3] {
        linalg::lu(ctx, a)
    }

    fn qr(ctx: &Context, a: &Tensor, complete: bool) -> [Tensor; 2] {
        linalg::qr(ctx, a, complete)
    }

    fn svd(ctx: &Context, a: &Tensor, full: bool) -> [Tensor; 3] {
        linalg::svd(ctx, a, full)
    }

    fn svdvals(ctx: &Context, a: &Tensor) -> Tensor {
        linalg::svdvals(ctx, a)
    }

    fn eigh(ctx: &Context, a: &Tensor) -> [Tensor; 2] {
        linalg::eigh(ctx, a)
    }

    fn eigvalsh(ctx: &Context, a: &Tensor) -> Tensor {
        linalg::eigvalsh(ctx, a)
    }

    fn eig(ctx: &Context, a: &Tensor) -> [Tensor; 2] {
        linalg::eig(ctx, a)
    }

    fn eigvals(ctx: &Context, a: &Tensor) -> Tensor {
        linalg::eigvals(ctx, a)
    }

    fn pinv(ctx: &Context, a: &Tensor, tolerance: f64) -> Tensor {
        linalg::pinv(ctx, a, tolerance)
    }

    fn matrix_rank(ctx: &Context, a: &Tensor, tol: f64, has_rtol: bool, rtol: f64) -> Tensor {
        linalg::matrix_rank(ctx, a, tol, has_rtol.then_some(rtol))
    }

    fn lstsq(ctx: &Context, a: &Tensor, b: &Tensor, is_given: bool, tolerance: f64) -> [Tensor; 4] {
        linalg::lstsq(ctx, a, b, is_given.then_some(tolerance))
    }

    /// Takes the ordinal of a `MatrixNorm`.
    fn cond(ctx: &Context, a: &Tensor, norm: i32) -> Tensor {
        linalg::cond(ctx, a, MatrixNorm::ALL[norm as usize])
    }
}

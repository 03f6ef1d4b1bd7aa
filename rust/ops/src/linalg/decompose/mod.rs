//! Decompositions of each matrix in the last two axes, and what they solve.
//!
//! As in NumPy, the work is done in double precision, and the results are then rounded. faer does
//! it, on private copies and in charged scratch, and its products run on our engine.

mod engine;
mod factors;
mod least_squares;
mod solving;
mod stack;

pub(super) use self::factors::singular_values;
pub use self::factors::{cholesky, eig, eigh, eigvals, eigvalsh, lu, qr, svd, svdvals};
pub use self::least_squares::{lstsq, matrix_rank, pinv};
pub(super) use self::solving::inverse_or_nan;
pub use self::solving::{cholesky_solve, det, det_overhead, inv, slogdet, solve, solve_triangular};
pub(super) use self::stack::{precision, square_side};

//! Elementary functions on vectors of `f32` or `f64`, for use inside any kernel.
//!
//! Everything here is `#[inline(always)]`, so it takes on the instruction set of the
//! [`with_simd!`](crate::with_simd) that calls it. A closure on the way needs that attribute too.
//!
//! Error bounds are measured, in units in the last place, and hold with or without fused multiply-
//! add. Subnormals, infinities, NaN and the sign of zero are handled as C does. A lane's result
//! never depends on the other lanes.
//!
//! Each polynomial is a minimax fit, weighted by its effect on the final result, of the function
//! that its comment names. The constant term comes first.

mod exponential;
mod lanes;
mod logarithm;
pub(super) mod widened;

pub use exponential::{erf, exp, exp_non_positive, normal_tail, over_one_plus_exp, tanh};
pub use lanes::Lanes;
pub use logarithm::{log, log_add_exp, log1p, log2, log10};

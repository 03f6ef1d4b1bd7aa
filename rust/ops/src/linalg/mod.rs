//! Matrix products and what is built on them.

mod columns;
mod contract;
mod einsum;
mod matmul;
mod norms;
mod singular;
mod steps;
#[cfg(test)]
mod tests;
mod views;

pub use contract::{outer, tensordot, tensordot_axes};
pub use einsum::{einsum, einsum_overhead};
pub use matmul::{matmul, matmul_as, matmul_scratch, matmul_shape, vecdot};
pub use norms::{MatrixNorm, matrix_norm, vector_norm};
pub use views::{diagonal, matrix_transpose, trace};

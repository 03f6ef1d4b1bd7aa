//! Matrix products, decompositions, and what is built on them.

mod columns;
mod contract;
mod decompose;
mod einsum;
mod matmul;
mod norms;
mod steps;
mod structured;
#[cfg(test)]
mod tests;
mod views;

pub use contract::{outer, tensordot, tensordot_axes};
pub use decompose::*;
pub use einsum::{einsum, einsum_overhead};
pub use matmul::{matmul, matmul_as, matmul_scratch, matmul_shape, vecdot};
pub use norms::{MatrixNorm, cond, matrix_norm, vector_norm};
pub use structured::{cross, diag, kron, matrix_power};
pub use views::{diagonal, matrix_transpose, trace};

//! Loops over slices. Nothing here allocates, spawns a thread or sees a tensor.

mod dispatch;
pub mod elementwise;
pub mod gemm;
pub mod movement;
pub mod nn;
pub mod order;
pub mod random;
mod raw;
pub mod reduce;
pub mod spatial;

pub use tensorscope_base::Isa;

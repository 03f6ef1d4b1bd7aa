//! Loops over slices. Nothing here allocates, spawns a thread or sees a tensor.
//!
//! A kernel that one call can keep busy for long takes a [`Progress`](tensorscope_base::Progress).
//! If that stops it, what it was writing is left in no particular state.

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

pub use dispatch::portable;
pub use tensorscope_base::Isa;

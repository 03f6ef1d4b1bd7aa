//! The memory budget, buffers, layouts, tensors and the thread pool.

mod context;
mod latch;
mod layout;
pub mod memory;
mod pool;
mod read_only;
pub mod shape;
mod storage;
pub mod sync;
pub mod system;
mod tensor;
pub mod testing;

pub use context::Context;
pub use layout::{Layout, Offsets};
pub use memory::{Account, Budget, Charge, List, Scratch};
pub use pool::{Pool, SharedSlice};
pub use read_only::ReadOnly;
pub use shape::{Dims, MAX_RANK, Strides};
pub use storage::{Foreign, Storage};
pub use tensor::{Description, Tensor};

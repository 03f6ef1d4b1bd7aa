//! The locks and atomics that accounts, the budget and the handles are made of.
//!
//! With `--cfg shuttle` they are the model checker's, which explores their interleavings.

#[cfg(not(shuttle))]
pub use std::sync::{Condvar, Mutex, MutexGuard, atomic};
#[cfg(not(shuttle))]
pub use std::{thread, thread_local};

#[cfg(shuttle)]
pub use shuttle::sync::{Condvar, Mutex, MutexGuard, atomic};
#[cfg(shuttle)]
pub use shuttle::{thread, thread_local};

pub use crate::latch::Latch;

//! Charge, then allocate.
//!
//! An [`Account`] is a scope's share of the process-wide [`Budget`]. A [`Charge`] is bytes taken
//! from an account, its ancestors and the budget, and a buffer is a block with its charge.
//!
//! Locks are taken in this order: a storage's claims, an account's gate, a reservation, the
//! budget's ledger.

mod account;
mod allowance;
mod block;
mod budget;
mod buffer;
mod charge;
#[cfg(debug_assertions)]
mod faults;
mod list;
mod meter;
mod reservation;
mod spill;
mod stripe;
#[cfg(test)]
mod tests;

use std::sync::PoisonError;

pub use account::{Account, Terms};
pub use allowance::Reused;
pub use block::footprint;
pub(crate) use budget::shortage_error;
pub use budget::{Budget, Host, Usage};
pub use buffer::Scratch;
pub(crate) use buffer::{Buffer, InitialContents};
pub use charge::Charge;
pub use list::{List, allocation_failed};
pub use meter::{HeapReading, Metered, measure};
pub use reservation::RESERVATION;
pub use spill::SpillFolder;
pub use stripe::Striped;

use crate::sync::{Mutex, MutexGuard};

/// Locks a mutex, poisoned or not: a panic is reported once, and must not disable the library.
#[inline]
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

//! Fails a chosen allocation, for the tests. Release builds do not have this module.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use tensorscope_base::Result;

use super::{Budget, allocation_failed};

/// The allocations up to and including the one that fails, or zero if none is to.
#[derive(Default)]
pub(super) struct Countdown(AtomicU64);

impl Countdown {
    pub fn is_running(&self) -> bool {
        self.0.load(Relaxed) != 0
    }

    pub fn count(&self, bytes: u64) -> Result<()> {
        match self.0.fetch_update(Relaxed, Relaxed, |left| left.checked_sub(1)) {
            Ok(1) => Err(allocation_failed(bytes)),
            _ => Ok(()),
        }
    }
}

impl Budget {
    /// Makes the `nth` allocation from now fail, on whichever thread; 0 makes none. Returns
    /// whether the failure that was ordered before is still to come.
    pub fn fail_allocation(&self, nth: u64) -> bool {
        self.countdown.0.swap(nth, Relaxed) != 0
    }
}

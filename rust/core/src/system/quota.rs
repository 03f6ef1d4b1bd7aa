//! The count of mappings. Linux limits it, and a JVM that cannot map a thread's stack aborts.
//!
//! Neighbouring mappings merge, but freeing one splits them again and cannot be refused. So each
//! is counted as if it stood alone.

use std::sync::LazyLock;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::probe::mapping_limit;

/// The library's share of the system's limit.
pub(super) static MAPPINGS: LazyLock<Quota> =
    LazyLock::new(|| Quota::new(mapping_limit().map_or(u64::MAX, |limit| limit / 4 * 3)));

/// A limited number of something.
pub(super) struct Quota {
    taken: AtomicU64,
    limit: u64,
}

/// One of them, until it is dropped.
pub(super) struct Permit(&'static Quota);

impl Quota {
    pub const fn new(limit: u64) -> Self {
        Self { taken: AtomicU64::new(0), limit }
    }

    pub fn take(&'static self) -> Option<Permit> {
        let one_more = |taken| (taken < self.limit).then_some(taken + 1);
        self.taken.fetch_update(Relaxed, Relaxed, one_more).ok().map(|_| Permit(self))
    }

    /// Whether so many are taken that the rest should be used sparingly.
    #[cfg(target_os = "linux")]
    pub fn is_scarce(&self) -> bool {
        self.taken.load(Relaxed) >= self.limit / 3
    }
}

impl Drop for Permit {
    fn drop(&mut self) {
        self.0.taken.fetch_sub(1, Relaxed);
    }
}

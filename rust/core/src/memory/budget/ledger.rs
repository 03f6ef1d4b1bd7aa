//! The figures that the process-wide lock guards. Nothing here talks to the system.

use super::cache::Cache;
use super::cleanup::CleanupThread;

const MAX_CACHED: u64 = 1 << 30;

pub(super) struct Ledger {
    pub charged: u64,
    pub peak: u64,
    pub limit: u64,
    pub origin: String,
    pub has_default_limit: bool,
    /// All the bytes ever taken from the system. It wraps.
    pub taken: u64,
    /// Bytes taken from the system that no live check has covered.
    pub unchecked: u64,
    pub cache: Cache,
    /// Bytes that have left the cache, and are being unmapped.
    pub releasing: u64,
    /// Nothing is cached without it.
    pub cleanup: Option<CleanupThread>,
}

impl Ledger {
    pub fn new(limit: u64, origin: String) -> Self {
        Self {
            charged: 0,
            peak: 0,
            limit,
            origin,
            has_default_limit: false,
            taken: 0,
            unchecked: 0,
            cache: Cache::new(),
            releasing: 0,
            cleanup: None,
        }
    }

    pub fn room(&self) -> u64 {
        self.limit.saturating_sub(self.charged)
    }

    /// All that the library has from the system.
    pub fn held(&self) -> u64 {
        self.charged + self.cache.bytes() + self.releasing
    }

    pub fn charge(&mut self, bytes: u64) {
        self.charged += bytes;
        self.peak = self.peak.max(self.charged);
    }

    /// The most that the cache may keep.
    pub fn cache_bound(&self) -> u64 {
        self.cache_bound_after(0)
    }

    /// The most that the cache may keep once a charge of `bytes` has ended.
    pub fn cache_bound_after(&self, bytes: u64) -> u64 {
        let room = self.limit.saturating_sub(self.charged.saturating_sub(bytes));
        let bound = room.min(self.limit / 2).min(MAX_CACHED).min(self.cache.worth_keeping());
        if self.cleanup.is_some() { bound } else { 0 }
    }
}

//! The figures that the process-wide lock guards. Nothing here talks to the system.

use std::thread::Thread;

use super::cache::Cache;
use super::janitor::{Janitor, MAX_RETAINED};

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
    /// Bytes taken from the C allocator or given back to it since the janitor last looked. The end
    /// of a charge does not say what it paid for, so a large block is subtracted beforehand.
    pub turnover: i64,
    is_janitor_called: bool,
    /// Nothing is cached without it.
    pub janitor: Option<Janitor>,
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
            turnover: 0,
            is_janitor_called: false,
            janitor: None,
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
        if self.janitor.is_some() { bound } else { 0 }
    }

    pub fn add_turnover(&mut self, bytes: u64) {
        self.turnover = self.turnover.saturating_add_unsigned(bytes);
    }

    /// Returns the turnover, and starts it again.
    pub fn take_turnover(&mut self) -> i64 {
        self.is_janitor_called = false;
        std::mem::take(&mut self.turnover)
    }

    /// The janitor, the first time that the allocator could be keeping too much.
    pub fn janitor_to_wake(&mut self) -> Option<Thread> {
        if self.turnover < MAX_RETAINED as i64 || self.is_janitor_called {
            return None;
        }
        self.is_janitor_called = true;
        self.janitor.as_ref().map(Janitor::thread)
    }
}

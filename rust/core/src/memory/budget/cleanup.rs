//! The thread that gives idle memory back: cached blocks, and what the C allocator keeps.
//!
//! The allocator has the small blocks and the bookkeeping. It keeps their pages after a free, in a
//! pool for each thread, and cannot cheaply say how many. But they show as growth of the process
//! that the ledger does not explain. So does a growing heap, which costs a needless trim or two.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use super::Budget;
use crate::memory::lock;
use crate::system::{Demand, allocator};

const TICK: Duration = Duration::from_millis(500);
/// What the allocator may keep for reuse while the library is busy.
const MAX_RETAINED: u64 = 8 << 20;
/// How much may be freed to it between two looks.
const LOOK_INTERVAL: i64 = 4 << 20;
/// What it may keep after a quiet tick.
const MAX_RETAINED_IDLE: u64 = 1 << 20;
/// A trim stalls other users of the allocator, so it is followed by a rest this many times as long.
/// Its wait for a core does not count: a crowded machine is where the most builds up.
const REST: u32 = 4;

pub(super) struct CleanupThread {
    handle: JoinHandle<()>,
    should_stop: Arc<AtomicBool>,
}

impl CleanupThread {
    fn stop(self) {
        self.should_stop.store(true, Relaxed);
        self.handle.thread().unpark();
        let _ = self.handle.join();
    }
}

impl Budget {
    /// Starts to cache freed blocks, if a thread can be started to drain them.
    pub fn start_cleanup(&'static self) {
        let should_stop = Arc::new(AtomicBool::new(false));
        let (flag, unexplained) = (should_stop.clone(), self.unexplained());
        let thread =
            thread::Builder::new().name("tensorscope-cleanup".into()).stack_size(256 << 10);
        let Ok(handle) = thread.spawn(move || self.clean_up_until(&flag, unexplained)) else {
            return;
        };
        let former = lock(&self.ledger).cleanup.replace(CleanupThread { handle, should_stop });
        former.into_iter().for_each(CleanupThread::stop);
    }

    /// Empties the cache and ends its thread.
    pub fn stop_cleanup(&self) {
        let cleanup = lock(&self.ledger).cleanup.take();
        cleanup.into_iter().for_each(CleanupThread::stop);
        self.trim();
    }

    /// Notes the end of charges, and calls the cleanup thread when it is time to look.
    pub(in crate::memory) fn note_freed(&self, bytes: u64) {
        let before = self.freed_to_allocator.fetch_add(bytes as i64, Relaxed);
        if before < LOOK_INTERVAL && before.wrapping_add(bytes as i64) >= LOOK_INTERVAL {
            let cleanup = lock(&self.ledger).cleanup.as_ref().map(|it| it.handle.thread().clone());
            cleanup.iter().for_each(thread::Thread::unpark);
        }
    }

    /// `least` is the lowest that [`Self::unexplained`] has been since the last trim.
    fn clean_up_until(&self, should_stop: &AtomicBool, mut least: i64) {
        let (mut next_tick, mut was_busy) = (Instant::now() + TICK, false);
        // A reading among busy threads is off by the pages that they are touching.
        let mut least_when_idle = least;
        while !should_stop.load(Relaxed) {
            thread::park_timeout(next_tick.saturating_duration_since(Instant::now()));
            let is_tick = Instant::now() >= next_tick;
            if is_tick {
                let mut ledger = self.with_current_limit(lock(&self.ledger));
                ledger.cache.advance_tick();
                self.unlock(ledger);
                next_tick = Instant::now() + TICK;
            }
            let is_busy = self.freed_to_allocator.swap(0, Relaxed) != 0 || !is_tick;
            if is_busy {
                least = self.trim_allocator_if_grown(least, MAX_RETAINED);
            } else if was_busy {
                least = self.trim_allocator_if_grown(least.min(least_when_idle), MAX_RETAINED_IDLE);
                least_when_idle = least;
            }
            was_busy = is_busy;
        }
    }

    /// Returns the new `least`.
    fn trim_allocator_if_grown(&self, least: i64, allowed: u64) -> i64 {
        let unexplained = self.unexplained();
        if unexplained - least <= allowed as i64 {
            return least.min(unexplained);
        }
        let (rest, left) = (allocator::trim() * REST, self.unexplained());
        // What was freed meanwhile may have been missed, and must not pass for untrimmable.
        let missed = self.freed_to_allocator.load(Relaxed).max(0);
        thread::sleep(rest.min(TICK));
        left - missed
    }

    /// The process's anonymous memory that is not in the ledger.
    fn unexplained(&self) -> i64 {
        let ours = self.complete(Demand::default(), &lock(&self.ledger)).resident();
        self.host.anonymous().map_or(0, |anonymous| anonymous as i64 - ours as i64)
    }
}

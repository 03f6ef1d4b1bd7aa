//! Where callers post jobs and workers choose among them. Neither takes a lock to do so.

use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicPtr, AtomicU64, AtomicUsize};
use std::time::{Duration, Instant};
use std::{array, hint, iter, ptr, thread};

use super::job::Job;
use crate::memory::lock;
use crate::sync::{Condvar, Mutex};

/// How many jobs can be posted at once.
pub(super) const SLOTS: usize = u64::BITS as usize;
/// How long a thread that is out of work stays awake. Waking one takes tens of microseconds, and
/// the others' last tasks, or the next op, usually come within this time.
const SPIN_TIME: Duration = Duration::from_micros(200);
/// How long a worker that cannot be shared evenly stays with one job while another wants it.
const TIME_SLICE: Duration = Duration::from_millis(1);
/// How often a caller that waits for its helpers looks for a stop.
const STOP_CHECK_INTERVAL: Duration = Duration::from_millis(2);

/// In [`JobSlot::state`]: the job may be joined.
const POSTED: usize = 1 << (usize::BITS - 1);
/// In [`JobSlot::state`]: the caller sleeps until the last worker leaves.
const AWAITED: usize = POSTED >> 1;
/// In [`JobSlot::state`]: how many workers are in the slot.
const HELPERS: usize = AWAITED - 1;

pub(super) struct JobTable {
    slots: [JobSlot; SLOTS],
    /// A bit for each slot that a caller holds.
    held: AtomicU64,
    /// A bit for each slot whose job may have tasks left. Idle workers watch it.
    open: AtomicU64,
    /// How many helpers the posted jobs want in all.
    demand: AtomicUsize,
    /// How many workers are in [`Self::serve`] or on their way to it.
    awake: AtomicUsize,
    counts: WorkerCounts,
}

/// What changes only with the pool's size. Small ops read it, so it has a cache line of its own.
#[derive(Default)]
#[repr(align(128))]
struct WorkerCounts {
    workers: AtomicUsize,
    /// How often the workers have been replaced.
    generation: AtomicUsize,
}

#[derive(Default)]
#[repr(align(128))]
struct JobSlot {
    state: AtomicUsize,
    /// On its caller's stack. Only a worker that entered while it was [`POSTED`] may follow it.
    job: AtomicPtr<Job<'static>>,
    /// A copy of [`Job::helpers_wanted`], for workers that have not entered.
    wanted: AtomicUsize,
    sleep: Mutex<()>,
    emptied: Condvar,
}

/// A posted job. Dropping it withdraws the job, and waits until no worker can reach it.
struct PostedJob<'a> {
    job_table: &'a JobTable,
    index: usize,
    job: &'a Job<'a>,
}

impl Default for JobTable {
    fn default() -> Self {
        Self {
            slots: array::from_fn(|_| JobSlot::default()),
            held: AtomicU64::new(0),
            open: AtomicU64::new(0),
            demand: AtomicUsize::new(0),
            awake: AtomicUsize::new(0),
            counts: WorkerCounts::default(),
        }
    }
}

impl JobTable {
    #[inline]
    pub fn workers(&self) -> usize {
        self.counts.workers.load(Relaxed)
    }

    pub fn generation(&self) -> usize {
        self.counts.generation.load(Relaxed)
    }

    /// Makes the present workers leave after their tasks, in favour of `count` new ones.
    pub fn replace_workers(&self, count: usize) {
        self.counts.workers.store(count, Relaxed);
        self.counts.generation.fetch_add(1, Relaxed);
    }

    /// Posts `job`, calls `wake_workers`, works on the job to its end and withdraws it. Does
    /// nothing if the table is full. It waits only for workers that are in one of its tasks.
    pub fn post(&self, job: &Job, wake_workers: impl FnOnce()) -> Option<()> {
        let lowest_free = |held: u64| Some(held | held.checked_add(1)?);
        let index = self.held.fetch_update(SeqCst, SeqCst, lowest_free).ok()?.trailing_ones();
        let posted = PostedJob { job_table: self, index: index as usize, job };
        let slot = &self.slots[posted.index];
        slot.job.store(ptr::from_ref(job).cast_mut().cast(), Relaxed);
        slot.wanted.store(job.helpers_wanted(), Relaxed);
        slot.state.fetch_or(POSTED, SeqCst);
        self.demand.fetch_add(job.helpers_wanted(), SeqCst);
        self.open.fetch_or(1 << index, SeqCst);
        wake_workers();
        while job.take_task(0) {}
        Some(())
    }

    /// How many workers the posted jobs can keep busy.
    fn usable_workers(&self) -> usize {
        self.demand.load(SeqCst).min(self.workers())
    }

    pub fn is_short_of_workers(&self) -> bool {
        self.awake.load(SeqCst) < self.usable_workers()
    }

    /// Calls `wake_one` for each further worker that is needed, which must call [`Self::serve`].
    pub fn call_workers(&self, mut wake_one: impl FnMut()) {
        // Of many workers, the first may be asleep again before the last is woken: hence the bound.
        (0..self.workers()).take_while(|_| self.count_one_awake()).for_each(|_| wake_one());
    }

    /// Counts one more worker as awake, if a job needs one.
    fn count_one_awake(&self) -> bool {
        let one_more = |awake| (awake < self.usable_workers()).then_some(awake + 1);
        self.neediest(!0).is_some() && self.awake.fetch_update(SeqCst, SeqCst, one_more).is_ok()
    }

    /// A worker's life between two sleeps: it helps with jobs until none has come for a while.
    pub fn serve(&self, generation: usize) {
        let is_current = || self.generation() == generation;
        loop {
            // Idle workers give way to other threads; a caller, whose op is about to end, does not.
            while is_current() && soon(|| self.neediest(!0).is_some(), thread::yield_now) {
                let mut next = self.neediest(!0);
                while let Some(index) = next {
                    next = self.help(index, is_current);
                }
            }
            self.awake.fetch_sub(1, SeqCst);
            // A caller that posted just now may have counted on this worker.
            if !(is_current() && self.count_one_awake()) {
                return;
            }
        }
    }

    /// Of the slots in the mask `among`, the one with the fewest helpers that wants another.
    fn neediest(&self, among: u64) -> Option<usize> {
        let nonzero = |mask: u64| (mask != 0).then_some(mask);
        iter::successors(nonzero(self.open.load(SeqCst) & among), |mask| nonzero(mask & (mask - 1)))
            .map(|mask| mask.trailing_zeros() as usize)
            .filter(|&index| self.slots[index].helpers() < self.slots[index].wanted.load(Relaxed))
            .min_by_key(|&index| self.slots[index].helpers())
    }

    /// Takes tasks of the job in a slot. Returns the slot that it left for, if it did.
    fn help(&self, index: usize, is_current: impl Fn() -> bool) -> Option<usize> {
        let (slot, mut next) = (&self.slots[index], None);
        let found = slot.state.fetch_add(1, SeqCst);
        if found & POSTED != 0 && found & HELPERS < slot.wanted.load(Relaxed) {
            // SAFETY: the job was posted when this worker was counted among the helpers, and its
            // `PostedJob` does not let it go until that count is zero. A job is `Sync`.
            let job = unsafe { &*slot.job.load(Relaxed) };
            let (participant, joined) = (job.take_number(found & HELPERS), Instant::now());
            while next.is_none() && is_current() {
                if !job.take_task(participant) {
                    self.close(index);
                    break;
                }
                next = self.fairer_place(index, joined);
            }
            job.release_number(participant);
        }
        slot.leave();
        next
    }

    /// The slot that a helper should move to, so that jobs have equal shares of the workers.
    fn fairer_place(&self, index: usize, joined: Instant) -> Option<usize> {
        if self.demand.load(Relaxed) <= self.workers() {
            return None;
        }
        let other = self.neediest(!(1 << index))?;
        let lead = self.slots[index].helpers().saturating_sub(self.slots[other].helpers());
        (lead > 1 || lead == 1 && joined.elapsed() > TIME_SLICE).then_some(other)
    }

    /// Stops drawing workers to a slot. Only its caller or one of its helpers may call this.
    fn close(&self, index: usize) {
        if self.open.load(Relaxed) & 1 << index != 0 {
            self.open.fetch_and(!(1 << index), SeqCst);
        }
    }
}

impl JobSlot {
    fn helpers(&self) -> usize {
        self.state.load(SeqCst) & HELPERS
    }

    fn leave(&self) {
        if self.state.fetch_sub(1, SeqCst) == AWAITED | 1 {
            // Taking the lock orders this after the caller's last look at the helpers.
            drop(lock(&self.sleep));
            self.emptied.notify_one();
        }
    }

    fn wait_until_empty(&self, meanwhile: impl Fn()) {
        if soon(|| self.helpers() == 0, hint::spin_loop) {
            return;
        }
        self.state.fetch_or(AWAITED, SeqCst);
        while self.helpers() > 0 {
            meanwhile();
            let sleep = lock(&self.sleep);
            if self.helpers() > 0 {
                drop(self.emptied.wait_timeout(sleep, STOP_CHECK_INTERVAL));
            }
        }
        self.state.fetch_and(!AWAITED, SeqCst);
    }
}

impl Drop for PostedJob<'_> {
    fn drop(&mut self) {
        let Self { job_table, index, job } = *self;
        job_table.close(index);
        job_table.slots[index].state.fetch_and(!POSTED, SeqCst);
        job_table.slots[index].wait_until_empty(|| job.watch_for_stop());
        job_table.demand.fetch_sub(job.helpers_wanted(), SeqCst);
        job_table.held.fetch_and(!(1 << index), SeqCst);
    }
}

/// Whether `condition` comes true within [`SPIN_TIME`], with a `pause` between looks.
fn soon(condition: impl Fn() -> bool, pause: impl Fn()) -> bool {
    let start = Instant::now();
    while !condition() {
        if start.elapsed() > SPIN_TIME {
            return false;
        }
        pause();
    }
    true
}

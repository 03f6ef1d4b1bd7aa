//! One call's tasks, which its caller and its helpers take in turn.

use std::any::Any;
use std::panic::{self, AssertUnwindSafe};
use std::sync::PoisonError;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU64, AtomicUsize};

use tensorscope_base::{Error, Result};

use crate::memory::lock;
use crate::sync::Mutex;

/// The most threads that work on one job.
const MAX_LANES: usize = 1024;

/// Does a task, given its number and its lane.
pub(super) type TaskFn<'a> = dyn Fn(usize, usize) -> Result<()> + Sync + 'a;

pub(super) struct Job<'a> {
    work: &'a TaskFn<'a>,
    check_stop: &'a (dyn Fn() -> Result<()> + Sync),
    tasks: usize,
    lanes: usize,
    next_task: AtomicUsize,
    /// A bit for each lane that a helper holds. Lane 0 is the caller's.
    held_lanes: [AtomicU64; MAX_LANES / 64],
    failures: Mutex<Failures>,
}

#[derive(Default)]
struct Failures {
    /// The error of the first task that had one, and that task's number.
    first: Option<(usize, Error)>,
    panic: Option<Box<dyn Any + Send>>,
}

impl<'a> Job<'a> {
    pub fn new(
        tasks: usize,
        lanes: usize,
        work: &'a TaskFn<'a>,
        check_stop: &'a (dyn Fn() -> Result<()> + Sync),
    ) -> Self {
        Self {
            work,
            check_stop,
            tasks,
            lanes: lanes.min(tasks).min(MAX_LANES),
            next_task: AtomicUsize::new(0),
            held_lanes: Default::default(),
            failures: Mutex::default(),
        }
    }

    /// How many workers can help at once.
    pub fn helpers_wanted(&self) -> usize {
        self.lanes - 1
    }

    /// Takes a lane for a helper that found `others` there, who are fewer than the job wants.
    pub fn hold_lane(&self, others: usize) -> usize {
        let mut lane = others + 1;
        // Acquiring makes what the lane's last holder wrote to its scratch visible.
        while self.held_lanes[lane / 64].fetch_or(1 << (lane % 64), Acquire) & 1 << (lane % 64) != 0
        {
            lane = lane % self.helpers_wanted() + 1;
        }
        lane
    }

    pub fn release_lane(&self, lane: usize) {
        self.held_lanes[lane / 64].fetch_and(!(1 << (lane % 64)), Release);
    }

    /// Does the next task, and returns whether there was one. It does not unwind.
    pub fn take_task(&self, lane: usize) -> bool {
        let task = self.next_task.fetch_add(1, Relaxed);
        if task < self.tasks {
            self.attempt(task, || (self.check_stop)().and_then(|()| (self.work)(task, lane)));
        }
        task < self.tasks
    }

    /// Looks for a stop while the caller waits. Only its thread can learn of an interrupt, which
    /// the helpers then see at their own next check. It does not unwind.
    pub fn watch_for_stop(&self) {
        self.attempt(self.tasks, self.check_stop);
    }

    fn attempt(&self, task: usize, step: impl FnOnce() -> Result<()>) {
        match panic::catch_unwind(AssertUnwindSafe(step)) {
            Ok(Ok(())) => return,
            Ok(Err(error)) => {
                // Every earlier task has been taken, so the first failure is always found.
                let first = &mut lock(&self.failures).first;
                if first.as_ref().is_none_or(|(failed, _)| task < *failed) {
                    *first = Some((task, error));
                }
            }
            Err(payload) => _ = lock(&self.failures).panic.get_or_insert(payload),
        }
        self.next_task.fetch_max(self.tasks, Relaxed);
    }

    /// The error of the first task that failed. A task's panic resumes here.
    pub fn into_outcome(self) -> Result<()> {
        let failures = self.failures.into_inner().unwrap_or_else(PoisonError::into_inner);
        if let Some(payload) = failures.panic {
            panic::resume_unwind(payload);
        }
        failures.first.map_or(Ok(()), |(_, error)| Err(error))
    }
}

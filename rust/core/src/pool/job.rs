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
const MAX_PARTICIPANTS: usize = 1024;

/// Does a task, given its number and that of the participant that does it.
pub(super) type TaskFn<'a> = dyn Fn(usize, usize) -> Result<()> + Sync + 'a;

pub(super) struct Job<'a> {
    work: &'a TaskFn<'a>,
    check_stop: &'a (dyn Fn() -> Result<()> + Sync),
    tasks: usize,
    participants: usize,
    next_task: AtomicUsize,
    /// A bit for each participant's number that a helper holds. The caller is number 0.
    numbers_in_use: [AtomicU64; MAX_PARTICIPANTS / 64],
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
        participants: usize,
        work: &'a TaskFn<'a>,
        check_stop: &'a (dyn Fn() -> Result<()> + Sync),
    ) -> Self {
        Self {
            work,
            check_stop,
            tasks,
            participants: participants.min(tasks).min(MAX_PARTICIPANTS),
            next_task: AtomicUsize::new(0),
            numbers_in_use: Default::default(),
            failures: Mutex::default(),
        }
    }

    /// How many workers can help at once.
    pub fn helpers_wanted(&self) -> usize {
        self.participants - 1
    }

    /// Numbers a helper that found `others` there, who are fewer than the job wants.
    pub fn take_number(&self, others: usize) -> usize {
        let mut number = others + 1;
        // Acquiring makes what the number's last holder wrote to its scratch visible.
        while self.numbers_in_use[number / 64].fetch_or(1 << (number % 64), Acquire)
            & 1 << (number % 64)
            != 0
        {
            number = number % self.helpers_wanted() + 1;
        }
        number
    }

    pub fn release_number(&self, number: usize) {
        self.numbers_in_use[number / 64].fetch_and(!(1 << (number % 64)), Release);
    }

    /// Does the next task, and returns whether there was one. It does not unwind.
    pub fn take_task(&self, participant: usize) -> bool {
        let task = self.next_task.fetch_add(1, Relaxed);
        if task < self.tasks {
            self.attempt(task, || {
                (self.check_stop)().and_then(|()| (self.work)(task, participant))
            });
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

//! The ways for an op to split its work. All of them check for a stop before each task.

use tensorscope_base::Result;

use super::SharedSlice;
use super::job::{Job, TaskFn};
use crate::Context;

impl Context<'_> {
    /// Calls `work(task)` for each task in `0..tasks`, which start in order. Returns the error of
    /// the first that fails or finds the op stopped; later ones may not run. A panic on a worker
    /// resumes on the caller.
    ///
    /// A task that can take more than a few milliseconds must count its [progress](Self::progress).
    #[inline]
    pub fn run(&self, tasks: usize, work: impl Fn(usize) -> Result<()> + Sync) -> Result<()> {
        self.run_among(tasks, self.pool().participants(tasks), &|task, _| work(task))
    }

    /// Like [`Self::run`], lending each thread `thread_scratch_len` elements of `scratch`, which
    /// should hold that many for each of [`Pool::participants`](super::Pool::participants).
    pub fn run_with<T: Send>(
        &self,
        tasks: usize,
        scratch: &mut [T],
        thread_scratch_len: usize,
        work: impl Fn(usize, &mut [T]) -> Result<()> + Sync,
    ) -> Result<()> {
        let room = scratch.len().checked_div(thread_scratch_len).unwrap_or(usize::MAX);
        let scratch = SharedSlice::new(scratch);
        self.run_among(tasks, self.pool().participants(tasks).min(room), &|task, participant| {
            // SAFETY: one thread at a time has a participant's number, and runs one task at a time.
            work(task, unsafe {
                scratch
                    .slice(participant * thread_scratch_len..(participant + 1) * thread_scratch_len)
            })
        })
    }

    /// Calls `work(start, chunk)` for each chunk of `chunk_len` elements; the last may be shorter.
    /// A chunk must be short work, as the op can stop only between two.
    #[inline]
    pub fn for_each_chunk<T: Send>(
        &self,
        values: &mut [T],
        chunk_len: usize,
        work: impl Fn(usize, &mut [T]) + Sync,
    ) -> Result<()> {
        self.try_for_each_chunk(values, chunk_len, |start, chunk| {
            work(start, chunk);
            Ok(())
        })
    }

    /// Like [`Self::for_each_chunk`], for work that can fail or that checks for a stop itself.
    #[inline]
    pub fn try_for_each_chunk<T: Send>(
        &self,
        values: &mut [T],
        chunk_len: usize,
        work: impl Fn(usize, &mut [T]) -> Result<()> + Sync,
    ) -> Result<()> {
        let (len, chunk_len, values) = (values.len(), chunk_len.max(1), SharedSlice::new(values));
        self.run(len.div_ceil(chunk_len), |task| {
            let start = task * chunk_len;
            // SAFETY: each task has a range of its own.
            work(start, unsafe { values.slice(start..len.min(start + chunk_len)) })
        })
    }

    /// Like [`Self::run`], calling `work(task, participant)`. No two threads have the same number
    /// in `0..participants` at once.
    pub fn run_among(&self, tasks: usize, participants: usize, work: &TaskFn<'_>) -> Result<()> {
        if participants <= 1 || tasks <= 1 {
            return (0..tasks).try_for_each(|task| self.check_stop().and_then(|()| work(task, 0)));
        }
        self.pool().share(Job::new(tasks, participants, work, &|| self.check_stop()))
    }
}

//! The worker threads. The caller always works too, so an op finishes even if no worker comes.
//!
//! A caller posts its [`Job`] on the [`Board`] and withdraws it when done. Workers look there for
//! jobs, so all that rayon ever queues is one call to the board for each worker.

mod board;
mod job;
mod shared_slice;
mod tasks;
#[cfg(test)]
mod tests;

use std::mem;
use std::sync::Arc;
use std::thread::{self, JoinHandle};

use rayon::{ThreadPool, ThreadPoolBuilder};
use tensorscope_base::Result;

use self::board::Board;
use self::job::Job;
pub use self::shared_slice::SharedSlice;
use crate::memory::lock;
use crate::sync::Mutex;

const WORKER_STACK: usize = 1 << 20;

/// A pool of our own, so that the application's use of rayon is left alone. Ops give it work
/// through [`Context::run`](crate::Context::run) and its kin.
///
/// Handing work over costs some microseconds: give a small op a single task, which runs inline.
#[derive(Default)]
pub struct Pool {
    board: Arc<Board>,
    workers: Mutex<Option<Workers>>,
}

struct Workers {
    threads: Arc<ThreadPool>,
    handles: Vec<JoinHandle<()>>,
}

impl Pool {
    /// Replaces the workers, so that an op runs on `threads` threads, counting its caller. If the
    /// system cannot start them, ops run on the caller alone.
    pub fn resize(&self, threads: usize) {
        let started = Workers::start(threads.saturating_sub(1));
        let mut workers = lock(&self.workers);
        self.board.replace_workers(started.as_ref().map_or(0, |started| started.handles.len()));
        let former = mem::replace(&mut *workers, started);
        drop(workers);
        if let Some(Workers { threads, handles }) = former {
            drop(threads);
            handles.into_iter().for_each(|worker| drop(worker.join()));
        }
        // Ops that are running have lost their helpers.
        self.wake_workers();
    }

    /// How many threads can work on one op.
    #[inline]
    pub fn threads(&self) -> usize {
        self.board.workers() + 1
    }

    /// How many threads can work on `tasks` tasks, and so how many sets of scratch they need.
    #[inline]
    pub fn lanes(&self, tasks: usize) -> usize {
        self.threads().min(tasks).max(1)
    }

    /// Does `job` on this thread and on any workers that come to help.
    fn share(&self, job: Job) -> Result<()> {
        // The board is full only if callers are many, and then they keep the processors busy.
        while self.board.post(&job, || self.wake_workers()).is_none() && job.take_task(0) {}
        job.into_outcome()
    }

    /// Wakes as many workers as the posted jobs can use, counting those that are awake.
    fn wake_workers(&self) {
        if !self.board.is_short_of_workers() {
            return;
        }
        let workers = lock(&self.workers);
        let Some(threads) = workers.as_ref().map(|workers| workers.threads.clone()) else { return };
        let generation = self.board.generation();
        drop(workers);
        while self.board.count_one_awake() {
            let board = self.board.clone();
            threads.spawn(move || board.serve(generation));
        }
    }
}

impl Workers {
    fn start(count: usize) -> Option<Self> {
        if count == 0 {
            return None;
        }
        let mut handles = Vec::new();
        let threads = ThreadPoolBuilder::new().num_threads(count).spawn_handler(|worker| {
            let thread = thread::Builder::new().name(format!("tensorscope-{}", worker.index()));
            handles.push(thread.stack_size(WORKER_STACK).spawn(|| worker.run())?);
            Ok(())
        });
        Some(Self { threads: Arc::new(threads.build().ok()?), handles })
    }
}
// LEGACY
/// Runs that cannot be stopped, for the ops that do not yet go through their context.
impl Pool {
    #[doc(hidden)]
    pub fn run(&self, tasks: usize, work: impl Fn(usize) + Sync) {
        self.run_in_lanes(tasks, self.lanes(tasks), &|task, _| work(task));
    }

    #[doc(hidden)]
    pub fn try_run(&self, tasks: usize, work: impl Fn(usize) -> Result<()> + Sync) -> Result<()> {
        match self.lanes(tasks) {
            1 => (0..tasks).try_for_each(work),
            lanes => self.share(Job::new(tasks, lanes, &|task, _| work(task), &|| Ok(()))),
        }
    }

    #[doc(hidden)]
    pub fn run_with<T: Send>(
        &self,
        tasks: usize,
        scratch: &mut [T],
        lane_len: usize,
        work: impl Fn(usize, &mut [T]) + Sync,
    ) {
        let lanes =
            self.lanes(tasks).min(scratch.len().checked_div(lane_len).unwrap_or(usize::MAX));
        let scratch = SharedSlice::new(scratch);
        self.run_in_lanes(tasks, lanes, &|task, lane| {
            // SAFETY: a lane belongs to one thread, which runs one task at a time.
            work(task, unsafe { scratch.slice(lane * lane_len..(lane + 1) * lane_len) });
        });
    }

    #[doc(hidden)]
    pub fn for_each_chunk<T: Send>(
        &self,
        values: &mut [T],
        chunk_len: usize,
        work: impl Fn(usize, &mut [T]) + Sync,
    ) {
        let (len, chunk_len, values) = (values.len(), chunk_len.max(1), SharedSlice::new(values));
        self.run(len.div_ceil(chunk_len), |task| {
            let start = task * chunk_len;
            // SAFETY: each task has a range of its own.
            work(start, unsafe { values.slice(start..len.min(start + chunk_len)) });
        });
    }

    #[doc(hidden)]
    pub fn run_in_lanes(&self, tasks: usize, lanes: usize, work: &(dyn Fn(usize, usize) + Sync)) {
        if lanes <= 1 || tasks <= 1 {
            return (0..tasks).for_each(|task| work(task, 0));
        }
        let work = |task, lane| {
            work(task, lane);
            Ok(())
        };
        drop(self.share(Job::new(tasks, lanes, &work, &|| Ok(()))));
    }
}

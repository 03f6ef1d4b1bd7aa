//! The worker threads. The caller always works too, so an op finishes even if no worker comes.
//!
//! A caller posts its [`Job`] on the [`JobTable`] and withdraws it when done. Workers look there
//! for jobs, so all that rayon ever queues is one call to the table for each worker.

mod job;
mod job_table;
mod shared_slice;
mod tasks;
#[cfg(test)]
mod tests;

use std::mem;
use std::sync::Arc;
use std::thread::{self, JoinHandle};

use rayon::{ThreadPool, ThreadPoolBuilder};
use tensorscope_base::Result;

use self::job::Job;
use self::job_table::JobTable;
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
    job_table: Arc<JobTable>,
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
        self.job_table.replace_workers(started.as_ref().map_or(0, |started| started.handles.len()));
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
        self.job_table.workers() + 1
    }

    /// How many threads can work on `tasks` tasks, and so how many sets of scratch they need.
    #[inline]
    pub fn participants(&self, tasks: usize) -> usize {
        self.threads().min(tasks).max(1)
    }

    /// Does `job` on this thread and on any workers that come to help.
    fn share(&self, job: Job) -> Result<()> {
        // The table is full only if callers are many, and then they keep the processors busy.
        while self.job_table.post(&job, || self.wake_workers()).is_none() && job.take_task(0) {}
        job.into_outcome()
    }

    /// Wakes as many workers as the posted jobs can use, counting those that are awake.
    fn wake_workers(&self) {
        if !self.job_table.is_short_of_workers() {
            return;
        }
        let workers = lock(&self.workers);
        let Some(threads) = workers.as_ref().map(|workers| workers.threads.clone()) else { return };
        let generation = self.job_table.generation();
        drop(workers);
        self.job_table.call_workers(|| {
            let job_table = self.job_table.clone();
            threads.spawn(move || job_table.serve(generation));
        });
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

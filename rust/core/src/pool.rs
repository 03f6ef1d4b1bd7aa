//! The worker threads. The caller always works too, so an op finishes even if no worker comes.

use std::any::Any;
use std::cell::Cell;
use std::marker::PhantomData;
use std::ops::Range;
use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, PoisonError, RwLock};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};
use std::{hint, mem, slice};

use rayon::{ThreadPool, ThreadPoolBuilder, Yield};
use tensorscope_base::Result;

use crate::memory::lock;
use crate::sync::{Condvar, Mutex};

const WORKER_STACK: usize = 1 << 20;
/// How long a thread that is out of work stays awake. Waking one takes tens of microseconds, and
/// the others' last tasks, or the next op, usually come within this time.
const PATIENCE: Duration = Duration::from_micros(200);

/// A pool of our own, so that the application's use of rayon is left alone.
///
/// Handing work over costs some microseconds: give a small op a single task, which runs inline.
#[derive(Default)]
pub struct Pool {
    workers: RwLock<Option<(ThreadPool, Vec<JoinHandle<()>>)>>,
    worker_count: AtomicUsize,
}

impl Pool {
    /// Replaces the workers, so that an op runs on `threads` threads, counting its caller. If the
    /// system cannot start them, ops run on the caller alone.
    pub fn resize(&self, threads: usize) {
        let mut workers = self.workers.write().unwrap_or_else(PoisonError::into_inner);
        let former = mem::replace(&mut *workers, start_workers(threads.saturating_sub(1)));
        let count = workers.as_ref().map_or(0, |(_, handles)| handles.len());
        self.worker_count.store(count, Ordering::Relaxed);
        drop(workers);
        if let Some((pool, handles)) = former {
            drop(pool);
            handles.into_iter().for_each(|worker| drop(worker.join()));
        }
    }

    /// How many threads can work on one op.
    #[inline]
    pub fn threads(&self) -> usize {
        self.worker_count.load(Ordering::Relaxed) + 1
    }

    /// How many threads can work on `tasks` tasks, and so how many sets of scratch they need.
    #[inline]
    pub fn lanes(&self, tasks: usize) -> usize {
        self.threads().min(tasks).max(1)
    }

    /// Calls `work(task)` for each task in `0..tasks`, which start in order. A panic on a worker
    /// resumes on the caller.
    #[inline]
    pub fn run(&self, tasks: usize, work: impl Fn(usize) + Sync) {
        self.run_in_lanes(tasks, self.lanes(tasks), &|task, _| work(task));
    }

    /// Like [`Self::run`] for work that can fail. Returns the error of the first task that does.
    pub fn try_run(&self, tasks: usize, work: impl Fn(usize) -> Result<()> + Sync) -> Result<()> {
        let (first_failed, outcome) = (AtomicUsize::new(usize::MAX), Mutex::new(Ok(())));
        self.run(tasks, |task| {
            if task < first_failed.load(Ordering::Relaxed)
                && let Err(error) = work(task)
            {
                let mut outcome = lock(&outcome);
                if task < first_failed.fetch_min(task, Ordering::Relaxed) {
                    *outcome = Err(error);
                }
            }
        });
        outcome.into_inner().unwrap_or_else(PoisonError::into_inner)
    }

    /// Like [`Self::run`], lending each thread `lane_len` elements of `scratch`, which should hold
    /// that many for each of [`Self::lanes`].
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

    /// Calls `work(start, chunk)` for each chunk of `chunk_len` elements; the last may be shorter.
    #[inline]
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

    /// Calls `work(task, lane)` for each task. No two threads share a lane in `0..lanes`.
    pub fn run_in_lanes(&self, tasks: usize, lanes: usize, work: &Work<'_>) {
        if lanes <= 1 || tasks <= 1 {
            return (0..tasks).for_each(|task| work(task, 0));
        }
        // SAFETY: only the lifetime changes, and `Job::finish` outlasts every use of the pointer.
        let work = unsafe { mem::transmute::<*const Work<'_>, *const Work<'static>>(work) };
        let job = Arc::new(Job {
            work,
            tasks,
            next_task: AtomicUsize::new(0),
            helping: AtomicUsize::new(0),
            panic: Mutex::new(None),
            helper_left: Condvar::new(),
        });
        if let Some((pool, _)) = &*self.workers.read().unwrap_or_else(PoisonError::into_inner) {
            for lane in 1..lanes {
                let job = job.clone();
                pool.spawn(move || {
                    job.help(lane);
                    linger();
                });
            }
        }
        job.take_tasks(0);
        job.finish();
    }
}

fn start_workers(count: usize) -> Option<(ThreadPool, Vec<JoinHandle<()>>)> {
    if count == 0 {
        return None;
    }
    let mut handles = Vec::new();
    let pool = ThreadPoolBuilder::new().num_threads(count).spawn_handler(|worker| {
        let thread = thread::Builder::new().name(format!("tensorscope-{}", worker.index()));
        handles.push(thread.stack_size(WORKER_STACK).spawn(|| worker.run())?);
        Ok(())
    });
    Some((pool.build().ok()?, handles))
}

/// Keeps a worker awake for the next op, for longer than rayon would.
fn linger() {
    thread_local! { static IS_LINGERING: Cell<bool> = const { Cell::new(false) }; }
    // The jobs that it takes end here too, and must not pile up on its stack.
    if !IS_LINGERING.replace(true) {
        // Idle workers give way to other threads; a caller, whose op is about to end, does not.
        while soon(|| rayon::yield_now() == Some(Yield::Executed), thread::yield_now) {}
        IS_LINGERING.set(false);
    }
}

/// Whether `condition` comes true within [`PATIENCE`], with a `pause` between looks.
fn soon(condition: impl Fn() -> bool, pause: impl Fn()) -> bool {
    let start = Instant::now();
    while !condition() {
        if start.elapsed() > PATIENCE {
            return false;
        }
        pause();
    }
    true
}

type Work<'a> = dyn Fn(usize, usize) + Sync + 'a;

/// One call's tasks. Unlike a rayon scope, it does not wait for workers that are busy elsewhere:
/// one that comes late finds no task, and never looks at `work`.
struct Job {
    work: *const Work<'static>,
    tasks: usize,
    next_task: AtomicUsize,
    helping: AtomicUsize,
    panic: Mutex<Option<Box<dyn Any + Send>>>,
    helper_left: Condvar,
}

// SAFETY: `work` points to a `Sync` closure, and is used only while its owner waits.
unsafe impl Send for Job {}
// SAFETY: as above.
unsafe impl Sync for Job {}

impl Job {
    fn take_tasks(&self, lane: usize) {
        let outcome = panic::catch_unwind(AssertUnwindSafe(|| {
            loop {
                let task = self.next_task.fetch_add(1, Ordering::SeqCst);
                if task >= self.tasks {
                    break;
                }
                // SAFETY: a task was left, so the caller has not passed its own `take_tasks` before
                // this thread was counted in `helping`, and waits for it.
                unsafe { (*self.work)(task, lane) };
            }
        }));
        if let Err(payload) = outcome {
            self.next_task.fetch_max(self.tasks, Ordering::SeqCst);
            lock(&self.panic).get_or_insert(payload);
        }
    }

    fn help(&self, lane: usize) {
        self.helping.fetch_add(1, Ordering::SeqCst);
        self.take_tasks(lane);
        if self.helping.fetch_sub(1, Ordering::SeqCst) == 1 {
            // Taking the lock orders this after the caller's last look at `helping`.
            drop(lock(&self.panic));
            self.helper_left.notify_one();
        }
    }

    fn finish(&self) {
        let busy = || self.helping.load(Ordering::SeqCst) > 0;
        soon(|| !busy(), hint::spin_loop);
        let waited = self.helper_left.wait_while(lock(&self.panic), |_| busy());
        let payload = waited.unwrap_or_else(PoisonError::into_inner).take();
        if let Some(payload) = payload {
            panic::resume_unwind(payload);
        }
    }
}

/// A mutable slice that tasks divide among themselves in a way that the compiler cannot see.
#[derive(Clone, Copy)]
pub struct SharedSlice<'a, T> {
    start: *mut T,
    len: usize,
    borrow: PhantomData<&'a mut [T]>,
}

// SAFETY: it stands for a `&mut [T]` whose parts go to different threads.
unsafe impl<T: Send> Send for SharedSlice<'_, T> {}
// SAFETY: as above.
unsafe impl<T: Send> Sync for SharedSlice<'_, T> {}

impl<'a, T> SharedSlice<'a, T> {
    /// Borrows `values` for sharing.
    #[inline]
    pub fn new(values: &'a mut [T]) -> Self {
        Self { start: values.as_mut_ptr(), len: values.len(), borrow: PhantomData }
    }

    /// The address of the first element.
    #[inline]
    pub fn as_mut_ptr(&self) -> *mut T {
        self.start
    }

    /// A part of the slice. Panics if it is out of bounds.
    ///
    /// # Safety
    /// No other part in use may overlap it.
    #[inline]
    pub unsafe fn slice(&self, range: Range<usize>) -> &'a mut [T] {
        assert!(range.start <= range.end && range.end <= self.len);
        // SAFETY: the range is in bounds, and the caller vouches that it is theirs alone.
        unsafe { slice::from_raw_parts_mut(self.start.add(range.start), range.len()) }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Barrier;

    use tensorscope_base::ensure;

    use super::*;

    fn pool(threads: usize) -> Pool {
        let pool = Pool::default();
        pool.resize(threads);
        pool
    }

    #[test]
    fn every_chunk_is_visited_once_even_when_nested() {
        let pool = pool(3);
        let mut values = vec![0; 10_007];
        pool.for_each_chunk(&mut values, 1000, |start, outer| {
            pool.for_each_chunk(outer, 7, |inner, chunk| {
                chunk.iter_mut().enumerate().for_each(|(i, value)| *value += start + inner + i);
            });
        });
        assert!(values.into_iter().eq(0..10_007));
    }

    #[test]
    fn a_panic_on_a_worker_reaches_the_caller_and_the_pool_goes_on() {
        let (pool, both_running) = (pool(2), Barrier::new(2));
        for _ in 0..2 {
            let outcome = panic::catch_unwind(AssertUnwindSafe(|| {
                pool.run_in_lanes(2, 2, &|_, lane| {
                    both_running.wait();
                    assert!(lane == 0, "on a worker");
                });
            }));
            assert_eq!(outcome.unwrap_err().downcast_ref(), Some(&"on a worker"));
        }
    }

    #[test]
    fn the_first_failure_is_the_one_reported() {
        let outcome = pool(4).try_run(1000, |task| {
            ensure!(task < 500, "task {task}");
            Ok(())
        });
        assert_eq!(outcome.unwrap_err().to_string(), "task 500");
    }
}

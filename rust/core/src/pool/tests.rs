use std::panic::{self, AssertUnwindSafe};
use std::sync::Barrier;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::thread;
use std::time::{Duration, Instant};

use tensorscope_base::{ErrorKind, Result, ensure};

use super::job::Job;
use super::job_table::{JobTable, SLOTS};
use crate::Context;
use crate::testing::Fixture;

fn fixture(threads: usize) -> Fixture {
    Fixture::with(threads, 1 << 30)
}

/// Whether `condition` comes true in far more time than it should take.
fn eventually(condition: impl Fn() -> bool) -> bool {
    let (start, limit) = (Instant::now(), Duration::from_secs(if cfg!(miri) { 600 } else { 20 }));
    while !condition() && start.elapsed() < limit {
        thread::sleep(Duration::from_micros(200));
    }
    condition()
}

/// Runs `body` once another thread's op, which never runs out of tasks, has all the workers.
fn beside_a_long_op<T>(ctx: &Context, body: impl FnOnce() -> T) -> T {
    let (is_over, threads) = (AtomicBool::new(false), ctx.pool().threads());
    let has_run: Vec<_> = (0..threads).map(|_| AtomicBool::new(false)).collect();
    let task = |_, participant: usize| {
        has_run[participant].store(true, SeqCst);
        thread::sleep(Duration::from_micros(500));
        ensure!(!is_over.load(SeqCst), "over");
        Ok(())
    };
    thread::scope(|scope| {
        scope.spawn(|| ctx.run_among(1 << 30, threads, &task));
        let outcome =
            eventually(|| has_run.iter().all(|participant| participant.load(SeqCst))).then(body);
        is_over.store(true, SeqCst);
        outcome.expect("the long op did not get every worker")
    })
}

/// Runs `count` tasks that succeed only if they all run at once.
fn meet(ctx: &Context, count: usize) -> Result<()> {
    let arrived = AtomicUsize::new(0);
    ctx.run(count, |_| {
        arrived.fetch_add(1, SeqCst);
        ensure!(eventually(|| arrived.load(SeqCst) == count), "too few helpers came");
        Ok(())
    })
}

#[test]
fn every_chunk_is_visited_once_even_when_nested() {
    let fixture = fixture(3);
    let (ctx, mut values) = (fixture.ctx(), vec![0; 10_007]);
    let outcome = ctx.try_for_each_chunk(&mut values, 1000, |start, outer| {
        ctx.for_each_chunk(outer, 7, |inner, chunk| {
            chunk.iter_mut().enumerate().for_each(|(i, value)| *value += start + inner + i);
        })
    });
    assert!(outcome.is_ok() && values.into_iter().eq(0..10_007));
}

#[test]
fn a_panic_on_a_worker_reaches_the_caller_and_the_pool_goes_on() {
    let (fixture, both_running) = (fixture(2), Barrier::new(2));
    for _ in 0..2 {
        let outcome = panic::catch_unwind(AssertUnwindSafe(|| {
            fixture.ctx().run_among(2, 2, &|_, participant| {
                both_running.wait();
                assert!(participant == 0, "on a worker");
                Ok(())
            })
        }));
        assert_eq!(outcome.unwrap_err().downcast_ref(), Some(&"on a worker"));
    }
}

#[test]
fn the_first_failure_is_the_one_reported() {
    let outcome = fixture(4).ctx().run(1000, |task| {
        ensure!(task < 500, "task {task}");
        Ok(())
    });
    assert_eq!(outcome.unwrap_err().to_string(), "task 500");
}

#[test]
fn a_short_op_gets_its_share_of_the_workers_from_a_long_one() {
    for (workers, share) in [(1, 1), (2, 1), (8, 4)] {
        let fixture = fixture(workers + 1);
        beside_a_long_op(&fixture.ctx(), || meet(&fixture.ctx(), share + 1)).unwrap();
    }
}

#[test]
fn more_callers_than_slots_all_finish_and_no_scratch_is_shared() {
    let (fixture, all_here) = (fixture(5), Barrier::new(SLOTS + 8));
    let caller = || {
        let (done, mut in_use) = (AtomicUsize::new(0), [false; 3]);
        let outcome = fixture.ctx().run_with(40, &mut in_use, 1, |task, in_use| {
            assert!(!std::mem::replace(&mut in_use[0], true));
            if task == 0 {
                all_here.wait();
            }
            thread::yield_now();
            in_use[0] = false;
            done.fetch_add(1, SeqCst);
            Ok(())
        });
        assert!(outcome.is_ok() && done.into_inner() == 40);
    };
    thread::scope(|scope| (0..SLOTS + 8).for_each(|_| drop(scope.spawn(caller))));
}

#[test]
fn waking_ends_even_if_each_worker_is_asleep_again_before_the_next_is_woken() {
    let job_table = JobTable::default();
    let former = job_table.generation();
    job_table.replace_workers(8);
    // A present worker finishes the job before it sleeps, and a former one does nothing.
    for (generation, expected) in [(job_table.generation(), 1), (former, 8)] {
        let (job, mut woken) = (Job::new(9, 9, &|_, _| Ok(()), &|| Ok(())), 0);
        let wake_one = || {
            woken += 1;
            assert!(woken <= expected);
            job_table.serve(generation);
        };
        job_table.post(&job, || job_table.call_workers(wake_one)).unwrap();
        assert_eq!(woken, expected);
    }
}

#[test]
fn resizing_does_not_wait_for_a_long_op_and_the_new_workers_help() {
    let fixture = fixture(3);
    let ctx = fixture.ctx();
    let outcome = beside_a_long_op(&ctx, || {
        ctx.pool().resize(7);
        meet(&ctx, 5)
    });
    outcome.unwrap();
}

#[test]
fn no_task_starts_after_a_stop_unless_the_op_is_unstoppable() {
    for threads in [1, 4] {
        let fixture = fixture(threads);
        let (ctx, late) = (fixture.ctx(), AtomicUsize::new(0));
        let work = |task| {
            late.fetch_add(usize::from(ctx.account().is_closed()), SeqCst);
            if task == 100 {
                ctx.account().close();
            }
            Ok(())
        };
        assert!(matches!(ctx.run(1 << 30, work).unwrap_err().kind(), ErrorKind::Closed(_)));
        // Each other thread may have been between its check and its task.
        assert!(late.swap(0, SeqCst) < threads);
        ctx.unstoppable().run(50, work).unwrap();
        assert_eq!(late.into_inner(), 50);
    }
}

#[test]
fn a_caller_that_waits_for_a_helper_passes_an_interrupt_on() {
    let (fixture, caller, both_running) = (fixture(2), thread::current().id(), Barrier::new(2));
    let (is_raised, is_known) = (AtomicBool::new(false), AtomicBool::new(false));
    let is_interrupted = || {
        is_known.fetch_or(thread::current().id() == caller && is_raised.load(SeqCst), SeqCst);
        is_known.load(SeqCst)
    };
    let ctx = fixture.ctx().interruptible(&is_interrupted);
    let outcome = ctx.run_among(2, 2, &|_, participant| {
        both_running.wait();
        if participant == 1 {
            thread::sleep(Duration::from_millis(20));
            is_raised.store(true, SeqCst);
            assert!(eventually(|| ctx.check_stop().is_err()));
        }
        Ok(())
    });
    assert!(matches!(outcome.unwrap_err().kind(), ErrorKind::Interrupted));
}

//! Long ops stop soon and leave nothing behind, and in-place ops are never left half done.

mod cases;
mod long_rows;

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;
use std::{panic, thread};

use tensorscope_base::{DType, ErrorKind, Result, Scalar};
use tensorscope_core::testing::{Fixture, to_vec};
use tensorscope_core::{Context, Tensor};
use tensorscope_ops::elementwise::{self, BinaryOp, UnaryOp};
use tensorscope_ops::indexing::{self, IndexTerm, ScatterMode};
use tensorscope_ops::{creation, movement, views};

use self::cases::CASES;

/// Fails, where it would hang, if an op that takes hours does not stop.
fn with_deadline(name: &str, test: impl FnOnce() + Send + 'static) {
    let (running, finished) = mpsc::channel::<()>();
    let thread = thread::spawn(move || (test(), drop(running)).0);
    let outcome = finished.recv_timeout(Duration::from_secs(60));
    assert!(outcome == Err(RecvTimeoutError::Disconnected), "{name} does not stop");
    thread.join().unwrap_or_else(|payload| panic::resume_unwind(payload));
}

/// The processor time of this thread, which other load on the machine does not lengthen.
#[cfg(unix)]
fn thread_time() -> Duration {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the call writes only the structure that it is given.
    assert_eq!(unsafe { libc::clock_gettime(libc::CLOCK_THREAD_CPUTIME_ID, &mut time) }, 0);
    Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
}

#[test]
#[cfg(unix)]
fn checks_keep_coming_from_start_to_end() {
    /// An op that has run for so long is stopped.
    const ENOUGH: Duration = Duration::from_millis(600);
    for &(name, op) in CASES {
        with_deadline(name, move || {
            let (fixture, start) = (Fixture::with(1, 8 << 30), thread_time());
            let times = std::sync::Mutex::new((start, Duration::ZERO));
            let check = || {
                let (now, (last, longest)) = (thread_time(), &mut *times.lock().unwrap());
                (*longest, *last) = ((now - *last).max(*longest), now);
                now - start > ENOUGH
            };
            if let Err(error) = op(&fixture.ctx().interruptible(&check)) {
                assert!(matches!(error.kind(), ErrorKind::Interrupted), "{name}: {error}");
            }
            check();
            let (end, longest) = *times.lock().unwrap();
            let report = format!("{name}: {longest:.1?} without a check, of {:.0?}", end - start);
            println!("{report}");
            assert!(longest < ((end - start) / 4).max(Duration::from_millis(25)), "{report}");
        });
    }
}

#[test]
fn closing_the_scope_stops_every_thread_and_leaves_no_charge() {
    const THREADS: usize = 3;
    for &(name, op) in CASES {
        with_deadline(name, move || {
            for last_check in [0, 7, 40, 100] {
                let (fixture, checks) = (Fixture::with(THREADS, 8 << 30), AtomicUsize::new(0));
                let account = fixture.ctx().account();
                let close = || {
                    if checks.fetch_add(1, SeqCst) == last_check {
                        account.close();
                    }
                    false
                };
                let error = op(&fixture.ctx().interruptible(&close)).expect_err(name);
                assert!(matches!(error.kind(), ErrorKind::Closed(_)), "{name}: {error}");
                assert_eq!(account.used(), 0, "{name}");
            }
        });
    }
}

#[test]
fn an_in_place_op_finishes_or_changes_nothing() {
    const LEN: usize = 1 << 20;
    type Write = fn(&Context, &Tensor) -> Result<()>;
    let writes: [Write; 6] = [
        |ctx, x| movement::fill(ctx, x, Scalar::Int(-1)),
        |ctx, x| movement::assign(ctx, x, &views::flip(x, None)?),
        |ctx, x| elementwise::unary_in_place(ctx, UnaryOp::Negative, x),
        |ctx, x| elementwise::binary_in_place(ctx, BinaryOp::Add, x, &views::flip(x, None)?),
        |ctx, x| {
            indexing::scatter_scalar(ctx, x, &[IndexTerm::ALL], Scalar::Int(3), ScatterMode::Add)
        },
        |ctx, x| {
            let places = views::flip(&creation::positions(ctx, LEN)?, None)?;
            indexing::scatter(ctx, x, &[IndexTerm::Tensor(&places)], x, ScatterMode::Replace)
        },
    ];
    for (threads, write) in [1, 3].into_iter().flat_map(|it| writes.map(|write| (it, write))) {
        let fixture = Fixture::with(threads, 8 << 30);
        let ctx = fixture.ctx();
        let bounds = [0, LEN as i64, 1].map(Scalar::Int);
        let [x, finished] = [(); 2].map(|()| creation::arange(&ctx, bounds, DType::Int64).unwrap());
        write(&ctx, &finished).unwrap();
        let stops = (0..).take_while(|&last_check| {
            let checks = AtomicUsize::new(0);
            let is_interrupted = || checks.fetch_add(1, SeqCst) >= last_check;
            let Err(error) = write(&ctx.interruptible(&is_interrupted), &x) else { return false };
            assert!(matches!(error.kind(), ErrorKind::Interrupted));
            assert!(x.data::<i64>().iter().copied().eq(0..LEN as i64), "at check {last_check}");
            true
        });
        assert!(stops.count() > 0);
        assert!(to_vec::<i64>(&x) == to_vec::<i64>(&finished));
    }
}

//! Notices, in the midst of an op, that its caller has been interrupted or cancelled.

use std::ptr;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::time::Instant;

use super::Jvm;

/// Asking the JVM takes microseconds, so it is asked this seldom.
const INTERVAL_NANOS: u64 = 1_000_000;

/// Says whether to stop, on any thread. Once true, it stays true.
pub type InterruptCheck = Box<dyn Fn() -> bool + Sync>;

/// A check for the current thread's call. Java has looked just before the call, so the first look
/// is an interval away. Workers learn only what the caller has seen.
pub fn check_for_this_thread() -> InterruptCheck {
    let (caller, start) = (this_thread(), Instant::now());
    let (seen, next_look) = (AtomicBool::new(false), AtomicU64::new(INTERVAL_NANOS));
    Box::new(move || {
        if !seen.load(Relaxed) && this_thread() == caller {
            let now = start.elapsed().as_nanos() as u64;
            if now >= next_look.load(Relaxed) {
                next_look.store(now + INTERVAL_NANOS, Relaxed);
                seen.store(ask_jvm(), Relaxed);
            }
        }
        seen.load(Relaxed)
    })
}

fn ask_jvm() -> bool {
    let (class, method) = (c"io/tensorscope/internal/ScopeStack", (c"isCancelled", c"()Z"));
    // SAFETY: the method has no arguments.
    let answer =
        Jvm::attempt(|jvm| Ok(jvm.is_interrupted()? || unsafe { jvm.ask(class, method, &[]) }?));
    answer == Some(true)
}

/// Tells live threads apart. `thread::current` would allocate on a thread of the JVM's.
fn this_thread() -> usize {
    thread_local!(static MARK: u8 = const { 0 });
    MARK.with(|mark| ptr::from_ref(mark).addr())
}

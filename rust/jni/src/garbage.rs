//! Asks Java for the memory that unreachable tensors, scopes and models hold.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use jni::sys::jvalue;

use crate::bridge::Jvm;

/// The bytes that unreachable owners have given up so far.
static REAPED: AtomicU64 = AtomicU64::new(0);

pub fn count_reaped(bytes: u64) {
    REAPED.fetch_add(bytes, Relaxed);
}

pub fn reaped() -> u64 {
    REAPED.load(Relaxed)
}

/// As `Host::reclaim`. Java decides whether a collection is worth its cost.
pub fn reclaim(shortfall: u64) -> Option<u64> {
    let before = reaped();
    let arguments = [jvalue { j: shortfall.try_into().unwrap_or(i64::MAX) }];
    let (class, method) = (c"io/tensorscope/internal/Reclaimer", (c"reclaim", c"(J)Z"));
    // SAFETY: the argument is that of the descriptor.
    let has_collected = Jvm::attempt(|jvm| unsafe { jvm.ask(class, method, &arguments) })?;
    let freed = reaped() - before;
    (has_collected || freed >= shortfall).then_some(freed)
}

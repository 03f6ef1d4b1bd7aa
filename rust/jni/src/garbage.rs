//! Asks the JVM for a collection when unreachable owners may hold the memory that an op lacks.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::bridge::Jvm;
use crate::runtime::Runtime;

/// The bytes of unreachable tensors freed so far.
pub static REAPED: AtomicU64 = AtomicU64::new(0);

/// As `Host::reclaim`.
pub fn reclaim(shortfall: u64) -> Option<u64> {
    if Runtime::get().unscoped_bytes() < shortfall {
        return None;
    }
    let before = REAPED.load(Relaxed);
    let reaper = c"io/tensorscope/internal/Reaper";
    // SAFETY: the method has no arguments.
    Jvm::attempt(|jvm| unsafe { jvm.call_static(reaper, (c"collect", c"()V"), &[]) })?;
    Some(REAPED.load(Relaxed) - before)
}

//! Zeroed pages straight from the system, which takes them back when they are dropped.

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod native;
#[cfg(target_os = "linux")]
mod shared;

use std::ops::Range;
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

pub use native::Pages;
pub(super) use native::page_size;

/// Why the system gave no memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AllocationFailure {
    /// It did not say.
    Allocator,
    /// The process has too many mappings.
    #[cfg_attr(windows, expect(dead_code))]
    Mappings,
}

impl AllocationFailure {
    /// Completes "The system allows 1.0 GiB (from …)".
    pub fn origin(self) -> &'static str {
        match self {
            Self::Allocator => "the operating system's allocator",
            Self::Mappings => "vm.max_map_count, its limit on the number of mappings",
        }
    }
}

impl Pages {
    /// Makes a range resident without changing its contents, even under a racing write.
    pub fn touch(&self, range: Range<usize>) {
        assert!(range.start <= range.end && range.end <= self.len());
        #[cfg(target_os = "linux")]
        if !cfg!(miri) && self.populate(range.clone()) {
            return;
        }
        for offset in range.step_by(4 << 10) {
            // SAFETY: the offset is inside the pages, as asserted.
            let byte = unsafe { AtomicU8::from_ptr(self.start().as_ptr().add(offset)) };
            // A byte that is not zero has been written, so its page is resident already.
            let _ = byte.compare_exchange(0, 0, Relaxed, Relaxed);
        }
    }
}

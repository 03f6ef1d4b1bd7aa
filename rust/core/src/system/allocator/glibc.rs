//! glibc's allocator, kept in a state in which it can be trimmed.
//!
//! `malloc_trim` returns the holes in a thread's pool, but not the pool's free end. That end stays
//! resident up to a threshold, which glibc raises by itself to as much as 64 MiB for each pool.
//! Setting the threshold would change the allocator for the whole process. So the highest block
//! freed in each pool is held back as a plug, and all that is freed below it makes a hole.

use std::ffi::c_void;
use std::ptr::{self, NonNull};
use std::sync::atomic::{AtomicPtr, Ordering::AcqRel, Ordering::Relaxed};
use std::time::Duration;

/// A pool is made of regions of this size and alignment.
const REGION: usize = 64 << 20;
/// A smaller block, once freed, waits in its thread's cache and keeps its region mapped.
const PAST_THREAD_CACHE: usize = 2 << 10;

/// By region. Where two regions share a slot, the lower goes without a plug.
static PLUGS: [AtomicPtr<c_void>; 256] = [const { AtomicPtr::new(ptr::null_mut()) }; _];

/// Allocates `len` bytes.
#[inline(always)]
pub fn allocate(len: usize) -> Option<NonNull<u8>> {
    // SAFETY: any size may be asked for.
    NonNull::new(unsafe { libc::malloc(len) }.cast())
}

/// # Safety
/// `block` must come from [`allocate`] with this `len`, and not be used again.
#[inline]
pub unsafe fn free(block: NonNull<u8>, _len: usize) {
    let block = block.as_ptr().cast::<c_void>();
    let plug = &PLUGS[block.addr() / REGION % PLUGS.len()];
    let former = plug.fetch_update(AcqRel, Relaxed, |plug| (block > plug).then_some(block));
    // SAFETY: a former plug is null or belongs to whoever took it out of its slot.
    unsafe { libc::free(former.unwrap_or(block)) }
}

/// Returns freed memory to the system. The result is the processor time that it took.
pub fn trim() -> Duration {
    let start = processor_time();
    // Taken first, so that what is freed during the trim gets plugs of its own.
    let plugs = PLUGS.each_ref().map(|plug| plug.swap(ptr::null_mut(), AcqRel));
    // SAFETY: it takes the allocator's own locks and releases only free pages.
    unsafe { libc::malloc_trim(0) };
    for plug in plugs.into_iter().filter(|plug| !plug.is_null()) {
        // SAFETY: the plug is ours, and stays so if it cannot be resized.
        unsafe {
            let resized = libc::realloc(plug, PAST_THREAD_CACHE);
            libc::free(if resized.is_null() { plug } else { resized });
        }
    }
    processor_time().saturating_sub(start)
}

fn processor_time() -> Duration {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: it writes only `time`.
    unsafe { libc::clock_gettime(libc::CLOCK_THREAD_CPUTIME_ID, &raw mut time) };
    Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
}

//! Stores that bypass the cache.
//!
//! An ordinary store first reads the line that it will overwrite. For a result far larger than the
//! cache, that read is a third or a half of all the memory traffic.

/// Copies `bytes` bytes, without caching the target where the processor can avoid it.
///
/// # Safety
/// The ranges must be valid and apart. This thread must call [`finish_streaming`] before the
/// target is touched again.
pub unsafe fn stream(source: *const u8, target: *mut u8, bytes: usize) {
    #[cfg(target_arch = "x86_64")]
    {
        use std::arch::x86_64::{_mm_loadu_si128, _mm_stream_si128};
        // Only whole cache lines are streamed: a partial one would cost a read after all.
        const LINE: usize = 64;
        let head = (target.addr().wrapping_neg() % LINE).min(bytes);
        let tail = bytes - (bytes - head) % LINE;
        // SAFETY: the three parts make up the caller's range, and the middle one is aligned.
        unsafe {
            if head > 0 {
                target.copy_from_nonoverlapping(source, head);
            }
            for line in (head..tail).step_by(LINE) {
                for at in [line, line + 16, line + 32, line + 48] {
                    _mm_stream_si128(target.add(at).cast(), _mm_loadu_si128(source.add(at).cast()));
                }
            }
            if tail < bytes {
                // The next piece of a row ends in a partial line too, which would hold up the rest.
                crate::raw::prefetch(target.wrapping_add(tail + bytes));
                target.add(tail).copy_from_nonoverlapping(source.add(tail), bytes - tail);
            }
        }
    }
    #[cfg(not(target_arch = "x86_64"))]
    // SAFETY: the caller vouches for both ranges.
    unsafe {
        target.copy_from_nonoverlapping(source, bytes);
    }
}

/// Orders this thread's streamed stores before all that it does next.
#[inline]
pub fn finish_streaming() {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: SSE is part of x86-64.
    unsafe {
        std::arch::x86_64::_mm_sfence();
    }
}

//! How much heap a piece of work takes on its thread.

use std::alloc::{GlobalAlloc, Layout};
use std::cell::Cell;

/// A global allocator that keeps the figures for [`measure`]. Without one, those are zero.
pub struct Metered<A>(pub A);

/// Bytes of heap, beyond those that were in use at the start.
#[derive(Clone, Copy, Debug)]
pub struct HeapReading {
    /// The most at any moment.
    pub peak: i64,
    /// Those still in use.
    pub live: i64,
}

thread_local! {
    static READING: Cell<HeapReading> = const { Cell::new(HeapReading { peak: 0, live: 0 }) };
}

/// Runs `work`, which must leave other threads out of it.
pub fn measure<T>(work: impl FnOnce() -> T) -> (T, HeapReading) {
    let before = READING.replace(HeapReading { peak: 0, live: 0 });
    let (result, HeapReading { peak, live }) = (work(), READING.get());
    READING
        .set(HeapReading { peak: before.peak.max(before.live + peak), live: before.live + live });
    (result, HeapReading { peak, live })
}

#[inline]
fn count(change: i64) {
    let HeapReading { peak, live } = READING.get();
    let live = live.wrapping_add(change);
    READING.set(HeapReading { peak: peak.max(live), live });
}

// SAFETY: it passes each call on to an allocator.
unsafe impl<A: GlobalAlloc> GlobalAlloc for Metered<A> {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        count(layout.size() as i64);
        // SAFETY: as the caller vouches.
        unsafe { self.0.alloc(layout) }
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        count(layout.size() as i64);
        // SAFETY: as the caller vouches.
        unsafe { self.0.alloc_zeroed(layout) }
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        count(-(layout.size() as i64));
        // SAFETY: as the caller vouches.
        unsafe { self.0.dealloc(block, layout) }
    }

    #[inline]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // It may hold both for a moment.
        count(size as i64);
        count(-(layout.size() as i64));
        // SAFETY: as the caller vouches.
        unsafe { self.0.realloc(block, layout, size) }
    }
}

//! An allocator that decides for itself when to return memory.

use std::alloc::{GlobalAlloc, Layout, System};
use std::ptr::NonNull;
use std::time::Duration;

/// Allocates `len` bytes, and at least one.
#[inline(always)]
pub fn allocate(len: usize) -> Option<NonNull<u8>> {
    // SAFETY: the layout is not empty.
    NonNull::new(unsafe { System.alloc(layout(len)) })
}

/// # Safety
/// `block` must come from [`allocate`] with this `len`, and not be used again.
#[inline]
pub unsafe fn free(block: NonNull<u8>, len: usize) {
    // SAFETY: as the caller vouches.
    unsafe { System.dealloc(block.as_ptr(), layout(len)) }
}

/// There is no way to ask, so it takes no time.
pub fn trim() -> Duration {
    Duration::ZERO
}

#[inline]
fn layout(len: usize) -> Layout {
    Layout::from_size_align(len.max(1), super::ALIGNMENT).expect("these blocks are small")
}

//! Raw memory from the system: fallible, 64-byte aligned, and not yet anyone's charge.

use std::alloc::{GlobalAlloc, Layout, System};
use std::ops::Range;
use std::ptr::NonNull;
use std::sync::atomic::{AtomicU8, Ordering};

use crate::system::{FileMapping, Pages, zeroed_pages};

const ALIGNMENT: usize = 64;
const PAGE: usize = 4 << 10;
/// From this size, blocks come in whole pages and are worth caching.
pub(super) const LARGE: usize = 32 << 10;
/// From this size, a block is a mapping of its own, so freeing it really returns it to the system.
/// A lower bound could exhaust the kernel's 65,530 mappings, which the JVM does not survive.
pub(super) const MAPPED: usize = 256 << 10;
/// What `malloc` aligns to. Aligning by hand on top of it is far quicker than `posix_memalign`.
const MALLOC_ALIGNMENT: usize = 16;

/// The bytes that a request for `len` is charged. It saturates, at a size that no limit admits.
#[inline]
pub fn footprint(len: usize) -> usize {
    let unit = if len < LARGE { ALIGNMENT } else { PAGE };
    len.saturating_add(unit - 1) & !(unit - 1)
}

pub(super) struct Block {
    start: NonNull<u8>,
    len: usize,
    source: Source,
}

enum Source {
    Malloc(NonNull<u8>),
    Mapping(#[cfg_attr(not(target_os = "linux"), expect(dead_code))] Pages),
    Spilled(#[expect(dead_code, reason = "it keeps the memory mapped")] FileMapping),
}

// SAFETY: a block owns its memory, and hands out only raw pointers.
unsafe impl Send for Block {}
// SAFETY: as above.
unsafe impl Sync for Block {}

impl Block {
    /// Allocates a [`footprint`] of bytes. A mapped block is zero and not yet resident.
    #[inline(always)]
    pub fn new(len: usize) -> Option<Self> {
        if len >= MAPPED {
            return Self::map(len);
        }
        // `System` bypasses the global allocator, which thus sees only what is not charged.
        // SAFETY: the layout is never empty.
        let base = NonNull::new(unsafe { System.alloc(malloc_layout(len)) })?;
        // SAFETY: the layout has room for the padding.
        let start = unsafe { base.add(base.addr().get().wrapping_neg() % ALIGNMENT) };
        Some(Self { start, len, source: Source::Malloc(base) })
    }

    fn map(len: usize) -> Option<Self> {
        let mapping = zeroed_pages(len)?;
        #[cfg(target_os = "linux")]
        if len >= 2 << 20 {
            // Only a hint: the kernel may have no huge pages.
            let _ = mapping.advise(memmap2::Advice::HugePage);
        }
        let start = NonNull::new(mapping.as_mut_ptr())?;
        Some(Self { start, len, source: Source::Mapping(mapping) })
    }

    /// A block that a file backs.
    pub fn spilled(mapping: FileMapping) -> Self {
        let start = NonNull::new(mapping.as_mut_ptr()).expect("a mapping is not null");
        Self { start, len: mapping.len(), source: Source::Spilled(mapping) }
    }

    #[inline]
    pub fn is_spilled(&self) -> bool {
        matches!(self.source, Source::Spilled(_))
    }

    #[inline]
    pub fn start(&self) -> NonNull<u8> {
        self.start
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.len
    }

    #[inline]
    pub fn is_mapped(&self) -> bool {
        matches!(self.source, Source::Mapping(_))
    }

    /// Whether [`Self::shrink`] can make this a block of `len` bytes at little loss.
    pub fn serves(&self, len: usize) -> bool {
        let can_shrink = cfg!(target_os = "linux") && len >= MAPPED;
        self.len == len || (can_shrink && self.len > len && self.len - len <= len / 4)
    }

    /// Returns the tail to the system, so that a reused block is no larger than its charge.
    #[cfg_attr(not(target_os = "linux"), expect(unused_mut))]
    pub fn shrink(mut self, len: usize) -> Option<Self> {
        #[cfg(target_os = "linux")]
        if let Source::Mapping(mapping) = &mut self.source
            && len < self.len
        {
            // SAFETY: nobody points into a cached block, and the mapping may not move.
            unsafe { mapping.remap(len, memmap2::RemapOptions::new()) }.ok()?;
            self.len = len;
        }
        (self.len == len).then_some(self)
    }

    /// Makes a range resident without changing its contents, even under a racing write.
    pub fn touch(&self, range: Range<usize>) {
        assert!(range.end <= self.len);
        #[cfg(target_os = "linux")]
        if let Source::Mapping(mapping) = &self.source
            && mapping
                .advise_range(memmap2::Advice::PopulateWrite, range.start, range.len())
                .is_ok()
        {
            return;
        }
        for offset in range.step_by(PAGE) {
            // SAFETY: the offset is inside the block.
            let byte = unsafe { AtomicU8::from_ptr(self.start.as_ptr().add(offset)) };
            // A byte that is not zero has been written, so its page is resident already.
            let _ = byte.compare_exchange(0, 0, Ordering::Relaxed, Ordering::Relaxed);
        }
    }
}

#[inline]
fn malloc_layout(len: usize) -> Layout {
    Layout::from_size_align(len + ALIGNMENT - MALLOC_ALIGNMENT, MALLOC_ALIGNMENT)
        .expect("blocks from malloc are small")
}

impl Drop for Block {
    #[inline]
    fn drop(&mut self) {
        if let Source::Malloc(base) = self.source {
            // SAFETY: `new` allocated `base` with this layout.
            unsafe { System.dealloc(base.as_ptr(), malloc_layout(self.len)) }
        }
    }
}

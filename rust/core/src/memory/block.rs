//! Raw memory from the system: fallible, 64-byte aligned, and not yet anyone's charge.

use std::ops::Range;
use std::ptr::NonNull;

use crate::system::{AllocationFailure, FileMapping, Pages, allocator};

const ALIGNMENT: usize = 64;
const PAGE: usize = 4 << 10;
/// From this size, a block is whole pages from the system, so freeing it really returns them, and
/// it is worth caching. The C allocator has the smaller ones.
pub(super) const LARGE: usize = 32 << 10;
/// Aligning by hand on top of `malloc` is far quicker than `posix_memalign`.
const PADDING: usize = ALIGNMENT - allocator::ALIGNMENT;

/// The bytes that a request for `len` is charged. It saturates, at a size that no limit admits.
#[inline]
pub fn footprint(len: usize) -> usize {
    let unit = if len < LARGE { ALIGNMENT } else { PAGE };
    len.saturating_add(unit - 1) & !(unit - 1)
}

pub(super) struct Block {
    start: NonNull<u8>,
    len: usize,
    source: BlockSource,
}

enum BlockSource {
    Malloc(NonNull<u8>),
    Pages(Pages),
    /// Boxed, since it is rare and every tensor has room for the largest variant.
    Spilled(#[expect(dead_code, reason = "it keeps the memory mapped")] Box<FileMapping>),
}

// SAFETY: a block owns its memory, which any thread may free.
unsafe impl Send for Block {}
// SAFETY: a shared block gives out only a raw pointer, and touches pages with atomic no-ops.
unsafe impl Sync for Block {}

impl Block {
    /// Allocates a [`footprint`] of under [`LARGE`] bytes.
    #[inline(always)]
    pub fn small(len: usize) -> Option<Self> {
        let base = allocator::allocate(len + PADDING)?;
        // Leftovers are handed out as slices, and to Rust these bytes are uninitialised. Assembly
        // that could have written them makes them mere unknown values, at no cost. Miri goes
        // without, and so finds any op that reads what it has not written.
        #[cfg(not(miri))]
        // SAFETY: it has no instructions.
        unsafe {
            std::arch::asm!("/* {} */", in(reg) base.as_ptr(), options(nostack, preserves_flags));
        }
        // SAFETY: the allocation has room for the padding.
        let start = unsafe { base.add(base.addr().get().wrapping_neg() % ALIGNMENT) };
        Some(Self { start, len, source: BlockSource::Malloc(base) })
    }

    /// Allocates a [`footprint`] of zeros, which are not yet resident.
    pub fn large(len: usize) -> Result<Self, AllocationFailure> {
        Pages::new(len).map(|pages| Self {
            start: pages.start(),
            len,
            source: BlockSource::Pages(pages),
        })
    }

    /// A block that a file backs.
    pub fn spilled(mapping: FileMapping) -> Self {
        let start = NonNull::new(mapping.as_mut_ptr()).expect("a mapping is not null");
        Self { start, len: mapping.len(), source: BlockSource::Spilled(Box::new(mapping)) }
    }

    #[inline]
    pub fn is_spilled(&self) -> bool {
        matches!(self.source, BlockSource::Spilled(_))
    }

    #[inline]
    pub fn start(&self) -> NonNull<u8> {
        self.start
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether [`Self::shrunk_to`] can make this a block of `len` bytes at little loss.
    pub fn can_become(&self, len: usize) -> bool {
        self.len.checked_sub(len).is_some_and(|loss| loss <= len / 4)
            && matches!(&self.source, BlockSource::Pages(pages) if pages.can_shrink())
    }

    /// Returns the tail to the system, so that a reused block is no larger than its charge.
    pub fn shrunk_to(mut self, len: usize) -> Self {
        if let BlockSource::Pages(pages) = &mut self.source
            && len < self.len
        {
            // SAFETY: whoever points into a block borrows it, and this one is ours.
            unsafe { pages.shrink(len) };
            self.len = len;
        }
        self
    }

    /// Makes a range resident without changing its contents, even under a racing write.
    pub fn touch(&self, range: Range<usize>) {
        if let BlockSource::Pages(pages) = &self.source {
            pages.touch(range);
        }
    }
}

impl Drop for Block {
    #[inline]
    fn drop(&mut self) {
        if let BlockSource::Malloc(base) = self.source {
            // SAFETY: `small` allocated `base` with this length.
            unsafe { allocator::free(base, self.len + PADDING) }
        }
    }
}

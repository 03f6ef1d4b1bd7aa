//! Private pages. An anonymous mapping is shared memory on Windows, and missing from the process's
//! commit charge, by which a job's limit is judged.

use std::ptr::{self, NonNull};

use windows_sys::Win32::System::Memory::{
    MEM_COMMIT, MEM_RELEASE, MEM_RESERVE, PAGE_READWRITE, VirtualAlloc, VirtualFree,
};

use super::AllocationFailure;

/// The size of a page.
pub fn page_size() -> usize {
    4 << 10
}

/// Memory that is zero, and not resident until it is written.
pub struct Pages {
    start: NonNull<u8>,
    len: usize,
}

impl Pages {
    /// Allocates `len` bytes.
    pub fn new(len: usize) -> Result<Self, AllocationFailure> {
        // SAFETY: the system chooses the address, so no memory in use is affected.
        let start =
            unsafe { VirtualAlloc(ptr::null(), len, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE) };
        Ok(Self { start: NonNull::new(start.cast()).ok_or(AllocationFailure::Allocator)?, len })
    }

    /// The first byte.
    pub fn start(&self) -> NonNull<u8> {
        self.start
    }

    pub(super) fn len(&self) -> usize {
        self.len
    }

    /// Whether [`Self::shrink`] does anything.
    pub fn can_shrink(&self) -> bool {
        false
    }

    /// Does nothing.
    ///
    /// # Safety
    /// It has the contract of the other systems': nothing may point past `_len`.
    pub unsafe fn shrink(&mut self, _len: usize) {}
}

impl Drop for Pages {
    fn drop(&mut self) {
        // SAFETY: `VirtualAlloc` returned this address, and only this value owns it.
        unsafe { VirtualFree(self.start.as_ptr().cast(), 0, MEM_RELEASE) };
    }
}

//! Zeroed pages straight from the system, which takes them back when they are dropped.

#[cfg(unix)]
pub use memmap2::MmapRaw as Pages;

/// Allocates `len` bytes that are not yet resident.
#[cfg(unix)]
pub fn zeroed_pages(len: usize) -> Option<Pages> {
    memmap2::MmapMut::map_anon(len).ok().map(Pages::from)
}

#[cfg(windows)]
pub use windows::{Pages, zeroed_pages};

/// An anonymous mapping is shared memory on Windows, and missing from the process's commit charge,
/// by which a job's limit is judged. So these pages are private.
#[cfg(windows)]
mod windows {
    use std::ptr::{self, NonNull};

    use windows_sys::Win32::System::Memory::{
        MEM_COMMIT, MEM_RELEASE, MEM_RESERVE, PAGE_READWRITE, VirtualAlloc, VirtualFree,
    };

    /// Committed memory.
    pub struct Pages(NonNull<u8>);

    /// Allocates `len` bytes that are not yet resident.
    pub fn zeroed_pages(len: usize) -> Option<Pages> {
        // SAFETY: the system chooses the address, so no memory in use is affected.
        let start =
            unsafe { VirtualAlloc(ptr::null(), len, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE) };
        NonNull::new(start.cast()).map(Pages)
    }

    impl Pages {
        /// The first byte.
        pub fn as_mut_ptr(&self) -> *mut u8 {
            self.0.as_ptr()
        }
    }

    impl Drop for Pages {
        fn drop(&mut self) {
            // SAFETY: `VirtualAlloc` returned this address, and only this value owns it.
            unsafe { VirtualFree(self.0.as_ptr().cast(), 0, MEM_RELEASE) };
        }
    }
}

//! How much of the calling thread's stack is left.
//!
//! The JVM promises a native method only 32 to 80 KiB, and dies if it takes more than there is.

use std::cell::Cell;

/// The most stack that any op takes. A test runs each on this much.
pub const OP_STACK: usize = 128 << 10;
/// The pages at the end of a stack that the JVM protects.
const GUARD_PAGES: usize = 4;

/// Whether an op can start on this thread.
#[inline]
pub fn has_room_for_op() -> bool {
    thread_local! {
        /// The lowest address at which an op may start, or `usize::MAX` until that is known.
        static FLOOR: Cell<usize> = const { Cell::new(usize::MAX) };
    }
    let marker = 0u8;
    let here = (&raw const marker).addr();
    here >= FLOOR.get() || {
        if FLOOR.get() == usize::MAX {
            FLOOR.set(stack_end().map_or(0, |(end, page)| end + GUARD_PAGES * page + OP_STACK));
        }
        here >= FLOOR.get()
    }
}

/// The stack's lowest address, and the size of a page.
#[cfg(target_os = "linux")]
#[cold]
fn stack_end() -> Option<(usize, usize)> {
    let (mut end, mut size) = (std::ptr::null_mut(), 0);
    // SAFETY: the attributes are read and destroyed only once they have been filled in.
    unsafe {
        let mut attributes = std::mem::zeroed();
        if libc::pthread_getattr_np(libc::pthread_self(), &mut attributes) != 0 {
            return None;
        }
        libc::pthread_attr_getstack(&attributes, &mut end, &mut size);
        libc::pthread_attr_destroy(&mut attributes);
        Some((end.addr(), libc::sysconf(libc::_SC_PAGESIZE) as usize))
    }
}

#[cfg(target_os = "macos")]
#[cold]
fn stack_end() -> Option<(usize, usize)> {
    // SAFETY: these only read facts about the calling thread.
    unsafe {
        let thread = libc::pthread_self();
        let end =
            libc::pthread_get_stackaddr_np(thread).addr() - libc::pthread_get_stacksize_np(thread);
        Some((end, libc::sysconf(libc::_SC_PAGESIZE) as usize))
    }
}

#[cfg(windows)]
#[cold]
fn stack_end() -> Option<(usize, usize)> {
    use windows_sys::Win32::System::Threading::GetCurrentThreadStackLimits;
    let (mut end, mut start) = (0, 0);
    // SAFETY: both outputs are valid.
    unsafe { GetCurrentThreadStackLimits(&mut end, &mut start) };
    // The JVM protects a page more here, and the system one of its own.
    Some((end + (8 << 10), 4 << 10))
}

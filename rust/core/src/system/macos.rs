//! Readings from macOS, which has no containers and does not enforce resource limits on memory.

use std::ffi::CStr;
use std::{mem, ptr};

use super::policy::{PHYSICAL, Snapshot};

pub(super) struct Probe;

impl Probe {
    pub fn new() -> Self {
        Self
    }

    pub fn read(&mut self) -> Snapshot {
        let mut snapshot = Snapshot { anonymous: footprint(), ..Snapshot::default() };
        if let Some(total) = sysctl(c"hw.memsize") {
            // The percentage that the kernel deems available, by which it decides to kill. Free
            // pages say little, as the system keeps hardly any.
            let available = sysctl(c"kern.memorystatus_level").unwrap_or(100).min(100);
            snapshot.add(PHYSICAL, total, total / 100 * (100 - available));
        }
        snapshot
    }
}

/// An unsigned setting of up to 64 bits. Every Mac is little-endian, so a narrower one fits too.
fn sysctl(name: &CStr) -> Option<u64> {
    let (mut value, mut size) = (0u64, size_of::<u64>());
    // SAFETY: the name is terminated, and the kernel writes at most `size` bytes to `value`.
    let status = unsafe {
        libc::sysctlbyname(name.as_ptr(), (&raw mut value).cast(), &mut size, ptr::null_mut(), 0)
    };
    (status == 0).then_some(value)
}

/// The process's own dirty memory, compressed or not.
fn footprint() -> Option<u64> {
    // SAFETY: the struct is plain integers, and it is the one that this flavour fills.
    unsafe {
        let mut usage: libc::rusage_info_v0 = mem::zeroed();
        let status =
            libc::proc_pid_rusage(libc::getpid(), libc::RUSAGE_INFO_V0, (&raw mut usage).cast());
        (status == 0).then_some(usage.ri_phys_footprint)
    }
}

//! Readings from macOS, which has no containers and does not enforce resource limits on memory.

use std::ffi::CStr;

use super::policy::{PHYSICAL, Snapshot};

/// The pages that the system can hand out without compressing or swapping. Its own
/// `kern.memorystatus_level` counts active pages too, by which tensors in use would look free.
const AVAILABLE: [&CStr; 3] =
    [c"vm.page_free_count", c"vm.page_pageable_external_count", c"vm.page_purgeable_count"];

fn machine(setting: impl Fn(&CStr) -> Option<u64>) -> Snapshot {
    let mut snapshot = Snapshot::default();
    if let Some(total) = setting(c"hw.memsize") {
        let pages: Option<u64> = AVAILABLE.into_iter().map(&setting).sum();
        let available = pages.zip(setting(c"vm.pagesize")).map(|(pages, size)| pages * size);
        snapshot.add(PHYSICAL, total, total.saturating_sub(available.unwrap_or(total)));
    }
    snapshot
}

#[cfg(target_os = "macos")]
pub(super) use live::{Probe, mapping_limit};

#[cfg(target_os = "macos")]
mod live {
    use std::{mem, ptr};

    use super::*;

    pub struct Probe;

    impl Probe {
        pub fn new() -> Self {
            Self
        }

        pub fn read(&self) -> Snapshot {
            Snapshot { anonymous: self.anonymous(), ..machine(sysctl) }
        }

        pub fn read_sizes(&self) -> Snapshot {
            machine(sysctl)
        }

        /// The process's own dirty memory, compressed or not.
        pub fn anonymous(&self) -> Option<u64> {
            // SAFETY: the struct is plain integers, and it is the one that this flavour fills.
            unsafe {
                let mut usage: libc::rusage_info_v0 = mem::zeroed();
                let (process, flavour) = (libc::getpid(), libc::RUSAGE_INFO_V0);
                let status = libc::proc_pid_rusage(process, flavour, (&raw mut usage).cast());
                (status == 0).then_some(usage.ri_phys_footprint)
            }
        }
    }

    pub fn mapping_limit() -> Option<u64> {
        None
    }

    /// An unsigned setting of up to 64 bits. Every Mac is little-endian, so a narrower one fits.
    fn sysctl(name: &CStr) -> Option<u64> {
        let (mut value, mut size) = (0u64, size_of::<u64>());
        let out = (&raw mut value).cast();
        // SAFETY: the name is terminated, and the kernel writes at most `size` bytes to `value`.
        let status =
            unsafe { libc::sysctlbyname(name.as_ptr(), out, &mut size, ptr::null_mut(), 0) };
        (status == 0).then_some(value)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pages_in_active_use_are_not_available() {
        let snapshot = machine(|name| match name.to_str().unwrap() {
            "hw.memsize" => Some(16 << 30),
            "vm.pagesize" => Some(16 << 10),
            "kern.memorystatus_level" => Some(85),
            "vm.page_free_count" => Some(8192),
            "vm.page_pageable_external_count" => Some(114_688),
            "vm.page_purgeable_count" => Some(8192),
            _ => None,
        });
        assert_eq!((snapshot.memory(), snapshot.readings[0].used), (16 << 30, 14 << 30));
    }
}

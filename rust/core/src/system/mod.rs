//! What the operating system and the container have left.
//!
//! In a container, allocation never fails: the kernel kills the process later, when it touches the
//! pages. So the budget asks here first. A probe for each system takes the readings, and
//! [`policy`] decides what they allow.

pub mod disk;
mod mapping;
mod pages;
mod policy;

#[cfg_attr(target_os = "linux", path = "linux/mod.rs")]
#[cfg_attr(target_os = "macos", path = "macos.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod probe;

pub use mapping::FileMapping;
pub(crate) use pages::{Pages, zeroed_pages};
use policy::Snapshot;
use probe::Probe;

/// The size of the Java heap.
#[derive(Clone, Copy, Debug, Default)]
pub struct Heap {
    /// What it may grow to: `Runtime.maxMemory()`.
    pub max: u64,
    /// What it has taken so far, resident or not: `Runtime.totalMemory()`.
    pub committed: u64,
}

/// A request for more memory, with what the system's own figures do not show.
#[derive(Clone, Copy, Debug, Default)]
pub struct Demand {
    /// The bytes wanted now.
    pub requested: u64,
    /// All that the library already has from the system, its cache included.
    pub held: u64,
    /// The part of `held` that is not yet resident.
    pub untouched: u64,
    /// The part of `held` that waits in reservations, and has not even been allocated.
    pub reserved: u64,
    /// Whether this is a second look at memory that has been granted, as it becomes resident.
    pub granted: bool,
    /// The Java heap, which must keep its room to grow.
    pub heap: Heap,
}

/// Why a [`Demand`] was refused. `used` plus the request exceeds `limit`.
#[derive(Clone, Debug)]
pub struct Shortage {
    /// The bytes in use, and those set aside for the heap and as slack.
    pub used: u64,
    /// The limit that would be crossed.
    pub limit: u64,
    /// Where the limit comes from, such as `the cgroup memory limit` or `ulimit -v`.
    pub origin: String,
}

/// The memory limits that this process runs under.
pub struct System {
    probe: Probe,
    at_start: Snapshot,
}

impl System {
    /// Finds the limits. One that cannot be read is taken to be absent.
    pub fn detect() -> Self {
        Self::with(Probe::new())
    }

    fn with(mut probe: Probe) -> Self {
        Self { at_start: probe.read(), probe }
    }

    /// The lowest of physical memory and the container's limits, as they stood at detection.
    pub fn memory(&self) -> u64 {
        self.at_start.memory()
    }

    /// The process limit to use when none is set, and how it was worked out.
    pub fn default_limit(&self, max_heap: u64) -> (u64, String) {
        self.at_start.default_limit(max_heap)
    }

    /// Checks `demand` against what is left right now.
    ///
    /// It leaves enough slack that the caller need only ask after every 8 MiB or so.
    pub fn admit(&mut self, demand: &Demand) -> Result<(), Shortage> {
        self.probe.read().admit(demand)
    }
}

/// Returns to the system the freed memory that the C allocator still holds, where it can.
pub fn trim_allocator() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: `malloc_trim` takes the allocator's own locks and releases only free pages.
    unsafe {
        libc::malloc_trim(0);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn this_machine_grants_a_page_but_not_all_its_memory() {
        let mut system = System::detect();
        assert!((64 << 20..1 << 50).contains(&system.memory()));
        system.admit(&Demand { requested: 4096, ..Demand::default() }).unwrap();
        let everything = Demand { requested: system.memory(), ..Demand::default() };
        let shortage = system.admit(&everything).unwrap_err();
        assert!(shortage.used + everything.requested > shortage.limit);
    }
}

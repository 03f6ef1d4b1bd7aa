//! What the operating system and the container have left.
//!
//! In a container, allocation never fails: the kernel kills the process later, when it touches the
//! pages. So the budget asks here first. A probe for each system takes the readings, and
//! [`policy`] decides what they allow.

pub(crate) mod allocator;
pub mod disk;
mod heap;
mod mapping;
mod pages;
mod policy;
mod quota;
mod residency;

#[cfg_attr(target_os = "linux", path = "linux/mod.rs")]
#[cfg_attr(target_os = "macos", path = "macos.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod probe;
// Its arithmetic is tested on every system.
#[cfg(all(test, not(target_os = "macos")))]
mod macos;

use std::ops::Range;

pub use heap::Heap;
use heap::HeapGauge;
pub use mapping::FileMapping;
pub(crate) use pages::{AllocationFailure, Pages};
pub(crate) use policy::PAGE_TABLE_SHARE;
use probe::Probe;

/// A request for more memory, with what the system's own figures do not show.
#[derive(Clone, Copy, Debug, Default)]
pub struct Demand {
    /// The bytes wanted now.
    pub requested: u64,
    /// All that the library already has from the system, its cache included.
    pub held: u64,
    /// The part of `held` that is not yet resident.
    pub untouched: u64,
    /// The part of `untouched` that is granted, and about to be allocated.
    pub unallocated: u64,
    /// The part of `held` that waits in reservations, and has not even been allocated.
    pub reserved: u64,
    /// What the page tables of mapped files come to, once every part of them has been read.
    pub page_tables: u64,
    /// Whether this is a second look at memory that has been granted, as it becomes resident.
    pub granted: bool,
    /// The Java heap, which must keep its room to grow.
    pub heap: Heap,
}

impl Demand {
    /// The part of `held` that is resident.
    pub fn resident(&self) -> u64 {
        self.held.saturating_sub(self.untouched).saturating_sub(self.reserved)
    }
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

/// The memory limits that this process runs under. Any number of threads can ask at once.
pub struct System {
    probe: Probe,
    heap: Option<HeapGauge>,
}

impl System {
    /// Finds the limits. One that cannot be read is taken to be absent.
    pub fn detect(heap_addresses: Option<Range<usize>>) -> Self {
        Self { probe: Probe::new(), heap: HeapGauge::new(heap_addresses) }
    }

    /// Whether it can measure the resident heap. If not, it goes by [`Heap::resident`].
    pub fn measures_heap(&self) -> bool {
        self.heap.is_some()
    }

    /// The lowest of physical memory and the container's limits, as they stand now.
    pub fn memory(&self) -> u64 {
        self.probe.read_sizes().memory()
    }

    /// The process's resident memory that no file backs, if the system says.
    pub fn anonymous(&self) -> Option<u64> {
        self.probe.anonymous()
    }

    /// The process limit to use now if none is set, and how it was worked out.
    pub fn default_limit(&self, max_heap: u64) -> (u64, String) {
        self.probe.read_sizes().default_limit(max_heap)
    }

    /// Checks `demand` against what is left right now, and returns how much more would fit too.
    ///
    /// It leaves enough slack that the caller need only ask after every 8 MiB or so.
    pub fn admit(&self, demand: &Demand) -> Result<u64, Shortage> {
        let snapshot = self.probe.read();
        let Some(gauge) = &self.heap else { return snapshot.admit(demand) };
        let others =
            |anonymous: Option<u64>| anonymous.unwrap_or(0).saturating_sub(demand.resident());
        let given = |resident| Demand { heap: Heap { resident, ..demand.heap }, ..*demand };
        let estimate = gauge.estimate(others(snapshot.anonymous)).min(demand.heap.committed);
        snapshot.admit(&given(estimate)).or_else(|_| {
            // In this order, heap that grows meanwhile is counted twice, and never missed.
            let (resident, snapshot) = (gauge.measure(), self.probe.read());
            gauge.remember(resident, others(snapshot.anonymous));
            snapshot.admit(&given(resident))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn this_machine_grants_a_page_but_not_all_its_memory() {
        let system = System::detect(None);
        assert!((64 << 20..1 << 50).contains(&system.memory()));
        system.admit(&Demand { requested: 4096, ..Demand::default() }).unwrap();
        let everything = Demand { requested: system.memory(), ..Demand::default() };
        let shortage = system.admit(&everything).unwrap_err();
        assert!(shortage.used + everything.requested > shortage.limit);
    }
}

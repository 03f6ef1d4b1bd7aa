//! What a set of readings allows. Nothing here talks to the system.

use smallvec::SmallVec;
use tensorscope_base::ByteSize;

use super::{Demand, Shortage};

const MIB: u64 = 1 << 20;
/// What the default limit leaves for the JVM's code, metadata and thread stacks.
const JVM_MARGIN: u64 = 128 * MIB;
/// What the live check keeps free, since a JVM that cannot get a little more soon dies.
const JVM_SLACK: u64 = 64 * MIB;
/// What the budget may take between two live checks.
const UNCHECKED: u64 = 8 * MIB;
/// The collector's tables grow with the heap, by up to this fraction of it.
const COLLECTOR_SHARE: u64 = 16;
/// Some of those tables are first written by a rare kind of collection, long after the heap is.
const LATE_COLLECTOR_SHARE: u64 = 32;
/// Tensors get this fraction of memory however large the heap may grow.
const FLOOR_SHARE: u64 = 16;
/// What the slack can absorb, if tensors take it from the heap's room and the heap then grows.
const ABSORBED: u64 = 32 * MIB;
/// A page-table entry takes 8 bytes for each 4 KiB page.
pub(crate) const PAGE_TABLE_SHARE: u64 = 512;
/// The memory assumed on a system that reports none.
const ASSUMED_MEMORY: u64 = 2048 * MIB;

/// What a limit counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Counts {
    /// Pages once they are touched. Crossing such a limit kills the process.
    Resident,
    /// Writable pages once they are granted.
    #[cfg_attr(target_os = "macos", allow(dead_code))]
    Committed,
    /// Address space, in which the whole heap is reserved from the start.
    Addresses,
}

/// A kind of limit.
#[derive(Clone, Copy, Debug)]
pub(super) struct LimitSource {
    pub counts: Counts,
    /// Completes "The system allows 1.0 GiB (from …)".
    pub origin: &'static str,
    /// Completes "1.0 GiB of …", for the limits that say how much memory there is.
    pub memory: Option<&'static str>,
}

/// The machine's RAM.
pub(super) const PHYSICAL: LimitSource = LimitSource {
    counts: Counts::Resident,
    origin: "physical memory",
    memory: Some("physical memory"),
};

/// One limit, and how much of it is taken by what the system cannot reclaim.
#[derive(Clone, Copy, Debug)]
pub(super) struct Reading {
    pub source: LimitSource,
    pub limit: u64,
    pub used: u64,
}

/// Every limit in force at one moment.
#[derive(Debug, Default)]
pub(super) struct Snapshot {
    pub readings: SmallVec<[Reading; 6]>,
    /// The process's resident memory that no file backs, if known.
    pub anonymous: Option<u64>,
    /// The page tables that the process has for mapped files, if known.
    pub file_page_tables: u64,
}

impl Snapshot {
    pub fn add(&mut self, source: LimitSource, limit: u64, used: u64) {
        self.readings.push(Reading { source, limit, used });
    }

    pub fn memory(&self) -> u64 {
        self.named_memory().0
    }

    fn named_memory(&self) -> (u64, &'static str) {
        let sizes = self.readings.iter().filter_map(|it| Some((it.limit, it.source.memory?)));
        sizes.min().unwrap_or((ASSUMED_MEMORY, "assumed memory"))
    }

    pub fn default_limit(&self, max_heap: u64) -> (u64, String) {
        let (memory, name) = self.named_memory();
        let (rest, floor) = (beside_heap(memory, max_heap), memory / FLOOR_SHARE);
        let (memory, heap) = (ByteSize(memory), ByteSize(max_heap));
        if rest >= floor {
            (rest, format!("{memory} of {name}, less a {heap} heap and a margin"))
        } else {
            (
                floor,
                format!("1/{FLOOR_SHARE} of {memory} of {name}, as a {heap} heap leaves no more"),
            )
        }
    }

    /// Returns the room that `demand` leaves, or refuses in the name of the tightest limit.
    pub fn admit(&self, demand: &Demand) -> Result<u64, Shortage> {
        let readings = (self.readings.iter())
            .filter(|reading| !demand.granted || reading.source.counts == Counts::Resident);
        let tightest = (readings.clone())
            .map(|reading| (reading, reading.used.saturating_add(self.set_aside(reading, demand))))
            .min_by_key(|(reading, used)| i128::from(reading.limit) - i128::from(*used));
        let Some((reading, used)) = tightest else { return Ok(u64::MAX) };
        let Some(room) = reading.limit.checked_sub(used.saturating_add(demand.requested)) else {
            let origin = reading.source.origin.into();
            return Err(Shortage { used, limit: reading.limit, origin });
        };
        // More than a floor is judged by other rules, so this answer does not cover it.
        Ok(readings.filter_map(|reading| self.floor_left(reading, demand)).fold(room, u64::min))
    }

    pub fn admit_mapping(mut self, requested: u64) -> Result<(), Shortage> {
        self.readings.retain(|reading| reading.source.counts == Counts::Addresses);
        self.admit(&Demand { requested, ..Demand::default() }).map(drop)
    }

    /// What is left of the first bytes of tensors, which need leave no room for the heap.
    ///
    /// A busy desktop seldom has a whole heap free, and nor has a container that is mostly heap.
    /// One that was sized for its heap keeps that room.
    fn floor_left(&self, reading: &Reading, demand: &Demand) -> Option<u64> {
        let memory = self.memory().min(reading.limit);
        let floor = memory / FLOOR_SHARE;
        let source = reading.source;
        let is_container = source.counts == Counts::Resident && source.memory != PHYSICAL.memory;
        let is_sized = is_container && beside_heap(memory, demand.heap.max) >= floor;
        let floor = if is_sized { floor.min(ABSORBED) } else { floor };
        let taken = [demand.requested, demand.page_tables].into_iter();
        (floor + leeway(demand)).checked_sub(taken.fold(demand.held, u64::saturating_add))
    }

    /// What must stay free under a limit, beyond what it already counts and the request.
    fn set_aside(&self, reading: &Reading, demand: &Demand) -> u64 {
        let Demand { requested, untouched, unallocated, reserved, page_tables, heap, .. } = *demand;
        let (within_floor, leeway) = (self.floor_left(reading, demand).is_some(), leeway(demand));
        let growth_from = |size: u64| {
            let growth = heap.max.saturating_sub(size);
            let tables = (growth / COLLECTOR_SHARE).max(heap.max / LATE_COLLECTOR_SHARE);
            if within_floor { 0 } else { growth.saturating_add(tables) }
        };
        let parts = match reading.source.counts {
            Counts::Addresses => [JVM_SLACK, unallocated, 0, 0, 0],
            Counts::Committed => [JVM_SLACK, unallocated, growth_from(heap.committed), 0, 0],
            Counts::Resident => [
                // The smallest containers never have the JVM's full slack free.
                if within_floor { UNCHECKED - leeway } else { JVM_SLACK - 3 * leeway },
                growth_from(heap.resident),
                untouched,
                untouched.saturating_add(requested).min(reading.limit) / PAGE_TABLE_SHARE,
                page_tables.saturating_sub(self.file_page_tables),
            ],
        };
        parts.into_iter().chain([reserved]).fold(UNCHECKED, u64::saturating_add)
    }
}

/// What `memory` leaves for tensors beside a full heap and the rest of the JVM.
fn beside_heap(memory: u64, max_heap: u64) -> u64 {
    memory.saturating_sub(max_heap).saturating_sub(JVM_MARGIN + max_heap / COLLECTOR_SHARE)
}

/// A second look eats into the slack, or any growth of the JVM would undo a close grant.
fn leeway(demand: &Demand) -> u64 {
    if demand.granted { UNCHECKED } else { 0 }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::system::Heap;

    /// A machine of 16 GiB with one further limit. All figures are in MiB.
    fn under(counts: Counts, limit: u64, used: u64, anonymous: u64) -> Snapshot {
        let mut snapshot = Snapshot { anonymous: Some(anonymous * MIB), ..Snapshot::default() };
        let memory = (counts == Counts::Resident).then_some("test memory");
        snapshot.add(PHYSICAL, 16384 * MIB, 1024 * MIB);
        snapshot.add(LimitSource { counts, origin: "the test", memory }, limit * MIB, used * MIB);
        snapshot
    }

    fn heap(max: u64, committed: u64, resident: u64) -> Demand {
        let heap = Heap { max: max * MIB, committed: committed * MIB, resident: resident * MIB };
        Demand { heap, ..Demand::default() }
    }

    /// The largest request that is granted, in MiB.
    fn room(snapshot: &Snapshot, demand: Demand) -> u64 {
        let ask = |mib: u64| snapshot.admit(&Demand { requested: mib * MIB, ..demand });
        let refused = (1..).find(|&mib| ask(mib).is_err()).unwrap();
        let shortage = ask(refused).unwrap_err();
        assert!(shortage.used + refused * MIB > shortage.limit);
        assert_eq!(shortage.origin, "the test");
        refused - 1
    }

    #[test]
    fn the_default_limit_leaves_the_heap_and_a_margin() {
        let (limit, origin) = under(Counts::Resident, 512, 0, 0).default_limit(128 * MIB);
        assert_eq!(limit, (512 - 128 - 128 - 8) * MIB);
        assert_eq!(origin, "512.0 MiB of test memory, less a 128.0 MiB heap and a margin");
    }

    #[test]
    fn the_default_limit_has_a_floor() {
        for max_heap in [400 * MIB, 4096 * MIB, u64::MAX] {
            assert_eq!(under(Counts::Resident, 512, 0, 0).default_limit(max_heap).0, 32 * MIB);
        }
    }

    #[test]
    fn the_heap_keeps_its_room_to_grow() {
        let snapshot = under(Counts::Resident, 512, 200, 200);
        assert_eq!(room(&snapshot, heap(160, 160, 160)), 512 - 200 - 72 - 5 - 1);
        assert_eq!(room(&snapshot, heap(160, 32, 32)), 512 - 200 - 72 - (128 + 8) - 1);
    }

    #[test]
    fn committed_heap_that_is_not_resident_is_still_to_come() {
        let snapshot = under(Counts::Resident, 1024, 132, 132);
        let demand = Demand { held: 100 * MIB, ..heap(512, 512, 32) };
        assert_eq!(room(&snapshot, demand), 1024 - 132 - 72 - (480 + 30) - 1);
    }

    #[test]
    fn other_native_memory_is_not_taken_for_heap() {
        let beside_direct_buffers = under(Counts::Resident, 768, 260, 260);
        assert_eq!(room(&beside_direct_buffers, heap(320, 320, 0)), 768 - 260 - 72 - 340 - 1);
    }

    #[test]
    fn a_container_that_was_sized_for_its_heap_keeps_that_room_but_a_desktop_need_not() {
        let demand = heap(4096, 4096, 0);
        assert_eq!(room(&under(Counts::Resident, 8192, 4000, 4000), demand), 32);
        let mut desktop = Snapshot::default();
        desktop.add(LimitSource { origin: "the test", ..PHYSICAL }, 8192 * MIB, 4000 * MIB);
        assert_eq!(room(&desktop, demand), 512);
    }

    #[test]
    fn page_tables_count_until_the_system_does() {
        let demand = Demand { page_tables: 100 * MIB, ..Demand::default() };
        assert_eq!(room(&under(Counts::Resident, 512, 140, 40), demand), 512 - 140 - 72 - 100 - 1);
        let read = Snapshot { file_page_tables: 60 * MIB, ..under(Counts::Resident, 512, 200, 40) };
        assert_eq!(room(&read, demand), 512 - 140 - 72 - 100 - 1);
    }

    #[test]
    fn an_answer_says_how_much_more_it_holds_for() {
        let snapshot = under(Counts::Addresses, 2048, 1000, 40);
        let ask = |mib: u64| snapshot.admit(&Demand { requested: mib * MIB, ..Demand::default() });
        assert_eq!([ask(100).unwrap(), ask(900).unwrap()], [28 * MIB, 76 * MIB]);
    }

    #[test]
    fn untouched_pages_count_only_where_the_system_has_not_counted_them() {
        let demand = Demand { held: 100 * MIB, untouched: 100 * MIB, ..Demand::default() };
        assert_eq!(room(&under(Counts::Resident, 512, 140, 40), demand), 512 - 140 - 72 - 100 - 1);
        assert_eq!(room(&under(Counts::Committed, 512, 140, 40), demand), 512 - 140 - 72);
    }

    #[test]
    fn unspent_reservations_count_under_every_limit() {
        let demand = Demand { held: 100 * MIB, reserved: 100 * MIB, ..Demand::default() };
        assert_eq!(room(&under(Counts::Resident, 512, 140, 40), demand), 512 - 140 - 72 - 100 - 1);
        assert_eq!(room(&under(Counts::Addresses, 512, 140, 40), demand), 512 - 140 - 72 - 100);
    }

    #[test]
    fn a_grant_survives_some_growth_of_the_jvm_but_not_a_full_container() {
        let (held, untouched) = (299 * MIB, 299 * MIB);
        let touch = Demand { held, untouched, granted: true, ..Demand::default() };
        assert_eq!(room(&under(Counts::Resident, 512, 140, 40), Demand::default()), 299);
        under(Counts::Resident, 512, 160, 60).admit(&touch).unwrap();
        under(Counts::Resident, 512, 170, 70).admit(&touch).unwrap_err();
        under(Counts::Addresses, 512, 512, 70).admit(&touch).unwrap();
    }

    #[test]
    fn a_large_heap_alone_leaves_the_floor() {
        assert_eq!(room(&under(Counts::Resident, 512, 40, 40), heap(4096, 32, 32)), 32);
        assert_eq!(room(&under(Counts::Resident, 128, 70, 70), heap(128, 32, 32)), 8);
        assert_eq!(room(&under(Counts::Committed, 512, 200, 40), heap(4096, 32, 32)), 32);
    }

    #[test]
    fn the_floor_does_not_cover_memory_that_is_really_gone() {
        assert_eq!(room(&under(Counts::Resident, 512, 500, 500), heap(4096, 480, 480)), 0);
    }

    #[test]
    fn uncommitted_heap_needs_commit_but_no_more_addresses() {
        let demand = heap(288, 32, 0);
        assert_eq!(room(&under(Counts::Committed, 2048, 1000, 40), demand), 1048 - 72 - 272);
        assert_eq!(room(&under(Counts::Addresses, 2048, 1000, 40), demand), 1048 - 72);
    }

    #[test]
    fn a_mapping_needs_only_addresses() {
        under(Counts::Resident, 512, 500, 40).admit_mapping(1 << 40).unwrap();
        under(Counts::Addresses, 2048, 1000, 40).admit_mapping(976 * MIB).unwrap();
        under(Counts::Addresses, 2048, 1000, 40).admit_mapping(977 * MIB).unwrap_err();
    }

    #[test]
    fn extreme_figures_do_not_overflow() {
        let most = u64::MAX;
        let heap = Heap { max: most, committed: 0, resident: 0 };
        let demand =
            Demand { requested: most, held: most, untouched: most, heap, ..Demand::default() };
        assert!(under(Counts::Resident, 512, 600, 0).admit(&demand).is_err());
    }
}

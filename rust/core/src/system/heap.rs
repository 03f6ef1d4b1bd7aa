//! How much of the Java heap is resident. The rest of it is still to come out of the container.
//!
//! The JVM's own figures cannot say: `-Xms` commits pages without touching them, and a collection
//! frees objects without giving their pages back.

use std::ops::Range;
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use super::residency::Residency;

/// How long a measurement serves. Taking one costs about a millisecond for each few GiB of heap.
const SHELF_LIFE: Duration = Duration::from_secs(1);

/// The Java heap's figures.
#[derive(Clone, Copy, Debug, Default)]
pub struct Heap {
    /// What it may grow to.
    pub max: u64,
    /// What it has taken so far, resident or not.
    pub committed: u64,
    /// What is resident, at the least.
    pub resident: u64,
}

enum Place {
    Addresses(Range<usize>, Residency),
    /// ZGC keeps the heap in a file in memory, which has its pages from when they are committed.
    #[cfg_attr(not(target_os = "linux"), expect(dead_code))]
    File(PathBuf),
}

/// Measures the heap.
pub(super) struct HeapGauge {
    place: Place,
    last: Mutex<Option<Measurement>>,
}

#[derive(Clone, Copy)]
struct Measurement {
    resident: u64,
    /// The process's anonymous memory that was not the library's.
    others: u64,
    taken: Instant,
}

impl HeapGauge {
    /// A gauge, if the heap can be found and the system tells the truth about it.
    pub fn new(addresses: Option<Range<usize>>) -> Option<Self> {
        let by_address = || Some(Place::Addresses(addresses?, Residency::detect()?));
        Some(Self { place: heap_file().or_else(by_address)?, last: Mutex::new(None) })
    }

    /// The resident bytes now.
    pub fn measure(&self) -> u64 {
        match &self.place {
            Place::Addresses(addresses, residency) => residency.bytes_in(addresses.clone()),
            #[cfg(target_os = "linux")]
            Place::File(path) => {
                path.metadata().map_or(0, |it| 512 * std::os::unix::fs::MetadataExt::blocks(&it))
            }
            #[cfg(not(target_os = "linux"))]
            Place::File(_) => 0,
        }
    }

    /// Keeps a measurement for [`Self::estimate`].
    pub fn remember(&self, resident: u64, others: u64) {
        // A file is quick to measure, and its shrinking does not show in anonymous memory.
        if matches!(self.place, Place::Addresses(..)) {
            let measurement = Measurement { resident, others, taken: Instant::now() };
            *self.last.lock().unwrap_or_else(PoisonError::into_inner) = Some(measurement);
        }
    }

    /// The least that is resident, without measuring: whatever the process has given back since
    /// the last measurement is taken to have been heap.
    pub fn estimate(&self, others: u64) -> u64 {
        let last = *self.last.lock().unwrap_or_else(PoisonError::into_inner);
        let last = last.filter(|it| it.taken.elapsed() < SHELF_LIFE);
        last.map_or(0, |it| it.resident.saturating_sub(it.others.saturating_sub(others)))
    }
}

#[cfg(target_os = "linux")]
fn heap_file() -> Option<Place> {
    let is_heap = |target: PathBuf| target.to_string_lossy().starts_with("/memfd:java_heap");
    let mut descriptors = std::fs::read_dir("/proc/self/fd").ok()?.flatten().map(|it| it.path());
    descriptors.find(|it| it.read_link().is_ok_and(is_heap)).map(Place::File)
}

#[cfg(not(target_os = "linux"))]
fn heap_file() -> Option<Place> {
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_estimate_never_rises_and_falls_with_the_process() {
        let gauge = HeapGauge::new(Some(0..0)).unwrap();
        assert_eq!(gauge.estimate(500), 0);
        gauge.remember(300, 400);
        // Keeps the measurement fresh, however slow this machine is.
        gauge.last.lock().unwrap().as_mut().unwrap().taken += 1000 * SHELF_LIFE;
        assert_eq!([900, 400, 250, 0].map(|others| gauge.estimate(others)), [300, 300, 150, 0]);
    }
}

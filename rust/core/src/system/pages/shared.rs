//! Blocks that share a mapping, for a process that has very many.
//!
//! A freed part gives its pages back, and leaves no hole in the mapping. That goes when its last
//! part does.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

use memmap2::{Advice, MmapRaw, UncheckedAdvice};

use super::AllocationFailure;
use super::native::{Mapping, page_size};
use crate::system::quota::Quota;

const REGION_LEN: usize = 16 << 20;

/// The regions that may have room: those that have not turned a request down since their last free.
static REGIONS_WITH_ROOM: Mutex<Vec<Weak<Region>>> = Mutex::new(Vec::new());

struct Region {
    mapping: Mapping,
    occupancy: Mutex<Occupancy>,
}

struct Occupancy {
    /// Whether each page belongs to a part.
    is_taken: Vec<bool>,
    /// Whether the region is in [`REGIONS_WITH_ROOM`], or with a thread that took it from there.
    is_listed: bool,
}

/// Whole pages of a region.
pub(super) struct Part {
    region: Arc<Region>,
    pub offset: usize,
    pub len: usize,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Region {
    fn new(quota: &'static Quota) -> Result<Arc<Self>, AllocationFailure> {
        let mapping = Mapping::new(REGION_LEN, quota)?;
        // A huge page would make freed neighbours resident again.
        let _ = mapping.raw.advise(Advice::NoHugePage);
        let is_taken = vec![false; REGION_LEN / page_size()];
        Ok(Arc::new(Self {
            mapping,
            occupancy: Mutex::new(Occupancy { is_taken, is_listed: true }),
        }))
    }

    /// Takes the first free run of `pages`, and returns where it starts.
    fn take(&self, pages: usize) -> Option<usize> {
        let Occupancy { is_taken, is_listed } = &mut *lock(&self.occupancy);
        let mut run = 0;
        let last = is_taken.iter().position(|&taken| {
            run = if taken { 0 } else { run + 1 };
            run == pages
        });
        *is_listed = last.is_some();
        let first = last? + 1 - pages;
        is_taken[first..][..pages].fill(true);
        Some(first)
    }
}

impl Part {
    pub const MAX_LEN: usize = REGION_LEN / 4;

    pub fn new(len: usize, quota: &'static Quota) -> Result<Self, AllocationFailure> {
        let (page, pages) = (page_size(), len.div_ceil(page_size()));
        loop {
            let listed = lock(&REGIONS_WITH_ROOM).pop();
            let region = match listed {
                Some(region) => region.upgrade(),
                None => Some(Region::new(quota)?),
            };
            if let Some(region) = region
                && let Some(first) = region.take(pages)
            {
                lock(&REGIONS_WITH_ROOM).push(Arc::downgrade(&region));
                return Ok(Self { region, offset: first * page, len: pages * page });
            }
        }
    }

    pub fn mapping(&self) -> &MmapRaw {
        &self.region.mapping.raw
    }
}

impl Drop for Part {
    fn drop(&mut self) {
        let advice = UncheckedAdvice::DontNeed;
        // SAFETY: the range is whole pages that only this part has.
        let cleared =
            unsafe { self.mapping().unchecked_advise_range(advice, self.offset, self.len) };
        // Locked memory cannot be cleared so, and must not be handed out as zeros.
        if cleared.is_ok() {
            let (page, mut occupancy) = (page_size(), lock(&self.region.occupancy));
            occupancy.is_taken[self.offset / page..][..self.len / page].fill(false);
            if !std::mem::replace(&mut occupancy.is_listed, true) {
                lock(&REGIONS_WITH_ROOM).push(Arc::downgrade(&self.region));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::system::residency::Residency;

    #[test]
    fn parts_share_mappings_and_give_their_pages_back_and_reuse_addresses() {
        static TWO: Quota = Quota::new(2);
        let mut parts: Vec<_> = (0..32).map(|_| Part::new(1 << 20, &TWO).unwrap()).collect();
        assert_eq!(Part::new(1, &TWO).err(), Some(AllocationFailure::Mappings));

        let start = parts[0].mapping().as_mut_ptr();
        // SAFETY: the first sixteen parts are one mapping, and they are ours.
        unsafe { start.write_bytes(7, REGION_LEN) };
        parts.retain(|part| part.offset % (2 << 20) == 0);
        let resident =
            Residency::detect().unwrap().bytes_in(start.addr()..start.addr() + REGION_LEN);
        assert_eq!(resident, 8 << 20);
        // SAFETY: these are the ends of the second part that is left.
        assert_eq!(unsafe { [*start.add(2 << 20), *start.add((3 << 20) - 1)] }, [7, 7]);

        for _ in 0..16 {
            let part = Part::new(1 << 20, &TWO).unwrap();
            // SAFETY: the part is ours.
            assert_eq!(unsafe { *part.mapping().as_ptr().add(part.offset) }, 0);
            parts.push(part);
        }
        assert_eq!(Part::new(1, &TWO).err(), Some(AllocationFailure::Mappings));
        parts.clear();
        Part::new(Part::MAX_LEN, &TWO).unwrap();
    }
}

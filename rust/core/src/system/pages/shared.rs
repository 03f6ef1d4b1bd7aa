//! Blocks that share a mapping, for a process that has very many.
//!
//! A freed part gives its pages back and leaves no hole. Its addresses are not used again, and go
//! when the mapping's last part does.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError, Weak};

use memmap2::{Advice, MmapRaw, UncheckedAdvice};

use super::Denial;
use super::source::{Mapping, page_size};
use crate::system::tickets::Tickets;

const REGION_LEN: usize = 16 << 20;

/// The region that new parts come from.
static CURRENT: Mutex<Weak<Region>> = Mutex::new(Weak::new());

struct Region {
    mapping: Mapping,
    /// Where the next part starts.
    next: AtomicUsize,
}

/// Whole pages of a region.
pub(super) struct Part {
    region: Arc<Region>,
    pub offset: usize,
    pub len: usize,
}

impl Part {
    pub const MAX_LEN: usize = REGION_LEN / 4;

    pub fn new(len: usize, tickets: &'static Tickets) -> Result<Self, Denial> {
        let len = len.next_multiple_of(page_size());
        let current = || CURRENT.lock().unwrap_or_else(PoisonError::into_inner);
        let region = current().upgrade();
        if let Some(region) = region {
            let advance = |next: usize| Some(next + len).filter(|&end| end <= REGION_LEN);
            if let Ok(offset) = region.next.fetch_update(Relaxed, Relaxed, advance) {
                return Ok(Self { region, offset, len });
            }
        }
        let mapping = Mapping::new(REGION_LEN, tickets)?;
        // A huge page would make freed neighbours resident again.
        let _ = mapping.raw.advise(Advice::NoHugePage);
        let region = Arc::new(Region { mapping, next: AtomicUsize::new(len) });
        *current() = Arc::downgrade(&region);
        Ok(Self { region, offset: 0, len })
    }

    pub fn mapping(&self) -> &MmapRaw {
        &self.region.mapping.raw
    }
}

impl Drop for Part {
    fn drop(&mut self) {
        let advice = UncheckedAdvice::DontNeed;
        // SAFETY: the range is whole pages that only this part has, and nothing uses them again.
        let _ = unsafe { self.mapping().unchecked_advise_range(advice, self.offset, self.len) };
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::system::residency::Residency;

    #[test]
    fn parts_share_mappings_and_give_their_pages_back_one_by_one() {
        static TWO: Tickets = Tickets::new(2);
        let mut parts: Vec<_> = (0..32).map(|_| Part::new(1 << 20, &TWO).unwrap()).collect();
        assert_eq!(Part::new(1, &TWO).err(), Some(Denial::Mappings));

        let start = parts[0].mapping().as_mut_ptr();
        // SAFETY: the first sixteen parts are one mapping, and they are ours.
        unsafe { start.write_bytes(7, REGION_LEN) };
        parts.retain(|part| part.offset % (2 << 20) == 0);
        let resident =
            Residency::detect().unwrap().bytes_in(start.addr()..start.addr() + REGION_LEN);
        assert_eq!(resident, 8 << 20);
        // SAFETY: these are the ends of the second part that is left.
        assert_eq!(unsafe { [*start.add(2 << 20), *start.add((3 << 20) - 1)] }, [7, 7]);

        parts.drain(..8);
        Part::new(1, &TWO).unwrap();
    }
}

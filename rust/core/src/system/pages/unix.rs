//! Pages from anonymous mappings.

use std::ptr::NonNull;

use memmap2::{MmapMut, MmapRaw};

use super::AllocationFailure;
#[cfg(target_os = "linux")]
use super::shared::Part;
use crate::system::quota::{MAPPINGS, Permit, Quota};

/// The size of a page.
pub fn page_size() -> usize {
    // SAFETY: the call takes no pointer.
    unsafe { libc::sysconf(libc::_SC_PAGESIZE) as usize }
}

/// A mapping that is counted.
pub(super) struct Mapping {
    pub raw: MmapRaw,
    _permit: Permit,
}

impl Mapping {
    pub fn new(len: usize, quota: &'static Quota) -> Result<Self, AllocationFailure> {
        let _permit = quota.take().ok_or(AllocationFailure::Mappings)?;
        Ok(Self {
            raw: MmapMut::map_anon(len).map_err(|_| AllocationFailure::Allocator)?.into(),
            _permit,
        })
    }
}

/// Memory that is zero, and not resident until it is written.
pub struct Pages(Backing);

enum Backing {
    Own(Mapping),
    #[cfg(target_os = "linux")]
    Shared(Part),
}

impl Pages {
    /// Allocates `len` bytes.
    pub fn new(len: usize) -> Result<Self, AllocationFailure> {
        #[cfg(target_os = "linux")]
        if MAPPINGS.is_scarce() && len <= Part::MAX_LEN {
            return Part::new(len, &MAPPINGS).map(|part| Self(Backing::Shared(part)));
        }
        let mapping = Mapping::new(len, &MAPPINGS)?;
        #[cfg(target_os = "linux")]
        if len >= 2 << 20 && !cfg!(miri) {
            // Only a hint: the kernel may have no huge pages.
            let _ = mapping.raw.advise(memmap2::Advice::HugePage);
        }
        Ok(Self(Backing::Own(mapping)))
    }

    /// The first byte.
    pub fn start(&self) -> NonNull<u8> {
        let (mapping, offset, _) = self.place();
        NonNull::new(mapping.as_mut_ptr().wrapping_add(offset)).expect("a mapping is not null")
    }

    pub(super) fn len(&self) -> usize {
        self.place().2
    }

    /// Whether [`Self::shrink`] does anything.
    pub fn can_shrink(&self) -> bool {
        cfg!(target_os = "linux") && matches!(self.0, Backing::Own(_))
    }

    /// Returns all but the first `len` bytes to the system, if it takes them.
    ///
    /// # Safety
    /// Nothing may point into the rest.
    #[cfg_attr(not(target_os = "linux"), expect(unused_variables))]
    pub unsafe fn shrink(&mut self, len: usize) {
        #[cfg(target_os = "linux")]
        if let Backing::Own(mapping) = &mut self.0 {
            // SAFETY: the mapping may not move, and the caller vouches for the part that goes.
            let _ = unsafe { mapping.raw.remap(len, memmap2::RemapOptions::new()) };
        }
    }

    /// Has the kernel make a range resident, which it can since Linux 5.14.
    #[cfg(target_os = "linux")]
    pub(super) fn populate(&self, range: std::ops::Range<usize>) -> bool {
        let (mapping, offset, _) = self.place();
        let advice = memmap2::Advice::PopulateWrite;
        mapping.advise_range(advice, offset + range.start, range.len()).is_ok()
    }

    /// The mapping, and the offset and length within it.
    fn place(&self) -> (&MmapRaw, usize, usize) {
        match &self.0 {
            Backing::Own(mapping) => (&mapping.raw, 0, mapping.raw.len()),
            #[cfg(target_os = "linux")]
            Backing::Shared(part) => (part.mapping(), part.offset, part.len),
        }
    }
}

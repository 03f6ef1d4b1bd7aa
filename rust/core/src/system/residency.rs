//! Which pages of the process are in memory.

use std::ops::Range;

use super::pages::{Pages, page_size};

/// The pages that one question to the system covers.
const BATCH: usize = if cfg!(windows) { 256 } else { 4096 };

/// Asks the system how many of so many pages from an address are resident.
type Count = fn(usize, usize) -> usize;

/// A system that has been found to tell the truth about pages.
#[derive(Clone, Copy)]
pub(super) struct Residency(Count);

impl Residency {
    pub fn detect() -> Option<Self> {
        Self::checked(count_resident)
    }

    /// gVisor calls every page resident, even one that was never touched.
    fn checked(count: Count) -> Option<Self> {
        let untouched = Pages::new(page_size()).ok()?;
        (count(untouched.start().addr().get(), 1) == 0).then_some(Self(count))
    }

    /// The resident bytes of `addresses`, which start at a page. What is not mapped has none.
    pub fn bytes_in(self, addresses: Range<usize>) -> u64 {
        let (page, end) = (page_size(), addresses.end);
        let count = |start: usize| self.0(start, BATCH.min((end - start).div_ceil(page)));
        (addresses.step_by(BATCH * page).map(count).sum::<usize>() * page) as u64
    }
}

#[cfg(unix)]
fn count_resident(start: usize, pages: usize) -> usize {
    let mut states = [0u8; BATCH];
    let (start, states) = (std::ptr::without_provenance_mut(start), &mut states[..pages]);
    // SAFETY: the kernel only looks the addresses up, and writes one state for each page.
    match unsafe { libc::mincore(start, pages * page_size(), states.as_mut_ptr().cast()) } {
        0 => states.iter().map(|&state| u32::from(state & 1)).sum::<u32>() as usize,
        _ => 0,
    }
}

#[cfg(windows)]
fn count_resident(start: usize, pages: usize) -> usize {
    use windows_sys::Win32::System::ProcessStatus::K32QueryWorkingSetEx;
    use windows_sys::Win32::System::Threading::GetCurrentProcess;
    // Each entry is an address and its attributes, of which the lowest bit says "resident".
    let mut entries: [[usize; 2]; BATCH] = std::array::from_fn(|i| [start + i * page_size(), 0]);
    let entries = &mut entries[..pages];
    let size = size_of_val(entries) as u32;
    // SAFETY: the entries have the layout of `PSAPI_WORKING_SET_EX_INFORMATION`, and are that long.
    match unsafe { K32QueryWorkingSetEx(GetCurrentProcess(), entries.as_mut_ptr().cast(), size) } {
        0 => 0,
        _ => entries.iter().map(|[_, attributes]| attributes & 1).sum(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pages_count_once_they_are_written() {
        let len = 40 << 20;
        let (pages, residency) = (Pages::new(len).unwrap(), Residency::detect().unwrap());
        let start = pages.start().addr().get();
        assert_eq!(residency.bytes_in(start..start + len), 0);
        pages.touch(8 << 20..28 << 20);
        // A huge page may stick out at either end.
        assert!((20 << 20..=24 << 20).contains(&residency.bytes_in(start..start + len)));
    }

    #[test]
    fn a_system_that_calls_every_page_resident_is_not_believed() {
        assert!(Residency::checked(|_, pages| pages).is_none());
    }
}

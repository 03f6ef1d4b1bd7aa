//! A bag of handles with constant-time insertion and removal, and fallible growth.

use tensorscope_base::Result;
use tensorscope_core::memory::allocation_failed;

use super::Handle;

/// Marks an entry that links to the next vacant one. No tensor's handle has this bit.
const VACANT: u64 = 1 << 63;
/// The capacity that an emptied slab may keep.
const KEPT: usize = 1024;

/// Each tensor's bookkeeping charge pays for its entry.
pub struct Slab {
    entries: Vec<u64>,
    /// The key of the next insertion.
    next: usize,
    len: usize,
}

impl Slab {
    pub const fn new() -> Self {
        Self { entries: Vec::new(), next: 0, len: 0 }
    }

    /// Returns the key by which to remove the handle.
    #[inline]
    pub fn insert(&mut self, handle: Handle) -> Result<usize> {
        let key = self.next;
        if key == self.entries.len() {
            self.entries.try_reserve(1).map_err(|_| allocation_failed(16 * key as u64))?;
            self.entries.push(VACANT | (key as u64 + 1));
        }
        self.next = (std::mem::replace(&mut self.entries[key], handle) & !VACANT) as usize;
        self.len += 1;
        Ok(key)
    }

    #[inline]
    pub fn remove(&mut self, key: usize) {
        self.entries[key] = VACANT | self.next as u64;
        (self.next, self.len) = (key, self.len - 1);
        if self.len == 0 && self.entries.len() > KEPT {
            *self = Self::new();
        }
    }

    /// `None` past the last key, and `Some(None)` for a vacant one.
    pub fn get(&self, key: usize) -> Option<Option<Handle>> {
        self.entries.get(key).map(|&entry| (entry & VACANT == 0).then_some(entry))
    }

    pub fn iter(&self) -> impl Iterator<Item = Handle> {
        (0..).map_while(|key| self.get(key)).flatten()
    }
}

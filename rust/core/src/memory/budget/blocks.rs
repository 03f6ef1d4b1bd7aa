//! How blocks come from the cache or the system, and go back.

use std::any::Any;
use std::sync::atomic::Ordering::Relaxed;
use std::thread;
use std::time::Duration;

use tensorscope_base::{LimitKind, Refusal};

use super::cache::{CachedTable, Kept};
use super::{Budget, Ledger, Locked, refusal};
use crate::memory::block::{Block, LARGE};
use crate::memory::lock;
use crate::system::{AllocationFailure, allocator};

/// How often to look whether other threads have unmapped what they took out of the cache. With
/// steady traffic there may always be some.
const RELEASE_LOOKS: usize = 1000;

/// A block, and whether its pages have yet to be touched.
type Grant = (Block, bool);

impl Budget {
    /// Returns cached memory, and what the C allocator keeps, to the system.
    pub fn trim(&self) {
        self.empty_cache();
        for _ in (0..RELEASE_LOOKS).take_while(|_| lock(&self.ledger).releasing > 0) {
            thread::sleep(Duration::from_micros(100));
        }
        allocator::trim();
    }

    /// Charges `bytes` and returns a block of `len`, which a reservation may have paid for.
    #[inline]
    pub(in crate::memory) fn take_block(
        &self,
        bytes: u64,
        len: usize,
    ) -> Result<Grant, Box<Refusal>> {
        if len >= LARGE {
            return self.take_large_block(bytes, len);
        }
        self.take(bytes)?;
        let block = Block::small(len)
            .ok_or_else(|| self.undo_charge(bytes, AllocationFailure::Allocator))?;
        Ok((block, false))
    }

    fn take_large_block(&self, bytes: u64, len: usize) -> Result<Grant, Box<Refusal>> {
        let grant = |mut ledger: Locked| {
            ledger.charge(bytes);
            ledger.cache.note_taken(len);
            self.unlock(ledger);
        };
        let mut ledger = self.within_limit(bytes)?;
        if let Some(block) = ledger.cache.take(len) {
            // The end of a longer block is resident until it has been unmapped, which can take a while.
            let surplus = (block.len() - len) as u64;
            ledger.releasing += surplus;
            grant(ledger);
            let block = block.shrunk_to(len);
            if surplus > 0 {
                lock(&self.ledger).releasing -= surplus;
            }
            return Ok((block, false));
        }
        let ledger = self.with_room_in_system(ledger, bytes, 0)?;
        self.untouched.fetch_add(len as u64, Relaxed);
        self.unallocated.fetch_add(len as u64, Relaxed);
        grant(ledger);
        let block = Block::large(len).or_else(|_| {
            self.trim();
            Block::large(len)
        });
        self.unallocated.fetch_sub(len as u64, Relaxed);
        block.map(|block| (block, true)).map_err(|failure| {
            self.untouched.fetch_sub(len as u64, Relaxed);
            lock(&self.ledger).cache.note_freed(len);
            self.undo_charge(bytes, failure)
        })
    }

    /// Takes back a large block that is still charged. Only a wholly resident one is cached.
    pub(in crate::memory) fn recycle(&self, block: Block, untouched: usize) {
        let len = block.len() as u64;
        self.untouched.fetch_sub(untouched as u64, Relaxed);
        self.freed_to_allocator.fetch_sub(len as i64, Relaxed);
        self.keep_if(untouched == 0, Kept::Block(block));
    }

    /// Takes a table out of the cache. The caller charges it, or frees it.
    pub(in crate::memory) fn take_table<T: Any>(&self, key: u64) -> Option<CachedTable> {
        lock(&self.ledger).cache.take_table::<T>(key)
    }

    /// Notes a table that is charged, and will be [recycled](Self::recycle_table).
    pub(in crate::memory) fn note_table_in_use(&self, bytes: usize) {
        lock(&self.ledger).cache.note_taken(bytes);
    }

    /// Takes back a table that is still charged.
    pub(in crate::memory) fn recycle_table(&self, table: CachedTable) {
        self.freed_to_allocator.fetch_sub(table.bytes as i64, Relaxed);
        self.keep_if(true, Kept::Table(table));
    }

    fn keep_if(&self, is_of_use: bool, kept: Kept) {
        let (len, mut ledger) = (kept.len() as u64, lock(&self.ledger));
        ledger.cache.note_freed(kept.len());
        if is_of_use && len <= ledger.cache_bound_after(len) {
            ledger.cache.put(kept);
            self.evict(ledger, |ledger| ledger.cache_bound_after(len));
        } else {
            drop(ledger);
            self.release(kept);
        }
    }

    fn release(&self, kept: Kept) {
        let (len, is_on_heap) = (kept.len() as u64, matches!(kept, Kept::Table(_)));
        drop(kept);
        if is_on_heap {
            self.note_freed(len);
        }
    }

    pub(super) fn empty_cache(&self) {
        self.evict(lock(&self.ledger), |_| 0);
    }

    /// Unlocks the ledger, and unmaps the cached blocks that are stale or over `bound`.
    pub(super) fn evict<'a>(&'a self, mut ledger: Locked<'a>, bound: impl Fn(&Ledger) -> u64) {
        // Other threads may fill the cache meanwhile, and answer for what they add.
        for _ in 0..ledger.cache.entry_count() {
            let bound = bound(&ledger);
            let Some(kept) = ledger.cache.take_excess(bound) else { return };
            let len = kept.len() as u64;
            ledger.releasing += len;
            drop(ledger);
            self.release(kept);
            ledger = lock(&self.ledger);
            ledger.releasing -= len;
        }
    }

    /// The system gives no figures, so all that is known is that what we have is the limit.
    #[cold]
    fn undo_charge(&self, bytes: u64, failure: AllocationFailure) -> Box<Refusal> {
        self.give_back(bytes);
        let charged = lock(&self.ledger).charged;
        refusal(LimitKind::System, bytes, charged, charged, failure.origin().into())
    }
}

//! Running a crate that allocates infallibly: a bound is charged and checked first, so the system
//! has just been shown to have the room.

use std::any::Any;
use std::ops::Deref;
use std::sync::atomic::Ordering::Relaxed;

use tensorscope_base::Result;

use super::block::{Block, LARGE, footprint};
use super::budget::CachedTable;
use super::{Budget, Charge, allocation_failed, measure};
use crate::Context;

/// Bytes that are granted and may not be allocated yet, which other threads' live checks allow for.
struct Pending(&'static Budget, u64);

impl Drop for Pending {
    fn drop(&mut self) {
        self.0.unallocated.fetch_sub(self.1, Relaxed);
        self.0.untouched.fetch_sub(self.1, Relaxed);
    }
}

impl Context<'_> {
    /// Runs `work`, which takes at most `bound` bytes of heap, all on this thread. The charge that
    /// comes back is for what lives on.
    pub fn with_allowance<T>(&self, bound: u64, work: impl FnOnce() -> T) -> Result<(T, Charge)> {
        self.check_stop()?;
        let (mut charge, budget) = (self.charge(bound)?, self.account().budget());
        budget.untouched.fetch_add(bound, Relaxed);
        budget.unallocated.fetch_add(bound, Relaxed);
        let _pending = Pending(budget, bound);
        // A limit on address space or on commitments shows for certain only by asking.
        if bound >= LARGE as u64 && Block::large(footprint(bound as usize)).is_err() {
            return Err(allocation_failed(bound));
        }
        let (result, heap) = measure(work);
        debug_assert!(heap.peak as u64 <= bound, "{heap:?} is over the allowance of {bound}");
        // With no meter, all of it must be taken to live on.
        if heap.peak > 0 {
            charge.shrink_to(heap.live.max(0) as u64);
        }
        Ok((result, charge))
    }

    /// The value that an earlier call left in the cache under `key`, or else one that is made
    /// [under an allowance](Self::with_allowance). It is charged here while it is in use.
    pub fn reused<T: Any + Send + Sync>(
        &self,
        key: u64,
        bound: u64,
        make: impl FnOnce() -> T,
    ) -> Result<Reused<T>> {
        let budget = self.account().budget();
        let (value, charge) = match budget.take_table::<T>(key) {
            Some(CachedTable { value, bytes, .. }) => {
                (value.downcast().expect("its type was checked"), self.charge(bytes as u64)?)
            }
            None => self.with_allowance(bound, || Box::new(make()))?,
        };
        budget.note_table_in_use(charge.bytes() as usize);
        Ok(Reused { value: Some(value), key, charge })
    }
}

/// A value that goes to the cache when it is dropped, and is freed as idle blocks are.
pub struct Reused<T: Any + Send + Sync> {
    value: Option<Box<T>>,
    key: u64,
    charge: Charge,
}

impl<T: Any + Send + Sync> Deref for Reused<T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.value.as_ref().expect("it is there until the drop")
    }
}

impl<T: Any + Send + Sync> Drop for Reused<T> {
    fn drop(&mut self) {
        let Some(value) = self.value.take() else { return };
        let table = CachedTable { key: self.key, bytes: self.charge.bytes() as usize, value };
        self.charge.account().budget().recycle_table(table);
    }
}

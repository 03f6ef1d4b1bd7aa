//! A growable list that pays for its capacity.

use std::ops::{Deref, DerefMut};
use std::vec;

use tensorscope_base::{ErrorKind, LimitKind, Result};

use super::Charge;
use super::budget::refusal;
use crate::Context;
use crate::system::AllocationFailure;

/// A `Vec` that charges before it grows, and fails instead of aborting. It is for values that
/// [`Scratch`](super::Scratch) cannot hold, such as tensors.
pub struct List<T> {
    items: Vec<T>,
    charge: Charge,
}

impl<T> List<T> {
    /// An empty list with room for `capacity` items.
    pub fn with_capacity(ctx: &Context, capacity: usize) -> Result<Self> {
        let mut list = Self { items: Vec::new(), charge: ctx.charge(0)? };
        list.reserve(capacity)?;
        Ok(list)
    }

    /// A list of `items`, or the first error among them.
    pub fn collect(ctx: &Context, items: impl Iterator<Item = Result<T>>) -> Result<Self> {
        let mut list = Self::with_capacity(ctx, items.size_hint().0)?;
        for item in items {
            list.push(item?)?;
        }
        Ok(list)
    }

    /// Appends an item.
    pub fn push(&mut self, item: T) -> Result<()> {
        if self.items.len() == self.items.capacity() {
            self.grow(4)?;
        }
        self.items.push(item);
        Ok(())
    }

    /// Appends copies of `items`.
    pub fn extend_from_slice(&mut self, items: &[T]) -> Result<()>
    where
        T: Copy,
    {
        let missing = items.len().saturating_sub(self.items.capacity() - self.items.len());
        if missing > 0 {
            self.grow(missing)?;
        }
        self.items.extend_from_slice(items);
        Ok(())
    }

    /// Removes the last item.
    pub fn pop(&mut self) -> Option<T> {
        self.items.pop()
    }

    /// Pays for `bytes` that the items allocate themselves, for as long as the list lives.
    pub fn pay_for(&mut self, bytes: u64) -> Result<()> {
        self.charge.grow(bytes)
    }

    /// Takes all the items out.
    pub fn drain(&mut self) -> vec::Drain<'_, T> {
        self.items.drain(..)
    }

    /// Doubles the capacity, or adds `least` if that is more.
    fn grow(&mut self, least: usize) -> Result<()> {
        // It may hold the old block and the new one at once.
        let _old = self.charge.account().charge_heap(size_of_val(&*self.items) as u64)?;
        self.reserve(least.max(self.items.len()))
    }

    /// Adds to the capacity.
    fn reserve(&mut self, more: usize) -> Result<()> {
        let additional = more.saturating_add(self.items.capacity() - self.items.len());
        let bytes = more.saturating_mul(size_of::<T>()) as u64;
        self.charge.grow(bytes)?;
        self.charge.account().budget().fault_point(bytes)?;
        self.items.try_reserve_exact(additional).map_err(|_| allocation_failed(bytes))
    }
}

/// The error for a `try_reserve` of `bytes` that failed.
#[cold]
pub fn allocation_failed(bytes: u64) -> tensorscope_base::Error {
    let origin = AllocationFailure::Allocator.origin().into();
    ErrorKind::OutOfMemory(*refusal(LimitKind::System, bytes, 0, 0, origin)).into()
}

impl<T> Deref for List<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.items
    }
}

impl<T> DerefMut for List<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.items
    }
}

//! Generational handles: a stale one is an error, never a wild pointer.
//!
//! A call pins the values that it uses. Closing only clears a flag, and whoever unpins last frees
//! the value, so neither waits for the other. Threads keep to free lists of their own, and take
//! a common lock only when theirs is empty.

use std::marker::PhantomData;
use std::mem::{ManuallyDrop, MaybeUninit};
use std::ops::Deref;
use std::ptr;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};

use once_cell::sync::OnceCell;
use tensorscope_base::{ErrorKind, Result, ensure};
use tensorscope_core::memory::{Striped, allocation_failed, lock};
use tensorscope_core::sync::atomic::{AtomicPtr, AtomicU32, AtomicU64};
use tensorscope_core::sync::{Latch, Mutex};

/// A slot's index, with its generation above it. It is never zero, and lookups ignore the bits
/// from [`HANDLE_BITS`] up.
pub type Handle = u64;

/// The model checker gets a table so small that its threads race to add pages.
const INDEX_BITS: u32 = if cfg!(shuttle) { 5 } else { 28 };
const GENERATION_BITS: u32 = 30;
/// The bits of a handle that lookups use.
pub const HANDLE_BITS: u32 = INDEX_BITS + GENERATION_BITS;
const LAST_GENERATION: u64 = (1 << GENERATION_BITS) - 1;

const PAGE_SLOTS: usize = if cfg!(shuttle) { 2 } else { 2048 };
const PAGES: usize = (1 << INDEX_BITS) / PAGE_SLOTS;

/// From this many pages, a thread takes other threads' vacant slots before it adds more. Pages are
/// never freed, so each thread's busiest moment would otherwise cost memory for good.
const PAGES_BEFORE_SHARING: usize = if cfg!(shuttle) { 1 } else { 64 };

/// Held while a value is pinned only to be looked at. See [`HandleTable::inspect`].
static INSPECTION: std::sync::Mutex<()> = std::sync::Mutex::new(());

// A slot's state is its generation in the upper half, then this flag, then its count of pins.
const OPEN: u64 = 1 << 31;
const PINS: u64 = OPEN - 1;

/// A chain of vacant slots.
struct FreeList<T> {
    first: Option<u32>,
    /// The memory of the value that was freed last, which saves the next one an allocation.
    spare: Option<Box<MaybeUninit<T>>>,
}

type Vacancies<T> = Latch<FreeList<T>>;

impl<T> Default for FreeList<T> {
    fn default() -> Self {
        Self { first: None, spare: None }
    }
}

struct HandleSlot<T> {
    state: AtomicU64,
    value: AtomicPtr<T>,
    /// The chain that the slot returns to, so that one thread's slots cannot pile up at another.
    home: AtomicPtr<Vacancies<T>>,
    index: u32,
    /// The next vacant slot, or its own index at the end of the chain.
    next: AtomicU32,
}

/// Values that Java refers to. Pages of slots are never freed, so any handle can be looked up.
pub struct HandleTable<T> {
    pages: [AtomicPtr<HandleSlot<T>>; PAGES],
    page_count: Mutex<usize>,
    /// Set on first use, so that a new table is all zeros and takes no room in the library.
    vacancies: OnceCell<Box<Striped<Vacancies<T>>>>,
    values: PhantomData<Box<T>>,
}

impl<T: Send + Sync + 'static> HandleTable<T> {
    /// An empty table.
    #[allow(clippy::new_without_default, reason = "a table is always a static")]
    pub const fn new() -> Self {
        Self {
            pages: [const { AtomicPtr::new(ptr::null_mut()) }; PAGES],
            page_count: Mutex::new(0),
            vacancies: OnceCell::new(),
            values: PhantomData,
        }
    }

    /// Sets a slot aside, and gives memory in which to build its value.
    #[inline(always)]
    pub fn vacancy(&'static self) -> Result<(Vacancy<T>, Box<MaybeUninit<T>>)> {
        let chains = self.vacancies.get_or_init(Box::default);
        let (slot, spare) = {
            let mut chain = chains.local().lock();
            (self.pop(&mut chain), chain.spare.take())
        };
        let slot = slot.map_or_else(|| self.find_slot(chains), Ok)?;
        Ok((Vacancy(slot), spare.unwrap_or_else(Box::new_uninit)))
    }

    /// Opens a slot for `value`.
    pub fn insert(&'static self, value: T) -> Result<Handle> {
        let (vacancy, place) = self.vacancy()?;
        Ok(vacancy.fill(Box::write(place, value)))
    }

    #[inline]
    fn pop(&self, chain: &mut FreeList<T>) -> Option<&'static HandleSlot<T>> {
        let slot = self.slot(chain.first? as usize)?;
        chain.first = Some(slot.next.load(Relaxed)).filter(|&next| next != slot.index);
        Some(slot)
    }

    /// Takes another thread's vacant slot for good, or adds a page.
    #[cold]
    fn find_slot(&self, chains: &'static Striped<Vacancies<T>>) -> Result<&'static HandleSlot<T>> {
        let home = ptr::from_ref(chains.local()).cast_mut();
        let mut count = lock(&self.page_count);
        if *count >= PAGES_BEFORE_SHARING
            && let Some(slot) = chains.iter().find_map(|chain| self.pop(&mut chain.lock()))
        {
            slot.home.store(home, Relaxed);
            return Ok(slot);
        }
        ensure!(*count < PAGES, State, "all {} handles are in use", 1 << INDEX_BITS);
        let mut page = Vec::new();
        let bytes = PAGE_SLOTS * size_of::<HandleSlot<T>>();
        page.try_reserve_exact(PAGE_SLOTS).map_err(|_| allocation_failed(bytes as u64))?;
        let (first, end) = ((*count * PAGE_SLOTS) as u32, ((*count + 1) * PAGE_SLOTS) as u32);
        page.extend((first..end).map(|index| HandleSlot {
            state: AtomicU64::new(1 << 32),
            value: AtomicPtr::default(),
            home: AtomicPtr::new(home),
            index,
            next: AtomicU32::new(index),
        }));
        let page: &'static [HandleSlot<T>] = page.leak();
        self.pages[*count].store(page.as_ptr().cast_mut(), Release);
        *count += 1;
        page[1..].iter().rev().for_each(|slot| slot.vacate(None));
        Ok(&page[0])
    }

    #[inline]
    fn slot(&self, index: usize) -> Option<&'static HandleSlot<T>> {
        let page = self.pages[index / PAGE_SLOTS].load(Acquire);
        // SAFETY: a published page has `PAGE_SLOTS` slots and is never freed.
        (!page.is_null()).then(|| unsafe { &*page.add(index % PAGE_SLOTS) })
    }

    /// Keeps a value allocated while it is in use, unless it is closed already.
    #[inline]
    pub fn try_pin(&self, handle: Handle) -> Option<Pinned<T>> {
        let generation = (handle >> INDEX_BITS) & LAST_GENERATION;
        let slot = self.slot(handle as usize % (1 << INDEX_BITS))?;
        slot.pin_if(|state| state >> 32 == generation)
    }

    /// As [`Self::try_pin`], with an error for a closed value.
    #[inline(always)]
    pub fn pin(&self, handle: Handle) -> Result<Pinned<T>> {
        self.try_pin(handle).ok_or_else(|| ErrorKind::StaleHandle(handle).into())
    }

    /// Looks briefly at an open value. Unlike a pin, this does not put off its freeing: whoever
    /// closes it waits for the look to end.
    pub fn inspect<R>(&self, handle: Handle, look: impl FnOnce(&T) -> R) -> Option<R> {
        let _inspection = INSPECTION.lock();
        self.try_pin(handle).map(|value| look(&value))
    }

    /// How many values are open.
    pub fn count(&self) -> usize {
        self.slots().filter(|slot| slot.state.load(Relaxed) & OPEN != 0).count()
    }

    /// Closes a value, if it is open.
    #[inline]
    pub fn close(&self, handle: Handle) {
        let Some(slot) = self.slot(handle as usize % (1 << INDEX_BITS)) else { return };
        let closed = ((handle >> INDEX_BITS) & LAST_GENERATION) << 32;
        // A value that nobody is using takes one step.
        if slot.state.compare_exchange(closed | OPEN, closed, AcqRel, Relaxed).is_ok() {
            // SAFETY: the slot is now closed, and has no pins.
            unsafe { slot.free(closed) }
        } else if let Some(pinned) = self.try_pin(handle) {
            Pinned::close(&pinned);
        }
    }

    /// Every open value.
    pub fn iter(&self) -> impl Iterator<Item = Pinned<T>> {
        self.slots().filter_map(|slot| slot.pin_if(|_| true))
    }

    fn slots(&self) -> impl Iterator<Item = &'static HandleSlot<T>> {
        (0..PAGES * PAGE_SLOTS).map_while(|index| self.slot(index))
    }
}

impl<T> HandleSlot<T> {
    #[inline]
    fn handle(&self) -> Handle {
        (self.state.load(Relaxed) >> 32) << INDEX_BITS | u64::from(self.index)
    }

    #[inline]
    fn pin_if(&'static self, wanted: impl Fn(u64) -> bool) -> Option<Pinned<T>> {
        let pinned = |state| (state & OPEN != 0 && wanted(state)).then_some(state + 1);
        self.state.fetch_update(Acquire, Relaxed, pinned).ok().map(|_| Pinned(self))
    }

    /// # Safety
    /// The caller must have left the slot closed and without pins, so that nobody can reach its
    /// value.
    #[inline]
    unsafe fn free(&self, state: u64) {
        // SAFETY: as the caller vouches. The value came in a box, which outlives it here.
        let memory = unsafe {
            let mut memory = Box::<MaybeUninit<T>>::from_raw(self.value.load(Relaxed).cast());
            memory.assume_init_drop();
            memory
        };
        // A slot that has run out of generations is retired, so no handle is ever reused.
        if state >> 32 < LAST_GENERATION {
            self.state.store(((state >> 32) + 1) << 32, Relaxed);
            self.vacate(Some(memory));
        }
    }

    #[inline]
    fn vacate(&self, memory: Option<Box<MaybeUninit<T>>>) {
        // SAFETY: a home is a chain of a static table.
        let mut chain = unsafe { &*self.home.load(Relaxed) }.lock();
        self.next.store(chain.first.replace(self.index).unwrap_or(self.index), Relaxed);
        if chain.spare.is_none() {
            chain.spare = memory;
        }
    }
}

/// A slot that has been set aside. Dropping it gives it back.
pub struct Vacancy<T: 'static>(&'static HandleSlot<T>);

impl<T> Vacancy<T> {
    /// The handle that the value will have.
    #[inline]
    pub fn handle(&self) -> Handle {
        self.0.handle()
    }

    /// Opens the slot.
    #[inline]
    pub fn fill(self, value: Box<T>) -> Handle {
        let (handle, slot) = (self.handle(), ManuallyDrop::new(self).0);
        slot.value.store(Box::into_raw(value), Relaxed);
        slot.state.store(slot.state.load(Relaxed) | OPEN, Release);
        handle
    }
}

impl<T> Drop for Vacancy<T> {
    fn drop(&mut self) {
        self.0.vacate(None);
    }
}

/// A value in use.
pub struct Pinned<T: 'static>(&'static HandleSlot<T>);

impl<T> Pinned<T> {
    /// The value's handle.
    pub fn handle(&self) -> Handle {
        self.0.handle()
    }

    /// Makes the handle stale. The value is freed when its last pin goes.
    #[inline]
    pub fn close(&self) {
        if self.0.state.fetch_and(!OPEN, Relaxed) & PINS > 1 {
            drop(INSPECTION.lock());
        }
    }

    /// Whether nobody has closed it yet.
    pub fn is_open(&self) -> bool {
        self.0.state.load(Relaxed) & OPEN != 0
    }
}

impl<T> Deref for Pinned<T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        // SAFETY: the value was stored before the slot opened, and is freed only when unpinned.
        unsafe { &*self.0.value.load(Relaxed) }
    }
}

impl<T> Drop for Pinned<T> {
    #[inline]
    fn drop(&mut self) {
        let state = self.0.state.fetch_sub(1, AcqRel);
        if state & (OPEN | PINS) == 1 {
            // SAFETY: the slot is closed, and this was its last pin.
            unsafe { self.0.free(state) }
        }
    }
}

#[cfg(all(test, not(shuttle)))]
mod tests {
    use std::sync::Arc;
    use std::thread;

    use super::*;

    #[test]
    fn a_closed_value_lives_until_unpinned_and_its_handle_stays_stale() {
        static TABLE: HandleTable<Arc<()>> = HandleTable::new();
        let value = Arc::new(());
        let handle = TABLE.insert(value.clone()).unwrap();
        let pinned = TABLE.pin(handle).unwrap();
        TABLE.close(handle);
        assert!(TABLE.try_pin(handle).is_none());
        assert_eq!(Arc::strong_count(&value), 2);
        drop(pinned);
        assert_eq!(Arc::strong_count(&value), 1);

        let successor = TABLE.insert(value).unwrap();
        assert_eq!(successor % (1 << INDEX_BITS), handle % (1 << INDEX_BITS));
        assert!([handle, 0, u64::MAX].into_iter().all(|stale| TABLE.try_pin(stale).is_none()));
    }

    #[test]
    fn threads_in_turn_share_their_slots() {
        static TABLE: HandleTable<()> = HandleTable::new();
        let busiest = PAGES_BEFORE_SHARING * PAGE_SLOTS;
        let burst = || drop((0..busiest).map(|_| TABLE.vacancy().unwrap()).collect::<Vec<_>>());
        (0..4).for_each(|_| thread::scope(|scope| drop(scope.spawn(burst))));
        assert_eq!(TABLE.slots().count(), busiest);
    }

    #[test]
    fn racing_closers_free_each_value_once() {
        static TABLE: HandleTable<Arc<()>> = HandleTable::new();
        let value = Arc::new(());
        let fill = |_| TABLE.insert(value.clone()).unwrap();
        let handles: Vec<_> = (0..5 * PAGE_SLOTS).map(fill).collect();
        thread::scope(|scope| {
            for _ in 0..4 {
                scope.spawn(|| handles.iter().for_each(|&handle| TABLE.close(handle)));
            }
        });
        assert_eq!((Arc::strong_count(&value), TABLE.iter().count()), (1, 0));
    }
}

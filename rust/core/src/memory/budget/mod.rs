//! The process-wide limit, and the only way to take memory from the system.
//!
//! Every thread needs the ledger's lock, so only arithmetic runs under it. Reading the system,
//! asking the JVM, mapping and unmapping all happen before or after.

mod blocks;
mod cache;
mod cleanup;
mod ledger;
mod live_check;

use std::path::Path;
use std::sync::atomic::Ordering::Relaxed;

use tensorscope_base::{Error, ErrorKind, LimitKind, Refusal, Result};

use super::block::LARGE;
use super::{Striped, lock};
use crate::sync::atomic::{AtomicI64, AtomicU64};
use crate::sync::{Mutex, MutexGuard};
use crate::system::{Demand, Shortage};
pub(super) use cache::CachedTable;
use ledger::Ledger;

/// The credit that a thread draws at a time, so that its small requests need no lock.
const CREDIT: u64 = LARGE as u64;

/// What the budget needs from the process around it. It is never called under the ledger's lock.
pub trait Host: Send + Sync {
    /// The live check: can the system spare the memory, and how much more? The host fills in the
    /// demand's heap.
    fn admit(&self, demand: Demand) -> Result<u64, Shortage>;

    /// Frees unreachable tensors if that could yield `shortfall` bytes, and returns the bytes
    /// freed, or `None` if it did not try. It is called with no lock held.
    fn reclaim(&self, shortfall: u64) -> Option<u64>;

    /// Hears that a scope has taken `bytes` of a file in place of memory.
    fn spilled(&self, _scope: &str, _folder: &Path, _bytes: u64) {}

    /// The limit that suits the system as it is now, and how it was worked out.
    fn default_limit(&self) -> Option<(u64, String)> {
        None
    }

    /// The process's resident memory that no file backs.
    fn anonymous(&self) -> Option<u64> {
        None
    }
}

/// The process's figures at one moment.
#[derive(Clone, Debug)]
pub struct Usage {
    /// Bytes charged.
    pub used: u64,
    /// The most bytes ever charged, counting threads' unspent credit.
    pub peak: u64,
    /// Bytes in freed blocks that are kept for reuse, or are on their way back to the system.
    pub cached: u64,
    /// Bytes of files that are mapped, which are not charged.
    pub mapped: u64,
    /// Bytes in files that stand in for memory, which are not charged.
    pub spilled: u64,
    /// The part of `used` that is set aside and not yet spent.
    pub reserved: u64,
    /// The limit on `used + cached`.
    pub limit: u64,
    /// Where the limit comes from.
    pub origin: String,
    /// Whether the limit is the host's default.
    pub has_default_limit: bool,
}

/// All tensor memory of the process.
///
/// A request is charged only once it has passed every check, so one that is refused leaves no
/// trace that could fail another. A small one spends its thread's credit and takes no lock.
pub struct Budget {
    ledger: Mutex<Ledger>,
    /// Bytes that the ledger counts as charged and that nobody uses yet.
    credit: Striped<AtomicU64>,
    /// Bytes granted whose pages the system does not count yet.
    pub(super) untouched: AtomicU64,
    /// Bytes granted that have yet to be mapped.
    pub(super) unallocated: AtomicU64,
    /// Bytes touched since the last live check of a touch.
    touched_unchecked: AtomicU64,
    /// Bytes given back to the C allocator since the cleanup thread last looked. The end of a
    /// charge does not say what it paid for, so a large block is subtracted beforehand.
    freed_to_allocator: AtomicI64,
    /// Bytes that the ledger counts as charged, and that wait in reservations.
    pub(super) reserved: AtomicU64,
    pub(crate) mapped: AtomicU64,
    pub(super) spilled: AtomicU64,
    pub(super) heap_charges: AtomicU64,
    pub(super) host: Box<dyn Host>,
    #[cfg(debug_assertions)]
    pub(super) countdown: super::faults::Countdown,
}

type Locked<'a> = MutexGuard<'a, Ledger>;

impl Budget {
    /// A budget that lives as long as the process. `origin` says where the limit comes from.
    pub fn new(limit: u64, origin: String, host: Box<dyn Host>) -> &'static Self {
        Box::leak(Box::new(Self {
            ledger: Mutex::new(Ledger::new(limit, origin)),
            credit: Striped::default(),
            untouched: AtomicU64::new(0),
            unallocated: AtomicU64::new(0),
            touched_unchecked: AtomicU64::new(0),
            freed_to_allocator: AtomicI64::new(0),
            reserved: AtomicU64::new(0),
            mapped: AtomicU64::new(0),
            spilled: AtomicU64::new(0),
            heap_charges: AtomicU64::new(0),
            host,
            #[cfg(debug_assertions)]
            countdown: Default::default(),
        }))
    }

    /// The current figures. A default limit may lag its container by one tick of the cleanup
    /// thread.
    pub fn usage(&self) -> Usage {
        let mut ledger = lock(&self.ledger);
        self.recall_credit(&mut ledger);
        Usage {
            used: ledger.charged,
            peak: ledger.peak,
            cached: ledger.cache.bytes() + ledger.releasing,
            mapped: self.mapped.load(Relaxed),
            spilled: self.spilled.load(Relaxed),
            reserved: self.reserved.load(Relaxed),
            limit: ledger.limit,
            origin: ledger.origin.clone(),
            has_default_limit: ledger.has_default_limit,
        }
    }

    pub(super) fn limit(&self) -> u64 {
        lock(&self.ledger).limit
    }

    #[inline]
    pub(super) fn has_fault_to_come(&self) -> bool {
        #[cfg(debug_assertions)]
        return self.countdown.is_running();
        #[cfg(not(debug_assertions))]
        false
    }

    /// Marks an allocation that the tests can make fail. In a release build it does nothing.
    #[inline]
    pub fn fault_point(&self, _bytes: u64) -> Result<()> {
        #[cfg(debug_assertions)]
        self.countdown.count(_bytes)?;
        Ok(())
    }

    /// The part of the charged bytes that pays for the Rust heap, and not for buffers.
    pub fn heap_charges(&self) -> u64 {
        self.heap_charges.load(Relaxed)
    }

    /// Changes the limit. Tensors already over it stay, and new ones are refused.
    pub fn set_limit(&self, limit: u64, origin: String) {
        let mut ledger = lock(&self.ledger);
        self.recall_credit(&mut ledger);
        (ledger.limit, ledger.origin, ledger.has_default_limit) = (limit, origin, false);
        self.unlock(ledger);
    }

    /// Makes the limit the host's default, which moves when a container is resized.
    pub fn use_default_limit(&self) {
        lock(&self.ledger).has_default_limit = true;
        self.current_limit();
    }

    /// The limit, which is first brought up to date if it is the default.
    pub fn current_limit(&self) -> u64 {
        let ledger = self.with_current_limit(lock(&self.ledger));
        let limit = ledger.limit;
        self.unlock(ledger);
        limit
    }

    /// Brings a default limit up to date. The lock is let go meanwhile.
    fn with_current_limit<'a>(&'a self, ledger: Locked<'a>) -> Locked<'a> {
        if !ledger.has_default_limit {
            return ledger;
        }
        drop(ledger);
        let (default, mut ledger) = (self.host.default_limit(), lock(&self.ledger));
        if let Some(default) = default.filter(|_| ledger.has_default_limit) {
            (ledger.limit, ledger.origin) = default;
        }
        ledger
    }

    /// Charges `bytes` for memory that the caller allocates itself.
    #[inline]
    pub(super) fn take(&self, bytes: u64) -> Result<(), Box<Refusal>> {
        if self.take_credit(bytes) { Ok(()) } else { self.take_from_ledger(bytes) }
    }

    /// Charges `bytes` if the thread's credit covers them.
    #[inline]
    pub(super) fn take_credit(&self, bytes: u64) -> bool {
        self.credit.local().fetch_update(Relaxed, Relaxed, |it| it.checked_sub(bytes)).is_ok()
    }

    #[cold]
    fn take_from_ledger(&self, bytes: u64) -> Result<(), Box<Refusal>> {
        let mut ledger = self.with_room_in_system(self.within_limit(bytes)?, bytes, CREDIT)?;
        let advance = CREDIT.min(ledger.room() - bytes);
        ledger.charge(bytes + advance);
        self.credit.local().fetch_add(advance, Relaxed);
        self.unlock(ledger);
        Ok(())
    }

    /// Ends a charge. A block that it paid for must be freed or recycled first.
    #[inline]
    pub(super) fn give_back(&self, bytes: u64) {
        let topped_up = |credit: u64| Some(credit + bytes).filter(|&sum| sum <= 2 * CREDIT);
        if self.credit.local().fetch_update(Relaxed, Relaxed, topped_up).is_err() {
            self.give_back_to_ledger(bytes);
        }
    }

    fn give_back_to_ledger(&self, bytes: u64) {
        let mut ledger = lock(&self.ledger);
        // Leave room to top up again, or each of a run of small frees would take the lock.
        let surplus = self.credit.local().fetch_min(CREDIT, Relaxed).saturating_sub(CREDIT);
        ledger.charged -= bytes + surplus;
        drop(ledger);
        self.note_freed(bytes + surplus);
    }

    /// Changes a charge that has been taken, whatever the limit.
    #[cold]
    pub(super) fn correct(&self, taken: u64, owed: u64) {
        let mut ledger = lock(&self.ledger);
        ledger.charged -= taken;
        ledger.charge(owed);
        self.unlock(ledger);
    }

    /// Checks `bytes` against the limit, and changes nothing.
    pub(super) fn check_room(&self, bytes: u64) -> Result<(), Box<Refusal>> {
        self.lock_with_room(bytes).map(drop)
    }

    /// Locks the ledger if `bytes` are within the limit, and otherwise empties the cache.
    fn within_limit(&self, bytes: u64) -> Result<Locked<'_>, Box<Refusal>> {
        self.lock_with_room(bytes).inspect_err(|_| self.empty_cache())
    }

    fn lock_with_room(&self, bytes: u64) -> Result<Locked<'_>, Box<Refusal>> {
        let mut ledger = lock(&self.ledger);
        if bytes > ledger.room() {
            ledger = self.with_current_limit(ledger);
            self.recall_credit(&mut ledger);
        }
        if bytes <= ledger.room() {
            return Ok(ledger);
        }
        Err(refusal(LimitKind::Process, bytes, ledger.charged, ledger.limit, ledger.origin.clone()))
    }

    fn recall_credit(&self, ledger: &mut Ledger) {
        ledger.charged -= self.credit.iter().map(|credit| credit.swap(0, Relaxed)).sum::<u64>();
    }

    /// Lets go of a changed ledger, and frees what the cache may no longer keep.
    fn unlock(&self, ledger: Locked<'_>) {
        self.evict(ledger, Ledger::cache_bound);
    }
}

#[cold]
pub(super) fn refusal(
    kind: LimitKind,
    requested: u64,
    used: u64,
    limit: u64,
    origin: String,
) -> Box<Refusal> {
    let purpose = "working memory".into();
    Box::new(Refusal { kind, requested, used, limit, purpose, origin, account: 0 })
}

/// The error for `bytes` that the system cannot spare.
#[cold]
pub(crate) fn shortage_error(bytes: u64, Shortage { used, limit, origin }: Shortage) -> Error {
    ErrorKind::OutOfMemory(*refusal(LimitKind::System, bytes, used, limit, origin)).into()
}

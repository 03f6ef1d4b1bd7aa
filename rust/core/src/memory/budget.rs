//! The process-wide limit, and the only way to take memory from the system.

use std::path::Path;
use std::sync::PoisonError;
use std::sync::atomic::Ordering::Relaxed;
use std::thread::{self, JoinHandle};

use tensorscope_base::{Error, ErrorKind, LimitKind, Refusal, Result};

use super::block::{Block, LARGE};
use super::cache::Cache;
use super::{Striped, lock};
use crate::sync::atomic::AtomicU64;
use crate::sync::{Condvar, Mutex};
use crate::system::{self, Demand, Shortage};

/// The credit that a thread draws at a time, so that its small requests need no lock.
const CREDIT: u64 = LARGE as u64;
/// How much may be taken from the system between two live checks.
const CHECK_INTERVAL: u64 = 8 << 20;
const MAX_CACHED: u64 = 1 << 30;

/// What the budget needs from the process around it.
pub trait Host: Send + Sync {
    /// The live check: can the system spare the memory? The host fills in the demand's heap.
    fn admit(&self, demand: Demand) -> Result<(), Shortage>;

    /// Frees unreachable tensors if that could yield `shortfall` bytes, and returns the bytes
    /// freed, or `None` if it did not try. It is called with no lock held.
    fn reclaim(&self, shortfall: u64) -> Option<u64>;

    /// Hears that a scope has taken `bytes` of a file in place of memory.
    fn spilled(&self, _scope: &str, _folder: &Path, _bytes: u64) {}
}

/// The process's figures at one moment.
#[derive(Clone, Debug)]
pub struct Usage {
    /// Bytes charged.
    pub used: u64,
    /// The most bytes ever charged, counting threads' unspent credit.
    pub peak: u64,
    /// Bytes in freed blocks that are kept for reuse.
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
}

/// All tensor memory of the process.
///
/// A large request is decided and allocated under one lock, so it is either granted or leaves no
/// trace that could fail another. A small one spends its thread's credit and takes no lock.
pub struct Budget {
    ledger: Mutex<Ledger>,
    /// Bytes that the ledger counts as charged and that nobody uses yet.
    credit: Striped<AtomicU64>,
    /// Bytes granted whose pages the system does not count yet.
    pub(super) untouched: AtomicU64,
    /// Bytes touched since the last live check of a touch.
    touched_unchecked: AtomicU64,
    /// Bytes that the ledger counts as charged, and that wait in reservations.
    pub(super) reserved: AtomicU64,
    pub(crate) mapped: AtomicU64,
    pub(super) spilled: AtomicU64,
    pub(super) heap_charges: AtomicU64,
    pub(super) host: Box<dyn Host>,
    janitor_dismissed: Condvar,
    #[cfg(debug_assertions)]
    pub(super) countdown: super::faults::Countdown,
}

struct Ledger {
    charged: u64,
    peak: u64,
    limit: u64,
    origin: String,
    /// Bytes taken from the system since the last live check.
    unchecked: u64,
    cache: Cache,
    /// The thread that drains the cache. Nothing is cached without it.
    janitor: Option<JoinHandle<()>>,
}

/// A block, and whether its pages have yet to be touched.
pub(super) type Grant = (Block, bool);

impl Budget {
    /// A budget that lives as long as the process. `origin` says where the limit comes from.
    pub fn new(limit: u64, origin: String, host: Box<dyn Host>) -> &'static Self {
        let cache = Cache::new();
        let ledger =
            Ledger { charged: 0, peak: 0, limit, origin, unchecked: 0, cache, janitor: None };
        Box::leak(Box::new(Self {
            ledger: Mutex::new(ledger),
            credit: Striped::default(),
            untouched: AtomicU64::new(0),
            touched_unchecked: AtomicU64::new(0),
            reserved: AtomicU64::new(0),
            mapped: AtomicU64::new(0),
            spilled: AtomicU64::new(0),
            heap_charges: AtomicU64::new(0),
            host,
            janitor_dismissed: Condvar::new(),
            #[cfg(debug_assertions)]
            countdown: Default::default(),
        }))
    }

    /// The current figures.
    pub fn usage(&self) -> Usage {
        let mut ledger = lock(&self.ledger);
        self.recall_credit(&mut ledger);
        Usage {
            used: ledger.charged,
            peak: ledger.peak,
            cached: ledger.cache.bytes(),
            mapped: self.mapped.load(Relaxed),
            spilled: self.spilled.load(Relaxed),
            reserved: self.reserved.load(Relaxed),
            limit: ledger.limit,
            origin: ledger.origin.clone(),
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
        (ledger.limit, ledger.origin) = (limit, origin);
        let room = limit.saturating_sub(ledger.charged).min(ledger.cache_bound());
        ledger.cache.shrink_to(room);
    }

    /// Returns cached memory to the system.
    pub fn trim(&self) {
        lock(&self.ledger).cache.shrink_to(0);
        system::trim_allocator();
    }

    /// Starts to cache freed blocks, if a thread can be started to drain them.
    pub fn start_caching(&'static self) {
        let mut ledger = lock(&self.ledger);
        if ledger.janitor.is_none() {
            let thread = thread::Builder::new().name("tensorscope-cache".into());
            ledger.janitor = thread.stack_size(256 << 10).spawn(|| self.drain_when_idle()).ok();
        }
    }

    /// Empties the cache and ends its thread.
    pub fn stop_caching(&self) {
        let janitor = lock(&self.ledger).janitor.take();
        self.janitor_dismissed.notify_all();
        if let Some(janitor) = janitor {
            let _ = janitor.join();
        }
        self.trim();
    }

    fn drain_when_idle(&self) {
        let mut ledger = lock(&self.ledger);
        while ledger.janitor.is_some() {
            let pause = ledger.cache.expire();
            let woken = self.janitor_dismissed.wait_timeout(ledger, pause);
            ledger = woken.unwrap_or_else(PoisonError::into_inner).0;
        }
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
        let mut ledger = lock(&self.ledger);
        self.check_limit(&mut ledger, bytes)?;
        let advance = CREDIT.min(ledger.room() - bytes);
        self.make_room(&mut ledger, bytes + advance).map_err(|mut refusal| {
            refusal.requested = bytes;
            refusal.used += advance;
            refusal
        })?;
        ledger.charge(bytes + advance);
        self.credit.local().fetch_add(advance, Relaxed);
        Ok(())
    }

    /// Charges `bytes` and returns a block of `len`, which a reservation may have paid for.
    #[inline]
    pub(super) fn take_block(&self, bytes: u64, len: usize) -> Result<Grant, Box<Refusal>> {
        if len >= LARGE {
            return self.take_large_block(bytes, len);
        }
        self.take(bytes)?;
        Block::new(len).map(|block| (block, false)).ok_or_else(|| {
            self.give_back(bytes);
            lock(&self.ledger).allocator_refusal(bytes)
        })
    }

    fn take_large_block(&self, bytes: u64, len: usize) -> Result<Grant, Box<Refusal>> {
        let mut ledger = lock(&self.ledger);
        self.check_limit(&mut ledger, bytes)?;
        let grant = match ledger.cache.take(len) {
            Some(block) => (block, false),
            None => {
                self.make_room(&mut ledger, bytes)?;
                let block = Block::new(len).or_else(|| {
                    ledger.cache.shrink_to(0);
                    Block::new(len)
                });
                let block = block.ok_or_else(|| ledger.allocator_refusal(bytes))?;
                let untouched = block.is_mapped();
                self.untouched.fetch_add(if untouched { len as u64 } else { 0 }, Relaxed);
                (block, untouched)
            }
        };
        ledger.charge(bytes);
        Ok(grant)
    }

    /// Ends a charge. A block that it paid for must be freed or recycled first.
    #[inline]
    pub(super) fn give_back(&self, bytes: u64) {
        let credit = self.credit.local();
        let topped_up = |credit: u64| Some(credit + bytes).filter(|&sum| sum <= 2 * CREDIT);
        if credit.fetch_update(Relaxed, Relaxed, topped_up).is_err() {
            let mut ledger = lock(&self.ledger);
            // Leave room to top up again, or each of a run of small frees would take the lock.
            let surplus = credit.fetch_min(CREDIT, Relaxed).saturating_sub(CREDIT);
            ledger.charged -= bytes + surplus;
        }
    }

    /// Changes a charge that has been taken, whatever the limit.
    #[cold]
    pub(super) fn correct(&self, taken: u64, owed: u64) {
        let mut ledger = lock(&self.ledger);
        ledger.charged -= taken;
        ledger.charge(owed);
    }

    /// Checks `bytes` against the limit, and changes nothing.
    pub(super) fn check_room(&self, bytes: u64) -> Result<(), Box<Refusal>> {
        self.check_ledger(&mut lock(&self.ledger), bytes)
    }

    /// The live check again, as `bytes` of a granted block become resident. Other native code, or
    /// another copy of this library, may have filled the container since the grant.
    pub(super) fn admit_touch(&self, bytes: u64, requested: u64) -> Result<()> {
        self.fault_point(requested)?;
        if self.touched_unchecked.fetch_add(bytes, Relaxed) + bytes >= CHECK_INTERVAL {
            let demand = Demand { granted: true, ..Demand::default() };
            self.admit(&mut lock(&self.ledger), demand).map_err(|shortage| {
                let used = shortage.used.saturating_sub(requested);
                shortage_error(requested, Shortage { used, ..shortage })
            })?;
            self.touched_unchecked.store(0, Relaxed);
        }
        Ok(())
    }

    /// Offers a large, resident block to the cache.
    pub(super) fn recycle(&self, block: Block) {
        let mut ledger = lock(&self.ledger);
        // The block is still charged, so its own bytes are room.
        let room = ledger.limit.saturating_sub(ledger.charged.saturating_sub(block.len() as u64));
        let bound = room.min(ledger.cache_bound());
        if block.len() as u64 > bound {
            // Unmapping takes a while, and needs no lock.
            drop(ledger);
        } else {
            ledger.cache.put(block, bound);
        }
    }

    fn recall_credit(&self, ledger: &mut Ledger) {
        ledger.charged -= self.credit.iter().map(|credit| credit.swap(0, Relaxed)).sum::<u64>();
    }

    fn check_ledger(&self, ledger: &mut Ledger, bytes: u64) -> Result<(), Box<Refusal>> {
        if bytes > ledger.room() {
            self.recall_credit(ledger);
        }
        if bytes <= ledger.room() {
            return Ok(());
        }
        Err(refusal(LimitKind::Process, bytes, ledger.charged, ledger.limit, ledger.origin.clone()))
    }

    fn check_limit(&self, ledger: &mut Ledger, bytes: u64) -> Result<(), Box<Refusal>> {
        self.check_ledger(ledger, bytes).inspect_err(|_| ledger.cache.shrink_to(0))
    }

    /// Prepares to take `bytes` that are within the limit from the system.
    fn make_room(&self, ledger: &mut Ledger, bytes: u64) -> Result<(), Box<Refusal>> {
        ledger.cache.shrink_to(ledger.room() - bytes);
        if ledger.unchecked + bytes < CHECK_INTERVAL {
            ledger.unchecked += bytes;
            return Ok(());
        }
        self.admit(ledger, Demand { requested: bytes, ..Demand::default() })
            .map_err(|it| refusal(LimitKind::System, bytes, it.used, it.limit, it.origin))?;
        ledger.unchecked = 0;
        Ok(())
    }

    /// Asks the host, and if it refuses, again after giving back all that is not in use.
    fn admit(&self, ledger: &mut Ledger, demand: Demand) -> Result<(), Shortage> {
        let ask = |ledger: &Ledger| {
            let (untouched, reserved) = (self.untouched.load(Relaxed), self.reserved.load(Relaxed));
            let held = ledger.charged + ledger.cache.bytes();
            self.host.admit(Demand { held, untouched, reserved, ..demand })
        };
        ask(ledger).or_else(|_| {
            ledger.cache.shrink_to(0);
            system::trim_allocator();
            ask(ledger)
        })
    }
}

impl Ledger {
    fn room(&self) -> u64 {
        self.limit.saturating_sub(self.charged)
    }

    fn charge(&mut self, bytes: u64) {
        self.charged += bytes;
        self.peak = self.peak.max(self.charged);
        self.cache.shrink_to(self.room());
    }

    fn cache_bound(&self) -> u64 {
        if self.janitor.is_some() { MAX_CACHED.min(self.limit / 2) } else { 0 }
    }

    /// The allocator gives no figures, so all that is known is that what we have is the limit.
    #[cold]
    fn allocator_refusal(&self, bytes: u64) -> Box<Refusal> {
        let origin = "the operating system's allocator".into();
        refusal(LimitKind::System, bytes, self.charged, self.charged, origin)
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

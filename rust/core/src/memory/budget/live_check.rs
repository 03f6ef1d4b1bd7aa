//! When to ask the system what it has left.
//!
//! The question is put with no lock held, so the answer says how much more it holds for. A request
//! is granted if other threads have taken no more than that meanwhile, and otherwise asks again.

use std::sync::atomic::Ordering::Relaxed;

use tensorscope_base::{LimitKind, PAGE_TABLES, Refusal, Result};

use super::{Budget, Ledger, Locked, refusal, shortage_error};
use crate::memory::lock;
use crate::sync::atomic::AtomicU64;
use crate::system::{Demand, PAGE_TABLE_SHARE, Shortage};

/// How much may be taken from the system between two live checks.
const CHECK_INTERVAL: u64 = 8 << 20;

/// How often a refusal is put down to other threads' progress before it stands.
const MAX_DOUBTS: usize = 16;

/// A passed check.
struct PassedCheck {
    /// [`Ledger::taken`] when the question was put.
    taken: u64,
    /// What the system could spare beyond the request.
    spare: u64,
}

impl Budget {
    /// Returns the ledger once the system has room for `charged` bytes, which are within the limit
    /// at the call and at the return, and for `extra` ones. The lock may be let go meanwhile.
    pub(super) fn with_room_in_system<'a>(
        &'a self,
        mut ledger: Locked<'a>,
        charged: u64,
        extra: u64,
    ) -> Result<Locked<'a>, Box<Refusal>> {
        let requested = charged.saturating_add(extra);
        let mut unchecked = ledger.unchecked.saturating_add(requested);
        while unchecked >= CHECK_INTERVAL {
            drop(ledger);
            let passed = self.ask(Demand { requested, ..Demand::default() }).map_err(|it| {
                refusal(LimitKind::System, charged, it.used + extra, it.limit, it.origin)
            })?;
            ledger = self.within_limit(charged)?;
            unchecked = ledger.taken.wrapping_sub(passed.taken).saturating_sub(passed.spare);
        }
        (ledger.unchecked, ledger.taken) = (unchecked, ledger.taken.wrapping_add(requested));
        Ok(ledger)
    }

    /// Adds a file's mapping to `total`. It takes no memory itself, but reading all over it takes
    /// page tables, which the kernel cannot drop and which no later check could refuse.
    pub(in crate::memory) fn admit_mapping(
        &self,
        total: &AtomicU64,
        len: u64,
    ) -> Result<(), Box<Refusal>> {
        let tables = len / PAGE_TABLE_SHARE;
        let admitted = self.with_room_in_system(lock(&self.ledger), 0, tables);
        let _ledger = admitted.map_err(|refusal| {
            let (used, purpose) = (refusal.used - tables, format!("{PAGE_TABLES}a file"));
            Refusal { requested: tables, used, purpose, ..*refusal }
        })?;
        total.fetch_add(len, Relaxed);
        Ok(())
    }

    /// What the page tables of all mapped files can come to.
    pub(in crate::memory) fn page_tables(&self) -> u64 {
        (self.mapped.load(Relaxed) + self.spilled.load(Relaxed)) / PAGE_TABLE_SHARE
    }

    /// The live check again, as `bytes` of a granted block become resident. Other native code, or
    /// another copy of this library, may have filled the container since the grant.
    pub(in crate::memory) fn admit_touch(&self, bytes: u64, requested: u64) -> Result<()> {
        self.fault_point(requested)?;
        if self.touched_unchecked.fetch_add(bytes, Relaxed) + bytes >= CHECK_INTERVAL {
            self.ask(Demand { granted: true, ..Demand::default() }).map_err(|shortage| {
                let used = shortage.used.saturating_sub(requested);
                shortage_error(requested, Shortage { used, ..shortage })
            })?;
            self.touched_unchecked.store(0, Relaxed);
        }
        Ok(())
    }

    /// Asks the host, and if it refuses, again after giving back all that is not in use.
    fn ask(&self, demand: Demand) -> Result<PassedCheck, Shortage> {
        self.ask_until_sure(demand).or_else(|_| {
            self.trim();
            self.ask_until_sure(demand)
        })
    }

    /// What other threads map or touch during a question is counted twice, by us and by the
    /// system. A refusal that this could explain is no answer.
    fn ask_until_sure(&self, demand: Demand) -> Result<PassedCheck, Shortage> {
        let snapshot = || {
            let ledger = lock(&self.ledger);
            (self.complete(demand, &ledger), ledger.taken)
        };
        let mut doubts = 0;
        loop {
            let (before, taken) = snapshot();
            let shortage = match self.host.admit(before) {
                Ok(spare) => return Ok(PassedCheck { taken, spare }),
                Err(shortage) => shortage,
            };
            let (after, taken_after) = snapshot();
            let pending = |it: Demand| it.untouched + it.unallocated + it.reserved;
            let progress = pending(before).saturating_add(taken_after.wrapping_sub(taken));
            let needed = shortage.used.saturating_add(demand.requested) - shortage.limit;
            doubts += 1;
            if progress.saturating_sub(pending(after)) < needed || doubts == MAX_DOUBTS {
                return Err(shortage);
            }
        }
    }

    /// Fills in what the library has. Taken before the system's figures, these can only count a
    /// page twice, and never miss it.
    pub(super) fn complete(&self, demand: Demand, ledger: &Ledger) -> Demand {
        Demand {
            held: ledger.held(),
            untouched: self.untouched.load(Relaxed),
            unallocated: self.unallocated.load(Relaxed),
            reserved: self.reserved.load(Relaxed),
            page_tables: self.page_tables(),
            ..demand
        }
    }
}

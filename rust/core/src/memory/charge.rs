//! Bytes that an account owes, and how they pass up the tree of accounts.

use std::mem;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use tensorscope_base::{ErrorKind, LimitKind, Refusal, Result};

use super::Account;
use super::budget::refusal;
use crate::sync::atomic::AtomicU64;

/// How often a request may lose the memory that a collection freed for it to other threads.
const MAX_RECLAIMS: usize = 16;

/// Bytes that count against an account, its ancestors and the process until this is dropped.
pub struct Charge {
    account: Arc<Account>,
    bytes: u64,
    for_heap: bool,
}

impl Account {
    /// Charges for bookkeeping.
    #[inline]
    pub fn charge(self: &Arc<Self>, bytes: u64) -> Result<Charge> {
        self.charge_with(bytes, |owed| self.budget().take(owed)).map(|(charge, ())| charge)
    }

    /// The short way to charge, which gives up if anything is out of the ordinary.
    #[inline(always)]
    pub(super) fn charge_at_once(self: &Arc<Self>, bytes: u64) -> Option<Charge> {
        if self.is_closed() || self.is_under_reservation() || self.budget().has_fault_to_come() {
            return None;
        }
        let _gate = self.enter_gate();
        check_limits(self.lineage(), bytes).ok()?;
        self.budget().take_credit(bytes).then(|| {
            self.lineage().for_each(|account| _ = account.add(bytes));
            Charge { account: self.clone(), bytes, for_heap: false }
        })
    }

    /// Charges for heap memory whose size depends on the input.
    pub(crate) fn charge_heap(self: &Arc<Self>, bytes: u64) -> Result<Charge> {
        let mut charge = self.charge(bytes)?;
        charge.for_heap = true;
        self.budget().heap_charges.fetch_add(bytes, Relaxed);
        Ok(charge)
    }

    /// Adds a file's mapping to one of the budget's totals, if the system has room for its page
    /// tables. They are not charged.
    pub(crate) fn admit_mapping(self: &Arc<Self>, total: &AtomicU64, len: u64) -> Result<()> {
        self.charge_with(0, |_| self.budget().admit_mapping(total, len)).map(drop)
    }

    /// Charges the accounts if `take` can charge the budget for the part that no reservation
    /// covers, or else changes nothing.
    #[inline]
    pub(super) fn charge_with<T>(
        self: &Arc<Self>,
        bytes: u64,
        take: impl Fn(u64) -> Result<T, Box<Refusal>>,
    ) -> Result<(Charge, T)> {
        self.budget().fault_point(bytes)?;
        let mut reclaims_left = MAX_RECLAIMS;
        loop {
            if self.is_closed() {
                return Err(self.closed_error());
            }
            match self.charge_once(bytes, &take) {
                Ok(charged) => return Ok(charged),
                Err(refusal) if self.reclaim_for(&refusal, &mut reclaims_left) => {}
                Err(refusal) => return Err(ErrorKind::OutOfMemory(*refusal).into()),
            }
        }
    }

    /// One attempt of [`Self::charge_with`], which asks for no collection.
    #[inline]
    pub(super) fn charge_once<T>(
        self: &Arc<Self>,
        bytes: u64,
        take: impl Fn(u64) -> Result<T, Box<Refusal>>,
    ) -> Result<(Charge, T), Box<Refusal>> {
        let _gate = self.enter_gate();
        let expected = check_limits(self.lineage(), bytes)?;
        let taken = take(expected)?;
        // Frees and forced moves pass no gate, so a reservation may cover more or less by now.
        let owed = self.lineage().fold(bytes, |bytes, account| account.add(bytes));
        if owed != expected {
            self.budget().correct(expected, owed);
        }
        Ok((Charge { account: self.clone(), bytes, for_heap: false }, taken))
    }

    /// Checks whether `bytes` are within every limit now, without charging them.
    pub(super) fn check_room(&self, bytes: u64) -> Result<(), Box<Refusal>> {
        self.budget().check_room(check_limits(self.lineage(), bytes)?)
    }

    /// Asks the host for what unreachable owners hold, and says whether to try again.
    #[cold]
    fn reclaim_for(&self, refusal: &Refusal, reclaims_left: &mut usize) -> bool {
        if refusal.kind == LimitKind::Scope || *reclaims_left == 0 {
            return false;
        }
        // A mapped tensor is charged next to nothing, but its end frees the room of its page
        // tables.
        let tables =
            if refusal.kind == LimitKind::System { self.budget().page_tables() } else { 0 };
        let shortfall = shortfall(refusal).saturating_sub(tables).max(1);
        *reclaims_left = match self.budget().host.reclaim(shortfall) {
            // If the retry fails, another thread took the memory, and may have dropped it since.
            Some(freed) if freed >= shortfall => *reclaims_left - 1,
            // Another thread's collection may have freed it all a moment ago.
            None if *reclaims_left == MAX_RECLAIMS => *reclaims_left - 1,
            _ => 0,
        };
        true
    }

    /// Takes `bytes` off this account and its ancestors from `height` up, and off the budget.
    #[inline]
    pub(super) fn release(&self, height: usize, bytes: u64) {
        let accounts = self.lineage().skip(height);
        // The budget has an unspent reservation's bytes already, so only the rest goes back.
        if self.is_under_reservation() {
            let rest = accounts.fold(bytes, |bytes, it| it.subtract(bytes));
            self.budget().give_back(rest);
            self.budget().note_freed(bytes - rest);
        } else {
            self.budget().give_back(bytes);
            accounts.for_each(|account| _ = account.subtract(bytes));
        }
    }
}

/// The bytes that would have to be freed for a refused request to fit.
pub(super) fn shortfall(refusal: &Refusal) -> u64 {
    refusal.used.saturating_add(refusal.requested).saturating_sub(refusal.limit)
}

/// Returns the part of `bytes` that no reservation among `accounts` covers.
#[inline]
fn check_limits<'a>(
    accounts: impl Iterator<Item = &'a Account>,
    mut bytes: u64,
) -> Result<u64, Box<Refusal>> {
    for account in accounts {
        if bytes == 0 {
            break;
        }
        if account.limit().is_some_and(|limit| account.used().saturating_add(bytes) > limit) {
            return Err(account.refusal(bytes));
        }
        bytes = bytes.saturating_sub(account.unspent());
    }
    Ok(bytes)
}

impl Account {
    /// A refusal of `bytes` in the name of this account's limit.
    #[cold]
    pub(super) fn refusal(&self, bytes: u64) -> Box<Refusal> {
        let limit = self.limit().unwrap_or(u64::MAX);
        let mut refusal = refusal(LimitKind::Scope, bytes, self.used(), limit, String::new());
        refusal.account = self.id();
        refusal
    }
}

impl Charge {
    /// Who pays.
    #[inline]
    pub fn account(&self) -> &Arc<Account> {
        &self.account
    }

    /// How much.
    pub fn bytes(&self) -> u64 {
        self.bytes
    }

    /// Charges `bytes` more to the same account.
    pub fn grow(&mut self, bytes: u64) -> Result<()> {
        let charge = if self.for_heap { Account::charge_heap } else { Account::charge };
        self.bytes += mem::take(&mut charge(&self.account, bytes)?.bytes);
        Ok(())
    }

    /// Gives back all but `bytes`.
    pub(super) fn shrink_to(&mut self, bytes: u64) {
        let surplus = self.bytes.saturating_sub(bytes);
        self.bytes -= surplus;
        drop(Self { account: self.account.clone(), bytes: surplus, for_heap: self.for_heap });
    }

    /// Makes `new_payer` pay, or changes nothing if one of its limits has no room.
    pub fn move_to(&mut self, new_payer: &Arc<Account>) -> Result<()> {
        let _gate = new_payer.enter_gate();
        check_limits(
            new_payer.lineage().take(new_payer.height_apart_from(&self.account)),
            self.bytes,
        )
        .map_err(|refusal| ErrorKind::OutOfMemory(*refusal))?;
        self.force_to(new_payer);
        Ok(())
    }

    /// Makes `new_payer` pay, even over its limit. The bytes take their share of any reservation
    /// with them, so the accounts that the two have in common never pay more.
    pub fn force_to(&mut self, new_payer: &Arc<Account>) {
        let (bytes, height) = (self.bytes, new_payer.height_apart_from(&self.account));
        let owed =
            new_payer.lineage().take(height).fold(bytes, |bytes, account| account.add(bytes));
        let former = self.account.lineage().take(self.account.height_apart_from(new_payer));
        former.for_each(|account| account.withdraw(bytes));
        if owed < bytes {
            new_payer.release(height, bytes - owed);
        }
        self.account = new_payer.clone();
    }
}

impl Drop for Charge {
    #[inline]
    fn drop(&mut self) {
        if self.for_heap {
            self.account.budget().heap_charges.fetch_sub(self.bytes, Relaxed);
        }
        self.account.release(0, self.bytes);
    }
}

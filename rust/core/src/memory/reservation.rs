//! Memory that is set aside for an account before it is used.
//!
//! An account costs its parent the greater of its use and its reservation. So charges within the
//! reservation never reach the parent, and nothing that happens outside can refuse them.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use tensorscope_base::{Error, ErrorKind, LimitKind, Refusal, Result};

use super::budget::refusal;
use super::charge::shortfall;
use super::{Account, lock};
use crate::sync::Mutex;
use crate::sync::atomic::AtomicU64;

/// How [`Refusal::purpose`] starts when a reservation was refused.
pub const RESERVATION: &str = "the reservation";

pub(super) struct Reservation {
    wanted: u64,
    /// Zero until it is granted, and after closing. The account's use changes under this lock.
    pub held: Mutex<u64>,
    /// What the system lacked at the latest attempt. Only an attempt can tell.
    system_shortfall: AtomicU64,
}

impl Reservation {
    pub fn new(wanted: u64) -> Self {
        Self { wanted, held: Mutex::new(0), system_shortfall: AtomicU64::new(0) }
    }
}

impl Account {
    /// The bytes that are set aside for this account, spent or not.
    pub fn reserved(&self) -> u64 {
        self.reservation.as_ref().map_or(0, |it| *lock(&it.held))
    }

    /// The part of the reservation that is not in use.
    #[inline]
    pub fn unspent(&self) -> u64 {
        self.reservation.as_ref().map_or(0, |it| lock(&it.held).saturating_sub(self.used()))
    }

    /// What this account costs its parent.
    pub fn cost(&self) -> u64 {
        self.used().max(self.reserved())
    }

    /// Whether this account has a granted reservation, under the same limit as `waiter`.
    pub fn is_granted_beside(&self, waiter: &Self) -> bool {
        let place = |account: &Self| account.nearest_gated_ancestor().map(Self::id);
        self.reserved() > 0 && place(self) == place(waiter)
    }

    /// The bytes that must be freed before the reservation can be granted.
    pub fn reservation_shortfall(&self) -> u64 {
        let Some(reservation) = &self.reservation else { return 0 };
        let (mut owed, mut most) = (reservation.wanted, reservation.system_shortfall.load(Relaxed));
        for ancestor in self.lineage().skip(1) {
            let limit = ancestor.limit().unwrap_or(u64::MAX);
            most = most.max(ancestor.used().saturating_add(owed).saturating_sub(limit));
            owed = owed.saturating_sub(ancestor.unspent());
        }
        most.max(self.budget().check_room(owed).map_or_else(|it| shortfall(&it), |()| 0))
    }

    /// Fails if the reservation is more than a limit would allow with nothing else in use.
    pub fn check_reservation(&self) -> Result<()> {
        let (wanted, mut accounts) = (self.wanted(), self.lineage());
        if wanted > self.budget().limit() {
            self.budget().current_limit();
        }
        let too_small = accounts.find(|account| account.limit().is_some_and(|it| it < wanted));
        let refusal = too_small.map_or_else(|| self.process_refusal(), |it| it.refusal(wanted));
        if wanted > refusal.limit { Err(self.refuse_reservation(*refusal)) } else { Ok(()) }
    }

    /// Sets the reservation aside, on an account that has no charges yet.
    pub fn reserve(self: &Arc<Self>) -> Result<()> {
        let charge = self.charge(self.wanted()).map_err(|error| match error.into_kind() {
            ErrorKind::OutOfMemory(refusal) => {
                self.note(&refusal);
                self.refuse_reservation(refusal)
            }
            other => other.into(),
        })?;
        self.hold(charge);
        Ok(())
    }

    /// As [`Self::reserve`], for a caller that will ask again: it spares the cache while a limit
    /// is full, and causes no collection. Returns whether the memory was set aside.
    pub fn try_reserve(self: &Arc<Self>) -> bool {
        let take = |owed| self.budget().take(owed);
        let room = self.check_room(self.wanted());
        let charged = room.and_then(|()| self.charge_once(self.wanted(), take));
        charged.map(|(charge, ())| self.hold(charge)).inspect_err(|it| self.note(it)).is_ok()
    }

    /// The error for a reservation whose turn never came. It names the fullest limit.
    pub fn reservation_passed_over(&self) -> Error {
        let limited = self.lineage().skip(1).filter(|account| account.limit().is_some());
        let refusals = limited.map(|it| it.refusal(self.wanted())).chain([self.process_refusal()]);
        let fullest = refusals.min_by_key(|refusal| refusal.limit.saturating_sub(refusal.used));
        self.refuse_reservation(*fullest.expect("the process has a limit"))
    }

    /// Gives up the reservation. What is in use stays charged.
    pub(super) fn end_reservation(&self) {
        let Some(reservation) = &self.reservation else { return };
        let mut held = lock(&reservation.held);
        let unspent = std::mem::take(&mut *held).saturating_sub(self.used());
        drop(held);
        self.budget().reserved.fetch_sub(unspent, Relaxed);
        self.release(1, unspent);
    }

    /// Turns a charge into the reservation, which keeps the bytes when the charge ends.
    fn hold(&self, charge: super::Charge) {
        if let Some(reservation) = &self.reservation {
            let mut held = lock(&reservation.held);
            *held = if self.is_closed() { 0 } else { charge.bytes() };
        }
        drop(charge);
        self.forget_peak();
    }

    fn note(&self, refusal: &Refusal) {
        if let Some(reservation) = &self.reservation {
            let lacked = if refusal.kind == LimitKind::System { shortfall(refusal) } else { 0 };
            reservation.system_shortfall.store(lacked, Relaxed);
        }
    }

    fn wanted(&self) -> u64 {
        self.reservation.as_ref().map_or(0, |it| it.wanted)
    }

    fn process_refusal(&self) -> Box<Refusal> {
        let usage = self.budget().usage();
        refusal(LimitKind::Process, self.wanted(), usage.used, usage.limit, usage.origin)
    }

    fn refuse_reservation(&self, refusal: Refusal) -> Error {
        let purpose = format!("{RESERVATION} of scope {:?}", self.name());
        ErrorKind::OutOfMemory(Refusal { purpose, ..refusal }).into()
    }
}

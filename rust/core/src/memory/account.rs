//! The tree of limits: one account for each scope.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};
use std::{iter, mem, ptr};

use tensorscope_base::{Error, ErrorKind, Result, ensure, error};

use super::reservation::Reservation;
use super::{Budget, SpillFolder, lock};
use crate::Storage;
use crate::sync::atomic::{AtomicBool, AtomicU64};
use crate::sync::{Mutex, MutexGuard};

/// A charge walks to the root, so depth costs time. Only scopes that are never closed get here.
const MAX_DEPTH: usize = 10_000;

/// What an account may do. The default has no limit, reserves nothing and spills as its parent
/// does.
#[derive(Default)]
pub struct Terms {
    /// The scope's name.
    pub name: String,
    /// The most that it and its descendants may hold.
    pub limit: Option<u64>,
    /// The bytes that [`Account::reserve`] sets aside.
    pub reservation: Option<u64>,
    /// Where large blocks go that do not fit in memory.
    pub spill: Option<SpillFolder>,
    /// How long from now its ops, and those of its descendants, may run.
    pub timeout: Option<Duration>,
}

/// The bytes charged to a scope and its descendants, and their limit.
pub struct Account {
    budget: &'static Budget,
    parent: Option<Arc<Account>>,
    depth: usize,
    name: String,
    limit: Option<u64>,
    pub(super) reservation: Option<Reservation>,
    /// Whether it or an ancestor has a reservation.
    under_reservation: bool,
    spill: Option<Arc<SpillFolder>>,
    timeout: Option<Duration>,
    /// When its own time or an ancestor's is up, whichever is first.
    deadline: Option<Instant>,
    used: AtomicU64,
    peak: AtomicU64,
    closed: AtomicBool,
    /// Held from checking limits until charging, by all charges at or below the outermost account
    /// that has a limit or a reservation. So no charge is ever visible and then rolled back.
    gate: Mutex<()>,
    /// Storage charged here that other accounts have tensors of, and may come to pay for.
    lent: Mutex<Vec<Weak<Storage>>>,
}

impl Account {
    /// An account with no parent.
    pub fn root(budget: &'static Budget, name: String, limit: Option<u64>) -> Arc<Self> {
        Self::new(budget, None, Terms { name, limit, ..Terms::default() })
    }

    /// An account whose charges count against this one too.
    pub fn child(self: &Arc<Self>, name: String, limit: Option<u64>) -> Result<Arc<Self>> {
        Self::open(self.budget, Some(self), Terms { name, limit, ..Terms::default() })
    }

    /// An account on any terms.
    pub fn open(
        budget: &'static Budget,
        parent: Option<&Arc<Self>>,
        terms: Terms,
    ) -> Result<Arc<Self>> {
        ensure!(
            parent.is_none_or(|parent| parent.depth + 1 < MAX_DEPTH),
            State,
            "scopes are nested {MAX_DEPTH} deep; is one opened in a loop and never closed?"
        );
        Ok(Self::new(budget, parent, terms))
    }

    fn new(budget: &'static Budget, parent: Option<&Arc<Self>>, terms: Terms) -> Arc<Self> {
        let Terms { name, limit, reservation, spill, timeout } = terms;
        // A time too long for the clock is never up.
        let own_deadline = timeout.and_then(|timeout| Instant::now().checked_add(timeout));
        Arc::new(Self {
            budget,
            parent: parent.cloned(),
            depth: parent.map_or(0, |parent| parent.depth + 1),
            name,
            limit,
            reservation: reservation.map(Reservation::new),
            under_reservation: reservation.is_some()
                || parent.is_some_and(|parent| parent.under_reservation),
            spill: spill.map(Arc::new).or_else(|| parent?.spill.clone()),
            timeout,
            deadline: own_deadline.into_iter().chain(parent.and_then(|it| it.deadline)).min(),
            used: AtomicU64::new(0),
            peak: AtomicU64::new(0),
            closed: AtomicBool::new(false),
            gate: Mutex::new(()),
            lent: Mutex::new(Vec::new()),
        })
    }

    /// The budget that this account draws on.
    pub fn budget(&self) -> &'static Budget {
        self.budget
    }

    /// The scope's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The account that this one's charges also count against.
    pub fn parent(&self) -> Option<&Self> {
        self.parent.as_deref()
    }

    /// Tells accounts apart for as long as they live.
    pub fn id(&self) -> usize {
        ptr::from_ref(self).addr()
    }

    /// The account's own limit.
    pub fn limit(&self) -> Option<u64> {
        self.limit
    }

    /// Where its large blocks go when they do not fit in memory.
    #[inline]
    pub(super) fn spill_folder(&self) -> Option<&SpillFolder> {
        self.spill.as_deref()
    }

    #[inline]
    pub(super) fn is_under_reservation(&self) -> bool {
        self.under_reservation
    }

    /// The bytes charged here and below.
    #[inline]
    pub fn used(&self) -> u64 {
        self.used.load(Relaxed)
    }

    /// The greatest value that [`Self::used`] has had.
    pub fn peak(&self) -> u64 {
        self.peak.load(Relaxed)
    }

    /// This account, then its ancestors.
    #[inline]
    pub fn lineage(&self) -> impl Iterator<Item = &Self> + Clone {
        iter::successors(Some(self), |account| account.parent.as_deref())
    }

    /// Whether [`Self::close`] has been called.
    #[inline]
    pub fn is_closed(&self) -> bool {
        self.closed.load(Relaxed)
    }

    /// Fails if the ops that work for this account are to stop.
    #[inline]
    pub fn check_running(&self) -> Result<()> {
        if self.is_closed() { Err(self.closed_error()) } else { self.check_time() }
    }

    /// Fails if the time is up. Without a timeout it reads no clock.
    #[inline]
    pub fn check_time(&self) -> Result<()> {
        if self.deadline.is_none() { Ok(()) } else { self.time_left().map(drop) }
    }

    /// The time until the deadline, which is never zero, or an error if it has passed.
    pub fn time_left(&self) -> Result<Duration> {
        let Some(deadline) = self.deadline else { return Ok(Duration::MAX) };
        let left = deadline.saturating_duration_since(Instant::now());
        if left.is_zero() { Err(self.timeout_error()) } else { Ok(left) }
    }

    #[cold]
    fn timeout_error(&self) -> Error {
        let sharers = self.lineage().take_while(|it| it.deadline == self.deadline);
        let Self { name, timeout, .. } = sharers.last().unwrap_or(self);
        error!(
            Timeout,
            "scope {name:?} has run out of time: its timeout is {} ms\n  The time counts from when \
             the scope was made. Give it a longer timeout, or less work.",
            timeout.unwrap_or_default().as_nanos() as f64 / 1e6
        )
    }

    /// The error for using this account's scope after it closed.
    #[cold]
    pub fn closed_error(&self) -> Error {
        ErrorKind::Closed(format!("scope {:?} is closed", self.name)).into()
    }

    /// Refuses further charges, and passes storage that views keep alive to those views' accounts.
    pub fn close(&self) {
        let lent = {
            let mut lent = lock(&self.lent);
            self.closed.store(true, Relaxed);
            mem::take(&mut *lent)
        };
        for storage in lent.iter().filter_map(Weak::upgrade) {
            storage.pass_on_charge(self);
        }
        self.end_reservation();
    }

    /// Remembers to pass `storage` on at closing. Returns false if it is too late for that.
    pub(crate) fn lend(&self, storage: &Arc<Storage>) -> bool {
        let mut lent = lock(&self.lent);
        if self.is_closed() {
            return false;
        }
        if lent.len() == lent.capacity() {
            lent.retain(|storage| storage.strong_count() > 0);
            lent.sort_unstable_by_key(Weak::as_ptr);
            lent.dedup_by(|a, b| a.ptr_eq(b));
            // Room to double keeps the sweeps rare.
            let live = lent.len();
            let _ = lent.try_reserve(live + 1);
        }
        // With no room, the charge just stays here until the storage is freed.
        if lent.len() < lent.capacity() {
            lent.push(Arc::downgrade(storage));
        }
        true
    }

    #[inline]
    pub(super) fn enter_gate(&self) -> Option<MutexGuard<'_, ()>> {
        self.lineage().filter(|it| it.is_gated()).last().map(|account| lock(&account.gate))
    }

    /// The nearest ancestor with a limit or a reservation, under which reservations take turns.
    pub(super) fn nearest_gated_ancestor(&self) -> Option<&Self> {
        self.lineage().skip(1).find(|it| it.is_gated())
    }

    #[inline]
    fn is_gated(&self) -> bool {
        self.limit.is_some() || self.reservation.is_some()
    }

    /// How many accounts of this one's lineage `other` does not share.
    pub(super) fn height_apart_from<'a>(&'a self, other: &'a Self) -> usize {
        let depth = self.depth.min(other.depth);
        let level = |account: &'a Self| account.lineage().skip(account.depth - depth);
        let distinct = level(self).zip(level(other)).take_while(|(a, b)| !ptr::eq(*a, *b)).count();
        self.depth - depth + distinct
    }

    /// Adds to this account alone. Returns the part that its reservation does not cover.
    #[inline]
    pub(super) fn add(&self, bytes: u64) -> u64 {
        let held = self.reservation.as_ref().map(|it| lock(&it.held));
        let before = self.used.fetch_add(bytes, Relaxed);
        if before + bytes > self.peak() {
            self.peak.fetch_max(before + bytes, Relaxed);
        }
        let Some(held) = held else { return bytes };
        let covered = held.saturating_sub(before).min(bytes);
        self.budget.reserved.fetch_sub(covered, Relaxed);
        bytes - covered
    }

    /// Subtracts from this account alone. Returns the part that its reservation does not keep.
    #[inline]
    pub(super) fn subtract(&self, bytes: u64) -> u64 {
        let held = self.reservation.as_ref().map(|it| lock(&it.held));
        let after = self.used.fetch_sub(bytes, Relaxed) - bytes;
        let Some(held) = held else { return bytes };
        let kept = held.saturating_sub(after).min(bytes);
        self.budget.reserved.fetch_add(kept, Relaxed);
        bytes - kept
    }

    /// Subtracts bytes that live on elsewhere, and so cannot return to the reservation.
    pub(super) fn withdraw(&self, bytes: u64) {
        let held = self.reservation.as_ref().map(|it| lock(&it.held));
        let after = self.used.fetch_sub(bytes, Relaxed) - bytes;
        if let Some(mut held) = held {
            *held -= held.saturating_sub(after).min(bytes);
        }
    }

    /// Starts [`Self::peak`] again from what is in use.
    pub fn forget_peak(&self) {
        self.peak.store(self.used(), Relaxed);
    }
}

impl Drop for Account {
    /// Unlinks ancestors one by one, since dropping them recursively could overflow the stack.
    fn drop(&mut self) {
        self.end_reservation();
        let mut next = self.parent.take();
        while let Some(mut account) = next.and_then(Arc::into_inner) {
            account.end_reservation();
            next = account.parent.take();
        }
    }
}

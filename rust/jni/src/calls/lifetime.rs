//! Scopes and their reservations; closing and moving tensors.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use tensorscope_base::ErrorKind;
use tensorscope_core::memory::{SpillFolder, Terms};
use tensorscope_core::{Account, Dims};
use tensorscope_ownership::{Handle, SCOPES, Scope, TENSORS};

use crate::bridge::{INTERRUPTIBLE, OpName, ScopeHandle, ScopeRef, TensorHandle};
use crate::garbage;
use crate::runtime::Runtime;

bridge! {
    class LifetimeCalls;

    /// A negative limit, reservation or timeout is none. A reservation is yet to be granted.
    fn open_scope(
        _op: OpName, parent: ScopeHandle, name: Option<&str>, limit: i64, reservation: i64,
        spill: Option<&Path>, timeout_nanos: i64, is_interruptible: bool,
    ) -> i64 {
        let terms = Terms {
            name: name.unwrap_or("unnamed").into(),
            limit: limit.try_into().ok(),
            reservation: reservation.try_into().ok(),
            spill: spill.map(SpillFolder::open).transpose()?,
            timeout: timeout_nanos.try_into().ok().map(Duration::from_nanos),
        };
        let parent = (parent.0 != 0).then(|| SCOPES.pin(parent.0)).transpose()?;
        let account = Account::open(Runtime::get().budget, parent.as_ref().map(|it| &it.account), terms)?;
        if reservation >= 0 {
            account.check_reservation()?;
        }
        Ok((Scope::open(account)? | if is_interruptible { INTERRUPTIBLE } else { 0 }) as i64)
    }

    /// Fails if the scope's time is up, or if it is closed.
    fn nanos_left(_op: OpName, scope: ScopeHandle) -> i64 {
        let left = SCOPES.pin(scope.0)?.account.time_left()?;
        Ok(left.as_nanos().try_into().unwrap_or(i64::MAX))
    }

    /// What a waiting reservation would still lack if all those granted under its limit ended. It
    /// is negative if there would be room to spare.
    fn shortfall_beyond_reservations(handle: i64) -> i64 {
        let Some(waiter) = SCOPES.try_pin(handle as Handle) else { return Ok(i64::MIN) };
        let granted = SCOPES.iter().filter(|it| it.account.is_granted_beside(&waiter.account));
        let ending: u64 = granted.map(|it| it.account.cost()).sum();
        Ok(waiter.account.reservation_shortfall().min(i64::MAX as u64) as i64 - ending as i64)
    }

    /// Returns whether the scope's reservation was granted, and fails if it never can be. A first
    /// attempt may ask for a collection.
    fn try_reserve(_op: OpName, scope: ScopeHandle, is_first: bool) -> bool {
        let account = &SCOPES.pin(scope.0)?.account;
        if !is_first {
            return Ok(account.try_reserve());
        }
        account.reserve().map(|()| true).or_else(|error| match error.kind() {
            ErrorKind::OutOfMemory(it) if it.requested <= it.limit => Ok(false),
            _ => Err(error),
        })
    }

    /// The last attempt, or if others are ahead, only its refusal. `wait` completes the message.
    fn reserve(_op: OpName, scope: ScopeHandle, is_next: bool, wait: &str) -> () {
        let account = &SCOPES.pin(scope.0)?.account;
        let outcome = if is_next { account.reserve() } else { Err(account.reservation_passed_over()) };
        outcome.map_err(|error| match error.into_kind() {
            ErrorKind::OutOfMemory(mut refusal) => {
                refusal.purpose += wait;
                ErrorKind::OutOfMemory(refusal).into()
            }
            other => other.into(),
        })
    }

    /// Frees a scope's tensors, and returns its peak.
    fn close_scope(handle: i64) -> i64 {
        let Some(scope) = SCOPES.try_pin(handle as Handle) else { return Ok(0) };
        Scope::close(&scope);
        SCOPES.close(handle as Handle);
        Ok(scope.account.peak() as i64)
    }

    /// Zero for a closed scope.
    fn scope_bytes(handle: i64, peak: bool) -> i64 {
        let figure = if peak { Account::peak } else { Account::used };
        Ok(SCOPES.try_pin(handle as Handle).map_or(0, |scope| figure(&scope.account) as i64))
    }

    fn close_tensor(handle: i64) -> () {
        TENSORS.close(handle as Handle);
        Ok(())
    }

    /// What a scope costs its parent. Zero if it is closed.
    fn scope_cost(handle: i64) -> i64 {
        Ok(SCOPES.try_pin(handle as Handle).map_or(0, |scope| scope.account.cost() as i64))
    }

    /// The bytes of a tensor's storage. Zero if the tensor is closed.
    fn storage_bytes(handle: i64) -> i64 {
        Ok(TENSORS.try_pin(handle as Handle).map_or(0, |owned| owned.tensor.storage().charged_bytes() as i64))
    }

    /// Closes an unscoped tensor that has become unreachable, and returns its storage's bytes.
    fn reap_tensor(handle: i64) -> i64 {
        let Some(owned) = TENSORS.try_pin(handle as Handle) else { return Ok(0) };
        let storage = owned.tensor.storage();
        // A view of storage that lives on frees nothing to speak of.
        let (bytes, is_last) = (storage.charged_bytes(), Arc::strong_count(storage) == 1);
        owned.close();
        drop(owned);
        garbage::count_reaped(if is_last { bytes } else { 0 });
        Ok(bytes as i64)
    }

    /// Closes a scope that has become unreachable.
    fn reap_scope(handle: i64) -> () {
        let Some(scope) = SCOPES.try_pin(handle as Handle) else { return Ok(()) };
        let before = scope.account.cost();
        close_scope(handle)?;
        // What is left is its children's, which count when their turn comes.
        garbage::count_reaped(before.saturating_sub(scope.account.cost()));
        Ok(())
    }

    /// The bytes that the two functions above have freed so far.
    fn reaped_bytes() -> i64 {
        Ok(garbage::reaped() as i64)
    }

    fn is_open(handle: i64) -> bool {
        Ok(TENSORS.try_pin(handle as Handle).is_some())
    }

    fn move_tensor(_op: OpName, x: TensorHandle, target: ScopeHandle) -> () {
        tensorscope_ownership::move_tensor(x.0, ScopeRef::new(target.0)?.get())
    }

    /// Null if the tensor is closed.
    fn shape_of(handle: i64) -> Option<Dims> {
        Ok(TENSORS.try_pin(handle as Handle).map(|owned| owned.tensor.shape().into()))
    }
}

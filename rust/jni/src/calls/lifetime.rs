//! Scopes and their reservations; closing and moving tensors.

use std::path::Path;
use std::sync::atomic::Ordering::Relaxed;

use tensorscope_base::ErrorKind;
use tensorscope_core::memory::{SpillFolder, Terms};
use tensorscope_core::{Account, Dims};
use tensorscope_ownership::{Handle, SCOPES, Scope, TENSORS};

use crate::bridge::{OpName, ScopeHandle, ScopeRef, TensorHandle};
use crate::garbage;
use crate::runtime::Runtime;

bridge! {
    class LifetimeCalls;

    /// A negative limit or reservation is none. A reservation is yet to be granted.
    fn open_scope(
        _op: OpName, parent: ScopeHandle, name: Option<&str>, limit: i64, reservation: i64,
        spill: Option<&Path>,
    ) -> i64 {
        let terms = Terms {
            name: name.unwrap_or("unnamed").into(),
            limit: limit.try_into().ok(),
            reservation: reservation.try_into().ok(),
            spill: spill.map(SpillFolder::open).transpose()?,
        };
        let parent = (parent.0 != 0).then(|| SCOPES.pin(parent.0)).transpose()?;
        let account = Account::open(Runtime::get().budget, parent.as_ref().map(|it| &it.account), terms)?;
        if reservation >= 0 {
            account.check_reservation()?;
        }
        Ok(Scope::open(account)? as i64)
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

    /// Closes an unscoped tensor that has become unreachable, and returns its storage's bytes.
    fn reap_tensor(handle: i64) -> i64 {
        let bytes = TENSORS.try_pin(handle as Handle).map_or(0, |owned| owned.tensor.storage().charged_bytes());
        TENSORS.close(handle as Handle);
        garbage::REAPED.fetch_add(bytes, Relaxed);
        Ok(bytes as i64)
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

//! Which scope owns which tensor. Java refers to both by handle.
//!
//! Locks are taken in this order: a tensor's membership, a scope's members, then those of the
//! budget.

mod slab;
mod table;

use std::any::Any;
use std::sync::Arc;
use std::{mem, ptr};

use once_cell::race::OnceBox;
use tensorscope_base::{ErrorKind, Result};
use tensorscope_core::memory::lock;
use tensorscope_core::sync::{Latch, Mutex};
use tensorscope_core::{Account, Charge, Storage, Tensor};

use slab::Slab;
pub use table::{HANDLE_BITS, Handle, HandleTable, Pinned, Vacancy};

/// The user's tensors.
#[cfg(not(shuttle))]
pub static TENSORS: HandleTable<Owned> = HandleTable::new();
#[cfg(shuttle)]
shuttle::lazy_static! {
    /// Made anew for each schedule that the model checker tries.
    pub static ref TENSORS: HandleTable<Owned> = HandleTable::new();
}
/// The user's scopes.
pub static SCOPES: HandleTable<Arc<Scope>> = HandleTable::new();

/// Set in a scope's handle, so that Java cannot mistake a stale one for a tensor's.
const SCOPE_TAG: Handle = 1 << 63;

/// A set of tensors that close together. The tree of scopes is Java's, which closes children first.
pub struct Scope {
    /// Pays for its tensors.
    pub account: Arc<Account>,
    /// The handles of its tensors, or `None` once it is closed.
    members: Latch<Option<Slab>>,
    /// The model, tokenizer or stream that the scope was made to hold. A call shares it, and so may
    /// outlast the scope.
    pub attachment: Mutex<Option<Arc<dyn Any + Send + Sync>>>,
}

/// One of the user's tensors.
pub struct Owned {
    /// The value.
    pub tensor: Tensor,
    /// The line that made it, under `tensorscope.debug`.
    pub origin: OnceBox<String>,
    membership: Latch<Membership>,
}

/// A tensor's place in its scope.
struct Membership {
    scope: Arc<Scope>,
    key: Option<usize>,
    /// Absent if the storage's charge covers it.
    bookkeeping: Option<Charge>,
}

impl Scope {
    /// A scope with no handle.
    pub fn new(account: Arc<Account>) -> Arc<Self> {
        Arc::new(Self {
            account,
            members: Latch::new(Some(Slab::new())),
            attachment: Mutex::new(None),
        })
    }

    /// Makes a scope that Java can refer to.
    pub fn open(account: Arc<Account>) -> Result<Handle> {
        Ok(SCOPES.insert(Self::new(account))? | SCOPE_TAG)
    }

    /// Makes `tensor` the user's, owned by this scope.
    #[inline]
    pub fn adopt(self: &Arc<Self>, mut tensor: Tensor) -> Result<Handle> {
        self.account.budget().fault_point(Storage::TENSOR_OVERHEAD)?;
        let (vacancy, place) = TENSORS.vacancy()?;
        // From here, dropping `owned` undoes whatever has been done.
        let prepaid = tensor.claim(&self.account);
        let membership =
            Latch::new(Membership { scope: self.clone(), key: None, bookkeeping: None });
        let mut owned = Box::write(place, Owned { tensor, origin: OnceBox::new(), membership });
        let Owned { tensor, membership, .. } = &mut *owned;
        let due = tensor.layout_overhead() + if prepaid { 0 } else { Storage::TENSOR_OVERHEAD };
        let membership = membership.get_mut();
        if due > 0 {
            let charge = self.account.charge(due);
            membership.bookkeeping =
                Some(charge.map_err(|it| it.allocating(format!("a view of {tensor}")))?);
        }
        let mut members = self.members.lock();
        let members = members.as_mut().ok_or_else(|| self.account.closed_error())?;
        membership.key = Some(members.insert(vacancy.handle())?);
        Ok(vacancy.fill(owned))
    }

    /// Closes the scope's tensors. One that an op is using is freed when that op ends.
    pub fn close(&self) {
        let Some(members) = self.members.lock().take() else { return };
        for owned in members.iter().filter_map(|handle| TENSORS.try_pin(handle)) {
            // It may have moved since the members were taken.
            let membership = owned.membership.lock();
            if ptr::eq(&*membership.scope, self) {
                owned.close();
            }
        }
        drop(lock(&self.attachment).take());
        self.account.close();
    }

    /// The handles of the scope's tensors, give or take those that come and go meanwhile.
    pub fn tensors(&self) -> impl Iterator<Item = Handle> {
        // The lock is not held between items, since unpinning one may free it and so leave.
        (0..).map_while(|key| self.members.lock().as_ref()?.get(key)).flatten()
    }

    #[inline]
    fn leave(&self, key: Option<usize>) {
        if let Some(key) = key
            && let Some(members) = &mut *self.members.lock()
        {
            members.remove(key);
        }
    }
}

/// Gives a tensor to another scope, or fails and changes nothing.
pub fn move_tensor(handle: Handle, target: &Arc<Scope>) -> Result<()> {
    let owned = TENSORS.pin(handle)?;
    let mut membership = owned.membership.lock();
    if !owned.is_open() {
        return Err(ErrorKind::StaleHandle(handle).into());
    }
    if Arc::ptr_eq(&membership.scope, target) {
        return Ok(());
    }
    let key = match &mut *target.members.lock() {
        Some(members) => Some(members.insert(handle)?),
        None => return Err(target.account.closed_error()),
    };
    if let Err(error) = membership.move_charges(&owned.tensor, &target.account) {
        target.leave(key);
        return Err(error.allocating(&owned.tensor));
    }
    let former = mem::replace(&mut membership.scope, target.clone());
    former.leave(mem::replace(&mut membership.key, key));
    Ok(())
}

impl Membership {
    fn move_charges(&mut self, tensor: &Tensor, new_payer: &Arc<Account>) -> Result<()> {
        let former = &self.scope.account;
        self.bookkeeping.iter_mut().try_for_each(|charge| charge.move_to(new_payer))?;
        tensor.storage().move_claim(former, new_payer).inspect_err(|_| {
            self.bookkeeping.iter_mut().for_each(|charge| charge.force_to(former));
        })
    }
}

impl Drop for Owned {
    #[inline]
    fn drop(&mut self) {
        let membership = self.membership.get_mut();
        membership.scope.leave(membership.key);
        // Storage that ends with this tensor has no more use for its claims.
        if Arc::strong_count(self.tensor.storage()) > 1 {
            self.tensor.storage().release(&membership.scope.account);
        }
    }
}

/// Frees all that a collected class loader left open.
pub fn close_everything() {
    TENSORS.iter().for_each(|tensor| tensor.close());
    SCOPES.iter().for_each(|scope| scope.close());
}

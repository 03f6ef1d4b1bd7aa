//! The bytes that a tensor and its views share, and who pays for them.

use std::any::Any;
use std::ptr::{self, NonNull};
use std::sync::Arc;
use std::sync::atomic::{self, Ordering::Acquire, Ordering::Relaxed};

use tensorscope_base::Result;

use crate::memory::{Buffer, InitialContents, footprint};
use crate::sync::Latch;
use crate::{Account, Budget, Charge, Context, ReadOnly};

/// Memory that is not the budget's: a mapped file, or a caller's buffer.
pub struct Foreign {
    start: NonNull<u8>,
    len: usize,
    writable: bool,
    is_file: bool,
    _owner: Box<dyn Any + Send + Sync>,
}

// SAFETY: the pointer is only a view of what the owner, which is `Send` and `Sync`, keeps alive.
unsafe impl Send for Foreign {}
// SAFETY: a shared `Foreign` gives out only that address and its length, and never changes.
unsafe impl Sync for Foreign {}

impl Foreign {
    /// A range of a mapped file, which is reported apart from charged memory.
    ///
    /// # Safety
    /// While `owner` lives, `len` bytes from `start` must be readable, and writable if so declared.
    pub unsafe fn file(
        start: NonNull<u8>,
        len: usize,
        writable: bool,
        owner: impl Any + Send + Sync,
    ) -> Self {
        Self { start, len, writable, is_file: true, _owner: Box::new(owner) }
    }

    /// Memory that someone else has allocated and accounts for.
    ///
    /// # Safety
    /// As for [`Self::file`].
    pub unsafe fn buffer(
        start: NonNull<u8>,
        len: usize,
        writable: bool,
        owner: impl Any + Send + Sync,
    ) -> Self {
        Self { start, len, writable, is_file: false, _owner: Box::new(owner) }
    }

    pub(crate) fn read_only(&self) -> Option<ReadOnly> {
        (!self.writable).then_some(if self.is_file { ReadOnly::Mapped } else { ReadOnly::Foreign })
    }
}

enum Memory {
    Own(Buffer),
    Foreign(Foreign, &'static Budget),
}

/// A run of bytes that lives as long as any tensor over it.
pub struct Storage {
    // Declared first, so that the memory is freed before its charge ends.
    memory: Memory,
    len: usize,
    claims: Latch<Claims>,
}

/// The charge, and how many of the user's tensors each account has over this storage.
struct Claims {
    charge: Charge,
    /// The payer's count.
    payer_count: usize,
    /// Other accounts' counts, none of them zero.
    other_counts: Vec<(Arc<Account>, usize)>,
    /// Whether the payer will call [`Storage::pass_on_charge`] when it closes.
    lent: bool,
    /// Whether the charge came to its payer with a moved tensor, and so leaves with it too.
    was_moved: bool,
    /// Whether the first tensor's bookkeeping, which the charge includes, is still unspent.
    prepaid: bool,
}

impl Storage {
    /// What each of the user's tensors pays for its handle and layout.
    pub const TENSOR_OVERHEAD: u64 = 256;
    /// What a storage pays beyond its bytes: for itself, and for its first tensor.
    pub const OVERHEAD: u64 = 256 + Self::TENSOR_OVERHEAD;

    /// What a new tensor of `len` bytes is charged.
    pub fn charge_for(len: usize) -> u64 {
        (footprint(len) as u64).saturating_add(Self::OVERHEAD)
    }

    /// Whether the bytes are a mapped file's or a caller's.
    pub fn is_foreign(&self) -> bool {
        matches!(self.memory, Memory::Foreign(..))
    }

    /// The short way to [`Self::allocate`], if it applies.
    #[inline(always)]
    pub(crate) fn allocate_tiny(
        ctx: &Context,
        len: usize,
        contents: InitialContents,
    ) -> Option<Arc<Self>> {
        let (charge, buffer) = Buffer::tiny(ctx, len, Self::OVERHEAD, contents)?;
        Some(Self::new(Memory::Own(buffer), len, charge))
    }

    #[inline(never)]
    pub(crate) fn allocate(
        ctx: &Context,
        len: usize,
        contents: InitialContents,
    ) -> Result<Arc<Self>> {
        let (charge, buffer) = Buffer::new(ctx, len, Self::OVERHEAD, contents)?;
        Ok(Self::new(Memory::Own(buffer), len, charge))
    }

    pub(crate) fn adopt(ctx: &Context, foreign: Foreign) -> Result<Arc<Self>> {
        let (charge, budget, len) =
            (ctx.charge(Self::OVERHEAD)?, ctx.account().budget(), foreign.len);
        if foreign.is_file {
            ctx.account().admit_mapping(&budget.mapped, len as u64)?;
        }
        Ok(Self::new(Memory::Foreign(foreign, budget), len, charge))
    }

    #[inline(always)]
    fn new(memory: Memory, len: usize, charge: Charge) -> Arc<Self> {
        let claims = Claims {
            charge,
            payer_count: 0,
            other_counts: Vec::new(),
            lent: false,
            was_moved: false,
            prepaid: true,
        };
        // Allocated first, so that the fields are written in place and not copied from the stack.
        let storage = Arc::<Self>::new_uninit();
        // SAFETY: the allocation is new, so nothing else refers to it.
        unsafe {
            let place = Arc::as_ptr(&storage).cast::<Self>().cast_mut();
            place.write(Self { memory, len, claims: Latch::new(claims) });
            storage.assume_init()
        }
    }

    #[inline]
    pub(crate) fn start(&self) -> *mut u8 {
        match &self.memory {
            Memory::Own(buffer) => buffer.start().as_ptr(),
            Memory::Foreign(foreign, _) => foreign.start.as_ptr(),
        }
    }

    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.len
    }

    #[inline]
    pub(crate) fn prepare_write(&self, ctx: &Context) -> Result<()> {
        match &self.memory {
            Memory::Own(buffer) => buffer.touch(ctx),
            Memory::Foreign(..) => Ok(()),
        }
    }

    /// The bytes that are paid for this storage.
    pub fn charged_bytes(&self) -> u64 {
        self.claims.lock().charge.bytes()
    }

    /// The bytes that `account` pays for this storage.
    pub fn bytes_paid_by(&self, account: &Account) -> u64 {
        let claims = self.claims.lock();
        if claims.is_payer(account) { claims.charge.bytes() } else { 0 }
    }

    /// Whether its charge has moved to another account with a tensor.
    pub fn was_moved(&self) -> bool {
        self.claims.lock().was_moved
    }

    /// As [`Self::claim`], but with no lock if nothing else refers to the storage.
    #[inline]
    pub(crate) fn claim_own(this: &mut Arc<Self>, account: &Arc<Account>) -> bool {
        // An account keeps its weak reference for as long as it has upgraded it, so in this order
        // the two counts cannot both miss one.
        if acquired(Arc::strong_count(this)) == 1 && acquired(Arc::weak_count(this)) == 0 {
            // SAFETY: this is the only reference, and it is borrowed exclusively.
            let claims = unsafe { &mut (*Arc::as_ptr(this).cast_mut()).claims };
            let claims = claims.get_mut();
            if claims.is_payer(account) {
                claims.payer_count += 1;
                return std::mem::take(&mut claims.prepaid);
            }
        }
        this.claim(account)
    }

    /// Records a tensor of `account`. Returns whether its bookkeeping is paid for already.
    #[inline]
    pub fn claim(self: &Arc<Self>, account: &Arc<Account>) -> bool {
        let mut claims = self.claims.lock();
        claims.add(account, 1);
        self.settle(&mut claims);
        claims.is_payer(account) && std::mem::take(&mut claims.prepaid)
    }

    /// Undoes a [`Self::claim`].
    #[inline]
    pub fn release(self: &Arc<Self>, account: &Account) {
        let mut claims = self.claims.lock();
        claims.remove(account, 1);
        // Otherwise moving a view out and closing it would take a tensor off its scope's limit.
        if claims.was_moved && claims.payer_count == 0 && claims.pass_on() {
            self.settle(&mut claims);
        }
    }

    /// Moves a claim, and the charge with it if `from` pays. On failure nothing changes.
    pub fn move_claim(self: &Arc<Self>, from: &Account, to: &Arc<Account>) -> Result<()> {
        let mut claims = self.claims.lock();
        if claims.is_payer(from) {
            claims.change_payer(to, Charge::move_to)?;
            claims.was_moved = true;
        }
        claims.remove(from, 1);
        claims.add(to, 1);
        self.settle(&mut claims);
        Ok(())
    }

    /// Passes the charge on, if it is still the closed account's.
    pub(crate) fn pass_on_charge(self: &Arc<Self>, closed: &Account) {
        let mut claims = self.claims.lock();
        if claims.is_payer(closed) {
            claims.lent = false;
            self.settle(&mut claims);
        }
    }

    /// Restores the invariant: storage that other accounts use has an open payer that knows it.
    #[inline]
    fn settle(self: &Arc<Self>, claims: &mut Claims) {
        while !claims.other_counts.is_empty() && !claims.lent {
            claims.lent = claims.charge.account().lend(self);
            if !claims.lent && !claims.pass_on() {
                return;
            }
        }
    }
}

/// Orders what follows after the read of a reference count.
#[inline]
fn acquired(count: usize) -> usize {
    atomic::fence(Acquire);
    count
}

impl Claims {
    #[inline]
    fn is_payer(&self, account: &Account) -> bool {
        ptr::eq(&**self.charge.account(), account)
    }

    fn position(&self, account: &Account) -> Option<usize> {
        self.other_counts.iter().rposition(|(other, _)| ptr::eq(&**other, account))
    }

    #[inline]
    fn add(&mut self, account: &Arc<Account>, count: usize) {
        if self.is_payer(account) {
            self.payer_count += count;
        } else if let Some(index) = self.position(account) {
            self.other_counts[index].1 += count;
        } else if count > 0 {
            self.other_counts.push((account.clone(), count));
        }
    }

    #[inline]
    fn remove(&mut self, account: &Account, count: usize) {
        if self.is_payer(account) {
            self.payer_count -= count;
        } else if let Some(index) = self.position(account) {
            self.other_counts[index].1 -= count;
            if self.other_counts[index].1 == 0 {
                self.other_counts.swap_remove(index);
            }
        }
    }

    /// Makes another open account that has a tensor pay, even over its limit, if there is one.
    fn pass_on(&mut self) -> bool {
        let mut others = self.other_counts.iter().map(|(account, _)| account);
        let Some(new_payer) = others.find(|account| !account.is_closed()).cloned() else {
            return false;
        };
        let force = |charge: &mut Charge, new_payer: &Arc<Account>| {
            charge.force_to(new_payer);
            Ok(())
        };
        self.change_payer(&new_payer, force).is_ok()
    }

    fn change_payer(
        &mut self,
        new_payer: &Arc<Account>,
        transfer: fn(&mut Charge, &Arc<Account>) -> Result<()>,
    ) -> Result<()> {
        let (former, former_count) = (self.charge.account().clone(), self.payer_count);
        transfer(&mut self.charge, new_payer)?;
        self.payer_count =
            self.position(new_payer).map_or(0, |index| self.other_counts.swap_remove(index).1);
        self.add(&former, former_count);
        self.lent = false;
        Ok(())
    }
}

impl Drop for Storage {
    #[inline]
    fn drop(&mut self) {
        if let Memory::Foreign(Foreign { is_file: true, len, .. }, budget) = &self.memory {
            budget.mapped.fetch_sub(*len as u64, Relaxed);
        }
    }
}

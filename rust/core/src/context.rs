//! What every op is given: who pays, who helps, and which instructions to use.

use std::sync::Arc;

use bytemuck::Pod;
use tensorscope_base::{
    DType, Element, ErrorKind, Isa, Progress, Result, Scalar, Stoppable, ensure, with_element,
};

use crate::memory::InitialContents;
use crate::{Account, Charge, Pool, Scratch, Tensor};

/// The surroundings of one call. All memory whose size depends on the input comes from here.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    account: &'a Arc<Account>,
    pool: &'a Pool,
    isa: Isa,
    can_stop: bool,
    /// Whether the targets of in-place ops are dropped if the op fails.
    writes_temporaries: bool,
    is_interrupted: Option<&'a (dyn Fn() -> bool + Sync)>,
}

impl Stoppable for Context<'_> {
    fn check_stop(&self) -> Result<()> {
        Context::check_stop(self)
    }
}

impl<'a> Context<'a> {
    /// A context that charges `account`.
    #[inline]
    pub fn new(account: &'a Arc<Account>, pool: &'a Pool, isa: Isa) -> Self {
        Self { account, pool, isa, can_stop: true, writes_temporaries: false, is_interrupted: None }
    }

    /// This context, for a call that also stops once `is_interrupted` says so, on any thread.
    #[inline]
    pub fn interruptible(self, is_interrupted: &'a (dyn Fn() -> bool + Sync)) -> Self {
        Self { is_interrupted: Some(is_interrupted), ..self }
    }

    /// This context, for work that must finish once it has begun.
    #[inline]
    pub fn unstoppable(self) -> Self {
        Self { can_stop: false, ..self }
    }

    /// This context, for an op that writes in place only to tensors that no user has seen. Those
    /// writes may then stop halfway.
    #[inline]
    pub fn for_temporaries(self) -> Self {
        Self { writes_temporaries: true, ..self }
    }

    /// The last chance to stop before writing in place. Gives the context for the writes, which is
    /// [unstoppable](Self::unstoppable) unless this one is [for
    /// temporaries](Self::for_temporaries).
    #[inline]
    pub fn begin_writes(self) -> Result<Self> {
        self.check_stop()?;
        Ok(if self.writes_temporaries { self } else { self.unstoppable() })
    }

    /// What a loop that can be long counts its work with, so that it stops in time.
    #[inline(always)]
    pub fn progress(&self) -> Progress<'_> {
        Progress::new(self)
    }

    /// Fails if the op is to stop. Long work asks at least every few milliseconds, on any thread.
    #[inline]
    pub fn check_stop(&self) -> Result<()> {
        if !self.can_stop {
            return Ok(());
        }
        self.account.check_running()?;
        match self.is_interrupted.is_some_and(|is_interrupted| is_interrupted()) {
            true => Err(ErrorKind::Interrupted.into()),
            false => Ok(()),
        }
    }

    /// The account of the caller's scope.
    #[inline]
    pub fn account(&self) -> &'a Arc<Account> {
        self.account
    }

    /// The worker threads.
    #[inline]
    pub fn pool(&self) -> &'a Pool {
        self.pool
    }

    /// The instruction set for kernels.
    #[inline]
    pub fn isa(&self) -> Isa {
        self.isa
    }

    /// A row-major tensor that holds leftovers. The caller must write every element, through
    /// [`Tensor::fresh`], before it returns the tensor.
    #[inline]
    pub fn uninit(&self, dtype: DType, shape: &[usize]) -> Result<Tensor> {
        Tensor::allocate(self, dtype, shape, InitialContents::Stale)
    }

    /// [`Self::uninit`] in the shape of `model`, and quicker if that is contiguous.
    #[inline(always)]
    pub fn uninit_like(&self, dtype: DType, model: &Tensor) -> Result<Tensor> {
        match Tensor::tiny_like(self, dtype, model) {
            Some(tensor) => Ok(tensor),
            None => self.uninit(dtype, model.shape()),
        }
    }

    /// A row-major tensor of zeros. A large one takes no pages until [`Tensor::write_ptr`].
    pub fn zeros(&self, dtype: DType, shape: &[usize]) -> Result<Tensor> {
        Tensor::allocate(self, dtype, shape, InitialContents::Zero)
    }

    /// A row-major copy of `values`.
    pub fn tensor<T: Element>(&self, values: &[T], shape: &[usize]) -> Result<Tensor> {
        let mut tensor = self.uninit(T::DTYPE, shape)?;
        ensure!(tensor.size() == values.len(), "{} values do not fill {tensor}", values.len());
        tensor.fresh().copy_from_slice(values);
        Ok(tensor)
    }

    /// A rank-0 tensor, converted as by `astype`.
    pub fn scalar(&self, value: Scalar, dtype: DType) -> Result<Tensor> {
        let mut tensor = self.uninit(dtype, &[])?;
        with_element!(dtype, T => tensor.fresh()[0] = T::from_scalar(value));
        Ok(tensor)
    }

    /// Working memory for `len` elements, which hold leftovers. Compute `len` with saturating
    /// arithmetic: an absurd size is refused like any other.
    pub fn scratch<T: Pod>(&self, len: usize) -> Result<Scratch<T>> {
        Scratch::new(self, len, InitialContents::Stale)
    }

    /// Working memory for `len` zeros.
    pub fn zeroed_scratch<T: Pod>(&self, len: usize) -> Result<Scratch<T>> {
        Scratch::new(self, len, InitialContents::Zero)
    }

    /// Pays for memory that is allocated elsewhere: by `try_reserve`, or by a dependency.
    pub fn charge(&self, bytes: u64) -> Result<Charge> {
        self.account.charge_heap(bytes)
    }
}

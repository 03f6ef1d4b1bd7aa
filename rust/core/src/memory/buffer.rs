//! Blocks that have been paid for.

use std::marker::PhantomData;
use std::mem::ManuallyDrop;
use std::ops::{Deref, DerefMut};
use std::ptr::NonNull;
use std::slice;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use bytemuck::Pod;
use tensorscope_base::{Error, ErrorKind, Result};

use super::block::{Block, LARGE, footprint};
use super::spill::fits_with_headroom;
use super::{Budget, Charge, SpillFolder};
use crate::Context;

/// What one task touches or clears: a huge page.
const CHUNK: usize = 2 << 20;

/// From this size, a buffer is worth a file of its own when it spills, and its zeros are worth
/// leaving untouched.
const BULKY: usize = 256 << 10;

/// Up to this size, allocating is a large part of an op, so it has a short way.
const TINY: usize = 16 << 10;

/// What a new buffer holds.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum InitialContents {
    /// Leftovers, which the caller overwrites before anyone can see them.
    Stale,
    /// Zeros, in pages that may not be resident until [`Buffer::touch`].
    Zero,
}

/// A block in use. It must be dropped before the charge that came with it.
pub(crate) struct Buffer {
    block: ManuallyDrop<Block>,
    budget: &'static Budget,
    /// The bytes at its end that the live check has to allow for becoming resident.
    untouched: AtomicUsize,
}

impl Buffer {
    /// Allocates `len` bytes, and charges them with `overhead` more.
    pub fn new(
        ctx: &Context,
        len: usize,
        overhead: u64,
        contents: InitialContents,
    ) -> Result<(Charge, Self)> {
        match ctx.account().spill_folder() {
            Some(folder) if len >= BULKY => Self::or_spilled(ctx, folder, len, overhead, contents),
            _ => Self::in_memory(ctx, len, overhead, contents),
        }
    }

    /// The short way to [`Self::new`], which gives up if anything is out of the ordinary.
    #[inline(always)]
    pub fn tiny(
        ctx: &Context,
        len: usize,
        overhead: u64,
        contents: InitialContents,
    ) -> Option<(Charge, Self)> {
        if len > TINY || contents != InitialContents::Stale {
            return None;
        }
        let charge = ctx.account().charge_at_once(footprint(len) as u64 + overhead)?;
        let (block, budget) =
            (ManuallyDrop::new(Block::small(footprint(len))?), ctx.account().budget());
        Some((charge, Self { block, budget, untouched: AtomicUsize::new(0) }))
    }

    fn in_memory(
        ctx: &Context,
        len: usize,
        overhead: u64,
        contents: InitialContents,
    ) -> Result<(Charge, Self)> {
        let (budget, capacity) = (ctx.account().budget(), footprint(len));
        let bytes = (capacity as u64).saturating_add(overhead);
        let (charge, (block, is_fresh)) = ctx
            .account()
            .charge_with(bytes, |owed| budget.take_block(owed, capacity))
            .map_err(|error| as_requested(error, len))?;
        let untouched = AtomicUsize::new(if is_fresh { capacity } else { 0 });
        let buffer = Self { block: ManuallyDrop::new(block), budget, untouched };
        match contents {
            InitialContents::Stale => buffer.touch(ctx)?,
            InitialContents::Zero if is_fresh && len >= BULKY => {}
            InitialContents::Zero if is_fresh => buffer.touch(ctx)?,
            InitialContents::Zero => {
                // SAFETY: the block is at least this long, and nobody else has it yet.
                let bytes = unsafe { slice::from_raw_parts_mut(buffer.start().as_ptr(), len) };
                ctx.for_each_chunk(bytes, CHUNK, |_, chunk| chunk.fill(0))?;
            }
        }
        Ok((charge, buffer))
    }

    /// Takes memory if there is room, and otherwise a file, for which only `overhead` is charged.
    fn or_spilled(
        ctx: &Context,
        folder: &SpillFolder,
        len: usize,
        overhead: u64,
        contents: InitialContents,
    ) -> Result<(Charge, Self)> {
        let (account, budget) = (ctx.account(), ctx.account().budget());
        if fits_with_headroom(account, len as u64) {
            match Self::in_memory(ctx, len, overhead, contents) {
                Err(error) if matches!(error.kind(), ErrorKind::OutOfMemory(_)) => {}
                outcome => return outcome,
            }
        }
        let charge = account.charge(overhead)?;
        let block = folder.block(len)?;
        account.admit_mapping(&budget.spilled, len as u64)?;
        let block = ManuallyDrop::new(block);
        let buffer = Self { block, budget, untouched: AtomicUsize::new(0) };
        budget.host.spilled(account.name(), folder.path(), len as u64);
        Ok((charge, buffer))
    }

    #[inline]
    pub fn start(&self) -> NonNull<u8> {
        self.block.start()
    }

    /// Makes every page resident before a first write. The live check can then take the system's
    /// own figures, where a partly written buffer would be counted twice or not at all.
    #[inline]
    pub fn touch(&self, ctx: &Context) -> Result<()> {
        match self.untouched.load(Relaxed) {
            0 => Ok(()),
            left => ctx.run(left.div_ceil(CHUNK), |_| self.touch_chunk(left)),
        }
    }

    fn touch_chunk(&self, requested: usize) -> Result<()> {
        let len = self.block.len();
        self.budget.admit_touch(CHUNK.min(len) as u64, requested as u64)?;
        let claim = |left: usize| (left > 0).then(|| left.saturating_sub(CHUNK));
        if let Ok(left) = self.untouched.fetch_update(Relaxed, Relaxed, claim) {
            let (start, count) = (len - left, left.min(CHUNK));
            self.block.touch(start..start + count);
            self.budget.untouched.fetch_sub(count as u64, Relaxed);
        }
        Ok(())
    }
}

/// Reports the size that the user can work out, unless only padding and overhead were too much.
#[cold]
fn as_requested(error: Error, len: usize) -> Error {
    let mut kind = error.into_kind();
    if let ErrorKind::OutOfMemory(refusal) = &mut kind
        && refusal.used.saturating_add(len as u64) > refusal.limit
    {
        refusal.requested = len as u64;
    }
    kind.into()
}

impl Drop for Buffer {
    #[inline]
    fn drop(&mut self) {
        // SAFETY: the field is not used again.
        let block = unsafe { ManuallyDrop::take(&mut self.block) };
        if block.is_spilled() {
            self.budget.spilled.fetch_sub(block.len() as u64, Relaxed);
        } else if block.len() >= LARGE {
            self.budget.recycle(block, *self.untouched.get_mut());
        }
    }
}

/// Charged, 64-byte aligned working memory. It dereferences to a slice.
pub struct Scratch<T> {
    buffer: Buffer,
    _charge: Charge,
    len: usize,
    element: PhantomData<T>,
}

impl<T: Pod> Scratch<T> {
    pub(crate) fn new(ctx: &Context, len: usize, contents: InitialContents) -> Result<Self> {
        const { assert!(align_of::<T>() <= 64) };
        let (_charge, buffer) = Buffer::new(ctx, len.saturating_mul(size_of::<T>()), 0, contents)?;
        let scratch = Self { buffer, _charge, len, element: PhantomData };
        scratch.buffer.touch(ctx).map(|()| scratch)
    }
}

impl<T: Pod> Deref for Scratch<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        // SAFETY: the buffer is aligned and holds `len` elements, for which any bits are valid.
        unsafe { slice::from_raw_parts(self.buffer.start().cast().as_ptr(), self.len) }
    }
}

impl<T: Pod> DerefMut for Scratch<T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: as for `deref`, and the buffer has no other owner.
        unsafe { slice::from_raw_parts_mut(self.buffer.start().cast().as_ptr(), self.len) }
    }
}

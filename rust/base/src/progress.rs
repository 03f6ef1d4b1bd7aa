//! How a long loop finds out that its op is to stop.

use std::cell::Cell;
use std::ops::Range;

use crate::Result;

/// An op that may be told to stop.
pub trait Stoppable {
    /// Fails if it has been.
    fn check_stop(&self) -> Result<()>;
}

/// Counts the work of one task, and checks for a stop after each [`Self::STEP`] of it.
///
/// A unit of work is one simple pass over one element: from a fraction of a nanosecond to a miss
/// of the caches. Checks are thus some milliseconds apart at most, and a short loop makes none.
pub struct Progress<'a> {
    op: Option<&'a dyn Stoppable>,
    until_check: Cell<usize>,
}

impl<'a> Progress<'a> {
    /// The work between two checks.
    pub const STEP: usize = 1 << 16;

    /// The progress of a task of `op`.
    #[inline(always)]
    pub fn new(op: &'a dyn Stoppable) -> Self {
        Self { op: Some(op), until_check: Cell::new(Self::STEP) }
    }

    /// The progress of work that never stops.
    pub fn unstoppable() -> Self {
        Self { op: None, until_check: Cell::new(Self::STEP) }
    }

    /// Counts some work. Fails if a check is due and the op is to stop.
    #[inline(always)]
    pub fn advance(&self, work: usize) -> Result<()> {
        let Some(left) = self.until_check.get().checked_sub(work) else { return self.check() };
        self.until_check.set(left);
        Ok(())
    }

    /// Counts the multiplications of a product's kernel, which does many in the time of one pass.
    #[inline(always)]
    pub fn multiplied(&self, multiplications: usize) -> Result<()> {
        self.advance(multiplications.div_ceil(16))
    }

    /// Cuts a pass over `0..len` into steps, and counts each as it is taken.
    #[inline(always)]
    pub fn steps(&self, len: usize) -> impl Iterator<Item = Result<Range<usize>>> {
        ProgressSteps { progress: self, rest: 0..len }
    }

    #[cold]
    #[inline(never)]
    fn check(&self) -> Result<()> {
        self.until_check.set(Self::STEP);
        self.op.map_or(Ok(()), Stoppable::check_stop)
    }
}

/// A type of its own, so that `next` is sure to be inlined into the vector kernels.
struct ProgressSteps<'p, 'a> {
    progress: &'p Progress<'a>,
    rest: Range<usize>,
}

impl Iterator for ProgressSteps<'_, '_> {
    type Item = Result<Range<usize>>;

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        let Range { start, end } = self.rest;
        if start == end {
            return None;
        }
        let len = (end - start).min(Progress::STEP);
        self.rest.start += len;
        Some(self.progress.advance(len).map(|()| start..start + len))
    }
}

//! A result that several tasks write at once.

use std::marker::PhantomData;
use std::ops::Range;
use std::slice;

/// A mutable slice that tasks divide among themselves in a way that the compiler cannot see.
#[derive(Clone, Copy)]
pub struct SharedSlice<'a, T> {
    start: *mut T,
    len: usize,
    borrow: PhantomData<&'a mut [T]>,
}

// SAFETY: it stands for a `&mut [T]` whose parts go to different threads.
unsafe impl<T: Send> Send for SharedSlice<'_, T> {}
// SAFETY: a shared one gives out parts only through `slice`, whose callers keep them apart.
unsafe impl<T: Send> Sync for SharedSlice<'_, T> {}

impl<'a, T> SharedSlice<'a, T> {
    /// Borrows `values` for sharing.
    #[inline]
    pub fn new(values: &'a mut [T]) -> Self {
        Self { start: values.as_mut_ptr(), len: values.len(), borrow: PhantomData }
    }

    /// The address of the first element.
    #[inline]
    pub fn as_mut_ptr(&self) -> *mut T {
        self.start
    }

    /// A part of the slice. Panics if it is out of bounds.
    ///
    /// # Safety
    /// No other part in use may overlap it.
    #[inline]
    pub unsafe fn slice(&self, range: Range<usize>) -> &'a mut [T] {
        assert!(range.start <= range.end && range.end <= self.len);
        // SAFETY: the range is in bounds, and the caller vouches that it is theirs alone.
        unsafe { slice::from_raw_parts_mut(self.start.add(range.start), range.len()) }
    }
}

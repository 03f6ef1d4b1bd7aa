//! Vector loops over runs of any length.

use std::marker::PhantomData;
use std::ops::Range;
use std::slice;

use fearless_simd::prelude::*;

use super::{FloatVector, WorkingFloat};
use crate::raw::prefetch;

/// Values to read and the place for as many results, which may be the values' own.
pub struct Run<'a, T> {
    from: *const T,
    to: *mut T,
    len: usize,
    borrow: PhantomData<&'a mut [T]>,
}

impl<'a, T: WorkingFloat> Run<'a, T> {
    /// A run from one slice to another of the same length.
    #[inline(always)]
    pub fn new(from: &'a [T], to: &'a mut [T]) -> Self {
        assert_eq!(from.len(), to.len());
        Self { from: from.as_ptr(), to: to.as_mut_ptr(), len: to.len(), borrow: PhantomData }
    }

    /// A run whose results replace its values.
    #[inline(always)]
    pub fn in_place(values: &'a mut [T]) -> Self {
        let to = values.as_mut_ptr();
        Self { from: to, to, len: values.len(), borrow: PhantomData }
    }

    /// The values.
    #[inline(always)]
    pub fn values(&self) -> &[T] {
        // SAFETY: they are borrowed, and no result is written while `self` is.
        unsafe { slice::from_raw_parts(self.from, self.len) }
    }

    /// A part of the run.
    #[inline(always)]
    pub fn part(&mut self, range: Range<usize>) -> Run<'_, T> {
        assert!(range.start <= range.end && range.end <= self.len);
        let (from, to) = (self.from.wrapping_add(range.start), self.to.wrapping_add(range.start));
        Run { from, to, len: range.len(), borrow: PhantomData }
    }

    /// The results.
    #[inline(always)]
    pub(super) fn into_results(self) -> &'a mut [T] {
        // SAFETY: they are borrowed exclusively, and `self` is gone.
        unsafe { slice::from_raw_parts_mut(self.to, self.len) }
    }

    /// Applies a function to each vector. Lanes beyond the end hold `padding`.
    #[inline(always)]
    pub(super) fn map<S: Simd>(
        self,
        simd: S,
        padding: T,
        mut function: impl FnMut(FloatVector<T, S>, PlaceInRun) -> FloatVector<T, S>,
    ) {
        let lanes = FloatVector::<T, S>::LEN;
        let mut at = 0;
        while at + lanes <= self.len {
            // SAFETY: the vector lies within the run, and is read before it is written.
            unsafe {
                let values = FloatVector::<T, S>::from_slice(
                    simd,
                    slice::from_raw_parts(self.from.add(at), lanes),
                );
                let results = function(values, PlaceInRun { at, count: lanes });
                results.store_slice(slice::from_raw_parts_mut(self.to.add(at), lanes));
            }
            at += lanes;
        }
        if at < self.len {
            let place = PlaceInRun { at, count: self.len - at };
            let results = function(place.load(simd, self.values(), padding), place);
            self.into_results()[at..].copy_from_slice(&results.as_slice()[..place.count]);
        }
    }

    /// The memory that follows the run's, where the next row is likely to be.
    #[inline(always)]
    pub(super) fn following(&self) -> Prefetch<T> {
        let distance = self.len.min(4096 / size_of::<T>());
        Prefetch([self.from, self.to.cast_const()].map(|start| start.wrapping_add(distance)))
    }
}

/// Memory to fetch during a pass that is busy with arithmetic.
#[derive(Clone, Copy)]
pub(super) struct Prefetch<T>([*const T; 2]);

impl<T> Prefetch<T> {
    #[inline(always)]
    pub fn fetch(self, at: usize) {
        prefetch(self.0[0].wrapping_add(at));
        prefetch(self.0[1].wrapping_add(at));
    }
}

/// Where a vector lies in its run.
#[derive(Clone, Copy)]
pub(super) struct PlaceInRun {
    pub at: usize,
    count: usize,
}

impl PlaceInRun {
    /// The vector at the same place in another slice.
    #[inline(always)]
    pub fn load<S: Simd, T: WorkingFloat>(
        self,
        simd: S,
        values: &[T],
        padding: T,
    ) -> FloatVector<T, S> {
        let values = &values[self.at..self.at + self.count];
        if self.count == FloatVector::<T, S>::LEN {
            return FloatVector::<T, S>::from_slice(simd, values);
        }
        let mut vector = FloatVector::<T, S>::splat(simd, padding);
        vector.as_mut_slice()[..self.count].copy_from_slice(values);
        vector
    }
}

/// Folds the vectors of a slice in four chains, and merges those. `padding` must change nothing.
#[inline(always)]
pub(super) fn fold<S: Simd, T: WorkingFloat>(
    simd: S,
    values: &[T],
    (start, padding): (T, T),
    step: impl Fn(FloatVector<T, S>, FloatVector<T, S>) -> FloatVector<T, S>,
    merge: impl Fn(FloatVector<T, S>, FloatVector<T, S>) -> FloatVector<T, S>,
) -> FloatVector<T, S> {
    let lanes = FloatVector::<T, S>::LEN;
    let [mut a, mut b, mut c, mut d] = [FloatVector::<T, S>::splat(simd, start); 4];
    let mut groups = values.chunks_exact(4 * lanes);
    for group in &mut groups {
        a = step(a, FloatVector::<T, S>::from_slice(simd, &group[..lanes]));
        b = step(b, FloatVector::<T, S>::from_slice(simd, &group[lanes..2 * lanes]));
        c = step(c, FloatVector::<T, S>::from_slice(simd, &group[2 * lanes..3 * lanes]));
        d = step(d, FloatVector::<T, S>::from_slice(simd, &group[3 * lanes..]));
    }
    for rest in groups.remainder().chunks(lanes) {
        a = step(a, PlaceInRun { at: 0, count: rest.len() }.load(simd, rest, padding));
    }
    merge(merge(a, b), merge(c, d))
}

//! Binary search for many values at once.

use std::hint::select_unpredictable;

use tensorscope_base::{Bool, Complex, Element};

/// How many searches advance in step, so that their cache misses overlap.
const BATCH: usize = 16;

/// Which end of a run of equal elements a search finds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SearchSide {
    /// The first of them.
    Left,
    /// Just past the last of them.
    Right,
}

/// Where each value would go in `sorted`, whose NaNs come last. If it is not sorted after all, the
/// positions mean nothing but stay in range.
pub fn search_sorted<T: Element>(
    sorted: &[T],
    values: &[T],
    side: SearchSide,
    positions: &mut [i64],
) {
    for (values, positions) in values.chunks(BATCH).zip(positions.chunks_mut(BATCH)) {
        let found = match side {
            SearchSide::Left => bisect(sorted, values, precedes),
            SearchSide::Right => bisect(sorted, values, |element, value| !precedes(value, element)),
        };
        for (position, found) in positions.iter_mut().zip(found) {
            *position = found as i64;
        }
    }
}

/// Whether each value equals an element of `sorted`, or with `invert`, equals none.
pub fn contains<T: Element>(sorted: &[T], values: &[T], invert: bool, answers: &mut [Bool]) {
    for (values, answers) in values.chunks(BATCH).zip(answers.chunks_mut(BATCH)) {
        let found = bisect(sorted, values, |element, value| element < value);
        for ((answer, value), position) in answers.iter_mut().zip(values).zip(found) {
            *answer = Bool::from((sorted.get(position) == Some(value)) != invert);
        }
    }
}

#[inline(always)]
fn precedes<T: Element>(left: T, right: T) -> bool {
    if T::DTYPE.is_complex() {
        // As they are sorted: by which parts are NaN, and then by the other parts.
        let key = |z: Complex<f64>| {
            ([z.re.is_nan(), z.im.is_nan()], z.map(|it| if it.is_nan() { 0.0 } else { it }))
        };
        return key(left.cast()) < key(right.cast());
    }
    let is_nan = |value: T| value.partial_cmp(&value).is_none();
    (left < right) | (is_nan(right) & !is_nan(left))
}

/// For each value, how many leading elements come `before` it.
#[inline(always)]
fn bisect<T: Copy>(sorted: &[T], values: &[T], before: impl Fn(T, T) -> bool) -> [usize; BATCH] {
    let mut starts = [0; BATCH];
    let mut len = sorted.len();
    while len > 0 {
        let half = len / 2;
        for (start, &value) in starts.iter_mut().zip(values) {
            *start += select_unpredictable(before(sorted[*start + half], value), len - half, 0);
        }
        len = half;
    }
    starts
}

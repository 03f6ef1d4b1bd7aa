//! A bitonic sorting network over up to 16 vectors.
//!
//! It numbers keys down the columns: key `lane * ROWS + row` is lane `lane` of vector `row`. Most
//! comparisons are then between whole vectors and need no shuffle. A transpose at the end restores
//! memory order.

use fearless_simd::prelude::*;

use super::SortKey;

/// The most vectors that the network sorts.
pub(super) const MAX_ROWS: usize = 16;
/// The lanes in a vector of the narrowest key.
pub(super) const MAX_LANES: usize = 8;

/// Sorts at most [`MAX_ROWS`] vectors of keys.
#[inline(always)]
pub(super) fn sort<S: Simd, K: SortKey>(simd: S, keys: &mut [K]) {
    match keys.len().div_ceil(K::Vector::<S>::LEN) {
        0..=2 => sort_padded::<S, K, 2>(simd, keys),
        3..=4 => sort_padded::<S, K, 4>(simd, keys),
        5..=8 => sort_padded::<S, K, 8>(simd, keys),
        _ => sort_padded::<S, K, MAX_ROWS>(simd, keys),
    }
}

#[inline(always)]
fn sort_padded<S: Simd, K: SortKey, const ROWS: usize>(simd: S, keys: &mut [K]) {
    let lanes = K::Vector::<S>::LEN;
    let mut padded = [K::LAST; MAX_ROWS * MAX_LANES];
    let padded = &mut padded[..ROWS * lanes];
    padded[..keys.len()].copy_from_slice(keys);
    let mut rows = [K::Vector::<S>::splat(simd, K::LAST); ROWS];
    for (row, source) in rows.iter_mut().zip(padded.chunks_exact(lanes)) {
        *row = K::Vector::<S>::from_slice(simd, source);
    }

    sort_columns(&mut rows);
    merge_columns::<S, _, ROWS, 1>(simd, &mut rows);
    merge_columns::<S, _, ROWS, 3>(simd, &mut rows);
    if lanes == 8 {
        merge_columns::<S, _, ROWS, 7>(simd, &mut rows);
    }
    for _ in 0..ROWS.ilog2() {
        let before = rows;
        for row in 0..ROWS / 2 {
            (rows[2 * row], rows[2 * row + 1]) = before[row].interleave(before[row + ROWS / 2]);
        }
    }

    for (row, target) in rows.iter().zip(padded.chunks_exact_mut(lanes)) {
        row.store_slice(target);
    }
    keys.copy_from_slice(&padded[..keys.len()]);
}

#[inline(always)]
fn sort_columns<S: Simd, V: SimdBase<S>, const ROWS: usize>(rows: &mut [V; ROWS]) {
    macro_rules! steps {
        ($($size:literal: $($mask:literal)+;)+) => {$(
            if ROWS >= $size {
                $(order_rows::<S, V, ROWS, $mask>(rows);)+
            }
        )+};
    }
    steps! { 2: 1; 4: 3 1; 8: 7 2 1; 16: 15 4 2 1; }
}

/// Merges neighbouring sorted runs of columns into runs of `MIRROR + 1` columns.
#[inline(always)]
fn merge_columns<S: Simd, V: SimdBase<S>, const ROWS: usize, const MIRROR: usize>(
    simd: S,
    rows: &mut [V; ROWS],
) {
    let upper = lanes_with_bit::<S, V>(simd, MIRROR.div_ceil(2));
    for row in 0..ROWS / 2 {
        let (near, far) = (rows[row], swap_lanes::<S, V, MIRROR>(simd, rows[ROWS - 1 - row]));
        let (low, high) = (near.min(far), near.max(far));
        rows[row] = upper.select(high, low);
        rows[ROWS - 1 - row] = swap_lanes::<S, V, MIRROR>(simd, upper.select(low, high));
    }
    if MIRROR >= 7 {
        order_lanes::<S, V, ROWS, 2>(simd, rows);
    }
    if MIRROR >= 3 {
        order_lanes::<S, V, ROWS, 1>(simd, rows);
    }
    order_rows::<S, V, ROWS, 8>(rows);
    order_rows::<S, V, ROWS, 4>(rows);
    order_rows::<S, V, ROWS, 2>(rows);
    order_rows::<S, V, ROWS, 1>(rows);
}

/// Orders each pair of rows whose numbers differ by the bits of `MASK`.
#[inline(always)]
fn order_rows<S: Simd, V: SimdBase<S>, const ROWS: usize, const MASK: usize>(rows: &mut [V; ROWS]) {
    for row in 0..ROWS {
        let other = row ^ MASK;
        if row < other && other < ROWS {
            (rows[row], rows[other]) = (rows[row].min(rows[other]), rows[row].max(rows[other]));
        }
    }
}

/// Orders, in every row, each pair of lanes whose numbers differ by `BIT`.
#[inline(always)]
fn order_lanes<S: Simd, V: SimdBase<S>, const ROWS: usize, const BIT: usize>(
    simd: S,
    rows: &mut [V; ROWS],
) {
    let upper = lanes_with_bit::<S, V>(simd, BIT);
    for row in rows {
        let other = swap_lanes::<S, V, BIT>(simd, *row);
        *row = upper.select(row.max(other), row.min(other));
    }
}

/// The compiler turns this into one shuffle.
#[inline(always)]
fn swap_lanes<S: Simd, V: SimdBase<S>, const MASK: usize>(simd: S, vector: V) -> V {
    V::from_fn(
        simd,
        #[inline(always)]
        |lane| vector[(lane ^ MASK) % V::LEN],
    )
}

#[inline(always)]
fn lanes_with_bit<S: Simd, V: SimdBase<S>>(simd: S, bit: usize) -> V::Mask {
    let lanes = match bit {
        1 => 0b1010_1010,
        2 => 0b1100_1100,
        _ => 0b1111_0000,
    };
    V::Mask::from_bitmask(simd, lanes)
}

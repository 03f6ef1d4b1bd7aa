//! Quicker ways than a general sort, for keys that are in order, few, or of few values.

use fearless_simd::prelude::*;
use tensorscope_base::{Progress, Result};

use super::SortKey;
use crate::{Isa, with_simd};

/// The longest rows that [`sort_short_rows`] takes.
pub const SHORT_ROW: usize = 32;
/// The comparisons that sort such a row.
const MOST_PAIRS: usize = 191;
/// Up to this many keys, comparing each with every other is the quickest way to their ranks.
const FEW_KEYS: usize = 16;
/// The most distinct values that are counted.
const BINS: usize = 256;

/// Whether the keys are sorted already. Most that are not show it within the first few.
pub fn is_ascending<K: SortKey>(isa: Isa, keys: &[K], progress: &Progress) -> Result<bool> {
    const BLOCK: usize = 256;
    with_simd!(isa, _ => {
        for start in (1..keys.len()).step_by(BLOCK) {
            let mut falls = false;
            for (before, key) in keys[start - 1..].iter().zip(&keys[start..keys.len().min(start + BLOCK)]) {
                falls |= key < before;
            }
            if falls {
                return Ok(false);
            }
            progress.advance(BLOCK)?;
        }
        Ok(true)
    })
}

/// Sorts rows of `len` keys, a vector's worth of rows at a time, with each row in a lane.
pub fn sort_short_rows<K: SortKey>(isa: Isa, rows: &mut [K], len: usize) {
    let (mut pairs, mut count) = ([[0; 2]; MOST_PAIRS], 0);
    merge_exchange(len, |low, high| {
        pairs[count] = [low as u8, high as u8];
        count += 1;
    });
    with_simd!(isa, simd => sort_in_lanes(simd, rows, len, &pairs[..count]));
}

#[inline(always)]
fn sort_in_lanes<S: Simd, K: SortKey>(simd: S, rows: &mut [K], len: usize, pairs: &[[u8; 2]]) {
    let lanes = K::Wide::<S>::LEN;
    let mut columns = [[K::LAST; 16]; SHORT_ROW];
    for group in rows.chunks_mut(lanes * len) {
        for (lane, row) in (0..lanes).zip(group.chunks_exact(len)) {
            columns.iter_mut().zip(row).for_each(|(column, &key)| column[lane] = key);
        }
        for &[low, high] in pairs {
            let (low, high) = (usize::from(low) % SHORT_ROW, usize::from(high) % SHORT_ROW);
            let a = K::Wide::<S>::from_slice(simd, &columns[low][..lanes]);
            let b = K::Wide::<S>::from_slice(simd, &columns[high][..lanes]);
            a.min(b).store_slice(&mut columns[low][..lanes]);
            a.max(b).store_slice(&mut columns[high][..lanes]);
        }
        for (lane, row) in (0..lanes).zip(group.chunks_exact_mut(len)) {
            columns.iter().zip(row).for_each(|(column, key)| *key = column[lane]);
        }
    }
}

/// Lists the comparisons of Batcher's sorting network for `len` places.
fn merge_exchange(len: usize, mut compare: impl FnMut(usize, usize)) {
    let powers = || (0..usize::BITS).map(|it| 1usize << it).take_while(|&it| it < len);
    for run in powers() {
        for gap in (0..=run.ilog2()).rev().map(|it| 1 << it) {
            for start in (gap % run..len - gap).step_by(2 * gap) {
                let lows = start..(start + gap).min(len - gap);
                lows.filter(|low| low / (2 * run) == (low + gap) / (2 * run))
                    .for_each(|low| compare(low, low + gap));
            }
        }
    }
}

/// Writes the indices that sort the keys stably, if there is a quick way to. Says whether there is.
pub fn argsort_quickly<K: SortKey>(
    isa: Isa,
    keys: &[K],
    indices: &mut [i64],
    progress: &Progress,
) -> Result<bool> {
    if keys.len() <= FEW_KEYS {
        let is_in_order = keys.is_sorted();
        for (index, key) in keys.iter().enumerate() {
            let before = || keys[..index].iter().filter(|&it| it <= key).count();
            let after = || keys[index..].iter().filter(|&it| it < key).count();
            indices[if is_in_order { index } else { before() + after() }] = index as i64;
        }
        return progress.advance(keys.len() * keys.len()).map(|()| true);
    }
    if is_ascending(isa, keys, progress)? {
        for step in progress.steps(keys.len()) {
            let step = step?;
            indices[step.clone()].iter_mut().zip(step).for_each(|(slot, it)| *slot = it as i64);
        }
        return Ok(true);
    }
    if keys.len() < BINS / 4 {
        return Ok(false);
    }
    let [least, greatest] = range(isa, keys, progress)?;
    let has_few_values = greatest.abs_diff(least) < BINS as u64;
    if has_few_values {
        count_out(keys, least, indices, progress)?;
    }
    Ok(has_few_values)
}

/// The least and the greatest key.
pub(super) fn range<K: SortKey>(isa: Isa, keys: &[K], progress: &Progress) -> Result<[i64; 2]> {
    with_simd!(isa, _ => {
        let (mut least, mut greatest) = (K::LAST, K::FIRST);
        for step in progress.steps(keys.len()) {
            for &key in &keys[step?] {
                (least, greatest) = (least.min(key), greatest.max(key));
            }
        }
        Ok([least.into(), greatest.into()])
    })
}

/// A counting sort.
#[inline(never)]
fn count_out<K: SortKey>(
    keys: &[K],
    least: i64,
    indices: &mut [i64],
    progress: &Progress,
) -> Result<()> {
    let bin = |key: K| key.into().wrapping_sub(least) as usize % BINS;
    let (mut places, mut total) = ([0; BINS], 0);
    for step in progress.steps(keys.len()) {
        keys[step?].iter().for_each(|&key| places[bin(key)] += 1);
    }
    for place in &mut places {
        (*place, total) = (total, total + *place);
    }
    for step in progress.steps(keys.len()) {
        for index in step? {
            let place = &mut places[bin(keys[index])];
            indices[*place] = index as i64;
            *place += 1;
        }
    }
    Ok(())
}

//! Quicksort and quickselect on keys, with no allocation and no recursion.

use std::ops::Range;

use tensorscope_base::{Progress, Result};

use super::network::{self, MAX_ROWS};
use super::scalar::{SHORT, heapsort, sort_scalars};
use super::{SortKey, partition};
use crate::{Isa, with_simd};

/// Up to this many keys, insertion beats filling the network.
const INSERTION_LEN: usize = 4;
/// From this many keys, a better pivot repays a larger sample.
const LARGE_SAMPLE_LEN: usize = 4096;

/// The most keys that the network sorts.
const fn network_len<K>() -> usize {
    MAX_ROWS * 32 / size_of::<K>()
}

/// Sorts ascending.
pub fn sort<K: SortKey>(isa: Isa, keys: &mut [K], progress: &Progress) -> Result<()> {
    match isa {
        _ if keys.len() <= network_len::<K>() => sort_small(isa, keys),
        // Without wide shuffles, the standard library is faster.
        Isa::Portable => sort_scalars(keys, progress)?,
        _ => sort_where(keys, &|_| true, |part| split(isa, part, progress), progress)?,
    }
    Ok(())
}

/// Puts at each of `ranks`, which ascend, the key that sorting would put there.
pub fn select<K: SortKey>(
    isa: Isa,
    keys: &mut [K],
    ranks: &[usize],
    progress: &Progress,
) -> Result<()> {
    if keys.len() <= network_len::<K>() {
        sort_small(isa, keys);
        return Ok(());
    }
    let has_rank = |part: &Range<usize>| {
        let next = ranks.partition_point(|&rank| rank < part.start);
        ranks.get(next).is_some_and(|&rank| rank < part.end)
    };
    sort_where(keys, &has_rank, |part| split(isa, part, progress), progress)
}

/// Does one step of the sort. What remains is to sort the keys before the returned range and
/// those after it, independently.
pub fn split<K: SortKey>(isa: Isa, keys: &mut [K], progress: &Progress) -> Result<Range<usize>> {
    if keys.len() <= network_len::<K>() {
        sort_small(isa, keys);
        return Ok(0..keys.len());
    }
    let pivot = choose_pivot(isa, keys);
    Ok(match partition(isa, keys, pivot, progress)? {
        // The pivot is the least key. Taking out all its copies keeps duplicates cheap.
        0 if pivot == K::LAST => 0..keys.len(),
        0 => 0..partition(isa, keys, pivot + K::from(true), progress)?,
        below => below..below,
    })
}

/// Sorts the parts that are wanted, and leaves the others merely partitioned.
pub(super) fn sort_where<T: Ord + Copy>(
    keys: &mut [T],
    wanted: &dyn Fn(&Range<usize>) -> bool,
    split: impl Fn(&mut [T]) -> Result<Range<usize>>,
    progress: &Progress,
) -> Result<()> {
    // The smaller part is taken first, so at most one part waits for each bit of the length.
    let mut waiting = [(0, 0, 0); usize::BITS as usize];
    waiting[0] = (0, keys.len(), 2 * keys.len().ilog2());
    let mut count = 1;
    while count > 0 {
        count -= 1;
        let (start, end, splits_left) = waiting[count];
        if splits_left == 0 {
            // The input defeats our pivots. These sorts have a worst case of n log n.
            let sort = if end - start <= SHORT { sort_scalars } else { heapsort };
            sort(&mut keys[start..end], progress)?;
            continue;
        }
        let done = split(&mut keys[start..end])?;
        let (low, high) = (start..start + done.start, start + done.end..end);
        for part in if low.len() < high.len() { [high, low] } else { [low, high] } {
            if part.len() > 1 && wanted(&part) {
                waiting[count] = (part.start, part.end, splits_left - 1);
                count += 1;
            }
        }
    }
    Ok(())
}

fn choose_pivot<K: SortKey>(isa: Isa, keys: &[K]) -> K {
    if keys.len() >= LARGE_SAMPLE_LEN {
        let mut sample = [K::LAST; 63];
        // An odd step does not fall in with data whose period is a power of two.
        let step = (keys.len() / sample.len() - 1) | 1;
        for (index, slot) in sample.iter_mut().enumerate() {
            *slot = keys[step / 2 + index * step];
        }
        sort_small(isa, &mut sample);
        return sample[sample.len() / 2];
    }
    let step = keys.len() / 9;
    let median = |a: K, b: K, c: K| a.min(b).max(a.max(b).min(c));
    let third = |start: usize| median(keys[start], keys[start + step], keys[start + 2 * step]);
    median(third(step / 2), third(step / 2 + 3 * step), third(step / 2 + 6 * step))
}

fn partition<K: SortKey>(isa: Isa, keys: &mut [K], pivot: K, progress: &Progress) -> Result<usize> {
    with_simd!(isa, simd => partition::partition(simd, keys, pivot, progress))
}

fn sort_small<K: SortKey>(isa: Isa, keys: &mut [K]) {
    if keys.len() > INSERTION_LEN {
        return with_simd!(isa, simd => network::sort(simd, keys));
    }
    for end in 1..keys.len() {
        for index in (0..end).rev() {
            let (left, right) = (keys[index], keys[index + 1]);
            (keys[index], keys[index + 1]) = (left.min(right), left.max(right));
        }
    }
}

//! Sorting and selection of any ordered type. The standard library's never allocate but cannot be
//! stopped, so a long slice is first split into parts that they finish in milliseconds.

use std::ops::Range;

use tensorscope_base::{Progress, Result};

use super::quicksort::sort_where;

/// The most items that are left to the standard library.
pub(super) const SHORT: usize = 2 * Progress::STEP;

/// Sorts ascending.
pub fn sort_scalars<T: Ord + Copy>(items: &mut [T], progress: &Progress) -> Result<()> {
    if items.len() <= SHORT {
        items.sort_unstable();
        return progress.advance(items.len());
    }
    sort_where(items, &|_| true, |part| split(part, progress), progress)
}

/// Puts at `rank` the item that sorting would put there, with none greater before it.
pub(super) fn select_scalar<T: Ord + Copy>(
    items: &mut [T],
    rank: usize,
    progress: &Progress,
) -> Result<()> {
    if items.len() <= SHORT {
        items.select_nth_unstable(rank);
        return progress.advance(items.len());
    }
    sort_where(items, &|part| part.contains(&rank), |part| split(part, progress), progress)
}

/// One step of the sort, as [`split`](super::split) is for keys.
fn split<T: Ord + Copy>(items: &mut [T], progress: &Progress) -> Result<Range<usize>> {
    if items.len() <= SHORT {
        return sort_scalars(items, progress).map(|()| 0..items.len());
    }
    // An odd step does not fall in with data whose period is a power of two.
    let step = (items.len() / 63 - 1) | 1;
    let mut sample: [T; 63] = std::array::from_fn(|index| items[step / 2 + index * step]);
    let pivot = *sample.select_nth_unstable(31).1;
    Ok(match partition(items, |item| item < pivot, progress)? {
        0 => 0..partition(items, |item| item == pivot, progress)?,
        below => below..below,
    })
}

/// Moves the chosen items to the front and counts them, with no branch on an item.
fn partition<T: Copy>(
    items: &mut [T],
    is_chosen: impl Fn(T) -> bool,
    progress: &Progress,
) -> Result<usize> {
    let mut chosen = 0;
    for step in progress.steps(items.len()) {
        for index in step? {
            items.swap(chosen, index);
            chosen += usize::from(is_chosen(items[chosen]));
        }
    }
    Ok(chosen)
}

/// Slow, but no input makes it take more than `n log n`.
pub(super) fn heapsort<T: Ord>(items: &mut [T], progress: &Progress) -> Result<()> {
    let len = items.len();
    // The first rounds build the heap, and each of the others takes its top.
    for round in (0..len + len / 2).rev() {
        progress.advance(len.ilog2() as usize)?;
        let mut parent = round.saturating_sub(len);
        if round < len {
            items.swap(0, round);
        }
        let heap = &mut items[..round.min(len)];
        loop {
            let left = 2 * parent + 1;
            let child = left + usize::from(left + 1 < heap.len() && heap[left] < heap[left + 1]);
            if child >= heap.len() || heap[parent] >= heap[child] {
                break;
            }
            heap.swap(parent, child);
            parent = child;
        }
    }
    Ok(())
}

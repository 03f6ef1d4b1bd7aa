//! The least few keys of a stream, in memory that does not grow with the stream.

use bytemuck::{Pod, Zeroable};
use fearless_simd::prelude::*;
use tensorscope_base::{Progress, Result};

use super::SortKey;
use super::scalar::{select_scalar, sort_scalars};
use crate::{Isa, with_simd};

/// Keys are tested against the bar this many at a time.
const GROUP: usize = 64;

/// A key and its index, ordered by key and then by index.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Pod, Zeroable)]
#[repr(transparent)]
pub struct Candidate(i128);

impl Candidate {
    /// Where the key was in the stream.
    pub fn index(self) -> usize {
        self.0 as usize
    }

    #[inline(always)]
    fn new(key: i64, index: usize) -> Self {
        Self(i128::from(key) << 64 | index as i128)
    }

    fn key(self) -> i64 {
        (self.0 >> 64) as i64
    }
}

/// Collects keys that beat the `k`th best so far. When full, it keeps the best `k` and so raises
/// the bar. That costs constant time for each key, even if every key gets in.
pub struct Shortlist<'a> {
    slots: &'a mut [Candidate],
    len: usize,
    k: usize,
    bar: Option<i64>,
    progress: &'a Progress<'a>,
}

impl<'a> Shortlist<'a> {
    /// How many slots a list of the best `k` needs.
    pub fn slots_for(k: usize) -> usize {
        k.saturating_mul(2).max(32)
    }

    /// An empty list. `k` is at least one, and there are more slots than that.
    pub fn new(slots: &'a mut [Candidate], k: usize, progress: &'a Progress<'a>) -> Self {
        debug_assert!(0 < k && k < slots.len());
        Self { slots, len: 0, k, bar: None, progress }
    }

    /// Takes no key above `worst`, of which at least `k` keys that are yet to be offered are not.
    pub fn refuse_above<K: SortKey>(&mut self, worst: K) {
        self.bar = (worst != K::LAST).then(|| worst.into() + 1);
    }

    /// Considers keys that start at `first_index`, which is above every index offered before.
    pub fn offer<K: SortKey>(&mut self, isa: Isa, keys: &[K], first_index: usize) -> Result<()> {
        let mut next = 0;
        while next < keys.len() {
            let group;
            (next, group) = match self.bar {
                Some(bar) => next_group_below(isa, keys, next, K::truncated(bar)),
                None => (next, u64::MAX),
            };
            let end = keys.len().min(next + GROUP);
            let mut pending = group & !u64::MAX.unbounded_shl((end - next) as u32);
            while pending != 0 {
                let index = next + pending.trailing_zeros() as usize;
                self.consider(keys[index].into(), first_index + index)?;
                pending &= pending - 1;
            }
            next = end;
        }
        self.progress.advance(keys.len())
    }

    /// Sorts the best `k` into the first slots.
    pub fn finish(mut self) -> Result<()> {
        if self.len > self.k {
            self.keep_best()?;
        }
        // The list is short only if another thread has written the keys since its bar was set.
        self.slots[self.len..self.k].fill(Candidate::new(i64::MAX, 0));
        sort_scalars(&mut self.slots[..self.k], self.progress)
    }

    #[inline(always)]
    fn consider(&mut self, key: i64, index: usize) -> Result<()> {
        if self.bar.is_none_or(|bar| key < bar) {
            self.slots[self.len] = Candidate::new(key, index);
            self.len += 1;
            if self.len == self.slots.len() {
                self.keep_best()?;
            }
        }
        Ok(())
    }

    fn keep_best(&mut self) -> Result<()> {
        select_scalar(&mut self.slots[..self.len], self.k - 1, self.progress)?;
        (self.bar, self.len) = (Some(self.slots[self.k - 1].key()), self.k);
        Ok(())
    }
}

/// The start of the next group with a key below `bar`, and a bit for each such key. The keys after
/// the last whole group are returned as a group with every bit set.
fn next_group_below<K: SortKey>(isa: Isa, keys: &[K], mut start: usize, bar: K) -> (usize, u64) {
    with_simd!(isa, simd => {
        while let Some(group) = keys[start..].first_chunk() {
            let below = bits_below(simd, group, bar);
            if below != 0 {
                return (start, below);
            }
            start += GROUP;
        }
        (start, u64::MAX)
    })
}

#[inline(always)]
fn bits_below<S: Simd, K: SortKey>(simd: S, group: &[K; GROUP], bar: K) -> u64 {
    let lanes = K::Vector::<S>::LEN;
    let bars = K::Vector::<S>::splat(simd, bar);
    let mut least = bars;
    for vector in group.chunks_exact(lanes) {
        least = least.min(K::Vector::<S>::from_slice(simd, vector));
    }
    let mut bits = 0;
    if least.simd_lt(bars).any_true() {
        for (number, vector) in group.chunks_exact(lanes).enumerate() {
            let below = K::Vector::<S>::from_slice(simd, vector).simd_lt(bars);
            bits |= below.to_bitmask() << (number * lanes);
        }
    }
    bits
}

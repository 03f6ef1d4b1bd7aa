//! A stable argsort by way of a plain sort.

use super::{Key, sort};
use crate::{Isa, with_simd};

/// Packs the high bits of each key above its index, in an `i64`. Sorting those orders the indices
/// by key, and equal keys by index. Where a key has more bits than fit, the few runs that tie are
/// packed again with the next bits.
#[derive(Clone, Copy, Debug)]
pub struct Packing {
    least: i64,
    index_bits: u32,
    /// How many low bits of a key's distance from `least` are left out.
    dropped_bits: u32,
}

impl Packing {
    /// Fills `packed`, which is as long as `keys` and not empty. The caller then sorts it.
    pub fn pack<K: Key>(isa: Isa, keys: &[K], packed: &mut [i64]) -> Self {
        let index_bits = usize::BITS - (keys.len() - 1).leading_zeros();
        with_simd!(isa, _ => {
            let (mut least, mut greatest) = (K::LAST, K::FIRST);
            for &key in keys {
                (least, greatest) = (least.min(key), greatest.max(key));
            }
            let (least, greatest): (i64, i64) = (least.into(), greatest.into());
            let key_bits = u64::BITS - greatest.abs_diff(least).leading_zeros();
            let packing = Self { least, index_bits, dropped_bits: key_bits }.next_bits();
            for (index, (slot, &key)) in packed.iter_mut().zip(keys).enumerate() {
                *slot = packing.entry(key.into(), index);
            }
            packing
        })
    }

    /// Turns the sorted entries into indices.
    pub fn unpack<K: Key>(self, isa: Isa, keys: &[K], packed: &mut [i64]) {
        self.break_ties(isa, keys, packed);
        let index_mask = self.index_mask();
        for entry in packed {
            *entry &= index_mask;
        }
    }

    /// Each level takes `63 - index_bits` more bits, so this is at most four deep below 2^47 keys.
    fn break_ties<K: Key>(self, isa: Isa, keys: &[K], packed: &mut [i64]) {
        if self.dropped_bits == 0 {
            return;
        }
        let finer = self.next_bits();
        let ties = packed.chunk_by_mut(|left, right| (left ^ right) >> self.index_bits == 0);
        for run in ties.filter(|run| run.len() > 1) {
            for entry in &mut *run {
                let index = (*entry & self.index_mask()) as usize;
                *entry = finer.entry(keys[index].into(), index);
            }
            if !run.is_sorted() {
                sort(isa, run);
            }
            finer.break_ties(isa, keys, run);
        }
    }

    #[inline(always)]
    fn next_bits(self) -> Self {
        Self { dropped_bits: self.dropped_bits.saturating_sub(63 - self.index_bits), ..self }
    }

    /// Key bits above the 63 that fit are cut off. The keys of a run agree in those.
    #[inline(always)]
    fn entry(self, key: i64, index: usize) -> i64 {
        let kept = key.wrapping_sub(self.least) as u64 >> self.dropped_bits;
        (kept << self.index_bits | index as u64) as i64 & i64::MAX
    }

    fn index_mask(self) -> i64 {
        (1 << self.index_bits) - 1
    }
}

//! A stable argsort by way of a plain sort.

use tensorscope_base::{Progress, Result};

use super::short_cuts::range;
use super::{SortKey, select, sort};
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
    pub fn pack<K: SortKey>(
        isa: Isa,
        keys: &[K],
        packed: &mut [i64],
        progress: &Progress,
    ) -> Result<Self> {
        let index_bits = usize::BITS - (keys.len() - 1).leading_zeros();
        let [least, greatest] = range(isa, keys, progress)?;
        with_simd!(isa, _ => {
            let key_bits = u64::BITS - greatest.abs_diff(least).leading_zeros();
            let packing = Self { least, index_bits, dropped_bits: key_bits }.next_bits();
            for step in progress.steps(keys.len()) {
                let step = step?;
                let pairs = packed[step.clone()].iter_mut().zip(&keys[step.clone()]);
                for (index, (slot, &key)) in pairs.enumerate() {
                    *slot = packing.entry(key.into(), step.start + index);
                }
            }
            Ok(packing)
        })
    }

    /// Moves to the front the entries of the `wanted` least keys, and any that may tie with those.
    /// Returns how many they are.
    pub fn bring_forward(
        self,
        isa: Isa,
        packed: &mut [i64],
        wanted: usize,
        progress: &Progress,
    ) -> Result<usize> {
        select(isa, packed, &[wanted - 1], progress)?;
        let (last, mut count) = (packed[wanted - 1], wanted);
        for step in progress.steps(if self.dropped_bits > 0 { packed.len() - wanted } else { 0 }) {
            for index in step?.map(|it| wanted + it) {
                if (packed[index] ^ last) >> self.index_bits == 0 {
                    packed.swap(count, index);
                    count += 1;
                }
            }
        }
        Ok(count)
    }

    /// Turns the sorted entries into indices.
    pub fn unpack<K: SortKey>(
        self,
        isa: Isa,
        keys: &[K],
        packed: &mut [i64],
        progress: &Progress,
    ) -> Result<()> {
        self.break_ties(isa, keys, packed, progress)?;
        let index_mask = self.index_mask();
        for step in progress.steps(packed.len()) {
            packed[step?].iter_mut().for_each(|entry| *entry &= index_mask);
        }
        Ok(())
    }

    /// Each level takes `63 - index_bits` more bits, so this is at most four deep below 2^47 keys.
    fn break_ties<K: SortKey>(
        self,
        isa: Isa,
        keys: &[K],
        packed: &mut [i64],
        progress: &Progress,
    ) -> Result<()> {
        if self.dropped_bits == 0 {
            return Ok(());
        }
        let mut start = 0;
        for step in progress.steps(packed.len()) {
            for last in step? {
                let ties = |next: &i64| (next ^ packed[last]) >> self.index_bits == 0;
                if !packed.get(last + 1).is_some_and(ties) {
                    if last > start {
                        self.next_bits().sort_again(
                            isa,
                            keys,
                            &mut packed[start..=last],
                            progress,
                        )?;
                    }
                    start = last + 1;
                }
            }
        }
        Ok(())
    }

    /// Packs and sorts a run that tied at the level before this one.
    fn sort_again<K: SortKey>(
        self,
        isa: Isa,
        keys: &[K],
        run: &mut [i64],
        progress: &Progress,
    ) -> Result<()> {
        let (mut is_sorted, mut previous) = (true, i64::MIN);
        for step in progress.steps(run.len()) {
            for entry in &mut run[step?] {
                let index = (*entry & self.index_mask()) as usize;
                *entry = self.entry(keys[index].into(), index);
                (is_sorted, previous) = (is_sorted && previous <= *entry, *entry);
            }
        }
        if !is_sorted {
            sort(isa, run, progress)?;
        }
        self.break_ties(isa, keys, run, progress)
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

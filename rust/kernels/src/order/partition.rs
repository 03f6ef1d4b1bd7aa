//! A vector partition, in place.

use fearless_simd::prelude::*;
use tensorscope_base::{Progress, Result};

use super::SortKey;
use super::network::{MAX_LANES, MAX_ROWS};

/// How many vectors are read at once. Choosing which end to read is an unpredictable branch, so it
/// is done seldom.
const BATCH: usize = MAX_ROWS / 2;

/// Moves the keys below `pivot` to the front and counts them. There must be at least
/// [`MAX_ROWS`] vectors of keys.
#[inline(always)]
pub(super) fn partition<S: Simd, K: SortKey>(
    simd: S,
    keys: &mut [K],
    pivot: K,
    progress: &Progress,
) -> Result<usize> {
    if const { size_of::<S::u8s>() == 64 } && keys.len() >= MAX_ROWS * K::Wide::<S>::LEN {
        partition_by::<S, K, K::Wide<S>>(simd, keys, pivot, progress)
    } else {
        partition_by::<S, K, K::Vector<S>>(simd, keys, pivot, progress)
    }
}

/// Both ends are first held aside, which opens a gap at each. Every vector is then grouped into low
/// and high lanes and stored whole into both gaps, and each gap keeps only the lanes meant for it.
#[inline(always)]
fn partition_by<S: Simd, K: SortKey, V: SimdInt<S, Element = K>>(
    simd: S,
    keys: &mut [K],
    pivot: K,
    progress: &Progress,
) -> Result<usize> {
    let lanes = V::LEN;
    let (len, batch) = (keys.len(), BATCH * lanes);
    let (mut unread_start, mut unread_end) = (batch, len - batch - len % batch);
    let mut held = [pivot; 3 * BATCH * 2 * MAX_LANES];
    let held = &mut held[..2 * batch + len % batch];
    held[..batch].copy_from_slice(&keys[..batch]);
    held[batch..].copy_from_slice(&keys[unread_end..]);

    let pivots = V::splat(simd, pivot);
    let mut gaps = Gaps { low_end: 0, high_start: len };
    const { assert!(Progress::STEP.is_multiple_of(BATCH * V::LEN)) };
    for step in progress.steps(unread_end - unread_start) {
        for _ in 0..step?.len() / batch {
            // The gaps total at least two batches, so reading beside the smaller leaves one in
            // each.
            let start = if unread_start - gaps.low_end <= gaps.high_start - unread_end {
                unread_start += batch;
                unread_start - batch
            } else {
                unread_end -= batch;
                unread_end
            };
            let mut vectors = [pivots; BATCH];
            for (vector, source) in
                vectors.iter_mut().zip(keys[start..][..batch].chunks_exact(lanes))
            {
                *vector = V::from_slice(simd, source);
            }
            for vector in vectors {
                gaps.store(simd, keys, vector, pivots);
            }
        }
    }

    // One gap is left. Placing the odd keys first makes it whole vectors, so that the two stores
    // either miss each other or, for the last vector, coincide.
    let (vectors, odd) = held.split_at(held.len() - held.len() % lanes);
    for &key in odd {
        (keys[gaps.low_end], keys[gaps.high_start - 1]) = (key, key);
        gaps.low_end += usize::from(key < pivot);
        gaps.high_start -= usize::from(key >= pivot);
    }
    for source in vectors.chunks_exact(lanes) {
        gaps.store(simd, keys, V::from_slice(simd, source), pivots);
    }
    Ok(gaps.low_end)
}

/// Keys before `low_end` and from `high_start` on are in their final part.
struct Gaps {
    low_end: usize,
    high_start: usize,
}

impl Gaps {
    #[inline(always)]
    fn store<S: Simd, V: SimdInt<S>>(
        &mut self,
        simd: S,
        keys: &mut [V::Element],
        vector: V,
        pivots: V,
    ) {
        let (grouped, low) = group(simd, vector, vector.simd_lt(pivots));
        grouped.store_slice(&mut keys[self.low_end..][..V::LEN]);
        grouped.store_slice(&mut keys[self.high_start - V::LEN..][..V::LEN]);
        self.low_end += low;
        self.high_start -= V::LEN - low;
    }
}

/// Puts the chosen lanes first and the others last, and counts the chosen.
#[inline(always)]
fn group<S: Simd, V: SimdInt<S>>(simd: S, vector: V, chosen: V::Mask) -> (V, usize) {
    #[cfg(target_arch = "x86_64")]
    if const { size_of::<V>() == 32 } && simd.level().as_avx2().is_some() {
        // SAFETY: the token proves that the processor has AVX2.
        return unsafe { avx2::group(vector, chosen) };
    }
    let _ = simd;
    let others = vector.compress(!chosen).reverse();
    (vector.compress_merge(chosen, others), chosen.to_bitmask().count_ones() as usize)
}

/// One permutation does the work of the portable version's three.
#[cfg(target_arch = "x86_64")]
mod avx2 {
    use std::arch::x86_64::*;

    use fearless_simd::prelude::*;

    /// For each mask of 32-bit lanes, the lanes that are set and then the rest. A 64-bit lane sets
    /// two neighbouring bits, so the table serves both widths.
    static GROUPED: [[u8; 8]; 256] = {
        let mut table = [[0; 8]; 256];
        let mut mask = 0;
        while mask < table.len() {
            let (mut lane, mut next_set, mut next_clear) = (0, 0, mask.count_ones() as usize);
            while lane < 8 {
                let next = if mask >> lane & 1 == 1 { &mut next_set } else { &mut next_clear };
                table[mask][*next] = lane;
                *next += 1;
                lane += 1;
            }
            mask += 1;
        }
        table
    };

    /// # Safety
    /// The processor must have AVX2.
    #[inline(always)]
    pub(super) unsafe fn group<S: Simd, V: SimdInt<S>>(
        mut vector: V,
        chosen: V::Mask,
    ) -> (V, usize) {
        let chosen = chosen.to_vector();
        assert!(size_of_val(vector.as_slice()) == 32 && size_of_val(chosen.as_slice()) == 32);
        // SAFETY: the caller vouches for AVX2, and each access is to an array of the size accessed.
        unsafe {
            let mask = _mm256_movemask_ps(_mm256_loadu_ps(chosen.as_slice().as_ptr().cast())) as u8;
            let lanes = _mm_loadl_epi64(GROUPED[usize::from(mask)].as_ptr().cast());
            let keys = vector.as_mut_slice().as_mut_ptr().cast();
            let grouped =
                _mm256_permutevar8x32_epi32(_mm256_loadu_si256(keys), _mm256_cvtepu8_epi32(lanes));
            _mm256_storeu_si256(keys, grouped);
            (vector, mask.count_ones() as usize * V::LEN / 8)
        }
    }
}

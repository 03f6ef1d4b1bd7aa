//! Truth values as bits.

use std::iter::zip;

use fearless_simd::prelude::*;

use crate::{Isa, with_simd};

/// Sets a bit for each byte that is not zero, lowest first, in a word for each 64. Returns how many
/// it has set.
pub fn pack_flags(isa: Isa, flags: &[u8], words: &mut [u64]) -> usize {
    assert_eq!(words.len(), flags.len().div_ceil(64));
    let (whole, rest) = flags.as_chunks::<64>();
    let mut last = [0; 64];
    last[..rest.len()].copy_from_slice(rest);
    with_simd!(isa, simd => {
        let mut count = 0;
        for (word, flags) in zip(words, whole.iter().chain([&last])) {
            *word = !zero_bits(simd, flags);
            count += word.count_ones() as usize;
        }
        count
    })
}

/// A bit for each byte that is zero.
#[inline(always)]
pub(crate) fn zero_bits<S: Simd>(simd: S, flags: &[u8; 64]) -> u64 {
    let mut bits = 0;
    for (number, vector) in flags.chunks_exact(S::u8s::LEN).enumerate() {
        let are_zero = S::u8s::from_slice(simd, vector).simd_eq(S::u8s::splat(simd, 0));
        bits |= are_zero.to_bitmask() << (number * S::u8s::LEN);
    }
    bits
}

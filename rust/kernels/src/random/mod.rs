//! Random numbers from a counter-based generator.
//!
//! Each value is a function of its index, so work can be split anywhere. Only operations that
//! IEEE 754 rounds exactly are used, so every processor gives the same bits.

mod normal;
mod philox;

pub use philox::RandomStream;

use crate::{Isa, with_simd};

/// The values that one call produces. Their words fit the stack and the first-level cache.
pub const BLOCK: usize = 256;

impl RandomStream {
    /// The values of block `block`, uniform in `0.0..1.0` with 53 random bits.
    pub fn uniform(self, block: u64, out: &mut [f64]) {
        let mut words = [0; BLOCK];
        self.fill(block * BLOCK as u64, &mut words[..out.len().next_multiple_of(4)]);
        for (value, word) in out.iter_mut().zip(words) {
            *value = (word >> 11) as f64 / (1u64 << 53) as f64;
        }
    }

    /// Like [`uniform`](Self::uniform), with the 24 bits of a `float32`: two values to a word.
    pub fn uniform_narrow(self, block: u64, out: &mut [f64]) {
        let mut words = [0; BLOCK / 2];
        self.fill(block * (BLOCK / 2) as u64, &mut words[..out.len().next_multiple_of(8) / 2]);
        for (index, value) in out.iter_mut().enumerate() {
            let half = (words[index / 2] >> (index % 2 * 32)) as u32;
            *value = f64::from(half >> 8) / f64::from(1 << 24);
        }
    }

    /// The values of block `block`, from the standard normal distribution.
    pub fn normal(self, isa: Isa, block: u64, out: &mut [f64]) {
        let (mut words, mut values) = ([0; BLOCK], [0.0; BLOCK]);
        let words = &mut words[..out.len().next_multiple_of(4)];
        self.fill(block * BLOCK as u64, words);
        with_simd!(isa, _ => {
            for (pair, &words) in values.as_chunks_mut().0.iter_mut().zip(words.as_chunks().0) {
                *pair = normal::pair(words);
            }
        });
        out.copy_from_slice(&values[..out.len()]);
    }

    /// The values of block `block`, each exactly uniform below the positive bound for its index.
    #[inline]
    pub fn below(self, block: u64, bound: impl Fn(u64) -> u64, out: &mut [u64]) {
        let (first, mut words) = (block * BLOCK as u64, [0; BLOCK]);
        self.fill(first, &mut words[..out.len().next_multiple_of(4)]);
        for ((index, value), word) in (first..).zip(out).zip(words) {
            let bound = bound(index);
            let mut product = u128::from(word) * u128::from(bound);
            // Lemire's method: the high word is unbiased once 2^64 mod bound low words are refused.
            let mut attempt = 0;
            while (product as u64) < bound && (product as u64) < bound.wrapping_neg() % bound {
                attempt += 1;
                product = u128::from(self.replacement(index, attempt)) * u128::from(bound);
            }
            *value = (product >> 64) as u64;
        }
    }
}

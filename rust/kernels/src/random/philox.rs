//! The Philox4x64-10 generator of Salmon, Moraes, Dror and Shaw.

/// An endless sequence of random 64-bit words, any of which can be had directly.
///
/// The words are those of `numpy.random.Philox(key=seed, counter=[0, 0, draw, 0])`.
#[derive(Clone, Copy, Debug)]
pub struct RandomStream {
    /// The generator's key.
    pub seed: u64,
    /// Which of the seed's independent sequences this is.
    pub draw: u64,
}

impl RandomStream {
    /// Writes the words from index `first` on. That index and the length are multiples of four.
    pub(super) fn fill(self, first: u64, words: &mut [u64]) {
        debug_assert!(first.is_multiple_of(4) && words.len().is_multiple_of(4));
        for (counter, group) in (first / 4 + 1..).zip(words.as_chunks_mut().0) {
            *group = philox([counter, 0, self.draw, 0], [self.seed, 0]);
        }
    }

    /// A word from outside the sequence, to replace a refused one. Attempts count from 1.
    #[cold]
    pub(super) fn replacement(self, index: u64, attempt: u64) -> u64 {
        philox([index, attempt, self.draw, 0], [self.seed, 0])[0]
    }
}

#[inline(always)]
fn philox(mut state: [u64; 4], mut key: [u64; 2]) -> [u64; 4] {
    const MULTIPLIERS: [u128; 2] = [0xd2e7_470e_e14c_6c93, 0xca5a_8263_9512_1157];
    const KEY_STEPS: [u64; 2] = [0x9e37_79b9_7f4a_7c15, 0xbb67_ae85_84ca_a73b];
    for _ in 0..10 {
        let first = MULTIPLIERS[0] * u128::from(state[0]);
        let second = MULTIPLIERS[1] * u128::from(state[2]);
        state = [
            (second >> 64) as u64 ^ state[1] ^ key[0],
            second as u64,
            (first >> 64) as u64 ^ state[3] ^ key[1],
            first as u64,
        ];
        key = [key[0].wrapping_add(KEY_STEPS[0]), key[1].wrapping_add(KEY_STEPS[1])];
    }
    state
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The expected words are from `numpy.random.Philox(key=…, counter=…).random_raw(4)`.
    #[test]
    fn words_are_numpys() {
        let cases = [
            (
                0x0,
                0x0,
                0x0,
                [0x2f4ba6408e4d89b, 0x3dd62b0b9ca8c5b2, 0x1c8667a55d902e79, 0x907d7a052fd5b4dc],
            ),
            (
                0x2a,
                0x3,
                0x3e8,
                [0x8d9eed621e407702, 0x901dfa3e6867d349, 0x932e7300ea01922c, 0x111b1b3db108ffdc],
            ),
            (
                0xffffffffffffffff,
                0x10000000000,
                0x4000000000000000,
                [0x20f7b1cb227ba601, 0x1ce6cf2f2108fe9a, 0xb59ee87c7c416ac, 0xa4bcd63b1498e722],
            ),
        ];
        for (seed, draw, first, expected) in cases {
            let mut words = [0; 4];
            RandomStream { seed, draw }.fill(first, &mut words);
            assert_eq!(words, expected, "seed {seed}, draw {draw}, from {first}");
        }
    }
}

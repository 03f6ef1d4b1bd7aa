//! Conversions between floats and 8-bit integers.

use std::iter::zip;

use fearless_simd::prelude::*;
use tensorscope_base::DType;

use super::run::fold;
use crate::dispatch::unrolled;
#[cfg(target_arch = "x86_64")]
use crate::raw::bits;
use crate::raw::{if_greater, if_less};
use crate::{Isa, with_simd};

/// Adding this rounds to an integer, which the sum's low bits then hold.
const SHIFTER: f32 = (3 << 22) as f32;

/// One scale and zero point between `f32` and bytes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Quantizer {
    /// The distance between neighbouring values.
    pub scale: f32,
    /// The integer that stands for zero.
    pub zero_point: i16,
    /// Whether the bytes are `i8`.
    pub signed: bool,
}

impl Quantizer {
    /// The dtype of the bytes.
    pub fn dtype(self) -> DType {
        if self.signed { DType::Int8 } else { DType::UInt8 }
    }

    /// The fewest and the most steps from zero that a byte can hold.
    #[inline(always)]
    fn bounds(self) -> [f32; 2] {
        let least = f32::from(if self.signed { -128 } else { 0 } - self.zero_point);
        [least, least + 255.0]
    }

    /// [`Self::quantize`] for the first `len` lanes of values that have been divided already.
    ///
    /// # Safety
    /// `len` bytes must be writable at `to`, and the vectors must have as many lanes.
    #[inline(always)]
    pub(crate) unsafe fn store<S: Simd, const VECTORS: usize>(
        self,
        simd: S,
        steps: [S::f32s; VECTORS],
        to: *mut u8,
        len: usize,
    ) {
        let [least, greatest] = self.bounds();
        let (least, greatest) = (S::f32s::splat(simd, least), S::f32s::splat(simd, greatest));
        #[cfg(target_arch = "x86_64")]
        if size_of::<S::f32s>() == 32 && len == 8 * VECTORS && VECTORS > 1 {
            use std::arch::x86_64::*;
            // SAFETY: only the token of AVX2 has such vectors, and the caller vouches for the
            // bytes. Packing saturates, and NaN converts to the least integer.
            unrolled!(pair in VECTORS / 2 => unsafe {
                let low = _mm256_cvtps_epi32(bits(if_less(greatest, steps[2 * pair])));
                let high = _mm256_cvtps_epi32(bits(if_less(greatest, steps[2 * pair + 1])));
                let zero = _mm256_set1_epi16(as_unsigned(self.signed, self.zero_point).1);
                let words = _mm256_adds_epi16(_mm256_packs_epi32(low, high), zero);
                let bytes = _mm_packus_epi16(_mm256_castsi256_si128(words), _mm256_extracti128_si256::<1>(words));
                let flip = _mm_set1_epi8(if self.signed { i8::MIN } else { 0 });
                let bytes = _mm_xor_si128(_mm_shuffle_epi32::<0b11_01_10_00>(bytes), flip);
                _mm_storeu_si128(to.add(16 * pair).cast(), bytes);
            });
            return;
        }
        let lanes = S::f32s::LEN;
        unrolled!(vector in VECTORS => {
            let rounded = if_less(if_greater(steps[vector], least), greatest) + SHIFTER;
            let words = rounded.bitcast::<S::u32s>() + self.zero_point as u32;
            let mut bytes = [0; 16];
            zip(&mut bytes, words.as_slice()).for_each(|(byte, &word)| *byte = word as u8);
            // SAFETY: only lanes among the caller's bytes are written.
            unsafe {
                match len.saturating_sub(vector * lanes) {
                    0 => {}
                    rest if rest < lanes => to.add(vector * lanes).copy_from_nonoverlapping(bytes.as_ptr(), rest),
                    _ => to.add(vector * lanes).copy_from_nonoverlapping(bytes.as_ptr(), lanes),
                }
            }
        });
    }

    /// Writes `x / scale`, rounded to even, plus the zero point, saturated. NaN gives the least.
    pub fn quantize(self, isa: Isa, values: &[f32], bytes: &mut [u8]) {
        let (Self { scale, zero_point, .. }, [least, greatest]) = (self, self.bounds());
        with_simd!(isa, _ => for (byte, &x) in zip(bytes, values) {
            let steps = x / scale;
            let steps = if steps > least { steps } else { least };
            let steps = if steps < greatest { steps } else { greatest };
            *byte = ((steps + SHIFTER).to_bits() as u8).wrapping_add(zero_point as u8);
        });
    }

    /// Writes `(byte - zero_point) * scale`.
    pub fn dequantize(self, isa: Isa, bytes: &[u8], values: &mut [f32]) {
        let (flip, zero_point) = as_unsigned(self.signed, self.zero_point);
        with_simd!(isa, _ => for (value, &byte) in zip(values, bytes) {
            *value = (i32::from(byte ^ flip) - i32::from(zero_point)) as f32 * self.scale;
        });
    }
}

/// The bits to flip in a byte so that it can be read as unsigned, and its zero point then.
fn as_unsigned(signed: bool, zero_point: i16) -> (u8, i16) {
    if signed { (0x80, zero_point + 128) } else { (0, zero_point) }
}

/// The least and the greatest of the values and zero, ignoring NaN.
pub fn range_with_zero(isa: Isa, values: &[f32]) -> [f32; 2] {
    with_simd!(isa, simd => {
        let least = fold(simd, values, (0.0, 0.0),
            #[inline(always)] |least, x| x.simd_lt(least).select(x, least),
            #[inline(always)] |a, b| a.min(b));
        let greatest = fold(simd, values, (0.0, 0.0),
            #[inline(always)] |greatest, x| x.simd_gt(greatest).select(x, greatest),
            #[inline(always)] |a, b| a.max(b));
        [least.reduce_min(), greatest.reduce_max()]
    })
}

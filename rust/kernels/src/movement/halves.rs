//! Conversion between `float32` and the half floats, free of branches so that it vectorises.

use super::cast::map;
use crate::Isa;

#[inline(always)]
pub(super) fn from_bfloat16(bits: u16) -> f32 {
    f32::from_bits(u32::from(bits) << 16)
}

#[inline(always)]
pub(super) fn to_bfloat16(value: f32) -> u16 {
    let bits = value.to_bits();
    let nearest_even = bits.wrapping_add(0x7fff + ((bits >> 16) & 1));
    ((if value.is_nan() { bits | 0x0040_0000 } else { nearest_even }) >> 16) as u16
}

/// What turns a `float16` exponent into a `float32` one, once it is shifted into place.
const REBIAS: u32 = (127 - 15) << 23;
const LEAST_NORMAL: f32 = 1.0 / 16384.0;

#[inline(always)]
pub(crate) fn from_float16(bits: u16) -> f32 {
    let bits = u32::from(bits);
    let shifted = (bits & 0x7fff) << 13;
    let subnormal = f32::from_bits(shifted + LEAST_NORMAL.to_bits()) - LEAST_NORMAL;
    let normal = shifted + if bits & 0x7c00 == 0x7c00 { 2 * REBIAS } else { REBIAS };
    let magnitude = if bits & 0x7c00 == 0 { subnormal.to_bits() } else { normal };
    f32::from_bits(magnitude | (bits & 0x8000) << 16)
}

#[inline(always)]
fn to_float16(value: f32) -> u16 {
    let size = value.abs();
    let bits = size.to_bits();
    // Beside one half, a float32's last place is worth a subnormal float16's.
    let subnormal = (size + 0.5).to_bits().wrapping_sub(0.5f32.to_bits());
    let normal = bits.wrapping_sub(REBIAS).wrapping_add(0xfff + ((bits >> 13) & 1)) >> 13;
    let finite = if size < LEAST_NORMAL { subnormal } else { normal };
    let special = if size.is_nan() { 0x7e00 | (bits >> 13) & 0x3ff } else { 0x7c00 };
    let magnitude = if size < 65536.0 { finite } else { special };
    (magnitude | (value.to_bits() >> 16) & 0x8000) as u16
}

pub(super) unsafe fn widen_float16(isa: Isa, source: *const u8, target: *mut u8, len: usize) {
    // SAFETY: the caller vouches for `len` elements, and the instruction set for F16C.
    unsafe {
        let done = match isa {
            #[cfg(target_arch = "x86_64")]
            Isa::Avx2(..) | Isa::Avx512(_) => f16c::widen(source, target, len),
            _ => 0,
        };
        map(isa, source.add(2 * done), target.add(4 * done), len - done, from_float16);
    }
}

pub(super) unsafe fn narrow_to_float16(isa: Isa, source: *const u8, target: *mut u8, len: usize) {
    // SAFETY: the caller vouches for `len` elements, and the instruction set for F16C.
    unsafe {
        let done = match isa {
            #[cfg(target_arch = "x86_64")]
            Isa::Avx2(..) | Isa::Avx512(_) => f16c::narrow(source, target, len),
            _ => 0,
        };
        map(isa, source.add(4 * done), target.add(2 * done), len - done, to_float16);
    }
}

/// Each function converts the whole vectors of a run, and returns how many elements those held.
#[cfg(target_arch = "x86_64")]
mod f16c {
    use std::arch::x86_64::*;

    #[target_feature(enable = "f16c")]
    pub(super) unsafe fn widen(source: *const u8, target: *mut u8, len: usize) -> usize {
        for vector in 0..len / 8 {
            // SAFETY: the vector lies within the caller's `len` elements.
            unsafe {
                let halves = _mm_loadu_si128(source.add(16 * vector).cast());
                _mm256_storeu_ps(target.add(32 * vector).cast(), _mm256_cvtph_ps(halves));
            }
        }
        len & !7
    }

    #[target_feature(enable = "f16c")]
    pub(super) unsafe fn narrow(source: *const u8, target: *mut u8, len: usize) -> usize {
        for vector in 0..len / 8 {
            // SAFETY: the vector lies within the caller's `len` elements.
            unsafe {
                let floats = _mm256_loadu_ps(source.add(32 * vector).cast());
                let halves = _mm256_cvtps_ph::<_MM_FROUND_TO_NEAREST_INT>(floats);
                _mm_storeu_si128(target.add(16 * vector).cast(), halves);
            }
        }
        len & !7
    }
}

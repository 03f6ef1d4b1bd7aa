//! The ways of x86 to multiply four unsigned bytes by four signed ones.

use std::arch::asm;
use std::arch::x86_64::*;

use fearless_simd::prelude::*;
use fearless_simd::{Avx2, Avx512};

use super::TileSums;
use super::bytes::{Dot, add_word};
use crate::dispatch::unrolled;
use crate::raw::bits;

/// Implements [`Dot`] with an expression that adds the products of one quad in each lane.
macro_rules! dot_by_quads {
    ($type:ty, $token:ty, $(saturates: $saturates:expr,)? |$sum:ident, $unsigned:ident, $signed:ident| $add:expr) => {
        impl Dot<$token> for $type {
            $(const SATURATES: bool = $saturates;)?

            #[inline(always)]
            unsafe fn add_octet<const ROWS: usize, const VECTORS: usize, const UNSIGNED_RIGHT: bool>(
                simd: $token,
                rows: [*const u8; ROWS],
                quads: impl Fn(usize, usize) -> <$token as Simd>::u32s,
                sums: &mut TileSums<<$token as Simd>::u32s, ROWS, VECTORS>,
            ) {
                // SAFETY: an octet has two words, and the caller vouches for the instructions.
                unrolled!(half in 2 => unsafe {
                    add_word(
                        simd,
                        (rows, half),
                        #[inline(always)]
                        |vector| quads(half, vector),
                        sums,
                        #[inline(always)]
                        |sum, left, right| {
                            let (a, b) = if UNSIGNED_RIGHT { (right, left) } else { (left, right) };
                            let ($sum, $unsigned, $signed) = (bits(sum), bits(a), bits(b));
                            bits($add)
                        },
                    )
                });
            }
        }
    };
}

/// `vpdpbusd`, which our AVX-512 includes.
#[derive(Clone, Copy)]
pub(in crate::gemm) struct Vnni512;
dot_by_quads!(Vnni512, Avx512, |sum, a, b| _mm512_dpbusd_epi32(sum, a, b));

/// `vpdpbusd` on 256 bits, in AVX's encoding or else AVX-512's.
#[derive(Clone, Copy)]
pub(in crate::gemm) struct Vnni256<const IS_AVX: bool>;
dot_by_quads!(Vnni256<true>, Avx2, |sum, a, b| dpbusd::<true>(sum, a, b));
dot_by_quads!(Vnni256<false>, Avx2, |sum, a, b| dpbusd::<false>(sum, a, b));

/// `vpmaddubsw`, whose sums of two products saturate at 16 bits.
#[derive(Clone, Copy)]
pub(in crate::gemm) struct Maddubs;
dot_by_quads!(Maddubs, Avx2, saturates: true, |sum, a, b| {
    let products = _mm256_madd_epi16(_mm256_maddubs_epi16(a, b), _mm256_set1_epi16(1));
    opaque(_mm256_add_epi32(sum, products))
});

/// In assembly, the instruction can stand in a function that is compiled for AVX2 alone.
///
/// # Safety
/// The processor must have it in that encoding.
#[inline]
#[target_feature(enable = "avx2")]
unsafe fn dpbusd<const IS_AVX: bool>(mut sum: __m256i, a: __m256i, b: __m256i) -> __m256i {
    macro_rules! encoded {
        ($prefix:literal) => {
            asm!(
                concat!($prefix, " vpdpbusd {}, {}, {}"),
                inout(ymm_reg) sum,
                in(ymm_reg) a,
                in(ymm_reg) b,
                options(pure, nomem, nostack, preserves_flags)
            )
        };
    }
    // SAFETY: the caller's promise. It touches only these registers.
    unsafe { if IS_AVX { encoded!("{{vex}}") } else { encoded!("{{evex}}") } }
    sum
}

/// The same vector, of which the compiler knows nothing.
#[inline]
#[target_feature(enable = "avx2")]
pub(super) fn opaque(mut vector: __m256i) -> __m256i {
    // SAFETY: there is no instruction.
    unsafe { asm!("/* {} */", inout(ymm_reg) vector, options(nomem, nostack, preserves_flags)) };
    vector
}

//! The ways of arm64 to multiply signed bytes. They are in assembly, as their intrinsics are not
//! stable.

use std::arch::aarch64::*;
use std::arch::asm;

use fearless_simd::{Neon, u32x4};

use super::TileSums;
use super::bytes::{Dot, add_word};
use crate::dispatch::unrolled;
use crate::raw::bits;

/// Applies an instruction of an extension to `sum` and two vectors of bytes.
macro_rules! accumulate {
    ($extension:literal, $instruction:literal, $sum:expr, $a:expr, $b:expr) => {{
        let (mut sum, a, b): (uint32x4_t, uint32x4_t, uint32x4_t) = (bits($sum), bits($a), bits($b));
        asm!(
            concat!(".arch_extension ", $extension),
            concat!($instruction, " {:v}.4s, {:v}.16b, {:v}.16b"),
            inout(vreg) sum,
            in(vreg) a,
            in(vreg) b,
            options(pure, nomem, nostack, preserves_flags)
        );
        bits(sum)
    }};
}

/// `sdot`: a quad in each lane.
#[derive(Clone, Copy)]
pub(in crate::gemm) struct Sdot;

impl Dot<Neon> for Sdot {
    const IS_MIXED: bool = false;

    #[inline(always)]
    unsafe fn add_octet<const ROWS: usize, const VECTORS: usize, const UNSIGNED_RIGHT: bool>(
        simd: Neon,
        rows: [*const u8; ROWS],
        quads: impl Fn(usize, usize) -> u32x4<Neon>,
        sums: &mut TileSums<u32x4<Neon>, ROWS, VECTORS>,
    ) {
        // SAFETY: an octet has two words, and the caller vouches for the instruction.
        unrolled!(half in 2 => unsafe {
            add_word(
                simd,
                (rows, half),
                #[inline(always)]
                |vector| quads(half, vector),
                sums,
                #[inline(always)]
                |sum, left, right| accumulate!("dotprod", "sdot", sum, left, right),
            )
        });
    }
}

/// `smmla`: the octets of two rows by those of two columns. Of the two vectors of a pair of rows,
/// the first then sums two columns for both rows, and the second the other two.
#[derive(Clone, Copy)]
pub(in crate::gemm) struct Smmla;

impl Dot<Neon> for Smmla {
    const IS_MIXED: bool = false;

    #[inline(always)]
    unsafe fn add_octet<const ROWS: usize, const VECTORS: usize, const UNSIGNED_RIGHT: bool>(
        simd: Neon,
        rows: [*const u8; ROWS],
        quads: impl Fn(usize, usize) -> u32x4<Neon>,
        sums: &mut TileSums<u32x4<Neon>, ROWS, VECTORS>,
    ) {
        // SAFETY: the caller vouches for each row's octet and for both extensions.
        unsafe {
            if ROWS == 1 {
                return Sdot::add_octet::<ROWS, VECTORS, UNSIGNED_RIGHT>(simd, rows, quads, sums);
            }
            let mut pairs = [vdupq_n_u8(0); ROWS];
            unrolled!(pair in ROWS / 2 => {
                pairs[pair] = vcombine_u8(vld1_u8(rows[2 * pair]), vld1_u8(rows[2 * pair + 1]));
            });
            unrolled!(vector in VECTORS => {
                let (early, late) = (bits(quads(0, vector)), bits(quads(1, vector)));
                let columns = [vzip1q_u32(early, late), vzip2q_u32(early, late)];
                unrolled!(row in ROWS => {
                    let sum = &mut sums[row][vector];
                    *sum = accumulate!("i8mm", "smmla", *sum, pairs[row / 2], columns[row % 2]);
                });
            });
        }
    }

    #[inline(always)]
    fn reorder<const ROWS: usize, const VECTORS: usize>(
        sums: &mut TileSums<u32x4<Neon>, ROWS, VECTORS>,
    ) {
        // SAFETY: these are all vectors of 128 bits, and every arm64 processor has NEON.
        unrolled!(pair in ROWS / 2 => unrolled!(vector in VECTORS => unsafe {
            let (first, second) = (bits(sums[2 * pair][vector]), bits(sums[2 * pair + 1][vector]));
            sums[2 * pair][vector] = bits(vzip1q_u64(first, second));
            sums[2 * pair + 1][vector] = bits(vzip2q_u64(first, second));
        }));
    }
}

/// Reads four `float16` as floats.
///
/// # Safety
/// They must be readable.
#[inline(always)]
pub(super) unsafe fn widen_float16(from: *const u16) -> float32x4_t {
    let floats;
    // SAFETY: the caller vouches for the halves, and the instruction is part of NEON.
    unsafe {
        asm!(
            "fcvtl {:v}.4s, {:v}.4h",
            lateout(vreg) floats,
            in(vreg) vld1_u16(from),
            options(pure, nomem, nostack, preserves_flags)
        );
    }
    floats
}

//! Conversions between floats and 8-bit integers, and to the operands of an 8-bit product.

use std::iter::zip;

use fearless_simd::prelude::*;

use super::run::fold;
use crate::{Isa, with_simd};

/// One scale and zero point between `f32` and bytes.
#[derive(Clone, Copy, Debug)]
pub struct Quantizer {
    /// The distance between neighbouring values.
    pub scale: f32,
    /// The integer that stands for zero.
    pub zero_point: i16,
    /// Whether the bytes are `i8`.
    pub signed: bool,
}

impl Quantizer {
    /// Writes `x / scale`, rounded to even, plus the zero point, saturated. NaN gives the least.
    pub fn quantize(self, isa: Isa, values: &[f32], bytes: &mut [u8]) {
        // Adding this rounds to an integer, which the sum's low bits then hold.
        const SHIFTER: f32 = (3 << 22) as f32;
        let Self { scale, zero_point, signed } = self;
        let least = f32::from(if signed { -128 } else { 0 } - zero_point);
        let greatest = least + 255.0;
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

/// Writes each byte less the zero point.
pub fn widen_row(isa: Isa, bytes: &[u8], signed: bool, zero_point: i16, wide: &mut [i16]) {
    let (flip, zero_point) = as_unsigned(signed, zero_point);
    with_simd!(isa, _ => for (wide, &byte) in zip(wide, bytes) {
        *wide = i16::from(byte ^ flip) - zero_point;
    });
}

/// Writes each signed byte of a panel less its zero point. `zero_points` are those of one row.
pub fn widen_pairs(isa: Isa, panel: &[u8], zero_points: &[i16], wide: &mut [i16]) {
    with_simd!(isa, simd => widen_pairs_with(simd, panel, zero_points, wide));
}

#[inline(always)]
fn widen_pairs_with<S: Simd>(simd: S, panel: &[u8], zero_points: &[i16], wide: &mut [i16]) {
    let (width, lanes, half) = (zero_points.len(), S::u8s::LEN, S::i16s::LEN);
    let (flip, shift) = as_unsigned(true, 0);
    for (bytes, wide) in zip(panel.chunks_exact(width), wide.chunks_exact_mut(width)) {
        let targets = zip(wide.chunks_exact_mut(lanes), zero_points.chunks_exact(lanes));
        for (bytes, (wide, zero_points)) in zip(bytes.chunks_exact(lanes), targets) {
            let (low, high) = (S::u8s::from_slice(simd, bytes) ^ flip).widen();
            let (wide, (first, second)) = (wide.split_at_mut(half), zero_points.split_at(half));
            (low.cast_signed() - shift - S::i16s::from_slice(simd, first)).store_slice(wide.0);
            (high.cast_signed() - shift - S::i16s::from_slice(simd, second)).store_slice(wide.1);
        }
    }
}

/// Writes each byte as unsigned, which raises a signed one by 128.
pub fn to_unsigned(isa: Isa, bytes: &[u8], signed: bool, unsigned: &mut [u8]) {
    let (flip, _) = as_unsigned(signed, 0);
    with_simd!(isa, _ => for (slot, &byte) in zip(unsigned, bytes) {
        *slot = byte ^ flip;
    });
}

/// The wrapping sum of what [`to_unsigned`] would write.
pub fn unsigned_sum(isa: Isa, bytes: &[u8], signed: bool) -> i32 {
    let ((flip, _), mut sum) = (as_unsigned(signed, 0), 0i32);
    with_simd!(isa, _ => for &byte in bytes {
        sum = sum.wrapping_add((byte ^ flip).into());
    });
    sum
}

/// Takes `factor` times the `value` of its term from each sum, wrapping.
pub fn subtract_multiple<T: Copy>(
    isa: Isa,
    sums: &mut [i32],
    factor: i32,
    terms: &[T],
    value: impl Fn(T) -> i32,
) {
    with_simd!(isa, _ => for (sum, &term) in zip(sums, terms) {
        *sum = sum.wrapping_sub(factor.wrapping_mul(value(term)));
    });
}

/// Replaces the bits of `i32` sums by each sum times the product of `scale` and its own scale.
pub fn scale_sums(isa: Isa, sums: &mut [f32], scale: f32, scales: &[f32]) {
    with_simd!(isa, _ => for (sum, &own) in zip(sums, scales) {
        *sum = sum.to_bits() as i32 as f32 * (scale * own);
    });
}

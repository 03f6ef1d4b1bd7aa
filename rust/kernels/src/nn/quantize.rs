//! Conversions between floats and 8-bit integers.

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

//! The forms of operands that are quantised in blocks along the depth.
//!
//! A weight is `(value - zero point) * scale`, with unsigned values of 4 or 8 bits. In a panel, a
//! block has three parts, in each of which the columns lie side by side:
//!
//! 1. The values, a 32-bit word of each column at a time. With 4 bits a word holds an octet: the
//!    first quad in its bytes' low halves, and the second in their high halves.
//! 2. The scales, as `float32`.
//! 3. If there are any, the zero points, as `bfloat16`, which holds them exactly.
//!
//! On the left, a block has its scale, minus the sum of its values, and then the values, which are
//! from -127 to 127.

use std::iter::zip;

use tensorscope_base::{Result, ensure};

use super::bytes::OCTET;
use super::{ByteProduct, Encoding, Gemm};
use crate::{Isa, with_simd};

/// The bytes before the values of a block on the left.
pub(super) const LEFT_HEADER: usize = 8;

/// The size of blocks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct BlockFormat {
    bits: u8,
    len: u16,
    has_zero_points: bool,
}

/// What a block of weights has beside its values.
#[derive(Clone, Copy, Debug)]
pub struct BlockParameters {
    /// The distance between neighbouring values.
    pub scale: f32,
    /// The value that stands for zero.
    pub zero_point: u8,
}

impl BlockFormat {
    /// The most values in a block. With more, a block's integer sum could pass 2²⁴.
    pub const LONGEST: usize = 256;

    /// Checks a format. Without zero points, the [middle](Self::middle) value stands for zero.
    pub fn new(bits: i64, len: i64, has_zero_points: bool) -> Result<Self> {
        ensure!(matches!(bits, 4 | 8), "the bits must be 4 or 8, not {bits}");
        ensure!(
            matches!(len, 16 | 32 | 64 | 128 | 256),
            "the block size must be 16, 32, 64, 128 or 256, not {len}"
        );
        Ok(Self { bits: bits as u8, len: len as u16, has_zero_points })
    }

    /// The bits of a value.
    #[inline(always)]
    pub fn bits(self) -> usize {
        self.bits.into()
    }

    /// The values in a block.
    #[inline(always)]
    #[expect(clippy::len_without_is_empty, reason = "a block is never empty")]
    pub fn len(self) -> usize {
        self.len.into()
    }

    /// Whether each block has a zero point of its own.
    #[inline(always)]
    pub fn has_zero_points(self) -> bool {
        self.has_zero_points
    }

    /// 8 or 128.
    #[inline(always)]
    pub fn middle(self) -> u8 {
        1 << (self.bits - 1)
    }

    /// The bytes of a block's values.
    #[inline(always)]
    pub fn value_bytes(self) -> usize {
        self.len() * self.bits() / 8
    }

    /// The bytes of a block of one column in a panel.
    #[inline(always)]
    pub(super) fn column_bytes(self) -> usize {
        self.value_bytes() + 4 + 2 * usize::from(self.has_zero_points)
    }

    /// The bytes of a block on the left.
    pub(super) fn left_bytes(self, by: ByteProduct) -> usize {
        LEFT_HEADER + self.len() / OCTET * by.octet_bytes()
    }

    /// Rounds weights to the nearest of the values that span them and zero. There must be zero
    /// points. Gives nothing if a weight is not finite.
    pub fn quantize(self, isa: Isa, weights: &[f32], values: &mut [u8]) -> Option<BlockParameters> {
        assert!(self.has_zero_points);
        let top = i32::from(u8::MAX >> (8 - self.bits));
        with_simd!(isa, _ => {
            // As integers, floats of one sign keep their order, and NaN is the greatest.
            let (mut positive, mut negative) = (0, (-0f32).to_bits());
            for weight in weights {
                positive = positive.max(weight.to_bits() as i32);
                negative = negative.max(weight.to_bits());
            }
            let [greatest, least] = [positive as u32, negative].map(f32::from_bits);
            // Their difference might overflow `f32`.
            let scale = ((f64::from(greatest) - f64::from(least)) / f64::from(top)) as f32;
            let divisor = if scale > 0.0 { scale } else { 1.0 };
            let zero_point = nearest(-least / divisor).clamp(0, top);
            for (value, &weight) in zip(values, weights) {
                *value = nearest(weight / divisor).wrapping_add(zero_point).clamp(0, top) as u8;
            }
            scale.is_finite().then_some(BlockParameters { scale, zero_point: zero_point as u8 })
        })
    }
}

/// Adding this to a small float rounds it to the nearest integer, with ties to even. The sum's
/// low bits then hold that.
const SHIFTER: f32 = (3 << 22) as f32;

/// Rounds a small float without the library call that some targets would make.
#[inline(always)]
fn nearest(value: f32) -> i32 {
    (value + SHIFTER).to_bits().wrapping_sub(SHIFTER.to_bits()) as i32
}

impl Gemm {
    /// Puts a whole block of column `col`, given as a byte for each value, into that block of a
    /// panel.
    pub fn place_block(self, target: &mut [u8], col: usize, values: &[u8], block: BlockParameters) {
        let (Encoding::Blocks(format) | Encoding::BlocksByBytes(format, _)) = self.encoding else {
            panic!("{self:?} has no blocks");
        };
        let (width, words) = (self.panel_width(), format.value_bytes() / 4);
        let mut put = |word: usize, bytes: [u8; 4]| {
            target[4 * (word * width + col)..][..4].copy_from_slice(&bytes);
        };
        let quads = values[..format.len()].as_chunks::<4>().0;
        let quad = |index: usize| u32::from_ne_bytes(quads[index]);
        for word in 0..words {
            let bits = match format.bits {
                4 => quad(2 * word) & 0x0f0f_0f0f | (quad(2 * word + 1) & 0x0f0f_0f0f) << 4,
                _ => quad(word),
            };
            put(word, bits.to_ne_bytes());
        }
        put(words, block.scale.to_ne_bytes());
        if format.has_zero_points {
            let bfloat = (f32::from(block.zero_point).to_bits() >> 16) as u16;
            target[4 * (words + 1) * width + 2 * col..][..2].copy_from_slice(&bfloat.to_ne_bytes());
        }
    }

    /// Quantises part of a row of the left operand, from the start of a block on. A block that
    /// holds an infinity or a NaN makes all its products NaN.
    pub fn quantize_left(self, values: &[f32], target: &mut [u8]) {
        let Encoding::BlocksByBytes(format, by) = self.encoding else {
            panic!("{self:?} takes no quantised blocks");
        };
        assert_eq!(target.len(), self.row_bytes(values.len()));
        with_simd!(self.isa, _ => match format.len() {
            16 => quantize_blocks::<16>(self, by, values, target),
            32 => quantize_blocks::<32>(self, by, values, target),
            64 => quantize_blocks::<64>(self, by, values, target),
            128 => quantize_blocks::<128>(self, by, values, target),
            _ => quantize_blocks::<256>(self, by, values, target),
        });
    }
}

#[inline(always)]
fn quantize_blocks<const LEN: usize>(
    gemm: Gemm,
    by: ByteProduct,
    values: &[f32],
    target: &mut [u8],
) {
    let targets = target.chunks_exact_mut(LEFT_HEADER + LEN / OCTET * by.octet_bytes());
    let mut padded = [0.0; LEN];
    for (values, target) in zip(values.chunks(LEN), targets) {
        let values: &[f32; LEN] = match values.try_into() {
            Ok(whole) => whole,
            Err(_) => {
                padded[..values.len()].copy_from_slice(values);
                &padded
            }
        };
        // As integers, magnitudes keep their order, and NaN is the greatest.
        let mut largest = 0;
        for value in values {
            largest = largest.max(value.abs().to_bits());
        }
        let largest = f32::from_bits(largest);
        // Values too small for their factor to be finite all become zero.
        let factor = if largest >= 128.0 / f32::MAX { 127.0 / largest } else { 0.0 };
        let (mut bytes, mut total) = ([0; LEN], 0);
        for (byte, &value) in zip(&mut bytes, values) {
            let rounded = nearest(value * factor) as i8;
            (*byte, total) = (rounded as u8, total + i32::from(rounded));
        }
        let scale = if largest.is_finite() { largest / 127.0 } else { f32::NAN };
        let (header, target) = target.split_at_mut(LEFT_HEADER);
        header.copy_from_slice(bytemuck::bytes_of(&[scale, -total as f32]));
        match by {
            ByteProduct::Pairs => by.prepare(gemm.isa, &bytes, true, target),
            _ => target.copy_from_slice(&bytes),
        }
    }
}

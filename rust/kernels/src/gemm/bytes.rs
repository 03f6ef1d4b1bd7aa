//! The forms of 8-bit operands.
//!
//! A panel holds signed bytes, with a *quad* of neighbours in depth for each column in turn. Depth
//! is padded with zeros to whole *octets*, on both sides of the product.

use std::iter::zip;
use std::slice;

use super::{Gemm, Left, Matrix, Row};
use crate::{Isa, with_simd};

/// The depth that one pass of an inner loop takes.
pub(super) const OCTET: usize = 8;

/// The form in which the instructions for a product of bytes take its left operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ByteProduct {
    /// Widened to 16 bits, with the even elements of each quad before the odd ones.
    Pairs,
    /// As it is, where one operand is unsigned.
    Quads,
    /// As it is, where both are signed.
    SignedQuads,
}

impl ByteProduct {
    /// The quickest that is exact. Without VNNI, that depends on the weights' [`Marks`].
    pub(super) fn best(isa: Isa, has_few_marks: bool) -> Self {
        match (isa, has_few_marks) {
            #[cfg(target_arch = "x86_64")]
            (Isa::Avx512(_) | Isa::Avx2(_, Some(_)), _) | (Isa::Avx2(..), true) => Self::Quads,
            #[cfg(target_arch = "aarch64")]
            (Isa::Neon(_, Some(_)), _) => Self::SignedQuads,
            _ => Self::Pairs,
        }
    }

    pub(super) fn octet_bytes(self) -> usize {
        if self == Self::Pairs { 2 * OCTET } else { OCTET }
    }

    /// Whether a row of whole octets of such bytes is in this form already.
    pub fn takes_as_it_is(self, signed: bool) -> bool {
        self != Self::Pairs && self.shift(signed) == 0
    }

    /// What [`Self::prepare`] adds to such bytes, and so to their zero point.
    pub fn shift(self, signed: bool) -> i32 {
        match (self, signed) {
            (Self::Quads, true) => 128,
            (Self::SignedQuads, false) => -128,
            _ => 0,
        }
    }

    /// Writes whole octets in this form. `target` must have just the room for that.
    pub fn prepare(self, isa: Isa, bytes: &[u8], signed: bool, target: &mut [u8]) {
        assert_eq!(OCTET * target.len(), bytes.len() * self.octet_bytes());
        let flip = self.shift(signed) as u8;
        with_simd!(isa, _ => if self == Self::Pairs {
            for (wide, &quad) in zip(target.as_chunks_mut().0, bytes.as_chunks().0) {
                *wide = widened(quad, signed);
            }
        } else {
            for (slot, &byte) in zip(target, bytes) {
                *slot = byte ^ flip;
            }
        });
    }

    /// The wrapping sum of each row's elements.
    ///
    /// # Safety
    /// The rows must be readable, and in this form.
    #[inline(never)]
    pub(super) unsafe fn row_totals(
        self,
        isa: Isa,
        left: &Left,
        rows: &[Row],
    ) -> [i32; Gemm::TILE_ROWS] {
        let (mut totals, len) = ([0i32; _], left.depth.div_ceil(OCTET) * self.octet_bytes());
        with_simd!(isa, _ => for (total, row) in zip(&mut totals, rows) {
            for run in left.runs {
                // SAFETY: the caller vouches for each run, with its padding.
                let bytes = unsafe { slice::from_raw_parts(left.origin.offset(row.input + run.input), len) };
                *total = total.wrapping_add(match self {
                    Self::Pairs => wrapping_sum(bytes.as_chunks().0, |it| i16::from_ne_bytes(it).into()),
                    Self::Quads => wrapping_sum(bytes, i32::from),
                    Self::SignedQuads => wrapping_sum(bytes, |it| (it as i8).into()),
                });
            }
        });
        totals
    }
}

/// A flag for each octet of depth in some panels, which says that AVX2's quick multiplication could
/// saturate there. It adds two products in 16 bits, so two neighbouring weights may sum to 128 at
/// most. In a trained layer few do, and a marked octet takes two passes.
#[derive(Clone, Copy, Debug)]
pub struct Marks(*const u8);

impl Marks {
    /// The bytes of an octet in one of AVX2's panels.
    pub const PANEL_BYTES: usize = 16 * OCTET;

    /// Whether marks make any difference on an instruction set.
    pub fn matter_on(isa: Isa) -> bool {
        ByteProduct::best(isa, true) != ByteProduct::best(isa, false)
    }

    /// Sets the flag of each octet.
    pub fn find(isa: Isa, panels: &[u8], flags: &mut [u8]) {
        with_simd!(isa, _ => for (flag, octet) in zip(flags, panels.as_chunks::<{ Self::PANEL_BYTES }>().0) {
            let mut largest = 0;
            for pair in octet.as_chunks().0 {
                let both = i16::from_le_bytes(*pair);
                largest = largest.max(((both << 8 >> 8) + (both >> 8)).abs());
            }
            *flag = u8::from(largest > 128);
        });
    }

    /// The flags that were found for the panels at `origin`. They serve any part of those.
    pub fn new(flags: *const u8, origin: *const u8) -> Self {
        Self(flags.wrapping_sub(origin.addr() / Self::PANEL_BYTES))
    }

    /// The flag of the octet at an address. That of the next octet follows it.
    #[inline(always)]
    pub(super) fn at(self, octet: *const u8) -> *const u8 {
        self.0.wrapping_add(octet.addr() / Self::PANEL_BYTES)
    }
}

#[inline(always)]
fn wrapping_sum<T: Copy>(items: &[T], value: impl Fn(T) -> i32) -> i32 {
    let mut sum = 0i32;
    for &item in items {
        sum = sum.wrapping_add(value(item));
    }
    sum
}

#[inline(always)]
fn widened([a, b, c, d]: [u8; 4], signed: bool) -> [u8; 8] {
    let flip = if signed { 0x80 } else { 0 };
    let wide = |byte: u8| i16::from(byte ^ flip) - i16::from(flip);
    bytemuck::cast([wide(a), wide(c), wide(b), wide(d)])
}

impl Gemm {
    /// Packs some depth of one panel's columns, lowering each byte by `shift`, and adds the signed
    /// bytes to their columns' sums.
    ///
    /// # Safety
    /// `weights` must be readable bytes.
    pub unsafe fn pack_bytes(
        self,
        weights: &Matrix,
        shift: u8,
        target: &mut [u8],
        sums: &mut [i32],
    ) {
        assert!(weights.cols <= sums.len() && sums.len() == self.panel_width());
        assert_eq!(target.len(), self.panel_bytes(weights.rows));
        with_simd!(self.isa, _ => for (row, first) in zip(target.chunks_exact_mut(4 * sums.len()), (0..).step_by(4)) {
            // SAFETY: the caller's promise.
            unsafe { gather_quads(weights, first, shift, row.as_chunks_mut().0) };
            for byte in &mut *row {
                *byte = byte.wrapping_sub(shift);
            }
            for (sum, quad) in zip(&mut *sums, row.as_chunks::<4>().0) {
                let word = i32::from_le_bytes(*quad);
                let total = (word << 24 >> 24) + (word << 16 >> 24) + (word << 8 >> 24) + (word >> 24);
                *sum = sum.wrapping_add(total);
            }
        });
    }
}

/// Copies four rows of each column, from row `first` on. What lies beyond the matrix is `padding`.
///
/// # Safety
/// The matrix must be readable bytes, and have no more columns than there are quads.
#[inline(always)]
unsafe fn gather_quads(weights: &Matrix, first: usize, padding: u8, quads: &mut [[u8; 4]]) {
    let len = weights.rows.saturating_sub(first).min(4);
    if len < 4 || weights.cols < quads.len() {
        quads.fill([padding; 4]);
    }
    let quads = quads[..weights.cols].iter_mut().enumerate();
    // SAFETY: every row and column that is read lies within the matrix.
    unsafe {
        if len == 4 && weights.col_stride == 1 {
            let [a, b, c, d] = [0, 1, 2, 3].map(|row| weights.at::<u8>(first + row, 0));
            for (col, quad) in quads {
                let at = |row: *mut u8| u32::from(*row.add(col));
                *quad = (at(a) | at(b) << 8 | at(c) << 16 | at(d) << 24).to_le_bytes();
            }
        } else if len == 4 && weights.row_stride == 1 {
            quads.for_each(|(col, quad)| *quad = *weights.at::<u8>(first, col).cast());
        } else {
            for (col, quad) in quads {
                (0..len).for_each(|row| quad[row] = *weights.at(first + row, col));
            }
        }
    }
}

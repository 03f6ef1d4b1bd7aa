//! The inner loops for weights in [blocks](BlockFormat), which are decoded in registers.

use fearless_simd::prelude::*;

use super::bytes::Dot;
use super::floats::{BFloat16, PanelElement};
use super::{Multiplier, TileSums};
use crate::dispatch::unrolled;
use crate::gemm::blocks::LEFT_HEADER;
use crate::gemm::bytes::OCTET;
use crate::gemm::tile::LoopOperands;
use crate::gemm::{BlockFormat, PANEL_VECTORS};
use crate::raw::{load, store};
use crate::{Isa, with_simd};

/// The float 2²³, whose last place is worth one. An integer in its low bits is added to it.
const SHIFTER: f32 = (1 << 23) as f32;

/// One vector's columns of one block in a panel.
#[derive(Clone, Copy)]
struct BlockColumns<S> {
    simd: S,
    format: BlockFormat,
    block: *const u8,
    /// The vector's number within its panel.
    index: usize,
}

/// Every method asks that the block be readable, and in that format.
impl<S: Simd> BlockColumns<S> {
    const WIDTH: usize = PANEL_VECTORS * S::f32s::LEN;

    #[inline(always)]
    fn of<const ROWS: usize>(
        (simd, format): (S, BlockFormat),
        operands: &LoopOperands<ROWS>,
        block: usize,
        vector: usize,
    ) -> Self {
        let (block, index) = operands.locate(vector, block * format.column_bytes() * Self::WIDTH);
        Self { simd, format, block, index }
    }

    /// Word number `word` of each column's values.
    #[inline(always)]
    unsafe fn word(self, word: usize) -> S::u32s {
        let at = word * Self::WIDTH + self.index * S::u32s::LEN;
        // SAFETY: a block starts with its values.
        unsafe { load(self.simd, self.block.cast::<u32>().add(at)) }
    }

    #[inline(always)]
    unsafe fn scales(self) -> S::f32s {
        // SAFETY: the scales follow the values, as one more word of each column.
        unsafe { self.word(self.format.value_bytes() / 4).bitcast() }
    }

    #[inline(always)]
    unsafe fn zero_points(self) -> S::f32s {
        if !self.format.has_zero_points() {
            return S::f32s::splat(self.simd, self.format.middle().into());
        }
        let start = (self.format.value_bytes() + 4) * Self::WIDTH;
        // SAFETY: in such a format, the zero points follow the scales.
        unsafe { BFloat16::load(self.simd, self.block.add(start), self.index) }
    }

    /// The values of step `step` of an octet, plus [`SHIFTER`].
    #[inline(always)]
    unsafe fn shifted_values<const BITS: usize>(self, octet: usize, step: usize) -> S::f32s {
        let (word, shift) = match BITS {
            4 => (octet, 8 * (step % 4) + 4 * (step / 4)),
            _ => (2 * octet + step / 4, 8 * (step % 4)),
        };
        // SAFETY: the caller keeps the octet within the block.
        let word = unsafe { self.word(word) };
        ((word >> shift as u32) & ((1 << BITS) - 1) | SHIFTER.to_bits()).bitcast()
    }
}

/// Writes `depth` rows of one panel as floats.
///
/// # Safety
/// The panel must be readable, and `target` writable for those rows.
pub(in crate::gemm) unsafe fn widen_blocks(
    isa: Isa,
    format: BlockFormat,
    panel: *const u8,
    depth: usize,
    target: *mut f32,
) {
    // SAFETY: the caller's promise.
    with_simd!(isa, simd => unsafe {
        match format.bits() {
            4 => widen::<_, 4>(simd, format, panel, depth, target),
            _ => widen::<_, 8>(simd, format, panel, depth, target),
        }
    });
}

#[inline(always)]
unsafe fn widen<S: Simd, const BITS: usize>(
    simd: S,
    format: BlockFormat,
    mut block: *const u8,
    depth: usize,
    target: *mut f32,
) {
    let width = BlockColumns::<S>::WIDTH;
    for first in (0..depth).step_by(format.len()) {
        let len = format.len().min(depth - first);
        for index in 0..PANEL_VECTORS {
            let columns = BlockColumns { simd, format, block, index };
            // SAFETY: the block is whole, and only rows within the depth are written.
            unsafe {
                let (scales, zeros) = (columns.scales(), columns.zero_points() + SHIFTER);
                for octet in 0..len.div_ceil(OCTET) {
                    let to = target.add((first + octet * OCTET) * width + index * S::f32s::LEN);
                    let (mut rows, steps) = ([scales; OCTET], len - octet * OCTET);
                    unrolled!(step in OCTET => {
                        rows[step] = (columns.shifted_values::<BITS>(octet, step) - zeros) * scales;
                    });
                    unrolled!(step in OCTET => if step < steps {
                        store(rows[step], to.add(step * width));
                    });
                }
            }
        }
        block = block.wrapping_add(format.column_bytes() * width);
    }
}

/// Multiplies floats by blocks. The depth must be whole octets.
#[derive(Clone, Copy)]
pub(in crate::gemm) struct BlocksByFloats(pub BlockFormat);

impl<S: Simd> Multiplier<S> for BlocksByFloats {
    type Lane = f32;
    const PASS: usize = OCTET;
    const HAS_FEW_ROWS: bool = true;

    #[inline(always)]
    unsafe fn add_run<const ROWS: usize, const VECTORS: usize>(
        self,
        simd: S,
        operands: &mut LoopOperands<ROWS>,
        sums: &mut TileSums<S::f32s, ROWS, VECTORS>,
    ) {
        // SAFETY: the caller's promise.
        unsafe {
            match self.0.bits() {
                4 => by_floats::<S, ROWS, VECTORS, 4>((simd, self.0), operands, sums),
                _ => by_floats::<S, ROWS, VECTORS, 8>((simd, self.0), operands, sums),
            }
        }
    }
}

#[inline(always)]
unsafe fn by_floats<S: Simd, const ROWS: usize, const VECTORS: usize, const BITS: usize>(
    on @ (simd, format): (S, BlockFormat),
    operands: &LoopOperands<ROWS>,
    sums: &mut TileSums<S::f32s, ROWS, VECTORS>,
) {
    let zero = S::f32s::splat(simd, 0.0);
    for (block, first) in (0..operands.depth).step_by(format.len()).enumerate() {
        let columns = |vector| BlockColumns::of(on, operands, block, vector);
        let (mut unscaled, mut zeros) = ([[zero; VECTORS]; ROWS], [zero; VECTORS]);
        // SAFETY: the block is whole, and each octet lies within the depth of the rows.
        unsafe {
            unrolled!(vector in VECTORS => zeros[vector] = columns(vector).zero_points() + SHIFTER);
            for octet in 0..format.len().min(operands.depth - first) / OCTET {
                unrolled!(step in OCTET => unrolled!(vector in VECTORS => {
                    let weights = columns(vector).shifted_values::<BITS>(octet, step) - zeros[vector];
                    unrolled!(row in ROWS => {
                        let left = *operands.rows[row].cast::<f32>().add(first + octet * OCTET + step);
                        unscaled[row][vector] = weights.mul_add(left, unscaled[row][vector]);
                    });
                }));
            }
            unrolled!(vector in VECTORS => unrolled!(row in ROWS => {
                sums[row][vector] = unscaled[row][vector].mul_add(columns(vector).scales(), sums[row][vector]);
            }));
        }
    }
}

/// Multiplies blocks of signed bytes by blocks. Each pair's sum is exact, and is then scaled.
#[derive(Clone, Copy)]
pub(in crate::gemm) struct BlocksByBytes<D>(pub BlockFormat, pub D);

impl<S: Simd, D: Dot<S>> Multiplier<S> for BlocksByBytes<D> {
    type Lane = f32;
    const PASS: usize = OCTET;

    #[inline(always)]
    unsafe fn add_run<const ROWS: usize, const VECTORS: usize>(
        self,
        simd: S,
        operands: &mut LoopOperands<ROWS>,
        sums: &mut TileSums<S::f32s, ROWS, VECTORS>,
    ) {
        // SAFETY: the caller's promise.
        unsafe {
            match self.0.bits() {
                4 => by_bytes::<S, D, ROWS, VECTORS, 4>((simd, self.0), operands, sums),
                _ => by_bytes::<S, D, ROWS, VECTORS, 8>((simd, self.0), operands, sums),
            }
        }
    }
}

#[inline(always)]
unsafe fn by_bytes<
    S: Simd,
    D: Dot<S>,
    const ROWS: usize,
    const VECTORS: usize,
    const BITS: usize,
>(
    on @ (simd, format): (S, BlockFormat),
    operands: &mut LoopOperands<ROWS>,
    sums: &mut TileSums<S::f32s, ROWS, VECTORS>,
) {
    let (octets, mut rows) = (format.len() / OCTET, operands.rows);
    // Where both operands must be signed, 8-bit values and their zero points are lowered by 128.
    let is_lowered = BITS == 8 && !D::IS_MIXED;
    for block in 0..operands.depth.div_ceil(format.len()) {
        let mut dots = [[S::u32s::splat(simd, 0); VECTORS]; ROWS];
        // SAFETY: both operands are padded to whole blocks.
        unsafe {
            for octet in 0..octets {
                if ROWS > 2 {
                    operands.fetch_panels::<VECTORS>();
                }
                let (mut left, at) = (rows, LEFT_HEADER + octet * D::OCTET_BYTES);
                unrolled!(row in ROWS => left[row] = rows[row].add(at));
                D::add_octet::<ROWS, VECTORS, true>(
                    simd,
                    left,
                    #[inline(always)]
                    |half, vector| {
                        let columns = BlockColumns::of(on, operands, block, vector);
                        match (BITS, is_lowered) {
                            (4, _) => (columns.word(octet) >> (4 * half as u32)) & 0x0f0f_0f0f,
                            (_, true) => columns.word(2 * octet + half) ^ 0x8080_8080,
                            (_, false) => columns.word(2 * octet + half),
                        }
                    },
                    &mut dots,
                );
            }
            D::reorder(&mut dots);
            unrolled!(vector in VECTORS => {
                let columns = BlockColumns::of(on, operands, block, vector);
                let (scales, zeros) = (columns.scales(), columns.zero_points());
                let zeros = if is_lowered { zeros - 128.0 } else { zeros };
                unrolled!(row in ROWS => {
                    let [scale, minus_total] = rows[row].cast::<[f32; 2]>().read();
                    // These integers are all under 2²⁴, so nothing is rounded yet.
                    let dot = S::f32s::float_from(dots[row][vector].bitcast::<S::i32s>());
                    let dot = zeros.mul_add(minus_total, dot);
                    sums[row][vector] = dot.mul_add(scales * scale, sums[row][vector]);
                });
            });
            unrolled!(row in ROWS => rows[row] = rows[row].add(LEFT_HEADER + octets * D::OCTET_BYTES));
        }
    }
}

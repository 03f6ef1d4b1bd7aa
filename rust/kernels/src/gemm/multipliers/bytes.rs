//! The inner loop for 8-bit operands, and what each way to multiply bytes must provide.

use std::hint::black_box;
use std::sync::atomic::{Ordering, compiler_fence};

use fearless_simd::prelude::*;

use super::{Multiplier, TileSums};
use crate::dispatch::unrolled;
use crate::gemm::PANEL_VECTORS;
use crate::gemm::bytes::OCTET;
use crate::gemm::tile::LoopOperands;
use crate::raw::load;

/// A way to add products of bytes to 32-bit sums, an octet of depth at a time. A vector of weights
/// has a *quad* of neighbours in depth in each lane.
pub(in crate::gemm) trait Dot<S: Simd>: Copy {
    /// The bytes of an octet on the left.
    const OCTET_BYTES: usize = OCTET;

    /// Whether one operand is unsigned. If not, both are signed.
    const IS_MIXED: bool = true;

    /// Whether it is wrong for an octet that has a [mark](crate::gemm::Marks).
    const SATURATES: bool = false;

    /// Adds the products of the octets at `rows` and the weights `quads(half, vector)`. The left
    /// operand is the unsigned one, unless `UNSIGNED_RIGHT`.
    ///
    /// # Safety
    /// The octets must be readable, and the processor must have the instructions.
    unsafe fn add_octet<const ROWS: usize, const VECTORS: usize, const UNSIGNED_RIGHT: bool>(
        simd: S,
        rows: [*const u8; ROWS],
        quads: impl Fn(usize, usize) -> S::u32s,
        sums: &mut TileSums<S::u32s, ROWS, VECTORS>,
    );

    /// Exchanges the order of the sums for the one that `add_octet` works in, or back.
    #[inline(always)]
    fn reorder<const ROWS: usize, const VECTORS: usize>(_: &mut TileSums<S::u32s, ROWS, VECTORS>) {}
}

/// Adds `product(word number `word` of each row, weights)` to the sums.
///
/// # Safety
/// That word of each row must be readable. It need not be aligned.
#[inline(always)]
pub(super) unsafe fn add_word<S: Simd, const ROWS: usize, const VECTORS: usize>(
    simd: S,
    (rows, word): ([*const u8; ROWS], usize),
    weights: impl Fn(usize) -> S::u32s,
    sums: &mut TileSums<S::u32s, ROWS, VECTORS>,
    add_product: impl Fn(S::u32s, S::u32s, S::u32s) -> S::u32s,
) {
    let mut right = sums[0];
    unrolled!(vector in VECTORS => right[vector] = weights(vector));
    unrolled!(row in ROWS => {
        // SAFETY: the caller's promise.
        let left = S::u32s::splat(simd, unsafe { rows[row].cast::<u32>().add(word).read_unaligned() });
        unrolled!(vector in VECTORS => {
            sums[row][vector] = add_product(sums[row][vector], left, right[vector]);
        });
    });
}

/// The way that every processor has. The left operand comes widened to 16 bits, and the even and
/// the odd bytes of a quad are multiplied apart. Two such products fit 32 bits, so none saturates.
#[derive(Clone, Copy)]
pub(in crate::gemm) struct Pairs;

impl<S: Simd> Dot<S> for Pairs {
    const OCTET_BYTES: usize = 2 * OCTET;

    #[inline(always)]
    unsafe fn add_octet<const ROWS: usize, const VECTORS: usize, const UNSIGNED_RIGHT: bool>(
        simd: S,
        rows: [*const u8; ROWS],
        quads: impl Fn(usize, usize) -> S::u32s,
        sums: &mut TileSums<S::u32s, ROWS, VECTORS>,
    ) {
        // SAFETY: a widened octet has four words.
        unrolled!(word in 4 => unsafe {
            // The weights must be loaded anew. To keep them, the compiler would spill sums.
            compiler_fence(Ordering::SeqCst);
            add_word(
                simd,
                (rows, word),
                #[inline(always)]
                |vector| {
                    let both = quads(word / 2, vector).bitcast::<S::u16s>();
                    let high = if word.is_multiple_of(2) { both << 8 } else { both };
                    match UNSIGNED_RIGHT {
                        true => (high >> 8).bitcast(),
                        false => (high.bitcast::<S::i16s>() >> 8).bitcast(),
                    }
                },
                sums,
                #[inline(always)]
                |sum, left, right| {
                    let products = left.bitcast::<S::i16s>().pairwise_dot_product(right.bitcast::<S::i16s>());
                    in_order::<S>(sum + products.bitcast::<S::u32s>())
                },
            )
        });
    }
}

/// Keeps the compiler from regrouping a chain of integer sums, which would spill them.
#[inline(always)]
pub(super) fn in_order<S: Simd>(sum: S::u32s) -> S::u32s {
    #[cfg(target_arch = "x86_64")]
    if size_of::<S::u32s>() == 32 {
        // SAFETY: only the token of AVX2 has such vectors.
        return unsafe { crate::raw::bits(super::x86::opaque(crate::raw::bits(sum))) };
    }
    sum
}

/// Multiplies bytes by bytes.
#[derive(Clone, Copy)]
pub(in crate::gemm) struct Octets<D>(pub D);

impl<S: Simd, D: Dot<S>> Multiplier<S> for Octets<D> {
    type Lane = u32;
    const PASS: usize = OCTET;
    const WRITES_INLINE: bool = true;

    #[inline(always)]
    unsafe fn add_run<const ROWS: usize, const VECTORS: usize>(
        self,
        simd: S,
        operands: &mut LoopOperands<ROWS>,
        sums: &mut TileSums<S::u32s, ROWS, VECTORS>,
    ) {
        let quad_bytes = PANEL_VECTORS * S::u8s::LEN;
        // The flags of the tile's first and last panels, and the step to the next octet's.
        let (flags, step) = match operands.marks.filter(|_| D::SATURATES) {
            Some(marks) => ([0, VECTORS - 1].map(|it| marks.at(operands.locate(it, 0).0)), 1),
            None => ([std::ptr::from_ref(&0u8); 2], 0),
        };
        D::reorder(sums);
        for octet in 0..operands.depth.div_ceil(OCTET) {
            if ROWS > 2 {
                operands.fetch_panels::<VECTORS>();
            }
            let mut rows = operands.rows;
            unrolled!(row in ROWS => rows[row] = rows[row].wrapping_add(octet * D::OCTET_BYTES));
            macro_rules! add_octet {
                ($($kept:expr)?) => {
                    D::add_octet::<ROWS, VECTORS, false>(
                        simd,
                        rows,
                        #[inline(always)]
                        |half, vector| {
                            let (start, index) =
                                operands.locate(vector, (2 * octet + half) * quad_bytes);
                            load::<S, S::u32s>(simd, start.cast::<u32>().add(index * S::u32s::LEN))
                                $(& $kept)?
                        },
                        sums,
                    )
                };
            }
            // SAFETY: the octet lies within the depth, to which both operands are padded, and
            // each octet of marked panels has a flag.
            unsafe {
                if const { D::SATURATES }
                    && *flags[0].add(octet * step) | *flags[1].add(octet * step) != 0
                {
                    // One weight of each pair at a time.
                    for kept in black_box(&[0x00ff_00ff_u32, 0xff00_ff00][..]) {
                        add_octet!(*kept);
                    }
                } else {
                    add_octet!();
                }
            }
        }
        D::reorder(sums);
    }
}

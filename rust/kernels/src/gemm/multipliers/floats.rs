//! The inner loop for panels that hold an element in each lane: floats, half floats and the wide
//! integers of `matmul`.

use std::marker::PhantomData;

use fearless_simd::prelude::*;
use tensorscope_base::{DType, Element};

use super::{Multiplier, TileSums};
use crate::dispatch::unrolled;
use crate::gemm::tile::LoopOperands;
use crate::gemm::{Lane, PANEL_VECTORS, Vector};
use crate::movement::from_float16;
use crate::raw::{bits, load};

/// Steps of depth in one pass. Given more, the compiler loads far ahead on arm64, and sums spill
/// from their registers.
const STEPS: usize = if cfg!(target_arch = "aarch64") { 1 } else { 4 };

/// How a panel stores its elements.
pub(in crate::gemm) trait PanelElement: Copy {
    /// What they become.
    type Lane: Lane;

    /// The bytes of one.
    const SIZE: usize;

    /// Whether a convolution's filter may be stored so.
    const IS_FOR_FILTERS: bool = false;

    /// The bytes from one step of depth to the next.
    #[inline(always)]
    fn row_bytes<S: Simd>(self) -> isize {
        (PANEL_VECTORS * Vector::<Self::Lane, S>::LEN * Self::SIZE) as isize
    }

    /// Reads vector number `index` from `start` on.
    ///
    /// # Safety
    /// It must be readable, with the other vector of its even and odd pair.
    unsafe fn load<S: Simd>(simd: S, start: *const u8, index: usize) -> Vector<Self::Lane, S>;
}

#[derive(Clone, Copy)]
pub(in crate::gemm) struct Plain<T>(PhantomData<T>);

impl<T> Plain<T> {
    pub fn new() -> Self {
        Self(PhantomData)
    }
}

impl<T: Lane> PanelElement for Plain<T> {
    type Lane = T;
    const SIZE: usize = size_of::<T>();
    const IS_FOR_FILTERS: bool = matches!(T::DTYPE, DType::Float32 | DType::Float64);

    #[inline(always)]
    unsafe fn load<S: Simd>(simd: S, start: *const u8, index: usize) -> Vector<T, S> {
        // SAFETY: the caller's promise.
        unsafe { load(simd, start.cast::<T>().add(index * Vector::<T, S>::LEN)) }
    }
}

/// Plain elements in rows that are so many bytes apart.
#[derive(Clone, Copy)]
pub(in crate::gemm) struct UnpackedRows<T>(pub Plain<T>, pub isize);

impl<T: Lane> PanelElement for UnpackedRows<T> {
    type Lane = T;
    const SIZE: usize = size_of::<T>();

    #[inline(always)]
    fn row_bytes<S: Simd>(self) -> isize {
        self.1
    }

    #[inline(always)]
    unsafe fn load<S: Simd>(simd: S, start: *const u8, index: usize) -> Vector<T, S> {
        // SAFETY: the caller's promise.
        unsafe { Plain::<T>::load(simd, start, index) }
    }
}

#[derive(Clone, Copy)]
pub(in crate::gemm) struct BFloat16;

impl PanelElement for BFloat16 {
    type Lane = f32;
    const SIZE: usize = 2;

    #[inline(always)]
    unsafe fn load<S: Simd>(simd: S, start: *const u8, index: usize) -> S::f32s {
        // SAFETY: the caller vouches for the pair, which is one vector of halves.
        let halves: S::u16s =
            unsafe { load(simd, start.cast::<u16>().add(index / 2 * S::u16s::LEN)) };
        let (even, odd) = halves.widen();
        (if index.is_multiple_of(2) { even } else { odd } << 16).bitcast()
    }
}

#[derive(Clone, Copy)]
pub(in crate::gemm) struct Float16;

impl PanelElement for Float16 {
    type Lane = f32;
    const SIZE: usize = 2;

    #[inline(always)]
    unsafe fn load<S: Simd>(simd: S, start: *const u8, index: usize) -> S::f32s {
        let start = start.cast::<u16>().wrapping_add(index * S::f32s::LEN);
        // SAFETY: the caller vouches for the halves. Only the tokens of AVX2, which includes F16C,
        // and of AVX-512 have such vectors.
        #[cfg(target_arch = "x86_64")]
        unsafe {
            use std::arch::x86_64::*;
            match size_of::<S::f32s>() {
                64 => return bits(_mm512_cvtph_ps(_mm256_loadu_si256(start.cast()))),
                32 => return bits(_mm256_cvtph_ps(_mm_loadu_si128(start.cast()))),
                _ => {}
            }
        }
        #[cfg(target_arch = "aarch64")]
        if !cfg!(miri) {
            // SAFETY: the caller vouches for four halves, and every arm64 vector has four floats.
            return unsafe { bits(super::arm::widen_float16(start)) };
        }
        // SAFETY: the caller vouches for a half for each lane.
        S::f32s::from_fn(simd, |lane| from_float16(unsafe { *start.add(lane) }))
    }
}

/// Multiplies an element of each row by a row of the panels in each step.
#[derive(Clone, Copy)]
pub(in crate::gemm) struct Floats<W>(pub W);

impl<S: Simd, W: PanelElement> Multiplier<S> for Floats<W> {
    type Lane = W::Lane;
    const PASS: usize = STEPS;
    const HAS_LONG_RUNS: bool = W::IS_FOR_FILTERS;
    const WRITES_INLINE: bool = W::SIZE == 4 && matches!(W::Lane::DTYPE, DType::Float32);

    #[inline(always)]
    unsafe fn add_run<const ROWS: usize, const VECTORS: usize>(
        self,
        simd: S,
        operands: &mut LoopOperands<ROWS>,
        sums: &mut TileSums<Vector<W::Lane, S>, ROWS, VECTORS>,
    ) {
        let mut k = 0;
        while k + STEPS <= operands.depth {
            if ROWS > 2 {
                operands.fetch_rows(k * size_of::<W::Lane>());
                operands.fetch_panels::<VECTORS>();
            }
            // SAFETY: these steps lie within the depth.
            unrolled!(at in STEPS => unsafe { step::<S, W, ROWS, VECTORS>((simd, self.0), operands, k + at, sums) });
            k += STEPS;
        }
        for k in k..operands.depth {
            // SAFETY: the step lies within the depth.
            unsafe { step::<S, W, ROWS, VECTORS>((simd, self.0), operands, k, sums) };
        }
    }
}

/// Adds the outer product of column `k` of the left operand and row `k` of the panels.
#[inline(always)]
unsafe fn step<S: Simd, W: PanelElement, const ROWS: usize, const VECTORS: usize>(
    (simd, stored): (S, W),
    operands: &LoopOperands<ROWS>,
    k: usize,
    sums: &mut TileSums<Vector<W::Lane, S>, ROWS, VECTORS>,
) {
    let (mut right, row_bytes) = (sums[0], stored.row_bytes::<S>());
    unrolled!(vector in VECTORS => {
        let (start, index) = operands.locate(vector, (k as isize * row_bytes) as usize);
        // SAFETY: the caller keeps `k` within the depth, and panels are padded.
        right[vector] = unsafe { W::load(simd, start, index) };
    });
    unrolled!(row in ROWS => {
        // SAFETY: the caller keeps `k` within the depth.
        let left = unsafe { *operands.rows[row].cast::<W::Lane>().add(k) };
        let left = Vector::<W::Lane, S>::splat(simd, left);
        unrolled!(vector in VECTORS => {
            sums[row][vector] = W::Lane::fma::<S>(left, right[vector], sums[row][vector]);
        });
    });
}

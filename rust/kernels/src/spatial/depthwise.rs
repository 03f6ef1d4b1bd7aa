//! Depthwise convolution, in which each output channel reads only the like input channel.

use std::hint::black_box;
use std::ops::Range;

use fearless_simd::prelude::*;
use tensorscope_base::{DType, Progress, Result};

use crate::dispatch::unrolled;
use crate::gemm::{
    Epilogue, EpilogueWriter, Gemm, Lane, Left, PANEL_VECTORS, Panels, Row, RowSegment, Vector,
    pieces, strips,
};
use crate::raw::{bits, load};
use crate::{Isa, with_simd};

/// After so many taps a sum is set aside, so that rounding errors pile up less. So many products
/// of bytes stay under 2²⁴.
const LONG_SUM: usize = 256;

/// Convolves the channels of some panels, which have a row for each tap. The runs of `left` are
/// the taps, and whole panels of channels are read at each.
///
/// If the epilogue is for integers, both operands are bytes that have been widened to `float32`,
/// in which they multiply exactly and with the fewest instructions.
///
/// # Safety
/// As for [`Gemm::multiply`], with plain floats.
pub unsafe fn convolve_depthwise(
    gemm: Gemm,
    left: &Left,
    filter: &Panels,
    epilogue: &Epilogue,
    progress: &Progress,
) -> Result<()> {
    let sums = if epilogue.integers.is_some() { DType::UInt32 } else { gemm.accumulator() };
    let writer = &EpilogueWriter::new(Gemm::new(gemm.isa(), sums), epilogue);
    // SAFETY: the caller's promise.
    unsafe {
        match sums {
            DType::UInt32 => convolve::<f32, u32>(gemm.isa(), left, filter, writer, progress),
            DType::Float32 => convolve::<f32, f32>(gemm.isa(), left, filter, writer, progress),
            _ => convolve::<f64, f64>(gemm.isa(), left, filter, writer, progress),
        }
    }
}

/// Multiplies in `T`, and gives the writer sums of `U`.
unsafe fn convolve<T: Lane, U: Lane>(
    isa: Isa,
    left: &Left,
    filter: &Panels,
    writer: &EpilogueWriter,
    progress: &Progress,
) -> Result<()> {
    for rows in strips(left.rows.count()) {
        progress.advance(left.runs.len() * filter.cols)?;
        let strip =
            PixelStrip { left, filter, rows: &left.rows.strip(&rows), len: rows.len(), writer };
        // SAFETY: the strip is part of the caller's convolution, and fits its registers.
        unsafe {
            match strip.len {
                ..=4 => with_simd!(isa, simd => strip.run::<_, T, U, 4>(simd)),
                _ => with_simd!(isa, simd => strip.run::<_, T, U, { Gemm::TILE_ROWS }>(simd)),
            }
        }
    }
    Ok(())
}

type PixelSums<T, S, const ROWS: usize> = [[Vector<T, S>; PANEL_VECTORS]; ROWS];

/// Some pixels, which pass over the panels one at a time.
struct PixelStrip<'a> {
    left: &'a Left<'a>,
    filter: &'a Panels,
    rows: &'a [Row; Gemm::TILE_ROWS],
    len: usize,
    writer: &'a EpilogueWriter<'a>,
}

impl PixelStrip<'_> {
    #[inline(always)]
    unsafe fn run<S: Simd, T: Lane, U: Lane, const ROWS: usize>(&self, simd: S) {
        let panels = pieces(self.filter.cols, PANEL_VECTORS * Vector::<T, S>::LEN);
        let (first, later) = self.left.runs.split_at(self.left.runs.len().min(LONG_SUM));
        for (panel, channels) in panels.enumerate() {
            // SAFETY: the caller vouches for these pixels and channels, in operands and result.
            unsafe {
                let mut sums = self.sum::<S, T, U, ROWS>(simd, panel, &channels, first);
                for taps in later.chunks(LONG_SUM) {
                    // Hidden from the compiler, these stay in memory and leave the registers alone.
                    let earlier = black_box(sums);
                    sums = self.sum::<S, T, U, ROWS>(simd, panel, &channels, taps);
                    unrolled!(row in ROWS => unrolled!(vector in PANEL_VECTORS => {
                        sums[row][vector] += earlier[row][vector];
                    }));
                }
                self.writer.write::<S, U, ROWS, PANEL_VECTORS>(
                    simd,
                    sums,
                    &self.rows[..self.len],
                    &channels,
                );
            }
        }
    }

    #[inline(always)]
    unsafe fn sum<S: Simd, T: Lane, U: Lane, const ROWS: usize>(
        &self,
        simd: S,
        panel: usize,
        channels: &Range<usize>,
        taps: &[RowSegment],
    ) -> PixelSums<U, S, ROWS> {
        let (lanes, weights) =
            (Vector::<T, S>::LEN, self.filter.origin.wrapping_add(panel * self.filter.stride));
        let mut pixels = [self.left.origin.cast::<T>().wrapping_add(channels.start); ROWS];
        unrolled!(row in ROWS => pixels[row] = pixels[row].wrapping_byte_offset(self.rows[row].input));
        let mut sums: PixelSums<T, S, ROWS> = [[Vector::<T, S>::splat(simd, T::default()); _]; _];
        // SAFETY: the caller vouches for whole panels at each tap of each pixel. Where the two
        // types differ, they are `f32` and `u32`.
        unsafe {
            for tap in taps {
                unrolled!(vector in PANEL_VECTORS => {
                    let weights = load(simd, weights.offset(tap.weights).cast::<T>().add(vector * lanes));
                    unrolled!(row in ROWS => {
                        let values = load(simd, pixels[row].wrapping_byte_offset(tap.input).add(vector * lanes));
                        sums[row][vector] = T::fma::<S>(values, weights, sums[row][vector]);
                    });
                });
            }
            if const { matches!(U::DTYPE, DType::UInt32) } {
                unrolled!(row in ROWS => unrolled!(vector in PANEL_VECTORS => {
                    sums[row][vector] = bits(S::i32s::truncate_from(bits::<_, S::f32s>(sums[row][vector])));
                }));
            }
            bits(sums)
        }
    }
}

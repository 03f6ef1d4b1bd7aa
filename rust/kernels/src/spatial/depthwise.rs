//! Depthwise convolution, in which each output channel reads only the like input channel.

use std::ops::Range;

use fearless_simd::prelude::*;
use tensorscope_base::{DType, Progress, Result};

use crate::dispatch::unrolled;
use crate::gemm::{
    Epilogue, Gemm, Lane, Left, PANEL_VECTORS, Panels, Row, Vector, Writer, pieces, strips,
};
use crate::raw::load;
use crate::with_simd;

/// After so many taps a sum is set aside, so that rounding errors pile up less.
const LONG_SUM: usize = 256;

/// Convolves the channels of some panels, which have a row for each tap. The runs of `left` are
/// the taps, and whole panels of channels are read at each.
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
    let writer = &Writer::new(gemm, epilogue);
    // SAFETY: the caller's promise.
    with_simd!(gemm.isa(), simd => unsafe {
        match gemm.accumulator() {
            DType::Float32 => convolve::<_, f32>(simd, left, filter, writer, progress),
            _ => convolve::<_, f64>(simd, left, filter, writer, progress),
        }
    })
}

#[inline(always)]
unsafe fn convolve<S: Simd, T: Lane>(
    simd: S,
    left: &Left,
    filter: &Panels,
    writer: &Writer,
    progress: &Progress,
) -> Result<()> {
    for rows in strips(left.rows.count()) {
        progress.advance(left.runs.len() * filter.cols)?;
        let strip = &left.rows.strip(&rows);
        let panels = pieces(filter.cols, PANEL_VECTORS * Vector::<T, S>::LEN);
        for (panel, channels) in panels.enumerate() {
            let weights = filter.origin.wrapping_add(panel * filter.stride);
            let tile = Tile { left, strip, rows: rows.len(), weights, channels, writer };
            // SAFETY: the tile is part of the caller's convolution, and fits its registers.
            unsafe {
                match tile.rows {
                    ..=4 => tile.run::<S, T, 4>(simd),
                    _ => tile.run::<S, T, { Gemm::TILE_ROWS }>(simd),
                }
            }
        }
    }
    Ok(())
}

/// A strip of pixels in the channels of one panel.
struct Tile<'a> {
    left: &'a Left<'a>,
    strip: &'a [Row; Gemm::TILE_ROWS],
    rows: usize,
    weights: *const u8,
    channels: Range<usize>,
    writer: &'a Writer<'a>,
}

impl Tile<'_> {
    #[inline(always)]
    unsafe fn run<S: Simd, T: Lane, const ROWS: usize>(&self, simd: S) {
        let lanes = Vector::<T, S>::LEN;
        let zeros = [[Vector::<T, S>::splat(simd, T::default()); PANEL_VECTORS]; ROWS];
        let (input, mut totals) =
            (self.left.origin.cast::<T>().wrapping_add(self.channels.start), zeros);
        for taps in self.left.runs.chunks(LONG_SUM) {
            let mut sums = zeros;
            for tap in taps {
                // SAFETY: the caller vouches for whole panels at each tap of each pixel.
                unrolled!(vector in PANEL_VECTORS => unsafe {
                    let weights = self.weights.offset(tap.weights).cast::<T>();
                    let weights = load(simd, weights.add(vector * lanes));
                    unrolled!(row in ROWS => {
                        let pixel = input.wrapping_byte_offset(self.strip[row].input + tap.input);
                        let values = load(simd, pixel.add(vector * lanes));
                        sums[row][vector] = T::fma::<S>(values, weights, sums[row][vector]);
                    });
                });
            }
            unrolled!(row in ROWS => unrolled!(vector in PANEL_VECTORS => {
                totals[row][vector] += sums[row][vector];
            }));
        }
        let rows = &self.strip[..self.rows];
        // SAFETY: the caller vouches for these pixels and channels of the result.
        unsafe {
            self.writer.write::<S, T, ROWS, PANEL_VECTORS>(simd, totals, rows, &self.channels)
        };
    }
}

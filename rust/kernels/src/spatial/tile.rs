//! Direct convolution, as a matrix product whose left operand is never built.
//!
//! A tile is six pixels by one panel or two, held in registers while every tap is summed. Input
//! elements are broadcast from wherever the pixels lie, so a 1x1 convolution reads its input in
//! place.

use std::hint::black_box;

use bytemuck::{Pod, Zeroable};
use fearless_simd::prelude::*;
use tensorscope_base::{DType, Progress, Result};

use super::VECTORS;
use super::epilogue::{Epilogue, Sums};
use crate::dispatch::unrolled;
use crate::elementwise::math::Lanes;
use crate::gemm::pieces;
use crate::raw::{fetch_soon, load};
use crate::{Isa, with_simd};

const TILE_ROWS: usize = 6;
const CACHE_LINE: usize = 64;

/// Steps of depth in one pass of the inner loop. More would spill sums on arm64.
const STEPS: usize = if cfg!(target_arch = "aarch64") { 1 } else { 4 };

/// After so many terms a sum is set aside at the next tap, so that rounding errors pile up less.
const LONG_SUM: usize = 256;

/// The bytes of the panels that every pixel passes over before the next ones are begun. The next
/// ones are fetched meanwhile, so the second-level cache holds twice this, and the pixels.
const RESIDENT_BYTES: usize = 64 << 10;

/// Where an output pixel is, and where its window starts. Both count elements.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Pixel {
    /// From [`Product::input`] to the window.
    pub input: isize,
    /// From [`Epilogue::out`] to the pixel.
    pub output: isize,
}

/// Where a run of a window is, and where its weights are. Both count elements.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Tap {
    /// From the start of the window.
    pub input: isize,
    /// From the start of a panel.
    pub filter: isize,
}

/// Some pixels and some output channels of a convolution.
#[derive(Clone, Copy, Debug)]
pub struct Product<'a> {
    /// The input, in the accumulator dtype.
    pub input: *const u8,
    /// The pixels to compute, of which there is at least one.
    pub pixels: &'a [Pixel],
    /// The runs that make up a window.
    pub taps: &'a [Tap],
    /// The adjacent elements in each run. `None` means a depthwise convolution, in which each
    /// output channel reads the like input channel, and whole panels of those are read.
    pub depth: Option<usize>,
    /// The first panel.
    pub filter: *const u8,
    /// The bytes of each panel.
    pub panel_bytes: usize,
    /// How many output channels to compute.
    pub channels: usize,
    /// The panels that are likely to be needed after these. Any address will do.
    pub ahead: *const u8,
}

/// The convolution kernels of one instruction set and float dtype.
#[derive(Clone, Copy, Debug)]
pub struct Convolver {
    pub(super) isa: Isa,
    accumulator: DType,
}

impl Convolver {
    /// The kernels for a result of a float dtype.
    pub fn new(isa: Isa, result: DType) -> Self {
        assert!(result.is_float());
        Self { isa, accumulator: result.widened() }
    }

    /// The dtype of the sums, of packed filters, and of the input that the kernels read.
    pub fn accumulator(self) -> DType {
        self.accumulator
    }

    /// The output channels of a panel.
    pub fn panel_width(self) -> usize {
        #[inline(always)]
        fn vector_bytes<S: Simd>(_: S) -> usize {
            S::u8s::LEN
        }
        VECTORS * with_simd!(self.isa, simd => vector_bytes(simd)) / self.accumulator.size()
    }

    /// The panels that are best computed together, unless the convolution is depthwise.
    pub fn panels_per_tile(self) -> usize {
        #[inline(always)]
        fn of<S: Simd>(_: S) -> usize {
            panels_per_tile::<S>()
        }
        with_simd!(self.isa, simd => of(simd))
    }

    /// Computes a product. Each element is summed in order of tap and then of depth, whichever
    /// pixels and channels are computed with it.
    ///
    /// # Safety
    /// All that `product` and `epilogue` describe must be aligned and readable, and the elements
    /// of the result must be this thread's to write.
    pub unsafe fn multiply(
        self,
        product: &Product,
        epilogue: &Epilogue,
        progress: &Progress,
    ) -> Result<()> {
        #[inline(always)]
        unsafe fn by_dtype<S: Simd>(
            simd: S,
            with: Convolver,
            of: &Product,
            to: &Epilogue,
            progress: &Progress,
        ) -> Result<()> {
            // SAFETY: the caller's promise.
            unsafe {
                match with.accumulator {
                    DType::Float32 => multiply::<S, S::f32s>((with.isa, simd), of, to, progress),
                    _ => multiply::<S, S::f64s>((with.isa, simd), of, to, progress),
                }
            }
        }
        // SAFETY: the caller's promise.
        with_simd!(self.isa, simd => unsafe { by_dtype(simd, self, product, epilogue, progress) })
    }
}

/// AVX-512 has registers for two panels, which halves the broadcasts. Wider panels would do that
/// too, but would be mostly padding where there are few channels.
const fn panels_per_tile<S: Simd>() -> usize {
    if size_of::<S::u8s>() == 64 { 2 } else { 1 }
}

/// Pixels cut into as few strips as will do, of nearly equal length: a short one wastes registers.
#[derive(Clone, Copy)]
pub(super) struct Strips<'a> {
    pixels: &'a [Pixel],
    pub count: usize,
    /// The least length, and how many of the first strips have one pixel more.
    lengths: (usize, usize),
}

impl<'a> Strips<'a> {
    #[inline(always)]
    pub fn new(pixels: &'a [Pixel]) -> Self {
        let count = pixels.len().div_ceil(TILE_ROWS);
        Self { pixels, count, lengths: (pixels.len() / count, pixels.len() % count) }
    }

    #[inline(always)]
    pub fn get(&self, strip: usize) -> &'a [Pixel] {
        let (len, longer) = self.lengths;
        &self.pixels[strip * len + strip.min(longer)..][..len + usize::from(strip < longer)]
    }
}

#[inline(always)]
unsafe fn multiply<S: Simd, V: Lanes<S>>(
    on: (Isa, S),
    product: &Product,
    epilogue: &Epilogue,
    progress: &Progress,
) -> Result<()> {
    let (width, size) = (VECTORS * V::LEN, size_of::<V::Element>());
    let Product { panel_bytes, channels, .. } = *product;
    let (panels, strips) = (channels.div_ceil(width), Strips::new(product.pixels));
    // Each strip fetches its share of the next panels.
    let share = panel_bytes / strips.count;
    let pace = (STEPS * width * size).div_ceil(strips.count).min(CACHE_LINE);
    let panel_at = |panel: usize| product.filter.wrapping_add(panel * panel_bytes);
    let together = if product.depth.is_some() { panels_per_tile::<S>() } else { 1 };
    let resident = (RESIDENT_BYTES / panel_bytes.max(1)).max(1).next_multiple_of(together);
    for resident in pieces(panels, resident) {
        let next = if resident.end < panels { panel_at(resident.end) } else { product.ahead };
        let work = TILE_ROWS * resident.len() * (panel_bytes / size + width);
        for strip in 0..strips.count {
            progress.multiplied(work)?;
            for panel in pieces(resident.len(), together).map(|it| resident.start + it.start) {
                let first = panel * width;
                let ahead = (panel - resident.start) * panel_bytes + strip * share;
                let skipped = if product.depth.is_none() { first * size } else { 0 };
                let tile = Tile {
                    input: product.input.wrapping_add(skipped),
                    pixels: strips.get(strip),
                    taps: product.taps,
                    depth: product.depth,
                    filter: panel_at(panel),
                    panel_bytes,
                    channels: (together * width).min(channels - first),
                    ahead: (next.wrapping_add(ahead), pace),
                    epilogue: epilogue.skip(first, first * size),
                };
                // SAFETY: the tile is part of the caller's product.
                unsafe { tile.run::<S, V>(on) };
            }
        }
    }
    Ok(())
}

/// A [`Product`] of one strip, and of as many panels as the registers hold or fewer.
pub(super) struct Tile<'a> {
    pub input: *const u8,
    pub pixels: &'a [Pixel],
    pub taps: &'a [Tap],
    pub depth: Option<usize>,
    pub filter: *const u8,
    pub panel_bytes: usize,
    pub channels: usize,
    /// What to fetch meanwhile, and how many bytes of each panel in each pass of the inner loop.
    pub ahead: (*const u8, usize),
    pub epilogue: Epilogue,
}

impl Tile<'_> {
    /// # Safety
    /// As for [`Convolver::multiply`].
    #[inline(always)]
    pub(super) unsafe fn run<S: Simd, V: Lanes<S>>(&self, on: (Isa, S)) {
        // SAFETY: the caller's promise; a second panel exists if it has channels.
        unsafe {
            if const { panels_per_tile::<S>() == 2 } && self.channels > VECTORS * V::LEN {
                self.by_rows::<S, V, 2>(on);
            } else {
                self.by_rows::<S, V, 1>(on);
            }
        }
    }

    #[inline(always)]
    unsafe fn by_rows<S: Simd, V: Lanes<S>, const PANELS: usize>(&self, on: (Isa, S)) {
        // SAFETY: the caller's promise; there are enough registers for the pixels.
        unsafe {
            match self.pixels.len() {
                ..=4 => self.outlined::<S, V, 4, PANELS>(on),
                5 => self.outlined::<S, V, 5, PANELS>(on),
                _ => self.outlined::<S, V, TILE_ROWS, PANELS>(on),
            }
        }
    }

    /// A function of its own has every register to itself.
    #[inline(never)]
    unsafe fn outlined<S: Simd, V: Lanes<S>, const ROWS: usize, const PANELS: usize>(
        &self,
        on: (Isa, S),
    ) {
        on.1.vectorize(
            #[inline(always)]
            // SAFETY: the caller's promise.
            || unsafe { self.compute::<S, V, ROWS, PANELS>(on) },
        );
    }

    #[inline(always)]
    unsafe fn compute<S: Simd, V: Lanes<S>, const ROWS: usize, const PANELS: usize>(
        &self,
        (isa, simd): (Isa, S),
    ) {
        let (width, size) = (VECTORS * V::LEN, size_of::<V::Element>());
        let (mut inputs, mut outputs) = ([0; ROWS], [0; ROWS]);
        unrolled!(row in ROWS => {
            // A surplus row repeats the last pixel, and is not written.
            let pixel = self.pixels[if row < self.pixels.len() { row } else { self.pixels.len() - 1 }];
            (inputs[row], outputs[row]) = (pixel.input, pixel.output);
            unrolled!(line in (PANELS * VECTORS * size_of::<V>()).div_ceil(CACHE_LINE) => {
                // The hint misses a result of half floats, and does no harm there.
                let offset = pixel.output * size as isize + (line * CACHE_LINE) as isize;
                fetch_soon(self.epilogue.out.wrapping_offset(offset));
                if let Some(residual) = self.epilogue.residual {
                    fetch_soon(residual.wrapping_offset(offset));
                }
            });
        });
        let (input, filter) = (self.input.cast::<V::Element>(), self.filter.cast::<V::Element>());
        let (mut ahead, pace) = self.ahead;
        let zeros = [[[V::splat(simd, V::Element::default()); VECTORS]; ROWS]; PANELS];
        let epilogue = |panel: usize| self.epilogue.skip(panel * width, panel * width * size);
        // SAFETY: the caller's promise covers each tap of each pixel, to the whole depth.
        unsafe {
            let mut sums = zeros;
            unrolled!(panel in PANELS => sums[panel] = [epilogue(panel).biases::<S, V>(simd); ROWS]);
            let (mut runs, mut weights) = ([input; ROWS], [filter; PANELS]);
            let (mut earlier, mut terms) = (None, 0);
            for tap in self.taps {
                if terms >= LONG_SUM {
                    add_earlier(&mut sums, &earlier);
                    // Hidden from the compiler, these stay in memory and leave the registers alone.
                    *black_box(&mut earlier) = Some(sums);
                    (sums, terms) = (zeros, 0);
                }
                terms += self.depth.unwrap_or(1);
                unrolled!(row in ROWS => runs[row] = input.wrapping_offset(inputs[row] + tap.input));
                unrolled!(panel in PANELS => {
                    weights[panel] = filter.wrapping_byte_add(panel * self.panel_bytes).wrapping_offset(tap.filter);
                });
                let Some(depth) = self.depth else {
                    add_channelwise(simd, &runs, weights[0], &mut sums[0]);
                    continue;
                };
                let mut k = 0;
                while k + STEPS <= depth {
                    unrolled!(panel in PANELS => fetch_soon(ahead.wrapping_add(panel * self.panel_bytes)));
                    ahead = ahead.wrapping_add(pace);
                    unrolled!(step in STEPS => add_outer_product(simd, &runs, &weights, k + step, &mut sums));
                    k += STEPS;
                }
                for k in k..depth {
                    add_outer_product(simd, &runs, &weights, k, &mut sums);
                }
            }
            add_earlier(&mut sums, &earlier);
            unrolled!(panel in PANELS => {
                let channels = width.min(self.channels - panel * width);
                epilogue(panel).write((isa, simd), sums[panel], &outputs[..self.pixels.len()], channels);
            });
        }
    }
}

/// The sums of a tile, by panel and then by pixel.
type Registers<V, const ROWS: usize, const PANELS: usize> = [[Sums<V>; ROWS]; PANELS];

#[inline(always)]
fn add_earlier<S: Simd, V: Lanes<S>, const ROWS: usize, const PANELS: usize>(
    sums: &mut Registers<V, ROWS, PANELS>,
    earlier: &Option<Registers<V, ROWS, PANELS>>,
) {
    if let Some(earlier) = earlier {
        unrolled!(panel in PANELS => unrolled!(row in ROWS => unrolled!(vector in VECTORS => {
            sums[panel][row][vector] += earlier[panel][row][vector];
        })));
    }
}

/// Adds element `k` of each run, times row `k` of each panel's weights.
#[inline(always)]
unsafe fn add_outer_product<S: Simd, V: Lanes<S>, const ROWS: usize, const PANELS: usize>(
    simd: S,
    runs: &[*const V::Element; ROWS],
    weights: &[*const V::Element; PANELS],
    k: usize,
    sums: &mut Registers<V, ROWS, PANELS>,
) {
    let mut factors = [sums[0][0]; PANELS];
    unrolled!(panel in PANELS => unrolled!(vector in VECTORS => {
        // SAFETY: the caller keeps `k` within the depth, and panels are padded.
        factors[panel][vector] = unsafe { load(simd, weights[panel].add((k * VECTORS + vector) * V::LEN)) };
    }));
    unrolled!(row in ROWS => {
        // SAFETY: the caller keeps `k` within the depth.
        let value = V::splat(simd, unsafe { *runs[row].add(k) });
        unrolled!(panel in PANELS => unrolled!(vector in VECTORS => {
            let sum = &mut sums[panel][row][vector];
            *sum = value.mul_add(factors[panel][vector], *sum);
        }));
    });
}

/// Adds a panel's width of each run, times as many weights.
#[inline(always)]
unsafe fn add_channelwise<S: Simd, V: Lanes<S>, const ROWS: usize>(
    simd: S,
    runs: &[*const V::Element; ROWS],
    weights: *const V::Element,
    sums: &mut [Sums<V>; ROWS],
) {
    // SAFETY: the caller vouches for whole panels.
    unsafe {
        unrolled!(vector in VECTORS => {
            let factor = load::<S, V>(simd, weights.add(vector * V::LEN));
            unrolled!(row in ROWS => {
                let values = load::<S, V>(simd, runs[row].add(vector * V::LEN));
                sums[row][vector] = values.mul_add(factor, sums[row][vector]);
            });
        });
    }
}

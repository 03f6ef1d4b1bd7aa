//! Winograd's F(4x4, 3x3) in `float32`: a patch of 4x4 outputs takes 36 products, not 144.
//!
//! The 6x6 inputs of each patch and the 3x3 weights are carried to 36 *points*. At each point the
//! sum over input channels is a matrix product, and the 36 sums are carried back. Weights are
//! transformed as they are used, which costs less than reading four times as many from memory, and
//! lets one packed filter serve both algorithms.
//!
//! An output's rounding error is proportional to the largest products of its patch, where direct
//! convolution's is to those of its own window.

use fearless_simd::prelude::*;
use tensorscope_base::DType;

use crate::dispatch::unrolled;
use crate::elementwise::math::Lanes;
use crate::gemm::{
    Epilogue, EpilogueWriter, Gemm, Left, Matrix, PANEL_VECTORS as VECTORS, Panels, Row,
    multiply_singles, pieces,
};
use crate::raw::{load, store};
use crate::{Isa, with_simd};

/// The outputs along one side of a patch.
pub const SIDE: usize = 4;
/// The input channels that are transformed together.
pub const CHUNK: usize = 64;
/// The most patches in a [`WinogradWorkspace`].
pub const MOST_PATCHES: usize = 48;

const SPAN: usize = SIDE + 2;
const POINTS: usize = SPAN * SPAN;
/// Elements between one point's matrix and the next, so that they fall in different cache sets.
const GAP: usize = 16;

/// Polynomials are evaluated at 0, ±A, ±B and infinity. These lose fewer bits than 1 and 2 do.
const A: f64 = 0.625;
const B: f64 = 1.5;

/// Where a patch's outputs go.
#[derive(Clone, Copy, Debug, Default)]
pub struct Patch {
    /// The number of its top left pixel's row in the [`Epilogue`].
    pub output: isize,
    /// How many of its rows and columns the result has.
    pub extent: [usize; 2],
}

/// One thread's transformed inputs, weights and sums.
pub struct WinogradWorkspace<'a> {
    gemm: Gemm,
    patches: &'a [Patch],
    depth: usize,
    /// `[chunk][point][patch][channel]`.
    inputs: *mut f32,
    /// `[point of one row][channel of one chunk][output channel]`.
    weights: *mut f32,
    /// `[point][patch][output channel]`.
    sums: *mut f32,
}

impl<'a> WinogradWorkspace<'a> {
    fn lengths(gemm: Gemm, patches: usize, depth: usize) -> [usize; 3] {
        let width = gemm.panel_width();
        [
            depth.div_ceil(CHUNK) * POINTS * (patches * CHUNK + GAP),
            SPAN * (CHUNK * width + GAP),
            POINTS * (patches * width + GAP),
        ]
    }

    /// The elements needed for so many patches and input channels.
    pub fn len(gemm: Gemm, patches: usize, depth: usize) -> usize {
        Self::lengths(gemm, patches, depth).iter().sum()
    }

    /// A workspace over `memory`. Inputs that an equal workspace left there are still good.
    pub fn new(gemm: Gemm, patches: &'a [Patch], depth: usize, memory: &'a mut [f32]) -> Self {
        assert!(gemm.accumulator() == DType::Float32 && patches.len() <= MOST_PATCHES);
        let [inputs, weights, sums] = Self::lengths(gemm, patches.len(), depth);
        let (inputs, rest) = memory.split_at_mut(inputs);
        let (weights, rest) = rest.split_at_mut(weights);
        let [inputs, weights, sums] = [inputs, weights, &mut rest[..sums]].map(<[_]>::as_mut_ptr);
        Self { gemm, patches, depth, inputs, weights, sums }
    }

    /// Transforms a chunk of one patch's input channels, given its top left pixel and the strides
    /// of rows and columns.
    ///
    /// # Safety
    /// The 6x6 pixels must be readable, to a whole number of panels.
    pub unsafe fn load(
        &mut self,
        chunk: usize,
        patch: usize,
        input: *const f32,
        strides: [isize; 2],
    ) {
        assert!(chunk * CHUNK < self.depth && patch < self.patches.len());
        // SAFETY: the caller's promise.
        with_simd!(self.gemm.isa(), simd => unsafe {
            self.load_with(simd, [chunk, patch], input, strides)
        });
    }

    /// Computes the first `channels` of one panel, once every chunk is loaded. `strides` are those
    /// of the result's rows and columns, and `ahead` is the panel to fetch meanwhile.
    ///
    /// Returns whether all the sums were finite. If not, an infinity or a NaN may have spread to
    /// outputs whose windows do not hold it.
    ///
    /// # Safety
    /// As for [`Gemm::multiply`].
    pub unsafe fn convolve(
        &mut self,
        [panel, ahead]: [*const f32; 2],
        channels: usize,
        epilogue: &Epilogue,
        strides: [isize; 2],
    ) -> bool {
        let isa = self.gemm.isa();
        // SAFETY: the caller's promise.
        with_simd!(isa, simd => unsafe {
            self.multiply((isa, simd), panel, ahead);
            self.store(simd, channels, epilogue, strides)
        })
    }

    /// The transformed inputs of one chunk at one point.
    #[inline(always)]
    fn inputs_at(&self, chunk: usize, point: usize) -> *mut f32 {
        self.inputs.wrapping_add((chunk * POINTS + point) * (self.patches.len() * CHUNK + GAP))
    }

    #[inline(always)]
    fn sums_at<S: Simd>(&self, point: usize) -> *mut f32 {
        self.sums.wrapping_add(point * (self.patches.len() * VECTORS * S::f32s::LEN + GAP))
    }

    #[inline(always)]
    unsafe fn load_with<S: Simd>(
        &self,
        simd: S,
        [chunk, patch]: [usize; 2],
        input: *const f32,
        [down, along]: [isize; 2],
    ) {
        let zero = S::f32s::splat(simd, 0.0);
        let (mut line, mut half_done) = ([zero; SPAN], [[zero; SPAN]; SPAN]);
        let (lanes, point_step) = (S::f32s::LEN, self.patches.len() * CHUNK + GAP);
        let points = self.inputs_at(chunk, 0).wrapping_add(patch * CHUNK);
        for vector in 0..CHUNK.min(self.depth - chunk * CHUNK).div_ceil(lanes) {
            let (corner, points) =
                (input.wrapping_add(vector * lanes), points.wrapping_add(vector * lanes));
            // SAFETY: the caller's promise, and each patch has a whole chunk at each point.
            unsafe {
                unrolled!(column in SPAN => {
                    let top = corner.offset(column as isize * along);
                    unrolled!(row in SPAN => line[row] = load(simd, top.offset(row as isize * down)));
                    half_done[column] = transform_inputs(line);
                });
                unrolled!(row in SPAN => {
                    unrolled!(column in SPAN => line[column] = half_done[column][row]);
                    line = transform_inputs(line);
                    unrolled!(column in SPAN => store(line[column], points.add((row * SPAN + column) * point_step)));
                });
            }
        }
    }

    /// Sums over the input channels at every point.
    #[inline(always)]
    unsafe fn multiply<S: Simd>(&self, on: (Isa, S), panel: *const f32, ahead: *const f32) {
        let width = VECTORS * S::f32s::LEN;
        for (chunk, channels) in pieces(self.depth, CHUNK).enumerate() {
            let is_last = channels.end == self.depth;
            let next = if is_last { ahead } else { panel.wrapping_add(channels.end * width) };
            for point in 0..POINTS {
                if point % SPAN == 0 {
                    // SAFETY: the channels lie within the panel.
                    unsafe {
                        let weights = panel.add(channels.start * width);
                        match point / SPAN {
                            0 => self.transform_weights::<S, false>(
                                on.1,
                                weights,
                                channels.len(),
                                0.0,
                            ),
                            5 => {
                                let bottom = weights.add(6 * self.depth * width);
                                self.transform_weights::<S, false>(
                                    on.1,
                                    bottom,
                                    channels.len(),
                                    0.0,
                                );
                            }
                            row => {
                                let at = [A, -A, B, -B][row - 1];
                                self.transform_weights::<S, true>(
                                    on.1,
                                    weights,
                                    channels.len(),
                                    at,
                                );
                            }
                        }
                    }
                }
                // Each point fetches a quarter of the next chunk's weights for one tap.
                let ahead =
                    next.wrapping_add((point / 4 * self.depth + point % 4 * CHUNK / 4) * width);
                let patches = self.patches.len();
                let inputs = self.inputs_at(chunk, point).cast();
                let left = Left::even(inputs, patches, 4 * CHUNK as isize, channels.len());
                let weights = self.weights.wrapping_add(weights_of::<S>(point % SPAN));
                let upcoming = (ahead.cast(), CHUNK * width);
                let right = Panels { upcoming, ..Panels::at(weights.cast(), 0, width) };
                let sums = self.sums_at::<S>(point).cast();
                let sums = Matrix::row_major(sums, DType::Float32, patches, width);
                // SAFETY: all three lie within the workspace.
                unsafe {
                    multiply_singles(on, &left, &right, &Epilogue::accumulating(sums, chunk > 0))
                };
            }
        }
    }

    /// Carries the weights of some input channels to one row of points. They are left too large by
    /// a factor for each point, which [`transform_sums`] takes out.
    ///
    /// The row of points is that of `at` if it `MIXES` the three rows of taps. At zero and at
    /// infinity it takes only one, which `weights` then points to.
    #[inline(always)]
    unsafe fn transform_weights<S: Simd, const MIXES: bool>(
        &self,
        simd: S,
        weights: *const f32,
        channels: usize,
        at: f64,
    ) {
        let (lanes, zero) = (S::f32s::LEN, S::f32s::splat(simd, 0.0));
        let tap = self.depth * VECTORS * lanes;
        let at = zero.constant(at);
        let first = self.weights;
        for vector in 0..channels * VECTORS {
            let (offset, mut line) = (vector * lanes, [zero; 3]);
            // SAFETY: the caller's promise covers all nine taps.
            unrolled!(column in 3 => line[column] = unsafe {
                let top = weights.add(column * tap + offset);
                match MIXES {
                    false => load(simd, top),
                    true => load::<S, S::f32s>(simd, top.add(6 * tap))
                        .mul_add(at, load::<S, S::f32s>(simd, top.add(3 * tap)))
                        .mul_add(at, load::<S, S::f32s>(simd, top)),
                }
            });
            let [left, middle, right] = line;
            let [plus_a, minus_a] =
                either_side(right.mul_add(zero.constant(A * A), left), A, middle);
            let [plus_b, minus_b] =
                either_side(right.mul_add(zero.constant(B * B), left), B, middle);
            let points = [left, plus_a, minus_a, plus_b, minus_b, right];
            // SAFETY: each point has room for a chunk.
            unrolled!(column in SPAN => unsafe { store(points[column], first.add(weights_of::<S>(column) + offset)) });
        }
    }

    /// Carries the sums back and writes them.
    #[inline(always)]
    unsafe fn store<S: Simd>(
        &self,
        simd: S,
        channels: usize,
        epilogue: &Epilogue,
        [down, along]: [isize; 2],
    ) -> bool {
        let (lanes, zero) = (S::f32s::LEN, S::f32s::splat(simd, 0.0));
        let writer = EpilogueWriter::new(self.gemm, epilogue);
        let (mut line, mut half_done) = ([zero; SPAN], [[[zero; SIDE]; SPAN]; VECTORS]);
        let mut total = zero;
        let point_step = self.patches.len() * VECTORS * lanes + GAP;
        for (index, patch) in self.patches.iter().enumerate() {
            unrolled!(vector in VECTORS => unrolled!(column in SPAN => {
                let top = self.sums_at::<S>(column).wrapping_add((index * VECTORS + vector) * lanes);
                // SAFETY: each patch has a panel's width at each point.
                unrolled!(row in SPAN => line[row] = unsafe { load(simd, top.add(row * SPAN * point_step)) });
                half_done[vector][column] = transform_sums(line);
            }));
            #[expect(clippy::needless_range_loop, reason = "`row` is the last of three indices")]
            for row in 0..patch.extent[0].min(SIDE) {
                let first = Row { input: 0, output: patch.output + row as isize * down };
                let (mut sums, mut pixels) = ([[zero; VECTORS]; SIDE], [first; SIDE]);
                unrolled!(vector in VECTORS => {
                    unrolled!(column in SPAN => line[column] = half_done[vector][column][row]);
                    let values = transform_sums(line);
                    total += (values[0] + values[1]) + (values[2] + values[3]);
                    unrolled!(column in SIDE => sums[column][vector] = values[column]);
                });
                unrolled!(column in SIDE => pixels[column].output += column as isize * along);
                // SAFETY: the caller's promise, for the pixels within the extent.
                unsafe {
                    writer.write::<S, f32, SIDE, VECTORS>(
                        simd,
                        sums,
                        &pixels[..patch.extent[1]],
                        &(0..channels),
                    )
                };
            }
        }
        total.as_slice().iter().all(|lane| lane.is_finite())
    }
}

/// Where the weights of a point start, among those of its row.
#[inline(always)]
fn weights_of<S: Simd>(column: usize) -> usize {
    column * (CHUNK * VECTORS * S::f32s::LEN + GAP)
}

/// `even + point * odd` and `even - point * odd`.
#[inline(always)]
fn either_side<S: Simd, V: Lanes<S>>(even: V, point: f64, odd: V) -> [V; 2] {
    [odd.mul_add(odd.constant(point), even), odd.mul_add(odd.constant(-point), even)]
}

/// Along one axis: each point's row holds the polynomial that is zero at the other finite points.
#[inline(always)]
fn transform_inputs<S: Simd, V: Lanes<S>>(d: [V; SPAN]) -> [V; SPAN] {
    let (a2, b2) = (d[0].constant(-A * A), d[0].constant(-B * B));
    let (even_a, odd_a) = (d[2].mul_add(b2, d[4]), d[1].mul_add(b2, d[3]));
    let [plus_a, minus_a] = either_side(even_a, A, odd_a);
    let [plus_b, minus_b] = either_side(d[2].mul_add(a2, d[4]), B, d[1].mul_add(a2, d[3]));
    let at_zero = d[0].mul_add(b2, d[2]).mul_add(a2, even_a);
    let at_infinity = odd_a.mul_add(a2, d[3].mul_add(b2, d[5]));
    [at_zero, plus_a, minus_a, plus_b, minus_b, at_infinity]
}

/// Along one axis: output `i` weighs each point by its `i`th power, over its Lagrange denominator.
#[inline(always)]
fn transform_sums<S: Simd, V: Lanes<S>>(m: [V; SPAN]) -> [V; SIDE] {
    const OVER_A: f64 = 0.5 / (A * A * (A * A - B * B));
    const OVER_B: f64 = 0.5 / (B * B * (B * B - A * A));
    #[inline(always)]
    fn weigh<S: Simd, V: Lanes<S>>([at_a, at_b]: [V; 2], [a, b]: [f64; 2]) -> V {
        at_a.mul_add(at_a.constant(a * OVER_A), at_b * at_b.constant(b * OVER_B))
    }
    let (even, odd) = ([m[1] + m[2], m[3] + m[4]], [m[1] - m[2], m[3] - m[4]]);
    [
        m[0].mul_add(m[0].constant(1.0 / (A * A * B * B)), weigh(even, [1.0, 1.0])),
        weigh(odd, [A, B]),
        weigh(even, [A * A, B * B]),
        weigh(odd, [A * A * A, B * B * B]) + m[5],
    ]
}

//! The arithmetic of an [`Epilogue`], on sums that are in registers.

use std::ops::Range;
use std::slice;

use fearless_simd::prelude::*;
use tensorscope_base::{DType, Element};

use super::multipliers::TileSums;
use super::{Epilogue, Integers, Lane, Row, Strided, Vector};
use crate::Isa;
use crate::dispatch::unrolled;
use crate::elementwise::math::Lanes;
use crate::movement::{read_run, write_run};
use crate::nn::{Activation, Run};
use crate::raw::{bits, if_greater, if_less, load, load_first, store, store_first};

/// Whether part of a vector is read and written as quickly as all of it.
pub(super) const fn has_cheap_masks<S: Simd>() -> bool {
    size_of::<S::u8s>() == 64
}

/// Where sums go. If `DIRECT`, the writer is so, and they fill their vectors or masks are cheap.
#[derive(Clone, Copy)]
pub(super) struct SumsTarget<'a, S, const ROWS: usize, const DIRECT: bool> {
    pub simd: S,
    pub isa: Isa,
    pub rows: &'a [Row; ROWS],
    pub cols: &'a Range<usize>,
}

/// Every `unsafe` method here asks what [`write`](super::EpilogueWriter::write) does.
impl<S: Simd, const ROWS: usize, const DIRECT: bool> SumsTarget<'_, S, ROWS, DIRECT> {
    #[inline(always)]
    pub unsafe fn finish<T: Lane, const VECTORS: usize>(
        self,
        steps: &Epilogue,
        mut sums: TileSums<Vector<T, S>, ROWS, VECTORS>,
    ) {
        // SAFETY: the caller's promise. Each branch names the vectors that `T` has.
        unsafe {
            self.add(&mut sums, &steps.earlier);
            if const { matches!(T::DTYPE, DType::Float32) } {
                self.store(
                    self.take_steps::<S::f32s, VECTORS>(steps, &steps.bias, bits(sums)),
                    &steps.out,
                );
            } else if const { matches!(T::DTYPE, DType::Float64) } {
                self.store(
                    self.take_steps::<S::f64s, VECTORS>(steps, &steps.bias, bits(sums)),
                    &steps.out,
                );
            } else if const { matches!(T::DTYPE, DType::UInt32) }
                && let Some(integers) = &steps.integers
            {
                self.finish_integers::<VECTORS>(steps, integers, bits(sums));
            } else {
                self.store(sums, &steps.out);
            }
        }
    }

    /// `Σ (x - x₀)(w - w₀) = Σ x (w - w₀) - x₀ Σ (w - w₀)`.
    #[inline(always)]
    unsafe fn finish_integers<const VECTORS: usize>(
        self,
        steps: &Epilogue,
        integers: &Integers,
        mut sums: TileSums<S::i32s, ROWS, VECTORS>,
    ) {
        // SAFETY: the caller's promise covers every term.
        unsafe {
            let column_sums: [S::i32s; VECTORS] = self.load(&integers.column_sums, 0);
            let times = |row: usize| *integers.zero_points.at::<i32>(self.rows[row].output, 0);
            let (mut biases, mut bias) = ([S::i32s::splat(self.simd, 0); VECTORS], &steps.bias);
            if let Some(whole) = bias.as_ref().filter(|it| it.dtype == DType::Int32) {
                (biases, bias) = (self.load(whole, 0), &None);
            }
            let mut terms = biases;
            unrolled!(row in ROWS => {
                if row == 0 || integers.zero_points.row_stride != 0 {
                    unrolled!(vector in VECTORS => terms[vector] = biases[vector] - column_sums[vector] * times(row));
                }
                unrolled!(vector in VECTORS => sums[row][vector] += terms[vector]);
            });
            let Some(scale) = integers.scale else { return self.store(sums, &steps.out) };
            let mut scales = [S::f32s::splat(self.simd, scale); VECTORS];
            if let Some(each) = &integers.column_scales {
                let each: [S::f32s; VECTORS] = self.load(each, 0);
                unrolled!(vector in VECTORS => scales[vector] *= each[vector]);
            }
            // With nothing between them, the two scalings are one, as in ONNX's `QLinearConv`.
            let has_real_steps = bias.is_some() || steps.has_steps_after_bias();
            if let (Some(quantizer), false) = (steps.quantizer, has_real_steps) {
                unrolled!(vector in VECTORS => scales[vector] /= quantizer.scale);
            }
            let mut floats = [scales; ROWS];
            unrolled!(row in ROWS => unrolled!(vector in VECTORS => {
                floats[row][vector] = S::f32s::float_from(sums[row][vector]) * scales[vector];
            }));
            if has_real_steps {
                floats = self.take_steps(steps, bias, floats);
            }
            let Some(quantizer) = steps.quantizer else { return self.store(floats, &steps.out) };
            if has_real_steps {
                unrolled!(row in ROWS => unrolled!(vector in VECTORS => floats[row][vector] /= quantizer.scale));
            }
            let (out, cols) = (steps.out, self.cols.clone());
            debug_assert!(out.col_stride == 1 || cols.len() == 1);
            let len =
                if DIRECT && !has_cheap_masks::<S>() { VECTORS * S::f32s::LEN } else { cols.len() };
            unrolled!(row in ROWS => {
                quantizer.store(self.simd, floats[row], out.at(self.rows[row].output, cols.start), len);
            });
        }
    }

    /// The steps from the bias to the last sum.
    #[inline(always)]
    unsafe fn take_steps<V: Lanes<S>, const VECTORS: usize>(
        self,
        steps: &Epilogue,
        bias: &Option<Strided>,
        mut sums: TileSums<V, ROWS, VECTORS>,
    ) -> TileSums<V, ROWS, VECTORS> {
        // SAFETY: the caller's promise covers every term. A bias that meets several rows is
        // direct, and so the same for all.
        unsafe {
            if let Some(bias) = bias {
                let biases: [V; VECTORS] = self.load(bias, 0);
                unrolled!(row in ROWS => unrolled!(vector in VECTORS => sums[row][vector] += biases[vector]));
            }
            if !steps.adds_residual_last {
                self.add(&mut sums, &steps.residual);
            }
            if let Some(bounds) = steps.clamp {
                clamp(&mut sums, bounds);
            }
            if let Some(function) = steps.activation {
                let mut spilled = sums;
                activate(self.isa, function, spilled.as_flattened_mut());
                sums = spilled;
            }
            if steps.adds_residual_last {
                self.add(&mut sums, &steps.residual);
            }
        }
        sums
    }

    #[inline(always)]
    unsafe fn add<V: SimdBase<S, Element: Element>, const VECTORS: usize>(
        self,
        sums: &mut TileSums<V, ROWS, VECTORS>,
        term: &Option<Strided>,
    ) {
        let Some(term) = term else { return };
        unrolled!(row in ROWS => {
            // SAFETY: the caller's promise.
            let addends: [V; VECTORS] = unsafe { self.load(term, row) };
            unrolled!(vector in VECTORS => sums[row][vector] += addends[vector]);
        });
    }

    /// One row of a term. Lanes beyond the columns are zero.
    #[inline(always)]
    pub unsafe fn load<V: SimdBase<S, Element: Element>, const VECTORS: usize>(
        self,
        term: &Strided,
        row: usize,
    ) -> [V; VECTORS] {
        let mut values = [V::splat(self.simd, V::Element::default()); VECTORS];
        let (row, col) = (self.rows[row].output, self.cols.start);
        let start = term.at::<V::Element>(row, col);
        // SAFETY: the caller vouches for these columns, and vectors are arrays of their lanes.
        unsafe {
            if DIRECT || term.has_rows_of(V::Element::DTYPE) {
                values = load_row::<S, V, VECTORS, DIRECT>(self.simd, start, self.cols.len());
            } else {
                let mut staged = values;
                let lanes = staged.as_mut_ptr().cast::<V::Element>();
                let lanes = slice::from_raw_parts_mut(lanes, self.cols.len());
                read_run(
                    self.isa,
                    term.dtype,
                    term.starting_at(row, col).origin,
                    term.col_stride,
                    lanes,
                );
                values = staged;
            }
        }
        values
    }

    #[inline(always)]
    unsafe fn store<V: SimdBase<S, Element: Element>, const VECTORS: usize>(
        self,
        sums: TileSums<V, ROWS, VECTORS>,
        out: &Strided,
    ) {
        let (out, col) = (*out, self.cols.start);
        // SAFETY: the caller vouches for these columns, and vectors are arrays of their lanes.
        unrolled!(row in ROWS => unsafe {
            let start = out.at::<V::Element>(self.rows[row].output, col);
            if DIRECT || out.has_rows_of(V::Element::DTYPE) {
                store_row::<S, V, VECTORS, DIRECT>(sums[row], start, self.cols.len());
            } else {
                let staged = sums[row];
                let lanes = staged.as_ptr().cast::<V::Element>();
                let lanes = slice::from_raw_parts(lanes, self.cols.len());
                let to = out.starting_at(self.rows[row].output, col).origin;
                write_run(self.isa, lanes, out.dtype, to, out.col_stride);
            }
        });
    }
}

/// Reads `len` elements as vectors, whose other lanes are zero. If `DIRECT`, there are no other
/// lanes or masks are cheap.
///
/// # Safety
/// The elements must be readable.
#[inline(always)]
pub(super) unsafe fn load_row<
    S: Simd,
    V: SimdBase<S, Element: Element>,
    const VECTORS: usize,
    const DIRECT: bool,
>(
    simd: S,
    start: *const V::Element,
    len: usize,
) -> [V; VECTORS] {
    let mut values = [V::splat(simd, V::Element::default()); VECTORS];
    // SAFETY: only lanes among the caller's elements are read.
    unrolled!(at in VECTORS => unsafe {
        let (from, lanes) = (start.wrapping_add(at * V::LEN), len.saturating_sub(at * V::LEN).min(V::LEN));
        if !has_cheap_masks::<S>() && (DIRECT || lanes == V::LEN) {
            values[at] = load(simd, from);
        } else if has_cheap_masks::<S>() || lanes > 0 {
            values[at] = load_first(simd, from, lanes);
        }
    });
    values
}

/// The reverse of [`load_row`].
///
/// # Safety
/// The elements must be writable.
#[inline(always)]
pub(super) unsafe fn store_row<
    S: Simd,
    V: SimdBase<S>,
    const VECTORS: usize,
    const DIRECT: bool,
>(
    values: [V; VECTORS],
    start: *mut V::Element,
    len: usize,
) {
    // SAFETY: only lanes among the caller's elements are written.
    unrolled!(at in VECTORS => unsafe {
        let (to, lanes) = (start.wrapping_add(at * V::LEN), len.saturating_sub(at * V::LEN).min(V::LEN));
        if !has_cheap_masks::<S>() && (DIRECT || lanes == V::LEN) {
            store(values[at], to);
        } else if has_cheap_masks::<S>() || lanes > 0 {
            store_first(values[at], to, lanes);
        }
    });
}

#[inline(always)]
fn clamp<S: Simd, V: Lanes<S>, const ROWS: usize, const VECTORS: usize>(
    sums: &mut TileSums<V, ROWS, VECTORS>,
    [lowest, highest]: [f64; 2],
) {
    let bound = sums[0][0].constant(lowest);
    unrolled!(row in ROWS => unrolled!(vector in VECTORS => {
        sums[row][vector] = if_greater(bound, sums[row][vector]);
    }));
    if highest < f64::INFINITY {
        let bound = bound.constant(highest);
        unrolled!(row in ROWS => unrolled!(vector in VECTORS => {
            sums[row][vector] = if_less(bound, sums[row][vector]);
        }));
    }
}

#[inline(always)]
fn activate<S: Simd, V: Lanes<S>>(isa: Isa, function: Activation, values: &mut [V]) {
    let (start, len) = (values.as_mut_ptr(), values.len() * V::LEN);
    // SAFETY: a vector is laid out as an array of its lanes, which are of this type.
    unsafe {
        match V::SINGLE {
            true => function
                .apply::<f32>(isa, Run::in_place(slice::from_raw_parts_mut(start.cast(), len))),
            false => function
                .apply::<f64>(isa, Run::in_place(slice::from_raw_parts_mut(start.cast(), len))),
        }
    }
}

//! Carries out an [`Epilogue`]: in a tile's registers where it can, and otherwise a row at a time.

use std::ops::Range;
use std::slice;

use fearless_simd::prelude::*;
use tensorscope_base::{DType, Element, Progress, Result};

use super::{Epilogue, Gemm, Integers, Lane, Matrix, Row, Strided, Vector, pieces, with_lane};
use crate::dispatch::unrolled;
use crate::elementwise::math::Lanes;
use crate::movement::{read_run, write_run};
use crate::nn::{Activation, Quantizer, Run};
use crate::raw::{
    CACHE_LINE, bits, fetch_soon, if_greater, if_less, load, load_first, store, store_first,
};
use crate::{Isa, with_simd};

impl Gemm {
    /// Gives sums that are in memory, in the accumulator dtype, to an epilogue.
    ///
    /// # Safety
    /// See the [module's notes](super). The residual may not be the result.
    pub unsafe fn finish(self, sums: &Matrix, to: &Epilogue, progress: &Progress) -> Result<()> {
        assert!(self.is_native(sums.dtype));
        // The steps work along rows, which should run along the result's memory.
        let is_turned = to.integers.is_none() && (sums.cols == 1 || to.out.col_stride != 1);
        let (mut sums, to) =
            if is_turned { (sums.transposed(), &to.transposed()) } else { (*sums, to) };
        // A copy converts and transposes in bulk, which is quicker.
        let is_crossed = !sums.has_contiguous_rows() && self.is_native(to.out.dtype);
        if to.earlier.is_none() && (is_crossed || !to.has_steps()) {
            let Strided { origin, dtype, row_stride, col_stride } = to.out;
            let out = Matrix { origin, dtype, row_stride, col_stride, ..sums };
            // SAFETY: the caller's promise.
            unsafe { self.copy_in_steps(&sums, &out, progress) }?;
            if !to.has_steps() {
                return Ok(());
            }
            sums = out;
        }
        let (writer, from) = (EpilogueWriter::new(self, to), Strided::from(sums));
        with_lane!(self.accumulator, T => with_simd!(self.isa, simd => {
            for row in 0..sums.rows as isize {
                // SAFETY: the row lies within the sums and the result.
                unsafe { writer.finish_row::<_, T>(simd, &from, row, sums.cols, progress) }?;
            }
            Ok(())
        }))
    }
}

/// The sums of some rows.
type RowSums<V, const ROWS: usize, const VECTORS: usize> = [[V; VECTORS]; ROWS];

/// Carries out an [`Epilogue`].
pub(crate) struct EpilogueWriter<'a> {
    isa: Isa,
    steps: &'a Epilogue,
    /// Whether whole vectors of the result and of each term can be used where they lie.
    is_direct: bool,
    /// Whether the sums are only written, or added to the result.
    is_plain: bool,
    /// From one row of the result to the next.
    row_bytes: isize,
}

/// Whether part of a vector is read and written as quickly as all of it.
const fn has_cheap_masks<S: Simd>() -> bool {
    size_of::<S::u8s>() == 64
}

/// Where sums go. If `DIRECT`, the writer is so, and they fill their vectors or masks are cheap.
#[derive(Clone, Copy)]
struct SumsTarget<'a, S, const ROWS: usize, const DIRECT: bool> {
    simd: S,
    isa: Isa,
    rows: &'a [Row; ROWS],
    cols: &'a Range<usize>,
}

impl<'a> EpilogueWriter<'a> {
    #[inline(always)]
    pub fn new(gemm: Gemm, steps: &'a Epilogue) -> Self {
        let scaled = steps.integers.as_ref().filter(|it| it.scale.is_some());
        let last = if scaled.is_some() { DType::Float32 } else { gemm.accumulator };
        let stored = steps.quantizer.map_or(last, Quantizer::dtype);
        let suits_bias = |it: DType| it == last || (it == DType::Int32 && steps.integers.is_some());
        let is_direct = steps.out.has_rows_of(stored)
            && steps.earlier.is_none_or(|it| it.has_rows_of(gemm.accumulator))
            && steps
                .bias
                .is_none_or(|it| suits_bias(it.dtype) && (it.row_stride, it.col_stride) == (0, 1))
            && steps.residual.is_none_or(|it| it.has_rows_of(last))
            && scaled.and_then(|it| it.column_scales).is_none_or(|it| it.has_rows_of(last));
        let Epilogue { earlier, out, .. } = steps;
        let is_plain = earlier
            .is_none_or(|it| (it.origin, it.row_stride) == (out.origin, out.row_stride))
            && !steps.has_steps();
        let row_bytes = out.row_stride.wrapping_mul(out.dtype.size() as isize);
        Self { isa: gemm.isa, steps, is_direct, is_plain, row_bytes }
    }

    #[inline(always)]
    fn is_direct_for<S: Simd, T: Lane, const VECTORS: usize>(&self, cols: &Range<usize>) -> bool {
        self.is_direct && (has_cheap_masks::<S>() || cols.len() == VECTORS * Vector::<T, S>::LEN)
    }

    /// Whether [`Self::write_plain`] will do for these columns.
    #[inline(always)]
    pub fn is_plain_for<S: Simd, T: Lane, const VECTORS: usize>(
        &self,
        cols: &Range<usize>,
    ) -> bool {
        self.is_plain && self.is_direct_for::<S, T, VECTORS>(cols)
    }

    /// Where rows start in the result.
    #[inline(always)]
    pub fn starts<const ROWS: usize>(&self, rows: &[Row; Gemm::TILE_ROWS]) -> [*mut u8; ROWS] {
        let mut starts = [self.steps.out.origin; ROWS];
        unrolled!(row in ROWS => {
            starts[row] = starts[row].wrapping_offset(rows[row].output.wrapping_mul(self.row_bytes));
        });
        starts
    }

    /// Starts to fetch a tile of the result, whose rows have these starts, and of the residual.
    #[inline(always)]
    pub fn fetch<S: Simd, T: Lane, const ROWS: usize, const VECTORS: usize>(
        &self,
        starts: &[*mut u8; ROWS],
        rows: &[Row],
        col: usize,
    ) {
        if !self.is_direct || self.steps.quantizer.is_some() {
            return;
        }
        let fetch_row = |start: *const T| {
            unrolled!(line in (VECTORS * size_of::<S::u8s>()).div_ceil(CACHE_LINE) => {
                fetch_soon(start.wrapping_byte_add(line * CACHE_LINE));
            });
        };
        unrolled!(row in ROWS => fetch_row(starts[row].cast::<T>().wrapping_add(col)));
        if let Some(residual) = &self.steps.residual {
            rows.iter().for_each(|row| fetch_row(residual.at(row.output, col)));
        }
    }

    /// Writes the first `len` rows of sums at their starts, or adds them to what is there. Most
    /// tiles need no more.
    ///
    /// # Safety
    /// As for [`Self::write`], and the writer must be [plain for](Self::is_plain_for) the columns.
    #[inline(always)]
    pub unsafe fn write_plain<S: Simd, T: Lane, const ROWS: usize, const VECTORS: usize>(
        &self,
        simd: S,
        mut sums: RowSums<Vector<T, S>, ROWS, VECTORS>,
        (starts, len): (&[*mut u8; ROWS], usize),
        cols: &Range<usize>,
    ) {
        let start = |row: usize| starts[row].cast::<T>().wrapping_add(cols.start);
        // SAFETY: the caller's promise. Surplus rows repeat the last, so they may be read.
        unsafe {
            if self.steps.earlier.is_some() {
                unrolled!(row in ROWS => {
                    let earlier: [Vector<T, S>; VECTORS] = load_row::<S, _, VECTORS, true>(simd, start(row), cols.len());
                    unrolled!(vector in VECTORS => sums[row][vector] += earlier[vector]);
                });
            }
            unrolled!(row in ROWS => if row + 1 < ROWS || len == ROWS {
                store_row::<S, _, VECTORS, true>(sums[row], start(row), cols.len());
            });
        }
    }

    /// Finishes the sums of these rows and columns, in their registers if it can.
    ///
    /// # Safety
    /// Those elements must be readable in each term, and this thread's to write in the result.
    #[inline(always)]
    pub unsafe fn write<S: Simd, T: Lane, const ROWS: usize, const VECTORS: usize>(
        &self,
        simd: S,
        sums: RowSums<Vector<T, S>, ROWS, VECTORS>,
        rows: &[Row],
        cols: &Range<usize>,
    ) {
        let is_direct = self.is_direct_for::<S, T, VECTORS>(cols);
        // SAFETY: the caller's promise, and a direct place is so.
        unsafe {
            if let (Ok(rows), true) = (rows.try_into(), is_direct) {
                let place = SumsTarget::<S, ROWS, true> { simd, isa: self.isa, rows, cols };
                place.finish::<T, VECTORS>(self.steps, sums);
            } else {
                // Were the address of `sums` itself taken, they could not stay in registers.
                let spilled = sums;
                self.write_rows::<S, T, VECTORS>(simd, &spilled, rows, cols);
            }
        }
    }

    /// [`Self::write`] for sums that are in memory.
    ///
    /// # Safety
    /// As for that method.
    #[inline(never)]
    pub unsafe fn write_rows<S: Simd, T: Lane, const VECTORS: usize>(
        &self,
        simd: S,
        sums: &[[Vector<T, S>; VECTORS]],
        rows: &[Row],
        cols: &Range<usize>,
    ) {
        let (isa, is_direct) = (self.isa, self.is_direct_for::<S, T, VECTORS>(cols));
        simd.vectorize(
            #[inline(always)]
            || {
                for (&sums, row) in sums.iter().zip(rows) {
                    let rows = std::array::from_ref(row);
                    // SAFETY: the caller's promise, and a direct place is so.
                    unsafe {
                        if is_direct {
                            SumsTarget::<S, 1, true> { simd, isa, rows, cols }
                                .finish::<T, VECTORS>(self.steps, [sums]);
                        } else {
                            SumsTarget::<S, 1, false> { simd, isa, rows, cols }
                                .finish::<T, VECTORS>(self.steps, [sums]);
                        }
                    }
                }
            },
        );
    }

    #[inline(always)]
    unsafe fn finish_row<S: Simd, T: Lane>(
        &self,
        simd: S,
        sums: &Strided,
        row: isize,
        cols: usize,
        progress: &Progress,
    ) -> Result<()> {
        let rows = &[Row { input: 0, output: row }];
        for cols in pieces(cols, 4 * Vector::<T, S>::LEN) {
            progress.advance(64)?;
            let place = SumsTarget::<S, 1, false> { simd, isa: self.isa, rows, cols: &cols };
            // SAFETY: these columns lie within the caller's row.
            unsafe { self.write_rows::<S, T, 4>(simd, &[place.load(sums, 0)], rows, &cols) };
        }
        Ok(())
    }
}

/// Every `unsafe` method here asks what [`EpilogueWriter::write`] does.
impl<S: Simd, const ROWS: usize, const DIRECT: bool> SumsTarget<'_, S, ROWS, DIRECT> {
    #[inline(always)]
    unsafe fn finish<T: Lane, const VECTORS: usize>(
        self,
        steps: &Epilogue,
        mut sums: RowSums<Vector<T, S>, ROWS, VECTORS>,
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
        mut sums: RowSums<S::i32s, ROWS, VECTORS>,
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
        mut sums: RowSums<V, ROWS, VECTORS>,
    ) -> RowSums<V, ROWS, VECTORS> {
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
        sums: &mut RowSums<V, ROWS, VECTORS>,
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
    unsafe fn load<V: SimdBase<S, Element: Element>, const VECTORS: usize>(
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
        sums: RowSums<V, ROWS, VECTORS>,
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
unsafe fn load_row<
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
unsafe fn store_row<S: Simd, V: SimdBase<S>, const VECTORS: usize, const DIRECT: bool>(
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
    sums: &mut RowSums<V, ROWS, VECTORS>,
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

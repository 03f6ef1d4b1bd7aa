//! Chooses where an [`Epilogue`] is carried out: in a tile's registers where it can, and otherwise a
//! row at a time.

use std::ops::Range;

use fearless_simd::prelude::*;
use tensorscope_base::{DType, Progress, Result};

use super::multipliers::TileSums;
use super::steps::{SumsTarget, has_cheap_masks, load_row, store_row};
use super::{Epilogue, Gemm, Lane, Matrix, Row, Strided, Vector, pieces, with_lane};
use crate::dispatch::unrolled;
use crate::nn::Quantizer;
use crate::raw::{CACHE_LINE, prefetch_l2};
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
                prefetch_l2(start.wrapping_byte_add(line * CACHE_LINE));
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
        mut sums: TileSums<Vector<T, S>, ROWS, VECTORS>,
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
        sums: TileSums<Vector<T, S>, ROWS, VECTORS>,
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

//! Takes the rows of a left operand past some panels, a *strip* of up to six at a time.
//!
//! Elements of the left operand are broadcast from wherever its rows lie, so it needs no packing,
//! and a convolution's windows are never built. A strip stays in the first-level cache while the
//! panels stream past it from the second.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use fearless_simd::prelude::*;
use tensorscope_base::{Progress, Result};

use super::multipliers::{Floats, Multiplier, MultiplierJob, Plain};
use super::tile::Strip;
use super::{Encoding, Epilogue, EpilogueWriter, Gemm, Matrix, Panels};
use crate::Isa;
use crate::dispatch::unrolled;
use crate::raw::CACHE_LINE;

/// One row of a product, such as a pixel of a convolution.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Row {
    /// The bytes from [`Left::origin`] to the row.
    pub input: isize,
    /// Its number in the [`Epilogue`].
    pub output: isize,
}

/// Where the rows of a left operand are.
#[derive(Clone, Copy, Debug)]
pub enum LeftRows<'a> {
    /// Evenly spaced, and numbered from zero.
    Even {
        /// How many there are.
        count: usize,
        /// The bytes from one to the next.
        stride: isize,
    },
    /// Anywhere.
    Listed(&'a [Row]),
}

impl LeftRows<'_> {
    /// How many there are.
    #[inline(always)]
    pub fn count(&self) -> usize {
        match self {
            Self::Even { count, .. } => *count,
            Self::Listed(rows) => rows.len(),
        }
    }

    /// The rows of a strip. Surplus ones repeat the last.
    #[inline(always)]
    pub(crate) fn strip(&self, rows: &Range<usize>) -> [Row; Gemm::TILE_ROWS] {
        let mut strip = [Row::zeroed(); Gemm::TILE_ROWS];
        match *self {
            Self::Even { stride, .. } => unrolled!(row in Gemm::TILE_ROWS => {
                let index = (rows.start + row).min(rows.end - 1) as isize;
                strip[row] = Row { input: index * stride, output: index };
            }),
            Self::Listed(all) => {
                let own = &all[rows.clone()];
                unrolled!(row in Gemm::TILE_ROWS => strip[row] = own[row.min(own.len() - 1)]);
            }
        }
        strip
    }
}

/// A contiguous part of each row, such as a tap of a convolution. Both offsets count bytes.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct RowSegment {
    /// From the start of the row.
    pub input: isize,
    /// From the start of a panel.
    pub weights: isize,
}

/// A left operand, in the form that the kernels' encoding takes.
#[derive(Clone, Copy, Debug)]
pub struct Left<'a> {
    /// What the rows' offsets count from.
    pub origin: *const u8,
    /// The rows.
    pub rows: LeftRows<'a>,
    /// The parts of each.
    pub runs: &'a [RowSegment],
    /// The depth of each part.
    pub depth: usize,
    /// The parts between two chances to set a long sum aside. A sum then has the same bits whether
    /// those come as one part or as several.
    pub together: usize,
}

impl Left<'_> {
    /// Contiguous rows, `stride` bytes apart.
    #[inline]
    pub fn even(origin: *const u8, count: usize, stride: isize, depth: usize) -> Self {
        let runs = &[RowSegment { input: 0, weights: 0 }];
        Self { origin, rows: LeftRows::Even { count, stride }, runs, depth, together: 1 }
    }

    /// A matrix whose rows are contiguous.
    #[inline]
    pub fn of(matrix: &Matrix) -> Self {
        assert!(matrix.has_contiguous_rows());
        let stride = matrix.row_stride.wrapping_mul(matrix.dtype.size() as isize);
        Self::even(matrix.origin, matrix.rows, stride, matrix.cols)
    }
}

/// Cuts rows into strips. A tile of one or two rows waits for its loads, so seven or eight rows at
/// the end make two strips of up to four.
#[inline(always)]
pub(crate) fn strips(rows: usize) -> impl Iterator<Item = Range<usize>> {
    let mut end = 0;
    std::iter::from_fn(
        #[inline(always)]
        move || {
            let (start, rest) = (end, rows - end);
            end += if matches!(rest, 7 | 8) { 4 } else { rest.min(Gemm::TILE_ROWS) };
            (rest > 0).then_some(start..end)
        },
    )
}

impl Gemm {
    /// Multiplies, and gives the sums to the epilogue. The panels must not [need
    /// widening](Self::needs_widening).
    ///
    /// Each element is summed in order of depth, so its value does not depend on which rows and
    /// columns are computed with it.
    ///
    /// # Safety
    /// See the [module's notes](super). Both operands must be in this encoding's form.
    pub unsafe fn multiply(
        self,
        left: &Left,
        right: &Panels,
        epilogue: &Epilogue,
        progress: &Progress,
    ) -> Result<()> {
        assert!(!self.needs_widening(left.rows.count(), left.depth));
        self.with_multiplier(MultiplyCall { gemm: self, left, right, epilogue, progress })
    }
}

/// A call of [`Gemm::multiply`], whose caller has vouched for all of this.
struct MultiplyCall<'a> {
    gemm: Gemm,
    left: &'a Left<'a>,
    right: &'a Panels,
    epilogue: &'a Epilogue,
    progress: &'a Progress<'a>,
}

impl MultiplierJob for MultiplyCall<'_> {
    type Output = Result<()>;

    #[inline(always)]
    fn run<S: Simd, M: Multiplier<S>>(self, simd: S, multiplier: M) -> Result<()> {
        let Self { gemm, left, right, epilogue, progress } = self;
        // SAFETY: the caller's promise, and the multiplier is that of the encoding.
        unsafe { multiply(simd, multiplier, gemm, left, right, epilogue, progress) }
    }
}

/// [`Gemm::multiply`] for plain `float32`, within a kernel that has chosen its instructions.
///
/// # Safety
/// As for that method.
#[inline(always)]
pub(crate) unsafe fn multiply_singles<S: Simd>(
    (isa, simd): (Isa, S),
    left: &Left,
    right: &Panels,
    epilogue: &Epilogue,
) {
    let gemm = Gemm::new(isa, tensorscope_base::DType::Float32);
    let (floats, progress) = (Floats(Plain::<f32>::new()), &Progress::unstoppable());
    // SAFETY: the caller's promise.
    let outcome = unsafe { multiply(simd, floats, gemm, left, right, epilogue, progress) };
    outcome.expect("it is not stopped");
}

#[inline(always)]
unsafe fn multiply<S: Simd, M: Multiplier<S>>(
    simd: S,
    multiplier: M,
    gemm: Gemm,
    left: &Left,
    right: &Panels,
    epilogue: &Epilogue,
    progress: &Progress,
) -> Result<()> {
    let (count, depth) = (left.rows.count(), left.runs.len() * left.depth);
    let (writer, rows) = (&EpilogueWriter::new(gemm, epilogue), [Row::zeroed(); _]);
    let (upcoming, bytes) = right.upcoming;
    let mut strip = Strip { left, right, writer, rows, len: 0, totals: [0; _], upcoming, pace: 0 };
    // Each strip fetches its share of the upcoming panels.
    let mut share = 0;
    if bytes > 0 {
        share = bytes.div_ceil(count.div_ceil(Gemm::TILE_ROWS).max(1));
        strip.pace = (share * M::PASS).div_ceil(depth.max(1)).min(CACHE_LINE);
    }
    for rows in strips(count) {
        progress.multiplied(Gemm::TILE_ROWS * (depth + 16) * right.cols.max(16))?;
        (strip.rows, strip.len) = (left.rows.strip(&rows), rows.len());
        // SAFETY: the rows are part of the caller's product.
        unsafe {
            if let (Encoding::Bytes(by), false) = (gemm.encoding, right.zero_points.is_null()) {
                strip.totals = by.row_totals(gemm.isa, left, &strip.rows[..strip.len]);
            }
            strip.run(simd, multiplier);
        }
        strip.upcoming = strip.upcoming.wrapping_add(share);
    }
    Ok(())
}

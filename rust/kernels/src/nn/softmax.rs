//! Softmax along rows, down columns, and over a row that arrives in pieces.
//!
//! A probability under about `2e-38` (`3e-308` in `f64`) times the largest one is zero.

use fearless_simd::prelude::*;
use tensorscope_base::{Element, Progress, Result};

use super::run::fold;
use super::{FloatVector, Run, SUM_BLOCK, WorkingFloat};
use crate::elementwise::math::{exp_non_positive, log};
use crate::gemm::pieces;
use crate::{Isa, with_simd};

/// A number of columns that is whole vectors on every instruction set.
pub const COLUMN_GRANULE: usize = 16;

/// The weights in a column that are summed before the sum joins the total.
const COLUMN_BLOCK: usize = 64;

/// What to make of a line of scores.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SoftmaxKind {
    /// Probabilities that sum to one.
    Plain,
    /// Their logarithms.
    Log,
}

impl SoftmaxKind {
    /// Applies it to one row.
    pub fn row<T: WorkingFloat>(
        self,
        isa: Isa,
        mut run: Run<T>,
        progress: &Progress,
    ) -> Result<()> {
        with_simd!(isa, simd => {
            let (len, mut peak, mut total) = (run.values().len(), lowest::<T>(), 0.0);
            for step in progress.steps(len) {
                let own = largest(simd, &run.values()[step?]);
                peak = if peak > own { peak } else { own };
            }
            if self == Self::Plain {
                for block in pieces(len, SUM_BLOCK) {
                    progress.advance(block.len())?;
                    total += exponentiate(simd, run.part(block), peak).cast::<f64>();
                }
                let results = run.into_results();
                for step in progress.steps(len) {
                    multiply(simd, &mut results[step?], total.recip().cast());
                }
            } else {
                for block in run.values().chunks(SUM_BLOCK) {
                    progress.advance(block.len())?;
                    let sums = fold(simd, block, (T::default(), lowest()),
                        #[inline(always)] |sum, x| sum + exp_non_positive(x - peak),
                        #[inline(always)] |a, b| a + b);
                    total += sums.reduce_sum().cast::<f64>();
                }
                let log_total: T = libm::log(total).cast();
                for step in progress.steps(len) {
                    run.part(step?).map(simd, peak, #[inline(always)] |x, _| x - peak - log_total);
                }
            }
            Ok(())
        })
    }

    /// Applies it to each column of a row-major matrix, whose `width` is a multiple of
    /// [`COLUMN_GRANULE`].
    pub fn columns<T: WorkingFloat>(self, isa: Isa, matrix: &mut [T], width: usize) {
        assert!(width.is_multiple_of(COLUMN_GRANULE) && matrix.len().is_multiple_of(width));
        with_simd!(isa, simd => self.each_column(simd, matrix, width));
    }

    #[inline(always)]
    fn each_column<S: Simd, T: WorkingFloat>(self, simd: S, matrix: &mut [T], width: usize) {
        let (lanes, height) = (FloatVector::<T, S>::LEN, matrix.len() / width);
        for column in (0..width).step_by(lanes) {
            let cell = |row: usize| row * width + column..row * width + column + lanes;
            let mut peak = FloatVector::<T, S>::splat(simd, lowest());
            for cell in (0..height).map(cell) {
                peak = peak.max(FloatVector::<T, S>::from_slice(simd, &matrix[cell]));
            }
            let mut total = FloatVector::<T, S>::splat(simd, T::default());
            for block in pieces(height, COLUMN_BLOCK) {
                let mut sum = FloatVector::<T, S>::splat(simd, T::default());
                for cell in block.map(cell) {
                    let shifted =
                        FloatVector::<T, S>::from_slice(simd, &matrix[cell.clone()]) - peak;
                    let weight = exp_non_positive(shifted);
                    sum += weight;
                    (if self == Self::Plain { weight } else { shifted })
                        .store_slice(&mut matrix[cell]);
                }
                total += sum;
            }
            let last = if self == Self::Plain { total.recip() } else { log(total) };
            for cell in (0..height).map(cell) {
                let x = FloatVector::<T, S>::from_slice(simd, &matrix[cell.clone()]);
                (if self == Self::Plain { x * last } else { x - last })
                    .store_slice(&mut matrix[cell]);
            }
        }
    }
}

/// The state of a softmax whose row arrives in pieces: what has been seen, as the largest score
/// and the sum of all weights relative to that score's.
#[derive(Clone, Copy, Debug)]
pub struct RunningSoftmax<T> {
    /// The largest score.
    pub peak: T,
    /// Zero as long as every score has been minus infinity.
    pub total: T,
}

impl<T: WorkingFloat> RunningSoftmax<T> {
    /// The state before any score.
    pub fn start() -> Self {
        Self { peak: lowest(), total: T::default() }
    }

    /// Replaces `scores`, taken as `scores * factor + mask`, by their weights. Returns the factor
    /// by which the weights of earlier pieces must shrink.
    pub fn absorb(&mut self, isa: Isa, scores: &mut [T], factor: T, mask: Option<&[T]>) -> T {
        with_simd!(isa, simd => self.absorb_with(simd, scores, factor, mask))
    }

    /// Takes in the state of other pieces of the row. Returns the factors by which this state's
    /// weights and the other's must shrink.
    pub fn merge(&mut self, other: Self) -> [T; 2] {
        let peak = if other.peak > self.peak { other.peak } else { self.peak };
        let shift = if peak == lowest() { T::default() } else { peak };
        let decays = [self.peak, other.peak].map(|own| libm::exp((own - shift).cast()).cast());
        *self = Self { peak, total: self.total * decays[0] + other.total * decays[1] };
        decays
    }

    #[inline(always)]
    fn absorb_with<S: Simd>(
        &mut self,
        simd: S,
        scores: &mut [T],
        factor: T,
        mask: Option<&[T]>,
    ) -> T {
        match mask {
            None => multiply(simd, scores, factor),
            Some(mask) => Run::in_place(scores).map(
                simd,
                factor,
                #[inline(always)]
                |x, place| x * factor + place.load(simd, mask, factor),
            ),
        }
        let (former, largest) = (self.peak, largest(simd, scores));
        self.peak = if largest > former { largest } else { former };
        let shift = if self.peak == lowest() { T::default() } else { self.peak };
        let decay = exp_non_positive(FloatVector::<T, S>::splat(simd, former - shift))[0];
        self.total = self.total * decay + exponentiate(simd, Run::in_place(scores), shift);
        decay
    }
}

/// Multiplies each value by a factor.
pub fn scale<T: WorkingFloat>(isa: Isa, values: &mut [T], factor: T) {
    with_simd!(isa, simd => multiply(simd, values, factor));
}

#[inline(always)]
fn lowest<T: WorkingFloat>() -> T {
    f64::NEG_INFINITY.cast()
}

/// The largest value. Among NaNs it may be any, which does no harm: their weights spoil the sum.
#[inline(always)]
fn largest<S: Simd, T: WorkingFloat>(simd: S, values: &[T]) -> T {
    let ends = (lowest(), lowest());
    fold(
        simd,
        values,
        ends,
        #[inline(always)]
        |a, x| a.max(x),
        #[inline(always)]
        |a, b| a.max(b),
    )
    .reduce_max()
}

/// Writes `exp(x - peak)`, and returns the sum.
#[inline(always)]
fn exponentiate<S: Simd, T: WorkingFloat>(simd: S, run: Run<T>, peak: T) -> T {
    let (mut sums, following) = (FloatVector::<T, S>::splat(simd, T::default()), run.following());
    run.map(
        simd,
        lowest(),
        #[inline(always)]
        |x, place| {
            following.fetch(place.at);
            let weight = exp_non_positive(x - peak);
            sums += weight;
            weight
        },
    );
    sums.reduce_sum()
}

#[inline(always)]
fn multiply<S: Simd, T: WorkingFloat>(simd: S, values: &mut [T], factor: T) {
    Run::in_place(values).map(
        simd,
        factor,
        #[inline(always)]
        |x, _| x * factor,
    );
}

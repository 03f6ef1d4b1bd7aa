//! The two steps of layer, group and RMS normalisation.

use fearless_simd::prelude::*;
use tensorscope_base::{Element, Progress, Result};

use super::run::fold;
use super::{Run, SUM_BLOCK, WorkingFloat};
use crate::{Isa, with_simd};

/// What standardises a row.
#[derive(Clone, Copy, Debug)]
pub struct Moments<T> {
    /// What is subtracted.
    pub mean: T,
    /// The reciprocal of the root of the variance and epsilon.
    pub inverse_deviation: T,
}

/// The weight and the bias that follow standardisation.
#[derive(Clone, Copy, Debug)]
pub enum Affine<'a, T> {
    /// One of each for the whole run.
    Uniform(T, T),
    /// One for each element, or none.
    Each(Option<&'a [T]>, Option<&'a [T]>),
}

impl<T: WorkingFloat> Moments<T> {
    /// Measures a row in two passes, so that a large mean does not swamp the variance. Unless
    /// `centred`, the mean counts as zero.
    pub fn of(
        isa: Isa,
        row: &[T],
        centred: bool,
        epsilon: f64,
        progress: &Progress,
    ) -> Result<Self> {
        let (zero, share) = (T::default(), (row.len() as f64).recip());
        with_simd!(isa, simd => {
            let (mut sum, mut squares) = (0.0, 0.0);
            for block in row.chunks(SUM_BLOCK).filter(|_| centred) {
                progress.advance(block.len())?;
                let sums = fold(simd, block, (zero, zero),
                    #[inline(always)] |sum, x| sum + x,
                    #[inline(always)] |a, b| a + b);
                sum += sums.reduce_sum().cast::<f64>();
            }
            let mean: T = (sum / row.len() as f64).cast();
            for block in row.chunks(SUM_BLOCK) {
                progress.advance(block.len())?;
                let sums = fold(simd, block, (zero, mean),
                    #[inline(always)] |sum, x| (x - mean).mul_add(x - mean, sum),
                    #[inline(always)] |a, b| a + b);
                squares += sums.reduce_sum().cast::<f64>();
            }
            let inverse_deviation = (squares * share + epsilon).sqrt().recip().cast();
            Ok(Self { mean, inverse_deviation })
        })
    }

    /// Writes `(x - mean) * inverse_deviation * weight + bias`.
    pub fn normalize(self, isa: Isa, run: Run<T>, affine: Affine<T>) {
        let (Self { mean, inverse_deviation }, following) = (self, run.following());
        match affine {
            Affine::Uniform(weight, bias) => with_simd!(isa, simd => {
                let factor = inverse_deviation * weight;
                run.map(simd, mean, #[inline(always)] |x, _| (x - mean).mul_add(factor, bias))
            }),
            Affine::Each(weight, bias) => with_simd!(isa, simd => {
                run.map(simd, mean, #[inline(always)] |x, place| {
                    following.fetch(place.at);
                    let mut result = (x - mean) * inverse_deviation;
                    if let Some(weight) = weight {
                        result *= place.load(simd, weight, mean);
                    }
                    if let Some(bias) = bias {
                        result += place.load(simd, bias, mean);
                    }
                    result
                })
            }),
        }
    }
}

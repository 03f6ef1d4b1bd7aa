//! Vector loops over a block of floats.

use std::ops::{Mul, Sub};

use fearless_simd::prelude::*;
use fearless_simd::{SimdFloatElement, f32x8, f64x4};
use tensorscope_base::Element;

/// `f32` or `f64`.
pub(super) trait ReducedFloat: Element + SimdFloatElement {
    /// The same width on every instruction set, so that sums round alike on all of them.
    type Vector<S: Simd>: SimdFloat<S, Element = Self>;

    const ZERO: Self;
    const ONE: Self;
    const NAN: Self;
}

macro_rules! floats {
    ($($type:ident => $vector:ident),*) => {$(
        impl ReducedFloat for $type {
            type Vector<S: Simd> = $vector<S>;

            const ZERO: Self = 0.0;
            const ONE: Self = 1.0;
            const NAN: Self = $type::NAN;
        }
    )*};
}

floats!(f32 => f32x8, f64 => f64x4);

/// Independent accumulators, which hide the latency of an addition.
const CHAINS: usize = 4;

/// The block length at which each lane adds 16 terms in a row, as in NumPy's pairwise sum.
pub(super) const fn sum_block<T>() -> usize {
    16 * CHAINS * 32 / size_of::<T>()
}

/// The sum of the elements or, given a mean, of their squared distances from it.
#[inline(always)]
pub(super) fn sum<S: Simd, T: ReducedFloat>(simd: S, block: &[T], mean: Option<T>) -> T {
    let lanes = T::Vector::<S>::LEN;
    let mut sums = [T::Vector::<S>::splat(simd, T::ZERO); CHAINS];
    let center = mean.and(Some(T::Vector::<S>::splat(simd, mean.unwrap_or(T::ZERO))));
    let mut groups = block.chunks_exact(CHAINS * lanes);
    for group in &mut groups {
        for (sum, vector) in sums.iter_mut().zip(group.chunks_exact(lanes)) {
            *sum += term(T::Vector::<S>::from_slice(simd, vector), center);
        }
    }
    let mut vectors = groups.remainder().chunks_exact(lanes);
    let mut sum = (sums[0] + sums[1]) + (sums[2] + sums[3]);
    for vector in &mut vectors {
        sum += term(T::Vector::<S>::from_slice(simd, vector), center);
    }
    let mut rest = T::ZERO;
    for &element in vectors.remainder() {
        rest += term(element, mean);
    }
    sum.reduce_sum() + rest
}

#[inline(always)]
pub(super) fn term<T: Copy + Sub<Output = T> + Mul<Output = T>>(value: T, mean: Option<T>) -> T {
    match mean {
        Some(mean) => (value - mean) * (value - mean),
        None => value,
    }
}

/// The greatest or least element, or NaN if there is one. `None` if the block fills no vector.
#[inline(always)]
pub(super) fn extreme<S: Simd, T: ReducedFloat, const GREATEST: bool>(
    simd: S,
    block: &[T],
) -> Option<T> {
    let lanes = T::Vector::<S>::LEN;
    // The last vector overlaps the others, which covers the tail and does an extreme no harm.
    let last = T::Vector::<S>::from_slice(simd, &block[block.len().checked_sub(lanes)?..]);
    let (mut bests, mut nan) = ([last; CHAINS], last.is_nan());
    let mut groups = block.chunks_exact(CHAINS * lanes);
    for group in &mut groups {
        for (best, vector) in bests.iter_mut().zip(group.chunks_exact(lanes)) {
            let vector = T::Vector::<S>::from_slice(simd, vector);
            *best = better::<S, _, GREATEST>(*best, vector);
            nan |= vector.is_nan();
        }
    }
    let mut best = bests[0];
    for &other in &bests[1..] {
        best = better::<S, _, GREATEST>(best, other);
    }
    for vector in groups.remainder().chunks_exact(lanes) {
        let vector = T::Vector::<S>::from_slice(simd, vector);
        best = better::<S, _, GREATEST>(best, vector);
        nan |= vector.is_nan();
    }
    let best = if GREATEST { best.reduce_max() } else { best.reduce_min() };
    Some(if nan.any_true() { T::NAN } else { best })
}

#[inline(always)]
fn better<S: Simd, V: SimdBase<S>, const GREATEST: bool>(left: V, right: V) -> V {
    if GREATEST { left.max(right) } else { left.min(right) }
}

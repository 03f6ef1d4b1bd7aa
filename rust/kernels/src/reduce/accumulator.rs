//! States that add floats more precisely than the floats themselves could.

use bytemuck::{Pod, Zeroable};

use super::fold::FoldState;

/// A running sum.
pub(super) trait Accumulator: FoldState {
    #[inline(always)]
    fn start(_mean: impl FnOnce() -> f64) -> Self {
        Self::zeroed()
    }

    /// If there is one, the terms are squared distances from it.
    #[inline(always)]
    fn mean(&self) -> Option<f64> {
        None
    }

    fn add(&mut self, term: f64);
    fn merge(&mut self, other: Self);
}

impl Accumulator for f64 {
    #[inline(always)]
    fn add(&mut self, term: f64) {
        *self += term;
    }

    fn merge(&mut self, other: Self) {
        *self += other;
    }
}

/// A sum that keeps its rounding errors, which makes it about twice as precise as `f64`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Compensated {
    sum: f64,
    error: f64,
}

impl Accumulator for Compensated {
    /// Knuth's two-sum.
    #[inline(always)]
    fn add(&mut self, term: f64) {
        let sum = self.sum + term;
        let taken = sum - self.sum;
        self.error += (self.sum - (sum - taken)) + (term - taken);
        self.sum = sum;
    }

    fn merge(&mut self, other: Self) {
        self.add(other.sum);
        self.error += other.error;
    }
}

impl FoldState for Compensated {
    type Value = f64;

    #[inline(always)]
    fn value(self) -> f64 {
        // An infinite sum leaves NaN in the error.
        if self.error.is_finite() { self.sum + self.error } else { self.sum }
    }
}

/// A sum of squared distances from a mean.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Centered {
    mean: f64,
    squares: Compensated,
}

impl Accumulator for Centered {
    #[inline(always)]
    fn start(mean: impl FnOnce() -> f64) -> Self {
        Self { mean: mean(), squares: Compensated::zeroed() }
    }

    #[inline(always)]
    fn mean(&self) -> Option<f64> {
        Some(self.mean)
    }

    #[inline(always)]
    fn add(&mut self, term: f64) {
        self.squares.add(term);
    }

    fn merge(&mut self, other: Self) {
        self.squares.merge(other.squares);
    }
}

impl FoldState for Centered {
    type Value = f64;

    #[inline(always)]
    fn value(self) -> f64 {
        self.squares.value()
    }
}

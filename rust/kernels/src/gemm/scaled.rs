//! The last step of a product that updates a matrix.

use crate::{Isa, with_simd};

/// Writes multiples of the values, or adds them to what the target holds.
pub fn store_scaled(isa: Isa, target: &mut [f64], values: &[f64], factor: f64, adds: bool) {
    with_simd!(isa, _ => {
        let (pairs, factor) = (target.iter_mut().zip(values), factor);
        match adds {
            true => pairs.for_each(|(target, value)| *target += factor * value),
            false => pairs.for_each(|(target, value)| *target = factor * value),
        }
    });
}

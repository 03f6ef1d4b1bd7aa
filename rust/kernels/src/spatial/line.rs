//! Pooling and resizing along one axis, on rows of `f32` or `f64`.
//!
//! A row is a run of pixels, each of `inner` adjacent elements.

use std::hint::select_unpredictable;
use std::ops::{Add, Div, Mul};

use bytemuck::{Pod, Zeroable};
use tensorscope_base::{Element, Progress, Result};

use crate::{Isa, with_simd};

/// `f32` or `f64`.
pub trait LineFloat:
    Element + Add<Output = Self> + Mul<Output = Self> + Div<Output = Self>
{
}

impl LineFloat for f32 {}
impl LineFloat for f64 {}

/// How inputs become an output.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum CombineTaps {
    /// The largest, or NaN if there is one.
    Max,
    /// The sum, over a divisor.
    Mean,
    /// The sum of each times its weight.
    Weighted,
}

impl CombineTaps {
    /// The output that has no inputs, before any division.
    #[inline(always)]
    pub fn identity<T: LineFloat>(self) -> T {
        if self == Self::Max { f64::NEG_INFINITY.cast() } else { T::default() }
    }
}

/// The inputs of one output along an axis.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct InputSpan {
    /// The index of the first.
    pub first: usize,
    /// How many there are.
    pub count: usize,
    /// What [`CombineTaps::Mean`] divides by.
    pub divisor: f64,
}

/// The inputs of some outputs along an axis.
#[derive(Clone, Copy, Debug)]
pub struct Taps<'a, T> {
    /// One for each output.
    pub reaches: &'a [InputSpan],
    /// The distance between an output's inputs.
    pub dilation: usize,
    /// For [`CombineTaps::Weighted`], `width` weights for each output, of which the first ones
    /// count.
    pub weights: &'a [T],
    /// The room for weights that each output has.
    pub width: usize,
}

#[inline(always)]
fn step<T: LineFloat>(combine: CombineTaps, total: T, value: T, weight: T) -> T {
    match combine {
        // A branch here would become a masked store, which is slow.
        #[expect(clippy::eq_op, reason = "it finds NaN")]
        CombineTaps::Max => select_unpredictable((value > total) | (value != value), value, total),
        CombineTaps::Mean => total + value,
        CombineTaps::Weighted => total + value * weight,
    }
}

/// Gives an expression `$combine` as a constant, so that no loop in it tests which it is.
macro_rules! with_constant {
    ($combine:ident => $body:expr) => {
        with_constant!(@arms $combine, $body, Max Mean Weighted)
    };
    (@arms $combine:ident, $body:expr, $($variant:ident)*) => {
        match $combine {
            $(CombineTaps::$variant => {
                let $combine = CombineTaps::$variant;
                $body
            })*
        }
    };
}

#[inline(always)]
fn merge_run<T: LineFloat>(combine: CombineTaps, totals: &mut [T], values: &[T], weight: T) {
    let values = &values[..totals.len()];
    for index in 0..totals.len() {
        totals[index] = step(combine, totals[index], values[index], weight);
    }
}

/// Combines another row into `totals`, element by element.
pub fn merge<T: LineFloat>(isa: Isa, combine: CombineTaps, totals: &mut [T], row: &[T], weight: T) {
    with_simd!(isa, _ => with_constant!(combine => merge_run(combine, totals, row, weight)));
}

/// Combines pixels along a row, whose first pixel has the index `start`. A mean is divided by
/// `divisor` too. Counting progress would slow small windows, so only `LONG` work does it.
pub fn resample<T: LineFloat, const LONG: bool>(
    isa: Isa,
    (combine, divisor): (CombineTaps, f64),
    taps: Taps<T>,
    (row, start): (&[T], usize),
    inner: usize,
    out: &mut [T],
    progress: &Progress,
) -> Result<()> {
    with_simd!(isa, _ => with_constant!(combine => {
        for (index, (reach, out)) in taps.reaches.iter().zip(out.chunks_exact_mut(inner)).enumerate() {
            let pixel = |tap: usize| (reach.first - start + tap * taps.dilation) * inner;
            let weight = |tap: usize| match combine {
                CombineTaps::Weighted => taps.weights[index * taps.width + tap],
                _ => T::default(),
            };
            if let [out] = out {
                let mut total = combine.identity();
                for tap in 0..reach.count {
                    if LONG {
                        progress.advance(1)?;
                    }
                    total = step(combine, total, row[pixel(tap)], weight(tap));
                }
                *out = total;
            } else {
                // Whole groups of channels stay in registers from tap to tap.
                let (groups, rest) = out.as_chunks_mut::<32>();
                for (number, group) in groups.iter_mut().enumerate() {
                    let mut totals = [combine.identity(); 32];
                    for tap in 0..reach.count {
                        if LONG {
                            progress.advance(32)?;
                        }
                        merge_run(combine, &mut totals, &row[pixel(tap) + 32 * number..], weight(tap));
                    }
                    *group = totals;
                }
                rest.iter_mut().for_each(|total| *total = combine.identity());
                for tap in 0..if rest.is_empty() { 0 } else { reach.count } {
                    if LONG {
                        progress.advance(rest.len())?;
                    }
                    merge_run(combine, rest, &row[pixel(tap) + inner - rest.len()..], weight(tap));
                }
            }
            if combine == CombineTaps::Mean {
                let divisor = (divisor * reach.divisor).cast::<T>();
                for total in out {
                    *total = *total / divisor;
                }
            }
        }
        Ok(())
    }))
}

/// Multiplies and then adds, by one pair for all the values, or else by a pair for each.
pub fn scale_and_shift<T: LineFloat>(isa: Isa, values: &mut [T], scales: &[T], shifts: &[T]) {
    with_simd!(isa, _ => if let (&[scale], &[shift]) = (scales, shifts) {
        for value in values {
            *value = *value * scale + shift;
        }
    } else {
        for ((value, &scale), &shift) in values.iter_mut().zip(scales).zip(shifts) {
            *value = *value * scale + shift;
        }
    });
}

/// Makes pixels of a row from each of three planes, such as a photo's colours.
pub fn interleave(isa: Isa, [first, second, third]: [&[f32]; 3], pixels: &mut [[f32; 3]]) {
    with_simd!(isa, _ => {
        let len = pixels.len();
        let (first, second, third) = (&first[..len], &second[..len], &third[..len]);
        for index in 0..len {
            pixels[index] = [first[index], second[index], third[index]];
        }
    });
}

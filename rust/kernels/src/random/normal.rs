//! The Box-Muller transform, free of branches and of the system's maths library, whose last bits
//! differ from one platform to the next.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_PI_2, LN_2};

const MANTISSA_BITS: u32 = 52;

/// Two independent standard normal values from two random words.
#[inline(always)]
pub(super) fn pair([radial, angular]: [u64; 2]) -> [f64; 2] {
    let radius = (-2.0 * ln(2.0 - from_one_to_two(radial))).sqrt();
    // The high bits give an angle within a quarter turn, and the two lowest bits pick the quarter.
    let [sin, cos] = sin_cos((from_one_to_two(angular) - 1.5) * FRAC_PI_2);
    let [x, y] = if angular & 1 == 0 { [cos, sin] } else { [-sin, cos] };
    let radius = if angular & 2 == 0 { radius } else { -radius };
    [radius * x, radius * y]
}

#[inline(always)]
fn from_one_to_two(word: u64) -> f64 {
    f64::from_bits(1f64.to_bits() | word >> (64 - MANTISSA_BITS))
}

/// The logarithm of a positive normal number, as `exponent ln 2 + 2 atanh(ratio)`.
#[inline(always)]
fn ln(value: f64) -> f64 {
    const SERIES: [f64; 11] = {
        let (mut series, mut term) = ([0.0; 11], 0);
        while term < series.len() {
            series[term] = 2.0 / (2 * term + 1) as f64;
            term += 1;
        }
        series
    };
    // Splits off a power of two, leaving a factor between the square roots of a half and of two.
    let excess = value.to_bits().wrapping_sub(FRAC_1_SQRT_2.to_bits());
    let power = excess >> MANTISSA_BITS << MANTISSA_BITS;
    let factor = f64::from_bits(value.to_bits().wrapping_sub(power));
    let exponent = f64::from((power >> 32) as i32 >> (MANTISSA_BITS - 32));
    let ratio = (factor - 1.0) / (factor + 1.0);
    exponent * LN_2 + ratio * polynomial(&SERIES, ratio * ratio)
}

/// The sine and cosine of an angle of at most an eighth of a turn.
#[inline(always)]
fn sin_cos(angle: f64) -> [f64; 2] {
    /// Taylor's coefficients for every other power from `lowest` on.
    const fn series(lowest: usize) -> [f64; 9] {
        let (mut series, mut term) = ([1.0; 9], 1);
        while term < series.len() {
            let power = lowest + 2 * term;
            series[term] = -series[term - 1] / (power * (power - 1)) as f64;
            term += 1;
        }
        series
    }
    let square = angle * angle;
    [angle * polynomial(&const { series(1) }, square), polynomial(&const { series(0) }, square)]
}

#[inline(always)]
fn polynomial<const N: usize>(coefficients: &[f64; N], x: f64) -> f64 {
    let mut sum = coefficients[N - 1];
    for index in (0..N - 1).rev() {
        sum = sum * x + coefficients[index];
    }
    sum
}

#[cfg(test)]
mod tests {
    use tensorscope_base::testing::Seeded;

    use super::*;

    #[test]
    fn agrees_with_the_textbook_formula() {
        let mut random = Seeded(1);
        let extremes = [[0, 0], [u64::MAX, u64::MAX], [1 << 12, 1 << 63], [u64::MAX, 2]];
        for words in (0..100_000).map(|_| [random.bits(), random.bits()]).chain(extremes) {
            let [u, v] = words.map(|word| (word >> 12) as f64 / 2f64.powi(52));
            let radius = (-2.0 * (1.0 - u).ln()).sqrt();
            let (sin, cos) = ((v - 0.5 + (words[1] & 3) as f64) * FRAC_PI_2).sin_cos();
            for (actual, expected) in pair(words).into_iter().zip([radius * cos, radius * sin]) {
                assert!((actual - expected).abs() <= 2e-15 * radius, "{actual} for {expected}");
            }
        }
    }
}

//! What lets one function serve vectors of both float widths.

use fearless_simd::prelude::*;
use tensorscope_base::Element;

/// A vector of `f32` or of `f64`.
pub trait Lanes<S: Simd>: SimdFloat<S, Element: Element> {
    /// Whether the lanes are `f32`.
    const SINGLE: bool = size_of::<Self::Element>() == 4;

    /// The stored bits of a lane's significand.
    const FRACTION_BITS: u32 = if Self::SINGLE { 23 } else { 52 };

    /// The bias of a lane's exponent.
    const BIAS: f64 = if Self::SINGLE { 127.0 } else { 1023.0 };

    /// Adding this to a small number rounds it to an integer, which the sum's low bits then hold.
    const SHIFTER: f64 = (3u64 << (Self::FRACTION_BITS - 1)) as f64;

    /// A vector like this one, with `value` in every lane.
    #[inline(always)]
    fn constant(self, value: f64) -> Self {
        Self::splat(self.token(), value.cast())
    }

    /// The lanes' bits. The library's `to_bits` is not marked inline, and can stay a call.
    #[inline(always)]
    fn bits(self) -> Self::Bits {
        self.bitcast()
    }

    /// The reverse of [`Self::bits`].
    #[inline(always)]
    fn of_bits(bits: Self::Bits) -> Self {
        bits.bitcast()
    }

    /// Like [`Self::constant`], with a value for each width.
    #[inline(always)]
    fn by_width(self, single: f64, double: f64) -> Self {
        self.constant(if Self::SINGLE { single } else { double })
    }

    /// The polynomial with these coefficients, the constant term first. Even and odd terms form two
    /// chains, which halves the latency.
    #[inline(always)]
    fn polynomial<const N: usize>(self, coefficients: [f64; N]) -> Self {
        let square = self * self;
        let mut first = self.constant(coefficients[N - 1]);
        let mut second = self.constant(coefficients[N - 2]);
        for index in (1..N - 2).rev() {
            (first, second) = (second, first.mul_add(square, self.constant(coefficients[index])));
        }
        // The constant term is added last and alone, since its rounding matters most.
        first.mul_add(self, second).mul_add(self, self.constant(coefficients[0]))
    }

    /// Like [`Self::polynomial`], with coefficients for each width.
    #[inline(always)]
    fn polynomial_by_width<const M: usize, const N: usize>(
        self,
        (single, double): ([f64; M], [f64; N]),
    ) -> Self {
        if Self::SINGLE { self.polynomial(single) } else { self.polynomial(double) }
    }

    /// `ln(2)`, as a part whose product with any exponent is exact, and the rest.
    #[inline(always)]
    fn split_ln_2(self) -> (Self, Self) {
        (
            self.by_width(0.693115234375, 0.6931471803691238),
            self.by_width(3.1946184945309415e-5, 1.9082149292705877e-10),
        )
    }
}

impl<S: Simd, V: SimdFloat<S, Element: Element>> Lanes<S> for V {}

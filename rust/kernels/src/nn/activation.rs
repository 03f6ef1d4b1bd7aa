//! Activation functions.

use std::f64::consts::FRAC_1_SQRT_2;

use fearless_simd::prelude::*;
use tensorscope_base::{DType, Element};

use super::{Run, WorkingFloat};
use crate::elementwise::Kernel;
use crate::elementwise::math::{Lanes, erf, exp, log1p, normal_tail, over_one_plus_exp, tanh};
use crate::raw::write_each;
use crate::{Isa, with_simd};

/// A function of one value. Each passes NaN on.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Activation {
    /// `max(x, 0)`.
    Relu,
    /// `x`, times this slope where it is negative.
    LeakyRelu(f64),
    /// `x`, or this factor times `exp(x) - 1` where it is negative.
    Elu(f64),
    /// `x` times the normal distribution function of `x`.
    Gelu,
    /// GELU's approximation by the hyperbolic tangent.
    GeluTanh,
    /// `x * sigmoid(x)`.
    Silu,
    /// `1 / (1 + exp(-x))`.
    Sigmoid,
    /// `slope * x + offset`, kept between 0 and 1.
    HardSigmoid {
        /// The factor.
        slope: f64,
        /// The value at zero.
        offset: f64,
    },
    /// `x` times `x / 6 + 1 / 2`, which is kept between 0 and 1.
    HardSwish,
    /// `log(1 + exp(x))`.
    Softplus,
    /// The hyperbolic tangent.
    Tanh,
}

impl Activation {
    /// Applies the function to a run.
    pub fn apply<T: WorkingFloat>(self, isa: Isa, run: Run<T>) {
        macro_rules! each {
            ($x:ident => $body:expr) => {
                with_simd!(isa, simd => run.map(simd, T::default(), #[inline(always)] |$x, _| $body))
            };
        }
        match self {
            Self::Relu => each!(x => where_negative(x, x.constant(0.0))),
            Self::LeakyRelu(slope) => each!(x => where_negative(x, x * x.constant(slope))),
            Self::Elu(factor) => each!(x => where_negative(x, expm1(x) * x.constant(factor))),
            Self::Gelu => each!(x => gelu(x)),
            Self::GeluTanh => each!(x => over_one_plus_exp(x, -twice_gelu_argument(x))),
            Self::Silu => each!(x => over_one_plus_exp(x, -x)),
            Self::Sigmoid => each!(x => sigmoid(x)),
            Self::HardSigmoid { slope, offset } => each!(x => hard_sigmoid(x, slope, offset)),
            Self::HardSwish => each!(x => x * hard_sigmoid(x, 1.0 / 6.0, 0.5)),
            Self::Softplus => each!(x => where_negative(x, x.constant(0.0)) + log1p(exp(-x.abs()))),
            Self::Tanh => each!(x => tanh(x)),
        }
    }
}

#[inline(always)]
fn where_negative<S: Simd, V: Lanes<S>>(x: V, replacement: V) -> V {
    x.simd_lt(x.constant(0.0)).select(replacement, x)
}

/// `exp(x) - 1` for negative `x`, in a form that does not cancel near zero.
#[inline(always)]
fn expm1<S: Simd, V: Lanes<S>>(x: V) -> V {
    let half = tanh(x * x.constant(0.5));
    (half + half) / (x.constant(1.0) - half)
}

#[inline(always)]
fn gelu<S: Simd, V: Lanes<S>>(x: V) -> V {
    if V::SINGLE {
        let tail = normal_tail(x.abs());
        return x * x.simd_lt(x.constant(0.0)).select(tail, x.constant(1.0) - tail);
    }
    let half = x.constant(0.5);
    x * erf(x * x.constant(FRAC_1_SQRT_2)).mul_add(half, half)
}

/// `2 sqrt(2 / pi) (x + 0.044715 x³)`, since `(1 + tanh(u)) / 2` is `sigmoid(2u)`.
#[inline(always)]
fn twice_gelu_argument<S: Simd, V: Lanes<S>>(x: V) -> V {
    const FACTOR: f64 = 1.5957691216057308;
    x * (x * x).mul_add(x.constant(FACTOR * 0.044715), x.constant(FACTOR))
}

#[inline(always)]
pub(super) fn sigmoid<S: Simd, V: Lanes<S>>(x: V) -> V {
    over_one_plus_exp(x.constant(1.0), -x)
}

#[inline(always)]
fn hard_sigmoid<S: Simd, V: Lanes<S>>(x: V, slope: f64, offset: f64) -> V {
    // Unfused, the line is exactly zero where `slope * x` rounds to `-offset`.
    let (line, one) = (x * x.constant(slope) + x.constant(offset), x.constant(1.0));
    where_negative(line.simd_gt(one).select(one, line), x.constant(0.0))
}

/// The kernel of `x`, times a second operand where it is negative, if a dtype has one.
pub fn prelu(dtype: DType) -> Option<Kernel> {
    Some(match dtype {
        DType::Float32 => |isa, inputs, output, len| {
            // SAFETY: a kernel's caller gives `len` elements of its dtype, here `f32`, in each run.
            unsafe { sloped(isa, inputs, output, len, |x: f32, slope| x * slope) }
        },
        // SAFETY: a kernel's caller gives `len` elements of its dtype, here `f64`, in each run.
        DType::Float64 => |isa, inputs, output, len| unsafe {
            sloped(isa, inputs, output, len, |x: f64, slope| x * slope)
        },
        // SAFETY: a kernel's caller gives `len` elements of its dtype, here `i64`, in each run.
        DType::Int64 => |isa, inputs, output, len| unsafe {
            sloped(isa, inputs, output, len, i64::wrapping_mul)
        },
        _ => return None,
    })
}

#[inline(always)]
unsafe fn sloped<T: Element>(
    isa: Isa,
    inputs: &[*const u8],
    output: *mut u8,
    len: usize,
    times: impl Fn(T, T) -> T,
) {
    with_simd!(isa, _ => {
        let (values, slopes) = (inputs[0].cast::<T>(), inputs[1].cast::<T>());
        // SAFETY: every operand of a kernel holds `len` elements.
        unsafe {
            write_each(output.cast(), len, #[inline(always)] |index| {
                let (x, slope) = (values.add(index).read(), slopes.add(index).read());
                if x < T::default() { times(x, slope) } else { x }
            });
        }
    });
}

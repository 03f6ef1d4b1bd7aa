//! Sums, means, variances, products and counts.

use std::convert::identity;
use std::marker::PhantomData;

use fearless_simd::Simd;
use tensorscope_base::{DType, Element};

use super::accumulator::{Accumulator, Centered, Compensated};
use super::float::{self, ReducedFloat};
use super::fold::{Fold, FoldState, finish, reducer};
use super::{Reducer, Traversal};

impl Reducer {
    /// The sum. Integers wrap at 64 bits, and booleans are counted.
    pub fn sum(dtype: DType) -> Self {
        match dtype {
            DType::Bool => Self::count_nonzero(dtype),
            DType::Int8 => reducer::<Sum<i8>>(dtype),
            DType::Int16 => reducer::<Sum<i16>>(dtype),
            DType::Int32 => reducer::<Sum<i32>>(dtype),
            DType::UInt8 => reducer::<Sum<u8>>(dtype),
            DType::UInt16 => reducer::<Sum<u16>>(dtype),
            DType::UInt32 => reducer::<Sum<u32>>(dtype),
            DType::Int64 | DType::UInt64 => reducer::<Sum<i64>>(dtype),
            DType::Float16 | DType::BFloat16 | DType::Float32 => {
                reducer::<FloatSum<f32, f64>>(DType::Float32)
            }
            DType::Float64 => reducer::<FloatSum<f64, Compensated>>(dtype),
            DType::Complex64 | DType::Complex128 => unreachable!("it is summed in parts"),
        }
    }

    /// The sum divided by the count.
    pub fn mean(dtype: DType) -> Self {
        match dtype.widened() {
            DType::Float32 => Self::sum(dtype).divided::<f64, false>(),
            // Their exact sums cannot wrap before 2^47 elements.
            _ if dtype.size() <= 2 => Self::sum(dtype).divided::<i64, false>(),
            _ => Self::sum(DType::Float64).divided::<Compensated, false>(),
        }
    }

    /// The sum of squared distances from the mean, divided by the count.
    pub fn variance(dtype: DType) -> Self {
        Self::spread::<false>(dtype)
    }

    /// The square root of [`Self::variance`].
    pub fn standard_deviation(dtype: DType) -> Self {
        Self::spread::<true>(dtype)
    }

    /// The product. Integers wrap at 64 bits.
    pub fn product(dtype: DType) -> Self {
        match dtype.widened() {
            DType::Float32 => reducer::<FloatProduct<f32>>(DType::Float32),
            DType::Float64 => reducer::<FloatProduct<f64>>(DType::Float64),
            _ => reducer::<ProductFold<i64>>(DType::Int64),
        }
    }

    /// How many elements are not zero. NaN is not zero.
    pub fn count_nonzero(dtype: DType) -> Self {
        match (dtype.widened(), dtype.size()) {
            (DType::Float32, _) => reducer::<CountFold<f32>>(DType::Float32),
            (DType::Float64, _) => reducer::<CountFold<f64>>(dtype),
            (_, 1) => reducer::<CountFold<u8>>(dtype),
            (_, 2) => reducer::<CountFold<u16>>(dtype),
            (_, 4) => reducer::<CountFold<u32>>(dtype),
            (DType::Int64 | DType::UInt64, _) => reducer::<CountFold<u64>>(dtype),
            _ => unreachable!("no reducer takes {dtype}"),
        }
    }

    fn spread<const ROOT: bool>(dtype: DType) -> Self {
        match dtype.widened() {
            DType::Float32 => reducer::<FloatSum<f32, Centered>>(DType::Float32),
            _ => reducer::<FloatSum<f64, Centered>>(DType::Float64),
        }
        .divided::<Centered, ROOT>()
    }

    fn divided<S: FoldState, const ROOT: bool>(self) -> Self {
        debug_assert_eq!(self.state_size, size_of::<S>());
        Self {
            output: DType::Float64,
            finish: |states, count, results| {
                finish(states, results, |state: S| {
                    let quotient = state.value().cast::<f64>() / count;
                    if ROOT { quotient.sqrt() } else { quotient }
                });
            },
            ..self
        }
    }
}

struct Sum<T>(PhantomData<T>);
struct CountFold<T>(PhantomData<T>);
struct ProductFold<T>(PhantomData<T>);

/// Folds into a wrapping `i64`. Each partial type holds a whole block without wrapping, or is as
/// wide as the state.
macro_rules! integer_totals {
    ($($fold:ident<$input:ty> in $partial:ty, $neutral:literal, $op:ident, $lift:expr;)*) => {$(
        impl Fold for $fold<$input> {
            type Input = $input;
            type Partial = $partial;
            type State = i64;

            const NEUTRAL: $partial = $neutral;

            #[inline(always)]
            fn start(_: impl FnOnce() -> f64) -> i64 {
                $neutral
            }

            #[inline(always)]
            fn lift(element: $input, _: &i64) -> $partial {
                $lift(element).into()
            }

            #[inline(always)]
            fn combine(left: $partial, right: $partial) -> $partial {
                left.$op(right)
            }

            #[inline(always)]
            fn absorb(state: &mut i64, partial: $partial) {
                *state = state.$op(partial.into());
            }

            fn merge(state: &mut i64, other: i64) {
                *state = state.$op(other);
            }
        }
    )*};
}

integer_totals! {
    Sum<i8> in i32, 0, wrapping_add, identity;
    Sum<i16> in i32, 0, wrapping_add, identity;
    Sum<i32> in i64, 0, wrapping_add, identity;
    Sum<i64> in i64, 0, wrapping_add, identity;
    Sum<u8> in i32, 0, wrapping_add, identity;
    Sum<u16> in i32, 0, wrapping_add, identity;
    Sum<u32> in i64, 0, wrapping_add, identity;
    CountFold<u8> in i16, 0, wrapping_add, is_nonzero;
    CountFold<u16> in i16, 0, wrapping_add, is_nonzero;
    CountFold<u32> in i32, 0, wrapping_add, is_nonzero;
    CountFold<u64> in i64, 0, wrapping_add, is_nonzero;
    CountFold<f32> in i32, 0, wrapping_add, is_nonzero;
    CountFold<f64> in i64, 0, wrapping_add, is_nonzero;
    ProductFold<i64> in i64, 1, wrapping_mul, identity;
}

#[inline(always)]
fn is_nonzero<T: Element>(element: T) -> bool {
    element != T::default()
}

struct FloatSum<T, A>(PhantomData<(T, A)>);

impl<T: ReducedFloat, A: Accumulator> Fold for FloatSum<T, A> {
    type Input = T;
    type Partial = T;
    type State = A;

    const NEUTRAL: T = T::ZERO;
    const BLOCK: usize = float::sum_block::<T>();

    #[inline(always)]
    fn start(mean: impl FnOnce() -> f64) -> A {
        A::start(mean)
    }

    #[inline(always)]
    fn lift(element: T, state: &A) -> T {
        float::term(element, state.mean().map(f64::cast))
    }

    #[inline(always)]
    fn combine(left: T, right: T) -> T {
        left + right
    }

    #[inline(always)]
    fn absorb(state: &mut A, partial: T) {
        state.add(partial.cast());
    }

    fn merge(state: &mut A, other: A) {
        state.merge(other);
    }

    #[inline(always)]
    fn block<S: Simd>(simd: S, block: &[T], state: &A) -> T {
        float::sum(simd, block, state.mean().map(f64::cast))
    }
}

/// Multiplies in order, as NumPy does. Regrouping could overflow one partial and underflow
/// another, and so turn a finite product into NaN.
struct FloatProduct<T>(PhantomData<T>);

impl<T: ReducedFloat + FoldState> Fold for FloatProduct<T> {
    type Input = T;
    type Partial = T;
    type State = T;

    const NEUTRAL: T = T::ONE;
    const TRAVERSAL: Traversal = Traversal::Sequential;

    #[inline(always)]
    fn start(_: impl FnOnce() -> f64) -> T {
        T::ONE
    }

    #[inline(always)]
    fn lift(element: T, _: &T) -> T {
        element
    }

    #[inline(always)]
    fn combine(left: T, right: T) -> T {
        left * right
    }

    #[inline(always)]
    fn absorb(state: &mut T, partial: T) {
        *state *= partial;
    }

    fn merge(state: &mut T, other: T) {
        Self::absorb(state, other);
    }
}

//! Minima and maxima, and `all` and `any`, which are those of truth values. NaN beats every number.

use std::marker::PhantomData;

use fearless_simd::Simd;
use tensorscope_base::{Bool, DType, Element};

use super::fold::{Fold, FoldState, finish, reducer};
use super::{Extremum, Reducer, arg, float};

/// A type that the extreme kernels read directly.
pub(super) trait HasExtremes: Element + FoldState {
    const LEAST: Self;
    const GREATEST: Self;

    /// The extreme of a block, if this type has a better way than the compiler's.
    #[inline(always)]
    fn vector_extreme<S: Simd, const GREATEST: bool>(_: S, _block: &[Self]) -> Option<Self> {
        None
    }
}

macro_rules! bounded {
    ($($integer:ident),*; $($float:ident),*) => {
        $(impl HasExtremes for $integer {
            const LEAST: Self = Self::MIN;
            const GREATEST: Self = Self::MAX;
        })*
        $(impl HasExtremes for $float {
            const LEAST: Self = Self::NEG_INFINITY;
            const GREATEST: Self = Self::INFINITY;

            #[inline(always)]
            fn vector_extreme<S: Simd, const GREATEST: bool>(simd: S, block: &[Self]) -> Option<Self> {
                float::extreme::<S, Self, GREATEST>(simd, block)
            }
        })*
    };
}

bounded!(i8, i16, i32, i64, u8, u16, u32, u64; f32, f64);

/// Evaluates to `$function::<T, GREATEST>()` for the type in which a dtype is compared.
macro_rules! select {
    ($function:path, $dtype:expr, $direction:expr) => {
        select!(@arms $function, $dtype, $direction,
            Int8 => i8, Int16 => i16, Int32 => i32, Int64 => i64,
            Bool | UInt8 => u8, UInt16 => u16, UInt32 => u32, UInt64 => u64,
            Float16 | BFloat16 | Float32 => f32, Float64 => f64)
    };
    (@arms $function:path, $dtype:expr, $direction:expr, $($($variant:ident)|+ => $type:ty),*) => {{
        use $function as function;
        match ($dtype, $direction) {$(
            ($(DType::$variant)|+, Extremum::Least) => function::<$type, false>(),
            ($(DType::$variant)|+, Extremum::Greatest) => function::<$type, true>(),
        )*
            (DType::Complex64 | DType::Complex128, _) => unreachable!("no reducer takes it"),
        }
    }};
}

impl Reducer {
    /// The least or greatest element, or NaN if there is one.
    pub fn extreme(dtype: DType, direction: Extremum) -> Self {
        match (dtype, direction) {
            (DType::Bool, Extremum::Least) => Self::all(dtype),
            (DType::Bool, Extremum::Greatest) => Self::any(dtype),
            _ => select!(self::extreme_reducer, dtype, direction),
        }
    }

    /// The position of the first NaN, or else of the first least or greatest element.
    pub fn position_of_extreme(dtype: DType, direction: Extremum) -> Self {
        match (dtype, direction) {
            (DType::Bool, Extremum::Least) => arg::first_flag::<false>(),
            (DType::Bool, Extremum::Greatest) => arg::first_flag::<true>(),
            _ => select!(arg::reducer, dtype, direction),
        }
    }

    /// A value that is not zero if some element is not.
    pub fn any(dtype: DType) -> Self {
        match dtype.is_float() {
            true => Self::count_nonzero(dtype),
            false => truth::<true>(dtype),
        }
    }

    /// A value that is not zero if no element is zero.
    pub fn all(dtype: DType) -> Self {
        if !dtype.is_float() {
            return truth::<false>(dtype);
        }
        Self {
            output: DType::Bool,
            finish: |states, count, results| {
                finish(states, results, |nonzero: i64| Bool::from(nonzero == count as i64));
            },
            ..Self::count_nonzero(dtype)
        }
    }
}

fn truth<const ANY: bool>(dtype: DType) -> Reducer {
    match dtype {
        DType::Bool | DType::Int8 | DType::UInt8 => reducer::<Truth<u8, ANY>>(dtype),
        DType::Int16 | DType::UInt16 => reducer::<Truth<u16, ANY>>(dtype),
        DType::Int32 | DType::UInt32 => reducer::<Truth<u32, ANY>>(dtype),
        DType::Int64 | DType::UInt64 => reducer::<Truth<u64, ANY>>(dtype),
        _ => unreachable!("the bits of {dtype} do not tell its truth"),
    }
}

/// Read as unsigned, integers have a true maximum if any is true, and a true minimum if all are.
struct Truth<T, const ANY: bool>(PhantomData<T>);

impl<T: HasExtremes, const ANY: bool> Fold for Truth<T, ANY> {
    type Input = T;
    type Partial = T;
    type State = T;

    const NEUTRAL: T = Extreme::<T, ANY>::NEUTRAL;
    const BLOCK: usize = 4096 / size_of::<T>();
    const SELECTS: bool = true;

    #[inline(always)]
    fn start(_: impl FnOnce() -> f64) -> T {
        Self::NEUTRAL
    }

    #[inline(always)]
    fn lift(element: T, _: &T) -> T {
        element
    }

    #[inline(always)]
    fn combine(left: T, right: T) -> T {
        Extreme::<T, ANY>::combine(left, right)
    }

    #[inline(always)]
    fn absorb(state: &mut T, partial: T) {
        Extreme::<T, ANY>::absorb(state, partial);
    }

    fn merge(state: &mut T, other: T) {
        Self::absorb(state, other);
    }

    #[inline(always)]
    fn is_settled(state: &T) -> bool {
        (*state != T::default()) == ANY
    }
}

fn extreme_reducer<T: HasExtremes, const GREATEST: bool>() -> Reducer {
    reducer::<Extreme<T, GREATEST>>(T::DTYPE)
}

#[inline(always)]
pub(super) fn is_nan<T: PartialOrd>(value: T) -> bool {
    value.partial_cmp(&value).is_none()
}

/// Whether `candidate` is strictly the more extreme. Two NaNs tie.
#[inline(always)]
pub(super) fn beats<T: Element, const GREATEST: bool>(candidate: T, best: T) -> bool {
    let loses = if GREATEST { candidate <= best } else { candidate >= best };
    !loses & !is_nan(best)
}

pub(super) struct Extreme<T, const GREATEST: bool>(PhantomData<T>);

impl<T: HasExtremes, const GREATEST: bool> Fold for Extreme<T, GREATEST> {
    type Input = T;
    type Partial = T;
    type State = T;

    const NEUTRAL: T = if GREATEST { T::LEAST } else { T::GREATEST };
    const SELECTS: bool = true;

    #[inline(always)]
    fn start(_: impl FnOnce() -> f64) -> T {
        Self::NEUTRAL
    }

    #[inline(always)]
    fn lift(element: T, _: &T) -> T {
        element
    }

    #[inline(always)]
    fn combine(left: T, right: T) -> T {
        if beats::<T, GREATEST>(right, left) { right } else { left }
    }

    #[inline(always)]
    fn absorb(state: &mut T, partial: T) {
        *state = Self::combine(*state, partial);
    }

    fn merge(state: &mut T, other: T) {
        Self::absorb(state, other);
    }

    #[inline(always)]
    fn block<S: Simd>(simd: S, block: &[T], state: &T) -> T {
        match T::vector_extreme::<S, GREATEST>(simd, block) {
            Some(extreme) => extreme,
            None => Self::one_by_one(Self::NEUTRAL, block, state),
        }
    }
}

//! Conversion between any two dtypes, with the results of [`Element::cast`].

use std::mem::MaybeUninit;

use tensorscope_base::{Bool, Complex, DType, Element, bf16, round_to_odd};

use super::halves;
use crate::{Isa, with_simd};

/// Converts one slice into another.
///
/// # Panics
/// If their lengths differ.
#[inline]
pub fn cast<S: Element, T: Element>(isa: Isa, source: &[S], target: &mut [T]) {
    assert_eq!(source.len(), target.len());
    let (len, source, target) = (source.len(), source.as_ptr(), target.as_mut_ptr());
    // SAFETY: the slices have these dtypes and this length, and cannot overlap.
    unsafe { convert(isa, S::DTYPE, source.cast(), T::DTYPE, target.cast(), len) }
}

/// Converts `len` contiguous elements.
///
/// # Safety
/// `source` must be readable and `target` writable for `len` elements, and they must not overlap.
pub unsafe fn convert(
    isa: Isa,
    from: DType,
    source: *const u8,
    to: DType,
    target: *mut u8,
    len: usize,
) {
    // SAFETY: the caller's promise is each callee's condition.
    unsafe {
        if from == to || (from.is_integer() && to.is_integer() && from.size() == to.size()) {
            target.copy_from_nonoverlapping(source, len * to.size());
        } else if let Some(kernel) = direct(from, to) {
            kernel(isa, source, target, len);
        } else {
            in_two_steps(isa, from, source, to, target, len);
        }
    }
}

type CastLoop = unsafe fn(Isa, *const u8, *mut u8, usize);

/// Applies `function` to `len` elements. The loop is left to the compiler to vectorise.
#[inline(always)]
pub(super) unsafe fn map<S: Copy, T>(
    isa: Isa,
    source: *const u8,
    target: *mut u8,
    len: usize,
    function: impl Fn(S) -> T,
) {
    with_simd!(isa, _ => {
        // Captured pointers would be read again after each store, which prevents vectorising.
        let (source, target) = (source.cast::<S>(), target.cast::<T>());
        for index in 0..len {
            // SAFETY: the caller vouches for `len` elements on both sides.
            unsafe { target.add(index).write(function(source.add(index).read())) }
        }
    });
}

/// A kernel from a closure over one element.
macro_rules! kernel {
    ($function:expr) => {
        // SAFETY: a `CastLoop` is called under the conditions of `convert`.
        |isa, source, target, len| unsafe { map(isa, source, target, len, $function) }
    };
}

/// Truncates with saturation. The compiler does not vectorise the `as` that means the same.
macro_rules! saturating {
    ($float:ty => $integer:ty) => {
        kernel!(|value: $float| {
            let (above, below) = (value >= <$integer>::MAX as _, value <= <$integer>::MIN as _);
            let inside = value < <$integer>::MAX as _ && value > <$integer>::MIN as _;
            // What is not strictly inside the range, NaN included, has been replaced by zero.
            let truncated: $integer = (if inside { value } else { 0.0 }).to_int_unchecked();
            let limited = if above { <$integer>::MAX } else { truncated };
            if below { <$integer>::MIN } else { limited }
        })
    };
}

/// The same with fewer steps, for integers whose bounds the float holds exactly and `i32` holds
/// too.
macro_rules! clamping {
    ($float:ty => $integer:ty) => {
        kernel!(|value: $float| {
            let (least, greatest) = (<$integer>::MIN as $float, <$integer>::MAX as $float);
            let value = if least < 0.0 && value.is_nan() { 0.0 } else { value };
            let value = if value > least { value } else { least };
            (if value < greatest { value } else { greatest }).to_int_unchecked::<i32>() as $integer
        })
    };
}

/// The kernel for a pair of dtypes, unless it can go by way of a float.
fn direct(from: DType, to: DType) -> Option<CastLoop> {
    use DType::*;
    macro_rules! from_float {
        ($float:ty => $other_dtype:ident $other:ty) => {
            match to {
                Bool => kernel!(<$float>::cast::<self::Bool>),
                Int8 => clamping!($float => i8),
                Int16 => clamping!($float => i16),
                Int32 => saturating!($float => i32),
                Int64 => saturating!($float => i64),
                UInt8 => clamping!($float => u8),
                UInt16 => clamping!($float => u16),
                UInt32 => saturating!($float => u32),
                UInt64 => saturating!($float => u64),
                $other_dtype => kernel!(<$float>::cast::<$other>),
                _ => return None,
            }
        };
    }
    Some(match (from, to) {
        (Complex64, Complex128) => kernel!(Complex::<f32>::cast::<Complex<f64>>),
        (Complex128, Complex64) => kernel!(Complex::<f64>::cast::<Complex<f32>>),
        (Complex64, Bool) => kernel!(Complex::<f32>::cast::<self::Bool>),
        (Complex128, Bool) => kernel!(Complex::<f64>::cast::<self::Bool>),
        (Complex64, Float32) => kernel!(Complex::<f32>::cast::<f32>),
        (Complex128, Float64) => kernel!(Complex::<f64>::cast::<f64>),
        (Float32, Complex64) => kernel!(f32::cast::<Complex<f32>>),
        (Float64, Complex128) => kernel!(f64::cast::<Complex<f64>>),
        (Complex64 | Complex128, _) | (_, Complex64 | Complex128) => return None,
        (Float16, Float32) => halves::widen_float16,
        (Float32, Float16) => halves::narrow_to_float16,
        (BFloat16, Float32) => kernel!(halves::from_bfloat16),
        (Float32, BFloat16) => kernel!(halves::to_bfloat16),
        // By way of `float32`, these would be rounded twice.
        (Int32, BFloat16) => kernel!(i32::cast::<bf16>),
        (Int64, BFloat16) => kernel!(i64::cast::<bf16>),
        (UInt32, BFloat16) => kernel!(u32::cast::<bf16>),
        (UInt64, BFloat16) => kernel!(u64::cast::<bf16>),
        (Float16 | BFloat16, _) | (_, Float16 | BFloat16) => return None,
        (Float64, Int32) => clamping!(f64 => i32),
        (Float32, _) => from_float!(f32 => Float64 f64),
        (Float64, _) => from_float!(f64 => Float32 f32),
        (Bool, _) => from_integer::<self::Bool, self::Bool>(to),
        (Int8, _) => from_integer::<i8, u8>(to),
        (Int16, _) => from_integer::<i16, u16>(to),
        (Int32, _) => from_integer::<i32, u32>(to),
        (Int64, _) => from_integer::<i64, u64>(to),
        (UInt8, _) => from_integer::<u8, u8>(to),
        (UInt16, _) => from_integer::<u16, u16>(to),
        (UInt32, _) => from_integer::<u32, u32>(to),
        (UInt64, _) => from_integer::<u64, u64>(to),
    })
}

/// Kernels are shared wherever the sign makes no difference: an integer target's never does.
fn from_integer<S: Element, Unsigned: Element>(to: DType) -> CastLoop {
    unsafe fn plain<S: Element, T: Element>(isa: Isa, from: *const u8, to: *mut u8, len: usize) {
        // SAFETY: a `CastLoop` is called under the conditions of `convert`.
        unsafe { map(isa, from, to, len, S::cast::<T>) }
    }
    match (to, to.size()) {
        (DType::Bool, _) => plain::<Unsigned, Bool>,
        (DType::Float32, _) => plain::<S, f32>,
        (DType::Float64, _) => plain::<S, f64>,
        (_, 1) => plain::<Unsigned, u8>,
        (_, 2) => plain::<S, u16>,
        (_, 4) => plain::<S, u32>,
        (DType::Int64 | DType::UInt64, _) => plain::<S, u64>,
        _ => unreachable!("{to} takes two steps"),
    }
}

/// Converts to or from a complex dtype by way of its parts', or a half float by way of `float32`.
unsafe fn in_two_steps(
    isa: Isa,
    from: DType,
    source: *const u8,
    to: DType,
    target: *mut u8,
    len: usize,
) {
    const BLOCK: usize = 256;
    let mut block = MaybeUninit::<[f64; BLOCK]>::uninit();
    let block = block.as_mut_ptr().cast::<u8>();
    let between =
        [from, to].into_iter().find(|it| it.is_complex()).map_or(DType::Float32, DType::part);
    for start in (0..len).step_by(BLOCK) {
        let count = BLOCK.min(len - start);
        // SAFETY: the piece lies within the caller's runs and fits the block. No step has a complex
        // dtype unless it is direct, and one of `float32` always is, so the recursion ends.
        unsafe {
            let source = source.add(start * from.size());
            if from == DType::Float64 && to.is_float() {
                map(isa, source, block, count, round_to_odd);
            } else {
                convert(isa, from, source, between, block, count);
            }
            convert(isa, between, block, to, target.add(start * to.size()), count);
        }
    }
}

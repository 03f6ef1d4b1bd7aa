//! Casts and strided copies.
//!
//! Strides count elements and may be negative or, in a source, zero. Pointers are aligned to their
//! elements. [`read_run`] and [`write_run`] let an op work in one type on a tensor of any other.

mod cast;
mod flags;
mod halves;
mod stream;
mod strided;
#[cfg(test)]
mod tests;

use std::mem::MaybeUninit;

use tensorscope_base::{Complex, DType, Element};

pub use cast::{cast, convert};
pub use flags::pack_flags;
pub(crate) use flags::zero_bits;
pub(crate) use halves::from_float16;
pub use stream::{finish_streaming, stream};
pub use strided::{Plane, copy_plane, copy_run};

use crate::Isa;

/// Elements that a run which is both strided and converted handles at a time.
const STAGE: usize = 128;

/// Fills `block` with the elements of type `dtype` at `source`, `stride` apart, converted as
/// `astype` converts.
///
/// # Safety
/// Those `block.len()` elements must be readable and lie outside `block`.
#[inline]
pub unsafe fn read_run<T: Element>(
    isa: Isa,
    dtype: DType,
    source: *const u8,
    stride: isize,
    block: &mut [T],
) {
    let target = block.as_mut_ptr().cast();
    // SAFETY: the caller vouches for the source, and the slice for the target.
    unsafe { convert_run(isa, (dtype, source, stride), (T::DTYPE, target, 1), block.len()) }
}

/// The reverse of [`read_run`]: converts `block` to `dtype` and stores it at `target`.
///
/// # Safety
/// Those `block.len()` elements must be writable and lie outside `block`.
#[inline]
pub unsafe fn write_run<T: Element>(
    isa: Isa,
    block: &[T],
    dtype: DType,
    target: *mut u8,
    stride: isize,
) {
    let source = block.as_ptr().cast();
    // SAFETY: the slice vouches for the source, and the caller for the target.
    unsafe { convert_run(isa, (T::DTYPE, source, 1), (dtype, target, stride), block.len()) }
}

/// Converts between two runs, of which at most one is strided. Each is a dtype, a start and a stride.
///
/// # Safety
/// `len` elements must be readable in the first and writable in the second, and they must be apart.
pub unsafe fn convert_run(
    isa: Isa,
    (from, source, source_stride): (DType, *const u8, isize),
    (to, target, target_stride): (DType, *mut u8, isize),
    len: usize,
) {
    let mut stage = MaybeUninit::<[Complex<f64>; STAGE]>::uninit();
    let stage = stage.as_mut_ptr().cast::<u8>();
    // SAFETY: each piece lies within the caller's runs, and the stage holds one of any dtype.
    unsafe {
        if from == to {
            return copy_run(isa, to.size(), source, source_stride, target, target_stride, len);
        }
        if source_stride == 1 && target_stride == 1 {
            return convert(isa, from, source, to, target, len);
        }
        for start in (0..len).step_by(STAGE) {
            let count = STAGE.min(len - start);
            let source = source.offset((start * from.size()) as isize * source_stride);
            let target = target.offset((start * to.size()) as isize * target_stride);
            if source_stride == 1 {
                convert(isa, from, source, to, stage, count);
                copy_run(isa, to.size(), stage, 1, target, target_stride, count);
            } else {
                copy_run(isa, from.size(), source, source_stride, stage, 1, count);
                convert(isa, from, stage, to, target, count);
            }
        }
    }
}

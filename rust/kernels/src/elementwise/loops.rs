//! The loops that turn an expression into a [`Kernel`], whose conditions they share.

use fearless_simd::prelude::*;

use super::{InputPointers, Kernel, MAX_INPUTS};
use crate::{Isa, raw};

/// Builds a [`Kernel`] by one of the strategies that the table macro describes.
macro_rules! kernel {
    (serial $type:ty, ($($x:ident),+) => $body:expr) => {
        $crate::elementwise::loops::kernel!(@new |_isa, inputs, output, len| {
            $crate::elementwise::loops::one_at_a_time(inputs, output, len,
                #[inline(always)]
                #[allow(unused_variables)]
                |[$($x),+]: [$type; _]| $body)
        })
    };
    (auto $type:ty, ($($x:ident),+) => $body:expr) => {
        $crate::elementwise::loops::kernel!(@new |isa, inputs, output, len| {
            $crate::with_simd!(isa, _ => {
                $crate::elementwise::loops::each_element(inputs, output, len,
                    #[inline(always)]
                    |[$($x),+]: [$type; _]| $body)
            })
        })
    };
    (vector $type:ty, $($rest:tt)+) => {
        $crate::elementwise::loops::kernel!(@vectors each_vector::<_, $type, _>, $type, $($rest)+)
    };
    (widened $type:ty, $($rest:tt)+) => {
        $crate::elementwise::loops::kernel!(@vectors each_widened::<_, _>, $type, $($rest)+)
    };
    (@vectors $each:ident::<$($generic:ty),+>, $type:ty, ($($x:ident),+) => $body:expr) => {
        $crate::elementwise::loops::kernel!(@new |isa, inputs, output, len| {
            let whole: Kernel = |isa, inputs, output, len| $crate::with_simd!(isa, simd => {
                $crate::elementwise::loops::$each::<$($generic),+>(simd, inputs, output, len,
                    #[inline(always)]
                    |[$($x),+]| $body)
            });
            let operands = ([$(stringify!($x)),+].len(), size_of::<$type>());
            $crate::elementwise::loops::padded(whole, operands, isa, inputs, output, len)
        })
    };
    (@new |$isa:ident, $inputs:ident, $output:ident, $len:ident| $body:block) => {{
        // SAFETY: a kernel's conditions are those of the loops.
        #[allow(unused_unsafe, reason = "`with_simd!` has a block of its own")]
        let kernel: Kernel = |$isa, $inputs, $output, $len| unsafe { $body };
        kernel
    }};
}

pub(super) use kernel;

/// The loop for the compiler to vectorise.
#[inline(always)]
pub(super) unsafe fn each_element<T: Copy, R, const N: usize>(
    inputs: &InputPointers,
    output: *mut u8,
    len: usize,
    function: impl Fn([T; N]) -> R,
) {
    let inputs = *inputs;
    // SAFETY: every operand holds `len` elements.
    unsafe {
        // A plain loop is vectorised best, but takes its scalar way if it finds an overlap.
        if size_of::<R>() != size_of::<T>() || !inputs[..N].contains(&output.cast_const()) {
            return one_at_a_time(&inputs, output, len, function);
        }
        raw::write_each(
            output.cast(),
            len,
            #[inline(always)]
            |index| function(elements(&inputs, index)),
        );
    }
}

#[inline(always)]
pub(super) unsafe fn one_at_a_time<T: Copy, R, const N: usize>(
    inputs: &InputPointers,
    output: *mut u8,
    len: usize,
    function: impl Fn([T; N]) -> R,
) {
    // The copy tells the compiler that no store changes the pointers.
    let inputs = *inputs;
    for index in 0..len {
        // SAFETY: every operand holds `len` elements.
        unsafe { output.cast::<R>().add(index).write(function(elements(&inputs, index))) }
    }
}

#[inline(always)]
unsafe fn elements<T: Copy, const N: usize>(inputs: &InputPointers, index: usize) -> [T; N] {
    // SAFETY: the caller vouches that each input holds this element.
    unsafe {
        let mut values = [inputs[0].cast::<T>().add(index).read(); N];
        for input in 1..N {
            values[input] = inputs[input].cast::<T>().add(index).read();
        }
        values
    }
}

/// A number of elements that is whole vectors on every instruction set.
const GRANULE: usize = 16;

/// Runs a kernel that takes only whole granules, giving it a padded copy of the last part. So that
/// part gets the same results as the rest, from the same code.
pub(super) unsafe fn padded(
    whole: Kernel,
    (arity, width): (usize, usize),
    isa: Isa,
    inputs: &InputPointers,
    output: *mut u8,
    len: usize,
) {
    assert!(width <= size_of::<u64>(), "no vector kernel takes complex numbers");
    let rest = len % GRANULE;
    // SAFETY: the two parts make up the run, and the copies hold a granule of this width.
    unsafe {
        whole(isa, inputs, output, len - rest);
        if rest > 0 {
            let (start, bytes) = ((len - rest) * width, rest * width);
            let mut copies = [[0u64; GRANULE]; MAX_INPUTS];
            let mut result = [0u64; GRANULE];
            for (copy, input) in copies.iter_mut().zip(&inputs[..arity]) {
                input.add(start).copy_to_nonoverlapping(copy.as_mut_ptr().cast(), bytes);
            }
            let copies = copies.each_ref().map(|copy| copy.as_ptr().cast());
            whole(isa, &copies, result.as_mut_ptr().cast(), GRANULE);
            output.add(start).copy_from_nonoverlapping(result.as_ptr().cast(), bytes);
        }
    }
}

/// The bytes by which inputs are fetched ahead. A long function fills the processor's window, which
/// then never reaches the next loads by itself.
const AHEAD: usize = 2048;

#[inline(always)]
unsafe fn load<S: Simd, V: SimdBase<S>, const N: usize>(
    simd: S,
    inputs: &InputPointers,
    vector: usize,
) -> [V; N] {
    // SAFETY: the caller vouches that each input holds this vector.
    unsafe {
        for input in &inputs[..N] {
            raw::prefetch(input.wrapping_add(vector * size_of::<V::Array>() + AHEAD));
        }
        let mut values = [V::load_array(simd, inputs[0].cast::<V::Array>().add(vector).read()); N];
        for input in 1..N {
            values[input] =
                V::load_array(simd, inputs[input].cast::<V::Array>().add(vector).read());
        }
        values
    }
}

#[inline(always)]
unsafe fn store<S: Simd, V: SimdBase<S>>(output: *mut u8, vector: usize, value: V) {
    // SAFETY: the caller vouches that the output holds this vector.
    unsafe { output.cast::<V::Array>().add(vector).write(value.to_array()) }
}

#[inline(always)]
pub(super) unsafe fn each_vector<S: Simd, T: SimdFloatElement, const N: usize>(
    simd: S,
    inputs: &InputPointers,
    output: *mut u8,
    len: usize,
    function: impl Fn([T::Native<S>; N]) -> T::Native<S>,
) {
    let inputs = *inputs;
    for vector in 0..len / T::Native::<S>::LEN {
        // SAFETY: the vector lies within the operands' `len` elements.
        unsafe { store(output, vector, function(load(simd, &inputs, vector))) }
    }
}

#[inline(always)]
pub(super) unsafe fn each_widened<S: Simd, const N: usize>(
    simd: S,
    inputs: &InputPointers,
    output: *mut u8,
    len: usize,
    function: impl Fn([S::f64s; N]) -> S::f64s,
) {
    let inputs = *inputs;
    for vector in 0..len / S::f32s::LEN {
        // SAFETY: the vector lies within the operands' `len` elements.
        let narrow: [S::f32s; N] = unsafe { load(simd, &inputs, vector) };
        let mut low = [S::f64s::splat(simd, 0.0); N];
        let mut high = low;
        for input in 0..N {
            (low[input], high[input]) = narrow[input].widen();
        }
        // SAFETY: the vector lies within the output's `len` elements.
        unsafe { store(output, vector, function(low).narrow(function(high))) }
    }
}

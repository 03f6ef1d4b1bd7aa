//! The functions of three operands.

use std::hint::select_unpredictable;

use tensorscope_base::{Bool, DType, Element, with_element, with_width};

use super::loops::each_element;
use super::{InputPointers, Kernel};
use crate::{Isa, with_simd};

/// The kernel of `where`. Its inputs are a `bool` condition and two operands of this dtype.
pub fn select(dtype: DType) -> Kernel {
    with_width!(dtype, T => select_run::<T>)
}

unsafe fn select_run<T: Copy>(isa: Isa, inputs: &InputPointers, output: *mut u8, len: usize) {
    with_simd!(isa, _ => {
        // Captured pointers would be read again after each store, which prevents vectorising.
        let (&[condition, if_true, if_false], output) = (inputs, output.cast::<T>());
        for index in 0..len {
            // SAFETY: every operand holds `len` elements.
            unsafe {
                output.add(index).write(select_unpredictable(
                    condition.cast::<Bool>().add(index).read().get(),
                    if_true.cast::<T>().add(index).read(),
                    if_false.cast::<T>().add(index).read(),
                ));
            }
        }
    });
}

/// The kernel of `clip`, for operands of `dtype.widened()`: values, lower bounds and upper bounds.
/// A NaN in any of them is the result, and the upper bound wins over the lower.
pub fn clip(dtype: DType) -> Kernel {
    with_element!(dtype, T => match T::DTYPE {
        DType::Float16 | DType::BFloat16 => clip_run::<f32>,
        _ => clip_run::<T>,
    })
}

#[expect(clippy::eq_op, reason = "only NaN differs from itself")]
unsafe fn clip_run<T: Element>(isa: Isa, inputs: &InputPointers, output: *mut u8, len: usize) {
    let clip = |[x, min, max]: [T; 3]| {
        let raised = if (x < min) | (min != min) { min } else { x };
        if (raised > max) | (max != max) { max } else { raised }
    };
    // SAFETY: a kernel's conditions are those of the loop.
    with_simd!(isa, _ => unsafe { each_element(inputs, output, len, clip) });
}

//! The short way for a small op whose operands are already what its kernel takes. Such an op's
//! time is all overhead, so this skips broadcasting, conversion, tiles and threads.

use std::mem::MaybeUninit;

use tensorscope_base::{DType, Result};
use tensorscope_core::{Context, Tensor};
use tensorscope_kernels::elementwise::{Kernel, MAX_INPUTS, Rule};

use super::driver::SMALL;
use super::operand::{TensorOrScalar, encode_weak};

/// The most elements beside a scalar, which is repeated on the stack.
const SCALAR_LIMIT: usize = 256;

/// An op that qualifies: its tensors are row-major and alike, and at most one operand is a scalar.
pub(super) struct SmallOp<'a, const N: usize> {
    kernel: Kernel,
    operands: [TensorOrScalar<'a>; N],
    first: &'a Tensor,
    len: usize,
    result: DType,
}

#[inline(always)]
pub(super) fn plan<const N: usize>(
    rule: Rule,
    kernel_for: impl Fn(DType) -> Option<Kernel>,
    operands: [TensorOrScalar<'_>; N],
) -> Option<SmallOp<'_, N>> {
    const { assert!(N <= 2) };
    let (first, other) = match operands[0] {
        TensorOrScalar::Tensor(first) => (first, operands[N - 1]),
        scalar => (operands[N - 1].tensor()?, scalar),
    };
    let (dtype, len) = (first.dtype(), first.size());
    let matches = match other {
        TensorOrScalar::Tensor(_) if N == 1 => true,
        TensorOrScalar::Tensor(other) => {
            // Comparing slices would call `memcmp`, which is slower at these lengths.
            other.dtype() == dtype && other.layout().axes().eq(first.layout().axes())
        }
        TensorOrScalar::Scalar(scalar) => {
            len <= SCALAR_LIMIT
                && !dtype.is_complex()
                && scalar.promote(dtype) == dtype
                && scalar.check_fits(dtype).is_ok()
        }
    };
    if !(matches && len <= SMALL && first.is_contiguous() && rule.working_dtype(dtype) == dtype) {
        return None;
    }
    Some(SmallOp {
        kernel: kernel_for(dtype)?,
        operands,
        first,
        len,
        result: rule.result_dtype(dtype),
    })
}

impl<const N: usize> SmallOp<'_, N> {
    /// # Safety
    /// The kernel that it was planned with must take `N` operands and follow its rule.
    #[inline(always)]
    pub(super) unsafe fn run(self, ctx: &Context) -> Result<Tensor> {
        let dtype = self.first.dtype();
        let mut block = [MaybeUninit::<u64>::uninit(); SCALAR_LIMIT];
        let mut inputs = [std::ptr::null(); MAX_INPUTS];
        for (input, operand) in inputs.iter_mut().zip(self.operands) {
            *input = match operand {
                TensorOrScalar::Tensor(tensor) => tensor.as_ptr(),
                TensorOrScalar::Scalar(scalar) => {
                    let word = repeated(encode_weak(scalar, dtype, dtype)[0], dtype.size());
                    block[..(self.len * dtype.size()).div_ceil(8)].fill(MaybeUninit::new(word));
                    block.as_ptr().cast()
                }
            };
        }
        let result = ctx.uninit_like(self.result, self.first);
        if let Ok(tensor) = &result {
            // SAFETY: each input is `len` contiguous elements of the kernel's dtype, and the new
            // tensor has room for its output.
            unsafe { (self.kernel)(ctx.isa(), &inputs, tensor.as_ptr().cast_mut(), self.len) }
        }
        result
    }
}

/// Fills a word with copies of the element at its start.
#[inline]
fn repeated(word: u64, width: usize) -> u64 {
    let ones = match width {
        1 => 0x0101_0101_0101_0101,
        2 => 0x0001_0001_0001_0001,
        4 => 0x0000_0001_0000_0001,
        8 => 1,
        _ => unreachable!("a word cannot hold {width} bytes"),
    };
    (word.to_le() * ones).to_le()
}

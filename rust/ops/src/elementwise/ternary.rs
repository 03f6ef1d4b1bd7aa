//! `where` and `clip`.

use tensorscope_base::{DType, Result, Scalar};
use tensorscope_core::{Context, Tensor};
use tensorscope_kernels::elementwise::{self as kernels, BinaryOp, UnaryOp};

use super::call::{Destination, KernelCall, check_scalars};
use super::operand::{TensorOrScalar, common_dtype};
use super::{binary, unary};

/// `numpy.where`. The condition may have any dtype. As in NumPy, and unlike in arithmetic, an
/// integer scalar that the result's dtype cannot hold wraps around.
pub fn select<'a>(
    ctx: &Context,
    condition: &'a Tensor,
    if_true: impl Into<TensorOrScalar<'a>>,
    if_false: impl Into<TensorOrScalar<'a>>,
) -> Result<Tensor> {
    let operands = [condition.into(), if_true.into(), if_false.into()];
    let dtype = common_dtype(&operands[1..]);
    let mut call = KernelCall::uniform(kernels::select(dtype), dtype, dtype);
    call.reads[0] = DType::Bool;
    // SAFETY: this kernel takes a `bool` and two of `dtype`, and writes `dtype`.
    unsafe { call.run(ctx, &operands, Destination::New) }
}

/// `numpy.clip`: `minimum(maximum(x, min), max)` in one pass. Either bound may be absent.
pub fn clip(
    ctx: &Context,
    x: &Tensor,
    min: Option<TensorOrScalar>,
    max: Option<TensorOrScalar>,
) -> Result<Tensor> {
    // An integer bound that cannot bind is dropped, so it need not fit the dtype.
    let range = x.dtype().integer_range().filter(|_| x.dtype().is_integer());
    let against_range =
        |bound: &TensorOrScalar| bound.scalar().and_then(Scalar::as_integer).zip(range);
    let min = min.filter(|min| against_range(min).is_none_or(|(min, (least, _))| min > least));
    let max = max.filter(|max| against_range(max).is_none_or(|(max, (_, most))| max < most));
    match (min, max) {
        (None, None) => unary(ctx, UnaryOp::Positive, x),
        (Some(min), None) => binary(ctx, BinaryOp::Maximum, x, min),
        (None, Some(max)) => binary(ctx, BinaryOp::Minimum, x, max),
        (Some(min), Some(max)) => {
            let operands = [x.into(), min, max];
            let dtype = common_dtype(&operands);
            check_scalars(&operands, dtype)?;
            let call = KernelCall::uniform(kernels::clip(dtype), dtype, dtype.widened());
            // SAFETY: this kernel takes three operands, and reads and writes the widened dtype.
            unsafe { call.run(ctx, &operands, Destination::New) }
        }
    }
}

//! Other ops, in the forms that the products and norms need.

use smallvec::SmallVec;
use tensorscope_base::{DType, Result};
use tensorscope_core::{Context, Tensor};

use crate::elementwise::{BinaryOp, binary};
use crate::movement::astype;
use crate::reduce::{self, Axes};

/// The elementwise product in `dtype`. Where that is a half float and the operands do not promote
/// to it, the product is `float32`, so that neither is rounded first.
pub fn multiply(ctx: &Context, left: &Tensor, right: &Tensor, dtype: DType) -> Result<Tensor> {
    if left.dtype().promote(right.dtype()) == dtype {
        return binary(ctx, BinaryOp::Multiply, left, right);
    }
    let (smaller, larger) = if left.size() <= right.size() { (left, right) } else { (right, left) };
    binary(ctx, BinaryOp::Multiply, &astype(ctx, smaller, dtype.widened())?, larger)
}

/// The sum over resolved axes.
pub fn sum(ctx: &Context, tensor: &Tensor, axes: &[usize], dtype: DType) -> Result<Tensor> {
    let axes: SmallVec<[i64; 8]> = axes.iter().map(|&axis| axis as i64).collect();
    reduce::sum(ctx, tensor, Axes::of(&axes), Some(dtype))
}

//! Elementwise functions, with NumPy's broadcasting, promotion and refusals.
//!
//! The functions themselves are the rows of [`UnaryOp`] and [`BinaryOp`]. Results are row-major.

mod binary;
mod call;
mod chain;
mod close;
pub(crate) mod driver;
mod operand;
mod small;
mod ternary;
#[cfg(test)]
pub(crate) mod testing;
#[cfg(test)]
mod tests;

use tensorscope_base::Result;
use tensorscope_core::{Context, Tensor};
pub use tensorscope_kernels::elementwise::{BinaryOp, UnaryOp};

use self::call::{Destination, KernelCall};
pub use self::chain::{Chain, ChainStep};
pub use self::close::{Tolerance, all_close, is_close};
pub use self::operand::TensorOrScalar;
pub use self::ternary::{clip, select};

/// Applies a function of one operand.
#[inline]
pub fn unary(ctx: &Context, op: UnaryOp, x: &Tensor) -> Result<Tensor> {
    match small::plan(op.rule(), |dtype| op.kernel(dtype), [x.into()]) {
        // SAFETY: the rule and the kernels are those of one function of one operand.
        Some(small) => unsafe { small.run(ctx) },
        None => apply_unary(ctx, op, x, Destination::New),
    }
}

/// Replaces each element by a function of it, under the rules of [`binary_in_place`].
pub fn unary_in_place(ctx: &Context, op: UnaryOp, target: &Tensor) -> Result<()> {
    apply_unary(ctx, op, target, Destination::Into(target)).map(drop)
}

fn apply_unary(ctx: &Context, op: UnaryOp, x: &Tensor, to: Destination) -> Result<Tensor> {
    let operands = [x.into()];
    let call = KernelCall::resolve(op.rule(), |dtype| op.kernel(dtype), &operands)?;
    // SAFETY: the kernel and its dtypes come from one row of the table of unary functions.
    unsafe { call.run(ctx, &operands, to) }
}

/// Applies a function of two operands, each a `&Tensor` or a [`Scalar`](tensorscope_base::Scalar).
#[inline]
pub fn binary<'a>(
    ctx: &Context,
    op: BinaryOp,
    left: impl Into<TensorOrScalar<'a>>,
    right: impl Into<TensorOrScalar<'a>>,
) -> Result<Tensor> {
    let operands = [left.into(), right.into()];
    // A power has checks and short cuts of its own.
    let kernel = |dtype| op.kernel(dtype).filter(|_| op != BinaryOp::Pow);
    match small::plan(op.rule(), kernel, operands) {
        // SAFETY: the rule and the kernels are those of one function of two operands.
        Some(small) => unsafe { small.run(ctx) },
        None => binary::apply(ctx, op, operands, Destination::New),
    }
}

/// NumPy's `target += other` and its kin. The result must have the target's shape, and cast to its
/// dtype under the `same_kind` rule. The operands may overlap. A failure changes nothing.
pub fn binary_in_place<'a>(
    ctx: &Context,
    op: BinaryOp,
    target: &'a Tensor,
    other: impl Into<TensorOrScalar<'a>>,
) -> Result<()> {
    binary::apply(ctx, op, [target.into(), other.into()], Destination::Into(target)).map(drop)
}

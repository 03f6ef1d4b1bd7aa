//! What some functions of two operands need beyond their table rows.

use tensorscope_base::{DType, Element, Kind, Result, Scalar, ensure};
use tensorscope_core::{Context, Tensor};
use tensorscope_kernels::elementwise::{BinaryOp, Rule, UnaryOp, compare_signed_with_unsigned};

use super::call::{Destination, KernelCall};
use super::driver::KernelCost;
use super::operand::{self, TensorOrScalar};
use crate::reduce::{self, Axes};

const ZERO: TensorOrScalar = TensorOrScalar::Scalar(Scalar::Int(0));

pub(super) fn apply(
    ctx: &Context,
    op: BinaryOp,
    operands: [TensorOrScalar; 2],
    to: Destination,
) -> Result<Tensor> {
    match op {
        BinaryOp::Pow => power(ctx, operands, to),
        _ if op.rule() == Rule::Predicate => compare(ctx, op, operands, to),
        _ => run(ctx, op, operands, to),
    }
}

fn run(
    ctx: &Context,
    op: BinaryOp,
    operands: [TensorOrScalar; 2],
    to: Destination,
) -> Result<Tensor> {
    // SAFETY: the kernel and its dtypes come from one row of the table of binary functions.
    unsafe { resolve(op, &operands)?.run(ctx, &operands, to) }
}

fn resolve(op: BinaryOp, operands: &[TensorOrScalar]) -> Result<KernelCall> {
    let mut call = KernelCall::resolve(op.rule(), |dtype| op.kernel(dtype), operands)?;
    if matches!(op, BinaryOp::FloorDivide | BinaryOp::Remainder | BinaryOp::Pow) {
        call.cost = KernelCost::Heavy;
    }
    if operands[1].tensor().is_none_or(|it| it.size() == 1) {
        call.kernel = op.kernel_by_constant(call.working).unwrap_or(call.kernel);
    }
    Ok(call)
}

/// Compares. Integers are compared by value even where no dtype holds both.
fn compare(
    ctx: &Context,
    op: BinaryOp,
    operands: [TensorOrScalar; 2],
    to: Destination,
) -> Result<Tensor> {
    let run = |operands| run(ctx, op, operands, to);
    let common = operand::common_dtype(&operands);
    match operands.map(|operand| operand.tensor().map(|tensor| tensor.dtype().kind())) {
        [Some(Kind::Signed), Some(Kind::Unsigned)] if common.is_float() => {
            run([(&order(ctx, operands[0], operands[1])?).into(), ZERO])
        }
        [Some(Kind::Unsigned), Some(Kind::Signed)] if common.is_float() => {
            run([ZERO, (&order(ctx, operands[1], operands[0])?).into()])
        }
        // A scalar outside the dtype's range compares with every element as an infinity does.
        _ => run(operands.map(|operand| match operand.scalar() {
            Some(scalar) if scalar.check_fits(common).is_err() => {
                Scalar::Float(f64::INFINITY.copysign(f64::from_scalar(scalar))).into()
            }
            _ => operand,
        })),
    }
}

/// The sign of `signed - unsigned`.
fn order(ctx: &Context, signed: TensorOrScalar, unsigned: TensorOrScalar) -> Result<Tensor> {
    let mut call = KernelCall::uniform(compare_signed_with_unsigned(), DType::Int8, DType::Int8);
    call.reads[..2].copy_from_slice(&[DType::Int64, DType::UInt64]);
    // SAFETY: this kernel takes an `int64` and a `uint64`, and writes an `int8`.
    unsafe { call.run(ctx, &[signed, unsigned], Destination::New) }
}

fn power(ctx: &Context, operands: [TensorOrScalar; 2], to: Destination) -> Result<Tensor> {
    let (call, exponent) = (resolve(BinaryOp::Pow, &operands)?, operands[1]);
    let working = call.working;
    if working.kind() == Kind::Signed && !operand::common_shape(&operands)?.contains(&0) {
        ensure!(
            !has_negative(ctx, exponent)?,
            "integers cannot be raised to negative powers, and {exponent} has one; use floats"
        );
    }
    // These are NumPy's short cuts too, which shows in the square root of -0 and of -infinity.
    let real = exponent.scalar().filter(|it| !matches!(it, Scalar::Complex(..)));
    let short_cut = match real.map(f64::from_scalar) {
        Some(2.0) => Some(UnaryOp::Square),
        Some(-1.0) => Some(UnaryOp::Reciprocal),
        Some(0.5) if working == working.widened() => Some(UnaryOp::Sqrt),
        _ => None,
    };
    // SAFETY: the call is the table's for a power. Each short cut takes one operand, and like a
    // power writes the dtype that it reads.
    unsafe {
        match short_cut.and_then(|op| op.kernel(call.reads[0])) {
            Some(kernel) => {
                KernelCall { kernel, cost: KernelCost::Light, ..call }.run(ctx, &operands[..1], to)
            }
            None => call.run(ctx, &operands, to),
        }
    }
}

fn has_negative(ctx: &Context, integers: TensorOrScalar) -> Result<bool> {
    Ok(match integers {
        TensorOrScalar::Scalar(scalar) => f64::from_scalar(scalar) < 0.0,
        TensorOrScalar::Tensor(tensor) if tensor.dtype().kind() == Kind::Signed => {
            let negative = super::unary(ctx, UnaryOp::Signbit, tensor)?;
            reduce::any(ctx, &negative, Axes::ALL)?.data::<u8>()[0] != 0
        }
        TensorOrScalar::Tensor(_) => false,
    })
}

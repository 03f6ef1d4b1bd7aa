//! Approximate equality.

use std::borrow::Cow;

use tensorscope_base::{DType, Result, Scalar};
use tensorscope_core::{Context, Tensor};
use tensorscope_kernels::elementwise::BinaryOp::{self, *};
use tensorscope_kernels::elementwise::UnaryOp::{Abs, IsFinite, IsNan};

use super::{binary, binary_in_place, unary, unary_in_place};
use crate::movement::astype;
use crate::reduce::{self, Axes};

/// How far a value may be from the one expected: `absolute + relative * |expected|`.
#[derive(Clone, Copy, Debug)]
pub struct Tolerance {
    /// NumPy's `rtol`.
    pub relative: f64,
    /// NumPy's `atol`.
    pub absolute: f64,
    /// Whether two NaNs count as close.
    pub equal_nan: bool,
}

/// `numpy.isclose`. It takes NumPy's steps, each in NumPy's dtype, so that it rounds the same way.
pub fn is_close(
    ctx: &Context,
    actual: &Tensor,
    expected: &Tensor,
    tolerance: Tolerance,
) -> Result<Tensor> {
    let ctx = &ctx.for_temporaries();
    let expected = &*match expected.dtype().is_inexact() {
        true => Cow::Borrowed(expected),
        false => Cow::Owned(astype(ctx, expected, DType::Float64)?),
    };
    let close = {
        let distance = binary(ctx, Subtract, actual, expected)?;
        let distance = match distance.dtype().is_complex() {
            true => unary(ctx, Abs, &distance)?,
            false => unary_in_place(ctx, Abs, &distance).map(|()| distance)?,
        };
        let allowed = unary(ctx, Abs, expected)?;
        binary_in_place(ctx, Multiply, &allowed, Scalar::Float(tolerance.relative))?;
        binary_in_place(ctx, Add, &allowed, Scalar::Float(tolerance.absolute))?;
        binary(ctx, LessEqual, &distance, &allowed)?
    };
    let update = |op: BinaryOp, flags: Tensor| binary_in_place(ctx, op, &close, &flags);
    update(LogicalAnd, unary(ctx, IsFinite, expected)?)?;
    update(LogicalOr, binary(ctx, Equal, actual, expected)?)?;
    if tolerance.equal_nan {
        let nans = (unary(ctx, IsNan, actual)?, unary(ctx, IsNan, expected)?);
        update(LogicalOr, binary(ctx, LogicalAnd, &nans.0, &nans.1)?)?;
    }
    Ok(close)
}

/// `numpy.allclose`.
pub fn all_close(
    ctx: &Context,
    actual: &Tensor,
    expected: &Tensor,
    tolerance: Tolerance,
) -> Result<bool> {
    let close = is_close(ctx, actual, expected, tolerance)?;
    Ok(reduce::all(ctx, &close, Axes::ALL)?.data::<u8>()[0] != 0)
}

//! Complex tensors from their parts, and their parts from them.

use tensorscope_base::{DType, Result, Scalar, ensure};
use tensorscope_core::{Context, Tensor, shape};

use crate::elementwise::{BinaryOp, UnaryOp, binary, unary};
use crate::movement::assign;

/// A view of the real parts.
pub fn real(x: &Tensor) -> Result<Tensor> {
    if x.dtype().is_complex() { x.parts().map(|[re, _]| re) } else { Ok(x.clone()) }
}

/// A view of the imaginary parts, or zeros for a real tensor.
pub fn imag(ctx: &Context, x: &Tensor) -> Result<Tensor> {
    if x.dtype().is_complex() {
        x.parts().map(|[_, im]| im)
    } else {
        ctx.zeros(x.dtype(), x.shape())
    }
}

/// The angle from the positive real axis, in radians.
pub fn angle(ctx: &Context, x: &Tensor) -> Result<Tensor> {
    if !x.dtype().is_complex() {
        return binary(ctx, BinaryOp::Atan2, Scalar::Int(0), x);
    }
    let [re, im] = x.parts()?;
    binary(ctx, BinaryOp::Atan2, &im, &re)
}

/// The numbers with these parts, which broadcast.
pub fn from_parts(ctx: &Context, re: &Tensor, im: &Tensor) -> Result<Tensor> {
    let dtype = re.dtype().promote(im.dtype());
    ensure!(!dtype.is_complex(), "the parts, {re} and {im}, must be real");
    let result = ctx.uninit(dtype.to_complex(), &shape::broadcast(re.shape(), im.shape())?)?;
    for (part, values) in result.parts()?.iter().zip([re, im]) {
        assign(&ctx.for_temporaries(), part, values)?;
    }
    Ok(result)
}

/// Applies a function that is linear over the reals, to each part if there are two.
pub(crate) fn by_parts(
    ctx: &Context,
    x: &Tensor,
    function: impl Fn(&Tensor) -> Result<Tensor>,
) -> Result<Tensor> {
    if !x.dtype().is_complex() {
        return function(x);
    }
    let [re, im] = x.parts()?;
    from_parts(ctx, &function(&re)?, &function(&im)?)
}

/// The conjugates, which for a real tensor are itself.
pub(crate) fn conjugate(ctx: &Context, x: &Tensor) -> Result<Tensor> {
    if x.dtype().is_complex() { unary(ctx, UnaryOp::Conj, x) } else { Ok(x.clone()) }
}

/// Refuses a conversion that would drop imaginary parts, of which NumPy only warns.
pub fn check_cast(from: DType, to: DType) -> Result<()> {
    let keeps_all = !from.is_complex() || to.is_complex() || to == DType::Bool;
    ensure!(keeps_all, "{to} cannot hold {from}; take real(), imag() or abs() first");
    Ok(())
}

/// Refuses a tensor that an op has no meaning for.
pub fn check_real(x: &Tensor) -> Result<()> {
    ensure!(!x.dtype().is_complex(), "not defined on complex numbers, such as {x}");
    Ok(())
}

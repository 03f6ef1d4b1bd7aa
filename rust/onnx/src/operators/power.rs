//! `Pow`, whose operands may differ in dtype.

use tensorscope_base::{DType, Element, Kind, Result, Scalar, with_element};
use tensorscope_core::{Context, Tensor, shape};
use tensorscope_ops::elementwise::{self, BinaryOp, UnaryOp};
use tensorscope_ops::movement;

use super::elementwise::{CHUNK, plan_converted};
use crate::framework::{Inputs, NodeCall, NodePlan, Operator};
use crate::program::tensor_bytes;

/// Input 0 to the power of input 1, whose dtype may differ and does not count.
pub struct Pow;

impl Pow {
    /// Whether the exponent is one number for floats, for which there are short cuts.
    fn is_by_scalar(inputs: &dyn Inputs) -> Result<bool> {
        let (base, exponent) = (inputs.shape(0)?, inputs.layout(1)?);
        Ok(inputs.dtype(0)?.is_float()
            && exponent.size() == 1
            && exponent.shape.len() <= base.len())
    }

    /// Whether both are integers, which are raised exactly.
    fn is_exact(inputs: &dyn Inputs) -> Result<bool> {
        Ok(!inputs.dtype(0)?.is_float() && !inputs.dtype(1)?.is_float())
    }
}

impl Operator for Pow {
    fn run(&self, ctx: &Context, call: &mut NodeCall) -> Result<()> {
        if Self::is_by_scalar(call)? {
            let exponent = Scalar::Float(f64::from_scalar(call.scalar(1)?));
            if exponent == Scalar::Float(0.5) {
                return square_root(ctx, call);
            }
            return match call.reuse(0) {
                Some(x) => {
                    elementwise::binary_in_place(ctx, BinaryOp::Pow, &x, exponent)?;
                    call.output(x)
                }
                None => {
                    call.output(elementwise::binary(ctx, BinaryOp::Pow, call.input(0)?, exponent)?)
                }
            };
        }
        let (base, exponent) = (call.input(0)?, call.input(1)?);
        let power = match Self::is_exact(call)? {
            true => integer_powers(ctx, base, exponent)?,
            false => elementwise::binary(ctx, BinaryOp::Pow, base, exponent)?,
        };
        call.output(movement::contiguous(ctx, &power, base.dtype())?)
    }

    fn plan(&self, _: &Context, plan: &mut NodePlan) -> Result<()> {
        if Self::is_by_scalar(plan)? {
            return plan.reuse(0);
        }
        let (dtype, shape) = (plan.dtype(0)?, shape::broadcast(plan.shape(0)?, plan.shape(1)?)?);
        if Self::is_exact(plan)? {
            // The exponents are gone before the powers are converted.
            let output = tensor_bytes(shape::byte_size(dtype, &shape)?);
            plan.charge(tensor_bytes(shape::byte_size(DType::Int64, &shape)?) - output);
            plan.temporary(DType::Int64, &shape)?;
            return plan.output(dtype, &shape);
        }
        plan_converted(plan, dtype.promote(plan.dtype(1)?), dtype, &shape)
    }

    fn takes_view(&self, _: usize) -> bool {
        true
    }
}

/// Input 0 to the power of a half. Unlike a square root, that of minus infinity is infinity.
fn square_root(ctx: &Context, call: &mut NodeCall) -> Result<()> {
    let mut x = call.reuse(0).map_or_else(|| movement::copy(ctx, call.input(0)?), Ok)?;
    with_element!(x.dtype(), T => {
        let [from, to] = [f64::NEG_INFINITY, f64::INFINITY].map(|it| it.cast::<T>());
        ctx.for_each_chunk(x.fresh::<T>(), CHUNK, |_, chunk| {
            chunk.iter_mut().for_each(|it| *it = if *it == from { to } else { *it });
        })
    })?;
    elementwise::unary_in_place(ctx, UnaryOp::Sqrt, &x)?;
    call.output(x)
}

/// Powers as `int64`. They wrap, and a negative one rounds towards zero.
fn integer_powers(ctx: &Context, base: &Tensor, exponent: &Tensor) -> Result<Tensor> {
    let shape = shape::broadcast(base.shape(), exponent.shape())?;
    let widen = |x: &Tensor| movement::astype(ctx, &x.broadcast_to(&shape)?, DType::Int64);
    let (mut powers, exponents) = (widen(base)?, widen(exponent)?);
    let is_signed = exponent.dtype().kind() == Kind::Signed;
    ctx.for_each_chunk(powers.fresh::<i64>(), CHUNK, |start, powers| {
        for (power, &exponent) in powers.iter_mut().zip(&exponents.data::<i64>()[start..]) {
            let (mut factor, mut bits) = (*power, exponent as u64);
            *power = i64::from(!is_signed || exponent >= 0 || factor.unsigned_abs() == 1);
            while bits > 0 {
                *power = power.wrapping_mul(if bits & 1 == 1 { factor } else { 1 });
                (factor, bits) = (factor.wrapping_mul(factor), bits >> 1);
            }
        }
    })?;
    Ok(powers)
}

//! The standard's matrix products. One with a constant weight becomes a [`Linear`](super::Linear).

use tensorscope_base::{DType, Result, Scalar, ensure};
use tensorscope_core::shape::byte_size;
use tensorscope_core::{Context, Layout};
use tensorscope_ops::elementwise::{BinaryOp, binary_in_place};
use tensorscope_ops::linalg::{matmul_as, matmul_scratch, matmul_shape};
use tensorscope_ops::movement;
use tensorscope_ops::nn::{self, QuantizedInput, QuantizedWeights};

use super::shared_dtype;
use crate::operator::{Call, Constants, Inputs, Operator, Plan};
use crate::program::tensor_bytes;

/// The product of two inputs, as NumPy's.
pub struct MatMul;

impl Operator for MatMul {
    fn run(&self, ctx: &Context, call: &mut Call) -> Result<()> {
        call.output(matmul_as(ctx, call.input(0)?, call.input(1)?, shared_dtype(call)?)?)
    }

    fn plan(&self, ctx: &Context, plan: &mut Plan) -> Result<()> {
        let (dtype, a, b) = (shared_dtype(plan)?, plan.layout(0)?, plan.layout(1)?);
        let shape = matmul_shape(&a.shape, &b.shape)?;
        plan.charge(matmul_scratch(ctx, [(dtype, a), (dtype, b)], dtype)?);
        plan.terms(depth(plan.shape(0)?));
        plan.output(dtype, &shape)
    }

    fn takes_view(&self, _: usize) -> bool {
        true
    }
}

/// The terms in each sum of a product with this left operand.
pub(super) fn depth(left: &[usize]) -> usize {
    left.last().copied().unwrap_or(1)
}

/// `alpha * A * B + beta * C`.
#[derive(Clone, Copy)]
pub struct Gemm {
    /// Whether `A` and `B` are transposed first.
    pub transposes: [bool; 2],
    /// The product's factor.
    pub alpha: f64,
    /// The factor of `C`, which is not read if this is zero.
    pub beta: f64,
}

impl Gemm {
    fn operand(&self, inputs: &dyn Inputs, index: usize) -> Result<Layout> {
        let layout = inputs.layout(index)?;
        ensure!(layout.shape.len() == 2, "input {index} must be a matrix, not {:?}", layout.shape);
        Ok(layout.permuted(if self.transposes[index] { &[1, 0] } else { &[0, 1] }))
    }

    /// The dtype in which the terms are added.
    fn working_dtype(&self, dtype: DType) -> DType {
        let is_plain = (self.alpha, self.beta) == (1.0, 1.0);
        if dtype.is_float() || is_plain { dtype.widened() } else { DType::Float64 }
    }

    fn adds(&self, inputs: &dyn Inputs) -> bool {
        inputs.has(2) && self.beta != 0.0
    }
}

impl Operator for Gemm {
    fn run(&self, ctx: &Context, call: &mut Call) -> Result<()> {
        let dtype = shared_dtype(call)?;
        let operand = |index| call.input(index)?.with_layout(self.operand(call, index)?);
        let sums = matmul_as(ctx, &operand(0)?, &operand(1)?, self.working_dtype(dtype))?;
        if self.alpha != 1.0 {
            binary_in_place(ctx, BinaryOp::Multiply, &sums, Scalar::Float(self.alpha))?;
        }
        if self.adds(call) {
            let mut term = call.input(2)?.clone();
            if self.beta != 1.0 {
                term = movement::astype(ctx, &term, sums.dtype())?;
                binary_in_place(ctx, BinaryOp::Multiply, &term, Scalar::Float(self.beta))?;
            }
            binary_in_place(ctx, BinaryOp::Add, &sums, &term)?;
        }
        call.output(movement::contiguous(ctx, &sums, dtype)?)
    }

    fn plan(&self, ctx: &Context, plan: &mut Plan) -> Result<()> {
        let (dtype, a, b) = (shared_dtype(plan)?, self.operand(plan, 0)?, self.operand(plan, 1)?);
        let (working, shape) = (self.working_dtype(dtype), matmul_shape(&a.shape, &b.shape)?);
        // The packing buffers, the scaled term and a converted result exist one after another.
        let mut passing = matmul_scratch(ctx, [(dtype, &a), (dtype, &b)], working)?;
        if self.adds(plan) && self.beta != 1.0 {
            passing = passing.max(tensor_bytes(byte_size(working, plan.shape(2)?)?));
        }
        if working != dtype {
            plan.temporary(working, &shape)?;
            passing = passing.saturating_sub(tensor_bytes(byte_size(dtype, &shape)?));
        }
        plan.charge(passing);
        plan.terms(depth(&a.shape));
        plan.output(dtype, &shape)
    }

    fn takes_view(&self, _: usize) -> bool {
        true
    }
}

/// The exact product of two 8-bit inputs, less the zero points in inputs 2 and 3.
#[derive(Default)]
pub struct MatMulInteger {
    packed: Option<QuantizedWeights>,
}

/// An 8-bit input with its zero point, given the index of each.
pub(super) fn quantized(
    inputs: &dyn Inputs,
    [values, zero_point]: [usize; 2],
) -> Result<QuantizedInput<'_>> {
    Ok(QuantizedInput { values: inputs.input(values)?, zero_point: inputs.optional(zero_point)? })
}

/// Packs an 8-bit weight, if it and its zero point are constants and it is not shared.
pub(super) fn pack_quantized(
    ctx: &Context,
    constants: &mut Constants,
    [values, zero]: [usize; 2],
) -> Result<Option<QuantizedWeights>> {
    let zero_point = constants.get(zero).cloned();
    let is_matrix = constants.get(values).is_some_and(|it| it.rank() == 2);
    if !is_matrix || zero_point.is_some() != constants.has(zero) {
        return Ok(None);
    }
    let pack = |values| {
        QuantizedWeights::new(
            ctx,
            QuantizedInput { values: &values, zero_point: zero_point.as_ref() },
        )
    };
    constants.take(values).map(pack).transpose()
}

impl Operator for MatMulInteger {
    fn run(&self, ctx: &Context, call: &mut Call) -> Result<()> {
        let left = quantized(call, [0, 2])?;
        call.output(match &self.packed {
            Some(weights) => weights.matmul(ctx, left)?,
            None => nn::integer_matmul(ctx, left, quantized(call, [1, 3])?)?,
        })
    }

    fn plan(&self, ctx: &Context, plan: &mut Plan) -> Result<()> {
        let left = plan.shape(0)?;
        let (shape, scratch) = match &self.packed {
            Some(weights) => (weights.result_shape(left)?, weights.scratch(ctx, left)),
            None => (
                matmul_shape(left, plan.shape(1)?)?,
                nn::integer_matmul_scratch(ctx, left, plan.shape(1)?)?,
            ),
        };
        plan.terms(depth(left));
        plan.charge(scratch);
        plan.output(DType::Int32, &shape)
    }

    fn takes_view(&self, _: usize) -> bool {
        true
    }

    fn prepare(&mut self, ctx: &Context, constants: &mut Constants) -> Result<()> {
        self.packed = pack_quantized(ctx, constants, [1, 3])?;
        Ok(())
    }
}

//! `MatMul` and `Gemm`. One with a constant weight becomes a
//! [`LinearOperator`](super::LinearOperator).

use tensorscope_base::{DType, Result, Scalar, ensure};
use tensorscope_core::shape::byte_size;
use tensorscope_core::{Context, Layout};
use tensorscope_ops::elementwise::{BinaryOp, binary_in_place};
use tensorscope_ops::linalg::{matmul_as, matmul_scratch, matmul_shape};
use tensorscope_ops::movement;

use super::shared_dtype;
use crate::framework::{Inputs, NodeCall, NodePlan, Operator};
use crate::program::tensor_bytes;

/// The product of two inputs, as NumPy's.
pub struct MatMul;

impl Operator for MatMul {
    fn run(&self, ctx: &Context, call: &mut NodeCall) -> Result<()> {
        call.output(matmul_as(ctx, call.input(0)?, call.input(1)?, shared_dtype(call)?)?)
    }

    fn plan(&self, ctx: &Context, plan: &mut NodePlan) -> Result<()> {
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
pub struct GemmOperator {
    /// Whether `A` and `B` are transposed first.
    pub transposes: [bool; 2],
    /// The product's factor.
    pub alpha: f64,
    /// The factor of `C`, which is not read if this is zero.
    pub beta: f64,
}

impl GemmOperator {
    fn operand(&self, inputs: &dyn Inputs, index: usize) -> Result<Layout> {
        let mut layout = inputs.layout(index)?.clone();
        let rank = layout.shape.len();
        // From opset 29, `A` may be a vector or a stack of matrices.
        ensure!(index == 0 || rank == 2, "input {index} must be a matrix, not {:?}", layout.shape);
        if self.transposes[index] && rank >= 2 {
            layout.shape.swap(rank - 2, rank - 1);
            layout.strides.swap(rank - 2, rank - 1);
        }
        Ok(layout)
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

impl Operator for GemmOperator {
    fn run(&self, ctx: &Context, call: &mut NodeCall) -> Result<()> {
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

    fn plan(&self, ctx: &Context, plan: &mut NodePlan) -> Result<()> {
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

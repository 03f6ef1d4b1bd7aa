//! Two products and the softmax between them, fused.

use tensorscope_base::{DType, Result, Scalar};
use tensorscope_core::{Context, Dims, Layout, Tensor, shape};
use tensorscope_ops::elementwise::{BinaryOp, UnaryOp, binary, binary_in_place, select, unary};
use tensorscope_ops::linalg::{matmul_as, matmul_scratch, matmul_shape};
use tensorscope_ops::nn::{self, Attention, UndefinedRows};

use super::{Softmax, shared_dtype};
use crate::framework::{Inputs, NodeCall, NodePlan, Operator};

/// `softmax(input 0 * input 1 * scale + input 3) * input 2`.
///
/// A pass does not know ranks, so a run may find that this is not attention after all: the softmax
/// is along another axis, say. It then takes the steps one by one.
#[derive(Clone, Copy)]
pub struct FusedAttention {
    /// The factor of the scores.
    pub scale: f64,
    /// What turns them into weights.
    pub softmax: Softmax,
    /// Whether weights that are NaN become zero.
    pub zeroes_nan: bool,
    /// Whether the output is laid out so that its heads can be joined without a copy.
    pub interleaves_heads: bool,
}

const MASK: usize = 3;

impl FusedAttention {
    /// The op and the layout of its keys, if this is attention.
    fn as_attention(&self, inputs: &dyn Inputs) -> Result<Option<(Attention, Layout)>> {
        let (scores, masked) = score_shapes(inputs)?;
        let (rank, mut key) = (scores.len(), inputs.layout(1)?.clone());
        let ranks = [inputs.shape(0)?.len(), key.shape.len(), inputs.shape(2)?.len()];
        if ranks.iter().any(|&rank| rank < 2)
            || masked != scores
            || self.softmax.axes(rank)?.start != rank - 1
        {
            return Ok(None);
        }
        key.shape.swap(ranks[1] - 2, ranks[1] - 1);
        key.strides.swap(ranks[1] - 2, ranks[1] - 1);
        let undefined = if self.zeroes_nan { UndefinedRows::Zero } else { UndefinedRows::Nan };
        let (scale, interleaves_heads) = (Some(self.scale), self.interleaves_heads);
        Ok(Some((Attention { scale, undefined, interleaves_heads, ..Attention::default() }, key)))
    }

    /// Every temporary lives to the end, as the plan supposes.
    fn step_by_step(&self, ctx: &Context, call: &NodeCall) -> Result<Tensor> {
        let dtype = call.dtype(0)?;
        let scores = matmul_as(ctx, call.input(0)?, call.input(1)?, dtype)?;
        binary_in_place(ctx, BinaryOp::Multiply, &scores, Scalar::Float(self.scale))?;
        let masked = call
            .optional(MASK)?
            .map(|mask| binary(ctx, BinaryOp::Add, &scores, mask))
            .transpose()?;
        let masked = masked.as_ref().unwrap_or(&scores);
        let weights =
            nn::softmax(ctx, self.softmax.kind, masked, self.softmax.axes(masked.rank())?)?;
        if !self.zeroes_nan {
            return matmul_as(ctx, &weights, call.input(2)?, dtype);
        }
        let is_nan = unary(ctx, UnaryOp::IsNan, &weights)?;
        matmul_as(ctx, &select(ctx, &is_nan, Scalar::Float(0.0), &weights)?, call.input(2)?, dtype)
    }

    fn plan_steps(&self, ctx: &Context, plan: &mut NodePlan) -> Result<()> {
        let (dtype, (scores, masked)) = (plan.dtype(0)?, score_shapes(plan)?);
        plan.temporary(dtype, &scores)?;
        for _ in 0..1 + usize::from(plan.has(MASK)) + usize::from(self.zeroes_nan) {
            plan.temporary(dtype, &masked)?;
        }
        if self.zeroes_nan {
            plan.temporary(DType::Bool, &masked)?;
        }
        let product = |a, b| matmul_scratch(ctx, [(dtype, a), (dtype, b)], dtype);
        let scratch =
            nn::softmax_scratch(ctx.pool(), dtype, &masked, self.softmax.axes(masked.len())?)
                .max(product(plan.layout(0)?, plan.layout(1)?)?)
                .max(product(&Layout::row_major(&masked), plan.layout(2)?)?);
        plan.charge(scratch);
        plan.terms(terms(plan.shape(1)?));
        plan.output(dtype, &matmul_shape(&masked, plan.shape(2)?)?)
    }
}

/// A bound on the terms behind each element of the result, from the shape of the keys.
pub(crate) fn terms(key: &[usize]) -> usize {
    key.iter().rev().take(2).map(|&len| len.max(1)).product()
}

/// The shape of the scores before and after the mask is added.
fn score_shapes(inputs: &dyn Inputs) -> Result<(Dims, Dims)> {
    let scores = matmul_shape(inputs.shape(0)?, inputs.shape(1)?)?;
    let masked =
        shape::broadcast(&scores, if inputs.has(MASK) { inputs.shape(MASK)? } else { &[] })?;
    Ok((scores, masked))
}

impl Operator for FusedAttention {
    fn run(&self, ctx: &Context, call: &mut NodeCall) -> Result<()> {
        shared_dtype(call)?;
        let Some((attention, key)) = self.as_attention(call)? else {
            return call.output(self.step_by_step(ctx, call)?);
        };
        let operands = [call.input(0)?, &call.input(1)?.with_layout(key)?, call.input(2)?];
        call.output(attention.apply(ctx, operands, call.optional(MASK)?)?)
    }

    fn plan(&self, ctx: &Context, plan: &mut NodePlan) -> Result<()> {
        let dtype = shared_dtype(plan)?;
        let Some((attention, key)) = self.as_attention(plan)? else {
            return self.plan_steps(ctx, plan);
        };
        let shapes = [plan.shape(0)?, &key.shape, plan.shape(2)?];
        let layout = attention.layout(dtype, shapes)?;
        plan.charge(attention.scratch(ctx, dtype, shapes)?);
        plan.terms(terms(&key.shape));
        plan.output_laid_out(dtype, layout)
    }

    fn takes_view(&self, _: usize) -> bool {
        true
    }
}

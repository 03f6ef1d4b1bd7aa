//! `MatMulInteger` and `QLinearMatMul`: exact products of 8-bit inputs, less their zero points.

use tensorscope_base::{DType, Result, ensure};
use tensorscope_core::{Context, Tensor};
use tensorscope_ops::nn::{self, IntegerLinear, IntegerMatmul, LinearEpilogue, Quantized};
use tensorscope_ops::product::{ByteWeight, Quantizer, Scaling};
use tensorscope_ops::transfer::only;
use tensorscope_ops::views::transpose;

use super::product::depth;
use crate::framework::{Constants, Inputs, NodeCall, NodePlan, Operator};

/// Where the inputs of an operator of bytes are. Products and convolutions have the same two
/// orders.
#[derive(Clone, Copy, PartialEq)]
pub enum ByteInputs {
    /// Both operands, and then their zero points. The result is `int32`.
    Integer,
    /// Each operand with its scale and zero point, and then those of the result.
    QLinear,
}

impl ByteInputs {
    /// The left operand and its zero point.
    pub fn left(self) -> [usize; 2] {
        [0, 2]
    }

    /// The right operand and its zero point.
    pub fn right(self) -> [usize; 2] {
        if self == Self::Integer { [1, 3] } else { [3, 5] }
    }

    /// The dtype of the result.
    pub fn dtype(self, inputs: &dyn Inputs) -> Result<DType> {
        if self == Self::Integer {
            return Ok(DType::Int32);
        }
        let dtype = inputs.dtype(7)?;
        ensure!(
            matches!(dtype, DType::Int8 | DType::UInt8),
            "input 7 must be int8 or uint8, not {dtype}"
        );
        Ok(dtype)
    }

    /// How the sums are requantised, if they are.
    pub fn scaling<'a>(self, call: &'a NodeCall) -> Result<Option<Scaling<'a>>> {
        if self == Self::Integer {
            return Ok(None);
        }
        let signed = self.dtype(call)? == DType::Int8;
        // Each of these has one element, or is named in the error.
        [1, 6, 7].into_iter().try_for_each(|index| call.scalar(index).map(drop))?;
        let output =
            Quantizer { scale: only(call.input(6)?)?, zero_point: only(call.input(7)?)?, signed };
        Ok(Some(Scaling { input: call.input(1)?, weight: call.input(4)?, output: Some(output) }))
    }
}

/// An 8-bit input with its zero point, given the index of each.
pub(super) fn quantized(
    inputs: &dyn Inputs,
    [values, zero_point]: [usize; 2],
) -> Result<Quantized<'_>> {
    Ok(Quantized {
        values: inputs.operand(values)?,
        zero_point: inputs.optional_operand(zero_point)?,
    })
}

/// Packs an 8-bit matrix, if it and its zero point are constants. It is `[inputs, outputs]` unless
/// it `is_by_output`. An empty one is left, since a file could claim any number of outputs for it,
/// which each take memory.
pub(super) fn pack_constant(
    ctx: &Context,
    constants: &mut Constants,
    indices @ [values, zero_point]: [usize; 2],
    is_by_output: bool,
) -> Result<Option<ByteWeight>> {
    if !constants.are_known(&indices)
        || constants.get(values).is_none_or(|it| it.rank() != 2 || it.size() == 0)
    {
        return Ok(None);
    }
    let packed = constants.pack(ctx, values, is_by_output, |it| {
        ByteWeight::pack(ctx, &if is_by_output { it.clone() } else { transpose(it)? }, true)
    })?;
    packed.map(|it| it.with_zero_points(ctx, constants.take(zero_point).as_ref())).transpose()
}

/// Packs such a matrix for one run.
pub(super) fn pack_input(
    ctx: &Context,
    call: &NodeCall,
    [values, zero_point]: [usize; 2],
) -> Result<ByteWeight> {
    ByteWeight::pack(ctx, &transpose(call.input(values)?)?, false)?
        .with_zero_points(ctx, call.optional(zero_point)?)
}

/// Either operator.
pub struct MatMulInteger {
    /// Which one.
    pub order: ByteInputs,
    packed: Option<ByteWeight>,
}

impl MatMulInteger {
    /// One that has yet to take its weight.
    pub fn new(order: ByteInputs) -> Self {
        Self { order, packed: None }
    }

    /// [`Operator::prepare`], for a constant that is stored transposed if it `is_by_output`.
    pub fn take_weight(
        &mut self,
        ctx: &Context,
        constants: &mut Constants,
        is_by_output: bool,
    ) -> Result<()> {
        self.packed = pack_constant(ctx, constants, self.order.right(), is_by_output)?;
        Ok(())
    }

    fn by_weight<'a>(&self, inputs: &'a dyn Inputs) -> Result<IntegerLinear<'a>> {
        Ok(IntegerLinear {
            x: quantized(inputs, self.order.left())?,
            epilogue: LinearEpilogue::default(),
        })
    }

    fn by_input<'a>(&self, inputs: &'a dyn Inputs) -> Result<IntegerMatmul<'a>> {
        Ok(IntegerMatmul {
            left: quantized(inputs, self.order.left())?,
            right: quantized(inputs, self.order.right())?,
        })
    }

    fn multiply(&self, ctx: &Context, call: &NodeCall) -> Result<Tensor> {
        match &self.packed {
            Some(weight) => self.by_weight(call)?.run(ctx, weight, self.order.scaling(call)?),
            None => self.by_input(call)?.run(ctx, self.order.scaling(call)?),
        }
    }
}

impl Operator for MatMulInteger {
    fn run(&self, ctx: &Context, call: &mut NodeCall) -> Result<()> {
        call.output(self.multiply(ctx, call)?)
    }

    fn plan(&self, ctx: &Context, plan: &mut NodePlan) -> Result<()> {
        let (left, dtype) = (plan.shape(0)?, self.order.dtype(plan)?);
        let (shape, scratch) = match self.packed.as_ref().map(ByteWeight::shape) {
            Some(weight) => (
                nn::linear_shape(left, &weight.sides())?,
                self.by_weight(plan)?.scratch(ctx, weight, dtype)?,
            ),
            None => (self.by_input(plan)?.shape()?, self.by_input(plan)?.scratch(ctx, dtype)?),
        };
        plan.terms(depth(left));
        plan.charge(scratch);
        plan.output(dtype, &shape)
    }

    fn takes_view(&self, _: usize) -> bool {
        true
    }

    fn prepare(&mut self, ctx: &Context, constants: &mut Constants) -> Result<()> {
        self.take_weight(ctx, constants, false)
    }
}

//! Exact products of integers whose sums are then scaled.

use tensorscope_base::{DType, Result, ensure};
use tensorscope_core::Context;

use super::requantized::rounded;
use crate::framework::{Composite, Constants, Operator, Spec, Steps, composed};
use crate::operators::dense::{ByteInputs, DynamicQuantize, LinearOperator, MatMulInteger};

/// `MatMulIntegerToFloat`, or `DynamicQuantizeMatMul` if input 0 has no scale. Its inputs are in
/// the order of a [`LinearOperator`], which it becomes if its weight is a constant matrix.
pub struct ScaledProduct(MatMulInteger);

pub fn integer_to_float(spec: &mut Spec) -> Result<Box<dyn Operator>> {
    scaled_product(spec, [Some(0), Some(1), Some(6), None, Some(4), Some(5), Some(2), Some(3)])
}

pub fn dynamic(spec: &mut Spec) -> Result<Box<dyn Operator>> {
    scaled_product(spec, [Some(0), Some(1), Some(4), None, None, Some(3), None, Some(2)])
}

fn scaled_product(
    spec: &mut Spec,
    sources: [Option<usize>; LinearOperator::INPUTS],
) -> Result<Box<dyn Operator>> {
    spec.rearrange_inputs(&sources)?;
    composed(ScaledProduct(MatMulInteger::new(ByteInputs::Integer)))
}

impl Composite for ScaledProduct {
    fn compose(&self, steps: &Steps) -> Result<()> {
        let [x, scale, zero_point] = match steps.optional(LinearOperator::SCALES[0])? {
            None => steps.apply_for([true; 3], &DynamicQuantize, [steps.input(0)?])?,
            scale => [steps.optional(0)?, scale, steps.optional(LinearOperator::ZERO_POINTS[0])?],
        };
        let scale = scale.expect("it is given or computed");
        let dtype = scale.dtype();
        ensure!(dtype.is_float(), "its scales must be floats, not {dtype}");
        let wide = |index| steps.input(index)?.cast(DType::Float32);
        let (weight, weight_zero) = (LinearOperator::WEIGHT, LinearOperator::ZERO_POINTS[1]);
        let operands = [x, steps.optional(weight)?, zero_point, steps.optional(weight_zero)?];
        let sums = steps.apply(&self.0, operands)?.cast(DType::Float32)?;
        let mut result =
            sums.times(scale.cast(DType::Float32)?.times(wide(LinearOperator::SCALES[1])?)?)?;
        if steps.has(LinearOperator::BIAS) {
            result = result.plus(wide(LinearOperator::BIAS)?)?;
        }
        steps.output(0, result.cast(dtype)?)
    }

    fn prepare(&mut self, ctx: &Context, constants: &mut Constants) -> Result<()> {
        let sources =
            [None, Some(LinearOperator::WEIGHT), None, Some(LinearOperator::ZERO_POINTS[1])];
        self.0.prepare(ctx, &mut constants.through(&sources))
    }
}

/// `QGemm`, whose result is `float32` unless it has a zero point.
struct QGemm {
    product: MatMulInteger,
    transposes: [bool; 2],
    alpha: f64,
}

pub fn gemm(spec: &mut Spec) -> Result<Box<dyn Operator>> {
    composed(QGemm {
        product: MatMulInteger::new(ByteInputs::Integer),
        transposes: [spec.flag("transA", false)?, spec.flag("transB", false)?],
        alpha: spec.float("alpha")?.unwrap_or(1.0).into(),
    })
}

impl QGemm {
    /// The inputs after each operand with its scale and zero point.
    const BIAS: usize = 6;
    const SCALE: usize = 7;
}

impl Composite for QGemm {
    fn compose(&self, steps: &Steps) -> Result<()> {
        let matrix = |side: usize| {
            let axes = if self.transposes[side] { [1, 0] } else { [0, 1] };
            steps.optional(3 * side)?.map(|it| it.permute(&axes)).transpose()
        };
        let operands = [matrix(0)?, matrix(1)?, steps.optional(2)?, steps.optional(5)?];
        let mut sums = steps.apply(&self.product, operands)?;
        let shape = sums.shape();
        if let Some(bias) = steps.optional(Self::BIAS)? {
            sums = sums.plus(bias.broadcast_to(&shape)?)?;
        }
        let scales = steps.input(1)?.times(self.alpha)?.times(steps.input(4)?)?;
        let mut result = sums.cast(DType::Float32)?.times(scales.broadcast_to(&shape)?)?;
        if let Some(zero_point) = steps.optional(Self::SCALE + 1)? {
            result = rounded(steps, result, Self::SCALE, zero_point.dtype())?;
        } else if let Some(scale) = steps.optional(Self::SCALE)? {
            result = result.over(scale.broadcast_to(&shape)?)?;
        }
        steps.output(0, result)
    }

    fn prepare(&mut self, ctx: &Context, constants: &mut Constants) -> Result<()> {
        let constants = &mut constants.through(&[None, Some(3), None, Some(5)]);
        self.product.take_weight(ctx, constants, self.transposes[1])
    }
}

/// The product of 16-bit integers, whose sums wrap at 32 bits.
pub struct MatMulInteger16;

impl Composite for MatMulInteger16 {
    fn compose(&self, steps: &Steps) -> Result<()> {
        let (left, right) = (steps.input(0)?, steps.input(1)?);
        let dtypes = [left.dtype(), right.dtype()];
        let suits = dtypes.iter().all(|it| matches!(it, DType::Int16 | DType::UInt16));
        ensure!(suits, "its inputs must be int16 or uint16, not {} and {}", dtypes[0], dtypes[1]);
        let dtype = if dtypes == [DType::UInt16; 2] { DType::UInt32 } else { DType::Int32 };
        steps.output(0, left.cast(dtype)?.matmul(right.cast(dtype)?)?)
    }
}

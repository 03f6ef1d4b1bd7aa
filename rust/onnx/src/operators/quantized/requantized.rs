//! The `QLinear` operators that are an operator of floats between bytes.
//!
//! Each input of bytes is followed by its scale and its zero point, which may be left out.

use smallvec::SmallVec;
use tensorscope_base::{DType, Result, Scalar, ensure};

use crate::framework::{Composite, Ints, Operator, Spec, Steps, Term, composed};
use crate::operators::copying::Concat;
use crate::operators::dense::Convert;
use crate::operators::reductions::{Reduce, Statistic};

/// An operator of so many operands, whose inputs end in the scale and zero point of its result.
pub fn requantized(operands: usize, operator: impl Operator) -> Result<Box<dyn Operator>> {
    composed(Requantized { operands, operator })
}

/// See [`requantized`].
#[derive(Clone, Copy)]
pub(crate) struct Requantized<T> {
    pub operands: usize,
    pub operator: T,
}

impl<T: Operator> Composite for Requantized<T> {
    fn compose(&self, steps: &Steps) -> Result<()> {
        let dtype = steps.input(0)?.dtype();
        let operands = (0..self.operands).map(|index| dequantized(steps, 3 * index, dtype));
        let operands: SmallVec<[_; 2]> = operands.collect::<Result<_>>()?;
        let result = steps.apply(&self.operator, operands)?;
        steps.output(0, rounded(steps, result, 3 * self.operands, dtype)?)
    }
}

/// It adds in steps of the result, as ONNX Runtime does. Where scales are multiples of each other,
/// half of the sums lie midway, and dividing afterwards would tip them all the same way.
pub(crate) struct RequantizedSum;

impl Composite for RequantizedSum {
    fn compose(&self, steps: &Steps) -> Result<()> {
        let dtype = steps.input(0)?.dtype();
        let operand =
            |index| scaled(steps, index, dtype, scale(steps, index + 1)?.over(scale(steps, 6)?)?);
        let sum = operand(0)?.plus(operand(3)?)?;
        let one = steps.full(Scalar::Int(1), DType::Float32, &[])?;
        let inputs = [Some(sum), Some(one), steps.optional(7)?];
        steps.output(0, steps.apply(&Convert::quantizing(dtype), inputs)?)
    }
}

pub struct RequantizedMean {
    axes: Ints,
    keep_dims: bool,
}

impl RequantizedMean {
    pub fn new(spec: &mut Spec) -> Result<Self> {
        let keep_dims = spec.flag("keepdims", true)?;
        Ok(Self { axes: spec.ints("axes")?.unwrap_or_default(), keep_dims })
    }
}

impl Composite for RequantizedMean {
    fn compose(&self, steps: &Steps) -> Result<()> {
        let (dtype, keep_dims) = (steps.input(0)?.dtype(), self.keep_dims);
        let reduce = Reduce { statistic: Statistic::Mean, keep_dims, noop_with_empty_axes: false };
        let mean =
            steps.apply(&reduce, [dequantized(steps, 0, dtype)?, steps.ints(&self.axes)?])?;
        steps.output(0, rounded(steps, mean, 3, dtype)?)
    }
}

pub struct RequantizedWhere;

impl Composite for RequantizedWhere {
    fn compose(&self, steps: &Steps) -> Result<()> {
        let dtype = steps.input(1)?.dtype();
        let rescaled = |index| rounded(steps, dequantized(steps, index, dtype)?, 7, dtype);
        steps.output(0, steps.input(0)?.select(rescaled(1)?, rescaled(4)?)?)
    }
}

/// The scale and zero point of its result come first.
pub struct RequantizedConcat(Concat);

impl RequantizedConcat {
    /// A composite has room for only so many terms at once.
    const GROUP: usize = 16;

    pub fn new(spec: &Spec) -> Result<Self> {
        let count = spec.input_count();
        ensure!(count % 3 == 2, "it cannot take {count} inputs");
        Ok(Self(Concat { axis: spec.int("axis")?.ok_or_else(|| spec.lacks("axis"))? }))
    }
}

impl Composite for RequantizedConcat {
    fn compose(&self, steps: &Steps) -> Result<()> {
        let (dtype, mut parts) = (steps.input(1)?.dtype(), SmallVec::<[_; Self::GROUP]>::new());
        for index in (2..steps.count()).step_by(3) {
            if parts.len() == Self::GROUP {
                let joined = steps.apply(&self.0, parts.drain(..))?;
                parts.push(joined);
            }
            parts.push(rounded(steps, dequantized(steps, index, dtype)?, 0, dtype)?);
        }
        steps.output(0, steps.apply(&self.0, parts)?)
    }
}

/// An input of bytes as the numbers that it stands for.
fn dequantized<'s, 'a>(steps: &'s Steps<'a>, index: usize, dtype: DType) -> Result<Term<'s, 'a>> {
    scaled(steps, index, dtype, scale(steps, index + 1)?)
}

/// The same by any scale.
fn scaled<'s, 'a>(
    steps: &'s Steps<'a>,
    index: usize,
    dtype: DType,
    scale: Term<'s, 'a>,
) -> Result<Term<'s, 'a>> {
    let bytes = steps.take(index)?;
    let given = bytes.dtype();
    let suits = given == dtype && matches!(dtype, DType::Int8 | DType::UInt8);
    ensure!(suits, "its operands must all be int8 or all uint8, but input {index} is {given}");
    let inputs = [Some(bytes), Some(scale), steps.optional(index + 2)?];
    steps.apply(&Convert::dequantizing(DType::Float32), inputs)
}

/// Numbers as bytes, by the scale at `index` and the zero point after it.
pub fn rounded<'s, 'a>(
    steps: &'s Steps<'a>,
    numbers: Term<'s, 'a>,
    index: usize,
    dtype: DType,
) -> Result<Term<'s, 'a>> {
    let inputs = [Some(numbers), Some(scale(steps, index)?), steps.optional(index + 1)?];
    steps.apply(&Convert::quantizing(dtype), inputs)
}

fn scale<'s, 'a>(steps: &'s Steps<'a>, index: usize) -> Result<Term<'s, 'a>> {
    let scale = steps.input(index)?;
    let suits = scale.dtype() == DType::Float32 && scale.layout().size() == 1;
    ensure!(suits, "input {index} must be one float32");
    Ok(scale)
}

//! Functions of each element. They overwrite an input that is not needed again.

use tensorscope_base::{DType, Element, Kind, Result, Scalar, ensure, with_element};
use tensorscope_core::{Context, Dims, Tensor, shape};
use tensorscope_ops::elementwise::{self, BinaryOp, UnaryOp};
use tensorscope_ops::movement;

use crate::operator::{Call, Definition, Inputs, Operator, Plan, built};
use crate::program::tensor_bytes;

macro_rules! unary {
    ($name:literal, $since:literal, $op:ident) => {
        Definition::new($name, $since, 1..=1, |_| built(Unary(UnaryOp::$op)))
    };
}

macro_rules! binary {
    ($name:literal, $since:literal, $op:ident) => {
        Definition::new($name, $since, 2..=2, |_| built(Binary(BinaryOp::$op)))
    };
}

macro_rules! variadic {
    ($name:literal, $since:literal, $op:ident) => {
        Definition::new($name, $since, 1..=usize::MAX, |_| built(Binary(BinaryOp::$op)))
    };
}

pub(super) const DEFINITIONS: &[Definition] = &[
    unary!("Abs", 6, Abs),
    unary!("Ceil", 6, Ceil),
    unary!("Cos", 7, Cos),
    unary!("Erf", 9, Erf),
    unary!("Exp", 6, Exp),
    unary!("Floor", 6, Floor),
    unary!("IsNaN", 9, IsNan),
    unary!("Log", 6, Log),
    unary!("Neg", 6, Negative),
    unary!("Not", 1, LogicalNot),
    unary!("Reciprocal", 6, Reciprocal),
    unary!("Round", 11, Round),
    unary!("Sign", 9, Sign),
    unary!("Sin", 7, Sin),
    unary!("Sqrt", 6, Sqrt),
    unary!("Tanh", 6, Tanh),
    binary!("Add", 7, Add),
    binary!("And", 7, LogicalAnd),
    binary!("Div", 7, Divide),
    binary!("Equal", 7, Equal),
    binary!("Greater", 7, Greater),
    binary!("GreaterOrEqual", 12, GreaterEqual),
    binary!("Less", 7, Less),
    binary!("LessOrEqual", 12, LessEqual),
    binary!("Mul", 7, Multiply),
    binary!("Or", 7, LogicalOr),
    binary!("Sub", 7, Subtract),
    binary!("Xor", 7, LogicalXor),
    variadic!("Max", 6, Maximum),
    variadic!("Min", 6, Minimum),
    variadic!("Sum", 6, Add),
    Definition::new("Pow", 7, 2..=2, |_| built(Pow)),
    Definition::new("Mod", 10, 2..=2, |spec| match spec.flag("fmod", false)? {
        true => built(Fmod),
        false => built(Binary(BinaryOp::Remainder)),
    }),
    Definition::new("IsInf", 10, 1..=1, |spec| {
        built(match (spec.flag("detect_negative", true)?, spec.flag("detect_positive", true)?) {
            (true, true) => return built(Unary(UnaryOp::IsInf)),
            (true, false) => Equals(f64::NEG_INFINITY),
            (false, true) => Equals(f64::INFINITY),
            (false, false) => Equals(f64::NAN),
        })
    }),
];

/// A function of one operand.
#[derive(Clone, Copy, PartialEq)]
pub struct Unary(pub UnaryOp);

impl Unary {
    /// The dtype that the op gives, and that of the output. They differ for `Erf` of integers.
    fn dtypes(self, input: DType) -> (DType, DType) {
        let rule = self.0.rule();
        let computed = rule.result_dtype(rule.working_dtype(input));
        (computed, if computed == DType::Bool { computed } else { input })
    }
}

impl Operator for Unary {
    fn run(&self, ctx: &Context, call: &mut Call) -> Result<()> {
        let input = call.dtype(0)?;
        let (computed, dtype) = self.dtypes(input);
        if computed == input
            && let Some(x) = call.reuse(0)
        {
            elementwise::unary_in_place(ctx, self.0, &x)?;
            return call.output(x);
        }
        let y = elementwise::unary(ctx, self.0, call.input(0)?)?;
        call.output(movement::contiguous(ctx, &y, dtype)?)
    }

    fn plan(&self, _: &Context, plan: &mut Plan) -> Result<()> {
        let (input, shape) = (plan.dtype(0)?, Dims::from_slice(plan.shape(0)?));
        match self.dtypes(input) {
            (computed, _) if computed == input => plan.reuse(0),
            (computed, dtype) => plan_converted(plan, computed, dtype, &shape),
        }
    }

    fn takes_view(&self, _: usize) -> bool {
        true
    }
}

/// A result is made in one dtype, and then copied if the output has another.
fn plan_converted(plan: &mut Plan, computed: DType, dtype: DType, shape: &[usize]) -> Result<()> {
    if computed != dtype {
        plan.temporary(computed, shape)?;
    }
    plan.output(dtype, shape)
}

/// The dtype that the inputs from `first` on share, and the shape that all broadcast to.
pub(super) fn common(inputs: &dyn Inputs, first: usize) -> Result<(DType, Dims)> {
    let (dtype, mut shape) = (inputs.dtype(first)?, Dims::from_slice(inputs.shape(0)?));
    for index in 1..inputs.count() {
        let other = inputs.dtype(index)?;
        ensure!(index < first || other == dtype, "its inputs differ in dtype: {dtype} and {other}");
        shape = shape::broadcast(&shape, inputs.shape(index)?)?;
    }
    Ok((dtype, shape))
}

/// A function of two operands of one dtype. For `Sum`, `Min` and `Max` it folds any number.
#[derive(Clone, Copy, PartialEq)]
pub struct Binary(pub BinaryOp);

impl Binary {
    /// Whether this is a division of integers, which rounds towards zero.
    fn truncates(self, dtype: DType) -> bool {
        self.0 == BinaryOp::Divide && !dtype.is_float()
    }

    fn result_dtype(self, input: DType) -> DType {
        let rule = self.0.rule();
        if self.truncates(input) { input } else { rule.result_dtype(rule.working_dtype(input)) }
    }

    /// The inputs that could hold the result of the first two.
    fn targets(self, inputs: &dyn Inputs, dtype: DType, shape: &[usize]) -> [Option<usize>; 2] {
        let keeps_dtype = self.result_dtype(dtype) == dtype && !self.truncates(dtype);
        let commutes = matches!(self.0, BinaryOp::Add | BinaryOp::Multiply);
        let fits = |&index: &usize| inputs.shape(index).is_ok_and(|own| own == shape);
        [Some(0), commutes.then_some(1)].map(|index| index.filter(|it| keeps_dtype && fits(it)))
    }
}

impl Operator for Binary {
    fn run(&self, ctx: &Context, call: &mut Call) -> Result<()> {
        let (dtype, shape) = common(call, 0)?;
        if call.count() == 1 {
            return call.output(call.input(0)?.clone());
        }
        if self.truncates(dtype) {
            return call.output(combine(ctx, call, &shape, truncated_quotient)?);
        }
        let targets = self.targets(call, dtype, &shape);
        let result = match targets.into_iter().flatten().find_map(|it| Some((it, call.reuse(it)?)))
        {
            Some((index, target)) => {
                elementwise::binary_in_place(ctx, self.0, &target, call.input(1 - index)?)?;
                target
            }
            None if call.count() == 2 => {
                elementwise::binary(ctx, self.0, call.input(0)?, call.input(1)?)?
            }
            None => {
                let first = call.input(0)?.broadcast_to(&shape)?;
                elementwise::binary(ctx, self.0, &first, call.input(1)?)?
            }
        };
        for index in 2..call.count() {
            elementwise::binary_in_place(ctx, self.0, &result, call.input(index)?)?;
        }
        call.output(result)
    }

    fn plan(&self, _: &Context, plan: &mut Plan) -> Result<()> {
        let (dtype, shape) = common(plan, 0)?;
        if plan.count() == 1 {
            return plan.view(0, plan.layout(0)?.clone());
        }
        match self.targets(plan, dtype, &shape).into_iter().flatten().find(|&it| plan.can_reuse(it))
        {
            Some(index) => plan.reuse(index),
            None => plan.output(self.result_dtype(dtype), &shape),
        }
    }

    fn takes_view(&self, _: usize) -> bool {
        true
    }
}

/// The elements in a task of a function that takes one at a time.
const CHUNK: usize = 1 << 14;

/// Applies a function that NumPy lacks to the first two inputs, giving the dtype of the first.
fn combine(
    ctx: &Context,
    call: &Call,
    shape: &[usize],
    function: impl Fn(Scalar, Scalar) -> Scalar + Sync,
) -> Result<Tensor> {
    let [left, right] = [call.input(0)?.broadcast_to(shape)?, call.input(1)?.broadcast_to(shape)?];
    let mut result = ctx.uninit(left.dtype(), shape)?;
    with_element!(left.dtype(), T => {
        let (a, b) = (left.data::<T>(), right.data::<T>());
        ctx.for_each_chunk(result.fresh::<T>(), CHUNK, |start, chunk| {
            let pairs = left.layout().offsets_from(start).zip(right.layout().offsets_from(start));
            for (element, (i, j)) in chunk.iter_mut().zip(pairs) {
                *element = T::from_scalar(function(a[i].to_scalar(), b[j].to_scalar()));
            }
        })
    })?;
    Ok(result)
}

/// Like NumPy, this and the remainder give zero for a divisor of zero.
fn truncated_quotient(dividend: Scalar, divisor: Scalar) -> Scalar {
    match (dividend, divisor) {
        (Scalar::Int(a), Scalar::Int(b)) if b != 0 => Scalar::Int(a.wrapping_div(b)),
        (Scalar::UInt(a), Scalar::UInt(b)) if b != 0 => Scalar::UInt(a / b),
        _ => Scalar::Int(0),
    }
}

/// The remainder with the sign of the dividend.
struct Fmod;

impl Operator for Fmod {
    fn run(&self, ctx: &Context, call: &mut Call) -> Result<()> {
        let remainder = |dividend, divisor| match (dividend, divisor) {
            (Scalar::Float(a), Scalar::Float(b)) => Scalar::Float(a % b),
            (Scalar::Int(a), Scalar::Int(b)) if b != 0 => Scalar::Int(a.wrapping_rem(b)),
            (Scalar::UInt(a), Scalar::UInt(b)) if b != 0 => Scalar::UInt(a % b),
            _ => Scalar::Int(0),
        };
        call.output(combine(ctx, call, &common(call, 0)?.1, remainder)?)
    }

    fn plan(&self, _: &Context, plan: &mut Plan) -> Result<()> {
        let (dtype, shape) = common(plan, 0)?;
        plan.output(dtype, &shape)
    }

    fn takes_view(&self, _: usize) -> bool {
        true
    }
}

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
    fn run(&self, ctx: &Context, call: &mut Call) -> Result<()> {
        if Self::is_by_scalar(call)? {
            let exponent = Scalar::Float(f64::from_scalar(call.scalar(1)?));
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

    fn plan(&self, _: &Context, plan: &mut Plan) -> Result<()> {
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

/// Whether each element is this one.
struct Equals(f64);

impl Operator for Equals {
    fn run(&self, ctx: &Context, call: &mut Call) -> Result<()> {
        let value = Scalar::Float(self.0);
        call.output(elementwise::binary(ctx, BinaryOp::Equal, call.input(0)?, value)?)
    }

    fn plan(&self, _: &Context, plan: &mut Plan) -> Result<()> {
        plan.output(DType::Bool, &Dims::from_slice(plan.shape(0)?))
    }
}

//! Functions of each element. They overwrite an input that is not needed again.

use tensorscope_base::{DType, Element, Result, Scalar, ensure, with_element};
use tensorscope_core::{Context, Dims, Tensor, shape};
use tensorscope_ops::elementwise::{self, BinaryOp, UnaryOp};
use tensorscope_ops::movement;

pub use super::power::Pow;
use crate::framework::{Definition, Inputs, NodeCall, NodePlan, Operator, built};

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
    unary!("Acos", 7, Acos),
    unary!("Acosh", 9, Acosh),
    unary!("Asin", 7, Asin),
    unary!("Asinh", 9, Asinh),
    unary!("Atan", 7, Atan),
    unary!("Atanh", 9, Atanh),
    unary!("BitwiseNot", 18, BitwiseInvert),
    unary!("Ceil", 6, Ceil),
    unary!("Cos", 7, Cos),
    unary!("Cosh", 9, Cosh),
    unary!("Erf", 9, Erf),
    unary!("Exp", 6, Exp),
    unary!("Expm1", 29, Expm1),
    unary!("Floor", 6, Floor),
    unary!("IsNaN", 9, IsNan),
    unary!("Log", 6, Log),
    unary!("Log1p", 29, Log1p),
    unary!("Neg", 6, Negative),
    unary!("Not", 1, LogicalNot),
    unary!("Reciprocal", 6, Reciprocal),
    unary!("Round", 11, Round),
    unary!("Sign", 9, Sign),
    unary!("Sin", 7, Sin),
    unary!("Sinh", 9, Sinh),
    unary!("Sqrt", 6, Sqrt),
    unary!("Tan", 7, Tan),
    unary!("Tanh", 6, Tanh),
    binary!("Add", 7, Add),
    binary!("And", 7, LogicalAnd),
    binary!("BitwiseAnd", 18, BitwiseAnd),
    binary!("BitwiseOr", 18, BitwiseOr),
    binary!("BitwiseXor", 18, BitwiseXor),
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
    Definition::new("Mean", 6, 1..=usize::MAX, |_| built(Mean)),
    Definition::new("BitShift", 11, 2..=2, |spec| {
        spec.text("direction")?.ok_or_else(|| spec.lacks("direction"))?;
        let ways = [("LEFT", BinaryOp::BitwiseLeftShift), ("RIGHT", BinaryOp::BitwiseRightShift)];
        built(Binary(spec.choice("direction", &ways)?))
    }),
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
    fn run(&self, ctx: &Context, call: &mut NodeCall) -> Result<()> {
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

    fn plan(&self, _: &Context, plan: &mut NodePlan) -> Result<()> {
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
pub(super) fn plan_converted(
    plan: &mut NodePlan,
    computed: DType,
    dtype: DType,
    shape: &[usize],
) -> Result<()> {
    if computed != dtype {
        plan.temporary(computed, shape)?;
    }
    plan.output(dtype, shape)
}

/// The dtype that the inputs from `first` on share, and the shape that all broadcast to.
pub(super) fn broadcast_inputs(inputs: &dyn Inputs, first: usize) -> Result<(DType, Dims)> {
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
    fn run(&self, ctx: &Context, call: &mut NodeCall) -> Result<()> {
        let (dtype, shape) = broadcast_inputs(call, 0)?;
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

    fn plan(&self, _: &Context, plan: &mut NodePlan) -> Result<()> {
        let (dtype, shape) = broadcast_inputs(plan, 0)?;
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

/// The mean of any number of floats. Half floats are summed as `float32`, so as not to overflow.
struct Mean;

impl Operator for Mean {
    fn run(&self, ctx: &Context, call: &mut NodeCall) -> Result<()> {
        let (dtype, shape) = broadcast_inputs(call, 0)?;
        ensure!(dtype.is_float(), "it needs floats, not {dtype}");
        let sum = movement::astype(ctx, &call.input(0)?.broadcast_to(&shape)?, dtype.widened())?;
        for index in 1..call.count() {
            elementwise::binary_in_place(ctx, BinaryOp::Add, &sum, call.input(index)?)?;
        }
        let count = Scalar::Float(call.count() as f64);
        elementwise::binary_in_place(ctx, BinaryOp::Divide, &sum, count)?;
        call.output(movement::contiguous(ctx, &sum, dtype)?)
    }

    fn plan(&self, _: &Context, plan: &mut NodePlan) -> Result<()> {
        let (dtype, shape) = broadcast_inputs(plan, 0)?;
        plan.terms(plan.count());
        plan_converted(plan, dtype.widened(), dtype, &shape)
    }

    fn takes_view(&self, _: usize) -> bool {
        true
    }
}

/// The elements in a task of a function that takes one at a time.
pub(crate) const CHUNK: usize = 1 << 14;

/// Applies a function that NumPy lacks to the first two inputs, giving the dtype of the first.
fn combine(
    ctx: &Context,
    call: &NodeCall,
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
    fn run(&self, ctx: &Context, call: &mut NodeCall) -> Result<()> {
        let remainder = |dividend, divisor| match (dividend, divisor) {
            (Scalar::Float(a), Scalar::Float(b)) => Scalar::Float(a % b),
            (Scalar::Int(a), Scalar::Int(b)) if b != 0 => Scalar::Int(a.wrapping_rem(b)),
            (Scalar::UInt(a), Scalar::UInt(b)) if b != 0 => Scalar::UInt(a % b),
            _ => Scalar::Int(0),
        };
        call.output(combine(ctx, call, &broadcast_inputs(call, 0)?.1, remainder)?)
    }

    fn plan(&self, _: &Context, plan: &mut NodePlan) -> Result<()> {
        let (dtype, shape) = broadcast_inputs(plan, 0)?;
        plan.output(dtype, &shape)
    }

    fn takes_view(&self, _: usize) -> bool {
        true
    }
}

/// Whether each element is this one.
struct Equals(f64);

impl Operator for Equals {
    fn run(&self, ctx: &Context, call: &mut NodeCall) -> Result<()> {
        let value = Scalar::Float(self.0);
        call.output(elementwise::binary(ctx, BinaryOp::Equal, call.input(0)?, value)?)
    }

    fn plan(&self, _: &Context, plan: &mut NodePlan) -> Result<()> {
        plan.output(DType::Bool, &Dims::from_slice(plan.shape(0)?))
    }
}

//! Operators on floats that work in `float32` or `float64`, so that half floats are rounded once.

use std::ops::{Add, Div, Mul, Sub};

use smallvec::SmallVec;
use tensorscope_base::{DType, Element, Result, ensure};

use crate::framework::{Composed, Composite, Operator, Steps, Term, composed};

/// A type that a [`widening`] operator works in.
pub trait WidenedFloat:
    Element + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self> + Div<Output = Self>
{
}

impl WidenedFloat for f32 {}
impl WidenedFloat for f64 {}

/// Binds a type alias to the [`WidenedFloat`] of a widened dtype.
macro_rules! with_widened_float {
    ($dtype:expr, $T:ident => $body:expr) => {
        if $dtype == tensorscope_base::DType::Float64 {
            type $T = f64;
            $body
        } else {
            type $T = f32;
            $body
        }
    };
}
pub(super) use with_widened_float;

/// An operator whose input 0 holds floats, and whose output has that dtype. It is given all its
/// floats as `float32` or all as `float64`.
pub fn widening(operator: impl Operator) -> Result<Box<dyn Operator>> {
    composed(Widening { operator, takes_integers: false })
}

/// [`widening`] for an operator whose input 0 may hold integers too, which arrive as `float64`.
pub fn widening_from_any(operator: impl Operator) -> Result<Box<dyn Operator>> {
    composed(Widening { operator, takes_integers: true })
}

struct Widening<T> {
    operator: T,
    takes_integers: bool,
}

impl<T: Operator> Composite for Widening<T> {
    fn compose(&self, steps: &Steps) -> Result<()> {
        let dtype = steps.input(0)?.dtype();
        ensure!(dtype.is_float() || self.takes_integers, "it needs floats, not {dtype}");
        let working = if dtype.is_float() { dtype.widened() } else { DType::Float64 };
        let widen = |index| match steps.has(index).then(|| steps.take(index)).transpose()? {
            Some(input) if index == 0 || input.dtype().is_float() => input.cast(working).map(Some),
            other => Ok(other),
        };
        let inputs = (0..steps.count()).map(widen).collect::<Result<SmallVec<[_; 8]>>>()?;
        steps.output(0, steps.apply(&self.operator, inputs)?.cast(dtype)?)
    }
}

/// A [`widening`] function of input 0.
pub fn formula<F>(function: F) -> Result<Box<dyn Operator>>
where
    F: for<'s, 'a> Fn(Term<'s, 'a>) -> Result<Term<'s, 'a>> + Send + Sync + 'static,
{
    widening(Composed(Formula(function)))
}

struct Formula<F>(F);

impl<F> Composite for Formula<F>
where
    F: for<'s, 'a> Fn(Term<'s, 'a>) -> Result<Term<'s, 'a>> + Send + Sync + 'static,
{
    fn compose(&self, steps: &Steps) -> Result<()> {
        steps.output(0, self.0(steps.take(0)?)?)
    }
}

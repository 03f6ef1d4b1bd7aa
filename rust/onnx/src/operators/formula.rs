//! Short ways to write an operator on floats.

use std::ops::{Add, Div, Mul, Sub};

use ndarray::{ArrayView, IntoDimension};
use smallvec::SmallVec;
use tensorscope_base::{DType, Element, Result, ensure, with_element};
use tensorscope_core::{Context, Dims, Tensor};

use super::elementwise::CHUNK;
use crate::framework::{
    Composed, Composite, NodeCall, NodePlan, Operator, Spec, Steps, Term, composed,
};

/// A type that a [`widened`] operator works in.
pub trait WidenedFloat:
    Element + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self> + Div<Output = Self>
{
}

impl WidenedFloat for f32 {}
impl WidenedFloat for f64 {}

/// Binds a type alias to the [`WidenedFloat`] of a widened dtype.
macro_rules! with_real {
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
pub(super) use with_real;

/// The elements of an input of an operator that takes no view.
pub fn elements<T: Element>(input: &Tensor) -> Result<&[T]> {
    ensure!(input.dtype() == T::DTYPE, "{input} must be {}", T::DTYPE);
    Ok(input.as_slice().expect("it is contiguous"))
}

/// The same [`elements`] in a shape of the caller's, which has as many.
pub fn elements_as<T: Element, S: IntoDimension>(
    input: &Tensor,
    shape: S,
) -> Result<ArrayView<'_, T, S::Dim>> {
    Ok(ArrayView::from_shape(shape, elements(input)?).expect("its shape was checked"))
}

/// An attribute that is 1 or more. It must be there unless it has a default.
pub fn positive(spec: &Spec, name: &str, default: Option<i64>) -> Result<usize> {
    let value = spec.int(name)?.or(default).ok_or_else(|| spec.lacks(name))?;
    ensure!(value > 0, "attribute {name} must be positive, not {value}");
    Ok(value as usize)
}

/// An operator whose input 0 holds floats, and whose output has that dtype. It is given all its
/// floats as `float32` or all as `float64`, so that half floats are rounded once.
pub fn widened(operator: impl Operator) -> Result<Box<dyn Operator>> {
    composed(Widened { operator, takes_integers: false })
}

/// [`widened`] for an operator whose input 0 may hold integers too, which it is given as `float64`.
pub fn widened_from_any(operator: impl Operator) -> Result<Box<dyn Operator>> {
    composed(Widened { operator, takes_integers: true })
}

struct Widened<T> {
    operator: T,
    takes_integers: bool,
}

impl<T: Operator> Composite for Widened<T> {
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

/// A [`widened`] function of input 0.
pub fn formula<F>(function: F) -> Result<Box<dyn Operator>>
where
    F: for<'s, 'a> Fn(Term<'s, 'a>) -> Result<Term<'s, 'a>> + Send + Sync + 'static,
{
    widened(Composed(Formula(function)))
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

impl<'a> Steps<'a> {
    /// A new tensor, each of whose elements follows from its row-major position.
    pub fn tabulate(
        &self,
        dtype: DType,
        shape: &[usize],
        entry: impl Fn(usize) -> f64 + Send + Sync + 'static,
    ) -> Result<Term<'_, 'a>> {
        self.apply(&Tabulated { dtype, shape: shape.into(), entry }, None::<Term>)
    }
}

struct Tabulated<F> {
    dtype: DType,
    shape: Dims,
    entry: F,
}

impl<F: Fn(usize) -> f64 + Send + Sync + 'static> Operator for Tabulated<F> {
    fn run(&self, ctx: &Context, call: &mut NodeCall) -> Result<()> {
        let mut table = ctx.uninit(self.dtype, &self.shape)?;
        fill(ctx, &mut table, &self.entry)?;
        call.output(table)
    }

    fn plan(&self, _: &Context, plan: &mut NodePlan) -> Result<()> {
        plan.output(self.dtype, &self.shape)
    }
}

/// Apart, so that it is compiled once for each dtype and not for each function too.
fn fill(ctx: &Context, table: &mut Tensor, entry: &(dyn Fn(usize) -> f64 + Sync)) -> Result<()> {
    with_element!(table.dtype(), T => ctx.for_each_chunk(table.fresh::<T>(), CHUNK, |start, chunk| {
        chunk.iter_mut().zip(start..).for_each(|(element, at)| *element = entry(at).cast());
    }))
}

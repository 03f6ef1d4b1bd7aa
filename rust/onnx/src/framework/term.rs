//! The values within a composite operator, and the common steps on them.

use tensorscope_base::{DType, Result, Scalar, ensure};
use tensorscope_core::{Context, Dims, Layout, Tensor, shape};
use tensorscope_ops::elementwise::{BinaryOp, UnaryOp};
use tensorscope_ops::nn::Activation;
use tensorscope_ops::{creation, views};

use super::{Inputs, Ints, NodeCall, NodePlan, Operator, Steps};
use crate::ValueKind;
use crate::operators::choosing::{Cast, Where};
use crate::operators::copying::Concat;
use crate::operators::dense::{Activate, MatMul};
use crate::operators::elementwise::{Binary, Unary};
use crate::operators::indexing::Gather;
use crate::operators::reductions::{Reduce, Statistic};

/// A tensor within a [`Composite`](super::Composite). A step uses a term up, and may overwrite it:
/// clone one that is needed again. Its memory is freed with its last clone.
pub struct Term<'s, 'a> {
    steps: &'s Steps<'a>,
    slot: usize,
}

/// The second operand of an elementwise step: a term, or a number that takes the first's dtype.
pub trait TermOrNumber<'s, 'a> {
    /// It as a term that goes with `first`.
    fn beside(self, first: &Term<'s, 'a>) -> Result<Term<'s, 'a>>;
}

impl<'s, 'a> TermOrNumber<'s, 'a> for Term<'s, 'a> {
    fn beside(self, _: &Self) -> Result<Self> {
        Ok(self)
    }
}

impl<'s, 'a> TermOrNumber<'s, 'a> for f64 {
    fn beside(self, first: &Term<'s, 'a>) -> Result<Term<'s, 'a>> {
        first.steps.full(Scalar::Float(self), first.dtype(), &[])
    }
}

impl<'a> Steps<'a> {
    /// A new tensor of one value.
    pub fn full(&self, value: Scalar, dtype: DType, shape: &[usize]) -> Result<Term<'_, 'a>> {
        self.apply(&TermLiteral::Full(value, dtype, shape.into()), None::<Term>)
    }

    /// A short `int64` vector, such as axes or lengths.
    pub fn ints(&self, ints: &[i64]) -> Result<Term<'_, 'a>> {
        self.apply(&TermLiteral::Ints(ints.into()), None::<Term>)
    }
}

impl<'s, 'a> Term<'s, 'a> {
    pub(super) fn new(steps: &'s Steps<'a>, slot: usize) -> Self {
        steps.holders(slot).update(|count| count + 1);
        Self { steps, slot }
    }

    pub(super) fn slot(&self) -> usize {
        self.slot
    }

    /// Asks what a node whose input 0 this is could: `term.read(|it| it.ints(0))`.
    pub fn read<T>(&self, read: impl FnOnce(&dyn Inputs) -> Result<T>) -> Result<T> {
        self.steps.read(self.slot, read)
    }

    /// Its dtype, which is `int64` for strings.
    pub fn dtype(&self) -> DType {
        self.read(|it| it.dtype(0)).expect("a term is a tensor")
    }

    /// Its shape.
    pub fn shape(&self) -> Dims {
        self.layout().shape
    }

    /// Its layout.
    pub fn layout(&self) -> Layout {
        self.read(|it| it.layout(0).cloned()).expect("a term is a tensor")
    }

    /// Whether it holds the ids of strings. The result of a step does not, until it is marked.
    pub fn is_strings(&self) -> bool {
        self.read(|it| it.kind(0)).is_ok_and(|kind| kind == ValueKind::Strings)
    }

    /// Its integers as the ids of strings.
    pub fn marked_as_strings(self) -> Result<Self> {
        let layout = self.layout();
        let ids = self.view(layout)?;
        ids.steps.mark_strings(ids.slot).map(|()| ids)
    }

    /// What an operator makes of this alone.
    pub fn then(self, operator: &dyn Operator) -> Result<Self> {
        self.steps.apply(operator, [self])
    }

    /// A function of each element.
    pub fn unary(self, op: UnaryOp) -> Result<Self> {
        self.then(&Unary(op))
    }

    /// An activation of each element.
    pub fn activate(self, activation: Activation) -> Result<Self> {
        self.then(&Activate(activation))
    }

    /// This in a dtype.
    pub fn cast(self, dtype: DType) -> Result<Self> {
        if self.dtype() == dtype { Ok(self) } else { self.then(&Cast { to: Some(dtype) }) }
    }

    /// A function of this and another of its dtype, which broadcast.
    pub fn binary(self, op: BinaryOp, other: impl TermOrNumber<'s, 'a>) -> Result<Self> {
        let other = other.beside(&self)?;
        self.steps.apply(&Binary(op), [self, other])
    }

    /// The sum.
    pub fn plus(self, other: impl TermOrNumber<'s, 'a>) -> Result<Self> {
        self.binary(BinaryOp::Add, other)
    }

    /// The difference.
    pub fn minus(self, other: impl TermOrNumber<'s, 'a>) -> Result<Self> {
        self.binary(BinaryOp::Subtract, other)
    }

    /// The product of each pair of elements.
    pub fn times(self, other: impl TermOrNumber<'s, 'a>) -> Result<Self> {
        self.binary(BinaryOp::Multiply, other)
    }

    /// The quotient.
    pub fn over(self, other: impl TermOrNumber<'s, 'a>) -> Result<Self> {
        self.binary(BinaryOp::Divide, other)
    }

    /// `chosen` where this is true, and else `otherwise`.
    pub fn select(self, chosen: Self, otherwise: impl TermOrNumber<'s, 'a>) -> Result<Self> {
        let otherwise = otherwise.beside(&chosen)?;
        self.steps.apply(&Where, [self, chosen, otherwise])
    }

    /// The matrix product.
    pub fn matmul(self, other: Self) -> Result<Self> {
        self.steps.apply(&MatMul, [self, other])
    }

    /// A statistic over some axes, which stay with length 1.
    pub fn reduce(self, statistic: Statistic, axes: &[i64]) -> Result<Self> {
        let reduce = Reduce { statistic, keep_dims: true, noop_with_empty_axes: true };
        let steps = self.steps;
        steps.apply(&reduce, [self, steps.ints(axes)?])
    }

    /// The slices at `indices` along an axis.
    pub fn gather(self, axis: i64, indices: Self) -> Result<Self> {
        self.steps.apply(&Gather { axis }, [self, indices])
    }

    /// This and then `other` along an axis. A cache that the caller gave up grows in place.
    pub fn concat(self, axis: i64, other: Self) -> Result<Self> {
        self.steps.apply(&Concat { axis }, [self, other])
    }

    /// The same elements in another shape.
    pub fn reshape(self, shape: &[usize]) -> Result<Self> {
        let (old, dtype) = (self.shape(), self.dtype());
        let fits = shape::byte_size(dtype, shape)? == shape::byte_size(dtype, &old)?;
        ensure!(fits, "cannot reshape {old:?} to {shape:?}");
        self.then(&Reshaped(shape.into()))
    }

    /// A view whose axes are these of this.
    pub fn permute(self, axes: &[usize]) -> Result<Self> {
        let layout = self.layout();
        ensure!(axes.len() == layout.shape.len(), "{:?} needs {} axes", layout.shape, axes.len());
        self.view(layout.permuted(axes))
    }

    /// A view of `len` elements of an axis from `start`.
    pub fn narrow(self, axis: usize, start: usize, len: usize) -> Result<Self> {
        let layout = self.layout();
        let fits = layout.shape.get(axis).is_some_and(|&all| len <= all && start <= all - len);
        ensure!(fits, "axis {axis} of {:?} lacks {len} elements from {start}", layout.shape);
        self.view(layout.stepped(axis, start, len, 1))
    }

    /// A view that repeats the elements to fill `shape`.
    pub fn broadcast_to(self, shape: &[usize]) -> Result<Self> {
        let layout = self.layout().broadcast_to(shape)?;
        self.view(layout)
    }

    /// A view with a layout that is derived from [`Self::layout`].
    pub fn view(self, layout: Layout) -> Result<Self> {
        self.then(&Viewed(layout))
    }
}

impl Clone for Term<'_, '_> {
    fn clone(&self) -> Self {
        Self::new(self.steps, self.slot)
    }
}

impl Drop for Term<'_, '_> {
    fn drop(&mut self) {
        let holders = self.steps.holders(self.slot);
        holders.update(|count| count - 1);
        if holders.get() == 0 {
            self.steps.free(self.slot);
        }
    }
}

enum TermLiteral {
    Full(Scalar, DType, Dims),
    Ints(Ints),
}

impl TermLiteral {
    fn tensor(&self, ctx: &Context) -> Result<Tensor> {
        match self {
            Self::Full(value, dtype, shape) => creation::full(ctx, *value, *dtype, shape),
            Self::Ints(ints) => ctx.tensor(ints, &[ints.len()]),
        }
    }
}

impl Operator for TermLiteral {
    fn run(&self, ctx: &Context, call: &mut NodeCall) -> Result<()> {
        call.output(self.tensor(ctx)?)
    }

    fn plan(&self, ctx: &Context, plan: &mut NodePlan) -> Result<()> {
        match self {
            Self::Full(_, dtype, shape) if !shape.is_empty() => plan.output(*dtype, shape),
            _ => plan.output_known(self.tensor(ctx)?),
        }
    }
}

struct Viewed(Layout);

impl Operator for Viewed {
    fn run(&self, _: &Context, call: &mut NodeCall) -> Result<()> {
        call.output(call.input(0)?.with_layout(self.0.clone())?)
    }

    fn plan(&self, _: &Context, plan: &mut NodePlan) -> Result<()> {
        // The layout is that of the forecast's tensor, and a computed value may have another.
        plan.may_compute = plan.input(0).ok().map(Tensor::layout) == Some(plan.layout(0)?);
        plan.view(0, self.0.clone())
    }

    fn takes_view(&self, _: usize) -> bool {
        true
    }
}

struct Reshaped(Dims);

impl Operator for Reshaped {
    fn run(&self, ctx: &Context, call: &mut NodeCall) -> Result<()> {
        call.output(views::reshape_to(ctx, call.input(0)?, &self.0)?)
    }

    fn plan(&self, _: &Context, plan: &mut NodePlan) -> Result<()> {
        plan.reshaped(0, &self.0)
    }

    fn takes_view(&self, _: usize) -> bool {
        true
    }
}

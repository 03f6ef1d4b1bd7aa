//! A classifier's labels, and how its scores choose among them.

use tensorscope_base::{DType, Element, Result, ensure};
use tensorscope_core::{Context, Tensor};

use super::{attributes, items_at, tensor_of};
use crate::Value;
use crate::elements::elements;
use crate::framework::{Inputs, NodeCall, NodePlan, Operator, Spec, Steps, Term};

/// A vector of `int64` or of strings, with an item for each class.
pub struct ClassLabels(pub Value);

impl ClassLabels {
    const NAMES: [&str; 3] = ["classlabels_strings", "classlabels_ints", "classlabels_int64s"];

    pub fn read(spec: &Spec) -> Result<Self> {
        Self::new(attributes::items(spec, &Self::NAMES)?)
    }

    pub fn optional(spec: &Spec) -> Result<Option<Self>> {
        attributes::optional_items(spec, &Self::NAMES)?.map(Self::new).transpose()
    }

    fn new(items: Value) -> Result<Self> {
        let fits = tensor_of(&items).dtype() == DType::Int64;
        ensure!(fits, "its labels must be int64 or strings, not {items}");
        Ok(Self(items))
    }

    pub fn count(&self) -> usize {
        tensor_of(&self.0).size()
    }

    /// Sets output 0 to the label for each row of scores, if that is wanted.
    pub fn output<'s, 'a>(
        &self,
        steps: &'s Steps<'a>,
        scores: &Term<'s, 'a>,
        choice: ClassChoice,
    ) -> Result<()> {
        if !steps.wants(0) {
            return Ok(());
        }
        steps.output(0, items_at(steps, &self.0, scores.clone().then(&choice)?)?)
    }
}

/// The class for each row of a `float32` or `float64` matrix that has columns.
#[derive(Clone, Copy)]
pub enum ClassChoice {
    /// The first with the highest score.
    Highest,
    /// Likewise, but for those that no leaf of a tree has voted for, whose score is `-0.0`.
    HighestVoted,
    /// Class 1 if one score is above a threshold, and else class 0.
    Above { column: usize, threshold: f64 },
}

impl ClassChoice {
    fn class<T: Element>(self, scores: &[T]) -> usize {
        if let Self::Above { column, threshold } = self {
            return usize::from(scores[column].cast::<f64>() > threshold);
        }
        let is_candidate = |&(_, score): &(usize, f64)| {
            matches!(self, Self::Highest) || score.to_bits() != (-0.0f64).to_bits()
        };
        let candidates = scores.iter().map(|it| it.cast()).enumerate().filter(is_candidate);
        candidates.reduce(|best, it| if it.1 > best.1 { it } else { best }).map_or(0, |it| it.0)
    }

    fn classes<T: Element>(self, ctx: &Context, scores: &Tensor) -> Result<Tensor> {
        let (mut classes, width) =
            (ctx.uninit(DType::Int64, &scores.shape()[..1])?, scores.shape()[1]);
        let progress = ctx.progress();
        for (class, row) in
            classes.fresh::<i64>().iter_mut().zip(elements::<T>(scores).chunks(width))
        {
            progress.advance(width)?;
            *class = self.class(row) as i64;
        }
        Ok(classes)
    }
}

impl Operator for ClassChoice {
    fn run(&self, ctx: &Context, call: &mut NodeCall) -> Result<()> {
        let scores = call.input(0)?;
        call.output(match scores.dtype() {
            DType::Float64 => self.classes::<f64>(ctx, scores)?,
            _ => self.classes::<f32>(ctx, scores)?,
        })
    }

    fn plan(&self, _: &Context, plan: &mut NodePlan) -> Result<()> {
        plan.output(DType::Int64, &[plan.shape(0)?[0]])
    }
}

//! `LinearClassifier` and `LinearRegressor`.

use tensorscope_base::{DType, Result, ensure};
use tensorscope_core::{Context, Tensor};

use super::attributes::{self, Numbers};
use super::labels::{Choice, Labels};
use super::samples;
use super::transform::{Lone, Transform};
use crate::operator::{Composite, Constants, Operator, Spec, Steps, Term, composed};
use crate::operators::dense::Linear;

/// The products of the samples with rows of weights, in `float32`. The weights and the intercepts
/// become inputs of the node, so that they are packed as those of any other layer.
pub struct Affine(Linear);

impl Affine {
    pub fn new(spec: &mut Spec, weights: Tensor, intercepts: Option<Tensor>) -> Result<Self> {
        let layer = Linear::of_gemm(weights.shape()[0], true);
        spec.set_input(Linear::WEIGHT, weights)?;
        intercepts.map_or(Ok(()), |it| spec.set_input(Linear::BIAS, it))?;
        Ok(Self(layer))
    }

    pub fn scores<'s, 'a>(&self, steps: &'s Steps<'a>) -> Result<Term<'s, 'a>> {
        let x = samples(steps)?.cast(DType::Float32)?;
        steps.apply(
            &self.0,
            [Some(x), steps.optional(Linear::WEIGHT)?, steps.optional(Linear::BIAS)?],
        )
    }

    pub fn prepare(&mut self, ctx: &Context, constants: &mut Constants) -> Result<()> {
        self.0.prepare(ctx, constants)
    }
}

struct Regressor {
    affine: Affine,
    transform: Transform,
}

pub fn regressor(spec: &mut Spec) -> Result<Box<dyn Operator>> {
    let targets = attributes::count(spec, "targets", Some(1))?;
    let weights = attributes::matrix(spec, "coefficients", targets)?;
    // ONNX Runtime passes over intercepts of another number.
    let intercepts = Numbers::<f32>::read(spec, "intercepts")?;
    let intercepts = (intercepts.len() == targets).then(|| intercepts.tensor().clone());
    let transform = Transform::named(spec)?;
    composed(Regressor { affine: Affine::new(spec, weights, intercepts)?, transform })
}

impl Composite for Regressor {
    fn compose(&self, steps: &Steps) -> Result<()> {
        steps.output(0, self.transform.apply(self.affine.scores(steps)?)?)
    }

    fn prepare(&mut self, ctx: &Context, constants: &mut Constants) -> Result<()> {
        self.affine.prepare(ctx, constants)
    }
}

/// A label and scores, from a row of weights for each class, or from one row for two classes.
pub struct Classifier {
    affine: Affine,
    labels: Labels,
    choice: Choice,
    /// Whether a single score is to be given as one for each class.
    is_lone: bool,
    transform: Transform,
}

pub fn classifier(spec: &mut Spec) -> Result<Box<dyn Operator>> {
    let (intercepts, labels) = (Numbers::<f32>::read(spec, "intercepts")?, Labels::optional(spec)?);
    let intercepts = (!intercepts.is_empty()).then(|| intercepts.tensor().clone());
    let rows = intercepts.as_ref().map(Tensor::size).or(labels.as_ref().map(Labels::count));
    let weights = attributes::matrix(spec, "coefficients", rows.unwrap_or(1))?;
    let Some(labels) = labels else {
        // One score then chooses 0 or 1, and is given as it is.
        let labels = Labels(spec.ctx().tensor(&[0i64, 1], &[2])?.into());
        return composed(Classifier {
            is_lone: false,
            ..Classifier::new(spec, weights, intercepts, labels)?
        });
    };
    composed(Classifier::new(spec, weights, intercepts, labels)?)
}

impl Classifier {
    pub fn new(
        spec: &mut Spec,
        weights: Tensor,
        intercepts: Option<Tensor>,
        labels: Labels,
    ) -> Result<Self> {
        let (rows, classes) = (weights.shape()[0], labels.count());
        let is_lone = (rows, classes) == (1, 2);
        ensure!(is_lone || rows == classes, "it has {rows} scores, but {classes} labels");
        Ok(Self {
            affine: Affine::new(spec, weights, intercepts)?,
            labels,
            choice: if is_lone {
                Choice::Above { column: 0, threshold: 0.0 }
            } else {
                Choice::Highest
            },
            is_lone,
            transform: Transform::named(spec)?,
        })
    }
}

impl Composite for Classifier {
    fn compose(&self, steps: &Steps) -> Result<()> {
        let scores = self.affine.scores(steps)?;
        self.labels.output(steps, &scores, self.choice)?;
        match (steps.wants(1), self.is_lone) {
            (false, _) => Ok(()),
            (_, true) => steps.output(1, self.transform.apply_to_lone(scores, Lone::Probability)?),
            (_, false) => steps.output(1, self.transform.apply(scores)?),
        }
    }

    fn prepare(&mut self, ctx: &Context, constants: &mut Constants) -> Result<()> {
        self.affine.prepare(ctx, constants)
    }
}

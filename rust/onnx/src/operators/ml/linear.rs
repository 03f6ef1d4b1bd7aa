//! `LinearClassifier` and `LinearRegressor`.

use tensorscope_base::{DType, Result, ensure};
use tensorscope_core::{Context, Tensor};

use super::attributes::{self, NumberList};
use super::labels::{ClassChoice, ClassLabels};
use super::samples;
use super::transform::{PostTransform, SingleScore};
use crate::framework::{Composite, Constants, Operator, Spec, Steps, Term, composed};
use crate::operators::dense::LinearOperator;

/// The products of the samples with rows of weights, in `float32`. The weights and the intercepts
/// become inputs of the node, so that they are packed as those of any other layer.
pub struct LinearScores(LinearOperator);

impl LinearScores {
    pub fn new(spec: &mut Spec, weights: Tensor, intercepts: Option<Tensor>) -> Result<Self> {
        let layer = LinearOperator::of_gemm(weights.shape()[0], true);
        spec.set_input(LinearOperator::WEIGHT, weights)?;
        intercepts.map_or(Ok(()), |it| spec.set_input(LinearOperator::BIAS, it))?;
        Ok(Self(layer))
    }

    pub fn scores<'s, 'a>(&self, steps: &'s Steps<'a>) -> Result<Term<'s, 'a>> {
        let x = samples(steps)?.cast(DType::Float32)?;
        steps.apply(
            &self.0,
            [
                Some(x),
                steps.optional(LinearOperator::WEIGHT)?,
                steps.optional(LinearOperator::BIAS)?,
            ],
        )
    }

    pub fn prepare(&mut self, ctx: &Context, constants: &mut Constants) -> Result<()> {
        self.0.prepare(ctx, constants)
    }
}

struct LinearRegressor {
    affine: LinearScores,
    transform: PostTransform,
}

pub fn regressor(spec: &mut Spec) -> Result<Box<dyn Operator>> {
    let targets = spec.positive("targets", Some(1))?;
    let weights = attributes::matrix(spec, "coefficients", targets)?;
    // ONNX Runtime passes over intercepts of another number.
    let intercepts = NumberList::<f32>::read(spec, "intercepts")?;
    let intercepts = (intercepts.len() == targets).then(|| intercepts.tensor().clone());
    let transform = PostTransform::named(spec)?;
    composed(LinearRegressor { affine: LinearScores::new(spec, weights, intercepts)?, transform })
}

impl Composite for LinearRegressor {
    fn compose(&self, steps: &Steps) -> Result<()> {
        steps.output(0, self.transform.apply(self.affine.scores(steps)?)?)
    }

    fn prepare(&mut self, ctx: &Context, constants: &mut Constants) -> Result<()> {
        self.affine.prepare(ctx, constants)
    }
}

/// A label and scores, from a row of weights for each class, or from one row for two classes.
pub struct LinearClassifier {
    affine: LinearScores,
    labels: ClassLabels,
    choice: ClassChoice,
    /// Whether a single score is to be given as one for each class.
    is_lone: bool,
    transform: PostTransform,
}

pub fn classifier(spec: &mut Spec) -> Result<Box<dyn Operator>> {
    let (intercepts, labels) =
        (NumberList::<f32>::read(spec, "intercepts")?, ClassLabels::optional(spec)?);
    let intercepts = (!intercepts.is_empty()).then(|| intercepts.tensor().clone());
    let rows = intercepts.as_ref().map(Tensor::size).or(labels.as_ref().map(ClassLabels::count));
    let weights = attributes::matrix(spec, "coefficients", rows.unwrap_or(1))?;
    let Some(labels) = labels else {
        // One score then chooses 0 or 1, and is given as it is.
        let labels = ClassLabels(spec.ctx().tensor(&[0i64, 1], &[2])?.into());
        return composed(LinearClassifier {
            is_lone: false,
            ..LinearClassifier::new(spec, weights, intercepts, labels)?
        });
    };
    composed(LinearClassifier::new(spec, weights, intercepts, labels)?)
}

impl LinearClassifier {
    pub fn new(
        spec: &mut Spec,
        weights: Tensor,
        intercepts: Option<Tensor>,
        labels: ClassLabels,
    ) -> Result<Self> {
        let (rows, classes) = (weights.shape()[0], labels.count());
        let is_lone = (rows, classes) == (1, 2);
        ensure!(is_lone || rows == classes, "it has {rows} scores, but {classes} labels");
        Ok(Self {
            affine: LinearScores::new(spec, weights, intercepts)?,
            labels,
            choice: if is_lone {
                ClassChoice::Above { column: 0, threshold: 0.0 }
            } else {
                ClassChoice::Highest
            },
            is_lone,
            transform: PostTransform::named(spec)?,
        })
    }
}

impl Composite for LinearClassifier {
    fn compose(&self, steps: &Steps) -> Result<()> {
        let scores = self.affine.scores(steps)?;
        self.labels.output(steps, &scores, self.choice)?;
        match (steps.wants(1), self.is_lone) {
            (false, _) => Ok(()),
            (_, true) => {
                steps.output(1, self.transform.apply_to_single(scores, SingleScore::Probability)?)
            }
            (_, false) => steps.output(1, self.transform.apply(scores)?),
        }
    }

    fn prepare(&mut self, ctx: &Context, constants: &mut Constants) -> Result<()> {
        self.affine.prepare(ctx, constants)
    }
}

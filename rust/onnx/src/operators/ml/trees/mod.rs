//! `TreeEnsembleClassifier`, `TreeEnsembleRegressor` and `TreeEnsemble`.

mod draft;
mod forest;
mod reading;
mod walk;

use tensorscope_base::{DType, Result, ensure, error};
use tensorscope_core::Tensor;
use tensorscope_ops::movement;

use self::draft::{ForestDraft, fits_float32};
use self::forest::VoteRule;
use self::reading::LeafWeights;
use self::walk::Walk;
use super::attributes::NumberList;
use super::labels::{ClassChoice, ClassLabels};
use super::samples;
use super::transform::{PostTransform, SingleScore};
use crate::framework::{Composite, Operator, Spec, Steps, Term, composed};

#[derive(Clone, Copy, PartialEq)]
enum Aggregate {
    Average,
    Total(VoteRule),
}

const SUM: Aggregate = Aggregate::Total(VoteRule::Sum);
const MIN: Aggregate = Aggregate::Total(VoteRule::Min);
const MAX: Aggregate = Aggregate::Total(VoteRule::Max);

/// The scores before any transform.
struct Ensemble {
    walk: Walk,
    averages: bool,
    /// What is added for each target.
    base: Option<Tensor>,
}

impl Ensemble {
    fn new(spec: &Spec, draft: ForestDraft, aggregate: Aggregate, base: &[f64]) -> Result<Self> {
        let (bases, targets) = (base.len(), draft.targets());
        ensure!(bases == 0 || bases == targets, "it has {bases} base_values for {targets} scores");
        let tally = if let Aggregate::Total(tally) = aggregate { tally } else { VoteRule::Sum };
        let dtype =
            if base.iter().all(|&it| fits_float32(it)) { DType::Float32 } else { DType::Float64 };
        let base = movement::astype(&spec.ctx(), &spec.ctx().tensor(base, &[bases])?, dtype)?;
        let base = (bases > 0).then_some(base);
        Ok(Self { walk: draft.finish(tally)?, averages: aggregate == Aggregate::Average, base })
    }

    fn scores<'s, 'a>(&self, steps: &'s Steps<'a>) -> Result<Term<'s, 'a>> {
        let x = samples(steps)?;
        let dtype = self.walk.working_dtype(x.dtype());
        let mut scores = x.cast(dtype)?.then(&self.walk)?;
        if self.averages {
            scores = scores.over(self.walk.tree_count() as f64)?;
        }
        match &self.base {
            Some(base) => scores.plus(steps.constant(base)?.cast(dtype)?),
            None => Ok(scores),
        }
    }

    /// Scores with plain zeros for the targets that had no vote.
    fn settled<'s, 'a>(&self, scores: Term<'s, 'a>) -> Result<Term<'s, 'a>> {
        if self.base.is_some() { Ok(scores) } else { scores.plus(0.0) }
    }
}

struct TreeRegressor {
    ensemble: Ensemble,
    transform: PostTransform,
    /// That of the output, unless it is that of the input.
    dtype: Option<DType>,
}

pub fn regressor(spec: &mut Spec) -> Result<Box<dyn Operator>> {
    let targets = spec.positive("n_targets", None)?;
    let aggregates = [("SUM", SUM), ("AVERAGE", Aggregate::Average), ("MIN", MIN), ("MAX", MAX)];
    let aggregate = spec.choice("aggregate_function", &aggregates)?;
    let base = NumberList::<f64>::read(spec, "base_values")?;
    let draft = reading::by_ids(spec, &LeafWeights::read(spec, "target")?, targets)?;
    let ensemble = Ensemble::new(spec, draft, aggregate, &base)?;
    composed(TreeRegressor {
        ensemble,
        transform: PostTransform::named(spec)?,
        dtype: Some(DType::Float32),
    })
}

pub fn ensemble(spec: &mut Spec) -> Result<Box<dyn Operator>> {
    let number = spec.int("aggregate_function")?.unwrap_or(1);
    let aggregate = [Aggregate::Average, SUM, MIN, MAX].get(number as usize).copied();
    let aggregate = aggregate.ok_or_else(|| error!("there is no aggregate_function {number}"))?;
    let draft = reading::by_places(spec, spec.positive("n_targets", None)?)?;
    let ensemble = Ensemble::new(spec, draft, aggregate, &[])?;
    composed(TreeRegressor { ensemble, transform: PostTransform::numbered(spec)?, dtype: None })
}

impl Composite for TreeRegressor {
    fn compose(&self, steps: &Steps) -> Result<()> {
        let dtype = self.dtype.map_or_else(|| steps.input(0).map(|it| it.dtype()), Ok)?;
        ensure!(dtype.is_float(), "it needs floats, not {dtype}");
        let scores = self.ensemble.settled(self.ensemble.scores(steps)?)?;
        steps.output(0, self.transform.apply(scores)?.cast(dtype)?)
    }
}

struct TreeClassifier {
    ensemble: Ensemble,
    labels: ClassLabels,
    choice: ClassChoice,
    /// What the score means, if there is only one for two classes.
    single: Option<SingleScore>,
    transform: PostTransform,
}

/// For two classes, exporters give weights to class 0 alone, which are those of class 1. They are
/// probabilities if none is negative, and else margins.
pub fn classifier(spec: &mut Spec) -> Result<Box<dyn Operator>> {
    let (labels, weights) = (ClassLabels::read(spec)?, LeafWeights::read(spec, "class")?);
    let (classes, stated) = (labels.count(), NumberList::<f64>::read(spec, "base_values")?);
    let has_all_votes = |class: &usize| weights.targets.iter().all(|&it| it == *class as i64);
    let voted = (0..2).find(has_all_votes).filter(|_| classes == 2);
    let (meaning, threshold) = match weights.values.iter().any(|&it| it < 0.0) {
        true => (SingleScore::Margin, 0.0),
        false => (SingleScore::Probability, 0.5),
    };
    let choice =
        voted.map_or(ClassChoice::HighestVoted, |column| ClassChoice::Above { column, threshold });
    let single = (voted == Some(0) && stated.len() < 2).then_some(meaning);
    let columns = if single.is_some() { 1 } else { classes };
    let base: &[f64] =
        if let ([first], 2) = (&*stated, columns) { &[*first, 0.0] } else { &stated };
    let ensemble = Ensemble::new(spec, reading::by_ids(spec, &weights, columns)?, SUM, base)?;
    composed(TreeClassifier {
        ensemble,
        labels,
        choice,
        single,
        transform: PostTransform::named(spec)?,
    })
}

impl Composite for TreeClassifier {
    fn compose(&self, steps: &Steps) -> Result<()> {
        let scores = self.ensemble.scores(steps)?;
        self.labels.output(steps, &scores, self.choice)?;
        if !steps.wants(1) {
            return Ok(());
        }
        let scores = self.ensemble.settled(scores)?;
        let scores = match self.single {
            Some(single) => self.transform.apply_to_single(scores, single)?,
            None => self.transform.apply(scores)?,
        };
        steps.output(1, scores.cast(DType::Float32)?)
    }
}

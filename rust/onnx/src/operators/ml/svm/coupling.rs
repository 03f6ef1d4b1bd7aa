//! The probabilities of classes from the margins of their contests.
//!
//! Platt's sigmoid gives each contest's odds, and the second method of Wu, Lin and Weng (2004)
//! couples them. It stops early, where LIBSVM does, since that decides the third digit.

use tensorscope_base::{DType, Progress, Result};
use tensorscope_core::Context;

use super::{pair_count, pairs};
use crate::elements::elements;
use crate::framework::{Inputs, NodeCall, NodePlan, Operator, Spec};
use crate::operators::ml::attributes::NumberList;

const MOST_SWEEPS: usize = 100;
const LEAST_CHANCE: f64 = 1e-7;
/// How far the gradient may be from level, times the number of classes.
const TOLERANCE: f64 = 0.005;

pub struct Coupling {
    classes: usize,
    slopes: NumberList<f64>,
    offsets: NumberList<f64>,
}

impl Coupling {
    /// Gives nothing for a model that was trained without probabilities.
    pub fn read(spec: &Spec, classes: usize) -> Result<Option<Self>> {
        if NumberList::<f64>::read(spec, "prob_a")?.is_empty() {
            return Ok(None);
        }
        let list = |name| NumberList::exactly(spec, name, pair_count(classes));
        Ok(Some(Self { classes, slopes: list("prob_a")?, offsets: list("prob_b")? }))
    }

    /// The matrix of the quadratic form, then the probabilities, then the gradient.
    fn scratch_len(&self) -> usize {
        self.classes * (self.classes + 2)
    }

    /// The form that measures how much some probabilities disagree with the contests' odds.
    fn fill_form(&self, margins: &[f32], form: &mut [f64]) {
        let at = |row: usize, column: usize| row * self.classes + column;
        form.fill(0.0);
        for (contest, [first, second]) in pairs(self.classes).enumerate() {
            let exponent =
                f64::from(margins[contest]) * self.slopes[contest] + self.offsets[contest];
            let win = (1.0 / (1.0 + libm::exp(exponent))).clamp(LEAST_CHANCE, 1.0 - LEAST_CHANCE);
            let loss = 1.0 - win;
            form[at(first, first)] += loss * loss;
            form[at(second, second)] += win * win;
            form[at(first, second)] = -win * loss;
            form[at(second, first)] = -win * loss;
        }
    }
}

/// Lowers a quadratic form one coordinate at a time, over the vectors whose sum is 1.
fn minimise(
    form: &[f64],
    chances: &mut [f64],
    gradient: &mut [f64],
    progress: &Progress,
) -> Result<()> {
    let classes = chances.len();
    let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
    chances.fill(1.0 / classes as f64);
    for _ in 0..MOST_SWEEPS {
        progress.advance(8 * form.len())?;
        gradient.iter_mut().zip(form.chunks(classes)).for_each(|(it, row)| *it = dot(row, chances));
        let level = dot(chances, gradient);
        if gradient.iter().all(|it| (it - level).abs() < TOLERANCE / classes as f64) {
            break;
        }
        for (class, row) in form.chunks(classes).enumerate() {
            let step = (dot(chances, gradient) - gradient[class]) / row[class];
            chances[class] += step;
            chances.iter_mut().for_each(|it| *it /= 1.0 + step);
            gradient
                .iter_mut()
                .zip(row)
                .for_each(|(it, term)| *it = (*it + step * term) / (1.0 + step));
        }
    }
    Ok(())
}

impl Operator for Coupling {
    fn run(&self, ctx: &Context, call: &mut NodeCall) -> Result<()> {
        let (margins, classes, progress) = (call.input(0)?, self.classes, ctx.progress());
        let mut result = ctx.uninit(DType::Float32, &[margins.shape()[0], classes])?;
        let mut scratch = ctx.scratch::<f64>(self.scratch_len())?;
        let (form, vectors) = scratch.split_at_mut(classes * classes);
        let (chances, gradient) = vectors.split_at_mut(classes);
        let rows = elements(margins).chunks(self.slopes.len());
        for (margins, row) in rows.zip(result.fresh::<f32>().chunks_mut(classes)) {
            self.fill_form(margins, form);
            minimise(form, chances, gradient, &progress)?;
            row.iter_mut().zip(&*chances).for_each(|(it, &chance)| *it = chance as f32);
        }
        call.output(result)
    }

    fn plan(&self, _: &Context, plan: &mut NodePlan) -> Result<()> {
        plan.scratch(self.scratch_len() * size_of::<f64>());
        plan.terms(MOST_SWEEPS * self.classes);
        plan.output(DType::Float32, &[plan.shape(0)?[0], self.classes])
    }
}

//! The contests between each two classes of a support vector machine.

use tensorscope_base::{DType, Result, ensure, error};
use tensorscope_core::{Context, List};

use super::{pair_count, pairs};
use crate::elements::elements;
use crate::framework::{Inputs, NodeCall, NodePlan, Operator, Spec};
use crate::operators::ml::attributes::NumberList;

/// From the kernel's values, the margin of each contest's first class, and each class's wins.
pub struct Contests {
    /// Where the support vectors of each class start, and then where the last end.
    starts: List<usize>,
    /// A column for each support vector, with a row for each class but its own.
    coefficients: NumberList<f32>,
    rho: NumberList<f32>,
}

impl Contests {
    /// Gives nothing for a model that has no support vectors.
    pub fn read(spec: &Spec, classes: usize) -> Result<Option<Self>> {
        let counts = NumberList::<i64>::read(spec, "vectors_per_class")?;
        if counts.iter().all(|&count| count == 0) {
            return Ok(None);
        }
        let fits = classes > 1 && counts.len() == classes;
        ensure!(fits, "it has support vectors for {} classes, and {classes} labels", counts.len());
        let (mut starts, mut total) = (List::with_capacity(&spec.ctx(), classes + 1)?, 0usize);
        for &count in counts.iter().chain(&[0]) {
            starts.push(total)?;
            let sum = usize::try_from(count).ok().and_then(|it| it.checked_add(total));
            total = sum.ok_or_else(|| error!("a class cannot have {count} support vectors"))?;
        }
        let coefficients =
            NumberList::exactly(spec, "coefficients", total.saturating_mul(classes - 1))?;
        Ok(Some(Self {
            starts,
            coefficients,
            rho: NumberList::exactly(spec, "rho", pair_count(classes))?,
        }))
    }

    pub fn vector_count(&self) -> usize {
        self.starts[self.classes()]
    }

    fn classes(&self) -> usize {
        self.starts.len() - 1
    }

    /// What the support vectors of one class add to the margin of its contest with another.
    fn support(&self, kernels: &[f32], class: usize, rival: usize) -> f64 {
        let own = self.starts[class]..self.starts[class + 1];
        let row = &self.coefficients[(rival - usize::from(rival > class)) * kernels.len()..];
        row[own.clone()].iter().zip(&kernels[own]).map(|(a, b)| f64::from(a * b)).sum()
    }
}

impl Operator for Contests {
    fn run(&self, ctx: &Context, call: &mut NodeCall) -> Result<()> {
        let (kernels, classes, progress) = (call.input(0)?, self.classes(), ctx.progress());
        let mut margins = ctx.uninit(DType::Float32, &[kernels.shape()[0], self.rho.len()])?;
        let mut wins = ctx.uninit(DType::Float32, &[kernels.shape()[0], classes])?;
        let rows = margins
            .fresh::<f32>()
            .chunks_mut(self.rho.len())
            .zip(wins.fresh::<f32>().chunks_mut(classes));
        for ((margins, wins), kernels) in rows.zip(elements(kernels).chunks(self.vector_count())) {
            progress.advance(self.coefficients.len() + self.rho.len())?;
            wins.fill(0.0);
            for (([first, second], margin), &rho) in pairs(classes).zip(margins).zip(&*self.rho) {
                let sum = self.support(kernels, first, second)
                    + self.support(kernels, second, first)
                    + f64::from(rho);
                *margin = sum as f32;
                wins[if sum > 0.0 { first } else { second }] += 1.0;
            }
        }
        call.output(margins)?;
        call.output(wins)
    }

    fn plan(&self, _: &Context, plan: &mut NodePlan) -> Result<()> {
        let rows = plan.shape(0)?[0];
        plan.terms(self.vector_count());
        plan.output(DType::Float32, &[rows, self.rho.len()])?;
        plan.output(DType::Float32, &[rows, self.classes()])
    }
}

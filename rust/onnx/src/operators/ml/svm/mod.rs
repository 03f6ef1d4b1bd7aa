//! `SVMClassifier` and `SVMRegressor`, which hold the models of LIBSVM.

mod contests;
mod coupling;

use tensorscope_base::{DType, Result};
use tensorscope_core::{Context, Tensor};
use tensorscope_ops::elementwise::{BinaryOp, UnaryOp};
use tensorscope_ops::{movement, views};

use self::contests::Contests;
use self::coupling::Coupling;
use super::attributes::{self, NumberList};
use super::distances::SquaredDistances;
use super::labels::{ClassChoice, ClassLabels};
use super::linear::{self, LinearScores};
use super::samples;
use super::transform::{PostTransform, SingleScore};
use crate::framework::{Composite, Constants, Operator, Spec, Steps, Term, composed};

/// How alike each sample and each support vector are.
#[expect(clippy::large_enum_variant, reason = "a box would be an allocation to charge")]
enum SvmKernel {
    /// A function of their product.
    Product { vectors: LinearScores, curve: Curve },
    /// A Gaussian of their distance. Each vector is a column.
    Radial { vectors: Tensor, gamma: f64 },
}

#[derive(Clone, Copy)]
enum Curve {
    Line,
    Polynomial { gamma: f64, offset: f64, degree: f64 },
    Sigmoid { gamma: f64, offset: f64 },
}

impl SvmKernel {
    fn read(spec: &mut Spec, vector_count: usize) -> Result<Self> {
        let vectors = attributes::matrix(spec, "support_vectors", vector_count)?;
        let parameters = NumberList::<f64>::read(spec, "kernel_params")?;
        let [gamma, offset, degree] =
            [0, 1, 2].map(|at| parameters.get(at).copied().unwrap_or(0.0));
        let curves = [
            ("LINEAR", Some(Curve::Line)),
            ("POLY", Some(Curve::Polynomial { gamma, offset, degree })),
            ("SIGMOID", Some(Curve::Sigmoid { gamma, offset })),
            ("RBF", None),
        ];
        Ok(match spec.choice("kernel_type", &curves)? {
            Some(curve) => {
                Self::Product { vectors: LinearScores::new(spec, vectors, None)?, curve }
            }
            None => {
                let vectors = movement::copy(&spec.ctx(), &views::transpose(&vectors)?)?;
                Self::Radial { vectors, gamma }
            }
        })
    }

    /// A `float32` matrix with a row for each sample and a column for each vector.
    fn apply<'s, 'a>(&self, steps: &'s Steps<'a>) -> Result<Term<'s, 'a>> {
        let (products, curve) = match self {
            Self::Product { vectors, curve } => (vectors.scores(steps)?, *curve),
            Self::Radial { vectors, gamma } => {
                let points = [samples(steps)?.cast(DType::Float32)?, steps.constant(vectors)?];
                return steps.apply(&SquaredDistances, points)?.times(-gamma)?.unary(UnaryOp::Exp);
            }
        };
        match curve {
            Curve::Line => Ok(products),
            Curve::Polynomial { gamma, offset, degree } => {
                products.times(gamma)?.plus(offset)?.binary(BinaryOp::Pow, degree)
            }
            Curve::Sigmoid { gamma, offset } => {
                products.times(gamma)?.plus(offset)?.unary(UnaryOp::Tanh)
            }
        }
    }

    fn prepare(&mut self, ctx: &Context, constants: &mut Constants) -> Result<()> {
        match self {
            Self::Product { vectors, .. } => vectors.prepare(ctx, constants),
            Self::Radial { .. } => Ok(()),
        }
    }
}

/// ONNX Runtime applies no `post_transform` to its result.
struct SvmRegressor {
    kernel: SvmKernel,
    /// A column with an item for each support vector, if there are any.
    coefficients: Option<Tensor>,
    rho: f64,
    /// Whether only the sign is given, which tells outliers from the rest.
    is_one_class: bool,
}

pub fn regressor(spec: &mut Spec) -> Result<Box<dyn Operator>> {
    let (kernel, coefficients) = match spec.int("n_supports")?.unwrap_or(0) {
        ..=0 => {
            let vectors =
                LinearScores::new(spec, attributes::matrix(spec, "coefficients", 1)?, None)?;
            (SvmKernel::Product { vectors, curve: Curve::Line }, None)
        }
        count => {
            let coefficients = NumberList::<f32>::exactly(spec, "coefficients", count as usize)?;
            let column = views::expand_dims(coefficients.tensor(), &[1])?;
            (SvmKernel::read(spec, count as usize)?, Some(column))
        }
    };
    let rho = NumberList::<f64>::required(spec, "rho")?[0];
    composed(SvmRegressor {
        kernel,
        coefficients,
        rho,
        is_one_class: spec.flag("one_class", false)?,
    })
}

impl Composite for SvmRegressor {
    fn compose(&self, steps: &Steps) -> Result<()> {
        let mut y = self.kernel.apply(steps)?;
        if let Some(coefficients) = &self.coefficients {
            y = y.matmul(steps.constant(coefficients)?)?;
        }
        y = y.plus(self.rho)?;
        if self.is_one_class {
            y = y.binary(BinaryOp::Greater, 0.0)?.cast(DType::Float32)?.times(2.0)?.minus(1.0)?;
        }
        steps.output(0, y)
    }

    fn prepare(&mut self, ctx: &Context, constants: &mut Constants) -> Result<()> {
        self.kernel.prepare(ctx, constants)
    }
}

/// The label is the class that wins the most contests, even if another is more probable.
struct SvmClassifier {
    kernel: SvmKernel,
    contests: Contests,
    /// Without it, the scores are the margins of the contests.
    coupling: Option<Coupling>,
    labels: ClassLabels,
    transform: PostTransform,
}

pub fn classifier(spec: &mut Spec) -> Result<Box<dyn Operator>> {
    let labels = ClassLabels::read(spec)?;
    let Some(contests) = Contests::read(spec, labels.count())? else {
        let weights = attributes::matrix(spec, "coefficients", labels.count())?;
        let rho = spec.ctx().tensor(&NumberList::<f32>::required(spec, "rho")?[..1], &[1])?;
        return composed(linear::LinearClassifier::new(spec, weights, Some(rho), labels)?);
    };
    composed(SvmClassifier {
        kernel: SvmKernel::read(spec, contests.vector_count())?,
        coupling: Coupling::read(spec, labels.count())?,
        contests,
        labels,
        transform: PostTransform::named(spec)?,
    })
}

impl Composite for SvmClassifier {
    fn compose(&self, steps: &Steps) -> Result<()> {
        let outcome = steps.apply_for([true; 2], &self.contests, [self.kernel.apply(steps)?])?;
        let [margins, wins] = outcome.map(|it| it.expect("it is wanted"));
        self.labels.output(steps, &wins, ClassChoice::Highest)?;
        if !steps.wants(1) {
            return Ok(());
        }
        let single = if self.transform == PostTransform::None {
            SingleScore::Margin
        } else {
            SingleScore::Probability
        };
        let scores = match &self.coupling {
            Some(coupling) => self.transform.apply(margins.then(coupling)?)?,
            None if self.labels.count() == 2 => self.transform.apply_to_single(margins, single)?,
            None => self.transform.apply(margins)?,
        };
        steps.output(1, scores)
    }

    fn prepare(&mut self, ctx: &Context, constants: &mut Constants) -> Result<()> {
        self.kernel.prepare(ctx, constants)
    }
}

/// Each two classes, in the order of their contests.
fn pairs(classes: usize) -> impl Iterator<Item = [usize; 2]> {
    (0..classes).flat_map(move |first| (first + 1..classes).map(move |second| [first, second]))
}

fn pair_count(classes: usize) -> usize {
    classes.saturating_mul(classes - 1) / 2
}

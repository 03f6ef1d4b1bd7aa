//! Operators that draw random numbers. [`NodeCall::seed`] decides which.

use tensorscope_base::{DType, Result, bail, ensure};
use tensorscope_core::{Context, Dims, shape};
use tensorscope_ops::elementwise::BinaryOp;
use tensorscope_ops::random::{self, RandomStream};

use crate::elements::elements;
use crate::framework::{
    Composite, Definition, Inputs, NodeCall, NodePlan, Operator, Spec, Steps, built, composed,
};

pub(super) const DEFINITIONS: &[Definition] = &[
    Definition::new("RandomNormal", 1, 0..=0, |spec| draw(spec, Distribution::normal(spec)?)),
    Definition::new("RandomUniform", 1, 0..=0, |spec| draw(spec, Distribution::uniform(spec)?)),
    Definition::new("RandomNormalLike", 1, 1..=1, |spec| draw(spec, Distribution::normal(spec)?))
        .takes_anything(),
    Definition::new("RandomUniformLike", 1, 1..=1, |spec| draw(spec, Distribution::uniform(spec)?))
        .takes_anything(),
    Definition::new("Bernoulli", 15, 1..=1, |spec| {
        composed(Bernoulli { dtype: spec.dtype("dtype")?, seed: spec.float("seed")? })
    }),
    Definition::new("Multinomial", 7, 1..=1, multinomial),
];

#[derive(Clone, Copy)]
enum Distribution {
    Normal { mean: f64, deviation: f64 },
    Uniform { low: f64, high: f64 },
}

impl Distribution {
    fn normal(spec: &Spec) -> Result<Self> {
        let (mean, scale) =
            (spec.float("mean")?.unwrap_or(0.0), spec.float("scale")?.unwrap_or(1.0));
        Ok(Self::Normal { mean: mean.into(), deviation: scale.abs().into() })
    }

    /// ONNX Runtime takes the bounds in either order.
    fn uniform(spec: &Spec) -> Result<Self> {
        let (low, high) = (spec.float("low")?.unwrap_or(0.0), spec.float("high")?.unwrap_or(1.0));
        let (low, high) = if low > high { (high, low) } else { (low, high) };
        Ok(Self::Uniform { low: low.into(), high: high.into() })
    }
}

/// Random floats. A dtype or a shape that is not stated is that of input 0.
struct Draw {
    distribution: Distribution,
    dtype: Option<DType>,
    shape: Option<Dims>,
    seed: Option<f32>,
}

fn draw(spec: &mut Spec, distribution: Distribution) -> Result<Box<dyn Operator>> {
    let (mut dtype, mut shape) = (spec.dtype("dtype")?, None);
    if !spec.has_input(0) {
        let lengths = spec.ints("shape")?.ok_or_else(|| spec.lacks("shape"))?;
        (dtype, shape) = (dtype.or(Some(DType::Float32)), Some(shape::from_signed(&lengths)?));
    }
    built(Draw { distribution, dtype, shape, seed: spec.float("seed")? })
}

impl Draw {
    /// From 0 up to but not including 1.
    fn fractions(dtype: DType, shape: Dims, seed: Option<f32>) -> Self {
        let distribution = Distribution::Uniform { low: 0.0, high: 1.0 };
        Self { distribution, dtype: Some(dtype), shape: Some(shape), seed }
    }

    fn output(&self, inputs: &dyn Inputs) -> Result<(DType, Dims)> {
        let dtype = self.dtype.map_or_else(|| inputs.dtype(0), Ok)?;
        ensure!(dtype.is_float(), "it draws floats, not {dtype}");
        Ok((dtype, self.shape.clone().map_or_else(|| inputs.shape(0).map(Dims::from_slice), Ok)?))
    }
}

impl Operator for Draw {
    fn run(&self, ctx: &Context, call: &mut NodeCall) -> Result<()> {
        let (dtype, shape) = self.output(call)?;
        let stream = RandomStream { seed: call.seed(self.seed), draw: 0 };
        call.output(match self.distribution {
            Distribution::Normal { mean, deviation } => {
                random::normal(ctx, stream, [mean, deviation], dtype, &shape)?
            }
            Distribution::Uniform { low, high } => {
                random::uniform(ctx, stream, [low, high], dtype, &shape)?
            }
        })
    }

    fn plan(&self, _: &Context, plan: &mut NodePlan) -> Result<()> {
        let (dtype, shape) = self.output(plan)?;
        plan.require_run();
        plan.output(dtype, &shape)
    }

    fn takes_view(&self, _: usize) -> bool {
        true
    }
}

/// 1 with the probabilities in input 0, and else 0.
struct Bernoulli {
    dtype: Option<DType>,
    seed: Option<f32>,
}

impl Composite for Bernoulli {
    fn compose(&self, steps: &Steps) -> Result<()> {
        let chances = steps.take(0)?;
        let dtype = chances.dtype();
        ensure!(dtype.is_float(), "its probabilities must be floats, not {dtype}");
        // Draws of half floats would be too coarse for a small probability.
        let chances = chances.cast(dtype.widened())?;
        let draws =
            chances.clone().then(&Draw::fractions(chances.dtype(), chances.shape(), self.seed))?;
        steps.output(0, draws.binary(BinaryOp::Less, chances)?.cast(self.dtype.unwrap_or(dtype))?)
    }
}

/// Classes, drawn with replacement for each row of unnormalised logarithms of probabilities.
struct Multinomial {
    dtype: DType,
    samples: usize,
    seed: Option<f32>,
}

fn multinomial(spec: &mut Spec) -> Result<Box<dyn Operator>> {
    let dtype = spec.dtype("dtype")?.unwrap_or(DType::Int32);
    ensure!(matches!(dtype, DType::Int32 | DType::Int64), "it gives int32 or int64, not {dtype}");
    let samples = spec.int("sample_size")?.unwrap_or(1);
    ensure!(samples > 0, "its sample_size must be positive, not {samples}");
    composed(Multinomial { dtype, samples: samples as usize, seed: spec.float("seed")? })
}

impl Composite for Multinomial {
    fn compose(&self, steps: &Steps) -> Result<()> {
        let logits = steps.take(0)?;
        let (dtype, shape) = (logits.dtype(), logits.shape());
        let (&[rows, 1..=usize::MAX], true) = (&*shape, dtype.is_float()) else {
            bail!("it needs floats [batch, classes] with a class or more, not {dtype}{shape:?}")
        };
        let draw =
            Draw::fractions(DType::Float64, Dims::from_slice(&[rows, self.samples]), self.seed);
        let draws = logits.clone().then(&draw)?;
        let classes = steps.apply(&ClassAt, [logits.cast(DType::Float64)?, draws])?;
        steps.output(0, classes.cast(self.dtype)?)
    }
}

/// For each row of logits in input 0, the classes at the quantiles in that row of input 1. Both are
/// `float64`. As in ONNX Runtime, a logit that is not finite has no weight.
struct ClassAt;

impl Operator for ClassAt {
    fn run(&self, ctx: &Context, call: &mut NodeCall) -> Result<()> {
        let (logits, quantiles) = (call.input(0)?, call.input(1)?);
        let (classes, samples) = (logits.shape()[1], quantiles.shape()[1]);
        let mut chosen = ctx.uninit(DType::Int64, quantiles.shape())?;
        let (mut totals, progress) = (ctx.scratch::<f64>(classes)?, ctx.progress());
        let [logits, quantiles] = [logits, quantiles].map(elements::<f64>);
        let rows = logits.chunks(classes).zip(quantiles.chunks(samples));
        for ((logits, quantiles), chosen) in rows.zip(chosen.fresh::<i64>().chunks_mut(samples)) {
            let top = logits.iter().filter(|it| it.is_finite()).fold(f64::MIN, |a, &b| a.max(b));
            let mut total = 0.0;
            for (running, logit) in totals.iter_mut().zip(logits) {
                progress.advance(8)?;
                total += if logit.is_finite() { libm::exp(logit - top) } else { 0.0 };
                *running = total;
            }
            for (class, quantile) in chosen.iter_mut().zip(quantiles) {
                progress.advance(16)?;
                *class = totals[..classes - 1].partition_point(|&it| it <= quantile * total) as i64;
            }
        }
        call.output(chosen)
    }

    fn plan(&self, _: &Context, plan: &mut NodePlan) -> Result<()> {
        plan.scratch(plan.shape(0)?[1].saturating_mul(size_of::<f64>()));
        plan.output(DType::Int64, &Dims::from_slice(plan.shape(1)?))
    }
}

//! RMS normalisation, and the norms with a skip connection or a gate.

use tensorscope_base::{Result, ensure};
use tensorscope_ops::nn::Activation;

use super::{lengths, shaped, widened};
use crate::framework::{Composite, Operator, Spec, Steps, composed};
use crate::operators::dense::LayerNorm;

/// The result has the dtype of the scale. Output 1 is the reciprocal root mean square.
struct RmsNorm(LayerNorm);

pub(super) fn rms(spec: &mut Spec) -> Result<Box<dyn Operator>> {
    let axis = spec.int("axis")?.unwrap_or(-1);
    composed(RmsNorm(LayerNorm::new(axis, false, spec.float_or("epsilon", 1e-5)?)))
}

impl Composite for RmsNorm {
    fn compose(&self, steps: &Steps) -> Result<()> {
        let (mut x, mut scale) = (steps.take(0)?, steps.input(1)?);
        let dtype = scale.dtype();
        if x.dtype() != dtype {
            x = widened(x)?;
            scale = widened(scale)?.cast(x.dtype())?;
        }
        let [y, _, factor] = steps.apply_for([true, false, steps.wants(1)], &self.0, [x, scale])?;
        steps.output(0, y.expect("it is wanted").cast(dtype)?)?;
        factor.map_or(Ok(()), |it| steps.output(1, it))
    }
}

/// Normalises the sum of an input, a skip connection and a bias. The outputs after the first are
/// the mean, the reciprocal deviation and that sum.
struct SkipNorm(LayerNorm);

impl SkipNorm {
    const SKIP: usize = 1;
    const GAMMA: usize = 2;
    const BETA: usize = 3;
    const BIAS: usize = 4;
    const SUM: usize = 3;
}

pub(super) fn skip_centred(spec: &mut Spec) -> Result<Box<dyn Operator>> {
    composed(SkipNorm(LayerNorm::new(-1, true, spec.float_or("epsilon", 1e-12)?)))
}

pub(super) fn skip_rms(spec: &mut Spec) -> Result<Box<dyn Operator>> {
    spec.rearrange_inputs(&[Some(0), Some(1), Some(2), None, Some(3)])?;
    composed(SkipNorm(LayerNorm::new(-1, false, spec.float_or("epsilon", 1e-12)?)))
}

impl Composite for SkipNorm {
    fn compose(&self, steps: &Steps) -> Result<()> {
        let x = steps.take(0)?;
        let (dtype, shape) = (x.dtype(), x.shape());
        ensure!(!shape.is_empty(), "its input must have an axis");
        let vector = |index, name| {
            let width = &shape[shape.len() - 1..];
            steps.optional(index)?.map(|it| widened(shaped(it, name, width)?)).transpose()
        };
        let skip = steps.take(Self::SKIP)?;
        skip.layout().broadcast_to(&shape)?;
        let mut sum = widened(x)?.plus(widened(skip)?)?;
        if let Some(bias) = vector(Self::BIAS, "bias")? {
            sum = sum.plus(bias)?;
        }
        if steps.wants(Self::SUM) {
            steps.output(Self::SUM, sum.clone().cast(dtype)?)?;
        }
        let inputs = [Some(sum), vector(Self::GAMMA, "gamma")?, vector(Self::BETA, "beta")?];
        let [y, mean, factor] =
            steps.apply_for([true, steps.wants(1), steps.wants(2)], &self.0, inputs)?;
        steps.output(0, y.expect("it is wanted").cast(dtype)?)?;
        mean.map_or(Ok(()), |it| steps.output(1, it))?;
        factor.map_or(Ok(()), |it| steps.output(2, it))
    }
}

/// Normalises each run of input 0 that is as long as the scale in input 1, and gates it by input 2.
struct GatedRmsNorm {
    norm: LayerNorm,
    gate: Activation,
}

pub(super) fn gated_rms(spec: &mut Spec) -> Result<Box<dyn Operator>> {
    let gates =
        [("silu", Activation::Silu), ("swish", Activation::Silu), ("sigmoid", Activation::Sigmoid)];
    let norm = LayerNorm::new(-1, false, spec.float_or("epsilon", 1e-5)?);
    composed(GatedRmsNorm { norm, gate: spec.choice("activation", &gates)? })
}

impl Composite for GatedRmsNorm {
    fn compose(&self, steps: &Steps) -> Result<()> {
        let (x, scale) = (steps.take(0)?, widened(steps.input(1)?)?);
        let (dtype, shape, [len]) = (x.dtype(), x.shape(), lengths(&scale, "scale")?);
        let runs = [x.layout().size() / len.max(1), len];
        let y = steps.apply(&self.norm, [widened(x)?.reshape(&runs)?, scale])?.reshape(&shape)?;
        let gate = widened(shaped(steps.take(2)?, "gate", &shape)?)?.activate(self.gate)?;
        steps.output(0, y.times(gate)?.cast(dtype)?)
    }
}

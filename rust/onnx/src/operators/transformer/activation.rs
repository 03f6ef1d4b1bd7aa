//! `BiasGelu`, `FastGelu` and `QuickGelu`.

use tensorscope_base::Result;
use tensorscope_ops::nn::Activation;

use super::{shaped, widened};
use crate::framework::{Composite, Operator, Spec, Steps, built, composed};
use crate::operators::dense::Activate;

/// An activation of input 0 plus the vector in input 1.
pub struct BiasedActivation(pub Activation);

pub(super) fn biased(spec: &Spec, function: Activation) -> Result<Box<dyn Operator>> {
    if spec.has_input(1) { composed(BiasedActivation(function)) } else { built(Activate(function)) }
}

impl Composite for BiasedActivation {
    fn compose(&self, steps: &Steps) -> Result<()> {
        let x = steps.take(0)?;
        let (dtype, width) = (x.dtype(), x.shape().last().copied().unwrap_or(1));
        let bias = widened(shaped(steps.input(1)?, "bias", &[width])?)?;
        steps.output(0, widened(x)?.plus(bias)?.activate(self.0)?.cast(dtype)?)
    }
}

/// `x * sigmoid(alpha * x)`.
struct QuickGelu {
    alpha: f64,
}

pub(super) fn quick_gelu(spec: &mut Spec) -> Result<Box<dyn Operator>> {
    match spec.float_or("alpha", 1.702)? {
        1.0 => built(Activate(Activation::Silu)),
        alpha => composed(QuickGelu { alpha }),
    }
}

impl Composite for QuickGelu {
    fn compose(&self, steps: &Steps) -> Result<()> {
        let dtype = steps.input(0)?.dtype();
        let x = widened(steps.take(0)?)?;
        let gate = x.clone().times(self.alpha)?.activate(Activation::Sigmoid)?;
        steps.output(0, gate.times(x)?.cast(dtype)?)
    }
}

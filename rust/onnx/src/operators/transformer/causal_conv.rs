//! `CausalConvWithState`: each channel is convolved with its own past, which a state carries on.

use tensorscope_base::{Result, Scalar, ensure};
use tensorscope_core::Context;
use tensorscope_ops::nn::Activation;

use super::{lengths, optional_count, refuse, shaped};
use crate::framework::{Composite, Constants, Operator, Spec, Steps, composed};
use crate::operators::spatial::Conv;

const PAST: usize = 3;

struct CausalConv {
    dilation: usize,
    activation: Option<Activation>,
    /// The convolution and the length of its window, if its weight is a constant.
    prepared: Option<(Conv, usize)>,
}

pub(super) fn build(spec: &mut Spec) -> Result<Box<dyn Operator>> {
    refuse(
        spec,
        &[
            "channels_last",
            "state_window",
            "state_length",
            "input_channels",
            "input_channel_offset",
        ],
    )?;
    let silu = Some(Activation::Silu);
    composed(CausalConv {
        dilation: optional_count(spec, "dilation")?.unwrap_or(1),
        activation: spec
            .choice("activation", &[("none", None), ("silu", silu), ("swish", silu)])?,
        prepared: None,
    })
}

impl CausalConv {
    fn for_weight(&self, shape: &[usize]) -> Result<(Conv, usize)> {
        let suits = matches!(shape, [_, 1, len] if *len > 0);
        ensure!(suits, "its weight must be [channels, 1, window], not {shape:?}");
        let mut conv = Conv::dilated(shape[0] as i64, self.dilation as i64);
        conv.activation = self.activation;
        Ok((conv, shape[2]))
    }
}

impl Composite for CausalConv {
    fn compose(&self, steps: &Steps) -> Result<()> {
        let (conv, window) = match &self.prepared {
            Some(prepared) => prepared,
            None => &self.for_weight(&steps.input(Conv::WEIGHT)?.shape())?,
        };
        let x = steps.take(0)?;
        let [batch, channels, tokens] = lengths(&x, "input")?;
        let state = [batch, channels, (window - 1).saturating_mul(self.dilation)];
        let past = match steps.optional(PAST)? {
            Some(past) => shaped(past, "past_state", &state)?,
            None => steps.full(Scalar::Int(0), x.dtype(), &state)?,
        };
        let all = past.concat(2, x)?;
        steps.output(1, all.clone().narrow(2, tokens, state[2])?)?;
        if tokens == 0 {
            return steps.output(0, all.narrow(2, 0, 0)?);
        }
        let inputs = [Some(all), steps.optional(Conv::WEIGHT)?, steps.optional(Conv::BIAS)?];
        steps.output(0, steps.apply(conv, inputs)?)
    }

    fn prepare(&mut self, ctx: &Context, constants: &mut Constants) -> Result<()> {
        let weight = constants.get(Conv::WEIGHT);
        self.prepared = weight.map(|it| self.for_weight(it.shape())).transpose()?;
        self.prepared.as_mut().map_or(Ok(()), |(conv, _)| conv.prepare(ctx, constants))
    }
}

//! `LinearAttention`: each head keeps a matrix from keys to values, which every token updates.

use std::iter::zip;

use tensorscope_base::{DType, Progress, Result, Scalar, ensure};
use tensorscope_core::{Context, SharedSlice, Tensor};
use tensorscope_ops::elementwise::UnaryOp;
use tensorscope_ops::movement;

use super::{lengths, optional_count, refuse, required_count, shaped};
use crate::elements::elements;
use crate::framework::{Composite, Inputs, NodeCall, NodePlan, Operator, Spec, Steps, composed};

const QUERY: usize = 0;
const KEY: usize = 1;
const VALUE: usize = 2;
const STATE: usize = 3;
const DECAY: usize = 4;
const RATE: usize = 5;

struct LinearAttention {
    query_heads: usize,
    state_heads: usize,
    scale: Option<f32>,
    decays: bool,
    /// Whether a token writes only the error in what its key recalls, at some rate.
    corrects: bool,
}

pub(super) fn build(spec: &mut Spec) -> Result<Box<dyn Operator>> {
    refuse(spec, &["state_window"])?;
    let rules = ["gated_delta", "gated", "delta", "linear"].map(|it| (it, it));
    let rule = spec.choice("update_rule", &rules)?;
    composed(LinearAttention {
        query_heads: required_count(spec, "q_num_heads")?,
        state_heads: optional_count(spec, "v_num_heads")?
            .unwrap_or(required_count(spec, "kv_num_heads")?),
        scale: spec.float("scale")?.filter(|&it| it != 0.0),
        decays: rule.starts_with("gated"),
        corrects: rule.ends_with("delta"),
    })
}

impl Composite for LinearAttention {
    fn compose(&self, steps: &Steps) -> Result<()> {
        let [batch, tokens, query_width] = lengths(&steps.input(QUERY)?, "query")?;
        let width = |index| lengths(&steps.input(index)?, "inputs").map(|[_, _, width]| width);
        let split = |index, name, heads: usize, size| {
            let flat =
                shaped(steps.input(index)?, name, &[batch, tokens, heads.saturating_mul(size)])?;
            flat.cast(DType::Float32)?.reshape(&[batch, tokens, heads, size])
        };
        let (heads, depth) = (self.state_heads, query_width / self.query_heads);
        let (key_heads, size) = (width(KEY)? / depth.max(1), width(VALUE)? / heads);
        let groups = |own: usize| own > 0 && heads.is_multiple_of(own);
        let suits = groups(key_heads)
            && (groups(self.query_heads) || self.query_heads.is_multiple_of(heads));
        ensure!(
            suits,
            "{} query heads and {key_heads} key heads do not suit {heads} states",
            self.query_heads
        );

        let (dtype, shape) = (steps.input(QUERY)?.dtype(), [batch, heads, depth, size]);
        let state = match steps.has(STATE) {
            true => shaped(steps.take(STATE)?, "past_state", &shape)?,
            false => steps.full(Scalar::Int(0), dtype, &shape)?,
        };
        let state_dtype = state.dtype();
        let decay = || {
            let each = if width(DECAY)? == heads { 1 } else { depth };
            split(DECAY, "decay", heads, each)?.unary(UnaryOp::Exp)
        };
        let rate = || split(RATE, "beta", if width(RATE)? == 1 { 1 } else { heads }, 1);
        let inputs = [
            Some(split(QUERY, "query", self.query_heads, depth)?),
            Some(split(KEY, "key", key_heads, depth)?),
            Some(split(VALUE, "value", heads, size)?),
            Some(state.cast(DType::Float32)?),
            self.decays.then(decay).transpose()?,
            self.corrects.then(rate).transpose()?,
        ];
        let recur = Recur { scale: self.scale.unwrap_or((depth as f32).sqrt().recip()) };
        let outputs = steps.apply_for([true, true, steps.wants(2)], &recur, inputs)?;
        for (index, output) in outputs.into_iter().enumerate() {
            let dtype = if index == 0 { dtype } else { state_dtype };
            output.map_or(Ok(()), |it| steps.output(index, it.cast(dtype)?))?;
        }
        Ok(())
    }
}

/// The recurrence, on checked `float32` inputs of `[batch, tokens, heads, size]`. It gives the
/// result, the last state, and the state after each token.
struct Recur {
    scale: f32,
}

/// The lengths of one call.
#[derive(Clone, Copy)]
struct RecurSizes {
    batch: usize,
    tokens: usize,
    heads: usize,
    /// The queries that read each state.
    readers: usize,
    depth: usize,
    size: usize,
}

impl RecurSizes {
    fn of(inputs: &dyn Inputs) -> Result<Self> {
        let (query, state) = (inputs.shape(QUERY)?, inputs.shape(STATE)?);
        let [batch, heads, depth, size] = state.try_into().expect("it was checked");
        Ok(Self { batch, tokens: query[1], heads, readers: query[2].div_ceil(heads), depth, size })
    }

    fn result(self) -> [usize; 3] {
        [self.batch, self.tokens, (self.heads * self.readers).saturating_mul(self.size)]
    }

    fn trajectory(self) -> [usize; 5] {
        [self.batch, self.tokens, self.heads, self.depth, self.size]
    }
}

/// The vector of an input for one token, in the head that stands for `head` of `heads`.
fn vector(input: &Tensor, token: usize, head: usize, heads: usize) -> &[f32] {
    let (own, len) = (input.shape()[2], input.shape()[3]);
    let all = elements(input);
    &all[(token * own + head / (heads / own)) * len..][..len]
}

/// Sets `sum` to the rows of a state, each times its factor.
fn recall(state: &[f32], factors: &[f32], sum: &mut [f32], progress: &Progress) -> Result<()> {
    sum.fill(0.0);
    for (row, &factor) in zip(state.chunks(sum.len()), factors) {
        progress.advance(row.len())?;
        zip(&mut *sum, row).for_each(|(sum, &term)| *sum += factor * term);
    }
    Ok(())
}

impl Operator for Recur {
    fn run(&self, ctx: &Context, call: &mut NodeCall) -> Result<()> {
        let sizes @ RecurSizes { tokens, heads, readers, depth, size, .. } = RecurSizes::of(call)?;
        let mut states =
            call.reuse(STATE).map_or_else(|| movement::copy(ctx, call.input(STATE)?), Ok)?;
        let mut result = ctx.uninit(DType::Float32, &sizes.result())?;
        let trajectory = call.wants(2).then(|| ctx.uninit(DType::Float32, &sizes.trajectory()));
        let mut trajectory = trajectory.transpose()?;
        let results = SharedSlice::new(result.fresh::<f32>());
        let copies = trajectory.as_mut().map(|it| SharedSlice::new(it.fresh::<f32>()));
        let [query, key, value] = [call.input(QUERY)?, call.input(KEY)?, call.input(VALUE)?];
        let (decay, rate) = (call.optional(DECAY)?, call.optional(RATE)?);
        ctx.try_for_each_chunk(states.fresh::<f32>(), depth * size, |start, state| {
            let (number, progress) = (start / state.len(), ctx.progress());
            let (first, head) = (number / heads * tokens, number % heads);
            for token in first..first + tokens {
                let own = |input| vector(input, token, head, heads);
                let part = |len| (token * heads + head) * len..(token * heads + head + 1) * len;
                // SAFETY: a token's part for one head belongs to the task of that head's state.
                let outputs = unsafe { results.slice(part(readers * size)) };
                if let Some(factors) = decay.map(own) {
                    for (row, &factor) in zip(state.chunks_mut(size), factors.iter().cycle()) {
                        row.iter_mut().for_each(|it| *it *= factor);
                    }
                }
                let mut written = own(value);
                if let Some(rate) = rate.map(|it| own(it)[0]) {
                    let errors = &mut outputs[..size];
                    recall(state, own(key), errors, &progress)?;
                    zip(&mut *errors, written).for_each(|(it, &value)| *it = rate * (value - *it));
                    written = errors;
                }
                for (row, &factor) in zip(state.chunks_mut(size), own(key)) {
                    zip(row, written).for_each(|(it, &term)| *it += factor * term);
                }
                for (reader, output) in zip(head * readers.., outputs.chunks_mut(size)) {
                    recall(
                        state,
                        vector(query, token, reader, heads * readers),
                        output,
                        &progress,
                    )?;
                    output.iter_mut().for_each(|it| *it *= self.scale);
                }
                if let Some(copies) = &copies {
                    // SAFETY: the trajectory is cut by token and head as the result is.
                    unsafe { copies.slice(part(state.len())) }.copy_from_slice(state);
                }
            }
            Ok(())
        })?;
        [result, states].into_iter().chain(trajectory).try_for_each(|it| call.output(it))
    }

    fn plan(&self, _: &Context, plan: &mut NodePlan) -> Result<()> {
        let sizes = RecurSizes::of(plan)?;
        plan.terms(sizes.depth.saturating_mul(4));
        plan.output(DType::Float32, &sizes.result())?;
        plan.reuse(STATE)?;
        if plan.wants(2) { plan.output(DType::Float32, &sizes.trajectory()) } else { Ok(()) }
    }
}

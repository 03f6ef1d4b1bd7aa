//! Norms of the elements in a window: `LpPool`, `GlobalLpPool` and `LRN`.

use tensorscope_base::{Result, ensure};
use tensorscope_core::Context;
use tensorscope_ops::elementwise::{BinaryOp, UnaryOp};
use tensorscope_ops::spatial::{Padding, Pooling, Resampling};

use super::{WindowAttributes, plan_resampling};
use crate::framework::{Definition, Inputs, Ints, NodeCall, NodePlan, Operator, Spec, Term};
use crate::operators::reductions::Statistic;
use crate::operators::widening::formula;

pub const DEFINITIONS: &[Definition] = &[
    Definition::new("GlobalLpPool", 2, 1..=1, |spec| {
        let order = spec.positive("p", Some(2))? as f64;
        formula(move |x| {
            let axes: Ints = (2..x.shape().len() as i64).collect();
            power(magnitudes(x, order)?.reduce(Statistic::Sum, &axes)?, 1.0 / order)
        })
    }),
    Definition::new("LpPool", 2, 1..=1, lp_pool),
    Definition::new("LRN", 1, 1..=1, local_response),
];

fn power<'s, 'a>(x: Term<'s, 'a>, exponent: f64) -> Result<Term<'s, 'a>> {
    match exponent {
        0.5 => x.unary(UnaryOp::Sqrt),
        1.0 => Ok(x),
        2.0 => x.unary(UnaryOp::Square),
        _ => x.binary(BinaryOp::Pow, exponent),
    }
}

fn magnitudes<'s, 'a>(x: Term<'s, 'a>, order: f64) -> Result<Term<'s, 'a>> {
    power(if order == 2.0 { x } else { x.unary(UnaryOp::Abs)? }, order)
}

fn lp_pool(spec: &mut Spec) -> Result<Box<dyn Operator>> {
    let window = WindowAttributes { output_shape: Ints::new(), ..WindowAttributes::read(spec)? };
    if window.kernel_shape.is_empty() {
        return Err(spec.lacks("kernel_shape"));
    }
    let taps: f64 = window.kernel_shape.iter().map(|&len| len as f64).product();
    let (means, order) = (PaddedMeans(window), spec.positive("p", Some(2))? as f64);
    formula(move |x| power(magnitudes(x, order)?.then(&means)?.times(taps)?, 1.0 / order))
}

/// Divides each element by a power of the mean square of its neighbours among the channels.
fn local_response(spec: &mut Spec) -> Result<Box<dyn Operator>> {
    let (alpha, beta) = (spec.float_or("alpha", 1e-4)?, spec.float_or("beta", 0.75)?);
    let (bias, size) = (spec.float_or("bias", 1.0)?, spec.positive("size", None)? as i64);
    let means = PaddedMeans(WindowAttributes {
        kernel_shape: Ints::from_slice(&[size, 1]),
        pads: Ints::from_slice(&[(size - 1) / 2, 0, size / 2, 0]),
        ..WindowAttributes::default()
    });
    formula(move |x| {
        let shape = x.shape();
        ensure!(shape.len() >= 2, "its input needs a batch and channels, not shape {shape:?}");
        if shape.contains(&0) {
            return Ok(x);
        }
        let image = [shape[0], 1, shape[1], shape[2..].iter().product()];
        let energy = x.clone().unary(UnaryOp::Square)?.reshape(&image)?.then(&means)?;
        power(energy.times(alpha)?.plus(bias)?, -beta)?.reshape(&shape)?.times(x)
    })
}

/// The mean of each whole window, with zeros wherever it leaves the input.
struct PaddedMeans(WindowAttributes);

impl PaddedMeans {
    fn resampling(&self, inputs: &dyn Inputs) -> Result<Resampling> {
        let (dtype, shape, taps) = (inputs.dtype(0)?, inputs.shape(0)?, &self.0.kernel_shape);
        let rank = taps.len() + 2;
        ensure!(shape.len() == rank, "its input must have {rank} axes, not shape {shape:?}");
        let mut sliding = self.0.sliding(taps.len())?;
        for (sliding, (&len, &taps)) in sliding.iter_mut().zip(shape[2..].iter().zip(taps)) {
            let Padding::Explicit([before, after]) = sliding.padding else { continue };
            // As in ONNX Runtime, an axis that is short by less than a stride still has a window.
            let span = (i128::from(taps) - 1) * i128::from(sliding.dilation) + 1;
            sliding.ceil |= len as i128 + i128::from(before) + i128::from(after) < span;
        }
        let stated = Pooling::new(shape, taps, &sliding)?.average(dtype, true)?;
        // A mean leaves out what overhangs the padding, so the padding grows to hold it.
        for (axis, (sliding, &taps)) in (2..).zip(sliding.iter_mut().zip(taps)) {
            let Padding::Explicit([before, after]) = &mut sliding.padding else { continue };
            let last_start = (stated.shape()[axis] as i64 - 1) * sliding.stride - *before;
            let end = last_start + (taps - 1) * sliding.dilation + 1;
            *after = (end - shape[axis] as i64).max(*after);
        }
        Pooling::new(shape, taps, &sliding)?.average(dtype, true)
    }
}

impl Operator for PaddedMeans {
    fn run(&self, ctx: &Context, call: &mut NodeCall) -> Result<()> {
        call.output(self.resampling(call)?.run(ctx, call.input(0)?)?)
    }

    fn plan(&self, ctx: &Context, plan: &mut NodePlan) -> Result<()> {
        let resampling = self.resampling(plan)?;
        plan_resampling(ctx, plan, &resampling)
    }

    fn takes_view(&self, _: usize) -> bool {
        true
    }
}

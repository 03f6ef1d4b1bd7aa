//! `DFT` and `STFT`, which cut their input into rows for a [`SignalTransform`].

use tensorscope_base::{Result, bail, ensure};
use tensorscope_core::{Dims, Layout, shape};

use super::transform::SignalTransform;
use crate::framework::{Composite, Spec, Steps};

/// An input that is a positive integer, unless it is left out.
fn length(steps: &Steps, index: usize, what: &str) -> Result<Option<usize>> {
    let Some(input) = steps.optional(index)? else { return Ok(None) };
    let len = input.read(|it| it.int(0))?;
    ensure!(len > 0, "the {what} must be positive, not {len}");
    Ok(Some(len as usize))
}

/// The transform of input 0 along an axis, cut or padded to the length in input 1.
pub struct Dft {
    /// Input 2 takes its place from opset 20.
    axis: i64,
    is_inverse: bool,
    is_one_sided: bool,
}

impl Dft {
    pub fn new(spec: &Spec) -> Result<Self> {
        Ok(Self {
            axis: spec.int("axis")?.unwrap_or(if spec.opset() < 20 { 1 } else { -2 }),
            is_inverse: spec.flag("inverse", false)?,
            is_one_sided: spec.flag("onesided", false)?,
        })
    }
}

impl Composite for Dft {
    fn compose(&self, steps: &Steps) -> Result<()> {
        let (x, &Self { is_inverse, is_one_sided, .. }) = (steps.take(0)?, self);
        let axis = steps.optional(2)?.map_or(Ok(self.axis), |it| it.read(|it| it.int(0)))?;
        let shape = x.shape();
        let axis = shape::axis(axis, shape.len())?;
        ensure!(axis + 1 < shape.len(), "the last axis of {shape:?} is for the parts of a number");
        let given = shape[axis];
        let usual = if is_inverse && is_one_sided { 2 * given.saturating_sub(1) } else { given };
        let len = length(steps, 1, "length")?.unwrap_or(usual);
        let transform = SignalTransform { len, is_inverse, is_one_sided };
        let mut order: Dims = (0..shape.len()).collect();
        order.swap(axis, shape.len() - 2);
        let rows = x.narrow(axis, 0, given.min(transform.most_inputs()))?.permute(&order)?;
        steps.output(0, rows.then(&transform)?.permute(&order)?)
    }
}

/// The transform of each frame of a batch of signals. The other inputs are the step between frames,
/// a window and the length of a frame.
pub struct Stft {
    pub is_one_sided: bool,
}

impl Composite for Stft {
    fn compose(&self, steps: &Steps) -> Result<()> {
        let (signal, window) = (steps.take(0)?, steps.optional(2)?);
        let signal = match signal.shape()[..] {
            // PyTorch's exporter leaves out the last axis of a real signal.
            [batch, samples] => signal.reshape(&[batch, samples, 1])?,
            [_, _, _] => signal,
            ref shape => bail!("its signal must have 2 or 3 axes, not shape {shape:?}"),
        };
        let Layout { shape, strides, offset } = signal.layout();
        let step = length(steps, 1, "frame step")?.expect("it cannot be left out");
        let of_window = window.as_ref().map(|it| it.layout().size());
        let len = length(steps, 3, "frame length")?.or(of_window).unwrap_or(shape[1]);
        ensure!(of_window.is_none_or(|it| it == len), "its window must have {len} elements");
        ensure!(len <= shape[1], "a frame of {len} is longer than the signal of {}", shape[1]);

        let count = (shape[1] - len) / step + 1;
        let hop = if count > 1 { step as isize * strides[1] } else { 0 };
        let axes =
            [(shape[0], strides[0]), (count, hop), (len, strides[1]), (shape[2], strides[2])];
        // Frames overlap, so the signal stays in use, which keeps a step from overwriting them.
        let mut frames = signal.clone().view(Layout::from_axes(axes, offset))?;
        if let Some(window) = window {
            frames = frames.times(window.reshape(&[len, 1])?)?;
        }
        let transform = SignalTransform { len, is_inverse: false, is_one_sided: self.is_one_sided };
        steps.output(0, frames.then(&transform)?)
    }
}

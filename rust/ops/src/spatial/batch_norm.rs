//! Batch normalisation with given statistics.

use tensorscope_base::{DType, Element, Result, ensure, with_element};
use tensorscope_core::memory::footprint;
use tensorscope_core::{Context, Tensor};
use tensorscope_kernels::movement::{read_run, write_run};
use tensorscope_kernels::spatial::line::{LineFloat, scale_and_shift};

use super::layouts::{has_channels_last, is_laid_out_as, result_layout};
use crate::movement::assign;

/// Elements that are converted at a time, on the stack.
const BLOCK: usize = 1024;
const TASK_ELEMENTS: usize = 1 << 16;

/// What is known of each channel. Each tensor has the shape `[channels]`.
#[derive(Clone, Copy, Debug)]
pub struct Statistics<'a> {
    /// What is subtracted first.
    pub mean: &'a Tensor,
    /// The square of what is divided by next, once `epsilon` is added.
    pub variance: &'a Tensor,
    /// What is multiplied by then.
    pub weight: Option<&'a Tensor>,
    /// What is added last.
    pub bias: Option<&'a Tensor>,
    /// What keeps the divisor from zero.
    pub epsilon: f64,
}

impl Statistics<'_> {
    /// Refuses statistics that are not for so many channels.
    pub fn check(&self, channels: usize) -> Result<()> {
        let all = [Some(self.mean), Some(self.variance), self.weight, self.bias];
        for (name, tensor) in ["mean", "variance", "weight", "bias"].into_iter().zip(all) {
            let shape = tensor.map_or(std::slice::from_ref(&channels), Tensor::shape);
            ensure!(shape == [channels], "the {name} must have shape [{channels}], not {shape:?}");
        }
        ensure!(self.epsilon >= 0.0, "epsilon must not be negative, not {}", self.epsilon);
        Ok(())
    }

    /// The factor and then the addend that normalise a channel which has been
    /// [checked](Self::check).
    pub fn scale_and_shift(&self, channel: usize) -> [f64; 2] {
        let read = |tensor: &Tensor| {
            let place = tensor.offset().wrapping_add_signed(channel as isize * tensor.strides()[0]);
            with_element!(tensor.dtype(), T => tensor.data::<T>()[place].cast::<f64>())
        };
        let scale = self.weight.map_or(1.0, read) / (read(self.variance) + self.epsilon).sqrt();
        [scale, self.bias.map_or(0.0, read) - read(self.mean) * scale]
    }
}

/// What [`batch_norm`] is charged while it runs, beside its result.
pub fn batch_norm_scratch_bytes(dtype: DType, channels: usize) -> u64 {
    footprint(channels.saturating_mul(2 * dtype.widened().size())) as u64
}

/// Normalises each channel of `[batch, channels, ...]`.
pub fn batch_norm(ctx: &Context, x: &Tensor, statistics: Statistics) -> Result<Tensor> {
    ensure!(x.dtype().is_float(), "the dtype must be a float, not {}", x.dtype());
    ensure!(
        x.rank() >= 2,
        "the input must have a batch axis and a channel axis, not shape {:?}",
        x.shape()
    );
    statistics.check(x.shape()[1])?;
    let out =
        ctx.uninit(x.dtype(), x.shape())?.with_layout(result_layout(x.layout(), x.shape()))?;
    match x.dtype() {
        _ if out.size() == 0 => {}
        DType::Float64 => normalise::<f64>(ctx, x, statistics, &out)?,
        _ => normalise::<f32>(ctx, x, statistics, &out)?,
    }
    Ok(out)
}

fn normalise<T: LineFloat>(
    ctx: &Context,
    x: &Tensor,
    statistics: Statistics,
    out: &Tensor,
) -> Result<()> {
    let (channels, dtype, isa) = (x.shape()[1], x.dtype(), ctx.isa());
    let mut factors = ctx.scratch::<T>(2 * channels)?;
    let (scales, shifts) = factors.split_at_mut(channels);
    for step in ctx.progress().steps(channels) {
        for channel in step? {
            [scales[channel], shifts[channel]] =
                statistics.scale_and_shift(channel).map(Element::cast);
        }
    }
    // An input that is not laid out as the result is goes there first, and is changed in place.
    let source = if is_laid_out_as(x, out) {
        x
    } else {
        assign(&ctx.for_temporaries(), out, x).map(|()| out)?
    };
    // The adjacent elements of one channel.
    let run = if has_channels_last(x.layout()) { 1 } else { x.shape()[2..].iter().product() };
    ctx.run(out.size().div_ceil(TASK_ELEMENTS), |task| {
        let mut block = [T::default(); BLOCK];
        let end = out.size().min((task + 1) * TASK_ELEMENTS);
        for start in (task * TASK_ELEMENTS..end).step_by(BLOCK) {
            let (values, mut done) = (&mut block[..BLOCK.min(end - start)], 0);
            // SAFETY: the tensor is dense, and has these elements.
            unsafe { read_run(isa, dtype, source.as_ptr().add(start * dtype.size()), 1, values) };
            while done < values.len() {
                let channel = (start + done) / run % channels;
                let left = if run == 1 { channels - channel } else { run - (start + done) % run };
                let len = left.min(values.len() - done);
                let used = channel..channel + if run == 1 { len } else { 1 };
                scale_and_shift(
                    isa,
                    &mut values[done..][..len],
                    &scales[used.clone()],
                    &shifts[used],
                );
                done += len;
            }
            // SAFETY: the result is dense and new, and this part is the task's alone.
            unsafe {
                write_run(isa, values, dtype, out.as_ptr().add(start * dtype.size()).cast_mut(), 1)
            };
        }
        Ok(())
    })
}

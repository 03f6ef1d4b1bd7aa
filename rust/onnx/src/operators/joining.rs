//! `Concat`, which appends to a cache that the caller gave up without copying it.

use tensorscope_base::{Result, ensure};
use tensorscope_core::{Context, Dims, Layout, Tensor, shape};
use tensorscope_ops::movement;
use tensorscope_ops::spatial::{channels_last, has_channels_last};

use crate::framework::{Inputs, NodeCall, NodePlan, Operator};
use crate::{Value, ValueKind};

/// The inputs, end to end.
pub struct Concat {
    /// The axis along which they are joined.
    pub axis: i64,
}

impl Concat {
    /// The axis, and the shape of the output.
    fn shape(&self, inputs: &dyn Inputs) -> Result<(usize, Dims)> {
        let (dtype, first) = (inputs.dtype(0)?, inputs.shape(0)?);
        let (axis, mut shape) = (shape::axis(self.axis, first.len())?, Dims::from_slice(first));
        for index in 1..inputs.count() {
            let (other, part) = (inputs.dtype(index)?, inputs.shape(index)?);
            ensure!(other == dtype, "its inputs differ in dtype: {dtype} and {other}");
            let agrees = |it: usize| it == axis || part[it] == first[it];
            let fits = part.len() == first.len() && (0..first.len()).all(agrees);
            ensure!(fits, "{first:?} and {part:?} (input {index}) differ outside axis {axis}");
            shape[axis] = shape[axis].saturating_add(part[axis]);
        }
        Ok((axis, shape))
    }
}

impl Operator for Concat {
    fn run(&self, ctx: &Context, call: &mut NodeCall) -> Result<()> {
        /// Up to this size, setting up a general copy would take longer than the copy.
        const SMALL_BYTES: usize = 4096;
        let (axis, shape) = self.shape(call)?;
        if call.kind(0)? == ValueKind::Growable {
            return grow(ctx, call, axis, &shape);
        }
        let (mut result, mut start) = (ctx.uninit(call.dtype(0)?, &shape)?, 0);
        if are_images(call, axis)? {
            result = result.with_layout(channels_last(&shape))?;
        }
        for index in 0..call.count() {
            let part = call.input(index)?;
            let len = part.shape()[axis];
            match part.as_bytes() {
                Some(bytes @ [_, ..]) if axis == 0 && bytes.len() <= SMALL_BYTES => {
                    let offset = start * (bytes.len() / len);
                    result.fresh_bytes()[offset..][..bytes.len()].copy_from_slice(bytes);
                }
                _ => movement::assign(ctx, &result.narrow(axis, start, len)?, part)?,
            }
            start += len;
        }
        call.output(result)
    }

    fn plan(&self, _: &Context, plan: &mut NodePlan) -> Result<()> {
        let (dtype, (axis, shape)) = (plan.dtype(0)?, self.shape(plan)?);
        plan.lend(0);
        match plan.kind(0)? {
            ValueKind::Growable => plan.output_growable(dtype, &shape, &with_room(&shape, axis)),
            _ if are_images(plan, axis)? => {
                shape::byte_size(dtype, &shape)?;
                plan.output_laid_out(dtype, channels_last(&shape))
            }
            _ => plan.output(dtype, &shape),
        }
    }

    fn takes_view(&self, _: usize) -> bool {
        true
    }
}

/// Whether it joins the channels of images that have those last, as the result then should.
fn are_images(inputs: &dyn Inputs, axis: usize) -> Result<bool> {
    Ok(axis == 1 && has_channels_last(inputs.layout(0)?))
}

/// Appends the other inputs to the first, which moves only when its room runs out.
fn grow(ctx: &Context, call: &mut NodeCall, axis: usize, shape: &[usize]) -> Result<()> {
    let cache = call.lend(0)?.into_tensor().expect("it is growable");
    let (grown, first, mut start) = match extended(&cache, axis, shape) {
        Some(layout) => (cache.with_layout(layout)?, 1, cache.shape()[axis]),
        None => (
            ctx.uninit(cache.dtype(), &with_room(shape, axis))?.narrow(axis, 0, shape[axis])?,
            0,
            0,
        ),
    };
    for index in first..call.count() {
        let part = call.input(index)?;
        movement::assign(ctx, &grown.narrow(axis, start, part.shape()[axis])?, part)?;
        start += part.shape()[axis];
    }
    call.output(Value::Growable(grown))
}

/// Half as much again, so that each element is moved twice on average.
fn with_room(shape: &[usize], axis: usize) -> Dims {
    let mut room = Dims::from_slice(shape);
    room[axis] = shape[axis].saturating_add(shape[axis].div_ceil(2));
    room
}

/// The layout of `cache` in a longer shape, if it is the start of a row-major storage with room.
fn extended(cache: &Tensor, axis: usize, shape: &[usize]) -> Option<Layout> {
    let mut room = Dims::from_slice(cache.shape());
    room[axis] = cache.capacity().checked_div(cache.size().checked_div(room[axis])?)?;
    let longer = Layout { shape: shape.into(), ..Layout::row_major(&room) };
    let agrees = |((len, own), &stride): ((usize, isize), &isize)| len == 1 || own == stride;
    let is_start = cache.offset() == 0 && cache.layout().axes().zip(&longer.strides).all(agrees);
    // The caller's scope takes over the whole storage, so that may not exceed what was forecast.
    let suits = (shape[axis]..=with_room(shape, axis)[axis]).contains(&room[axis]);
    (is_start && cache.is_writable() && suits).then_some(longer)
}

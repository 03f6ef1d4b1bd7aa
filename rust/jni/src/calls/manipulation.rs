//! Views, joins and rearrangements.

use tensorscope_base::Scalar;
use tensorscope_core::{Context, List, Tensor, shape};
use tensorscope_ops::padding::{self, PadMode};
use tensorscope_ops::{joining, repeating, views};

use crate::bridge::OpName;

bridge! {
    class ManipulationCalls;

    fn reshape(ctx: &Context, x: &Tensor, shape: &[i64]) -> Tensor {
        views::reshape(ctx, x, shape)
    }

    fn transpose(_ctx: &Context, x: &Tensor) -> Tensor {
        views::transpose(x)
    }

    fn permute_dims(_ctx: &Context, x: &Tensor, axes: &[i32]) -> Tensor {
        views::permute_dims(x, axes)
    }

    fn moveaxis(_ctx: &Context, x: &Tensor, source: &[i32], destination: &[i32]) -> Tensor {
        views::move_axes(x, source, destination)
    }

    fn expand_dims(_ctx: &Context, x: &Tensor, axes: &[i32]) -> Tensor {
        views::expand_dims(x, axes)
    }

    fn squeeze(_ctx: &Context, x: &Tensor, axes: &[i32]) -> Tensor {
        views::squeeze(x, or_all(axes))
    }

    fn flip(_ctx: &Context, x: &Tensor, axes: &[i32]) -> Tensor {
        views::flip(x, or_all(axes))
    }

    fn broadcast_to(_ctx: &Context, x: &Tensor, shape: &[i64]) -> Tensor {
        x.broadcast_to(&shape::from_signed(shape)?)
    }

    fn broadcast_arrays(ctx: &Context, tensors: &[Tensor]) -> List<Tensor> {
        joining::broadcast_all(ctx, tensors)
    }

    fn concat(ctx: &Context, tensors: &[Tensor], axis: i32) -> Tensor {
        joining::concat(ctx, tensors, axis.into())
    }

    fn stack(ctx: &Context, tensors: &[Tensor], axis: i32) -> Tensor {
        joining::stack(ctx, tensors, axis)
    }

    fn unstack(ctx: &Context, x: &Tensor, axis: i32) -> List<Tensor> {
        joining::unstack(ctx, x, axis.into())
    }

    fn split(ctx: &Context, x: &Tensor, sections: i32, axis: i32) -> List<Tensor> {
        joining::split_evenly(ctx, x, sections.into(), axis.into())
    }

    fn split_at(ctx: &Context, _op: OpName, x: &Tensor, positions: &[i64], axis: i32) -> List<Tensor> {
        joining::split_at(ctx, x, positions, axis.into())
    }

    fn tile(ctx: &Context, x: &Tensor, repetitions: &[i64]) -> Tensor {
        repeating::tile(ctx, x, repetitions)
    }

    fn repeat(ctx: &Context, x: &Tensor, count: i64, axis: i32, flatten: bool) -> Tensor {
        repeating::repeat(ctx, x, count, (!flatten).then_some(axis.into()))
    }

    fn repeat_each(ctx: &Context, _op: OpName, x: &Tensor, counts: &Tensor, axis: i32, flatten: bool) -> Tensor {
        repeating::repeat_each(ctx, x, counts, (!flatten).then_some(axis.into()))
    }

    fn roll(ctx: &Context, x: &Tensor, shifts: &[i64], axes: &[i32]) -> Tensor {
        repeating::roll(ctx, x, shifts, or_all(axes))
    }

    fn pad(ctx: &Context, x: &Tensor, before: &[i64], after: &[i64], value: Scalar) -> Tensor {
        padding::pad(ctx, x, before, after, PadMode::Constant(value))
    }

    /// The mode is an ordinal of `PadMode`.
    fn pad_from_edges(ctx: &Context, _op: OpName, x: &Tensor, before: &[i64], after: &[i64], mode: i32) -> Tensor {
        let modes = [PadMode::Edge, PadMode::Reflect, PadMode::Symmetric, PadMode::Wrap];
        padding::pad(ctx, x, before, after, modes[mode as usize])
    }
}

/// Java's varargs, where naming no axis means all of them.
fn or_all(axes: &[i32]) -> Option<&[i32]> {
    (!axes.is_empty()).then_some(axes)
}

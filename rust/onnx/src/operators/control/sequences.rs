//! Sequences. No forecast follows them.

use std::iter;

use tensorscope_base::{Element, Result, bail, ensure, error, with_element};
use tensorscope_core::{Context, List, Tensor, shape};
use tensorscope_ops::{joining, views};

use crate::framework::{Inputs, NodeCall, NodePlan, Operator, Spec, Subgraph, built};
use crate::{Sequence, Value};

pub(super) enum SequenceOperator {
    Construct,
    At,
    Insert,
    Erase,
    Length,
    Split { axis: i64, keeps_axis: bool },
    Join { axis: i64, adds_axis: bool },
}

struct SequenceMap(Subgraph);

pub(super) fn split(spec: &mut Spec) -> Result<Box<dyn Operator>> {
    let keeps_axis = spec.flag("keepdims", true)? || spec.has_input(1);
    built(SequenceOperator::Split { axis: spec.int("axis")?.unwrap_or(0), keeps_axis })
}

pub(super) fn join(spec: &mut Spec) -> Result<Box<dyn Operator>> {
    let axis = spec.int("axis")?.ok_or_else(|| spec.lacks("axis"))?;
    built(SequenceOperator::Join { axis, adds_axis: spec.flag("new_axis", false)? })
}

pub(super) fn map(spec: &mut Spec) -> Result<Box<dyn Operator>> {
    built(SequenceMap(spec.subgraph("body", spec.input_count(), spec.output_count())?))
}

impl Operator for SequenceOperator {
    fn run(&self, ctx: &Context, call: &mut NodeCall) -> Result<()> {
        let output = match *self {
            Self::Construct => {
                let items = (0..call.count()).map(|index| call.value(index).cloned());
                Value::Sequence(Sequence::collect(ctx, items)?)
            }
            Self::At => {
                let items = take_sequence(call)?;
                items[shape::index(call.int(1)?, 0, items.len())?].clone()
            }
            Self::Insert => {
                let items = take_sequence(call)?;
                let len = items.len();
                let position = if call.has(2) { call.int(2)? } else { len as i64 };
                let index =
                    if position == len as i64 { len } else { shape::index(position, 0, len)? };
                Value::Sequence(items.inserted(ctx, index, call.take(1)?)?)
            }
            Self::Erase => {
                let items = take_sequence(call)?;
                let position = if call.has(1) { call.int(1)? } else { -1 };
                let index = shape::index(position, 0, items.len())?;
                Value::Sequence(items.erased(ctx, index)?)
            }
            Self::Length => ctx.tensor(&[take_sequence(call)?.len() as i64], &[])?.into(),
            Self::Split { axis, keeps_axis } => {
                Value::Sequence(parts(ctx, call, axis, keeps_axis)?)
            }
            Self::Join { axis, adds_axis } => joined(ctx, &take_sequence(call)?, axis, adds_axis)?,
        };
        call.output(output)
    }

    fn plan(&self, _: &Context, _: &mut NodePlan) -> Result<()> {
        no_forecast()
    }

    fn takes_view(&self, _: usize) -> bool {
        true
    }
}

impl Operator for SequenceMap {
    fn run(&self, ctx: &Context, call: &mut NodeCall) -> Result<()> {
        map_items(ctx, call, &self.0)
    }

    fn plan(&self, _: &Context, _: &mut NodePlan) -> Result<()> {
        no_forecast()
    }

    fn takes_view(&self, _: usize) -> bool {
        true
    }
}

fn no_forecast() -> Result<()> {
    bail!(State, "the sizes in a sequence are not forecast")
}

fn take_sequence(call: &mut NodeCall) -> Result<Sequence> {
    match call.take(0)? {
        Value::Sequence(items) => Ok(items),
        other => bail!("input 0 must be a sequence of tensors, not {other}"),
    }
}

/// Views of input 0, whose lengths are in input 1: one for all of them, or one for each.
fn parts(ctx: &Context, call: &NodeCall, axis: i64, keeps_axis: bool) -> Result<Sequence> {
    let (whole, x, lengths) = (call.value(0)?, call.input(0)?, call.optional(1)?);
    let axis = shape::axis(axis, x.rank())?;
    let (total, mut start) = (x.shape()[axis], 0);
    let misfit = || error!("axis {axis} of {x} does not split into these parts");
    let mut part = |len: i64| {
        let len =
            usize::try_from(len).ok().filter(|&len| len <= total - start).ok_or_else(misfit)?;
        let view =
            if keeps_axis { x.narrow(axis, start, len) } else { views::pick(x, axis, start) };
        start += len;
        Ok(whole.with_tensor(view?))
    };
    let parts = match lengths.filter(|it| it.rank() > 0 && it.dtype().is_integer()) {
        Some(lengths) => with_element!(lengths.dtype(), T => {
            let length = |at: usize| lengths.data::<T>()[at].cast::<i64>();
            Sequence::collect(ctx, lengths.layout().offsets().map(length).map(&mut part))?
        }),
        None => {
            let len = if lengths.is_some() { call.int(1)? } else { 1 };
            ensure!(len > 0, "the parts cannot have length {len}");
            let starts = (0..total).step_by(len as usize);
            Sequence::collect(ctx, starts.map(|at| part(len.min((total - at) as i64))))?
        }
    };
    if start == total { Ok(parts) } else { Err(misfit()) }
}

fn joined(ctx: &Context, items: &[Value], axis: i64, adds_axis: bool) -> Result<Value> {
    let tensors = List::collect(ctx, items.iter().filter_map(Value::tensor).cloned().map(Ok))?;
    let rank = tensors.first().map(Tensor::rank).ok_or_else(|| error!("the sequence is empty"))?;
    Ok(items[0].with_tensor(match adds_axis {
        true => joining::stack(ctx, &tensors, shape::axis(axis, rank + 1)? as i32)?,
        false => joining::concat(ctx, &tensors, axis)?,
    }))
}

/// Runs the body on the items of the sequences among the inputs, and on the others whole.
fn map_items(ctx: &Context, call: &mut NodeCall, body: &Subgraph) -> Result<()> {
    let Value::Sequence(first) = call.value(0)? else { bail!("input 0 must be a sequence") };
    let len = first.len();
    for index in 1..body.first_capture {
        if let Value::Sequence(other) = call.value(index)? {
            ensure!(other.len() == len, "its sequences have {len} and {} tensors", other.len());
        }
    }
    let lists = iter::repeat_with(|| List::with_capacity(ctx, len));
    let mut results = List::collect(ctx, lists.take(body.outputs.len()))?;
    for position in 0..len {
        let item = |index| match call.value(index)? {
            Value::Sequence(items) => Ok(items[position].clone()),
            whole => Ok(whole.clone()),
        };
        let mut outputs = body.run_pass(ctx, call, item)?;
        results.iter_mut().zip(outputs.drain()).try_for_each(|(list, output)| list.push(output))?;
    }
    results.drain().try_for_each(|mut list| {
        call.output(Value::Sequence(Sequence::collect(ctx, list.drain().map(Ok))?))
    })
}

//! `Loop`, and what it shares with `Scan`: a body that carries values from pass to pass.

use std::iter::zip;
use std::mem;
use std::ops::Range;

use tensorscope_base::{Bool, DType, Result, Scalar, bail, ensure};
use tensorscope_core::{Context, Layout, List, shape};
use tensorscope_ops::transfer;

use super::stack::{RowCount, StackedOutput, declared_row, stacked};
use crate::framework::{Inputs, NodeCall, NodePlan, Operator, Spec, Subgraph, built};
use crate::operators::unshared;
use crate::program::{Forecast, Given, tensor_bytes};
use crate::{Value, ValueKind};

/// Its inputs are the most passes, whether to begin, and the carried values. Its body takes the
/// number of the pass in place of the first, and gives whether to go on, the carried values, and a
/// row of each further output.
struct Loop {
    body: Subgraph,
}

const CARRIED: usize = 2;

pub(super) fn build(spec: &mut Spec) -> Result<Box<dyn Operator>> {
    let (inputs, outputs) = (spec.input_count(), spec.output_count());
    ensure!(inputs >= CARRIED, "it cannot take {inputs} inputs");
    ensure!(
        outputs + CARRIED >= inputs,
        "it carries {} values, but gives {outputs}",
        inputs - CARRIED
    );
    built(Loop { body: spec.subgraph("body", inputs, outputs + 1)? })
}

impl Loop {
    fn carried(&self) -> Range<usize> {
        CARRIED..self.body.first_capture
    }

    /// How many passes it may make, as far as its inputs tell.
    fn most_passes(inputs: &dyn Inputs) -> Result<usize> {
        let begins = !inputs.has(1) || is_true(&inputs.input(1)?.clone().into())?;
        let most = if inputs.has(0) { inputs.int(0)?.max(0) as usize } else { usize::MAX };
        Ok(if begins { most } else { 0 })
    }

    /// The shapes of the pass's number and of the condition, which some exporters make vectors.
    fn counter_shapes(&self) -> [&'static [usize]; 2] {
        [0, 1].map(|index| match &self.body.inputs[index].shape {
            Some(axes) if axes.len() == 1 => &[1][..],
            _ => &[],
        })
    }
}

fn is_true(condition: &Value) -> Result<bool> {
    match condition.tensor().filter(|it| it.dtype() == DType::Bool && it.size() == 1) {
        Some(tensor) => Ok(transfer::get(tensor, &[])? == Scalar::Bool(true)),
        None => bail!("the condition must be one bool, not {condition}"),
    }
}

impl Operator for Loop {
    fn run(&self, ctx: &Context, call: &mut NodeCall) -> Result<()> {
        let (most, [number_shape, condition_shape]) =
            (Self::most_passes(call)?, self.counter_shapes());
        let mut carried = take_carried(ctx, call, self.carried())?;
        let ports = &self.body.outputs[1 + carried.len()..];
        let mut stacks = StackedOutput::several(ctx, ports.len(), RowCount::AtMost(most))?;
        for pass in 0..most {
            let input = |index: usize| match index {
                0 => Ok(ctx.tensor(&[pass as i64], number_shape)?.into()),
                1 => Ok(ctx.tensor(&[Bool::from(true)], condition_shape)?.into()),
                _ => Ok(mem::replace(&mut carried[index - CARRIED], Value::Nothing)),
            };
            let mut outputs = self.body.run_pass(ctx, call, input)?;
            let goes_on = is_true(&outputs[0])?;
            keep_results(ctx, &mut outputs[1..], &mut carried, &mut stacks)?;
            if !goes_on {
                break;
            }
        }
        carried.drain().try_for_each(|value| call.output(unshared(ctx, value)?))?;
        zip(stacks.drain(), ports).try_for_each(|(it, port)| call.output(it.finish(ctx, port, Ok)?))
    }

    fn plan(&self, ctx: &Context, plan: &mut NodePlan) -> Result<()> {
        if Self::most_passes(plan).is_ok_and(|most| most == 0) {
            let ports = &self.body.outputs[1 + self.carried().len()..];
            plan_carried(plan, self.carried(), ports.len())?;
            return ports.iter().try_for_each(|port| plan_stack(plan, &declared_row(port)?, 0, Ok));
        }
        let [number_shape, condition_shape] = self.counter_shapes();
        let condition = ctx.tensor(&[Bool::from(true)], condition_shape)?;
        let input = |index| match index {
            0 => Given::shape(DType::Int64, number_shape),
            1 => Ok(Given::value(&condition)),
            _ => carried_given(plan, index),
        };
        let forecast = self.body.forecast_pass(ctx, plan, input)?;
        let (finals, rows) = forecast.outputs[1..].split_at(self.carried().len());
        plan.charge(2 * tensor_bytes(size_of::<i64>()));
        plan_passes(plan, &self.body, &forecast, self.carried(), finals)?;
        plan_carried(plan, self.carried(), rows.len())?;
        if rows.is_empty() {
            return Ok(());
        }
        let passes = Self::most_passes(plan)?;
        let goes_on =
            forecast.outputs[0].value.clone().map(|it| is_true(&it.into())).transpose()?;
        let is_known = plan.has(0) && goes_on == Some(true);
        ensure!(is_known, State, "its sizes depend on the data, which decides when it ends");
        for row in rows {
            plan.charge(RowCount::AtMost(passes).passing_bytes(row));
            plan_stack(plan, row, passes, Ok)?;
        }
        Ok(())
    }

    /// A carried value then has one layout in every pass.
    fn takes_view(&self, index: usize) -> bool {
        !self.carried().contains(&index)
    }
}

/// The first values to be carried. They lose any right to grow, which no forecast could follow.
pub(super) fn take_carried(
    ctx: &Context,
    call: &mut NodeCall,
    inputs: Range<usize>,
) -> Result<List<Value>> {
    List::collect(ctx, inputs.map(|index| Ok(call.take(index)?.clone())))
}

/// Shares out what a pass gave: the carried values, and then a row for each stack.
pub(super) fn keep_results(
    ctx: &Context,
    results: &mut [Value],
    carried: &mut [Value],
    stacks: &mut [StackedOutput],
) -> Result<()> {
    let (finals, rows) = results.split_at_mut(carried.len());
    carried.swap_with_slice(finals);
    zip(stacks, rows).try_for_each(|(stack, row)| stack.push(ctx, row))
}

/// A carried value as any pass sees it. The pass frees it at its last use.
pub(super) fn carried_given(plan: &NodePlan, index: usize) -> Result<Given> {
    let Given { kind, dtype, layout, .. } = plan.given(index)?;
    let stored_len = layout.size() * dtype.size();
    Ok(Given { stored_len, ..Given::new(kind.shared(), dtype, Layout::row_major(&layout.shape)) })
}

/// Counts any number of passes like the one in `forecast`, which gives `finals` to be carried on.
pub(super) fn plan_passes(
    plan: &mut NodePlan,
    body: &Subgraph,
    forecast: &Forecast,
    carried: Range<usize>,
    finals: &[Given],
) -> Result<()> {
    let mut passing = forecast.peak;
    for (index, last) in zip(carried, finals) {
        let first = carried_given(plan, index)?;
        // The node's own output already stands for it.
        if first.stored_len > 0 && body.program.reads(index) {
            passing = passing.saturating_sub(tensor_bytes(first.stored_len));
        }
        let is_steady = first.is_like(last);
        ensure!(is_steady, State, "its sizes depend on the data, as they change from pass to pass");
    }
    plan.charge(passing);
    Ok(())
}

/// States the carried outputs. While a pass runs, those stand for what the one before it gave.
pub(super) fn plan_carried(
    plan: &mut NodePlan,
    carried: Range<usize>,
    stacks: usize,
) -> Result<()> {
    plan.require_run();
    plan.charge((size_of::<Value>() * carried.len() + size_of::<StackedOutput>() * stacks) as u64);
    for index in carried {
        plan.lend(index);
        plan.output_given(carried_given(plan, index)?)?;
    }
    Ok(())
}

/// States an output that is a [`StackedOutput`], as `arrange` views it.
pub(super) fn plan_stack(
    plan: &mut NodePlan,
    row: &Given,
    count: usize,
    arrange: impl FnOnce(Layout) -> Result<Layout>,
) -> Result<()> {
    let shape = stacked(count, &row.layout.shape);
    shape::byte_size(row.dtype, &shape)?;
    plan.output_laid_out(row.dtype, arrange(Layout::row_major(&shape))?)?;
    if row.kind == ValueKind::Strings { plan.mark_strings() } else { Ok(()) }
}

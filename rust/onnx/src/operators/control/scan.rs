//! `Scan`: a loop over the slices of some inputs.

use std::iter::zip;
use std::mem;
use std::ops::Range;

use tensorscope_base::{DType, Result, Scalar, bail, ensure, error};
use tensorscope_core::{Context, Dims, Layout, List, Tensor, shape};
use tensorscope_ops::{padding, transfer, views};

use super::looping::{
    carried_given, keep_results, plan_carried, plan_passes, plan_stack, take_carried,
};
use super::stack::{RowCount, StackedOutput, declared_row};
use crate::Value;
use crate::framework::{Inputs, Ints, NodeCall, NodePlan, Operator, Spec, Subgraph, built};
use crate::operators::unshared;
use crate::program::Given;

/// Its inputs are the carried values and then those that it slices. Its outputs are the carried
/// values and then stacks.
struct Scan {
    body: Subgraph,
    carried: usize,
    inputs: List<ScanOrder>,
    outputs: List<ScanOrder>,
}

/// The way in which the passes go through an input or an output.
#[derive(Clone, Copy)]
struct ScanOrder {
    axis: i64,
    is_reversed: bool,
}

pub(super) fn build(spec: &mut Spec) -> Result<Box<dyn Operator>> {
    let is_batched = spec.opset() < 9;
    let inputs = spec.input_count().saturating_sub(is_batched.into());
    let sliced = spec.int("num_scan_inputs")?.ok_or_else(|| spec.lacks("num_scan_inputs"))?;
    ensure!((1..=inputs as i64).contains(&sliced), "it cannot scan {sliced} of {inputs} inputs");
    let (carried, outputs) = (inputs - sliced as usize, spec.output_count());
    ensure!(carried <= outputs, "it carries {carried} values, but gives {outputs}");
    let directions = if is_batched { "directions" } else { "scan_input_directions" };
    let scan = Scan {
        carried,
        inputs: orders(spec, sliced as usize, ["scan_input_axes", directions])?,
        outputs: orders(spec, outputs - carried, ["scan_output_axes", "scan_output_directions"])?,
        body: spec.subgraph("body", inputs, outputs)?,
    };
    if is_batched { built(BatchedScan(scan)) } else { built(scan) }
}

fn orders(spec: &Spec, count: usize, [axes, directions]: [&str; 2]) -> Result<List<ScanOrder>> {
    let (axes, directions) = (spec.tensor(axes)?, spec.tensor(directions)?);
    let item = |list: &Option<Tensor>, index: usize| match list {
        Some(it) if it.dtype() == DType::Int64 && it.size() == count => Ok(it.data::<i64>()[index]),
        Some(it) => Err(error!("{it} is not {count} axes or directions")),
        None => Ok(0),
    };
    let order =
        |it| Ok(ScanOrder { axis: item(&axes, it)?, is_reversed: item(&directions, it)? != 0 });
    List::collect(&spec.ctx(), (0..count).map(order))
}

impl ScanOrder {
    fn len(self, shape: &[usize]) -> Result<usize> {
        Ok(shape[shape::axis(self.axis, shape.len())?])
    }

    /// The slice of an input that one of `passes` takes.
    fn slice(self, whole: &Layout, pass: usize, passes: usize) -> Result<Layout> {
        let axis = shape::axis(self.axis, whole.shape.len())?;
        let position = if self.is_reversed { passes - 1 - pass } else { pass };
        let one = whole.clone().stepped(axis, position, 1, 1);
        let others = one.axes().enumerate().filter(|&(it, _)| it != axis).map(|(_, it)| it);
        Ok(Layout::from_axes(others, one.offset))
    }

    /// A stack as the output that it becomes.
    fn arrange(self, mut stack: Layout) -> Result<Layout> {
        let (rank, len) = (stack.shape.len(), stack.shape[0]);
        if self.is_reversed && len > 0 {
            stack = stack.stepped(0, len - 1, len, -1);
        }
        let mut axes: Dims = (1..rank).collect();
        axes.insert(shape::axis(self.axis, rank)?, 0);
        Ok(stack.permuted(&axes))
    }
}

impl Scan {
    fn sliced(&self) -> Range<usize> {
        self.carried..self.carried + self.inputs.len()
    }

    /// The length that the sliced inputs share, given the shape of each.
    fn passes<'s>(&self, shapes: impl Iterator<Item = Result<&'s [usize]>>) -> Result<usize> {
        let mut lengths = zip(self.inputs.iter(), shapes).map(|(order, shape)| order.len(shape?));
        let first = lengths.next().expect("it scans an input")?;
        lengths.try_fold(first, |_, len| match len? {
            len if len == first => Ok(len),
            len => bail!("it cannot scan both {first} and {len} slices"),
        })
    }

    /// Makes the passes, and gives the stacks. `whole` gives each input that is sliced.
    fn scan(
        &self,
        ctx: &Context,
        call: &NodeCall,
        carried: &mut [Value],
        passes: usize,
        whole: &dyn Fn(usize) -> Result<Value>,
    ) -> Result<List<StackedOutput>> {
        let mut stacks =
            StackedOutput::several(ctx, self.outputs.len(), RowCount::Exactly(passes))?;
        for pass in 0..passes {
            let input = |index: usize| match index.checked_sub(self.carried) {
                None => Ok(mem::replace(&mut carried[index], Value::Nothing)),
                Some(index) => viewed(&whole(index)?, |it| {
                    it.with_layout(self.inputs[index].slice(it.layout(), pass, passes)?)
                }),
            };
            let mut results = self.body.run_pass(ctx, call, input)?;
            keep_results(ctx, &mut results, carried, &mut stacks)?;
        }
        Ok(stacks)
    }

    fn finish(&self, ctx: &Context, index: usize, stack: StackedOutput) -> Result<Value> {
        let arrange =
            |it: Tensor| it.with_layout(self.outputs[index].arrange(it.layout().clone())?);
        stack.finish(ctx, &self.body.outputs[self.carried + index], arrange)
    }
}

/// A function of the tensor that a value must be.
fn viewed(value: &Value, view: impl FnOnce(&Tensor) -> Result<Tensor>) -> Result<Value> {
    let Some(tensor) = value.tensor() else { bail!("it takes tensors, not {value}") };
    Ok(value.with_tensor(view(tensor)?))
}

impl Operator for Scan {
    fn run(&self, ctx: &Context, call: &mut NodeCall) -> Result<()> {
        let passes = self.passes(self.sliced().map(|index| call.shape(index)))?;
        let mut carried = take_carried(ctx, call, 0..self.carried)?;
        let whole = &|index| call.value(self.carried + index).cloned();
        let mut stacks = self.scan(ctx, call, &mut carried, passes, whole)?;
        carried.drain().try_for_each(|value| call.output(unshared(ctx, value)?))?;
        stacks
            .drain()
            .enumerate()
            .try_for_each(|(index, it)| call.output(self.finish(ctx, index, it)?))
    }

    fn plan(&self, ctx: &Context, plan: &mut NodePlan) -> Result<()> {
        let passes = self.passes(self.sliced().map(|index| plan.shape(index)))?;
        let input = |index: usize| match index.checked_sub(self.carried) {
            None => carried_given(plan, index),
            Some(sliced) => {
                let Given { kind, dtype, layout, .. } = plan.given(index)?;
                Ok(Given::new(kind.shared(), dtype, self.inputs[sliced].slice(&layout, 0, 1)?))
            }
        };
        let forecast = self.body.forecast_pass(ctx, plan, input)?;
        let (finals, rows) = forecast.outputs.split_at(self.carried);
        plan_passes(plan, &self.body, &forecast, 0..self.carried, finals)?;
        plan_carried(plan, 0..self.carried, rows.len())?;
        for (index, (row, order)) in zip(rows, self.outputs.iter()).enumerate() {
            let port = &self.body.outputs[self.carried + index];
            let row = if passes == 0 { &declared_row(port)? } else { row };
            plan_stack(plan, row, passes, |stack| order.arrange(stack))?;
        }
        Ok(())
    }

    fn takes_view(&self, index: usize) -> bool {
        index >= self.carried
    }
}

/// The `Scan` of opset 8. Every value has a batch axis first, and an input before them may give
/// the number of passes for each item. Shorter outputs are padded with zeros.
struct BatchedScan(Scan);

impl Operator for BatchedScan {
    fn run(&self, ctx: &Context, call: &mut NodeCall) -> Result<()> {
        let scan = &self.0;
        let batch = call.shape(1)?.first().copied().unwrap_or(0);
        for index in 1..=scan.sliced().end {
            let shape = call.shape(index)?;
            ensure!(
                batch > 0 && shape.first() == Some(&batch),
                "input {index}, {shape:?}, is no batch of {batch}"
            );
        }
        let longest = scan.passes(scan.sliced().map(|index| Ok(&call.shape(index + 1)?[1..])))?;
        let mut outputs =
            StackedOutput::several(ctx, scan.body.outputs.len(), RowCount::Exactly(batch))?;
        for item in 0..batch {
            call.run.count_loop_pass()?;
            let part = |index: usize| viewed(call.value(index + 1)?, |it| views::pick(it, 0, item));
            let passes =
                match call.optional(0)?.map(|it| transfer::get(it, &[item as i64])).transpose()? {
                    Some(stated) => {
                        stated.as_integer().filter(|it| (1..=longest as i128).contains(it))
                    }
                    None => Some(longest as i128),
                };
            let passes =
                passes.ok_or_else(|| error!("a length is not from 1 to {longest}"))? as usize;
            let mut results = List::collect(ctx, (0..scan.carried).map(part))?;
            let mut stacks =
                scan.scan(ctx, call, &mut results, passes, &|it| part(scan.carried + it))?;
            for (index, stack) in stacks.drain().enumerate() {
                results.push(viewed(&scan.finish(ctx, index, stack)?, |it| {
                    padded(ctx, it, longest)
                })?)?;
            }
            zip(outputs.iter_mut(), results.iter())
                .try_for_each(|(all, one)| all.push(ctx, one))?;
        }
        zip(outputs.drain(), scan.body.outputs.iter())
            .try_for_each(|(it, port)| call.output(it.finish(ctx, port, Ok)?))
    }

    fn plan(&self, _: &Context, _: &mut NodePlan) -> Result<()> {
        bail!(State, "the sizes in a batch of sequences are not forecast")
    }

    fn takes_view(&self, _: usize) -> bool {
        true
    }
}

/// `rows` and then zeros, `len` in all.
fn padded(ctx: &Context, rows: &Tensor, len: usize) -> Result<Tensor> {
    let before = Ints::from_elem(0, rows.rank());
    let mut after = before.clone();
    after[0] = len as i64 - rows.shape()[0] as i64;
    padding::pad(ctx, rows, &before, &after, padding::PadMode::Constant(Scalar::Bool(false)))
}

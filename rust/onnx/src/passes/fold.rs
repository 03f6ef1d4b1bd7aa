//! Computes at load what depends on constants alone.

use std::cell::Cell;

use tensorscope_base::{ErrorKind, Result};
use tensorscope_core::{Context, List, Tensor};
use tensorscope_ops::movement;

use crate::Value;
use crate::framework::Operator;
use crate::graph::{Graph, NodeId, ValueId};
use crate::operators::GraphOutput;
use crate::program::{Frame, ModelRun, NodeInput, Simulation, Wiring};

/// A node is folded if its outputs take no more than this, beyond twice the constants that they
/// replace. So half floats are widened once, but a shared weight is not copied, and a large mask is
/// not spelled out.
const ALLOWANCE: usize = 256 << 10;
/// Its scratch may take this much, also beyond twice those constants.
const SCRATCH: usize = 4 << 20;
/// The operations that each byte of those constants pays for.
const WORK_PER_BYTE: usize = 8;
/// The operations that each byte of a graph's constants adds to the quota: those of a short run.
const SHARED_WORK_PER_BYTE: usize = 32;
/// A larger output is worth its memory if each of its bytes spares each run so many operations.
const DEAR_BYTE: usize = 32;

/// What folding may still spend on a whole model, with all its branches. Without it, a chain of
/// nodes that each double a constant would make a tiny file take any amount of memory.
pub struct FoldingQuota {
    /// Bytes by which the constants may grow.
    growth: Cell<usize>,
    /// Operations, beyond those that the replaced constants pay for.
    work: Cell<usize>,
}

impl Default for FoldingQuota {
    fn default() -> Self {
        Self { growth: Cell::new(4 << 20), work: Cell::new(1 << 26) }
    }
}

impl FoldingQuota {
    /// Lets the constants that a graph comes with double once, and pay for some work.
    pub(super) fn allow_for(&self, graph: &Graph) {
        let constants = (0..graph.value_count()).filter_map(|it| graph.local_constant(ValueId(it)));
        let total = constants.map(bytes).fold(0, usize::saturating_add);
        self.growth.update(|it| it.saturating_add(total));
        self.work.update(|it| it.saturating_add(total.saturating_mul(SHARED_WORK_PER_BYTE)));
    }

    /// Takes both amounts, if both are left.
    fn spend(&self, growth: usize, work: usize) -> bool {
        let is_left = growth <= self.growth.get() && work <= self.work.get();
        if is_left {
            self.growth.set(self.growth.get() - growth);
            self.work.set(self.work.get() - work);
        }
        is_left
    }
}

fn bytes(tensor: &Tensor) -> usize {
    tensor.size() * tensor.dtype().size()
}

pub fn fold_constants(
    ctx: &Context,
    graph: &mut Graph,
    node: NodeId,
    quota: &FoldingQuota,
) -> Result<()> {
    let is_constant = graph.inputs(node).flatten().all(|value| graph.constant(value).is_some());
    let Some(action) = graph.action(node).filter(|_| is_constant) else { return Ok(()) };
    if graph.operator::<GraphOutput>(node).is_some() {
        return Ok(());
    }
    let mut frame = match evaluate(ctx, graph, node, &*action.operator, quota) {
        Ok(Some(frame)) => frame,
        Ok(None) => return Ok(()),
        // The node may be in a branch that is never taken. If it is not, a run reports the error.
        Err(error) if matches!(error.kind(), ErrorKind::Argument(_) | ErrorKind::Index(_)) => {
            return Ok(());
        }
        Err(error) => return Err(error),
    };
    for (index, result) in frame.slots.drain().enumerate() {
        if let Some((value, tensor)) =
            graph.output(node, index).zip(result.and_then(Value::into_tensor))
        {
            graph.set_constant(value, movement::contiguous(ctx, &tensor, tensor.dtype())?)?;
        }
    }
    graph.remove(ctx, node)
}

/// The node's outputs, unless they are too large or too dear.
fn evaluate(
    ctx: &Context,
    graph: &Graph,
    node: NodeId,
    operator: &dyn Operator,
    quota: &FoldingQuota,
) -> Result<Option<Frame>> {
    let constant = |value: Option<_>| graph.constant(value?).cloned().map(Value::from);
    let operand = |value| Ok(constant(value).map_or(NodeInput::Absent, NodeInput::Constant));
    let count = graph.outputs(node).len();
    let slot = |it| Ok(graph.output(node, it).filter(|&value| graph.is_used(value)).map(|_| it));
    let inputs = &List::collect(ctx, graph.inputs(node).map(operand))?;
    let wiring = Wiring { inputs, outputs: &List::collect(ctx, (0..count).map(slot))? };

    let mut simulation = Simulation::new(ctx, count)?;
    simulation.computes = false;
    let work = match simulation.plan(ctx, operator, wiring) {
        Err(error) if matches!(error.kind(), ErrorKind::State(_)) => return Ok(None),
        outcome => outcome?.work,
    };
    if simulation.needs_run || simulation.facts.iter().flatten().any(|it| !it.kind.is_numbers()) {
        return Ok(None);
    }
    let own = graph.inputs(node).flatten().filter_map(|it| graph.own_constant(it));
    // A mapped weight takes no memory, so replacing it frees none.
    let freed: usize = own.filter(|it| !it.storage().is_foreign()).map(bytes).sum();
    let sizes = simulation.facts.iter().flatten().map(|it| it.layout.size() * it.dtype.size());
    let size = sizes.fold(0, usize::saturating_add);
    let is_view = simulation
        .facts
        .iter()
        .flatten()
        .all(|it| it.storage.is_none() && it.layout.is_contiguous());
    let is_worth = size <= 2 * freed + ALLOWANCE || is_view || size <= work / DEAR_BYTE;
    let is_small = is_worth && simulation.peak() <= size.saturating_add(2 * freed + SCRATCH) as u64;
    let work = work.saturating_sub(WORK_PER_BYTE * freed);
    if !is_small || !quota.spend(size.saturating_sub(freed), work) {
        return Ok(None);
    }
    let mut frame = Frame::new(ctx, count)?;
    frame.step(ctx, operator, wiring, &ModelRun::new(ctx, None)?)?;
    Ok(Some(frame))
}

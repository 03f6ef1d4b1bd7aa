//! A graph as a list of steps over numbered slots, each of which is emptied at its last use.

mod frame;
mod given;
mod run;
mod selection;
mod simulation;
mod wiring;

use tensorscope_base::{DType, Result, bail, ensure};
use tensorscope_core::{Charge, Context, List};

pub(crate) use self::frame::{Frame, SPARE_SLOTS};
pub use self::given::Given;
pub use self::run::{ModelRun, Watcher};
use self::selection::StepSelection;
pub(crate) use self::selection::Wanted;
pub(crate) use self::simulation::{Fact, Forecast, Simulation, tensor_bytes};
use self::wiring::Slots;
pub(crate) use self::wiring::{NodeInput, Wiring};
use crate::framework::{Action, Takes};
use crate::graph::{Graph, ValueId};
use crate::{Value, ValueKind};

pub(crate) struct Program {
    steps: List<ProgramStep>,
    /// The slot of each input that is used.
    inputs: List<Option<usize>>,
    outputs: List<usize>,
    slot_count: usize,
    _charge: Charge,
}

struct ProgramStep {
    action: Action,
    inputs: List<NodeInput>,
    outputs: List<Option<usize>>,
}

impl Program {
    /// `node_count` numbers the nodes of all the programs of a model.
    pub fn new(ctx: &Context, mut graph: Graph, node_count: &mut usize) -> Result<Self> {
        let order = graph.order(ctx)?;
        let mut actions = List::collect(ctx, order.iter().map(|&it| graph.take_prepared(ctx, it)))?;
        let mut slots = Slots::new(ctx, &graph)?;
        let inputs = List::collect(ctx, graph.inputs.iter().map(|&it| Ok(slots.assign(it))))?;
        let mut steps = List::with_capacity(ctx, order.len())?;
        for (&node, mut action) in order.iter().zip(actions.drain()) {
            let output = |value: &Option<ValueId>| Ok(value.and_then(|it| slots.assign(it)));
            let outputs = List::collect(ctx, graph.outputs(node).iter().map(output))?;
            action.number = *node_count;
            *node_count += 1;
            steps.push(ProgramStep {
                action,
                inputs: slots.operands(ctx, &graph, node)?,
                outputs,
            })?;
        }
        let outputs = List::collect(ctx, graph.outputs.iter().map(|&it| Ok(slots.of(it))))?;
        Ok(Self { steps, inputs, outputs, slot_count: slots.count, _charge: graph.charge })
    }

    /// Whether any step reads an input.
    pub fn reads(&self, input: usize) -> bool {
        self.inputs[input].is_some()
    }

    /// Runs the steps that the wanted outputs need, and asks for each input that those read. The
    /// other outputs are nothing.
    pub fn run(
        &self,
        ctx: &Context,
        input: &mut dyn FnMut(usize) -> Result<Value>,
        wanted: Wanted,
        run: &ModelRun,
    ) -> Result<List<Value>> {
        let selection = StepSelection::new(ctx, self, wanted)?;
        let mut frame = Frame::new(ctx, self.slot_count)?;
        let mut outputs = List::with_capacity(ctx, self.outputs.len())?;
        for (index, slot) in selection.inputs(self) {
            frame.store(slot, input(index)?)?;
        }
        for (step, wiring) in selection.steps(self) {
            if wiring.outputs.iter().all(Option::is_none) {
                frame.clear_dying(wiring);
                continue;
            }
            (run.watch)(&step.action)?;
            ctx.check_stop()?;
            step.run(ctx, &mut frame, wiring, run).map_err(|it| step.action.blame(it))?;
        }
        for &slot in self.outputs.iter() {
            outputs.push(frame.slots[slot].take().unwrap_or(Value::Nothing))?;
        }
        Ok(outputs)
    }

    /// What [`Self::run`] will charge and give.
    pub fn forecast(
        &self,
        ctx: &Context,
        input: &dyn Fn(usize) -> Result<Given>,
        wanted: Wanted,
    ) -> Result<Forecast> {
        self.simulate(ctx, input, wanted, true)
    }

    /// The same, with a choice of whether it [computes](Simulation::computes) small values.
    pub fn simulate(
        &self,
        ctx: &Context,
        input: &dyn Fn(usize) -> Result<Given>,
        wanted: Wanted,
        computes: bool,
    ) -> Result<Forecast> {
        let selection = StepSelection::new(ctx, self, wanted)?;
        let mut simulation = Simulation::new(ctx, self.slot_count)?;
        simulation.computes = computes;
        simulation.spend((self.outputs.len() * size_of::<Value>()) as u64 + selection.bytes());
        for (index, slot) in selection.inputs(self) {
            simulation.give(slot, input(index)?)?;
        }
        for (step, wiring) in selection.steps(self) {
            if wiring.outputs.iter().all(Option::is_none) {
                simulation.clear_dying(wiring);
                continue;
            }
            ctx.check_stop()?;
            step.simulate(ctx, &mut simulation, wiring).map_err(|it| step.action.blame(it))?;
        }
        simulation.finish(ctx, &self.outputs)
    }
}

impl ProgramStep {
    fn wiring(&self) -> Wiring<'_> {
        Wiring { inputs: &self.inputs, outputs: &self.outputs }
    }

    fn run(&self, ctx: &Context, frame: &mut Frame, wiring: Wiring, run: &ModelRun) -> Result<()> {
        let gives_strings = self.admit(|slot| frame.slots[slot].as_ref().map(Value::kind))?;
        frame.step(ctx, &*self.action.operator, wiring, run)?;
        let mut strings = wiring.outputs.iter().flatten().filter(|_| gives_strings);
        strings.try_for_each(|&slot| frame.mark_strings(slot))
    }

    fn simulate(&self, ctx: &Context, simulation: &mut Simulation, wiring: Wiring) -> Result<()> {
        let gives_strings = self.admit(|slot| simulation.facts[slot].as_ref().map(|it| it.kind))?;
        simulation.step(ctx, &*self.action.operator, wiring)?;
        let mut strings = wiring.outputs.iter().flatten().filter(|_| gives_strings);
        strings.try_for_each(|&slot| simulation.mark_strings(slot))
    }

    /// Refuses the values that the operator does not take. Returns whether it moves strings.
    #[inline]
    fn admit(&self, kind_in: impl Fn(usize) -> Option<ValueKind>) -> Result<bool> {
        let mut moves_strings = false;
        for (index, slot) in self.wiring().slots() {
            let Some(kind) = kind_in(slot).filter(|kind| !kind.is_numbers()) else { continue };
            match (self.action.takes, kind) {
                (Takes::Anything, _) | (Takes::StringsToInspect, ValueKind::Strings) => {}
                (Takes::StringsToMove, ValueKind::Strings) => moves_strings = true,
                _ => bail!("input {index} cannot be {kind}"),
            }
        }
        Ok(moves_strings)
    }
}

fn check_ids(dtype: Option<DType>) -> Result<()> {
    ensure!(dtype == Some(DType::Int64), "it mixes strings with numbers");
    Ok(())
}

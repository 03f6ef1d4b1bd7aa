//! The one driver of recurrent layers: its checks, its memory and its tasks.

use smallvec::SmallVec;
use tensorscope_base::{DType, Result, Scalar, bail, ensure};
use tensorscope_core::{Context, Layout, SharedSlice, Tensor};
use tensorscope_ops::{Operand, creation, movement};

use super::cell::{Cell, CellKind};
use super::function::{CellFloat, GateFunction};
use super::sweep::{LayerSizes, Sweep};
use super::weights::{GateWeights, Projection};
use super::{BIASES, INITIAL_HIDDEN, INITIAL_MEMORY, LENGTHS, PEEPHOLES};
use crate::framework::{Constants, Inputs, NodeCall, NodePlan, Operator, Spec};
use crate::program::tensor_bytes;

/// The multiplications that repay another thread.
const THREAD_WORK: usize = 1 << 20;

/// A layer whose time comes first, and whose floats but for the weights are `float32` or wider.
pub struct Recurrence {
    kind: CellKind,
    /// Whether each direction goes back in time.
    reversals: &'static [bool],
    stated_width: Option<i64>,
    functions: SmallVec<[GateFunction; 6]>,
    clip: Option<f32>,
    /// `W` and `R`.
    of_input: GateWeights,
    of_state: GateWeights,
}

/// How the sequences are shared among tasks.
struct SequenceDivision {
    /// The sequences of a task, and the tasks of a direction.
    rows: usize,
    tasks: usize,
    /// The threads, and the elements of scratch for each.
    participants: usize,
    thread_scratch_len: usize,
}

impl Recurrence {
    pub fn new(spec: &Spec, kind: CellKind) -> Result<Self> {
        let directions: [(_, &[bool]); 3] =
            [("forward", &[false]), ("reverse", &[true]), ("bidirectional", &[false, true])];
        let (reversals, clip) = (spec.choice("direction", &directions)?, spec.float("clip")?);
        let scales = |index| spec.has_input(index).then_some(index);
        Ok(Self {
            kind,
            reversals,
            stated_width: spec.int("hidden_size")?,
            functions: GateFunction::read(spec, kind.default_functions(), reversals.len())?,
            // ONNX Runtime's `RNN` takes a negative bound for none.
            clip: clip.filter(|&bound| bound >= 0.0),
            of_input: GateWeights::new(1, scales(PEEPHOLES + 1), &[1]),
            of_state: GateWeights::new(2, scales(PEEPHOLES + 3), kind.gate_groups()),
        })
    }

    fn sizes(&self, inputs: &dyn Inputs) -> Result<LayerSizes> {
        let (x, dtype) = (inputs.shape(0)?, inputs.dtype(0)?);
        ensure!(x.len() == 3, "its input must have 3 axes, not shape {x:?}");
        let (directions, width) = (self.reversals.len(), self.of_state.shape(inputs)?[2]);
        let stated = self.stated_width.unwrap_or(width as i64);
        ensure!(stated == width as i64, "hidden_size is {stated}, but its weights have {width}");
        ensure!(width > 0, "its state must not be empty");
        let (batch, outputs) = (x[1], width.saturating_mul(self.kind.gates()));
        self.of_input.check(inputs, dtype, [directions, outputs, x[2]])?;
        self.of_state.check(inputs, dtype, [directions, outputs, width])?;
        for (index, needed) in [
            (BIASES, &[directions, outputs.saturating_mul(2)][..]),
            (LENGTHS, &[batch]),
            (INITIAL_HIDDEN, &[directions, batch, width]),
            (INITIAL_MEMORY, &[directions, batch, width]),
            (PEEPHOLES, &[directions, width.saturating_mul(3)]),
        ] {
            let given = if inputs.has(index) { inputs.shape(index)? } else { needed };
            ensure!(given == needed, "input {index} must have shape {needed:?}, not {given:?}");
        }
        let lengths = if inputs.has(LENGTHS) { inputs.dtype(LENGTHS)? } else { DType::Int32 };
        ensure!(lengths == DType::Int32, "its sequence lengths must be int32, not {lengths}");
        Ok(LayerSizes { steps: x[0], directions, batch, width })
    }

    /// No value depends on it, as each sum has one order.
    fn division(&self, ctx: &Context, sizes: LayerSizes) -> SequenceDivision {
        let (LayerSizes { steps, directions, batch, width }, gates) = (sizes, self.kind.gates());
        let work = [steps, batch, width, width].into_iter().fold(gates, usize::saturating_mul);
        let (threads, rows) = match self.of_state.are_bytes() {
            // The whole batch shares a scale, and each product divides itself.
            true => (1, batch),
            false => {
                let threads = ctx.pool().threads().min(work / THREAD_WORK * directions).max(1);
                let parts = threads.div_ceil(directions);
                let rounds = batch.div_ceil(parts * Projection::MOST_ROWS).max(1);
                (threads, batch.div_ceil(parts * rounds))
            }
        };
        let tasks = batch.div_ceil(rows.max(1));
        let thread_scratch_len = rows.saturating_mul(width).saturating_mul(gates + 1);
        SequenceDivision {
            rows,
            tasks,
            participants: threads.min(tasks.saturating_mul(directions)),
            thread_scratch_len,
        }
    }

    /// The shape of the final hidden state, and that of the final memory.
    fn state_shapes(
        &self,
        LayerSizes { directions, batch, width, .. }: LayerSizes,
    ) -> [[usize; 3]; 2] {
        let has_memory = matches!(self.kind, CellKind::Lstm { .. });
        [width, if has_memory { width } else { 0 }].map(|width| [directions, batch, width])
    }

    /// The history if it is wanted, and the final states.
    fn compute<T: CellFloat>(&self, ctx: &Context, call: &NodeCall) -> Result<[Option<Tensor>; 3]> {
        let sizes @ LayerSizes { steps, directions, batch, width } = self.sizes(call)?;
        let elements = |index| call.optional(index).map(|it| it.and_then(Tensor::as_bytes));
        let lengths = elements(LENGTHS)?.filter(|_| batch > 0).map(bytemuck::cast_slice::<_, i32>);
        let peepholes = elements(PEEPHOLES)?.map(bytemuck::cast_slice::<_, T>);
        if let Some(len) = lengths.into_iter().flatten().find(|&&len| len as usize > steps) {
            bail!("a sequence's length must be from 0 to {steps}, not {len}");
        }

        let outputs = self.kind.gates() * width;
        let biases = |half| {
            call.optional(BIASES)?.map(|it| it.narrow(1, half * outputs, outputs)).transpose()
        };
        let matrices = [self.of_input.matrices(ctx, call)?, self.of_state.matrices(ctx, call)?];
        let of_input = self.of_input.affines(call, &matrices[0], biases(0)?.as_ref())?;
        let of_state = self.of_state.affines(call, &matrices[1], biases(1)?.as_ref())?;
        let state = |index, shape: [usize; 3]| match call.optional(index)? {
            Some(initial) => movement::copy(ctx, initial),
            None => creation::full(ctx, Scalar::Int(0), T::DTYPE, &shape),
        };
        let shapes = self.state_shapes(sizes);
        let mut states = [state(INITIAL_HIDDEN, shapes[0])?, state(INITIAL_MEMORY, shapes[1])?];
        let history =
            call.wants(0).then(|| ctx.uninit(T::DTYPE, &[steps, directions, batch, width]));
        let mut history = history.transpose()?;
        let SequenceDivision { rows, tasks, participants, thread_scratch_len } =
            self.division(ctx, sizes);
        let mut scratch = ctx.scratch::<T>(participants.saturating_mul(thread_scratch_len))?;
        let projected: SmallVec<[_; 2]> =
            of_input.iter().map(|it| it.apply(ctx, call.input(0)?)).collect::<Result<_>>()?;

        let shared_history = history.as_mut().map(|it| SharedSlice::new(it.fresh::<T>()));
        let shared_states = states.each_mut().map(|it| SharedSlice::new(it.fresh::<T>()));
        let (groups, functions) = (of_state.len() / directions, self.functions.len() / directions);
        ctx.run_with(directions * tasks, &mut scratch, thread_scratch_len, |task, scratch| {
            let (direction, first) = (task / tasks, task % tasks * rows);
            let sequences = first..batch.min(first + rows);
            let [hidden, memory] = [0, 1].map(|which| {
                let at = |sequence| (direction * batch + sequence) * shapes[which][2];
                // SAFETY: no other task has these sequences in this direction.
                unsafe { shared_states[which].slice(at(sequences.start)..at(sequences.end)) }
            });
            let cell = Cell {
                isa: ctx.isa(),
                functions: &self.functions[direction * functions..],
                clip: self.clip,
                peepholes: peepholes.map(|it| &it[direction * 3 * width..]),
            };
            let sweep = Sweep {
                kind: self.kind,
                sizes,
                direction,
                is_reversed: self.reversals[direction],
                threads: ctx.pool().threads() / participants,
                lengths: lengths.map(|it| &it[sequences.clone()]),
                sequences,
                cell,
                affines: &of_state[direction * groups..],
                projected: projected[direction].data(),
                hidden,
                memory,
                history: shared_history,
            };
            // SAFETY: no other task has these sequences in this direction.
            unsafe { sweep.run(ctx, scratch) }
        })?;
        let [hidden, memory] = states;
        Ok([history, Some(hidden), Some(memory)])
    }

    /// What the product of one step is charged.
    fn step_bytes(&self, ctx: &Context, inputs: &dyn Inputs, sizes: LayerSizes) -> Result<u64> {
        if !self.of_state.are_bytes() || sizes.steps == 0 {
            return Ok(0);
        }
        let layout = Layout::row_major(&[sizes.batch, sizes.width]);
        let state = Operand::described(DType::Float32, &layout);
        let tensors =
            [1, self.kind.gates()].map(|it| tensor_bytes(layout.size().saturating_mul(4 * it)));
        Ok(tensors
            .into_iter()
            .fold(self.of_state.scratch(ctx, inputs, state)?, u64::saturating_add))
    }
}

impl Operator for Recurrence {
    fn run(&self, ctx: &Context, call: &mut NodeCall) -> Result<()> {
        let outputs = match call.dtype(0)? {
            DType::Float64 => self.compute::<f64>(ctx, call)?,
            _ => self.compute::<f32>(ctx, call)?,
        };
        for output in outputs {
            match output {
                Some(output) => call.output(output)?,
                None => call.skip_output(),
            }
        }
        Ok(())
    }

    fn plan(&self, ctx: &Context, plan: &mut NodePlan) -> Result<()> {
        let sizes @ LayerSizes { steps, directions, batch, width } = self.sizes(plan)?;
        let (dtype, gates, depth) = (plan.dtype(0)?, self.kind.gates(), plan.shape(0)?[2]);
        match plan.wants(0) {
            true => plan.output(dtype, &[steps, directions, batch, width])?,
            false => plan.skip_output(),
        }
        self.state_shapes(sizes).iter().try_for_each(|shape| plan.output(dtype, shape))?;
        (0..directions).try_for_each(|_| plan.temporary(dtype, &[steps, batch, gates * width]))?;
        let mut passing = self.step_bytes(ctx, plan, sizes)?;
        for weights in [&self.of_input, &self.of_state] {
            let packing = weights.charges(ctx, plan)?;
            plan.charge(packing.kept);
            passing = passing.max(packing.peak - packing.kept);
        }
        let SequenceDivision { participants, thread_scratch_len, .. } = self.division(ctx, sizes);
        plan.scratch(thread_scratch_len.saturating_mul(participants * dtype.size()));
        let projecting = self.of_input.scratch(ctx, plan, plan.operand(0)?)?;
        plan.charge(projecting.max(passing));
        let unseen_steps = if plan.wants(0) { 1 } else { steps };
        plan.terms(width.saturating_add(depth).saturating_mul(gates).saturating_mul(unseen_steps));
        Ok(())
    }

    fn takes_view(&self, index: usize) -> bool {
        !matches!(index, LENGTHS | PEEPHOLES | BIASES)
    }

    fn prepare(&mut self, ctx: &Context, constants: &mut Constants) -> Result<()> {
        self.of_input.prepare(ctx, constants)?;
        self.of_state.prepare(ctx, constants)
    }
}

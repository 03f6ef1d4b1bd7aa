//! Operators that are written once, in terms of others, for both a run and its forecast.

use std::cell::{Cell, RefCell};

use smallvec::SmallVec;
use tensorscope_base::{Result, ensure};
use tensorscope_core::{Context, Tensor};

use super::{Constants, Inputs, NodeCall, NodePlan, Operator, Term, built};
use crate::program::{Fact, Frame, NodeInput, SPARE_SLOTS, Wiring};

/// An operator made of others. It sees the dtypes and shapes of its terms, and may branch on them.
///
/// ```text
/// fn compose(&self, steps: &Steps) -> Result<()> {
///     let x = steps.take(0)?;
///     let gate = x.clone().times(self.alpha)?.activate(Activation::Sigmoid)?;
///     steps.output(0, x.times(gate)?)
/// }
/// ```
pub trait Composite: Send + Sync + 'static {
    /// Applies operators to the node's inputs, and sets each output that is wanted.
    fn compose(&self, steps: &Steps) -> Result<()>;

    /// As [`Operator::prepare`]. [`Constants::through`] lets an operator within take its own.
    fn prepare(&mut self, _ctx: &Context, _constants: &mut Constants) -> Result<()> {
        Ok(())
    }
}

/// A [`Composite`] as an [`Operator`].
pub struct Composed<T>(pub T);

/// What the [`Builder`](super::Builder) of a composite returns.
pub fn composed(composite: impl Composite) -> Result<Box<dyn Operator>> {
    built(Composed(composite))
}

impl<T: Composite> Operator for Composed<T> {
    fn run(&self, ctx: &Context, call: &mut NodeCall) -> Result<()> {
        self.0.compose(&Steps::new(ctx, call))
    }

    fn plan(&self, ctx: &Context, plan: &mut NodePlan) -> Result<()> {
        // The steps compute what they can, and count their own work.
        plan.may_compute = false;
        let earlier_work = std::mem::take(&mut plan.simulation.work);
        self.0.compose(&Steps::new(ctx, plan))?;
        plan.nested_work = std::mem::replace(&mut plan.simulation.work, earlier_work);
        Ok(())
    }

    fn takes_view(&self, _: usize) -> bool {
        true
    }

    fn prepare(&mut self, ctx: &Context, constants: &mut Constants) -> Result<()> {
        self.0.prepare(ctx, constants)
    }
}

/// Where a composite's steps happen: in a run or in a forecast. Its terms lie in the spare slots.
pub struct Steps<'a> {
    ctx: Context<'a>,
    runner: RefCell<&'a mut dyn StepRunner>,
    /// The index of the first spare slot, and how many terms stand for each.
    first_slot: usize,
    holders: [Cell<u32>; SPARE_SLOTS],
}

impl<'a> Steps<'a> {
    fn new(ctx: &Context<'a>, runner: &'a mut dyn StepRunner) -> Self {
        let first_slot = runner.frame().slots.len() - SPARE_SLOTS;
        Self { ctx: *ctx, runner: runner.into(), first_slot, holders: Default::default() }
    }

    /// How many inputs the node has, counting those that are left out.
    pub fn count(&self) -> usize {
        self.runner.borrow().count()
    }

    /// Whether an input is there: not left out, and not taken by [`Composite::prepare`].
    pub fn has(&self, index: usize) -> bool {
        self.runner.borrow().has(index)
    }

    /// Whether anything uses an output.
    pub fn wants(&self, index: usize) -> bool {
        self.runner.borrow().wants(index)
    }

    /// An input, which can be asked for again.
    pub fn input(&self, index: usize) -> Result<Term<'_, 'a>> {
        self.new_term(|runner, slot| runner.share_input(index, slot))
    }

    /// [`Self::input`], unless it is not there.
    pub fn optional(&self, index: usize) -> Result<Option<Term<'_, 'a>>> {
        self.has(index).then(|| self.input(index)).transpose()
    }

    /// An input that will not be asked for again, so that a step may overwrite it or append to it.
    pub fn take(&self, index: usize) -> Result<Term<'_, 'a>> {
        self.new_term(|runner, slot| runner.take_input(index, slot))
    }

    /// A tensor that the operator holds.
    pub fn constant(&self, tensor: &Tensor) -> Result<Term<'_, 'a>> {
        self.new_term(|runner, slot| runner.hold(tensor, slot))
    }

    /// The first output of an operator. An input that no other term stands for may be overwritten.
    pub fn apply<'s>(
        &'s self,
        operator: &dyn Operator,
        inputs: impl IntoIterator<Item = impl Into<Option<Term<'s, 'a>>>>,
    ) -> Result<Term<'s, 'a>> {
        let [output] = self.apply_for([true], operator, inputs)?;
        Ok(output.expect("it is wanted"))
    }

    /// Those outputs of an operator that are wanted.
    pub fn apply_for<'s, const N: usize>(
        &'s self,
        wanted: [bool; N],
        operator: &dyn Operator,
        inputs: impl IntoIterator<Item = impl Into<Option<Term<'s, 'a>>>>,
    ) -> Result<[Option<Term<'s, 'a>>; N]> {
        let inputs: SmallVec<[_; 8]> = inputs.into_iter().map(Into::into).collect();
        let mut outputs = [const { None }; N];
        for (output, is_wanted) in outputs.iter_mut().zip(wanted) {
            *output = is_wanted.then(|| self.new_term(|_, _| Ok(()))).transpose()?;
        }
        self.step(operator, &inputs, &outputs.each_ref().map(|it| it.as_ref().map(Term::slot)))?;
        Ok(outputs)
    }

    /// Sets an output of the node, if it is wanted.
    pub fn output(&self, index: usize, term: Term<'_, 'a>) -> Result<()> {
        let slot = self.runner.borrow().wiring().output_slot(index);
        self.step(&crate::operators::views::Identity, &[Some(term)], &[slot])
    }

    fn step(
        &self,
        operator: &dyn Operator,
        inputs: &[Option<Term>],
        outputs: &[Option<usize>],
    ) -> Result<()> {
        self.ctx.check_stop()?;
        let operand = |slot| {
            let is_last = self.holders(slot).get() == 1;
            NodeInput::Slot { slot, is_last, is_disposable: is_last }
        };
        let slots = inputs.iter().map(|term| term.as_ref().map(Term::slot));
        let inputs: SmallVec<[_; 8]> =
            slots.map(|it| it.map_or(NodeInput::Absent, operand)).collect();
        self.runner.borrow_mut().step(&self.ctx, operator, Wiring { inputs: &inputs, outputs })
    }

    fn new_term(
        &self,
        fill: impl FnOnce(&mut dyn StepRunner, usize) -> Result<()>,
    ) -> Result<Term<'_, 'a>> {
        let spare = self.runner.borrow_mut().frame().taken.trailing_ones() as usize;
        ensure!(spare < SPARE_SLOTS, "it needs more than {SPARE_SLOTS} values at once");
        self.runner.borrow_mut().frame().taken |= 1 << spare;
        let term = Term::new(self, self.first_slot + spare);
        let filled = fill(*self.runner.borrow_mut(), term.slot());
        filled.map(|()| term)
    }

    pub(super) fn holders(&self, slot: usize) -> &Cell<u32> {
        &self.holders[slot - self.first_slot]
    }

    pub(super) fn free(&self, slot: usize) {
        let mut runner = self.runner.borrow_mut();
        runner.clear(slot);
        runner.frame().taken &= !(1 << (slot - self.first_slot));
    }

    /// Shows `read` a slot as the only input of a node.
    pub(super) fn read<T>(&self, slot: usize, read: impl FnOnce(&dyn Inputs) -> T) -> T {
        let (mut read, mut result) = (Some(read), None);
        let inputs = &[NodeInput::Slot { slot, is_last: false, is_disposable: false }];
        self.runner.borrow_mut().show(Wiring { inputs, outputs: &[] }, &mut |inputs| {
            result = read.take().map(|read| read(inputs));
        });
        result.expect("it was shown")
    }

    pub(super) fn mark_strings(&self, slot: usize) -> Result<()> {
        self.runner.borrow_mut().mark_strings(slot)
    }
}

/// What a [`NodeCall`] and a [`NodePlan`] each do for [`Steps`].
trait StepRunner: Inputs {
    fn wiring(&self) -> Wiring<'_>;
    fn frame(&mut self) -> &mut Frame;
    fn step(&mut self, ctx: &Context, operator: &dyn Operator, wiring: Wiring) -> Result<()>;
    fn show(&mut self, wiring: Wiring, read: &mut dyn FnMut(&dyn Inputs));
    fn share_input(&mut self, index: usize, slot: usize) -> Result<()>;
    fn take_input(&mut self, index: usize, slot: usize) -> Result<()>;
    fn hold(&mut self, tensor: &Tensor, slot: usize) -> Result<()>;
    fn mark_strings(&mut self, slot: usize) -> Result<()>;
    fn clear(&mut self, slot: usize);
}

/// A term's dtype and shape can be asked for without fail, so only a tensor may become one.
fn require_tensor(inputs: &dyn Inputs, index: usize) -> Result<()> {
    inputs.dtype(index).map(drop)
}

impl StepRunner for NodeCall<'_> {
    fn wiring(&self) -> Wiring<'_> {
        self.wiring
    }

    fn frame(&mut self) -> &mut Frame {
        self.frame
    }

    fn step(&mut self, ctx: &Context, operator: &dyn Operator, wiring: Wiring) -> Result<()> {
        self.frame.step(ctx, operator, wiring, self.run)
    }

    fn show(&mut self, wiring: Wiring, read: &mut dyn FnMut(&dyn Inputs)) {
        read(&NodeCall { frame: self.frame, wiring, run: self.run, produced: 0 });
    }

    fn share_input(&mut self, index: usize, slot: usize) -> Result<()> {
        require_tensor(self, index)?;
        self.frame.store(slot, self.value(index)?.clone())
    }

    fn take_input(&mut self, index: usize, slot: usize) -> Result<()> {
        require_tensor(self, index)?;
        let value = self.take(index)?;
        self.frame.store(slot, value)
    }

    fn hold(&mut self, tensor: &Tensor, slot: usize) -> Result<()> {
        self.frame.store(slot, tensor.clone().into())
    }

    fn mark_strings(&mut self, slot: usize) -> Result<()> {
        self.frame.mark_strings(slot)
    }

    fn clear(&mut self, slot: usize) {
        self.frame.slots[slot] = None;
    }
}

impl StepRunner for NodePlan<'_> {
    fn wiring(&self) -> Wiring<'_> {
        self.wiring
    }

    fn frame(&mut self) -> &mut Frame {
        &mut self.simulation.known
    }

    fn step(&mut self, ctx: &Context, operator: &dyn Operator, wiring: Wiring) -> Result<()> {
        self.simulation.step(ctx, operator, wiring)
    }

    fn show(&mut self, wiring: Wiring, read: &mut dyn FnMut(&dyn Inputs)) {
        read(&NodePlan::new(self.simulation, wiring));
    }

    fn share_input(&mut self, index: usize, slot: usize) -> Result<()> {
        require_tensor(self, index)?;
        let (fact, known) = (self.fact(index)?, self.simulation.known.value(self.wiring, index));
        let known = known.cloned();
        self.simulation.retain(&fact);
        self.simulation.store_known(slot, Fact { kind: fact.kind.shared(), ..fact }, known)
    }

    fn take_input(&mut self, index: usize, slot: usize) -> Result<()> {
        require_tensor(self, index)?;
        let (fact, known) = self.take(index)?;
        self.simulation.store_known(slot, fact, known)
    }

    fn hold(&mut self, tensor: &Tensor, slot: usize) -> Result<()> {
        let fact = Fact::outside(tensor.dtype(), tensor.layout());
        self.simulation.store_known(slot, fact, Some(tensor.clone().into()))
    }

    fn mark_strings(&mut self, slot: usize) -> Result<()> {
        self.require_run();
        self.simulation.mark_strings(slot)
    }

    fn clear(&mut self, slot: usize) {
        self.simulation.clear(slot);
    }
}

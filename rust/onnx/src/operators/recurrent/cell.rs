//! What one step does to the state of one sequence, given the sums of its gates.

use std::iter::zip;

use tensorscope_base::Isa;
use tensorscope_kernels::nn::lstm_step;

use super::function::{CellFloat, GateFunction, map};

#[derive(Clone, Copy, PartialEq)]
pub enum CellKind {
    Plain,
    /// The gates are for update, reset and the candidate. The reset gate scales the state, unless
    /// it `resets_sums` that the state gives the candidate.
    Gru {
        resets_sums: bool,
    },
    /// The gates are for input, output, forgetting and the candidate. If it `couples_gates`, it
    /// forgets as much as it lets in.
    Lstm {
        couples_gates: bool,
    },
}

impl CellKind {
    pub fn gates(self) -> usize {
        self.gate_groups().iter().sum()
    }

    /// How many gates each of a step's products is for.
    pub fn gate_groups(self) -> &'static [usize] {
        match self {
            Self::Plain => &[1],
            Self::Gru { .. } => &[2, 1],
            Self::Lstm { .. } => &[4],
        }
    }

    pub fn default_functions(self) -> &'static [GateFunction] {
        match self {
            Self::Plain => &[GateFunction::TANH],
            Self::Gru { .. } => &[GateFunction::SIGMOID, GateFunction::TANH],
            Self::Lstm { .. } => &[GateFunction::SIGMOID, GateFunction::TANH, GateFunction::TANH],
        }
    }
}

/// The cell of one direction. Its methods take `sums` from the state, which they overwrite, and
/// what is `projected` from the input.
#[derive(Clone, Copy)]
pub struct Cell<'a, T> {
    pub isa: Isa,
    /// For the gates, the candidate and the output, as far as the kind has them.
    pub functions: &'a [GateFunction],
    /// The bound on each gate's sum.
    pub clip: Option<f32>,
    pub peepholes: Option<&'a [T]>,
}

impl<T: CellFloat> Cell<'_, T> {
    pub fn plain(&self, sums: &mut [T], projected: &[T], hidden: &mut [T]) {
        self.open_gates(sums, projected);
        hidden.copy_from_slice(sums);
    }

    /// Turns sums into gates that depend on nothing else.
    pub fn open_gates(&self, sums: &mut [T], projected: &[T]) {
        combine(sums, projected, T::add);
        self.activate(0, sums);
    }

    /// Finishes a GRU's step, whose reset gate has been applied.
    pub fn gru(&self, update: &[T], sums: &mut [T], projected: &[T], hidden: &mut [T]) {
        combine(sums, projected, T::add);
        self.activate(1, sums);
        for (state, (&kept, &candidate)) in zip(hidden, zip(update, &*sums)) {
            *state = (T::of(1.0) - kept) * candidate + kept * *state;
        }
    }

    pub fn lstm(
        &self,
        couples_gates: bool,
        sums: &mut [T],
        projected: &[T],
        [hidden, memory]: [&mut [T]; 2],
    ) {
        let is_usual = !couples_gates && self.clip.is_none() && self.peepholes.is_none();
        if is_usual && self.functions == (CellKind::Lstm { couples_gates }).default_functions() {
            return lstm_step(self.isa, [sums, projected], hidden, memory);
        }
        let width = hidden.len();
        combine(sums, projected, T::add);
        let (gates, candidate) = sums.split_at_mut(3 * width);
        self.activate(1, candidate);
        if self.peepholes.is_none() {
            self.activate(0, gates);
        }
        let (input, rest) = gates.split_at_mut(width);
        let (output, forget) = rest.split_at_mut(width);
        self.peep(0, input, memory);
        self.peep(2, forget, memory);
        if couples_gates {
            combine(forget, input, |_, admitted| T::of(1.0) - admitted);
        }
        for ((state, &kept), (&admitted, &candidate)) in
            zip(zip(&mut *memory, &*forget), zip(&*input, &*candidate))
        {
            *state = kept * *state + admitted * candidate;
        }
        self.peep(1, output, memory);
        hidden.copy_from_slice(memory);
        self.functions[2].apply(self.isa, hidden);
        combine(hidden, output, T::mul);
    }

    /// Opens a gate that looks at the memory, if gates do.
    fn peep(&self, gate: usize, sums: &mut [T], memory: &[T]) {
        let Some(peepholes) = self.peepholes else { return };
        for (sum, (&weight, &state)) in
            zip(&mut *sums, zip(&peepholes[gate * memory.len()..], memory))
        {
            *sum += weight * state;
        }
        self.activate(0, sums);
    }

    fn activate(&self, function: usize, sums: &mut [T]) {
        if let Some(most) = self.clip.map(T::of) {
            map(sums, |x| if x > most { most } else { x });
            map(sums, |x| if x < -most { -most } else { x });
        }
        self.functions[function].apply(self.isa, sums);
    }
}

#[inline(always)]
pub fn combine<T: Copy>(values: &mut [T], others: &[T], op: impl Fn(T, T) -> T) {
    zip(values, others).for_each(|(value, &other)| *value = op(*value, other));
}

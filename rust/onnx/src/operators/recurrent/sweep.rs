//! Takes some sequences through time in one direction.

use std::iter::zip;
use std::ops::Range;

use tensorscope_base::Result;
use tensorscope_core::{Context, SharedSlice};

use super::cell::{Cell, CellKind, combine};
use super::function::CellFloat;
use super::weights::Projection;

/// The lengths of a layer's axes.
#[derive(Clone, Copy)]
pub struct LayerSizes {
    pub steps: usize,
    pub directions: usize,
    pub batch: usize,
    /// Of the state.
    pub width: usize,
}

/// One task. Sequences do not affect each other, so it never waits for another.
pub struct Sweep<'a, T> {
    pub kind: CellKind,
    pub sizes: LayerSizes,
    pub direction: usize,
    pub is_reversed: bool,
    /// Those that each step may use.
    pub threads: usize,
    /// Its part of the batch, and the length of each of those sequences unless all are whole.
    pub sequences: Range<usize>,
    pub lengths: Option<&'a [i32]>,
    pub cell: Cell<'a, T>,
    /// What takes the state to the sums of each group of gates.
    pub affines: &'a [Projection<'a>],
    /// What the input gives the gates: `[steps, batch, gates * width]`.
    pub projected: &'a [T],
    /// The states of its sequences. Only an LSTM has memory.
    pub hidden: &'a mut [T],
    pub memory: &'a mut [T],
    /// The states at all times, if they are wanted: `[steps, directions, batch, width]`.
    pub history: Option<SharedSlice<'a, T>>,
}

impl<'a, T: CellFloat> Sweep<'a, T> {
    /// `scratch` has room for one gate more than the kind has, for each sequence.
    ///
    /// # Safety
    /// No other thread may use the history of these sequences in this direction.
    pub unsafe fn run(mut self, ctx: &Context, scratch: &mut [T]) -> Result<()> {
        let (LayerSizes { steps, directions, batch, width }, progress) =
            (self.sizes, ctx.progress());
        let longest = (0..self.sequences.len()).map(|row| self.length(row)).max().unwrap_or(0);
        for step in 0..steps {
            progress.advance(self.hidden.len().saturating_mul(width))?;
            if step < longest {
                self.step(ctx, step, scratch)?;
            }
            let Some(history) = self.history else { continue };
            for (row, sequence) in self.sequences.clone().enumerate() {
                let time = self.time(row, step);
                let frame = time.unwrap_or(step) * directions + self.direction;
                let start = (frame * batch + sequence) * width;
                // SAFETY: the caller's promise.
                let target = unsafe { history.slice(start..start + width) };
                match time {
                    Some(_) => target.copy_from_slice(&self.hidden[row * width..][..width]),
                    None => target.fill(T::default()),
                }
            }
        }
        // As in ONNX Runtime, an empty sequence does not keep its initial state.
        for row in 0..self.sequences.len() {
            if self.length(row) == 0 {
                self.states(row).into_iter().for_each(|state| state.fill(T::default()));
            }
        }
        Ok(())
    }

    fn step(&mut self, ctx: &Context, step: usize, scratch: &mut [T]) -> Result<()> {
        let (cell, width) = (self.cell, self.sizes.width);
        let gates = self.kind.gate_groups()[0];
        let (sums, rest) = scratch.split_at_mut(gates * self.hidden.len());
        self.affines[0].write(ctx, self.threads, self.hidden, sums)?;
        for (row, sums) in sums.chunks_exact_mut(gates * width).enumerate() {
            let Some(projected) = self.projected(row, step) else { continue };
            match self.kind {
                CellKind::Plain => cell.plain(sums, projected, self.states(row)[0]),
                CellKind::Gru { .. } => cell.open_gates(sums, projected),
                CellKind::Lstm { couples_gates } => {
                    cell.lstm(couples_gates, sums, projected, self.states(row));
                }
            }
        }
        let CellKind::Gru { resets_sums } = self.kind else { return Ok(()) };

        let reset = |rows: &mut [T]| {
            for (row, gates) in zip(rows.chunks_exact_mut(width), sums.chunks_exact(2 * width)) {
                combine(row, &gates[width..], T::mul);
            }
        };
        let (candidates, rest) = rest.split_at_mut(self.hidden.len());
        if resets_sums {
            self.affines[1].write(ctx, self.threads, self.hidden, candidates)?;
            reset(candidates);
        } else {
            let states = &mut rest[..self.hidden.len()];
            states.copy_from_slice(self.hidden);
            reset(states);
            self.affines[1].write(ctx, self.threads, states, candidates)?;
        }
        for (row, candidate) in candidates.chunks_exact_mut(width).enumerate() {
            if let Some(projected) = self.projected(row, step) {
                let update = &sums[2 * row * width..][..width];
                cell.gru(update, candidate, &projected[2 * width..], self.states(row)[0]);
            }
        }
        Ok(())
    }

    /// The lengths have been checked, but the caller's thread could since have changed them.
    fn length(&self, row: usize) -> usize {
        self.lengths.map_or(usize::MAX, |it| it[row] as usize).min(self.sizes.steps)
    }

    /// The time that a sequence is at, unless it has ended.
    fn time(&self, row: usize, step: usize) -> Option<usize> {
        let remaining = self.length(row).checked_sub(step + 1)?;
        Some(if self.is_reversed { remaining } else { step })
    }

    fn projected(&self, row: usize, step: usize) -> Option<&'a [T]> {
        let len = self.kind.gates() * self.sizes.width;
        let number = self.time(row, step)? * self.sizes.batch + self.sequences.start + row;
        Some(&self.projected[number * len..][..len])
    }

    fn states(&mut self, row: usize) -> [&mut [T]; 2] {
        let place = row * self.sizes.width..(row + 1) * self.sizes.width;
        [&mut self.hidden[place.clone()], self.memory.get_mut(place).unwrap_or_default()]
    }
}

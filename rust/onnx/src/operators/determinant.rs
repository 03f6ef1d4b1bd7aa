//! `Det`.

use tensorscope_base::{Element, Progress, Result, bail};
use tensorscope_core::{Context, Dims, SharedSlice};

use super::elementwise::CHUNK;
use super::formula::{elements, widened, with_real};
use crate::operator::{Call, Definition, Inputs, Operator, Plan};

pub(super) const DEFINITIONS: &[Definition] =
    &[Definition::new("Det", 11, 1..=1, |_| widened(Determinant))];

/// The determinant of each matrix, computed in `float64`.
struct Determinant;

/// Square matrices, and how they are shared among threads.
struct Stack {
    batch: Dims,
    side: usize,
    per_task: usize,
    tasks: usize,
}

impl Stack {
    fn new(shape: &[usize]) -> Result<Self> {
        let (batch, side) = match *shape {
            [ref batch @ .., rows, columns] if rows == columns => (Dims::from_slice(batch), rows),
            _ => bail!("it needs square matrices, not shape {shape:?}"),
        };
        let per_task = CHUNK.div_ceil(side.saturating_pow(3).max(1));
        let tasks = batch.iter().product::<usize>().div_ceil(per_task);
        Ok(Self { batch, side, per_task, tasks })
    }

    /// The elements of a matrix for each thread.
    fn scratch_len(&self, ctx: &Context) -> usize {
        (self.side * self.side).saturating_mul(ctx.pool().lanes(self.tasks))
    }
}

/// The product of the pivots of an elimination, which overwrites the matrix.
fn eliminate(matrix: &mut [f64], side: usize, progress: &Progress) -> Result<f64> {
    let mut product = 1.0;
    for column in 0..side {
        let (pivot_row, below) = matrix[column * side..].split_at_mut(side);
        // A NaN counts as the largest, and so reaches the product.
        let size = |row: &[f64]| row[column].abs().to_bits();
        let best = below.chunks_exact_mut(side).max_by_key(|row| size(row));
        if let Some(best) = best.filter(|best| size(best) > size(pivot_row)) {
            pivot_row.swap_with_slice(best);
            product = -product;
        }
        let pivot = pivot_row[column];
        if pivot == 0.0 {
            return Ok(0.0);
        }
        product *= pivot;
        for row in below.chunks_exact_mut(side) {
            progress.advance(side - column)?;
            let factor = row[column] / pivot;
            for (element, above) in row[column..].iter_mut().zip(&pivot_row[column..]) {
                *element -= factor * above;
            }
        }
    }
    Ok(product)
}

impl Operator for Determinant {
    fn run(&self, ctx: &Context, call: &mut Call) -> Result<()> {
        let x = call.input(0)?;
        let stack = Stack::new(x.shape())?;
        let mut result = ctx.uninit(x.dtype(), &stack.batch)?;
        let mut scratch = ctx.scratch::<f64>(stack.scratch_len(ctx))?;
        let (count, area) = (result.size(), stack.side * stack.side);
        with_real!(x.dtype(), T => {
            let (matrices, results) = (elements::<T>(x)?, SharedSlice::new(result.fresh::<T>()));
            ctx.run_with(stack.tasks, &mut scratch, area, |task, matrix| {
                let (first, progress) = (task * stack.per_task, ctx.progress());
                // SAFETY: each task has a range of results of its own.
                let own = unsafe { results.slice(first..count.min(first + stack.per_task)) };
                for (result, number) in own.iter_mut().zip(first..) {
                    for step in progress.steps(area) {
                        step?.for_each(|at| matrix[at] = matrices[number * area + at].cast());
                    }
                    *result = eliminate(matrix, stack.side, &progress)?.cast();
                }
                Ok(())
            })
        })?;
        call.output(result)
    }

    fn plan(&self, ctx: &Context, plan: &mut Plan) -> Result<()> {
        let stack = Stack::new(plan.shape(0)?)?;
        plan.scratch(stack.scratch_len(ctx).saturating_mul(size_of::<f64>()));
        plan.terms(stack.side.saturating_pow(3) / 3);
        plan.output(plan.dtype(0)?, &stack.batch)
    }
}

//! Runs any reducer over any axes of any view.

use std::ops::Range;

use bytemuck::cast_slice;
use tensorscope_base::{DType, Isa, Progress, Result, with_width};
use tensorscope_core::{Context, Tensor};
use tensorscope_kernels::reduce::{ROW_GROUP, Reducer, SpacedRows, Traversal};

use super::axes::Reduced;
use super::stage::{BLOCK_BYTES, ConversionStage, Rectangle, StackBlock};
use super::tiling::{ReductionPlan, ReductionTile};

/// The fewest elements that are worth a task.
const TASK_ELEMENTS: usize = 1 << 17;
/// With fewer tiles of results than this, each result's elements are split between tasks too. It
/// is a constant, so that rounding does not depend on the thread count.
const ENOUGH_TASKS: usize = 512;
/// The most bytes in the states of those tasks, which one thread merges.
const PARTS_BYTES: usize = 32 * BLOCK_BYTES;

/// One reduction.
pub(super) struct Reduction<'a> {
    pub input: &'a Tensor,
    pub axes: &'a Reduced,
    pub reducer: Reducer,
    /// A dtype to which elements are cast before the reducer sees them.
    pub cast: DType,
    /// The dtype of the result.
    pub dtype: DType,
    /// The count that the reducer finishes with.
    pub count: f64,
    /// The mean behind each result, for a reducer that needs it.
    pub means: &'a [f64],
}

impl<'a> Reduction<'a> {
    pub fn new(input: &'a Tensor, axes: &'a Reduced, reducer: Reducer, dtype: DType) -> Self {
        let (cast, count) = (input.dtype(), axes.count as f64);
        Self { input, axes, reducer, cast, dtype, count, means: &[] }
    }

    pub fn run(&self, ctx: &Context) -> Result<Tensor> {
        let result = ctx.uninit(self.dtype, &self.axes.shape)?;
        if result.size() == 0 {
            return Ok(result);
        }
        let Reducer { state_size, traversal, .. } = self.reducer;
        let most_results = BLOCK_BYTES / state_size.max(self.dtype.size());
        let plan = ReductionPlan::new(self.input.layout(), self.axes, traversal, most_results);
        let tiles = plan.kept.tile_count();
        let tasks = (self.input.size() / TASK_ELEMENTS).max(1);
        let parts = match traversal {
            Traversal::Sequential => 1,
            _ => {
                let most = most_parts(plan.kept.tile_len() * state_size);
                (tasks.min(most) / tiles).min(plan.reduced.tile_count())
            }
        };
        let run = ReductionCall { reduction: self, plan, result: &result, isa: ctx.isa() };
        if parts > 1 {
            // SAFETY: nothing else writes the new result.
            unsafe { run.in_parts(ctx, parts) }?;
        } else {
            let tasks = tasks.min(tiles);
            ctx.run(tasks, |task| {
                // SAFETY: the tasks' shares do not overlap.
                unsafe { run.whole_tiles(share(tiles, task, tasks), &ctx.progress()) }
            })?;
        }
        Ok(result)
    }
}

/// No less than the scratch of any one-pass reduction from one shape to another.
pub fn most_scratch(input: &[usize], output: &[usize]) -> usize {
    /// No reducer's state is larger.
    const STATE_BYTES: usize = 64;
    let [elements, results] = [input, output].map(|shape| shape.iter().product::<usize>());
    match (elements / TASK_ELEMENTS).min(ENOUGH_TASKS) {
        0 | 1 => 0,
        tasks => (tasks * results.saturating_mul(STATE_BYTES).min(BLOCK_BYTES)).min(PARTS_BYTES),
    }
}

/// The most tasks that may each have states of so many bytes.
fn most_parts(state_bytes: usize) -> usize {
    ENOUGH_TASKS.min(PARTS_BYTES / state_bytes.next_multiple_of(64))
}

/// Share number `part` of `0..total`, cut into `parts` nearly equal ranges.
pub(crate) fn share(total: usize, part: usize, parts: usize) -> Range<usize> {
    let start = |part: usize| part * (total / parts) + part.min(total % parts);
    start(part)..start(part + 1)
}

struct ReductionCall<'a> {
    reduction: &'a Reduction<'a>,
    plan: ReductionPlan,
    /// New, and written by several threads at once, so no slice may be made of it.
    result: &'a Tensor,
    isa: Isa,
}

impl ReductionCall<'_> {
    /// Computes some tiles of results from start to finish.
    ///
    /// # Safety
    /// No other thread may use these tiles.
    unsafe fn whole_tiles(&self, tiles: Range<usize>, progress: &Progress) -> Result<()> {
        let (mut states, mut stage) = (StackBlock::new(), ConversionStage::new(self.isa));
        for number in tiles {
            let results = self.plan.kept.tile(number);
            let states = states.first(results.len * self.reduction.reducer.state_size);
            self.accumulate(
                results,
                0..self.plan.reduced.tile_count(),
                states,
                &mut stage,
                progress,
            )?;
            // SAFETY: the tile is one of the caller's.
            unsafe { self.finish(results, states, &mut stage) };
        }
        Ok(())
    }

    /// Computes each tile of results as `parts` sets of states, and merges those in order.
    ///
    /// # Safety
    /// No other thread may use the result.
    #[inline(never)]
    unsafe fn in_parts(&self, ctx: &Context, parts: usize) -> Result<()> {
        let (ReductionPlan { kept, reduced, .. }, reducer) = (&self.plan, &self.reduction.reducer);
        // Whole cache lines, so that threads do not contend for one.
        let slot = (kept.tile_len() * reducer.state_size).next_multiple_of(64);
        let mut slots = ctx.scratch::<u8>(kept.tile_count() * parts * slot)?;
        // A task takes neighbouring parts, so that its thread reads long runs of memory.
        let together = (slots.len() / slot).div_ceil(16 * ctx.pool().threads());
        ctx.try_for_each_chunk(&mut slots, together * slot, |start, slots| {
            let (mut stage, progress) = (ConversionStage::new(self.isa), ctx.progress());
            for (states, number) in slots.chunks_exact_mut(slot).zip(start / slot..) {
                let results = kept.tile(number / parts);
                let states = &mut states[..results.len * reducer.state_size];
                let tiles = share(reduced.tile_count(), number % parts, parts);
                self.accumulate(results, tiles, states, &mut stage, &progress)?;
            }
            Ok(())
        })?;
        for (number, slots) in slots.chunks_exact_mut(parts * slot).enumerate() {
            // SAFETY: the whole result is this thread's, as the tasks wrote only states.
            unsafe { self.merge_and_finish(kept.tile(number), slots, slot) };
        }
        Ok(())
    }

    /// # Safety
    /// No other thread may use this tile.
    #[inline(never)]
    unsafe fn merge_and_finish(&self, results: ReductionTile, slots: &mut [u8], slot: usize) {
        let reducer = &self.reduction.reducer;
        let (first, others) = slots.split_at_mut(slot);
        let states = &mut first[..results.len * reducer.state_size];
        for other in others.chunks_exact(slot) {
            (reducer.merge)(states, &other[..states.len()]);
        }
        // SAFETY: the tile is the caller's.
        unsafe { self.finish(results, states, &mut ConversionStage::new(self.isa)) };
    }

    fn accumulate(
        &self,
        results: ReductionTile,
        tiles: Range<usize>,
        states: &mut [u8],
        stage: &mut ConversionStage,
        progress: &Progress,
    ) -> Result<()> {
        let Reduction { reducer, means, .. } = self.reduction;
        let step = self.plan.kept.run().step;
        (reducer.start)(states, &|index| {
            means[(results.position + index as isize * step) as usize]
        });
        for number in tiles.clone() {
            if number > tiles.start && (reducer.settled)(states) {
                break;
            }
            let elements = self.plan.reduced.tile(number);
            self.feed(results, elements, states, stage);
            progress.advance(results.len * elements.len)?;
        }
        progress.advance(results.len)
    }

    /// Feeds one rectangle to the states of its results.
    fn feed(
        &self,
        results: ReductionTile,
        elements: ReductionTile,
        states: &mut [u8],
        stage: &mut ConversionStage,
    ) {
        let &Reduction { input, ref reducer, cast, .. } = self.reduction;
        let (kept, reduced, across) =
            (self.plan.kept.run(), self.plan.reduced.run(), self.plan.across);
        let (kernel, [count, len], strides) = match across {
            true => (reducer.across, [elements.len, results.len], [reduced.stride, kept.stride]),
            false => (reducer.along, [results.len, elements.len], [kept.stride, reduced.stride]),
        };
        let first = input.offset().wrapping_add_signed(results.offset + elements.offset);
        let (position, position_step) = (elements.position as usize, reduced.step as usize);
        let data = with_width!(input.dtype(), T => cast_slice(input.data::<T>()));
        let rectangle =
            SpacedRows { data, first, stride: strides[0], count, len, position, position_step };
        let readable = input.dtype().has_bits_of(cast) && cast.has_bits_of(reducer.input);
        if readable && (strides[1] == 1 || len == 1) {
            return kernel(self.isa, &rectangle, states);
        }

        let capacity =
            BLOCK_BYTES / input.dtype().size().max(cast.size()).max(reducer.input.size());
        // Rows that share cache lines are gathered together.
        let together = across || strides[0].unsigned_abs() < strides[1].unsigned_abs();
        let columns = len.min(capacity / if together { count.min(ROW_GROUP) } else { 1 });
        let rows = capacity / columns;
        for row in (0..count).step_by(rows) {
            for column in (0..len).step_by(columns) {
                let shape @ [count, len] = [rows.min(count - row), columns.min(len - column)];
                let offset = first
                    .wrapping_add_signed(row as isize * strides[0] + column as isize * strides[1]);
                let data =
                    stage.read(input, Rectangle { offset, shape, strides }, &[cast, reducer.input]);
                let (result, element) = if across { (column, row) } else { (row, column) };
                let position = position + element * position_step;
                let block = SpacedRows {
                    data,
                    first: 0,
                    stride: len as isize,
                    count,
                    len,
                    position,
                    position_step,
                };
                kernel(self.isa, &block, &mut states[result * reducer.state_size..]);
            }
        }
    }

    /// # Safety
    /// No other thread may use this tile.
    unsafe fn finish(&self, results: ReductionTile, states: &[u8], stage: &mut ConversionStage) {
        let Reduction { reducer, count, .. } = self.reduction;
        let run = Rectangle::run(results.position as usize, results.len, self.plan.kept.run().step);
        // SAFETY: the result is new, and the tile is the caller's.
        unsafe {
            stage.write(self.result, run, reducer.output, |values| {
                (reducer.finish)(states, *count, values);
            });
        }
    }
}

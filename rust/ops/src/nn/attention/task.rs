//! Takes a chunk of queries past keys and values, a block at a time, with a running softmax for
//! each query.

use std::iter::zip;
use std::ops::Range;

use tensorscope_base::{DType, Element, Progress, Result};
use tensorscope_core::{Context, SharedSlice};
use tensorscope_kernels::gemm::{Epilogue, Gemm, Left, Matrix, Panels, pieces};
use tensorscope_kernels::nn::{RunningSoftmax, WorkingFloat, scale};

use super::plan::{AttentionPlan, CHUNK, KEYS, STRIP};
use super::{Attention, Causality, Heads, UndefinedRows};

/// What the tasks of one call share.
pub struct AttentionCall<'a> {
    pub options: &'a Attention,
    pub plan: AttentionPlan,
    pub operands: [Heads; 3],
    pub mask: Option<Heads>,
    pub out: Heads,
}

/// Some positions of some stacked heads.
struct Chunk {
    first_head: usize,
    positions: Range<usize>,
}

/// A block of transposed keys or of values, as the right operand of a product.
enum RightBlock {
    /// For tiles.
    Packed(Panels),
    /// For one query at a time.
    Strided(Matrix),
}

impl AttentionCall<'_> {
    /// # Safety
    /// The heads must be readable and of the planned lengths, and those of `out` this call's alone.
    pub unsafe fn run<T: WorkingFloat>(&self, ctx: &Context) -> Result<()> {
        let (AttentionPlan { spans, split, .. }, [own, partials]) =
            (self.plan, self.plan.scratch_lens());
        let scratch = ctx.scratch::<T>(own.saturating_add(partials));
        let mut scratch =
            scratch.map_err(|error| error.allocating("blocks of attention scores"))?;
        let (workspaces, partials) = scratch.split_at_mut(own);
        let (len, shared) = (self.plan.partial_len(), SharedSlice::new(partials));
        split.run(ctx, workspaces, |part, workspace| {
            let progress = ctx.progress();
            for task in part.items {
                let (chunk, first) = (self.chunk(task / spans), task % spans * self.plan.span);
                let states = &mut [RunningSoftmax::start(); CHUNK][..self.rows(&chunk)];
                let keys = first..self.plan.lengths.keys.min(first + self.plan.span);
                // SAFETY: the caller vouches for the heads. Each task has a partial result of its
                // own, or else rows of the result.
                unsafe {
                    let sums = self.attend(&chunk, keys, states, workspace, &progress)?;
                    match spans {
                        1 => self.finish(&chunk, states, sums, &progress)?,
                        _ => keep(states, sums, shared.slice(task * len..(task + 1) * len)),
                    }
                }
            }
            Ok(())
        })?;
        let progress = ctx.progress();
        for (number, partials) in partials.chunks_mut((spans * len).max(1)).enumerate() {
            // SAFETY: the tasks are over, and wrote nothing to the result.
            unsafe { self.join(&self.chunk(number), partials, &progress) }?;
        }
        Ok(())
    }

    fn chunk(&self, number: usize) -> Chunk {
        let AttentionPlan { stacked, positions, chunks, lengths, .. } = self.plan;
        // Late queries come first, since under a causal mask they take longest.
        let first = (chunks - 1 - number % chunks) * positions;
        Chunk {
            first_head: number / chunks * stacked,
            positions: first..lengths.queries.min(first + positions),
        }
    }

    fn rows(&self, chunk: &Chunk) -> usize {
        chunk.positions.len() * self.plan.stacked
    }

    /// How many keys, from the first, the query at a position sees.
    fn visible(&self, position: usize) -> usize {
        let lengths = &self.plan.lengths;
        match self.options.causality {
            Causality::None => lengths.keys,
            Causality::FromFirstKey => position + 1,
            Causality::ToLastKey => lengths.keys.saturating_sub(lengths.queries - 1 - position),
        }
    }

    /// One head's rows among the stacked ones.
    fn head_of<T: WorkingFloat>(
        &self,
        stacked: &mut [T],
        head: usize,
        chunk: &Chunk,
        cols: usize,
    ) -> Matrix {
        let (all, rows) = (dense(stacked, self.rows(chunk), cols), chunk.positions.len());
        Matrix { rows, row_stride: (self.plan.stacked * cols) as isize, ..all }
            .shifted((head * cols) as isize)
    }

    /// Returns the weighted sums of these keys' values, which `states` have yet to divide.
    ///
    /// # Safety
    /// As for [`Self::run`].
    unsafe fn attend<'w, T: WorkingFloat>(
        &self,
        chunk: &Chunk,
        span: Range<usize>,
        states: &mut [RunningSoftmax<T>],
        mut workspace: &'w mut [T],
        progress: &Progress,
    ) -> Result<&'w mut [T]> {
        let AttentionPlan { gemm, stacked, lengths, .. } = self.plan;
        let (isa, depth, width, rows) = (gemm.isa(), lengths.depth, lengths.width, states.len());
        let [queries, key_stage, value_stage, scores, mask_row, sums] =
            self.plan.regions.map(|len| workspace.split_off_mut(..len).expect("it was planned"));
        let [query, key, value] = &self.operands;
        let (key, value) = (key.get(chunk.first_head), value.get(chunk.first_head));
        let factor: T = self.options.scale.unwrap_or((depth.max(1) as f64).sqrt().recip()).cast();
        let position = |row: usize| chunk.positions.start + row / stacked;

        for head in 0..stacked {
            let own = query.get(chunk.first_head + head).block(chunk.positions.clone(), 0..depth);
            // SAFETY: the rows lie within the query, and `dense` has checked the region.
            unsafe {
                gemm.copy_in_steps(&own, &self.head_of(queries, head, chunk, depth), progress)
            }?;
        }
        let sums = &mut sums[..rows * width];
        for step in progress.steps(sums.len()) {
            sums[step?].fill(T::default());
        }
        let mut mask =
            MaskRow { heads: self.mask.as_ref(), latest: None, terms: mask_row, read: None };
        let end = span.end.min(self.visible(chunk.positions.end - 1)).max(span.start);
        for block in
            pieces(end - span.start, KEYS).map(|it| span.start + it.start..span.start + it.end)
        {
            let (keys, values) =
                (key.block(block.clone(), 0..depth), value.block(block.clone(), 0..width));
            // SAFETY: the blocks lie within their operands, and the plan gave each whole panels.
            let (keys, values) = unsafe {
                (
                    self.prepare_right(&keys.transposed(), key_stage),
                    self.prepare_right(&values, value_stage),
                )
            };
            let len = block.len();
            for strip in
                pieces(rows, STRIP).filter(|it| self.visible(position(it.end - 1)) > block.start)
            {
                let left = dense(&mut queries[strip.start * depth..], strip.len(), depth);
                // SAFETY: the queries, the keys and the scores are separate regions.
                unsafe {
                    keys.multiply(gemm, &left, &dense(scores, strip.len(), len), false, progress)
                }?;
                let (mut at, mut head) = (position(strip.start), strip.start % stacked);
                for (row, scores) in strip.clone().zip(scores.chunks_mut(len)) {
                    let seen = self.visible(at).saturating_sub(block.start).min(len);
                    let (seen, unseen) = scores.split_at_mut(seen);
                    unseen.fill(T::default());
                    // SAFETY: the mask was broadcast to the scores, of which this is a part.
                    let terms = unsafe { mask.read(gemm, chunk.first_head + head, at, &block) };
                    let decay = states[row].absorb(isa, seen, factor, terms);
                    if block.start > span.start {
                        scale(isa, &mut sums[row * width..][..width], decay);
                    }
                    (at, head) = if head + 1 == stacked { (at + 1, 0) } else { (at, head + 1) };
                }
                let out = dense(&mut sums[strip.start * width..], strip.len(), width);
                // SAFETY: the scores, the values and the sums are separate regions.
                unsafe {
                    values.multiply(gemm, &dense(scores, strip.len(), len), &out, true, progress)
                }?;
            }
        }
        Ok(sums)
    }

    /// # Safety
    /// The block must be readable, and the stage the one that was planned for it.
    unsafe fn prepare_right<T: WorkingFloat>(&self, block: &Matrix, stage: &mut [T]) -> RightBlock {
        let gemm = self.plan.gemm;
        // SAFETY: the caller's promise. A dense copy is no larger than panels are.
        unsafe {
            if self.plan.packs {
                let (target, stride) =
                    (stage.as_mut_ptr().cast(), gemm.workspace_stride(block.rows));
                return RightBlock::Packed(gemm.pack(block, target, stride));
            }
            if gemm.is_native(block.dtype) && (block.row_stride == 1 || block.col_stride == 1) {
                return RightBlock::Strided(*block);
            }
            let copy = match block.is_column_major() {
                true => dense(stage, block.cols, block.rows).transposed(),
                false => dense(stage, block.rows, block.cols),
            };
            gemm.copy(block, &copy);
            RightBlock::Strided(copy)
        }
    }

    /// Merges what each span of keys gave a chunk, in order, and writes the result.
    ///
    /// # Safety
    /// As for [`Self::finish`].
    unsafe fn join<T: WorkingFloat>(
        &self,
        chunk: &Chunk,
        partials: &mut [T],
        progress: &Progress,
    ) -> Result<()> {
        let (rows, width, len) =
            (self.rows(chunk), self.plan.lengths.width, self.plan.partial_len());
        let state = |partial: &[T], row: usize| RunningSoftmax {
            peak: partial[rows * width + 2 * row],
            total: partial[rows * width + 2 * row + 1],
        };
        let (first, others) = partials.split_at_mut(len);
        let states = &mut [RunningSoftmax::start(); CHUNK][..rows];
        for (row, merged) in states.iter_mut().enumerate() {
            *merged = state(first, row);
            for other in others.chunks(len) {
                progress.advance(width)?;
                let [own, theirs] = merged.merge(state(other, row));
                for (sum, &term) in zip(&mut first[row * width..][..width], &other[row * width..]) {
                    *sum = *sum * own + term * theirs;
                }
            }
        }
        // SAFETY: the caller's promise.
        unsafe { self.finish(chunk, states, first, progress) }
    }

    /// Divides the sums by their weights' totals, and writes them.
    ///
    /// # Safety
    /// No other thread may have this chunk of the result.
    unsafe fn finish<T: WorkingFloat>(
        &self,
        chunk: &Chunk,
        states: &[RunningSoftmax<T>],
        sums: &mut [T],
        progress: &Progress,
    ) -> Result<()> {
        let (gemm, width) = (self.plan.gemm, self.plan.lengths.width);
        for (state, sums) in zip(states, sums.chunks_mut(width)) {
            progress.advance(width)?;
            let total: f64 = state.total.cast();
            match self.options.undefined {
                UndefinedRows::ZeroIfMasked if total == 0.0 => {}
                UndefinedRows::Zero if total == 0.0 || total.is_nan() => sums.fill(T::default()),
                _ => scale(gemm.isa(), sums, total.recip().cast()),
            }
        }
        for head in 0..self.plan.stacked {
            let out =
                self.out.get(chunk.first_head + head).block(chunk.positions.clone(), 0..width);
            // SAFETY: the rows lie within the new result, and are the caller's.
            unsafe { gemm.copy_in_steps(&self.head_of(sums, head, chunk, width), &out, progress) }?;
        }
        Ok(())
    }
}

/// Stores a span's sums, and after them its states.
fn keep<T: WorkingFloat>(states: &[RunningSoftmax<T>], sums: &[T], partial: &mut [T]) {
    let (kept_sums, kept_states) = partial.split_at_mut(sums.len());
    kept_sums.copy_from_slice(sums);
    zip(kept_states.as_chunks_mut().0, states).for_each(|(kept, it)| *kept = [it.peak, it.total]);
}

impl RightBlock {
    /// Sets `out` to `left` times this, or adds that to it. Both are dense.
    ///
    /// # Safety
    /// All three must be valid as the kernels demand.
    unsafe fn multiply(
        &self,
        gemm: Gemm,
        left: &Matrix,
        out: &Matrix,
        adds: bool,
        progress: &Progress,
    ) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe {
            let right = match self {
                Self::Packed(panels) => {
                    return gemm.multiply(
                        &Left::of(left),
                        panels,
                        &Epilogue::accumulating(*out, adds),
                        progress,
                    );
                }
                Self::Strided(matrix) => matrix.transposed(),
            };
            if !adds {
                out.origin.write_bytes(0, out.rows * out.cols * out.dtype.size());
            }
            for row in 0..left.rows {
                progress.advance(right.rows * right.cols.max(1))?;
                let [factors, sums] =
                    [left, out].map(|it| it.block(row..row + 1, 0..it.cols).transposed());
                gemm.add_matrix_vector(&right, &factors, &sums);
            }
        }
        Ok(())
    }
}

/// Part of a row of the mask, as the terms to add.
struct MaskRow<'a, T> {
    heads: Option<&'a Heads>,
    /// The last head that was asked for, and its matrix.
    latest: Option<(usize, Matrix)>,
    terms: &'a mut [T],
    /// Where the terms are from, and how many. Most masks repeat for every head or query.
    read: Option<(*mut u8, usize)>,
}

impl<T: WorkingFloat> MaskRow<'_, T> {
    /// # Safety
    /// The mask must be readable, and have these elements.
    unsafe fn read(
        &mut self,
        gemm: Gemm,
        head: usize,
        position: usize,
        keys: &Range<usize>,
    ) -> Option<&[T]> {
        let heads = self.heads?;
        let matrix =
            self.latest.filter(|it| it.0 == head).map_or_else(|| heads.get(head), |it| it.1);
        self.latest = Some((head, matrix));
        let (row, terms) =
            (matrix.block(position..position + 1, keys.clone()), &mut self.terms[..keys.len()]);
        if self.read.replace((row.origin, row.cols)) != Some((row.origin, row.cols)) {
            // SAFETY: the row is readable, and `dense` checks that `terms` is as long.
            unsafe { gemm.copy(&row, &dense(terms, 1, row.cols)) };
            if row.dtype == DType::Bool {
                let (kept, hidden) = (T::default(), f64::NEG_INFINITY.cast());
                terms
                    .iter_mut()
                    .for_each(|term| *term = if *term == T::default() { hidden } else { kept });
            }
        }
        Some(terms)
    }
}

fn dense<T: WorkingFloat>(region: &mut [T], rows: usize, cols: usize) -> Matrix {
    Matrix::row_major(region[..rows * cols].as_mut_ptr().cast(), T::DTYPE, rows, cols)
}

//! How attention is cut into tasks.
//!
//! The queries of all the heads that share keys and values are stacked, so that those are read
//! once. A *chunk* is some of the stacked queries, and a task takes one past a *span* of the keys.

use tensorscope_base::DType;
use tensorscope_core::Context;
use tensorscope_kernels::gemm::Gemm;

use crate::charges::count;
use crate::product::split::{Split, THREAD_COST, even_step, participants_for};

/// The most stacked queries of a chunk.
pub const CHUNK: usize = 192;
/// The keys of a block.
pub const KEYS: usize = 256;
/// The queries whose scores for a block exist at one time, in the first-level cache.
pub const STRIP: usize = 2 * Gemm::TILE_ROWS;
/// With no more stacked queries, packing a long run of keys and values costs more than it saves.
const FEW_QUERIES: usize = 8;
/// With fewer chunks than this, the keys are cut into spans. It is a constant, so that no value
/// depends on the number of threads.
const ENOUGH_CHUNKS: usize = 128;
/// The most elements in the partial results of all the spans.
const PARTIALS: usize = 1 << 17;

/// The lengths of one call. Only the depth may be zero.
#[derive(Clone, Copy, Debug)]
pub struct AttentionLengths {
    /// Of the whole batch.
    pub heads: usize,
    /// The consecutive heads that have the same keys and values.
    pub sharers: usize,
    pub queries: usize,
    pub keys: usize,
    pub depth: usize,
    pub width: usize,
    pub is_causal: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct AttentionPlan {
    pub gemm: Gemm,
    pub lengths: AttentionLengths,
    /// The heads that are stacked. Stacked queries go by position, and then by head.
    pub stacked: usize,
    /// The positions of a chunk, and the chunks of a stack.
    pub positions: usize,
    pub chunks: usize,
    /// The keys of a span, and the number of spans.
    pub span: usize,
    pub spans: usize,
    pub packs: bool,
    pub split: Split,
    /// The elements for a task's queries, keys, values, scores, mask and sums.
    pub regions: [usize; 6],
}

impl AttentionPlan {
    pub fn new(ctx: &Context, dtype: DType, lengths: AttentionLengths) -> Self {
        Self::for_threads(Gemm::new(ctx.isa(), dtype), lengths, ctx.pool().threads())
    }

    pub fn for_threads(gemm: Gemm, lengths: AttentionLengths, threads: usize) -> Self {
        let AttentionLengths { heads, sharers, queries, keys, depth, width, is_causal } = lengths;
        let stacked =
            (1..=sharers.min(CHUNK / 4)).rfind(|&it| sharers.is_multiple_of(it)).unwrap_or(1);
        let (stacks, rows) = (heads / stacked, queries.saturating_mul(stacked));
        // Reading a key takes as long as using it for many queries.
        let cost = count(&[
            stacks,
            rows.saturating_add(16),
            keys,
            depth.saturating_add(width).saturating_add(16),
        ]);
        let least_chunks = queries.div_ceil(CHUNK / stacked);

        let wanted =
            (cost / THREAD_COST).min(ENOUGH_CHUNKS).div_ceil(stacks.saturating_mul(least_chunks));
        let span =
            even_step(keys, wanted.min(PARTIALS / count(&[heads, queries, width + 2])), KEYS);
        let spans = keys.div_ceil(span);

        // Each chunk packs the keys again, so threads may only double their number. Under a causal
        // mask they may not change it, as a chunk's end decides whom a hidden infinity reaches.
        let (packs, participants) =
            (rows > FEW_QUERIES.min(keys / 8).max(1), participants_for(cost, threads));
        let is_short = participants > 1
            && !is_causal
            && count(&[stacks, least_chunks, spans]) < 4 * participants;
        let chunks = least_chunks << usize::from(is_short && rows >= 4 * STRIP);
        let unit = if stacked == 1 { Gemm::TILE_ROWS } else { 1 };
        let positions = even_step(queries, chunks, unit).min(queries);
        let chunks = queries.div_ceil(positions);

        let (rows, block) = (positions * stacked, KEYS.min(keys));
        let panels = |cols: usize, depth| {
            [
                cols.div_ceil(gemm.panel_width()),
                gemm.workspace_stride(depth) / gemm.accumulator().size(),
            ]
        };
        let regions = [
            [rows, depth],
            panels(block, depth),
            panels(width, block),
            [STRIP.min(rows), block],
            [1, block],
            [rows, width],
        ];
        let regions = regions.map(|sides| count(&sides).saturating_add(15) & !15);
        let split = Split::one_by_one(cost, count(&[stacks, chunks, spans]), threads);
        Self { gemm, lengths, stacked, positions, chunks, span, spans, packs, split, regions }
    }

    /// The elements that one task's partial result takes: its sums, and two for each state.
    pub fn partial_len(&self) -> usize {
        let rows = if self.spans > 1 { self.positions * self.stacked } else { 0 };
        (rows * (self.lengths.width + 2)).next_multiple_of(16)
    }

    /// The elements of scratch for the threads' workspaces, and for the partial results.
    pub fn scratch_lens(&self) -> [usize; 2] {
        let thread_scratch_len =
            self.regions.iter().fold(0usize, |sum, &len| sum.saturating_add(len));
        [
            thread_scratch_len.saturating_mul(self.split.participants),
            self.partial_len() * self.split.tasks,
        ]
    }
}

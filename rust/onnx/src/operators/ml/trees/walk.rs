//! Takes samples through a forest.
//!
//! Each sample's votes are tallied in the order of the trees, whatever rows it is grouped with, so
//! its totals depend on neither the batch nor the number of threads.

use std::array;

use tensorscope_base::{DType, Element, Progress, Result, ensure};
use tensorscope_core::{Context, Tensor};

use super::forest::{Forest, ForestFloat, Summary, Tree, VoteRule};
use crate::elements::elements;
use crate::framework::{Inputs, NodeCall, NodePlan, Operator};

/// The walks that advance together, so that each one's wait for memory hides those of the others.
const WALKS: usize = 8;
/// The most rows that pass through a tree while it is in the cache, and that stay there themselves.
const BLOCK_ROWS: usize = 256;

/// The totals for each row of a matrix, which must be of the [`Self::working_dtype`]. A sum that
/// has had no vote is `-0.0`.
pub enum Walk {
    Singles(Forest<f32>),
    Doubles(Forest<f64>),
}

impl Walk {
    pub fn working_dtype(&self, input: DType) -> DType {
        let is_double = input == DType::Float64 || matches!(self, Self::Doubles(_));
        if is_double { DType::Float64 } else { DType::Float32 }
    }

    pub fn tree_count(&self) -> usize {
        match self {
            Self::Singles(forest) => forest.trees.len(),
            Self::Doubles(forest) => forest.trees.len(),
        }
    }

    fn summary(&self) -> Summary {
        match self {
            Self::Singles(forest) => forest.summary,
            Self::Doubles(forest) => forest.summary,
        }
    }

    fn output_shape(&self, inputs: &dyn Inputs) -> Result<[usize; 2]> {
        let (Summary { features, targets, .. }, shape) = (self.summary(), inputs.shape(0)?);
        ensure!(
            shape[1] >= features,
            "its trees need {features} features, but a row has {}",
            shape[1]
        );
        Ok([shape[0], targets])
    }
}

impl Operator for Walk {
    fn run(&self, ctx: &Context, call: &mut NodeCall) -> Result<()> {
        let x = call.input(0)?;
        let mut totals = ctx.uninit(x.dtype(), &self.output_shape(call)?)?;
        match (self, x.dtype()) {
            (Self::Singles(forest), DType::Float32) => {
                forest.fill::<f32>(ctx, x, totals.fresh())?
            }
            (Self::Singles(forest), _) => forest.fill::<f64>(ctx, x, totals.fresh())?,
            (Self::Doubles(forest), _) => forest.fill::<f64>(ctx, x, totals.fresh())?,
        }
        call.output(totals)
    }

    fn plan(&self, _: &Context, plan: &mut NodePlan) -> Result<()> {
        plan.terms(self.summary().work.div_ceil(self.summary().targets));
        plan.output(plan.dtype(0)?, &self.output_shape(plan)?)
    }
}

/// Some rows, and their totals.
struct RowBlock<'a, T> {
    samples: &'a [T],
    features: usize,
    totals: &'a mut [T],
}

impl<S: ForestFloat> Forest<S> {
    fn fill<T: ForestFloat + From<S>>(
        &self,
        ctx: &Context,
        x: &Tensor,
        totals: &mut [T],
    ) -> Result<()> {
        let (Summary { tally, targets, work, .. }, rows, features) =
            (self.summary, x.shape()[0], x.shape()[1]);
        let shared_out = rows.div_ceil(2 * ctx.pool().threads()).max(Progress::STEP / 4 / work);
        let block_rows = shared_out.clamp(1, BLOCK_ROWS).next_multiple_of(WALKS);
        ctx.try_for_each_chunk(totals, block_rows * targets, |start, totals| {
            totals.fill(if tally == VoteRule::Sum { -0.0 } else { f64::NAN }.cast());
            let samples = &elements(x)[start / targets * features..];
            let mut block = RowBlock { samples, features, totals };
            self.tally_block(&mut block, &ctx.progress())?;
            if tally != VoteRule::Sum {
                let unvoted = block.totals.iter_mut().filter(|it| it.cast::<f64>().is_nan());
                unvoted.for_each(|it| *it = T::default());
            }
            Ok(())
        })
    }

    /// Whole groups of rows take one tree at a time. Each other row takes a group of trees.
    fn tally_block<T: ForestFloat + From<S>>(
        &self,
        block: &mut RowBlock<T>,
        progress: &Progress,
    ) -> Result<()> {
        let rows = block.totals.len() / self.summary.targets;
        let grouped = rows - rows % WALKS;
        for tree in self.trees.iter().take_while(|_| grouped > 0) {
            for first in (0..grouped).step_by(WALKS) {
                let starts = array::from_fn(|walk| (first + walk) * block.features);
                let leaves = self.descend(block.samples, starts, [tree.root; WALKS], tree.depth);
                self.tally(block, (first..).zip(leaves), tree.depth, progress)?;
            }
        }
        for row in grouped..rows {
            for trees in self.trees.chunks(WALKS) {
                let roots = array::from_fn(|walk| trees.get(walk).unwrap_or(&trees[0]).root);
                let depth = trees.iter().fold(0, |most, &Tree { depth, .. }| most.max(depth));
                let leaves =
                    self.descend(block.samples, [row * block.features; WALKS], roots, depth);
                self.tally(
                    block,
                    leaves[..trees.len()].iter().map(|&leaf| (row, leaf)),
                    depth,
                    progress,
                )?;
            }
        }
        Ok(())
    }

    /// The leaves that rows come to, each from its own node.
    #[inline(always)]
    fn descend<T: ForestFloat + From<S>>(
        &self,
        samples: &[T],
        row_starts: [usize; WALKS],
        mut places: [u32; WALKS],
        depth: u32,
    ) -> [u32; WALKS] {
        let nodes = &*self.nodes;
        for _ in 0..depth {
            let mut moves = 0;
            for (place, row) in places.iter_mut().zip(row_starts) {
                let next = nodes[*place as usize].next(samples, row);
                moves |= next ^ *place;
                *place = next;
            }
            if moves == 0 {
                break;
            }
        }
        places
    }

    /// Counts each leaf for its row, and the work of having come down to it.
    #[inline(always)]
    fn tally<T: ForestFloat + From<S>>(
        &self,
        block: &mut RowBlock<T>,
        leaves: impl Iterator<Item = (usize, u32)>,
        depth: u32,
        progress: &Progress,
    ) -> Result<()> {
        let Summary { tally, targets, .. } = self.summary;
        let mut work = WALKS * (depth as usize + 1);
        let Some(leaf_votes) = &self.leaf_votes else {
            for (row, leaf) in leaves {
                block.totals[row] = block.totals[row] + self.nodes[leaf as usize].threshold.into();
            }
            return progress.advance(work);
        };
        for (row, leaf) in leaves {
            let (totals, votes) =
                (&mut block.totals[row * targets..], &leaf_votes.votes[leaf_votes.of(leaf)]);
            work += votes.len();
            for vote in votes {
                let (total, weight) = (&mut totals[vote.target as usize], T::from(vote.weight));
                *total = match tally {
                    VoteRule::Sum => *total + weight,
                    VoteRule::Min if *total <= weight => *total,
                    VoteRule::Max if *total >= weight => *total,
                    _ => weight,
                };
            }
        }
        progress.advance(work)
    }
}

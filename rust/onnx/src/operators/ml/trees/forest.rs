//! The one form that all three tree operators are read into.
//!
//! Every kind of branch is the same few instructions, and a leaf is a node that leads to itself.
//! So a walk has no jump that depends on the data, and several can advance side by side.

use std::ops::{Add, Range};

use tensorscope_base::Element;
use tensorscope_core::List;

/// The floats in which a forest compares and adds.
pub trait ForestFloat: Element + Add<Output = Self> {}

impl ForestFloat for f32 {}
impl ForestFloat for f64 {}

/// A set of the ways in which a feature can compare with a threshold.
#[derive(Clone, Copy, PartialEq)]
pub struct Outcomes(pub u32);

impl Outcomes {
    pub const BITS: u32 = 4;
    pub const MISSING: u32 = 1;
    pub const LESS: u32 = 2;
    pub const GREATER: u32 = 4;
    pub const EQUAL: u32 = 8;
}

#[derive(Clone, Copy)]
pub struct TreeNode<S> {
    /// In a leaf of a forest with no [`Forest::leaf_votes`], this is the leaf's weight.
    pub threshold: S,
    /// The feature, above the [`Outcomes`] for which the test is true.
    pub test: u32,
    /// Where to go if it is false, and if it is true.
    pub children: [u32; 2],
}

impl<S: ForestFloat> TreeNode<S> {
    /// Where a sample goes from here. Its features start at `row`.
    #[inline(always)]
    pub fn next<T: ForestFloat + From<S>>(&self, samples: &[T], row: usize) -> u32 {
        let feature = samples[row + (self.test >> Outcomes::BITS) as usize];
        let threshold = T::from(self.threshold);
        let outcome = u32::from(feature <= threshold) + 2 * u32::from(feature >= threshold);
        self.children[(self.test >> outcome & 1) as usize]
    }
}

#[derive(Clone, Copy)]
pub struct Tree {
    pub root: u32,
    /// The most branches on the way to a leaf.
    pub depth: u32,
}

/// What a leaf gives one target or class.
#[derive(Clone, Copy)]
pub struct Vote<S> {
    pub target: u32,
    /// It is never `-0.0`, so a sum that starts there tells whether it has had a vote.
    pub weight: S,
}

/// The votes of all leaves.
pub struct LeafVotes<S> {
    /// Where those of each node start, and then where the last end.
    pub starts: List<u32>,
    pub votes: List<Vote<S>>,
}

impl<S> LeafVotes<S> {
    #[inline(always)]
    pub fn of(&self, leaf: u32) -> Range<usize> {
        self.starts[leaf as usize] as usize..self.starts[leaf as usize + 1] as usize
    }
}

/// How the votes for a target become its total.
#[derive(Clone, Copy, PartialEq)]
pub enum VoteRule {
    Sum,
    Min,
    Max,
}

/// Trees that have no cycles, and whose indices are all in range.
pub struct Forest<S> {
    pub nodes: List<TreeNode<S>>,
    pub trees: List<Tree>,
    /// A forest that sums for a single target needs none.
    pub leaf_votes: Option<LeafVotes<S>>,
    pub summary: Summary,
}

#[derive(Clone, Copy)]
pub struct Summary {
    pub tally: VoteRule,
    pub targets: usize,
    /// The least that a sample must have.
    pub features: usize,
    /// The most steps and votes that a sample takes.
    pub work: usize,
}

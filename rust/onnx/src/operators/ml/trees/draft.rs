//! Builds a [`Forest`] from what a file says, and checks it.

use tensorscope_base::{Element, Result, bail, ensure};
use tensorscope_core::{Context, List};
use tensorscope_ops::order::sort_scalars;

use super::forest::{
    Forest, ForestFloat, LeafVotes, Outcomes, Summary, Tree, TreeNode, Vote, VoteRule,
};
use super::walk::Walk;

/// The comparisons by name, in the order of the numbers that `TreeEnsemble` has for them.
pub const MODES: [(&str, Outcomes); 6] = [
    ("BRANCH_LEQ", Outcomes(Outcomes::LESS | Outcomes::EQUAL)),
    ("BRANCH_LT", Outcomes(Outcomes::LESS)),
    ("BRANCH_GTE", Outcomes(Outcomes::GREATER | Outcomes::EQUAL)),
    ("BRANCH_GT", Outcomes(Outcomes::GREATER)),
    ("BRANCH_EQ", Outcomes(Outcomes::EQUAL)),
    ("BRANCH_NEQ", Outcomes(Outcomes::LESS | Outcomes::GREATER | Outcomes::MISSING)),
];

/// Whether `float32` holds a number exactly.
pub fn fits_float32(number: f64) -> bool {
    number.is_nan() || f64::from(number as f32) == number
}

/// A node that tests a feature. It names its children by their places in the draft.
#[derive(Clone, Copy)]
pub struct Branch {
    pub feature: i64,
    pub if_true: usize,
    pub if_false: usize,
    pub is_true_if_missing: bool,
}

pub struct ForestDraft<'a> {
    ctx: Context<'a>,
    /// They start out as leaves.
    nodes: List<TreeNode<f64>>,
    roots: List<u32>,
    /// Each with its leaf.
    votes: List<(u32, Vote<f64>)>,
    targets: usize,
    features: usize,
}

impl<'a> ForestDraft<'a> {
    const MOST_ITEMS: usize = i32::MAX as usize;
    const MOST_FEATURES: i64 = 1 << (u32::BITS - Outcomes::BITS);

    pub fn new(ctx: Context<'a>, nodes: usize, votes: usize, targets: usize) -> Result<Self> {
        let most = Self::MOST_ITEMS;
        ensure!(votes.max(targets) <= most, "it has over {most} weights or targets");
        let mut draft = Self {
            nodes: List::with_capacity(&ctx, nodes)?,
            roots: List::with_capacity(&ctx, 0)?,
            votes: List::with_capacity(&ctx, votes)?,
            ctx,
            targets,
            features: 1,
        };
        (0..nodes).try_for_each(|_| draft.add_node().map(drop))?;
        Ok(draft)
    }

    pub fn targets(&self) -> usize {
        self.targets
    }

    pub fn add_root(&mut self, node: usize) -> Result<()> {
        self.roots.push(node as u32)
    }

    /// A vote of a branch is passed over, as old exporters wrote some.
    pub fn add_vote(&mut self, leaf: usize, target: i64, weight: f64) -> Result<()> {
        let targets = self.targets;
        ensure!(
            (target as u64) < targets as u64,
            "a leaf is for target or class {target} of {targets}"
        );
        self.votes.push((leaf as u32, Vote { target: target as u32, weight: weight + 0.0 }))
    }

    /// Makes a node compare its feature with a threshold.
    pub fn compare(
        &mut self,
        node: usize,
        branch: Branch,
        mode: Outcomes,
        threshold: f64,
    ) -> Result<()> {
        let (Branch { feature, .. }, Outcomes(mut outcomes)) = (branch, mode);
        ensure!((0..Self::MOST_FEATURES).contains(&feature), "a branch tests feature {feature}");
        self.features = self.features.max(feature as usize + 1);
        // Every feature compares with NaN as a missing one does with a number.
        if threshold.is_nan() {
            outcomes = (outcomes & Outcomes::MISSING) * ((1 << Outcomes::BITS) - 1);
        }
        if branch.is_true_if_missing {
            outcomes |= Outcomes::MISSING;
        }
        let children = [branch.if_false as u32, branch.if_true as u32];
        ensure!(!children.contains(&(node as u32)), "a tree has a cycle: a branch leads to itself");
        let threshold = if threshold.is_nan() { 0.0 } else { threshold };
        self.nodes[node] =
            TreeNode { threshold, test: (feature as u32) << Outcomes::BITS | outcomes, children };
        Ok(())
    }

    /// Makes a node look for its feature in an ascending set, by a binary search of further nodes.
    pub fn search(&mut self, node: usize, branch: Branch, members: &[f64]) -> Result<()> {
        if members.len() <= 1 {
            let only = members.first().copied().unwrap_or(f64::NAN);
            return self.compare(node, branch, Outcomes(Outcomes::EQUAL), only);
        }
        let (low, high) = members.split_at(members.len() / 2);
        let halves = Branch { if_true: self.add_node()?, if_false: self.add_node()?, ..branch };
        self.search(halves.if_true, branch, low)?;
        self.search(halves.if_false, branch, high)?;
        self.compare(node, halves, Outcomes(Outcomes::LESS), high[0])
    }

    /// The forest, in `float32` if that changes no number.
    pub fn finish(self, tally: VoteRule) -> Result<Walk> {
        let weights = self.votes.iter().map(|(_, vote)| vote.weight);
        let mut numbers = self.nodes.iter().map(|it| it.threshold).chain(weights);
        match numbers.all(fits_float32) {
            true => self.forest(tally).map(Walk::Singles),
            false => self.forest(tally).map(Walk::Doubles),
        }
    }

    fn add_node(&mut self) -> Result<usize> {
        let place = self.nodes.len();
        ensure!(place < Self::MOST_ITEMS, "it has over {place} nodes");
        self.nodes.push(TreeNode { threshold: -0.0, test: 0, children: [place as u32; 2] })?;
        Ok(place)
    }

    fn is_leaf(&self, node: u32) -> bool {
        self.nodes[node as usize].children[0] == node
    }

    fn forest<S: ForestFloat>(self, tally: VoteRule) -> Result<Forest<S>> {
        let (trees, leaf_votes) = (self.trees()?, self.leaf_votes::<S>()?);
        let narrowed = |it: &TreeNode<f64>| TreeNode {
            threshold: it.threshold.cast(),
            test: it.test,
            children: it.children,
        };
        let mut nodes: List<TreeNode<S>> =
            List::collect(&self.ctx, self.nodes.iter().map(narrowed).map(Ok))?;
        let most_votes = leaf_votes.starts.windows(2).map(|it| it[1] - it[0]).max().unwrap_or(0);
        let needs_leaf_votes = self.targets > 1 || tally != VoteRule::Sum || most_votes > 1;
        for (place, node) in (0..).zip(nodes.iter_mut()).filter(|_| !needs_leaf_votes) {
            leaf_votes.votes[leaf_votes.of(place)]
                .iter()
                .for_each(|vote| node.threshold = vote.weight);
        }
        let work = trees
            .iter()
            .map(|it| it.depth as usize + most_votes as usize + 1)
            .fold(1, usize::saturating_add);
        let summary = Summary { tally, targets: self.targets, features: self.features, work };
        Ok(Forest { nodes, trees, leaf_votes: needs_leaf_votes.then_some(leaf_votes), summary })
    }

    /// The votes by leaf, and else in the order of the file.
    fn leaf_votes<S: ForestFloat>(&self) -> Result<LeafVotes<S>> {
        let places = self.votes.iter().zip(0..).map(|(&(leaf, _), place)| [leaf, place]);
        let mut order = List::with_capacity(&self.ctx, self.votes.len())?;
        places.filter(|&[leaf, _]| self.is_leaf(leaf)).try_for_each(|it| order.push(it))?;
        sort_scalars(&mut order, &self.ctx.progress())?;
        let mut passed = 0;
        let starts = (0..self.nodes.len() as u32 + 1).map(|node| {
            passed += order[passed..].iter().take_while(|[leaf, _]| *leaf < node).count();
            Ok(passed as u32)
        });
        let votes = order.iter().map(|&[_, place]| {
            let Vote { target, weight } = self.votes[place as usize].1;
            Ok(Vote { target, weight: weight.cast() })
        });
        Ok(LeafVotes {
            starts: List::collect(&self.ctx, starts)?,
            votes: List::collect(&self.ctx, votes)?,
        })
    }

    /// Finds the depths, and any cycle. Branches may share a child, so each node is measured once.
    fn trees(&self) -> Result<List<Tree>> {
        #[derive(Clone, Copy)]
        enum Mark {
            Unseen,
            OnPath,
            Depth(u32),
        }
        let first_mark = |node| Ok(if self.is_leaf(node) { Mark::Depth(0) } else { Mark::Unseen });
        let mut marks = List::collect(&self.ctx, (0..self.nodes.len() as u32).map(first_mark))?;
        let (mut path, progress) = (List::with_capacity(&self.ctx, 0)?, self.ctx.progress());
        let measure = |&root: &u32| {
            path.push(root as usize)?;
            while let Some(&node) = path.last() {
                progress.advance(4)?;
                if let Mark::Depth(_) = marks[node] {
                    path.pop();
                    continue;
                }
                marks[node] = Mark::OnPath;
                let children = self.nodes[node].children.map(|it| it as usize);
                match children.map(|child| marks[child]) {
                    [Mark::Depth(a), Mark::Depth(b)] => marks[node] = Mark::Depth(1 + a.max(b)),
                    [Mark::Unseen, _] => path.push(children[0])?,
                    [_, Mark::Unseen] => path.push(children[1])?,
                    _ => bail!("a tree has a cycle: a branch leads to one above it"),
                }
            }
            let Mark::Depth(depth) = marks[root as usize] else {
                unreachable!("it has left the path")
            };
            Ok(Tree { root, depth })
        };
        ensure!(!self.roots.is_empty(), "it has no trees");
        List::collect(&self.ctx, self.roots.iter().map(measure))
    }
}

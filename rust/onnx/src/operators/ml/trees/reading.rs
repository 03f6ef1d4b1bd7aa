//! The two ways in which files list trees.

use tensorscope_base::{Result, bail, ensure, error};
use tensorscope_core::List;
use tensorscope_ops::order::sort_scalars;

use super::draft::{Branch, ForestDraft, MODES};
use crate::framework::Spec;
use crate::operators::ml::attributes::NumberList;

/// The lists that both ways have, with an item for each node.
struct NodeLists {
    features: NumberList<i64>,
    true_ids: NumberList<i64>,
    false_ids: NumberList<i64>,
    /// It may end early.
    tracks_missing: NumberList<i64>,
}

impl NodeLists {
    fn read(spec: &Spec) -> Result<Self> {
        let features = NumberList::required(spec, "nodes_featureids")?;
        Ok(Self {
            true_ids: NumberList::exactly(spec, "nodes_truenodeids", features.len())?,
            false_ids: NumberList::exactly(spec, "nodes_falsenodeids", features.len())?,
            tracks_missing: NumberList::read(spec, "nodes_missing_value_tracks_true")?,
            features,
        })
    }

    /// `place` finds a child from the test's result and the child's id.
    fn branch(&self, node: usize, place: impl Fn(bool, i64) -> Result<usize>) -> Result<Branch> {
        Ok(Branch {
            feature: self.features[node],
            if_true: place(true, self.true_ids[node])?,
            if_false: place(false, self.false_ids[node])?,
            is_true_if_missing: self.tracks_missing.get(node) == Some(&1),
        })
    }
}

/// The weights of the leaves before version 5.
pub struct LeafWeights {
    pub targets: NumberList<i64>,
    pub values: NumberList<f64>,
    trees: NumberList<i64>,
    nodes: NumberList<i64>,
}

impl LeafWeights {
    /// The names of the attributes start with `prefix`.
    pub fn read(spec: &Spec, prefix: &str) -> Result<Self> {
        let targets = NumberList::read(spec, &format!("{prefix}_ids"))?;
        Ok(Self {
            values: NumberList::exactly(spec, &format!("{prefix}_weights"), targets.len())?,
            trees: NumberList::exactly(spec, &format!("{prefix}_treeids"), targets.len())?,
            nodes: NumberList::exactly(spec, &format!("{prefix}_nodeids"), targets.len())?,
            targets,
        })
    }
}

/// Each node's tree, id and place in the file, in ascending order.
struct NodeDirectory(List<[i64; 3]>);

impl NodeDirectory {
    fn new(spec: &Spec, trees: &[i64]) -> Result<Self> {
        let ids = NumberList::<i64>::exactly(spec, "nodes_nodeids", trees.len())?;
        let entry = |place: usize| Ok([trees[place], ids[place], place as i64]);
        let mut entries = List::collect(&spec.ctx(), (0..trees.len()).map(entry))?;
        sort_scalars(&mut entries, &spec.ctx().progress())?;
        if let Some([[tree, id, _], _]) = entries.windows(2).find(|it| it[0][..2] == it[1][..2]) {
            bail!("tree {tree} has node {id} twice");
        }
        Ok(Self(entries))
    }

    fn place(&self, tree: i64, id: i64) -> Result<usize> {
        let found = self.0.binary_search_by_key(&(tree, id), |it| (it[0], it[1]));
        found.map(|at| self.0[at][2] as usize).map_err(|_| error!("tree {tree} has no node {id}"))
    }

    /// The first node that the file lists of each tree.
    fn roots(&self) -> impl Iterator<Item = usize> {
        let trees = self.0.chunk_by(|a, b| a[0] == b[0]);
        trees.filter_map(|nodes| nodes.iter().map(|it| it[2] as usize).min())
    }
}

/// Before version 5, leaves are among the nodes, and a node is named by its tree and an id.
pub fn by_ids<'p>(
    spec: &Spec<'_, '_, 'p>,
    weights: &LeafWeights,
    targets: usize,
) -> Result<ForestDraft<'p>> {
    let (columns, ctx) = (NodeLists::read(spec)?, spec.ctx());
    let (count, progress) = (columns.features.len(), ctx.progress());
    let trees = NumberList::<i64>::exactly(spec, "nodes_treeids", count)?;
    let thresholds = NumberList::<f64>::exactly(spec, "nodes_values", count)?;
    let modes = spec.texts("nodes_modes")?.ok_or_else(|| spec.lacks("nodes_modes"))?.iter();
    ensure!(modes.len() == count, "attribute nodes_modes has {} items, not {count}", modes.len());
    let directory = NodeDirectory::new(spec, &trees)?;
    let mut draft = ForestDraft::new(ctx, count, weights.values.len(), targets)?;
    directory.roots().try_for_each(|root| draft.add_root(root))?;
    for (node, name) in modes.enumerate().filter(|(_, name)| *name != b"LEAF") {
        progress.advance(64)?;
        let Some(&(_, mode)) = MODES.iter().find(|(known, _)| known.as_bytes() == name) else {
            bail!("a node has the mode \"{}\"", name[..name.len().min(100)].escape_ascii())
        };
        let branch = columns.branch(node, |_, id| directory.place(trees[node], id))?;
        draft.compare(node, branch, mode, thresholds[node])?;
    }
    for (at, (&target, &weight)) in weights.targets.iter().zip(&*weights.values).enumerate() {
        progress.advance(32)?;
        draft.add_vote(directory.place(weights.trees[at], weights.nodes[at])?, target, weight)?;
    }
    Ok(draft)
}

/// From version 5, branches and leaves have lists of their own, and are named by their places.
pub fn by_places<'p>(spec: &Spec<'_, '_, 'p>, targets: usize) -> Result<ForestDraft<'p>> {
    const MEMBERSHIP: usize = MODES.len();
    let (columns, ctx) = (NodeLists::read(spec)?, spec.ctx());
    let (branches, progress) = (columns.features.len(), ctx.progress());
    let list = |name| NumberList::<i64>::exactly(spec, name, branches);
    let (modes, is_leaf) =
        (list("nodes_modes")?, [list("nodes_falseleafs")?, list("nodes_trueleafs")?]);
    let thresholds = NumberList::<f64>::exactly(spec, "nodes_splits", branches)?;
    let leaf_targets = NumberList::<i64>::required(spec, "leaf_targetids")?;
    let leaves = leaf_targets.len();
    let leaf_weights = NumberList::<f64>::exactly(spec, "leaf_weights", leaves)?;
    let members = NumberList::<f64>::read(spec, "membership_values")?;
    let mut members = List::collect(&ctx, members.iter().copied().map(Ok))?;
    let mut sets = members.split_mut(|it| it.is_nan());

    let place = |is_leaf: bool, id: i64| {
        let (kind, first, count) =
            if is_leaf { ("leaf", branches, leaves) } else { ("node", 0, branches) };
        ensure!((id as u64) < count as u64, "there is no {kind} {id} among {count}");
        Ok(first + id as usize)
    };
    let mut draft = ForestDraft::new(ctx, branches + leaves, leaves, targets)?;
    for &root in NumberList::<i64>::required(spec, "tree_roots")?.iter() {
        draft.add_root(place(false, root)?)?;
    }
    for (node, &mode) in modes.iter().enumerate() {
        progress.advance(16)?;
        let branch =
            columns.branch(node, |side, id| place(is_leaf[usize::from(side)][node] != 0, id))?;
        match mode as usize {
            known @ ..MEMBERSHIP => {
                draft.compare(node, branch, MODES[known].1, thresholds[node])?
            }
            MEMBERSHIP => {
                let set =
                    sets.next().ok_or_else(|| error!("node {node} has no membership_values"))?;
                set.sort_unstable_by(f64::total_cmp);
                draft.search(node, branch, set)?;
            }
            _ => bail!("node {node} has the mode {mode}"),
        }
    }
    for (leaf, (&target, &weight)) in leaf_targets.iter().zip(&*leaf_weights).enumerate() {
        draft.add_vote(branches + leaf, target, weight)?;
    }
    Ok(draft)
}

//! Files of `ai.onnx.ml` that no exporter writes, and what ONNX Runtime is no oracle for.

use std::collections::BTreeMap;

use tensorscope_base::testing::Seeded;
use tensorscope_base::{DType, Result};
use tensorscope_core::testing::{Fixture, to_vec};
use tensorscope_core::{Context, Tensor};
use tensorscope_onnx::Model;
use tensorscope_onnx::framework::ML;
use tensorscope_onnx::testing::{Message, ModelHarness};

use crate::loading::{assert_refused, read};
use crate::stopping::assert_model_stops_in;

/// A node whose lists can be replaced one by one.
#[derive(Clone)]
struct EditableNode {
    call: Message,
    ints: BTreeMap<&'static str, Vec<i64>>,
    floats: BTreeMap<&'static str, Vec<f32>>,
}

impl EditableNode {
    fn new(call: Message) -> Self {
        Self { call, ints: BTreeMap::new(), floats: BTreeMap::new() }
    }

    fn ints(mut self, name: &'static str, values: impl IntoIterator<Item = i64>) -> Self {
        self.ints.insert(name, values.into_iter().collect());
        self
    }

    fn floats(mut self, name: &'static str, values: impl IntoIterator<Item = f32>) -> Self {
        self.floats.insert(name, values.into_iter().collect());
        self
    }

    fn file(&self) -> Vec<u8> {
        let node = self.call.clone().bytes(7, ML);
        let node = self.ints.iter().fold(node, |it, (name, list)| it.with_ints(name, list));
        let node = self.floats.iter().fold(node, |it, (name, list)| it.with_floats(name, list));
        let import = Message::default().bytes(8, Message::default().bytes(1, ML).int(2, 5));
        [&Message::graph(&["x"], &["y"]).bytes(1, node).model(21), import.as_ref()].concat()
    }

    fn load(&self, ctx: &Context) -> Result<Model> {
        read(ctx, &self.file())
    }

    fn run(&self, ctx: &Context, x: &[f32], features: usize) -> Result<Vec<f32>> {
        let x = ctx.tensor(x, &[x.len() / features, features])?;
        Ok(to_vec(&self.load(ctx)?.run(ctx, &[x], &|_| Ok(()))?[0]))
    }
}

/// Two branches, one under the other, and three leaves.
fn small_tree(call: Message, [ids, nodes, trees, weights]: [&'static str; 4]) -> EditableNode {
    let modes = ["BRANCH_LEQ", "LEAF", "BRANCH_LEQ", "LEAF", "LEAF"];
    EditableNode::new(call.with_texts("nodes_modes", &modes))
        .ints("nodes_treeids", [0; 5])
        .ints("nodes_nodeids", 0..5)
        .ints("nodes_featureids", [0, 0, 1, 0, 0])
        .floats("nodes_values", [0.0; 5])
        .ints("nodes_truenodeids", [1, 0, 3, 0, 0])
        .ints("nodes_falsenodeids", [2, 0, 4, 0, 0])
        .ints(ids, [0, 0, 1])
        .ints(nodes, [1, 3, 4])
        .ints(trees, [0; 3])
        .floats(weights, [1.0, 2.0, 3.0])
}

fn regressor() -> EditableNode {
    let call = Message::call("TreeEnsembleRegressor", &["x"], &["y"]).with_int("n_targets", 2);
    small_tree(call, ["target_ids", "target_nodeids", "target_treeids", "target_weights"])
}

fn classifier(outputs: [&str; 2]) -> EditableNode {
    let call = Message::call("TreeEnsembleClassifier", &["x"], &outputs);
    small_tree(call, ["class_ids", "class_nodeids", "class_treeids", "class_weights"])
        .ints("classlabels_int64s", [5, 7])
}

/// Both sides of each branch lead to the next. The last gives 1 if its test is true, and else 2.
fn ladder(rungs: usize) -> EditableNode {
    let last = |value| (1..rungs as i64).chain([value]);
    let is_leaf = || (1..=rungs).map(|rung| i64::from(rung == rungs));
    EditableNode::new(Message::call("TreeEnsemble", &["x"], &["y"]).with_int("n_targets", 1))
        .ints("tree_roots", [0])
        .ints("nodes_featureids", vec![0; rungs])
        .ints("nodes_modes", vec![0; rungs])
        .floats("nodes_splits", vec![0.0; rungs])
        .ints("nodes_truenodeids", last(0))
        .ints("nodes_falsenodeids", last(1))
        .ints("nodes_trueleafs", is_leaf())
        .ints("nodes_falseleafs", is_leaf())
        .ints("leaf_targetids", [0, 0])
        .floats("leaf_weights", [1.0, 2.0])
}

fn machine() -> EditableNode {
    EditableNode::new(Message::call("SVMClassifier", &["x"], &["label", "y"]))
        .ints("classlabels_ints", [1, 2, 3])
        .ints("vectors_per_class", [1, 1, 1])
        .floats("support_vectors", [0.5; 6])
        .floats("coefficients", [0.5; 6])
        .floats("rho", [0.5; 3])
        .floats("prob_a", [-1.0; 3])
        .floats("prob_b", [0.0; 3])
}

fn linear() -> EditableNode {
    EditableNode::new(Message::call("LinearClassifier", &["x"], &["label", "y"]))
        .ints("classlabels_ints", [1, 2, 3])
        .floats("coefficients", [0.5; 6])
        .floats("intercepts", [0.5; 3])
}

#[test]
fn a_cycle_or_an_index_out_of_range_is_refused_at_load() {
    let fixture = Fixture::new();
    for (node, words) in [
        (regressor().ints("nodes_truenodeids", [1, 0, 0, 0, 0]), "leads to one above it"),
        (regressor().ints("nodes_falsenodeids", [2, 0, 2, 0, 0]), "leads to itself"),
        (regressor().ints("nodes_falsenodeids", [2, 0, 5, 0, 0]), "tree 0 has no node 5"),
        (regressor().ints("nodes_nodeids", [0, 1, 2, 3, 3]), "has node 3 twice"),
        (regressor().ints("nodes_featureids", [-1, 0, 0, 0, 0]), "tests feature -1"),
        (regressor().ints("nodes_featureids", [1 << 32, 0, 0, 0, 0]), "tests feature 4294967296"),
        (regressor().ints("target_ids", [0, 2, 0]), "target or class 2 of 2"),
        (regressor().ints("target_treeids", [0, 0, 1]), "tree 1 has no node 4"),
        (regressor().floats("nodes_values", [0.0; 4]), "nodes_values has 4 items, not 5"),
        (regressor().floats("base_values", [0.0; 3]), "3 base_values for 2"),
        (classifier(["label", "y"]).ints("class_ids", [0, 1, -1]), "target or class -1"),
        (ladder(3).ints("nodes_truenodeids", [1, 0, 0]), "leads to one above it"),
        (ladder(3).ints("nodes_truenodeids", [1, 2, 2]), "no leaf 2 among 2"),
        (ladder(3).ints("tree_roots", [3]), "no node 3 among 3"),
        (ladder(3).ints("nodes_modes", [0, 7, 0]), "has the mode 7"),
        (ladder(3).ints("nodes_modes", [6, 6, 6]), "has no membership_values"),
        (machine().ints("vectors_per_class", [2, 2, -1]), "cannot have -1 support vectors"),
        (machine().ints("vectors_per_class", [1, 2]), "for 2 classes, and 3 labels"),
        (machine().floats("prob_b", [0.0]), "prob_b has 1 items, not 3"),
        (linear().ints("classlabels_ints", [1, 2]), "3 scores, but 2 labels"),
        (linear().floats("coefficients", [0.5; 7]), "do not make 3 rows"),
    ] {
        assert_refused(node.load(&fixture.ctx()), words);
    }
}

#[test]
fn damaged_lists_never_crash() {
    const ODD: [i64; 9] = [-1, 0, 1, 2, 3, 6, 1 << 31, i64::MIN, i64::MAX];
    let (harness, fixture, mut random) = (ModelHarness::default(), Fixture::new(), Seeded(13));
    let mut ran = 0;
    for whole in [regressor(), classifier(["label", "y"]), ladder(4), machine(), linear()] {
        for _ in 0..400 {
            let mut node = whole.clone();
            let (ints, floats) = (random.below(node.ints.len()), random.below(node.floats.len()));
            let list = node.ints.values_mut().nth(ints).unwrap();
            let at = random.below(list.len());
            match random.below(6) {
                0 => list.truncate(at),
                1 => drop(node.floats.values_mut().nth(floats).unwrap().pop()),
                _ => list[at] = ODD[random.below(ODD.len())],
            }
            if harness.accepts(&node.file()) {
                ran += usize::from(node.run(&fixture.ctx(), &[1.0, -1.0], 2).is_ok());
            }
        }
    }
    assert!(ran > 200, "only {ran} ran");
}

#[test]
fn a_row_that_lacks_a_feature_is_an_error() {
    let error = regressor().run(&Fixture::new().ctx(), &[1.0], 1).unwrap_err();
    assert!(error.to_string().contains("need 2 features, but a row has 1"), "{error}");
}

#[test]
fn a_very_deep_tree_with_shared_branches_runs_and_stops() {
    let fixture = Fixture::new();
    let (ctx, node) = (fixture.ctx(), ladder(100_000));
    assert_eq!(node.run(&ctx, &[-1.0, 1.0], 1).unwrap(), [1.0, 2.0]);
    let rows: [Tensor; 1] = [ctx.zeros(DType::Float32, &[10_000, 1]).unwrap()];
    assert_model_stops_in("TreeEnsemble", &ctx, &node.load(&ctx).unwrap(), &rows);
}

#[test]
fn members_of_a_set_may_be_any_numbers() {
    let members = [3.7, -0.0, 1.2, f32::INFINITY, -8.0, 1.2, f32::NAN];
    let node = ladder(1).ints("nodes_modes", [6]).floats("membership_values", members);
    let x = [1.2, 1.0, 3.7, 0.0, 0.5, -8.0, f32::INFINITY, f32::NAN];
    let fixture = Fixture::new();
    assert_eq!(node.run(&fixture.ctx(), &x, 1).unwrap(), [1., 2., 1., 1., 2., 1., 1., 2.]);
    let node = node.ints("nodes_missing_value_tracks_true", [1]);
    assert_eq!(node.run(&fixture.ctx(), &x, 1).unwrap(), [1., 2., 1., 1., 2., 1., 1., 1.]);
}

/// CatBoost writes such trees for two classes.
#[test]
fn votes_for_both_of_two_classes_are_added_to_their_bases() {
    let fixture = Fixture::new();
    let (ctx, x) = (fixture.ctx(), [-1.0, 0.0, 1.0, 1.0]);
    let based = |outputs| classifier(outputs).floats("base_values", [0.25, -0.25]);
    assert_eq!(based(["label", "y"]).run(&ctx, &x, 2).unwrap(), [1.25, -0.25, 0.25, 2.75]);
    assert_eq!(based(["y", "scores"]).run(&ctx, &x, 2).unwrap(), [5.0, 7.0]);
}

#[test]
fn totals_depend_on_neither_the_batch_nor_the_threads() {
    const TREES: usize = 203;
    let mut random = Seeded(5);
    let mut floats = |count| -> Vec<f32> {
        (0..count).map(|_| random.below(20_000) as f32 / 10_007.0 - 1.0).collect()
    };
    let stumps = ladder(TREES)
        .ints("tree_roots", 0..TREES as i64)
        .floats("nodes_splits", floats(TREES))
        .ints("nodes_truenodeids", (0..TREES as i64).map(|it| 2 * it))
        .ints("nodes_falsenodeids", (0..TREES as i64).map(|it| 2 * it + 1))
        .ints("nodes_trueleafs", [1; TREES])
        .ints("nodes_falseleafs", [1; TREES])
        .ints("leaf_targetids", [0; 2 * TREES])
        .floats("leaf_weights", floats(2 * TREES));
    let (x, [one, three]) = (floats(333), [1, 3].map(|threads| Fixture::with(threads, 64 << 20)));
    let singly: Vec<_> =
        x.iter().flat_map(|&it| stumps.run(&one.ctx(), &[it], 1).unwrap()).collect();
    assert_eq!(stumps.run(&one.ctx(), &x, 1).unwrap(), singly);
    assert_eq!(stumps.run(&three.ctx(), &x, 1).unwrap(), singly);
}

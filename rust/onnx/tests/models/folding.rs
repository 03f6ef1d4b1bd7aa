//! What is computed at load, and what is left for a run.

use std::cell::Cell;

use tensorscope_core::testing::{Fixture, to_vec};
use tensorscope_onnx::Model;
use tensorscope_onnx::testing::Message;

/// Adds a tensor of ones to a graph.
fn ones(graph: Message, name: &str, shape: &[i64]) -> Message {
    let values = vec![1f32; shape.iter().product::<i64>() as usize];
    graph.bytes(5, Message::tensor(name, 1, shape).bytes(9, bytemuck::cast_slice::<_, u8>(&values)))
}

fn integers(name: &str, values: &[i64]) -> Message {
    Message::tensor(name, 7, &[values.len() as i64]).bytes(9, bytemuck::cast_slice::<_, u8>(values))
}

fn attribute(name: &str) -> Message {
    Message::default().bytes(1, name)
}

fn graph() -> Message {
    Message::graph(&[], &["y"])
}

/// `If` on a constant, with the same graph in both branches.
fn choice(outer: Message, branch: &Message, output: &str) -> Message {
    let condition = format!("if {output}");
    let node = ["then_branch", "else_branch"]
        .iter()
        .fold(Message::call("If", &[&condition], &[output]), |node, name| {
            node.bytes(5, attribute(name).bytes(6, branch))
        });
    outer.bytes(5, Message::tensor(&condition, 9, &[]).bytes(9, [1])).bytes(1, node)
}

/// Whether a run has nothing to do but give its output. It is stopped at the first node.
fn is_folded(graph: Message) -> bool {
    let fixture = Fixture::new();
    let model = Model::read(&fixture.ctx(), "it", &mut &graph.model(13)[..]).unwrap();
    let first = Cell::new("");
    let stopped = model.run(&fixture.ctx(), &[], &|action| {
        first.set(action.kind);
        Err(tensorscope_base::error!("stop"))
    });
    assert!(stopped.is_err());
    first.get() == "Output"
}

#[test]
fn a_convolution_of_no_channels_gives_its_bias_whatever_its_window() {
    let fixture = Fixture::new();
    for (op, weight, side) in [("Conv", [1, 0], 250), ("ConvTranspose", [0, 1], 1025)] {
        let input = if op == "Conv" { 1273 } else { 2 };
        let graph = ones(graph(), "x", &[1, 0, input, input, 1]).weight("b", &[3.0]);
        let graph = ones(graph, "w", &[weight[0], weight[1], 1024, 1024, 1]);
        let bytes = graph.node(op, &["x", "w", "b"], &["y"]).model(13);
        let model = Model::read(&fixture.ctx(), "it", &mut &bytes[..]).unwrap();
        let y = &model.run(&fixture.ctx(), &[], &|_| Ok(())).unwrap()[0];
        assert_eq!(y.shape(), [1, 1, side, side, 1]);
        assert!(to_vec::<f32>(y).iter().all(|&it| it == 3.0));
    }
}

/// What a forecast computes is outside the budget, so a branch of many nodes could take any time.
#[test]
fn weighing_a_branch_computes_nothing() {
    for (is_small, len) in [(true, 4), (false, 1 << 20)] {
        // A long `row` is not folded, so only computing `one` would tell the shape of `b`.
        let branch = Message::graph(&[], &["b"]).bytes(5, integers("len", &[len]));
        let branch = branch.weight("item", &[1.0]).node("Expand", &["item", "len"], &["row"]);
        let branch = branch.node("Shape", &["row"], &["n"]).node("Div", &["n", "n"], &["one"]);
        let branch = branch.node("ConstantOfShape", &["one"], &["b"]);
        assert_eq!(is_folded(choice(graph(), &branch, "y")), is_small);
    }
}

#[test]
fn only_quick_nodes_are_folded() {
    for (is_quick, side) in [(true, 8), (false, 1024)] {
        let call = |op, inputs: &[&str]| Message::call(op, inputs, &["y"]);
        let window = || attribute("kernel_shape").int(8, side / 2).int(8, side / 2);
        let (image, matrix) = (&[1, 1, side, side][..], &[side, side][..]);
        let nodes = [
            (call("Conv", &["a", "k"]), image),
            (call("MaxPool", &["a"]).bytes(5, window()), image),
            (call("AveragePool", &["a"]).bytes(5, window()), image),
            (call("MatMul", &["a", "b"]), matrix),
            (call("Gemm", &["a", "b"]), matrix),
            (call("Einsum", &["a", "b"]).bytes(5, attribute("equation").bytes(4, "ij,jk")), matrix),
        ];
        for (index, (node, shape)) in nodes.into_iter().enumerate() {
            let constants = ones(ones(graph(), "a", shape), "b", shape);
            let constants = ones(constants, "k", &[1, 1, side / 2, side / 2]);
            assert_eq!(is_folded(constants.clone().bytes(1, &node)), is_quick, "node {index}");

            // The same in a branch, whose result is small.
            let branch =
                Message::graph(&[], &["z"]).bytes(1, node).node("ReduceMax", &["y"], &["z"]);
            assert_eq!(is_folded(choice(constants, &branch, "y")), is_quick, "branch {index}");
        }
    }
}

#[test]
fn growth_has_one_budget_for_the_whole_model() {
    let double = |graph: Message, it: usize| {
        graph.node("Tile", &[&it.to_string(), "two"], &[&(it + 1).to_string()])
    };
    let start = graph().weight("0", &[1.0]).bytes(5, integers("two", &[2]));
    let chain = (0..40).fold(start, double).node("Neg", &["40"], &["y"]);
    let branches = (0..8).fold(graph(), |outer, it| {
        choice(outer, &chain, &if it == 0 { "y".into() } else { it.to_string() })
    });
    for graph in [chain, branches] {
        let fixture = Fixture::with(1, 64 << 20);
        Model::read(&fixture.ctx(), "it", &mut &graph.model(13)[..]).unwrap();
        let peak = fixture.ctx().account().peak();
        assert!(peak < 8 << 20, "it took {peak}");
    }
}

#[test]
fn half_floats_are_widened_however_many_there_are() {
    const LEN: usize = 4 << 20;
    let halves = Message::tensor("w", 10, &[LEN as i64]).bytes(9, vec![0; 2 * LEN]);
    let cast = Message::call("Cast", &["w"], &["y"]).bytes(5, attribute("to").int(3, 1));
    assert!(is_folded(graph().bytes(5, halves).bytes(1, cast)));
}

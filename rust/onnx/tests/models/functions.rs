//! A model's own functions, in the forms that no exporter writes.

use tensorscope_core::testing::{Fixture, to_vec};
use tensorscope_onnx::testing::Message;

use crate::forecasts::run_as_forecast;
use crate::loading::{assert_refused, read};

/// A `FunctionProto` from `x` to `y`.
fn function(name: &str, nodes: &[Message]) -> Message {
    let header = Message::default().bytes(1, name).bytes(4, "x").bytes(5, "y");
    nodes.iter().fold(header, |function, node| function.bytes(7, node))
}

/// A model that calls `f0`.
fn calling(functions: impl IntoIterator<Item = Message>) -> Vec<u8> {
    with_functions(Message::graph(&["x"], &["y"]).node("f0", &["x"], &["y"]), functions)
}

fn with_functions(graph: Message, functions: impl IntoIterator<Item = Message>) -> Vec<u8> {
    let functions = functions.into_iter().fold(Message::default(), |all, it| all.bytes(25, it));
    [&graph.model(18), functions.as_ref()].concat()
}

fn on_a_small_stack(work: impl FnOnce() + Send + 'static) {
    std::thread::Builder::new().stack_size(256 << 10).spawn(work).unwrap().join().unwrap();
}

/// Functions that each call the next one `calls` times. The last negates.
fn chain(depth: usize, calls: usize) -> Vec<u8> {
    calling((0..depth).map(|level| {
        let next = if level + 1 < depth { format!("f{}", level + 1) } else { "Neg".into() };
        let name = |at| match at {
            0 => "x".into(),
            _ if at == calls => "y".into(),
            _ => format!("t{at}"),
        };
        let nodes: Vec<_> =
            (0..calls).map(|at| Message::call(&next, &[&name(at)], &[&name(at + 1)])).collect();
        function(&format!("f{level}"), &nodes)
    }))
}

#[test]
fn deep_calls_fit_a_small_stack() {
    for bytes in [chain(32, 1), chain(5, 3)] {
        on_a_small_stack(move || assert_eq!(at_two(&bytes), [-2.0]));
    }
}

#[test]
fn a_result_may_be_a_parameter() {
    let bytes = calling([Message::default().bytes(1, "f0").bytes(4, "x").bytes(5, "x")]);
    assert_eq!(at_two(&bytes), [2.0]);
}

#[test]
fn recursion_and_explosions_are_refused() {
    let fixture = Fixture::with(1, 1 << 30);
    let calls = |name, callee| function(name, &[Message::call(callee, &["x"], &["y"])]);
    for (bytes, words) in [
        (calling([calls("f0", "f0")]), "the function \"f0\" calls itself"),
        (calling([calls("f0", "f1"), calls("f1", "f0")]), "the function \"f0\" calls itself"),
        (calling([calls("f0", "Unheard")]), "unsupported operators: Unheard"),
        (calling([function("f0", &[])]), "nothing defines the value \"y\""),
        (chain(33, 1), "nested more than 32 deep"),
        (chain(32, 2), "with its functions expanded, it has more than 1000000 nodes"),
    ] {
        assert_refused(read(&fixture.ctx(), &bytes), words);
    }
    assert!(
        read(&fixture.ctx(), &calling([calls("f0", "Neg"), calls("unused", "Unheard")])).is_ok()
    );
}

#[test]
fn a_large_function_cannot_be_called_without_end() {
    let ignoring = |header: Message, _| header.bytes(4, "unused parameter".repeat(4000));
    let large = (0..16).fold(function("large", &[Message::call("Neg", &["x"], &["y"])]), ignoring);
    let calls: Vec<_> = (0..2000).map(|_| Message::call("large", &["x"], &[])).collect();
    let bytes = calling([function("f0", &calls), large]);
    assert_refused(read(&Fixture::new().ctx(), &bytes), "its functions take more than");
}

/// A graph as an attribute.
fn graph_named(name: &str, graph: &Message) -> Message {
    Message::default().bytes(1, name).bytes(6, graph)
}

/// The nodes of an `If` that gives `y`, and whose branches are both the call's attribute `g`.
fn running_g() -> [Message; 2] {
    let branch = |name| Message::default().bytes(1, name).bytes(21, "g");
    let choice = Message::call("If", &["c"], &["y"]);
    [
        Message::call("Cast", &["x"], &["c"]).with_int("to", 9),
        choice.bytes(5, branch("then_branch")).bytes(5, branch("else_branch")),
    ]
}

/// The result of a model from `x` to `y` at 2.
fn at_two(bytes: &[u8]) -> Vec<f32> {
    let fixture = Fixture::new();
    let ctx = fixture.ctx();
    let x = [ctx.tensor(&[2f32], &[1]).unwrap()];
    to_vec(&run_as_forecast(&ctx, &read(&ctx, bytes).unwrap(), &x).0)
}

#[test]
fn a_default_graph_is_checked_for_support() {
    let graph = Message::graph(&[], &["z"]).node("Unheard", &["x"], &["z"]);
    let bytes = calling([function("f0", &running_g()).bytes(11, graph_named("g", &graph))]);
    assert_refused(read(&Fixture::new().ctx(), &bytes), "unsupported operators: Unheard");
}

#[test]
fn a_graph_that_is_passed_keeps_its_weights_for_each_use() {
    let graph = Message::graph(&[], &["z"]).weight("w", &[5.0]).node("Add", &["x", "w"], &["z"]);
    let call = Message::call("f0", &["x"], &["y"]).bytes(5, graph_named("g", &graph));
    let main = Message::graph(&["x"], &["y"]).bytes(1, call);
    assert_eq!(at_two(&with_functions(main, [function("f0", &running_g())])), [7.0]);
}

#[test]
fn calls_within_a_graph_that_is_passed_count_as_nested() {
    let passing = |level: usize| {
        let reference = Message::default().bytes(1, "g").bytes(21, "g");
        let call = Message::call(&format!("f{}", level + 1), &["x"], &["y"]).bytes(5, reference);
        function(&format!("f{level}"), &[call])
    };
    let calling_with = |inner: Message, _| {
        let call = Message::call("f0", &["x"], &["z"]).bytes(5, graph_named("g", &inner));
        Message::graph(&[], &["z"]).bytes(1, call)
    };
    let main = (0..16).fold(Message::graph(&[], &["x"]), calling_with).port(11, "x", 1);
    let bytes = with_functions(main, (0..31).map(passing).chain([function("f31", &running_g())]));
    on_a_small_stack(move || {
        assert_refused(read(&Fixture::new().ctx(), &bytes), "nested more than 32 deep");
    });
}

#[test]
fn a_name_in_a_subgraph_hides_only_its_own_parameter() {
    let graph = Message::graph(&[], &["z"]).weight("x", &[5.0]).node("Sub", &["x", "same"], &["z"]);
    let f0 = function("f0", &running_g()).bytes(4, "same").bytes(11, graph_named("g", &graph));
    let main = Message::graph(&["x"], &["y"]).node("f0", &["x", "x"], &["y"]);
    assert_eq!(at_two(&with_functions(main, [f0])), [3.0]);
}

#[test]
fn the_deepest_loops_and_calls_together_fit_a_small_stack() {
    let one = |name, code| Message::tensor(name, code, &[1]).int(7, 1);
    // Each of them applies `callee` to `x` once.
    let looping = |callee: &str| {
        let body = Message::graph(&["pass", "on", "a"], &["on", "b"]).node(callee, &["a"], &["b"]);
        let value = Message::default().bytes(1, "value").bytes(5, one("", 7));
        vec![
            Message::call("Constant", &[], &["once"]).bytes(5, value),
            Message::call("Loop", &["once", "", "x"], &["y"]).bytes(5, graph_named("body", &body)),
        ]
    };
    let scanning = |callee: &str| {
        let body = Message::graph(&["a", "item"], &["b"]).node(callee, &["a"], &["b"]);
        let scan = Message::call("Scan", &["x", "x"], &["y"]).with_int("num_scan_inputs", 1);
        vec![scan.bytes(5, graph_named("body", &body))]
    };
    for nesting in [&looping as &dyn Fn(&str) -> _, &scanning] {
        let bytes = calling((0..32).map(|level| {
            let next = if level < 31 { format!("f{}", level + 1) } else { "Neg".into() };
            let plain = vec![Message::call(&next, &["x"], &["y"])];
            function(&format!("f{level}"), &if level % 2 == 0 { plain } else { nesting(&next) })
        }));
        on_a_small_stack(move || assert_eq!(at_two(&bytes), [-2.0]));
    }
}

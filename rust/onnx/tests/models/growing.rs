//! Forecasts for a cache that is given up, as its right to grow passes from node to node.

use tensorscope_base::{Bool, DType};
use tensorscope_core::Context;
use tensorscope_core::testing::Fixture;
use tensorscope_onnx::testing::Message;
use tensorscope_onnx::{Given, Value};

use crate::loading::read;

const LEN: usize = 1 << 18;

/// A graph that takes a `cache`, a `token` and a condition `c`.
fn graph(outputs: &[&str]) -> Message {
    Message::graph(&["cache", "token"], outputs).port(11, "c", 9)
}

fn join(inputs: &[&str], output: &str) -> Message {
    Message::call("Concat", inputs, &[output]).with_int("axis", 0)
}

/// An `If` whose branches give `then` and `otherwise` as they are.
fn choice(then: &str, otherwise: &str, output: &str) -> Message {
    let branch =
        |name, source| Message::default().bytes(1, name).bytes(6, Message::graph(&[], &[source]));
    let node = Message::call("If", &["c"], &[output]);
    node.bytes(5, branch("then_branch", then)).bytes(5, branch("else_branch", otherwise))
}

#[track_caller]
fn assert_fits(graph: Message) {
    let fixture = Fixture::new();
    let ctx = fixture.ctx();
    let model = read(&ctx, &graph.model(18)).unwrap();
    let zeros = || ctx.zeros(DType::Float32, &[LEN]).unwrap();
    let cache = zeros();
    let condition = ctx.tensor(&[Bool::from(true)], &[]).unwrap();
    let mut inputs = [Value::Growable(cache.clone()), zeros().into(), condition.into()];
    let given =
        [Given::of(&inputs[0]), Given::of(&inputs[1]), Given::shape(DType::Bool, &[]).unwrap()];
    let limit = model.required_bytes(&ctx, &given, None).unwrap();
    let account = ctx.account().child("run".into(), Some(limit)).unwrap();
    let within = Context::new(&account, ctx.pool(), ctx.isa());
    model.run_values(&within, &mut inputs, &model.new_run(&ctx).unwrap()).unwrap();
}

#[test]
fn a_cache_that_has_grown_again_is_copied_for_its_own_output() {
    let once = graph(&["once", "twice"]).bytes(1, join(&["cache", "token"], "once"));
    assert_fits(once.bytes(1, join(&["once", "token", "token"], "twice")));
}

#[test]
fn a_cache_that_a_branch_gives_back_may_still_grow() {
    for otherwise in ["cache", "token"] {
        let chosen = graph(&["y"]).bytes(1, choice("cache", otherwise, "chosen"));
        assert_fits(chosen.bytes(1, join(&["chosen", "token", "token", "token"], "y")));
    }
}

#[test]
fn what_a_branch_gives_in_place_of_a_cache_may_need_a_copy() {
    let zero = Message::tensor("zero", 7, &[1]).int(7, 0);
    let chosen = graph(&["chosen", "first"]).bytes(1, choice("token", "cache", "chosen"));
    let one = Message::tensor("one", 7, &[1]).int(7, 1);
    assert_fits(chosen.bytes(5, zero).bytes(5, one).node(
        "Slice",
        &["chosen", "zero", "one"],
        &["first"],
    ));
}

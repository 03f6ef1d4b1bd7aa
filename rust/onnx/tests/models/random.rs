//! The random operators, whose numbers have no oracle.

use tensorscope_base::{DType, Scalar};
use tensorscope_core::Tensor;
use tensorscope_core::testing::{Fixture, to_vec};
use tensorscope_onnx::testing::{Message, run_within_forecast};
use tensorscope_ops::creation;

use crate::loading::read;

const DRAWS: usize = 40_000;

/// What a graph with one input gives first, within its forecast.
fn run(fixture: &Fixture, graph: &Message, x: &Tensor, seed: Option<u64>) -> Vec<f64> {
    let ctx = fixture.ctx();
    let model = read(&ctx, &graph.clone().model(22)).unwrap();
    let mut run = model.new_run(&ctx).unwrap();
    run.seed = seed;
    let measured = run_within_forecast(&ctx, &model, &[x.clone().into()], &run).unwrap();
    assert!(measured.required.is_ok());
    to_vec(measured.outputs[0].tensor().unwrap())
}

fn graph_of(node: Message) -> Message {
    Message::graph(&["x"], &["y"]).bytes(1, node)
}

fn like(op_type: &str) -> Message {
    Message::call(op_type, &["x"], &["y"])
}

fn filled(fixture: &Fixture, value: f64) -> Tensor {
    creation::full(&fixture.ctx(), Scalar::Float(value), DType::Float32, &[DRAWS]).unwrap()
}

/// The share of the values that pass a test is within four standard errors of `expected`.
#[track_caller]
fn assert_share(values: &[f64], test: impl Fn(f64) -> bool, expected: f64) {
    let count = values.len() as f64;
    let share = values.iter().filter(|&&it| test(it)).count() as f64 / count;
    let error = (expected * (1.0 - expected) / count).sqrt();
    assert!((share - expected).abs() <= 4.0 * error, "{share} is not about {expected}");
}

#[test]
fn floats_follow_their_distributions() {
    let fixture = Fixture::new();
    let draw = |node| run(&fixture, &graph_of(node), &filled(&fixture, 0.0), Some(1));
    let shaped = |op_type| Message::call(op_type, &[], &["y"]).with_ints("shape", &[DRAWS as i64]);
    for node in [like("RandomNormalLike"), shaped("RandomNormal")] {
        let values = draw(node.with_float("mean", 3.0).with_float("scale", 2.0));
        for (bound, share) in [(-1.0, 0.02275), (3.0, 0.5), (5.0, 0.84134)] {
            assert_share(&values, |it| it < bound, share);
        }
    }
    for node in [like("RandomUniformLike"), shaped("RandomUniform")] {
        let values = draw(node.with_float("low", -2.0).with_float("high", 6.0));
        for (bound, share) in [(-2.0, 0.0), (-1.0, 0.125), (4.0, 0.75), (6.0, 1.0)] {
            assert_share(&values, |it| it < bound, share);
        }
    }
}

#[test]
fn bernoulli_gives_one_with_the_stated_probability() {
    let fixture = Fixture::new();
    let values = run(&fixture, &graph_of(like("Bernoulli")), &filled(&fixture, 0.2), Some(2));
    assert_share(&values, |it| it == 1.0, 0.2);
    assert_share(&values, |it| it == 0.0, 0.8);
}

#[test]
fn multinomial_draws_each_row_by_its_own_logits() {
    let fixture = Fixture::new();
    let chances = [[0.1f32, 0.0, 0.6, 0.3], [0.0, 0.5, 0.5, 0.0]];
    let logits: Vec<_> = chances.as_flattened().iter().map(|it| it.ln() + 1000.0).collect();
    let node = like("Multinomial").with_int("sample_size", DRAWS as i64);
    let graph = Message::graph(&["x"], &[]).port(12, "y", 6).bytes(1, node);
    let classes = run(&fixture, &graph, &fixture.ctx().tensor(&logits, &[2, 4]).unwrap(), Some(3));
    for (row, chances) in classes.chunks(DRAWS).zip(chances) {
        for (class, chance) in (0..).zip(chances) {
            assert_share(row, |it| it == f64::from(class), chance.into());
        }
    }
}

#[test]
fn a_seed_decides_the_numbers_on_any_number_of_threads() {
    let [one, three] = [1, 3].map(|threads| Fixture::with(threads, 64 << 20));
    let draw = |fixture, graph, seed| run(fixture, graph, &filled(fixture, 0.0), seed);
    // It has no input, so loading would compute it if that were allowed.
    let node = Message::call("RandomNormal", &[], &["y"]).with_ints("shape", &[DRAWS as i64]);
    let (plain, seeded) = (graph_of(node.clone()), graph_of(node.with_float("seed", 7.0)));
    assert!(draw(&one, &plain, Some(5)) == draw(&three, &plain, Some(5)));
    assert!(draw(&one, &plain, Some(5)) != draw(&one, &plain, Some(6)));
    assert!(draw(&one, &plain, None) != draw(&one, &plain, None));
    assert!(draw(&one, &seeded, None) == draw(&three, &seeded, None));
    assert!(draw(&one, &seeded, None) != draw(&one, &seeded, Some(5)));
}

#[test]
fn two_nodes_draw_independently() {
    let fixture = Fixture::new();
    let graph = Message::graph(&["x"], &["y"])
        .node("RandomUniformLike", &["x"], &["a"])
        .node("RandomUniformLike", &["x"], &["b"])
        .node("Sub", &["a", "b"], &["y"]);
    let differences = run(&fixture, &graph, &filled(&fixture, 0.0), Some(4));
    assert_share(&differences, |it| it > 0.5, 0.125);
}

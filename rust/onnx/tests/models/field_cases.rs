//! Faults that people have met in other runtimes, each as it was reported.

use tensorscope_core::testing::{Fixture, to_vec};
use tensorscope_onnx::Model;
use tensorscope_onnx::testing::Message;

/// The shape and the elements of `y`, for an `x` of this shape.
fn run(graph: Message, opset: i64, shape: &[usize], x: &[f32]) -> (Vec<usize>, Vec<f32>) {
    let fixture = Fixture::new();
    let ctx = fixture.ctx();
    let model = Model::read(&ctx, "it", &mut &graph.model(opset)[..]).unwrap();
    let outputs = model.run(&ctx, &[ctx.tensor(x, shape).unwrap()], &|_| Ok(())).unwrap();
    (outputs[0].shape().to_vec(), to_vec(&outputs[0]))
}

fn graph() -> Message {
    Message::graph(&["x"], &["y"])
}

fn floats(name: &str, shape: &[i64], values: &[f32]) -> Message {
    Message::tensor(name, 1, shape).bytes(9, bytemuck::cast_slice::<_, u8>(values))
}

fn integer(name: &str, value: i64) -> Message {
    Message::tensor(name, 7, &[1]).bytes(9, value.to_le_bytes())
}

#[test]
fn aligned_corners_stay_aligned_when_a_scale_leaves_a_fraction() {
    let text = |name: &str, value: &str| Message::default().bytes(1, name).bytes(4, value);
    let node = Message::call("Resize", &["x", "", "scales"], &["y"])
        .bytes(5, text("mode", "linear"))
        .bytes(5, text("coordinate_transformation_mode", "align_corners"));
    let graph = graph().weight("scales", &[0.5]).bytes(1, node);
    assert_eq!(run(graph, 13, &[5], &[0.0, 1.0, 2.0, 3.0, 4.0]).1, [0.0, 4.0]);
}

#[test]
fn a_slice_backwards_to_the_largest_integer_reverses() {
    for end in [i32::MAX.into(), i64::MAX] {
        let graph = (graph().bytes(5, integer("back", -1)).bytes(5, integer("end", end))).node(
            "Slice",
            &["x", "back", "end", "", "back"],
            &["y"],
        );
        assert_eq!(run(graph, 10, &[3], &[1.0, 2.0, 3.0]).1, [3.0, 2.0, 1.0]);
    }
}

#[test]
fn a_range_counts_by_its_exact_step() {
    let graph =
        (graph().bytes(5, floats("limit", &[], &[1.0])).bytes(5, floats("step", &[], &[0.01])))
            .node("Range", &["x", "limit", "step"], &["y"]);
    assert_eq!(run(graph, 11, &[], &[0.0]).0, [101]);
}

#[test]
fn a_convolution_times_a_vast_factor_keeps_its_kind() {
    for factor in [f32::INFINITY, 3e38] {
        let graph =
            (graph().bytes(5, floats("w", &[1, 1, 2], &[1.0, -1.0])).weight("f", &[factor]))
                .node("Conv", &["x", "w"], &["sums"])
                .node("Mul", &["sums", "f"], &["y"]);
        assert_eq!(run(graph, 13, &[1, 1, 3], &[5.0, 4.0, 5.0]).1, [factor, -factor]);
    }
}

#[test]
fn a_product_runs_at_an_old_opset_and_at_the_newest() {
    for opset in [8, 28, 29] {
        let graph = graph().weight("w", &[3.0, 4.0]).node("MatMul", &["x", "w"], &["y"]);
        assert_eq!(run(graph, opset, &[1, 2], &[1.0, 2.0]).1, [11.0]);
    }
}

#[test]
fn a_layer_norm_runs_before_the_standard_had_one() {
    let node = Message::call("LayerNormalization", &["x", "w"], &["y"]).with_float("epsilon", 0.0);
    let graph = graph().weight("w", &[3.0, 4.0]).bytes(1, node);
    assert_eq!(run(graph, 14, &[1, 2], &[1.0, 5.0]).1, [-3.0, 4.0]);
}

#[test]
fn a_pooling_window_may_be_taller_than_its_input() {
    let node = Message::call("MaxPool", &["x"], &["y"]);
    let node = node.with_ints("kernel_shape", &[3, 2]).with_ints("strides", &[3, 2]);
    let x = [1.0, 8.0, 3.0, 4.0, 5.0, 6.0, 7.0, 2.0];
    assert_eq!(
        run(graph().bytes(1, node), 12, &[1, 1, 2, 4], &x),
        (vec![1, 1, 1, 2], vec![8.0, 7.0])
    );
}

//! Values that a model stores narrower than it computes them.

use tensorscope_base::{DType, Scalar};
use tensorscope_core::testing::{Fixture, to_vec};
use tensorscope_onnx::Model;
use tensorscope_onnx::testing::{Measured, Message, run_within_forecast};
use tensorscope_ops::creation;

const UINT8: i64 = 2;
const INT64: i64 = 7;
const FLOAT16: i64 = 10;
const HALF_ONE: u16 = 0x3c00;

fn half_ones(name: &str, shape: &[i64]) -> Message {
    let ones = vec![HALF_ONE; shape.iter().product::<i64>() as usize];
    Message::tensor(name, FLOAT16, shape).bytes(9, bytemuck::cast_slice::<_, u8>(&ones))
}

fn half_graph() -> Message {
    Message::default().port(11, "x", FLOAT16).port(12, "y", FLOAT16)
}

struct MeasuredRun {
    y: Vec<f32>,
    held: u64,
    peak: u64,
}

/// Runs a graph on a row of `len` copies of `x`.
fn run(graph: Message, x: f64, dtype: DType, len: usize) -> MeasuredRun {
    let fixture = Fixture::with(1, 1 << 30);
    let ctx = fixture.ctx();
    let model = Model::read(&ctx, "it", &mut &graph.model(17)[..]).unwrap();
    let held = ctx.account().used();
    let x = creation::full(&ctx, Scalar::Float(x), dtype, &[1, len]).unwrap();
    let run = model.new_run(&ctx).unwrap();
    let Measured { outputs, peak, .. } =
        run_within_forecast(&ctx, &model, &[x.into()], &run).unwrap();
    let y = outputs[0].tensor().unwrap();
    assert_eq!(y.dtype(), dtype);
    MeasuredRun { y: to_vec(y), held, peak }
}

#[test]
fn half_floats_are_not_rounded_between_nodes() {
    // 2049 is not a half float.
    let graph = half_graph().bytes(5, half_ones("one", &[])).node("Add", &["x", "one"], &["sum"]);
    assert_eq!(run(graph.node("Sub", &["sum", "x"], &["y"]), 2048.0, DType::Float16, 1).y, [1.0]);
}

#[test]
fn a_cast_of_the_files_own_still_rounds() {
    let to_half = Message::default().bytes(1, "to").int(3, FLOAT16);
    let graph = half_graph()
        .bytes(5, half_ones("one", &[]))
        .node("Add", &["x", "one"], &["sum"])
        .bytes(1, Message::call("Cast", &["sum"], &["rounded"]).bytes(5, to_half))
        .node("Sub", &["rounded", "x"], &["y"]);
    assert_eq!(run(graph, 2048.0, DType::Float16, 1).y, [0.0]);
}

#[test]
fn a_product_may_pass_the_largest_half_float_and_its_weight_stays_narrow() {
    for columns in [1, 512] {
        let graph = half_graph()
            .bytes(5, half_ones("w", &[512, columns]))
            .node("MatMul", &["x", "w"], &["large"])
            .node("Div", &["large", "x"], &["y"]);
        let MeasuredRun { y, held, .. } = run(graph, 1024.0, DType::Float16, 512);
        assert_eq!(y, [512.0; 512]);
        assert!(held < 600 << 10, "the model holds {held}");
    }
}

#[test]
fn a_convolution_may_pass_the_largest_half_float() {
    let shape = Message::tensor("shape", INT64, &[3]).int(7, 1).int(7, -1).int(7, 1);
    let graph = half_graph()
        .bytes(5, half_ones("w", &[1, 512, 1]))
        .bytes(5, shape)
        .node("Reshape", &["x", "shape"], &["channels"])
        .node("Conv", &["channels", "w"], &["large"])
        .node("Div", &["large", "x"], &["y"]);
    assert_eq!(run(graph, 1024.0, DType::Float16, 512).y, [512.0; 512]);
}

#[test]
fn weights_are_dequantised_one_at_a_time() {
    const LEN: usize = 1 << 18;
    const LAYERS: usize = 8;
    let dequantise = |graph: Message, layer| {
        let bytes = format!("bytes{layer}");
        let weight = Message::tensor(&bytes, UINT8, &[LEN as i64]).bytes(9, vec![1; LEN]);
        graph.bytes(5, weight).node("DequantizeLinear", &[&bytes, "scale"], &[&format!("w{layer}")])
    };
    let add = |graph: Message, layer| {
        let (sum, next) = (format!("sum{layer}"), format!("sum{}", layer + 1));
        graph.node("Add", &[&sum, &format!("w{layer}")], &[&next])
    };
    let graph = Message::graph(&["sum0"], &[&format!("sum{LAYERS}")]).weight("scale", &[0.5]);
    let graph = (0..LAYERS).fold((0..LAYERS).fold(graph, dequantise), add);
    let MeasuredRun { y, peak, .. } = run(graph, 0.0, DType::Float32, LEN);
    assert!(y.iter().all(|&it| it == 4.0));
    assert!(peak < 4 * (LEN * size_of::<f32>()) as u64, "it took {peak}");
}

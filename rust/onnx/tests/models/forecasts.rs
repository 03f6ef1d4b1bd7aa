//! Forecasts that the archives of cases cannot check, since their inputs are small and known.

use tensorscope_base::{Bool, DType};
use tensorscope_core::testing::{Fixture, to_vec};
use tensorscope_core::{Context, Tensor};
use tensorscope_onnx::testing::{Message, run_within_forecast};
use tensorscope_onnx::{Given, Model};
use tensorscope_ops::spatial::adaptive_average_pool;

/// The first output of a run within its forecast, and that forecast.
pub fn run_as_forecast(ctx: &Context, model: &Model, inputs: &[Tensor]) -> (Tensor, u64) {
    let inputs: Vec<_> = inputs.iter().cloned().map(Into::into).collect();
    let measured = run_within_forecast(ctx, model, &inputs, &model.new_run(ctx).unwrap()).unwrap();
    (measured.outputs[0].tensor().unwrap().clone(), measured.required.unwrap())
}

#[test]
fn the_mean_of_a_large_image_does_not_drift() {
    let fixture = Fixture::new();
    let (ctx, graph) = (fixture.ctx(), Message::graph(&["x"], &["y"]));
    let bytes = graph.node("GlobalAveragePool", &["x"], &["y"]).model(13);
    let model = Model::read(&ctx, "it", &mut &bytes[..]).unwrap();
    let x = [ctx.tensor(&vec![0.1f32; 1_000_000], &[1, 1, 1000, 1000]).unwrap()];
    let row = ctx.tensor(&vec![0.1f32; 1_000_000], &[1, 1, 1_000_000]).unwrap();
    let adaptive = adaptive_average_pool(DType::Float32, row.shape(), &[1]).unwrap();
    for mean in [
        &run_as_forecast(&ctx, &model, &x).0,
        &run_as_forecast(&ctx, &model, std::slice::from_ref(&row)).0,
        &adaptive.run(&ctx, &row).unwrap(),
    ] {
        let mean = to_vec::<f32>(mean)[0];
        assert!((mean - 0.1).abs() < 1e-6, "it is {mean}");
    }
}

#[test]
fn a_branch_that_the_shapes_do_not_suit_is_left_out() {
    let fixture = Fixture::new();
    let ctx = fixture.ctx();
    let branch = |name: &str, op: &str, inputs: &[&str]| {
        let graph = Message::graph(&[], &["b"]).node(op, inputs, &["b"]);
        Message::default().bytes(1, name).bytes(6, graph)
    };
    for (valid, invalid, condition) in
        [("then_branch", "else_branch", true), ("else_branch", "then_branch", false)]
    {
        let node = Message::call("If", &["c"], &["y"])
            .bytes(5, branch(valid, "Neg", &["x"]))
            .bytes(5, branch(invalid, "Add", &["x", "w"]));
        let graph = Message::graph(&["x"], &["y"]).port(11, "c", 9).weight("w", &[1.0; 3]);
        let model = Model::read(&ctx, "it", &mut &graph.bytes(1, node).model(13)[..]).unwrap();
        let shapes = [(DType::Float32, &[5000][..]), (DType::Bool, &[])];
        let given = shapes.map(|(dtype, shape)| Given::shape(dtype, shape).unwrap());
        let inputs =
            [ctx.tensor(&[2f32; 5000], &[5000]), ctx.tensor(&[Bool::from(condition)], &[])]
                .map(Result::unwrap);
        let (y, required) = run_as_forecast(&ctx, &model, &inputs);
        assert_eq!(model.required_bytes(&ctx, &given, None).unwrap(), required);
        assert_eq!(to_vec::<f32>(&y), [-2.0; 5000]);
    }
}

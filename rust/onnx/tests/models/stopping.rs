//! A run stops inside a node, and not only between two.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;

use tensorscope_base::{DType, ErrorKind, Scalar};
use tensorscope_core::testing::Fixture;
use tensorscope_core::{Context, Tensor};
use tensorscope_onnx::Model;
use tensorscope_onnx::testing::Message;
use tensorscope_ops::creation;

/// Interrupts a run at its twentieth check within a node of this kind, which must make so many.
fn assert_stops_in(kind: &str, ctx: &Context, graph: Message, inputs: &[Tensor]) {
    let model = Model::read(ctx, "the model", &mut &graph.model(13)[..]).unwrap();
    assert_model_stops_in(kind, ctx, &model, inputs);
}

/// The same for a model that is loaded.
pub fn assert_model_stops_in(kind: &str, ctx: &Context, model: &Model, inputs: &[Tensor]) {
    let (before, checks_left) = (ctx.account().used(), AtomicUsize::new(usize::MAX));
    let is_interrupted =
        || checks_left.fetch_update(SeqCst, SeqCst, |left| left.checked_sub(1)).is_err();
    let outcome = model.run(&ctx.interruptible(&is_interrupted), inputs, &|action| {
        checks_left.store(if action.kind == kind { 20 } else { usize::MAX }, SeqCst);
        Ok(())
    });
    assert!(matches!(outcome.map(drop).unwrap_err().kind(), ErrorKind::Interrupted));
    assert_eq!(ctx.account().used(), before);
}

#[test]
fn suppression_among_many_boxes_stops() {
    const BOXES: usize = 5000;
    let fixture = Fixture::new();
    let ctx = fixture.ctx();
    // Boxes with no area overlap nothing, so each is compared with all those before it.
    let [boxes, scores] =
        [[1, BOXES, 4], [1, 1, BOXES]].map(|shape| ctx.zeros(DType::Float32, &shape).unwrap());
    let most = ctx.tensor(&[BOXES as i64], &[]).unwrap();
    let graph = Message::graph(&["boxes", "scores"], &[]).port(11, "most", 7).port(12, "kept", 7);
    let graph = graph.node("NonMaxSuppression", &["boxes", "scores", "most"], &["kept"]);
    assert_stops_in("NonMaxSuppression", &ctx, graph, &[boxes, scores, most]);
}

#[test]
fn a_node_that_overwrites_its_input_stops() {
    let fixture = Fixture::new();
    let ctx = fixture.ctx();
    let x = creation::full(&ctx, Scalar::Float(1.0), DType::Float32, &[1 << 21]).unwrap();
    let graph = Message::graph(&["x"], &["z"]).node("Softmax", &["x"], &["y"]);
    let (alone, x) = (graph.clone().node("Exp", &["y"], &["z"]), [x]);
    assert_stops_in("Exp", &ctx, alone, &x);
    let chain = graph.node("Neg", &["y"], &["n"]).node("Exp", &["n"], &["z"]);
    assert_stops_in("Exp", &ctx, chain, &x);
}

#[test]
fn a_recurrent_layer_stops_between_steps() {
    let fixture = Fixture::new();
    let ctx = fixture.ctx();
    let inputs = [[2000, 1, 1], [1, 400, 1], [1, 400, 400]];
    let inputs = inputs.map(|shape| ctx.zeros(DType::Float32, &shape).unwrap());
    let graph = Message::graph(&["x", "w", "r"], &["h"]).node("RNN", &["x", "w", "r"], &["", "h"]);
    assert_stops_in("RNN", &ctx, graph, &inputs);
}

use std::fs;
use std::sync::LazyLock;

use tensorscope_base::{DType, Result};
use tensorscope_core::Context;
use tensorscope_onnx::Model;
use tensorscope_onnx::testing::Message;

use super::Sample;
use crate::bridge::{Interruptible, OpName};
use crate::calls::files::TerminatedStrings;
use crate::calls::model_files::*;
use crate::calls::models::*;
use crate::calls::streams::*;

/// Enough nodes that an uncharged table of them would show.
const LAYERS: usize = 100;

pub const SAMPLES: &[Sample] = &[
    ("load_model", |ctx, _| {
        let file = tempfile::NamedTempFile::new().unwrap();
        fs::write(&file, bytes()).unwrap();
        load_model(ctx, OpName, file.path(), false, false).map(drop)
    }),
    ("take_model", |ctx, _| model(ctx).map(drop)),
    ("run_model", |ctx, x| {
        // With a profile, the one output, and a tensor.
        let (outline, tensors) = (&[0, 0, 0, 1, 1, 1], &[x.matrix(DType::Float32)]);
        run_model(
            Interruptible(*ctx),
            OpName,
            &model(ctx)?,
            outline,
            tensors,
            TerminatedStrings(&[]),
        )
        .map(drop)
    }),
    ("required_bytes", |ctx, x| {
        // The one output, and a shape.
        let outline = &[0, 0, 0, 0, 1, 3, 2, x.rows as i64, x.columns as i64];
        required_bytes(ctx, OpName, &model(ctx)?, outline, &[]).map(drop)
    }),
];

fn model(ctx: &Context) -> Result<Model> {
    let product = StreamResult::Model { options: Default::default(), has_folder: false };
    take_model(ctx, OpName, &super::fed(ctx, product, bytes())?)
}

/// A model whose output is `x` times a long sum of its own maximum and weights.
fn bytes() -> &'static [u8] {
    static BYTES: LazyLock<Vec<u8>> = LazyLock::new(|| {
        let mut graph = Message::graph(&["x"], &["y"]).node("ReduceMax", &["x"], &["0"]);
        for layer in 0..LAYERS {
            let [weight, from, to] =
                [format!("w{layer}"), layer.to_string(), (layer + 1).to_string()];
            graph = graph.weight(&weight, &[1.0]).node("Add", &[&from, &weight], &[&to]);
        }
        graph.node("Mul", &["x", &LAYERS.to_string()], &["y"]).model(18)
    });
    &BYTES
}

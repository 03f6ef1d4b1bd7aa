//! Loading ONNX models. The current scope pays for a model, and holds it until it closes.

use std::path::Path;

use tensorscope_core::Context;
use tensorscope_onnx::{LoadOptions, Model};

use crate::bridge::OpName;

bridge! {
    class ModelFileCalls throws IOException;

    fn load_model(ctx: &Context, _op: OpName, path: &Path, maps_weights: bool, freezes_initializers: bool) -> Model {
        Model::load(ctx, path, LoadOptions { maps_weights, freezes_initializers })
    }
}

//! Loading ONNX models. The current scope pays for a model, and holds it until it closes.

use std::cell::RefCell;
use std::path::Path;

use tensorscope_core::Context;
use tensorscope_io::Stream;
use tensorscope_onnx::Model;

use crate::bridge::OpName;

bridge! {
    class ModelFileCalls throws IOException;

    fn load_model(ctx: &Context, _op: OpName, path: &Path) -> Model {
        Model::load(ctx, path)
    }

    fn read_model(ctx: &Context, _op: OpName, name: &str, stream: &RefCell<dyn Stream>) -> Model {
        Model::read(ctx, name, &mut *stream.borrow_mut())
    }
}

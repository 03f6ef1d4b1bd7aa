//! External data that is mapped, or read through a stream.

use std::fs;
use std::sync::Mutex;
use std::task::Poll;

use tensorscope_base::Result;
use tensorscope_core::testing::{Fixture, to_vec};
use tensorscope_core::{Context, Tensor};
use tensorscope_io::{Stream, at_once};
use tensorscope_onnx::testing::Message;
use tensorscope_onnx::{LoadOptions, Model};

use crate::forecasts::run_as_forecast;

const SIDE: usize = 512;
const MATRIX_BYTES: usize = SIDE * SIDE * size_of::<f32>();

/// `y = x a + x bᵀ + x c`, where `a` and `c` share their bytes, and `b` lies before them.
fn model_and_data() -> (Vec<u8>, Vec<u8>) {
    let entry = |key, value: &str| Message::default().bytes(1, key).bytes(2, value);
    let matrix = |name, offset: usize| {
        let tensor = Message::tensor(name, 1, &[SIDE as i64; 2]).int(14, 1);
        tensor.bytes(13, entry("location", "data")).bytes(13, entry("offset", &offset.to_string()))
    };
    let graph = Message::graph(&["x"], &["y"])
        .bytes(5, matrix("a", 64 + MATRIX_BYTES))
        .bytes(5, matrix("b", 64))
        .bytes(5, matrix("c", 64 + MATRIX_BYTES))
        .node("Transpose", &["b"], &["bt"])
        .node("MatMul", &["x", "a"], &["p"])
        .node("MatMul", &["x", "bt"], &["q"])
        .node("MatMul", &["x", "c"], &["r"])
        .node("Sum", &["p", "q", "r"], &["y"]);
    let floats = [vec![f32::NAN; 16], vec![1.0; SIDE * SIDE], vec![2.0; SIDE * SIDE]].concat();
    (graph.model(18), bytemuck::cast_slice(&floats).into())
}

fn assert_is_right(ctx: &Context, model: &Model) {
    let x: Tensor = ctx.tensor(&[1f32; SIDE], &[1, SIDE]).unwrap();
    assert_eq!(to_vec::<f32>(&run_as_forecast(ctx, model, &[x]).0), [5.0 * SIDE as f32; SIDE]);
}

#[test]
fn mapped_weights_take_no_memory() {
    let (folder, (model, data)) = (tempfile::tempdir().unwrap(), model_and_data());
    fs::write(folder.path().join("data"), data).unwrap();
    fs::write(folder.path().join("m.onnx"), model).unwrap();
    for maps_weights in [true, false] {
        let fixture = Fixture::new();
        let (ctx, options) = (fixture.ctx(), LoadOptions { maps_weights, ..Default::default() });
        let model = Model::load(&ctx, &folder.path().join("m.onnx"), options).unwrap();
        assert_eq!(ctx.account().peak() < MATRIX_BYTES as u64 / 8, maps_weights);
        assert_is_right(&ctx, &model);
    }
}

struct Turning<'a, 'b>(&'a Mutex<&'b [u8]>);

impl Stream for Turning<'_, '_> {
    fn try_read(&mut self, into: &mut [u8]) -> Result<Poll<usize>> {
        self.0.lock().unwrap().try_read(into)
    }
}

#[test]
fn a_stream_is_reopened_only_to_go_back() {
    let (fixture, (model, data)) = (Fixture::new(), model_and_data());
    let (ctx, unread, opened) = (fixture.ctx(), Mutex::new(&model[..]), Mutex::new(Vec::new()));
    let reopen = |file: &str| {
        opened.lock().unwrap().push(file.to_owned());
        *unread.lock().unwrap() = &data;
    };
    let stream = &mut Turning(&unread);
    let model = at_once(Model::read_stream(&ctx, "it", stream, Some(&reopen), Default::default()));
    assert_is_right(&ctx, &model.unwrap());
    assert_eq!(*opened.lock().unwrap(), ["data"; 2]);
}

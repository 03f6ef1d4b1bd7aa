//! What the loader refuses, and what it costs.

use std::fs;

use tensorscope_base::{ErrorKind, Result};
use tensorscope_core::testing::{Fixture, to_vec};
use tensorscope_core::{Context, Tensor};
use tensorscope_io::Supplied;
use tensorscope_io::testing::haltingly;
use tensorscope_onnx::Model;
use tensorscope_onnx::testing::Message;

pub fn read(ctx: &Context, mut bytes: &[u8]) -> Result<Model> {
    haltingly(
        ctx,
        &mut bytes,
        Model::read_stream(ctx, "it", &mut Supplied, None, Default::default()),
    )
}

#[track_caller]
pub fn assert_refused(outcome: Result<Model>, words: &str) {
    let error = outcome.err().expect("it loaded");
    let is_format = matches!(error.kind(), ErrorKind::Format(_));
    assert!(is_format && error.to_string().contains(words), "{error:?}");
}

fn run(ctx: &Context, model: &Model, x: &[f32]) -> Vec<f32> {
    let inputs: [Tensor; 1] = [ctx.tensor(x, &[x.len()]).unwrap()];
    to_vec(&model.run(ctx, &inputs, &|_| Ok(())).unwrap()[0])
}

fn graph() -> Message {
    Message::graph(&["x"], &["y"])
}

/// `y = x + w`.
fn adding(weight: Message) -> Vec<u8> {
    graph().bytes(5, weight).node("Add", &["x", "w"], &["y"]).model(13)
}

fn attribute(name: &str) -> Message {
    Message::default().bytes(1, name)
}

/// `y = -x`, inside `depth` levels of `If`.
fn nested(depth: usize) -> Vec<u8> {
    let negation = || Message::graph(&[], &["y"]).node("Neg", &["x"], &["y"]);
    let choice = |then: Message| {
        let node =
            Message::call("If", &["c"], &["y"]).bytes(5, attribute("then_branch").bytes(6, then));
        node.bytes(5, attribute("else_branch").bytes(6, negation()))
    };
    let inner =
        (1..depth).fold(negation(), |it, _| Message::graph(&[], &["y"]).bytes(1, choice(it)));
    graph().node("Equal", &["x", "x"], &["c"]).bytes(1, choice(inner)).model(13)
}

#[test]
fn faults_are_named() {
    let fixture = Fixture::new();
    let cast = Message::call("Cast", &["x"], &["y"]);
    let floats = |shape: &[i64]| Message::tensor("w", 1, shape).bytes(9, [0; 8]);
    for (bytes, words) in [
        (vec![], "it is empty"),
        (b"version https://git-lfs.github.com/spec/v1\n".to_vec(), "a Git LFS pointer"),
        (b"<!DOCTYPE html>".to_vec(), "an HTML page"),
        (graph().node("Neg", &["z"], &["y"]).model(13), "nothing defines the value \"z\""),
        (graph().node("Neg", &["y"], &["y"]).model(13), "a cycle through node \"y\" (Neg)"),
        (graph().node("Neg", &["a"], &["y"]).node("Abs", &["y"], &["a"]).model(13), "a cycle"),
        (graph().node("Neg", &["x"], &["y"]).node("Abs", &["a"], &["a"]).model(13), "a cycle"),
        (graph().node("Neg", &["x"], &["x"]).model(13), "\"x\" is defined twice"),
        (graph().node("Add", &["x"], &["y"]).model(13), "(Add): it cannot take 1 inputs"),
        (graph().node("Add", &["x", ""], &["y"]).model(13), "input 1 is missing"),
        (graph().node("Neg", &["x"], &["y", "z"]).model(13), "it cannot give 2 outputs"),
        (graph().node("Neg", &["x"], &["y"]).model(30), "opset 30"),
        (graph().node("Add", &["x", "x"], &["y"]).model(6), "Add before opset 7"),
        (graph().bytes(1, cast.clone()).model(13), "attribute to is missing"),
        (
            graph().bytes(1, cast.bytes(5, attribute("to").bytes(4, "1"))).model(13),
            "not an integer",
        ),
        (adding(floats(&[3])), "tensor \"w\": float32[3] needs 12 bytes, but has 8"),
        (adding(floats(&[-2])), "an axis of length -2"),
        (adding(floats(&[1 << 40, 1 << 40])), "overflows"),
        (adding(floats(&[1; 65])), "rank is over 64"),
        (nested(17), "nested more than 16 deep"),
    ] {
        assert_refused(read(&fixture.ctx(), &bytes), words);
    }
}

#[test]
fn all_that_is_unsupported_is_listed() {
    let branch = Message::graph(&[], &["b"]).node("ImageDecoder", &["x"], &["b"]);
    let bytes = (graph().port(11, "wave", 14).bytes(5, Message::tensor("w", 23, &[])))
        .node("StringSplit", &["x"], &["a"])
        .bytes(
            1,
            Message::call("If", &["x"], &["c"]).bytes(5, attribute("then_branch").bytes(6, branch)),
        )
        .bytes(1, Message::call("Tokenizer", &["x"], &["d"]).bytes(7, "com.microsoft"))
        .bytes(1, Message::call("Cast", &["x"], &["y"]).bytes(5, attribute("to").int(3, 17)))
        .model(21);
    assert_refused(
        read(&Fixture::new().ctx(), &bytes),
        "unsupported operators: ImageDecoder, StringSplit, com.microsoft.Tokenizer; \
         and unsupported dtypes: complex64, float4e2m1, float8e4m3fn",
    );
}

#[test]
fn an_unknown_operator_is_named_whatever_its_attributes() {
    for value in [vec![0xff, 0xfe, 0], vec![b'a'; 200_000]] {
        let node =
            Message::call("Engine", &["x"], &["y"]).bytes(5, attribute("blob").bytes(4, value));
        let bytes = graph().bytes(1, node).model(13);
        assert_refused(read(&Fixture::new().ctx(), &bytes), "unsupported operators: Engine");
    }
}

#[test]
fn the_later_of_two_initializers_counts() {
    let fixture = Fixture::new();
    let graph = graph().weight("w", &[1.0]).weight("w", &[2.0]).node("Add", &["x", "w"], &["y"]);
    let model = read(&fixture.ctx(), &graph.model(28)).unwrap();
    assert_eq!(run(&fixture.ctx(), &model, &[10.0]), [12.0]);
}

#[test]
fn a_file_cut_off_anywhere_is_refused() {
    let (fixture, folder) = (Fixture::new(), tempfile::tempdir().unwrap());
    let bytes = graph().weight("w", &[1.0; 40]).node("Add", &["x", "w"], &["y"]).model(13);
    let path = folder.path().join("model.onnx");
    for len in 0..bytes.len() {
        fs::write(&path, &bytes[..len]).unwrap();
        assert_refused(read(&fixture.ctx(), &bytes[..len]), "it: ");
        assert_refused(Model::load(&fixture.ctx(), &path, Default::default()), "model.onnx: ");
    }
}

#[test]
fn a_length_that_lies_is_the_files_fault() {
    // A graph, an initializer and its data, each of which claims about 2^41 bytes.
    let claim = |key: u8, high: u8| [key, 0x80, 0x80, 0x80, 0x80, 0x80, high];
    let bytes = [&[8, 8][..], &claim(0x3a, 0x42), &claim(0x2a, 0x41), &claim(0x4a, 0x40)].concat();
    assert_refused(read(&Fixture::with(1, 1 << 20).ctx(), &bytes), "cut off");
}

#[test]
fn deep_and_long_graphs_fit_a_small_stack() {
    let work = || {
        let fixture = Fixture::new();
        let ctx = fixture.ctx();
        let model = read(&ctx, &nested(16)).unwrap();
        let x = [ctx.tensor(&[2f32], &[1]).unwrap()];
        let (y, _) = crate::forecasts::run_as_forecast(&ctx, &model, &x);
        assert_eq!(to_vec::<f32>(&y), [-2.0]);

        // Listed from the output back, so that finding the order must follow the whole chain.
        let link = |graph: Message, it: usize| {
            graph.node("Neg", &[&(it + 1).to_string()], &[&it.to_string()])
        };
        let chain = (0..20_001).fold(Message::graph(&["20001"], &["0"]), link).model(13);
        assert_eq!(run(&ctx, &read(&ctx, &chain).unwrap(), &[2.0]), [-2.0]);
    };
    std::thread::Builder::new().stack_size(256 << 10).spawn(work).unwrap().join().unwrap();
}

#[test]
fn loading_takes_one_copy_of_the_weights() {
    const LEN: usize = 1 << 18;
    let layer = |graph: Message, it: usize| {
        let [weight, negated, from, to] =
            [format!("w{it}"), format!("n{it}"), it.to_string(), (it + 1).to_string()];
        let graph = graph.weight(&weight, &vec![1.0; LEN]).node("Neg", &[&weight], &[&negated]);
        graph.node("Sub", &[&from, &negated], &[&to])
    };
    let bytes = (0..16).fold(Message::graph(&["0"], &["16"]), layer).model(13);
    let fixture = Fixture::new();
    let (ctx, size) = (fixture.ctx(), bytes.len() as u64);
    let model = read(&ctx, &bytes).unwrap();
    assert!(ctx.account().used() < size + size / 100, "it holds {}", ctx.account().used());
    assert!(ctx.account().peak() < size + size / 10, "it took {}", ctx.account().peak());

    // The negations have been folded, and each chain of two differences overwrites the one before.
    let account = ctx.account().child("run".into(), None).unwrap();
    let (ctx, nodes) = (Context::new(&account, ctx.pool(), ctx.isa()), std::cell::Cell::new(0));
    let count = |_: &_| {
        nodes.set(nodes.get() + 1);
        Ok(())
    };
    let outputs = model.run(&ctx, &[ctx.tensor(&[0.5f32], &[]).unwrap()], &count).unwrap();
    assert_eq!((to_vec::<f32>(&outputs[0])[LEN - 1], nodes.get()), (16.5, 9));
    assert!(account.peak() < 5 * LEN as u64, "the run took {}", account.peak());
}

#[test]
fn every_limit_gives_a_model_or_a_clean_refusal() {
    let (fixture, bytes) = (Fixture::new(), nested(3));
    let ctx = fixture.ctx();
    let loads = |limit: &u64| {
        let account = ctx.account().child("load".into(), Some(*limit)).unwrap();
        let outcome = read(&Context::new(&account, ctx.pool(), ctx.isa()), &bytes).map(drop);
        assert_eq!(account.used(), 0);
        outcome.inspect_err(|it| assert!(matches!(it.kind(), ErrorKind::OutOfMemory(_)))).is_ok()
    };
    assert!((0..1 << 17).step_by(16).find(loads).expect("no limit is enough") > 16 << 10);
}

fn external(entries: &[(&str, &str)]) -> Vec<u8> {
    let entry = |tensor: Message, (key, value): &(&str, &str)| {
        tensor.bytes(13, Message::default().bytes(1, key).bytes(2, value))
    };
    adding(entries.iter().fold(Message::tensor("w", 1, &[2]).int(14, 1), entry))
}

#[test]
fn external_data_stays_in_the_models_folder() {
    let (fixture, root) = (Fixture::new(), tempfile::tempdir().unwrap());
    let (ctx, folder, outside) = (fixture.ctx(), root.path().join("model"), root.path().join("w"));
    fs::create_dir_all(folder.join("data")).unwrap();
    for path in [&outside, &folder.join("data/w")] {
        fs::write(path, bytemuck::cast_slice(&[1f32, 2.0, 3.0])).unwrap();
    }
    let load = |entries: &[(&str, &str)]| {
        fs::write(folder.join("m.onnx"), external(entries)).unwrap();
        Model::load(&ctx, &folder.join("m.onnx"), Default::default())
    };
    let inside = ("location", "./data/w");
    let model = load(&[inside, ("offset", "4"), ("length", "8")]).unwrap();
    assert_eq!(run(&ctx, &model, &[10.0]), [12.0, 13.0]);

    assert_refused(load(&[inside, ("offset", "8")]), "cut off");
    assert_refused(load(&[inside, ("offset", "18446744073709551615")]), "cut off");
    assert_refused(load(&[inside, ("offset", "-4")]), "not a number");
    assert_refused(load(&[inside, ("length", "12")]), "needs 8 bytes");
    assert_refused(load(&[]), "no location");
    assert_refused(read(&ctx, &external(&[inside])), "must be loaded from a path");
    let missing = load(&[("location", "absent")]).err().unwrap();
    assert!(matches!(missing.kind(), ErrorKind::Io { file, .. } if file.ends_with("absent")));
    for location in ["../w", "data/../../w", outside.to_str().unwrap()] {
        assert_refused(load(&[("location", location)]), "outside the model's folder");
    }
    #[cfg(unix)]
    {
        let link = |target: &std::path::Path, name| {
            std::os::unix::fs::symlink(target, folder.join(name)).unwrap()
        };
        link(&outside, "file");
        link(root.path(), "up");
        for location in ["file", "up/w"] {
            assert_refused(load(&[("location", location)]), "outside the model's folder");
        }
        // As in a download cache, where the model is a link into the same folder as its data.
        fs::write(root.path().join("blob"), external(&[("location", "file")])).unwrap();
        link(&root.path().join("blob"), "cached.onnx");
        let model = Model::load(&ctx, &folder.join("cached.onnx"), Default::default()).unwrap();
        assert_eq!(run(&ctx, &model, &[10.0]), [11.0, 12.0]);
    }
}

#[test]
fn strings_that_do_not_fill_their_shape_are_the_files_fault() {
    let bytes = adding(Message::tensor("w", 8, &[2]).bytes(6, "one"));
    assert_refused(read(&Fixture::new().ctx(), &bytes), "tensor \"w\": string[2] needs 2 strings");
}

#[test]
fn a_port_knows_the_keys_of_its_map() {
    let fixture = Fixture::new();
    for (code, are_strings) in [(7, false), (8, true)] {
        let floats = Message::default().bytes(1, Message::default().int(1, 1));
        let map = Message::default().bytes(5, Message::default().int(1, code).bytes(2, floats));
        let port = Message::default().bytes(1, "x").bytes(2, map);
        let bytes = Message::default().bytes(11, &port).bytes(12, &port).model(13);
        let model = read(&fixture.ctx(), &bytes).unwrap();
        assert_eq!(model.inputs()[0].has_string_keys, are_strings);
    }
}

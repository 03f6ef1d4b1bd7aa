//! What a model of 4-bit weights holds and takes. Their values are checked by `./dev operators`.

use tensorscope_base::DType;
use tensorscope_core::testing::Fixture;
use tensorscope_onnx::Model;
use tensorscope_onnx::testing::{Message, run_within_forecast};

const FLOAT: i64 = 1;
const UINT8: i64 = 2;
const INT32: i64 = 6;
const INT64: i64 = 7;
const UINT4: i64 = 21;
const INT4: i64 = 22;

const SIDE: i64 = 2048;
const BLOCK: i64 = 64;
const BLOCKS: i64 = SIDE / BLOCK;
const WEIGHTS: u64 = (SIDE * SIDE) as u64;

fn zeros(name: &str, code: i64, shape: &[i64]) -> Message {
    let bits = match code {
        INT4 | UINT4 => 4,
        UINT8 => 8,
        _ => 32,
    };
    Message::tensor(name, code, shape)
        .bytes(9, vec![0; (shape.iter().product::<i64>() * bits / 8) as usize])
}

fn runtimes_node(kind: &str, inputs: &[&str]) -> Message {
    Message::call(kind, inputs, &["y"]).bytes(7, "com.microsoft").with_int("block_size", BLOCK)
}

fn product(kind: &str, inputs: &[&str]) -> Message {
    runtimes_node(kind, inputs).with_int("K", SIDE).with_int("N", SIDE)
}

/// Neither the model nor a run on one row may have room for a byte for each weight.
fn assert_stays_narrow(graph: Message, (code, dtype): (i64, DType)) {
    let fixture = Fixture::with(1, 1 << 30);
    let ctx = fixture.ctx();
    let file = graph.port(11, "x", code).port(12, "y", FLOAT).model(21);
    let model = Model::read(&ctx, "it", &mut &file[..]).unwrap();
    let held = ctx.account().used();
    assert!((WEIGHTS / 2..WEIGHTS * 3 / 4).contains(&held), "it holds {held} bytes");
    let len = if dtype.is_float() { SIDE as usize } else { 1 };
    let (x, run) = (ctx.zeros(dtype, &[len]).unwrap(), model.new_run(&ctx).unwrap());
    let peak = run_within_forecast(&ctx, &model, &[x.into()], &run).unwrap().peak;
    assert!(peak < WEIGHTS / 2, "a run takes {peak} bytes");
}

const FLOATS: (i64, DType) = (FLOAT, DType::Float32);

#[test]
fn a_dequantised_weight_is_held_once_at_4_bits() {
    for code in [INT4, UINT4] {
        let dequantize = Message::call("DequantizeLinear", &["q", "s"], &["w"]);
        let graph = Message::default()
            .bytes(5, zeros("q", code, &[SIDE, SIDE]))
            .bytes(5, zeros("s", FLOAT, &[BLOCKS, SIDE]))
            .bytes(1, dequantize.with_int("axis", 0).with_int("block_size", BLOCK))
            .node("MatMul", &["x", "w"], &["h"])
            .node("MatMul", &["h", "w"], &["y"]);
        assert_stays_narrow(graph, FLOATS);
    }
}

#[test]
fn a_table_stays_at_4_bits() {
    let graph = Message::default()
        .bytes(5, zeros("q", INT4, &[SIDE, SIDE]))
        .bytes(5, zeros("s", FLOAT, &[SIDE, BLOCKS]))
        .bytes(1, runtimes_node("GatherBlockQuantized", &["q", "x", "s"]));
    assert_stays_narrow(graph, (INT64, DType::Int64));
}

fn stored_blocks() -> Message {
    Message::default()
        .bytes(5, zeros("q", UINT8, &[SIDE, BLOCKS, BLOCK / 2]))
        .bytes(5, zeros("s", FLOAT, &[SIDE, BLOCKS]))
}

#[test]
fn weights_that_each_run_decodes_stay_at_4_bits() {
    let levels = product("MatMulBnb4", &["x", "q", "s"]).with_int("quant_type", 1);
    assert_stays_narrow(stored_blocks().bytes(1, levels), FLOATS);
    let reordered = product("MatMulNBits", &["x", "q", "s", "", "g"]);
    let graph = stored_blocks().bytes(5, zeros("g", INT32, &[SIDE])).bytes(1, reordered);
    assert_stays_narrow(graph, FLOATS);
}

#[test]
fn parts_that_do_not_fit_are_errors() {
    let fixture = Fixture::new();
    let ctx = fixture.ctx();
    let beyond = Message::tensor("g", INT32, &[SIDE]).bytes(9, vec![0xff; 4 * SIDE as usize]);
    let short = zeros("g", UINT8, &[3]);
    for (part, node, words) in [
        (&beyond, product("MatMulNBits", &["x", "q", "s", "", "g"]), "g_idx has -1"),
        (&short, product("MatMulNBits", &["x", "q", "s", "", "g"]), "input 4 must have"),
        (&short, product("MatMulNBits", &["x", "q", "s", "g"]).with_int("bits", 2), "input 1 must"),
        (&short, product("MatMulBnb4", &["x", "g", "s"]).with_int("quant_type", 0), "input 1 must"),
        (&short, runtimes_node("GatherBlockQuantized", &["q", "x", "s"]), "must be integers"),
    ] {
        let graph = stored_blocks().bytes(5, part).bytes(1, node);
        let file = graph.port(11, "x", FLOAT).port(12, "y", FLOAT).model(21);
        let model = Model::read(&ctx, "it", &mut &file[..]).unwrap();
        let x = ctx.zeros(DType::Float32, &[SIDE as usize]).unwrap();
        let error = model.run(&ctx, &[x], &|_| Ok(())).map(drop).unwrap_err().to_string();
        assert!(error.contains(words), "{error}");
    }
}

//! What single cases of attention cannot show: a cache over many steps, and memory at real lengths.

use tensorscope_base::{DType, ErrorKind};
use tensorscope_core::testing::{Fixture, to_vec};
use tensorscope_core::{Context, Tensor};
use tensorscope_onnx::testing::Message;
use tensorscope_onnx::{Given, Model, Value};

const INT32: i64 = 6;
const SIZE: usize = 16;

/// A `GroupQueryAttention` of one head, whose total is the length of an input, as exporters have
/// it.
fn decoder(ctx: &Context, attributes: &[(&str, i64)]) -> Model {
    let with = |node: Message, &(name, value): &(&str, i64)| {
        node.bytes(5, Message::default().bytes(1, name).int(3, value).int(20, 2))
    };
    let inputs = ["packed", "", "", "past_key", "past_value", "lasts", "total"];
    let node = Message::call("GroupQueryAttention", &inputs, &["y", "key", "value"]);
    let node = [("num_heads", 1), ("kv_num_heads", 1)].iter().chain(attributes).fold(node, with);
    let graph =
        Message::graph(&["packed", "past_key", "past_value", "mask"], &["y", "key", "value"])
            .port(11, "lasts", INT32)
            .node("Size", &["mask"], &["total"])
            .bytes(1, node.bytes(7, "com.microsoft"));
    let import = Message::default().bytes(1, "com.microsoft").int(2, 1);
    let bytes = [&graph.model(21), Message::default().bytes(8, import).as_ref()].concat();
    Model::read(ctx, "it", &mut &bytes[..]).unwrap()
}

/// The forecast from shapes alone.
fn forecast(ctx: &Context, model: &Model, inputs: &[Value]) -> u64 {
    let described = |value: &Value| {
        let tensor = value.tensor().unwrap();
        let given = Given::shape(tensor.dtype(), tensor.shape()).unwrap();
        if matches!(value, Value::Growable(_)) { given.growable() } else { given }
    };
    let given: Vec<_> = inputs.iter().map(described).collect();
    model.required_bytes(ctx, &given, model.new_run(ctx).unwrap().wanted).unwrap()
}

/// Two items, of which the second is three tokens behind. A token's value is its position and its
/// key is zero, so each result is the mean of the positions so far. Gives how often the cache
/// moved.
fn decode(room: usize, steps: usize) -> usize {
    let fixture = Fixture::new();
    let (ctx, mut moves) = (fixture.ctx(), 0);
    let model = decoder(&ctx, &[]);
    // Rows beyond an item's tokens may hold anything.
    let row = |index: usize| match (index / room, index % room) {
        (0, position @ 0..4) | (1, position @ 0) => [position as f32; SIZE],
        _ => [f32::NAN; SIZE],
    };
    let values: Vec<_> = (0..2 * room).flat_map(row).collect();
    let keys: Vec<_> = values.iter().map(|it| it * 0.0).collect();
    let mut cache =
        [keys, values].map(|it| Value::Growable(ctx.tensor(&it, &[2, 1, room, SIZE]).unwrap()));
    for step in 0..steps {
        let lasts = [step as i32 + 4, step as i32 + 1];
        let packed = lasts.map(|last| [[1.0; SIZE], [0.0; SIZE], [last as f32; SIZE]]);
        let address = cache[1].tensor().unwrap().as_ptr();
        let [keys, values] = cache;
        let mut inputs = [
            ctx.tensor(packed.as_flattened().as_flattened(), &[2, 1, 3 * SIZE]).unwrap().into(),
            keys,
            values,
            ctx.zeros(DType::Float32, &[step + 5]).unwrap().into(),
            ctx.tensor(&lasts, &[2]).unwrap().into(),
        ];
        let limit = forecast(&ctx, &model, &inputs);
        let account = ctx.account().child("step".into(), Some(limit)).unwrap();
        let within = Context::new(&account, ctx.pool(), ctx.isa());
        let mut outputs =
            model.run_values(&within, &mut inputs, &model.new_run(&ctx).unwrap()).unwrap();
        let means = to_vec::<f32>(outputs[0].tensor().unwrap());
        for (found, last) in means.chunks(SIZE).zip(lasts) {
            assert!(found.iter().all(|it| (it - last as f32 / 2.0).abs() < 1e-3), "{found:?}");
        }
        cache = [1, 2].map(|index| std::mem::replace(&mut outputs[index], Value::Nothing));
        moves += usize::from(cache[1].tensor().unwrap().as_ptr() != address);
    }
    moves
}

#[test]
fn a_ragged_cache_that_is_given_up_seldom_moves() {
    let moves = decode(4, 200);
    assert!((1..=10).contains(&moves), "it moved {moves} times");
}

#[test]
fn a_buffer_that_is_given_up_is_written_in_place() {
    assert_eq!(decode(64, 60), 0);
}

fn prompt(ctx: &Context, tokens: usize, last: i32) -> [Value; 5] {
    let zeros = |shape: &[usize]| ctx.zeros(DType::Float32, shape).unwrap();
    let (past, lasts) = (zeros(&[1, 1, 0, SIZE]), ctx.tensor(&[last], &[1]).unwrap());
    let inputs: [Tensor; 5] =
        [zeros(&[1, tokens, 3 * SIZE]), past.clone(), past, zeros(&[tokens]), lasts];
    inputs.map(Value::from)
}

#[test]
fn a_long_prompt_holds_nothing_for_each_pair_of_tokens() {
    const TOKENS: usize = 16_384;
    let fixture = Fixture::new();
    let ctx = fixture.ctx();
    for attributes in [&[][..], &[("local_window_size", 512)], &[("smooth_softmax", 1)]] {
        let bytes = forecast(&ctx, &decoder(&ctx, attributes), &prompt(&ctx, TOKENS, 0));
        assert!(bytes < (TOKENS * TOKENS / 4) as u64, "{attributes:?} takes {bytes} bytes");
    }
}

#[test]
fn a_length_beyond_the_tokens_is_refused() {
    let fixture = Fixture::new();
    let ctx = fixture.ctx();
    let model = decoder(&ctx, &[]);
    for last in [-1, 3, i32::MAX, i32::MIN] {
        let outcome =
            model.run_values(&ctx, &mut prompt(&ctx, 3, last), &model.new_run(&ctx).unwrap());
        let error = outcome.err().unwrap();
        let is_named =
            matches!(error.kind(), ErrorKind::Argument(why) if why.contains("seqlens_k"));
        assert!(is_named, "{error}");
    }
}

//! Recurrent layers on several threads, and on bad input. `./dev operators` checks their values.

use tensorscope_base::Result;
use tensorscope_core::testing::{Fixture, to_vec};
use tensorscope_onnx::Model;
use tensorscope_onnx::testing::{Message, run_within_forecast};

const LAYERS: [(&str, usize); 3] = [("RNN", 1), ("GRU", 3), ("LSTM", 4)];
const STEPS: usize = 9;
const WIDTH: usize = 100;

fn waves(len: usize, height: f32) -> Vec<f32> {
    (0..len).map(|index| (index as f32).sin() * height).collect()
}

/// The bits of all the outputs of a bidirectional layer, which runs within its forecast.
fn run((kind, gates): (&str, usize), threads: usize, lengths: &[i32]) -> Result<Vec<u32>> {
    let fixture = Fixture::with(threads, 1 << 30);
    let ctx = fixture.ctx();
    let weight = Message::tensor("w", 1, &[2, (gates * WIDTH) as i64, WIDTH as i64]);
    let values = waves(2 * gates * WIDTH * WIDTH, 0.1);
    let direction = Message::default().bytes(1, "direction").bytes(4, "bidirectional").int(20, 3);
    let graph = Message::graph(&["x"], &["y", "h"])
        .port(11, "lengths", 6)
        .bytes(5, weight.bytes(9, bytemuck::cast_slice::<_, u8>(&values)))
        .bytes(
            1,
            Message::call(kind, &["x", "w", "w", "", "lengths"], &["y", "h"]).bytes(5, direction),
        );
    let model = Model::read(&ctx, "it", &mut &graph.model(22)[..])?;
    let x =
        ctx.tensor(&waves(STEPS * lengths.len() * WIDTH, 1.0), &[STEPS, lengths.len(), WIDTH])?;
    let inputs = [x.into(), ctx.tensor(lengths, &[lengths.len()])?.into()];
    let outputs = run_within_forecast(&ctx, &model, &inputs, &model.new_run(&ctx)?)?.outputs;
    Ok(outputs.iter().flat_map(|it| to_vec(it.tensor().unwrap())).map(f32::to_bits).collect())
}

#[test]
fn any_number_of_threads_gives_the_same_bits() {
    for (layer, batch) in LAYERS.into_iter().flat_map(|it| [0, 1, 7, 53].map(|batch| (it, batch))) {
        let lengths: Vec<_> = (0..batch).map(|it| (STEPS - it % (STEPS + 1)) as i32).collect();
        let alone = run(layer, 1, &lengths).unwrap();
        assert_eq!(alone.len(), (STEPS + 1) * 2 * batch * WIDTH);
        for threads in [2, 3, 16] {
            let is_same = run(layer, threads, &lengths).unwrap() == alone;
            assert!(is_same, "{layer:?} of {batch} sequences on {threads} threads");
        }
    }
}

#[test]
fn a_length_out_of_range_is_an_error() {
    for (layer, length) in LAYERS.into_iter().zip([-1, STEPS as i32 + 1, i32::MIN]) {
        let error = run(layer, 1, &[1, length]).unwrap_err().to_string();
        assert!(error.contains(&format!("from 0 to {STEPS}, not {length}")), "{error}");
    }
}

//! What the tests and the fuzzer share.

mod message;

use tensorscope_base::{ErrorKind, Result, Scalar};
use tensorscope_core::testing::Fixture;
use tensorscope_core::{Context, Dims, List, Tensor};
use tensorscope_io::testing::haltingly;
use tensorscope_io::{Supplied, at_once};
use tensorscope_ops::creation;

pub use self::message::Message;
use crate::{Axis, Given, Model, Port, proto};

/// Reads a serialised `TensorProto`, as the ONNX project's test cases hold their data.
pub fn read_tensor(ctx: &Context, mut bytes: &[u8]) -> Result<Tensor> {
    at_once(proto::read_tensor(ctx, &mut bytes))?.take()
}

/// A run, with what was foretold of it.
pub struct Measured {
    /// The model's outputs.
    pub outputs: List<Tensor>,
    /// What [`Model::required_bytes`] said.
    pub required: u64,
    /// The most that the run charged at once.
    pub peak: u64,
}

/// Runs a model in a scope whose limit is just what the model says that it needs for these values.
pub fn run_within_forecast(ctx: &Context, model: &Model, inputs: &[Tensor]) -> Result<Measured> {
    let given = List::collect(ctx, inputs.iter().map(|input| Ok(Given::value(input))))?;
    let required = model.required_bytes(ctx, &given)?;
    let account = ctx.account().child("run".into(), Some(required))?;
    let outputs = model.run(&Context::new(&account, ctx.pool(), ctx.isa()), inputs, &|_| Ok(()))?;
    Ok(Measured { outputs, required, peak: account.peak() })
}

/// Feeds arbitrary bytes to the loader, and runs those that it takes.
pub struct Harness(Fixture);

impl Default for Harness {
    fn default() -> Self {
        Self(Fixture::with(1, 32 << 20))
    }
}

impl Harness {
    /// Whether the bytes load.
    ///
    /// # Panics
    /// If an error is of the wrong kind, a run outgrows its forecast, or memory stays charged.
    pub fn accepts(&self, mut bytes: &[u8]) -> bool {
        let ctx = self.0.ctx();
        let outcome = haltingly(&ctx, &mut bytes, Model::read_stream(&ctx, "it", &mut Supplied))
            .map(|it| exercise(&ctx, &it));
        if let Err(error) = &outcome {
            let is_fair = matches!(error.kind(), ErrorKind::Format(_) | ErrorKind::OutOfMemory(_));
            assert!(is_fair, "{error:?}");
        }
        assert_eq!(ctx.account().used(), 0, "memory is still charged");
        outcome.is_ok()
    }
}

/// Runs a model on ones, unless that would take long.
fn exercise(ctx: &Context, model: &Model) -> Option<()> {
    const MOST_ELEMENTS: usize = 1 << 14;
    let ones = |port: &Port| {
        let len = |axis: &Axis| if let Axis::Fixed(len) = axis { *len } else { 2 };
        let shape: Dims = port.shape.iter().flat_map(|axes| axes.iter().map(len)).collect();
        creation::full(ctx, Scalar::Bool(true), port.dtype, &shape)
    };
    let inputs = List::collect(ctx, model.inputs().iter().map(ones)).ok()?;
    let given = List::collect(ctx, inputs.iter().map(|input| Ok(Given::value(input)))).ok()?;
    let forecast = model.forecast(ctx, &given).ok().filter(|it| it.largest <= MOST_ELEMENTS)?;
    let account = ctx.account().child("run".into(), Some(forecast.peak)).ok()?;
    let outcome = model.run(&Context::new(&account, ctx.pool(), ctx.isa()), &inputs, &|_| Ok(()));
    if let Err(error) = outcome
        && let ErrorKind::OutOfMemory(refusal) = error.kind()
    {
        assert_ne!(refusal.account, account.id(), "the forecast was too low: {error}");
    }
    Some(())
}

//! What the tests and the fuzzer share.

mod message;
mod values;

use std::time::{Duration, Instant};

use tensorscope_base::{DType, ErrorKind, Result, Scalar};
use tensorscope_core::testing::Fixture;
use tensorscope_core::{Context, Dims, List};
use tensorscope_io::Supplied;
use tensorscope_io::testing::haltingly;
use tensorscope_ops::creation;

pub use self::message::Message;
pub use self::values::{read_tensor, read_value};
use crate::{DeclaredAxis, Given, LoadOptions, Model, ModelRun, Port, PortKind, Sequence, Value};

/// A run, with what was forecast of it.
pub struct Measured {
    /// The model's outputs.
    pub outputs: List<Value>,
    /// What [`Model::required_bytes`] said, or why it could not.
    pub required: Result<u64, String>,
    /// The most that the run charged at once.
    pub peak: u64,
}

/// Runs a model in a scope whose limit is just what the model says that it needs for these values,
/// if it can say.
pub fn run_within_forecast(
    ctx: &Context,
    model: &Model,
    inputs: &[Value],
    run: &ModelRun,
) -> Result<Measured> {
    let given = List::collect(ctx, inputs.iter().map(|input| Ok(Given::of(input))))?;
    let required = match model.required_bytes(ctx, &given, run.wanted) {
        Err(error) if matches!(error.kind(), ErrorKind::State(_)) => Err(error.to_string()),
        outcome => Ok(outcome?),
    };
    let account = ctx.account().child("run".into(), required.as_ref().ok().copied())?;
    let mut inputs = List::collect(ctx, inputs.iter().cloned().map(Ok))?;
    let outputs =
        model.run_values(&Context::new(&account, ctx.pool(), ctx.isa()), &mut inputs, run)?;
    Ok(Measured { outputs, required, peak: account.peak() })
}

/// Feeds arbitrary bytes to the loader, and runs those that it takes.
pub struct ModelHarness(Fixture);

impl Default for ModelHarness {
    fn default() -> Self {
        Self(Fixture::with(1, 32 << 20))
    }
}

impl ModelHarness {
    /// Whether the bytes load.
    ///
    /// # Panics
    /// If an error is of the wrong kind, a run outgrows its forecast, or memory stays charged.
    pub fn accepts(&self, mut bytes: &[u8]) -> bool {
        let ctx = self.0.ctx();
        let (stream, options) = (&mut Supplied, LoadOptions::default());
        let loading = Model::read_stream(&ctx, "it", stream, None, options);
        let outcome = haltingly(&ctx, &mut bytes, loading).map(|it| exercise(&ctx, &it));
        if let Err(error) = &outcome {
            let is_fair = matches!(error.kind(), ErrorKind::Format(_) | ErrorKind::OutOfMemory(_));
            assert!(is_fair, "{error:?}");
        }
        assert_eq!(ctx.account().used(), 0, "memory is still charged");
        outcome.is_ok()
    }
}

/// Runs a model on ones, unless that would take long. Without a forecast, a small limit bounds it.
fn exercise(ctx: &Context, model: &Model) -> Option<()> {
    const MOST_ELEMENTS: usize = 1 << 14;
    const LIMIT_WITHOUT_FORECAST: u64 = 128 << 10;
    let mut run = model.new_run(ctx).ok()?;
    run.max_loop_passes = 16;
    let mut inputs =
        List::collect(ctx, model.inputs().iter().map(|it| ones(ctx, it, &run))).ok()?;
    let given = List::collect(ctx, inputs.iter().map(|input| Ok(Given::of(input)))).ok()?;
    let required = match model.forecast(ctx, &given, None) {
        Ok(forecast) => Some(Some(forecast.peak).filter(|_| forecast.largest <= MOST_ELEMENTS)?),
        Err(error) if matches!(error.kind(), ErrorKind::State(_)) => None,
        Err(_) => return None,
    };
    let account =
        ctx.account().child("run".into(), required.or(Some(LIMIT_WITHOUT_FORECAST))).ok()?;
    // A view that repeats its elements takes no memory, and may take any time.
    let start = Instant::now();
    let is_late = || start.elapsed() > Duration::from_millis(200);
    let limited = Context::new(&account, ctx.pool(), ctx.isa()).interruptible(&is_late);
    if let (Err(error), Some(_)) = (model.run_values(&limited, &mut inputs, &run), required)
        && let ErrorKind::OutOfMemory(refusal) = error.kind()
    {
        assert_ne!(refusal.account, account.id(), "the forecast was too low: {error}");
    }
    Some(())
}

/// A value that suits a port.
fn ones(ctx: &Context, port: &Port, run: &ModelRun) -> Result<Value> {
    let len = |axis: &DeclaredAxis| if let DeclaredAxis::Fixed(len) = axis { *len } else { 2 };
    let tensor = |shape: &[usize]| -> Result<Value> {
        Ok(match port.holds_strings {
            true => {
                let id = Scalar::Int(run.vocabulary.borrow_mut().id(b"1")?);
                Value::Strings(creation::full(ctx, id, DType::Int64, shape)?)
            }
            false => creation::full(
                ctx,
                Scalar::Bool(true),
                port.dtype.unwrap_or(DType::Float32),
                shape,
            )?
            .into(),
        })
    };
    let shape: Dims = port.shape.iter().flat_map(|axes| axes.iter().map(len)).collect();
    match port.kind {
        PortKind::Sequence => {
            Sequence::collect(ctx, (0..2).map(|_| tensor(&shape))).map(Value::Sequence)
        }
        PortKind::Map => Value::map(ctx, ctx.tensor(&[1i64], &[1])?.into(), tensor(&[1])?),
        _ => tensor(&shape),
    }
}

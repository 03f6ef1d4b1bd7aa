//! Runs under limits: that of the forecast, and many that are too low.

use tensorscope_base::{ErrorKind, Result, ensure, error};
use tensorscope_core::Context;
use tensorscope_onnx::{Given, Model, Value};

use crate::answer::{self, Answer};
use crate::data_set::{CacheMode, DataSet, PreparedRun};

/// What a model can tell of a run's memory.
pub enum ForecastAnswer {
    FromShapes(u64),
    /// It needs the values of small inputs, such as `use_cache_branch`.
    FromValues(u64),
    None {
        reason: String,
    },
}

pub struct LimitedRun {
    pub answer: Answer,
    pub peak: u64,
    pub forecast: ForecastAnswer,
}

impl ForecastAnswer {
    fn new(ctx: &Context, model: &Model, inputs: &[Value]) -> Result<Self> {
        let shape = |value: &Value| match value {
            Value::Tensor(it) => Given::shape(it.dtype(), it.shape()),
            Value::Growable(it) => Given::shape(it.dtype(), it.shape()).map(Given::growable),
            other => Ok(Given::of(other)),
        };
        let ask = |given: Vec<Given>| match model.required_bytes(ctx, &given, None) {
            Err(error) if matches!(error.kind(), ErrorKind::State(_)) => Ok(Err(error.to_string())),
            outcome => outcome.map(Ok).map_err(|it| error!("the forecast fails: {it}")),
        };
        if let Ok(bytes) = ask(inputs.iter().map(shape).collect::<Result<_>>()?)? {
            return Ok(Self::FromShapes(bytes));
        }
        let informed = ask(inputs.iter().map(Given::of).collect())?;
        Ok(informed.map_or_else(|reason| Self::None { reason }, Self::FromValues))
    }

    pub fn bytes(&self) -> Option<u64> {
        match *self {
            Self::FromShapes(bytes) | Self::FromValues(bytes) => Some(bytes),
            Self::None { .. } => None,
        }
    }
}

/// Runs in a scope of just the forecast, or without a limit if there is none.
pub fn run_within_forecast(ctx: &Context, set: &DataSet, cache: CacheMode) -> Result<LimitedRun> {
    let request = set.request(ctx, cache)?;
    let forecast = ForecastAnswer::new(ctx, set.model, &request.inputs)?;
    let (answer, peak) = run_within(ctx, set.model, request, forecast.bytes())?;
    Ok(LimitedRun { answer, peak, forecast })
}

/// Raises the limit from zero until a run ends, with the answer of `unhindered`. Returns how many
/// runs were refused.
pub fn sweep(ctx: &Context, set: &DataSet, unhindered: &LimitedRun) -> Result<usize> {
    let (mut limit, mut refusals, held) = (0, 0, ctx.account().used());
    loop {
        let outcome = run_within(ctx, set.model, set.request(ctx, CacheMode::Lent)?, Some(limit));
        ensure!(ctx.account().used() == held, "a limit of {limit} leaves memory charged");
        let error = match outcome {
            Ok((answer, _)) => {
                ensure!(answer == unhindered.answer, "a limit of {limit} changes the answer");
                return Ok(refusals);
            }
            Err(error) => error,
        };
        let needed = match error.kind() {
            ErrorKind::OutOfMemory(it) if limit < unhindered.peak => it.used + it.requested,
            _ => return Err(error!("at a limit of {limit}: {error}")),
        };
        // The next run gets further than this one. Steps that grow keep large models affordable.
        let step = (limit / 4).min(unhindered.peak / 8) + 1;
        limit = needed.max(limit + step).min(unhindered.peak);
        refusals += 1;
    }
}

/// The answer and the peak.
fn run_within(
    ctx: &Context,
    model: &Model,
    PreparedRun { mut inputs, run }: PreparedRun,
    limit: Option<u64>,
) -> Result<(Answer, u64)> {
    let account = ctx.account().child("run".into(), limit)?;
    let limited = Context::new(&account, ctx.pool(), ctx.isa());
    let outputs = model.run_values(&limited, &mut inputs, &run)?;
    Ok((answer::of(model, &outputs, &run.vocabulary.borrow())?, account.peak()))
}

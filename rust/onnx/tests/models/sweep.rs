//! Each allocation of a case fails in turn: the error is a refusal, and nothing is left charged.

use tensorscope_base::{ErrorKind, Result, bail, ensure};
use tensorscope_core::Context;
use tensorscope_core::testing::Fixture;
use tensorscope_onnx::{Given, Model};

use crate::cases::{Case, for_each};

pub fn sweep_all<'a>(cases: impl Iterator<Item = (&'a String, &'a Case)>) {
    let fixture = Fixture::new();
    for_each(cases, "survive every refusal", |case| sweep_case(&fixture.ctx(), case));
}

fn sweep_case(ctx: &Context, case: &Case) -> Result<()> {
    let load = || Model::read(ctx, "model", &mut case.model());
    ensure!(sweep(ctx, "loading", || Ok(()), |()| load().map(drop))? > 0, "nothing was refused");
    let model = load()?;
    let start = || {
        let run = model.new_run(ctx)?;
        Ok((case.values(ctx, "input", model.inputs(), &run)?, run))
    };
    sweep(ctx, "the forecast", start, |(inputs, _)| {
        let given: Vec<_> = inputs.iter().map(Given::of).collect();
        match model.required_bytes(ctx, &given, None) {
            Err(error) if matches!(error.kind(), ErrorKind::State(_)) => Ok(()),
            outcome => outcome.map(drop),
        }
    })?;
    sweep(ctx, "the run", start, |(mut inputs, run)| {
        model.run_values(ctx, &mut inputs, &run).map(drop)
    })
    .map(drop)
}

/// Fails each allocation of `work`, and none of `start`, which makes what the work takes. Returns
/// how many there are.
fn sweep<T>(
    ctx: &Context,
    stage: &str,
    start: impl Fn() -> Result<T>,
    work: impl Fn(T) -> Result<()>,
) -> Result<u64> {
    let (budget, before) = (ctx.account().budget(), ctx.account().used());
    for nth in 1.. {
        let given = start()?;
        budget.fail_allocation(nth);
        let outcome = work(given).map_err(|error| error.into_kind());
        let (is_past_the_last, after) = (budget.fail_allocation(0), ctx.account().used());
        ensure!(
            after == before,
            "failing allocation {nth} of {stage} leaves {after} bytes, not {before}"
        );
        match outcome {
            Ok(()) if is_past_the_last => return Ok(nth - 1),
            Err(ErrorKind::OutOfMemory(_)) if !is_past_the_last => {}
            other => bail!("failing allocation {nth} of {stage} gives {other:?}"),
        }
    }
    unreachable!("the allocations end")
}

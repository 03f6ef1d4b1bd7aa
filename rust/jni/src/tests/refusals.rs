//! Every allocation of every op fails once: the error is a refusal, and nothing is left charged.

use tensorscope_base::ErrorKind;
use tensorscope_core::testing::Fixture;

use super::{SAMPLES, SampleInputs, files};

/// Large enough for the workers to join in, and for blocks that are touched as they are made.
const SIZES: [(usize, usize, bool); 2] = [(11, 13, true), (300, 400, false)];

#[test]
fn every_allocation_can_be_refused() {
    let (fixture, operands) = (Fixture::new(), Fixture::with(1, 8 << 30));
    let (ctx, budget) = (fixture.ctx(), fixture.ctx().account().budget());
    let mut refusals = 0;
    for (name, sample) in SAMPLES.iter().copied().flatten() {
        // A sample that reads a file writes it again each time. The JVM tests sweep large files.
        let is_file = files::SAMPLES.iter().any(|it| it.0 == *name);
        for (rows, columns, contiguous) in SIZES.into_iter().take(if is_file { 1 } else { 2 }) {
            let inputs = SampleInputs { ctx: operands.ctx(), contiguous, rows, columns };
            for nth in 1.. {
                let case = format!("{name} at {rows} by {columns}, failing allocation {nth}");
                budget.fail_allocation(nth);
                let outcome = sample(&ctx, &inputs).map_err(|error| error.into_kind());
                let is_past_the_last = budget.fail_allocation(0);
                assert_eq!((ctx.account().used(), budget.usage().mapped), (0, 0), "{case}");
                match outcome {
                    Ok(()) if is_past_the_last => break,
                    Err(ErrorKind::OutOfMemory(_)) if !is_past_the_last => refusals += 1,
                    other => panic!("{case}: {other:?}"),
                }
            }
        }
    }
    println!("{refusals} refusals");
    assert!(refusals > SAMPLES.iter().copied().flatten().count());
}

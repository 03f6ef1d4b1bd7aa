//! Checks models against the answers in their folders, and under limits. `./dev zoo` runs it.
//!
//! `zoo FOLDER...`, with `THREADS` threads or else two. `tests/zoo/data_sets.py` has the layout.

mod agreement;
mod answer;
mod data_set;
mod limits;

use std::panic::{self, AssertUnwindSafe};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::{env, fmt};

use tensorscope_base::{ByteSize, Result, ensure, error};
use tensorscope_core::Context;
use tensorscope_core::testing::Fixture;
use tensorscope_onnx::{LoadOptions, Model};

use crate::agreement::{Agreement, Comparison};
use crate::data_set::{CacheMode, DataSet};
use crate::limits::ForecastAnswer;

/// What was measured of a model that passed. Memory is that of its first data set.
struct Report {
    agreement: Agreement,
    peak: u64,
    forecast: ForecastAnswer,
    refusals: usize,
}

fn main() -> ExitCode {
    let threads = env::var("THREADS").map_or(2, |it| it.parse().expect("THREADS is a number"));
    let folders: Vec<_> = env::args_os().skip(1).map(PathBuf::from).collect();
    let (mut passed, mut predicted) = (0, 0);
    println!("{:28} {:30} {:>10} {:>8}  forecast", "model", "agreement", "peak", "refusals");
    for folder in &folders {
        let name = folder.file_name().unwrap_or_default().to_string_lossy();
        // The fixture panics if the model leaves anything charged.
        let check = || check(&Fixture::with(threads, 8 << 30).ctx(), folder);
        match panic::catch_unwind(AssertUnwindSafe(check)).unwrap_or(Err(error!("it panicked"))) {
            Ok(report) => {
                println!("{name:28} {report}");
                passed += 1;
                predicted += usize::from(report.forecast.bytes().is_some());
            }
            Err(error) => println!("{name:28} FAILED: {error}"),
        }
    }
    println!("{passed} of {} models pass, {predicted} of them with a forecast", folders.len());
    if passed > 0 && passed == folders.len() { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

fn check(ctx: &Context, folder: &Path) -> Result<Report> {
    let model = Model::load(ctx, &folder.join("model.onnx"), LoadOptions::default())?;
    let (mut comparisons, mut outcomes) = (Vec::new(), Vec::new());
    let sets = DataSet::all(&model, folder);
    ensure!(!sets.is_empty(), "there is no data set");
    for set in &sets {
        let outcome = limits::run_within_forecast(ctx, set, CacheMode::Lent)?;
        if set.has_cache() {
            let grown = limits::run_within_forecast(ctx, set, CacheMode::GivenUp)?;
            ensure!(grown.answer == outcome.answer, "giving up the cache changes the answer");
        }
        comparisons.push(Comparison {
            ours: outcome.answer.clone(),
            theirs: set.recorded(ctx, "output")?.ok_or_else(|| error!("there are no outputs"))?,
            original: set.recorded(ctx, "original")?,
        });
        outcomes.push(outcome);
    }
    let agreement = match folder.join("sound").exists() {
        true => agreement::of_sounds(&comparisons)?,
        false => agreement::of_outputs(&comparisons)?,
    };
    let first = outcomes.swap_remove(0);
    let refusals = limits::sweep(ctx, &sets[0], &first)?;
    Ok(Report { agreement, peak: first.peak, forecast: first.forecast, refusals })
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (agreement, peak) = (self.agreement.to_string(), ByteSize(self.peak).to_string());
        write!(f, "{agreement:30} {peak:>10} {:8}  ", self.refusals)?;
        let share = |bytes: &u64| *bytes as f64 / self.peak as f64;
        match &self.forecast {
            ForecastAnswer::FromShapes(bytes) => write!(f, "{:.2} of the peak", share(bytes)),
            ForecastAnswer::FromValues(bytes) => {
                write!(f, "{:.2} of the peak, given small inputs", share(bytes))
            }
            ForecastAnswer::None { reason } => write!(f, "none: {reason}"),
        }
    }
}

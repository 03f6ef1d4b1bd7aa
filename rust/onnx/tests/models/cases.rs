//! Archives of cases in the layout of the ONNX project: a folder with a model, inputs and outputs.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::Read;
use std::panic::{self, AssertUnwindSafe};
use std::path::Path;

use flate2::read::GzDecoder;
use tensorscope_base::testing::Seeded;
use tensorscope_base::{Result, ensure};
use tensorscope_core::testing::{Fixture, scattered, to_vec};
use tensorscope_core::{Context, Tensor};
use tensorscope_onnx::Model;
use tensorscope_onnx::testing::{Measured, read_tensor, run_within_forecast};

/// The files of one case, by name.
pub struct Case(BTreeMap<String, Vec<u8>>);

/// The cases of a `.tar.gz` file, by name.
pub fn read_archive(path: &Path) -> BTreeMap<String, Case> {
    let mut archive = tar::Archive::new(GzDecoder::new(File::open(path).unwrap()));
    let mut cases = BTreeMap::new();
    for entry in archive.entries().unwrap() {
        let (mut entry, mut bytes) = (entry.unwrap(), Vec::new());
        entry.read_to_end(&mut bytes).unwrap();
        let path = entry.path().unwrap().to_str().unwrap().to_owned();
        if let [_, case, .., file] = path.split('/').collect::<Vec<_>>()[..]
            && !file.is_empty()
        {
            let case = cases.entry(case.to_owned()).or_insert_with(|| Case(BTreeMap::new()));
            case.0.insert(file.to_owned(), bytes);
        }
    }
    cases
}

/// Checks the cases whose names contain a word of `$NODE_CASES`, or else all of them.
pub fn check_all(cases: &BTreeMap<String, Case>, absolute_tolerance: f64) {
    let words = std::env::var("NODE_CASES").unwrap_or_default();
    let is_chosen = |name: &str| words.split(',').any(|word| name.contains(word));
    let (fixture, mut passed, mut failures) = (Fixture::new(), 0, Vec::new());
    for (name, case) in cases.iter().filter(|(name, _)| is_chosen(name)) {
        let check = || case.check(&fixture.ctx(), absolute_tolerance);
        match panic::catch_unwind(AssertUnwindSafe(check)) {
            Ok(Ok(())) => passed += 1,
            Ok(Err(error)) => failures.push(format!("{name}: {error}")),
            Err(_) => failures.push(format!("{name}: it panicked")),
        }
    }
    println!("{passed} cases pass");
    assert!(failures.is_empty(), "{} cases fail:\n{}", failures.len(), failures.join("\n"));
}

impl Case {
    pub fn model(&self) -> &[u8] {
        &self.0["model.onnx"]
    }

    pub fn tensors(&self, ctx: &Context, role: &str) -> Result<Vec<Tensor>> {
        let files = (0..).map_while(|index| self.0.get(&format!("{role}_{index}.pb")));
        files.map(|bytes| read_tensor(ctx, bytes)).collect()
    }

    /// Runs on the inputs as they are and as views, each time within the forecast.
    fn check(&self, ctx: &Context, absolute_tolerance: f64) -> Result<()> {
        let model = Model::read(ctx, "model", &mut self.model())?;
        let (inputs, expected) = (self.tensors(ctx, "input")?, self.tensors(ctx, "output")?);
        let mut random = Seeded(inputs.len() as u64);
        let views: Vec<_> = inputs.iter().map(|it| scattered(ctx, it, &mut random)).collect();
        for inputs in [&inputs, &views] {
            let Measured { outputs, required, peak } = run_within_forecast(ctx, &model, inputs)?;
            ensure!(required <= peak + peak / 4, "{required} bytes were foretold, {peak} taken");
            ensure!(outputs.len() == expected.len(), "there are {} outputs", outputs.len());
            for (index, (found, expected)) in outputs.iter().zip(&expected).enumerate() {
                ensure!(found.is_exclusive() && found.is_contiguous(), "output {index} is a view");
                compare(index, found, expected, absolute_tolerance)?;
            }
        }
        for (input, original) in inputs.iter().zip(self.tensors(ctx, "input")?) {
            ensure!(input.as_bytes() == original.as_bytes(), "an input was overwritten");
        }
        Ok(())
    }
}

/// The ONNX project's own comparison.
pub fn compare(index: usize, found: &Tensor, expected: &Tensor, absolute: f64) -> Result<()> {
    let is_alike = found.dtype() == expected.dtype() && found.shape() == expected.shape();
    ensure!(is_alike, "output {index} is {found}, not {expected}");
    if !found.dtype().is_float() {
        let (found, expected) = (to_vec::<i64>(found), to_vec::<i64>(expected));
        ensure!(found == expected, "output {index} is {found:?}, not {expected:?}");
        return Ok(());
    }
    for (at, (a, b)) in to_vec::<f64>(found).into_iter().zip(to_vec::<f64>(expected)).enumerate() {
        let is_close = b.is_finite() && (a - b).abs() <= absolute + 1e-3 * b.abs();
        let agrees = is_close || a == b || (a.is_nan() && b.is_nan());
        ensure!(agrees, "element {at} of output {index} is {a}, not {b}");
    }
    Ok(())
}

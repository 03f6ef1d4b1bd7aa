//! Archives of cases in the layout of the ONNX project: a folder with a model, inputs and outputs.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::Read;
use std::panic::{self, AssertUnwindSafe};
use std::path::Path;
use std::slice;

use flate2::read::GzDecoder;
use tensorscope_base::testing::Seeded;
use tensorscope_base::{Result, ensure, error};
use tensorscope_core::testing::{Fixture, scattered};
use tensorscope_core::{Context, Tensor};
use tensorscope_onnx::testing::{Measured, read_tensor, read_value, run_within_forecast};
use tensorscope_onnx::{Model, ModelRun, Port, Value};

use crate::comparison::{CaseTolerance, compare};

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

/// Checks the cases at their own tolerances, or else at this one and the ONNX project's relative
/// one.
pub fn check_all(cases: &BTreeMap<String, Case>, absolute_tolerance: f64) {
    let fixture = Fixture::new();
    let usual = CaseTolerance { relative: 1e-3, absolute: absolute_tolerance };
    for_each(cases.iter(), "pass", |case| case.check(&fixture.ctx(), usual));
}

/// Tests the cases whose names contain a word of `$NODE_CASES`, or else all, and lists every
/// failure.
pub fn for_each<'a>(
    cases: impl Iterator<Item = (&'a String, &'a Case)>,
    verdict: &str,
    test: impl Fn(&Case) -> Result<()>,
) {
    let words = std::env::var("NODE_CASES").unwrap_or_default();
    let is_chosen = |name: &str| words.split(',').any(|word| name.contains(word));
    let (mut passed, mut failures) = (0, Vec::new());
    for (name, case) in cases.filter(|(name, _)| is_chosen(name)) {
        match panic::catch_unwind(AssertUnwindSafe(|| test(case))) {
            Ok(Ok(())) => passed += 1,
            Ok(Err(error)) => failures.push(format!("{name}: {error}")),
            Err(_) => failures.push(format!("{name}: it panicked")),
        }
    }
    println!("{passed} cases {verdict}");
    assert!(failures.is_empty(), "{} cases fail:\n{}", failures.len(), failures.join("\n"));
}

impl Case {
    pub fn model(&self) -> &[u8] {
        &self.0["model.onnx"]
    }

    pub fn has_file(&self, name: &str) -> bool {
        self.0.contains_key(name)
    }

    pub fn tensors(&self, ctx: &Context, role: &str) -> Result<Vec<Tensor>> {
        let files = (0..).map_while(|index| self.0.get(&format!("{role}_{index}.pb")));
        files.map(|bytes| read_tensor(ctx, bytes)).collect()
    }

    /// Puts a serialised value in place of the case's own first output.
    pub fn expect(&mut self, output: &[u8]) {
        self.0.insert("output_0.pb".into(), output.into());
    }

    /// What `tolerances.txt` states for an output: a line with the relative and the absolute one.
    fn tolerance(&self, output: usize) -> Option<CaseTolerance> {
        let line = str::from_utf8(self.0.get("tolerances.txt")?).unwrap().lines().nth(output);
        let (relative, absolute) = line.unwrap().split_once(' ').unwrap();
        Some(CaseTolerance {
            relative: relative.parse().unwrap(),
            absolute: absolute.parse().unwrap(),
        })
    }

    pub fn values(
        &self,
        ctx: &Context,
        role: &str,
        ports: &[Port],
        run: &ModelRun,
    ) -> Result<Vec<Value>> {
        let files = (0..).map_while(|index| self.0.get(&format!("{role}_{index}.pb")));
        let read = |(port, bytes): (_, &Vec<u8>)| {
            read_value(ctx, port, bytes, &mut run.vocabulary.borrow_mut())
        };
        ports.iter().zip(files).map(read).collect()
    }

    /// Runs on the inputs as they are and as views, each time within the forecast if there is one.
    fn check(&self, ctx: &Context, usual: CaseTolerance) -> Result<()> {
        let model = Model::read(ctx, "model", &mut self.model())?;
        let run = model.new_run(ctx)?;
        let inputs = self.values(ctx, "input", model.inputs(), &run)?;
        let expected = self.values(ctx, "output", model.outputs(), &run)?;
        let mut random = Seeded(inputs.len() as u64);
        let view = |it: &Value| match it.tensor() {
            Some(tensor) => it.with_tensor(scattered(ctx, tensor, &mut random)),
            None => it.clone(),
        };
        let views: Vec<_> = inputs.iter().map(view).collect();
        for inputs in [&inputs, &views] {
            let Measured { outputs, required, peak } =
                run_within_forecast(ctx, &model, inputs, &run)?;
            match required {
                Ok(bytes) => {
                    ensure!(bytes <= peak + peak / 4, "{bytes} bytes were forecast, {peak} taken")
                }
                Err(why) => {
                    ensure!(UNPREDICTABLE.iter().any(|it| why.contains(it)), "no forecast: {why}")
                }
            }
            ensure!(outputs.len() == expected.len(), "there are {} outputs", outputs.len());
            for (index, (found, expected)) in outputs.iter().zip(&expected).enumerate() {
                let tensors =
                    if let Value::Sequence(items) = found { items } else { slice::from_ref(found) };
                let is_own = |it: &Tensor| it.is_exclusive() && it.is_contiguous();
                ensure!(
                    tensors.iter().filter_map(Value::tensor).all(is_own),
                    "output {index} is a view"
                );
                let tolerance = self.tolerance(index).unwrap_or(usual.for_floats_of(expected));
                compare(found, expected, tolerance).map_err(|it| error!("output {index}: {it}"))?;
            }
        }
        for (input, original) in
            inputs.iter().zip(self.values(ctx, "input", model.inputs(), &run)?)
        {
            let [now, then] = [input, &original].map(|it| it.tensor().map(Tensor::as_bytes));
            ensure!(now == then, "an input was overwritten");
        }
        Ok(())
    }
}

/// Words from the only reasons for which a case may have no forecast, though its inputs are known.
const UNPREDICTABLE: [&str; 4] = ["sequence", "a map", "(Loop)", "strings"];

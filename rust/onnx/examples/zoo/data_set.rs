//! One folder of inputs and recorded outputs.

use std::fs;
use std::path::{Path, PathBuf};

use tensorscope_base::{Result, error};
use tensorscope_core::Context;
use tensorscope_onnx::testing::read_value;
use tensorscope_onnx::{Model, ModelRun, Port, Value};

use crate::answer::{self, Answer};

pub struct DataSet<'a> {
    pub model: &'a Model,
    folder: PathBuf,
}

/// How a decoder is handed its keys and values.
#[derive(Clone, Copy, PartialEq)]
pub enum CacheMode {
    Lent,
    GivenUp,
}

/// A run that is ready to start.
pub struct PreparedRun {
    pub inputs: Vec<Value>,
    pub run: ModelRun<'static>,
}

fn is_cache(port: &Port) -> bool {
    port.name.as_str().starts_with("past")
}

impl<'a> DataSet<'a> {
    pub fn all(model: &'a Model, folder: &Path) -> Vec<Self> {
        let folders = (0..).map(|index| folder.join(format!("test_data_set_{index}")));
        folders.take_while(|it| it.exists()).map(|folder| Self { model, folder }).collect()
    }

    pub fn has_cache(&self) -> bool {
        self.model.inputs().iter().any(is_cache)
    }

    pub fn request(&self, ctx: &Context, cache: CacheMode) -> Result<PreparedRun> {
        let (mut run, ports) = (self.model.new_run(ctx)?, self.model.inputs());
        run.seed = Some(0);
        let handed = |(value, port)| match value {
            Value::Tensor(it) if cache == CacheMode::GivenUp && is_cache(port) => {
                Value::Growable(it)
            }
            other => other,
        };
        let inputs = self.read(ctx, "input", ports, &run)?.into_iter().zip(ports).map(handed);
        Ok(PreparedRun { inputs: inputs.collect(), run })
    }

    /// The outputs in the files named `role`, if there are such.
    pub fn recorded(&self, ctx: &Context, role: &str) -> Result<Option<Answer>> {
        if !self.file(role, 0).exists() {
            return Ok(None);
        }
        let run = self.model.new_run(ctx)?;
        let outputs = self.read(ctx, role, self.model.outputs(), &run)?;
        answer::of(self.model, &outputs, &run.vocabulary.borrow()).map(Some)
    }

    fn read(
        &self,
        ctx: &Context,
        role: &str,
        ports: &[Port],
        run: &ModelRun,
    ) -> Result<Vec<Value>> {
        let read = |(index, port)| {
            let file = self.file(role, index);
            let bytes = fs::read(&file).map_err(|it| error!("{}: {it}", file.display()))?;
            read_value(ctx, port, &bytes, &mut run.vocabulary.borrow_mut())
        };
        ports.iter().enumerate().map(read).collect()
    }

    fn file(&self, role: &str, index: usize) -> PathBuf {
        self.folder.join(format!("{role}_{index}.pb"))
    }
}

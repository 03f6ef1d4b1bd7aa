//! A loaded model.

use std::path::Path;

use tensorscope_base::{Result, bail, ensure};
use tensorscope_core::{Context, List, Tensor};
use tensorscope_io::parsing::{Input, Quoted, at};
use tensorscope_io::{Stream, at_once};

use crate::passes::Budget;
use crate::program::{Forecast, Given, Program, Watcher};
use crate::{Port, graph, proto};

/// A model that is ready to run, on any number of threads at once. Its memory stays charged to the
/// context that loaded it.
pub struct Model {
    program: Program,
    inputs: List<Port>,
    outputs: List<Port>,
}

impl Model {
    /// Loads a file, with any external data beside it.
    pub fn load(ctx: &Context, path: &Path) -> Result<Self> {
        Input::with(ctx, path, |input| {
            Self::link(ctx, at_once(proto::read_model(ctx, &mut input.all(), Some(path)))?)
        })
    }

    /// Loads the rest of a stream. Errors call it `name`.
    pub async fn read_stream(
        ctx: &Context<'_>,
        name: &str,
        stream: &mut dyn Stream,
    ) -> Result<Self> {
        let file = proto::read_model(ctx, stream, None).await;
        file.and_then(|file| Self::link(ctx, file)).map_err(|error| at(name, error))
    }

    /// [`Self::read_stream`] for a stream that is never pending.
    pub fn read(ctx: &Context, name: &str, stream: &mut dyn Stream) -> Result<Self> {
        at_once(Self::read_stream(ctx, name, stream))
    }

    fn link(ctx: &Context, file: proto::ModelProto) -> Result<Self> {
        let opset = graph::check_support(&file)?;
        let budget = Budget::default();
        let linked = graph::link(ctx, &file.graph, opset, &budget)?;
        if let Some(name) = linked.captures.first() {
            bail!(Format, "nothing defines the value {}", Quoted(name.as_bytes()));
        }
        ensure!(!file.graph.outputs.is_empty(), Format, "its graph has no outputs");
        let inputs = List::collect(ctx, linked.inputs.iter().map(|info| Port::new(ctx, info)))?;
        let outputs = List::collect(ctx, file.graph.outputs.iter().map(|it| Port::new(ctx, it)))?;
        Ok(Self { program: linked.program, inputs, outputs })
    }

    /// What a run needs.
    pub fn inputs(&self) -> &[Port] {
        &self.inputs
    }

    /// What a run gives.
    pub fn outputs(&self) -> &[Port] {
        &self.outputs
    }

    /// Computes the outputs from a tensor for each of [`Self::inputs`]. Each output is row-major
    /// and shares its memory with nothing.
    pub fn run(&self, ctx: &Context, inputs: &[Tensor], watch: Watcher) -> Result<List<Tensor>> {
        self.check_count(inputs.len())?;
        for (port, input) in self.inputs.iter().zip(inputs) {
            port.check(input.dtype(), input.shape())?;
        }
        self.program.run(ctx, &|index| Ok(&inputs[index]), watch)
    }

    /// The most bytes that [`Self::run`] charges at once, with this context's threads. Fails with
    /// a `State` error if that depends on values that are not given.
    pub fn required_bytes(&self, ctx: &Context, inputs: &[Given]) -> Result<u64> {
        Ok(self.forecast(ctx, inputs)?.peak)
    }

    pub(crate) fn forecast(&self, ctx: &Context, inputs: &[Given]) -> Result<Forecast> {
        self.check_count(inputs.len())?;
        for (port, input) in self.inputs.iter().zip(inputs) {
            port.check(input.dtype, &input.layout.shape)?;
        }
        self.program.forecast(ctx, &|index| Ok(inputs[index].clone()))
    }

    fn check_count(&self, given: usize) -> Result<()> {
        let expected = self.inputs.len();
        ensure!(given == expected, "the model takes {expected} inputs, not {given}");
        Ok(())
    }
}

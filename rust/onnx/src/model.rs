//! A loaded model.

use std::mem;
use std::path::Path;
use std::sync::Arc;

use tensorscope_base::{Result, bail, ensure, error};
use tensorscope_core::{Context, List, Tensor};
use tensorscope_io::parsing::{InputFile, Quoted, at};
use tensorscope_io::{Access, Stream, at_once};

use crate::graph::{Functions, Linkage, check_support};
use crate::operators::unshared;
use crate::program::{Forecast, Given, ModelRun, Program, Watcher};
use crate::proto::{self, ModelProto, Reopen};
use crate::{Port, Texts, Value, ValueKind, Vocabulary};

/// How a model is loaded.
#[derive(Clone, Copy, Default)]
pub struct LoadOptions {
    /// Whether weights in external files are used in place.
    pub maps_weights: bool,
    /// Whether initializers are constants even if they are listed as inputs.
    pub freezes_initializers: bool,
}

/// A model that is ready to run, on any number of threads at once. Its memory stays charged to the
/// context that loaded it.
pub struct Model {
    program: Program,
    /// Those that have a default come last.
    inputs: List<Port>,
    defaults: List<Tensor>,
    outputs: List<Port>,
    vocabulary: Arc<Vocabulary>,
    metadata: Arc<Texts>,
    node_count: usize,
}

impl Model {
    /// Loads a file, with any external data beside it.
    pub fn load(ctx: &Context, path: &Path, options: LoadOptions) -> Result<Self> {
        let access = if options.maps_weights { Access::Map } else { Access::Copy };
        InputFile::with(ctx, path, |input| {
            let mut file = at_once(proto::read_model(ctx, &mut input.all()))?;
            check_support(ctx, &file)?;
            file.load_external(ctx, path, access)?;
            Self::link(ctx, file, options)
        })
    }

    /// Loads the rest of a stream, and then any external data by `reopen`. Errors call it `name`.
    pub async fn read_stream(
        ctx: &Context<'_>,
        name: &str,
        stream: &mut dyn Stream,
        reopen: Option<Reopen<'_>>,
        options: LoadOptions,
    ) -> Result<Self> {
        let read = async {
            let mut file = proto::read_model(ctx, stream).await?;
            check_support(ctx, &file)?;
            file.read_external(ctx, stream, reopen).await?;
            Self::link(ctx, file, options)
        };
        read.await.map_err(|error| at(name, error))
    }

    /// [`Self::read_stream`] for a lone stream that is never pending.
    pub fn read(ctx: &Context, name: &str, stream: &mut dyn Stream) -> Result<Self> {
        at_once(Self::read_stream(ctx, name, stream, None, LoadOptions::default()))
    }

    fn link(ctx: &Context, file: ModelProto, options: LoadOptions) -> Result<Self> {
        // Before version 4, a file had to list every initializer as an input.
        let allows_overrides = file.ir_version >= 4 && !options.freezes_initializers;
        let linkage = Linkage::new(ctx, Functions::new(ctx, &file)?)?;
        let linked = linkage.link(&file, allows_overrides)?;
        if let Some(name) = linked.captures.first() {
            bail!(Format, "nothing defines the value {}", Quoted(name.text.as_bytes()));
        }
        ensure!(!file.graph.outputs.is_empty(), Format, "its graph has no outputs");
        let infos = linked.inputs.iter().chain(linked.overridable.iter().map(|(info, _)| info));
        let mut inputs = List::collect(ctx, infos.map(|info| Port::new(ctx, info)))?;
        inputs.pay_for(
            (size_of::<Vocabulary>() + size_of::<Texts>() + 4 * size_of::<usize>()) as u64,
        )?;
        Ok(Self {
            inputs,
            defaults: List::collect(ctx, linked.overridable.iter().map(|(_, it)| Ok(it.clone())))?,
            outputs: List::collect(ctx, file.graph.outputs.iter().map(|it| Port::new(ctx, it)))?,
            program: linked.program,
            vocabulary: Arc::new(linkage.vocabulary.into_inner()),
            node_count: linkage.node_count.into_inner(),
            metadata: Arc::new(file.metadata),
        })
    }

    /// What a run needs.
    pub fn inputs(&self) -> &[Port] {
        &self.inputs[..self.inputs.len() - self.defaults.len()]
    }

    /// The initializers that a run may override. They follow [`Self::inputs`].
    pub fn overridable(&self) -> &[Port] {
        &self.inputs[self.inputs().len()..]
    }

    /// What a run gives.
    pub fn outputs(&self) -> &[Port] {
        &self.outputs
    }

    /// The keys and values of its `metadata_props`, in turn.
    pub fn metadata(&self) -> &Arc<Texts> {
        &self.metadata
    }

    /// How many nodes it has, with those of its branches and loops. They are numbered from zero.
    pub fn node_count(&self) -> usize {
        self.node_count
    }

    /// A run with the default options, to be passed to [`Self::run_values`] once.
    pub fn new_run<'a>(&self, ctx: &Context) -> Result<ModelRun<'a>> {
        ModelRun::new(ctx, Some(self.vocabulary.clone()))
    }

    /// Computes the outputs. It takes the values that it needs out of `inputs`, where nothing, or
    /// no place at all, stands for one that is not given. Each tensor that it gives shares its
    /// memory with nothing and is row-major, unless it is [growable](Value::Growable).
    pub fn run_values(
        &self,
        ctx: &Context,
        inputs: &mut [Value],
        run: &ModelRun,
    ) -> Result<List<Value>> {
        self.check_count(inputs.len())?;
        for (port, input) in self.inputs.iter().zip(&*inputs) {
            port.check_value(input)?;
        }
        let input = &mut |index: usize| match inputs
            .get_mut(index)
            .map(|it| mem::replace(it, Value::Nothing))
        {
            None | Some(Value::Nothing) => {
                Ok(self.default(index)?.map_or(Value::Nothing, |it| it.clone().into()))
            }
            Some(given) => Ok(given),
        };
        let mut outputs =
            self.program.run(ctx, input, &|index| is_wanted(run.wanted, index), run)?;
        for output in outputs.iter_mut() {
            *output = match mem::replace(output, Value::Nothing) {
                Value::Sequence(items) => {
                    Value::Sequence(items.mapped(ctx, |it| unshared(ctx, it))?)
                }
                other => other,
            };
        }
        Ok(outputs)
    }

    /// [`Self::run_values`] for a model of tensors, with the default options.
    pub fn run(&self, ctx: &Context, inputs: &[Tensor], watch: Watcher) -> Result<List<Tensor>> {
        let mut inputs = List::collect(ctx, inputs.iter().map(|it| Ok(it.clone().into())))?;
        let mut run = self.new_run(ctx)?;
        run.watch = watch;
        let tensor = |value: Value| match value {
            Value::Tensor(tensor) => Ok(tensor),
            other => Err(error!("an output is {other}")),
        };
        List::collect(ctx, self.run_values(ctx, &mut inputs, &run)?.drain().map(tensor))
    }

    /// The most bytes that [`Self::run_values`] charges at once, with this context's threads. Fails
    /// with a `State` error if that depends on values that are not given.
    pub fn required_bytes(
        &self,
        ctx: &Context,
        inputs: &[Given],
        wanted: Option<&[bool]>,
    ) -> Result<u64> {
        Ok(self.forecast(ctx, inputs, wanted)?.peak)
    }

    pub(crate) fn forecast(
        &self,
        ctx: &Context,
        inputs: &[Given],
        wanted: Option<&[bool]>,
    ) -> Result<Forecast> {
        self.check_count(inputs.len())?;
        for (port, input) in self.inputs.iter().zip(inputs) {
            let (name, kind) = (&port.name, input.kind);
            let is_container = matches!(kind, ValueKind::Sequence | ValueKind::Map);
            ensure!(
                !is_container,
                State,
                "its sizes depend on the data in input {name}, which is {kind}"
            );
            port.check(kind, input.dtype, &input.layout.shape)?;
        }
        let input = &|index: usize| match inputs.get(index).filter(|it| it.is_given()) {
            Some(given) => Ok(given.clone()),
            None => Ok(self.default(index)?.map_or_else(Given::nothing, Given::value)),
        };
        self.program.forecast(ctx, input, &|index| is_wanted(wanted, index))
    }

    /// What stands for an input that is not given. For an optional, that is nothing.
    fn default(&self, index: usize) -> Result<Option<&Tensor>> {
        let port = &self.inputs[index];
        let default = index.checked_sub(self.inputs().len()).map(|it| &self.defaults[it]);
        let may_lack = default.is_some() || port.is_optional;
        ensure!(may_lack, "input {}, which must be {port}, is missing", port.name);
        Ok(default)
    }

    fn check_count(&self, given: usize) -> Result<()> {
        ensure!(
            given <= self.inputs.len(),
            "the model takes {} inputs, not {given}",
            self.inputs().len()
        );
        Ok(())
    }
}

fn is_wanted(wanted: Option<&[bool]>, index: usize) -> bool {
    wanted.is_none_or(|wanted| wanted.get(index) == Some(&true))
}

//! Describing and running ONNX models.

mod outcome;
mod request;

use tensorscope_base::Result;
use tensorscope_core::{Context, Dims, Tensor, shape};
use tensorscope_onnx::framework::Action;
use tensorscope_onnx::{DeclaredAxis, Model, Port, PortKind, Profiler, Value};

use self::outcome::{ModelMetadata, Outcome};
use self::request::RunRequest;
use super::files::TerminatedStrings;
use crate::bridge::{Interruptible, NumberArray, OpName};

/// A list of a model's ports.
#[derive(Clone, Copy)]
pub enum PortList {
    Inputs,
    Overridable,
    Outputs,
}

impl PortList {
    pub const ALL: [Self; 3] = [Self::Inputs, Self::Overridable, Self::Outputs];

    pub fn name(self) -> &'static str {
        ["inputs", "overridable", "outputs"][self as usize]
    }

    fn of(self, model: &Model) -> &[Port] {
        match self {
            Self::Inputs => model.inputs(),
            Self::Overridable => model.overridable(),
            Self::Outputs => model.outputs(),
        }
    }

    fn port(self, model: &Model, index: i32) -> Result<&Port> {
        let ports = self.of(model);
        Ok(&ports[shape::index(index.into(), 0, ports.len())?])
    }
}

bridge_enum!(PortList);
bridge_attachment!(Model);

bridge! {
    class ModelCalls;

    /// `outline` has the options and the inputs, which draw on `tensors` and `strings` in turn.
    fn run_model(
        ctx: Interruptible,
        _op: OpName,
        model: &Model,
        outline: &[i64],
        tensors: &[Tensor],
        strings: TerminatedStrings,
    ) -> Outcome {
        let (ctx, mut request) = (&ctx.0, RunRequest::new(model, outline, tensors));
        let wanted = request.wanted(ctx)?;
        let profiler = request.is_profiled.then(|| Profiler::new(ctx, model)).transpose()?;
        let watch = |node: &Action| {
            profiler.iter().for_each(|profiler| profiler.watch(node));
            Ok(())
        };
        let mut run = model.new_run(ctx)?;
        run.seed = request.seed;
        run.max_loop_passes = request.max_loop_passes.unwrap_or(run.max_loop_passes);
        (run.wanted, run.watch) = (Some(&*wanted), &watch);
        let mut inputs = request.values(ctx, strings, run.vocabulary.get_mut())?;
        let values = model.run_values(ctx, &mut inputs, &run)?;
        let vocabulary = run.vocabulary.into_inner();
        Ok(Outcome { values, vocabulary, profile: profiler.map(Profiler::finish) })
    }

    /// As `runModel`, where an input may be only a shape.
    fn required_bytes(ctx: &Context, _op: OpName, model: &Model, outline: &[i64], tensors: &[Tensor]) -> i64 {
        let mut request = RunRequest::new(model, outline, tensors);
        let (wanted, inputs) = (request.wanted(ctx)?, request.givens(ctx)?);
        // What `run_model` holds beside the run. Its results take the place of the run's slots.
        let given = inputs.iter().filter(|input| input.is_given()).count();
        let arguments = given * size_of::<Tensor>()
            + inputs.len() * size_of::<Value>()
            + wanted.len()
            + NumberArray::<i64>::charge_for(given)
            + NumberArray::<i64>::charge_for(outline.len());
        let profile = if request.is_profiled { Profiler::bytes(model) } else { 0 };
        let bytes = model.required_bytes(ctx, &inputs, Some(&wanted))?;
        Ok(bytes.saturating_add(arguments as u64 + profile).try_into().unwrap_or(i64::MAX))
    }

    fn metadata(_op: OpName, model: &Model) -> ModelMetadata {
        Ok(ModelMetadata(model.metadata().clone()))
    }

    fn port_count(model: &Model, list: PortList) -> i32 {
        Ok(list.of(model).len() as i32)
    }

    fn port_name(model: &Model, list: PortList, index: i32) -> String {
        Ok(list.port(model, index)?.name.as_str().into())
    }

    /// The ordinal of a `TensorSpec.Kind`.
    fn port_kind(model: &Model, list: PortList, index: i32) -> i32 {
        Ok(match list.port(model, index)?.kind {
            PortKind::Tensor => 0,
            PortKind::Strings => 1,
            PortKind::Sequence => 2,
            PortKind::Map => 3,
            PortKind::Unstated => 4,
        })
    }

    fn port_is_optional(model: &Model, list: PortList, index: i32) -> bool {
        Ok(list.port(model, index)?.is_optional)
    }

    /// Its type and shape in words.
    fn port_type(model: &Model, list: PortList, index: i32) -> String {
        Ok(list.port(model, index)?.to_string())
    }

    /// The ordinal of the dtype of the numbers that it is or holds, or else -1.
    fn port_dtype(model: &Model, list: PortList, index: i32) -> i32 {
        Ok(list.port(model, index)?.dtype.map_or(-1, |dtype| dtype as i32))
    }

    /// A length that may vary is -1, and an unknown rank is null.
    fn port_lengths(model: &Model, list: PortList, index: i32) -> Option<Dims> {
        let len = |axis: &DeclaredAxis| match axis {
            DeclaredAxis::Fixed(len) => *len,
            _ => usize::MAX,
        };
        Ok(list.port(model, index)?.shape.as_ref().map(|axes| axes.iter().map(len).collect()))
    }

    fn axis_name(model: &Model, list: PortList, index: i32, axis: i32) -> Option<String> {
        Ok(match list.port(model, index)?.shape.as_ref().map(|axes| &axes[axis as usize]) {
            Some(DeclaredAxis::Named(name)) => Some(name.as_str().into()),
            _ => None,
        })
    }
}

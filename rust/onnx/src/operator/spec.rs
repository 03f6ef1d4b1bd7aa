//! A node as its file describes it.

use tensorscope_base::{DType, Error, Result, ensure, error};
use tensorscope_core::{Context, Dims, List, Tensor};

use super::{Ints, MAX_INTS};
use crate::graph::{Linker, ValueId};
use crate::program::Program;
use crate::proto::{Attribute, NodeProto, dtype_of, type_name};

/// What a [`Builder`](super::Builder) makes an operator from. Each getter gives `None` for an
/// attribute that is not there, and fails for one of another kind.
pub struct Spec<'a, 'p> {
    pub(crate) linker: &'a mut Linker<'p>,
    pub(crate) node: &'p NodeProto,
    pub(crate) inputs: List<Option<ValueId>>,
}

impl<'p> Spec<'_, 'p> {
    /// The context that pays for the model.
    pub fn ctx(&self) -> Context<'p> {
        self.linker.ctx
    }

    /// The model's opset, which decides the operator's version.
    pub fn opset(&self) -> i64 {
        self.linker.opset
    }

    /// Whether the node has an input.
    pub fn has_input(&self, index: usize) -> bool {
        matches!(self.inputs.get(index), Some(Some(_)))
    }

    /// Whether the node names an output.
    pub fn has_output(&self, index: usize) -> bool {
        self.node.outputs.get(index).is_some_and(|name| !name.as_str().is_empty())
    }

    /// How many outputs the node lists, counting those that are left out.
    pub fn output_count(&self) -> usize {
        self.node.outputs.len()
    }

    /// An integer.
    pub fn int(&self, name: &str) -> Result<Option<i64>> {
        self.read(
            name,
            "an integer",
            |it| if let Attribute::Int(it) = it { Some(*it) } else { None },
        )
    }

    /// An integer that stands for a boolean.
    pub fn flag(&self, name: &str, default: bool) -> Result<bool> {
        Ok(self.int(name)?.map_or(default, |value| value != 0))
    }

    /// An integer that stands for a dtype. Zero, which is "undefined", counts as not there.
    pub fn dtype(&self, name: &str) -> Result<Option<DType>> {
        let resolve = |code| {
            dtype_of(code).ok_or_else(|| error!("dtype {} is not supported", type_name(code)))
        };
        self.int(name)?.filter(|&code| code != 0).map(resolve).transpose()
    }

    /// A float.
    pub fn float(&self, name: &str) -> Result<Option<f32>> {
        self.read(
            name,
            "a float",
            |it| if let Attribute::Float(it) = it { Some(*it) } else { None },
        )
    }

    /// A string.
    pub fn text(&self, name: &str) -> Result<Option<&'p str>> {
        self.read(name, "a string", |it| match it {
            Attribute::Text(text) => Some(text.as_str()),
            _ => None,
        })
    }

    /// The value that a string names among `choices`, of which the first is the default.
    pub fn choice<T: Copy>(&self, name: &str, choices: &[(&str, T)]) -> Result<T> {
        let given = self.text(name)?.unwrap_or(choices[0].0);
        let chosen = choices.iter().find(|(word, _)| *word == given);
        chosen.map(|&(_, value)| value).ok_or_else(|| {
            let words: Vec<_> = choices.iter().map(|(word, _)| word).collect();
            error!("attribute {name} is \"{given:.100}\", not one of {words:?}")
        })
    }

    /// A short list of integers.
    pub fn ints(&mut self, name: &str) -> Result<Option<Ints>> {
        let ints = self.read(name, "a list of integers", |it| match it {
            Attribute::Ints(ints) => Some(&**ints),
            _ => None,
        })?;
        let len = ints.map_or(0, <[i64]>::len);
        ensure!(len <= MAX_INTS, "attribute {name} has {len} items, over the limit of {MAX_INTS}");
        if len > Dims::new().inline_size() {
            // The operator may keep it, and one more list that it derives.
            self.linker.graph.pay_for(2 * (len * size_of::<i64>()) as u64)?;
        }
        Ok(ints.map(Ints::from_slice))
    }

    /// A tensor, or a number or list of numbers as one. It can be taken only once.
    pub fn tensor(&self, name: &str) -> Result<Option<Tensor>> {
        let ctx = self.ctx();
        let tensor = self.read(name, "a tensor or numbers", |it| match it {
            Attribute::Tensor(tensor) => Some(tensor.take()),
            Attribute::Int(int) => Some(ctx.tensor(&[*int], &[])),
            Attribute::Float(float) => Some(ctx.tensor(&[*float], &[])),
            Attribute::Ints(ints) => Some(ctx.tensor(ints, &[ints.len()])),
            Attribute::Floats(bytes) => Some(
                ctx.tensor(bytes, &[bytes.len()])
                    .and_then(|it| it.retyped(DType::Float32, &[bytes.len() / 4])),
            ),
            _ => None,
        });
        tensor?.transpose()
    }

    /// Turns an attribute of an older version into the constant input that replaced it.
    pub fn attribute_as_input(&mut self, name: &str, index: usize) -> Result<()> {
        let Some(tensor) = self.tensor(name)? else { return Ok(()) };
        ensure!(!self.has_input(index), "it has both attribute {name} and input {index}");
        self.set_input(index, tensor)
    }

    /// Makes a constant one of the node's inputs.
    pub fn set_input(&mut self, index: usize, tensor: Tensor) -> Result<()> {
        while self.inputs.len() <= index {
            self.inputs.push(None)?;
        }
        self.inputs[index] = Some(self.linker.graph.add_constant(tensor)?);
        Ok(())
    }

    /// The error for an attribute that must be there.
    pub fn lacks(&self, name: &str) -> Error {
        error!("attribute {name} is missing")
    }

    /// A graph that takes no inputs of its own. The outer values that it uses are appended to the
    /// node's inputs, and the index of the first is returned too.
    pub(crate) fn subgraph(&mut self, name: &str) -> Result<(Program, usize)> {
        let graph = self.read(name, "a graph", |it| match it {
            Attribute::Graph(graph) => Some(graph),
            _ => None,
        })?;
        let graph = graph.ok_or_else(|| self.lacks(name))?;
        let linked = crate::graph::link(&self.linker.ctx, graph, self.opset(), self.linker.budget)?;
        ensure!(linked.inputs.is_empty(), "its {name} takes inputs");
        let (found, needed) = (graph.outputs.len(), self.output_count());
        ensure!(found == needed, "its {name} has {found} outputs, not {needed}");
        let first = self.inputs.len();
        for name in linked.captures.iter() {
            self.inputs.push(Some(self.linker.value(name)?))?;
        }
        Ok((linked.program, first))
    }

    fn read<T>(
        &self,
        name: &str,
        kind: &str,
        get: impl FnOnce(&'p Attribute) -> Option<T>,
    ) -> Result<Option<T>> {
        let found = self.node.attributes.iter().find(|(key, _)| key.as_str() == name);
        found
            .map(|(_, value)| get(value).ok_or_else(|| error!("attribute {name} is not {kind}")))
            .transpose()
    }
}

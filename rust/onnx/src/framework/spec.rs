//! A node as its file describes it.

use std::rc::Rc;

use tensorscope_base::{DType, Error, Result, bail, ensure, error};
use tensorscope_core::{Context, Dims, List, Tensor};

use super::{Ints, MAX_INTS, Operator, Subgraph};
use crate::graph::{Linker, NameScope, ValueId};
use crate::proto::{Attribute, NodeProto, TensorContents, dtype_of, type_name};
use crate::{Port, Texts};

/// What a [`Builder`](super::Builder) makes an operator from. Each getter gives `None` for an
/// attribute that is not there, and fails for one of another kind.
pub struct Spec<'a, 'l, 'p> {
    pub(crate) linker: &'a mut Linker<'l, 'p>,
    pub(crate) opset: i64,
    pub(crate) node: &'p NodeProto,
    pub(crate) inputs: List<Option<ValueId>>,
}

impl<'p> Spec<'_, '_, 'p> {
    /// The context that pays for the model.
    pub fn ctx(&self) -> Context<'p> {
        self.linker.ctx
    }

    /// The opset of the node's domain, which decides the operator's version.
    pub fn opset(&self) -> i64 {
        self.opset
    }

    /// Whether the node has an input.
    pub fn has_input(&self, index: usize) -> bool {
        matches!(self.inputs.get(index), Some(Some(_)))
    }

    /// How many inputs the node lists, counting those that are left out.
    pub fn input_count(&self) -> usize {
        self.inputs.len()
    }

    /// Whether the node has an attribute, of any kind.
    pub fn has(&self, name: &str) -> bool {
        self.attribute(name).is_some()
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

    /// An integer that is 1 or more. It must be there unless it has a default.
    pub fn positive(&self, name: &str, default: Option<i64>) -> Result<usize> {
        let value = self.int(name)?.or(default).ok_or_else(|| self.lacks(name))?;
        ensure!(value > 0, "attribute {name} must be positive, not {value}");
        Ok(value as usize)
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

    /// A float that has a default, as the `f64` that ops take.
    pub fn float_or(&self, name: &str, default: f32) -> Result<f64> {
        Ok(self.float(name)?.unwrap_or(default).into())
    }

    /// A string.
    pub fn text(&self, name: &str) -> Result<Option<&'p str>> {
        self.read(name, "a string", |it| match it {
            Attribute::Bytes(bytes) => str::from_utf8(bytes).ok(),
            _ => None,
        })
    }

    /// A list of strings.
    pub fn texts(&self, name: &str) -> Result<Option<&'p Texts>> {
        self.read(name, "a list of strings", |it| match it {
            Attribute::Texts(texts) => Some(texts),
            _ => None,
        })
    }

    /// Whether an attribute is a string, or a list or tensor of strings.
    pub fn has_strings(&self, name: &str) -> bool {
        self.attribute(name).is_some_and(|(attribute, _)| match attribute {
            Attribute::Tensor(tensor) => tensor.code == crate::proto::STRING,
            other => matches!(other, Attribute::Bytes(_) | Attribute::Texts(_)),
        })
    }

    /// A string, or a list or tensor of strings, as a tensor of their [ids](crate::Value::Strings).
    pub fn string_ids(&self, name: &str) -> Result<Option<Tensor>> {
        let (ctx, mut vocabulary) = (self.ctx(), self.linker.linkage.vocabulary.borrow_mut());
        let ids = self.read(name, "strings", |it| match it {
            Attribute::Bytes(text) => Some(vocabulary.ids(&ctx, [&**text].into_iter(), &[])),
            Attribute::Texts(it) => Some(vocabulary.ids(&ctx, it.iter(), &[it.iter().len()])),
            Attribute::Tensor(tensor) => match tensor.contents(&ctx, true) {
                Ok(TensorContents::Strings(it)) => {
                    Some(vocabulary.ids(&ctx, it.iter(), &tensor.shape))
                }
                _ => None,
            },
            _ => None,
        });
        ids?.transpose()
    }

    /// The [id](crate::Value::Strings) of a string that is no attribute, such as a default.
    pub fn string_id(&self, text: &str) -> Result<i64> {
        self.linker.linkage.vocabulary.borrow_mut().id(text.as_bytes())
    }

    /// The operator that gives a tensor of any element type.
    pub(crate) fn literal(&self, name: &str) -> Result<Option<Box<dyn Operator>>> {
        let literal = self.read(name, "a tensor", |it| match it {
            Attribute::Tensor(tensor) => Some(self.linker.literal(tensor)),
            _ => None,
        });
        literal?.transpose()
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
            Attribute::Tensor(tensor) => {
                Some(tensor.numbers(&ctx, self.linker.linkage.expansion.is_in_call()))
            }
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

    /// Gives the node these of its inputs, in this order.
    pub fn rearrange_inputs(&mut self, sources: &[Option<usize>]) -> Result<()> {
        let input = |source: &Option<usize>| Ok(source.and_then(|index| *self.inputs.get(index)?));
        self.inputs = List::collect(&self.ctx(), sources.iter().map(input))?;
        Ok(())
    }

    /// The error for an attribute that must be there.
    pub fn lacks(&self, name: &str) -> Error {
        error!("attribute {name} is missing")
    }

    /// A graph that must have so many inputs and outputs. The outer values that it uses, but for
    /// constants, are appended to the node's inputs.
    pub(crate) fn subgraph(
        &mut self,
        name: &str,
        inputs: usize,
        outputs: usize,
    ) -> Result<Subgraph> {
        let (attribute, scope) = self.attribute(name).ok_or_else(|| self.lacks(name))?;
        let Attribute::Graph(graph) = attribute else { bail!("attribute {name} is not a graph") };
        let linked = self.linker.link_subgraph(graph, scope)?;
        let counts =
            [("inputs", linked.inputs.len(), inputs), ("outputs", graph.outputs.len(), outputs)];
        for (what, found, needed) in counts {
            ensure!(found == needed, "its {name} has {found} {what}, not {needed}");
        }
        let (ctx, first_capture) = (self.ctx(), self.inputs.len());
        for &key in linked.captures.iter() {
            self.inputs.push(Some(self.linker.value(key)?))?;
        }
        let outputs = List::collect(&ctx, graph.outputs.iter().map(|it| Port::new(&ctx, it)))?;
        let inputs = List::collect(&ctx, linked.inputs.iter().map(|it| Port::new(&ctx, it)))?;
        Ok(Subgraph { program: linked.program, first_capture, inputs, outputs })
    }

    fn attribute(&self, name: &str) -> Option<(&'p Attribute, Rc<NameScope<'p>>)> {
        self.linker.scope.attribute(self.node, name)
    }

    fn read<T>(
        &self,
        name: &str,
        kind: &str,
        get: impl FnOnce(&'p Attribute) -> Option<T>,
    ) -> Result<Option<T>> {
        let read = |(value, _)| get(value).ok_or_else(|| error!("attribute {name} is not {kind}"));
        self.attribute(name).map(read).transpose()
    }
}

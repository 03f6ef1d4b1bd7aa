//! From the nodes of a file, which refer to values by name, to a program.

use std::any::Any;
use std::cell::RefCell;
use std::rc::Rc;

use tensorscope_base::{Result, bail, ensure, error};
use tensorscope_core::{Context, List, Tensor};

use super::expansion::Expansion;
use super::scope::{NameScope, UniqueName};
use super::{Functions, Graph, ValueId, constant};
use crate::framework::{Action, Definition, Operator, Spec, Takes, blame_file};
use crate::operators::views::Identity;
use crate::operators::{self, ConstantOperator, GraphOutput, Nibbles, StringConstant};
use crate::passes::FoldingQuota;
use crate::program::Program;
use crate::proto::{
    Attribute, FunctionProto, GraphProto, MAX_DEPTH, ModelProto, NodeProto, TensorContents,
    TensorProto, ValueInfo,
};
use crate::table::ChargedMap;
use crate::{Text, Vocabulary, passes};

/// What the linkers of all the graphs of a model share.
pub struct Linkage<'p> {
    ctx: Context<'p>,
    functions: Functions<'p>,
    quota: FoldingQuota,
    pub vocabulary: RefCell<Vocabulary>,
    pub expansion: Expansion,
    pub node_count: RefCell<usize>,
}

/// A graph that is ready to run. Its program takes the inputs, the overridable initializers and
/// then the captures.
pub struct Linked<'p> {
    pub program: Program,
    pub inputs: List<&'p ValueInfo>,
    pub overridable: List<(&'p ValueInfo, Tensor)>,
    /// The names that the graph uses and does not define, but for constants of outer graphs.
    pub captures: List<UniqueName<'p>>,
}

impl<'p> Linkage<'p> {
    pub fn new(ctx: &Context<'p>, functions: Functions<'p>) -> Result<Self> {
        Ok(Self {
            ctx: *ctx,
            functions,
            quota: FoldingQuota::default(),
            vocabulary: Vocabulary::new(ctx, None)?.into(),
            expansion: Expansion::default(),
            node_count: RefCell::new(0),
        })
    }

    /// Builds, optimises and schedules a model whose operators are all supported. If
    /// `allows_overrides`, an initializer that is listed as an input is not a constant.
    pub fn link(&self, model: &'p ModelProto, allows_overrides: bool) -> Result<Linked<'p>> {
        let scope = NameScope::of_model(&model.opsets);
        Linker::new(self, scope, 0)?.link(&model.graph, allows_overrides)
    }
}

/// Links one graph.
pub struct Linker<'l, 'p> {
    pub ctx: Context<'p>,
    pub linkage: &'l Linkage<'p>,
    pub graph: Graph,
    pub scope: Rc<NameScope<'p>>,
    /// How many graphs this one is within.
    depth: usize,
    /// In the order of their first mention.
    names: List<Name<'p>>,
    positions: ChargedMap<UniqueName<'p>, usize>,
}

struct Name<'p> {
    key: UniqueName<'p>,
    value: ValueId,
    is_defined: bool,
    /// The constant of an outer graph that it names, unless this one defines it.
    outer: Option<Outer>,
}

#[derive(Clone)]
enum Outer {
    Constant(Rc<constant::Constant>),
    /// As a captured value, it would be widened and look like bytes.
    Nibbles(Rc<Nibbles>),
}

impl<'l, 'p> Linker<'l, 'p> {
    fn new(linkage: &'l Linkage<'p>, scope: Rc<NameScope<'p>>, depth: usize) -> Result<Self> {
        ensure!(depth <= MAX_DEPTH, Format, "its graphs are nested more than {MAX_DEPTH} deep");
        let ctx = linkage.ctx;
        let (names, positions) = (List::with_capacity(&ctx, 0)?, ChargedMap::new(&ctx)?);
        Ok(Self { ctx, linkage, graph: Graph::new(&ctx)?, scope, depth, names, positions })
    }

    fn link(mut self, proto: &'p GraphProto, allows_overrides: bool) -> Result<Linked<'p>> {
        let ctx = &{ self.ctx };
        // Of two initializers with one name the later counts, as in ONNX Runtime.
        for tensor in proto.initializers.iter().rev() {
            if !self.is_defined(&tensor.name) {
                let (value, operator) = (self.define(&tensor.name)?, self.literal(tensor)?);
                self.add_node("Constant", &tensor.name, Takes::Numbers, operator, &[], [value])?;
            }
        }
        let (mut inputs, mut listed) = (List::with_capacity(ctx, 0)?, List::with_capacity(ctx, 0)?);
        for info in proto.inputs.iter() {
            match self.is_defined(&info.name) {
                true => listed.push(info)?,
                false => {
                    let value = self.define(&info.name)?;
                    self.graph.inputs.extend_from_slice(value.as_slice())?;
                    inputs.push(info)?;
                }
            }
        }
        ensure!(inputs.len() == self.graph.inputs.len(), Format, "an input has no name");
        let mut overridable = List::with_capacity(ctx, 0)?;
        for &info in listed.iter().filter(|_| allows_overrides) {
            let value = self.value(self.scope.key(&info.name).expect("it is defined"))?;
            if let Some(default) = self.graph.values[value.0].constant.take() {
                self.graph.inputs.push(value)?;
                overridable.push((info, default.tensor.clone()))?;
            }
        }
        proto.nodes.iter().try_for_each(|node| self.node(node))?;
        proto.outputs.iter().try_for_each(|info| self.output(&info.name))?;
        let (program, captures) = self.finish()?;
        Ok(Linked { program, inputs, overridable, captures })
    }

    fn finish(self) -> Result<(Program, List<UniqueName<'p>>)> {
        let Self { ctx, linkage, mut graph, mut names, .. } = self;
        let mut captures = List::with_capacity(&ctx, 0)?;
        for name in names.drain().filter(|name| !name.is_defined) {
            match name.outer {
                Some(Outer::Constant(constant)) => graph.share_constant(name.value, constant)?,
                Some(Outer::Nibbles(nibbles)) => {
                    let operator = Box::new(Nibbles::clone(&nibbles));
                    let outputs = List::collect(&ctx, [Ok(Some(name.value))].into_iter())?;
                    graph.add_node(Action::new(&ctx, "Constant", "", operator)?, &[], outputs)?;
                }
                None => {
                    graph.inputs.push(name.value)?;
                    captures.push(name.key)?;
                }
            }
        }
        passes::optimize(&ctx, &mut graph, &linkage.quota)?;
        Ok((Program::new(&ctx, graph, &mut linkage.node_count.borrow_mut())?, captures))
    }

    /// The value with this name, which may be defined later or in an outer graph.
    pub fn value(&mut self, key: UniqueName<'p>) -> Result<ValueId> {
        Ok(self.name(key)?.value)
    }

    /// Links a graph within this one. It shares this one's constants, so that its passes see them
    /// and a weight is packed once for all branches.
    pub fn link_subgraph(
        &self,
        graph: &'p GraphProto,
        scope: Rc<NameScope<'p>>,
    ) -> Result<Linked<'p>> {
        let scope = scope.of_subgraph(&self.ctx, graph)?;
        let mut inner = Self::new(self.linkage, scope, self.depth + 1)?;
        self.lend_constants(graph, &mut inner)?;
        inner.link(graph, false)
    }

    /// The operator that gives a tensor of the file.
    pub fn literal(&self, proto: &TensorProto) -> Result<Box<dyn Operator>> {
        Ok(match proto.contents(&self.ctx, self.linkage.expansion.is_in_call())? {
            TensorContents::Numbers(tensor) => Box::new(ConstantOperator(tensor)),
            TensorContents::Nibbles { bytes, is_signed } => {
                Box::new(Nibbles { bytes, shape: proto.shape.clone(), is_signed })
            }
            TensorContents::Strings(texts) => {
                let mut vocabulary = self.linkage.vocabulary.borrow_mut();
                let ids = vocabulary.ids(&self.ctx, texts.iter(), &proto.shape);
                let blame = |error| blame_file(format_args!("tensor {}", proto.name), error);
                Box::new(StringConstant(ids.map_err(blame)?))
            }
        })
    }

    fn lend_constants(&self, graph: &'p GraphProto, inner: &mut Self) -> Result<()> {
        let scope = inner.scope.clone();
        for node in graph.nodes.iter() {
            for key in node.inputs.iter().filter_map(|name| scope.key(name)) {
                let Some(name) = self.positions.get(&key).map(|&it| &self.names[it]) else {
                    continue;
                };
                let outer = match (name.is_defined, self.graph.produced_by::<Nibbles>(name.value)) {
                    (false, _) => name.outer.clone(),
                    (_, None) => {
                        self.graph.shared_constant(name.value).cloned().map(Outer::Constant)
                    }
                    (_, Some((_, nibbles))) => {
                        inner.names.pay_for(size_of::<(Nibbles, [usize; 2])>() as u64)?;
                        Some(Outer::Nibbles(nibbles.clone().into()))
                    }
                };
                if outer.is_some() {
                    inner.name(key)?.outer = outer;
                }
            }
            for (_, attribute) in node.attributes.iter() {
                if let Attribute::Graph(nested) = attribute {
                    self.lend_constants(nested, inner)?;
                }
            }
        }
        Ok(())
    }

    fn is_defined(&self, name: &'p Text) -> bool {
        let position = self.scope.key(name).and_then(|key| self.positions.get(&key));
        position.is_some_and(|&it| self.names[it].is_defined)
    }

    /// The value that a name stands for from now on, unless the name is empty.
    fn define(&mut self, text: &'p Text) -> Result<Option<ValueId>> {
        let Some(key) = self.scope.key(text) else { return Ok(None) };
        let name = self.name(key)?;
        ensure!(!name.is_defined, Format, "the value {text} is defined twice");
        name.is_defined = true;
        Ok(Some(name.value))
    }

    fn name(&mut self, key: UniqueName<'p>) -> Result<&mut Name<'p>> {
        if let Some(&position) = self.positions.get(&key) {
            return Ok(&mut self.names[position]);
        }
        let (position, value) = (self.names.len(), self.graph.add_value()?);
        self.names.push(Name { key, value, is_defined: false, outer: None })?;
        self.positions.insert(key, position)?;
        Ok(&mut self.names[position])
    }

    fn node(&mut self, node: &'p NodeProto) -> Result<()> {
        self.ctx.check_stop()?;
        let number = self.linkage.expansion.count_node()?;
        let is_named = |name: &&Text| !name.as_str().is_empty();
        let name = [&node.name].into_iter().chain(node.outputs.iter()).find(is_named);
        let name = name.unwrap_or(&node.name);
        let linked = match (operators::find(node), self.linkage.functions.find(node)) {
            (Some(definition), _) => self.defined_node(node, definition, name),
            (None, function) => self.call(number, node, function.expect("support was checked")),
        };
        let kind = node.op_type.as_str();
        linked.map_err(|error| blame_file(format_args!("node {name} ({kind:.100})"), error))
    }

    fn call(
        &mut self,
        number: usize,
        node: &'p NodeProto,
        function: &'p FunctionProto,
    ) -> Result<()> {
        let inner = self.scope.of_call(&self.ctx, number, node, function)?;
        self.linkage.expansion.begin_call(function)?;
        let caller = std::mem::replace(&mut self.scope, inner.clone());
        function.nodes.iter().try_for_each(|node| self.node(node))?;
        self.scope = caller;
        self.linkage.expansion.end_call();
        // A result that is a parameter, or is listed twice, has no node of its own.
        for (result, name) in function.outputs.iter().zip(node.outputs.iter()) {
            if self.scope.key(name).is_some_and(|key| Some(key) != inner.key(result)) {
                let Some(source) = inner.key(result) else {
                    bail!("its result {result} is missing")
                };
                let (source, value) = (Some(self.value(source)?), self.define(name)?);
                self.add_node(
                    "Identity",
                    name,
                    Takes::Anything,
                    Box::new(Identity),
                    &[source],
                    [value],
                )?;
            }
        }
        Ok(())
    }

    fn defined_node(
        &mut self,
        node: &'p NodeProto,
        definition: &Definition,
        name: &Text,
    ) -> Result<()> {
        let ctx = self.ctx;
        let input = |name| self.scope.key(name).map(|key| self.value(key)).transpose();
        let inputs = List::collect(&ctx, node.inputs.iter().map(input))?;
        let outputs = List::collect(&ctx, node.outputs.iter().map(|name| self.define(name)))?;
        check_arity(definition, &inputs, &outputs)?;

        let opset = self.scope.opset(definition.domain).unwrap_or(1);
        let mut spec = Spec { linker: self, node, opset, inputs };
        let operator = (definition.build)(&mut spec)?;
        let (inputs, takes) = (spec.inputs, operators::takes(definition));
        self.add_node(definition.name, name, takes, operator, &inputs, outputs.iter().copied())
    }

    fn add_node(
        &mut self,
        kind: &'static str,
        name: &Text,
        takes: Takes,
        operator: Box<dyn Operator>,
        inputs: &[Option<ValueId>],
        outputs: impl IntoIterator<Item = Option<ValueId>>,
    ) -> Result<()> {
        let mut outputs = outputs.into_iter();
        if let Some(ConstantOperator(tensor)) = (&*operator as &dyn Any).downcast_ref() {
            let output = outputs.next().flatten();
            return output.map_or(Ok(()), |it| self.graph.set_constant(it, tensor.clone()));
        }
        let mut action = Action::new(&self.ctx, kind, name.as_str(), operator)?;
        action.takes = takes;
        self.graph.add_node(action, inputs, List::collect(&self.ctx, outputs.map(Ok))?).map(drop)
    }

    fn output(&mut self, name: &'p Text) -> Result<()> {
        let Some(key) = self.scope.key(name) else { bail!(Format, "an output has no name") };
        let (source, result) = (self.value(key)?, self.graph.add_value()?);
        let operator = Box::new(GraphOutput);
        self.add_node("Output", name, Takes::Anything, operator, &[Some(source)], [Some(result)])?;
        self.graph.nodes.last_mut().expect("it was just added").is_pinned = true;
        self.graph.outputs.push(result)
    }
}

fn check_arity(
    definition: &Definition,
    inputs: &[Option<ValueId>],
    outputs: &[Option<ValueId>],
) -> Result<()> {
    let (count, least) = (inputs.len(), *definition.inputs.start());
    ensure!(definition.inputs.contains(&count), "it cannot take {count} inputs");
    if let Some(index) = inputs[..least].iter().position(Option::is_none) {
        return Err(error!("input {index} is missing"));
    }
    let count = outputs.len();
    ensure!(count <= definition.most_outputs, "it cannot give {count} outputs");
    ensure!(outputs.iter().any(Option::is_some), "it has no output");
    Ok(())
}

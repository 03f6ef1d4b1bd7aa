//! From the nodes of a file, which refer to values by name, to a program.

use std::any::Any;
use std::collections::HashMap;

use tensorscope_base::{Result, ensure, error};
use tensorscope_core::memory::allocation_failed;
use tensorscope_core::{Charge, Context, List};

use super::{Graph, ValueId};
use crate::operator::{Action, Definition, Spec, blame_file};
use crate::operators::{self, Constant, Output};
use crate::passes::Budget;
use crate::program::Program;
use crate::proto::{GraphProto, NodeProto, ValueInfo};
use crate::{Text, passes};

/// A graph that is ready to run. Its program takes the inputs and then the captures.
pub struct Linked<'p> {
    pub program: Program,
    pub inputs: List<&'p ValueInfo>,
    /// The names that the graph uses and does not define.
    pub captures: List<&'p str>,
}

/// Builds, optimises and schedules a graph whose operators are all supported.
pub fn link<'p>(
    ctx: &Context<'p>,
    proto: &'p GraphProto,
    opset: i64,
    budget: &'p Budget,
) -> Result<Linked<'p>> {
    let mut linker = Linker::new(ctx, opset, budget)?;
    for tensor in proto.initializers.iter() {
        let value = linker.define(&tensor.name)?;
        linker.graph.set_constant(value, tensor.take()?)?;
    }
    let mut inputs = List::with_capacity(ctx, 0)?;
    for info in proto.inputs.iter() {
        // Old files list their weights among their inputs.
        let value = linker.value(info.name.as_str())?;
        if linker.graph.constant(value).is_none() {
            linker.define(&info.name)?;
            linker.graph.inputs.push(value)?;
            inputs.push(info)?;
        }
    }
    proto.nodes.iter().try_for_each(|node| linker.node(node))?;
    proto.outputs.iter().try_for_each(|info| linker.output(&info.name))?;

    let Linker { mut graph, names, .. } = linker;
    let mut captures = List::with_capacity(ctx, 0)?;
    for name in names.iter().filter(|name| !name.is_defined) {
        graph.inputs.push(name.value)?;
        captures.push(name.text)?;
    }
    passes::optimize(ctx, &mut graph, budget)?;
    Ok(Linked { program: Program::new(ctx, graph)?, inputs, captures })
}

pub struct Linker<'p> {
    pub ctx: Context<'p>,
    pub opset: i64,
    pub budget: &'p Budget,
    pub graph: Graph,
    /// In the order of their first mention.
    names: List<Name<'p>>,
    positions: HashMap<&'p str, usize>,
    positions_charge: Charge,
}

struct Name<'p> {
    text: &'p str,
    value: ValueId,
    is_defined: bool,
}

impl<'p> Linker<'p> {
    fn new(ctx: &Context<'p>, opset: i64, budget: &'p Budget) -> Result<Self> {
        Ok(Self {
            ctx: *ctx,
            opset,
            budget,
            graph: Graph::new(ctx)?,
            names: List::with_capacity(ctx, 0)?,
            positions: HashMap::new(),
            positions_charge: ctx.charge(0)?,
        })
    }

    /// The value with this name, which may be defined later or in an outer graph.
    pub fn value(&mut self, name: &'p str) -> Result<ValueId> {
        Ok(self.name(name)?.value)
    }

    fn define(&mut self, text: &'p Text) -> Result<ValueId> {
        let name = self.name(text.as_str())?;
        ensure!(!name.is_defined, Format, "the value {text} is defined twice");
        name.is_defined = true;
        Ok(name.value)
    }

    fn name(&mut self, text: &'p str) -> Result<&mut Name<'p>> {
        if let Some(&position) = self.positions.get(text) {
            return Ok(&mut self.names[position]);
        }
        let len = self.names.len();
        if len == self.positions.capacity() {
            // The table doubles, and keeps some of its places empty.
            let bytes = (3 * (len + 8) * size_of::<(&str, usize)>()) as u64;
            self.positions_charge.grow(bytes)?;
            self.positions.try_reserve(len.max(7)).map_err(|_| allocation_failed(bytes))?;
        }
        self.names.push(Name { text, value: self.graph.add_value()?, is_defined: false })?;
        self.positions.insert(text, len);
        Ok(&mut self.names[len])
    }

    fn node(&mut self, node: &'p NodeProto) -> Result<()> {
        let definition = operators::find(node.op_type.as_str()).expect("support was checked");
        let is_named = |name: &&Text| !name.as_str().is_empty();
        let name = [&node.name].into_iter().chain(node.outputs.iter()).find(is_named);
        let name = name.unwrap_or(&node.name);
        self.defined_node(node, definition, name)
            .map_err(|error| blame_file(format_args!("node {name} ({})", definition.name), error))
    }

    fn defined_node(
        &mut self,
        node: &'p NodeProto,
        definition: &Definition,
        name: &Text,
    ) -> Result<()> {
        let (ctx, present) = (self.ctx, |name: &'p Text| Some(name).filter(|it| it.as_str() != ""));
        let input = |name| present(name).map(|name| self.value(name.as_str())).transpose();
        let inputs = List::collect(&ctx, node.inputs.iter().map(input))?;
        let output = |name| present(name).map(|name| self.define(name)).transpose();
        let outputs = List::collect(&ctx, node.outputs.iter().map(output))?;
        check_arity(definition, &inputs, &outputs)?;

        let mut spec = Spec { linker: self, node, inputs };
        let operator = (definition.build)(&mut spec)?;
        let inputs = spec.inputs;
        if let (Some(Constant(tensor)), Some(output)) =
            ((&*operator as &dyn Any).downcast_ref(), outputs[0])
        {
            return self.graph.set_constant(output, tensor.clone());
        }
        let action = Action::new(&ctx, definition.name, name.as_str(), operator)?;
        self.graph.add_node(action, &inputs, outputs).map(drop)
    }

    fn output(&mut self, name: &'p Text) -> Result<()> {
        let (source, result) = (self.value(name.as_str())?, self.graph.add_value()?);
        let action = Action::new(&self.ctx, "Output", name.as_str(), Box::new(Output))?;
        let outputs = List::collect(&self.ctx, [Ok(Some(result))].into_iter())?;
        let node = self.graph.add_node(action, &[Some(source)], outputs)?;
        self.graph.nodes[node.0].is_pinned = true;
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

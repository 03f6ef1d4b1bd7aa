//! What the names in a node mean. A call of a model's own function is linked as the function's
//! nodes, in a scope that ties its parameters to the caller's values and attributes.

use std::iter;
use std::ptr;
use std::rc::Rc;

use tensorscope_base::{Result, ensure};
use tensorscope_core::Context;

use crate::Text;
use crate::proto::{Attribute, FunctionProto, GraphProto, NodeProto, Opsets};
use crate::table::ChargedMap;

/// A name that is unique in a model with all its calls expanded.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct UniqueName<'p> {
    scope: usize,
    pub text: &'p str,
}

/// The model's own graph with those nested in it, or one call of a function.
pub struct NameScope<'p> {
    number: usize,
    opsets: &'p Opsets,
    call: Option<Rc<FunctionCall<'p>>>,
    shadow: Option<Shadow<'p>>,
}

/// The inputs and initializers of a graph within a function. One that is named like a parameter
/// hides that name, but not the caller's value, which may have other names too.
struct Shadow<'p> {
    names: ChargedMap<&'p str, ()>,
    outer: Rc<NameScope<'p>>,
}

struct FunctionCall<'p> {
    function: &'p FunctionProto,
    node: &'p NodeProto,
    caller: Rc<NameScope<'p>>,
    /// The caller's name for each parameter and result, unless it leaves that parameter out.
    bindings: ChargedMap<&'p str, Option<UniqueName<'p>>>,
}

impl<'p> NameScope<'p> {
    pub fn of_model(opsets: &'p Opsets) -> Rc<Self> {
        Rc::new(Self { number: 0, opsets, call: None, shadow: None })
    }

    /// The scope in which `node` of this one calls `function`. No other scope has its `number`.
    pub fn of_call(
        self: &Rc<Self>,
        ctx: &Context,
        number: usize,
        node: &'p NodeProto,
        function: &'p FunctionProto,
    ) -> Result<Rc<Self>> {
        let is_new = self.calls().all(|call| !ptr::eq(call.function, function));
        ensure!(is_new, Format, "the function {} calls itself", function.name);
        let (inputs, outputs) = (node.inputs.len(), node.outputs.len());
        ensure!(inputs <= function.inputs.len(), "it cannot take {inputs} inputs");
        ensure!(outputs <= function.outputs.len(), "it cannot give {outputs} outputs");

        let mut bindings = ChargedMap::new(ctx)?;
        for (index, parameter) in function.inputs.iter().enumerate() {
            bindings
                .insert(parameter.as_str(), node.inputs.get(index).and_then(|it| self.key(it)))?;
        }
        for (result, name) in function.outputs.iter().zip(node.outputs.iter()) {
            if let Some(key) = self.key(name).filter(|_| !bindings.contains_key(result.as_str())) {
                bindings.insert(result.as_str(), Some(key))?;
            }
        }
        let call = Some(Rc::new(FunctionCall { function, node, caller: self.clone(), bindings }));
        Ok(Rc::new(Self { number, opsets: &function.opsets, call, shadow: None }))
    }

    /// The scope of the nodes of a graph that is written in this one.
    pub fn of_subgraph(self: Rc<Self>, ctx: &Context, graph: &'p GraphProto) -> Result<Rc<Self>> {
        if self.call.is_none() {
            return Ok(self);
        }
        let mut names = ChargedMap::new(ctx)?;
        let inputs = graph.inputs.iter().map(|it| &it.name);
        for name in inputs.chain(graph.initializers.iter().map(|it| &it.name)) {
            names.insert(name.as_str(), ())?;
        }
        let (call, shadow) = (self.call.clone(), Some(Shadow { names, outer: self.clone() }));
        Ok(Rc::new(Self { call, shadow, ..*self }))
    }

    /// The value that a name stands for, unless that is left out.
    pub fn key(&self, name: &'p Text) -> Option<UniqueName<'p>> {
        let text = name.as_str();
        let mut shadows = iter::successors(self.shadow.as_ref(), |it| it.outer.shadow.as_ref());
        let is_hidden = shadows.any(|shadow| shadow.names.contains_key(text));
        let call = self.call.as_ref().filter(|_| !is_hidden);
        let bound = call.and_then(|call| call.bindings.get(text).copied());
        bound.unwrap_or(Some(UniqueName { scope: self.number, text })).filter(|_| !text.is_empty())
    }

    /// The version of a domain, if the function or else the model states it.
    pub fn opset(&self, domain: &str) -> Option<i64> {
        self.opsets.version(domain).or_else(|| self.calls().last()?.caller.opset(domain))
    }

    /// An attribute of a node, with the scope that it was written in.
    pub fn attribute(
        self: &Rc<Self>,
        node: &'p NodeProto,
        name: &str,
    ) -> Option<(&'p Attribute, Rc<Self>)> {
        let find = |attributes: &'p [(Text, Attribute)], name: &str| {
            attributes.iter().find(|(key, _)| key.as_str() == name).map(|(_, value)| value)
        };
        let attribute = find(&node.attributes, name)?;
        let Attribute::Reference(parameter) = attribute else {
            return Some((attribute, self.clone()));
        };
        let call = self.call.as_ref()?;
        let default = || Some((find(&call.function.defaults, parameter.as_str())?, self.clone()));
        call.caller.attribute(call.node, parameter.as_str()).or_else(default)
    }

    /// This call and those that led to it.
    fn calls(&self) -> impl Iterator<Item = &FunctionCall<'p>> {
        iter::successors(self.call.as_deref(), |call| call.caller.call.as_deref())
    }
}

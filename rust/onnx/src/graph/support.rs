//! Finds all that a model uses and that cannot be run, so that one message can list it.

use std::collections::BTreeSet;
use std::ptr;

use tensorscope_base::{Result, ensure};
use tensorscope_core::{Context, List};

use crate::framework::ML;
use crate::operators;
use crate::proto::{
    Attribute, FunctionProto, GraphProto, ModelProto, NodeProto, Opsets, STRING, TensorProto,
    domain_of, dtype_of, is_nibbles, type_name,
};
use crate::table::ChargedMap;

/// The latest opset whose definitions are implemented.
const MAX_OPSET: i64 = 29;
/// The same for `ai.onnx.ml`.
const MAX_ML_OPSET: i64 = 5;
/// More than the standard has operators. It bounds the message, whose memory is not charged.
const MAX_LISTED: usize = 500;
/// The attributes that hold the code of a dtype.
const DTYPE_ATTRIBUTES: [&str; 3] = ["to", "output_dtype", "precision"];

/// A model's own functions, by domain, name and overload.
pub struct Functions<'p>(ChargedMap<[&'p str; 3], &'p FunctionProto>);

impl<'p> Functions<'p> {
    pub fn new(ctx: &Context, model: &'p ModelProto) -> Result<Self> {
        let mut table = ChargedMap::new(ctx)?;
        for it in model.functions.iter() {
            table.insert([domain_of(&it.domain), it.name.as_str(), it.overload.as_str()], it)?;
        }
        Ok(Self(table))
    }

    /// The function that a node calls.
    pub fn find(&self, node: &'p NodeProto) -> Option<&'p FunctionProto> {
        let key = [domain_of(&node.domain), node.op_type.as_str(), node.overload.as_str()];
        self.0.get(&key).copied()
    }
}

/// Fails unless a model can be run.
pub fn check_support(ctx: &Context, model: &ModelProto) -> Result<()> {
    let mut check = SupportCheck {
        functions: &Functions::new(ctx, model)?,
        called: ChargedMap::new(ctx)?,
        unread: List::with_capacity(ctx, 0)?,
        opsets: [&model.opsets; 2],
        later_opsets: BTreeSet::new(),
        operators: BTreeSet::new(),
        dtypes: BTreeSet::new(),
        lacks_opset: model.opsets.is_empty(),
    };
    check.versions();
    check.graph(&model.graph)?;
    while let Some(function) = check.unread.pop() {
        check.opsets[0] = &function.opsets;
        check.versions();
        function.nodes.iter().try_for_each(|node| check.node(node))?;
        function.defaults.iter().try_for_each(|(_, value)| check.attribute(value))?;
    }
    let mut faults = Vec::from_iter(check.later_opsets);
    for (what, names) in [("operators", check.operators), ("dtypes", check.dtypes)] {
        if !names.is_empty() {
            let more = if names.len() == MAX_LISTED { " and perhaps more" } else { "" };
            faults.push(format!("unsupported {what}: {}{more}", Vec::from_iter(names).join(", ")));
        }
    }
    ensure!(faults.is_empty(), Format, "it uses {}", faults.join("; and "));
    ensure!(!check.lacks_opset, Format, "it names no opset; is it cut off?");
    Ok(())
}

struct SupportCheck<'f, 'p> {
    functions: &'f Functions<'p>,
    /// The functions that are called, and those of them that have yet to be surveyed.
    called: ChargedMap<usize, ()>,
    unread: List<&'p FunctionProto>,
    /// Those of the function at hand, and the model's.
    opsets: [&'p Opsets; 2],
    later_opsets: BTreeSet<String>,
    operators: BTreeSet<String>,
    dtypes: BTreeSet<String>,
    lacks_opset: bool,
}

impl<'p> SupportCheck<'_, 'p> {
    fn versions(&mut self) {
        for (domain, title, latest) in [("", "", MAX_OPSET), (ML, "ai.onnx.ml ", MAX_ML_OPSET)] {
            if let Some(opset) = self.opsets[0].version(domain).filter(|&opset| opset > latest) {
                let fault = format!("{title}opset {opset}, where the latest supported is {latest}");
                note(&mut self.later_opsets, fault);
            }
        }
    }

    fn graph(&mut self, graph: &'p GraphProto) -> Result<()> {
        graph.initializers.iter().for_each(|tensor| self.tensor(tensor));
        for info in graph.inputs.iter().chain(graph.outputs.iter()) {
            match info.unsupported {
                Some(kind) => note(&mut self.dtypes, kind.into()),
                // Old files list their weights among their inputs.
                None if is_nibbles(info.code) && !graph.initializers.is_empty() => {}
                None if info.code != 0 => self.dtype(info.code),
                None => {}
            }
        }
        graph.nodes.iter().try_for_each(|node| self.node(node))
    }

    fn node(&mut self, node: &'p NodeProto) -> Result<()> {
        let (domain, name) = (domain_of(&node.domain), node.op_type.as_str());
        let opset = self.opsets.iter().find_map(|opsets| opsets.version(domain));
        let dot = if domain.is_empty() { "" } else { "." };
        match (operators::find(node), self.functions.find(node), opset) {
            (Some(known), _, Some(opset)) if opset < known.since => {
                note(
                    &mut self.operators,
                    format!("{domain}{dot}{name} before opset {}", known.since),
                );
            }
            (Some(_), ..) => self.lacks_opset |= domain.is_empty() && opset.is_none(),
            (None, Some(function), _) => {
                if self.called.insert(ptr::from_ref(function).addr(), ())?.is_none() {
                    self.unread.push(function)?;
                }
            }
            (None, None, _) => note(&mut self.operators, format!("{domain:.100}{dot}{name:.100}")),
        }
        node.attributes.iter().try_for_each(|(key, value)| match value {
            Attribute::Int(code) if name == "QuantizeLinear" && is_nibbles(*code) => Ok(()),
            &Attribute::Int(code @ 1..)
                if domain.is_empty() && DTYPE_ATTRIBUTES.contains(&key.as_str()) =>
            {
                self.dtype(code);
                Ok(())
            }
            _ => self.attribute(value),
        })
    }

    fn attribute(&mut self, attribute: &'p Attribute) -> Result<()> {
        match attribute {
            Attribute::Graph(graph) => self.graph(graph)?,
            Attribute::Tensor(tensor) => self.tensor(tensor),
            _ => {}
        }
        Ok(())
    }

    fn tensor(&mut self, tensor: &TensorProto) {
        if !is_nibbles(tensor.code) {
            self.dtype(tensor.code);
        }
    }

    fn dtype(&mut self, code: i64) {
        if dtype_of(code).is_none() && code != STRING {
            note(&mut self.dtypes, type_name(code).into_owned());
        }
    }
}

fn note(names: &mut BTreeSet<String>, name: String) {
    if names.len() < MAX_LISTED {
        names.insert(name);
    }
}

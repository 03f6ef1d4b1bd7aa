//! Finds all that a model uses and that cannot be run, so that one message can list it.

use std::collections::BTreeSet;

use tensorscope_base::{Result, bail, ensure};

use crate::operators;
use crate::proto::{
    Attribute, GraphProto, ModelProto, NodeProto, ValueKind, dtype_of, is_default_domain, type_name,
};

/// The latest opset whose definitions are implemented.
pub const MAX_OPSET: i64 = 27;
/// More than the standard has operators. It bounds the message, whose memory is not charged.
const MAX_LISTED: usize = 500;
/// The attributes that hold the code of a dtype.
const DTYPE_ATTRIBUTES: [&str; 3] = ["to", "output_dtype", "precision"];

/// Returns the opset of a model that can be run.
pub fn check_support(model: &ModelProto) -> Result<i64> {
    let mut survey = Survey { opset: model.opset, ..Survey::default() };
    survey.graph(&model.graph);
    let mut faults = Vec::new();
    if let Some(opset) = model.opset.filter(|&opset| opset > MAX_OPSET) {
        faults.push(format!("opset {opset}, where the latest supported is {MAX_OPSET}"));
    }
    for (what, names) in [("operators", survey.operators), ("dtypes", survey.dtypes)] {
        if !names.is_empty() {
            let more = if names.len() == MAX_LISTED { " and perhaps more" } else { "" };
            faults.push(format!("unsupported {what}: {}{more}", Vec::from_iter(names).join(", ")));
        }
    }
    ensure!(faults.is_empty(), Format, "it uses {}", faults.join("; and "));
    let Some(opset) = model.opset else { bail!(Format, "it names no opset; is it cut off?") };
    Ok(opset)
}

#[derive(Default)]
struct Survey {
    opset: Option<i64>,
    operators: BTreeSet<String>,
    dtypes: BTreeSet<String>,
}

impl Survey {
    fn graph(&mut self, graph: &GraphProto) {
        graph.initializers.iter().for_each(|tensor| self.dtype(tensor.code));
        for info in graph.inputs.iter().chain(graph.outputs.iter()) {
            match info.kind {
                ValueKind::Tensor(code) => self.dtype(code),
                ValueKind::Other(kind) => note(&mut self.dtypes, kind.into()),
                ValueKind::Unstated => {}
            }
        }
        graph.nodes.iter().for_each(|node| self.node(node));
    }

    fn node(&mut self, node: &NodeProto) {
        let (domain, name) = (node.domain.as_str(), node.op_type.as_str());
        let is_standard = is_default_domain(&node.domain);
        match (operators::find(name), self.opset) {
            _ if !is_standard => note(&mut self.operators, format!("{domain:.100}.{name:.100}")),
            (None, _) => note(&mut self.operators, format!("{name:.100}")),
            (Some(known), Some(opset)) if opset < known.since => {
                note(&mut self.operators, format!("{name} before opset {}", known.since));
            }
            _ => {}
        }
        for (key, value) in node.attributes.iter() {
            match (key.as_str(), value) {
                (_, Attribute::Graph(graph)) => self.graph(graph),
                (_, Attribute::Tensor(tensor)) => self.dtype(tensor.code),
                (key, &Attribute::Int(code @ 1..))
                    if is_standard && DTYPE_ATTRIBUTES.contains(&key) =>
                {
                    self.dtype(code);
                }
                ("value_string" | "value_strings", _) => note(&mut self.dtypes, "string".into()),
                _ => {}
            }
        }
    }

    fn dtype(&mut self, code: i64) {
        if dtype_of(code).is_none() {
            note(&mut self.dtypes, type_name(code).into_owned());
        }
    }
}

fn note(names: &mut BTreeSet<String>, name: String) {
    if names.len() < MAX_LISTED {
        names.insert(name);
    }
}

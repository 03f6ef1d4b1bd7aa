//! The messages of `onnx.proto`, as far as running a model needs them.

mod external;
mod parser;
mod tensor;
mod types;
mod wire;

use tensorscope_base::Result;
use tensorscope_core::List;

pub use self::external::Reopen;
pub use self::parser::{read_model, read_tensor};
pub use self::tensor::{
    INT4, STRING, TensorContents, TensorProto, UINT4, dtype_of, is_nibbles, type_name,
};
pub use self::types::ValueInfo;
pub use self::wire::{Payload, Reader};
use crate::{Text, Texts};

/// How deeply graphs may nest. Loading and running recurse this deep, on a stack of 256 KiB.
pub const MAX_DEPTH: usize = 16;
/// The most nodes, and the most tensors, in a model with all its subgraphs.
pub const MAX_ITEMS: usize = 1_000_000;

pub struct ModelProto {
    pub ir_version: i64,
    pub graph: GraphProto,
    pub opsets: Opsets,
    pub functions: List<FunctionProto>,
    /// Keys and values, in turn.
    pub metadata: Texts,
}

/// The version of each domain.
pub struct Opsets(List<(Text, i64)>);

pub struct FunctionProto {
    pub domain: Text,
    pub name: Text,
    pub overload: Text,
    pub inputs: List<Text>,
    pub outputs: List<Text>,
    /// The attributes that a call may leave out.
    pub defaults: List<(Text, Attribute)>,
    pub nodes: List<NodeProto>,
    pub opsets: Opsets,
    /// Its bytes in the file, but for the bulk of large tensors, which all its calls share.
    pub size: u64,
}

pub struct GraphProto {
    pub nodes: List<NodeProto>,
    pub initializers: List<TensorProto>,
    pub inputs: List<ValueInfo>,
    pub outputs: List<ValueInfo>,
}

pub struct NodeProto {
    pub name: Text,
    pub domain: Text,
    pub op_type: Text,
    /// Which of the functions of that name it calls.
    pub overload: Text,
    /// An empty name stands for one that is left out.
    pub inputs: List<Text>,
    pub outputs: List<Text>,
    pub attributes: List<(Text, Attribute)>,
}

pub enum Attribute {
    Float(f32),
    Int(i64),
    /// A string, which need not be text.
    Bytes(List<u8>),
    Texts(Texts),
    Tensor(TensorProto),
    Graph(GraphProto),
    /// Their little-endian bytes.
    Floats(List<u8>),
    Ints(List<i64>),
    /// In a function, the name of an attribute of the call.
    Reference(Text),
    /// A kind that no supported operator has.
    Other,
}

/// Is shown a tensor, and may keep it.
type Visitor<'v, 'p> = &'v mut dyn FnMut(&'p mut TensorProto) -> Result<()>;

impl ModelProto {
    fn visit_tensors<'p>(&'p mut self, visit: Visitor<'_, 'p>) -> Result<()> {
        for function in self.functions.iter_mut() {
            let of_nodes = function.nodes.iter_mut().flat_map(|node| node.attributes.iter_mut());
            visit_attributes(of_nodes.chain(function.defaults.iter_mut()), visit)?;
        }
        visit_graph(&mut self.graph, visit)
    }
}

fn visit_graph<'p>(graph: &'p mut GraphProto, visit: Visitor<'_, 'p>) -> Result<()> {
    graph.initializers.iter_mut().try_for_each(|tensor| tensor.visit(visit))?;
    visit_attributes(graph.nodes.iter_mut().flat_map(|node| node.attributes.iter_mut()), visit)
}

fn visit_attributes<'p>(
    mut attributes: impl Iterator<Item = &'p mut (Text, Attribute)>,
    visit: Visitor<'_, 'p>,
) -> Result<()> {
    attributes.try_for_each(|(_, attribute)| match attribute {
        Attribute::Tensor(tensor) => tensor.visit(visit),
        Attribute::Graph(graph) => visit_graph(graph, visit),
        _ => Ok(()),
    })
}

impl Opsets {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn version(&self, domain: &str) -> Option<i64> {
        self.0.iter().rfind(|(name, _)| domain_of(name) == domain).map(|&(_, version)| version)
    }
}

/// The domain that a file names, which is empty for the standard's.
pub fn domain_of(name: &Text) -> &str {
    if name.as_str() == "ai.onnx" { "" } else { name.as_str() }
}

//! The messages of `onnx.proto`, as far as running a model needs them.

mod external;
mod tensor;
mod wire;

use std::path::Path;

use tensorscope_base::{ErrorKind, Result, ensure};
use tensorscope_core::{Context, List, MAX_RANK};
use tensorscope_io::Stream;

pub use self::tensor::{TensorProto, dtype_of, type_name};
use self::wire::{Field, Reader};
use crate::{Axis, Text};

/// How deeply graphs may nest. Loading and running recurse this deep, on a stack of 256 KiB.
pub const MAX_DEPTH: usize = 16;
/// The most nodes, and the most tensors, in a model with all its subgraphs.
pub const MAX_ITEMS: usize = 1_000_000;
/// The most attributes of a node, which are searched in turn.
const MAX_ATTRIBUTES: usize = 256;

pub struct ModelProto {
    pub graph: GraphProto,
    /// The version of the default domain.
    pub opset: Option<i64>,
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
    /// An empty name stands for one that is left out.
    pub inputs: List<Text>,
    pub outputs: List<Text>,
    pub attributes: List<(Text, Attribute)>,
}

pub enum Attribute {
    Float(f32),
    Int(i64),
    Text(Text),
    Tensor(TensorProto),
    Graph(GraphProto),
    /// Their little-endian bytes.
    Floats(List<u8>),
    Ints(List<i64>),
    /// A kind that no supported operator has.
    Other,
}

pub struct ValueInfo {
    pub name: Text,
    pub kind: ValueKind,
    pub shape: Option<List<Axis>>,
}

#[derive(Clone, Copy)]
pub enum ValueKind {
    Unstated,
    /// A tensor, with the code of its element type.
    Tensor(i64),
    Other(&'static str),
}

/// Reads a model. External data is looked for beside `path`.
pub fn read_model(
    ctx: &Context,
    stream: &mut dyn Stream,
    path: Option<&Path>,
) -> Result<ModelProto> {
    let (mut reader, mut parser) = (Reader::new(ctx, stream)?, Parser::new(path));
    let (mut graph, mut opset, mut has_version) = (None, None, false);
    let outcome = reader.fields(&mut |reader, field| {
        match field.number {
            1 => has_version = field.int().is_ok(),
            7 => graph = Some(parser.graph(reader, field, 0)?),
            8 => opset = default_opset(reader, field)?.or(opset),
            _ => {}
        }
        Ok(())
    });
    let is_recognized = has_version || parser.nodes > 0;
    match (outcome, graph) {
        (Ok(()), Some(graph)) => Ok(ModelProto { graph, opset }),
        (Err(error), _) if is_recognized || !matches!(error.kind(), ErrorKind::Format(_)) => {
            Err(error)
        }
        _ if is_recognized => {
            Err(ErrorKind::Format("it has no graph; is it cut off?".into()).into())
        }
        _ => Err(reader.mistaken_for("an ONNX model")),
    }
}

/// Reads a file that holds a single tensor.
pub fn read_tensor(ctx: &Context, stream: &mut dyn Stream) -> Result<TensorProto> {
    let mut reader = Reader::new(ctx, stream)?;
    let mut parts = tensor::Parts::new(ctx)?;
    reader.fields(&mut |reader, field| parts.read(reader, field))?;
    parts.assemble(ctx, None)
}

/// Whether `domain` is that of the standard operators.
pub fn is_default_domain(domain: &Text) -> bool {
    matches!(domain.as_str(), "" | "ai.onnx")
}

fn default_opset(reader: &mut Reader, field: Field) -> Result<Option<i64>> {
    let (mut is_default, mut version) = (true, None);
    reader.message(field, &mut |reader, field| {
        match field.number {
            1 => is_default = is_default_domain(&reader.text(field)?),
            2 => version = Some(field.int()?),
            _ => {}
        }
        Ok(())
    })?;
    Ok(version.filter(|_| is_default))
}

struct Parser<'p> {
    path: Option<&'p Path>,
    nodes: usize,
    tensors: usize,
}

impl<'p> Parser<'p> {
    fn new(path: Option<&'p Path>) -> Self {
        Self { path, nodes: 0, tensors: 0 }
    }

    fn graph(&mut self, reader: &mut Reader, field: Field, depth: usize) -> Result<GraphProto> {
        ensure!(depth <= MAX_DEPTH, Format, "its graphs are nested more than {MAX_DEPTH} deep");
        let ctx = &reader.ctx;
        let mut graph = GraphProto {
            nodes: List::with_capacity(ctx, 0)?,
            initializers: List::with_capacity(ctx, 0)?,
            inputs: List::with_capacity(ctx, 0)?,
            outputs: List::with_capacity(ctx, 0)?,
        };
        reader.message(field, &mut |reader, field| match field.number {
            1 => graph.nodes.push(self.node(reader, field, depth)?),
            5 => graph.initializers.push(self.tensor(reader, field)?),
            11 => graph.inputs.push(value_info(reader, field)?),
            12 => graph.outputs.push(value_info(reader, field)?),
            15 => graph.initializers.push(self.sparse_tensor(reader, field)?),
            _ => Ok(()),
        })?;
        Ok(graph)
    }

    fn node(&mut self, reader: &mut Reader, field: Field, depth: usize) -> Result<NodeProto> {
        self.nodes += 1;
        ensure!(self.nodes <= MAX_ITEMS, Format, "it has more than {MAX_ITEMS} nodes");
        let ctx = &reader.ctx;
        let mut node = NodeProto {
            name: Text::new(ctx, "")?,
            domain: Text::new(ctx, "")?,
            op_type: Text::new(ctx, "")?,
            inputs: List::with_capacity(ctx, 0)?,
            outputs: List::with_capacity(ctx, 0)?,
            attributes: List::with_capacity(ctx, 0)?,
        };
        reader.message(field, &mut |reader, field| {
            match field.number {
                1 => node.inputs.push(reader.text(field)?)?,
                2 => node.outputs.push(reader.text(field)?)?,
                3 => node.name = reader.text(field)?,
                4 => node.op_type = reader.text(field)?,
                5 => node.attributes.push(self.attribute(reader, field, depth)?)?,
                7 => node.domain = reader.text(field)?,
                _ => {}
            }
            let fits = node.attributes.len() <= MAX_ATTRIBUTES;
            ensure!(fits, Format, "a node has more than {MAX_ATTRIBUTES} attributes");
            Ok(())
        })?;
        Ok(node)
    }

    fn attribute(
        &mut self,
        reader: &mut Reader,
        field: Field,
        depth: usize,
    ) -> Result<(Text, Attribute)> {
        let ctx = reader.ctx;
        let (mut name, mut value, mut kind) = (Text::new(&ctx, "")?, None, 0);
        let (mut floats, mut ints) = (List::with_capacity(&ctx, 0)?, List::with_capacity(&ctx, 0)?);
        reader.message(field, &mut |reader, field| {
            match field.number {
                1 => name = reader.text(field)?,
                2 => value = Some(Attribute::Float(field.float()?)),
                3 => value = Some(Attribute::Int(field.int()?)),
                4 => value = Some(Attribute::Text(reader.text(field)?)),
                5 => value = Some(Attribute::Tensor(self.tensor(reader, field)?)),
                6 => value = Some(Attribute::Graph(self.graph(reader, field, depth + 1)?)),
                7 => reader.append(field, &mut floats)?,
                8 => reader.ints(field, &mut |int| ints.push(int))?,
                20 => kind = field.int()?,
                22 => value = Some(Attribute::Tensor(self.sparse_tensor(reader, field)?)),
                _ => {}
            }
            Ok(())
        })?;
        ensure!(floats.len() % 4 == 0, Format, "attribute {name} holds part of a float");
        // A writer may leave out a value that is zero or empty, and the oldest leave out the kind.
        let value = match (kind, value) {
            (6, _) => Attribute::Floats(floats),
            (7, _) => Attribute::Ints(ints),
            (_, Some(value)) => value,
            (1, None) => Attribute::Float(0.0),
            (2, None) => Attribute::Int(0),
            (3, None) => Attribute::Text(Text::new(&ctx, "")?),
            (0, None) if !floats.is_empty() => Attribute::Floats(floats),
            (0, None) => Attribute::Ints(ints),
            _ => Attribute::Other,
        };
        Ok((name, value))
    }

    fn tensor(&mut self, reader: &mut Reader, field: Field) -> Result<TensorProto> {
        self.tensors += 1;
        ensure!(self.tensors <= MAX_ITEMS, Format, "it has more than {MAX_ITEMS} tensors");
        let mut parts = tensor::Parts::new(&reader.ctx)?;
        reader.message(field, &mut |reader, field| parts.read(reader, field))?;
        parts.assemble(&reader.ctx, self.path)
    }

    fn sparse_tensor(&mut self, reader: &mut Reader, field: Field) -> Result<TensorProto> {
        let (mut values, mut indices, mut shape) = (None, None, Default::default());
        reader.message(field, &mut |reader, field| {
            match field.number {
                1 => values = Some(self.tensor(reader, field)?),
                2 => indices = Some(self.tensor(reader, field)?),
                3 => tensor::read_lengths(reader, field, &mut shape)?,
                _ => {}
            }
            Ok(())
        })?;
        tensor::densify(&reader.ctx, values, indices, &shape)
    }
}

fn value_info(reader: &mut Reader, field: Field) -> Result<ValueInfo> {
    let name = Text::new(&reader.ctx, "")?;
    let mut info = ValueInfo { name, kind: ValueKind::Unstated, shape: None };
    reader.message(field, &mut |reader, field| match field.number {
        1 => reader.text(field).map(|name| info.name = name),
        2 => reader.message(field, &mut |reader, field| {
            match field.number {
                1 => tensor_type(reader, field, &mut info)?,
                4 => info.kind = ValueKind::Other("sequence"),
                5 => info.kind = ValueKind::Other("map"),
                7 => info.kind = ValueKind::Other("opaque"),
                8 => info.kind = ValueKind::Other("sparse tensor"),
                9 => info.kind = ValueKind::Other("optional"),
                _ => {}
            }
            Ok(())
        }),
        _ => Ok(()),
    })?;
    Ok(info)
}

fn tensor_type(reader: &mut Reader, field: Field, info: &mut ValueInfo) -> Result<()> {
    reader.message(field, &mut |reader, field| match field.number {
        1 => field.int().map(|code| {
            info.kind = if code == 0 { ValueKind::Unstated } else { ValueKind::Tensor(code) };
        }),
        2 => {
            let shape = info.shape.insert(List::with_capacity(&reader.ctx, 0)?);
            reader.message(field, &mut |reader, field| match field.number {
                1 => {
                    ensure!(shape.len() < MAX_RANK, Format, "a rank is over {MAX_RANK}");
                    shape.push(axis(reader, field)?)
                }
                _ => Ok(()),
            })
        }
        _ => Ok(()),
    })
}

fn axis(reader: &mut Reader, field: Field) -> Result<Axis> {
    let mut axis = Axis::Any;
    reader.message(field, &mut |reader, field| {
        match field.number {
            // Some exporters write -1 for a length that may vary.
            1 => axis = usize::try_from(field.int()?).map_or(Axis::Any, Axis::Fixed),
            2 => {
                let name = reader.text(field)?;
                axis = if name.as_str().is_empty() { Axis::Any } else { Axis::Named(name) };
            }
            _ => {}
        }
        Ok(())
    })?;
    Ok(axis)
}

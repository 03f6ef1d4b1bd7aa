//! The messages of `onnx.proto`, as far as running a model needs them.

mod external;
mod tensor;
mod wire;

use std::path::Path;

use tensorscope_base::{ErrorKind, Result, ensure};
use tensorscope_core::{Context, List, MAX_RANK};
use tensorscope_io::{Resumable, Stream};

use self::tensor::Parts;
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
pub async fn read_model(
    ctx: &Context<'_>,
    stream: &mut dyn Stream,
    path: Option<&Path>,
) -> Result<ModelProto> {
    let (mut reader, mut parser) = (Reader::new(ctx, stream).await?, Parser::new(path));
    let (mut graph, mut opset, mut has_version) = (None, None, false);
    let read = async {
        let mut fields = reader.file();
        while let Some(field) = reader.next(&mut fields).await? {
            match field.number {
                1 => has_version = field.int().is_ok(),
                7 => graph = Some(parser.graph(&mut reader, field, 0)?.await?),
                8 => opset = default_opset(&mut reader, field).await?.or(opset),
                _ => {}
            }
        }
        Ok(())
    };
    let outcome: Result<()> = read.await;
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
pub async fn read_tensor(ctx: &Context<'_>, stream: &mut dyn Stream) -> Result<TensorProto> {
    let mut reader = Reader::new(ctx, stream).await?;
    let fields = reader.file();
    Parts::read(&mut reader, fields).await?.assemble(ctx, None)
}

/// Whether `domain` is that of the standard operators.
pub fn is_default_domain(domain: &Text) -> bool {
    matches!(domain.as_str(), "" | "ai.onnx")
}

async fn default_opset(reader: &mut Reader<'_>, field: Field) -> Result<Option<i64>> {
    let (mut is_default, mut version) = (true, None);
    let mut fields = reader.message(field)?;
    while let Some(field) = reader.next(&mut fields).await? {
        match field.number {
            1 => is_default = is_default_domain(&reader.text(field).await?),
            2 => version = Some(field.int()?),
            _ => {}
        }
    }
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

    /// Graphs nest, so the reader of each is on the heap.
    fn graph<'r>(
        &'r mut self,
        reader: &'r mut Reader,
        field: Field,
        depth: usize,
    ) -> Result<Resumable<'r, GraphProto>> {
        ensure!(depth <= MAX_DEPTH, Format, "its graphs are nested more than {MAX_DEPTH} deep");
        let ctx = reader.ctx;
        Resumable::new(&ctx, move || async move {
            let mut graph = GraphProto {
                nodes: List::with_capacity(&ctx, 0)?,
                initializers: List::with_capacity(&ctx, 0)?,
                inputs: List::with_capacity(&ctx, 0)?,
                outputs: List::with_capacity(&ctx, 0)?,
            };
            let mut fields = reader.message(field)?;
            while let Some(field) = reader.next(&mut fields).await? {
                match field.number {
                    1 => graph.nodes.push(self.node(reader, field, depth).await?)?,
                    5 => graph.initializers.push(self.tensor(reader, field)?.await?)?,
                    11 => graph.inputs.push(value_info(reader, field).await?)?,
                    12 => graph.outputs.push(value_info(reader, field).await?)?,
                    15 => graph.initializers.push(self.sparse_tensor(reader, field)?.await?)?,
                    _ => {}
                }
            }
            Ok(graph)
        })
    }

    async fn node(
        &mut self,
        reader: &mut Reader<'_>,
        field: Field,
        depth: usize,
    ) -> Result<NodeProto> {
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
        let mut fields = reader.message(field)?;
        while let Some(field) = reader.next(&mut fields).await? {
            match field.number {
                1 => node.inputs.push(reader.text(field).await?)?,
                2 => node.outputs.push(reader.text(field).await?)?,
                3 => node.name = reader.text(field).await?,
                4 => node.op_type = reader.text(field).await?,
                5 => node.attributes.push(self.attribute(reader, field, depth).await?)?,
                7 => node.domain = reader.text(field).await?,
                _ => {}
            }
            let fits = node.attributes.len() <= MAX_ATTRIBUTES;
            ensure!(fits, Format, "a node has more than {MAX_ATTRIBUTES} attributes");
        }
        Ok(node)
    }

    async fn attribute(
        &mut self,
        reader: &mut Reader<'_>,
        field: Field,
        depth: usize,
    ) -> Result<(Text, Attribute)> {
        let ctx = reader.ctx;
        let (mut name, mut value, mut kind) = (Text::new(&ctx, "")?, None, 0);
        let (mut floats, mut ints) = (List::with_capacity(&ctx, 0)?, List::with_capacity(&ctx, 0)?);
        let mut fields = reader.message(field)?;
        while let Some(field) = reader.next(&mut fields).await? {
            match field.number {
                1 => name = reader.text(field).await?,
                2 => value = Some(Attribute::Float(field.float()?)),
                3 => value = Some(Attribute::Int(field.int()?)),
                4 => value = Some(Attribute::Text(reader.text(field).await?)),
                5 => value = Some(Attribute::Tensor(self.tensor(reader, field)?.await?)),
                6 => value = Some(Attribute::Graph(self.graph(reader, field, depth + 1)?.await?)),
                7 => reader.append(field, &mut floats).await?,
                8 => reader.ints(field, |int| ints.push(int)).await?,
                20 => kind = field.int()?,
                22 => value = Some(Attribute::Tensor(self.sparse_tensor(reader, field)?.await?)),
                _ => {}
            }
        }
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

    /// Its reader is large, and on the heap it adds nothing to each level of nested graphs.
    fn tensor<'r>(
        &'r mut self,
        reader: &'r mut Reader,
        field: Field,
    ) -> Result<Resumable<'r, TensorProto>> {
        self.tensors += 1;
        ensure!(self.tensors <= MAX_ITEMS, Format, "it has more than {MAX_ITEMS} tensors");
        let (ctx, fields) = (reader.ctx, reader.message(field)?);
        Resumable::new(&ctx, move || async move {
            Parts::read(reader, fields).await?.assemble(&ctx, self.path)
        })
    }

    fn sparse_tensor<'r>(
        &'r mut self,
        reader: &'r mut Reader,
        field: Field,
    ) -> Result<Resumable<'r, TensorProto>> {
        let (ctx, mut fields) = (reader.ctx, reader.message(field)?);
        Resumable::new(&ctx, move || async move {
            let (mut values, mut indices, mut shape) = (None, None, Default::default());
            while let Some(field) = reader.next(&mut fields).await? {
                match field.number {
                    1 => values = Some(self.tensor(reader, field)?.await?),
                    2 => indices = Some(self.tensor(reader, field)?.await?),
                    3 => tensor::read_lengths(reader, field, &mut shape).await?,
                    _ => {}
                }
            }
            tensor::densify(&ctx, values, indices, &shape)
        })
    }
}

async fn value_info(reader: &mut Reader<'_>, field: Field) -> Result<ValueInfo> {
    let name = Text::new(&reader.ctx, "")?;
    let mut info = ValueInfo { name, kind: ValueKind::Unstated, shape: None };
    let mut fields = reader.message(field)?;
    while let Some(field) = reader.next(&mut fields).await? {
        match field.number {
            1 => info.name = reader.text(field).await?,
            2 => value_type(reader, field, &mut info).await?,
            _ => {}
        }
    }
    Ok(info)
}

async fn value_type(reader: &mut Reader<'_>, field: Field, info: &mut ValueInfo) -> Result<()> {
    let mut fields = reader.message(field)?;
    while let Some(field) = reader.next(&mut fields).await? {
        match field.number {
            1 => tensor_type(reader, field, info).await?,
            4 => info.kind = ValueKind::Other("sequence"),
            5 => info.kind = ValueKind::Other("map"),
            7 => info.kind = ValueKind::Other("opaque"),
            8 => info.kind = ValueKind::Other("sparse tensor"),
            9 => info.kind = ValueKind::Other("optional"),
            _ => {}
        }
    }
    Ok(())
}

async fn tensor_type(reader: &mut Reader<'_>, field: Field, info: &mut ValueInfo) -> Result<()> {
    let mut fields = reader.message(field)?;
    while let Some(field) = reader.next(&mut fields).await? {
        match field.number {
            1 => {
                let code = field.int()?;
                info.kind = if code == 0 { ValueKind::Unstated } else { ValueKind::Tensor(code) };
            }
            2 => info.shape = Some(axes(reader, field).await?),
            _ => {}
        }
    }
    Ok(())
}

async fn axes(reader: &mut Reader<'_>, field: Field) -> Result<List<Axis>> {
    let mut axes = List::with_capacity(&reader.ctx, 0)?;
    let mut fields = reader.message(field)?;
    while let Some(field) = reader.next(&mut fields).await? {
        if field.number == 1 {
            ensure!(axes.len() < MAX_RANK, Format, "a rank is over {MAX_RANK}");
            axes.push(axis(reader, field).await?)?;
        }
    }
    Ok(axes)
}

async fn axis(reader: &mut Reader<'_>, field: Field) -> Result<Axis> {
    let mut axis = Axis::Any;
    let mut fields = reader.message(field)?;
    while let Some(field) = reader.next(&mut fields).await? {
        match field.number {
            // Some exporters write -1 for a length that may vary.
            1 => axis = usize::try_from(field.int()?).map_or(Axis::Any, Axis::Fixed),
            2 => {
                let name = reader.text(field).await?;
                axis = if name.as_str().is_empty() { Axis::Any } else { Axis::Named(name) };
            }
            _ => {}
        }
    }
    Ok(axis)
}

//! Reads a model's messages, within the limits on their number and depth.

use tensorscope_base::{ErrorKind, Result, ensure};
use tensorscope_core::{Context, List};
use tensorscope_io::{Resumable, Stream};

use super::tensor::{self, TensorFields};
use super::types::value_info;
use super::wire::{Field, MAX_TEXT, Reader};
use super::{
    Attribute, FunctionProto, GraphProto, MAX_DEPTH, MAX_ITEMS, ModelProto, NodeProto, Opsets,
    TensorProto,
};
use crate::{Text, Texts};

/// The most attributes of a node, which are searched in turn.
const MAX_ATTRIBUTES: usize = 256;
/// The most domains that a model or a function imports, which are searched in turn.
const MAX_OPSETS: usize = 1024;

/// Reads a model, but for its external data.
pub async fn read_model(ctx: &Context<'_>, stream: &mut dyn Stream) -> Result<ModelProto> {
    let (mut reader, mut parser) = (Reader::new(ctx, stream).await?, ModelParser::default());
    let (mut graph, mut ir_version) = (None, None);
    let (mut opsets, mut metadata) = (Opsets(List::with_capacity(ctx, 0)?), Texts::new(ctx)?);
    let mut functions = List::with_capacity(ctx, 0)?;
    let read = async {
        let mut fields = reader.file();
        while let Some(field) = reader.next(&mut fields).await? {
            match field.number {
                1 => ir_version = field.int().ok(),
                7 => graph = Some(parser.graph(&mut reader, field, 0)?.await?),
                8 => opsets.read_entry(&mut reader, field).await?,
                14 => read_property(&mut reader, field, &mut metadata).await?,
                25 => functions.push(parser.function(&mut reader, field)?.await?)?,
                _ => {}
            }
        }
        Ok(())
    };
    let outcome: Result<()> = read.await;
    let is_recognized = ir_version.is_some() || parser.nodes > 0;
    match (outcome, graph) {
        (Ok(()), Some(graph)) => Ok(ModelProto {
            ir_version: ir_version.unwrap_or(0),
            graph,
            opsets,
            functions,
            metadata,
        }),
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
    TensorFields::read(&mut reader, fields).await?.assemble(ctx)
}

/// Appends a key and its value, which may be long, such as a list of class names.
async fn read_property(reader: &mut Reader<'_>, field: Field, to: &mut Texts) -> Result<()> {
    let mut pair = [List::with_capacity(&reader.ctx, 0)?, List::with_capacity(&reader.ctx, 0)?];
    let mut fields = reader.message(field)?;
    while let Some(field) = reader.next(&mut fields).await? {
        if let 1 | 2 = field.number {
            reader.append(field, &mut pair[field.number as usize - 1]).await?;
        }
    }
    pair.iter().try_for_each(|text| to.push(text))
}

impl Opsets {
    async fn read_entry(&mut self, reader: &mut Reader<'_>, field: Field) -> Result<()> {
        ensure!(self.0.len() < MAX_OPSETS, Format, "it imports more than {MAX_OPSETS} domains");
        let (mut domain, mut version) = (Text::new(&reader.ctx, "")?, None);
        let mut fields = reader.message(field)?;
        while let Some(field) = reader.next(&mut fields).await? {
            match field.number {
                1 => domain = reader.text(field).await?,
                2 => version = Some(field.int()?),
                _ => {}
            }
        }
        version.map_or(Ok(()), |version| self.0.push((domain, version)))
    }
}

#[derive(Default)]
struct ModelParser {
    nodes: usize,
    tensors: usize,
    /// The bytes by which its tensors are longer than any name.
    bulk: u64,
}

impl ModelParser {
    fn function<'r>(
        &'r mut self,
        reader: &'r mut Reader,
        field: Field,
    ) -> Result<Resumable<'r, FunctionProto>> {
        let ctx = reader.ctx;
        Resumable::new(&ctx, move || async move {
            let mut function = FunctionProto {
                domain: Text::new(&ctx, "")?,
                name: Text::new(&ctx, "")?,
                overload: Text::new(&ctx, "")?,
                inputs: List::with_capacity(&ctx, 0)?,
                outputs: List::with_capacity(&ctx, 0)?,
                defaults: List::with_capacity(&ctx, 0)?,
                nodes: List::with_capacity(&ctx, 0)?,
                opsets: Opsets(List::with_capacity(&ctx, 0)?),
                size: field.len()?,
            };
            let (mut fields, earlier_bulk) = (reader.message(field)?, self.bulk);
            while let Some(field) = reader.next(&mut fields).await? {
                match field.number {
                    1 => function.name = reader.text(field).await?,
                    4 => function.inputs.push(reader.text(field).await?)?,
                    5 => function.outputs.push(reader.text(field).await?)?,
                    7 => function.nodes.push(self.node(reader, field, 0).await?)?,
                    9 => function.opsets.read_entry(reader, field).await?,
                    10 => function.domain = reader.text(field).await?,
                    11 => function.defaults.push(self.attribute(reader, field, 0).await?)?,
                    13 => function.overload = reader.text(field).await?,
                    _ => {}
                }
                let fits = function.defaults.len() <= MAX_ATTRIBUTES;
                ensure!(fits, Format, "a function has more than {MAX_ATTRIBUTES} attributes");
            }
            function.size = function.size.saturating_sub(self.bulk - earlier_bulk);
            Ok(function)
        })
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
            overload: Text::new(ctx, "")?,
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
                8 => node.overload = reader.text(field).await?,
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
        let (mut texts, mut reference) = (Texts::new(&ctx)?, Text::new(&ctx, "")?);
        let mut fields = reader.message(field)?;
        while let Some(field) = reader.next(&mut fields).await? {
            match field.number {
                1 => name = reader.text(field).await?,
                2 => value = Some(Attribute::Float(field.float()?)),
                3 => value = Some(Attribute::Int(field.int()?)),
                4 => {
                    let mut bytes = List::with_capacity(&ctx, 0)?;
                    reader.append(field, &mut bytes).await?;
                    value = Some(Attribute::Bytes(bytes));
                }
                5 => value = Some(Attribute::Tensor(self.tensor(reader, field)?.await?)),
                6 => value = Some(Attribute::Graph(self.graph(reader, field, depth + 1)?.await?)),
                7 => reader.append(field, &mut floats).await?,
                8 => reader.ints(field, |int| ints.push(int)).await?,
                9 => reader.append_text(field, &mut texts).await?,
                20 => kind = field.int()?,
                21 => reference = reader.text(field).await?,
                22 => value = Some(Attribute::Tensor(self.sparse_tensor(reader, field)?.await?)),
                _ => {}
            }
        }
        ensure!(floats.len() % 4 == 0, Format, "attribute {name} holds part of a float");
        // A writer may leave out a value that is zero or empty, and the oldest leave out the kind.
        let value = match (kind, value) {
            _ if !reference.as_str().is_empty() => Attribute::Reference(reference),
            (6, _) => Attribute::Floats(floats),
            (7, _) => Attribute::Ints(ints),
            (8, _) => Attribute::Texts(texts),
            (_, Some(value)) => value,
            (1, None) => Attribute::Float(0.0),
            (2, None) => Attribute::Int(0),
            (3, None) => Attribute::Bytes(List::with_capacity(&ctx, 0)?),
            (0, None) if texts.iter().len() > 0 => Attribute::Texts(texts),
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
        self.bulk = self.bulk.saturating_add(field.len()?.saturating_sub(MAX_TEXT));
        let (ctx, fields) = (reader.ctx, reader.message(field)?);
        Resumable::new(&ctx, move || async move {
            TensorFields::read(reader, fields).await?.assemble(&ctx)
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
            TensorProto::sparse(&ctx, values, indices, shape)
        })
    }
}

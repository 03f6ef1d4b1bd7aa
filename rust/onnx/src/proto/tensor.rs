//! `TensorProto`, in each of the ways that it can hold its elements.

use std::borrow::Cow;
use std::cell::Cell;
use std::path::Path;

use tensorscope_base::{DType, Error, ErrorKind, Result, bail, ensure, error};
use tensorscope_core::{Context, Description, Dims, List, MAX_RANK, Tensor, shape};
use tensorscope_ops::indexing::{self, Combine, Index};
use tensorscope_ops::{joining, views};

use super::external::Location;
use super::wire::{Field, Fields, Payload, Reader};
use crate::Text;

pub struct TensorProto {
    pub name: Text,
    /// The code of its element type.
    pub code: i64,
    /// Its elements, if that type is supported, until they are taken.
    tensor: Cell<Option<Tensor>>,
}

impl TensorProto {
    /// Hands over the elements, so that they are freed as soon as their new owner is done.
    pub fn take(&self) -> Result<Tensor> {
        let unsupported = || error!(Format, "dtype {} is not supported", type_name(self.code));
        self.tensor.take().ok_or_else(unsupported)
    }
}

/// The dtype that a code of `TensorProto.DataType` stands for, if it is one of ours.
pub fn dtype_of(code: i64) -> Option<DType> {
    Some(match code {
        1 => DType::Float32,
        2 => DType::UInt8,
        3 => DType::Int8,
        4 => DType::UInt16,
        5 => DType::Int16,
        6 => DType::Int32,
        7 => DType::Int64,
        9 => DType::Bool,
        10 => DType::Float16,
        11 => DType::Float64,
        12 => DType::UInt32,
        13 => DType::UInt64,
        16 => DType::BFloat16,
        _ => return None,
    })
}

/// The name of an element type that is not one of ours.
pub fn type_name(code: i64) -> Cow<'static, str> {
    Cow::Borrowed(match code {
        0 => "undefined",
        8 => "string",
        14 => "complex64",
        15 => "complex128",
        17 => "float8e4m3fn",
        18 => "float8e4m3fnuz",
        19 => "float8e5m2",
        20 => "float8e5m2fnuz",
        21 => "uint4",
        22 => "int4",
        23 => "float4e2m1",
        24 => "float8e8m0",
        25 => "uint2",
        26 => "int2",
        _ => return format!("type number {code}").into(),
    })
}

/// The fields of a tensor, which may come in any order.
pub struct Parts {
    name: Text,
    code: i64,
    shape: Dims,
    /// The first run of little-endian elements. It is nearly always all of them, and is then kept.
    bytes: Option<Tensor>,
    more_bytes: List<u8>,
    ints: List<i64>,
    location: Location,
    is_external: bool,
}

impl Parts {
    fn new(ctx: &Context) -> Result<Self> {
        Ok(Self {
            name: Text::new(ctx, "")?,
            code: 0,
            shape: Dims::new(),
            bytes: None,
            more_bytes: List::with_capacity(ctx, 0)?,
            ints: List::with_capacity(ctx, 0)?,
            location: Location::default(),
            is_external: false,
        })
    }

    /// Reads a tensor's message.
    pub async fn read(reader: &mut Reader<'_>, mut fields: Fields) -> Result<Self> {
        let mut parts = Self::new(&reader.ctx)?;
        while let Some(field) = reader.next(&mut fields).await? {
            parts.add(reader, field).await?;
        }
        Ok(parts)
    }

    async fn add(&mut self, reader: &mut Reader<'_>, field: Field) -> Result<()> {
        let is_first = self.bytes.is_none() && self.more_bytes.is_empty();
        match (field.number, field.payload) {
            (1, _) => read_lengths(reader, field, &mut self.shape).await?,
            (2, _) => self.code = field.int()?,
            (4 | 9 | 10, Payload::Bytes(_)) if is_first => {
                self.bytes = Some(reader.bytes(field).await?)
            }
            (4 | 9 | 10, _) => reader.append(field, &mut self.more_bytes).await?,
            (5 | 7 | 11, _) => reader.ints(field, |int| self.ints.push(int)).await?,
            (8, _) => self.name = reader.text(field).await?,
            (13, _) => self.location.read_entry(reader, field).await?,
            (14, _) => self.is_external = field.int()? == 1,
            _ => {}
        }
        Ok(())
    }

    /// External data is looked for beside `model`.
    pub fn assemble(mut self, ctx: &Context, model: Option<&Path>) -> Result<TensorProto> {
        let tensor = dtype_of(self.code).map(|dtype| self.elements(ctx, dtype, model)).transpose();
        let tensor = tensor.map_err(|error| blame(&self.name, error))?;
        Ok(TensorProto { name: self.name, code: self.code, tensor: tensor.into() })
    }

    fn elements(&mut self, ctx: &Context, dtype: DType, model: Option<&Path>) -> Result<Tensor> {
        let (shape, width) = (&self.shape, dtype.size());
        let (needed, description) = (shape::byte_size(dtype, shape)?, Description(dtype, shape));
        if self.is_external {
            return self.location.load(ctx, model, dtype, shape);
        }
        let first = self.bytes.as_ref().and_then(Tensor::as_bytes).unwrap_or_default();
        let found = first.len() + self.more_bytes.len() + self.ints.len() * width;
        ensure!(found == needed, "{description} needs {needed} bytes, but has {found}");
        if first.len() == needed
            && let Some(bytes) = self.bytes.clone()
        {
            return bytes.retyped(dtype, shape);
        }
        let mut tensor = ctx.uninit(dtype, shape)?;
        let (start, rest) = tensor.fresh_bytes().split_at_mut(first.len());
        let (middle, end) = rest.split_at_mut(self.more_bytes.len());
        start.copy_from_slice(first);
        middle.copy_from_slice(&self.more_bytes);
        // Narrow integers, and the bits of half floats, each take a whole varint.
        for (element, int) in end.chunks_exact_mut(width).zip(self.ints.iter()) {
            element.copy_from_slice(&int.to_le_bytes()[..width]);
        }
        Ok(tensor)
    }
}

pub async fn read_lengths(reader: &mut Reader<'_>, field: Field, shape: &mut Dims) -> Result<()> {
    let push = |len: i64| {
        ensure!(shape.len() < MAX_RANK, Format, "a tensor's rank is over {MAX_RANK}");
        ensure!(len >= 0, Format, "a tensor has an axis of length {len}");
        shape.push(len as usize);
        Ok(())
    };
    reader.ints(field, push).await
}

/// The tensor that a `SparseTensorProto` stands for.
pub fn densify(
    ctx: &Context,
    values: Option<TensorProto>,
    indices: Option<TensorProto>,
    shape: &[usize],
) -> Result<TensorProto> {
    let (Some(proto), Some(indices)) = (values, indices) else {
        bail!(Format, "a sparse tensor lacks its values or its indices");
    };
    let Some(values) = proto.tensor.take() else { return Ok(proto) };
    let scatter = || {
        let (dense, indices) = (ctx.zeros(values.dtype(), shape)?, indices.take()?);
        ensure!(indices.dtype() == DType::Int64, "its indices, {indices}, are not int64");
        let (target, columns) = match *indices.shape() {
            [_, rank] if rank == shape.len() => {
                (dense.clone(), joining::unstack(ctx, &indices, 1)?)
            }
            [_] => (views::flatten(ctx, &dense)?, List::collect(ctx, [Ok(indices)].into_iter())?),
            _ => bail!("its indices, {indices}, do not fit the shape {shape:?}"),
        };
        let terms: Vec<_> = columns.iter().map(Index::Tensor).collect();
        indexing::scatter(ctx, &target, &terms, &values, Combine::Replace)?;
        Ok(dense)
    };
    proto.tensor.set(Some(scatter().map_err(|error| blame(&proto.name, error))?));
    Ok(proto)
}

/// What is wrong with a tensor is wrong with the file.
fn blame(name: &Text, error: Error) -> Error {
    match error.kind() {
        ErrorKind::Argument(cause) | ErrorKind::Index(cause) | ErrorKind::Format(cause) => {
            error!(Format, "tensor {name}: {cause}")
        }
        _ => error,
    }
}

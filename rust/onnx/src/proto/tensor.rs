//! `TensorProto`, in each of the ways that it can hold its elements.

use std::borrow::Cow;
use std::cell::Cell;
use std::mem;

use tensorscope_base::{DType, Error, ErrorKind, Result, bail, ensure, error};
use tensorscope_core::{Context, Description, Dims, List, MAX_RANK, Tensor, shape};
use tensorscope_ops::indexing::{self, IndexTerm, ScatterMode};
use tensorscope_ops::{joining, views};

use super::Visitor;
use super::external::{External, Location};
use super::wire::{Field, FieldCursor, Payload, Reader};
use crate::{Text, Texts};

/// The code of strings in `TensorProto.DataType`.
pub const STRING: i64 = 8;
pub const UINT4: i64 = 21;
pub const INT4: i64 = 22;

pub struct TensorProto {
    pub name: Text,
    /// The code of its element type.
    pub code: i64,
    pub shape: Dims,
    pub(super) elements: PendingElements,
}

pub(super) enum PendingElements {
    /// Until they are taken, and if their type is supported.
    Held(Cell<Option<Tensor>>),
    External(External),
    /// The values that are not zero, and their indices.
    Sparse(List<TensorProto>),
    Strings(Texts),
}

/// A tensor's elements.
pub enum TensorContents<'p> {
    Numbers(Tensor),
    /// 4-bit integers, two in each byte of a vector.
    Nibbles {
        bytes: Tensor,
        is_signed: bool,
    },
    Strings(&'p Texts),
}

impl PendingElements {
    pub fn external(&self) -> Option<&External> {
        if let Self::External(external) = self { Some(external) } else { None }
    }
}

impl TensorProto {
    /// A `SparseTensorProto`.
    pub fn sparse(
        ctx: &Context,
        values: Option<Self>,
        indices: Option<Self>,
        shape: Dims,
    ) -> Result<Self> {
        let (Some(values), Some(indices)) = (values, indices) else {
            bail!(Format, "a sparse tensor lacks its values or its indices");
        };
        let (name, code) = (Text::new(ctx, values.name.as_str())?, values.code);
        let elements =
            PendingElements::Sparse(List::collect(ctx, [values, indices].map(Ok).into_iter())?);
        Ok(Self { name, code, shape, elements })
    }

    /// Hands over the elements, so that they are freed as soon as their new owner is done, unless
    /// they `are_needed_again`.
    pub fn contents(&self, ctx: &Context, are_needed_again: bool) -> Result<TensorContents<'_>> {
        let tensor = match &self.elements {
            PendingElements::Strings(texts) => return Ok(TensorContents::Strings(texts)),
            PendingElements::External(_) => None,
            PendingElements::Held(held) => {
                held.take().inspect(|it| held.set(are_needed_again.then(|| it.clone())))
            }
            PendingElements::Sparse(parts) => {
                let [values, indices] = [0, 1].map(|it| parts[it].numbers(ctx, are_needed_again));
                let dense = densify(ctx, &values?, indices?, &self.shape);
                Some(dense.map_err(|error| blame(&self.name, error))?)
            }
        };
        match (tensor.ok_or_else(|| self.unsupported())?, self.code) {
            (bytes, UINT4 | INT4) => {
                Ok(TensorContents::Nibbles { bytes, is_signed: self.code == INT4 })
            }
            (numbers, _) => Ok(TensorContents::Numbers(numbers)),
        }
    }

    /// [`Self::contents`], which must have a dtype.
    pub fn numbers(&self, ctx: &Context, are_needed_again: bool) -> Result<Tensor> {
        match self.contents(ctx, are_needed_again)? {
            TensorContents::Numbers(tensor) => Ok(tensor),
            _ => Err(self.unsupported()),
        }
    }

    /// Takes what reading its external data has given.
    pub(super) fn resolve(&mut self, read: Result<Tensor>) -> Result<()> {
        self.elements =
            PendingElements::Held(Some(read.map_err(|it| blame(&self.name, it))?).into());
        Ok(())
    }

    /// Shows `visit` this, or the parts of a sparse one.
    pub(super) fn visit<'p>(&'p mut self, visit: Visitor<'_, 'p>) -> Result<()> {
        match self {
            Self { elements: PendingElements::Sparse(parts), .. } => {
                parts.iter_mut().try_for_each(visit)
            }
            _ => visit(self),
        }
    }

    fn unsupported(&self) -> Error {
        error!(Format, "dtype {} is not supported", type_name(self.code))
    }
}

/// Whether a code of `TensorProto.DataType` is that of 4-bit integers.
pub fn is_nibbles(code: i64) -> bool {
    code == UINT4 || code == INT4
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
pub struct TensorFields {
    name: Text,
    code: i64,
    shape: Dims,
    /// The first run of little-endian elements. It is nearly always all of them, and is then kept.
    bytes: Option<Tensor>,
    more_bytes: List<u8>,
    ints: List<i64>,
    texts: Texts,
    location: Location,
    is_external: bool,
}

impl TensorFields {
    fn new(ctx: &Context) -> Result<Self> {
        Ok(Self {
            name: Text::new(ctx, "")?,
            code: 0,
            shape: Dims::new(),
            bytes: None,
            more_bytes: List::with_capacity(ctx, 0)?,
            ints: List::with_capacity(ctx, 0)?,
            texts: Texts::new(ctx)?,
            location: Location::default(),
            is_external: false,
        })
    }

    /// Reads a tensor's message.
    pub async fn read(reader: &mut Reader<'_>, mut fields: FieldCursor) -> Result<Self> {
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
            (6, _) => reader.append_text(field, &mut self.texts).await?,
            (8, _) => self.name = reader.text(field).await?,
            (13, _) => self.location.read_entry(reader, field).await?,
            (14, _) => self.is_external = field.int()? == 1,
            _ => {}
        }
        Ok(())
    }

    pub fn assemble(mut self, ctx: &Context) -> Result<TensorProto> {
        let elements = self.elements(ctx).map_err(|error| blame(&self.name, error))?;
        Ok(TensorProto { name: self.name, code: self.code, shape: self.shape, elements })
    }

    fn elements(&mut self, ctx: &Context) -> Result<PendingElements> {
        let (dtype, shape) = match (dtype_of(self.code), self.code) {
            (Some(dtype), _) => (dtype, self.shape.clone()),
            (_, UINT4 | INT4) => {
                let count = shape::byte_size(DType::UInt8, &self.shape)?;
                (DType::UInt8, Dims::from_slice(&[count.div_ceil(2)]))
            }
            (_, STRING) => {
                return Ok(PendingElements::Strings(mem::replace(
                    &mut self.texts,
                    Texts::new(ctx)?,
                )));
            }
            _ => return Ok(PendingElements::Held(None.into())),
        };
        match self.is_external {
            true => {
                mem::take(&mut self.location).holding(dtype, &shape).map(PendingElements::External)
            }
            false => Ok(PendingElements::Held(Some(self.numbers(ctx, dtype, &shape)?).into())),
        }
    }

    fn numbers(&self, ctx: &Context, dtype: DType, shape: &[usize]) -> Result<Tensor> {
        let width = dtype.size();
        let (needed, description) = (shape::byte_size(dtype, shape)?, Description(dtype, shape));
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
fn densify(ctx: &Context, values: &Tensor, indices: Tensor, shape: &[usize]) -> Result<Tensor> {
    let dense = ctx.zeros(values.dtype(), shape)?;
    ensure!(indices.dtype() == DType::Int64, "its indices, {indices}, are not int64");
    let (target, columns) = match *indices.shape() {
        [_, rank] if rank == shape.len() => (dense.clone(), joining::unstack(ctx, &indices, 1)?),
        [_] => (views::flatten(ctx, &dense)?, List::collect(ctx, [Ok(indices)].into_iter())?),
        _ => bail!("its indices, {indices}, do not fit the shape {shape:?}"),
    };
    let terms: Vec<_> = columns.iter().map(IndexTerm::Tensor).collect();
    indexing::scatter(ctx, &target, &terms, values, ScatterMode::Replace)?;
    Ok(dense)
}

/// What is wrong with a tensor is wrong with the file.
pub fn blame(name: &Text, error: Error) -> Error {
    match error.kind() {
        ErrorKind::Argument(cause) | ErrorKind::Index(cause) | ErrorKind::Format(cause) => {
            error!(Format, "tensor {name}: {cause}")
        }
        _ => error,
    }
}

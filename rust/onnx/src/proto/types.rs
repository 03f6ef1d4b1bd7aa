//! What a file declares of an input or output.

use tensorscope_base::{Result, ensure};
use tensorscope_core::{List, MAX_RANK};

use super::STRING;
use super::wire::{Field, Reader};
use crate::{DeclaredAxis, PortKind, Text};

pub struct ValueInfo {
    pub name: Text,
    /// What it is, once out of any optional. Strings count as a tensor.
    pub kind: PortKind,
    pub is_optional: bool,
    /// Whether it is or holds maps.
    pub has_maps: bool,
    pub has_string_keys: bool,
    /// The element type of the tensor that it is or holds, or else zero, and that tensor's axes.
    pub code: i64,
    pub shape: Option<List<DeclaredAxis>>,
    /// A kind of value that it is or holds, and that cannot be run.
    pub unsupported: Option<&'static str>,
}

pub async fn value_info(reader: &mut Reader<'_>, field: Field) -> Result<ValueInfo> {
    let mut info = ValueInfo {
        name: Text::new(&reader.ctx, "")?,
        kind: PortKind::Unstated,
        is_optional: false,
        has_maps: false,
        has_string_keys: false,
        code: 0,
        shape: None,
        unsupported: None,
    };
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

/// Reads a `TypeProto`. The types within it alternate with the containers that hold them.
async fn value_type(reader: &mut Reader<'_>, field: Field, info: &mut ValueInfo) -> Result<()> {
    /// An optional sequence of maps of tensors.
    const MOST_MESSAGES: usize = 7;
    let mut open = List::with_capacity(&reader.ctx, MOST_MESSAGES)?;
    // Beside each container goes the number of the field that holds its element's type.
    open.push((reader.message(field)?, None))?;
    while let Some((fields, element_field)) = open.last_mut() {
        let (element_field, Some(field)) = (*element_field, reader.next(fields).await?) else {
            open.pop();
            continue;
        };
        let is_outermost = info.kind == PortKind::Unstated;
        match (element_field, field.number) {
            (Some(number), _) if number == field.number => {
                open.push((reader.message(field)?, None))?
            }
            // Only a map has a field before that of its element, and it is the type of its keys.
            (Some(_), 1) => info.has_string_keys = field.int()? == STRING,
            (Some(_), _) => {}
            (None, 1) => {
                info.kind = if is_outermost { PortKind::Tensor } else { info.kind };
                tensor_type(reader, field, info).await?;
            }
            (None, 4 | 5 | 9) if open.len() >= MOST_MESSAGES => {
                info.unsupported = Some("nested containers")
            }
            (None, 4) if is_outermost => {
                info.kind = PortKind::Sequence;
                open.push((reader.message(field)?, Some(1)))?;
            }
            (None, 5) if !info.has_maps => {
                info.has_maps = true;
                info.kind = if is_outermost { PortKind::Map } else { info.kind };
                open.push((reader.message(field)?, Some(2)))?;
            }
            (None, 9) if is_outermost => {
                info.is_optional = true;
                open.push((reader.message(field)?, Some(1)))?;
            }
            (None, 4 | 5 | 9) => info.unsupported = Some("nested containers"),
            (None, 7) => info.unsupported = Some("opaque"),
            (None, 8) => info.unsupported = Some("sparse tensor"),
            (None, _) => {}
        }
    }
    Ok(())
}

async fn tensor_type(reader: &mut Reader<'_>, field: Field, info: &mut ValueInfo) -> Result<()> {
    let mut fields = reader.message(field)?;
    while let Some(field) = reader.next(&mut fields).await? {
        match field.number {
            1 => info.code = field.int()?,
            2 => info.shape = Some(axes(reader, field).await?),
            _ => {}
        }
    }
    Ok(())
}

async fn axes(reader: &mut Reader<'_>, field: Field) -> Result<List<DeclaredAxis>> {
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

async fn axis(reader: &mut Reader<'_>, field: Field) -> Result<DeclaredAxis> {
    let mut axis = DeclaredAxis::Any;
    let mut fields = reader.message(field)?;
    while let Some(field) = reader.next(&mut fields).await? {
        match field.number {
            // Some exporters write -1 for a length that may vary.
            1 => {
                axis = usize::try_from(field.int()?).map_or(DeclaredAxis::Any, DeclaredAxis::Fixed)
            }
            2 => {
                let name = reader.text(field).await?;
                axis = if name.as_str().is_empty() {
                    DeclaredAxis::Any
                } else {
                    DeclaredAxis::Named(name)
                };
            }
            _ => {}
        }
    }
    Ok(axis)
}

//! Writes a safetensors file.

use std::path::Path;

use tensorscope_base::{DType, Result, ensure, error};
use tensorscope_core::{Context, Tensor};

use super::header::DTYPE_NAMES;
use super::{MAX_HEADER, METADATA_KEY, Metadata};
use crate::atomic::AtomicFile;
use crate::json::JsonString;
use crate::list::ByteList;
use crate::{ArrayInfo, Named, data};

/// The element sizes, in the order in which their tensors are laid out. The format allows no
/// padding between tensors, and this order aligns them all without any.
const WIDTHS: [usize; 4] = [8, 4, 2, 1];

/// Replaces a file with `tensors`. The header lists them in the order given.
pub fn write(
    ctx: &Context,
    path: &Path,
    tensors: &Named<Tensor>,
    metadata: &Metadata,
) -> Result<()> {
    let header = encode_header(ctx, tensors, metadata)?;
    let mut output = AtomicFile::create(ctx, path)?;
    output.write(&(header.len() as u64).to_le_bytes())?;
    output.write(&header)?;
    for tensor in WIDTHS.into_iter().flat_map(|width| of_width(tensors, width)) {
        data::store(ctx, tensor, &mut |bytes| output.write(bytes))?;
    }
    output.commit()
}

fn of_width(tensors: &Named<Tensor>, width: usize) -> impl Iterator<Item = &Tensor> {
    tensors.iter().map(|(_, tensor)| tensor).filter(move |tensor| tensor.dtype().size() == width)
}

fn encode_header(ctx: &Context, tensors: &Named<Tensor>, metadata: &Metadata) -> Result<ByteList> {
    // Where the next tensor of each width goes.
    let (mut next, mut total) = ([0; WIDTHS[0] + 1], 0usize);
    for width in WIDTHS {
        next[width] = total;
        total = (of_width(tensors, width))
            .try_fold(total, |total, tensor| total.checked_add(ArrayInfo::of(tensor).bytes()))
            .ok_or_else(|| error!("the size of the tensors together overflows 64 bits"))?;
    }

    let comma = |position: usize| if position > 0 { "," } else { "" };
    let (mut header, members) = (ByteList::new(ctx)?, usize::from(!metadata.is_empty()));
    write!(header, "{{")?;
    if members > 0 {
        write!(header, "{}:{{", JsonString(METADATA_KEY))?;
        for (position, (key, value)) in metadata.iter().enumerate() {
            write!(header, "{}{}:{}", comma(position), JsonString(key), JsonString(value))?;
        }
        write!(header, "}}")?;
    }
    for (position, (name, tensor)) in tensors.iter().enumerate() {
        ensure!(name != METADATA_KEY, "the format reserves the name {METADATA_KEY}");
        ensure!(
            tensor.dtype() != DType::Complex128,
            "safetensors has no complex128: use NumPy's formats, or convert to complex64"
        );
        let (dtype, start) = (tensor.dtype(), next[tensor.dtype().size()]);
        let end = start + ArrayInfo::of(tensor).bytes();
        next[dtype.size()] = end;
        write!(
            header,
            r#"{}{}:{{"dtype":"{}","shape":{:?},"data_offsets":[{start},{end}]}}"#,
            comma(members + position),
            JsonString(name),
            DTYPE_NAMES[dtype as usize],
            tensor.shape(),
        )?;
    }
    write!(header, "}}")?;
    let length = header.len().next_multiple_of(WIDTHS[0]);
    ensure!(length <= MAX_HEADER, "a header of {length} bytes is over the limit of {MAX_HEADER}");
    header.extend(&[b' '; WIDTHS[0]][..length - header.len()])?;
    Ok(header)
}

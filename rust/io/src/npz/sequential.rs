//! Reads an archive from a stream, by the header before each entry. The central directory comes
//! last, and waiting for it would mean holding the whole archive in memory.

use tensorscope_base::{Result, bail, error};
use tensorscope_core::{Context, Tensor};

use super::member::{Declared, Lookahead, Member, MemberSizes, check_crc};
use super::{CENTRAL_HEADER, END_OF_DIRECTORY, EXPECTED, LOCAL_HEADER, ZIP64_FIELD, entry_name};
use crate::failure::{at_entry, cut_off};
use crate::{Access, Named, Stream};

/// The flag that says that the checksum and the sizes follow the data.
const HAS_DESCRIPTOR: u16 = 1 << 3;
const DESCRIPTOR: [u8; 4] = *b"PK\x07\x08";
/// A 32-bit size that stands for one in the zip64 field.
const SEE_ZIP64: u64 = u32::MAX as u64;

pub(super) async fn read(ctx: &Context<'_>, stream: &mut dyn Stream) -> Result<Named<Tensor>> {
    let (mut input, mut tensors) = (Lookahead::new(ctx, stream)?, Named::new(ctx)?);
    for count in 0u64.. {
        let stream: &mut dyn Stream = &mut input;
        let mut signature = [0; 4];
        let found = stream.fill(&mut signature).await?;
        match (signature, count) {
            (LOCAL_HEADER, _) => read_entry(ctx, &mut input, &mut tensors).await?,
            (CENTRAL_HEADER, 1..) | (END_OF_DIRECTORY, 0) => break,
            (_, 0) if found == 0 || !LOCAL_HEADER.starts_with(&signature[..found]) => {
                return Err(stream.mistaken_for(EXPECTED, &signature[..found]).await);
            }
            _ if found < 4 => return Err(cut_off("the next zip record", 4, found as u64)),
            _ => bail!(Format, "its zip records are corrupt after {count} entries"),
        }
    }
    tensors.by_name(ctx)?;
    Ok(tensors)
}

async fn read_entry(
    ctx: &Context<'_>,
    input: &mut Lookahead<'_>,
    tensors: &mut Named<Tensor>,
) -> Result<()> {
    let stream: &mut dyn Stream = input;
    let header: [u8; 26] = stream.array("a zip header").await?;
    let field = |at: usize, len: usize| little_endian(&header[at..at + len]);
    let (flags, method, crc) = (field(2, 2) as u16, field(4, 2) as u16, field(10, 4) as u32);
    let (name_len, extra_len) = (field(22, 2) as usize, field(24, 2) as usize);
    let mut variable = ctx.scratch(name_len + extra_len)?;
    stream.exact(&mut variable, "a zip header").await?;
    let (path, extra) = variable.split_at(name_len);
    let (name, zip64) = (entry_name(path)?, zip64_field(extra));

    let read = async {
        let mut wide = zip64.unwrap_or_default().chunks_exact(8).map(little_endian);
        let mut size = |at| match field(at, 4) {
            SEE_ZIP64 => wide.next().ok_or_else(|| error!(Format, "its zip64 sizes are missing")),
            size => Ok(size),
        };
        let sizes = match flags & HAS_DESCRIPTOR {
            0 => Some(MemberSizes { plain: size(18)?, compressed: size(14)? }),
            _ => None,
        };
        let mut member = Member::new(ctx, input, Declared { flags, method, sizes })?;
        if let Some(name) = name {
            let info = member.array(ctx).await?;
            tensors.pay_for_shape(info.shape().len())?;
            tensors.push(name, Access::Copy.load(ctx, &info, &mut member).await?)?;
        }
        let (actual, done) = member.finish().await?;
        let is_wide = zip64.is_some() || done.plain.max(done.compressed) >= SEE_ZIP64;
        check_crc(
            actual,
            if sizes.is_some() { crc } else { read_descriptor(input, is_wide).await? },
        )
    };
    read.await.map_err(|error| at_entry(name.map_or(path, str::as_bytes), error))
}

/// Reads the record that follows an entry's data, and returns its checksum.
async fn read_descriptor(stream: &mut dyn Stream, is_wide: bool) -> Result<u32> {
    const WHAT: &str = "the record after its data";
    let mut crc = stream.array(WHAT).await?;
    // The signature is optional.
    if crc == DESCRIPTOR {
        crc = stream.array(WHAT).await?;
    }
    stream.exact(&mut [0; 16][..if is_wide { 16 } else { 8 }], WHAT).await?;
    Ok(u32::from_le_bytes(crc))
}

fn zip64_field(extra: &[u8]) -> Option<&[u8]> {
    let mut fields = rawzip::extra_fields::ExtraFields::new(extra);
    fields.find(|(id, _)| id.as_u16() == ZIP64_FIELD).map(|(_, data)| data)
}

fn little_endian(bytes: &[u8]) -> u64 {
    bytes.iter().rfold(0, |value, &byte| value << 8 | u64::from(byte))
}

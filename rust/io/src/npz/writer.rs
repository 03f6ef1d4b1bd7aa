//! Writes an archive.
//!
//! Zip libraries keep the directory in memory that cannot be refused. Here it is charged. Every
//! record has the zip64 form, so that a 5 GB archive takes the same path as a small one.

use std::path::Path;

use tensorscope_base::{Result, ensure};
use tensorscope_core::{Context, Tensor};

use super::member::MemberSizes;
use super::zlib::{Codec, CodecMode, crc32};
use super::{
    CENTRAL_HEADER, DEFLATED, END_OF_DIRECTORY, LOCAL_HEADER, STORED, SUFFIX, ZIP64_FIELD,
};
use crate::Named;
use crate::atomic::AtomicFile;
use crate::list::ByteList;
use crate::npy::{ALIGNMENT, EncodedArray};
use crate::sniff::Quoted;

const ZIP64_VERSION: u16 = 45;
const UTF8_NAMES: u16 = 1 << 11;
/// 1 January 1980, the earliest date, so that equal tensors give equal files.
const DATE: u16 = 1 << 5 | 1;
/// The extra field with which Android's tools align entries.
const ALIGNMENT_FIELD: u16 = 0xd935;
/// A local header and its two extra fields, without the name and the padding.
const LOCAL_HEADER_LEN: usize = 30 + 20 + 6;
const MAX_NAME: usize = u16::MAX as usize - SUFFIX.len();
const DEFLATE_BUFFER: usize = 64 << 10;

/// How an archive holds its entries.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Compression {
    /// As they are, like `numpy.savez`, and aligned so that they can be mapped.
    Stored,
    /// Deflated, like `numpy.savez_compressed`.
    Deflated,
}

/// Appends integers and arrays of bytes to a record.
macro_rules! put {
    ($record:expr, $($field:expr),+ $(,)?) => {
        $($record.extend(bytemuck::bytes_of(&$field))?;)+
    };
}
const _: () = assert!(cfg!(target_endian = "little"), "files are written in the machine's order");

/// Replaces a file with an archive of `tensors`.
pub fn write(
    ctx: &Context,
    path: &Path,
    tensors: &Named<Tensor>,
    compression: Compression,
) -> Result<()> {
    for (name, tensor) in tensors.iter() {
        let quoted = Quoted(name.as_bytes());
        ensure!(name.len() <= MAX_NAME, "the name {quoted} is over the limit of {MAX_NAME} bytes");
        ensure!(!name.contains('\0'), "the name {quoted} has a NUL, at which NumPy would cut it");
        EncodedArray::new(tensor)?;
    }
    let (mut output, mut directory) = (AtomicFile::create(ctx, path)?, ByteList::new(ctx)?);
    for (name, tensor) in tensors.iter() {
        let sizes = MemberSizes { compressed: 0, plain: 0 };
        let mut entry = WrittenEntry { name, compression, offset: output.len(), crc: 0, sizes };
        output.write(&entry.local_header(ctx)?)?;
        entry.write_data(ctx, &EncodedArray::new(tensor)?, &mut output)?;
        output.patch(entry.offset, &entry.local_header(ctx)?)?;
        entry.add_to(&mut directory)?;
    }
    end_directory(&mut directory, tensors.len() as u64, output.len())?;
    output.write(&directory)?;
    output.commit()
}

struct WrittenEntry<'a> {
    name: &'a str,
    compression: Compression,
    offset: u64,
    crc: u32,
    sizes: MemberSizes,
}

impl WrittenEntry<'_> {
    fn write_data(
        &mut self,
        ctx: &Context,
        array: &EncodedArray,
        output: &mut AtomicFile,
    ) -> Result<()> {
        let start = output.len();
        let mut deflater = match self.compression {
            Compression::Stored => None,
            Compression::Deflated => {
                Some((Codec::new(ctx, CodecMode::Deflate)?, ctx.scratch(DEFLATE_BUFFER)?))
            }
        };
        let mut emit = |mut bytes: &[u8], last: bool| {
            let Some((codec, buffer)) = &mut deflater else { return output.write(bytes) };
            let mut ended = false;
            while !bytes.is_empty() || (last && !ended) {
                let progress = codec.step(bytes, buffer, last)?;
                (bytes, ended) = (&bytes[progress.consumed..], progress.ended);
                output.write(&buffer[..progress.produced])?;
            }
            Ok(())
        };
        array.store(ctx, &mut |bytes| {
            self.crc = crc32(self.crc, bytes);
            self.sizes.plain += bytes.len() as u64;
            emit(bytes, false)
        })?;
        emit(&[], true)?;
        self.sizes.compressed = output.len() - start;
        Ok(())
    }

    /// The fields that the local and the central header share.
    fn put_common(&self, record: &mut ByteList, extra_len: usize) -> Result<()> {
        let method = if self.compression == Compression::Stored { STORED } else { DEFLATED };
        let (time, sizes_elsewhere) = (0u16, [u32::MAX; 2]);
        put!(record, ZIP64_VERSION, UTF8_NAMES, method, time, DATE, self.crc, sizes_elsewhere);
        put!(record, (self.name.len() + SUFFIX.len()) as u16, extra_len as u16);
        Ok(())
    }

    fn local_header(&self, ctx: &Context) -> Result<ByteList> {
        let unpadded = self.offset as usize + LOCAL_HEADER_LEN + self.name.len() + SUFFIX.len();
        let padding = unpadded.next_multiple_of(ALIGNMENT) - unpadded;
        let mut record = ByteList::new(ctx)?;
        put!(record, LOCAL_HEADER);
        self.put_common(&mut record, 20 + 6 + padding)?;
        write!(record, "{}{SUFFIX}", self.name)?;
        put!(record, ZIP64_FIELD, 16u16, self.sizes.plain, self.sizes.compressed);
        put!(record, ALIGNMENT_FIELD, 2 + padding as u16, ALIGNMENT as u16);
        record.extend(&[0; ALIGNMENT][..padding])?;
        Ok(record)
    }

    fn add_to(&self, directory: &mut ByteList) -> Result<()> {
        let (no_comment_disk_or_attributes, offset_elsewhere) = ([0u8; 10], u32::MAX);
        put!(directory, CENTRAL_HEADER, ZIP64_VERSION);
        self.put_common(directory, 28)?;
        put!(directory, no_comment_disk_or_attributes, offset_elsewhere);
        write!(directory, "{}{SUFFIX}", self.name)?;
        put!(directory, ZIP64_FIELD, 24u16, self.sizes.plain, self.sizes.compressed, self.offset);
        Ok(())
    }
}

/// Adds the records that say where the directory is.
fn end_directory(directory: &mut ByteList, entries: u64, offset: u64) -> Result<()> {
    // NumPy knows an empty archive only by its starting with the plain end record.
    if entries == 0 {
        put!(directory, END_OF_DIRECTORY, [0u8; 18]);
        return Ok(());
    }
    let (len, disk, disks, no_comment) = (directory.len() as u64, 0u32, 1u32, 0u16);
    put!(directory, *b"PK\x06\x06", 44u64, ZIP64_VERSION, ZIP64_VERSION, disk, disk);
    put!(directory, entries, entries, len, offset);
    put!(directory, *b"PK\x06\x07", disk, offset + len, disks);
    put!(directory, END_OF_DIRECTORY, disk, [u16::MAX; 2], [u32::MAX; 2], no_comment);
    Ok(())
}

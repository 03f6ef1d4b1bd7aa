//! NumPy's format for one array: a magic string, a header and the elements.

mod descr;
mod header;

use std::path::Path;
use std::sync::Arc;

use tensorscope_base::{DType, Result, bail, ensure};
use tensorscope_core::{Context, Tensor, shape};

pub(crate) use self::header::ALIGNMENT;
use self::header::MAGIC;
use crate::array::transposed;
use crate::atomic::AtomicFile;
use crate::data::{self, Sink, Take};
use crate::failure::{at, cut_off, followed_by};
use crate::file::{self, InputFile};
use crate::{Access, ArrayInfo, Stream, at_once};

/// The longest header that is read. Only a structured dtype needs more than 2 KiB.
pub const MAX_HEADER: usize = 1 << 20;

/// Loads a file's array. One in Fortran order becomes a column-major tensor.
pub fn read(ctx: &Context, path: &Path, access: Access) -> Result<Tensor> {
    take_file(ctx, path, &access.loader(ctx))
}

/// Loads the next array of a stream, and reads no further. Errors call it `name`.
pub async fn read_stream(ctx: &Context<'_>, name: &str, stream: &mut dyn Stream) -> Result<Tensor> {
    let read = async { Access::Copy.load(ctx, &read_header(ctx, stream, "").await?, stream).await };
    read.await.map_err(|error| at(name, error))
}

/// Describes a file's array without loading it.
pub fn describe(ctx: &Context, path: &Path) -> Result<ArrayInfo> {
    take_file(ctx, path, &|info, _| Ok(info.clone()))
}

/// Replaces a file with `tensor`.
pub fn write(ctx: &Context, path: &Path, tensor: &Tensor) -> Result<()> {
    let encoded = EncodedArray::new(tensor)?;
    let mut output = AtomicFile::create(ctx, path)?;
    encoded.store(ctx, &mut |bytes| output.write(bytes))?;
    output.commit()
}

/// Replaces a file with an array of zeros, and returns a tensor whose writes go to that file.
pub fn create(ctx: &Context, path: &Path, dtype: DType, shape: &[usize]) -> Result<Tensor> {
    let bytes = shape::byte_size(dtype, shape)?;
    let header = header::encode(&ArrayInfo::new(dtype, shape)?)?;
    let mut output = AtomicFile::create(ctx, path)?;
    output.write(&header)?;
    output.finish_with_zeros(bytes as u64)?;
    let mapping = Arc::new(file::map(path, output.file(), output.len(), true)?);
    let elements = file::lend(mapping, header.len()..header.len() + bytes, true);
    let tensor = Tensor::over(ctx, elements, dtype, shape)?;
    output.commit().map(|()| tensor)
}

fn take_file<T>(ctx: &Context, path: &Path, take: &Take<T>) -> Result<T> {
    InputFile::with(ctx, path, |input| {
        let stream: &mut dyn Stream = &mut input.all();
        let info = at_once(read_header(ctx, stream, ""))?;
        // Several arrays may be saved to one file. Anything else there means a wrong shape.
        let surplus = stream.remaining().map_or(0, |left| left - info.bytes() as u64);
        let rest: &mut dyn Stream = &mut input.section(input.len() - surplus..input.len());
        let mut next = [0; MAGIC.len()];
        if at_once(rest.fill(&mut next))? > 0 && next != *MAGIC {
            bail!(Format, "its header is wrong: {surplus} bytes are left over after {info}");
        }
        take(&info, stream)
    })
}

/// Reads up to the elements. Fails if the stream is known to be too short for them. `way_out`
/// ends the message for contents that are sound, but that no tensor holds.
pub(crate) async fn read_header(
    ctx: &Context<'_>,
    stream: &mut dyn Stream,
    way_out: &str,
) -> Result<ArrayInfo> {
    let mut start = [0; MAGIC.len() + 2];
    let found = stream.fill(&mut start).await?;
    if found == 0 || !MAGIC.starts_with(&start[..found.min(MAGIC.len())]) {
        let mistake = stream.mistaken_for("a .npy file", &start[..found]).await;
        return Err(followed_by(mistake, way_out));
    }
    let length = match start[MAGIC.len()..] {
        _ if found < start.len() => {
            return Err(cut_off("the header", start.len() as u64, found as u64));
        }
        [1, 0] => u16::from_le_bytes(stream.array("the header's length").await?) as usize,
        [2 | 3, 0] => u32::from_le_bytes(stream.array("the header's length").await?) as usize,
        _ => bail!(
            Format,
            "it has version {}.{} of the format, not 1.0, 2.0 or 3.0",
            start[6],
            start[7]
        ),
    };
    stream.require(length as u64, "the header")?;
    ensure!(
        length <= MAX_HEADER,
        Format,
        "its header of {length} bytes is over the limit of {MAX_HEADER}"
    );
    let mut text = ctx.scratch(length)?;
    stream.exact(&mut text, "the header").await?;
    let info = header::parse(&text, way_out)?;
    stream.require(info.bytes() as u64, &info).map(|()| info)
}

/// A tensor that is ready to be written.
pub(crate) struct EncodedArray {
    header: Vec<u8>,
    /// The view whose row-major order is the file's.
    elements: Tensor,
}

impl EncodedArray {
    /// Like NumPy, this keeps the order of a column-major tensor, which then needs no gathering.
    pub fn new(tensor: &Tensor) -> Result<Self> {
        let (mut info, flipped) = (ArrayInfo::of(tensor), transposed(tensor)?);
        info.column_major = flipped.is_contiguous() && !tensor.is_contiguous();
        let elements = if info.column_major { flipped } else { tensor.clone() };
        Ok(Self { header: header::encode(&info)?, elements })
    }

    pub fn store(&self, ctx: &Context, sink: &mut Sink) -> Result<()> {
        sink(&self.header)?;
        data::store(ctx, &self.elements, sink)
    }
}

//! NumPy's format for several arrays: a zip archive of `.npy` files.

mod directory;
mod member;
mod sequential;
mod writer;
mod zlib;

use std::path::Path;

use tensorscope_base::{Result, error};
use tensorscope_core::{Context, Tensor};

use self::directory::Directory;
pub use self::writer::{Compression, write};
use crate::failure::at;
use crate::file::InputFile;
use crate::sniff::Quoted;
use crate::{Access, ArrayInfo, Named, Stream};

const EXPECTED: &str = "a .npz file";
const SUFFIX: &str = ".npy";

// From the zip specification.
const LOCAL_HEADER: [u8; 4] = *b"PK\x03\x04";
const CENTRAL_HEADER: [u8; 4] = *b"PK\x01\x02";
const END_OF_DIRECTORY: [u8; 4] = *b"PK\x05\x06";
const ZIP64_FIELD: u16 = 1;
const STORED: u16 = 0;
const DEFLATED: u16 = 8;
const ENCRYPTED: u16 = 1;

/// Loads the entry called `only`, or else all of them.
pub fn read(
    ctx: &Context,
    path: &Path,
    access: Access,
    only: Option<&str>,
) -> Result<Named<Tensor>> {
    InputFile::with(ctx, path, |input| {
        let directory = Directory::read(ctx, input, only)?;
        // A fault in the last entry's header is found before memory is taken for the first.
        directory.take(ctx, &|_, _| Ok(()))?;
        directory.take(ctx, &access.loader(ctx))
    })
}

/// Loads all the entries of an archive that is read from front to back. Errors call it `name`.
pub async fn read_stream(
    ctx: &Context<'_>,
    name: &str,
    stream: &mut dyn Stream,
) -> Result<Named<Tensor>> {
    sequential::read(ctx, stream).await.map_err(|error| at(name, error))
}

/// Describes the entries without loading them.
pub fn list(ctx: &Context, path: &Path) -> Result<Named<ArrayInfo>> {
    InputFile::with(ctx, path, |input| {
        Directory::read(ctx, input, None)?.take(ctx, &|info, _| Ok(info.clone()))
    })
}

/// The names of the entries, whatever they hold.
pub fn names(ctx: &Context, path: &Path) -> Result<Named<()>> {
    InputFile::with(ctx, path, |input| Directory::read(ctx, input, None)?.into_names(ctx))
}

/// The name of the array in the archive's file `path`, or nothing if that is a folder.
fn entry_name(path: &[u8]) -> Result<Option<&str>> {
    let path = str::from_utf8(path)
        .map_err(|_| error!(Format, "the name {} is not UTF-8", Quoted(path)))?;
    Ok((!path.ends_with('/')).then(|| path.strip_suffix(SUFFIX).unwrap_or(path)))
}

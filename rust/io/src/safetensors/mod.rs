//! Hugging Face's format for model weights: a JSON header, then the elements.
//!
//! Wherever a path is read, one that ends in `.json` is the index of a sharded checkpoint.

mod header;
mod index;
mod writer;

use std::fmt::Display;
use std::path::Path;

use tensorscope_base::Result;
use tensorscope_core::{Context, Tensor};

use self::header::Header;
use self::index::ShardIndex;
pub use self::writer::write;
use crate::data::Take;
use crate::failure::{at, at_entry, within_entry};
use crate::file::InputFile;
use crate::{Access, ArrayInfo, Named, Stream, at_once};

/// The longest header or index, which is also the limit of the reference implementation.
pub const MAX_HEADER: usize = 100_000_000;

const METADATA_KEY: &str = "__metadata__";

/// Pairs of strings, in order. Its memory is charged.
pub struct Metadata {
    keys: Named<()>,
    values: Named<()>,
}

impl Metadata {
    /// No pairs.
    pub fn new(ctx: &Context) -> Result<Self> {
        Ok(Self { keys: Named::new(ctx)?, values: Named::new(ctx)? })
    }

    /// Adds a pair at the end.
    pub fn push(&mut self, key: impl Display, value: impl Display) -> Result<()> {
        self.keys.push(key, ())?;
        self.values.push(value, ())
    }

    /// Whether there are no pairs.
    pub fn is_empty(&self) -> bool {
        self.values.is_empty()
    }

    /// The pairs, in order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&str, &str)> {
        self.keys.iter().zip(self.values.iter()).map(|((key, ()), (value, ()))| (key, value))
    }
}

/// Loads the entry called `only`, or else all of them in the order of the header or the index.
pub fn read(
    ctx: &Context,
    path: &Path,
    access: Access,
    only: Option<&str>,
) -> Result<Named<Tensor>> {
    // A fault in the last shard is found before memory is taken for the first.
    take_path(ctx, path, only, &|_, _| Ok(()))?;
    take_path(ctx, path, only, &access.loader(ctx))
}

/// Loads all the entries of one file from a stream, and reads no further. Errors call it `name`.
pub async fn read_stream(
    ctx: &Context<'_>,
    name: &str,
    stream: &mut dyn Stream,
) -> Result<Named<Tensor>> {
    let read = async {
        let Header { entries, by_offset, .. } = Header::read(ctx, stream, None).await?;
        entries.by_name(ctx)?;
        let mut tensors = Named::new(ctx)?;
        for (name, entry) in entries.iter() {
            tensors.pay_for_shape(within_entry(name.as_bytes(), || entry.info())?.shape().len())?;
            tensors.push(name, None)?;
        }
        for &position in by_offset.iter() {
            let loaded = Access::Copy.load(ctx, entries.value(position).info()?, stream).await;
            let tensor = loaded.map_err(|error| at_entry(entries.name_bytes(position), error))?;
            *tensors.value_mut(position) = Some(tensor);
        }
        tensors.filled(ctx)
    };
    read.await.map_err(|error| at(name, error))
}

/// Describes the entries without loading them.
pub fn list(ctx: &Context, path: &Path) -> Result<Named<ArrayInfo>> {
    take_path(ctx, path, None, &|info, _| Ok(info.clone()))
}

/// The names of the entries, whatever their dtypes. No shard of an index is opened.
pub fn names(ctx: &Context, path: &Path) -> Result<Named<()>> {
    if is_index(path) {
        return ShardIndex::read(ctx, path, None, None).map(ShardIndex::into_names);
    }
    InputFile::with(ctx, path, |input| {
        let Header { entries, .. } = at_once(Header::read(ctx, &mut input.all(), None))?;
        entries.by_name(ctx)?;
        entries.into_names(ctx)
    })
}

/// The `__metadata__` of a file, or the `metadata` of an index.
pub fn metadata(ctx: &Context, path: &Path) -> Result<Metadata> {
    let mut metadata = Metadata::new(ctx)?;
    if is_index(path) {
        ShardIndex::read(ctx, path, None, Some(&mut metadata))?;
    } else {
        InputFile::with(ctx, path, |input| {
            at_once(Header::read(ctx, &mut input.all(), Some(&mut metadata)))
        })?;
    }
    Ok(metadata)
}

fn is_index(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("json"))
}

fn take_path<T>(
    ctx: &Context,
    path: &Path,
    only: Option<&str>,
    take: &Take<T>,
) -> Result<Named<T>> {
    if is_index(path) {
        return ShardIndex::read(ctx, path, only, None)?.take(ctx, path, take);
    }
    InputFile::with(ctx, path, |input| {
        let (header, mut taken) =
            (at_once(Header::read(ctx, &mut input.all(), None))?, Named::new(ctx)?);
        for position in header.entries.select(ctx, only, path.display())? {
            let value = take_entry(input, &header, position, &mut taken, take)?;
            taken.push(header.entries.name(position), value)?;
        }
        Ok(taken)
    })
}

/// Applies `take` to one entry, whose result is bound for `destination`.
fn take_entry<T, U>(
    input: &InputFile,
    header: &Header,
    position: usize,
    destination: &mut Named<U>,
    take: &Take<T>,
) -> Result<T> {
    within_entry(header.entries.name_bytes(position), || {
        let entry = header.entries.value(position);
        let info = entry.info()?;
        destination.pay_for_shape(info.shape().len())?;
        take(info, &mut input.section(header.len + entry.bytes.start..header.len + entry.bytes.end))
    })
}

//! What the mutation tests and the fuzz targets share: a way to put any bytes through every reader.

use std::fs;
use std::path::{Path, PathBuf};
use std::task::Poll;

use tempfile::TempDir;
use tensorscope_base::{ErrorKind, Result};
use tensorscope_core::testing::Fixture;
use tensorscope_core::{Context, Tensor};

use crate::safetensors::Metadata;
use crate::{Access, Named, Resumable, Stream, Supplied, npy, npz, safetensors};

/// The name of the one shard that a [`ParsedFormat::Index`] finds beside its index. It holds `a`
/// and `b`.
pub const SHARD: &str = "shard.safetensors";

/// A kind of file that is parsed.
#[derive(Clone, Copy, Debug)]
pub enum ParsedFormat {
    /// A `.npy` file.
    Npy,
    /// A `.npz` file.
    Npz,
    /// A safetensors file.
    SafeTensors,
    /// The index of a sharded checkpoint.
    Index,
}

/// Runs a reader of a [`Supplied`] stream as the bridge does: it is left before each read of
/// `stream`, and then resumed.
pub fn haltingly<T>(
    ctx: &Context,
    stream: &mut dyn Stream,
    reader: impl Future<Output = Result<T>> + Send,
) -> Result<T> {
    let (mut reader, mut asked) = (Resumable::new(ctx, || reader)?, None);
    loop {
        let mut supply = |into: &mut [u8]| match asked.take() {
            Some(len) => {
                assert_eq!(len, into.len(), "a pending read was not the one tried again");
                stream.try_read(into)
            }
            None => {
                asked = Some(into.len());
                Ok(Poll::Pending)
            }
        };
        if let Poll::Ready(value) = reader.resume(&mut supply)? {
            return Ok(value);
        }
    }
}

/// Reads a `.npy` file [`haltingly`].
pub fn stream_npy(ctx: &Context, stream: &mut dyn Stream) -> Result<Tensor> {
    haltingly(ctx, stream, npy::read_stream(ctx, "it", &mut Supplied))
}

/// Reads a `.npz` file [`haltingly`].
pub fn stream_npz(ctx: &Context, stream: &mut dyn Stream) -> Result<Named<Tensor>> {
    haltingly(ctx, stream, npz::read_stream(ctx, "it", &mut Supplied))
}

/// Reads a safetensors file [`haltingly`].
pub fn stream_safetensors(ctx: &Context, stream: &mut dyn Stream) -> Result<Named<Tensor>> {
    haltingly(ctx, stream, safetensors::read_stream(ctx, "it", &mut Supplied))
}

/// The name, description and bytes of each tensor that was loaded.
type LoadedTensors = Vec<(String, String, Vec<u8>)>;

/// A folder and a budget of 16 MiB in which to try inputs.
pub struct ReaderHarness {
    fixture: Fixture,
    parser: ParsedFormat,
    path: PathBuf,
    _folder: TempDir,
}

impl ReaderHarness {
    /// Sets up for one kind of file.
    pub fn new(parser: ParsedFormat) -> Self {
        let (fixture, folder) = (Fixture::with(1, 16 << 20), TempDir::new().expect("no folder"));
        write_shard(&fixture.ctx(), &folder.path().join(SHARD)).expect("the shard was not written");
        let name = if matches!(parser, ParsedFormat::Index) { "input.json" } else { "input" };
        Self { path: folder.path().join(name), fixture, parser, _folder: folder }
    }

    /// Reads `bytes` in every way, and returns whether they were accepted as a file.
    ///
    /// # Panics
    /// If an error is of the wrong kind, two ways disagree, or memory stays charged.
    pub fn accepts(&self, mut bytes: &[u8]) -> bool {
        let (ctx, path) = (&self.fixture.ctx(), self.path.as_path());
        // Some file systems flush a file that is truncated and written again.
        let _ = fs::remove_file(path);
        fs::write(path, bytes).expect("the input was not written");
        let read = |access| match self.parser {
            ParsedFormat::Npy => npy::read(ctx, path, access).map(one),
            ParsedFormat::Npz => npz::read(ctx, path, access, None).map(all),
            ParsedFormat::SafeTensors | ParsedFormat::Index => {
                safetensors::read(ctx, path, access, None).map(all)
            }
        };
        let (copied, mapped) = (self.sound(read(Access::Copy)), self.sound(read(Access::Map)));
        let streamed = self.sound(match self.parser {
            ParsedFormat::Npy => stream_npy(ctx, &mut bytes).map(one),
            ParsedFormat::Npz => stream_npz(ctx, &mut bytes).map(all),
            ParsedFormat::SafeTensors | ParsedFormat::Index => {
                self.sound(safetensors::metadata(ctx, path).map(|it| it.iter().count()));
                stream_safetensors(ctx, &mut bytes).map(all)
            }
        });
        if copied.is_some() {
            assert_eq!(copied, mapped);
            // A stream goes by an archive's local headers, which can differ from its directory.
            assert!(
                matches!(self.parser, ParsedFormat::Npz | ParsedFormat::Index)
                    || copied == streamed
            );
        }
        assert_eq!(ctx.account().used(), 0);
        copied.is_some()
    }

    fn sound<T>(&self, result: Result<T>) -> Option<T> {
        let outcome = result.inspect_err(|error| match (error.kind(), self.parser) {
            (ErrorKind::Format(_) | ErrorKind::OutOfMemory(_), _) => {}
            // An index can name a shard that is not there.
            (ErrorKind::Io { .. }, ParsedFormat::Index) => {}
            _ => panic!("the wrong kind of error: {error:?}"),
        });
        outcome.ok()
    }
}

fn write_shard(ctx: &Context, path: &Path) -> Result<()> {
    let mut tensors = Named::new(ctx)?;
    tensors.push("a", ctx.tensor(&[1.5f32, 2.5], &[2])?)?;
    tensors.push("b", ctx.tensor(&[7u8], &[])?)?;
    safetensors::write(ctx, path, &tensors, &Metadata::new(ctx)?)
}

fn contents(name: &str, tensor: &Tensor) -> (String, String, Vec<u8>) {
    let stored =
        if tensor.is_contiguous() { Ok(tensor.clone()) } else { crate::array::transposed(tensor) };
    let bytes = stored.ok().and_then(|it| it.as_bytes().map(<[u8]>::to_vec));
    (name.into(), format!("{tensor:?}"), bytes.expect("a loaded tensor is row- or column-major"))
}

fn one(tensor: Tensor) -> LoadedTensors {
    vec![contents("", &tensor)]
}

fn all(tensors: Named<Tensor>) -> LoadedTensors {
    tensors.iter().map(|(name, tensor)| contents(name, tensor)).collect()
}

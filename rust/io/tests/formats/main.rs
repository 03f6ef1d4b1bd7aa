//! The file formats, through the crate's public functions.

mod bad_input;
mod mutation;
mod reading;
mod stopping;
mod writing;

use std::fs;
use std::path::{Path, PathBuf};
use std::task::Poll;

use tempfile::TempDir;
use tensorscope_base::{ErrorKind, Result};
use tensorscope_core::testing::to_vec;
use tensorscope_core::{Context, Tensor};
use tensorscope_io::testing::{stream_npy, stream_npz, stream_safetensors};
use tensorscope_io::{Named, Stream};

/// A file that NumPy or safetensors wrote. Each array in it is `arange(6).reshape(2, 3)`.
fn sample(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/samples").join(name)
}

fn samples(folder: &str) -> Vec<PathBuf> {
    let mut paths: Vec<_> =
        sample(folder).read_dir().unwrap().map(|it| it.unwrap().path()).collect();
    paths.sort();
    assert!(!paths.is_empty());
    paths
}

#[track_caller]
fn assert_grid(tensor: &Tensor) {
    assert_eq!((tensor.shape(), to_vec::<i64>(tensor)), (&[2, 3][..], (0..6).collect()));
}

fn names<T>(entries: &Named<T>) -> Vec<&str> {
    entries.iter().map(|(name, _)| name).collect()
}

fn named(ctx: &Context, tensors: &[(&str, &Tensor)]) -> Named<Tensor> {
    let mut named = Named::new(ctx).unwrap();
    tensors.iter().for_each(|&(name, tensor)| named.push(name, tensor.clone()).unwrap());
    named
}

fn failure<T>(result: Result<T>) -> ErrorKind {
    result.err().expect("it did not fail").into_kind()
}

struct Folder(TempDir);

impl Folder {
    fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn file(&self, name: &str, bytes: impl AsRef<[u8]>) -> PathBuf {
        fs::write(self.path(name), bytes).unwrap();
        self.path(name)
    }

    fn count(&self) -> usize {
        self.0.path().read_dir().unwrap().count()
    }
}

/// A stream that gives three bytes at a time.
struct Trickle<'a>(&'a [u8]);

impl Stream for Trickle<'_> {
    fn try_read(&mut self, into: &mut [u8]) -> Result<Poll<usize>> {
        let len = into.len().min(3);
        self.0.try_read(&mut into[..len])
    }
}

fn safetensors_bytes(header: &str, data: &[u8]) -> Vec<u8> {
    [&(header.len() as u64).to_le_bytes(), header.as_bytes(), data].concat()
}

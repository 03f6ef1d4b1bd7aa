//! A file that is open for reading, and ranges of it as streams.

use std::fs::{self, File};
use std::io;
use std::ops::Range;
use std::path::Path;
use std::ptr::NonNull;
use std::sync::Arc;
use std::task::Poll;

use once_cell::sync::OnceCell;
use tensorscope_base::{Result, error};
use tensorscope_core::system::FileMapping;
use tensorscope_core::{Context, Foreign, SharedSlice};

use crate::Stream;
use crate::failure::{at, io_error};

/// What one thread reads at a time. Copying from the page cache is bound by the processor.
const CHUNK: usize = 1 << 20;

/// A file that is open for reading.
pub struct InputFile<'a> {
    ctx: Context<'a>,
    path: &'a Path,
    file: File,
    len: u64,
    /// One mapping serves all the file's tensors, as a process may have only some 65,000.
    mapping: OnceCell<Arc<FileMapping>>,
}

impl<'a> InputFile<'a> {
    /// Opens a file for `work`, whose format errors then name it.
    pub fn with<T>(
        ctx: &Context<'a>,
        path: &'a Path,
        work: impl FnOnce(&Self) -> Result<T>,
    ) -> Result<T> {
        let open = || {
            // Opening a pipe would wait for a writer.
            require_regular(&fs::metadata(path)?)?;
            let file = File::open(path)?;
            let len = file.metadata()?.len();
            Ok(Self { ctx: *ctx, path, file, len, mapping: OnceCell::new() })
        };
        let input = open().map_err(|error| io_error(path, error))?;
        work(&input).map_err(|error| at(path.display(), error))
    }

    pub(crate) fn path(&self) -> &Path {
        self.path
    }

    pub(crate) fn len(&self) -> u64 {
        self.len
    }

    /// The whole file.
    pub fn all(&self) -> Section<'_> {
        self.section(0..self.len)
    }

    /// The part of `range` that lies in the file.
    pub fn section(&self, range: Range<u64>) -> Section<'_> {
        let end = range.end.min(self.len);
        Section { input: self, position: range.start.min(end), end }
    }
}

impl rawzip::ReaderAt for InputFile<'_> {
    fn read_at(&self, into: &mut [u8], offset: u64) -> io::Result<usize> {
        // The system would call an absurd offset an error, which is not the file system's fault.
        if offset >= self.len { Ok(0) } else { read_at(&self.file, into, offset) }
    }
}

pub(crate) fn require_regular(metadata: &fs::Metadata) -> io::Result<()> {
    match metadata.file_type() {
        kind if kind.is_file() => Ok(()),
        kind if kind.is_dir() => Err(io::Error::new(io::ErrorKind::IsADirectory, "it is a folder")),
        _ => Err(io::Error::other("it is not a regular file")),
    }
}

fn read_at(file: &File, into: &mut [u8], offset: u64) -> io::Result<usize> {
    loop {
        #[cfg(unix)]
        let result = std::os::unix::fs::FileExt::read_at(file, into, offset);
        #[cfg(windows)]
        let result = std::os::windows::fs::FileExt::seek_read(file, into, offset);
        match result {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            result => return result,
        }
    }
}

/// Maps the first `len` bytes of a file.
pub(crate) fn map(path: &Path, file: &File, len: u64, writable: bool) -> Result<FileMapping> {
    FileMapping::new(file, len, writable, |error| io_error(path, error))
        .map_err(|error| error.allocating(format_args!("a mapping of {}", path.display())))
}

/// A range of a mapping, which must have been made writable if that is asked for.
pub(crate) fn lend(mapping: Arc<FileMapping>, range: Range<usize>, writable: bool) -> Foreign {
    assert!(range.start <= range.end && range.end <= mapping.len());
    let start = NonNull::new(mapping.as_mut_ptr().wrapping_add(range.start));
    // SAFETY: the range lies in the mapping, which the tensor keeps alive. That no other process
    // truncates the file is the documented condition of mapping.
    unsafe { Foreign::file(start.expect("a mapping is not null"), range.len(), writable, mapping) }
}

/// A range of a file. Large reads are shared among the workers.
pub struct Section<'a> {
    input: &'a InputFile<'a>,
    position: u64,
    end: u64,
}

impl Stream for Section<'_> {
    fn try_read(&mut self, into: &mut [u8]) -> Result<Poll<usize>> {
        let len = (self.end - self.position).min(into.len() as u64) as usize;
        let (InputFile { ctx, path, file, .. }, position) = (self.input, self.position);
        let into = SharedSlice::new(into);
        ctx.run(len.div_ceil(CHUNK), |task| {
            let (mut start, end) = (task * CHUNK, len.min((task + 1) * CHUNK));
            while start < end {
                // SAFETY: each task has a range of its own.
                let rest = unsafe { into.slice(start..end) };
                start += match read_at(file, rest, position + start as u64) {
                    Ok(0) => return Err(error!(Format, "it was cut off while it was being read")),
                    Ok(count) => count,
                    Err(error) => return Err(io_error(path, error)),
                };
            }
            Ok(())
        })?;
        self.position += len as u64;
        Ok(Poll::Ready(len))
    }

    fn remaining(&self) -> Option<u64> {
        Some(self.end - self.position)
    }

    fn is_measured(&self) -> bool {
        true
    }

    fn map(&mut self, len: usize, alignment: usize) -> Result<Option<Foreign>> {
        let (input, start) = (self.input, self.position as usize);
        if !start.is_multiple_of(alignment) || len as u64 > self.end - self.position {
            return Ok(None);
        }
        let map_all = || map(input.path, &input.file, input.len, false).map(Arc::new);
        let mapping = input.mapping.get_or_try_init(map_all)?.clone();
        self.position += len as u64;
        Ok(Some(lend(mapping, start..start + len, false)))
    }
}

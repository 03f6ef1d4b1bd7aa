//! Errors that say which file, and which part of it, is at fault.

use std::fmt::Display;
use std::io;
use std::path::Path;

use tensorscope_base::{Error, ErrorKind, Result, error};

use crate::sniff::Quoted;

/// Puts `place` before the message of a format error.
pub fn at(place: impl Display, error: Error) -> Error {
    match error.kind() {
        ErrorKind::Format(cause) => error!(Format, "{place}: {cause}"),
        _ => error,
    }
}

/// Puts `advice` after the message of a format error.
pub(crate) fn followed_by(error: Error, advice: &str) -> Error {
    match error.kind() {
        ErrorKind::Format(cause) => error!(Format, "{cause}{advice}"),
        _ => error,
    }
}

/// [`at`] the entry called `name`.
pub(crate) fn at_entry(name: &[u8], error: Error) -> Error {
    at(format_args!("entry {}", Quoted(name)), error)
}

/// Runs `work`, whose errors are [`at_entry`].
pub(crate) fn within_entry<T>(name: &[u8], work: impl FnOnce() -> Result<T>) -> Result<T> {
    work().map_err(|error| at_entry(name, error))
}

/// The error for a failed operation on the file at `path`.
pub fn io_error(path: &Path, source: io::Error) -> Error {
    ErrorKind::Io { file: path.display().to_string(), source }.into()
}

/// The error for a file that ends before `what` does.
pub fn cut_off(what: impl Display, needed: u64, found: u64) -> Error {
    error!(
        Format,
        "it is cut off, or its header is wrong: {what} needs {needed} bytes, but {found} are left"
    )
}

//! The one error type. The bridge maps each kind to a Java exception and adds the op's name.

use std::{fmt, io};

use crate::{PAGE_TABLES, Refusal};

/// The result of anything that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A failure. It is boxed so that results stay small on the fast path.
#[derive(Debug, thiserror::Error)]
#[error(transparent)]
pub struct Error(Box<ErrorKind>);

/// What went wrong. Messages give the offending values, and leave out the op's name.
#[derive(Debug, thiserror::Error)]
pub enum ErrorKind {
    /// A bad shape, axis, dtype or value: `IllegalArgumentException`.
    #[error("{0}")]
    Argument(String),
    /// A matrix that cannot be decomposed: `TensorLinalgException`.
    #[error("{message}")]
    Linalg {
        /// It names the matrix and the reason.
        message: String,
        /// Why.
        reason: Breakdown,
        /// The matrix's index along the axes of its batch.
        place: Vec<usize>,
    },
    /// An index outside its axis: `IndexOutOfBoundsException`.
    #[error("{0}")]
    Index(String),
    /// A write to a read-only tensor: `UnsupportedOperationException`.
    #[error("{0}")]
    ReadOnly(String),
    /// A call that is wrong at this moment: `IllegalStateException`.
    #[error("{0}")]
    State(String),
    /// Use of a closed scope: `TensorClosedException`.
    #[error("{0}")]
    Closed(String),
    /// Use of a closed tensor, of which only the Java side still knows the shape and scope.
    #[error("handle {0:#x} is closed")]
    StaleHandle(u64),
    /// Memory was refused: `TensorOutOfMemoryException`.
    #[error("{0}")]
    OutOfMemory(Refusal),
    /// A file's contents are not what its format allows: `TensorFormatException`.
    #[error("{0}")]
    Format(String),
    /// The operating system failed a file operation: `IOException` or a subclass.
    #[error("{file}: {source}")]
    Io {
        /// The file, as the user named it.
        file: String,
        /// The system's error.
        source: io::Error,
    },
    /// A scope's time is up: `TensorTimeoutException`.
    #[error("{0}")]
    Timeout(String),
    /// The calling thread was interrupted, or its coroutine cancelled. Java finds out which.
    #[error("interrupted")]
    Interrupted,
    /// A call into the JVM threw. Its exception is pending and reaches the caller as it is.
    #[error("a Java exception is pending")]
    Thrown,
}

/// Why a matrix cannot be decomposed. The discriminant is the ordinal of the Java enum.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[expect(missing_docs, reason = "the messages say")]
pub enum Breakdown {
    #[error("is singular")]
    Singular,
    #[error("is not positive definite")]
    NotPositiveDefinite,
    #[error("holds NaN or an infinity")]
    NotFinite,
    #[error("did not converge")]
    NoConvergence,
}

impl Error {
    /// What went wrong.
    pub fn kind(&self) -> &ErrorKind {
        &self.0
    }

    /// What went wrong, by value.
    pub fn into_kind(self) -> ErrorKind {
        *self.0
    }

    /// Names what a refused allocation was for, such as `float32[3, 4]`. Other errors pass as is.
    #[cold]
    pub fn allocating(mut self, purpose: impl fmt::Display) -> Self {
        if let ErrorKind::OutOfMemory(refusal) = &mut *self.0 {
            let part = if refusal.purpose.starts_with(PAGE_TABLES) { PAGE_TABLES } else { "" };
            refusal.purpose = format!("{part}{purpose}");
        }
        self
    }
}

impl From<ErrorKind> for Error {
    #[cold]
    fn from(kind: ErrorKind) -> Self {
        Self(Box::new(kind))
    }
}

/// Builds an [`Error`] from a format string. The kind is `Argument` unless one comes first:
/// `error!(Index, "{index} is out of bounds")`.
#[macro_export]
macro_rules! error {
    ($kind:ident, $($format:tt)+) => {
        $crate::Error::from($crate::ErrorKind::$kind(format!($($format)+)))
    };
    ($($format:tt)+) => { $crate::error!(Argument, $($format)+) };
}

/// Returns an [`error!`].
#[macro_export]
macro_rules! bail {
    ($($error:tt)+) => { return Err($crate::error!($($error)+)) };
}

/// Returns an [`error!`] unless a condition holds.
#[macro_export]
macro_rules! ensure {
    ($condition:expr, $($error:tt)+) => {
        match $condition {
            true => {}
            false => $crate::bail!($($error)+),
        }
    };
}

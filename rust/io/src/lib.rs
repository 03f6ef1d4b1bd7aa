//! Reading, mapping and writing `.npy`, `.npz` and safetensors files.
//!
//! A file is not trusted. What it claims is checked against its length before memory is taken for
//! it, and every buffer whose size it decides is charged to the caller.

mod array;
mod atomic;
mod cursor;
mod data;
mod failure;
mod file;
pub mod json;
mod list;
mod named;
pub mod npy;
pub mod npz;
mod replace;
mod resumable;
pub mod safetensors;
mod sniff;
mod stream;
pub mod testing;

/// What the reader of a format in another crate builds on.
pub mod parsing {
    pub use crate::cursor::Cursor;
    pub use crate::failure::{at, cut_off, io_error};
    pub use crate::file::{InputFile, Section};
    pub use crate::sniff::{PREFIX, Quoted, mistaken_for};
}

pub use array::ArrayInfo;
pub use data::Access;
pub use named::{MAX_ENTRIES, Named};
pub use resumable::{Resumable, Supplied, Supply, at_once};
pub use stream::Stream;

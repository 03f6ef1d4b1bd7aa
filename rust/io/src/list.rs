//! Charged lists of bytes and of positions.

use std::fmt;
use std::ops::Deref;

use tensorscope_base::Result;
use tensorscope_core::{Context, List, Scratch};

/// Bytes that are appended piece by piece, with `write!` if they are text.
pub(crate) struct ByteList(List<u8>);

impl ByteList {
    /// No bytes.
    pub fn new(ctx: &Context) -> Result<Self> {
        List::with_capacity(ctx, 0).map(Self)
    }

    /// Appends `bytes`.
    pub fn extend(&mut self, bytes: &[u8]) -> Result<()> {
        self.0.extend_from_slice(bytes)
    }

    pub(crate) fn write_fmt(&mut self, text: fmt::Arguments) -> Result<()> {
        struct Appender<'a>(&'a mut ByteList, Result<()>);
        impl fmt::Write for Appender<'_> {
            fn write_str(&mut self, text: &str) -> fmt::Result {
                self.0.extend(text.as_bytes()).map_err(|error| {
                    self.1 = Err(error);
                    fmt::Error
                })
            }
        }
        let mut writer = Appender(self, Ok(()));
        fmt::write(&mut writer, text).or(writer.1)
    }
}

impl Deref for ByteList {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.0
    }
}

/// The positions `0..len`, ordered by `key` and then by position.
pub(crate) fn ordered_by<K: Ord>(
    ctx: &Context,
    len: usize,
    key: impl Fn(usize) -> K,
) -> Result<Scratch<usize>> {
    let mut order = ctx.scratch(len)?;
    order.iter_mut().zip(0..).for_each(|(slot, position)| *slot = position);
    order.sort_unstable_by_key(|&position| (key(position), position));
    Ok(order)
}

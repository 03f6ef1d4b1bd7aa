//! Names and other strings from a file.

use std::fmt;
use std::ops::Index;

use tensorscope_base::Result;
use tensorscope_core::{Context, List};
use tensorscope_io::parsing::Quoted;

/// A string that pays for its bytes. It prints short and in quotes, as messages want it.
pub struct Text(List<u8>);

impl Text {
    pub(crate) fn new(ctx: &Context, text: &str) -> Result<Self> {
        let mut bytes = List::with_capacity(ctx, text.len())?;
        bytes.extend_from_slice(text.as_bytes())?;
        Ok(Self(bytes))
    }

    /// Fails unless the bytes are UTF-8.
    pub(crate) fn from_utf8(bytes: List<u8>) -> Option<Self> {
        str::from_utf8(&bytes).is_ok().then_some(Self(bytes))
    }

    /// The string itself.
    pub fn as_str(&self) -> &str {
        // SAFETY: both constructors establish that the bytes are UTF-8.
        unsafe { str::from_utf8_unchecked(&self.0) }
    }
}

impl fmt::Display for Text {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Quoted(&self.0).fmt(f)
    }
}

/// A list of strings from a file or a caller, which need not be UTF-8.
pub struct Texts {
    bytes: List<u8>,
    ends: List<usize>,
}

impl Texts {
    pub(crate) fn new(ctx: &Context) -> Result<Self> {
        Ok(Self { bytes: List::with_capacity(ctx, 0)?, ends: List::with_capacity(ctx, 0)? })
    }

    pub(crate) fn push(&mut self, text: &[u8]) -> Result<()> {
        self.unfinished().extend_from_slice(text)?;
        self.finish()
    }

    /// What is appended to this becomes the next string at [`Self::finish`].
    pub(crate) fn unfinished(&mut self) -> &mut List<u8> {
        &mut self.bytes
    }

    pub(crate) fn finish(&mut self) -> Result<()> {
        self.ends.push(self.bytes.len())
    }

    /// The strings, in order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &[u8]> + Clone {
        (0..self.ends.len()).map(|index| &self[index])
    }
}

impl Index<usize> for Texts {
    type Output = [u8];

    fn index(&self, index: usize) -> &[u8] {
        let start = index.checked_sub(1).map_or(0, |previous| self.ends[previous]);
        &self.bytes[start..self.ends[index]]
    }
}

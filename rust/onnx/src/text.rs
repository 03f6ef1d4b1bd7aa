//! Names from a file.

use std::fmt;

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

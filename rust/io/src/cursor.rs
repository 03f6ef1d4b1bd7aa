//! The tokens that JSON and Python literals have in common.

use tensorscope_base::{Error, Result, error};

use crate::sniff::Quoted;

/// A position in the text of a header. Each method skips white space first.
pub struct Cursor<'a> {
    /// What errors call the text.
    subject: &'static str,
    rest: &'a [u8],
}

impl<'a> Cursor<'a> {
    /// The start of a header.
    pub fn new(text: &'a [u8]) -> Self {
        Self::of("the header", text)
    }

    pub(crate) fn of(subject: &'static str, text: &'a [u8]) -> Self {
        Self { subject, rest: text }
    }

    /// What has not been read, from the next token on.
    pub(crate) fn rest(&mut self) -> &'a [u8] {
        self.rest = self.rest.trim_ascii_start();
        self.rest
    }

    /// Reads the next `count` bytes, which the caller has seen in [`Self::rest`].
    pub(crate) fn advance(&mut self, count: usize) -> &'a [u8] {
        let taken;
        (taken, self.rest) = self.rest.split_at(count);
        taken
    }

    /// Reads `token` if it is next.
    pub(crate) fn eat(&mut self, token: &str) -> bool {
        self.rest().strip_prefix(token.as_bytes()).map(|rest| self.rest = rest).is_some()
    }

    pub(crate) fn expect(&mut self, token: &str) -> Result<()> {
        if self.eat(token) { Ok(()) } else { Err(self.expected(&format!("'{token}'"))) }
    }

    pub(crate) fn expect_end(&mut self) -> Result<()> {
        if self.rest().is_empty() { Ok(()) } else { Err(self.expected("nothing more")) }
    }

    /// Reads a size or an offset.
    pub(crate) fn size(&mut self) -> Result<usize> {
        let digits = self.rest().iter().take_while(|byte| byte.is_ascii_digit()).count();
        let value = str::from_utf8(&self.rest[..digits]).ok().and_then(|it| it.parse().ok());
        let value = value.ok_or_else(|| self.expected("an integer from 0 to 2^64 - 1"))?;
        self.advance(digits);
        Ok(value)
    }

    pub(crate) fn expected(&mut self, wanted: &str) -> Error {
        let subject = self.subject;
        match self.rest() {
            [] => error!(Format, "{subject} ends where {wanted} should follow"),
            rest => {
                let found = Quoted(rest[..rest.len().min(32)].trim_ascii_end());
                error!(Format, "{subject} has {found} where {wanted} should be")
            }
        }
    }
}

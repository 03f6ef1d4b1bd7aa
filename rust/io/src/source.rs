//! Where bytes come from: a file, a caller's stream, or an entry of an archive.

use std::fmt::Display;

use tensorscope_base::{Error, Result};
use tensorscope_core::Foreign;

use crate::failure::cut_off;
use crate::sniff;

/// Bytes that can be read once, in order.
pub trait Stream {
    /// Reads some bytes and returns their number, which is zero only at the end. `into` is not empty.
    fn read(&mut self, into: &mut [u8]) -> Result<usize>;

    /// How many bytes are left, if that is known.
    fn remaining(&self) -> Option<u64> {
        None
    }

    /// Whether [`Self::remaining`] is a fact, and not just what an archive declares.
    fn is_measured(&self) -> bool {
        false
    }

    /// Passes over the next `len` bytes and lends them in place, if they lie in a file at a
    /// multiple of `alignment`.
    fn map(&mut self, _len: usize, _alignment: usize) -> Result<Option<Foreign>> {
        Ok(None)
    }
}

impl Stream for &[u8] {
    fn read(&mut self, into: &mut [u8]) -> Result<usize> {
        let taken;
        (taken, *self) = self.split_at(self.len().min(into.len()));
        into[..taken.len()].copy_from_slice(taken);
        Ok(taken.len())
    }
}

impl dyn Stream + '_ {
    /// Reads until `into` is full or the stream ends, and returns the number of bytes.
    pub fn fill(&mut self, into: &mut [u8]) -> Result<usize> {
        let mut filled = 0;
        while filled < into.len() {
            match self.read(&mut into[filled..])? {
                0 => break,
                count => filled += count,
            }
        }
        Ok(filled)
    }

    /// Fills `into` with `what`.
    pub fn exact(&mut self, into: &mut [u8], what: impl Display) -> Result<()> {
        match self.fill(into)? {
            found if found < into.len() => Err(cut_off(what, into.len() as u64, found as u64)),
            _ => Ok(()),
        }
    }

    pub(crate) fn array<const N: usize>(&mut self, what: &str) -> Result<[u8; N]> {
        let mut bytes = [0; N];
        self.exact(&mut bytes, what).map(|()| bytes)
    }

    /// Fails if the stream is known to be too short for `what`.
    pub fn require(&self, needed: u64, what: impl Display) -> Result<()> {
        match self.remaining() {
            Some(found) if found < needed => Err(cut_off(what, needed, found)),
            _ => Ok(()),
        }
    }

    /// Like [`Self::require`] where only reading can tell. It uses up the stream, and gives up on a
    /// long one.
    pub fn require_by_reading(&mut self, needed: usize, what: impl Display) -> Result<()> {
        const PATIENCE: usize = 16 << 20;
        let (mut piece, mut found) = ([0; 4096], 0);
        while !self.is_measured() && found < needed.min(PATIENCE) {
            let wanted = piece.len().min(needed - found);
            match self.read(&mut piece[..wanted])? {
                0 => return Err(cut_off(what, needed as u64, found as u64)),
                count => found += count,
            }
        }
        Ok(())
    }

    /// The error for a stream that starts with `seen`, and so is not `expected`.
    pub(crate) fn mistaken_for(&mut self, expected: &str, seen: &[u8]) -> Error {
        let mut prefix = [0; sniff::PREFIX];
        let known = seen.len().min(prefix.len());
        prefix[..known].copy_from_slice(&seen[..known]);
        match self.fill(&mut prefix[known..]) {
            Ok(more) => sniff::mistaken_for(expected, &prefix[..known + more]),
            Err(error) => error,
        }
    }
}

//! Where bytes come from: a file, a caller's stream, or an entry of an archive.

use std::fmt::Display;
use std::future::poll_fn;
use std::task::Poll;

use tensorscope_base::{Error, Result};
use tensorscope_core::Foreign;

use crate::failure::cut_off;
use crate::sniff;

/// Bytes that can be read once, in order.
pub trait Stream: Send {
    /// Reads some bytes and returns their number, which is zero only at the end. `into` is not empty.
    /// If none has arrived yet it is pending, and the same read is tried again later.
    fn try_read(&mut self, into: &mut [u8]) -> Result<Poll<usize>>;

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
    fn try_read(&mut self, into: &mut [u8]) -> Result<Poll<usize>> {
        let taken;
        (taken, *self) = self.split_at(self.len().min(into.len()));
        into[..taken.len()].copy_from_slice(taken);
        Ok(Poll::Ready(taken.len()))
    }
}

/// Awaits the first `attempt` that is not pending.
pub(crate) fn when_ready<T>(
    mut attempt: impl FnMut() -> Result<Poll<T>>,
) -> impl Future<Output = Result<T>> {
    poll_fn(move |_| attempt()?.map(Ok))
}

impl dyn Stream + '_ {
    /// Awaits [`Stream::try_read`].
    pub async fn read(&mut self, into: &mut [u8]) -> Result<usize> {
        when_ready(|| self.try_read(into)).await
    }

    /// Reads until `into` is full or the stream ends, and returns the number of bytes.
    pub async fn fill(&mut self, into: &mut [u8]) -> Result<usize> {
        let mut filled = 0;
        while filled < into.len() {
            match self.read(&mut into[filled..]).await? {
                0 => break,
                count => filled += count,
            }
        }
        Ok(filled)
    }

    /// Fills `into` with `what`.
    pub async fn exact(&mut self, into: &mut [u8], what: impl Display) -> Result<()> {
        match self.fill(into).await? {
            found if found < into.len() => Err(cut_off(what, into.len() as u64, found as u64)),
            _ => Ok(()),
        }
    }

    pub(crate) async fn array<const N: usize>(&mut self, what: &str) -> Result<[u8; N]> {
        let mut bytes = [0; N];
        self.exact(&mut bytes, what).await.map(|()| bytes)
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
    pub async fn require_by_reading(&mut self, needed: usize, what: impl Display) -> Result<()> {
        const PATIENCE: usize = 16 << 20;
        // Not charged, since memory has just been refused. An array would enlarge every reader.
        let (mut piece, mut found) = (vec![0; 4096], 0);
        while !self.is_measured() && found < needed.min(PATIENCE) {
            let wanted = piece.len().min(needed - found);
            match self.read(&mut piece[..wanted]).await? {
                0 => return Err(cut_off(what, needed as u64, found as u64)),
                count => found += count,
            }
        }
        Ok(())
    }

    /// The error for a stream that starts with `seen`, and so is not `expected`.
    pub(crate) async fn mistaken_for(&mut self, expected: &str, seen: &[u8]) -> Error {
        let mut prefix = [0; sniff::PREFIX];
        let known = seen.len().min(prefix.len());
        prefix[..known].copy_from_slice(&seen[..known]);
        match self.fill(&mut prefix[known..]).await {
            Ok(more) => sniff::mistaken_for(expected, &prefix[..known + more]),
            Err(error) => error,
        }
    }
}

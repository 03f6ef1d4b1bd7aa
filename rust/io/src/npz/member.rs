//! One entry of a zip archive as a stream, inflated and checked.

use std::ops::Range;
use std::task::Poll::{self, Pending, Ready};

use tensorscope_base::{Result, bail, ensure};
use tensorscope_core::{Context, Foreign, Scratch};

use super::zlib::{Codec, CodecMode, crc32};
use super::{DEFLATED, ENCRYPTED, STORED};
use crate::stream::when_ready;
use crate::{ArrayInfo, Stream, npy};

const OTHER_ENTRIES: &str =
    "\n  Npz.names(path) lists every entry, and Npz.read(path, name) reads any of the others.";
const LOOKAHEAD: usize = 32 << 10;
/// What is read before it is summed, so that the checksum finds it in the cache.
const CHUNK: usize = 8 << 20;
/// Deflate spends at least two bits on a run of at most 258 bytes.
const MAX_RATIO: u64 = 1032;

/// A stream that keeps what the inflater has read past the end of an entry.
pub(super) struct Lookahead<'a> {
    stream: &'a mut dyn Stream,
    buffer: Scratch<u8>,
    unread: Range<usize>,
}

impl<'a> Lookahead<'a> {
    pub fn new(ctx: &Context, stream: &'a mut dyn Stream) -> Result<Self> {
        Ok(Self { stream, buffer: ctx.scratch(LOOKAHEAD)?, unread: 0..0 })
    }

    fn peek(&mut self) -> Result<Poll<&[u8]>> {
        if self.unread.is_empty() {
            let Ready(count) = self.stream.try_read(&mut self.buffer)? else { return Ok(Pending) };
            self.unread = 0..count;
        }
        Ok(Ready(&self.buffer[self.unread.clone()]))
    }
}

impl Stream for Lookahead<'_> {
    fn try_read(&mut self, into: &mut [u8]) -> Result<Poll<usize>> {
        if self.unread.is_empty() {
            return self.stream.try_read(into);
        }
        let count = into.len().min(self.unread.len());
        into[..count].copy_from_slice(&self.buffer[self.unread.start..][..count]);
        self.unread.start += count;
        Ok(Ready(count))
    }
}

/// What an archive says about an entry.
#[derive(Clone, Copy)]
pub(super) struct Declared {
    pub flags: u16,
    pub method: u16,
    /// Unknown in a stream whose writer put them after the data.
    pub sizes: Option<MemberSizes>,
}

#[derive(Clone, Copy)]
pub(super) struct MemberSizes {
    pub compressed: u64,
    pub plain: u64,
}

pub(super) struct Member<'a, 'b> {
    input: &'a mut Lookahead<'b>,
    inflater: Option<Codec>,
    declared_size: Option<u64>,
    done: MemberSizes,
    ended: bool,
    crc: u32,
}

impl<'a, 'b> Member<'a, 'b> {
    pub fn new(ctx: &Context, input: &'a mut Lookahead<'b>, declared: Declared) -> Result<Self> {
        ensure!(declared.flags & ENCRYPTED == 0, Format, "it is encrypted");
        let (inflater, ratio) = match declared.method {
            STORED => (None, 1),
            DEFLATED => (Some(Codec::new(ctx, CodecMode::Inflate)?), MAX_RATIO),
            other => bail!(
                Format,
                "it is compressed by method {}, and NumPy writes only stored and deflated entries",
                rawzip::CompressionMethod::new(other)
            ),
        };
        if let Some(MemberSizes { compressed, plain }) = declared.sizes {
            ensure!(
                plain <= compressed.saturating_mul(ratio) && (ratio > 1 || plain == compressed),
                Format,
                "it declares {plain} bytes, which its {compressed} bytes of data cannot give"
            );
        }
        let (declared_size, done) =
            (declared.sizes.map(|it| it.plain), MemberSizes { compressed: 0, plain: 0 });
        Ok(Self { input, inflater, declared_size, done, ended: false, crc: 0 })
    }

    /// Reads up to the elements of the array, which must be all that is left of the entry.
    pub async fn array(&mut self, ctx: &Context<'_>) -> Result<ArrayInfo> {
        let info = npy::read_header(ctx, self, OTHER_ENTRIES).await?;
        if let Some(surplus @ 1..) = self.remaining().map(|left| left - info.bytes() as u64) {
            bail!(Format, "its header is wrong: {surplus} bytes are left over after {info}");
        }
        Ok(info)
    }

    /// Whether some of the entry was mapped or not asked for, and so cannot be checked.
    pub fn is_unread(&self) -> bool {
        self.remaining().is_some_and(|left| left > 0)
    }

    /// Checks that the entry ends here, and returns its checksum and true sizes.
    pub async fn finish(mut self) -> Result<(u32, MemberSizes)> {
        let size = self.done.plain;
        ensure!(!self.is_unread(), Format, "it ends after {size} bytes, fewer than it declares");
        ensure!(
            when_ready(|| self.inflate(&mut [0])).await? == 0,
            Format,
            "it inflates past the {size} bytes that it declares"
        );
        Ok((self.crc, self.done))
    }

    fn inflate(&mut self, into: &mut [u8]) -> Result<Poll<usize>> {
        while let Some(inflater) = &mut self.inflater
            && !self.ended
        {
            let Ready(input) = self.input.peek()? else { return Ok(Pending) };
            let progress = inflater.step(input, into, false)?;
            self.input.unread.start += progress.consumed;
            self.done.compressed += progress.consumed as u64;
            self.ended = progress.ended;
            if progress.produced > 0 {
                return Ok(Ready(progress.produced));
            }
            ensure!(progress.consumed > 0 || self.ended, Format, "its compressed data is cut off");
        }
        Ok(Ready(0))
    }
}

impl Stream for Member<'_, '_> {
    fn try_read(&mut self, into: &mut [u8]) -> Result<Poll<usize>> {
        let wanted =
            self.remaining().unwrap_or(u64::MAX).min(into.len().min(CHUNK) as u64) as usize;
        let count = match &mut into[..wanted] {
            [] => Ready(0),
            into if self.inflater.is_some() => self.inflate(into)?,
            into => match self.input.try_read(into)? {
                Ready(0) => bail!(Format, "it is cut off after {} bytes", self.done.plain),
                count => count,
            },
        };
        let Ready(count) = count else { return Ok(Pending) };
        self.done.plain += count as u64;
        self.crc = crc32(self.crc, &into[..count]);
        Ok(Ready(count))
    }

    fn remaining(&self) -> Option<u64> {
        self.declared_size.map(|size| size - self.done.plain)
    }

    fn is_measured(&self) -> bool {
        self.inflater.is_none() && self.input.stream.is_measured()
    }

    fn map(&mut self, len: usize, alignment: usize) -> Result<Option<Foreign>> {
        if self.inflater.is_some() { Ok(None) } else { self.input.stream.map(len, alignment) }
    }
}

pub(super) fn check_crc(actual: u32, declared: u32) -> Result<()> {
    ensure!(
        actual == declared,
        Format,
        "it is corrupt: its CRC-32 is {actual:08x}, not {declared:08x}"
    );
    Ok(())
}

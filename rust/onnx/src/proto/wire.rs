//! Protocol buffers, read once from front to back, so that weights go straight to their tensors.

use std::ops::Range;

use tensorscope_base::{DType, Error, Result, bail, ensure, error};
use tensorscope_core::{Context, List, Scratch, Tensor};
use tensorscope_io::Stream;
use tensorscope_io::parsing::{PREFIX, cut_off, mistaken_for};

use crate::{Text, Texts};

const BUFFER: usize = 16 << 10;
/// The most bytes in a name.
pub const MAX_TEXT: u64 = 1 << 16;
/// The end of a stream whose length is not known.
const UNKNOWN: u64 = u64::MAX;

/// One field of a message.
#[derive(Clone, Copy)]
pub struct Field {
    pub number: u64,
    pub payload: Payload,
}

#[derive(Clone, Copy)]
pub enum Payload {
    Varint(u64),
    Fixed32([u8; 4]),
    Fixed64([u8; 8]),
    /// This many bytes, which come next.
    Bytes(u64),
}

impl Field {
    pub fn int(self) -> Result<i64> {
        match self.payload {
            Payload::Varint(value) => Ok(value as i64),
            _ => Err(self.mistyped("an integer")),
        }
    }

    pub fn float(self) -> Result<f32> {
        match self.payload {
            Payload::Fixed32(bytes) => Ok(f32::from_le_bytes(bytes)),
            _ => Err(self.mistyped("a float")),
        }
    }

    pub(super) fn len(self) -> Result<u64> {
        match self.payload {
            Payload::Bytes(len) => Ok(len),
            _ => Err(self.mistyped("a string or a message")),
        }
    }

    fn mistyped(self, expected: &str) -> Error {
        error!(Format, "it is corrupt: field {} of a message is not {expected}", self.number)
    }
}

/// A place among the fields of a message, which must be read to its end.
pub struct FieldCursor {
    /// Where the next field starts.
    next: u64,
    /// Where the message around this one ends.
    outer_end: u64,
}

pub struct Reader<'a> {
    pub ctx: Context<'a>,
    stream: &'a mut dyn Stream,
    buffer: Scratch<u8>,
    /// The part of the buffer that is still to be read.
    unread: Range<usize>,
    position: u64,
    /// Where the innermost message ends.
    end: u64,
    prefix: ([u8; PREFIX], usize),
}

impl<'a> Reader<'a> {
    pub async fn new(ctx: &Context<'a>, stream: &'a mut dyn Stream) -> Result<Self> {
        let end = stream.remaining().filter(|_| stream.is_measured()).unwrap_or(UNKNOWN);
        let (mut buffer, mut prefix) = (ctx.scratch(BUFFER)?, [0; PREFIX]);
        let len = stream.fill(&mut prefix).await?;
        buffer[..PREFIX].copy_from_slice(&prefix);
        let prefix = (prefix, len);
        Ok(Self { ctx: *ctx, stream, buffer, unread: 0..len, position: 0, end, prefix })
    }

    /// The error that says what the file is instead.
    pub fn mistaken_for(&self, expected: &str) -> Error {
        mistaken_for(expected, &self.prefix.0[..self.prefix.1])
    }

    /// The fields of the whole file.
    pub fn file(&self) -> FieldCursor {
        FieldCursor { next: self.position, outer_end: self.end }
    }

    /// The fields of the message that `field` holds.
    pub fn message(&mut self, field: Field) -> Result<FieldCursor> {
        let outer_end = std::mem::replace(&mut self.end, self.position + field.len()?);
        Ok(FieldCursor { next: self.position, outer_end })
    }

    /// The next field, after skipping what was left unread of the last.
    pub async fn next(&mut self, fields: &mut FieldCursor) -> Result<Option<Field>> {
        self.pieces(fields.next - self.position, |_| Ok(())).await?;
        if self.position >= self.end || (self.end == UNKNOWN && !self.refill().await?) {
            self.end = fields.outer_end;
            return Ok(None);
        }
        let key = self.varint().await?;
        let payload = match key & 7 {
            _ if key >> 3 == 0 => None,
            0 => Some(Payload::Varint(self.varint().await?)),
            1 => Some(Payload::Fixed64(self.array().await?)),
            2 => Some(Payload::Bytes(self.varint().await?)),
            5 => Some(Payload::Fixed32(self.array().await?)),
            _ => None,
        };
        let Some(payload) = payload else {
            bail!(Format, "it is corrupt: no field starts before byte {}", self.position);
        };
        let len = if let Payload::Bytes(len) = payload { len } else { 0 };
        fields.next = self.position.saturating_add(len);
        if fields.next > self.end.min(i64::MAX as u64) {
            return Err(self.ends_early(len, self.end - self.position));
        }
        Ok(Some(Field { number: key >> 3, payload }))
    }

    pub async fn text(&mut self, field: Field) -> Result<Text> {
        let len = field.len()?;
        ensure!(len <= MAX_TEXT, Format, "a string of {len} bytes is over the limit of {MAX_TEXT}");
        let mut bytes = List::with_capacity(&self.ctx, len as usize)?;
        self.append(field, &mut bytes).await?;
        Text::from_utf8(bytes).ok_or_else(|| error!(Format, "it is corrupt: a string is not UTF-8"))
    }

    /// Adds a string of any length, which need not be text, to a list.
    pub async fn append_text(&mut self, field: Field, to: &mut Texts) -> Result<()> {
        self.append(field, to.unfinished()).await?;
        to.finish()
    }

    /// Shows `visit` each integer of a repeated field, packed or not.
    pub async fn ints(
        &mut self,
        field: Field,
        mut visit: impl FnMut(i64) -> Result<()>,
    ) -> Result<()> {
        if !matches!(field.payload, Payload::Bytes(_)) {
            return visit(field.int()?);
        }
        let FieldCursor { outer_end, .. } = self.message(field)?;
        while self.position < self.end {
            visit(self.varint().await? as i64)?;
        }
        self.end = outer_end;
        Ok(())
    }

    /// Appends the bytes of a string, or of floats that are packed or not.
    pub async fn append(&mut self, field: Field, to: &mut List<u8>) -> Result<()> {
        match field.payload {
            Payload::Fixed32(bytes) => to.extend_from_slice(&bytes),
            Payload::Fixed64(bytes) => to.extend_from_slice(&bytes),
            _ => self.pieces(field.len()?, |piece| to.extend_from_slice(piece)).await,
        }
    }

    /// The bytes of a field as a `uint8` vector.
    pub async fn bytes(&mut self, field: Field) -> Result<Tensor> {
        let (len, held) = (field.len()? as usize, self.unread.len());
        let mut tensor = match self.ctx.uninit(DType::UInt8, &[len]) {
            Ok(tensor) => tensor,
            Err(refusal) => {
                // A length that lies is the file's fault, and not a lack of memory.
                self.stream.require_by_reading(len.saturating_sub(held), "a tensor").await?;
                return Err(refusal);
            }
        };
        let bytes = tensor.fresh_bytes();
        let (buffered, direct) = bytes.split_at_mut(if len < BUFFER { len } else { held });
        self.copy_to(buffered).await?;
        self.stream.exact(direct, "the rest of a tensor").await?;
        self.position += direct.len() as u64;
        Ok(tensor)
    }

    async fn varint(&mut self) -> Result<u64> {
        let mut value = 0;
        for shift in (0..64).step_by(7) {
            if self.position == self.end || (self.unread.is_empty() && !self.refill().await?) {
                return Err(self.ends_early(1, 0));
            }
            let byte = self.buffer[self.unread.start];
            self.unread.start += 1;
            self.position += 1;
            value |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Ok(value);
            }
        }
        bail!(Format, "it is corrupt: the integer before byte {} is too long", self.position)
    }

    async fn array<const N: usize>(&mut self) -> Result<[u8; N]> {
        let mut bytes = [0; N];
        if self.end - self.position < N as u64 {
            return Err(self.ends_early(N as u64, self.end - self.position));
        }
        self.copy_to(&mut bytes).await.map(|()| bytes)
    }

    async fn copy_to(&mut self, mut into: &mut [u8]) -> Result<()> {
        let len = into.len() as u64;
        let copy = |piece: &[u8]| {
            into.split_off_mut(..piece.len()).expect("the pieces add up").copy_from_slice(piece);
            Ok(())
        };
        self.pieces(len, copy).await
    }

    /// Shows `visit` the next `len` bytes.
    async fn pieces(&mut self, len: u64, mut visit: impl FnMut(&[u8]) -> Result<()>) -> Result<()> {
        let mut left = len;
        while left > 0 {
            if !self.refill().await? {
                return Err(self.ends_early(len, len - left));
            }
            let count = left.min(self.unread.len() as u64);
            visit(&self.buffer[self.unread.start..][..count as usize])?;
            self.unread.start += count as usize;
            self.position += count;
            left -= count;
        }
        Ok(())
    }

    /// Whether there is a byte to read.
    async fn refill(&mut self) -> Result<bool> {
        if self.unread.is_empty() {
            self.unread = 0..self.stream.read(&mut self.buffer).await?;
        }
        Ok(!self.unread.is_empty())
    }

    #[cold]
    fn ends_early(&self, needed: u64, found: u64) -> Error {
        cut_off(format_args!("the field at byte {}", self.position), needed, found)
    }
}

//! The header of a safetensors file: its length, then JSON such as
//! `{"bias": {"dtype": "F32", "shape": [4], "data_offsets": [0, 16]}}`.

use std::ops::Range;

use tensorscope_base::{DType, Result, bail, ensure, error};
use tensorscope_core::{Context, Dims, Scratch};

use super::{MAX_HEADER, METADATA_KEY, Metadata};
use crate::array::push_axis;
use crate::cursor::Cursor;
use crate::failure::{cut_off, within_entry};
use crate::json::{self, Escaped};
use crate::list::{ByteList, ordered_by};
use crate::sniff::Quoted;
use crate::{ArrayInfo, Named, Stream};

/// The format's name for each of [`DType::ALL`] but the last, `complex128`, which it lacks.
pub(super) const DTYPE_NAMES: [&str; 14] = [
    "BOOL", "I8", "I16", "I32", "I64", "U8", "U16", "U32", "U64", "F16", "BF16", "F32", "F64",
    "C64",
];

/// The format's other dtypes. An entry that has one stands in the way only if it is asked for.
const FOREIGN_DTYPES: [&str; 8] =
    ["F4", "F6_E2M3", "F6_E3M2", "F8_E4M3", "F8_E4M3FNUZ", "F8_E5M2", "F8_E5M2FNUZ", "F8_E8M0"];

pub(super) struct HeaderEntry {
    /// The array, or the name of its foreign dtype.
    array: Result<ArrayInfo, &'static str>,
    /// Where its bytes are, counted from the end of the header.
    pub bytes: Range<u64>,
}

impl HeaderEntry {
    pub fn info(&self) -> Result<&ArrayInfo> {
        self.array.as_ref().map_err(|dtype| {
            error!(
                Format,
                "with dtype {dtype}, it holds floats of 8 bits or fewer, which have no tensor \
                 dtype\n  SafeTensors.names(path) lists every entry, and \
                 SafeTensors.read(path, name) reads any of the others."
            )
        })
    }
}

pub(super) struct Header {
    pub entries: Named<HeaderEntry>,
    /// The positions of the entries in the order of their bytes, which leave no gap.
    pub by_offset: Scratch<usize>,
    /// Where the data starts in the file.
    pub len: u64,
}

impl Header {
    /// Reads up to the data, and checks that the entries account for exactly all of it.
    pub async fn read(
        ctx: &Context<'_>,
        stream: &mut dyn Stream,
        mut metadata: Option<&mut Metadata>,
    ) -> Result<Self> {
        let text = read_text(ctx, stream).await?;
        let (mut cursor, mut entries) = (Cursor::new(&text), Named::new(ctx)?);
        json::object(&mut cursor, |name, cursor| {
            ctx.check_stop()?;
            if name.is(METADATA_KEY) {
                return read_metadata(cursor, metadata.as_deref_mut());
            }
            let entry = within_entry(name.raw(), || parse_entry(cursor))?;
            entries.pay_for_shape(entry.array.as_ref().map_or(0, |info| info.shape().len()))?;
            entries.push(name, entry)
        })?;
        cursor.expect_end()?;

        let span = |position| entries.value(position).bytes.clone();
        let by_offset = ordered_by(ctx, entries.len(), |it| (span(it).start, span(it).end))?;
        let mut covered = 0;
        for &position in by_offset.iter() {
            let (Range { start, end }, name) =
                (span(position), Quoted(entries.name_bytes(position)));
            let fault = if start < covered { "overlaps another" } else { "leaves a gap" };
            ensure!(
                start == covered,
                Format,
                "entry {name} {fault}: it starts at {start}, not {covered}"
            );
            covered = end;
        }
        stream.require(covered, "the data")?;
        if let Some(surplus @ 1..) = stream.remaining().map(|left| left - covered) {
            bail!(
                Format,
                "its header is wrong: {surplus} bytes are left over after the last entry"
            );
        }
        Ok(Self { entries, by_offset, len: 8 + text.len() as u64 })
    }
}

async fn read_text(ctx: &Context<'_>, stream: &mut dyn Stream) -> Result<ByteList> {
    let mut start = [0; 9];
    let found = stream.fill(&mut start).await?;
    let [length @ .., first] = start;
    let length = u64::from_le_bytes(length);
    let is_plausible = length <= MAX_HEADER as u64;
    if is_plausible && (1..start.len()).contains(&found) {
        return Err(cut_off("the header", start.len() as u64, found as u64));
    }
    if first != b'{' && !(is_plausible && first.is_ascii_whitespace()) {
        return Err(stream.mistaken_for("a safetensors file", &start[..found]).await);
    }
    if let Some(left) = stream.remaining().filter(|left| left + 1 < length) {
        return Err(cut_off("the header", length, left + 1));
    }
    ensure!(is_plausible, Format, "its header of {length} bytes is over the limit of {MAX_HEADER}");
    ensure!(length > 0, Format, "its header has a length of 0");
    let mut text = ByteList::new(ctx)?;
    text.extend(&[first])?;
    read_json(ctx, stream, &mut text, length as usize).await.map(|()| text)
}

/// Reads until `text` is `length` bytes long. It goes piece by piece and stops at the first byte
/// that JSON cannot have, so a wrong length costs no more memory than the right one.
pub(super) async fn read_json(
    ctx: &Context<'_>,
    stream: &mut dyn Stream,
    text: &mut ByteList,
    length: usize,
) -> Result<()> {
    let mut piece = ctx.scratch(length.min(4096))?;
    while text.len() < length {
        let wanted = piece.len().min(length - text.len());
        let piece = match stream.read(&mut piece[..wanted]).await? {
            0 => return Err(cut_off("the header", length as u64, text.len() as u64)),
            count => &piece[..count],
        };
        if let Some(at) = piece.iter().position(|byte| *byte < b' ' && !b"\t\n\r".contains(byte)) {
            let at = text.len() + at;
            bail!(Format, "its header of {length} bytes has binary data, not JSON, at byte {at}");
        }
        text.extend(piece)?;
    }
    Ok(())
}

/// Reads an object into `metadata`. A value that is not a string is kept as JSON.
pub(super) fn read_metadata(cursor: &mut Cursor, metadata: Option<&mut Metadata>) -> Result<()> {
    let Some(metadata) = metadata else { return json::skip(cursor) };
    if cursor.eat("null") {
        return Ok(());
    }
    json::object(cursor, |key, cursor| match cursor.rest() {
        [b'"', ..] => metadata.push(key, json::string(cursor)?),
        _ => metadata.push(key, json::verbatim(cursor)?),
    })
}

fn parse_entry(cursor: &mut Cursor) -> Result<HeaderEntry> {
    let (mut dtype, mut shape, mut bytes) = (None, None, None);
    json::object(cursor, |key, cursor| {
        let repeated = match key {
            _ if key.is("dtype") => dtype.replace(json::string(cursor)?).is_some(),
            _ if key.is("shape") => shape.replace(parse_shape(cursor)?).is_some(),
            _ if key.is("data_offsets") => bytes.replace(parse_offsets(cursor)?).is_some(),
            _ => return json::skip(cursor),
        };
        ensure!(!repeated, Format, "it has the key {} twice", Quoted(key.raw()));
        Ok(())
    })?;
    let (Some(dtype), Some(shape), Some(bytes)) = (dtype, shape, bytes) else {
        bail!(Format, "it lacks one of \"dtype\", \"shape\" and \"data_offsets\"");
    };
    let array = match parse_dtype(dtype)? {
        Ok(dtype) => Ok(ArrayInfo::new(dtype, &shape)?),
        Err(foreign) => Err(foreign),
    };
    if let Ok(info) = &array {
        let (needed, given) = (info.bytes() as u64, bytes.end - bytes.start);
        ensure!(
            needed == given,
            Format,
            "{info} needs {needed} bytes, but its offsets give {given}"
        );
    }
    Ok(HeaderEntry { array, bytes })
}

fn parse_dtype(name: Escaped) -> Result<Result<DType, &'static str>> {
    let ours = DTYPE_NAMES.iter().position(|it| name.is(it)).map(|at| Ok(DType::ALL[at]));
    ours.or_else(|| FOREIGN_DTYPES.into_iter().find(|it| name.is(it)).map(Err))
        .ok_or_else(|| error!(Format, "it has the unknown dtype {}", Quoted(name.raw())))
}

fn parse_shape(cursor: &mut Cursor) -> Result<Dims> {
    let mut shape = Dims::new();
    json::array(cursor, |cursor| push_axis(&mut shape, cursor.size()?)).map(|()| shape)
}

fn parse_offsets(cursor: &mut Cursor) -> Result<Range<u64>> {
    cursor.expect("[")?;
    let start = cursor.size()?;
    cursor.expect(",")?;
    let end = cursor.size()?;
    cursor.expect("]")?;
    ensure!(start <= end, Format, "its offsets [{start}, {end}] run backwards");
    Ok(start as u64..end as u64)
}

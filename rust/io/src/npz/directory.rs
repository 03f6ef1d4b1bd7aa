//! Reads an archive in a file through its central directory, so that any entry can be reached.

use std::io;
use std::ops::Range;

use rawzip::{ZipArchive, ZipArchiveEntryWayfinder, ZipLocator};
use tensorscope_base::{Error, Result, ensure, error};
use tensorscope_core::Context;

use super::member::{Declared, Lookahead, Member, MemberSizes, check_crc};
use super::{END_OF_DIRECTORY, EXPECTED, LOCAL_HEADER, entry_name};
use crate::data::Take;
use crate::failure::{io_error, within_entry};
use crate::file::InputFile;
use crate::{Named, Stream, at_once};

/// Holds the longest record of a directory: a name, extra fields and a comment of 64 KiB each.
const LONGEST_RECORD: u64 = 3 << 16;
/// The end record is at most this far from the end of the file, which a comment may take up.
const END_SEARCH: u64 = 66 << 10;

struct Record {
    place: ZipArchiveEntryWayfinder,
    declared: Declared,
    crc: u32,
}

pub(super) struct Directory<'a> {
    archive: ZipArchive<&'a InputFile<'a>>,
    records: Named<Record>,
    selected: Range<usize>,
}

impl<'a> Directory<'a> {
    pub fn read(ctx: &Context<'a>, input: &'a InputFile<'a>, only: Option<&str>) -> Result<Self> {
        let stream: &mut dyn Stream = &mut input.all();
        let mut start = [0; 4];
        let found = at_once(stream.fill(&mut start))?;
        if found == 0 || !(LOCAL_HEADER.starts_with(&start[..found]) || start == END_OF_DIRECTORY) {
            return Err(at_once(stream.mistaken_for(EXPECTED, &start[..found])));
        }

        let mut buffer = ctx.scratch(input.len().clamp(1 << 10, LONGEST_RECORD) as usize)?;
        let archive = (ZipLocator::new().max_search_space(END_SEARCH))
            .locate_in_reader(input, &mut buffer, input.len())
            .map_err(|(_, error)| explain(input, error))?;
        let (mut records, mut count) = (Named::new(ctx)?, 0u64);
        let mut entries = archive.entries(&mut buffer);
        while let Some(entry) = entries.next_entry().map_err(|error| explain(input, error))? {
            ctx.check_stop()?;
            count += 1;
            let Some(name) = entry_name(entry.file_path().as_bytes())? else { continue };
            let sizes = MemberSizes {
                compressed: entry.compressed_size_hint(),
                plain: entry.uncompressed_size_hint(),
            };
            let (flags, method) = (entry.flags().bits(), entry.compression_method().as_u16());
            let declared = Declared { flags, method, sizes: Some(sizes) };
            records
                .push(name, Record { place: entry.wayfinder(), declared, crc: entry.crc32() })?;
        }
        // Writers without zip64 let the count wrap around.
        let claimed = archive.entries_hint();
        ensure!(
            count == claimed || count % (1 << 16) == claimed,
            Format,
            "its zip directory has {count} entries, not the {claimed} that it declares"
        );
        let selected = records.select(ctx, only, input.path().display())?;
        Ok(Self { archive, records, selected })
    }

    /// The names of all the entries.
    pub fn into_names(self, ctx: &Context) -> Result<Named<()>> {
        self.records.into_names(ctx)
    }

    /// Applies `take` to each selected entry.
    pub fn take<T>(&self, ctx: &Context, take: &Take<T>) -> Result<Named<T>> {
        let (input, mut taken) = (*self.archive.get_ref(), Named::new(ctx)?);
        for position in self.selected.clone() {
            let (name, record) = (self.records.name(position), self.records.value(position));
            let value = within_entry(name.as_bytes(), || {
                let entry =
                    self.archive.get_entry(record.place).map_err(|error| explain(input, error))?;
                let (start, end) = entry.compressed_data_range();
                let data: &mut dyn Stream = &mut input.section(start..end);
                data.require(end - start, "its data")?;
                let mut data = Lookahead::new(ctx, data)?;
                let mut member = Member::new(ctx, &mut data, record.declared)?;
                let info = at_once(member.array(ctx))?;
                taken.pay_for_shape(info.shape().len())?;
                let value = take(&info, &mut member)?;
                if !member.is_unread() {
                    check_crc(at_once(member.finish())?.0, record.crc)?;
                }
                Ok(value)
            })?;
            taken.push(name, value)?;
        }
        Ok(taken)
    }
}

fn explain(input: &InputFile, error: rawzip::Error) -> Error {
    match error.into_kind() {
        rawzip::ErrorKind::IO(error) if error.kind() != io::ErrorKind::UnexpectedEof => {
            io_error(input.path(), error)
        }
        rawzip::ErrorKind::MissingEndOfCentralDirectory => {
            error!(Format, "it is cut off: the zip directory that ends an archive is missing")
        }
        rawzip::ErrorKind::Eof | rawzip::ErrorKind::IO(_) => {
            error!(Format, "it is cut off, or its zip records point past its end")
        }
        cause => error!(Format, "its zip records are corrupt: {cause}"),
    }
}

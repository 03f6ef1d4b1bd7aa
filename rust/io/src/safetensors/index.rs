//! The index of a sharded checkpoint: JSON such as
//! `{"metadata": {"total_size": 16}, "weight_map": {"bias": "model-00001-of-00002.safetensors"}}`.

use std::ops::Range;
use std::path::{Component, Path};

use tensorscope_base::{Result, ensure, error};
use tensorscope_core::Context;

use super::header::{Header, read_json, read_metadata};
use super::{MAX_HEADER, Metadata, take_entry};
use crate::cursor::Cursor;
use crate::data::Take;
use crate::file::InputFile;
use crate::json;
use crate::list::{ByteList, ordered_by};
use crate::sniff::{PREFIX, Quoted};
use crate::{Named, Stream, at_once};

/// Longer than any system allows a path to be.
const MAX_SHARD_NAME: usize = 4096;

pub(super) struct ShardIndex {
    /// The tensors, and at the same positions the names of their shards.
    tensors: Named<()>,
    shards: Named<()>,
    selected: Range<usize>,
}

impl ShardIndex {
    pub fn read(
        ctx: &Context,
        path: &Path,
        only: Option<&str>,
        mut metadata: Option<&mut Metadata>,
    ) -> Result<Self> {
        InputFile::with(ctx, path, |input| {
            let text = read_text(ctx, input)?;
            let (mut tensors, mut shards) = (Named::new(ctx)?, Named::new(ctx)?);
            let (mut cursor, mut has_map) = (Cursor::new(&text), false);
            json::object(&mut cursor, |key, cursor| match key {
                _ if key.is("metadata") => read_metadata(cursor, metadata.as_deref_mut()),
                _ if key.is("weight_map") => {
                    has_map = true;
                    json::object(cursor, |name, cursor| {
                        tensors.push(name, ())?;
                        shards.push(json::string(cursor)?, ())?;
                        check_shard_name(shards.name(shards.len() - 1))
                    })
                }
                _ => json::skip(cursor),
            })?;
            cursor.expect_end()?;
            ensure!(
                has_map,
                Format,
                "it has no \"weight_map\", so it is not the index of a checkpoint"
            );
            Ok(Self { selected: tensors.select(ctx, only, path.display())?, tensors, shards })
        })
    }

    /// The names of all the tensors.
    pub fn into_names(self) -> Named<()> {
        self.tensors
    }

    /// Applies `take` to each selected entry, opening each shard beside `path` once.
    pub fn take<T>(&self, ctx: &Context, path: &Path, take: &Take<T>) -> Result<Named<T>> {
        let mut taken = Named::new(ctx)?;
        self.selected
            .clone()
            .try_for_each(|position| taken.push(self.tensors.name(position), None))?;
        let shard_of = |slot: usize| self.shards.name(self.selected.start + slot);
        let by_shard = ordered_by(ctx, taken.len(), shard_of)?;
        for slots in by_shard.chunk_by(|&a, &b| shard_of(a) == shard_of(b)) {
            InputFile::with(ctx, &path.with_file_name(shard_of(slots[0])), |shard| {
                let header = at_once(Header::read(ctx, &mut shard.all(), None))?;
                let by_name = header.entries.by_name(ctx)?;
                for &slot in slots {
                    let name = taken.name_bytes(slot);
                    let position = header.entries.find(&by_name, name).ok_or_else(|| {
                        error!(
                            Format,
                            "it has no entry {}, though {} says so",
                            Quoted(name),
                            path.display()
                        )
                    })?;
                    *taken.value_mut(slot) =
                        Some(take_entry(shard, &header, position, &mut taken, take)?);
                }
                Ok(())
            })?;
        }
        taken.filled(ctx)
    }
}

fn read_text(ctx: &Context, input: &InputFile) -> Result<ByteList> {
    let (mut start, length) = ([0; PREFIX], input.len());
    let stream: &mut dyn Stream = &mut input.all();
    let found = at_once(stream.fill(&mut start))?;
    if !start[..found].trim_ascii_start().starts_with(b"{") {
        return Err(at_once(stream.mistaken_for("the index of a checkpoint", &start[..found])));
    }
    ensure!(
        length <= MAX_HEADER as u64,
        Format,
        "its {length} bytes are over the limit of {MAX_HEADER}"
    );
    let mut text = ByteList::new(ctx)?;
    at_once(read_json(ctx, &mut input.all(), &mut text, length as usize)).map(|()| text)
}

/// An index from elsewhere must not be able to name any file on the machine.
fn check_shard_name(name: &str) -> Result<()> {
    let is_below = Path::new(name)
        .components()
        .all(|it| matches!(it, Component::Normal(_) | Component::CurDir));
    ensure!(
        is_below && (1..=MAX_SHARD_NAME).contains(&name.len()) && !name.contains('\0'),
        Format,
        "the shard {} is not a file in or below the folder of the index",
        Quoted(name.as_bytes())
    );
    Ok(())
}

//! Reading a `tokenizer.json`. All of it is checked by a reader that never allocates, before any
//! part is built.

use std::sync::Mutex;

use tensorscope_base::{Result, ensure, error};
use tensorscope_core::{Charge, Context, List};
use tensorscope_io::parsing::{Cursor, PREFIX, at, mistaken_for};
use tensorscope_io::{Stream, json};
use tokenizers::{AddedToken, AddedVocabulary, ModelWrapper, NormalizerWrapper};

use crate::allowance::{JsonSize, under_allowance};
use crate::normalizer::{Cost, with_normalizer};
use crate::stage::{self, REGEX_CACHE_BYTES, Stage};
use crate::template::Templates;
use crate::{Tokenizer, model};

/// Four times the largest that is known, which is Gemma's.
const MAX_FILE_BYTES: u64 = 128 << 20;
pub const MAX_TOKEN_BYTES: usize = 4096;
const MAX_MEMBERS: usize = 32;

/// The members of an object, as they are written. A null is as good as none.
pub struct Members<'a> {
    json: &'a str,
    members: Vec<(json::Escaped<'a>, &'a str)>,
}

impl<'a> Members<'a> {
    pub fn of(json: &'a str) -> Result<Self> {
        ensure!(json.starts_with('{'), Format, "it is not a JSON object");
        let mut members = Vec::new();
        json::object(&mut Cursor::new(json.as_bytes()), |key, cursor| {
            ensure!(
                members.len() < MAX_MEMBERS,
                Format,
                "it has too many keys for a tokenizer.json"
            );
            json::verbatim(cursor).map(|value| members.push((key, value)))
        })?;
        Ok(Self { json, members })
    }

    pub fn get(&self, key: &str) -> Option<&'a str> {
        let value = self.members.iter().rfind(|(it, _)| it.is(key))?.1;
        (value != "null").then_some(value)
    }

    pub fn json_len(&self) -> usize {
        self.json.len()
    }
}

impl Tokenizer {
    /// Reads the rest of a stream, which errors call `name`, and which has `len` bytes if that is
    /// known. If it `lowers_case`, it does so before the file's own normalizers.
    pub async fn read_stream(
        ctx: &Context<'_>,
        name: &str,
        stream: &mut dyn Stream,
        len: Option<u64>,
        lowers_case: bool,
    ) -> Result<Self> {
        let file = read_all(ctx, stream, len.unwrap_or(0)).await;
        file.and_then(|file| Self::parse(ctx, &file, lowers_case)).map_err(|error| at(name, error))
    }

    fn parse(ctx: &Context, file: &[u8], lowers_case: bool) -> Result<Self> {
        let members = Members::of(json::find(file, [])?.unwrap_or_default())?;
        let version = members.get("version").unwrap_or("\"1.0\"");
        ensure!(version == "\"1.0\"", Format, "only version 1.0 of tokenizer.json can be read");
        let model = members.get("model");
        let model =
            model.ok_or_else(|| error!(Format, "it has no \"model\", as a tokenizer.json has"))?;

        let mut tables = Vec::new();
        let mut normalizers = stages(ctx, &members, ["normalizer", "normalizers"], &mut tables)?;
        if lowers_case {
            normalizers.splice(..0, stage::read(ctx, r#"{"type": "Lowercase"}"#, "", &mut tables)?);
        }
        let pre_tokenizers =
            stages(ctx, &members, ["pre_tokenizer", "pretokenizers"], &mut tables)?;
        ensure!(
            pre_tokenizers.iter().filter(|stage| stage.growth > 1).count() <= 1,
            Format,
            "its pre_tokenizer has more than one ByteLevel or Metaspace"
        );
        let decoders = stages(ctx, &members, ["decoder", "decoders"], &mut tables)?;
        let (post_processor, templates) =
            Templates::read(ctx, members.get("post_processor"), &mut tables)
                .map_err(within("post_processor"))?;
        let model = model::read(ctx, model, &mut tables).map_err(within("model"))?;
        let added = members.get("added_tokens").unwrap_or("[]");
        let (added, charge) =
            read_added(ctx, added, &model, &normalizers).map_err(within("added_tokens"))?;
        tables.push(charge);

        let added_tokens = added.get_added_tokens_decoder().values();
        let longest_added = added_tokens.clone().map(|it| it.content.len()).max().unwrap_or(0);
        let strips = added_tokens.clone().any(|it| it.lstrip || it.rstrip || it.single_word);
        let regex_bytes = u64::from(strips) * REGEX_CACHE_BYTES / 2
            + normalizers.iter().map(|stage| stage.regex_bytes).sum::<u64>()
            + pre_tokenizers.iter().map(|stage| stage.regex_bytes).sum::<u64>();
        let padding = json::find(members.get("padding").unwrap_or("{}").as_bytes(), ["pad_id"])?;
        let padding_id = (padding.and_then(|id| id.parse().ok()))
            .or_else(|| ["[PAD]", "<pad>"].iter().find_map(|it| added.token_to_id(it, &model)));
        Ok(Self {
            margin: 64 + longest_added,
            padding_id: padding_id.unwrap_or(0),
            added,
            normalizers,
            pre_tokenizers,
            model,
            post_processor,
            templates,
            decoders,
            regex_bytes,
            cache_bytes: 0.into(),
            cache_charge: Mutex::new(ctx.charge(0)?),
            _tables: tables,
        })
    }
}

async fn read_all(ctx: &Context<'_>, stream: &mut dyn Stream, expected: u64) -> Result<List<u8>> {
    let mut piece = ctx.scratch::<u8>(16 << 10)?;
    let mut count = stream.fill(&mut piece).await?;
    let start = piece[..count].strip_prefix("\u{feff}".as_bytes()).unwrap_or(&piece[..count]);
    if !start.trim_ascii_start().starts_with(b"{") {
        return Err(mistaken_for("a tokenizer.json in UTF-8", &piece[..count.min(PREFIX)]));
    }
    let check_len = |len: u64| {
        ensure!(
            len <= MAX_FILE_BYTES,
            Format,
            "it is over 128 MiB, the limit for a tokenizer.json"
        );
        Ok(())
    };
    check_len(expected)?;
    let mut file = List::with_capacity(ctx, expected as usize)?;
    while count > 0 {
        check_len((file.len() + count) as u64)?;
        file.extend_from_slice(&piece[..count])?;
        count = stream.read(&mut piece).await?;
    }
    Ok(file)
}

fn within(key: &'static str) -> impl Fn(tensorscope_base::Error) -> tensorscope_base::Error {
    move |error| at(format_args!("in \"{key}\""), error)
}

fn stages<T: serde::de::DeserializeOwned>(
    ctx: &Context,
    members: &Members,
    [key, list_key]: [&'static str; 2],
    tables: &mut Vec<Charge>,
) -> Result<Vec<Stage<T>>> {
    let Some(json) = members.get(key) else { return Ok(Vec::new()) };
    stage::read(ctx, json, list_key, tables).map_err(within(key))
}

fn read_added(
    ctx: &Context,
    json: &str,
    model: &ModelWrapper,
    normalizers: &[Stage<NormalizerWrapper>],
) -> Result<(AddedVocabulary, Charge)> {
    /// What the automaton that finds them takes, as it is built.
    const PER_BYTE: u64 = 300;
    let parse = || Ok(serde_json::from_str::<Vec<AddedToken>>(json)?);
    let (tokens, _charge) = under_allowance(ctx, 4 * JsonSize::of(json).bytes, parse)?;
    let is_short = tokens.iter().all(|token| token.content.len() <= MAX_TOKEN_BYTES);
    ensure!(is_short, Format, "a token has over {MAX_TOKEN_BYTES} bytes");
    let len = |is_normalized| {
        let tokens = tokens.iter().filter(|token| token.normalized == is_normalized);
        tokens.map(|token| token.content.len() as u64).sum::<u64>()
    };
    let regex_bytes: u64 = normalizers.iter().map(|stage| stage.regex_bytes).sum();
    let fixed = (256 << 10) + regex_bytes + 600 * tokens.len() as u64 + PER_BYTE * len(false);
    with_normalizer(ctx, normalizers, len(true), Cost { fixed, per_byte: PER_BYTE }, |normalizer| {
        let mut added = AddedVocabulary::new();
        added.add_tokens(tokens.iter().cloned(), model, Some(normalizer))?;
        let ids = added.get_added_tokens_decoder().keys();
        // It would match between any two characters.
        if ids.filter_map(|&id| added.simple_id_to_token(id)).any(|token| token.is_empty()) {
            return Err("nothing is left of a token once it is normalized".into());
        }
        Ok(added)
    })
}

//! Reading the vocabulary. The crate's own reader copies it three times, and leaves a cache in
//! every thread, so this one calls its builders.

use serde::de::DeserializeOwned;
use tensorscope_base::{Result, ensure, error};
use tensorscope_core::{Charge, Context};
use tensorscope_io::json;
use tensorscope_io::parsing::{Cursor, Quoted};
use tokenizers::ModelWrapper;
use tokenizers::models::bpe::{BPE, Merges, Vocab};
use tokenizers::models::unigram::Unigram;
use tokenizers::models::wordlevel::WordLevel;
use tokenizers::models::wordpiece::WordPiece;

use crate::allowance::{JsonSize, under_allowance};
use crate::load::{MAX_TOKEN_BYTES, Members};

/// Every token that a text gives holds a copy of such a marker as `##` or `[UNK]`.
const MAX_MARKER_BYTES: usize = 64;
/// A Unigram's trie is freed by recursion, a level for each byte.
const MAX_PIECE_BYTES: usize = 256;
/// WordPiece takes cubic time in the length of a word.
const MAX_WORD_CHARS: usize = 1000;
/// What the C allocator adds to a short string, which the meter cannot see.
const BLOCK_OVERHEAD: u64 = 24;

pub fn read(ctx: &Context, json: &str, tables: &mut Vec<Charge>) -> Result<ModelWrapper> {
    let members = Members::of(json)?;
    let vocabulary = members.get("vocab").ok_or_else(|| error!(Format, "it has no \"vocab\""))?;
    // Early files do not name the type.
    let implied = match () {
        () if members.get("merges").is_some() => "BPE",
        () if vocabulary.starts_with('[') => "Unigram",
        () if members.get("max_input_chars_per_word").is_some() => "WordPiece",
        () => "WordLevel",
    };
    let kind = members.get("type").map_or(implied, |kind| kind.trim_matches('"'));
    let (model, charge) = match kind {
        "Unigram" => unigram(ctx, &members, vocabulary, tables)?,
        "BPE" | "WordPiece" | "WordLevel" => {
            let JsonSize { bytes, values } = JsonSize::of(json);
            under_allowance(ctx, 4 * bytes + 200 * values, || by_table(kind, &members, vocabulary))?
        }
        _ => return Err(error!(Format, "its type {} is not known", Quoted(kind.as_bytes()))),
    };
    // Each token is stored twice.
    let blocks = 2 * tokenizers::Model::get_vocab_size(&model) as u64;
    tables.extend([charge, ctx.charge(blocks * BLOCK_OVERHEAD)?]);
    Ok(model)
}

fn setting<T: DeserializeOwned>(members: &Members, key: &str) -> tokenizers::Result<Option<T>> {
    let value = members.get(key).map(serde_json::from_str).transpose();
    Ok(value.map_err(|_| format!("{key} has a value of the wrong type"))?)
}

fn marker(members: &Members, key: &str) -> tokenizers::Result<Option<String>> {
    match setting::<String>(members, key)? {
        Some(marker) if marker.len() > MAX_MARKER_BYTES => {
            Err(format!("{key} is longer than {MAX_MARKER_BYTES} bytes").into())
        }
        marker => Ok(marker),
    }
}

fn by_table(kind: &str, members: &Members, vocabulary: &str) -> tokenizers::Result<ModelWrapper> {
    let vocabulary: Vocab = serde_json::from_str(vocabulary)?;
    if vocabulary.iter().any(|(token, &id)| token.len() > MAX_TOKEN_BYTES || id > i32::MAX as u32) {
        return Err(
            format!("a token has over {MAX_TOKEN_BYTES} bytes, or an id over 31 bits").into()
        );
    }
    let (unknown, prefix) =
        (marker(members, "unk_token")?, marker(members, "continuing_subword_prefix")?);
    if kind == "BPE" {
        let flag = |key| setting(members, key).map(Option::unwrap_or_default);
        let mut builder = BPE::builder()
            .cache_capacity(0)
            .vocab_and_merges(vocabulary, merges(members.get("merges").ok_or("it has no merges")?)?)
            .fuse_unk(flag("fuse_unk")?)
            .byte_fallback(flag("byte_fallback")?)
            .ignore_merges(flag("ignore_merges")?);
        builder = unknown.into_iter().fold(builder, |builder, it| builder.unk_token(it));
        builder =
            prefix.into_iter().fold(builder, |builder, it| builder.continuing_subword_prefix(it));
        let suffix = marker(members, "end_of_word_suffix")?;
        builder = suffix.into_iter().fold(builder, |builder, it| builder.end_of_word_suffix(it));
        return Ok(builder.build()?.into());
    }
    let unknown = unknown.ok_or("it has no unk_token")?;
    if kind == "WordLevel" {
        return Ok(WordLevel::builder().vocab(vocabulary).unk_token(unknown).build()?.into());
    }
    let longest_word: usize = setting(members, "max_input_chars_per_word")?.unwrap_or(100);
    let builder = WordPiece::builder()
        .vocab(vocabulary)
        .unk_token(unknown)
        .continuing_subword_prefix(prefix.unwrap_or_else(|| "##".into()))
        .max_input_chars_per_word(longest_word.min(MAX_WORD_CHARS));
    Ok(builder.build()?.into())
}

/// A merge is a pair of strings or, in older files, one string with a space in it.
fn merges(json: &str) -> tokenizers::Result<Merges> {
    if !json.strip_prefix('[').is_some_and(|rest| rest.trim_start().starts_with('"')) {
        return Ok(serde_json::from_str(json)?);
    }
    let lines: Vec<String> = serde_json::from_str(json)?;
    let pairs = lines.into_iter().filter(|line| !line.starts_with("#version")).map(|line| {
        let (left, right) = line.split_once(' ').ok_or("a merge is not two tokens")?;
        Ok((left.into(), right.into()))
    });
    pairs.collect()
}

/// The trie takes most of the memory, so its nodes are counted before it is built.
fn unigram(
    ctx: &Context,
    members: &Members,
    vocabulary: &str,
    tables: &mut Vec<Charge>,
) -> Result<(ModelWrapper, Charge)> {
    let mut count = 0;
    json::array(&mut Cursor::new(vocabulary.as_bytes()), |item| {
        json::skip(item).map(|()| count += 1)
    })?;
    let parse = || {
        let pieces: Vec<(String, f64)> = serde_json::from_str(vocabulary)?;
        let mut sorted: Vec<&[u8]> = pieces.iter().map(|(piece, _)| piece.as_bytes()).collect();
        sorted.sort_unstable();
        let (mut nodes, mut longest, mut previous) = (0, 0, &[][..]);
        for piece in sorted {
            nodes += piece.len() - piece.iter().zip(previous).take_while(|(a, b)| a == b).count();
            (longest, previous) = (longest.max(piece.len()), piece);
        }
        let settings = (setting(members, "unk_id")?, setting(members, "byte_fallback")?);
        Ok((pieces, nodes as u64, longest, settings))
    };
    let bytes = members.json_len() as u64;
    let ((pieces, nodes, longest, (unknown, has_byte_fallback)), charge) =
        under_allowance(ctx, 4 * bytes + 128 * count, parse)?;
    ensure!(longest <= MAX_PIECE_BYTES, Format, "a piece has over {MAX_PIECE_BYTES} bytes");
    tables.push(charge);
    // The crate makes a cache before it can be told to have none.
    const CACHE_BYTES: u64 = 1 << 20;
    under_allowance(ctx, CACHE_BYTES + bytes + 128 * count + 350 * nodes, || {
        let mut model = Unigram::from(pieces, unknown, has_byte_fallback.unwrap_or(false))?;
        model.resize_cache(0);
        Ok(model.into())
    })
}

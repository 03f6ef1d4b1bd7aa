//! The stages around the model: how to read a sequence of them, and what each can cost.

use serde::de::DeserializeOwned;
use serde_json::Value;
use tensorscope_base::{Result, ensure, error};
use tensorscope_core::{Charge, Context};
use tensorscope_io::parsing::{Quoted, at};

use crate::allowance::{JsonSize, under_allowance};

const MAX_STAGES: usize = 64;
/// This and the next keep the parsers' recursion within an op's stack.
const MAX_JSON_DEPTH: usize = 12;
const MAX_REGEX_DEPTH: usize = 8;
const MAX_REGEX_BYTES: u64 = 256 << 20;
/// What the lazily built automata of one expression may come to, on one thread.
pub const REGEX_CACHE_BYTES: u64 = 2 << 20;

/// A normalizer, pre-tokenizer or decoder.
pub struct Stage<T> {
    pub step: T,
    /// It makes `n` bytes of text at most `n * growth + extra` long.
    pub growth: u64,
    pub extra: u64,
    /// The most that the caches of its regular expression may grow in one call.
    pub regex_bytes: u64,
}

/// Reads a small part of the file as a tree.
pub fn tree(ctx: &Context, json: &str) -> Result<(Value, Charge)> {
    let JsonSize { bytes, values } = JsonSize::of(json);
    let parse = || Ok(serde_json::from_str::<Value>(json)?);
    let (tree, charge) = under_allowance(ctx, 4 * bytes + 1024 * values, parse)?;
    ensure!(depth(&tree) <= MAX_JSON_DEPTH, Format, "it nests more than {MAX_JSON_DEPTH} deep");
    Ok((tree, charge))
}

fn depth(value: &Value) -> usize {
    match value {
        Value::Array(items) => 1 + items.iter().map(depth).max().unwrap_or(0),
        Value::Object(members) => 1 + members.values().map(depth).max().unwrap_or(0),
        _ => 0,
    }
}

/// Builds a part from its tree, which the crate copies a few times as it tries each kind.
pub fn build<T: DeserializeOwned>(
    ctx: &Context,
    (tree, tree_charge): (&Value, &Charge),
    more: u64,
) -> Result<(T, Charge)> {
    under_allowance(ctx, 16 * tree_charge.bytes() + more, || Ok(T::deserialize(tree)?))
}

/// Reads a stage, or the stages that a sequence lists under `list_key`.
pub fn read<T: DeserializeOwned>(
    ctx: &Context,
    json: &str,
    list_key: &str,
    tables: &mut Vec<Charge>,
) -> Result<Vec<Stage<T>>> {
    let (root, tree_charge) = tree(ctx, json)?;
    let (mut stages, mut pending) = (Vec::new(), vec![&root]);
    while let Some(stage) = pending.pop() {
        if let Some(list) = stage[list_key].as_array() {
            let count = stages.len() + pending.len() + list.len();
            ensure!(count <= MAX_STAGES, Format, "it has more than {MAX_STAGES} stages");
            pending.extend(list.iter().rev());
            continue;
        }
        // Without its type, a stage could be of a kind that the bounds here do not expect.
        let kind = stage["type"].as_str().or(stage.get("clean_text").map(|_| "BertNormalizer"));
        let kind = kind.ok_or_else(|| error!(Format, "a stage has no \"type\""))?;
        let (growth, extra) = growth(ctx, kind, stage)?;
        let compiling = compiling_bytes(kind, &stage["pattern"])?;
        let (step, charge) = build(ctx, (stage, &tree_charge), compiling).map_err(|error| {
            at(format_args!("its {} cannot be read", Quoted(kind.as_bytes())), error)
        })?;
        let has_regex =
            stage["pattern"]["Regex"].is_string() || matches!(kind, "ByteLevel" | "Whitespace");
        let regex_bytes = u64::from(has_regex) * REGEX_CACHE_BYTES + compiling / 4;
        stages.push(Stage { step, growth, extra, regex_bytes });
        tables.push(charge);
    }
    Ok(stages)
}

fn growth(ctx: &Context, kind: &str, stage: &Value) -> Result<(u64, u64)> {
    let len = |value: &Value| value.as_str().map_or(0, |text| text.len() as u64);
    Ok(match kind {
        // U+FDFA becomes 18 characters.
        "NFKC" | "NFKD" => (11, 0),
        "NFC" | "NFD" | "BertNormalizer" => (4, 0),
        "Lowercase" | "ByteLevel" | "Metaspace" | "BPEDecoder" | "CTC" => (2, 0),
        "Prepend" => (1, len(&stage["prepend"])),
        "Replace" => match (len(&stage["content"]), len(&stage["pattern"]["String"])) {
            // It may match between any two characters.
            (content, 0) => (content + 1, content),
            (content, pattern) => (content.div_ceil(pattern).max(1), 0),
        },
        "Precompiled" => {
            let encoded = stage["precompiled_charsmap"].as_str().unwrap_or_default();
            let measure = || longest_replacement(&base64::decode(encoded)?);
            (under_allowance(ctx, encoded.len() as u64, measure)?.0.max(1), 0)
        }
        _ => (1, 0),
    })
}

/// A character map is the length of a trie, the trie, and replacements that each end in NUL. The
/// crate allocates that length unchecked.
fn longest_replacement(map: &[u8]) -> tokenizers::Result<u64> {
    let replacements = (map.split_first_chunk())
        .and_then(|(len, rest)| rest.get(u32::from_le_bytes(*len) as usize & !3..))
        .ok_or("its character map is cut off")?;
    Ok(replacements.split(|&byte| byte == 0).map(<[u8]>::len).max().unwrap_or(0) as u64)
}

/// A bound on the memory for compiling a stage's pattern. A Unicode class costs the most, and a
/// counted repetition is compiled that many times.
fn compiling_bytes(kind: &str, pattern: &Value) -> Result<u64> {
    const BASE: u64 = 512 << 10;
    let Some(regex) = pattern["Regex"].as_str() else {
        let literal = pattern["String"].as_str().map_or(0, str::len) as u64;
        return Ok(if matches!(kind, "Split" | "Replace") { BASE + 1024 * literal } else { 0 });
    };
    // Repetitions of groups may nest, so they multiply. Of the others, the largest counts.
    let (mut atoms, mut of_groups, mut of_atoms) = (0u64, 1u64, 1u64);
    let (mut rest, mut depth, mut bytes) = (regex.chars(), 0usize, 0);
    while let Some(character) = rest.next() {
        atoms += 2 << 10;
        match character {
            '\\' if rest.next().is_some_and(|it| "pPwWdDbB".contains(it)) => atoms += 192 << 10,
            '(' | '[' => depth += 1,
            ')' | ']' => depth = depth.saturating_sub(1),
            _ => {}
        }
        let counts = rest.as_str().strip_prefix('{').and_then(|it| it.split('}').next());
        let counts = counts.into_iter().flat_map(|it| it.split(',').take(2));
        let count = counts.filter_map(|it| it.trim().parse().ok()).fold(1, u64::max);
        match character {
            ')' => of_groups = of_groups.saturating_mul(count),
            '\\' if regex[..regex.len() - rest.as_str().len()].ends_with(['x', 'u']) => {}
            _ => of_atoms = of_atoms.max(count),
        }
        bytes = atoms.saturating_mul(of_groups).saturating_mul(of_atoms);
        let is_simple = depth <= MAX_REGEX_DEPTH && bytes <= MAX_REGEX_BYTES;
        ensure!(is_simple, Format, "a regular expression is too large or nests too deeply");
    }
    Ok(BASE + bytes)
}

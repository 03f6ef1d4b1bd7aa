//! Small tokenizers, built as the well-known families are, and texts for them.

use serde_json::{Map, Value, json};
use tensorscope_base::testing::Seeded;
use tokenizers::pre_tokenizers::byte_level::ByteLevel;

/// The patterns by which Llama 3 and GPT-4o split words.
pub const WORD_PATTERNS: [&str; 2] = [
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+",
    r"[^\r\n\p{L}\p{N}]?[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]*[\p{Ll}\p{Lm}\p{Lo}\p{M}]+(?i:'s|'t|'re|'ve|'m|'ll|'d)?|[^\r\n\p{L}\p{N}]?[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]+[\p{Ll}\p{Lm}\p{Lo}\p{M}]*(?i:'s|'t|'re|'ve|'m|'ll|'d)?|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n/]*|\s*[\r\n]+|\s+(?!\S)|\s+",
];

pub fn numbered(tokens: impl IntoIterator<Item = String>) -> Map<String, Value> {
    tokens.into_iter().zip(0..).map(|(token, id)| (token, json!(id))).collect()
}

pub fn added(content: &str, lstrip: bool, normalized: bool) -> Value {
    json!({"id": 0, "content": content, "single_word": false, "lstrip": lstrip, "rstrip": false,
        "normalized": normalized, "special": !normalized})
}

fn words(list: &str) -> impl Iterator<Item = String> {
    list.split(' ').map(String::from)
}

pub fn bert() -> Value {
    let vocabulary = numbered(words("[PAD] [UNK] [CLS] [SEP] a b ab ##a ##b ##ab 1 ##1 . ! 中"));
    json!({
        "added_tokens": [added("[SEP]", false, false), added("B.A", false, true)],
        "normalizer": {"type": "BertNormalizer", "clean_text": true, "handle_chinese_chars": true,
            "strip_accents": null, "lowercase": true},
        "pre_tokenizer": {"type": "BertPreTokenizer"},
        "post_processor": {"type": "BertProcessing", "sep": ["[SEP]", 3], "cls": ["[CLS]", 2]},
        "decoder": {"type": "WordPiece", "prefix": "##", "cleanup": true},
        "model": {"unk_token": "[UNK]", "continuing_subword_prefix": "##",
            "max_input_chars_per_word": 100, "vocab": vocabulary},
    })
}

fn byte_level(use_regex: bool) -> Value {
    json!({"type": "ByteLevel", "add_prefix_space": use_regex, "trim_offsets": true, "use_regex": use_regex})
}

fn roberta() -> Value {
    let mut bytes: Vec<String> = ByteLevel::alphabet().into_iter().map(String::from).collect();
    bytes.sort();
    let vocabulary = numbered(bytes.into_iter().chain(words("<s> </s> ab Ġa ĠĠ aa 11 111")));
    json!({
        "added_tokens": [added("<mask>", true, false)],
        "pre_tokenizer": byte_level(true),
        "post_processor": {"type": "RobertaProcessing", "sep": ["</s>", 257], "cls": ["<s>", 256],
            "trim_offsets": true, "add_prefix_space": true},
        "decoder": byte_level(true),
        "model": {"type": "BPE", "vocab": vocabulary,
            "merges": ["a b", "Ġ a", "Ġ Ġ", "a a", "1 1", "11 1"]},
    })
}

pub fn split_by(pattern: &str) -> Value {
    let split = json!({"type": "Split", "pattern": {"Regex": pattern}, "behavior": "Isolated", "invert": false});
    with(
        roberta(),
        "pre_tokenizer",
        json!({"type": "Sequence", "pretokenizers": [split, byte_level(false)]}),
    )
}

pub fn replace(pattern: Value, content: &str) -> Value {
    json!({"type": "Replace", "pattern": pattern, "content": content})
}

/// It knows no words.
fn llama() -> Value {
    let bytes = (0..=255).map(|byte| format!("<0x{byte:02X}>"));
    let vocabulary = numbered(bytes.chain(words("<unk> ▁ a b ▁a ab aa ▁▁")));
    let marks = [json!({"type": "Prepend", "prepend": "▁"}), replace(json!({"String": " "}), "▁")];
    let decoders = [
        replace(json!({"String": "▁"}), " "),
        json!({"type": "ByteFallback"}),
        json!({"type": "Fuse"}),
    ];
    json!({
        "added_tokens": [added("<mask>", false, false)],
        "normalizer": {"type": "Sequence", "normalizers": marks},
        "decoder": {"type": "Sequence", "decoders": decoders},
        "model": {"type": "BPE", "unk_token": "<unk>", "fuse_unk": true, "byte_fallback": true,
            "vocab": vocabulary, "merges": [["▁", "a"], ["a", "b"], ["a", "a"], ["▁", "▁"]]},
    })
}

pub fn unigram(pieces: impl Iterator<Item = String>) -> Value {
    let vocabulary: Vec<Value> =
        pieces.zip(0..).map(|(piece, rank)| json!([piece, -1.0 - rank as f64 / 8.0])).collect();
    let metaspace =
        json!({"type": "Metaspace", "replacement": "▁", "prepend_scheme": "always", "split": true});
    json!({
        "added_tokens": [added("<mask>", true, false)],
        "normalizer": {"type": "NFKC"},
        "pre_tokenizer": metaspace,
        "decoder": metaspace,
        "model": {"type": "Unigram", "unk_id": 0, "vocab": vocabulary},
    })
}

pub fn with(mut file: Value, key: &str, part: Value) -> Value {
    file[key] = part;
    file
}

pub fn families() -> Vec<(&'static str, Value)> {
    let xlm = unigram(words("<unk> ▁ a b ▁a ab 1 . 中"));
    let marked = [json!({"type": "BertPreTokenizer"}), xlm["pre_tokenizer"].clone()];
    let marked = json!({"type": "Sequence", "pretokenizers": marked});
    let word_level =
        json!({"type": "WordLevel", "unk_token": "?", "vocab": numbered(words("? a ab ."))});
    vec![
        ("bert", bert()),
        ("roberta", roberta()),
        ("llama 2", llama()),
        ("llama 3", split_by(WORD_PATTERNS[0])),
        ("gpt-4o", split_by(WORD_PATTERNS[1])),
        ("marked bytes", with(with(llama(), "normalizer", Value::Null), "pre_tokenizer", marked)),
        ("words", json!({"pre_tokenizer": {"type": "Whitespace"}, "model": word_level})),
        ("xlm", xlm),
    ]
}

/// Scraps that a tokenizer treats specially, now and then in a long run.
pub fn random_text(random: &mut Seeded, len: usize) -> String {
    const SCRAPS: [&str; 20] = [
        "a", "b", "ab", " ", " ", " a", "1", ".", "'s", "\n", "中", "😀", "É", "e\u{301}", "\0",
        "\u{fdfa}", "\u{3000}", "<mask>", "[SEP]", "b.a",
    ];
    let mut text = String::new();
    while text.len() < len {
        let times = if random.below(60) == 0 { random.below(400) } else { 1 };
        text += &random.pick(&SCRAPS).repeat(times);
    }
    text
}

//! A broken file is a format error that names its cause.

use serde_json::{Value, json};
use tensorscope_base::ErrorKind;
use tensorscope_base::testing::Seeded;
use tensorscope_core::testing::Fixture;
use tensorscope_text::Tokenizer;

use crate::files::{added, bert, families, split_by, unigram, with};
use crate::{load, load_bytes, utf16};

#[track_caller]
fn assert_refused(file: &[u8], cause: &str) {
    let fixture = Fixture::with(1, 4 << 20);
    match load_bytes(&fixture.ctx(), file).map(drop).map_err(|error| error.into_kind()) {
        Err(ErrorKind::Format(message)) => assert!(message.contains(cause), "{message}"),
        other => panic!("{other:?} in place of {cause}"),
    }
}

#[test]
fn what_is_no_tokenizer_is_named() {
    let whole = bert().to_string();
    let in_utf16: Vec<u8> =
        utf16(&format!("\u{feff}{whole}")).iter().flat_map(|it| it.to_le_bytes()).collect();
    assert_refused(b"", "it is empty");
    assert_refused(b"version https://git-lfs.github.com/spec/v1\n", "Git LFS pointer");
    assert_refused(b"<!DOCTYPE html>", "an HTML page");
    assert_refused(&in_utf16, "in UTF-8");
    assert_refused(&whole.as_bytes()[..whole.len() - 1], "the JSON ends");
    assert_refused(br#"{"do_lower_case": true}"#, r#"it has no "model""#);
    assert_refused(format!(r#"{{"model": {}"#, "[".repeat(1 << 20)).as_bytes(), "nests more than");
}

#[test]
fn a_huge_file_is_refused_by_its_length() {
    let (fixture, mut file) = (Fixture::with(1, 1 << 20), &b"{"[..]);
    let ctx = fixture.ctx();
    let error = tensorscope_io::at_once(Tokenizer::read_stream(
        &ctx,
        "it",
        &mut file,
        Some(1 << 40),
        false,
    ));
    assert!(error.map(drop).unwrap_err().to_string().contains("over 128 MiB"));
}

#[test]
fn parts_that_would_take_any_memory_or_stack_are_refused() {
    let nested = (0..30)
        .fold(json!({"type": "NFC"}), |it, _| json!({"type": "Sequence", "normalizers": [it]}));
    let doubling =
        vec![json!({"type": "ByteLevel", "add_prefix_space": true, "trim_offsets": true}); 40];
    let text = json!({"Sequence": {"id": "A", "type_id": 0}});
    let twice = json!({"type": "TemplateProcessing", "single": [text, text], "pair": [], "special_tokens": {}});
    let mut long_marker = bert();
    long_marker["model"]["unk_token"] = "?".repeat(1000).into();
    let cases = [
        (with(bert(), "normalizer", nested), "nests more than"),
        (
            with(
                bert(),
                "normalizer",
                json!({"type": "Precompiled", "precompiled_charsmap": "/////w=="}),
            ),
            "cut off",
        ),
        (with(bert(), "normalizer", json!({"type": "Novel"})), "Novel"),
        (
            with(bert(), "pre_tokenizer", json!({"type": "Sequence", "pretokenizers": doubling})),
            "more than one",
        ),
        (with(bert(), "post_processor", twice), "exactly once"),
        (
            with(bert(), "added_tokens", json!([added("\u{1}", false, true)])),
            r#"in "added_tokens""#,
        ),
        (split_by(r"(\p{L}{1000}){1000}"), "too large"),
        (split_by(&"(".repeat(1000)), "nests too deeply"),
        (split_by("a)"), r#"in "pre_tokenizer""#),
        (unigram(["a".repeat(100_000)].into_iter()), "a piece has over"),
        (long_marker, "unk_token is longer"),
    ];
    for (file, cause) in cases {
        assert_refused(file.to_string().as_bytes(), cause);
    }
}

#[test]
fn a_file_may_be_saved_by_any_editor() {
    let fixture = Fixture::new();
    let file = format!("\u{feff}{:#}\n\n", bert()).replace('\n', "\r\n");
    assert_eq!(load_bytes(&fixture.ctx(), file.as_bytes()).unwrap().id("##ab"), Some(9));
}

/// Puts an odd value in place of one somewhere in `value`.
fn damage(value: &mut Value, random: &mut Seeded) {
    let mut children: Vec<&mut Value> = match value {
        Value::Array(items) => items.iter_mut().collect(),
        Value::Object(members) => members.values_mut().collect(),
        _ => Vec::new(),
    };
    if !children.is_empty() && random.below(6) > 0 {
        return damage(children.swap_remove(random.below(children.len())), random);
    }
    let odd = [
        json!(null),
        json!(""),
        json!("é"),
        json!(0),
        json!(-1),
        json!(4e9),
        json!(true),
        json!([]),
        json!({}),
    ];
    *value = odd[random.below(odd.len())].clone();
}

#[test]
fn a_damaged_file_works_or_is_an_error() {
    let (fixture, mut random) = (Fixture::new(), Seeded(5));
    let (ctx, text, mut outcomes) = (fixture.ctx(), utf16("ab é <mask> 😀 [SEP]a"), [0; 2]);
    for (name, file) in
        families().into_iter().filter(|(name, _)| !["gpt-4o", "llama 3"].contains(name))
    {
        for _ in 0..300 {
            let mut file = file.clone();
            damage(&mut file, &mut random);
            let used = load(&ctx, &file).and_then(|tokenizer| {
                tokenizer.count(&ctx, &text).and_then(|_| tokenizer.decode(&ctx, &[0, 1, 2], true))
            });
            match used.map(drop).map_err(|error| error.into_kind()) {
                Ok(()) => outcomes[0] += 1,
                Err(ErrorKind::Format(_) | ErrorKind::State(_) | ErrorKind::Argument(_)) => {
                    outcomes[1] += 1
                }
                Err(other) => panic!("{name}: {other:?}"),
            }
        }
    }
    assert!(outcomes.iter().all(|&count| count > 100), "{outcomes:?}");
}

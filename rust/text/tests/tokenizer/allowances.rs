//! The dearest inputs that are known. Each call asserts its own allowance, in a debug build.

use std::thread;

use serde_json::{Value, json};
use tensorscope_base::ErrorKind;
use tensorscope_base::testing::Seeded;
use tensorscope_core::memory::measure;
use tensorscope_core::testing::Fixture;

use crate::files::{added, bert, families, numbered, replace, split_by, unigram, with};
use crate::{load, utf16};

fn any_text(random: &mut Seeded, chars: usize) -> String {
    let mut next = || {
        let bound = random.pick(&[0x80, 0x800, 0x1_0000, 0x2_0000, 0x11_0000]);
        char::from_u32(random.below(bound) as u32)
    };
    (0..chars).filter_map(|_| next()).collect()
}

/// Counts tokens and decodes as many, and checks that what stays on the heap is charged.
fn exercise(file: &Value, texts: &[String]) {
    let fixture = Fixture::new();
    let (ctx, texts) = (fixture.ctx(), texts.iter().map(|text| utf16(text)).collect::<Vec<_>>());
    let (_tokenizer, heap) = measure(|| {
        let tokenizer = load(&ctx, file).unwrap();
        for text in &texts {
            let count = tokenizer.count(&ctx, text).unwrap();
            let ids = (0..tokenizer.vocabulary_size() as i32)
                .filter(|&id| tokenizer.token(id as u32).is_some());
            tokenizer.decode(&ctx, &ids.cycle().take(count).collect::<Vec<_>>(), true).unwrap();
        }
        tokenizer
    });
    let charged = ctx.account().used() as i64;
    assert!(heap.live <= charged + (32 << 10), "{heap:?} with {charged} charged");
}

#[test]
fn the_dearest_texts_stay_within_their_allowances() {
    let mut random = Seeded(2);
    // A list is at its largest just after it has doubled.
    let lengths = [1, 5, 33, 513, 1025, 2049, 4100];
    let scraps = [
        "!", " ", "a ", "! ", "\n", "1", "中", "😀", "\u{fdfa}", "각", "İ", "[SEP]", " <mask>",
        "b.a!",
    ];
    let mut texts: Vec<_> =
        scraps.iter().flat_map(|it| lengths.map(|len| it.repeat(len))).collect();
    texts.push(any_text(&mut random, 60_000));
    for (_, file) in families() {
        exercise(&file, &texts);
    }
}

#[test]
fn normalizers_that_lengthen_a_text_are_given_more_room() {
    let longer = |pattern| replace(pattern, &"! ".repeat(5));
    let stages = [
        json!({"type": "NFKD"}),
        longer(json!({"String": " "})),
        longer(json!({"Regex": "."})),
        json!({"type": "Prepend", "prepend": "!".repeat(3000)}),
        json!({"type": "ByteLevel"}),
    ];
    let texts = [1, 40].map(|len| "\u{fdfa} [SEP]".repeat(len));
    for (first, second) in stages.iter().flat_map(|first| stages.iter().map(move |it| (first, it)))
    {
        let sequence = json!({"type": "Sequence", "normalizers": [first, second]});
        let file = with(
            with(bert(), "normalizer", sequence),
            "added_tokens",
            json!([added("[SEP]", false, false)]),
        );
        exercise(&file, &texts);
    }
}

#[test]
fn the_dearest_files_load_within_their_allowances() {
    let mut random = Seeded(3);
    // A hash table is at its largest just after it has grown.
    for count in [4, 900, 14_337, 28_673] {
        let short = || (0..count).map(|id| char::from_u32(0x100 + id).unwrap().to_string());
        let table = |kind| json!({"type": kind, "unk_token": "Ā", "vocab": numbered(short()), "merges": []});
        for kind in ["BPE", "WordPiece", "WordLevel"] {
            exercise(&json!({"model": table(kind)}), &[]);
        }
        for merge in [json!("a a"), json!(["a", "a"])] {
            let model = json!({"vocab": {"a": 0, "aa": 1}, "merges": vec![merge; count as usize]});
            exercise(&json!({"model": model}), &[]);
        }
        exercise(&unigram(short()), &[]);
        exercise(&unigram(short().take(1000).map(|first| first + &"a".repeat(250))), &[]);
        for (is_normalized, len) in [(false, 0), (true, 0), (false, 30), (true, 30)] {
            let token = |first: String| {
                added(&format!("<{first}{}", any_text(&mut random, len)), false, is_normalized)
            };
            let file = with(bert(), "added_tokens", short().take(2000).map(token).collect());
            exercise(&with(file, "normalizer", json!({"type": "NFKC"})), &[]);
        }
    }
}

#[test]
fn the_dearest_expressions_compile_within_their_allowances_and_stack() {
    let ranges: String = (0..3000).map(|it| char::from_u32(0x4e00 + 2 * it).unwrap()).collect();
    let patterns = [
        r"\p{L}{40}".into(),
        r"(?i)[^\W\d]{2,8}\b".into(),
        r"(?i)[\x{0}-\x{FFFF}]{50}|.{100}".into(),
        r"\w(?!\d)".repeat(20),
        format!("[{ranges}]+"),
        "(?:a|(?=b)".repeat(7) + &")*".repeat(7),
        "(a|b".repeat(8) + &")*".repeat(8),
    ];
    let text = any_text(&mut Seeded(4), 20_000);
    for pattern in patterns {
        let (file, texts) = (split_by(&pattern), [text.clone()]);
        let small = thread::Builder::new().name(pattern).stack_size(96 << 10);
        small.spawn(move || exercise(&file, &texts)).unwrap().join().unwrap();
    }
}

#[test]
fn a_call_is_right_or_refused_at_every_limit() {
    let text = utf16(&"ab \u{fdfa} a. ".repeat(500));
    for (name, file) in families() {
        let count = |limit| {
            let fixture = Fixture::with(1, limit);
            load(&fixture.ctx(), &file).and_then(|tokenizer| tokenizer.count(&fixture.ctx(), &text))
        };
        let (expected, mut refusals) = (count(1 << 30).unwrap(), 0);
        for limit in (10..30).map(|power| 1 << power) {
            match count(limit).map_err(|error| error.into_kind()) {
                Ok(count) => assert_eq!(count, expected, "{name} at {limit}"),
                Err(ErrorKind::OutOfMemory(_)) => refusals += 1,
                Err(other) => panic!("{name} at {limit}: {other:?}"),
            }
        }
        assert!((5..19).contains(&refusals), "{name}: {refusals}");
    }
}

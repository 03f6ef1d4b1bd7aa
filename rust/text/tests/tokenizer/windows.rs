//! Working in windows changes no token.

use std::cell::Cell;

use tensorscope_base::Result;
use tensorscope_base::testing::Seeded;
use tensorscope_core::testing::Fixture;
use tensorscope_text::{Joined, Overflow, Request, Utf16};
use tokenizers::TruncationParams;

use crate::files::{bert, families, random_text, unigram};
use crate::{encode, load, request, utf16};

/// The crate's own five rows.
fn expected(whole: &tokenizers::Tokenizer, texts: &[&str], has_specials: bool) -> Vec<Vec<i32>> {
    let encoding = match *texts {
        [first, second] => whole.encode_char_offsets((first, second), has_specials),
        _ => whole.encode_char_offsets(texts[0], has_specials),
    };
    let encoding = encoding.unwrap();
    let positions = |text: &&str| {
        let ends = text
            .chars()
            .scan(0, |end, it| Some(*end + it.len_utf16() as i32).inspect(|it| *end = *it));
        [0].into_iter().chain(ends).collect::<Vec<_>>()
    };
    let positions: Vec<_> = texts.iter().map(positions).collect();
    let mut rows = vec![Vec::new(); 5];
    for (index, text) in encoding.get_sequence_ids().into_iter().enumerate() {
        let ((start, end), positions) =
            (encoding.get_offsets()[index], &positions[text.unwrap_or(0)]);
        let ids = [encoding.get_ids()[index], encoding.get_type_ids()[index]].map(|it| it as i32);
        let column =
            [ids[0], ids[1], positions[start], positions[end], text.map_or(-1, |it| it as i32)];
        rows.iter_mut().zip(column).for_each(|(row, cell)| row.push(cell));
    }
    rows
}

#[test]
fn long_texts_give_the_tokens_of_the_whole() {
    let (fixture, mut random) = (Fixture::new(), Seeded(16));
    for (name, file) in families() {
        let ours = load(&fixture.ctx(), &file).unwrap();
        let whole: tokenizers::Tokenizer = file.to_string().parse().unwrap();
        let runs = ["a", "1", " ", "中", "😀", "ab ", "\0"]
            .map(|it| format!("b{}<mask>b", it.repeat(20_001)));
        let texts = [0, 1, 300, 5000, 40_000].map(|len| random_text(&mut random, len));
        for text in texts.iter().chain(&runs) {
            let case = format!("{name} on {} bytes from {:?}", text.len(), text.chars().nth(1));
            let (units, all) = (utf16(text), expected(&whole, &[text], true));
            assert!(encode(&fixture.ctx(), &ours, &request(&units)).unwrap() == [all], "{case}");

            let all = expected(&whole, &[text], false);
            assert_eq!(ours.count(&fixture.ctx(), &units).unwrap(), all[0].len(), "{case}");
            for max_len in [1, 1 + random.below(50), 1 + random.below(2000)] {
                let request = Request { max_len, has_specials: false, ..request(&units) };
                let kept: Vec<_> =
                    all.iter().map(|row| row[..max_len.min(row.len())].to_vec()).collect();
                assert!(
                    encode(&fixture.ctx(), &ours, &request).unwrap() == [kept],
                    "{case} to {max_len}"
                );
            }
        }
    }
}

#[test]
fn a_pair_loses_tokens_from_its_longer_text() {
    let (fixture, file) = (Fixture::new(), bert());
    let ours = load(&fixture.ctx(), &file).unwrap();
    let mut whole: tokenizers::Tokenizer = file.to_string().parse().unwrap();
    for max_len in [11, 12] {
        whole
            .with_truncation(Some(TruncationParams { max_length: max_len, ..Default::default() }))
            .unwrap();
        for (first, second) in (0..10).flat_map(|first| (0..10).map(move |second| (first, second)))
        {
            let texts = ["a ".repeat(first), "b ".repeat(second)];
            let units = texts.each_ref().map(|text| utf16(text));
            let request = Request { second: Some(&units[1]), max_len, ..request(&units[0]) };
            let rows = encode(&fixture.ctx(), &ours, &request).unwrap().remove(0);
            assert_eq!(
                rows[..2],
                expected(&whole, &[&texts[0], &texts[1]], true)[..2],
                "{texts:?}"
            );
        }
    }
}

#[test]
fn parts_repeat_the_prefix_or_the_first_text() {
    let fixture = Fixture::new();
    let tokenizer = load(&fixture.ctx(), &bert()).unwrap();
    let ids = |request: Request| -> Vec<Vec<i32>> {
        let parts = encode(&fixture.ctx(), &tokenizer, &request).unwrap();
        parts.into_iter().map(|mut rows| rows.remove(0)).collect()
    };
    let (prefix, text, overflow) = (utf16("! "), utf16("a b 1 a b"), Overflow::Split);
    let joined = Joined(&prefix, &text);

    let single = Request { prefix_len: 2, max_len: 6, overflow, ..request(&joined) };
    assert_eq!(ids(single), [&[2, 13, 4, 5, 10, 3][..], &[2, 13, 4, 5, 3]]);
    let pair = Request { second: Some(&text), max_len: 7, overflow, ..request(&prefix) };
    assert_eq!(ids(pair), [&[2, 13, 3, 4, 5, 10, 3][..], &[2, 13, 3, 4, 5, 3]]);
    for (max_len, parts) in [(7, 1), (6, 0)] {
        assert_eq!(
            ids(Request { max_len, overflow: Overflow::Refuse, ..request(&text) }).len(),
            parts
        );
    }
}

#[test]
fn of_two_long_texts_the_longer_keeps_the_odd_token() {
    let fixture = Fixture::new();
    let tokenizer = load(&fixture.ctx(), &bert()).unwrap();
    for (first, second, types) in [(90, 80, [0, 0, 0, 0, 1, 1]), (80, 90, [0, 0, 0, 1, 1, 1])] {
        let units = [first, second].map(|len| utf16(&"a ".repeat(len)));
        let request = Request { second: Some(&units[1]), max_len: 6, ..request(&units[0]) };
        assert_eq!(encode(&fixture.ctx(), &tokenizer, &request).unwrap()[0][1], types);
    }
}

#[test]
fn a_long_word_whose_cuts_depend_on_its_end_loses_nothing() {
    let fixture = Fixture::new();
    let runs = [1, 2, 3, 5, 8, 16].map(|len| "-".repeat(len));
    let pieces = ["<unk>", "▁", "▁-", "▁---", "a"].map(String::from).into_iter().chain(runs);
    let tokenizer = load(&fixture.ctx(), &unigram(pieces)).unwrap();
    for len in (9001..9017).chain([30_003]) {
        let text = format!("a {} a", "-".repeat(len));
        let rows = encode(&fixture.ctx(), &tokenizer, &request(&utf16(&text))).unwrap().remove(0);
        assert!(tokenizer.decode(&fixture.ctx(), &rows[0], true).unwrap().text == text, "{len}");
    }
}

/// A billion units, which counts those that are read.
struct Endless(Vec<u16>, Cell<usize>);

impl Utf16 for Endless {
    fn units(&self) -> usize {
        1 << 30
    }

    fn read(&self, start: usize, into: &mut [u16]) -> Result<()> {
        self.1.set(self.1.get() + into.len());
        (start..).zip(into).for_each(|(index, unit)| *unit = self.0[index % self.0.len()]);
        Ok(())
    }
}

#[test]
fn truncating_reads_little_more_than_is_kept() {
    let fixture = Fixture::new();
    for (name, file) in families() {
        let (tokenizer, text) =
            (load(&fixture.ctx(), &file).unwrap(), Endless(utf16("ab a. "), 0.into()));
        let parts = encode(&fixture.ctx(), &tokenizer, &Request { max_len: 100, ..request(&text) });
        assert_eq!(parts.unwrap()[0][0].len(), 100, "{name}");
        assert!(
            text.1.get() < if name == "llama 2" { 32_000 } else { 1000 },
            "{name}: {:?}",
            text.1
        );
    }
}

#[test]
fn an_endless_word_is_refused() {
    let fixture = Fixture::new();
    let (tokenizer, text) = (load(&fixture.ctx(), &bert()).unwrap(), Endless(utf16("a"), 0.into()));
    let error = tokenizer.count(&fixture.ctx(), &text).unwrap_err();
    assert!(error.to_string().contains("no break between words"), "{error}");
    assert!(text.1.get() < 2 << 20);
}

use std::sync::LazyLock;

use tensorscope_base::Result;
use tensorscope_core::Context;
use tensorscope_text::{Overflow, Tokenizer, Utf16};

use super::Sample;
use crate::bridge::OpName;
use crate::calls::streams::*;
use crate::calls::text::*;

/// Enough that an uncharged vocabulary would show.
const WORDS: usize = 2000;
static IDS: [i32; 100_000] = [1; 100_000];

pub const SAMPLES: &[Sample] = &[
    ("take_tokenizer", |ctx, _| tokenizer(ctx).map(drop)),
    ("encode", |ctx, it| {
        let (prefix, text) = (&Words(1), &Words(it.rows));
        encode(ctx, OpName, &tokenizer(ctx)?, prefix, text, None, true, 100, Overflow::Split, true)
            .map(drop)
    }),
    ("count_tokens", |ctx, it| {
        count_tokens(ctx, OpName, &tokenizer(ctx)?, &Words(it.rows)).map(drop)
    }),
    ("decode", |ctx, it| decode(ctx, OpName, &tokenizer(ctx)?, &IDS[..it.rows], false).map(drop)),
];

/// So many times `"7 "`.
struct Words(usize);

impl Utf16 for Words {
    fn units(&self) -> usize {
        2 * self.0
    }

    fn read(&self, start: usize, into: &mut [u16]) -> Result<()> {
        (start..).zip(into).for_each(|(index, unit)| *unit = b"7 "[index % 2].into());
        Ok(())
    }
}

fn tokenizer(ctx: &Context) -> Result<Tokenizer> {
    static JSON: LazyLock<String> = LazyLock::new(|| {
        let words: String = (1..WORDS).map(|id| format!(r#","{id}":{id}"#)).collect();
        let stages =
            r#""normalizer": {"type": "NFKC"}, "pre_tokenizer": {"type": "BertPreTokenizer"}"#;
        format!(
            r#"{{{stages}, "model": {{"type": "WordPiece", "unk_token": "?", "vocab": {{"?":0{words}}}}}}}"#
        )
    });
    let product = StreamResult::Tokenizer { len: None, lowers_case: false };
    take_tokenizer(ctx, OpName, &super::fed(ctx, product, JSON.as_bytes())?)
}

//! Tokenizing one window of a text, under an allowance.

use std::sync::atomic::Ordering::Relaxed;

use tensorscope_base::{Error, ErrorKind, Result, error};
use tensorscope_core::memory::measure;
use tensorscope_core::{Charge, Context};
use tokenizers::{Model, OffsetType, PostProcessor, PreTokenizer};

use crate::Tokenizer;
use crate::normalizer::{Bounded, Cost, with_normalizer};

/// For each byte of normalized text, if it is a word of its own.
const PER_BYTE: u64 = 800;
/// The same, where a marker may be put before each word.
const PER_MARKED_BYTE: u64 = 1400;

/// A token, and the UTF-16 units of the text that it stands for.
#[derive(Clone, Copy, PartialEq)]
pub struct Token {
    pub id: u32,
    pub start: u32,
    pub end: u32,
    pub starts_word: bool,
}

/// The tokens of a window.
pub struct Window {
    pub tokens: Vec<Token>,
    _charge: Charge,
}

impl Tokenizer {
    /// Tokenizes `units`, which lie at `start` in their text. A lone surrogate counts as U+FFFD.
    pub(crate) fn window(&self, ctx: &Context, units: &[u16], start: usize) -> Result<Window> {
        let chars = || {
            char::decode_utf16(units.iter().copied())
                .map(|it| it.unwrap_or(char::REPLACEMENT_CHARACTER))
        };
        let len = chars().map(char::len_utf8).sum::<usize>() as u64;
        let marks_words = self.pre_tokenizers.iter().any(|stage| stage.growth > 1);
        let per_byte = if marks_words { PER_MARKED_BYTE } else { PER_BYTE };
        let cost = Cost { fixed: self.regex_bytes + 200 * len, per_byte };
        let work = |normalizer: &Bounded| {
            let (tokens, heap) =
                measure(|| self.tokens(normalizer, &String::from_iter(chars()), start));
            tokens
                .map(|tokens| (heap.live - (tokens.capacity() * size_of::<Token>()) as i64, tokens))
        };
        let ((cached, tokens), _charge) =
            with_normalizer(ctx, &self.normalizers, len, cost, work).map_err(blame_file)?;
        self.pay_for_caches(cached);
        Ok(Window { tokens, _charge })
    }

    fn tokens(
        &self,
        normalizer: &Bounded,
        text: &str,
        start: usize,
    ) -> tokenizers::Result<Vec<Token>> {
        let mut words = self.added.extract_and_normalize(Some(normalizer), text);
        if normalizer.gave_up() {
            return Ok(Vec::new());
        }
        self.pre_tokenizers.iter().try_for_each(|stage| stage.step.pre_tokenize(&mut words))?;
        words.tokenize(|word| self.model.tokenize(word.get()))?;
        // The post-processor trims spaces from offsets by counting characters.
        let mut encoding = words.into_encoding(None, 0, OffsetType::Char)?;
        if let Some(processor) = &self.post_processor {
            encoding = processor.process(encoding, None, false)?;
        }

        let mut positions = vec![start as u32];
        text.chars()
            .for_each(|it| positions.push(positions[positions.len() - 1] + it.len_utf16() as u32));
        let position = |offset: usize| positions[offset.min(positions.len() - 1)];
        let words = encoding.get_word_ids();
        let token = |(index, (&id, &(from, to))): (usize, (&u32, &(usize, usize)))| Token {
            id,
            start: position(from),
            end: position(to),
            starts_word: index == 0 || words[index] != words[index - 1],
        };
        Ok(encoding.get_ids().iter().zip(encoding.get_offsets()).enumerate().map(token).collect())
    }

    /// The regular expressions keep a cache for each thread that uses them at once, which the
    /// tokenizer's owner pays for. Whatever it cannot be charged now is tried again next time.
    pub(crate) fn pay_for_caches(&self, growth: i64) {
        let total = (self.cache_bytes.fetch_add(growth, Relaxed) + growth).max(0) as u64;
        if let Ok(mut charge) = self.cache_charge.try_lock()
            && total > charge.bytes()
        {
            let unpaid = total - charge.bytes();
            _ = charge.grow(unpaid);
        }
    }
}

/// Some faults of a file, such as an unknown token that is not in its vocabulary, show only in use.
pub fn blame_file(error: Error) -> Error {
    match error.kind() {
        ErrorKind::Format(cause) => {
            error!(State, "the tokenizer's file cannot handle this: {cause}")
        }
        _ => error,
    }
}

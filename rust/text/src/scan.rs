//! Tokenizing a text of any length, in windows that overlap.
//!
//! A window's tokens are trusted up to a seam: the start of a word that is well before its end. The
//! next window begins well before that seam, and must have the same token there. So whatever a
//! tokenizer does at the ends of a text falls in the overlap, and is dropped.

use tensorscope_base::{Result, ensure};
use tensorscope_core::Context;

use crate::Tokenizer;
use crate::window::Token;

/// Sizes of windows, in UTF-16 units.
const USUAL_WINDOW: usize = 2048;
/// From here on a seam may lie inside a word, as it must if a tokenizer knows no words.
const WORDLESS_WINDOW: usize = 8192;
/// It keeps a window's time short, and the regular expressions within their own limits.
const MAX_WINDOW: usize = 256 << 10;
/// More than prose has, so that a truncated text mostly takes one window.
const UNITS_PER_TOKEN: usize = 6;

/// A text that is read where it lies.
pub trait Utf16 {
    /// Its length.
    fn units(&self) -> usize;

    /// Fills `into` from `start` on.
    fn read(&self, start: usize, into: &mut [u16]) -> Result<()>;
}

impl Utf16 for Vec<u16> {
    fn units(&self) -> usize {
        self.len()
    }

    fn read(&self, start: usize, into: &mut [u16]) -> Result<()> {
        into.copy_from_slice(&self[start..][..into.len()]);
        Ok(())
    }
}

/// One text and then another.
pub struct Joined<'a>(pub &'a dyn Utf16, pub &'a dyn Utf16);

impl Utf16 for Joined<'_> {
    fn units(&self) -> usize {
        self.0.units() + self.1.units()
    }

    fn read(&self, start: usize, into: &mut [u16]) -> Result<()> {
        let joint = self.0.units();
        let (first, second) = into.split_at_mut(joint.saturating_sub(start).min(into.len()));
        self.0.read(start.min(joint), first)?;
        self.1.read(start.saturating_sub(joint), second)
    }
}

impl Tokenizer {
    /// The number of tokens in a text, without special ones.
    pub fn count(&self, ctx: &Context, text: &dyn Utf16) -> Result<usize> {
        self.scan(ctx, text, usize::MAX, |_| Ok(()))
    }

    /// Gives the first `wanted` tokens of a text to `take`, some at a time, and counts them.
    pub(crate) fn scan(
        &self,
        ctx: &Context,
        text: &dyn Utf16,
        wanted: usize,
        mut take: impl FnMut(&[Token]) -> Result<()>,
    ) -> Result<usize> {
        let (mut taken, mut start, mut earlier_start) = (0, 0, 0);
        // The first token that has not been taken, unless that is the text's first.
        let mut seam: Option<Token> = None;
        let mut least = 0;
        while taken < wanted {
            let from = seam.map_or(0, |seam| seam.start as usize);
            let usual = (wanted - taken).saturating_mul(UNITS_PER_TOKEN).min(USUAL_WINDOW);
            let size = least.max(usual + 2 * self.margin);
            let end = text.units().min(from + size);
            ensure!(
                end - start <= 2 * MAX_WINDOW && size <= 2 * MAX_WINDOW,
                "the text has no break between tokens for over {MAX_WINDOW} chars from index {from}"
            );
            let mut units = ctx.scratch::<u16>(end - start)?;
            text.read(start, &mut units)?;
            let window = self.window(ctx, &units, start)?;
            let tokens = &window.tokens[..];
            let first =
                tokens.iter().position(|it| it.start as usize >= from).unwrap_or(tokens.len());

            let is_same =
                |it: &Token| seam.is_some_and(|seam| (it.id, it.start) == (seam.id, seam.start));
            if start != earlier_start && !tokens.get(first).is_some_and(is_same) {
                (start, least) = (earlier_start, 2 * size.max(end - earlier_start));
                continue;
            }
            let is_last = end == text.units();
            let trusted = start + trusted_len(&units, self.margin);
            let next = find_seam(&tokens[first..], trusted, size >= WORDLESS_WINDOW);
            let Some(count) = (if is_last { Some(tokens.len() - first) } else { next }) else {
                least = 2 * size;
                continue;
            };
            let fresh = &tokens[first..][..count.min(wanted - taken)];
            take(fresh)?;
            taken += fresh.len();
            if is_last {
                break;
            }

            let next = tokens[first + count];
            let is_far_enough =
                |it: &&Token| it.start as usize + self.margin <= next.start as usize;
            let context = tokens[..first + count].iter().rfind(is_far_enough);
            (earlier_start, start) = (start, context.map_or(start, |it| it.start as usize));
            (seam, least) = (Some(next), if next.starts_word { 0 } else { WORDLESS_WINDOW });
        }
        Ok(taken)
    }
}

/// How much of a window gives the same tokens whatever follows it. An added token that starts in the
/// margin may swallow all the white space before it.
fn trusted_len(units: &[u16], margin: usize) -> usize {
    let is_space = |&unit: &u16| char::from_u32(unit.into()).is_some_and(char::is_whitespace);
    let units = &units[..units.len().saturating_sub(margin)];
    units.iter().rposition(|unit| !is_space(unit)).unwrap_or(0)
}

/// The last token but the first that starts by `trusted` and shares no character with an earlier one.
fn find_seam(tokens: &[Token], trusted: usize, may_split_word: bool) -> Option<usize> {
    let (mut reach, mut between_words, mut anywhere) = (0, None, None);
    for (index, pair) in tokens.windows(2).enumerate() {
        let (before, token) = (pair[0], pair[1]);
        reach = reach.max(before.end).max(before.start + 1);
        if reach <= token.start && token.start as usize <= trusted {
            anywhere = Some(index + 1);
            between_words = anywhere.filter(|_| token.starts_word).or(between_words);
        }
    }
    between_words.or(anywhere.filter(|_| may_split_word))
}

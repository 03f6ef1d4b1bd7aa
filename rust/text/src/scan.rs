//! Tokenizing a text of any length, in windows that overlap.
//!
//! A window's tokens are trusted up to a seam: the start of a word that is well before its end. The
//! next window begins well before that seam, and must have the same token there. So whatever a
//! tokenizer does at the ends of a text falls in the overlap, and is dropped. A seam in a very long
//! word may not hold, and then that word is taken again, whole.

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

/// How far a scan has come.
#[derive(Clone, Copy, Default)]
struct Position {
    taken: usize,
    /// The first token that has not been taken, unless that is the text's first.
    seam: Option<Token>,
    /// Where the next window starts, and where the one that found the seam did.
    start: usize,
    earlier_start: usize,
}

impl Tokenizer {
    /// The number of tokens in a text, without special ones.
    pub fn count(&self, ctx: &Context, text: &dyn Utf16) -> Result<usize> {
        self.scan(ctx, text, usize::MAX, |_, _| Ok(()))
    }

    /// Counts the first `wanted` tokens of a text. It gives them to `take` some at a time, with the
    /// index of the first, which may go back.
    pub(crate) fn scan(
        &self,
        ctx: &Context,
        text: &dyn Utf16,
        wanted: usize,
        mut take: impl FnMut(usize, &[Token]) -> Result<()>,
    ) -> Result<usize> {
        let (mut at, mut before_word) = (Position::default(), Position::default());
        let (mut least, mut may_split_words) = (0, true);
        while at.taken < wanted {
            let from = at.seam.map_or(0, |seam| seam.start as usize);
            let usual = (wanted - at.taken).saturating_mul(UNITS_PER_TOKEN).min(USUAL_WINDOW);
            let size = least.max(usual + 2 * self.margin);
            let end = text.units().min(from + size);
            ensure!(
                end - at.start <= 2 * MAX_WINDOW,
                "the text has no break between words for over {MAX_WINDOW} chars"
            );
            let mut units = ctx.scratch::<u16>(end - at.start)?;
            text.read(at.start, &mut units)?;
            let window = self.window(ctx, &units, at.start).map_err(|error| match least {
                ..=USUAL_WINDOW => error.allocating("tokenizing"),
                _ => error.allocating(format_args!("a word of over {} chars", least / 2)),
            })?;
            let tokens = &window.tokens[..];
            let first = tokens.iter().take_while(|it| (it.start as usize) < from).count();

            let key = |token: &Token| (token.id, token.start);
            if let Some(seam) = at.seam.filter(|it| tokens.get(first).map(key) != Some(key(it))) {
                least = 2 * size;
                if at.start != at.earlier_start {
                    at.start = at.earlier_start;
                } else if seam.starts_word {
                    // Something far ahead has changed it, so only the whole text will do.
                    (at, least) = (Position::default(), text.units());
                } else {
                    (at, may_split_words) = (before_word, false);
                }
                continue;
            }
            let is_last = end == text.units();
            let trusted = at.start + trusted_len(&units, self.margin);
            let next =
                find_seam(&tokens[first..], trusted, may_split_words && size >= WORDLESS_WINDOW);
            let Some(count) = (if is_last { Some(tokens.len() - first) } else { next }) else {
                least = 2 * size;
                continue;
            };
            let fresh = &tokens[first..][..count.min(wanted - at.taken)];
            take(at.taken, fresh)?;
            let taken = at.taken + fresh.len();
            if is_last {
                return Ok(taken);
            }

            let seam = tokens[first + count];
            let is_far_enough =
                |it: &&Token| it.start as usize + self.margin <= seam.start as usize;
            let context = tokens[..first + count].iter().rfind(is_far_enough);
            let start = context.map_or(at.start, |it| it.start as usize);
            at = Position { taken, seam: Some(seam), start, earlier_start: at.start };
            least = if seam.starts_word { 0 } else { WORDLESS_WINDOW };
            if seam.starts_word {
                (before_word, may_split_words) = (at, true);
            }
        }
        Ok(at.taken)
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

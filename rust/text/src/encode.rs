//! A model's input from one text or two: special tokens, and what to do if they are too long.

use std::iter;

use tensorscope_base::{DType, Result, ensure, error};
use tensorscope_core::{Context, List, Tensor};

use crate::template::{Content, Slot};
use crate::window::Token;
use crate::{Tokenizer, Utf16};

/// To learn which of two long texts is the longer, so many times what is kept is read.
const TIE_BREAK: usize = 64;

/// What becomes of an input that is too long.
#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Overflow {
    /// The longer text loses tokens from its end.
    Truncate,
    /// The last text is cut into parts. Each repeats the prefix, or the first text of a pair.
    Split,
    /// There is no result.
    Refuse,
}

impl Overflow {
    /// Every value.
    pub const ALL: [Self; 3] = [Self::Truncate, Self::Split, Self::Refuse];

    /// Its name in camel case.
    pub fn name(self) -> &'static str {
        ["truncate", "split", "refuse"][self as usize]
    }
}

/// What to encode, and how.
pub struct Request<'a> {
    /// The text.
    pub first: &'a dyn Utf16,
    /// How many of its units are a prompt.
    pub prefix_len: usize,
    /// The other text of a pair.
    pub second: Option<&'a dyn Utf16>,
    /// Whether to add the special tokens.
    pub has_specials: bool,
    /// The most tokens in a result, special ones included.
    pub max_len: usize,
    /// What happens beyond that.
    pub overflow: Overflow,
    /// Whether results have the last three rows.
    pub has_offsets: bool,
}

impl Tokenizer {
    /// An `int32` matrix for each part, with a column for each token. Its rows are the id, the type
    /// id, the start, the end, and the text that the token is from, or -1.
    pub fn encode(&self, ctx: &Context, request: &Request) -> Result<List<Tensor>> {
        let slots = self.templates.get(request.second.is_some(), request.has_specials);
        let slots =
            slots.ok_or_else(|| error!(Argument, "the tokenizer has no template for pairs"))?;
        let specials = slots.iter().filter(|it| matches!(it.content, Content::Special(_))).count();
        ensure!(
            request.max_len > specials,
            "a length of {} leaves no room beside the {specials} special tokens",
            request.max_len
        );
        let room = request.max_len - specials;

        // One more than fits shows that a text is too long.
        let read = |text, is_last| {
            let is_split = is_last && request.overflow == Overflow::Split;
            let wanted = if is_split { usize::MAX } else { room.saturating_add(1) };
            let mut tokens = List::with_capacity(ctx, 0)?;
            let take = |index, more: &[Token]| {
                (index..tokens.len()).for_each(|_| _ = tokens.pop());
                tokens.extend_from_slice(more)
            };
            self.scan(ctx, text, wanted, take).map(|_| tokens)
        };
        let first = read(request.first, request.second.is_none())?;
        let second = request.second.map(|text| read(text, true)).transpose()?;
        let (first, second) = (&first[..], second.as_deref().unwrap_or_default());

        let matrix = |texts| matrix(ctx, slots, texts, request.has_offsets);
        let fits = first.len() + second.len() <= room;
        if fits || request.overflow == Overflow::Truncate {
            let mut lengths = [first.len(), second.len()];
            if let Some(second) = request.second
                && lengths.iter().all(|&len| len > room)
                && room % 2 == 1
            {
                let count = |text| self.scan(ctx, text, TIE_BREAK * room, |_, _| Ok(()));
                lengths = [count(request.first)?, count(second)?];
            }
            let (kept_first, kept_second) = longest_first(lengths, room);
            return List::collect(
                ctx,
                iter::once(matrix([[&first[..kept_first], &[]], [&second[..kept_second], &[]]])),
            );
        }
        if request.overflow == Overflow::Refuse {
            return List::with_capacity(ctx, 0);
        }
        if request.second.is_some() {
            let head =
                &first[..first.len().min((room / 2).max(room.saturating_sub(second.len().max(1))))];
            let parts = second.chunks(room - head.len()).chain(second.is_empty().then_some(second));
            return List::collect(ctx, parts.map(|part| matrix([[head, &[]], [part, &[]]])));
        }
        let is_prefix =
            |it: &&Token| request.prefix_len > 0 && it.end as usize <= request.prefix_len;
        let (head, rest) =
            first.split_at(first.iter().take(room / 2).take_while(is_prefix).count());
        List::collect(
            ctx,
            rest.chunks(room - head.len()).map(|part| matrix([[head, part], [&[], &[]]])),
        )
    }
}

/// How many tokens of each text are kept. If both lose some, the longer gets the odd one.
fn longest_first([first, second]: [usize; 2], room: usize) -> (usize, usize) {
    let shorter = first.min(second).min(room / 2);
    let longer = first.max(second).min(room - shorter);
    if first > second { (longer, shorter) } else { (shorter, longer) }
}

/// Each text comes in two runs of tokens.
fn matrix(
    ctx: &Context,
    slots: &[Slot],
    texts: [[&[Token]; 2]; 2],
    has_offsets: bool,
) -> Result<Tensor> {
    let slot_len = |slot: &Slot| match slot.content {
        Content::Special(_) => 1,
        Content::Text(text) => texts[text].iter().map(|run| run.len()).sum(),
    };
    let (rows, len) = (if has_offsets { 5 } else { 2 }, slots.iter().map(slot_len).sum());
    ctx.check_stop()?;
    let mut matrix = ctx.uninit(DType::Int32, &[rows, len])?;
    let (cells, mut column) = (matrix.fresh::<i32>(), 0);
    let mut put = |values: [u32; 5]| {
        (0..rows).for_each(|row| cells[row * len + column] = values[row] as i32);
        column += 1;
    };
    for slot in slots {
        match slot.content {
            Content::Special(id) => put([id, slot.type_id, 0, 0, u32::MAX]),
            Content::Text(text) => (texts[text].iter().copied().flatten())
                .for_each(|it| put([it.id, slot.type_id, it.start, it.end, text as u32])),
        }
    }
    Ok(matrix)
}

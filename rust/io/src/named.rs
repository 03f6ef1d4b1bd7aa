//! The entries of a file, in order.

use std::fmt::Display;
use std::ops::Range;

use tensorscope_base::{Error, Result, ensure, error};
use tensorscope_core::{Charge, Context, Dims, List, Scratch};

use crate::list::{ByteList, ordered_by};
use crate::sniff::Quoted;

/// The most tensors, or metadata items, that one file or one sharded checkpoint may hold.
pub const MAX_ENTRIES: usize = 1_000_000;

/// Values with names, in the order in which they were added. Its memory is charged.
pub struct Named<T> {
    text: ByteList,
    entries: List<(Range<usize>, T)>,
    shapes: Charge,
}

impl<T> Named<T> {
    /// No entries.
    pub fn new(ctx: &Context) -> Result<Self> {
        Ok(Self {
            text: ByteList::new(ctx)?,
            entries: List::with_capacity(ctx, 0)?,
            shapes: ctx.charge(0)?,
        })
    }

    /// Adds an entry at the end.
    pub fn push(&mut self, name: impl Display, value: T) -> Result<()> {
        ensure!(self.len() < MAX_ENTRIES, Format, "there are more than {MAX_ENTRIES} entries");
        let start = self.text.len();
        write!(self.text, "{name}")?;
        self.entries.push((start..self.text.len(), value))
    }

    /// Pays for an entry's shape, if its rank is too high to be held inline.
    pub fn pay_for_shape(&mut self, rank: usize) -> Result<()> {
        if rank <= Dims::new().inline_size() {
            return Ok(());
        }
        // Lengths and strides, each in a vector that may be half empty.
        self.shapes.grow((4 * rank * size_of::<usize>()) as u64)
    }

    /// The number of entries.
    pub fn len(&self) -> usize {
        self.entries.len()
    }

    /// Whether there are no entries.
    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    /// The name of the entry at `position`.
    pub fn name(&self, position: usize) -> &str {
        str::from_utf8(self.name_bytes(position)).expect("names are added as text")
    }

    pub(crate) fn name_bytes(&self, position: usize) -> &[u8] {
        &self.text[self.entries[position].0.clone()]
    }

    /// The value of the entry at `position`.
    pub fn value(&self, position: usize) -> &T {
        &self.entries[position].1
    }

    pub(crate) fn value_mut(&mut self, position: usize) -> &mut T {
        &mut self.entries[position].1
    }

    /// The entries, in order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&str, &T)> {
        (0..self.len()).map(|position| (self.name(position), self.value(position)))
    }

    /// Takes the values out, in order.
    pub fn drain(&mut self) -> impl ExactSizeIterator<Item = T> {
        self.entries.drain().map(|(_, value)| value)
    }

    /// The names without their values.
    pub(crate) fn into_names(mut self, ctx: &Context) -> Result<Named<()>> {
        let entries = List::collect(ctx, self.entries.drain().map(|(name, _)| Ok((name, ()))))?;
        Ok(Named { text: self.text, entries, shapes: ctx.charge(0)? })
    }

    /// The positions in order of name. Fails if two entries share a name.
    pub(crate) fn by_name(&self, ctx: &Context) -> Result<Scratch<usize>> {
        let order = ordered_by(ctx, self.len(), |it| self.name_bytes(it))?;
        for pair in order.windows(2) {
            let name = self.name_bytes(pair[0]);
            ensure!(
                name != self.name_bytes(pair[1]),
                Format,
                "two entries are named {}",
                Quoted(name)
            );
        }
        Ok(order)
    }

    /// Finds an entry, given the result of [`Self::by_name`].
    pub(crate) fn find(&self, by_name: &[usize], name: &[u8]) -> Option<usize> {
        by_name.binary_search_by_key(&name, |&it| self.name_bytes(it)).ok().map(|at| by_name[at])
    }

    /// The positions of the entry called `only`, or else of all. Fails if names repeat.
    pub(crate) fn select(
        &self,
        ctx: &Context,
        only: Option<&str>,
        file: impl Display,
    ) -> Result<Range<usize>> {
        let by_name = self.by_name(ctx)?;
        let Some(name) = only else { return Ok(0..self.len()) };
        let position =
            self.find(&by_name, name.as_bytes()).ok_or_else(|| self.lacks(name, file))?;
        Ok(position..position + 1)
    }

    fn lacks(&self, name: &str, file: impl Display) -> Error {
        const SHOWN: usize = 5;
        let some = (0..self.len().min(SHOWN)).map(|it| Quoted(self.name_bytes(it)).to_string());
        let mut names = some.collect::<Vec<_>>().join(", ");
        if self.len() > SHOWN {
            names += &format!(" and {} more", self.len() - SHOWN);
        }
        error!("{file} has no entry {}; it has [{names}]", Quoted(name.as_bytes()))
    }
}

impl<T> Named<Option<T>> {
    /// The values, once each place has been given one.
    pub(crate) fn filled(mut self, ctx: &Context) -> Result<Named<T>> {
        let filled = |(name, value): (_, Option<T>)| Ok((name, value.expect("a place is empty")));
        let entries = List::collect(ctx, self.entries.drain().map(filled))?;
        Ok(Named { text: self.text, entries, shapes: self.shapes })
    }
}

//! Freed blocks, kept for a while. Reuse saves the page faults that dominate a large, simple op.
//! Tables that are dear to compute, such as a Fourier transform's, are kept on the same terms.

use std::any::Any;
use std::collections::VecDeque;

use crate::memory::block::Block;

/// Few enough for a linear search to cost less than the page faults of one small block.
const MAX_ENTRIES: usize = 2048;
/// For how many of the cleanup thread's ticks a block may go unused, and use is remembered.
const TICKS: usize = 5;
/// A model's run uses blocks of many sizes in turn, which add up to several times its peak.
const SWINGS_KEPT: u64 = 4;
const ALWAYS_WORTH_KEEPING: u64 = 16 << 20;

/// A value on the heap. Those of one type and key are alike.
pub(in crate::memory) struct CachedTable {
    pub key: u64,
    pub bytes: usize,
    pub value: Box<dyn Any + Send>,
}

pub(super) enum Kept {
    Block(Block),
    Table(CachedTable),
}

impl Kept {
    pub fn len(&self) -> usize {
        match self {
            Self::Block(block) => block.len(),
            Self::Table(table) => table.bytes,
        }
    }
}

pub(super) struct Cache {
    /// With the tick at which each was freed, oldest first.
    blocks: VecDeque<(Kept, usize)>,
    bytes: u64,
    tick: usize,
    /// The bytes of the large blocks that are in use.
    in_use: u64,
    /// What that has been during each recent tick.
    recent: [Extremes; TICKS],
}

#[derive(Clone, Copy, Default)]
struct Extremes {
    low: u64,
    high: u64,
}

impl Cache {
    pub fn new() -> Self {
        let (blocks, recent) = (VecDeque::with_capacity(MAX_ENTRIES), Default::default());
        Self { blocks, bytes: 0, tick: 0, in_use: 0, recent }
    }

    pub fn entry_count(&self) -> usize {
        self.blocks.len()
    }

    pub fn bytes(&self) -> u64 {
        self.bytes
    }

    /// A bound in proportion to how far use has swung lately. Weights that stay do not add to it.
    pub fn worth_keeping(&self) -> u64 {
        let low = self.recent.iter().fold(u64::MAX, |low, it| low.min(it.low));
        let high = self.recent.iter().fold(0, |high, it| it.high.max(high));
        (high - low).saturating_mul(SWINGS_KEPT).max(ALWAYS_WORTH_KEEPING)
    }

    /// Notes that a block has come into use, from here or from the system.
    pub fn note_taken(&mut self, len: usize) {
        self.in_use += len as u64;
        let now = &mut self.recent[self.tick % TICKS];
        now.high = now.high.max(self.in_use);
    }

    /// Notes that a block has gone out of use.
    pub fn note_freed(&mut self, len: usize) {
        self.in_use -= len as u64;
        let now = &mut self.recent[self.tick % TICKS];
        now.low = now.low.min(self.in_use);
    }

    /// Takes the closest fit, and among equals the warmest. It may be longer than `len`.
    pub fn take(&mut self, len: usize) -> Option<Block> {
        let blocks = self.blocks.iter().enumerate().rev().filter_map(|(index, it)| match &it.0 {
            Kept::Block(block) => Some((index, block)),
            Kept::Table(_) => None,
        });
        let exact = blocks.clone().find(|(_, block)| block.len() == len);
        let longer = || blocks.filter(|(_, it)| it.can_become(len)).min_by_key(|(_, it)| it.len());
        let Kept::Block(block) = self.remove(exact.or_else(longer)?.0)? else { return None };
        Some(block)
    }

    /// Takes the warmest table of this type and key.
    pub fn take_table<T: Any>(&mut self, key: u64) -> Option<CachedTable> {
        let suits = |(kept, _): &(Kept, usize)| match kept {
            Kept::Table(table) => table.key == key && table.value.is::<T>(),
            Kept::Block(_) => false,
        };
        let Kept::Table(table) = self.remove(self.blocks.iter().rposition(suits)?)? else {
            return None;
        };
        Some(table)
    }

    /// Keeps something, until [`Self::take_excess`] says otherwise.
    pub fn put(&mut self, kept: Kept) {
        self.bytes += kept.len() as u64;
        self.blocks.push_back((kept, self.tick));
    }

    /// Takes the oldest, if it has idled too long or the cache is over `bound`.
    pub fn take_excess(&mut self, bound: u64) -> Option<Kept> {
        let is_stale = self.tick - self.blocks.front()?.1 >= TICKS;
        let is_over = self.bytes > bound || self.blocks.len() >= MAX_ENTRIES;
        if is_stale || is_over { self.remove(0) } else { None }
    }

    pub fn advance_tick(&mut self) {
        self.tick += 1;
        self.recent[self.tick % TICKS] = Extremes { low: self.in_use, high: self.in_use };
    }

    fn remove(&mut self, index: usize) -> Option<Kept> {
        let (block, _) = self.blocks.remove(index)?;
        self.bytes -= block.len() as u64;
        Some(block)
    }
}

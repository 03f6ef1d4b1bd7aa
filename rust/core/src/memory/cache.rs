//! Freed blocks, kept for a while. Reuse saves the page faults that dominate a large, simple op.

use std::time::{Duration, Instant};

use super::block::Block;

/// Few enough for a linear search.
const MAX_BLOCKS: usize = 256;
/// How long a block may go unused.
const MAX_IDLE: Duration = Duration::from_secs(2);

pub(super) struct Cache {
    /// With the time at which each was freed, oldest first.
    blocks: Vec<(Block, Instant)>,
    bytes: u64,
}

impl Cache {
    pub fn new() -> Self {
        Self { blocks: Vec::with_capacity(MAX_BLOCKS), bytes: 0 }
    }

    pub fn bytes(&self) -> u64 {
        self.bytes
    }

    /// Takes the closest fit, and among equals the warmest.
    pub fn take(&mut self, len: usize) -> Option<Block> {
        let fits = self.blocks.iter().enumerate().rev().filter(|(_, (block, _))| block.serves(len));
        let (index, _) = fits.min_by_key(|(_, (block, _))| block.len())?;
        self.remove(index).shrink(len)
    }

    /// Keeps a block if `bound` allows it, at the expense of the oldest.
    pub fn put(&mut self, block: Block, bound: u64) {
        let Some(room) = bound.checked_sub(block.len() as u64) else { return };
        self.shrink_to(room);
        if self.blocks.len() == MAX_BLOCKS {
            self.remove(0);
        }
        self.bytes += block.len() as u64;
        self.blocks.push((block, Instant::now()));
    }

    pub fn shrink_to(&mut self, bytes: u64) {
        while self.bytes > bytes {
            self.remove(0);
        }
    }

    /// Frees the blocks that have idled too long, and says how soon another may have.
    pub fn expire(&mut self) -> Duration {
        while let Some((_, freed)) = self.blocks.first() {
            match MAX_IDLE.checked_sub(freed.elapsed()) {
                Some(left) => return left,
                None => drop(self.remove(0)),
            }
        }
        MAX_IDLE
    }

    fn remove(&mut self, index: usize) -> Block {
        let (block, _) = self.blocks.remove(index);
        self.bytes -= block.len() as u64;
        block
    }
}

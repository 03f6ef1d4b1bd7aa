//! The limits on what a small file can grow to as its functions are expanded.

use std::cell::Cell;

use tensorscope_base::{Result, ensure};

use crate::proto::{FunctionProto, MAX_ITEMS};

/// How deeply calls of functions may nest. Linking recurses this deep, on a stack of 256 KiB.
const MAX_CALL_DEPTH: usize = 32;
/// The most bytes of functions, each as often as it is called. It bounds the time of linking, as
/// a single node or a list of parameters may be of any size.
const MAX_BYTES: u64 = 1 << 30;

/// How far the linking of a model has got.
#[derive(Default)]
pub struct Expansion {
    nodes: Cell<usize>,
    bytes: Cell<u64>,
    /// A graph that is passed to a function has its caller's scope, so scopes cannot tell this.
    open_calls: Cell<usize>,
}

impl Expansion {
    /// Returns a number that no other node has, and that is not zero.
    pub fn count_node(&self) -> Result<usize> {
        self.nodes.update(|count| count + 1);
        let fits = self.nodes.get() <= MAX_ITEMS;
        ensure!(fits, Format, "with its functions expanded, it has more than {MAX_ITEMS} nodes");
        Ok(self.nodes.get())
    }

    pub fn begin_call(&self, function: &FunctionProto) -> Result<()> {
        self.open_calls.update(|count| count + 1);
        let is_shallow = self.open_calls.get() <= MAX_CALL_DEPTH;
        ensure!(is_shallow, Format, "functions are nested more than {MAX_CALL_DEPTH} deep");
        self.bytes.update(|bytes| bytes.saturating_add(function.size));
        let fits = self.bytes.get() <= MAX_BYTES;
        ensure!(fits, Format, "expanded, its functions take more than {MAX_BYTES} bytes");
        Ok(())
    }

    pub fn end_call(&self) {
        self.open_calls.update(|count| count - 1);
    }

    /// Whether what is being linked may be linked again.
    pub fn is_in_call(&self) -> bool {
        self.open_calls.get() > 0
    }
}

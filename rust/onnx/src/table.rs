//! A hash table that pays for its capacity.

use std::collections::HashMap;
use std::hash::Hash;
use std::ops::Deref;

use tensorscope_base::Result;
use tensorscope_core::memory::allocation_failed;
use tensorscope_core::{Charge, Context};

/// A `HashMap` that charges before it grows, and fails instead of aborting.
pub(crate) struct ChargedMap<K, V> {
    entries: HashMap<K, V>,
    charge: Charge,
}

impl<K: Eq + Hash, V> ChargedMap<K, V> {
    pub fn new(ctx: &Context) -> Result<Self> {
        Ok(Self { entries: HashMap::new(), charge: ctx.charge(0)? })
    }

    /// Returns what the key stood for before.
    pub fn insert(&mut self, key: K, value: V) -> Result<Option<V>> {
        let len = self.entries.len();
        if len == self.entries.capacity() {
            // The table doubles, and keeps some of its places empty.
            let bytes = (3 * (len + 8) * size_of::<(K, V)>()) as u64;
            self.charge.grow(bytes)?;
            self.entries.try_reserve(len.max(7)).map_err(|_| allocation_failed(bytes))?;
        }
        Ok(self.entries.insert(key, value))
    }
}

impl<K, V> Deref for ChargedMap<K, V> {
    type Target = HashMap<K, V>;

    fn deref(&self) -> &Self::Target {
        &self.entries
    }
}

//! Sequences of tensors.

use std::ops::Deref;
use std::sync::Arc;

use tensorscope_base::{Result, ensure};
use tensorscope_core::{Context, List};

use super::Value;

/// Tensors of one dtype, or of strings, in any shapes. Clones share the list.
#[derive(Clone)]
pub struct Sequence(Arc<List<Value>>);

impl Sequence {
    /// The most tensors in one.
    pub const MAX_LEN: usize = 1_000_000;

    /// A sequence of `items`, or the first error among them.
    pub fn collect(ctx: &Context, items: impl Iterator<Item = Result<Value>>) -> Result<Self> {
        check_len(items.size_hint().0)?;
        let mut list = List::with_capacity(ctx, items.size_hint().0)?;
        list.pay_for((size_of::<List<Value>>() + 2 * size_of::<usize>()) as u64)?;
        let progress = ctx.progress();
        for item in items {
            progress.advance(64)?;
            push(&mut list, item?)?;
        }
        Ok(Self(Arc::new(list)))
    }

    /// This with `item` at `index`, which is at most the length.
    pub fn inserted(self, ctx: &Context, index: usize, item: Value) -> Result<Self> {
        self.edited(ctx, |list| {
            push(list, item)?;
            list[index..].rotate_right(1);
            Ok(())
        })
    }

    /// This without the item at `index`, which must exist.
    pub fn erased(self, ctx: &Context, index: usize) -> Result<Self> {
        self.edited(ctx, |list| {
            list[index..].rotate_left(1);
            list.pop();
            Ok(())
        })
    }

    /// What `map` makes of each item, which it may then own alone.
    pub(crate) fn mapped(
        self,
        ctx: &Context,
        map: impl Fn(Value) -> Result<Value>,
    ) -> Result<Self> {
        self.edited(ctx, |list| {
            list.iter_mut().try_for_each(|item| {
                ctx.check_stop()?;
                *item = map(std::mem::replace(item, Value::Nothing))?;
                Ok(())
            })
        })
    }

    /// Edits the list in place unless it is shared, so that a loop that appends takes linear time.
    fn edited(
        mut self,
        ctx: &Context,
        edit: impl FnOnce(&mut List<Value>) -> Result<()>,
    ) -> Result<Self> {
        if Arc::strong_count(&self.0) > 1 {
            self = Self::collect(ctx, self.iter().cloned().map(Ok))?;
        }
        edit(Arc::get_mut(&mut self.0).expect("it is not shared"))?;
        Ok(self)
    }
}

fn check_len(len: usize) -> Result<()> {
    let most = Sequence::MAX_LEN;
    ensure!(len <= most, "a sequence of {len} tensors is over the limit of {most}");
    Ok(())
}

fn push(list: &mut List<Value>, item: Value) -> Result<()> {
    check_len(list.len() + 1)?;
    let sort = |value: &Value| Some((value.kind().shared(), value.tensor()?.dtype()));
    ensure!(sort(&item).is_some(), "a sequence holds tensors, not {item}");
    if let Some(first) = list.first() {
        ensure!(sort(first) == sort(&item), "a sequence cannot hold both {first} and {item}");
    }
    list.pay_for(item.tensor().map_or(0, |it| it.layout_overhead()))?;
    // The clone has no right to grow.
    list.push(item.clone())
}

impl Deref for Sequence {
    type Target = [Value];

    fn deref(&self) -> &[Value] {
        &self.0
    }
}

//! The time and memory that each node of a run takes.

use std::cell::{Cell, RefCell};
use std::sync::Arc;
use std::time::{Duration, Instant};

use tensorscope_base::Result;
use tensorscope_core::{Account, Context, List};

use crate::framework::Action;
use crate::{Model, Text};

/// What one node took in a run. A node that runs a graph counts without the nodes of that graph.
pub struct NodeProfile {
    /// As [`Action::name`].
    pub name: Arc<Text>,
    /// As [`Action::kind`].
    pub kind: &'static str,
    /// How often it ran, which is more than once in a loop.
    pub calls: u64,
    /// The time of all its calls.
    pub time: Duration,
    /// The most that the whole run held during a call, beyond what it began with.
    pub peak: u64,
}

/// Watches a run, whose account serves nothing else: it restarts that account's peak.
pub struct Profiler {
    account: Arc<Account>,
    baseline: u64,
    /// By the nodes' numbers.
    nodes: RefCell<List<Option<NodeProfile>>>,
    running: Cell<Option<(usize, Instant)>>,
}

impl Profiler {
    /// For a run of `model` in this context.
    pub fn new(ctx: &Context, model: &Model) -> Result<Self> {
        let nodes = List::collect(ctx, (0..model.node_count()).map(|_| Ok(None)))?.into();
        let account = ctx.account().clone();
        Ok(Self { baseline: account.used(), account, nodes, running: Cell::new(None) })
    }

    /// What [`Self::new`] charges.
    pub fn bytes(model: &Model) -> u64 {
        (model.node_count() * size_of::<Option<NodeProfile>>()) as u64
    }

    /// What the run's [watcher](crate::ModelRun::watch) must call.
    pub fn watch(&self, node: &Action) {
        self.end_node();
        let (name, kind) = (node.name.clone(), node.kind);
        let first = NodeProfile { name, kind, calls: 0, time: Duration::ZERO, peak: 0 };
        self.nodes.borrow_mut()[node.number].get_or_insert(first).calls += 1;
        self.account.forget_peak();
        self.running.set(Some((node.number, Instant::now())));
    }

    /// The nodes in the model's order, with nothing for those that did not run.
    pub fn finish(self) -> List<Option<NodeProfile>> {
        self.end_node();
        self.nodes.into_inner()
    }

    fn end_node(&self) {
        if let Some((number, start)) = self.running.take()
            && let Some(node) = &mut self.nodes.borrow_mut()[number]
        {
            node.time += start.elapsed();
            node.peak = node.peak.max(self.account.peak().saturating_sub(self.baseline));
        }
    }
}

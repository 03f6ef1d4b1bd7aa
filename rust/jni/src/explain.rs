//! The out-of-memory message: what was refused, who holds the memory, and what to do.

use std::cmp::Reverse;
use std::fmt::{self, Write};
use std::sync::Arc;

use tensorscope_base::{ByteSize, LimitKind, Refusal};
use tensorscope_core::memory::RESERVATION;
use tensorscope_core::{Account, Description};
use tensorscope_ownership::{SCOPES, Scope};

use crate::census::{self, Census};
use crate::runtime::Runtime;

/// How many holders get a line of their own.
const LISTED: usize = 4;
/// From this many tensors, a scope may hold the leavings of a loop that carries a result.
const PILE: usize = 4;
/// The name that Java's `TensorLoop` gives to the scope of a pass.
const LOOP_PASS: &str = "TensorLoop.step";

/// A refusal in words.
pub struct Explanation {
    /// The message, less the op's name at its start.
    pub message: String,
    /// The scope whose limit refused, if one's did.
    pub scope: Option<String>,
}

/// A scope, or all unscoped tensors, and the bytes that it pays for itself.
struct Holder {
    scope: Option<Arc<Scope>>,
    bytes: u64,
}

pub fn explain(refusal: &Refusal) -> Explanation {
    let holders = holders(refusal);
    let limiting = SCOPES.iter().find(|scope| scope.account.id() == refusal.account);
    let scope = limiting.map(|scope| scope.account.name().to_owned());
    let mut message = String::new();
    write_message(&mut message, refusal, scope.as_deref(), &holders)
        .expect("a string takes any text");
    Explanation { message, scope }
}

/// Those that count against the limit, largest first. The list is cut short if memory is too.
fn holders(refusal: &Refusal) -> Vec<Holder> {
    let whole_process = refusal.kind != LimitKind::Scope;
    let counts =
        |account: &Account| whole_process || account.lineage().any(|it| it.id() == refusal.account);
    let mut holders = Vec::new();
    for scope in SCOPES.iter().filter(|scope| scope.account.cost() > 0 && counts(&scope.account)) {
        if holders.try_reserve(2).is_ok() {
            holders.push(Holder { scope: Some(Arc::clone(&scope)), bytes: scope.account.cost() });
        }
    }
    // An account's figure includes its children's, which are listed in their own right.
    let id = |holder: &Holder| holder.scope.as_ref().map(|scope| scope.account.id());
    holders.sort_unstable_by_key(id);
    for child in 0..holders.len() {
        let Some(account) = holders[child].scope.as_ref().map(|it| it.account.clone()) else {
            continue;
        };
        if let Ok(parent) = holders.binary_search_by_key(&account.parent().map(Account::id), id) {
            holders[parent].bytes = holders[parent].bytes.saturating_sub(account.cost());
        }
    }
    if whole_process {
        holders.push(Holder { scope: None, bytes: Runtime::get().unscoped_bytes() });
    }
    holders.retain(|holder| holder.bytes > 0);
    holders.sort_unstable_by_key(|holder| Reverse(holder.bytes));
    holders
}

fn write_message(
    out: &mut String,
    refusal: &Refusal,
    scope: Option<&str>,
    holders: &[Holder],
) -> fmt::Result {
    let (limit, origin) = (ByteSize(refusal.limit), &refusal.origin);
    write!(out, "{refusal}\n  ")?;
    match (refusal.kind, scope) {
        (LimitKind::Disk, _) => {
            return write!(
                out,
                "It does not fit in memory, and {origin}.\n  Free some disk space, or spill to another folder."
            );
        }
        (LimitKind::Scope, Some(name)) => write!(out, "The limit of scope {name:?} is {limit}")?,
        (LimitKind::Scope, None) => write!(out, "The scope's limit is {limit}")?,
        (LimitKind::Process, _) => write!(out, "The process limit is {limit} (from {origin})")?,
        _ => write!(out, "The system allows {limit} (from {origin})")?,
    }
    let state = if refusal.kind == LimitKind::System { "in use or set aside" } else { "in use" };
    writeln!(
        out,
        ", and {} is {state}{}",
        ByteSize(refusal.used),
        if refusal.used > 0 { ':' } else { '.' }
    )?;

    let (listed, rest) = holders.split_at(LISTED.min(holders.len()));
    for holder in listed {
        writeln!(out, "    {}  {holder}", ByteSize(holder.bytes))?;
    }
    let total = |holders: &[Holder]| holders.iter().map(|holder| holder.bytes).sum::<u64>();
    if !rest.is_empty() {
        writeln!(out, "    {}  {}", ByteSize(total(rest)), Plural(rest.len(), "other scope"))?;
    }
    // What the failed op had taken is free again by now, so no holder shows it.
    let unlisted = refusal.used.saturating_sub(total(holders));
    if unlisted > refusal.used / 100 {
        let what = match refusal.kind {
            LimitKind::System => "the JVM, room for its heap to grow, other programs and a margin",
            _ => "what this op had taken so far",
        };
        writeln!(out, "    {}  {what}", ByteSize(unlisted))?;
    }
    write_advice(out, refusal, holders.first(), total(holders))
}

fn write_advice(
    out: &mut String,
    refusal: &Refusal,
    largest: Option<&Holder>,
    held: u64,
) -> fmt::Result {
    let raise = match refusal.kind {
        LimitKind::Scope => "raise the scope's limit",
        LimitKind::Process => "raise the limit",
        _ => "give the process more memory",
    };
    let never_fits =
        refusal.used.saturating_sub(held).saturating_add(refusal.requested) > refusal.limit;
    match largest {
        _ if refusal.purpose.starts_with(RESERVATION) => {
            let wait = if refusal.requested > refusal.limit { "" } else { "wait longer, " };
            write!(out, "  Reserve less, {wait}or {raise}.")?;
        }
        Some(Holder { scope: Some(scope), .. }) if !never_fits => {
            write_loop_advice(out, scope, raise)?;
        }
        Some(Holder { scope: None, .. }) if !never_fits => write!(
            out,
            "  Unscoped tensors stay until closed or unreachable: make them in a scope, close them, or {raise}."
        )?,
        _ => write!(
            out,
            "  Freeing tensors cannot make room for this: work in smaller batches, or {raise}."
        )?,
    }
    if refusal.kind == LimitKind::Scope {
        return Ok(());
    }
    let Runtime { budget, process, .. } = Runtime::get();
    let heap_matters = refusal.kind == LimitKind::System || budget.usage().has_default_limit;
    if let Some(memory) = heap_matters.then(|| process.system.memory())
        && process.max_heap >= memory / 2
    {
        let (heap, memory) = (ByteSize(process.max_heap), ByteSize(memory));
        write!(
            out,
            "\n  The Java heap may take {heap} of the {memory}, so a smaller -Xmx leaves more for tensors."
        )
    } else {
        write!(
            out,
            "\n  Tensor memory is outside the Java heap, so a larger -Xmx does not add to it."
        )
    }
}

/// Tells apart the ways in which a loop fills a scope, so that no advice is to do what it does.
fn write_loop_advice(out: &mut String, scope: &Arc<Scope>, raise: &str) -> fmt::Result {
    let is_around =
        |inner: &Account| inner.lineage().skip(1).any(|it| it.id() == scope.account.id());
    if SCOPES.iter().any(|it| it.account.name() == LOOP_PASS && is_around(&it.account)) {
        return write!(
            out,
            "  A pass of a TensorLoop needs room beside the last state: close what is not needed, or {raise}."
        );
    }
    let Census { count, moved, .. } = Census::of(Some(scope));
    if moved >= PILE && 2 * moved > count {
        return write!(
            out,
            "  Each result of compute or moveTo stays until its new scope closes.\n  \
             To keep only the latest, as in u = step(u), use a TensorLoop; or {raise}."
        );
    }
    write!(out, "  Open a scope inside the loop so that each pass frees its tensors, or {raise}.")?;
    if count >= PILE {
        write!(
            out,
            "\n  If a pass needs the last one's result, as in u = step(u), use a TensorLoop."
        )?;
    }
    Ok(())
}

impl fmt::Display for Holder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.scope {
            Some(scope) => write!(f, "scope {:?}", scope.account.name())?,
            None => f.write_str("unscoped")?,
        }
        if let Some(reserved @ 1..) = self.scope.as_ref().map(|scope| scope.account.reserved()) {
            write!(f, ", which reserves {}", ByteSize(reserved))?;
        }
        let Census { count, largest, .. } = Census::of(self.scope.as_ref());
        let Some(largest) = largest.first() else { return Ok(()) };
        let which = if count == 1 { "" } else { "the largest " };
        write!(
            f,
            ": {}, {which}{}",
            Plural(count, "tensor"),
            Description(largest.dtype, &largest.shape)
        )?;
        census::origin(largest.handle).map_or(Ok(()), |origin| write!(f, " made at {origin}"))
    }
}

struct Plural(usize, &'static str);

impl fmt::Display for Plural {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}{}", self.0, self.1, if self.0 == 1 { "" } else { "s" })
    }
}

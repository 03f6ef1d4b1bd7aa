use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use tensorscope_base::{DType, ErrorKind, Isa, LimitKind, Refusal, Result};

use super::*;
use crate::system::{Demand, Shortage};
use crate::testing::Boundless;
use crate::{Context, Pool, Storage, Tensor};

mod budget;
mod reservation;
mod spill;

const MIB: u64 = 1 << 20;

fn root(limit: u64, host: impl Host + 'static) -> Arc<Account> {
    Account::root(Budget::new(limit, "the test".into(), Box::new(host)), "root".into(), None)
}

fn with_ctx<T>(account: &Arc<Account>, work: impl FnOnce(&Context) -> T) -> T {
    work(&Context::new(account, &Pool::default(), Isa::Portable))
}

fn bytes(account: &Arc<Account>, len: u64) -> Result<Tensor> {
    with_ctx(account, |ctx| ctx.uninit(DType::UInt8, &[len as usize]))
}

fn refusal<T>(outcome: Result<T>) -> Refusal {
    match outcome.err().expect("it was granted").into_kind() {
        ErrorKind::OutOfMemory(refusal) => refusal,
        other => panic!("{other}"),
    }
}

#[test]
fn an_ancestors_limit_refuses_and_leaves_no_charge() {
    let top = root(64 * MIB, Boundless);
    let limited = top.child("limited".into(), Some(3 * MIB)).unwrap();
    let inner = limited.child("inner".into(), None).unwrap();
    let kept = bytes(&inner, 2 * MIB).unwrap();
    let refusal = refusal(bytes(&inner, 2 * MIB));
    let used = 2 * MIB + Storage::OVERHEAD;
    assert_eq!((refusal.kind, refusal.account), (LimitKind::Scope, limited.id()));
    assert_eq!((refusal.used, refusal.limit, &*refusal.purpose), (used, 3 * MIB, "uint8[2097152]"));
    assert_eq!([inner.used(), top.used(), top.peak(), top.budget().usage().used], [used; 4]);
    drop(kept);
    assert_eq!([inner.used(), top.used(), top.budget().usage().used], [0; 3]);
}

#[test]
fn the_process_limit_is_exact_whatever_credit_threads_hold() {
    let account = root(MIB, Boundless);
    thread::scope(|scope| (0..8).for_each(|_| drop(scope.spawn(|| drop(account.charge(64))))));
    let _all = account.charge(MIB).unwrap();
    assert_eq!(refusal(account.charge(1)).kind, LimitKind::Process);
}

#[test]
fn a_failing_request_never_fails_a_concurrent_one() {
    let account = root(4 * MIB, Boundless).child("shared".into(), Some(8 * MIB)).unwrap();
    let done = AtomicBool::new(false);
    thread::scope(|scope| {
        // It fits the scope and not the process, so a rolled-back charge would show.
        scope.spawn(|| {
            while !done.load(Relaxed) && bytes(&account, 7 * MIB).is_err() {
                thread::yield_now()
            }
        });
        let granted = (0..20_000).all(|_| account.charge(2 * MIB).is_ok());
        done.store(true, Relaxed);
        assert!(granted);
    });
}

#[test]
fn cached_blocks_are_reused_cleared_evicted_and_drained() {
    let account = root(16 * MIB, Boundless);
    let budget = account.budget();
    budget.start_cleanup();
    let mut first = bytes(&account, 4 * MIB).unwrap();
    first.fresh_bytes().fill(7);
    let address = first.as_ptr();
    drop(first);
    assert_eq!(budget.usage().cached, 4 * MIB);

    let zeros = with_ctx(&account, |ctx| ctx.zeros(DType::UInt8, &[4 << 20])).unwrap();
    assert_eq!(zeros.as_ptr(), address);
    assert!(zeros.data::<u8>().iter().all(|&byte| byte == 0));
    drop(zeros);

    let large = bytes(&account, 14 * MIB).unwrap();
    assert_eq!(budget.usage().cached, 0);
    drop((large, bytes(&account, MIB).unwrap()));
    assert_eq!(budget.usage().cached, MIB);
    let drained = (0..600).any(|_| {
        thread::sleep(Duration::from_millis(50));
        budget.usage().cached == 0
    });
    assert!(drained);
    budget.stop_cleanup();
}

#[test]
fn blocks_are_aligned_and_absurd_sizes_are_refused() {
    let account = root(i64::MAX as u64, Boundless);
    for len in [0, 1, 63, 4097, 40_000, 300_000] {
        assert_eq!(bytes(&account, len).unwrap().as_ptr().addr() % 64, 0);
    }
    assert_eq!(refusal(bytes(&account, 1 << 60)).kind, LimitKind::System);
    assert_eq!(
        refusal(with_ctx(&account, |ctx| ctx.scratch::<f64>(usize::MAX))).kind,
        LimitKind::Process
    );
    assert_eq!(account.budget().usage().used, 0);
}

/// A system with 32 MiB, whose collector frees what is in `garbage`.
#[derive(Clone, Default)]
struct SmallHost {
    untouched: Arc<AtomicU64>,
    /// What others have taken of it.
    foreign: Arc<AtomicU64>,
    collections: Arc<AtomicU64>,
    garbage: Arc<Mutex<Vec<Tensor>>>,
}

impl Host for SmallHost {
    fn admit(&self, Demand { requested, held, untouched, .. }: Demand) -> Result<u64, Shortage> {
        self.untouched.store(untouched, Relaxed);
        let shortage = Shortage {
            used: held + self.foreign.load(Relaxed),
            limit: 32 * MIB,
            origin: "the test".into(),
        };
        shortage.limit.checked_sub(shortage.used + requested).ok_or(shortage)
    }

    fn reclaim(&self, _: u64) -> Option<u64> {
        self.collections.fetch_add(1, Relaxed);
        Some(lock(&self.garbage).drain(..).map(|tensor| tensor.size() as u64).sum())
    }
}

#[test]
fn the_live_check_sees_pages_until_they_are_touched() {
    let host = SmallHost::default();
    let account = root(1 << 40, host.clone());
    let zeros = with_ctx(&account, |ctx| ctx.zeros(DType::UInt8, &[20 << 20])).unwrap();
    assert_eq!(refusal(bytes(&account, 20 * MIB)).kind, LimitKind::System);
    assert_eq!(host.untouched.load(Relaxed), 20 * MIB);
    with_ctx(&account, |ctx| zeros.write_ptr(ctx)).unwrap();
    refusal(bytes(&account, 20 * MIB));
    assert_eq!(host.untouched.load(Relaxed), 0);
}

#[test]
fn a_first_write_is_refused_if_others_have_filled_the_system_since_the_grant() {
    let host = SmallHost::default();
    let account = root(1 << 40, host.clone());
    let zeros = with_ctx(&account, |ctx| ctx.zeros(DType::UInt8, &[20 << 20])).unwrap();
    host.foreign.store(20 * MIB, Relaxed);
    let refusal = refusal(with_ctx(&account, |ctx| zeros.write_ptr(ctx)));
    assert_eq!((refusal.kind, &*refusal.purpose), (LimitKind::System, "uint8[20971520]"));
    host.foreign.store(0, Relaxed);
    with_ctx(&account, |ctx| zeros.write_ptr(ctx)).unwrap();
    assert_eq!(account.budget().untouched.load(Relaxed), 0);
}

#[test]
fn one_collection_comes_before_a_refusal() {
    let host = SmallHost::default();
    let account = root(1 << 40, host.clone());
    let garbage = bytes(&account, 20 * MIB).unwrap();
    lock(&host.garbage).push(garbage);
    let _kept = bytes(&account, 20 * MIB).unwrap();
    assert_eq!(host.collections.load(Relaxed), 1);
    refusal(bytes(&account, 20 * MIB));
    assert_eq!(host.collections.load(Relaxed), 2);
}

#[test]
fn a_views_account_inherits_the_charge_even_over_its_limit() {
    let owner = root(64 * MIB, Boundless);
    let viewer = Account::root(owner.budget(), "viewer".into(), Some(1024));
    let tensor = bytes(&owner, MIB).unwrap();
    let storage = tensor.storage();
    assert!(storage.claim(&owner) && !storage.claim(&viewer));
    assert_eq!(refusal(storage.move_claim(&owner, &viewer)).account, viewer.id());
    storage.release(&owner);
    assert_eq!([owner.used(), viewer.used()], [MIB + Storage::OVERHEAD, 0]);
    owner.close();
    assert_eq!([owner.used(), viewer.used()], [0, MIB + Storage::OVERHEAD]);
    assert!(matches!(bytes(&owner, 1).unwrap_err().kind(), ErrorKind::Closed(_)));
}

#[test]
fn a_move_within_a_full_tree_needs_no_room() {
    let parent = root(64 * MIB, Boundless).child("parent".into(), Some(MIB)).unwrap();
    let child = parent.child("child".into(), None).unwrap();
    let mut charge = child.charge(MIB).unwrap();
    charge.move_to(&parent).unwrap();
    assert_eq!([child.used(), parent.used(), parent.peak()], [0, MIB, MIB]);
}

#[test]
fn depth_is_limited_and_a_deep_tree_drops_on_a_small_stack() {
    let work = || {
        let (mut account, mut depth) = (root(MIB, Boundless), 1);
        while let Ok(child) = account.child(String::new(), None) {
            (account, depth) = (child, depth + 1);
        }
        depth
    };
    let thread = thread::Builder::new().stack_size(128 << 10).spawn(work).unwrap();
    assert_eq!(thread.join().unwrap(), 10_000);
}

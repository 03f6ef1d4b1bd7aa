//! The budget beside a system that is slow, shrinks, grows, or is asked by many threads at once.

use std::sync::{Barrier, mpsc};

use super::*;

/// A system with memory for anything, that waits for leave before each answer.
struct Slow {
    asked: mpsc::Sender<()>,
    leave: Mutex<mpsc::Receiver<()>>,
}

impl Host for Slow {
    fn admit(&self, _: Demand) -> Result<u64, Shortage> {
        let _ = self.asked.send(());
        let _ = lock(&self.leave).recv();
        Ok(u64::MAX)
    }

    fn reclaim(&self, _: u64) -> Option<u64> {
        None
    }
}

#[test]
fn a_slow_live_check_holds_up_no_other_thread() {
    let ((asked, is_asked), (give_leave, leave)) = (mpsc::channel(), mpsc::channel());
    let account = root(1 << 40, Slow { asked, leave: Mutex::new(leave) });
    let (done, is_done) = mpsc::channel();
    thread::scope(|scope| {
        scope.spawn(|| bytes(&account, 9 * MIB).unwrap());
        is_asked.recv().unwrap();
        scope.spawn(|| {
            drop(bytes(&account, MIB).unwrap());
            done.send(account.budget().usage().used)
        });
        let outcome = is_done.recv_timeout(Duration::from_secs(30));
        drop(give_leave);
        assert_eq!(outcome, Ok(0));
    });
}

/// A system with 32 MiB, at which the first four questions all arrive together.
struct Crowded(Barrier, AtomicU64, SmallHost);

impl Host for Crowded {
    fn admit(&self, demand: Demand) -> Result<u64, Shortage> {
        if self.1.fetch_add(1, Relaxed) < 4 {
            self.0.wait();
        }
        self.2.admit(demand)
    }

    fn reclaim(&self, _: u64) -> Option<u64> {
        None
    }
}

#[test]
fn threads_that_ask_at_once_are_not_all_given_the_same_room() {
    let account = root(1 << 40, Crowded(Barrier::new(4), AtomicU64::new(0), SmallHost::default()));
    let outcomes = thread::scope(|scope| {
        [(); 4].map(|()| scope.spawn(|| account.charge(20 * MIB))).map(|it| it.join().unwrap())
    });
    assert_eq!(outcomes.iter().flatten().count(), 1);
}

/// A system with 32 MiB, in which a tensor is first written while the next question is being put.
#[derive(Clone, Default)]
struct Overtaken(Arc<Mutex<Vec<Tensor>>>, Arc<AtomicU64>);

impl Host for Overtaken {
    fn admit(&self, demand: Demand) -> Result<u64, Shortage> {
        let next = if demand.granted { None } else { lock(&self.0).pop() };
        if let Some(tensor) = next {
            with_ctx(&root(MIB, Boundless), |ctx| tensor.write_ptr(ctx)).unwrap();
            self.1.fetch_add(tensor.size() as u64, Relaxed);
        }
        let used = self.1.load(Relaxed) + demand.untouched;
        let shortage = Shortage { used, limit: 32 * MIB, origin: String::new() };
        shortage.limit.checked_sub(used + demand.requested).ok_or(shortage)
    }

    fn reclaim(&self, _: u64) -> Option<u64> {
        Some(0)
    }
}

#[test]
fn pages_that_are_touched_during_a_question_cause_no_refusal() {
    let host = Overtaken::default();
    let account = root(1 << 40, host.clone());
    let zeros =
        [(); 5].map(|()| with_ctx(&account, |ctx| ctx.zeros(DType::UInt8, &[4 << 20])).unwrap());
    lock(&host.0).extend(zeros.clone());
    account.charge(11 * MIB).unwrap();
}

#[test]
fn the_cache_stays_in_proportion_to_what_comes_and_goes() {
    let account = root(1 << 40, Boundless);
    let budget = account.budget();
    budget.start_cleanup();
    let most_cached = (1..=600).map(|step| {
        drop(bytes(&account, step * 8192).unwrap());
        budget.usage().cached
    });
    assert!((4 * MIB..=19 * MIB).contains(&most_cached.max().unwrap()));
    budget.stop_cleanup();
}

#[test]
fn a_request_of_many_blocks_finds_them_all_again() {
    let account = root(1 << 40, Boundless);
    let budget = account.budget();
    budget.start_cleanup();
    let request = || (0..1200).map(|_| bytes(&account, 32 << 10).unwrap()).collect::<Vec<_>>();
    drop(request());
    assert_eq!(budget.usage().cached, 1200 * (32 << 10));
    let _second = request();
    assert_eq!(budget.usage().cached, 0);
    budget.stop_cleanup();
}

/// A container whose size is in the shared figure.
struct Resizable(Arc<AtomicU64>);

impl Host for Resizable {
    fn admit(&self, _: Demand) -> Result<u64, Shortage> {
        Ok(u64::MAX)
    }

    fn reclaim(&self, _: u64) -> Option<u64> {
        None
    }

    fn default_limit(&self) -> Option<(u64, String)> {
        Some((self.0.load(Relaxed), "the container".into()))
    }
}

#[test]
fn a_default_limit_follows_the_container_and_a_set_one_does_not() {
    let size = Arc::new(AtomicU64::new(MIB));
    let account = root(0, Resizable(size.clone()));
    account.budget().use_default_limit();
    assert_eq!(refusal(account.charge(2 * MIB)).limit, MIB);
    size.store(4 * MIB, Relaxed);
    drop(account.charge(2 * MIB).unwrap());
    size.store(3 * MIB, Relaxed);
    assert_eq!(account.budget().current_limit(), 3 * MIB);

    account.budget().set_limit(MIB, "the test".into());
    assert_eq!(refusal(account.charge(2 * MIB)).limit, MIB);
}

#[test]
fn a_mapping_is_refused_if_its_page_tables_cannot_fit() {
    let host = SmallHost::default();
    let account = root(1 << 40, host.clone());
    let total = &account.budget().mapped;
    let refusal =
        refusal(account.admit_mapping(total, 512 << 30).map_err(|it| it.allocating("it")));
    assert_eq!((refusal.requested, refusal.used, refusal.limit), (1 << 30, 0, 32 * MIB));
    assert_eq!((&*refusal.purpose, host.collections.load(Relaxed)), ("the page tables of it", 1));
    account.admit_mapping(total, 8 << 30).unwrap();
    assert_eq!(account.budget().usage().mapped, 8 << 30);
}

//! Runs the real handle table and budget tree under shuttle, which picks how threads interleave.
//!
//! It treats every atomic as sequentially consistent, so it checks logic and not memory orderings.

#![cfg(all(test, shuttle))]

mod budget;
mod handles;

use std::sync::Arc;

use shuttle::scheduler::{PctScheduler, RandomScheduler};
use shuttle::{Config, Runner, thread};
use tensorscope_core::testing::Boundless;
use tensorscope_core::{Account, Budget};

const SCHEDULES: usize = 2000;

/// Runs a scenario under seeded random schedules, and under ones that preempt in few places.
fn explore(scenario: fn()) {
    let config = || {
        let mut config = Config::new();
        (config.silence_warnings, config.stack_size) = (true, 1 << 20);
        config
    };
    Runner::new(RandomScheduler::new_from_seed(1, SCHEDULES), config()).run(scenario);
    Runner::new(PctScheduler::new_from_seed(1, 3, SCHEDULES), config()).run(scenario);
}

fn race(tasks: &[&(dyn Fn() + Sync)]) {
    thread::scope(|scope| tasks.iter().for_each(|task| drop(scope.spawn(task))));
}

fn root(process_limit: u64) -> Arc<Account> {
    let budget = Budget::new(process_limit, String::new(), Box::new(Boundless));
    Account::root(budget, String::new(), None)
}

fn child(parent: &Arc<Account>, limit: Option<u64>) -> Arc<Account> {
    parent.child(String::new(), limit).unwrap()
}

#[track_caller]
fn assert_all_free(root: &Account) {
    let usage = root.budget().usage();
    assert_eq!([root.used(), usage.used, usage.reserved], [0; 3]);
}

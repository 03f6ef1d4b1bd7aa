//! The seeded random cases that `tests/operators/check.py` writes.

use std::collections::BTreeMap;
use std::env;
use std::sync::LazyLock;

use tensorscope_onnx::operators;

use crate::cases::{Case, check_all, read_archive};

static CASES: LazyLock<BTreeMap<String, Case>> = LazyLock::new(|| {
    let cases = read_archive(env::var("OPERATOR_CASES").unwrap().as_ref());
    assert!(!cases.is_empty());
    cases
});

#[test]
#[ignore = "./dev operators runs it"]
fn cases_agree_with_their_oracles() {
    check_all(&CASES, 0.0);
}

#[test]
#[cfg(debug_assertions)]
#[ignore = "./dev operators runs it"]
fn cases_survive_each_failed_allocation() {
    crate::sweep::sweep_all(CASES.iter().filter(|(_, case)| case.has_file("sweep")));
}

#[test]
#[ignore = "./dev operators runs it"]
fn every_operator_has_a_generator() {
    let names = operators::all().map(|it| match it.domain {
        "" => it.name.to_owned(),
        domain => format!("{domain}.{}", it.name),
    });
    let is_covered = |name: &str| CASES.keys().any(|case| case.split('-').next() == Some(name));
    let lacking: Vec<_> = names.filter(|name| !is_covered(name)).collect();
    assert!(lacking.is_empty(), "tests/operators has no generator for {}", lacking.join(", "));
}

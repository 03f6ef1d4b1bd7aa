//! The forms of the array operators that the ONNX project's cases lack, from `make_cases.py`.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use tensorscope_base::testing::Seeded;
use tensorscope_onnx::operators;
use tensorscope_onnx::testing::ModelHarness;

use crate::cases::{Case, check_all, read_archive};

const CRATE: &str = env!("CARGO_MANIFEST_DIR");

fn cases() -> BTreeMap<String, Case> {
    read_archive(&Path::new(CRATE).join("tests/cases.tar.gz"))
}

#[test]
fn older_and_rarer_forms_agree_with_other_runtimes() {
    let cases = cases();
    assert!(cases.len() > 150);
    check_all(&cases, 1e-6);
}

#[test]
fn mutants_do_no_harm() {
    const MUTANTS: usize = 60_000;
    let (harness, mut random) = (ModelHarness::default(), Seeded(7));
    let files = fs::read_dir(Path::new(CRATE).join("tests")).unwrap().map(|it| it.unwrap().path());
    let mut archives: Vec<_> = files.filter(|it| it.extension() == Some("gz".as_ref())).collect();
    archives.sort();
    let cases: Vec<_> = archives.iter().flat_map(|it| read_archive(it).into_values()).collect();
    let originals: Vec<_> = cases.iter().map(Case::model).filter(|it| it.len() < 4096).collect();
    let accepted = (0..MUTANTS).filter(|round| {
        let mut bytes = originals[round % originals.len()].to_vec();
        for _ in 0..=random.below(2) {
            let (at, other) = (random.below(bytes.len()), random.below(bytes.len()));
            match random.below(4) {
                0 => bytes[at] ^= 1 << random.below(8),
                1 => bytes[at] = random.pick(&[0, 1, 2, 3, 0x7f, 0xff]),
                2 => bytes[at] = bytes[other],
                _ => bytes[at] = bytes[at].wrapping_add(random.pick(&[1, 0xff])),
            }
        }
        harness.accepts(&bytes)
    });
    // Both outcomes must be common, or the mutants do not reach the whole of the loader.
    let accepted = accepted.count();
    assert!((MUTANTS / 20..MUTANTS * 3 / 4).contains(&accepted), "{accepted} were accepted");
}

#[test]
fn the_manual_lists_every_operator() {
    let mut table = String::from("| Domain | Operators |\n|---|---|\n");
    for domain in BTreeSet::from_iter(operators::all().map(|it| it.domain)) {
        let members = operators::all().filter(|it| it.domain == domain);
        let mut names: Vec<_> = members.map(|it| it.name).collect();
        names.sort_unstable();
        assert!(names.is_sorted_by(|a, b| a < b), "an operator of {domain:?} is defined twice");
        let title = if domain.is_empty() { "ai.onnx" } else { domain };
        table += &format!("| `{title}` | {} |\n", names.join(", "));
    }
    let page = fs::read_to_string(Path::new(CRATE).join("../../docs/onnx.md")).unwrap();
    assert!(page.contains(&format!("\n{table}\n")), "docs/onnx.md should have:\n{table}");
}

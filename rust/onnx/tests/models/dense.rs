//! The cases that `make_dense_cases.py`, `make_quantized_cases.py` and `make_spatial_cases.py`
//! write.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::path::Path;

use tensorscope_core::testing::Fixture;
use tensorscope_onnx::Model;

use crate::cases::{Case, check_all, read_archive};

/// The elementwise operators of these cases.
const CHAINED: &[&str] = &[
    "Add",
    "Div",
    "Erf",
    "HardSigmoid",
    "Mul",
    "Pow",
    "Reciprocal",
    "Relu",
    "Sigmoid",
    "Sqrt",
    "Sub",
    "Tanh",
];

fn cases() -> BTreeMap<String, Case> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests");
    let archives = ["dense", "quantized", "spatial"]
        .map(|it| read_archive(&folder.join(format!("{it}-cases.tar.gz"))));
    assert!(archives.iter().all(|cases| !cases.is_empty()));
    archives.into_iter().flatten().collect()
}

#[test]
fn dense_graphs_give_what_they_would_unfused() {
    check_all(&cases(), 1e-6);
}

#[test]
fn dense_patterns_are_fused_and_near_misses_are_not() {
    let fixture = Fixture::new();
    let ctx = fixture.ctx();
    for (name, case) in cases() {
        let (model, kinds) =
            (Model::read(&ctx, &name, &mut case.model()).unwrap(), RefCell::new(Vec::new()));
        let outputs = model.run(&ctx, &case.tensors(&ctx, "input").unwrap(), &|node| {
            kinds.borrow_mut().push(node.kind);
            Ok(())
        });
        outputs.unwrap();
        let mut found = kinds.take();
        found.retain(|&kind| kind != "Output");
        let mut expected: Vec<_> = name.split(['=', '+']).skip(1).collect();
        let has_chain = found.iter().any(|it| CHAINED.contains(it));
        found.retain(|kind| {
            expected.iter().position(|it| it == kind).map(|at| expected.remove(at)).is_none()
        });
        assert!(found.is_empty(), "{name} also has {found:?}");
        // A chain goes by the kind of its last node, and hides the others.
        let are_chained = expected.iter().all(|it| has_chain && CHAINED.contains(it));
        assert!(are_chained, "{name} lacks {expected:?}");
    }
}

//! The ONNX project's cases for the supported operators.

use std::env;
use std::path::{Path, PathBuf};

use crate::cases::{check_all, read_archive};

#[test]
fn the_onnx_projects_cases_pass() {
    let beside = || Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared/data");
    let folder = env::var_os("TENSORSCOPE_TEST_DATA").map_or_else(beside, PathBuf::from);
    let archive = folder.join("onnx-node.tar.gz");
    if !archive.exists() {
        // The test harness would hide `eprintln!`.
        let note = format!("skipped: no {}; set TENSORSCOPE_TEST_DATA\n", archive.display());
        return std::io::Write::write_all(&mut std::io::stderr(), note.as_bytes()).unwrap();
    }
    let cases = read_archive(&archive);
    assert_eq!(cases.len(), 772);
    check_all(&cases, 1e-7);
}

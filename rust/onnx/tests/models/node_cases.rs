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
        return eprintln!("skipped: there is no {}; set TENSORSCOPE_TEST_DATA", archive.display());
    }
    let cases = read_archive(&archive);
    assert_eq!(cases.len(), 772);
    check_all(&cases, 1e-7);
}

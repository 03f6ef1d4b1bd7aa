//! What the tests of every crate share.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::{env, io};

use crate::DType;

/// All but the complex dtypes.
pub const REAL_DTYPES: [DType; 13] = *DType::ALL.first_chunk().expect("the complex ones are last");

/// A file of the public data that `./dev data` fetches. If it is missing, the test says that it is
/// skipped, unless `TENSORSCOPE_TEST_DATA` names the folder, which makes the file required.
pub fn public_data(file: &str) -> Option<PathBuf> {
    let checkout = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let setting = env::var_os("TENSORSCOPE_TEST_DATA");
    let path = checkout.join(setting.as_deref().unwrap_or("build/data".as_ref())).join(file);
    if !path.exists() {
        assert!(setting.is_none(), "TENSORSCOPE_TEST_DATA is set, and there is no {path:?}");
        // The test harness would hide `eprintln!`.
        let note = format!("skipped: there is no {file}; run ./dev data\n");
        io::stderr().write_all(note.as_bytes()).unwrap();
    }
    path.exists().then_some(path)
}

/// A small seeded generator (SplitMix64), so that property tests repeat exactly.
pub struct Seeded(pub u64);

impl Seeded {
    /// The next 64 random bits.
    pub fn bits(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ (mixed >> 31)
    }

    /// An integer in `0..bound`.
    pub fn below(&mut self, bound: usize) -> usize {
        (self.bits() % bound as u64) as usize
    }

    /// A float in `-1.0..1.0`.
    pub fn signed_unit(&mut self) -> f64 {
        (self.bits() >> 11) as f64 / (1u64 << 52) as f64 - 1.0
    }

    /// One of `choices`.
    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }
}

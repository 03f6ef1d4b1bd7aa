#![no_main]

use tensorscope_onnx::testing::Harness;

thread_local!(static HARNESS: Harness = Harness::default());

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    HARNESS.with(|harness| harness.accepts(bytes));
});

#![no_main]

use tensorscope_onnx::testing::ModelHarness;

thread_local!(static HARNESS: ModelHarness = ModelHarness::default());

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    HARNESS.with(|harness| harness.accepts(bytes));
});

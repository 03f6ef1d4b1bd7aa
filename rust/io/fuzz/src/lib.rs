//! What the fuzz targets share. `./run` starts them.

/// Declares the target for one `ParsedFormat`.
#[macro_export]
macro_rules! target {
    ($parser:ident) => {
        use tensorscope_io::testing::{ReaderHarness, ParsedFormat};

        thread_local!(static HARNESS: ReaderHarness = ReaderHarness::new(ParsedFormat::$parser));

        libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
            HARNESS.with(|harness| harness.accepts(bytes));
        });
    };
}

//! What the fuzz targets share. `./run` starts them.

/// Declares the target for one `Parser`.
#[macro_export]
macro_rules! target {
    ($parser:ident) => {
        use tensorscope_io::testing::{Harness, Parser};

        thread_local!(static HARNESS: Harness = Harness::new(Parser::$parser));

        libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
            HARNESS.with(|harness| harness.accepts(bytes));
        });
    };
}

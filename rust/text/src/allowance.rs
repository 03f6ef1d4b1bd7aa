//! Calling the `tokenizers` crate, which reports some faults of a file by panicking.

use std::panic::{self, AssertUnwindSafe};

use tensorscope_base::{Result, error};
use tensorscope_core::{Charge, Context};
use tensorscope_io::parsing::Quoted;

/// What any call may take, whatever its input.
const BASE_BYTES: u64 = 16 << 10;

/// Runs `work` under an allowance of about `bound`. Its failure is a format error.
pub fn under_allowance<T>(
    ctx: &Context,
    bound: u64,
    work: impl FnOnce() -> tokenizers::Result<T>,
) -> Result<(T, Charge)> {
    let attempt = || panic::catch_unwind(AssertUnwindSafe(work));
    match ctx.with_allowance(bound.saturating_add(BASE_BYTES), attempt)? {
        (Ok(Ok(value)), charge) => Ok((value, charge)),
        (Ok(Err(cause)), _) => {
            // It may quote any amount of the file, and counts lines from the start of one part.
            let cause = cause.to_string();
            let cause = cause.rsplit_once(" at line ").map_or(&*cause, |(cause, _)| cause);
            Err(error!(Format, "{}", Quoted(cause.as_bytes())))
        }
        (Err(_), _) => Err(error!(Format, "its parts do not fit together")),
    }
}

/// The size of some JSON, which bounds what can be built from it.
#[derive(Clone, Copy)]
pub struct JsonSize {
    pub bytes: u64,
    /// At least the number of its values.
    pub values: u64,
}

impl JsonSize {
    pub fn of(json: &str) -> Self {
        let separators = json.bytes().filter(|byte| b",[{".contains(byte)).count();
        Self { bytes: json.len() as u64, values: separators as u64 + 1 }
    }
}

//! Mappings of files. They take no memory, but the JVM dies if they use up its addresses.

use std::fs::File;
use std::io;
use std::ops::Deref;

use memmap2::{MmapOptions, MmapRaw};
use tensorscope_base::{Error, Result, error};

use super::probe::Probe;
use super::quota::{MAPPINGS, Permit, Quota};
use crate::memory::{allocation_failed, shortage_error};

/// Under half of Linux's default limit on a process's mappings.
const MAX_FILES: u64 = 30_000;

static FILES: Quota = Quota::new(MAX_FILES);

/// A mapping that counts against the process's limits on addresses and on mappings.
pub struct FileMapping {
    mapping: MmapRaw,
    _permits: [Permit; 2],
}

impl FileMapping {
    /// Maps the first `len` bytes of `file`. `failed` describes an error of the file's own.
    pub fn new(
        file: &File,
        len: u64,
        writable: bool,
        failed: impl FnOnce(io::Error) -> Error,
    ) -> Result<Self> {
        if has_address_limit() {
            Probe::new().read().admit_mapping(len).map_err(|it| shortage_error(len, it))?;
        }
        let as_file = FILES.take().ok_or_else(|| {
            error!(State, "{MAX_FILES} files are mapped or spilled to already; close some")
        })?;
        let as_mapping = MAPPINGS.take().ok_or_else(|| {
            error!(
                State,
                "the process has too many mappings; close some, or raise vm.max_map_count"
            )
        })?;
        let mut options = MmapOptions::new();
        options.len(len as usize);
        match if writable { options.map_raw(file) } else { options.map_raw_read_only(file) } {
            Ok(mapping) => Ok(Self { mapping, _permits: [as_file, as_mapping] }),
            Err(error) if error.kind() == io::ErrorKind::OutOfMemory => Err(allocation_failed(len)),
            Err(error) => Err(failed(error)),
        }
    }
}

/// Whether `ulimit -v` is set. Asking is far quicker than a reading.
fn has_address_limit() -> bool {
    #[cfg(target_os = "linux")]
    {
        let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
        // SAFETY: the output is valid. After a failure it still says that there is a limit.
        unsafe { libc::getrlimit(libc::RLIMIT_AS, &mut limit) };
        limit.rlim_cur != libc::RLIM_INFINITY
    }
    #[cfg(not(target_os = "linux"))]
    false
}

impl Deref for FileMapping {
    type Target = MmapRaw;

    fn deref(&self) -> &MmapRaw {
        &self.mapping
    }
}

//! The small text files of `/proc` and `/sys`.

use std::fs::File;
use std::os::unix::fs::FileExt;
use std::path::Path;

/// A file of one record, which the kernel writes afresh for each read from its start. Any number
/// of threads can read it at once. A missing one reads as empty.
pub(super) struct KernelFile(Option<File>);

impl KernelFile {
    pub fn open(path: &Path) -> Self {
        Self(File::open(path).ok())
    }

    pub fn exists(&self) -> bool {
        self.0.is_some()
    }

    pub fn text(&self) -> String {
        let Some(file) = &self.0 else { return String::new() };
        let mut bytes = vec![0; 4096];
        // One call must take it all: another thread's read would rewrite it between two of ours.
        loop {
            match file.read_at(&mut bytes, 0).unwrap_or(0) {
                len if len == bytes.len() => bytes.resize(2 * len, 0),
                len => return String::from_utf8_lossy(&bytes[..len]).into_owned(),
            }
        }
    }

    /// The number that the file holds, or nothing for a word such as `max`.
    pub fn number(&self) -> Option<u64> {
        self.text().trim().parse().ok()
    }
}

pub(super) fn read_number(path: &Path) -> Option<u64> {
    KernelFile::open(path).number()
}

/// The number after `name` on the line that starts with it.
pub(super) fn field(text: &str, name: &str) -> Option<u64> {
    let mut rests = text.lines().filter_map(|line| line.strip_prefix(name));
    rests.find(|rest| rest.starts_with([' ', '\t']))?.split_whitespace().next()?.parse().ok()
}

/// A [`field`] that is given in KiB, in bytes.
pub(super) fn size(text: &str, name: &str) -> Option<u64> {
    Some(field(text, name)?.saturating_mul(1024))
}

//! The small text files of `/proc` and `/sys`.

use std::borrow::Cow;
use std::fs::File;
use std::io::{Read, Seek};
use std::path::Path;

/// A file that is opened once and read afresh each time. A missing one reads as empty.
pub(super) struct KernelFile {
    file: Option<File>,
    buffer: Vec<u8>,
}

impl KernelFile {
    pub fn open(path: &Path) -> Self {
        Self { file: File::open(path).ok(), buffer: Vec::new() }
    }

    pub fn exists(&self) -> bool {
        self.file.is_some()
    }

    pub fn text(&mut self) -> Cow<'_, str> {
        self.buffer.clear();
        if let Some(file) = &mut self.file {
            // `take` spares the system calls with which a `File` asks for its length.
            let read =
                file.rewind().and_then(|()| file.take(u64::MAX).read_to_end(&mut self.buffer));
            if read.is_err() {
                self.buffer.clear();
            }
        }
        String::from_utf8_lossy(&self.buffer)
    }

    /// The number that the file holds, or nothing for a word such as `max`.
    pub fn number(&mut self) -> Option<u64> {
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

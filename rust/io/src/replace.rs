//! Gives a file the name of another, which may be open or mapped.

use std::path::Path;
use std::{fs, io};

use tempfile::{Builder, NamedTempFile, TempPath};

/// The folder that holds `file`.
pub(crate) fn folder(file: &Path) -> &Path {
    file.parent().unwrap_or(file)
}

/// Makes a file with an unused name in the folder of `target`.
pub(crate) fn beside<F>(
    target: &Path,
    make: impl FnMut(&Path) -> io::Result<F>,
) -> io::Result<(F, TempPath)> {
    let made = Builder::new().prefix(".tensorscope-").suffix(".tmp").make_in(folder(target), make);
    made.map(NamedTempFile::into_parts)
}

/// Renames `new` to `target`. Whoever uses the old target keeps its contents.
pub(crate) fn replace(new: &Path, target: &Path) -> io::Result<()> {
    match fs::rename(new, target) {
        #[cfg(windows)]
        Err(refusal) if target.is_file() => replace_in_two_steps(new, target).or(Err(refusal)),
        outcome => outcome,
    }
}

/// Some Windows file systems will not replace a file that is in use, but let it be renamed, and
/// delete it when its last user has gone.
#[cfg(windows)]
fn replace_in_two_steps(new: &Path, target: &Path) -> io::Result<()> {
    use std::os::windows::fs::OpenOptionsExt;
    use windows_sys::Win32::Storage::FileSystem::{DELETE, FILE_FLAG_DELETE_ON_CLOSE};

    let ((), mut old) = beside(target, |name| fs::rename(target, name))?;
    old.disable_cleanup(true);
    if let Err(error) = fs::rename(new, target) {
        return fs::rename(&old, target).and(Err(error));
    }
    // A plain deletion fails while the file is mapped. The write has succeeded either way.
    let _ = (fs::OpenOptions::new().access_mode(DELETE))
        .custom_flags(FILE_FLAG_DELETE_ON_CLOSE)
        .open(&old);
    Ok(())
}

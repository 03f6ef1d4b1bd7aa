//! Replaces a file all at once or not at all.
//!
//! The new contents go to another file, which is then renamed over the target. Whoever has the old
//! file open or mapped keeps seeing it whole.

use std::fs::{self, File, OpenOptions};
use std::io::{self, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use tempfile::TempPath;
use tensorscope_base::Result;
use tensorscope_core::Context;
use tensorscope_core::system::disk;

use crate::failure::io_error;
use crate::file::require_regular;
use crate::replace::{beside, folder, replace};

/// How many symbolic links are followed, as on Linux.
const MAX_LINKS: usize = 40;

/// A file being written. Dropping it before [`Self::commit`] leaves no trace, so an op that is to
/// stop fails at its next write.
pub(crate) struct AtomicFile<'a> {
    ctx: Context<'a>,
    path: &'a Path,
    /// Where `path` leads, so that a symbolic link stays one.
    target: PathBuf,
    file: File,
    /// Absent where the system has files with no name, of which even a kill leaves nothing.
    name: Option<TempPath>,
    len: u64,
}

impl<'a> AtomicFile<'a> {
    pub fn create(ctx: &Context<'a>, path: &'a Path) -> Result<Self> {
        Self::open(*ctx, path).map_err(|error| io_error(path, error))
    }

    fn open(ctx: Context<'a>, path: &'a Path) -> io::Result<Self> {
        let permissions = match fs::metadata(path) {
            Ok(old) if old.is_file() && old.permissions().readonly() => {
                return Err(io::Error::new(io::ErrorKind::PermissionDenied, "it is read-only"));
            }
            Ok(old) => require_regular(&old).map(|()| Some(old.permissions()))?,
            Err(error) if error.kind() == io::ErrorKind::NotFound => None,
            Err(error) => return Err(error),
        };
        let mut target = std::path::absolute(path)?;
        for _ in 0..MAX_LINKS {
            let Ok(link) = fs::read_link(&target) else { break };
            target = folder(&target).join(link);
        }
        let mut options = OpenOptions::new();
        options.read(true).write(true);
        let (file, name) = match unnamed::create(options.clone(), folder(&target)) {
            Some(file) => (file, None),
            None => {
                let (file, name) = beside(&target, |name| options.create_new(true).open(name))?;
                (file, Some(name))
            }
        };
        if let Some(permissions) = permissions {
            // Some file systems have no permissions to set, and are no less writable for it.
            let _ = file.set_permissions(permissions);
        }
        Ok(Self { ctx, path, target, file, name, len: 0 })
    }

    pub fn file(&self) -> &File {
        &self.file
    }

    /// The bytes written so far.
    pub fn len(&self) -> u64 {
        self.len
    }

    pub fn write(&mut self, bytes: &[u8]) -> Result<()> {
        self.ctx.check_stop()?;
        self.len += bytes.len() as u64;
        self.file.write_all(bytes).map_err(|error| io_error(self.path, error))
    }

    /// Replaces bytes that were written earlier.
    pub fn patch(&mut self, position: u64, bytes: &[u8]) -> Result<()> {
        (self.file.seek(SeekFrom::Start(position)))
            .and_then(|_| self.file.write_all(bytes))
            .and_then(|()| self.file.seek(SeekFrom::Start(self.len)).map(drop))
            .map_err(|error| io_error(self.path, error))
    }

    /// Ends the file with zeros that own their disk blocks. A write to a mapped hole on a full disk
    /// would kill the process.
    pub fn finish_with_zeros(&mut self, count: u64) -> Result<()> {
        self.len += count;
        disk::extend_with_zeros(&mut self.file, self.len)
            .map_err(|error| io_error(self.path, error))
    }

    /// Puts the file in the target's place, once its contents are on the disk.
    pub fn commit(self) -> Result<()> {
        let Self { ctx, path, target, file, name, .. } = self;
        disk::flush(&file).map_err(|error| io_error(path, error))?;
        ctx.check_stop()?;
        let publish = || {
            let mut name = match name {
                Some(name) => name,
                None => beside(&target, |name| unnamed::link(&file, name))?.1,
            };
            replace(&name, &target)?;
            name.disable_cleanup(true);
            Ok(())
        };
        publish().map_err(|error| io_error(path, error))
    }
}

#[cfg(target_os = "linux")]
mod unnamed {
    use std::ffi::CString;
    use std::os::fd::AsRawFd;
    use std::os::unix::{ffi::OsStrExt, fs::OpenOptionsExt};

    use libc::{AT_FDCWD, AT_SYMLINK_FOLLOW};

    use super::*;

    pub fn create(mut options: OpenOptions, folder: &Path) -> Option<File> {
        let file = options.custom_flags(libc::O_TMPFILE).open(folder).ok()?;
        Path::new(&alias(&file)).exists().then_some(file)
    }

    pub fn link(file: &File, name: &Path) -> io::Result<()> {
        let (from, to) = (CString::new(alias(file))?, CString::new(name.as_os_str().as_bytes())?);
        // SAFETY: both paths are terminated, and outlive the call.
        match unsafe {
            libc::linkat(AT_FDCWD, from.as_ptr(), AT_FDCWD, to.as_ptr(), AT_SYMLINK_FOLLOW)
        } {
            0 => Ok(()),
            _ => Err(io::Error::last_os_error()),
        }
    }

    fn alias(file: &File) -> String {
        format!("/proc/self/fd/{}", file.as_raw_fd())
    }
}

#[cfg(not(target_os = "linux"))]
mod unnamed {
    use super::*;

    pub fn create(_: OpenOptions, _: &Path) -> Option<File> {
        None
    }

    pub fn link(_: &File, _: &Path) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }
}

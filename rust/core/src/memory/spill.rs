//! Files that stand in for memory. They have no name, so none outlives its process.

use std::io;
use std::path::{Path, PathBuf};

use tensorscope_base::{ByteSize, Error, ErrorKind, LimitKind, Result, ensure, error};

use super::Account;
use super::block::Block;
use super::budget::refusal;
use crate::system::{FileMapping, disk};

/// The most that large blocks leave of a limit, for the small ones that cannot spill.
const MAX_HEADROOM: u64 = 4 << 20;
/// The share of a smaller limit that they leave.
const HEADROOM_SHARE: u64 = 8;

/// A folder that has been found fit to spill to.
pub struct SpillFolder(PathBuf);

impl SpillFolder {
    /// Checks that files can be made in `path`, and that they are on a disk.
    pub fn open(path: &Path) -> Result<Self> {
        let unusable = |cause| error!("cannot spill to {}: {cause}", path.display());
        let probe = tempfile::tempfile_in(path).map_err(|error| unusable(cause(&error)))?;
        ensure!(
            !disk::is_memory(&probe),
            "cannot spill to {}: it is on tmpfs, whose files are memory themselves; choose a \
             folder on a disk",
            path.display()
        );
        Ok(Self(path.into()))
    }

    /// The folder.
    pub fn path(&self) -> &Path {
        &self.0
    }

    /// A block of zeros, whose disk blocks are its own: a write to a hole on a full disk would
    /// kill the process.
    pub(super) fn block(&self, len: usize) -> Result<Block> {
        let bytes = len as u64;
        let refuse = |error| self.refusal(bytes, &error);
        // Filling the disk only to fail would fail its other users meanwhile.
        if disk::space(&self.0).is_some_and(|space| space.free < bytes) {
            return Err(refuse(io::ErrorKind::StorageFull.into()));
        }
        let mut file = tempfile::tempfile_in(&self.0).map_err(refuse)?;
        disk::extend_with_zeros(&mut file, bytes).map_err(refuse)?;
        Ok(Block::spilled(FileMapping::new(&file, bytes, true, refuse)?))
    }

    #[cold]
    fn refusal(&self, bytes: u64, error: &io::Error) -> Error {
        let disk::Space { total, free } = disk::space(&self.0).unwrap_or_default();
        let (folder, left) = (self.0.display(), ByteSize(free));
        let origin = match error.kind() {
            io::ErrorKind::StorageFull => format!("the disk of {folder} has only {left} free"),
            _ => format!("spilling to {folder} failed: {}", cause(error)),
        };
        let used = total.saturating_sub(free);
        ErrorKind::OutOfMemory(*refusal(LimitKind::Disk, bytes, used, total, origin)).into()
    }
}

/// The system's words, without the name of a temporary file that `tempfile` may have added.
fn cause(error: &io::Error) -> String {
    error.raw_os_error().map_or_else(|| error.kind().to_string(), |_| error.to_string())
}

/// Whether `bytes` fit in memory and still leave room for bookkeeping and small tensors.
pub(super) fn fits_with_headroom(account: &Account, bytes: u64) -> bool {
    let limits = account.lineage().filter_map(Account::limit);
    let lowest = limits.fold(account.budget().limit(), u64::min);
    let headroom = MAX_HEADROOM.min(lowest / HEADROOM_SHARE);
    bytes <= account.unspent() || account.check_room(bytes.saturating_add(headroom)).is_ok()
}

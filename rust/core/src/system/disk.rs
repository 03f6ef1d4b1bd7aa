//! What the files that we write and map need of their file system.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

/// The size of a file system, in bytes.
#[derive(Default)]
pub struct Space {
    /// All that it can hold.
    pub total: u64,
    /// What this user may still take.
    pub free: u64,
}

/// Lengthens a file, whose cursor is at its end, to `len` bytes that own their disk blocks.
pub fn extend_with_zeros(file: &mut File, len: u64) -> io::Result<()> {
    match allocate(file, len) {
        Err(error) if error.kind() == io::ErrorKind::Unsupported => {
            let missing = len.saturating_sub(file.metadata()?.len());
            io::copy(&mut io::repeat(0).take(missing), file).map(drop)
        }
        outcome => outcome,
    }
}

#[cfg(target_os = "linux")]
fn allocate(file: &File, len: u64) -> io::Result<()> {
    use std::os::fd::AsRawFd;
    let len = len.try_into().map_err(|_| io::ErrorKind::FileTooLarge)?;
    loop {
        // SAFETY: the descriptor is open, and the call touches no memory of ours.
        match unsafe { libc::posix_fallocate(file.as_raw_fd(), 0, len) } {
            0 => return Ok(()),
            libc::EINTR => {}
            libc::EOPNOTSUPP => return Err(io::ErrorKind::Unsupported.into()),
            code => return Err(io::Error::from_raw_os_error(code)),
        }
    }
}

/// Windows makes no holes unless it is asked to.
#[cfg(not(target_os = "linux"))]
fn allocate(file: &File, len: u64) -> io::Result<()> {
    if cfg!(windows) { file.set_len(len) } else { Err(io::ErrorKind::Unsupported.into()) }
}

/// Waits until a file's contents are on the disk.
pub fn flush(file: &File) -> io::Result<()> {
    match file.sync_data() {
        // Rust asks macOS to empty the drive's own cache too, which a network share cannot do.
        #[cfg(target_os = "macos")]
        Err(error) if error.raw_os_error() == Some(libc::ENOTSUP) => {
            // SAFETY: the descriptor is open.
            match unsafe { libc::fsync(std::os::fd::AsRawFd::as_raw_fd(file)) } {
                0 => Ok(()),
                _ => Err(io::Error::last_os_error()),
            }
        }
        outcome => outcome,
    }
}

/// The size of the file system that has `folder`, if it says.
#[cfg(unix)]
pub fn space(folder: &Path) -> Option<Space> {
    use std::os::unix::ffi::OsStrExt;
    // The `statvfs` of macOS counts blocks in 32 bits, too few for a large volume.
    #[cfg(target_os = "macos")]
    use libc::statfs as statvfs;
    #[cfg(not(target_os = "macos"))]
    use libc::statvfs;

    let folder = std::ffi::CString::new(folder.as_os_str().as_bytes()).ok()?;
    // SAFETY: zeros are a valid `statvfs`, and the path is terminated.
    let (status, stats) = unsafe {
        let mut stats: statvfs = std::mem::zeroed();
        (statvfs(folder.as_ptr(), &mut stats), stats)
    };
    #[cfg(target_os = "macos")]
    let block_size = u64::from(stats.f_bsize);
    #[cfg(not(target_os = "macos"))]
    let block_size = stats.f_frsize;
    let bytes = |blocks: u64| blocks.saturating_mul(block_size);
    let space = Space { total: bytes(stats.f_blocks), free: bytes(stats.f_bavail) };
    (status == 0 && space.total > 0).then_some(space)
}

/// The size of the file system that has `folder`, if it says.
#[cfg(windows)]
pub fn space(folder: &Path) -> Option<Space> {
    use std::os::windows::ffi::OsStrExt;
    use windows_sys::Win32::Storage::FileSystem::GetDiskFreeSpaceExW;
    let folder: Vec<u16> = folder.as_os_str().encode_wide().chain([0]).collect();
    let (mut total, mut free) = (0, 0);
    // SAFETY: the path is terminated, and the last output may be null.
    let done = unsafe {
        GetDiskFreeSpaceExW(folder.as_ptr(), &mut free, &mut total, std::ptr::null_mut())
    };
    (done != 0).then_some(Space { total, free })
}

/// Whether an empty, writable file is kept in memory rather than on a disk.
#[cfg(target_os = "linux")]
pub fn is_memory(file: &File) -> bool {
    use std::os::fd::AsRawFd;
    const TMPFS: u32 = 0x0102_1994;
    const RAMFS: u32 = 0x8584_58f6;
    const OVERLAY: u32 = 0x794c_7630;
    // SAFETY: zeros are a valid `statfs`, and stay if the call fails. The descriptor is open.
    let kind = unsafe {
        let mut stats: libc::statfs = std::mem::zeroed();
        libc::fstatfs(file.as_raw_fd(), &mut stats);
        stats.f_type as u32
    };
    matches!(kind, TMPFS | RAMFS) || (kind == OVERLAY && overlays_memory(file))
}

/// Whether a file is kept in memory rather than on a disk. Only Linux does so unasked.
#[cfg(not(target_os = "linux"))]
pub fn is_memory(_: &File) -> bool {
    false
}

/// An overlay hides what kind of file system is under it. So this writes a page and asks for it to
/// be dropped, which any disk allows. That waits for the disk, so the last disk is remembered.
/// Where the system does not tell which pages are resident, the user's choice of folder stands.
#[cfg(target_os = "linux")]
fn overlays_memory(file: &File) -> bool {
    use std::os::fd::AsRawFd;
    use std::os::unix::fs::{FileExt, MetadataExt};
    use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
    static KNOWN_DISK: AtomicU64 = AtomicU64::new(u64::MAX);

    let page_stays = || -> Option<bool> {
        let device = file.metadata().ok()?.dev();
        if KNOWN_DISK.load(Relaxed) == device {
            return Some(false);
        }
        let residency = super::residency::Residency::detect()?;
        file.write_all_at(&[1; 4096], 0).and_then(|()| file.sync_data()).ok()?;
        let mapping = memmap2::MmapRaw::map_raw(file).ok()?;
        // SAFETY: the descriptor is open, and the call touches no memory of ours.
        unsafe { libc::posix_fadvise(file.as_raw_fd(), 0, 0, libc::POSIX_FADV_DONTNEED) };
        let start = mapping.as_ptr().addr();
        let stays = residency.bytes_in(start..start + mapping.len()) > 0;
        if !stays {
            KNOWN_DISK.store(device, Relaxed);
        }
        Some(stays)
    };
    page_stays().unwrap_or(false)
}

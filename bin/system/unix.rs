//! Descriptors and disks on Unix.

use std::{
    fs::File,
    io::{self, Write},
    ops::Range,
    os::{
        fd::{AsFd, BorrowedFd, RawFd},
        unix::fs::FileExt,
    },
    path::Path,
};

use rustix::event::{PollFd, PollFlags, poll};

/// Standard output, without the standard library's line buffer.
pub fn standard_output() -> io::Result<File> {
    Ok(io::stdout().as_fd().try_clone_to_owned()?.into())
}

/// A device that is known by its name alone. Unix has none: its devices are in the file system.
pub fn open_device(_path: &Path) -> io::Result<Option<File>> {
    Ok(None)
}

/// Whether `path`, whose folder is canonical, stands for an open descriptor of some process.
pub fn is_descriptor_name(path: &Path) -> bool {
    path.parent().is_some_and(|folder| {
        folder == "/dev/fd" || (folder.starts_with("/proc") && folder.ends_with("fd"))
    })
}

/// A duplicate of the descriptor that `path` names, if it is one of this program's. Opening the
/// name would give the file a second position, and fails for a socket.
pub fn own_descriptor(path: &Path) -> io::Result<Option<File>> {
    let is_own = ["/dev/fd", "/proc/self/fd", "/proc/thread-self/fd"]
        .into_iter()
        .filter_map(|folder| Path::new(folder).canonicalize().ok())
        .any(|folder| path.parent() == Some(&folder));
    let number = path.file_name().and_then(|name| name.to_str()?.parse::<RawFd>().ok());
    let Some(number) = number.filter(|_| is_own) else { return Ok(None) };
    // SAFETY: this only reads flags, and fails for a number that is not open.
    let flags = unsafe { libc::fcntl(number, libc::F_GETFD) };
    // One that closes on exec was not inherited: a GPU's driver, say, has opened it since.
    if flags == -1 || flags & libc::FD_CLOEXEC != 0 {
        return Err(io::Error::from_raw_os_error(libc::EBADF));
    }
    // SAFETY: the descriptor is open, and nothing closes an inherited one.
    let descriptor = unsafe { BorrowedFd::borrow_raw(number) };
    Ok(Some(descriptor.try_clone_to_owned()?.into()))
}

/// A writer that waits for room, even in a pipe that its maker left non-blocking. Clearing that
/// flag would change the pipe for every process that shares it.
pub struct Blocking<W>(pub W);

impl<W: AsFd> Blocking<W> {
    fn retry<T>(&mut self, mut attempt: impl FnMut(&mut W) -> io::Result<T>) -> io::Result<T> {
        loop {
            match attempt(&mut self.0) {
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => {}
                result => return result,
            }
            // The next attempt meets any failure.
            let _ = poll(&mut [PollFd::new(&self.0, PollFlags::OUT)], None);
        }
    }
}

impl<W: Write + AsFd> Write for Blocking<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.retry(|writer| writer.write(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.retry(W::flush)
    }
}

/// Asks the disk to start on some bytes of `file`. It is only a hint: a sync meets any failure.
#[cfg_attr(not(target_os = "linux"), expect(unused_variables))]
pub fn start_writeback(file: &File, bytes: Range<u64>) {
    #[cfg(target_os = "linux")]
    // SAFETY: the descriptor is open, and no memory is passed.
    unsafe {
        let (start, length) = (bytes.start as i64, (bytes.end - bytes.start) as i64);
        let descriptor = std::os::fd::AsRawFd::as_raw_fd(file);
        libc::sync_file_range(descriptor, start, length, libc::SYNC_FILE_RANGE_WRITE);
    }
}

/// The room on a regular file's disk, if its file system tells.
pub fn free_bytes(file: &File) -> Option<u128> {
    // On macOS the standard call counts blocks in 32 bits, so a large disk could pass for full.
    #[cfg(target_os = "macos")]
    let (disk, block_bytes) = rustix::fs::fstatfs(file).map(|disk| (disk, disk.f_bsize)).ok()?;
    #[cfg(not(target_os = "macos"))]
    let (block_bytes, disk) = rustix::fs::fstatvfs(file).map(|disk| (disk.f_frsize, disk)).ok()?;
    (file.metadata().ok()?.is_file() && disk.f_blocks != 0)
        .then(|| u128::from(disk.f_bavail) * u128::from(block_bytes))
}

/// Fills `bytes` from `position`. Several threads may read one file at once.
pub fn read_at(file: &File, bytes: &mut [u8], position: u64) -> io::Result<()> {
    file.read_exact_at(bytes, position)
}

/// Writes all of `bytes` at `position`.
pub fn write_at(file: &File, bytes: &[u8], position: u64) -> io::Result<()> {
    file.write_all_at(bytes, position)
}

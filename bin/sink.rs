//! Where output goes. A file appears whole or not at all; anything else is written through.

use std::{
    fs::{self, File},
    io::{self, IsTerminal, Write},
    os::fd::{AsFd, AsRawFd},
    path::{Path, PathBuf},
};

use indicatif::HumanBytes;
use tempfile::TempPath;

use crate::{Result, signals};

/// The disk starts on each run of this size at once, and not when the page cache has filled.
const WRITEBACK_BYTES: i64 = 32 << 20;

pub struct Sink {
    file: File,
    /// As the user wrote it. Standard output has none.
    name: Option<PathBuf>,
    /// The unfinished file, and the one that it will replace.
    replacement: Option<(TempPath, PathBuf)>,
    /// Written, but not yet on its way to the disk.
    pending: std::ops::Range<i64>,
}

impl Sink {
    /// `None` and `-` are standard output.
    pub fn open(path: Option<&Path>) -> Result<Self> {
        let Some(path) = path.filter(|&path| path != "-") else {
            let file = io::stdout().as_fd().try_clone_to_owned()?.into();
            return Ok(Self { file, name: None, replacement: None, pending: 0..0 });
        };
        let (file, replacement) = open_path(path).map_err(|cause| cannot_write(path, cause))?;
        Ok(Self { file, name: Some(path.into()), replacement, pending: 0..0 })
    }

    pub fn is_terminal(&self) -> bool {
        self.file.is_terminal()
    }

    /// The folder of the file being replaced.
    pub fn folder(&self) -> Option<&Path> {
        self.replacement.as_ref().and_then(|(unfinished, _)| unfinished.parent())
    }

    pub fn free_bytes(&self) -> Option<u128> {
        free_bytes(&self.file)
    }

    pub fn write(&mut self, bytes: &[u8]) -> Result {
        match (self.file.write_all(bytes), &self.name) {
            (Ok(()), _) => self.pending.end += bytes.len() as i64,
            (Err(cause), None) if cause.kind() == io::ErrorKind::BrokenPipe => {
                return Err(cause.into());
            }
            (Err(cause), name) => {
                return Err(cannot_write(
                    name.as_deref().unwrap_or("standard output".as_ref()),
                    cause,
                )
                .into());
            }
        }
        let std::ops::Range { start, end } = self.pending;
        if self.replacement.is_some() && end - start >= WRITEBACK_BYTES {
            #[cfg(target_os = "linux")]
            // SAFETY: the descriptor is open. This is only a hint: `finish` meets any failure.
            unsafe {
                libc::sync_file_range(
                    self.file.as_raw_fd(),
                    start,
                    end - start,
                    libc::SYNC_FILE_RANGE_WRITE,
                )
            };
            self.pending.start = end;
        }
        Ok(())
    }

    /// Puts the file in its place, once it is on the disk.
    pub fn finish(self) -> Result {
        let Some((unfinished, target)) = self.replacement else { return Ok(()) };
        let finished = self.file.sync_all().and_then(|()| Ok(unfinished.persist(&target)?));
        Ok(finished.map_err(|cause| cannot_write(&target, cause))?)
    }
}

fn cannot_write(path: &Path, cause: io::Error) -> String {
    format!("cannot write {}: {cause}", path.display())
}

fn open_path(path: &Path) -> io::Result<(File, Option<(TempPath, PathBuf)>)> {
    let old = match fs::metadata(path) {
        Err(missing) if missing.kind() == io::ErrorKind::NotFound => None,
        metadata => Some(metadata?),
    };
    let target = follow_links(path)?.filter(|_| old.as_ref().is_none_or(fs::Metadata::is_file));
    let Some(target) = target else { return Ok((File::options().append(true).open(path)?, None)) };
    if old.is_some() {
        // A file that may not be written may not be replaced either.
        File::options().write(true).open(&target)?;
    } else if path.as_os_str().as_encoded_bytes().ends_with(b"/") {
        return Err(io::ErrorKind::IsADirectory.into());
    }
    let create = |unfinished: &Path| {
        signals::remove_on_signal(unfinished).and_then(|()| File::create_new(unfinished))
    };
    let (file, unfinished) = tempfile::Builder::new()
        .prefix(".quasirand-")
        .make_in(folder_of(&target), create)?
        .into_parts();
    if let Some(old) = old {
        file.set_permissions(old.permissions())?;
    }
    Ok((file, Some((unfinished, target))))
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|&parent| parent != "").unwrap_or(".".as_ref())
}

/// The file at the end of any links, which need not exist. It is `None` for an open descriptor,
/// such as /dev/stdout, whose owner would not see a replacement.
fn follow_links(path: &Path) -> io::Result<Option<PathBuf>> {
    let mut path = path.to_owned();
    // The caller's look at the path has ruled out a loop.
    while let Ok(link) = fs::read_link(&path) {
        let folder = folder_of(&path).canonicalize()?;
        if folder.starts_with("/proc") {
            return Ok(None);
        }
        path = folder.join(link);
    }
    Ok(Some(path))
}

/// The room on a regular file's disk, if its file system tells.
pub fn free_bytes(file: &File) -> Option<u128> {
    let mut disk = std::mem::MaybeUninit::<libc::statvfs>::uninit();
    // SAFETY: the descriptor is open, and success fills the struct.
    let disk = unsafe {
        (libc::fstatvfs(file.as_raw_fd(), disk.as_mut_ptr()) == 0).then(|| disk.assume_init())
    }?;
    (file.metadata().ok()?.is_file() && disk.f_blocks != 0)
        .then(|| u128::from(disk.f_bavail) * u128::from(disk.f_frsize))
}

pub fn check_room(what: &str, needed: u128, free: Option<u128>) -> Result {
    let Some(free) = free.filter(|&free| needed > free) else { return Ok(()) };
    let [needed, free] =
        [needed, free].map(|bytes| HumanBytes(bytes.try_into().unwrap_or(u64::MAX)));
    Err(format!("{what} needs at least {needed}, but its disk has {free} free").into())
}

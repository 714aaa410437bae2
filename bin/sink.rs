//! Where output goes. A file appears whole or not at all; anything else is written through.

use std::{
    fs::{self, File},
    io::{self, IsTerminal, Write},
    ops::Range,
    path::{Path, PathBuf},
};

use indicatif::HumanBytes;
use tempfile::TempPath;

use crate::{
    Result, note,
    system::{self, Blocking},
};

/// The disk starts on each run of this size at once, and not when the page cache has filled.
const WRITEBACK_BYTES: u64 = 32 << 20;

pub struct Sink {
    file: File,
    /// For errors: the path as the user wrote it.
    name: PathBuf,
    kind: Kind,
    /// Written, but not yet on its way to the disk.
    pending: Range<u64>,
}

enum Kind {
    /// Standard output, or another descriptor that the program was started with.
    Inherited,
    /// A named pipe, a device, or another process's descriptor.
    WrittenThrough,
    /// A new file, which takes the place of `target` once it is whole.
    Replacement { unfinished: TempPath, target: PathBuf },
}

impl Sink {
    /// `None` and `-` are standard output.
    pub fn open(path: Option<&Path>) -> Result<Self> {
        let Some(path) = path.filter(|&path| path != "-") else {
            let file = system::standard_output()?;
            return Ok(Self::new(file, "standard output".as_ref(), Kind::Inherited));
        };
        Ok(Self::open_path(path).map_err(|cause| cannot_write(path, cause))?)
    }

    fn new(file: File, name: &Path, kind: Kind) -> Self {
        Self { file, name: name.into(), kind, pending: 0..0 }
    }

    fn open_path(path: &Path) -> io::Result<Self> {
        if let Some(device) = system::open_device(path)? {
            return Ok(Self::new(device, path, Kind::WrittenThrough));
        }
        let old = match fs::metadata(path) {
            Err(missing) if missing.kind() == io::ErrorKind::NotFound => None,
            metadata => Some(metadata?),
        };
        if old.is_none() && path.to_string_lossy().ends_with(std::path::is_separator) {
            return Err(io::ErrorKind::IsADirectory.into());
        }
        let target = follow_links(path)?;
        if let Some(file) = system::own_descriptor(&target)? {
            return Ok(Self::new(file, path, Kind::Inherited));
        }
        // A descriptor's owner would not see a replacement.
        if system::is_descriptor_name(&target) || old.as_ref().is_some_and(|old| !old.is_file()) {
            let file = File::options().append(true).open(path)?;
            return Ok(Self::new(file, path, Kind::WrittenThrough));
        }
        // A file that may not be written may not be replaced either.
        let old = old.map(|_| File::options().write(true).open(&target)).transpose()?;
        let (file, unfinished) = tempfile::Builder::new()
            .prefix(".quasirand-")
            .make_in(folder_of(&target), |path| system::create_unfinished(path, old.is_some()))?
            .into_parts();
        if let Some(old) = old
            && let Some(loss) = system::copy_access(&old, (&file, &unfinished), &target)?
        {
            note(format_args!("warning: {} {loss}", path.display()));
        }
        Ok(Self::new(file, path, Kind::Replacement { unfinished, target }))
    }

    pub fn is_terminal(&self) -> bool {
        self.file.is_terminal()
    }

    /// The folder of the file being replaced.
    pub fn folder(&self) -> Option<&Path> {
        let Kind::Replacement { target, .. } = &self.kind else { return None };
        Some(folder_of(target))
    }

    pub fn free_bytes(&self) -> Option<u128> {
        system::free_bytes(&self.file)
    }

    pub fn write(&mut self, bytes: &[u8]) -> Result {
        match (Blocking(&self.file).write_all(bytes), &self.kind) {
            (Ok(()), _) => self.pending.end += bytes.len() as u64,
            (Err(cause), Kind::Inherited) if cause.kind() == io::ErrorKind::BrokenPipe => {
                return Err(cause.into());
            }
            (Err(cause), _) => return Err(cannot_write(&self.name, cause).into()),
        }
        let Range { start, end } = self.pending;
        if matches!(self.kind, Kind::Replacement { .. }) && end - start >= WRITEBACK_BYTES {
            system::start_writeback(&self.file, start..end);
            self.pending.start = end;
        }
        Ok(())
    }

    /// Puts the file in its place, once it is on the disk.
    pub fn finish(self) -> Result {
        let Kind::Replacement { unfinished, target } = self.kind else { return Ok(()) };
        let finished =
            self.file.sync_all().and_then(|()| system::put_in_place(unfinished, &target));
        Ok(finished.map_err(|cause| cannot_write(&self.name, cause))?)
    }
}

fn cannot_write(path: &Path, cause: io::Error) -> String {
    format!("cannot write {}: {cause}", path.display())
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|&parent| parent != "").unwrap_or(".".as_ref())
}

/// The file at the end of any links, which need not exist, in its canonical folder. A descriptor's
/// name, where /dev/stdout leads, counts as the end.
fn follow_links(path: &Path) -> io::Result<PathBuf> {
    let mut path = path.to_owned();
    // The caller's look at the path has ruled out a loop.
    while let Some(name) = path.file_name() {
        let folder = folder_of(&path).canonicalize()?;
        let file = folder.join(name);
        match fs::read_link(&file) {
            Ok(link) if !system::is_descriptor_name(&file) => path = folder.join(link),
            _ => return Ok(file),
        }
    }
    Ok(path)
}

pub fn check_room(what: &str, needed: u128, free: Option<u128>) -> Result {
    let Some(free) = free.filter(|&free| needed > free) else { return Ok(()) };
    let [needed, free] =
        [needed, free].map(|bytes| HumanBytes(bytes.try_into().unwrap_or(u64::MAX)));
    Err(format!("{what} needs at least {needed}, but its disk has {free} free").into())
}

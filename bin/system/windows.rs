//! Handles, devices and disks on Windows.

use std::{
    fs::File,
    io::{self, ErrorKind, Write},
    ops::Range,
    os::windows::{
        ffi::OsStrExt,
        fs::FileExt,
        io::{AsHandle, AsRawHandle},
    },
    path::{self, Component, Path, Prefix},
    ptr,
};

use windows_sys::Win32::{
    Foundation::ERROR_NOT_SUPPORTED,
    Security::{DACL_SECURITY_INFORMATION, GetFileSecurityW, SetFileSecurityW},
    Storage::FileSystem::{GetDiskFreeSpaceExW, GetFinalPathNameByHandleW, VOLUME_NAME_DOS},
};

/// The UTF-16 units of the longest path, and its NUL.
const LONGEST_PATH: usize = 32_768;

/// Standard output, without the standard library's line buffer.
pub fn standard_output() -> io::Result<File> {
    Ok(io::stdout().as_handle().try_clone_to_owned()?.into())
}

/// A device that is known by its name alone, such as `NUL`, `CON` or `\\.\pipe\name`. These must
/// be opened with no look at them first: a pipe's server would take the look for its client.
pub fn open_device(path: &Path) -> io::Result<Option<File>> {
    // This writes the short names in full, as `\\.\NUL`. A drive's `\\.\C:` leads to plain files.
    let is_device = match path::absolute(path)?.components().next() {
        Some(Component::Prefix(prefix)) => {
            matches!(prefix.kind(), Prefix::DeviceNS(name) if !name.as_encoded_bytes().ends_with(b":"))
        }
        _ => false,
    };
    is_device.then(|| File::options().write(true).open(path)).transpose()
}

/// No path stands for an open handle.
pub fn is_descriptor_name(_path: &Path) -> bool {
    false
}

pub fn own_descriptor(_path: &Path) -> io::Result<Option<File>> {
    Ok(None)
}

/// A writer that waits for room, as the standard library's do already.
pub struct Blocking<W>(pub W);

impl<W: Write> Write for Blocking<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

/// Gives the new file the access list of the `old` one at `target`, in place of its folder's.
pub fn copy_access(
    old: &File,
    (new, path): (&File, &Path),
    target: &Path,
) -> io::Result<Option<String>> {
    let wide = |path: &Path| Vec::from_iter(path.as_os_str().encode_wide().chain([0]));
    // An access list takes at most 64 KiB.
    let (mut descriptor, mut needed) = (vec![0u32; 17 << 10], 0);
    let (bytes, descriptor) = (size_of_val(&descriptor[..]) as u32, descriptor.as_mut_ptr().cast());
    // SAFETY: both names end in NUL, and the buffer has the given size.
    let is_copied = unsafe {
        GetFileSecurityW(
            wide(target).as_ptr(),
            DACL_SECURITY_INFORMATION,
            descriptor,
            bytes,
            &mut needed,
        ) != 0
            && SetFileSecurityW(wide(path).as_ptr(), DACL_SECURITY_INFORMATION, descriptor) != 0
    };
    let failure = io::Error::last_os_error();
    // A file system such as FAT has no lists.
    if !is_copied && failure.raw_os_error() != Some(ERROR_NOT_SUPPORTED as i32) {
        return Err(failure);
    }
    new.set_permissions(old.metadata()?.permissions()).map(|()| None)
}

/// Windows starts on written bytes within seconds, unasked.
pub fn start_writeback(_file: &File, _bytes: Range<u64>) {}

/// A process has no such limit.
pub fn survive_file_size_limit() {}

/// The room on a regular file's disk, within this user's quota. Pipes and devices have no folder
/// to ask about.
pub fn free_bytes(file: &File) -> Option<u128> {
    let mut path = vec![0; LONGEST_PATH];
    // SAFETY: the handle is open, and the buffer has the given length.
    let length = unsafe {
        let handle = file.as_raw_handle();
        GetFinalPathNameByHandleW(handle, path.as_mut_ptr(), LONGEST_PATH as u32, VOLUME_NAME_DOS)
    };
    let last_separator =
        path.get(..length as usize)?.iter().rposition(|&unit| unit == b'\\'.into())?;
    let folder = [&path[..=last_separator], &[0]].concat();
    let mut free = 0;
    // SAFETY: the name ends in NUL, `free` outlives the call, and the other results may be null.
    let is_known = unsafe {
        GetDiskFreeSpaceExW(folder.as_ptr(), &mut free, ptr::null_mut(), ptr::null_mut()) != 0
    };
    is_known.then_some(free.into())
}

/// Fills `bytes` from `position`. Several threads may read one file at once.
pub fn read_at(file: &File, bytes: &mut [u8], position: u64) -> io::Result<()> {
    let length = bytes.len();
    let read = |done: usize| file.seek_read(&mut bytes[done..], position + done as u64);
    move_all(length, ErrorKind::UnexpectedEof, read)
}

/// Writes all of `bytes` at `position`.
pub fn write_at(file: &File, bytes: &[u8], position: u64) -> io::Result<()> {
    let write = |done: usize| file.seek_write(&bytes[done..], position + done as u64);
    move_all(bytes.len(), ErrorKind::WriteZero, write)
}

/// Calls `step` with the number of bytes moved so far, until that is `length`.
fn move_all(
    length: usize,
    if_stuck: ErrorKind,
    mut step: impl FnMut(usize) -> io::Result<usize>,
) -> io::Result<()> {
    let mut done = 0;
    while done < length {
        match step(done)? {
            0 => return Err(if_stuck.into()),
            moved => done += moved,
        }
    }
    Ok(())
}

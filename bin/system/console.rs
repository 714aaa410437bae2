//! Removes the unfinished file when Ctrl-C, Ctrl-Break or a closing console ends the program.

use std::{
    fs::{self, File},
    io,
    path::{Path, PathBuf},
    sync::{Mutex, MutexGuard, PoisonError},
};

use tempfile::TempPath;
use windows_sys::{
    Win32::{
        Foundation::{FALSE, STATUS_CONTROL_C_EXIT, TRUE},
        System::Console::SetConsoleCtrlHandler,
    },
    core::BOOL,
};

/// Windows runs the handler on a new thread while the program goes on. So the file is created,
/// renamed and removed only under this lock.
fn unfinished_path() -> MutexGuard<'static, Option<PathBuf>> {
    static PATH: Mutex<Option<PathBuf>> = Mutex::new(None);
    PATH.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Creates a file that an event which ends the program removes first.
pub fn create_unfinished(path: &Path, _is_private: bool) -> io::Result<File> {
    let mut unfinished = unfinished_path();
    // SAFETY: the handler has the documented type, and lives as long as the program.
    if unfinished.is_none() && unsafe { SetConsoleCtrlHandler(Some(handle), TRUE) } == FALSE {
        return Err(io::Error::last_os_error());
    }
    *unfinished = Some(path.to_owned());
    File::create_new(path)
}

/// Renames the unfinished file over `target`.
pub fn put_in_place(unfinished: TempPath, target: &Path) -> io::Result<()> {
    let _not_being_removed = unfinished_path();
    Ok(unfinished.persist(target)?)
}

extern "system" fn handle(_event: u32) -> BOOL {
    let unfinished = unfinished_path();
    if let Some(path) = unfinished.as_ref() {
        // Rust opens a file so that it may be removed meanwhile. It is gone already if renamed.
        let _ = fs::remove_file(path);
    }
    // The lock is held to the end, so that nothing is created or renamed in the time that is left.
    // The status is the one that Windows gives a program with no handler.
    std::process::exit(STATUS_CONTROL_C_EXIT)
}

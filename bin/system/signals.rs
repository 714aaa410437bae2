//! Removes the unfinished file when a signal ends the program.

use std::{
    ffi::{CString, c_char, c_int},
    fs::File,
    io,
    os::unix::{ffi::OsStrExt, fs::OpenOptionsExt},
    path::Path,
    sync::atomic::{AtomicPtr, Ordering::SeqCst},
};

use tempfile::TempPath;

static UNFINISHED: AtomicPtr<c_char> = AtomicPtr::new(std::ptr::null_mut());

/// From now on, a file-size limit fails a write as a full disk does, and does not end the program.
pub fn survive_file_size_limit() {
    // SAFETY: ignoring a signal runs no code.
    unsafe { libc::signal(libc::SIGXFSZ, libc::SIG_IGN) };
}

/// Creates a file that a signal which ends the program removes first. One that `is_private` can
/// be opened by nobody else until it is given its permissions.
pub fn create_unfinished(path: &Path, is_private: bool) -> io::Result<File> {
    // Never freed, as a handler may be reading it.
    UNFINISHED.store(CString::new(path.as_os_str().as_bytes())?.into_raw(), SeqCst);
    for signal in fatal_signals().filter(|&signal| has_default_action(signal)) {
        // SAFETY: the handler makes only async-signal-safe calls.
        unsafe { libc::signal(signal, handle as extern "C" fn(c_int) as libc::sighandler_t) };
    }
    File::options()
        .write(true)
        .create_new(true)
        .mode(if is_private { 0o600 } else { 0o666 })
        .open(path)
}

/// Renames the unfinished file over `target`.
pub fn put_in_place(unfinished: TempPath, target: &Path) -> io::Result<()> {
    Ok(unfinished.persist(target)?)
}

/// Every signal that ends a process and can be caught, but for the four that Rust's runtime or
/// `survive_file_size_limit` has taken: SIGSEGV, SIGBUS, SIGPIPE and SIGXFSZ.
fn fatal_signals() -> impl Iterator<Item = c_int> {
    use libc::*;
    let posix = [
        SIGABRT, SIGALRM, SIGFPE, SIGHUP, SIGILL, SIGINT, SIGPROF, SIGQUIT, SIGSYS, SIGTERM,
        SIGTRAP, SIGUSR1, SIGUSR2, SIGVTALRM, SIGXCPU,
    ];
    #[cfg(target_os = "linux")]
    let others = [SIGIO, SIGPWR, SIGSTKFLT].into_iter().chain(SIGRTMIN()..=SIGRTMAX());
    #[cfg(not(target_os = "linux"))]
    let others = [SIGEMT];
    posix.into_iter().chain(others)
}

/// A signal that is ignored, as under nohup, or handled, as by a profiler, must stay so.
fn has_default_action(signal: c_int) -> bool {
    // SAFETY: zeros are a valid `sigaction`, and with no new action the call only fills the old.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action) == 0
            && action.sa_sigaction == libc::SIG_DFL
    }
}

extern "C" fn handle(signal: c_int) {
    // SAFETY: the path was stored before the handler was, and is never freed. Dying of the signal
    // itself tells the parent what happened.
    unsafe {
        libc::unlink(UNFINISHED.load(SeqCst));
        libc::signal(signal, libc::SIG_DFL);
        libc::raise(signal);
    }
}

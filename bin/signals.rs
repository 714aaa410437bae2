//! Removes the unfinished file when a signal ends the program.

use std::{
    ffi::{CString, c_char, c_int},
    io,
    os::unix::ffi::OsStrExt,
    path::Path,
    sync::atomic::{AtomicPtr, Ordering::SeqCst},
};

static UNFINISHED: AtomicPtr<c_char> = AtomicPtr::new(std::ptr::null_mut());

/// From now on, a signal that ends the program removes `path` first.
pub fn remove_on_signal(path: &Path) -> io::Result<()> {
    // Never freed, as a handler may be reading it.
    UNFINISHED.store(CString::new(path.as_os_str().as_bytes())?.into_raw(), SeqCst);
    // Batch schedulers warn with the last three.
    let fatal = [
        libc::SIGINT,
        libc::SIGTERM,
        libc::SIGHUP,
        libc::SIGQUIT,
        libc::SIGABRT,
        libc::SIGALRM,
        libc::SIGXCPU,
        libc::SIGUSR1,
        libc::SIGUSR2,
    ];
    // SAFETY: the handler makes only async-signal-safe calls.
    unsafe {
        for signal in fatal {
            // One that is ignored, as under nohup, stays so.
            if libc::signal(signal, handle as extern "C" fn(c_int) as libc::sighandler_t)
                == libc::SIG_IGN
            {
                libc::signal(signal, libc::SIG_IGN);
            }
        }
        // A file-size limit then fails the write, as a full disk does.
        libc::signal(libc::SIGXFSZ, libc::SIG_IGN);
    }
    Ok(())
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

//! Every call that belongs to one operating system. Unix and Windows have the same names.

#[cfg(unix)]
mod access;
#[cfg(unix)]
mod signals;
#[cfg(unix)]
mod unix;
#[cfg(unix)]
pub use {access::*, signals::*, unix::*};

#[cfg(windows)]
mod console;
#[cfg(windows)]
mod windows;
#[cfg(windows)]
pub use {console::*, windows::*};

use std::fmt;

/// The result of everything in this crate that can fail.
pub type Result<T> = std::result::Result<T, Error>;

/// A failure. Its text names the cause and, where there is one, the remedy.
#[derive(Clone, PartialEq, Eq)]
pub struct Error(Box<Failure>);

/// It is boxed, so that a call which succeeds returns its `Result` in registers.
#[derive(Clone, PartialEq, Eq)]
struct Failure {
    kind: ErrorKind,
    message: String,
}

/// What went wrong, for a program to act on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// An argument, or a table of direction numbers, is not valid.
    InvalidInput,
    /// The request passes the last point of the sequence.
    PastEnd,
    /// A file could not be read.
    Io,
    /// A driver, card or kernel compiler is missing.
    Unavailable,
    /// Host or device memory ran out.
    OutOfMemory,
    /// Kernel source did not compile.
    Compile,
    /// A call to the GPU's driver failed.
    Driver,
    /// An integrand returned NaN or an infinity.
    NonFinite,
    /// The caller asked for the work to stop.
    Interrupted,
}

impl Error {
    #[cold]
    pub(crate) fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self(Box::new(Failure { kind, message: message.into() }))
    }

    pub(crate) fn invalid(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::InvalidInput, message)
    }

    pub(crate) fn unavailable(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Unavailable, message)
    }

    /// The same failure, with what it concerns put first.
    pub(crate) fn about(self, subject: impl fmt::Display) -> Self {
        Self::new(self.kind(), format!("{subject}: {self}"))
    }

    /// The class of this failure.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Failure { kind, message } = &*self.0;
        f.debug_struct("Error").field("kind", kind).field("message", message).finish()
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.message)
    }
}

impl std::error::Error for Error {}

/// The start of a user's text, for a message. Characters that a terminal would obey are spelt out.
#[doc(hidden)]
pub fn excerpt(text: &str) -> String {
    const SHOWN: usize = 40;
    let spelt = |c: char| match c {
        '"' | '\'' | '\\' => c.to_string(),
        _ => c.escape_debug().to_string(),
    };
    let rest = if text.chars().nth(SHOWN).is_some() { "..." } else { "" };
    format!("`{}{rest}`", String::from_iter(text.chars().take(SHOWN).map(spelt)))
}

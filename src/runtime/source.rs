//! A kernel's source. It stays in parts until it is compiled, as a cached kernel needs only their
//! hash.

use std::{borrow::Cow, ffi::CStr, hash::Hasher};

use twox_hash::XxHash3_64;

#[derive(Hash)]
pub struct Source {
    /// Our own files and definitions, each after those that it includes.
    pub parts: Vec<Cow<'static, str>>,
    /// Assertions that compile to nothing, which only a debug build adds.
    pub checks: String,
    /// A user's code, which follows them unchanged.
    pub user_code: Option<String>,
    pub entry_point: &'static CStr,
}

impl Source {
    /// A kernel of our own, whose entry point is `run`.
    pub fn new(parts: Vec<Cow<'static, str>>) -> Self {
        Self { parts, checks: String::new(), user_code: None, entry_point: c"run" }
    }

    pub fn text(&self) -> String {
        amalgamate(self.parts.iter().map(|part| &**part))
            + &self.checks
            + self.user_code.as_deref().unwrap_or("")
    }

    /// A hash of the code, which is the same in every build. Comments and indents do not count.
    pub fn fingerprint(&self) -> u64 {
        let parts = self.parts.iter().map(|part| &**part).chain(self.user_code.as_deref());
        let mut hasher = XxHash3_64::new();
        for line in parts.flat_map(str::lines).map(str::trim) {
            if !line.is_empty() && !line.starts_with("//") {
                hasher.write(line.as_bytes());
                hasher.write(b"\n");
            }
        }
        hasher.finish()
    }

    /// Whether its compiled form may depend on other files, which can change unseen.
    pub fn reads_headers(&self) -> bool {
        self.user_code.as_ref().is_some_and(|code| code.contains("include"))
    }
}

/// Joins files that are in the order of inclusion, so that the compiler needs no others.
pub fn amalgamate<'a>(files: impl IntoIterator<Item = &'a str>) -> String {
    let lines = files.into_iter().flat_map(|file| file.split_inclusive('\n'));
    lines
        .filter(|line| !line.starts_with("#include \"") && !line.starts_with("#pragma once"))
        .collect()
}

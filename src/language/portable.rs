//! A language's set-up for a kit's script, which runs on anyone's machine and at any commit.

use std::collections::BTreeMap;

use super::{SetupRequest, Snippet, TextFile};

pub struct PortableRequest<'a> {
    /// `online` is ignored: the script tries the network, and goes on with what the machine has.
    pub setup: &'a SetupRequest,
    pub snippet: Option<&'a Snippet>,
    /// The versions of the packages that the sandbox had.
    pub installed: &'a BTreeMap<String, String>,
}

#[derive(Debug, Default)]
pub struct Portable {
    /// Lines of a shell function that runs in the project's folder, and returns early if it fails. `$kit` is a
    /// temporary folder whose `bin` is on the `PATH`. They change nothing outside it, and pass shellcheck.
    pub setup: Vec<String>,
    pub files: Vec<TextFile>,
    /// Compiles the snippet, in place of the program's own build.
    pub build: Option<String>,
    /// A path of the sandbox in the program's steps, and what takes its place.
    pub moved: Option<(String, String)>,
    /// Patterns for `grep -E` in the driver's record: the snippet reached its end, and it hung.
    pub end_mark: &'static str,
    pub hang_mark: &'static str,
}

/// One word of a kit's script. Single quotes are the one form that shellcheck can be told to leave alone.
pub fn quoted(text: &str) -> String {
    format!("'{}'", text.replace('\0', "").replace('\'', r"'\''"))
}

pub(super) fn words<'a>(texts: impl IntoIterator<Item = &'a str>) -> String {
    texts.into_iter().map(quoted).collect::<Vec<_>>().join(" ")
}

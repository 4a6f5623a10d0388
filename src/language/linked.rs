//! What a language knows of the code that a report links to: its playground, and a reporter's own project.

use url::Url;

use super::{Files, TextFile};

/// Where a playground keeps what was shared.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Playground {
    /// In the address itself.
    Inline(TextFile),
    Gist(String),
    /// As text at this address. [`split_served`] makes files of it.
    Served {
        url: Url,
        name: &'static str,
    },
    /// The address is the playground's, and its code cannot be read for this reason.
    Unreadable(&'static str),
}

/// A reporter's project, as it is made to use the checkout in place of a release.
#[derive(Debug, Clone, PartialEq, Eq, Default)]
pub struct Dependent {
    /// They take the place of the reporter's.
    pub manifests: Vec<TextFile>,
    /// Shell lines that run in the checkout, once the reporter's files are in their folder.
    pub binding: Vec<String>,
    /// What it depends on, as the language's installer takes it. A stranger's text.
    pub packages: Vec<String>,
    /// The commands that would run it, the likeliest first.
    pub entries: Vec<String>,
    /// Commands of other tools that a reporter may type, each with the one that does the same here.
    pub synonyms: Vec<(String, String)>,
}

/// The programs at the top of a reporter's project: those with a telling name, or else the only one.
pub(super) fn programs<'a>(files: &'a dyn Files, endings: &[&str]) -> Vec<&'a str> {
    let is_program = |path: &&str| {
        let ending = path.rsplit_once('.').map_or("", |(_, ending)| ending);
        let is_aside = pattern!(r"^\.|^_|^(?:conf|setup|manage)|\.config\.|^test_|[._](?:test|spec)\.").is_match(path);
        !path.contains('/') && endings.contains(&ending) && !is_aside
    };
    let all: Vec<&str> = files.paths().iter().map(String::as_str).filter(is_program).collect();
    let is_telling =
        |path: &&str| pattern!(r"(?i)repro|bug|issue|mwe|mre|^(?:main|index|run|demo|example|test)\.").is_match(path);
    if all.len() == 1 { all } else { all.into_iter().filter(is_telling).collect() }
}

/// The files in a text whose parts are each headed `-- name --`. What stands before the first is called `name`.
pub fn split_served(text: &str, name: &str) -> Vec<TextFile> {
    let mut files = vec![TextFile { path: name.into(), text: String::new() }];
    for line in text.split_inclusive('\n') {
        match (pattern!(r"^-- (\S+) --\s*$").captures(line), files.last_mut()) {
            (None, Some(open)) => open.text += line,
            (found, _) => files.extend(found.map(|found| TextFile { path: found[1].into(), text: String::new() })),
        }
    }
    files.retain(|file| !file.text.trim().is_empty());
    files
}

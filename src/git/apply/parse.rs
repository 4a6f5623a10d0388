//! Reads unified diffs, git's or plain, out of whatever surrounds them: a mail, a commit message, a code fence.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::Regex;

use super::PatchError;
use super::hunks::{Hunk, bare};
use crate::git::FileMode;

static HUNK_HEADER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^@@ -(\d{1,9})(?:,(\d{1,9}))? \+\d+(?:,(\d{1,9}))? @@").expect("a valid pattern"));

#[derive(Debug, Default)]
pub(super) enum Edit {
    #[default]
    None,
    Text(Vec<Hunk>),
    Binary(Vec<u8>),
}

#[derive(Debug, Default)]
pub(super) struct FilePatch {
    /// `None` for a file that is added.
    pub old: Option<String>,
    /// `None` for a file that is deleted.
    pub new: Option<String>,
    pub mode: Option<FileMode>,
    pub edit: Edit,
    /// Only git's format renames and copies.
    pub is_git: bool,
    pub is_copy: bool,
}

impl FilePatch {
    pub fn starts_empty(&self) -> bool {
        matches!(&self.edit, Edit::Text(hunks) if hunks.iter().all(|hunk| hunk.start == 0 && hunk.without(b'+').is_empty()))
    }
}

struct Reader<'a> {
    lines: Vec<&'a [u8]>,
    at: usize,
}

pub(super) fn parse(patch: &[u8]) -> Result<Vec<FilePatch>, PatchError> {
    // The files in a patch need not be UTF-8, so it stays bytes unless a mark says what it is.
    let decoded = encoding_rs::Encoding::for_bom(patch).map(|(encoding, _)| encoding.decode(patch).0);
    let mut bytes = decoded.as_ref().map_or(patch, |text| text.as_bytes()).to_vec();
    bytes.extend((!bytes.ends_with(b"\n")).then_some(b'\n'));
    let mut reader = Reader { lines: bytes.split_inclusive(|&byte| byte == b'\n').collect(), at: 0 };
    let mut files = Vec::new();
    while reader.at < reader.lines.len() {
        let line = reader.peek(0);
        if let Some(names) = line.strip_prefix("diff --git ") {
            files.push(reader.git_file(names)?);
        } else if reader.is_at_names() {
            files.push(reader.text_file(FilePatch::default())?);
        } else if line.starts_with("Binary files ") && line.ends_with(" differ") {
            return Err(PatchError::NoBinaryContent(reader.at + 1));
        } else if HUNK_HEADER.is_match(&line) {
            return Err(reader.damaged());
        } else {
            reader.at += 1;
        }
    }
    Ok(files)
}

impl<'a> Reader<'a> {
    fn peek(&self, ahead: usize) -> Cow<'a, str> {
        String::from_utf8_lossy(self.lines.get(self.at + ahead).map_or(&[], |line| bare(line)))
    }

    fn damaged(&self) -> PatchError {
        PatchError::Damaged(self.lines.len().min(self.at + 1))
    }

    fn is_at_names(&self) -> bool {
        self.peek(0).starts_with("--- ") && self.peek(1).starts_with("+++ ")
    }

    fn git_file(&mut self, names: &str) -> Result<FilePatch, PatchError> {
        // Unless later lines name them, the two names are equally long.
        let (old, new) = names.split_at_checked(names.len() / 2).unwrap_or_default();
        let (old, new) = without_sides(Some(unquoted(old)), Some(unquoted(new.trim_start())));
        let mut file = FilePatch { old, new, is_git: true, ..FilePatch::default() };
        loop {
            self.at += 1;
            let line = self.peek(0);
            let words: Vec<&str> = line.splitn(3, ' ').collect();
            if line.ends_with(" 160000") {
                return Err(PatchError::Submodule(self.at + 1));
            }
            match words[..] {
                ["new", "file", mode] => (file.old, file.mode) = (None, Some(mode_of(mode))),
                ["new", "mode", mode] => file.mode = Some(mode_of(mode)),
                ["deleted", "file", _] => file.new = None,
                [how @ ("rename" | "copy"), "from", name] => {
                    (file.old, file.is_copy) = (Some(unquoted(name)), how == "copy")
                }
                ["rename" | "copy", "to", name] => file.new = Some(unquoted(name)),
                ["index" | "similarity" | "dissimilarity", ..] | ["old", "mode", _] => {}
                ["GIT", "binary", "patch"] => return Ok(FilePatch { edit: Edit::Binary(self.binary()), ..file }),
                _ if self.is_at_names() => return self.text_file(file),
                ["---", _, ..] => return Err(self.damaged()),
                _ => return Ok(file),
            }
        }
    }

    /// The data to apply and the data to undo it, each closed by an empty line.
    fn binary(&mut self) -> Vec<u8> {
        let mut data = String::new();
        self.at += 1;
        while self.peek(0).starts_with("literal ") || self.peek(0).starts_with("delta ") {
            while !self.peek(0).is_empty() {
                data += &format!("{}\n", self.peek(0));
                self.at += 1;
            }
            data.push('\n');
            self.at += 1;
        }
        data.into()
    }

    fn text_file(&mut self, mut file: FilePatch) -> Result<FilePatch, PatchError> {
        let [(old, old_exists), (new, new_exists)] = [0, 1].map(|ahead| name_in(&self.peek(ahead)[4..]));
        if !file.is_git {
            (file.old, file.new) = without_sides(old, new);
        }
        (file.old, file.new) = (file.old.filter(|_| old_exists), file.new.filter(|_| new_exists));
        self.at += 2;
        let mut hunks = vec![self.hunk()?];
        while self.peek(0).starts_with("@@") {
            hunks.push(self.hunk()?);
        }
        // A change that its header does not count would be dropped in silence. A mail's signature starts with dashes.
        let next = self.peek(0);
        if next.starts_with(['+', '-']) && !next.starts_with("--") {
            return Err(self.damaged());
        }
        Ok(FilePatch { edit: Edit::Text(hunks), ..file })
    }

    fn hunk(&mut self) -> Result<Hunk, PatchError> {
        let header = self.peek(0);
        let numbers = HUNK_HEADER.captures(&header).ok_or_else(|| self.damaged())?;
        let [start, mut old, mut new] =
            [1, 2, 3].map(|at| numbers.get(at).and_then(|number| number.as_str().parse().ok()).unwrap_or(1_usize));
        let start = if old == 0 { start } else { start.saturating_sub(1) };
        let mut hunk = Hunk { start, lines: Vec::new(), is_converted: self.lines[self.at].ends_with(b"\r\n") };
        self.at += 1;
        while old + new > 0 {
            let line = *self.lines.get(self.at).ok_or_else(|| self.damaged())?;
            // Editors and mail strip the space that marks an empty line.
            let (sign, mut text) = if bare(line).is_empty() { (b' ', line) } else { (line[0], &line[1..]) };
            (old, new) = match sign {
                b' ' if old > 0 && new > 0 => (old - 1, new - 1),
                b'-' if old > 0 => (old - 1, new),
                b'+' if new > 0 => (old, new - 1),
                _ => return Err(self.damaged()),
            };
            self.at += 1;
            if self.peek(0).starts_with('\\') {
                text = bare(text);
                self.at += 1;
            }
            hunk.lines.push((sign, text.into()));
        }
        Ok(hunk)
    }
}

fn mode_of(text: &str) -> FileMode {
    match text.trim_start_matches("mode ") {
        "100755" => FileMode::Executable,
        "120000" => FileMode::Link,
        _ => FileMode::Plain,
    }
}

/// The name in a `---` or `+++` line, and whether that file exists. `diff -N` dates one that does not at the epoch.
fn name_in(line: &str) -> (Option<String>, bool) {
    let (name, date) = line.split_once('\t').unwrap_or((line, ""));
    let is_epoch = jiff::Timestamp::strptime("%F %T%.f %z", date).is_ok_and(|date| date == jiff::Timestamp::UNIX_EPOCH);
    let name = (name != "/dev/null").then(|| unquoted(name.trim_end()).trim_start_matches("./").to_owned());
    let exists = name.is_some() && !is_epoch;
    (name, exists)
}

/// Drops the first folder, such as `a/` and `b/`, where it only tells the two sides apart.
fn without_sides(old: Option<String>, new: Option<String>) -> (Option<String>, Option<String>) {
    let split =
        |name: &Option<String>| Some(name.as_ref()?.split_once('/')?).map(|(a, b)| (a.to_owned(), b.to_owned()));
    match (split(&old), split(&new)) {
        (Some((a, old)), Some((b, new))) if a != b => (Some(old), Some(new)),
        (Some((side, old)), None) if new.is_none() && side == "a" => (Some(old), None),
        (None, Some((side, new))) if old.is_none() && side == "b" => (None, Some(new)),
        _ => (old, new),
    }
}

/// Git quotes an unusual name as C does.
fn unquoted(name: &str) -> String {
    static ESCAPE: LazyLock<regex::bytes::Regex> =
        LazyLock::new(|| regex::bytes::Regex::new(r"\\([0-3][0-7]{2}|.)").expect("a valid pattern"));
    let Some(inner) = name.strip_prefix('"').and_then(|name| name.strip_suffix('"')) else { return name.into() };
    let bytes = ESCAPE.replace_all(inner.as_bytes(), |found: &regex::bytes::Captures| match &found[1] {
        b"t" => vec![b'\t'],
        b"n" => vec![b'\n'],
        b"r" => vec![b'\r'],
        digits @ [b'0'..=b'3', _, _] => vec![digits.iter().fold(0, |value, digit| value * 8 + (digit - b'0'))],
        other => other.into(),
    });
    String::from_utf8_lossy(&bytes).into()
}

//! What a report links to or attaches. One file is read as if it had been pasted, and several are a project.

mod notebook;
mod project;
mod steps;
#[cfg(test)]
mod tests;

use serde::{Deserialize, Serialize};

use super::IssueText;
use super::document::{Document, Post};
use crate::language::TextFile;
pub(super) use project::LinkedProject;

/// A larger file is given to the code that names it, and is not read.
const MAX_PASTED_BYTES: usize = 128 << 10;

#[derive(Debug, Clone, PartialEq, Eq, Default, Serialize, Deserialize)]
pub struct Linked {
    /// As the report has it, or the name of a file from disk.
    pub address: String,
    /// The commit, or else the SHA-256 of its files.
    pub pin: String,
    /// By path. Each is relative, and never leads upwards.
    pub files: Vec<TextFile>,
    /// Why it has none, to follow "could not be opened: ".
    pub problem: Option<String>,
}

/// An address in a report.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Mention {
    pub address: String,
    /// The words around it call it a way to see the bug.
    pub is_offered: bool,
}

/// In the report's order. What a template's comments hold is not among them.
pub fn mentions(text: &IssueText) -> Vec<Mention> {
    let document = Document::as_written(text);
    let offers = pattern!(
        r"(?i)repro|\b(?:m[wr]e|mcve|minimal|demo\w*|test ?case|clone|showcase)\b",
        r"|\b(?:example|sample|test) (?:project|repo\w*|app\w*|code|script)"
    );
    let without_addresses = |text: &str| pattern!(r"https?://[^/\s]+/[^/\s]+").replace_all(text, "").into_owned();
    let in_prose = document.lines.iter().enumerate().map(|(at, line)| {
        let above =
            document.lines[..at].last().filter(|above| above.text.ends_with(':')).map_or("", |above| &above.text);
        let around = format!("{} {above} {}", line.heading, without_addresses(&line.raw));
        (line.raw.as_str(), offers.is_match(&around))
    });
    let fetches = |line: &&str| pattern!(r"^\W*(?:git clone|wget|curl -\w*O)\w* ").is_match(line);
    let in_blocks =
        document.blocks.iter().flat_map(|block| block.text.lines()).filter(fetches).map(|line| (line, true));
    let mut all: Vec<Mention> = Vec::new();
    for (line, is_offered) in in_prose.chain(in_blocks) {
        for found in
            pattern!(r#"(!\[[^\]]*\]\(|src=")?(https?://[^\s<>"`\])]*[^\s<>"`\]).,;:!?'*])"#).captures_iter(line)
        {
            match all.iter_mut().find(|known| known.address == found[2]) {
                _ if found.get(1).is_some() => {}
                Some(known) => known.is_offered |= is_offered,
                None => all.push(Mention { address: found[2].into(), is_offered }),
            }
        }
        if all.len() > 200 {
            break;
        }
    }
    all
}

fn is_paperwork(path: &str) -> bool {
    pattern!(r"(?i)^(?:readme|licen[cs]e)(?:\.\w+)?$|^\.git(?:ignore|attributes)$|^playground\.toml$").is_match(path)
}

fn is_log(path: &str) -> bool {
    pattern!(r"(?i)\.log$|^(?:output|stderr|stdout|traceback|backtrace|errors?|log)(?:\.txt)?$").is_match(path)
}

impl Linked {
    fn contents(&self) -> impl Iterator<Item = &TextFile> {
        self.files.iter().filter(|file| !is_paperwork(&file.path) && !is_log(&file.path))
    }

    fn is_project(&self) -> bool {
        self.contents().filter(|file| !file.path.ends_with(".ipynb")).nth(1).is_some()
    }

    fn readme(&self) -> Option<&TextFile> {
        self.files.iter().find(|file| is_paperwork(&file.path) && file.path.to_lowercase().starts_with("readme"))
    }

    /// What of it is read as a part of the report.
    fn pasted(&self) -> String {
        let fits = |file: &&TextFile| !file.is_encoded() && file.text.len() <= MAX_PASTED_BYTES;
        let loose =
            self.contents().filter(|_| !self.is_project()).filter_map(|file| match file.path.rsplit('.').next() {
                Some("ipynb") => notebook::as_markdown(&file.text).filter(|text| text.len() <= MAX_PASTED_BYTES),
                suffix => {
                    fits(&file).then(|| fenced(&format!("`{}`:", file.path), suffix.unwrap_or_default(), &file.text))
                }
            });
        let logs = self.files.iter().filter(|file| is_log(&file.path)).filter(fits);
        loose.chain(logs.map(|file| fenced("Output:", "", &file.text))).collect()
    }

    pub(super) fn question(&self) -> Option<String> {
        let problem = self.problem.as_ref()?;
        let address: String = self.address.chars().take(200).collect();
        Some(format!("`{address}` could not be opened: {problem}. Could you paste its code into the report?"))
    }
}

/// The fence is longer than any within the text.
fn fenced(lead: &str, tag: &str, text: &str) -> String {
    let longest = pattern!("`+").find_iter(text).map(|marks| marks.len()).max().unwrap_or(0);
    let (marks, tag) = ("`".repeat(longest.max(2) + 1), Some(tag).filter(|tag| pattern!(r"^[\w+]*$").is_match(tag)));
    format!("\n{lead}\n\n{marks}{}\n{}\n{marks}\n\n", tag.unwrap_or_default(), text.trim_end_matches(['\r', '\n']))
}

/// The report with each file above the line that links to it, or else below its title.
pub(super) fn with_links_pasted(text: &IssueText) -> IssueText {
    let mut pasted = IssueText { linked: Vec::new(), ..text.clone() };
    let document = Document::as_written(text);
    let place = |linked: &Linked| {
        let line = document.lines.iter().find(|line| line.raw.contains(&linked.address) && line.text != document.title);
        let title = document.lines.first().filter(|_| !document.title.is_empty());
        line.map_or((Post::Body, title.map_or(0, |line| line.number)), |line| (line.source, line.number - 1))
    };
    let mut all: Vec<((Post, usize), &Linked)> = text.linked.iter().map(|linked| (place(linked), linked)).collect();
    all.sort_by_key(|(place, _)| *place);
    for ((post, lines_above), linked) in all.into_iter().rev() {
        let post = match post {
            Post::Body => &mut pasted.body,
            Post::Reply(number) => &mut pasted.replies[number - 1],
            Post::Maintainer => pasted.maintainer_note.get_or_insert_default(),
        };
        let at = post.split_inclusive('\n').take(lines_above).map(str::len).sum();
        post.insert_str(at, &linked.pasted());
    }
    // A report that is little more than its link leaves the telling to the README. A template's says nothing of a bug.
    let tells = |file: &&TextFile| {
        file.text.len() <= MAX_PASTED_BYTES
            && pattern!(r"(?i)\b(?:bug|repro\w*|expected|actual)\b").is_match(&file.text)
    };
    if let Some(readme) =
        text.linked.iter().find_map(Linked::readme).filter(tells).filter(|_| document.blocks.is_empty())
    {
        pasted.body += &format!("\n\n## {}\n\n{}", readme.path, readme.text);
    }
    pasted
}

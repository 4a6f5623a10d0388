//! Reads a bug report as people write it: the reporter's facts, what might be run and what might be a result. It runs
//! nothing and decides nothing.

mod blocks;
mod codebase;
mod commands;
mod cues;
mod document;
mod errors;
mod facts;
mod files;
mod guesses;
mod inputs;
mod installs;
mod invocation;
mod ledger;
mod linked;
mod packages;
mod passages;
mod phrases;
mod pins;
mod prose;
mod reading;
mod requests;
mod rows;
mod scaffold;
mod security;
mod server;
mod settings;
mod shell;
mod snippets;
mod stance;
#[cfg(test)]
pub mod tests;
mod text;
mod transcript;
mod usage;

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use blocks::Classified;
use codebase::Codebase;
pub use cues::Cue;
use document::Document;
pub use document::Post;
pub use errors::{has_assertion, is_raised_by};
pub use ledger::Ledger;
use linked::LinkedProject;
pub use linked::{Linked, Mention, mentions};
pub use packages::pasted_packages;
pub use pins::system_name;
pub use prose::Paragraph;
pub use reading::{Folder, Hypothesis, Quote, Setting, Shape, Spot, Statement, Tie};
pub use security::is_security_label;
pub use stance::Stance;
use usage::Manual;

use crate::language::{Files, Installs, Project};

/// Each costs a container, or a build.
const MAX_HYPOTHESES: usize = 6;
const CUT: &str = "the report has more code than is run of one report";

/// The largest report that is read.
pub const MAX_REPORT_BYTES: usize = 1 << 20;

/// A report's Markdown.
#[derive(Debug, Clone, PartialEq, Eq, Default, Serialize, Deserialize)]
pub struct IssueText {
    /// Its title, if it has one, is a leading `# ` heading.
    pub body: String,
    /// The reporter's later comments, oldest first.
    pub replies: Vec<String>,
    /// A maintainer's comment whose code, when it has any, is run in place of the reporter's.
    pub maintainer_note: Option<String>,
    /// Whether its tracker gave it a security label.
    #[serde(default)]
    pub security_label: bool,
    /// When its body was written, as RFC 3339.
    #[serde(default)]
    pub reported_at: Option<String>,
    /// Its page, if it is an issue.
    #[serde(default)]
    pub url: Option<String>,
    /// The reporter's login.
    #[serde(default)]
    pub author: Option<String>,
    /// The wrong result, by a maintainer.
    #[serde(default)]
    pub actual: Option<String>,
    /// The right result, by a maintainer.
    #[serde(default)]
    pub expected: Option<String>,
    /// What it links to or attaches, as far as that was asked for.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub linked: Vec<Linked>,
}

impl IssueText {
    /// All of it as one Markdown text.
    pub fn joined(&self) -> String {
        let text = self.with_links();
        let parts = [&text.body].into_iter().chain(&text.replies).chain(&text.maintainer_note);
        parts.map(String::as_str).collect::<Vec<_>>().join("\n\n---\n\n")
    }

    fn with_links(&self) -> Cow<'_, Self> {
        if self.linked.is_empty() { Cow::Borrowed(self) } else { Cow::Owned(linked::with_links_pasted(self)) }
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Reading {
    pub ledger: Ledger,
    /// Why this is no bug report, when it is none.
    pub invalid: Option<String>,
    pub hypotheses: Vec<Hypothesis>,
    /// In the report's order.
    pub quotes: Vec<Quote>,
    /// Plain prose can hold a result too, but only a probe can say which words.
    pub paragraphs: Vec<Paragraph>,
    pub stance: Stance,
    pub installs: Installs,
    /// What to ask for when there is nothing to run, or a link could not be opened. The ledger has questions of its own.
    pub questions: Vec<String>,
}

/// A report that is split into its parts, and the project that it is about.
#[derive(Clone, Copy)]
struct Page<'a> {
    document: &'a Document,
    blocks: &'a [Classified<'a>],
    codebase: &'a Codebase<'a>,
    usage: Option<&'a Manual<'a>>,
}

impl<'a> Page<'a> {
    /// Each line of prose, and each block.
    fn texts(&self) -> impl Iterator<Item = &'a str> {
        let lines = self.document.lines.iter().map(|line| line.text.as_str());
        lines.chain(self.blocks.iter().map(|one| one.block.text.as_str()))
    }
}

/// The facts alone. `project_names` help to tell the project's version from others, and may be empty.
pub fn ledger(text: &IssueText, project_names: &[String]) -> Ledger {
    let document = Document::parse(text);
    ledger::read(&document, &blocks::classify(&document, &Codebase::unknown()), project_names)
}

/// Reads a report on the `projects` that were detected in `files`.
pub fn read(text: &IssueText, files: &dyn Files, projects: &[Project]) -> Reading {
    let (document, codebase) = (Document::parse(text), Codebase::new(files, projects).with_linked(&text.linked));
    let blocks = blocks::classify(&document, &codebase);
    let usage = Manual::of(&codebase);
    let page = Page { document: &document, blocks: &blocks, codebase: &codebase, usage: usage.as_ref() };

    let (passages, mut quotes) = passages::read(&page);
    quotes.truncate(prose::MAX_QUOTES);
    let told = prose::read(&page);
    quotes.extend(told.quotes);
    let project = LinkedProject::of(&text.linked, &codebase);
    let linked = project.as_ref().map(|project| project.hypotheses(&page)).unwrap_or_default();
    let is_linked = !linked.is_empty();
    // Run by itself, a line that starts a server would never end.
    let (mut hypotheses, missing_files) = match (server::find(&page, &told.commands, &mut quotes), &project) {
        (Some(served), Some(project)) if is_linked => (vec![project.around(&page, served)], Vec::new()),
        (Some(served), _) => (vec![served], Vec::new()),
        (None, _) if is_linked => (linked, Vec::new()),
        (None, _) => commands::find(&page, &told.commands, &quotes),
    };
    hypotheses.extend(snippets::find(&page, passages, told.passages, &hypotheses, &mut quotes));
    quotes.sort_by_key(|quote| quote.spot);
    if missing_files.is_empty() && !is_linked {
        let guessed = guesses::find(&page, &hypotheses, &quotes);
        guesses::doubt_what_is_input(&page, &guessed, &mut hypotheses);
        hypotheses.extend(guessed);
    }
    if hypotheses.iter().any(|one| one.statements.iter().any(|statement| statement.spot.post == Post::Maintainer)) {
        hypotheses.retain(|one| one.statements.iter().any(|statement| statement.spot.post == Post::Maintainer));
    }
    let passed_over = hypotheses.split_off(MAX_HYPOTHESES.min(hypotheses.len()));
    if document.is_cut.get() || passed_over.iter().flat_map(|one| &one.statements).any(Statement::is_in_block) {
        for one in &mut hypotheses {
            one.lacks.get_or_insert(CUT.into());
        }
    }
    phrases::overrule(&mut quotes, text, &codebase);

    let stance = Stance::of(&page, &quotes);
    let invalid = stance.why_invalid(&page, &hypotheses, &quotes);
    let mut questions: Vec<String> = text.linked.iter().filter_map(Linked::question).collect();
    if hypotheses.iter().all(|one| !one.missing_files.is_empty()) && questions.is_empty() {
        questions = stance::ask_for_code(&page, &missing_files, &quotes);
    }
    let packages = project.as_ref().filter(|_| is_linked).map_or(&[][..], LinkedProject::packages);
    Reading {
        ledger: ledger::read(&document, &blocks, codebase.names()),
        installs: installs::read(&document, packages, &codebase),
        questions,
        hypotheses: if invalid.is_some() { Vec::new() } else { hypotheses },
        paragraphs: told.paragraphs,
        invalid,
        quotes,
        stance,
    }
}

//! Reads a bug report as people write it: the reporter's facts, the code to run and the claim. It runs nothing.

mod blocks;
mod candidates;
mod checkout;
mod claims;
mod code;
mod document;
mod draft;
mod errors;
mod facts;
mod inline;
mod inputs;
mod installs;
mod invocation;
mod labels;
mod launches;
mod ledger;
mod packages;
mod pairing;
mod pins;
mod programs;
mod remarks;
mod results;
mod rows;
mod security;
mod shell;
#[cfg(test)]
mod tests;
mod text;
mod transcript;
mod triage;

use serde::{Deserialize, Serialize};

use checkout::Checkout;
use document::Document;
pub use ledger::Ledger;
pub use packages::pasted_packages;
pub use pins::system_name;
pub use security::is_security_label;

use crate::language::{Files, Installs, Project, Snippet, TextFile};
use crate::verdict::Claim;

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
    /// The wrong result, by a maintainer.
    #[serde(default)]
    pub actual: Option<String>,
    /// The right result, by a maintainer.
    #[serde(default)]
    pub expected: Option<String>,
}

impl IssueText {
    /// All of it as one Markdown text.
    pub fn joined(&self) -> String {
        let parts = [&self.body].into_iter().chain(&self.replies).chain(&self.maintainer_note);
        parts.map(String::as_str).collect::<Vec<_>>().join("\n\n---\n\n")
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Code {
    Snippet(Snippet),
    /// Shell lines, which stop at the first that fails.
    Shell(Vec<String>),
}

/// Something in the report that could be its reproducer.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Candidate {
    pub code: Code,
    /// Files that it reads, given in other blocks. Their paths are relative and never lead upwards.
    pub inputs: Vec<TextFile>,
    pub claim: Claim,
    /// Where it stands, such as "the code at lines 5 to 12".
    pub place: String,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Reading {
    pub ledger: Ledger,
    /// Why this is no bug report, when it is none.
    pub invalid: Option<String>,
    /// Likeliest first.
    pub candidates: Vec<Candidate>,
    /// The report's main claim, for a reproducer that is not the report's own.
    pub claim: Claim,
    pub installs: Installs,
    /// What to ask for when there is no code or no claim. The ledger has questions of its own.
    pub questions: Vec<String>,
}

/// The facts alone. `project_names` help to tell the project's version from others, and may be empty.
pub fn ledger(text: &IssueText, project_names: &[String]) -> Ledger {
    let document = Document::parse(text);
    ledger::read(&document, &blocks::classify(&document, &Checkout::unknown()), project_names)
}

/// Reads a report on the `projects` that were detected in `files`.
pub fn read(text: &IssueText, files: &dyn Files, projects: &[Project]) -> Reading {
    let (document, checkout) = (Document::parse(text), Checkout::new(files, projects));
    let blocks = blocks::classify(&document, &checkout);
    let report = claims::Report::new(&document, &blocks, &checkout);
    let found = candidates::find(&report);
    let claim = report.main_claim(&found.candidates);
    let invalid = triage::why_invalid(&report, &found.candidates, &claim);
    Reading {
        ledger: ledger::read(&document, &blocks, checkout.names()),
        installs: installs::read(&document, &checkout),
        questions: triage::questions(&report, &found, &claim),
        candidates: if invalid.is_some() { Vec::new() } else { found.candidates },
        invalid,
        claim,
    }
}

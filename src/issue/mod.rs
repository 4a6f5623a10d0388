//! Reads a bug report as people write it: the reporter's facts, the code to run and the claim. It runs nothing.

use serde::{Deserialize, Serialize};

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
}

/// The reporter's facts.
#[derive(Debug, Clone, PartialEq, Eq, Default, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Ledger {
    pub os: Option<String>,
    pub runtime: Option<String>,
    pub runtime_version: Option<String>,
    pub version: Option<String>,
    pub last_known_good: Option<String>,
    pub repro_steps: Option<String>,
    pub missing: Vec<String>,
}

impl Ledger {
    /// What to ask the reporter for the missing facts.
    pub fn questions(&self) -> Vec<String> {
        Vec::new()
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
pub fn ledger(_text: &IssueText, _project_names: &[String]) -> Ledger {
    Ledger::default()
}

/// Reads a report on the `projects` that were detected in `files`.
pub fn read(text: &IssueText, _files: &dyn Files, _projects: &[Project]) -> Reading {
    let (ledger, installs) = (ledger(text, &[]), Installs::default());
    Reading { ledger, invalid: None, candidates: vec![], claim: Claim::Unstated, installs, questions: vec![] }
}

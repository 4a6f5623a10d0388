//! Coding agents: how each is started, how its output is read, and what it is asked. Nothing here runs one.

mod aider;
mod claude_code;
mod cline;
mod codex;
mod continue_cli;
mod event;
mod gemini_cli;
mod goose;
mod launch;
mod opencode;
mod pi;
pub mod prompt;
mod proposal;
mod roo_code;
mod screen;
#[cfg(test)]
mod tests;
mod transcript;

use serde::Serialize;
use serde_json::Value;

pub use event::{Event, Usage};
pub use launch::{Launch, Task, is_start_up_file, removal_of_start_up_files};
pub use proposal::{FOLDER, MAX_PROPOSAL_BYTES, PROPOSAL_FILE, Proposal, Test, is_source};
pub use screen::{objection, runs_a_test};
pub use transcript::{Summary, Transcript};

use crate::config::Provider;

pub const HARNESSES: [&Harness; 10] = [
    &codex::HARNESS,
    &claude_code::HARNESS,
    &opencode::HARNESS,
    &pi::HARNESS,
    &gemini_cli::HARNESS,
    &aider::HARNESS,
    &goose::HARNESS,
    &cline::HARNESS,
    &continue_cli::HARNESS,
    &roo_code::HARNESS,
];

pub struct Harness {
    pub id: &'static str,
    pub name: &'static str,
    pub short_name: Option<&'static str>,
    /// How it is driven, or why it is not.
    pub adapter: Result<Adapter, &'static str>,
}

pub struct Adapter {
    pub binary: &'static str,
    /// The command that puts it into an image.
    pub install: &'static str,
    /// The version whose output the parser was written for.
    pub recorded_version: &'static str,
    /// Whose API it can be pointed at. The first whose key is granted is used.
    pub providers: &'static [Provider],
    pub can: Abilities,
    launch: fn(&Task) -> Launch,
    /// The events in a line of its output, or `None` for one that it does not know. A line that is no JSON object
    /// comes as a string.
    read: fn(&Value, &Summary) -> Option<Vec<Event>>,
}

#[derive(Debug, Clone, Copy, Default, Serialize)]
pub struct Abilities {
    /// Without this it cannot look around or try its proposal.
    pub runs_commands: bool,
    pub edits_files: bool,
    pub streams_events: bool,
    pub reports_tokens: bool,
    pub reports_cost: bool,
    /// Whether it can be stopped at a cost within a round, and not only between rounds.
    pub stops_at_cost: bool,
}

impl Abilities {
    const ALL: Self = Self {
        runs_commands: true,
        edits_files: true,
        streams_events: true,
        reports_tokens: true,
        reports_cost: true,
        stops_at_cost: true,
    };
}

#[derive(Debug, thiserror::Error)]
pub enum HarnessError {
    #[error("`{0}` is no harness; use one of {ids}", ids = usable_ids())]
    Unknown(String),
    #[error("{0}")]
    Refused(&'static str),
}

fn usable_ids() -> String {
    let usable = HARNESSES.iter().filter(|harness| harness.adapter.is_ok());
    usable.map(|harness| harness.id).collect::<Vec<_>>().join(", ")
}

/// By its id, its short name or its name, in any letter case.
pub fn find(name: &str) -> Result<&'static Harness, HarnessError> {
    let plain = name.trim().to_lowercase().replace(['_', ' '], "-");
    let found = HARNESSES.into_iter().find(|harness| harness.id == plain || harness.short_name == Some(plain.as_str()));
    found.ok_or_else(|| HarnessError::Unknown(name.into()))
}

/// The id of a harness that can be run.
pub fn usable_id(name: &str) -> Result<String, HarnessError> {
    let harness = find(name)?;
    harness.usable().map(|_| harness.id.into())
}

impl Harness {
    pub fn usable(&self) -> Result<&Adapter, HarnessError> {
        self.adapter.as_ref().map_err(|reason| HarnessError::Refused(reason))
    }
}

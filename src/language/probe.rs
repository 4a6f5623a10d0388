//! What one run of a reporter's statements showed. It is plain data, so it can be kept and read again with no Docker.

mod driven;
#[cfg(test)]
mod tests;

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::Drive;
use crate::verdict::{Failure, Obstacle};
pub(super) use driven::{echoing, output_forms, read};

#[derive(Debug, Clone, PartialEq, Eq, Default)]
pub struct ProbeRequest {
    /// One for each cell, where the language can end a statement and go on.
    pub limits: Vec<Duration>,
    /// For the whole run, where it cannot.
    pub hang_after: Option<Duration>,
    /// Whether to display each value as a notebook does.
    pub displays: bool,
}

impl ProbeRequest {
    pub(super) fn drive(&self) -> Drive {
        Drive { hang_after: self.hang_after }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Probe {
    /// One for each statement, in order.
    pub steps: Vec<Effect>,
    /// The [`super::Snippet::repairs`] that the whole run needed.
    pub repairs: Vec<String>,
}

/// What one statement did.
#[derive(Debug, Clone, PartialEq, Eq, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Effect {
    /// False when the run ended before it, or never started.
    pub ran: bool,
    /// The statement as it was run, where that is not as it was given.
    pub mended: Option<String>,
    /// What had to be bound before it could run.
    pub supplied: Vec<Supplied>,
    /// Its result as it comes by itself, first, and then in each other form that the reporter may have seen.
    pub results: Vec<Form>,
    /// What it failed with, most telling first. A statement that ran out of time has a failure of kind `Timeout`.
    pub failures: Vec<Failure>,
    /// Failures that come only on request: a warning, or an error when the value is displayed.
    pub latent: Vec<Latent>,
    /// Those of its failures, latent or not, that another error led to.
    pub chains: Vec<Chain>,
    /// Why it never got to try anything.
    pub obstacle: Option<Obstacle>,
}

/// Lines that bind a name which the reporter left out.
#[derive(Debug, Clone, PartialEq, Eq, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Supplied {
    pub name: String,
    /// In the form of [`super::Snippet::repairs`].
    pub lines: Vec<String>,
    /// It is a stand-in that only bears the name, made as the project's docs make one, and no import of the real thing.
    pub is_stand_in: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Form {
    pub text: String,
    pub channel: Channel,
    /// The code printed it. A value that is not printed is seen only at a prompt.
    pub is_printed: bool,
    /// The cell that gives exactly this text when it echoes, where the statement itself does not.
    pub cell: Option<String>,
}

/// Where an attempt shows a result.
#[derive(Debug, Clone, PartialEq, Eq, Default, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Channel {
    /// The echo of the statement's cell.
    #[default]
    Echo,
    /// Standard output or error, outside any cell.
    Output,
    /// A file of the workspace, by its path.
    File(String),
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Latent {
    pub failure: Failure,
    /// The cell that raises it, in place of the statement.
    pub cell: String,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Chain {
    pub cause: Failure,
    pub error: Failure,
    /// The cell that raises it, if it is latent.
    pub cell: Option<String>,
}

impl Effect {
    pub fn ran_clean(&self) -> bool {
        self.ran && self.failures.is_empty() && self.obstacle.is_none()
    }
}

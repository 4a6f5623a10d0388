//! A reporter's code, and the program that is made of it.

use std::collections::BTreeMap;
use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde::{Deserialize, Serialize};

use super::LanguageId;
use crate::config::{SnippetRunner, Step, quote};

#[derive(Debug, Clone, PartialEq, Eq, Default, Serialize, Deserialize)]
pub struct Snippet {
    pub language: LanguageId,
    /// The fence's tag in lower case, such as `ts` or `jsx`, when it had one.
    pub dialect: Option<String>,
    /// They run in order, in one scope.
    pub cells: Vec<Cell>,
    /// What [`super::Language::repair`] added, in a form of the language's own.
    pub repairs: Vec<String>,
    #[serde(default, skip_serializing_if = "Surroundings::is_empty")]
    pub surroundings: Surroundings,
    /// The configuration's, for a language that is not built in. No driver watches such a run.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub runner: Option<SnippetRunner>,
}

/// What the reporter's command gives to a snippet from outside.
#[derive(Debug, Clone, PartialEq, Eq, Default, Serialize, Deserialize)]
pub struct Surroundings {
    pub variables: BTreeMap<String, String>,
    /// A shell command that prints its standard input.
    pub stdin_from: Option<String>,
}

impl Surroundings {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// The same program, run within them.
    pub fn around(&self, mut program: Program) -> Program {
        let feed = self.stdin_from.iter().map(|command| format!("{command} | "));
        let variables = self.variables.iter().map(|(name, value)| format!("{} ", quote(&format!("{name}={value}"))));
        let prefix: String = feed.chain(["env ".into()]).chain(variables).collect();
        for step in program.run.iter_mut().filter(|_| !self.is_empty()) {
            step.line = format!("{prefix}sh -c {}", quote(&step.line));
        }
        program
    }
}

impl Snippet {
    /// The same with the arguments that the reporter ran it with, as a repair that shows among the added lines.
    pub fn with_arguments(mut self, arguments: &[String]) -> Self {
        if !arguments.is_empty() {
            self.repairs.extend(self.language.get().arguments_repair(&serde_json::json!(arguments)));
        }
        self
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Default, Serialize, Deserialize)]
pub struct Cell {
    /// Without prompts or output.
    pub code: String,
    /// As at a prompt: the value of its last statement, if that is an expression, is printed. All that the cell
    /// prints is also recorded under its index.
    pub echo: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Default)]
pub struct Drive {
    /// For a reported hang: how long the snippet may run before the driver dumps its stack and ends it.
    pub hang_after: Option<Duration>,
}

#[derive(Debug, Clone, PartialEq, Eq, Default, Serialize, Deserialize)]
pub struct TextFile {
    /// From the root of the workspace.
    pub path: String,
    pub text: String,
}

/// The ending of a [`TextFile`] that holds other bytes, in base 64. It is written without it, and decoded.
pub const ENCODED: &str = ".reproforge-base64";

impl TextFile {
    pub fn of_bytes(path: &str, bytes: Vec<u8>) -> Self {
        match str::from_utf8(&bytes).ok().filter(|text| !text.contains('\0')) {
            Some(text) => Self { path: path.into(), text: text.into() },
            None => Self { path: format!("{path}{ENCODED}"), text: STANDARD.encode(bytes) },
        }
    }

    /// The path at which it is written.
    pub fn name(&self) -> &str {
        self.path.strip_suffix(ENCODED).unwrap_or(&self.path)
    }

    pub fn is_encoded(&self) -> bool {
        self.path.ends_with(ENCODED)
    }

    pub fn bytes(&self) -> Vec<u8> {
        if self.is_encoded() { STANDARD.decode(&self.text).unwrap_or_default() } else { self.text.clone().into() }
    }
}

/// It runs in one attempt: no network, a read-only root, and a workspace, cache, `HOME` and `/tmp` of its own.
#[derive(Debug, Clone, PartialEq, Eq, Default, Serialize, Deserialize)]
pub struct Program {
    /// The completed snippet first, then the driver and whatever else it needs.
    pub files: Vec<TextFile>,
    /// The steps stop at the first that fails.
    pub build: Vec<Step>,
    pub run: Vec<Step>,
    /// Every line of the completed snippet that the reporter did not write.
    pub added_lines: Vec<String>,
}

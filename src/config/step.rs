//! One command for the sandbox.

use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A line for `sh -c`, run in the workspace with stdin closed.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Step {
    pub line: String,
    /// A few words for people, shown in place of the line.
    pub purpose: Option<String>,
    /// A limit of its own, within that of the container.
    pub timeout_seconds: Option<u64>,
}

impl Step {
    pub fn new(line: impl Into<String>) -> Self {
        Self { line: line.into(), purpose: None, timeout_seconds: None }
    }

    pub fn purpose(mut self, purpose: impl Into<String>) -> Self {
        self.purpose = Some(purpose.into());
        self
    }

    pub fn timeout(mut self, limit: Duration) -> Self {
        self.timeout_seconds = Some(limit.as_secs());
        self
    }

    pub fn title(&self) -> &str {
        self.purpose.as_deref().unwrap_or(&self.line)
    }
}

/// Makes any text one word of a shell line. NUL, which no shell word can hold, is dropped.
pub fn quote(text: &str) -> String {
    let text = text.replace('\0', "");
    shlex::try_quote(&text).map(Into::into).unwrap_or_default()
}

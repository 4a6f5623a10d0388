//! A failure, in the same form for every language.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum FailureKind {
    Exception,
    Panic,
    Crash,
    FailingTest,
    AssertionMismatch,
    OutputMismatch,
    HttpResponseMismatch,
    SnapshotMismatch,
    CompilerError,
    RuntimeError,
    Timeout,
    ResourceFailure,
    NonZeroExit,
}

impl FailureKind {
    pub fn is_wrong_output(self) -> bool {
        matches!(self, Self::OutputMismatch | Self::HttpResponseMismatch)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Exception => "exception",
            Self::Panic => "panic",
            Self::Crash => "crash",
            Self::FailingTest => "failing-test",
            Self::AssertionMismatch => "assertion-mismatch",
            Self::OutputMismatch => "output-mismatch",
            Self::HttpResponseMismatch => "http-response-mismatch",
            Self::SnapshotMismatch => "snapshot-mismatch",
            Self::CompilerError => "compiler-error",
            Self::RuntimeError => "runtime-error",
            Self::Timeout => "timeout",
            Self::ResourceFailure => "resource-failure",
            Self::NonZeroExit => "non-zero-exit",
        }
    }
}

/// Whose code a frame is in.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Origin {
    Project,
    Reproducer,
    /// The runtime, a dependency, or a place that is not known.
    #[default]
    Elsewhere,
}

#[derive(Debug, Clone, PartialEq, Eq, Default, Serialize, Deserialize, JsonSchema)]
pub struct Frame {
    /// For the project's code, the path from the root of the repository. Otherwise the path as it was printed.
    pub file: String,
    pub line: Option<u32>,
    pub function: Option<String>,
    pub origin: Origin,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Failure {
    pub kind: FailureKind,
    /// The error's class, the compiler's code or the signal's name.
    #[serde(rename = "type")]
    pub type_name: Option<String>,
    pub message: String,
    /// Innermost first.
    pub frames: Vec<Frame>,
    /// The test that failed, when a test runner reported it.
    pub test: Option<String>,
}

impl Failure {
    pub fn new(kind: FailureKind, type_name: Option<&str>, message: impl Into<String>) -> Self {
        Self { kind, type_name: type_name.map(Into::into), message: message.into(), frames: Vec::new(), test: None }
    }

    pub fn project_frames(&self) -> impl Iterator<Item = &Frame> {
        self.frames.iter().filter(|frame| frame.origin == Origin::Project)
    }

    /// Whether the program chose to end, as a command does after it prints an error.
    pub(super) fn is_exit(&self) -> bool {
        let is_bare = self.type_name.as_deref() == Some("SystemExit") && self.message.parse::<i32>().is_ok();
        self.kind == FailureKind::NonZeroExit || is_bare
    }

    /// Whether the project raised it, or called the library that did.
    pub fn arose_in_project(&self) -> bool {
        self.frames.iter().map(|frame| frame.origin).find(|&origin| origin != Origin::Elsewhere)
            == Some(Origin::Project)
    }
}

//! What one attempt showed.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::Failure;

/// How a command ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Ending {
    /// As a shell reports it: 128 and a number is a signal.
    Exited(i32),
    TimedOut,
    OutOfMemory,
    /// It wrote more than its limit allows.
    OutOfDisk,
}

impl Ending {
    pub fn is_success(self) -> bool {
        self == Self::Exited(0)
    }

    pub fn exit_code(self) -> i32 {
        match self {
            Self::Exited(code) => code,
            Self::TimedOut => 124,
            Self::OutOfMemory | Self::OutOfDisk => 137,
        }
    }
}

/// What vouches for an observation, which decides how much it can prove.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Witness {
    /// A snippet under our driver. `failures` holds only what went uncaught, never what was printed.
    Driver { reached_end: bool },
    /// A shell command, known by its exit code and text alone.
    Shell,
    /// The project's own tests, run for a report that has no code. They cannot show that its bug is absent.
    ProjectTests,
}

/// Why the reproducer never got to try the bug.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Obstacle {
    MissingCommand(String),
    MissingDependency(String),
    /// The snippet has a syntax error, an undefined name or a missing file of its own. Holds the reason.
    IncompleteSnippet(String),
}

/// Why what an attempt shows may not be the project's doing.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Tampering {
    /// It changed this file of the project's source.
    Source(String),
    /// It changed more files than can be checked.
    Unchecked,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Observation {
    pub witness: Witness,
    /// Of the last command that ran.
    pub ending: Ending,
    /// Of all the reproducer's commands but its build, without terminal colours. Long output keeps its head and tail.
    pub stdout: String,
    pub stderr: String,
    /// Most telling first. A test run can have many. A stack dump of a hang is a failure of kind `Timeout`.
    pub failures: Vec<Failure>,
    /// What TypeScript found in a snippet that ran all the same. They count only where a type error is claimed.
    pub type_errors: Vec<Failure>,
    /// Whether TypeScript checked the reproducer, and could see the types of all that it imports.
    pub is_type_checked: bool,
    /// How many tests ran, when a test runner said so.
    pub tests_run: Option<u32>,
    /// It may still be the very failure that was reported, such as a module that the project forgets to ship.
    pub obstacle: Option<Obstacle>,
    /// What each echoed cell of the snippet printed, its value included, by the cell's index.
    pub echoes: BTreeMap<usize, String>,
    /// The text files that the attempt wrote or changed, by their path in the workspace.
    pub written: BTreeMap<String, String>,
    /// Looked for only in an agent's reproducer.
    pub tampering: Option<Tampering>,
}

impl Observation {
    pub fn new(witness: Witness, ending: Ending) -> Self {
        Self {
            witness,
            ending,
            stdout: String::new(),
            stderr: String::new(),
            failures: Vec::new(),
            type_errors: Vec::new(),
            is_type_checked: false,
            tests_run: None,
            obstacle: None,
            echoes: BTreeMap::new(),
            written: BTreeMap::new(),
            tampering: None,
        }
    }
}

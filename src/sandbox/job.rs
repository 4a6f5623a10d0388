//! What one container is asked to do, and what came of it.

use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Changes, Companion, Gate};
use crate::config::{Network, Secrets, Step};
use crate::language::TextFile;
use crate::proxy::Decision;
use crate::verdict::Ending;

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Limits {
    /// For all the commands of a container together.
    pub timeout_seconds: u64,
    pub memory_mb: u64,
    pub cpus: f64,
    pub pids: u64,
    #[serde(default = "default_disk_mb")]
    pub disk_mb: u64,
}

fn default_disk_mb() -> u64 {
    8192
}

impl Default for Limits {
    fn default() -> Self {
        Self { timeout_seconds: 600, memory_mb: 2048, cpus: 2.0, pids: 256, disk_mb: default_disk_mb() }
    }
}

impl Limits {
    /// Installing and compiling need more than a reproducer should.
    pub fn for_setup(self) -> Self {
        Self {
            timeout_seconds: self.timeout_seconds.max(1800),
            memory_mb: self.memory_mb.max(8192),
            cpus: self.cpus.max(8.0),
            pids: self.pids.max(4096),
            disk_mb: self.disk_mb.max(32_768),
        }
    }
}

#[derive(Debug, Clone, Default)]
pub struct Job {
    /// Written into the workspace first.
    pub files: Vec<TextFile>,
    /// They stop at the first that fails, unless `keep_going`.
    pub steps: Vec<Step>,
    pub keep_going: bool,
    pub environment: Vec<(String, String)>,
    /// More variables, whose values are taken out of all that comes back.
    pub secrets: Secrets,
    /// Shell code that runs before each step, in its process.
    pub prelude: String,
    pub network: Network,
    pub gate: Gate,
    /// They are started anew for it, unless it makes a layer or has a network.
    pub services: Vec<Companion>,
    pub limits: Limits,
    pub writable_root: bool,
    pub uses_cache: bool,
    /// Whether to bring back the driver's record and the changes to the workspace.
    pub collect: bool,
    pub tap: Option<super::Tap>,
    /// The job ends with it, and its result is the visit's.
    pub visit: Option<super::Visit>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct StepResult {
    pub step: Step,
    pub ending: Ending,
    pub started_at: Timestamp,
    pub duration: Duration,
    pub stdout: String,
    pub stderr: String,
}

#[derive(Debug, Clone, Default)]
pub struct Ran {
    /// The steps that ran.
    pub steps: Vec<StepResult>,
    pub record: String,
    pub changes: Changes,
    /// What the job's proxy decided.
    pub traffic: Vec<Decision>,
    /// Another container of this process ran at the same time.
    pub crowded: bool,
}

impl Ran {
    pub fn failed_step(&self) -> Option<&StepResult> {
        self.steps.iter().find(|result| !result.ending.is_success())
    }
}

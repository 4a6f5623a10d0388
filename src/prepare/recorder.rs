//! Writes what commands did into the bundle, as it happens.

use std::collections::HashMap;
use std::sync::{Mutex, OnceLock, PoisonError};

use serde_json::json;

use crate::bundle::{BundleError, Draft};
use crate::git::{FileChange, FileMode, patch};
use crate::language::{Files, TextFile, lacking_build_tool};
use crate::request::Halt;
use crate::sandbox::{Changes, StepResult};
use crate::verdict::Ending;
use crate::workspace::Tree;

pub struct Recorder<'a> {
    pub draft: &'a Draft,
    counts: Mutex<HashMap<String, usize>>,
    lacked_tool: OnceLock<&'static str>,
}

/// Names one container's evidence, such as `attempt-2`.
#[derive(Debug, Clone)]
pub struct EvidenceLabel {
    phase: String,
    pub name: String,
}

impl EvidenceLabel {
    pub fn logs(&self) -> String {
        format!("logs/{}", self.name)
    }
}

impl<'a> Recorder<'a> {
    pub fn new(draft: &'a Draft) -> Self {
        Self { draft, counts: Mutex::default(), lacked_tool: OnceLock::new() }
    }

    /// The first build tool for whose lack a recorded command failed.
    pub fn lacked_tool(&self) -> Option<&'static str> {
        self.lacked_tool.get().copied()
    }

    /// The next label of a phase.
    pub fn label(&self, phase: &str) -> EvidenceLabel {
        let mut counts = self.counts.lock().unwrap_or_else(PoisonError::into_inner);
        let number = counts.entry(phase.into()).and_modify(|count| *count += 1).or_insert(1);
        EvidenceLabel { phase: phase.into(), name: format!("{phase}-{number}") }
    }

    pub fn commands(&self, label: &EvidenceLabel, steps: &[StepResult]) -> Result<(), BundleError> {
        for (number, result) in (1..).zip(steps) {
            let mut complaints = [&result.stderr, &result.stdout].into_iter().filter(|_| !result.ending.is_success());
            if let Some(tool) = complaints.find_map(|text| lacking_build_tool(text)) {
                self.lacked_tool.get_or_init(|| tool);
            }
            let line = json!({
                "phase": label.phase,
                "container": label.name,
                "command": result.step.line,
                "purpose": result.step.purpose,
                "exit_code": result.ending.exit_code(),
                "timed_out": result.ending == Ending::TimedOut,
                "out_of_memory": result.ending == Ending::OutOfMemory,
                "out_of_disk": result.ending == Ending::OutOfDisk,
                "started_at": result.started_at,
                "duration_ms": result.duration.as_millis(),
                "stdout": self.draft.put(&format!("{}/{number}.stdout.log", label.logs()), &result.stdout)?,
                "stderr": self.draft.put(&format!("{}/{number}.stderr.log", label.logs()), &result.stderr)?,
            });
            self.draft.append("commands.jsonl", &line)?;
        }
        Ok(())
    }

    /// Keeps the changes as a patch and the new files as artifacts. Returns the patch's path, if there is one.
    pub fn changes(&self, label: &EvidenceLabel, changes: &[FileChange]) -> Result<Option<String>, Halt> {
        if changes.is_empty() {
            return Ok(None);
        }
        // The sandbox chose these names. One that the disk or git cannot hold must not cost the verdict.
        for FileChange { path, before, after } in changes {
            if let (None, Some(made)) = (before, after.as_ref().filter(|made| made.mode != FileMode::Link))
                && let Err(error) = self.draft.put(&format!("artifacts/{}/{path}", label.name), &made.content)
            {
                tracing::warn!(%error, "an artifact was left out");
            }
        }
        let text = patch(changes).inspect_err(|error| tracing::warn!(%error, "a patch was left out")).ok();
        Ok(text.map(|text| self.draft.put(&format!("patches/{}.patch", label.name), text)).transpose()?)
    }
}

/// How the workspace differs from the tree, apart from `brought` files that stayed as we wrote them.
pub fn differences(tree: &Tree, brought: &[TextFile], changes: &Changes) -> Result<Vec<FileChange>, Halt> {
    let written = changes.written.iter().map(|(path, version)| (path, Some(version.clone())));
    let deleted = changes.deleted(tree.paths()).into_iter().map(|path| (path, None));
    let mut differences = Vec::new();
    for (path, after) in written.chain(deleted) {
        let is_ours =
            |file: &TextFile| file.name() == *path && after.as_ref().is_some_and(|now| now.content == file.bytes());
        let before = tree.version(path)?;
        if before != after && !brought.iter().any(is_ours) {
            differences.push(FileChange { path: path.clone(), before, after });
        }
    }
    Ok(differences)
}

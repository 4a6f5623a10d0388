//! Each report's last result, so that a sweep skips what has not changed and goes on where one was stopped.

use std::collections::{BTreeSet, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::output::replace_file;
use crate::bundle::BundleError;
use crate::language::Files;
use crate::prepare::{Contents, Home};
use crate::report::Report;
use crate::request::{KnownBug, Request, RunOptions};
use crate::sandbox::Cache;
use crate::verdict::Status;

pub(super) struct Memory {
    folder: PathBuf,
    source: String,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Remembered {
    /// A hash of the report's text and the sweep's [`conditions`].
    pub key: String,
    pub report: Report,
    #[serde(default)]
    pub known: Option<KnownBug>,
    /// Set once this result is on its issue.
    pub comment_url: Option<String>,
    pub is_labelled: bool,
}

impl Memory {
    pub fn of(home: &Home, source: String) -> Self {
        Self { folder: home.archive.sweeps(), source }
    }

    /// An entry that cannot be read only costs a run.
    pub fn recall(&self, id: &str, key: &str) -> Option<Remembered> {
        let remembered: Remembered = serde_json::from_slice(&fs::read(self.path(id)).ok()?).ok()?;
        (remembered.key == key).then_some(remembered)
    }

    /// A result that a second try could change is not kept, and neither is the one before it.
    pub fn keep(&self, id: &str, remembered: &Remembered) -> Result<(), BundleError> {
        if !is_settled(&remembered.report) {
            let _ = fs::remove_file(self.path(id));
            return Ok(());
        }
        replace_file(&self.path(id), &serde_json::to_string(remembered).expect("reports are plain data"))
    }

    fn path(&self, id: &str) -> PathBuf {
        self.folder.join(format!("{}.json", hex::encode(Sha256::digest(format!("{}\0{id}", self.source)))))
    }
}

fn is_settled(report: &Report) -> bool {
    match report.status {
        Status::InfrastructureFailure => false,
        // A registry that was down looks like a project that cannot be set up.
        Status::SetupFailure => !report.attempts.is_empty(),
        // An agent whose model was down, or whose key was missing, fails no run and yet decides its status.
        _ => report.unanswered.iter().all(|unanswered| unanswered.exit_code == 0 && unanswered.follow_up != "agent"),
    }
}

/// A hash of all that decides a result, other than the report's text. `reports` may lie in the project, and a change
/// to one of them is none to the others.
pub(super) fn conditions(
    request: &Request,
    project: &Contents,
    granted: &[(String, String)],
    reports: &HashSet<&Path>,
) -> String {
    let (folder, options, Contents { checkout, configured, repo, .. }) =
        (&request.source.path, &request.options, project);
    let is_code = |path: &&String| !reports.contains(folder.join(path).as_path());
    let code: Vec<String> = checkout.tree.paths().iter().filter(is_code).cloned().collect();

    // A branch can move, and a patch can be edited.
    let named = [&options.fix, &options.good].map(|name| {
        let name = name.as_ref()?;
        let patch = fs::metadata(name).is_ok_and(|found| found.is_file()).then(|| fs::read(name).ok()).flatten();
        patch.map(|patch| hex::encode(Sha256::digest(patch))).or_else(|| repo.as_ref()?.resolve(name).ok())
    });
    let (revision, config, output, fail_on, json, no_cache) = Default::default();
    let telling = RunOptions { revision, config, output, fail_on, json, no_cache, ..options.clone() };
    let files = (&checkout.revision, checkout.tree.key_of(&code));
    // A fetch can bring the reporter's version, or the commits that lead to it.
    let history = repo.as_ref().map(|repo| {
        let tags = repo.tags().unwrap_or_default().into_iter().map(|tag| (tag.name, tag.commit));
        (tags.collect::<BTreeSet<_>>(), repo.shallow_ends())
    });
    Cache::key(&(files, history, &configured.text, named, granted, request.stranger, format!("{telling:?}")))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::report::{Problem, Unanswered, samples};
    use crate::verdict::Outcome;

    #[test]
    fn a_fault_around_the_run_is_never_a_result_to_skip() {
        assert!(is_settled(&samples::report(Status::InsufficientInformation, &[])));
        assert!(is_settled(&samples::report(Status::SetupFailure, &[Outcome::Different])));
        assert!(!is_settled(&samples::report(Status::SetupFailure, &[])));
        assert!(!is_settled(&samples::report(Status::InfrastructureFailure, &[Outcome::Matched])));

        let mut report = samples::report(Status::NotReproduced, &[Outcome::Absent]);
        let problem = Problem::new("The fetch broke off.", "Try again.");
        report.unanswered.push(Unanswered { follow_up: "history".into(), problem, exit_code: 1 });
        assert!(!is_settled(&report));
        report.unanswered[0].exit_code = 0;
        assert!(is_settled(&report));
        report.unanswered[0].follow_up = "agent".into();
        assert!(!is_settled(&report));
    }
}

//! What the runner tells a step, and the files in which the step answers.

use std::collections::BTreeMap;
use std::fs::{self, OpenOptions};
use std::io::{self, Write};
use std::os::unix::fs::{MetadataExt, lchown};
use std::path::{Path, PathBuf};

use secrecy::SecretString;
use serde::Deserialize;

use super::event::Payload;
use super::log::{self, Annotation};
use crate::github::RepoName;
use crate::report::markdown;

#[derive(Debug, thiserror::Error)]
pub enum RunnerError {
    #[error(
        "The workflow's environment is incomplete: {0}. Outside a workflow, give a command; see reproforge --help."
    )]
    Environment(#[from] envy::Error),
    #[error("The event in {} cannot be read: {reason}.", path.display())]
    Event { path: PathBuf, reason: String },
}

#[derive(Debug, Deserialize)]
pub struct Runner {
    #[serde(rename = "github_event_name")]
    pub event_name: String,
    #[serde(rename = "github_event_path")]
    event_path: PathBuf,
    #[serde(rename = "github_repository")]
    pub repository: RepoName,
    #[serde(rename = "github_workspace")]
    pub workspace: PathBuf,
    #[serde(rename = "github_sha")]
    pub sha: Option<String>,
    #[serde(rename = "github_base_ref")]
    pub base_ref: Option<String>,
    #[serde(rename = "github_run_id")]
    pub run_id: Option<String>,
    #[serde(rename = "github_output")]
    output: Option<PathBuf>,
    #[serde(rename = "github_step_summary")]
    summary: Option<PathBuf>,
    actions_results_url: Option<String>,
    actions_runtime_token: Option<String>,
}

impl Runner {
    pub fn read(environment: &BTreeMap<String, String>) -> Result<Self, RunnerError> {
        Ok(envy::from_iter(environment.clone().into_iter().filter(|(_, value)| !value.is_empty()))?)
    }

    pub fn payload(&self) -> Result<Payload, RunnerError> {
        let unreadable = |reason| RunnerError::Event { path: self.event_path.clone(), reason };
        let text = fs::read(&self.event_path).map_err(|error| unreadable(error.to_string()))?;
        serde_json::from_slice(&text).map_err(|error| unreadable(error.to_string()))
    }

    /// The artifact service's URL and token, on a server that has one.
    pub fn artifact_service(&self) -> Option<(&str, SecretString)> {
        Some((self.actions_results_url.as_deref()?, self.actions_runtime_token.as_deref().unwrap_or_default().into()))
    }

    /// No value has more than one line, so none can define another output.
    pub fn set_outputs(&self, outputs: &[(&str, &str)]) {
        let line = |(name, value): &(&str, &str)| format!("{name}={}\n", value.replace(['\r', '\n'], " "));
        append(self.output.as_deref(), &outputs.iter().map(line).collect::<String>());
    }

    pub fn add_summary(&self, markdown: &str) {
        append(self.summary.as_deref(), &format!("{}\n\n", markdown.trim_end()));
    }

    /// Says it in an annotation and in the summary.
    pub fn tell(&self, level: Annotation, message: &str) {
        log::annotate(level, &[], message);
        self.add_summary(&markdown::text(message));
    }

    /// The step runs as root. Later steps do not, and must be able to delete `bundle` and the folders made for it.
    pub fn hand_over(&self, bundle: &Path) -> io::Result<()> {
        let owner = self.workspace.metadata()?;
        let give = |path: &Path| lchown(path, Some(owner.uid()), Some(owner.gid()));
        if rustix::process::geteuid().is_root() && bundle.starts_with(&self.workspace) {
            for entry in ignore::WalkBuilder::new(bundle).standard_filters(false).build() {
                give(entry.map_err(io::Error::other)?.path())?;
            }
            bundle.ancestors().take_while(|folder| *folder != self.workspace).try_for_each(give)?;
        }
        Ok(())
    }
}

fn append(file: Option<&Path>, text: &str) {
    let Some(path) = file else { return };
    let written =
        OpenOptions::new().append(true).create(true).open(path).and_then(|mut f| f.write_all(text.as_bytes()));
    if let Err(error) = written {
        log::annotate(Annotation::Warning, &[], &format!("{} cannot be written: {error}.", path.display()));
    }
}

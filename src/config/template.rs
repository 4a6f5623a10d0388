//! The configuration that `init` writes.

use std::collections::BTreeMap;

use super::{Service, SnippetRunner};

/// What was detected of a project.
#[derive(Debug, Clone, Default)]
pub struct Starter {
    /// Such as `python (pip, pytest)`.
    pub detected: Option<String>,
    pub image: Option<String>,
    pub tests: Option<String>,
    pub snippet: Option<SnippetRunner>,
    pub services: BTreeMap<String, Service>,
}

pub fn starter(project: &Starter) -> String {
    let detected = project.detected.as_deref().unwrap_or("no known language, so name an image");
    let image = match &project.image {
        Some(image) => format!("image: {}", scalar(image)),
        None => "# image: debian:stable-slim".into(),
    };
    let tests = scalar(project.tests.as_deref().unwrap_or("make test"));
    let tests_key = if project.tests.is_some() { "tests" } else { "# tests" };
    let listed = serde_yaml::to_string(&BTreeMap::from([("services", &project.services)])).unwrap_or_default();
    let services = match project.services.is_empty() {
        true => String::new(),
        false => format!("\n# Started anew beside each attempt, and reached at localhost.\n{listed}"),
    };
    let snippet = project.snippet.as_ref().map(|SnippetRunner { extension, run }| {
        format!(
            "\n# How to run a report's code.\nsnippet:\n  extension: {}\n  run: {}\n",
            scalar(extension),
            scalar(run)
        )
    });
    let snippet = snippet.unwrap_or_default();
    format!(
        "\
# ReproForge's configuration. Every key is optional. Detected: {detected}.
sandbox:
  # Remove this line to follow the runtime version that each reporter names.
  {image}
  # Set-up can reach the language's package registries and nothing else. Attempts get no network.
  setup_network: allowlist
{snippet}
# Replaces the language's own way of installing the project.
# setup: [./scripts/install.sh]

# Runs once before the attempts, as a baseline. It never stops a run.
{tests_key}: {tests}
{services}
# For runs with no report: what to run, and what is true while the bug is present.
# reproduction: [./repro.sh]
# expect: {{exit: 1, stderr_contains: KeyError}}
"
    )
}

fn scalar(text: &str) -> String {
    serde_yaml::to_string(text).unwrap_or_default().trim_end().into()
}

//! The configuration that `init` writes.

/// What was detected of a project.
#[derive(Debug, Clone, Default)]
pub struct Starter {
    /// Such as `python (pip, pytest)`.
    pub detected: Option<String>,
    pub image: Option<String>,
    pub tests: Option<String>,
}

pub fn starter(project: &Starter) -> String {
    let detected = project.detected.as_deref().unwrap_or("no known language, so name an image");
    let image = match &project.image {
        Some(image) => format!("image: {}", scalar(image)),
        None => "# image: debian:stable-slim".into(),
    };
    let tests = scalar(project.tests.as_deref().unwrap_or("make test"));
    let tests_key = if project.tests.is_some() { "tests" } else { "# tests" };
    format!(
        "\
# ReproForge's configuration. Every key is optional. Detected: {detected}.
sandbox:
  # Remove this line to follow the runtime version that each reporter names.
  {image}
  # Set-up can reach the language's package registries and nothing else. Attempts get no network.
  setup_network: allowlist

# Replaces the language's own way of installing the project.
# setup: [./scripts/install.sh]

# Runs once before the attempts, as a baseline. It never stops a run.
{tests_key}: {tests}

# For runs with no report: what to run, and what is true while the bug is present.
# reproduction: [./repro.sh]
# expect: {{exit: 1, stderr_contains: KeyError}}
"
    )
}

fn scalar(text: &str) -> String {
    serde_yaml::to_string(text).unwrap_or_default().trim_end().into()
}

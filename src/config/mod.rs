//! `.reproforge.yml`, and the commands that it and the languages hand to the sandbox.

mod bounds;
mod commands;
mod domain;
mod grants;
mod harness;
mod mirrors;
mod parse;
mod provider;
mod redact;
mod runner;
mod serve;
mod services;
mod step;
mod template;
#[cfg(test)]
mod tests;
mod values;

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;

pub use commands::Commands;
pub use domain::{Domain, HostPattern, WEB_PORTS, plain_host};
pub use grants::{GrantError, Grants, SECRET_GRANTS, Secrets};
pub use harness::HarnessConfig;
pub use mirrors::{ALLOWED_HOSTS, MIRROR_CERTIFICATE, Mirrors, certificates_in, operator_hosts, server_url};
pub use parse::{ConfigError, MAX_CONFIG_BYTES};
pub use provider::Provider;
pub use redact::Redactor;
pub use runner::SnippetRunner;
pub use serve::Serve;
pub use services::{MAX_SERVICES, Service, WELL_KNOWN, services_in};
pub use step::{Step, quote};
pub use template::{Starter, starter};
pub use values::{Bounded, Cpus, ImageName, Network, VariableName};

use crate::verdict::Expectation;

pub const FILE_NAME: &str = ".reproforge.yml";
/// The other spelling is common, and ignoring it would be a silent surprise.
pub const FILE_NAMES: [&str; 2] = [FILE_NAME, ".reproforge.yaml"];
pub const MAX_ATTEMPTS: u64 = 1000;
pub const MAX_TIMEOUT_SECONDS: u64 = 86_400;

/// ReproForge's configuration. Every key is optional.
#[derive(Debug, Clone, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, expecting = "a mapping of keys such as `sandbox` and `setup`")]
#[schemars(title = ".reproforge.yml")]
pub struct Config {
    pub sandbox: SandboxConfig,
    /// Installs the project. Replaces all of the language's own steps, but the checkout stays first on the import path.
    pub setup: Option<Commands>,
    /// Builds the project, after set-up.
    pub build: Option<Commands>,
    /// The project's tests. When set, they also run once for each tree, which never stops a run.
    pub tests: Option<Commands>,
    /// The reproducer for runs with no report.
    pub reproduction: Option<Commands>,
    /// What is true while the bug is present, for runs with no report.
    pub expect: Option<Expectation>,
    pub serve: Option<Serve>,
    /// How to run a block of a language that is not built in.
    pub snippet: Option<SnippetRunner>,
    /// Servers to start beside each attempt, by a name of your own.
    pub services: BTreeMap<String, Service>,
    /// How often to run the reproducer. The default is 3.
    pub reproduction_attempts: Option<Bounded<1, MAX_ATTEMPTS>>,
    /// Variables for every command.
    pub environment: BTreeMap<VariableName, String>,
    /// Versions that the sandbox must have, such as `python: "3.12"`.
    pub runtime_versions: BTreeMap<String, String>,
    pub minimization: MinimizationConfig,
    pub harness: HarnessConfig,
    pub security: SecurityConfig,
}

#[derive(Debug, Clone, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, expecting = "a mapping of the keys `enabled` and `max_trials`")]
pub struct MinimizationConfig {
    /// Whether every run minimises, as with `--minimize`. The default is false.
    pub enabled: Option<bool>,
    /// How many candidates may be tried. The default is 200.
    pub max_trials: Option<Bounded<1, 10_000>>,
}

#[derive(Debug, Clone, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, expecting = "a mapping of keys such as `image` and `network`")]
pub struct SandboxConfig {
    /// The image to run in. The default is the language's official image.
    pub image: Option<ImageName>,
    /// A Dockerfile of the repository to build, in place of `image`.
    pub dockerfile: Option<String>,
    /// The network of attempts. The default is none.
    pub network: Option<Network>,
    /// The network of set-up and build. The default is the same as `network`.
    pub setup_network: Option<Network>,
    /// Whether attempts have a read-only root file system. The default is true.
    pub read_only_root: Option<bool>,
    pub limits: LimitsConfig,
}

/// The limits of each attempt.
#[derive(Debug, Clone, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, expecting = "a mapping of keys such as `timeout_seconds` and `memory_mb`")]
pub struct LimitsConfig {
    /// The default is 600.
    pub timeout_seconds: Option<Bounded<1, MAX_TIMEOUT_SECONDS>>,
    /// The default is 2048.
    pub memory_mb: Option<Bounded<16, 1_048_576>>,
    /// The default is 2.
    pub cpus: Option<Cpus>,
    /// Processes and threads. The default is 256.
    pub pids: Option<Bounded<8, 65_536>>,
    /// What it may write to the workspace and the build cache. The default is 8192.
    pub disk_mb: Option<Bounded<16, 1_048_576>>,
}

#[derive(Debug, Clone, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, expecting = "a mapping of keys such as `forbidden_filesystem_paths`")]
pub struct SecurityConfig {
    /// The operator's variables that every command gets. Each must be in REPROFORGE_ENV_GRANTS.
    pub allowed_environment: Vec<VariableName>,
    /// The operator's secrets that the maintainer's own commands get. Each must be in REPROFORGE_SECRET_GRANTS.
    pub allowed_secrets: Vec<VariableName>,
    /// What `allowlist` lets through, besides set-up's package registries: `example.com` or `*.example.com`.
    pub allowed_network_domains: Vec<Domain>,
    /// Paths that a workspace may neither lie in nor contain, besides the built-in ones.
    pub forbidden_filesystem_paths: Vec<String>,
}

//! `recipe.json`: all that `replay` needs to run a recorded reproducer again, and to judge it as it was judged.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::Expect;
use crate::config::{Commands, Config, Network, Service, Step};
use crate::issue::Ledger;
use crate::language::{Installs, LanguageId, Snippet, TextFile};
use crate::report::{ImageFacts, Report, ReproducerOrigin};
use crate::verdict::{Claim, Origin, Outcome, Status};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Recipe {
    /// As in `report.json`.
    pub schema_version: u32,
    pub reproforge_version: String,
    /// Null for a hand-written kit.
    pub recorded: Option<Recorded>,
    pub origin: ReproducerOrigin,
    pub claim: Claim,
    /// The reproducer is this or `commands`.
    pub snippet: Option<Snippet>,
    /// The completed snippet as it was put in `files/`, by which an edit is noticed.
    pub shown: Option<TextFile>,
    pub commands: Vec<Step>,
    pub inputs: Vec<TextFile>,
    /// False for the project's tests, tried on a report.
    pub is_aimed: bool,
    pub languages: Vec<LanguageId>,
    pub installs: Installs,
    /// The versions that the report lists, where set-up had a network and could go by them.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub versions: BTreeMap<String, String>,
    /// The day whose dependencies were installed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub as_of: Option<jiff::civil::Date>,
    /// The one that every attempt was given.
    pub seed: Option<u32>,
    pub ledger: Option<Ledger>,
    /// Null where the project's own configuration is to be read.
    pub preparation: Option<Preparation>,
    /// `repro_kit.expect` as it was written, by which an edit is noticed.
    pub expect: Expect,
}

/// The run that a recipe comes from.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Recorded {
    pub run_id: String,
    pub status: Status,
    pub dirty: bool,
    pub image: Option<ImageFacts>,
    /// Of the attempts that matched.
    pub fingerprints: Vec<String>,
    pub attempts: usize,
    pub confidential: bool,
}

/// The part of a configuration that a replay takes over. No grant, host path or agent is among it.
#[derive(Debug, Clone, PartialEq, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Preparation {
    pub dockerfile: Option<String>,
    pub setup: Option<Vec<Step>>,
    pub build: Option<Vec<Step>>,
    pub environment: BTreeMap<String, String>,
    pub read_only_root: Option<bool>,
    pub network: Network,
    pub setup_network: Network,
    pub domains: Vec<String>,
    pub timeout_seconds: Option<u64>,
    pub memory_mb: Option<u64>,
    pub cpus: Option<f64>,
    pub pids: Option<u64>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub services: BTreeMap<String, Service>,
}

impl Recipe {
    /// A kit is published, and a replay needs neither the reporter's folders nor their prose.
    pub fn without_reporters_paths(mut self) -> Self {
        if let Claim::Failure(claimed) = &mut self.claim {
            for frame in claimed.frames.iter_mut().filter(|frame| frame.origin != Origin::Project) {
                frame.file = frame.file.rsplit(['/', '\\']).next().unwrap_or_default().into();
            }
        }
        self.ledger = self.ledger.map(|ledger| Ledger { repro_steps: None, captured_from: BTreeMap::new(), ..ledger });
        self
    }
}

impl Recorded {
    pub fn of(report: &Report) -> Self {
        let matched = report.attempts.iter().filter(|attempt| attempt.outcome == Outcome::Matched);
        let mut fingerprints: Vec<String> = matched.filter_map(|attempt| attempt.fingerprint.clone()).collect();
        fingerprints.sort();
        fingerprints.dedup();
        Self {
            run_id: report.run_id.clone(),
            status: report.status,
            dirty: report.dirty,
            image: report.image.clone(),
            fingerprints,
            attempts: report.attempts.len(),
            confidential: report.confidential,
        }
    }
}

impl Preparation {
    pub fn of(config: &Config) -> Self {
        let (sandbox, limits) = (&config.sandbox, &config.sandbox.limits);
        let network = sandbox.network.unwrap_or_default();
        Self {
            dockerfile: sandbox.dockerfile.clone(),
            setup: config.setup.clone().map(|commands| commands.0),
            build: config.build.clone().map(|commands| commands.0),
            environment: config.environment.iter().map(|(name, value)| (name.0.clone(), value.clone())).collect(),
            read_only_root: sandbox.read_only_root,
            network,
            setup_network: sandbox.setup_network.unwrap_or(network),
            domains: config.security.allowed_network_domains.iter().map(|domain| domain.0.to_string()).collect(),
            timeout_seconds: limits.timeout_seconds.map(|limit| limit.0),
            memory_mb: limits.memory_mb.map(|limit| limit.0),
            cpus: limits.cpus.map(|limit| limit.0),
            pids: limits.pids.map(|limit| limit.0),
            services: config.services.clone(),
        }
    }

    /// The configuration, which has a network only if the operator allows one.
    pub fn config(&self, allow_network: bool) -> Config {
        /// A value that the configuration would refuse is left out.
        fn checked<T: std::str::FromStr>(value: Option<impl ToString>) -> Option<T> {
            value?.to_string().parse().ok()
        }
        let mut config = Config {
            setup: self.setup.clone().map(Commands),
            build: self.build.clone().map(Commands),
            environment: self
                .environment
                .iter()
                .filter_map(|(name, value)| Some((name.parse().ok()?, value.clone())))
                .collect(),
            ..Config::default()
        };
        let domains = self.domains.iter().filter(|_| allow_network).filter_map(|domain| domain.parse().ok());
        config.security.allowed_network_domains = domains.collect();
        let sandbox = &mut config.sandbox;
        sandbox.dockerfile.clone_from(&self.dockerfile);
        sandbox.read_only_root = self.read_only_root;
        sandbox.network = allow_network.then_some(self.network);
        sandbox.setup_network = allow_network.then_some(self.setup_network);
        sandbox.limits.timeout_seconds = checked(self.timeout_seconds);
        sandbox.limits.memory_mb = checked(self.memory_mb);
        sandbox.limits.cpus = checked(self.cpus);
        sandbox.limits.pids = checked(self.pids);
        config.services.clone_from(&self.services);
        if config.check_services().is_err() {
            config.services.clear();
        }
        config
    }
}

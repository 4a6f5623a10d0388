//! What a run may use, from its options and its configuration.

use std::time::Duration;

use super::gates::Gates;
use super::granted::Granted;
use crate::config::{Config, Network};
use crate::request::{RunError, RunOptions};
use crate::sandbox::Limits;

const DEFAULT_ATTEMPTS: u64 = 3;
/// Most of an attempt is waiting for the engine, so this pays even on two cores.
const DEFAULT_JOBS: u64 = 4;

/// The options, laid over the configuration, laid over the defaults.
pub struct Settings {
    pub config: Config,
    pub attempts: usize,
    pub jobs: usize,
    pub limits: Limits,
    pub network: Network,
    pub setup_network: Network,
    pub gates: Gates,
    pub no_cache: bool,
    pub seed: Option<u32>,
    pub granted: Granted,
}

impl Settings {
    pub fn new(config: Config, options: &RunOptions, stranger: bool) -> Result<Self, RunError> {
        let sandbox = &config.sandbox;
        let network = sandbox.network.unwrap_or_default();
        let setup_network = options.setup_network.or(sandbox.setup_network).unwrap_or(network);
        if stranger && !options.allow_network {
            if network == Network::Bridge || (setup_network == Network::Bridge && options.setup_network.is_none()) {
                return Err(RunError::NetworkNotAllowed("the whole network (`bridge`)"));
            }
            let lists_domains = !config.security.allowed_network_domains.is_empty();
            if lists_domains && [network, setup_network].contains(&Network::Allowlist) {
                return Err(RunError::NetworkNotAllowed("domains besides the package registries"));
            }
        }
        let (given, default) = (&sandbox.limits, Limits::default());
        Ok(Self {
            attempts: options.attempts.or(config.reproduction_attempts.map(|n| n.0)).unwrap_or(DEFAULT_ATTEMPTS)
                as usize,
            jobs: options.jobs.unwrap_or(DEFAULT_JOBS) as usize,
            limits: Limits {
                timeout_seconds: options
                    .timeout
                    .or(given.timeout_seconds.map(|n| n.0))
                    .unwrap_or(default.timeout_seconds),
                memory_mb: given.memory_mb.map_or(default.memory_mb, |n| n.0),
                cpus: given.cpus.map_or(default.cpus, |n| n.0),
                pids: given.pids.map_or(default.pids, |n| n.0),
                disk_mb: given.disk_mb.map_or(default.disk_mb, |n| n.0),
            },
            network,
            setup_network,
            gates: Gates::new(&config, (setup_network, network), |name| std::env::var(name).ok())?,
            no_cache: options.no_cache,
            seed: options.seed,
            granted: Granted::default(),
            config,
        })
    }

    pub fn timeout(&self) -> Duration {
        Duration::from_secs(self.limits.timeout_seconds)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_strangers_configuration_cannot_open_the_network_by_itself() {
        let settings =
            |text: &str, options: RunOptions| Settings::new(Config::parse(text, "").unwrap(), &options, true);
        let (for_setup, for_attempts) = ("sandbox: {setup_network: bridge}", "sandbox: {network: bridge}");
        let operator = || RunOptions { setup_network: Some(Network::Bridge), ..RunOptions::default() };
        assert!(settings(for_setup, RunOptions::default()).is_err());
        assert!(settings(for_attempts, operator()).is_err());
        assert_eq!(settings(for_setup, operator()).unwrap().network, Network::None);
        let allowed = settings(for_attempts, RunOptions { allow_network: true, ..RunOptions::default() }).unwrap();
        assert_eq!((allowed.network, allowed.setup_network), (Network::Bridge, Network::Bridge));

        let (registries, domains) =
            ("sandbox: {setup_network: allowlist}\n", "security: {allowed_network_domains: [a.example]}");
        assert!(settings(registries, RunOptions::default()).is_ok());
        assert!(settings(&format!("{registries}{domains}"), RunOptions::default()).is_err());
        assert!(
            settings(domains, RunOptions { setup_network: Some(Network::Allowlist), ..RunOptions::default() }).is_err()
        );
        assert!(settings(domains, RunOptions::default()).is_ok());
    }
}

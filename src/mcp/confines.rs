//! What a client may reach. It can edit the project, so the configuration there is held to what it was at the start.

use std::path::{Path, PathBuf};

use crate::config::{Config, Network};
use crate::job::Earlier;
use crate::prepare::{Configured, Home, project_folder};
use crate::request::{RunError, RunOptions, StoredRequest};

#[derive(Debug, thiserror::Error)]
pub enum Trespass {
    #[error("that path is not in the folder where the server started; give one that is, such as `.`")]
    Path,
    #[error("no such run was made in the folder where the server started; call `reproduce` first")]
    Run,
    #[error(
        "the configuration asks for more {0} than the server started with; undo that, or have the user restart the server"
    )]
    Wider(&'static str),
}

pub struct Confines {
    root: PathBuf,
    /// The operator's, for every run.
    options: RunOptions,
    /// `--config`, else the root's, as it was at the start.
    configured: Configured,
}

impl Confines {
    pub fn here(options: RunOptions) -> Result<Self, RunError> {
        let root = project_folder(Path::new("."))?;
        let configured = match &options.config {
            Some(path) => Configured::of_file(path)?,
            None => Configured::of_folder(&root)?.unwrap_or_default(),
        };
        Ok(Self { root, options, configured })
    }

    /// A client's code is a stranger's, and gets no secret.
    pub fn options(&self) -> RunOptions {
        RunOptions { config: None, foreign_code: true, ..self.options.clone() }
    }

    /// Where a path really is, with its links followed. One that is missing gets the same answer as one that is outside.
    pub fn path(&self, given: &str) -> Result<PathBuf, Trespass> {
        self.root.join(given).canonicalize().ok().filter(|real| real.starts_with(&self.root)).ok_or(Trespass::Path)
    }

    /// The operator's `--config` as it was, else the project's as it is now.
    pub fn configuration_of(&self, project: &Path) -> Result<Configured, RunError> {
        match self.options.config {
            Some(_) => Ok(self.configured.clone()),
            None => Ok(Configured::of_folder(project)?.unwrap_or_default()),
        }
    }

    pub fn admit(&self, asked: &Config) -> Result<(), Trespass> {
        let (first, options) = (&self.configured.config, &self.options);
        let width = |network: Option<Network>| match network.unwrap_or_default() {
            Network::None => 0,
            Network::Allowlist => 1,
            Network::Bridge => 2,
        };
        let for_setup =
            |config: &Config| options.setup_network.or(config.sandbox.setup_network).or(config.sandbox.network);
        let opens_network = width(asked.sandbox.network) > width(first.sandbox.network)
            || width(for_setup(asked)) > width(for_setup(first))
            || adds(&asked.security.allowed_network_domains, &first.security.allowed_network_domains);
        let wider = [
            (opens_network && !options.allow_network, "network"),
            (adds(&asked.security.allowed_environment, &first.security.allowed_environment), "variables"),
            (asked.harness != first.harness && asked.harness != Default::default(), "of an agent"),
        ];
        wider.into_iter().find(|(holds, _)| *holds).map_or(Ok(()), |(_, what)| Err(Trespass::Wider(what)))
    }

    /// The full id of a run of a project in the root, by its id, the start of it or `latest`.
    pub fn run_id(&self, home: &Home, name: &str) -> Result<String, Trespass> {
        let is_named = |id: &str| name.eq_ignore_ascii_case("latest") || (!name.is_empty() && id.starts_with(name));
        let is_ours =
            |stored: StoredRequest| stored.source.path.starts_with(&self.root) && stored.options.replay.is_none();
        let runs = home.archive.runs().unwrap_or_default().into_iter().filter(|run| is_named(&run.id));
        runs.into_iter()
            .find(|run| run.request().ok().flatten().is_some_and(is_ours))
            .map(|run| run.id)
            .ok_or(Trespass::Run)
    }

    /// A run that was made at a terminal passes on none of the leave that it had.
    pub fn confine(&self, mut earlier: Earlier) -> Result<Earlier, Trespass> {
        self.admit(&earlier.configured.config)?;
        let RunOptions { image, command, attempts, timeout, seed, as_of, .. } = earlier.stored.options.given;
        earlier.stored.options.given =
            RunOptions { image, command, attempts, timeout, seed, as_of, foreign_code: true, ..RunOptions::default() };
        earlier.stored.source.path = self.path(&earlier.stored.source.path.to_string_lossy())?;
        earlier.stored.stranger = true;
        Ok(earlier)
    }
}

fn adds<T: PartialEq>(asked: &[T], first: &[T]) -> bool {
    asked.iter().any(|one| !first.contains(one))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_edit_to_the_configuration_can_narrow_it_and_never_widen_it() {
        let first = "sandbox: {setup_network: allowlist}\nsecurity: {allowed_environment: [CI]}";
        let configured = Configured::parse(first.into(), "").unwrap();
        let confines = Confines { root: PathBuf::new(), options: RunOptions::default(), configured };
        let admits = |text: &str| confines.admit(&Config::parse(text, "").unwrap()).is_ok();
        assert!([first, "", "setup: [make]"].into_iter().all(admits));
        for wider in [
            "sandbox: {network: allowlist}",
            "sandbox: {setup_network: bridge}",
            "security: {allowed_network_domains: [a.example]}",
            "security: {allowed_environment: [CI, KEY]}",
        ] {
            assert!(!admits(wider), "{wider}");
        }
    }
}

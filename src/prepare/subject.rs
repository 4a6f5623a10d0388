//! What a run is about: a tree, its settings, and the report as it reads on that tree.

use super::checkout::{Checkout, Contents};
use super::granted::Granted;
use super::settings::Settings;
use crate::config::Grants;
use crate::git::Repo;
use crate::issue::{self, Ledger, Reading};
use crate::language::{self, Project};
use crate::request::{Halt, Request, RunError};

pub struct Subject {
    pub request: Request,
    /// As the project's manifest has it, else that of its repository or folder.
    pub name: String,
    pub checkout: Checkout,
    /// It may be shallow until [`Subject::history`] has been asked for.
    pub repo: Option<Repo>,
    pub projects: Vec<Project>,
    pub settings: Settings,
    pub reading: Option<Reading>,
}

impl Subject {
    pub fn new(mut request: Request, contents: Contents, grants: &Grants) -> Result<Self, RunError> {
        let Contents { checkout, configured, repo, origin } = contents;
        let mut settings = Settings::new(configured.config, &request.options, request.stranger)?;
        let mut projects = language::detect(&checkout.tree);
        projects.splice(
            0..0,
            settings.config.snippet.iter().map(|runner| language::configured_project(&checkout.tree, runner)),
        );
        if let Some((project, serve)) = projects.first_mut().zip(settings.config.serve.clone()) {
            project.serve = Some(serve);
        }
        let reading = request.issue.as_ref().map(|text| issue::read(text, &checkout.tree, &projects));
        settings.granted = Granted::new(grants, &settings.config.security, &request, reading.as_ref())?;
        let name = projects.iter().find_map(|project| project.name.clone()).unwrap_or_else(|| request.source.name());
        request.source.remote = request.source.remote.or(origin);
        Ok(Self { request, name, checkout, repo, projects, settings, reading })
    }

    /// The reporter's facts.
    pub fn ledger(&self) -> Option<&Ledger> {
        self.reading.as_ref().map(|reading| &reading.ledger)
    }

    pub fn minimizes(&self) -> bool {
        self.request.options.minimize || self.settings.config.minimization.enabled == Some(true)
    }

    /// The repository with all the history that can be had, fetched now if it is a cache of ours.
    pub async fn history(&self) -> Result<Option<&Repo>, Halt> {
        if let Some(deepen) = &self.request.deepen {
            deepen.fetch().await.map_err(Halt::infrastructure)?;
            self.repo.as_ref().map(Repo::reopen).transpose()?;
        }
        Ok(self.repo.as_ref())
    }
}

//! The stages in their order.

use std::path::PathBuf;

use super::Run;
use crate::git::Repo;
use crate::issue::{self, Reading};
use crate::language;
use crate::report::ReproducerOrigin;
use crate::run::Request;
use crate::run::agent::Investigation;
use crate::run::checkout::{Checkout, Configured};
use crate::run::drift::Comparison;
use crate::run::environment::Environment;
use crate::run::error::Halt;
use crate::run::follow_up::Case;
use crate::run::granted::Granted;
use crate::run::image::{self, ImageStage};
use crate::run::lab::{Lab, Settings};
use crate::run::plan::{claim, plan};
use crate::run::recorder::Recorder;
use crate::run::request::StoredRequest;
use crate::sandbox::Sandbox;

impl Run<'_> {
    pub(super) async fn stages(
        &mut self,
        checkout: Checkout,
        configured: Configured,
        repo: Option<Repo>,
    ) -> Result<(), Halt> {
        let replay = self.request.options.replay.clone();
        let config = match &replay {
            Some(replay) => replay.confine(configured.config, &self.request.options, &mut self.report.notes),
            None => configured.config,
        };
        let mut settings = Settings::new(config, &self.request.options, self.request.stranger)?;
        self.traffic = settings.gates.traffic();
        let projects = language::detect(&checkout.tree);
        let reading = self.request.issue.as_ref().map(|text| issue::read(text, &checkout.tree, &projects));
        let asked = &settings.config.security;
        settings.granted = Granted::new(&self.home.grants, asked, &self.request, reading.as_ref(), &mut self.report)?;
        let mut plan = match &replay {
            Some(replay) => replay.plan(&self.request.options, &projects),
            None => plan(&self.request.options, &settings.config, reading.as_ref(), &projects),
        };
        self.report.project.describe(&projects);
        self.record_request(&checkout, configured.text, reading.as_ref())?;
        let ledger = reading.as_ref().map(|reading| &reading.ledger).or_else(|| replay.as_ref()?.ledger());
        let recipe = image::recipe(&self.request.options, &settings, &checkout, ledger)?;
        let is_a_bug = reading.as_ref().is_none_or(|reading| reading.invalid.is_none());
        let entrypoint =
            recipe.as_ref().filter(|recipe| is_a_bug && replay.is_none() && recipe.may_replace(&plan.reproducers));
        let planned = (&plan, reading.as_ref());
        let mut agent = Investigation::of_run(&self.request, &settings, planned, &self.home.grants, &mut self.report)?;
        if plan.reproducers.is_empty() && entrypoint.is_none() && agent.is_none() {
            self.decline(reading.as_ref());
            return Ok(());
        }
        if recipe.as_ref().is_some_and(|recipe| !recipe.has_its_facts(&mut self.report)) {
            self.ask(reading.as_ref());
            return Ok(());
        }

        let image =
            image::choose(&self.request.options, &settings, recipe.as_ref(), &plan.languages, &checkout, ledger)?;
        let engine = self.engine.insert(self.home.engine().await?);
        let stage = ImageStage {
            engine,
            languages: &plan.languages,
            home: &self.home,
            settings: &settings,
            draft: &self.draft,
            progress: self.progress,
        };
        let image = stage.obtain(image, &checkout, &mut self.report).await?;
        let claim = claim(&settings.config, reading.as_ref());
        match entrypoint.and_then(|recipe| recipe.entrypoint(&image.defaults, claim, &mut self.report.notes)) {
            Some(reproducer) => (plan.reproducers, agent) = (vec![reproducer], None),
            None if plan.reproducers.is_empty() && agent.is_none() => {
                self.decline(reading.as_ref());
                return Ok(());
            }
            None => {}
        }
        let lab = Lab {
            sandbox: Sandbox::open(engine.clone(), &image.id).await?,
            image,
            settings: &settings,
            languages: &plan.languages,
            installs: reading
                .as_ref()
                .map(|reading| reading.installs.clone())
                .or_else(|| Some(replay.as_ref()?.installs()))
                .unwrap_or_default(),
            repository: self.request.source.path.to_string_lossy().into(),
            home: &self.home,
            recorder: Recorder::new(&self.draft),
            progress: self.progress,
        };
        self.draft.put_json("environment.json", &lab.bare_environment())?;

        let prepared = lab.prepare(checkout).await?;
        self.report.setup = Some(prepared.facts);
        let environment = lab.environment(&prepared).await?;
        self.draft.put_json("environment.json", &environment)?;
        environment.check(&settings.config.runtime_versions).map_err(Halt::setup)?;

        let tests_are_the_reproducer =
            plan.reproducers.iter().any(|reproducer| reproducer.origin == ReproducerOrigin::ProjectTests);
        if let Some(tests) =
            settings.config.tests.as_ref().filter(|tests| !tests.0.is_empty() && !tests_are_the_reproducer)
        {
            self.report.baseline = Some(lab.baseline(&prepared, &tests.0).await?);
        }
        let verdict = match lab.investigate(agent.as_ref(), &prepared, &mut self.report).await? {
            None => lab.decide(&prepared, plan.reproducers, &mut self.report).await?,
            found => found,
        };
        if let Some(verdict) = verdict {
            let Request { options, deepen, .. } = &self.request;
            let case =
                Case { prepared: &prepared, verdict: &verdict, options, repo: repo.as_ref(), deepen: deepen.as_ref() };
            lab.write_kit(&case, &environment, &self.report)?;
            lab.follow_up(&case, &mut self.report).await?;
            self.report.notes.extend(lab.seed_note());
            if let Some((ledger, text)) = ledger.zip(self.request.issue.as_ref()) {
                let (pasted, describe) = (issue::pasted_packages(text), prepared.checkout.describe.as_deref());
                self.report.drift =
                    Comparison { report: &self.report, ledger, pasted, environment: &environment, describe }.drift();
            }
        }
        self.ask(reading.as_ref());
        Ok(())
    }

    /// Writes down all that is known before anything runs.
    fn record_request(&mut self, checkout: &Checkout, config: String, reading: Option<&Reading>) -> Result<(), Halt> {
        let Request { source, issue, options, stranger, .. } = self.request.clone();
        let Checkout { key: workspace, revision, dirty, describe, .. } = checkout.clone();
        checkout.pack(&self.home.archive)?;
        (self.report.revision, self.report.dirty) = (revision.clone(), dirty);
        let left_empty =
            |path: &PathBuf| format!("The submodule {} is not fetched, so it was left empty.", path.display());
        self.report.notes.extend(checkout.tree.unfetched.iter().map(left_empty));
        self.report.project.remote.clone_from(&source.remote);
        self.draft.put_json("environment.json", &Environment::default())?;
        if let Some((text, reading)) = issue.as_ref().zip(reading) {
            self.draft.put("issue.md", text.joined())?;
            self.draft.put_json("env-ledger.json", &reading.ledger)?;
            self.report.ledger = Some(reading.ledger.clone());
            self.report.claim = Some(reading.claim.describe());
        }
        self.stored =
            Some(StoredRequest { source, workspace, revision, dirty, describe, issue, config, options, stranger });
        Ok(())
    }
}

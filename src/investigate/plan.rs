//! Decides what to run, and in which languages.

use super::agent::{Investigation, Summons, summon};
use super::entrypoint::{entrypoint, may_replace};
use super::reproducer::{Body, Reproducer};
use crate::config::{Config, Grants, Step};
use crate::issue::Reading;
use crate::language::{Language, Project};
use crate::prepare::{Bake, Lab, Needs, Subject};
use crate::report::{Problem, ReproducerOrigin};
use crate::request::{RunError, RunOptions};
use crate::verdict::Claim;

/// Each costs a full set of attempts.
const MAX_CANDIDATES: usize = 6;

#[derive(Default)]
pub struct Plan {
    /// Likeliest first.
    pub reproducers: Vec<Reproducer>,
    /// The languages to set up. More than one means that nothing chose among those of a mixed project.
    pub languages: Vec<&'static dyn Language>,
    /// It is asked before the reproducers are tried.
    pub agent: Option<Investigation>,
    pub notes: Vec<String>,
    /// Why an agent that was called for cannot start.
    pub agents_problem: Option<Problem>,
}

impl Plan {
    pub fn of(subject: &Subject, grants: &Grants) -> Result<Self, RunError> {
        let Subject { request, settings, projects, .. } = subject;
        let reading = subject.reading.as_ref();
        let plan = candidates(&request.options, &settings.config, reading, projects);
        let is_needed = !plan.reproducers.iter().any(|reproducer| reproducer.is_aimed);
        plan.with_agent(subject, reading.filter(|_| is_needed), grants)
    }

    /// For a reproducer that is settled, so that no agent is needed.
    pub fn given(
        subject: &Subject,
        reproducer: Reproducer,
        languages: Vec<&'static dyn Language>,
        grants: &Grants,
    ) -> Result<Self, RunError> {
        Self { reproducers: vec![reproducer], languages, ..Self::default() }.with_agent(subject, None, grants)
    }

    fn with_agent(self, subject: &Subject, unsolved: Option<&Reading>, grants: &Grants) -> Result<Self, RunError> {
        let Summons { investigation, notes, problem } = summon(&subject.request, &subject.settings, unsolved, grants)?;
        Ok(Self { agent: investigation, notes, agents_problem: problem, ..self })
    }

    pub fn is_empty(&self) -> bool {
        self.reproducers.is_empty() && self.agent.is_none()
    }

    /// The Dockerfile, if its `ENTRYPOINT` would go before what is planned.
    pub fn yields_to<'a>(&self, subject: &Subject, needs: &'a Needs) -> Option<&'a Bake> {
        let is_a_bug = subject.reading.as_ref().is_none_or(|reading| reading.invalid.is_none());
        needs.bake.as_ref().filter(|bake| is_a_bug && may_replace(bake, &self.reproducers))
    }

    /// The plan that holds once the image is known, with a note on its `ENTRYPOINT`.
    pub fn in_image(self, lab: &Lab) -> (Self, Option<String>) {
        let claim = claim(&lab.settings.config, lab.subject.reading.as_ref());
        match self.yields_to(lab.subject, lab.needs).and_then(|bake| entrypoint(bake, &lab.image.defaults, claim)) {
            Some((reproducer, note)) => (Self { reproducers: vec![reproducer], agent: None, ..self }, note),
            None => (self, None),
        }
    }
}

fn candidates(options: &RunOptions, config: &Config, reading: Option<&Reading>, projects: &[Project]) -> Plan {
    let mut reproducers = reproducers(options, config, reading, projects);
    let chosen = reproducers.iter().find_map(|reproducer| language_of(reproducer, projects));
    let chosen = chosen.or_else(|| {
        reproducers.iter().find_map(|reproducer| Some(reproducer.snippet()?.0)).filter(|_| projects.is_empty())
    });
    let languages = match chosen {
        Some(language) => vec![language],
        None => projects.iter().map(|project| project.language.get()).collect(),
    };
    let can_run = |snippet: &dyn Language| languages.iter().any(|language| language.id() == snippet.id());
    reproducers.retain(|reproducer| {
        matches!(reproducer.body, Body::Shell(_)) || reproducer.snippet().is_some_and(|(language, _)| can_run(language))
    });
    reproducers.truncate(MAX_CANDIDATES);
    Plan { reproducers, languages, ..Plan::default() }
}

/// The claim for a reproducer that is not the report's own.
fn claim(config: &Config, reading: Option<&Reading>) -> Claim {
    match (reading, &config.expect) {
        (Some(reading), _) => reading.claim.clone(),
        (None, Some(expect)) => Claim::Expect(expect.clone()),
        (None, None) => Claim::CommandFails,
    }
}

fn reproducers(
    options: &RunOptions,
    config: &Config,
    reading: Option<&Reading>,
    projects: &[Project],
) -> Vec<Reproducer> {
    let claim = claim(config, reading);
    if !options.command.is_empty() {
        let steps = options.command.iter().map(Step::new).collect();
        return vec![Reproducer::shell(ReproducerOrigin::CommandLine, "the command line", steps, claim)];
    }
    let given = |commands: &Option<crate::config::Commands>| {
        commands.clone().map(|given| given.0).filter(|steps| !steps.is_empty())
    };
    let detected =
        || Some(projects.iter().filter_map(|project| project.tests.as_ref().map(Step::new)).collect::<Vec<_>>());
    let tests = given(&config.tests).or_else(detected).filter(|steps| !steps.is_empty());
    let tests = tests
        .map(|steps| Reproducer::shell(ReproducerOrigin::ProjectTests, "the project's tests", steps, claim.clone()));
    match (reading, given(&config.reproduction)) {
        (None, Some(steps)) => {
            vec![Reproducer::shell(ReproducerOrigin::Configuration, "the configuration", steps, claim)]
        }
        (None, None) => tests.into_iter().collect(),
        (Some(reading), _) if reading.invalid.is_some() => Vec::new(),
        (Some(reading), _) if reading.candidates.is_empty() && matches!(claim, Claim::Failure(_)) => {
            tests.map(|tests| Reproducer { is_aimed: false, ..tests }).into_iter().collect()
        }
        (Some(reading), _) => reading.candidates.iter().cloned().map(Reproducer::of_report).collect(),
    }
}

/// The project's language that a snippet is written in, or whose own command a shell line runs.
fn language_of(reproducer: &Reproducer, projects: &[Project]) -> Option<&'static dyn Language> {
    let project = projects.iter().find(|project| match &reproducer.body {
        Body::Snippet(snippet) => snippet.language == project.language,
        Body::Shell(steps) => {
            let mut programs = steps.iter().filter_map(|step| step.line.split_whitespace().next());
            reproducer.origin == ReproducerOrigin::Report
                && programs.any(|program| project.commands.iter().any(|own| own == program))
        }
    });
    Some(project?.language.get())
}

//! Decides what to run, and in which languages.

use super::agent::{Investigation, Summons, summon};
use super::entrypoint::{entrypoint, may_replace};
use super::reproducer::Reproducer;
use crate::config::{Config, Grants, Step};
use crate::ground::stated_claim;
use crate::issue::{Hypothesis, Reading, Setting};
use crate::language::{Language, Project};
use crate::prepare::{Bake, Lab, Needs, Subject};
use crate::report::{Problem, ReproducerOrigin};
use crate::request::{RunError, RunOptions};
use crate::verdict::Claim;

#[derive(Default)]
pub struct Plan {
    /// One that is not the report's own.
    pub reproducer: Option<Reproducer>,
    /// The report has code, and a probe of it is to find the reproducer.
    pub probes: bool,
    /// The languages to set up. More than one means that nothing chose among those of a mixed project.
    pub languages: Vec<&'static dyn Language>,
    /// It is asked before the reproducer is tried.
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
        let has_code = plan.reproducer.iter().any(|reproducer| reproducer.is_aimed)
            || (plan.probes && reading.is_some_and(has_own_code));
        // A guess at how the report's input is run is the last resort.
        let plan = plan.with_agent(subject, reading.filter(|_| !has_code), grants)?;
        Ok(Self { probes: plan.probes && plan.agent.is_none(), ..plan })
    }

    /// For a reproducer that is settled, so that no agent is needed.
    pub fn given(
        subject: &Subject,
        reproducer: Reproducer,
        languages: Vec<&'static dyn Language>,
        grants: &Grants,
    ) -> Result<Self, RunError> {
        Self { reproducer: Some(reproducer), languages, ..Self::default() }.with_agent(subject, None, grants)
    }

    fn with_agent(self, subject: &Subject, unsolved: Option<&Reading>, grants: &Grants) -> Result<Self, RunError> {
        let Summons { investigation, notes, problem } = summon(&subject.request, &subject.settings, unsolved, grants)?;
        Ok(Self { agent: investigation, notes, agents_problem: problem, ..self })
    }

    pub fn is_empty(&self) -> bool {
        self.reproducer.is_none() && !self.probes && self.agent.is_none()
    }

    /// The Dockerfile, if its `ENTRYPOINT` would go before what is planned.
    pub fn yields_to<'a>(&self, subject: &Subject, needs: &'a Needs) -> Option<&'a Bake> {
        let is_a_bug = subject.reading.as_ref().is_none_or(|reading| reading.invalid.is_none());
        let has_code = self.probes && subject.reading.as_ref().is_some_and(has_own_code);
        needs.bake.as_ref().filter(|bake| is_a_bug && !has_code && may_replace(bake, self.reproducer.as_ref()))
    }

    /// The plan that holds once the image is known, with a note on its `ENTRYPOINT`.
    pub fn in_image(self, lab: &Lab) -> (Self, Option<String>) {
        let claim = claim(&lab.settings.config, lab.subject.reading.as_ref());
        match self.yields_to(lab.subject, lab.needs).and_then(|bake| entrypoint(bake, &lab.image.defaults, claim)) {
            Some((reproducer, note)) => {
                (Self { reproducer: Some(reproducer), probes: false, agent: None, ..self }, note)
            }
            None => (self, None),
        }
    }
}

fn has_own_code(reading: &Reading) -> bool {
    reading.hypotheses.iter().flat_map(|one| &one.statements).any(|statement| statement.setting != Setting::Guess)
}

fn candidates(options: &RunOptions, config: &Config, reading: Option<&Reading>, projects: &[Project]) -> Plan {
    let hypotheses = reading.filter(|_| options.command.is_empty()).map_or(&[][..], |reading| &reading.hypotheses);
    let languages = match hypotheses.iter().find_map(|hypothesis| language_of(hypothesis, projects)) {
        Some(language) => vec![language],
        None => projects.iter().map(|project| project.language.get()).collect(),
    };
    Plan {
        reproducer: reproducer(options, config, reading, projects),
        probes: !hypotheses.is_empty(),
        languages,
        ..Plan::default()
    }
}

/// The claim for a reproducer that is not the report's own.
fn claim(config: &Config, reading: Option<&Reading>) -> Claim {
    match (reading, &config.expect) {
        (Some(reading), _) => stated_claim(reading),
        (None, Some(expect)) => Claim::Expect(expect.clone()),
        (None, None) => Claim::CommandFails,
    }
}

fn reproducer(
    options: &RunOptions,
    config: &Config,
    reading: Option<&Reading>,
    projects: &[Project],
) -> Option<Reproducer> {
    let claim = claim(config, reading);
    if !options.command.is_empty() {
        let steps = options.command.iter().map(Step::new).collect();
        return Some(Reproducer::shell(ReproducerOrigin::CommandLine, "the command line", steps, claim));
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
            Some(Reproducer::shell(ReproducerOrigin::Configuration, "the configuration", steps, claim))
        }
        (None, None) => tests,
        (Some(reading), _)
            if reading.invalid.is_none() && !has_own_code(reading) && matches!(claim, Claim::Failure(_)) =>
        {
            tests.map(|tests| Reproducer { is_aimed: false, ..tests })
        }
        (Some(_), _) => None,
    }
}

/// The language that a snippet is written in, or that of the project whose own command a shell line runs.
fn language_of(hypothesis: &Hypothesis, projects: &[Project]) -> Option<&'static dyn Language> {
    let programs = || hypothesis.statements.iter().filter_map(|statement| statement.code().split_whitespace().next());
    let runs = |project: &&Project| programs().any(|program| project.commands.iter().any(|own| own == program));
    let id = hypothesis
        .snippet
        .as_ref()
        .map(|snippet| &snippet.language)
        .or_else(|| Some(&projects.iter().find(runs)?.language));
    Some(id?.get())
}

//! Decides what to run, and in which languages.

use super::agent::{Investigation, Summons, summon};
use super::complaint::Probed;
use super::entrypoint::{entrypoint, may_replace};
use super::likely_tests::{Likely, likely_tests};
use super::reproducer::Reproducer;
use crate::config::{Commands, Config, Grants, Step};
use crate::ground::stated_claim;
use crate::issue::{Hypothesis, Reading, Setting};
use crate::language::{Language, Project};
use crate::prepare::{Bake, Bench, Lab, Needs, Subject};
use crate::report::{Problem, ReproducerOrigin};
use crate::request::{Halt, RunError};
use crate::verdict::{Claim, ClaimedFailure};

/// For each command of the project's tests, tried on a report that they were not written for.
const TESTS_BUDGET_SECONDS: u64 = 120;

#[derive(Default)]
pub struct Plan {
    /// One that is not the report's own.
    pub reproducer: Option<Reproducer>,
    /// The report has code, and a probe of it is to find the reproducer.
    pub probes: bool,
    /// What that showed, once [`Plan::probe`] has run.
    pub probed: Option<Probed>,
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
        let reading = subject.reading.as_ref();
        let plan = candidates(subject);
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

    pub async fn probe(self, bench: &Bench<'_>) -> Result<Self, Halt> {
        let Some(reading) = bench.lab.subject.reading.as_ref().filter(|_| self.probes) else { return Ok(self) };
        Ok(Self { probed: Some(Probed::of(bench, reading).await?), ..self })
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

fn candidates(subject: &Subject) -> Plan {
    let (options, reading, projects) = (&subject.request.options, subject.reading.as_ref(), &subject.projects);
    let hypotheses = reading.filter(|_| options.command.is_empty()).map_or(&[][..], |reading| &reading.hypotheses);
    let languages = match hypotheses.iter().find_map(|hypothesis| language_of(hypothesis, projects)) {
        Some(language) => vec![language],
        None => projects.iter().map(|project| project.language.get()).collect(),
    };
    Plan { reproducer: reproducer(subject), probes: !hypotheses.is_empty(), languages, ..Plan::default() }
}

/// The claim for a reproducer that is not the report's own.
fn claim(config: &Config, reading: Option<&Reading>) -> Claim {
    match (reading, &config.expect) {
        (Some(reading), _) => stated_claim(reading),
        (None, Some(expect)) => Claim::Expect(expect.clone()),
        (None, None) => Claim::CommandFails,
    }
}

fn reproducer(subject: &Subject) -> Option<Reproducer> {
    let (options, config, reading) = (&subject.request.options, &subject.settings.config, subject.reading.as_ref());
    let claim = claim(config, reading);
    if !options.command.is_empty() {
        let steps = options.command.iter().map(Step::new).collect();
        return Some(Reproducer::shell(ReproducerOrigin::CommandLine, "the command line", steps, claim));
    }
    let tests = |steps: Vec<Step>| {
        let tests =
            Reproducer::shell(ReproducerOrigin::ProjectTests, "the project's tests", steps.clone(), claim.clone());
        (!steps.is_empty()).then_some(Reproducer { is_aimed: reading.is_none(), ..tests })
    };
    let detected = || subject.projects.iter().filter_map(|project| project.tests.as_ref().map(Step::new)).collect();
    match (reading, given(&config.reproduction), &claim) {
        (None, Some(steps), _) => {
            Some(Reproducer::shell(ReproducerOrigin::Configuration, "the configuration", steps, claim))
        }
        (None, None, _) => tests(given(&config.tests).unwrap_or_else(detected)),
        (Some(reading), _, Claim::Failure(failure)) if reading.invalid.is_none() && !has_own_code(reading) => {
            tests(tests_for(subject, failure))
        }
        (Some(_), ..) => None,
    }
}

fn given(commands: &Option<Commands>) -> Option<Vec<Step>> {
    commands.clone().map(|given| given.0).filter(|steps| !steps.is_empty())
}

/// Those that could hit the reported failure, each within the budget unless somebody has named a limit.
fn tests_for(subject: &Subject, failure: &ClaimedFailure) -> Vec<Step> {
    let (tree, config) = (&subject.checkout.tree, &subject.settings.config);
    let likely = subject.projects.iter().map(|project| (project, likely_tests(tree, project.language.get(), failure)));
    let likely: Vec<(&Project, Likely)> = likely.filter(|(_, likely)| *likely != Likely::None).collect();
    let lines = likely.iter().filter_map(|(project, likely)| {
        let chosen = match likely {
            Likely::Files(paths) => project.language.get().tests_in(project, paths),
            _ => None,
        };
        chosen.or_else(|| project.tests.clone())
    });
    let could_be_hit = subject.projects.is_empty() || !likely.is_empty();
    let steps = given(&config.tests).filter(|_| could_be_hit).unwrap_or_else(|| lines.map(Step::new).collect());
    let has_limit = subject.request.options.timeout.is_some() || config.sandbox.limits.timeout_seconds.is_some();
    let budget = Some(TESTS_BUDGET_SECONDS).filter(|_| !has_limit);
    steps.into_iter().map(|step| Step { timeout_seconds: step.timeout_seconds.or(budget), ..step }).collect()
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

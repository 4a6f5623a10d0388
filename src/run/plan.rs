//! Decides what to run, and in which languages.

use super::RunOptions;
use super::reproducer::{Body, Reproducer};
use crate::config::{Config, Step};
use crate::issue::Reading;
use crate::language::{self, Language, Project};
use crate::report::ReproducerOrigin;
use crate::verdict::Claim;

/// Each costs a full set of attempts.
const MAX_CANDIDATES: usize = 6;

pub(super) struct Plan {
    /// Likeliest first. Empty when there is nothing to run.
    pub reproducers: Vec<Reproducer>,
    /// The languages to set up. More than one means that nothing chose among those of a mixed project.
    pub languages: Vec<&'static dyn Language>,
}

pub(super) fn plan(options: &RunOptions, config: &Config, reading: Option<&Reading>, projects: &[Project]) -> Plan {
    let mut reproducers = reproducers(options, config, reading, projects);
    let chosen = reproducers.iter().find_map(|reproducer| language_of(reproducer, projects));
    let chosen = chosen.or_else(|| {
        reproducers.iter().find_map(|reproducer| Some(reproducer.snippet()?.0)).filter(|_| projects.is_empty())
    });
    let languages = match chosen {
        Some(language) => vec![language],
        None => projects.iter().filter_map(|project| language::by_id(&project.language)).collect(),
    };
    let can_run = |snippet: &dyn Language| languages.iter().any(|language| language.id() == snippet.id());
    reproducers.retain(|reproducer| {
        matches!(reproducer.body, Body::Shell(_)) || reproducer.snippet().is_some_and(|(language, _)| can_run(language))
    });
    reproducers.truncate(MAX_CANDIDATES);
    Plan { reproducers, languages }
}

/// The claim for a reproducer that is not the report's own.
pub(super) fn claim(config: &Config, reading: Option<&Reading>) -> Claim {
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
    language::by_id(&project?.language)
}

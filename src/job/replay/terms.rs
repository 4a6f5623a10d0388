//! What a replay puts in the place of a run's configuration and plan.

use crate::config::{Bounded, Config, Network, Step};
use crate::investigate::{Body, Reproducer};
use crate::kit::Preparation;
use crate::language::{Language, Project};
use crate::prepare::{Needs, Subject};
use crate::request::{Replay, RunError, RunOptions};
use crate::sandbox::Limits;
use crate::verdict::Status;

/// A flaky bug gets the attempts that showed it, up to this many.
const MAX_RECORDED_ATTEMPTS: usize = 30;

/// Only `--config` is the operator's. Of any other configuration, what opens the sandbox is left out. The
/// notes say what was.
pub fn confine(replay: &Replay, project: Config, options: &RunOptions) -> (Config, Vec<String>) {
    let mut notes = replay.notes.clone();
    if options.config.is_some() {
        return (project, notes);
    }
    let asked = replay.recipe.preparation.clone().unwrap_or_else(|| Preparation::of(&project));
    let mut config = asked.config(options.allow_network);
    let for_setup = asked.setup_network != Network::None && options.setup_network.is_none();
    if !options.allow_network && (for_setup || asked.network != Network::None) {
        notes.push("It asks for a network, and got none. Pass --allow-network if you trust it.".into());
    }

    let (limits, most) = (&mut config.sandbox.limits, Limits::default());
    let lowered = [
        limits.timeout_seconds.take_if(|limit| limit.0 > most.timeout_seconds).is_some(),
        limits.memory_mb.take_if(|limit| limit.0 > most.memory_mb).is_some(),
        limits.cpus.take_if(|limit| limit.0 > most.cpus).is_some(),
        limits.pids.take_if(|limit| limit.0 > most.pids).is_some(),
    ];
    if lowered.contains(&true) {
        notes.push("It asks for higher limits than the defaults. Only --config and --timeout raise them.".into());
    }
    if replay.recipe.preparation.is_none() {
        (config.sandbox.image, config.runtime_versions) = (project.sandbox.image, project.runtime_versions);
    }
    config.tests = project.tests.filter(|_| options.fix.is_some());
    let flaky = replay.recipe.recorded.as_ref().filter(|recorded| recorded.status == Status::Flaky);
    config.reproduction_attempts =
        flaky.map(|recorded| Bounded(recorded.attempts.clamp(1, MAX_RECORDED_ATTEMPTS) as u64));
    (config, notes)
}

pub fn reproducer(replay: &Replay, options: &RunOptions) -> Reproducer {
    let recipe = replay.recipe.clone();
    let body = match recipe.snippet {
        _ if !options.command.is_empty() => Body::Shell(options.command.iter().map(Step::new).collect()),
        Some(snippet) => Body::Snippet(snippet),
        None => Body::Shell(recipe.commands),
    };
    let place = if recipe.recorded.is_some() { "the recorded reproducer" } else { "the kit's command" };
    Reproducer {
        body,
        inputs: recipe.inputs,
        is_aimed: recipe.is_aimed,
        held: replay.kept.held.clone(),
        recorded: replay.kept.program.clone(),
        ..Reproducer::shell(recipe.origin, place, Vec::new(), recipe.claim)
    }
}

pub fn languages(Replay { recipe, .. }: &Replay, projects: &[Project]) -> Vec<&'static dyn Language> {
    let detected = projects.iter().map(|project| &project.language).filter(|_| recipe.languages.is_empty());
    recipe.languages.iter().chain(detected).map(|id| id.get()).collect()
}

pub fn needs(replay: &Replay, subject: &Subject) -> Result<Needs, RunError> {
    let (recipe, languages) = (&replay.recipe, languages(replay, &subject.projects));
    let needs = Needs::new(subject, languages, recipe.installs.clone(), recipe.ledger.clone())?;
    let (as_of, claim) = (needs.as_of.or(recipe.as_of), Some(recipe.claim.clone()));
    Ok(Needs { as_of, claim, versions: recipe.versions.clone(), ..needs })
}

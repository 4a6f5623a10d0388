//! What a replay puts in the place of a run's configuration and plan, and what it adds to the report.

use super::Replay;
use crate::config::{Bounded, Config, Network, Step};
use crate::issue::Ledger;
use crate::kit::Preparation;
use crate::language::{self, Installs, Project};
use crate::report::Report;
use crate::report::replay::Replayed;
use crate::run::RunOptions;
use crate::run::plan::Plan;
use crate::run::reproducer::{Body, Reproducer};
use crate::sandbox::Limits;
use crate::verdict::{Outcome, Status};

/// A flaky bug gets the attempts that showed it, up to this many.
const MAX_RECORDED_ATTEMPTS: usize = 30;

impl Replay {
    /// Only `--config` is the operator's. Of any other configuration, what opens the sandbox is left out.
    pub(in crate::run) fn confine(&self, project: Config, options: &RunOptions, notes: &mut Vec<String>) -> Config {
        notes.extend(self.notes.iter().cloned());
        if options.config.is_some() {
            return project;
        }
        let asked = self.recipe.preparation.clone().unwrap_or_else(|| Preparation::of(&project));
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
        if self.recipe.preparation.is_none() {
            (config.sandbox.image, config.runtime_versions) = (project.sandbox.image, project.runtime_versions);
        }
        config.tests = project.tests.filter(|_| options.fix.is_some());
        let flaky = self.recipe.recorded.as_ref().filter(|recorded| recorded.status == Status::Flaky);
        config.reproduction_attempts =
            flaky.map(|recorded| Bounded(recorded.attempts.clamp(1, MAX_RECORDED_ATTEMPTS) as u64));
        config
    }

    pub(in crate::run) fn plan(&self, options: &RunOptions, projects: &[Project]) -> Plan {
        let recipe = self.recipe.clone();
        let body = match recipe.snippet {
            _ if !options.command.is_empty() => Body::Shell(options.command.iter().map(Step::new).collect()),
            Some(snippet) => Body::Snippet(snippet),
            None => Body::Shell(recipe.commands),
        };
        let place = if recipe.recorded.is_some() { "the recorded reproducer" } else { "the kit's command" };
        let reproducer = Reproducer {
            body,
            inputs: recipe.inputs,
            is_aimed: recipe.is_aimed,
            replayed: self.held.clone(),
            ..Reproducer::shell(recipe.origin, place, Vec::new(), recipe.claim)
        };
        let detected = projects.iter().map(|project| &project.language).filter(|_| recipe.languages.is_empty());
        let languages = recipe.languages.iter().chain(detected).filter_map(|id| language::by_id(id)).collect();
        Plan { reproducers: vec![reproducer], languages }
    }

    pub(in crate::run) fn installs(&self) -> Installs {
        self.recipe.installs.clone()
    }

    pub(in crate::run) fn ledger(&self) -> Option<&Ledger> {
        self.recipe.ledger.as_ref()
    }

    pub(in crate::run) fn conclude(&self, report: &mut Report) {
        let recorded = self.recipe.recorded.as_ref();
        let had_none = recorded.is_some_and(|recorded| recorded.fingerprints.is_empty());
        let (matched, total) = (report.count(Outcome::Matched), report.attempts.len());
        let (same_failure, summary) = match report.status {
            _ if matched > 0 && had_none => {
                (Some(false), "The claimed failure happens, which the recorded run did not show.")
            }
            _ if matched > 0 => (Some(true), "The same failure came back."),
            _ if total > 0 && report.count(Outcome::Absent) == total => match had_none {
                true => (Some(false), "The failure is absent. The recorded run did not show it either."),
                false => (Some(false), "The failure did not come back."),
            },
            Status::Inconclusive if report.failure.is_some() => (Some(false), "It fails differently."),
            _ => (None, "It could not tell whether the failure comes back."),
        };
        let pin = self.recipe.expect.image.clone();
        let same_image = report.image.as_mut().zip(pin.as_ref()).map(|(image, pin)| {
            let is_same = self.is_recorded(&image.id, image.digest.as_deref()) || (image.name == *pin);
            image.reason = if is_same { "the recorded image" } else { "in place of the recorded image" }.into();
            is_same
        });
        let run_id = recorded.map(|recorded| recorded.run_id.clone());
        let replayed = Replayed { run_id, same_failure, recorded_image: pin, same_image, summary: summary.into() };
        replayed.image_warning().iter().for_each(|warning| tracing::warn!("{}", crate::report::one_line(warning, 400)));
        report.confidential |= recorded.is_some_and(|recorded| recorded.confidential);
        report.replay = Some(replayed);
    }
}

//! Runs a reproducer, each time in a new container, and judges each attempt.

use futures_util::future::try_join_all;
use futures_util::{StreamExt, TryStreamExt, stream};

use super::agent::unless_tampered;
use super::bake::locate_in_copy;
use super::error::Halt;
use super::lab::Lab;
use super::recorder::differences;
use super::reproducer::Reproducer;
use super::seeds::Seeds;
use super::setup::Prepared;
use crate::git::FileChange;
use crate::kit::Sample;
use crate::language::{CommandOutput, Execution, Program};
use crate::report::{AttemptFacts, ReproducerOrigin};
use crate::sandbox::{Job, Ran, StepResult};
use crate::verdict::{FailureKind, Judgement, Outcome, judge};

/// How often a snippet may be mended after its own errors.
const MAX_REPAIRS: usize = 4;

pub(super) struct Attempt {
    pub judgement: Judgement,
    pub facts: AttemptFacts,
    /// Some of its changes to files were past the limits.
    pub partial_patch: bool,
    pub sample: Sample,
}

/// An attempt that is not yet in the bundle.
pub(super) struct Trial {
    pub judgement: Judgement,
    pub execution: Execution,
    sample: Sample,
    ran: Ran,
    changes: Vec<FileChange>,
    seeds: Seeds,
}

impl Trial {
    /// A time-out among busy neighbours proves little.
    fn is_in_doubt(&self) -> bool {
        self.ran.crowded && self.timed_out()
    }

    fn timed_out(&self) -> bool {
        self.judgement.failure.as_ref().is_some_and(|failure| failure.kind == FailureKind::Timeout)
    }
}

impl Lab<'_> {
    /// Tries a snippet until its errors ask for no more repairs. The trials of the last round count as attempts.
    pub async fn complete(
        &self,
        prepared: &Prepared,
        mut reproducer: Reproducer,
    ) -> Result<(Reproducer, Vec<Attempt>), Halt> {
        let (tree, settings) = (&prepared.checkout.tree, self.settings);
        let mut repairs = 0;
        loop {
            let program = reproducer.program(tree, settings.timeout());
            // Most snippets need no repair, so the other attempts start at once unless each must be compiled.
            let is_cheap = reproducer.is_aimed && program.build.is_empty();
            let count = if is_cheap { settings.attempts.min(settings.jobs) } else { 1 };
            let mut trials = try_join_all((0..count).map(|_| self.trial(prepared, &reproducer, &program))).await?;
            let may_repair = trials[0].judgement.outcome != Outcome::Matched && repairs < MAX_REPAIRS;
            let Some(repaired) = may_repair.then(|| reproducer.repaired(tree, &trials[0].execution)).flatten() else {
                let attempts = self.confirmed(prepared, &reproducer, &program, trials, "attempt").await?;
                return Ok((reproducer, attempts));
            };
            self.progress.detail("completing the snippet");
            self.record("completion", trials.swap_remove(0))?;
            (reproducer, repairs) = (repaired, repairs + 1);
        }
    }

    /// Runs `count` attempts side by side, and files their evidence under `phase`.
    pub async fn attempts(
        &self,
        prepared: &Prepared,
        reproducer: &Reproducer,
        count: usize,
        phase: &str,
    ) -> Result<Vec<Attempt>, Halt> {
        let program = reproducer.program(&prepared.checkout.tree, self.settings.timeout());
        let trial = || self.trial(prepared, reproducer, &program);
        let (mut attempts, mut in_doubt) = (Vec::new(), Vec::new());
        let mut trials = stream::iter(0..count).map(|_| trial()).buffer_unordered(self.settings.jobs);
        while let Some(trial) = trials.try_next().await? {
            if trial.is_in_doubt() {
                in_doubt.push(trial);
            } else {
                attempts.push(self.record(phase, trial)?);
            }
            self.progress.detail(&format!("{} of {count} done", attempts.len() + in_doubt.len()));
        }
        attempts.extend(self.confirmed(prepared, reproducer, &program, in_doubt, phase).await?);
        Ok(attempts)
    }

    /// Files the trials, but runs those in doubt again alone. Once a time-out has come again, the rest stand.
    async fn confirmed(
        &self,
        prepared: &Prepared,
        reproducer: &Reproducer,
        program: &Program,
        trials: Vec<Trial>,
        phase: &str,
    ) -> Result<Vec<Attempt>, Halt> {
        let (mut attempts, mut is_confirmed) = (Vec::new(), false);
        for mut trial in trials {
            if trial.is_in_doubt() && !is_confirmed {
                self.progress.detail("confirming a time-out alone");
                let alone = self.trial_with(prepared, reproducer, program, true).await?;
                self.record("crowded", std::mem::replace(&mut trial, alone))?;
                is_confirmed = trial.timed_out();
            }
            attempts.push(self.record(phase, trial)?);
        }
        Ok(attempts)
    }

    pub async fn trial(&self, prepared: &Prepared, reproducer: &Reproducer, program: &Program) -> Result<Trial, Halt> {
        self.trial_with(prepared, reproducer, program, false).await
    }

    async fn trial_with(
        &self,
        prepared: &Prepared,
        reproducer: &Reproducer,
        program: &Program,
        alone: bool,
    ) -> Result<Trial, Halt> {
        let steps = [program.build.as_slice(), &program.run].concat();
        let secrets = self.settings.granted.secrets_for(reproducer);
        let mut job = Job { files: program.files.clone(), steps, secrets, collect: true, ..prepared.job.clone() };
        let seeds = self.draw_seeds();
        job.environment.extend(seeds.clone());
        let ran = match alone {
            true => self.sandbox.run_alone(&prepared.layer, &job).await?,
            false => self.sandbox.run(&prepared.layer, &job).await?,
        };
        let tree = &prepared.checkout.tree;
        let changes = differences(tree, &program.files, &ran.changes)?;
        let (build, run) = ran.steps.split_at(program.build.len().min(ran.steps.len()));
        let text_of =
            |change: &FileChange| Some((change.path.clone(), String::from_utf8(change.after.clone()?.content).ok()?));
        let execution = Execution {
            build: build.iter().map(plain_output).collect(),
            run: run.iter().map(plain_output).collect(),
            record: ran.record.clone(),
            written: changes.iter().filter_map(text_of).collect(),
        };
        let mut seen = reproducer.observe(tree, program, &execution);
        if reproducer.origin == ReproducerOrigin::Entrypoint {
            locate_in_copy(&mut seen.failures, &self.image.defaults.folder, tree);
        }
        let judgement = reproducer.replayed.narrow(judge(&reproducer.claim, &seen), &seen);
        let sample = Sample::of(&reproducer.claim, &execution, &seen);
        let judgement = unless_tampered(judgement, reproducer, tree, (&program.files, &ran.changes));
        tracing::debug!(outcome = ?judgement.outcome, rule = judgement.rule, record = execution.record, "attempt judged");
        Ok(Trial { judgement, execution, sample, ran, changes, seeds })
    }

    pub fn record(&self, phase: &str, trial: Trial) -> Result<Attempt, Halt> {
        let Trial { judgement, execution, sample, ran, changes, seeds } = trial;
        let label = self.recorder.label(phase);
        self.recorder.commands(&label, &ran.steps)?;
        if !ran.record.is_empty() {
            self.recorder.draft.put(&format!("{}/driver.log", label.logs()), &ran.record)?;
        }
        let facts = AttemptFacts {
            outcome: judgement.outcome,
            exit_code: execution.ending().exit_code(),
            fingerprint: judgement.failure.as_ref().map(|failure| failure.fingerprint()),
            rule: judgement.rule.clone(),
            duration_ms: ran.steps.iter().map(|step| step.duration.as_millis() as u64).sum(),
            logs: label.logs(),
            patch: self.recorder.changes(&label, &changes)?,
            seeds,
        };
        Ok(Attempt { judgement, facts, sample, partial_patch: ran.changes.partial })
    }
}

pub(super) fn plain_output(result: &StepResult) -> CommandOutput {
    let plain = |text: &str| console::strip_ansi_codes(text).into_owned();
    CommandOutput { ending: result.ending, stdout: plain(&result.stdout), stderr: plain(&result.stderr) }
}

//! Runs a reproducer, each time in a new container, and judges each attempt.

use futures_util::{StreamExt, TryStreamExt, stream};

use super::error::Halt;
use super::lab::Lab;
use super::recorder::differences;
use super::reproducer::Reproducer;
use super::setup::Prepared;
use crate::git::FileChange;
use crate::language::{CommandOutput, Execution, Program};
use crate::report::AttemptFacts;
use crate::sandbox::{Job, Ran, StepResult};
use crate::verdict::{FailureKind, Judgement, Outcome, judge};

/// How often a snippet may be mended after its own errors.
const MAX_REPAIRS: usize = 4;

pub(super) struct Attempt {
    pub judgement: Judgement,
    pub facts: AttemptFacts,
    /// Some of its changes to files were past the limits.
    pub partial_patch: bool,
}

/// An attempt that is not yet in the bundle.
pub(super) struct Trial {
    pub judgement: Judgement,
    pub execution: Execution,
    ran: Ran,
    changes: Vec<FileChange>,
}

impl Trial {
    fn timed_out(&self) -> bool {
        self.judgement.failure.as_ref().is_some_and(|failure| failure.kind == FailureKind::Timeout)
    }
}

impl Lab<'_> {
    /// Tries a snippet until its errors ask for no more repairs. The last trial counts as an attempt.
    pub async fn complete(
        &self,
        prepared: &Prepared,
        mut reproducer: Reproducer,
    ) -> Result<(Reproducer, Attempt), Halt> {
        let tree = &prepared.checkout.tree;
        let mut repairs = 0;
        loop {
            let trial = self.trial(prepared, &reproducer, &reproducer.program(tree, self.settings.timeout())).await?;
            let may_repair = trial.judgement.outcome != Outcome::Matched && repairs < MAX_REPAIRS;
            let Some(repaired) = may_repair.then(|| reproducer.repaired(tree, &trial.execution)).flatten() else {
                return Ok((reproducer, self.record("attempt", trial)?));
            };
            self.progress.detail("completing the snippet");
            self.record("completion", trial)?;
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
        let shares_cpu = count > 1 && self.settings.jobs > 1;
        let (mut attempts, mut timed_out) = (Vec::new(), Vec::new());
        let mut trials = stream::iter(0..count).map(|_| trial()).buffer_unordered(self.settings.jobs);
        while let Some(trial) = trials.try_next().await? {
            if shares_cpu && trial.timed_out() {
                timed_out.push(trial);
            } else {
                attempts.push(self.record(phase, trial)?);
            }
            self.progress.detail(&format!("{} of {count} done", attempts.len() + timed_out.len()));
        }
        // A time-out among busy neighbours proves little. Once one has come again alone, the rest stand.
        let mut confirmed = false;
        for mut crowded in timed_out {
            if !confirmed {
                self.progress.detail("confirming a time-out alone");
                self.record("crowded", std::mem::replace(&mut crowded, trial().await?))?;
                confirmed = crowded.timed_out();
            }
            attempts.push(self.record(phase, crowded)?);
        }
        Ok(attempts)
    }

    pub async fn trial(&self, prepared: &Prepared, reproducer: &Reproducer, program: &Program) -> Result<Trial, Halt> {
        let steps = [program.build.as_slice(), &program.run].concat();
        let secrets = self.settings.granted.secrets_for(reproducer);
        let job = Job { files: program.files.clone(), steps, secrets, collect: true, ..prepared.job.clone() };
        let ran = self.sandbox.run(&prepared.layer, &job).await?;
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
        let judgement = judge(&reproducer.claim, &reproducer.observe(tree, program, &execution));
        tracing::debug!(outcome = ?judgement.outcome, rule = judgement.rule, record = execution.record, "attempt judged");
        Ok(Trial { judgement, execution, ran, changes })
    }

    pub fn record(&self, phase: &str, trial: Trial) -> Result<Attempt, Halt> {
        let Trial { judgement, execution, ran, changes } = trial;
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
        };
        Ok(Attempt { judgement, facts, partial_patch: ran.changes.partial })
    }
}

pub(super) fn plain_output(result: &StepResult) -> CommandOutput {
    let plain = |text: &str| console::strip_ansi_codes(text).into_owned();
    CommandOutput { ending: result.ending, stdout: plain(&result.stdout), stderr: plain(&result.stderr) }
}

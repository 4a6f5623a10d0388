//! Runs a reproducer, each time in a new container, and judges each attempt.

use futures_util::future::try_join_all;
use futures_util::{StreamExt, TryStreamExt, stream};

use super::entrypoint::locate_in_copy;
use super::reproducer::Reproducer;
use super::tampering::tampering;
use crate::kit::Sample;
use crate::language::Program;
use crate::prepare::{Bench, Executed};
use crate::report::{AttemptFacts, ReproducerOrigin};
use crate::request::Halt;
use crate::verdict::{FailureKind, Judgement, Observation, Outcome, judge_held, within_sight};

/// How often a snippet may be mended after its own errors.
const MAX_REPAIRS: usize = 4;

#[derive(Clone)]
pub struct Attempt {
    pub judgement: Judgement,
    pub facts: AttemptFacts,
    /// Some of its changes to files were past the limits.
    pub partial_patch: bool,
    pub sample: Sample,
    pub seen: Observation,
}

/// An attempt that is not yet in the bundle.
pub struct Trial {
    pub judgement: Judgement,
    pub executed: Executed,
    seen: Observation,
    sample: Sample,
}

impl Attempt {
    /// With a judgement that takes the place of its own.
    pub fn judged(self, judgement: Judgement) -> Self {
        let facts = AttemptFacts { outcome: judgement.outcome, rule: judgement.rule.clone(), ..self.facts };
        Self { judgement, facts, ..self }
    }
}

impl Trial {
    pub async fn run(bench: &Bench<'_>, reproducer: &Reproducer, program: &Program) -> Result<Self, Halt> {
        let executed = bench.run(program, bench.lab.settings.granted.secrets_for(reproducer.origin)).await?;
        Ok(Self::of(bench, reproducer, program, executed))
    }

    async fn run_alone(bench: &Bench<'_>, reproducer: &Reproducer, program: &Program) -> Result<Self, Halt> {
        let executed = bench.run_alone(program, bench.lab.settings.granted.secrets_for(reproducer.origin)).await?;
        Ok(Self::of(bench, reproducer, program, executed))
    }

    fn of(bench: &Bench, reproducer: &Reproducer, program: &Program, executed: Executed) -> Self {
        let (tree, execution) = (&bench.checkout.tree, &executed.execution);
        let mut seen = reproducer.observe(tree, program, execution);
        match reproducer.origin {
            ReproducerOrigin::Entrypoint => locate_in_copy(&mut seen.failures, &bench.lab.image.defaults.folder, tree),
            ReproducerOrigin::Agent => seen.tampering = tampering(tree, &program.files, &executed.ran.changes),
            _ => {}
        }
        let judgement = judge_held(&reproducer.claim, &reproducer.held, &seen);
        let lacking = bench.lab.settings.granted.names.withheld.iter().chain(&tree.lacking_large_files);
        let lacking: Vec<&str> = lacking.filter_map(|name| name.rsplit('/').next()).collect();
        let judgement = within_sight(judgement, &reproducer.claim, &seen, &lacking);
        tracing::debug!(outcome = ?judgement.outcome, rule = judgement.rule, record = execution.record, "attempt judged");
        Self { judgement, sample: Sample::of(&reproducer.claim, execution, &seen), seen, executed }
    }

    /// Puts its evidence into the bundle, under `phase`.
    pub fn record(self, bench: &Bench, phase: &str) -> Result<Attempt, Halt> {
        let filed = bench.file(phase, &self.executed)?;
        let Self { judgement, sample, seen, executed: Executed { execution, ran, seeds, .. } } = self;
        let facts = AttemptFacts {
            outcome: judgement.outcome,
            exit_code: execution.ending().exit_code(),
            fingerprint: judgement.failure.as_ref().map(|failure| failure.fingerprint()),
            rule: judgement.rule.clone(),
            duration_ms: ran.steps.iter().map(|step| step.duration.as_millis() as u64).sum(),
            logs: filed.logs,
            patch: filed.patch,
            seeds,
        };
        Ok(Attempt { judgement, facts, sample, seen, partial_patch: ran.changes.partial })
    }

    /// A time-out among busy neighbours proves little.
    fn is_in_doubt(&self) -> bool {
        self.executed.ran.crowded && self.timed_out()
    }

    fn timed_out(&self) -> bool {
        self.judgement.failure.as_ref().is_some_and(|failure| failure.kind == FailureKind::Timeout)
    }
}

/// Tries a snippet until its errors ask for no more repairs. The trials of the last round count as attempts.
pub async fn complete(bench: &Bench<'_>, mut reproducer: Reproducer) -> Result<(Reproducer, Vec<Attempt>), Halt> {
    let (tree, settings) = (&bench.checkout.tree, bench.lab.settings);
    let mut repairs = 0;
    loop {
        let program = reproducer.program(tree, settings.timeout());
        // Most snippets need no repair, so the other attempts start at once unless each must be compiled.
        let is_cheap = reproducer.is_aimed && program.build.is_empty();
        let expected = if is_cheap { settings.attempts } else { 1 };
        bench.expect(expected);
        let count = expected.min(settings.jobs);
        let mut trials = try_join_all((0..count).map(|_| Trial::run(bench, &reproducer, &program))).await?;
        let may_repair = trials[0].judgement.outcome != Outcome::Matched && repairs < MAX_REPAIRS;
        let Some(repaired) = may_repair.then(|| reproducer.repaired(tree, &trials[0].executed.execution)).flatten()
        else {
            let attempts = confirmed(bench, &reproducer, &program, trials, "attempt").await?;
            return Ok((reproducer, attempts));
        };
        bench.lab.progress.detail("completing the snippet");
        trials.swap_remove(0).record(bench, "completion")?;
        (reproducer, repairs) = (repaired, repairs + 1);
    }
}

/// Runs `count` attempts side by side, and files their evidence under `phase`.
pub async fn run_attempts(
    bench: &Bench<'_>,
    reproducer: &Reproducer,
    count: usize,
    phase: &str,
) -> Result<Vec<Attempt>, Halt> {
    bench.expect(count);
    run_expected_attempts(bench, reproducer, count, phase).await
}

/// The same for a caller that has told the bench how many programs to expect.
pub async fn run_expected_attempts(
    bench: &Bench<'_>,
    reproducer: &Reproducer,
    count: usize,
    phase: &str,
) -> Result<Vec<Attempt>, Halt> {
    let program = reproducer.program(&bench.checkout.tree, bench.lab.settings.timeout());
    let trial = || Trial::run(bench, reproducer, &program);
    let (mut attempts, mut in_doubt) = (Vec::new(), Vec::new());
    let mut trials = stream::iter(0..count).map(|_| trial()).buffer_unordered(bench.lab.settings.jobs);
    while let Some(trial) = trials.try_next().await? {
        if trial.is_in_doubt() {
            in_doubt.push(trial);
        } else {
            attempts.push(trial.record(bench, phase)?);
        }
        bench.lab.progress.detail(&format!("{} of {count} done", attempts.len() + in_doubt.len()));
    }
    attempts.extend(confirmed(bench, reproducer, &program, in_doubt, phase).await?);
    Ok(attempts)
}

/// Files the trials, but runs those in doubt again alone. Once a time-out has come again, the rest stand.
async fn confirmed(
    bench: &Bench<'_>,
    reproducer: &Reproducer,
    program: &Program,
    trials: Vec<Trial>,
    phase: &str,
) -> Result<Vec<Attempt>, Halt> {
    let (mut attempts, mut is_confirmed) = (Vec::new(), false);
    for mut trial in trials {
        if trial.is_in_doubt() && !is_confirmed {
            bench.lab.progress.detail("confirming a time-out alone");
            let alone = Trial::run_alone(bench, reproducer, program).await?;
            std::mem::replace(&mut trial, alone).record(bench, "crowded")?;
            is_confirmed = trial.timed_out();
        }
        attempts.push(trial.record(bench, phase)?);
    }
    Ok(attempts)
}

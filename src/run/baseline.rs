//! The project's own tests, run once for each tree.

use std::collections::BTreeSet;

use super::attempt::plain_output;
use super::error::Halt;
use super::lab::Lab;
use super::setup::Prepared;
use crate::config::Step;
use crate::language::{Execution, observe_shell};
use crate::report::Baseline;
use crate::sandbox::{Cache, Job, Limits, SandboxError, StepResult};
use crate::verdict::{Ending, FailureKind, Witness};

/// The baseline's own budget, whatever the limit of an attempt is. A command's `timeout_seconds` replaces it.
const BUDGET_SECONDS: u64 = 300;

pub(super) struct TestRun {
    pub commands: Vec<TestCommand>,
    cached: bool,
}

pub(super) struct TestCommand {
    pub title: String,
    pub ending: Ending,
    tests_run: Option<u32>,
    failing_tests: Vec<String>,
    compiles: bool,
}

impl Lab<'_> {
    pub async fn baseline(&self, prepared: &Prepared, tests: &[Step]) -> Result<Baseline, Halt> {
        Ok(self.test(prepared, tests, "baseline").await?.summary())
    }

    pub async fn test(&self, prepared: &Prepared, tests: &[Step], phase: &str) -> Result<TestRun, Halt> {
        self.progress.stage("Running the project's tests");
        let (steps, cached) = self.remembered(prepared, &self.test_job(prepared, tests)).await?;
        self.read_tests(prepared, &steps, cached, phase)
    }

    /// Past the cache, to tell a flaky test from a broken one.
    pub async fn test_again(&self, prepared: &Prepared, tests: &[Step], phase: &str) -> Result<TestRun, Halt> {
        self.progress.stage("Running the project's tests again");
        let steps = self.sandbox.run(&prepared.layer, &self.test_job(prepared, tests)).await?.steps;
        self.read_tests(prepared, &steps, false, phase)
    }

    fn read_tests(
        &self,
        prepared: &Prepared,
        steps: &[StepResult],
        cached: bool,
        phase: &str,
    ) -> Result<TestRun, Halt> {
        self.recorder.commands(&self.recorder.label(phase), steps)?;
        let read = |result: &StepResult| {
            let execution = Execution { run: vec![plain_output(result)], ..Execution::default() };
            let seen = observe_shell(&prepared.checkout.tree, Witness::Shell, &execution);
            TestCommand {
                title: result.step.title().into(),
                ending: result.ending,
                tests_run: seen.tests_run,
                compiles: seen.failures.iter().all(|failure| failure.kind != FailureKind::CompilerError),
                failing_tests: seen.failures.into_iter().filter_map(|failure| failure.test).collect(),
            }
        };
        Ok(TestRun { commands: steps.iter().map(read).collect(), cached })
    }

    /// A job's results on a layer, from the cache if it has run there before, and whether it had.
    pub async fn remembered(&self, prepared: &Prepared, job: &Job) -> Result<(Vec<StepResult>, bool), Halt> {
        let cache = &self.sandbox.engine.cache;
        let key = Cache::key(&(&prepared.layer, &job.steps, job.limits, job.network, &job.gate, job.writable_root));
        if let Some(steps) = cache.result(&key).filter(|_| job.secrets.is_empty()) {
            return Ok((steps, true));
        }
        let steps = self.sandbox.run(&prepared.layer, job).await?.steps;
        if !self.settings.no_cache && job.secrets.is_empty() {
            cache.keep_result(&key, &steps).map_err(SandboxError::from)?;
        }
        Ok((steps, false))
    }

    /// Every command runs, so that one that fails cannot hide what a later one would find.
    fn test_job(&self, prepared: &Prepared, tests: &[Step]) -> Job {
        let timeout_seconds = tests.iter().map(|step| step.timeout_seconds.unwrap_or(BUDGET_SECONDS)).sum();
        let limited =
            |step: &Step| Step { timeout_seconds: step.timeout_seconds.or(Some(BUDGET_SECONDS)), ..step.clone() };
        let limits = Limits { timeout_seconds, ..prepared.job.limits };
        let secrets = self.settings.granted.secrets.clone();
        Job { steps: tests.iter().map(limited).collect(), limits, secrets, keep_going: true, ..prepared.job.clone() }
    }
}

impl TestRun {
    pub fn summary(&self) -> Baseline {
        let mut endings = self.commands.iter().map(|command| command.ending);
        let ending = endings.find(|ending| !ending.is_success()).unwrap_or(Ending::Exited(0));
        Baseline {
            passed: ending.is_success(),
            exit_code: ending.exit_code(),
            timed_out: ending == Ending::TimedOut,
            tests_run: self.commands.iter().filter_map(|command| command.tests_run).reduce(u32::saturating_add),
            failing_tests: self.commands.iter().flat_map(|command| command.failing_tests.clone()).collect(),
            cached: self.cached,
        }
    }

    pub fn failing(&self) -> BTreeSet<String> {
        self.commands.iter().flat_map(TestCommand::failing).collect()
    }
}

impl TestCommand {
    /// Whether it passed, or ran to its end and named the tests that did not.
    pub fn is_conclusive(&self) -> bool {
        let named_some = !self.failing_tests.is_empty() && self.tests_run != Some(0);
        self.ending.is_success() || (matches!(self.ending, Ending::Exited(_)) && named_some)
    }

    /// The failing tests, and the command itself when they do not account for its failure.
    pub fn failing(&self) -> BTreeSet<String> {
        let whole = match self.ending {
            Ending::Exited(0) => return BTreeSet::new(),
            Ending::TimedOut => Some(format!("{} (out of time)", self.title)),
            _ => (!self.is_conclusive() || !self.compiles).then(|| self.title.clone()),
        };
        self.failing_tests.iter().cloned().chain(whole).collect()
    }
}

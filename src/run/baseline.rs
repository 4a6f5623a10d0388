//! The project's own tests, run once for each tree.

use super::attempt::plain_output;
use super::error::Halt;
use super::lab::Lab;
use super::setup::Prepared;
use crate::config::Step;
use crate::language::{Execution, observe_shell};
use crate::report::Baseline;
use crate::sandbox::{Cache, Job, Limits, SandboxError, StepResult};
use crate::verdict::{Ending, Witness};

/// The baseline's own budget, whatever the limit of an attempt is. A command's `timeout_seconds` replaces it.
const BUDGET_SECONDS: u64 = 300;

impl Lab<'_> {
    pub async fn baseline(&self, prepared: &Prepared, tests: &[Step]) -> Result<Baseline, Halt> {
        self.progress.stage("Running the project's tests");
        let timeout_seconds = tests.iter().map(|step| step.timeout_seconds.unwrap_or(BUDGET_SECONDS)).sum();
        let limited =
            |step: &Step| Step { timeout_seconds: step.timeout_seconds.or(Some(BUDGET_SECONDS)), ..step.clone() };
        let limits = Limits { timeout_seconds, ..prepared.job.limits };
        let job = Job { steps: tests.iter().map(limited).collect(), limits, ..prepared.job.clone() };
        let (steps, cached) = self.remembered(prepared, &job).await?;
        self.recorder.commands(&self.recorder.label("baseline"), &steps)?;

        let read = |step: &StepResult| {
            let execution = Execution { run: vec![plain_output(step)], ..Execution::default() };
            observe_shell(&prepared.checkout.tree, Witness::Shell, &execution)
        };
        let seen: Vec<_> = steps.iter().map(read).collect();
        let ending = steps.last().map_or(Ending::Exited(0), |step| step.ending);
        Ok(Baseline {
            passed: ending.is_success(),
            exit_code: ending.exit_code(),
            timed_out: ending == Ending::TimedOut,
            tests_run: seen.iter().filter_map(|seen| seen.tests_run).reduce(u32::saturating_add),
            failing_tests: seen
                .iter()
                .flat_map(|seen| &seen.failures)
                .filter_map(|failure| failure.test.clone())
                .collect(),
            cached,
        })
    }

    /// A job's results on a layer, from the cache if it has run there before, and whether it had.
    pub async fn remembered(&self, prepared: &Prepared, job: &Job) -> Result<(Vec<StepResult>, bool), Halt> {
        let cache = &self.sandbox.engine.cache;
        let key = Cache::key(&(&prepared.layer, &job.steps, job.limits, job.network, job.writable_root));
        if let Some(steps) = cache.result(&key) {
            return Ok((steps, true));
        }
        let steps = self.sandbox.run(&prepared.layer, job).await?.steps;
        if !self.settings.no_cache {
            cache.keep_result(&key, &steps).map_err(SandboxError::from)?;
        }
        Ok((steps, false))
    }
}

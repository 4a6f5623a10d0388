//! The project's own tests, run once for each tree.

use super::plan::Plan;
use crate::config::Step;
use crate::language::{Execution, observe_shell};
use crate::prepare::{Bench, Subject, plain_output};
use crate::report::{Baseline, ReproducerOrigin};
use crate::request::Halt;
use crate::sandbox::{Job, Limits, StepResult};
use crate::verdict::{Ending, Witness};

/// The baseline's own budget, whatever the limit of an attempt is. A command's `timeout_seconds` replaces it.
const BUDGET_SECONDS: u64 = 300;

struct TestRun {
    commands: Vec<TestCommand>,
    cached: bool,
}

struct TestCommand {
    ending: Ending,
    tests_run: Option<u32>,
    failing_tests: Vec<String>,
}

/// The tests before any attempt: the configuration's, unless they are the reproducer. An agent is told of any.
pub async fn baseline(bench: &Bench<'_>, plan: &Plan) -> Result<Option<Baseline>, Halt> {
    let Subject { settings, projects, .. } = bench.lab.subject;
    let are_the_reproducer = plan.reproducer.iter().any(|one| one.origin == ReproducerOrigin::ProjectTests);
    let tests = match (&settings.config.tests, plan.agent.is_some()) {
        (Some(tests), has_agent) if has_agent || !are_the_reproducer => tests.0.clone(),
        (None, true) => projects.iter().filter_map(|project| project.tests.as_ref().map(Step::new)).collect(),
        _ => Vec::new(),
    };
    if tests.is_empty() {
        return Ok(None);
    }
    Ok(Some(run_tests(bench, &tests, "baseline").await?.summary()))
}

async fn run_tests(bench: &Bench<'_>, tests: &[Step], phase: &str) -> Result<TestRun, Halt> {
    bench.lab.progress.stage("Running the project's tests");
    let (steps, cached) = bench.run_once(&test_job(bench, tests)).await?;
    read_tests(bench, &steps, cached, phase)
}

fn read_tests(bench: &Bench<'_>, steps: &[StepResult], cached: bool, phase: &str) -> Result<TestRun, Halt> {
    bench.lab.recorder.commands(&bench.lab.recorder.label(phase), steps)?;
    let read = |result: &StepResult| {
        let execution = Execution { run: vec![plain_output(result)], ..Execution::default() };
        let seen = observe_shell(&bench.checkout.tree, Witness::Shell, &execution);
        TestCommand {
            ending: result.ending,
            tests_run: seen.tests_run,
            failing_tests: seen.failures.into_iter().filter_map(|failure| failure.test).collect(),
        }
    };
    Ok(TestRun { commands: steps.iter().map(read).collect(), cached })
}

/// Every command runs, so that one that fails cannot hide what a later one would find.
fn test_job(bench: &Bench<'_>, tests: &[Step]) -> Job {
    let timeout_seconds = tests.iter().map(|step| step.timeout_seconds.unwrap_or(BUDGET_SECONDS)).sum();
    let limited = |step: &Step| Step { timeout_seconds: step.timeout_seconds.or(Some(BUDGET_SECONDS)), ..step.clone() };
    let limits = Limits { timeout_seconds, ..bench.job.limits };
    let secrets = bench.lab.settings.granted.secrets.clone();
    Job { steps: tests.iter().map(limited).collect(), limits, secrets, keep_going: true, ..bench.job.clone() }
}

impl TestRun {
    fn summary(&self) -> Baseline {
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
}

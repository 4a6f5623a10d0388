//! Runs test commands on one tree, and learns what became of each test.

use std::collections::BTreeSet;

use crate::config::Step;
use crate::language::{Execution, Roll, TestState, TextFile, observe_shell};
use crate::prepare::{Bench, plain_output};
use crate::report::Baseline;
use crate::request::Halt;
use crate::sandbox::{Job, Limits, StepResult};
use crate::verdict::{Ending, FailureKind, Witness};

/// For each command, unless it has a `timeout_seconds`.
const BUDGET_SECONDS: u64 = 300;
const COLLECTING_SECONDS: u64 = 60;

pub(super) struct RollCall<'a> {
    pub commands: &'a [Step],
    pub files: &'a [TextFile],
}

#[derive(Default)]
pub(super) struct SuiteRun {
    pub commands: Vec<CommandRun>,
    cached: bool,
}

pub(super) struct CommandRun {
    pub title: String,
    pub ending: Ending,
    pub roll: Roll,
    /// The runner named every test. Otherwise the roll has only the failures that its text shows.
    pub is_listed: bool,
    pub tests_run: Option<u32>,
    pub compiles: bool,
}

impl RollCall<'_> {
    /// From the cache, if it has run on this tree before.
    pub async fn run(&self, bench: &Bench<'_>, phase: &str) -> Result<SuiteRun, Halt> {
        let (steps, cached) = bench.run_once(&self.job(bench)).await?;
        self.read(bench, &steps, cached, phase)
    }

    pub async fn run_afresh(&self, bench: &Bench<'_>, phase: &str) -> Result<SuiteRun, Halt> {
        let job = Job { files: self.files.to_vec(), ..self.job(bench) };
        self.read(bench, &bench.lab.sandbox.run(&bench.layer, &job).await?.steps, false, phase)
    }

    /// Every command runs, so that one that fails cannot hide what a later one would find.
    fn job(&self, bench: &Bench<'_>) -> Job {
        let seconds = |command: &Step| command.timeout_seconds.unwrap_or(BUDGET_SECONDS);
        let limited = self.commands.iter().map(|one| Step { timeout_seconds: Some(seconds(one)), ..one.clone() });
        let steps = limited.flat_map(|command| Roll::steps(&command, bench.lab.languages)).collect();
        let timeout_seconds = self.commands.iter().map(|command| seconds(command) + COLLECTING_SECONDS).sum();
        Job { steps, limits: Limits { timeout_seconds, ..bench.job.limits }, keep_going: true, ..bench.job.clone() }
    }

    fn read(&self, bench: &Bench<'_>, steps: &[StepResult], cached: bool, phase: &str) -> Result<SuiteRun, Halt> {
        let (mut logged, mut commands) = (Vec::new(), Vec::new());
        for (command, results) in self.commands.iter().zip(steps.chunks(3)) {
            let stdout = |at: usize| results.get(at).map(|result| result.stdout.clone()).unwrap_or_default();
            let result = StepResult { step: command.clone(), stdout: stdout(1), ..results[0].clone() };
            let execution = Execution { run: vec![plain_output(&result)], ..Execution::default() };
            let seen = observe_shell(&bench.checkout.tree, Witness::Shell, &execution);
            let mut roll = Roll::read(&stdout(2));
            let is_listed = !roll.tests.is_empty();
            if !is_listed && !result.ending.is_success() {
                let failed: BTreeSet<&String> = seen.failures.iter().flat_map(|failure| &failure.test).collect();
                failed.into_iter().for_each(|name| roll.add(name, TestState::Failed));
            }
            let ran = roll.tests.len() - roll.with(TestState::Skipped).count();
            commands.push(CommandRun {
                title: command.title().into(),
                ending: result.ending,
                tests_run: if is_listed { u32::try_from(ran).ok() } else { seen.tests_run },
                compiles: seen.failures.iter().all(|failure| failure.kind != FailureKind::CompilerError),
                roll,
                is_listed,
            });
            logged.push(result);
        }
        bench.lab.recorder.commands(&bench.lab.recorder.label(phase), &logged)?;
        Ok(SuiteRun { commands, cached })
    }
}

impl SuiteRun {
    #[cfg(test)]
    pub fn of(command: CommandRun) -> Self {
        Self { commands: vec![command], cached: false }
    }

    pub fn with(&self, state: TestState) -> BTreeSet<String> {
        self.commands.iter().flat_map(|command| command.roll.with(state)).cloned().collect()
    }

    pub fn failing(&self) -> BTreeSet<String> {
        self.commands.iter().flat_map(CommandRun::failing).collect()
    }

    pub fn summary(&self) -> Baseline {
        let mut endings = self.commands.iter().map(|command| command.ending);
        let ending = endings.find(|ending| !ending.is_success()).unwrap_or(Ending::Exited(0));
        let failing_tests = Vec::from_iter(self.with(TestState::Failed));
        Baseline {
            passed: ending.is_success() && failing_tests.is_empty(),
            exit_code: ending.exit_code(),
            timed_out: ending == Ending::TimedOut,
            tests_run: self.commands.iter().filter_map(|command| command.tests_run).reduce(u32::saturating_add),
            failing_tests,
            cached: self.cached,
        }
    }
}

impl CommandRun {
    /// Whether it passed, or went through its tests and named those that did not. Past 127 a signal ended it.
    pub fn is_complete(&self) -> bool {
        let named_some = self.roll.with(TestState::Failed).next().is_some() && self.tests_run != Some(0);
        self.ending.is_success()
            || (matches!(self.ending, Ending::Exited(..128)) && named_some && !self.roll.is_cut_short)
    }

    /// The failing tests, and the command itself when they do not account for its failure.
    pub fn failing(&self) -> BTreeSet<String> {
        let mut failing: BTreeSet<String> = self.roll.with(TestState::Failed).cloned().collect();
        failing.extend(match self.ending {
            Ending::Exited(0) => None,
            Ending::TimedOut => Some(format!("{} (out of time)", self.title)),
            _ => (!self.is_complete() || !self.compiles).then(|| self.title.clone()),
        });
        failing
    }
}

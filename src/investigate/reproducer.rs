//! Something to run, with the claim that it is judged against.

use std::time::Duration;

use crate::config::{Step, quote};
use crate::ground::Pinned;
use crate::language::{self, Drive, Execution, Files, Language, Program, Snippet, TextFile, observe_shell};
use crate::report::ReproducerOrigin;
use crate::verdict::{Claim, ClaimedFailure, Ending, Failure, Held, Observation, Obstacle, Witness};

/// How long a snippet that is said to hang gets. A shell command gets twice that, since its start is not timed apart.
pub const HANG_LIMIT: Duration = Duration::from_secs(10);
const COMPILING: &str = "compile, so that the build is not taken for the hang";
/// Where a regression test and its logs go in the bundle.
pub const TEST_FOLDER: &str = "regression-test";

#[derive(Debug, Clone)]
pub enum Body {
    Snippet(Snippet),
    Shell(Vec<Step>),
}

#[derive(Debug, Clone)]
pub struct Reproducer {
    pub origin: ReproducerOrigin,
    /// Where it stands, in words.
    pub place: String,
    pub body: Body,
    pub inputs: Vec<TextFile>,
    pub claim: Claim,
    /// Whether it was written for this claim. The project's tests, tried on a report, were not.
    pub is_aimed: bool,
    /// Empty but for a replay.
    pub held: Held,
    /// From a bundle that has only the program. It stands for this snippet, until a follow-up changes that.
    pub recorded: Option<(Snippet, Program)>,
}

impl Reproducer {
    pub fn shell(origin: ReproducerOrigin, place: &str, steps: Vec<Step>, claim: Claim) -> Self {
        Self {
            origin,
            place: place.into(),
            body: Body::Shell(steps),
            inputs: Vec::new(),
            claim,
            is_aimed: true,
            held: Held::default(),
            recorded: None,
        }
    }

    pub fn of_report(Pinned { snippet, lines, files, claim, place, .. }: Pinned) -> Self {
        let body = snippet.map_or_else(|| Body::Shell(lines.into_iter().map(Step::new).collect()), Body::Snippet);
        Self { body, inputs: files, ..Self::shell(ReproducerOrigin::Report, &place, Vec::new(), claim) }
    }

    pub fn snippet(&self) -> Option<(&'static dyn Language, &Snippet)> {
        match &self.body {
            Body::Snippet(snippet) => Some((snippet.language.get(), snippet)),
            Body::Shell(_) => None,
        }
    }

    /// Whether it is a shell command that starts a test runner. `failure` is what it showed.
    pub fn is_a_test_run(&self, failure: &Failure) -> bool {
        let Body::Shell(steps) = &self.body else { return false };
        let is_runner =
            |word: &str| ["test", "--test"].contains(&word) || language::any_has(|one| one.test_runners, word);
        let names_runner = |step: &Step| step.line.split_whitespace().take(4).any(is_runner);
        let is_shell_test = |step: &&Step| step.line.starts_with("test ");
        self.origin == ReproducerOrigin::ProjectTests
            || failure.test.is_some()
            || steps.iter().filter(|step| !is_shell_test(step)).any(names_runner)
    }

    /// The files and commands of an attempt that may take `timeout`.
    pub fn program(&self, files: &dyn Files, timeout: Duration) -> Program {
        if let (Some((recorded, program)), Body::Snippet(snippet)) = (&self.recorded, &self.body)
            && recorded == snippet
        {
            return program.clone();
        }
        let hang_after = (self.claim == Claim::Hang).then(|| HANG_LIMIT.min(timeout / 2).max(Duration::from_secs(1)));
        let mut program = match &self.body {
            Body::Snippet(snippet) => {
                snippet.surroundings.around(snippet.language.get().program(files, snippet, &Drive { hang_after }))
            }
            Body::Shell(steps) => {
                let limited = |step: &Step| match hang_after {
                    Some(limit) if step.timeout_seconds.is_none() && !is_build(step) => {
                        compiling(step).into_iter().chain([step.clone().timeout(limit * 2)]).collect()
                    }
                    _ => vec![step.clone()],
                };
                Program { run: steps.iter().flat_map(limited).collect(), ..Program::default() }
            }
        };
        program.files.extend(self.inputs.iter().cloned());
        program
    }

    pub fn observe(&self, files: &dyn Files, program: &Program, execution: &Execution) -> Observation {
        let mut seen = match self.snippet() {
            Some((language, _)) => language.observe(files, program, execution),
            None => observe_shell(files, if self.is_aimed { Witness::Shell } else { Witness::ProjectTests }, execution),
        };
        seen.is_type_checked |=
            self.snippet().is_none() && program.run.iter().any(|step| language::checks_types(&step.line));
        let was_building = program.run.iter().take(execution.run.len()).next_back().is_none_or(is_build);
        if self.claim == Claim::Hang && was_building && !matches!(execution.ending(), Ending::Exited(_)) {
            seen.obstacle.get_or_insert(Obstacle::IncompleteSnippet("its build did not end within the limits".into()));
        }
        seen
    }

    /// The same with what the errors of a trial say that its snippet lacks.
    pub fn repaired(&self, files: &dyn Files, execution: &Execution) -> Option<Self> {
        let (language, snippet) = self.snippet()?;
        let repaired = language.repair(files, snippet, execution).filter(|repaired| repaired != snippet)?;
        Some(Self { body: Body::Snippet(repaired), ..self.clone() })
    }
}

/// Whether a step ends in a build or an install.
fn is_build(step: &Step) -> bool {
    step.purpose.as_deref() == Some(COMPILING) || language::only_builds(&step.line)
}

/// For a command that compiles and then runs, the same with `true` run in place of what it builds.
fn compiling(step: &Step) -> Option<Step> {
    let line = language::compiling(&step.line)?;
    Some(Step::new(format!("sh -c {} >/dev/null 2>&1 || true", quote(&line))).purpose(COMPILING))
}

/// An observed failure, as a test runner would show it.
pub fn claim_in_a_test(failure: &Failure) -> Claim {
    let Failure { kind, type_name, message, frames, .. } = failure.clone();
    Claim::Failure(ClaimedFailure {
        kind: Some(kind),
        type_name,
        // Runners lay out the rest of a message in their own ways.
        message: message.lines().find(|line| !line.trim().is_empty()).map(Into::into),
        frames,
        may_surface_in_reproducer: true,
        ..ClaimedFailure::default()
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::language::{CommandOutput, MemoryFiles};
    use crate::verdict::{Outcome, judge};

    /// The commands for a reported hang, and the outcome when each in turn runs out of time.
    fn hanging(lines: &[&str]) -> Vec<(String, Outcome)> {
        let (files, steps) = (MemoryFiles::default(), lines.iter().copied().map(Step::new).collect());
        let reproducer = Reproducer::shell(ReproducerOrigin::Report, "", steps, Claim::Hang);
        let program = reproducer.program(&files, Duration::from_secs(600));
        let ended = |ending| CommandOutput { ending, stdout: String::new(), stderr: String::new() };
        let outcome = |at: usize| {
            let run = [vec![ended(Ending::Exited(0)); at], vec![ended(Ending::TimedOut)]].concat();
            let seen = reproducer.observe(&files, &program, &Execution { run, ..Execution::default() });
            judge(&Claim::Hang, &seen).outcome
        };
        program.run.iter().enumerate().map(|(at, step)| (step.line.clone(), outcome(at))).collect()
    }

    #[test]
    fn a_slow_build_is_not_the_reported_hang() {
        assert_eq!(
            hanging(&["make", "./shop"]),
            [("make".into(), Outcome::Different), ("./shop".into(), Outcome::Matched)]
        );
        assert_eq!(
            hanging(&["echo 1 | go run ./cmd -n 2"]),
            [
                ("sh -c 'go run -exec true ./cmd -n 2' >/dev/null 2>&1 || true".into(), Outcome::Different),
                ("echo 1 | go run ./cmd -n 2".into(), Outcome::Matched)
            ]
        );
        assert!(hanging(&["cargo test slow"])[0].0.contains("cargo test --no-run slow"));
    }
}

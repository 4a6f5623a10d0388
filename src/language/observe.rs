//! Turns the raw output of commands into an observation.

use std::collections::BTreeMap;

use super::customs::any_of;
use super::{Files, LANGUAGES, locate_observed};
use crate::verdict::{Ending, Failure, FailureKind, Frame, Observation, Obstacle, Witness};

/// One command's result, without terminal colours.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct CommandOutput {
    pub ending: Ending,
    pub stdout: String,
    pub stderr: String,
}

/// All that one attempt left behind. Steps after a failed one did not run and are not here.
#[derive(Debug, Clone, PartialEq, Eq, Default)]
pub struct Execution {
    pub build: Vec<CommandOutput>,
    pub run: Vec<CommandOutput>,
    /// The file that [`super::RECORD_VARIABLE`] names; empty when nothing wrote it.
    pub record: String,
    /// The text files that it wrote or changed.
    pub written: BTreeMap<String, String>,
}

/// What a language's parser found in a text.
#[derive(Debug, Clone, PartialEq, Eq, Default)]
pub struct Printed {
    /// Most telling first: of chained errors, the one that ended the program.
    pub failures: Vec<Failure>,
    /// Tests that passed or failed, when a runner's summary is there. Skipped ones do not count.
    pub tests_run: Option<u32>,
    pub obstacle: Option<Obstacle>,
    /// What led to the first failure, outermost first, where its parser cannot tell whose error that one is.
    pub causes: Vec<Failure>,
}

impl Printed {
    /// Puts a cause in the place of the first failure, if that is only a caller's wrapping of the project's error.
    /// `locate` gives frames their origin.
    pub fn unwrapped(mut self, locate: impl Fn(&mut [Frame])) -> Vec<Failure> {
        let is_projects = |failure: &Failure| {
            let mut failure = failure.clone();
            locate(&mut failure.frames);
            failure.arose_in_project()
        };
        if let Some(first) = self.failures.first_mut().filter(|first| !self.causes.is_empty() && !is_projects(first))
            && let Some(cause) = self.causes.into_iter().find(is_projects)
        {
            *first = Failure { test: first.test.take(), ..cause };
        }
        self.failures
    }
}

impl Execution {
    /// How the last command that ran ended.
    pub fn ending(&self) -> Ending {
        self.run.last().or(self.build.last()).map_or(Ending::Exited(0), |last| last.ending)
    }

    /// The part of an observation that needs no parser. Its failure, if any, is a signal or a limit that was hit.
    pub fn plain_observation(&self, witness: Witness) -> Observation {
        let mut seen = Observation::new(witness, self.ending());
        seen.stdout = self.run.iter().map(|command| command.stdout.as_str()).collect();
        seen.stderr = self.run.iter().map(|command| command.stderr.as_str()).collect();
        seen.written.clone_from(&self.written);
        seen.failures.extend(violent_end(seen.ending));
        seen.obstacle = self.run.last().or(self.build.last()).and_then(missing_command);
        seen
    }
}

/// Reads a text with every language's parser, since a command or a report can hold the output of any.
pub fn read_output(text: &str) -> Printed {
    // A test runner puts a mark before each line of its own crash.
    let text = &*pattern!(r"(?m)^[A-Z]{5,}> ?").replace_all(text, "");
    let mut all = Printed::default();
    for printed in LANGUAGES.iter().map(|language| language.read_output(text)) {
        if all.failures.is_empty() {
            all.causes = printed.causes;
        }
        all.failures.extend(printed.failures);
        all.tests_run = [all.tests_run, printed.tests_run].into_iter().flatten().reduce(u32::saturating_add);
        all.obstacle = all.obstacle.or(printed.obstacle);
    }
    all
}

/// For shell commands and the project's tests. Only the last command that ran is read for failures.
pub fn observe_shell(files: &dyn Files, witness: Witness, execution: &Execution) -> Observation {
    let mut seen = execution.plain_observation(witness);
    let Some(last) = execution.run.last() else { return seen };
    let mut printed = read_output(&format!("{}\n{}", last.stdout, last.stderr));
    printed.failures = printed.clone().unwrapped(|frames| locate_observed(frames, files));
    // A report that an earlier command wrote says nothing of this one.
    let ran_tests = execution.run.len() == 1 || printed.tests_run.is_some();
    if let Some(report) = super::junit::read(execution.written.values()).filter(|_| ran_tests) {
        printed.tests_run = report.tests_run;
        if !report.failures.is_empty() && !last.ending.is_success() {
            printed.failures.retain(|failure| failure.test.is_none());
            printed.failures.splice(0..0, report.failures);
            printed.obstacle = printed.obstacle.or(report.obstacle);
        }
    }
    for failure in &mut printed.failures {
        locate_observed(&mut failure.frames, files);
    }
    match seen.ending {
        Ending::Exited(_) => seen.failures.splice(0..0, printed.failures).for_each(drop),
        Ending::TimedOut | Ending::OutOfMemory | Ending::OutOfDisk => seen.failures.extend(printed.failures),
    }
    seen.tests_run = printed.tests_run;
    if !seen.ending.is_success() {
        seen.obstacle = seen.obstacle.or(printed.obstacle);
        if seen.failures.is_empty() {
            seen.failures.push(bare_exit(last));
        }
    }
    seen
}

fn violent_end(ending: Ending) -> Option<Failure> {
    let (kind, type_name, message) = match ending {
        Ending::TimedOut => (FailureKind::Timeout, None, "did not end within the time limit"),
        Ending::OutOfMemory => (FailureKind::ResourceFailure, None, "was killed for using too much memory"),
        Ending::OutOfDisk => (FailureKind::ResourceFailure, None, "was killed for writing too much to disk"),
        Ending::Exited(132) => (FailureKind::Crash, Some("SIGILL"), "Illegal instruction"),
        Ending::Exited(133) => (FailureKind::Crash, Some("SIGTRAP"), "Trace/breakpoint trap"),
        Ending::Exited(134) => (FailureKind::Crash, Some("SIGABRT"), "Aborted"),
        Ending::Exited(135) => (FailureKind::Crash, Some("SIGBUS"), "Bus error"),
        Ending::Exited(136) => (FailureKind::Crash, Some("SIGFPE"), "Floating point exception"),
        Ending::Exited(137) => (FailureKind::Crash, Some("SIGKILL"), "Killed"),
        Ending::Exited(139) => (FailureKind::Crash, Some("SIGSEGV"), "Segmentation fault"),
        Ending::Exited(143) => (FailureKind::Crash, Some("SIGTERM"), "Terminated"),
        Ending::Exited(153) => (FailureKind::ResourceFailure, Some("SIGXFSZ"), "File size limit exceeded"),
        Ending::Exited(_) => return None,
    };
    Some(Failure::new(kind, type_name, message))
}

fn bare_exit(command: &CommandOutput) -> Failure {
    let last_words = command.stderr.lines().rev().map(str::trim).find(|line| !line.is_empty()).unwrap_or_default();
    let code = format!("exit {}", command.ending.exit_code());
    Failure::new(FailureKind::NonZeroExit, Some(&code), last_words.chars().take(500).collect::<String>())
}

fn missing_command(command: &CommandOutput) -> Option<Obstacle> {
    let not_found = pattern!(
        r"(?m)^\S+: (?:(?:line )?\d+: )?(?:exec: )?(\S+): (?:command )?not found$",
        r"|^make(?:\[\d+\])?: (\S+): No such file or directory$",
        r"|^\S*(?:sh|",
        &any_of(|one| one.missing_script_programs),
        r"): (?:\d+: )?(?:cannot open|can't open file) '?([^':]+)'?:.*No such file"
    );
    if command.ending.is_success() {
        return None;
    }
    let named = not_found.captures(&command.stderr).and_then(|found| found.iter().skip(1).flatten().next());
    match (named, command.ending) {
        (Some(name), _) => Some(Obstacle::MissingCommand(name.as_str().into())),
        (None, Ending::Exited(126 | 127)) => Some(Obstacle::MissingCommand(bare_exit(command).message)),
        (None, _) => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::language::MemoryFiles;

    fn observed(ending: Ending, stderr: &str) -> Observation {
        let run = vec![CommandOutput { ending, stdout: String::new(), stderr: stderr.into() }];
        observe_shell(&MemoryFiles::default(), Witness::Shell, &Execution { run, ..Execution::default() })
    }

    #[test]
    fn signals_and_limits_are_failures() {
        assert_eq!(observed(Ending::Exited(139), "").failures[0].type_name.as_deref(), Some("SIGSEGV"));
        assert_eq!(observed(Ending::TimedOut, "").failures[0].kind, FailureKind::Timeout);
        assert_eq!(observed(Ending::OutOfMemory, "").failures[0].kind, FailureKind::ResourceFailure);
        assert_eq!(observed(Ending::Exited(3), "a\nlast\n\n").failures[0].message, "last");
        assert_eq!(observed(Ending::Exited(0), "noise").failures, []);
    }

    #[test]
    fn a_missing_command_or_script_is_an_obstacle() {
        for (code, stderr, name) in [
            (127, "sh: 1: pytest: not found\n", "pytest"),
            (127, "bash: line 1: tox: command not found\n", "tox"),
            (2, "make: gcc: No such file or directory\n", "gcc"),
            (2, "python: can't open file '/workspace/a.py': [Errno 2] No such file or directory\n", "/workspace/a.py"),
        ] {
            assert_eq!(observed(Ending::Exited(code), stderr).obstacle, Some(Obstacle::MissingCommand(name.into())));
        }
        assert_eq!(observed(Ending::Exited(1), "error: user not found\n").obstacle, None);
    }
}

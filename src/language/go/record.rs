//! Turns a run under the driver into an observation.

use super::output;
use super::program::{DRIVER_FILE, GUEST_FILE, MARKED};
use crate::language::{CommandOutput, Execution, Files, Program, REPRODUCER_DIR, locate_observed};
use crate::verdict::{Ending, Failure, FailureKind, Observation, Obstacle, Origin, Witness};

/// The exit code with which Go's runtime ends a program.
const CRASHED: Ending = Ending::Exited(2);

/// Whether a path, as Go prints it, is the snippet's or the driver's.
pub fn is_ours(path: &str) -> bool {
    path.contains(&format!("{REPRODUCER_DIR}/"))
        || path.ends_with(GUEST_FILE)
        || path.ends_with(DRIVER_FILE)
        || path == "repro_test.go"
        || path.contains(MARKED)
}

pub fn observe(files: &dyn Files, program: &Program, execution: &Execution) -> Observation {
    let record: Vec<&str> = execution.record.lines().collect();
    let source = program.files.first().map_or("", |file| file.text.as_str());
    let mut seen = execution.plain_observation(Witness::Driver { reached_end: false });
    if let Some(build) = execution.build.last().filter(|build| !build.ending.is_success()) {
        failed_build(&mut seen, build);
    } else if let Some(at) = record.iter().position(|line| *line == "hang") {
        let hang = Failure::new(FailureKind::Timeout, None, "did not end within the time limit");
        seen.failures =
            output::stacks(&record[at..]).into_iter().map(|frames| Failure { frames, ..hang.clone() }).collect();
        seen.ending = Ending::TimedOut;
    } else {
        let failures = uncaught(&seen, source, record.contains(&"unwound"));
        seen.failures.splice(0..0, failures);
    }
    if program.files.first().is_some_and(|file| file.path.ends_with("_test.go")) && !execution.run.is_empty() {
        let lines: Vec<&str> = seen.stdout.lines().collect();
        seen.tests_run = output::tests_run(&lines).or(Some(0));
        // A test that panics is listed as failed too, with nothing to add.
        let adds = |failure: &Failure| seen.ending == Ending::Exited(1) || !failure.message.is_empty();
        let failed =
            output::failed_tests(&lines).into_iter().filter(|failure| !seen.ending.is_success() && adds(failure));
        seen.failures.extend(failed);
    }
    for failure in &mut seen.failures {
        failure.frames.retain(|frame| !frame.file.ends_with(DRIVER_FILE) && !frame.file.ends_with("_testmain.go"));
        failure.frames.iter_mut().for_each(|frame| frame.file = frame.file.replace(MARKED, "repro"));
        locate_observed(&mut failure.frames, files);
        failure
            .frames
            .iter_mut()
            .filter(|frame| is_ours(&frame.file))
            .for_each(|frame| frame.origin = Origin::Reproducer);
    }
    if seen.ending == Ending::TimedOut {
        seen.failures.sort_by_key(|failure| (failure.project_frames().next().is_none(), failure.frames.len() < 2));
        seen.failures.truncate(1);
    }
    if let Some(cell) = record.iter().find_map(|line| line.strip_prefix("echo ")?.parse().ok()) {
        seen.echoes.insert(cell, seen.stdout.clone());
    }
    for (cell, text) in record.iter().filter_map(|line| line.strip_prefix("cell ")?.split_once(' ')) {
        seen.echoes.extend(cell.parse().map(|cell| (cell, text.replace('\u{1f}', "\n"))));
    }
    seen.obstacle = seen.obstacle.take().or_else(|| missing_input(&seen, source));
    if seen.tests_run == Some(0) && seen.failures.is_empty() {
        seen.obstacle.get_or_insert(Obstacle::IncompleteSnippet("none of its tests ran".into()));
    }
    seen.witness = Witness::Driver { reached_end: record.contains(&"end") && seen.obstacle.is_none() };
    seen
}

/// An error in the snippet is no evidence, but one in the project's own code may be the reported bug.
fn failed_build(seen: &mut Observation, build: &CommandOutput) {
    if !matches!(build.ending, Ending::Exited(_)) {
        seen.failures.clear();
        seen.obstacle = Some(Obstacle::IncompleteSnippet("compiling it hit the limit on time or memory".into()));
        return;
    }
    let printed = output::read(&format!("{}\n{}", build.stdout, build.stderr));
    let (ours, projects): (Vec<Failure>, _) =
        printed.failures.into_iter().partition(|error| error.frames.iter().any(|frame| is_ours(&frame.file)));
    let reason = match ours.first() {
        Some(error) if error.message == "undefined: main" => "it only defines things, and runs none of them".into(),
        Some(error) => error.message.clone(),
        None => build.stderr.lines().rfind(|line| !line.is_empty()).unwrap_or("it does not compile").into(),
    };
    let incomplete = projects.is_empty().then_some(Obstacle::IncompleteSnippet(reason));
    seen.obstacle = seen.obstacle.take().or(printed.obstacle).or(incomplete);
    seen.failures = projects;
}

/// The runtime prints a crash where the snippet can print too. So one counts only with the runtime's exit code, and
/// where the driver saw the stack unwind or the snippet could not have chosen that code.
fn uncaught(seen: &Observation, source: &str, unwound: bool) -> Option<Failure> {
    let log_prefix = pattern!(r"^\d{4}/\d\d/\d\d \d\d:\d\d:\d\d\S* ");
    let lines: Vec<&str> = seen.stderr.lines().collect();
    let chooses_code = source.split("Exit(").skip(1).any(|rest| !rest.starts_with("0)") && !rest.starts_with("1)"));
    let failure = if seen.ending == CRASHED && (unwound || !chooses_code) {
        output::crashes(&lines).into_iter().next()?
    } else if seen.ending == Ending::Exited(1) && source.contains("log.Fatal") {
        // Go's errors are values, and this is how a program lets one go uncaught.
        let last = lines.iter().rposition(|line| log_prefix.is_match(line))?;
        Failure::new(FailureKind::RuntimeError, None, log_prefix.replace(&lines[last..].join("\n"), ""))
    } else {
        return None;
    };
    let innermost = failure.frames.iter().find(|frame| !frame.file.contains("/src/log/"));
    if innermost.is_none_or(|frame| is_ours(&frame.file)) && source.contains(&format!("\"{}\"", failure.message)) {
        let code = format!("exit {}", seen.ending.exit_code());
        return Some(Failure::new(FailureKind::NonZeroExit, Some(&code), "the snippet raises an error of its own"));
    }
    Some(failure)
}

fn missing_input(seen: &Observation, source: &str) -> Option<Obstacle> {
    let mut lines = seen.stderr.lines().chain(seen.stdout.lines());
    let named = |line: &str| Some(line.strip_suffix(": no such file or directory")?.rsplit_once("open ")?.1.to_owned());
    let file = lines.find_map(named).filter(|file| source.contains(&format!("\"{file}\"")))?;
    Some(Obstacle::IncompleteSnippet(format!("it reads {file}, which the report does not hold")))
}

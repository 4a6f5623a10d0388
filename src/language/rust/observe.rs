//! Reads the driver's record and the compiler's errors.

use super::complete::MAIN;
use super::notation::with_last_expression;
use super::output;
use crate::language::{CommandOutput, Execution, Files, Probe, REPRODUCER_DIR, Snippet, locate_observed};
use crate::verdict::{Ending, Failure, FailureKind, Frame, Observation, Obstacle, Origin, Witness};

pub fn observation(files: &dyn Files, execution: &Execution) -> Observation {
    let mut seen = execution.plain_observation(Witness::Driver { reached_end: false });
    match (execution.run.last(), execution.build.last()) {
        (Some(run), _) => read_run(&mut seen, files, run, &execution.record),
        (None, Some(build)) => read_build(&mut seen, files, build),
        (None, None) => {}
    }
    seen
}

fn read_build(seen: &mut Observation, files: &dyn Files, build: &CommandOutput) {
    // A slow or greedy compiler is not the snippet's hang.
    if !matches!(build.ending, Ending::Exited(_)) {
        seen.failures.clear();
        seen.obstacle = Some(Obstacle::IncompleteSnippet("it did not compile within the limits".into()));
        return;
    }
    let mut printed = output::read(&build.stderr);
    printed.failures.iter_mut().for_each(|failure| locate(&mut failure.frames, files));
    let last_error = || build.stderr.lines().rfind(|line| line.starts_with("error")).unwrap_or("it does not compile");
    let reason = printed.failures.first().map_or_else(last_error, |failure| &failure.message).to_owned();
    seen.obstacle = seen.obstacle.take().or(printed.obstacle).or(Some(Obstacle::IncompleteSnippet(reason)));
    seen.failures.splice(0..0, printed.failures);
}

fn read_run(seen: &mut Observation, files: &dyn Files, run: &CommandOutput, record: &str) {
    // Backtraces are only printed, so one counts where the record has the same panic.
    let printed = output::panics(&run.stderr.lines().collect::<Vec<_>>());
    let mut failures =
        if matches!(run.ending, Ending::Exited(134 | 139)) { output::aborts(&run.stderr) } else { Vec::new() };
    let mut stacks = Vec::new();
    for (event, text) in record.lines().filter_map(|line| line.split_once(' ')) {
        let text = text.replace('\u{1f}', "\n");
        let (first, rest) = text.split_once('\n').unwrap_or((&text, ""));
        match event {
            "panic" => {
                let origin = output::place(first);
                let is_same = |other: &&Failure| {
                    other.message.lines().next() == rest.trim().lines().next()
                        && other.frames.iter().any(|frame| frame.line == origin.as_ref().and_then(|origin| origin.line))
                };
                let frames = printed.iter().rfind(is_same).map(|same| same.frames.clone()).unwrap_or_default();
                failures.push(output::panic(rest, output::with_origin(frames, origin)));
            }
            "error" => failures.push(Failure::new(FailureKind::RuntimeError, None, text.as_str())),
            "hung" => stacks.push(output::backtrace(&text.lines().collect::<Vec<_>>())),
            "opened" => seen.echoes.extend(first.parse().map(|cell| (cell, String::new()))),
            "printed" => seen.echoes.extend(first.parse().map(|cell| (cell, rest.to_owned()))),
            "incomplete" => seen.obstacle = Some(Obstacle::IncompleteSnippet(text.clone())),
            "end" => {
                seen.witness = Witness::Driver { reached_end: run.ending.is_success() };
                seen.tests_run = first.parse().ok().filter(|&tests| tests > 0);
            }
            _ => {}
        }
    }
    if !stacks.is_empty() {
        let timeout = Failure::new(FailureKind::Timeout, None, "did not end within the time limit");
        failures.insert(0, Failure { frames: shared_callers(stacks), ..timeout });
        (seen.ending, seen.failures) = (Ending::TimedOut, Vec::new());
    }
    failures.iter_mut().for_each(|failure| locate(&mut failure.frames, files));
    let lacks_file = |failure: &&Failure| failure.message.contains("code: 2, kind: NotFound");
    let own = failures
        .iter()
        .find(lacks_file)
        .filter(|failure| failure.frames.iter().all(|frame| frame.origin != Origin::Project));
    if own.is_some() {
        seen.obstacle = Some(Obstacle::IncompleteSnippet("it reads a file that the report does not give".into()));
    }
    seen.failures.splice(0..0, failures);
}

pub fn add_forms(probe: &mut Probe, snippet: &Snippet, execution: &Execution) {
    let displayed = execution.record.lines().filter_map(|line| line.strip_prefix("displayed ")?.split_once('\u{1f}'));
    for (index, text) in displayed.filter_map(|(index, text)| Some((index.parse::<usize>().ok()?, text))) {
        if let Some((step, cell)) = probe.steps.get_mut(index).zip(snippet.cells.get(index)) {
            step.add_form(
                text.replace('\u{1f}', "\n"),
                with_last_expression(&cell.code, "println!(\"{}\", EXPRESSION)"),
            );
        }
    }
}

/// A call that is missing from any sample does return.
fn shared_callers(stacks: Vec<Vec<Frame>>) -> Vec<Frame> {
    let shared = |mut kept: Vec<Frame>, other: Vec<Frame>| {
        let same = kept.iter().rev().zip(other.iter().rev()).take_while(|(a, b)| a.function == b.function).count();
        kept.split_off(kept.len() - same)
    };
    stacks.into_iter().filter(|stack| !stack.is_empty()).reduce(shared).unwrap_or_default()
}

fn locate(frames: &mut Vec<Frame>, files: &dyn Files) {
    let is_named = |frame: &Frame, part: &str| frame.function.as_ref().is_some_and(|name| name.contains(part));
    let driver = frames.iter().position(|frame| is_named(frame, "reproforge_snippet::main"));
    frames.truncate(driver.unwrap_or(frames.len()));
    frames.retain(|frame| !is_named(frame, "reproforge_driver") && !is_named(frame, "reproforge_hang"));
    for frame in frames.iter_mut().filter(|frame| frame.file.ends_with(&format!("{REPRODUCER_DIR}/marked.rs"))) {
        frame.file = format!("{REPRODUCER_DIR}/repro.rs");
        frame.function =
            frame.function.take().map(|name| name.replace("reproforge_snippet::", "").replace(MAIN, "main"));
    }
    locate_observed(frames, files);
}

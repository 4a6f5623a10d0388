//! Turns a run under the driver into an observation.

use super::output;
use crate::language::{CommandOutput, Execution, Files, Program, braced, locate_observed};
use crate::verdict::{Ending, Failure, FailureKind, Frame, Observation, Obstacle, Origin, Witness};

pub fn observe(files: &dyn Files, program: &Program, execution: &Execution) -> Observation {
    let mut seen = execution.plain_observation(Witness::Driver { reached_end: false });
    let Some(snippet) = program.files.first() else { return seen };
    if let Some(build) = execution.build.last().filter(|build| !build.ending.is_success()) {
        failed_build(&mut seen, build, &snippet.text);
        return seen;
    }
    let folder = super::detect::package_in(&snippet.text).replace('.', "/");
    let own = format!("{folder}/{}", snippet.path.rsplit('/').next().unwrap_or_default());
    let locate = |frames: &mut [Frame]| {
        for frame in frames {
            match frame.file == own.trim_start_matches('/') {
                true => (frame.file, frame.origin) = (snippet.path.clone(), Origin::Reproducer),
                false => locate_observed(std::slice::from_mut(frame), files),
            }
        }
    };
    let failure_in = |trace: &str| {
        let mut failure = output::read(&trace.replace('\u{1f}', "\n")).unwrapped(locate).into_iter().next()?;
        locate(&mut failure.frames);
        let outermost = failure.frames.iter().rposition(|frame| frame.origin != Origin::Elsewhere);
        failure.frames.truncate(outermost.map_or(usize::MAX, |at| at + 1));
        Some(failure)
    };
    let entries = |kind: &'static str| execution.record.lines().filter_map(move |line| line.strip_prefix(kind));

    let thrown = entries("thrown ").filter_map(|entry| {
        let (test, trace) = entry.split_once(' ')?;
        Some(Failure {
            test: (test != "-").then(|| test.into()),
            ..failure_in(&format!("Exception in thread \"main\" {trace}"))?
        })
    });
    seen.failures.splice(0..0, thrown);
    if entries("hang ").next().is_some() {
        let stacks = entries("hang ").filter_map(failure_in).map(|dump| dump.frames);
        let rank = |frames: &Vec<Frame>| {
            [Origin::Project, Origin::Reproducer].map(|origin| frames.iter().any(|frame| frame.origin == origin))
        };
        let frames = stacks.max_by_key(rank).unwrap_or_default();
        seen.failures =
            vec![Failure { frames, ..Failure::new(FailureKind::Timeout, None, "did not end within the time limit") }];
        seen.ending = Ending::TimedOut;
    }
    seen.tests_run = entries("tests ").find_map(|count| count.parse().ok());
    braced::read_echoes(&execution.record, &mut seen);
    let incomplete = entries("incomplete ").next().map(|why| Obstacle::IncompleteSnippet(why.into()));
    seen.obstacle = seen.obstacle.take().or(incomplete).or_else(|| lack(seen.failures.first()?, &snippet.text));
    let reached_end = execution.record.lines().any(|line| line == "end") && seen.obstacle.is_none();
    Observation { witness: Witness::Driver { reached_end }, ..seen }
}

/// The project is compiled already, so each error is the snippet's. It may still be the one that is reported.
fn failed_build(seen: &mut Observation, build: &CommandOutput, source: &str) {
    let mut errors = output::read(&build.stderr).failures;
    errors.iter_mut().flat_map(|error| &mut error.frames).for_each(|frame| frame.origin = Origin::Reproducer);
    let imported = errors.iter().find_map(|error| {
        let package = error.message.strip_prefix("package ")?.strip_suffix(" does not exist")?;
        source.contains(&format!("import {package}.")).then(|| Obstacle::MissingDependency(package.into()))
    });
    let reason = match (errors.first(), build.ending) {
        (Some(error), _) => error.message.clone(),
        (None, Ending::Exited(_)) => build.stderr.lines().next().unwrap_or("it does not compile").into(),
        (None, _) => "compiling it hit the limit on time or memory".into(),
    };
    seen.obstacle = seen.obstacle.take().or(imported).or(Some(Obstacle::IncompleteSnippet(reason)));
    seen.failures = errors;
}

fn lack(failure: &Failure, source: &str) -> Option<Obstacle> {
    let subject = failure.message.split(" (").next().unwrap_or_default();
    match failure.type_name.as_deref()?.rsplit('.').next()? {
        "NoClassDefFoundError" if !subject.contains(' ') => {
            Some(Obstacle::MissingDependency(subject.replace('/', ".")))
        }
        "FileNotFoundException" | "NoSuchFileException" if source.contains(&format!("\"{subject}\"")) => {
            Some(Obstacle::IncompleteSnippet(format!("it reads {subject}, which the report does not hold")))
        }
        _ => None,
    }
}

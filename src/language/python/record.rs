//! Turns the driver's record into an observation. Nothing that the snippet printed is read for failures.

use serde::Deserialize;

use super::manifest::Manifest;
use super::probe::SCRIPTS;
use super::{complete, output};
use crate::language::Chain;
use crate::language::{Execution, Files, Program, REPRODUCER_DIR, WORKSPACE, locate_observed};
use crate::verdict::{Ending, Failure, FailureKind, Frame, Observation, Obstacle, Origin, Witness};

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Event {
    Error(Uncaught),
    Incomplete(String),
    Undefined(Vec<String>),
    Echo(usize, String),
    Tests(u32),
    End,
}

#[derive(Clone, Deserialize)]
pub struct Uncaught {
    name: String,
    message: String,
    frames: Vec<Place>,
    /// By a `raise` statement of the snippet.
    raised: bool,
    test: Option<String>,
    /// The error that led to it. Only a probe records one.
    cause: Option<Box<Uncaught>>,
}

impl Uncaught {
    pub fn chain(&self, cell: Option<&String>) -> Option<Chain> {
        let mut cause = *self.cause.clone()?;
        // Its own stack ends where it was caught.
        cause.frames.extend(self.frames.iter().cloned());
        Some(Chain { cause: cause.failure(), error: self.clone().failure(), cell: cell.cloned() })
    }

    pub fn failure(self) -> Failure {
        if self.raised {
            return Failure::new(FailureKind::NonZeroExit, Some("exit 1"), "the snippet raises an error of its own");
        }
        Failure { frames: frames(self.frames), test: self.test, ..output::exception(&self.name, &self.message) }
    }
}

/// A file, a line and a function.
pub type Place = (String, Option<u32>, String);

pub fn frames(places: Vec<Place>) -> Vec<Frame> {
    let frame = |(file, line, function)| Frame { file, line, function: Some(function), origin: Origin::Elsewhere };
    places.into_iter().map(frame).collect()
}

/// A machine that is slow to import has not met the reported hang.
pub fn is_slow_import(dump: &Failure) -> bool {
    dump.kind == FailureKind::Timeout && dump.frames.iter().any(|frame| frame.file.starts_with("<frozen importlib"))
}

pub fn slow_import() -> Obstacle {
    Obstacle::IncompleteSnippet("an import did not end within the time limit".into())
}

pub fn missing_dependency(failure: &Failure, files: &dyn Files) -> Option<Obstacle> {
    let module = output::missing_module(failure)?;
    let is_own = Manifest::read(files).packages(files).iter().any(|own| module.split('.').next() == Some(own));
    (!is_own).then(|| Obstacle::MissingDependency(module.into()))
}

fn events(execution: &Execution) -> impl Iterator<Item = Event> {
    execution.record.lines().filter_map(|line| serde_json::from_str(line).ok())
}

pub fn undefined_names(execution: &Execution) -> Vec<String> {
    let names =
        events(execution).filter_map(|event| if let Event::Undefined(names) = event { Some(names) } else { None });
    names.flatten().collect()
}

pub fn observe(files: &dyn Files, program: &Program, execution: &Execution) -> Observation {
    let mut seen = execution.plain_observation(Witness::Driver { reached_end: false });
    let (mut failures, mut reached_end) = (Vec::new(), false);
    for event in events(execution) {
        match event {
            Event::Error(error) => failures.push(error.failure()),
            Event::Incomplete(reason) => seen.obstacle = Some(Obstacle::IncompleteSnippet(reason)),
            Event::Echo(cell, text) => drop(seen.echoes.insert(cell, text)),
            Event::Tests(count) => seen.tests_run = Some(count),
            Event::End => reached_end = true,
            Event::Undefined(_) => {}
        }
    }
    // faulthandler writes its dumps of a crash or a hang to the record, as plain text.
    let dumps = output::dumps(&execution.record.lines().collect::<Vec<_>>());
    if dumps.iter().any(|dump| dump.kind == FailureKind::Timeout) {
        seen.ending = Ending::TimedOut;
    }
    if dumps.first().is_some_and(is_slow_import) {
        (seen.failures, seen.obstacle, reached_end) = (Vec::new(), Some(slow_import()), false);
    } else if !dumps.is_empty() {
        seen.failures = dumps;
        reached_end = false;
    }
    seen.failures.splice(0..0, failures);
    seen.failures.iter_mut().for_each(|failure| locate(&mut failure.frames, files));

    let source = program.files.first().map_or("", |file| file.text.as_str());
    if reached_end && seen.failures.is_empty() {
        if complete::only_defines(source) {
            seen.obstacle = Some(Obstacle::IncompleteSnippet("it only defines things, and runs none of them".into()));
        } else if seen.tests_run.is_none() && complete::starts_runner(source) {
            seen.obstacle = Some(Obstacle::IncompleteSnippet("none of its tests ran".into()));
        }
    }
    seen.obstacle = seen.obstacle.take().or_else(|| missing_dependency(seen.failures.first()?, files));
    seen.witness = Witness::Driver { reached_end: reached_end && seen.obstacle.is_none() };
    seen
}

pub fn locate(frames: &mut Vec<Frame>, files: &dyn Files) {
    let scripts = SCRIPTS.map(|(name, _)| format!("{REPRODUCER_DIR}/{name}"));
    frames.retain(|frame| !scripts.iter().any(|script| frame.file.ends_with(script)));
    // A package whose folder has another name is imported through a link.
    let linked = format!("{WORKSPACE}/{REPRODUCER_DIR}/.python/site/");
    if frames.iter().any(|frame| frame.file.starts_with(&linked)) {
        let renamed = Manifest::read(files).renamed;
        for frame in frames.iter_mut() {
            let inside = frame.file.strip_prefix(&linked).and_then(|path| path.split_once('/'));
            if let Some((folder, rest)) = inside.and_then(|(package, rest)| Some((renamed.get(package)?, rest))) {
                frame.file = format!("{WORKSPACE}/{folder}/{rest}");
            }
        }
    }
    locate_observed(frames, files);
}

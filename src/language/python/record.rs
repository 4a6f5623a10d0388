//! Turns the driver's record into an observation. Nothing that the snippet printed is read for failures.

use serde::Deserialize;

use super::manifest::Manifest;
use super::{complete, output};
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

#[derive(Deserialize)]
struct Uncaught {
    name: String,
    message: String,
    frames: Vec<(String, Option<u32>, String)>,
    /// By a `raise` statement of the snippet.
    raised: bool,
    test: Option<String>,
}

impl Uncaught {
    fn failure(self) -> Failure {
        if self.raised {
            return Failure::new(FailureKind::NonZeroExit, Some("exit 1"), "the snippet raises an error of its own");
        }
        let frame = |(file, line, function)| Frame { file, line, function: Some(function), origin: Origin::Elsewhere };
        let frames = self.frames.into_iter().map(frame).collect();
        Failure { frames, test: self.test, ..output::exception(&self.name, &self.message) }
    }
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
    if !dumps.is_empty() {
        seen.failures = dumps;
        reached_end = false;
    }
    seen.failures.splice(0..0, failures);
    seen.failures.iter_mut().for_each(|failure| locate(&mut failure.frames, files));

    let source = program.files.first().map_or("", |file| file.text.as_str());
    if reached_end && seen.failures.is_empty() {
        if complete::only_defines(source) {
            seen.obstacle = Some(Obstacle::IncompleteSnippet("it only defines things, and runs none of them".into()));
        } else if seen.tests_run.is_none()
            && ["pytest.main(", "unittest.main("].iter().any(|call| source.contains(call))
        {
            seen.obstacle = Some(Obstacle::IncompleteSnippet("none of its tests ran".into()));
        }
    }
    let missing = seen.failures.first().and_then(output::missing_module);
    let is_foreign =
        |module: &&str| !Manifest::read(files).packages(files).iter().any(|own| module.split('.').next() == Some(own));
    let missing = missing.filter(is_foreign).map(|module| Obstacle::MissingDependency(module.into()));
    seen.obstacle = seen.obstacle.take().or(missing);
    seen.witness = Witness::Driver { reached_end: reached_end && seen.obstacle.is_none() };
    seen
}

fn locate(frames: &mut Vec<Frame>, files: &dyn Files) {
    frames.retain(|frame| !frame.file.ends_with(&complete::driver_path()));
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

//! Puts a snippet's statements under the probe, a live interpreter, and reads what it recorded of each.

use serde::Deserialize;
use serde_json::json;

use super::imports::{ALIASES, STANDARD_MODULES, STANDARD_NAMES};
use super::manifest::Manifest;
use super::record::{self, Uncaught};
use super::{Python, complete, output};
use crate::config::Step;
use crate::language::probe::output_forms;
use crate::language::{Effect, Execution, Files, Form, Latent, Notation, Probe, ProbeRequest, Program};
use crate::language::{REPRODUCER_DIR, Snippet, Supplied, TextFile};
use crate::verdict::{Ending, Failure, FailureKind, Obstacle, Witness};

pub const SCRIPTS: [(&str, &str); 7] = [
    ("driver.py", include_str!("scripts/driver.py")),
    ("probe.py", include_str!("scripts/probe.py")),
    ("probe_clock.py", include_str!("scripts/probe_clock.py")),
    ("probe_forms.py", include_str!("scripts/probe_forms.py")),
    ("probe_index.py", include_str!("scripts/probe_index.py")),
    ("probe_mend.py", include_str!("scripts/probe_mend.py")),
    ("probe_names.py", include_str!("scripts/probe_names.py")),
];
/// How many of the project's files may be searched for a name.
const MOST_FILES: usize = 5000;
/// For a statement that is given no limit.
const DEFAULT_SECONDS: f32 = 10.0;

/// One line of the record. It speaks of the statement that last started.
#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Event {
    /// A statement starts again once a name has been supplied.
    Start(usize),
    Code(String),
    Supplied(Supplied),
    Form(Form),
    Error(Uncaught),
    Latent(Uncaught, String),
    Timeout(Vec<record::Place>),
    Incomplete(String),
    Missing(String),
    /// Whether the statement's own code is running, and so is to blame if the interpreter dies.
    Running(bool),
}

pub fn is_whole_file(snippet: &Snippet) -> bool {
    matches!(&snippet.cells[..], [only] if Python.runs_alone(&only.code))
}

pub fn program(files: &dyn Files, snippet: &Snippet, ask: &ProbeRequest) -> Program {
    let manifest = Manifest::read(files);
    let modules = manifest.modules(files);
    let cells = complete::cells(snippet);
    let limit = |index: usize| ask.limits.get(index).map_or(DEFAULT_SECONDS, |limit| limit.as_secs_f32());
    let is_text = |path: &&String| [".py", ".md", ".rst"].iter().any(|ending| path.ends_with(ending));
    let plan = json!({
        "repairs": snippet.repairs,
        "cells": cells,
        "limits": (0..cells.len()).map(limit).collect::<Vec<_>>(),
        "displays": ask.displays,
        "packages": manifest.packages_among(&modules),
        "modules": modules,
        "texts": files.paths().iter().filter(is_text).take(MOST_FILES).collect::<Vec<_>>(),
        "standard_modules": STANDARD_MODULES,
        "standard_names": STANDARD_NAMES,
        "aliases": ALIASES,
    });
    let file = |name: &str, text: String| TextFile { path: format!("{REPRODUCER_DIR}/{name}"), text };
    let source = snippet.repairs.iter().map(|line| format!("{line}\n")).chain(cells).collect();
    let scripts = SCRIPTS.map(|(name, text)| file(name, text.into()));
    Program {
        files: [file("repro.py", source), file("probe.json", plan.to_string())].into_iter().chain(scripts).collect(),
        build: Vec::new(),
        run: vec![Step::new(format!("python3 {REPRODUCER_DIR}/probe.py")).purpose("run each statement")],
        added_lines: snippet.repairs.clone(),
    }
}

pub fn read(files: &dyn Files, snippet: &Snippet, execution: &Execution) -> Probe {
    let mut steps = vec![Effect::default(); snippet.cells.len()];
    let (mut current, mut is_running) = (None, false);
    for event in execution.record.lines().filter_map(|line| serde_json::from_str(line).ok()) {
        if let Event::Start(index) = event {
            current = Some(index).filter(|&index| index < steps.len());
        }
        let Some(index) = current else { continue };
        let step = &mut steps[index];
        match event {
            Event::Start(_) => {
                let (mended, supplied) = (step.mended.take(), std::mem::take(&mut step.supplied));
                *step = Effect { ran: true, mended, supplied, ..Effect::default() };
            }
            Event::Code(code) => {
                let is_same = code.lines().eq(snippet.cells[index].code.lines());
                step.mended = (!is_same).then(|| code.trim_end().into());
            }
            Event::Supplied(supplied) => step.supplied.push(supplied),
            Event::Form(form) => step.results.push(form),
            Event::Error(error) => {
                step.chains.extend(error.chain(None));
                step.failures.push(error.failure());
            }
            Event::Latent(error, cell) => {
                step.chains.extend(error.chain(Some(&cell)));
                step.latent.push(Latent { failure: error.failure(), cell });
            }
            Event::Timeout(places) => {
                let timeout = Failure::new(FailureKind::Timeout, None, "did not end within the time limit");
                step.failures.insert(0, Failure { frames: record::frames(places), ..timeout });
            }
            Event::Incomplete(reason) => drop(step.obstacle.get_or_insert(Obstacle::IncompleteSnippet(reason))),
            Event::Missing(module) => step.obstacle = Some(Obstacle::MissingDependency(module)),
            Event::Running(now) => is_running = now,
        }
    }
    let seen = execution.plain_observation(Witness::Driver { reached_end: false });
    if current.is_none() {
        let reason = || Obstacle::IncompleteSnippet("the interpreter ended before its first statement".into());
        steps.iter_mut().for_each(|step| step.obstacle = Some(seen.obstacle.clone().unwrap_or_else(reason)));
    } else if let Some(step) = current.map(|index| &mut steps[index]).filter(|_| is_running) {
        blame(step, execution, seen.failures);
    }
    let last = (0..steps.len()).rfind(|&index| steps[index].ran && !snippet.cells[index].code.trim().is_empty());
    if let Some(last) = last {
        steps[last].results.extend(output_forms(&seen.stdout, &seen.stderr));
    }
    for step in &mut steps {
        let latent = step.latent.iter_mut().map(|latent| &mut latent.failure);
        let chained = step.chains.iter_mut().flat_map(|chain| [&mut chain.cause, &mut chain.error]);
        step.failures
            .iter_mut()
            .chain(latent)
            .chain(chained)
            .for_each(|failure| record::locate(&mut failure.frames, files));
        step.obstacle = step.obstacle.take().or_else(|| record::missing_dependency(step.failures.first()?, files));
    }
    Probe { steps, repairs: Vec::new() }
}

/// For the statement in which the interpreter died.
fn blame(step: &mut Effect, execution: &Execution, violent: Vec<Failure>) {
    let dump = output::dumps(&execution.record.lines().collect::<Vec<_>>()).into_iter().next();
    match (dump, execution.ending()) {
        (Some(dump), _) if record::is_slow_import(&dump) => step.obstacle = Some(record::slow_import()),
        (Some(dump), _) => step.failures = vec![dump],
        // Its own limit had not run out.
        (None, Ending::TimedOut) => {
            step.obstacle = Some(Obstacle::IncompleteSnippet("the attempt ran out of time".into()))
        }
        (None, Ending::Exited(0)) => {}
        (None, ending) if violent.is_empty() => {
            step.failures.push(Failure::new(
                FailureKind::NonZeroExit,
                Some(&format!("exit {}", ending.exit_code())),
                "",
            ));
        }
        (None, _) => step.failures.extend(violent),
    }
}

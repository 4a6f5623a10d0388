//! Reads the driver's record: what the snippet showed, and what it lacks.

use serde::Deserialize;

use super::notation::with_last_expression;
use super::output;
use super::program::{AS_COMMONJS, DriverPlan, RUNNING_NAME};
use crate::language::{Execution, Files, Probe, Program, REPRODUCER_DIR, Snippet, locate_observed};
use crate::verdict::{Ending, Failure, FailureKind, Frame, Observation, Obstacle, Origin, Witness};

/// One line of the record.
#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Event {
    /// Lines that would define names which the snippet only uses. It was not run.
    Imports(Vec<String>),
    Incomplete(String),
    Lacks(String),
    Opened(usize),
    Printed(usize, String),
    /// A cell, a function, and what that makes of the cell's value.
    Form(usize, String, String),
    /// The uncaught error, then its causes.
    Thrown(Vec<Thrown>),
    /// As `tsc` prints them.
    Diagnostics(String),
    /// TypeScript checked the snippet, and whether it knew all the types in it.
    Checked(bool),
    /// The stack of a call of `process.exit`, with a code other than 0.
    Exited(String),
    /// A stack that did not return.
    Hung(String),
    Ended(bool),
}

#[derive(Deserialize)]
struct Thrown {
    name: Option<String>,
    message: String,
    stack: String,
}

fn events(execution: &Execution) -> impl Iterator<Item = Event> {
    execution.record.lines().filter_map(|line| serde_json::from_str(line).ok())
}

fn frames(stack: &str) -> Vec<Frame> {
    stack.lines().filter_map(output::frame).collect()
}

pub fn observation(files: &dyn Files, program: &Program, execution: &Execution) -> Observation {
    let plan = DriverPlan::of(program);
    let mut seen = execution.plain_observation(Witness::Driver { reached_end: false });
    seen.written.remove(&plan.runs_as);
    let mut failures = Vec::new();
    let (mut ended, mut obstacle) = (false, None);
    for event in events(execution) {
        match event {
            Event::Imports(lines) => {
                obstacle = Some(Obstacle::IncompleteSnippet(format!("it lacks `{}`", lines.join(" "))))
            }
            Event::Incomplete(reason) => obstacle = Some(Obstacle::IncompleteSnippet(reason)),
            Event::Lacks(name) => obstacle = Some(Obstacle::MissingDependency(name)),
            Event::Opened(cell) => drop(seen.echoes.entry(cell).or_default()),
            Event::Form(..) => {}
            Event::Printed(cell, text) => seen.echoes.entry(cell).or_default().push_str(&text),
            Event::Thrown(chain) => failures.extend(chain.iter().map(|error| {
                output::failure(error.name.as_deref().or(Some("Uncaught")), &error.message, frames(&error.stack))
            })),
            Event::Diagnostics(text) => seen.type_errors = output::read(&text).failures,
            Event::Checked(whole) => seen.is_type_checked = whole,
            Event::Exited(stack) => {
                let code = format!("exit {}", seen.ending.exit_code());
                failures.push(Failure {
                    frames: frames(&stack),
                    ..Failure::new(FailureKind::NonZeroExit, Some(&code), "")
                });
            }
            Event::Hung(stack) => {
                let message = "did not end within the time limit";
                failures
                    .insert(0, Failure { frames: frames(&stack), ..Failure::new(FailureKind::Timeout, None, message) });
                // The signal that ended it was the driver's.
                (seen.ending, seen.failures) = (Ending::TimedOut, Vec::new());
            }
            Event::Ended(whole) => ended = whole,
        }
    }
    let printed = || output::read(&format!("{}\n{}", seen.stdout, seen.stderr));
    if plan.is_test {
        let report = printed();
        if !seen.ending.is_success() && report.tests_run.is_some() {
            failures.extend(report.failures.into_iter().filter(|failure| failure.test.is_some()));
        }
        let has_driver = program.files.iter().any(|file| file.path.ends_with("/driver.cjs"));
        ended = (ended || !has_driver) && report.tests_run > Some(0);
        seen.tests_run = report.tests_run;
    } else if matches!(seen.ending, Ending::Exited(133 | 134)) {
        failures.extend(printed().failures.into_iter().filter(|failure| failure.kind == FailureKind::ResourceFailure));
    }
    failures.iter_mut().chain(&mut seen.type_errors).for_each(|failure| locate(&mut failure.frames, files, &plan));
    let source = program.files.first().map_or("", |file| file.text.as_str());
    let by_error = failures.iter().find_map(|failure| hindrance(failure, source, files));
    seen.obstacle = seen.obstacle.or(obstacle).or(by_error).or(plan.incomplete.map(Obstacle::IncompleteSnippet));
    seen.failures.splice(0..0, failures);
    seen.witness = Witness::Driver { reached_end: ended && seen.ending.is_success() };
    seen
}

pub fn add_forms(probe: &mut Probe, snippet: &Snippet, execution: &Execution) {
    for event in events(execution) {
        if let Event::Form(index, function, text) = event
            && let Some((step, cell)) = probe.steps.get_mut(index).zip(snippet.cells.get(index))
            && ["String", "JSON.stringify"].contains(&function.as_str())
        {
            step.add_form(text, with_last_expression(&cell.code, &format!("console.log({function}({{}}))")));
        }
    }
}

fn locate(frames: &mut Vec<Frame>, files: &dyn Files, plan: &DriverPlan) {
    let is_driver =
        |frame: &Frame| frame.file.contains(&format!("{REPRODUCER_DIR}/")) && !frame.file.ends_with(&plan.source);
    frames.retain(|frame| !is_driver(frame));
    for frame in frames.iter_mut().filter(|frame| frame.file.contains(RUNNING_NAME)) {
        frame.file.clone_from(&plan.source);
        // Compiling moves lines.
        frame.line = frame.line.filter(|_| !plan.typescript && !plan.jsx);
    }
    locate_observed(frames, files);
}

/// Whether an error shows that something of the reporter's is missing.
fn hindrance(failure: &Failure, source: &str, files: &dyn Files) -> Option<Obstacle> {
    let incomplete = || Obstacle::IncompleteSnippet(failure.message.lines().next().unwrap_or_default().into());
    let innermost = failure.frames.iter().find(|frame| frame.origin != Origin::Elsewhere).map(|frame| frame.origin);
    if let Some(specifier) = output::unresolved(failure) {
        let name = specifier.rsplit('/').next().unwrap_or(specifier);
        let is_own_file =
            specifier.starts_with(['.', '/']) && source.contains(name) && innermost != Some(Origin::Project);
        return if is_own_file { Some(incomplete()) } else { output::missing_module(failure) };
    }
    let absent_file = failure.message.strip_prefix("ENOENT").and_then(|rest| rest.split('\'').nth(1));
    let is_own = |path: &str| !files.has(path) && source.contains(path.rsplit('/').next().unwrap_or(path));
    let lacks = match failure.type_name.as_deref() {
        Some("SyntaxError") => innermost.is_none(),
        Some("ReferenceError") => innermost == Some(Origin::Reproducer),
        _ => absent_file.is_some_and(is_own),
    };
    lacks.then(incomplete)
}

pub fn repaired(snippet: &Snippet, execution: &Execution) -> Option<Snippet> {
    // The record comes from the sandbox, so only lines of these forms are taken.
    let import_form = pattern!(
        r#"^(?:const (?:[\w$]+|\{ [\w$]+ \}) = require\("[\w@:./-]+"\)(?:\.default)?"#,
        r#"|import (?:[\w$]+|\{ [\w$]+ \}|\* as [\w$]+) from "[\w@:./-]+");$"#
    );
    // What a bundler or TypeScript accepts and Node's own `import` does not.
    let only_bundled = pattern!(
        "^Named export |does not provide an export named|^Directory import |^Unknown file extension",
        "|^Cannot find module '.*' imported from .*reproforge-snippet|needs an import a"
    );
    let mut repaired = snippet.clone();
    for event in events(execution) {
        let found = match event {
            Event::Imports(lines) => lines.into_iter().filter(|line| import_form.is_match(line)).collect(),
            Event::Thrown(chain) if chain.iter().any(|error| only_bundled.is_match(&error.message)) => {
                vec![AS_COMMONJS.into()]
            }
            _ => Vec::new(),
        };
        repaired.repairs.extend(found.into_iter().filter(|repair| !snippet.repairs.contains(repair)));
    }
    (repaired.repairs != snippet.repairs).then_some(repaired)
}
